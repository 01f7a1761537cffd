//! A Codex `.rules` file.

use gatec_gate::rule::Severity;
use serde_json::{Value, json};

use super::starlark::{self, Call};
use super::{ALLOWS, Commitment, Examples, Imported, choice, regex_literal, run_prefix};

pub fn codex(text: &str) -> Result<Imported, String> {
    let statements = starlark::calls(text);
    if let Some(first) = statements.first().filter(|_| statements.iter().all(|statement| statement.call.is_none())) {
        return Err(format!(
            "line {} is no call with plain values, such as prefix_rule(pattern = [\"rm\"])",
            first.line
        ));
    }
    let mut imported = Imported::default();
    for statement in statements {
        let rule = format!("line {}: {}", statement.line, Vec::from_iter(statement.text.split_whitespace()).join(" "));
        let unread = "only calls with literal values and variables are read; write its rules out";
        match statement.call.as_ref().ok_or(unread).and_then(readings) {
            Ok(readings) => imported.add(&rule, readings),
            Err(reason) => imported.leave_out(&rule, reason),
        }
    }
    Ok(imported)
}

fn readings(call: &Call) -> Result<Vec<Commitment>, &'static str> {
    let (mut readings, justification) = match call.name {
        "prefix_rule" => {
            let [pattern, decision, matching, other, justification] =
                call.bind(["pattern", "decision", "match", "not_match", "justification"])?;
            let examples = Examples { block: commands(matching), allow: commands(other) };
            (prefix(severity(decision)?, pattern, examples).ok_or("its pattern is not a list of words")?, justification)
        }
        "network_rule" => {
            let [host, _, decision, justification] = call.bind(["host", "protocol", "decision", "justification"])?;
            let host = host.as_str().ok_or("it names no host")?;
            (
                vec![Commitment::new(severity(decision)?, &format!("reach {host}"), json!({"hosts": host}))],
                justification,
            )
        }
        "host_executable" => return Err("gatec knows a program by its base name, wherever it is"),
        _ => return Err("gatec does not know this kind of rule"),
    };
    for reading in &mut readings {
        reading.statement.extend(justification.as_str().map(|reason| format!(" {}", reason.trim())));
    }
    Ok(readings)
}

fn severity(decision: &Value) -> Result<Severity, &'static str> {
    match decision.as_str() {
        Some("forbidden" | "deny") => Ok(Severity::Block),
        Some("prompt") => Ok(Severity::Ask),
        Some("allow") => Err(ALLOWS),
        None if decision.is_null() => Err(ALLOWS),
        _ => Err("its decision is not `allow`, `prompt` or `forbidden`"),
    }
}

/// A text, or a list of texts that is not empty.
fn texts(value: &Value) -> Option<Vec<String>> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().map(|item| item.as_str().map(str::to_owned)).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
}

fn quoted<'a>(words: impl Iterator<Item = &'a String>) -> Option<String> {
    shlex::try_join(words.map(String::as_str)).ok()
}

/// An example is a line, or a list of words.
fn commands(examples: &Value) -> Vec<String> {
    let line = |example: &Value| example.as_str().map(str::to_owned).or_else(|| quoted(texts(example)?.iter()));
    examples.as_array().into_iter().flatten().filter_map(line).collect()
}

/// A command pattern also knows the command's other spellings. If the rule's own examples rule that out, a regex holds
/// to the words as written.
fn prefix(severity: Severity, pattern: &Value, mut examples: Examples) -> Option<Vec<Commitment>> {
    let words: Vec<_> =
        pattern.as_array().filter(|words| !words.is_empty())?.iter().map(texts).collect::<Option<_>>()?;
    let shown = Vec::from_iter(words.iter().cloned().map(choice)).join(" ");
    let first = quoted(words.iter().map(|choices| &choices[0]))?;
    if !examples.block.contains(&first) {
        examples.block.insert(0, first);
    }
    let by_words = Commitment { examples, ..Commitment::new(severity, &format!("run `{shown}`"), run_prefix(&words)) };
    let word = |(at, choices): (usize, &Vec<String>)| {
        let spelled = choices.iter().map(|word| if at == 0 { gatec_gate::path::base_name(word) } else { word });
        choice(spelled.map(regex_literal).collect())
    };
    let regex = format!("^{}( |$)", Vec::from_iter(words.iter().enumerate().map(word)).join(" "));
    let by_regex = by_words.with_match(json!({"commands": regex}));
    let mut wider = by_regex.clone();
    wider.examples.allow.clear();
    Some(vec![by_words, by_regex, wider])
}
