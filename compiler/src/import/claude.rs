//! The `permissions` of a Claude Code settings file.

use gatec_gate::rule::Severity;
use serde_json::{Value, json};

use super::{ALLOWS, Commitment, Imported, escape, regex_literal, run_prefix};

/// Whose settings they are, which decides where a `/path` starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Project,
    User,
}

/// `Bash(name:value)` tests one of these. Any other text before a colon is a command's.
const SHELL_PARAMETERS: [&str; 5] =
    ["command", "description", "timeout", "run_in_background", "dangerouslyDisableSandbox"];
/// Claude Code ignores a rule on these parameters.
const MAIN_PARAMETERS: [&str; 5] = ["command", "file_path", "path", "notebook_path", "url"];

pub fn claude(text: &str, owner: Owner) -> Result<Imported, String> {
    let settings: Value = text.parse().map_err(|error| format!("it is not JSON: {error}"))?;
    let permissions = settings["permissions"].as_object().ok_or("it has no `permissions`")?;
    let rules = |key: &str| -> Result<Vec<String>, String> {
        let rules = permissions.get(key).map_or(Ok(None), serde::Deserialize::deserialize);
        rules.map(Option::unwrap_or_default).map_err(|_| format!("`permissions.{key}` is not a list of texts"))
    };
    let mut imported = Imported::default();
    for (key, severity) in [("deny", Severity::Block), ("ask", Severity::Ask)] {
        let rules = rules(key)?;
        let negations = rules.iter().enumerate().filter_map(|(at, rule)| {
            let (tool, specifier) = split(rule)?;
            Some((at, tool, specifier?.strip_prefix('!')?))
        });
        let negations = Vec::from_iter(negations);
        for (at, rule) in rules.iter().enumerate() {
            let later = &negations[negations.partition_point(|(position, ..)| *position <= at)..];
            Rule { text: rule, severity, owner, later_negations: later }.add_to(&mut imported);
        }
    }
    rules("allow")?.iter().for_each(|rule| imported.leave_out(rule, ALLOWS));
    for key in permissions.keys().filter(|key| !matches!(key.as_str(), "deny" | "ask" | "allow")) {
        imported.leave_out(&format!("permissions.{key}"), "it is a setting of the harness, and no rule");
    }
    Ok(imported)
}

/// The tool, and the specifier unless it takes in every call.
fn split(rule: &str) -> Option<(&str, Option<&str>)> {
    let (tool, specifier) = match rule.trim().split_once('(') {
        Some((tool, rest)) => (tool, Some(rest.strip_suffix(')')?.trim())),
        None => (rule.trim(), None),
    };
    let is_name = !tool.is_empty() && tool.chars().all(|c| c.is_alphanumeric() || "_-*.".contains(c));
    is_name.then_some((tool, specifier.filter(|specifier| !matches!(*specifier, "" | "*"))))
}

struct Rule<'a> {
    text: &'a str,
    severity: Severity,
    owner: Owner,
    /// The position, tool and path of each `!` rule further down the list.
    later_negations: &'a [(usize, &'a str, &'a str)],
}

impl Rule<'_> {
    fn add_to(&self, imported: &mut Imported) {
        match split(self.text).ok_or("it is not written `Tool` or `Tool(specifier)`") {
            Ok((tool, None)) => imported.add(self.text, [self.commitment(&format!("use {tool}"), whole_tool(tool))]),
            Ok((tool, Some(specifier))) => match self.readings(tool, specifier, imported) {
                Ok(readings) if readings.is_empty() => {}
                Ok(readings) => imported.add(self.text, readings),
                Err(reason) => imported.leave_out(self.text, reason),
            },
            Err(reason) => imported.leave_out(self.text, reason),
        }
    }

    fn commitment(&self, deed: &str, matcher: Value) -> Commitment {
        Commitment::new(self.severity, deed, matcher)
    }

    /// None for a negation, which the rules before it take in.
    fn readings(&self, tool: &str, specifier: &str, imported: &mut Imported) -> Result<Vec<Commitment>, &'static str> {
        let parameter = specifier.split_once(':').map(|(name, value)| (name.trim(), value.trim()));
        let parameter = parameter.filter(|(name, _)| name.chars().all(|c| c.is_alphanumeric() || c == '_'));
        let by_argument = |tools: Value, name: &str, value: &str| {
            let matcher = json!({"tools": tools, "args": {name: wildcards_only(value)}});
            Ok(vec![self.commitment(&format!("use {tool} with {name} {value}"), matcher)])
        };
        match (tool, parameter) {
            _ if tool.starts_with("mcp__") => Err("Claude Code skips an MCP rule with parentheses; use `match.args`"),
            ("PowerShell", _) => Err("gatec does not read PowerShell"),
            ("Bash", _) if parameter.is_none_or(|(name, value)| !SHELL_PARAMETERS.contains(&name) || value == "*") => {
                Ok(self.command(specifier))
            }
            ("WebFetch", Some(("domain", host))) => {
                if host != "*" && host.trim_start_matches("*.").contains('*') {
                    imported.change(self.text, "its `*` now also crosses dots");
                }
                let matcher = json!({"tools": tool, "hosts": wildcards_only(host.trim_end_matches('.'))});
                Ok(vec![self.commitment(&format!("fetch {host}"), matcher)])
            }
            (_, Some((name, _))) if MAIN_PARAMETERS.contains(&name) => Err("Claude Code ignores it too"),
            ("Agent" | "Task", _) => {
                let (name, value) = parameter.unwrap_or(("subagent_type", specifier));
                by_argument(json!(["Agent", "Task"]), name, value)
            }
            ("Skill", _) => {
                let name = specifier.trim_start_matches("skill:").trim_end_matches(" *").trim_start_matches('/');
                by_argument(
                    json!(tool),
                    "skill",
                    name.strip_suffix(":*").map_or(name.into(), |it| format!("{it}*")).as_str(),
                )
            }
            (_, Some((name, value))) => by_argument(json!(tool), name, value),
            ("Read" | "Edit" | "Write" | "MultiEdit" | "NotebookEdit" | "Glob" | "Grep", _) => {
                if !matches!(tool, "Read" | "Edit") {
                    imported.change(self.text, "Claude Code never consults a path on this tool, and gatec will");
                }
                Ok(Vec::from_iter((!specifier.starts_with('!')).then(|| self.path(tool, specifier))))
            }
            _ => Err("gatec does not know what this tool's specifier means"),
        }
    }

    /// A plain prefix becomes a command pattern, which also knows the command's other spellings. All else is a regex.
    fn command(&self, specifier: &str) -> Vec<Commitment> {
        let pattern = specifier.strip_suffix(":*").map_or(specifier.to_owned(), |prefix| format!("{prefix} *"));
        let prefix = pattern.strip_suffix(" *").filter(|prefix| !prefix.contains('*')).map(str::trim_end);
        let text = prefix.unwrap_or(&pattern);
        let is_plain =
            !text.contains(['\'', '"', '\\', '~', '$', '`', '|', '&', ';', '<', '>', '(', ')', '{', '?', '[', '#']);
        let body = Vec::from_iter(text.split('*').map(regex_literal)).join(r"[\s\S]*");
        // An invocation has lost its quotes and its program's folder, so such a rule is sought in the text as written.
        let names_a_folder = text.split(' ').next().is_some_and(|program| program.contains('/'));
        let regex = match (is_plain && !names_a_folder, prefix.is_some()) {
            (true, true) => format!("^{body}( |$)"),
            (true, false) => format!("^{body}$"),
            (false, true) => format!(r"(^|[;&|(\n])\s*(\w+=\S*\s+)*{body}($|[\s;&|)])"),
            (false, false) => format!(r"(^|[;&|(\n])\s*(\w+=\S*\s+)*{body}\s*($|[;&|)\n])"),
        };
        let by_regex = self.commitment(&format!("run `{text}`"), json!({"commands": regex}));
        let by_words = prefix.filter(|_| is_plain).map(|prefix| {
            let words = Vec::from_iter(prefix.split_whitespace().map(|word| vec![word.to_owned()]));
            let mut commitment = by_regex.with_match(run_prefix(&words));
            commitment.examples.block.push(prefix.into());
            commitment
        });
        by_words.into_iter().chain([by_regex]).collect()
    }

    fn path(&self, tool: &str, pattern: &str) -> Commitment {
        let (verb, kinds) = match tool {
            // What may not be read may not be edited either.
            "Read" if self.severity == Severity::Block => ("read or change", json!(["fs-read", "fs-write"])),
            "Read" | "Glob" | "Grep" => ("read", json!("fs-read")),
            _ => ("change", json!("fs-write")),
        };
        let glob = self.glob(pattern);
        let is_tree = glob.ends_with("/**");
        let paths = if is_tree { json!(glob) } else { json!([glob, format!("{glob}/**")]) };
        let mut commitment = self.commitment(&format!("{verb} {pattern}"), json!({"kinds": kinds, "paths": paths}));
        commitment.id = commitment.id.replace("read-or-change", "access");
        // A negation reaches only relative rules, and reopens nothing inside a folder that is closed as a whole.
        if !is_tree && !pattern.starts_with(['/', '~']) {
            let negations = self.later_negations.iter().filter(|(_, of, _)| *of == tool);
            let excuse = |(.., path): &(_, _, &str)| {
                let path =
                    path.strip_prefix('/').map_or_else(|| relative(path), |top| format!("./{}", literal_braces(top)));
                json!({"all": [{"paths": glob}, {"paths": path}]})
            };
            commitment.unless = negations.map(excuse).collect();
        }
        commitment
    }

    fn glob(&self, pattern: &str) -> String {
        let rooted = |root: &str, rest: &str| format!("{root}/{}", literal_braces(rest));
        let glob = match pattern {
            _ if let Some(rest) = pattern.strip_prefix("//") => rooted("", rest),
            _ if let Some(rest) = pattern.strip_prefix("~/") => rooted("~", rest),
            _ if let Some(rest) = pattern.strip_prefix('/') => {
                rooted(if self.owner == Owner::User { "~/.claude" } else { "." }, rest)
            }
            _ => relative(pattern),
        };
        if glob.ends_with('/') { glob + "**" } else { glob }
    }
}

/// As in `.gitignore`, one name matches at any depth. So does one folder with all that is in it.
fn relative(pattern: &str) -> String {
    let pattern = literal_braces(pattern.strip_prefix("./").unwrap_or(pattern));
    let name = pattern.strip_suffix("/**").unwrap_or(&pattern).trim_end_matches('/');
    if name.contains('/') || name == "**" { format!("./{pattern}") } else { format!("./**/{pattern}") }
}

fn literal_braces(pattern: &str) -> String {
    escape(pattern, "{}")
}

/// A glob in which only `*` is special.
fn wildcards_only(text: &str) -> String {
    escape(text, r"\?[]{}!")
}

fn whole_tool(tool: &str) -> Value {
    match tool {
        "Bash" => json!({"kinds": "shell"}),
        "Agent" | "Task" => json!({"tools": ["Agent", "Task"]}),
        // The name may be a server's.
        _ if tool.starts_with("mcp__") && !tool.ends_with('*') => json!({"tools": [tool, format!("{tool}__*")]}),
        _ => json!({"tools": tool}),
    }
}
