//! Parameter expansion: `$name` and `${name…}`.

use super::Analyser;
use super::expand::Fields;
use super::variables::Key;
use crate::effect::Arg;
use crate::shell::syntax::{Parameter, Parts};
use crate::text::{self, MARKER_LEN, Unknown};
use crate::{path, wildcard};

const ANY: Arg = Arg::new(Unknown::Any.marker());
const NUMBER: Arg = Arg::new(Unknown::Number.marker());

/// Trimming and replacing try a pattern at every place, so they are worked out only on values up to this long.
const MAX_EDITED_BYTES: usize = 512;

/// Variables that say where things are, and are taken from the gate's own environment. Any other is unknown: the
/// agent's shell may have changed it, and it may hold a secret.
fn is_ambient(name: &str) -> bool {
    matches!(
        name,
        "TMPDIR"
            | "GATEC_HOME"
            | "USER"
            | "LOGNAME"
            | "CLAUDE_PROJECT_DIR"
            | "CLAUDE_CONFIG_DIR"
            | "CODEX_HOME"
            | "GITHUB_WORKSPACE"
            | "GITHUB_OUTPUT"
            | "GITHUB_ENV"
            | "GITHUB_STEP_SUMMARY"
            | "CI_PROJECT_DIR"
            | "RUNNER_TEMP"
    ) || (name.starts_with("XDG_") && name.ends_with("_HOME"))
}

impl<'a> Analyser<'a> {
    pub(super) fn cwd(&mut self) -> &'a str {
        self.state(Key::Directory).and_then(<[_]>::first).map_or(self.found.start, |directory| directory.text)
    }

    pub(super) fn home(&mut self) -> &'a str {
        self.variable("HOME").first().map_or(self.context.home, |home| home.text)
    }

    /// What the call has put in a variable, if this shell can see it.
    pub(super) fn stored(&mut self, name: &'a str) -> Option<&'a [Arg<'a>]> {
        if self.calls.untracked.contains(name) {
            return Some(&[Arg::ANYTHING]);
        }
        let value = self.found.variables.peek(Key::Variable(name));
        let visible = value.exported || value.since >= self.scope.child_since || name == "HOME";
        let items = self.state(Key::Variable(name)).filter(|_| visible)?;
        // Values that feed on themselves grow with the square of the command, or faster.
        let long = self.is_coarse() && items.iter().any(|item| item.text.len() > MAX_EDITED_BYTES);
        Some(if long { &[Arg::ANYTHING] } else { items })
    }

    pub(super) fn variable(&mut self, name: &'a str) -> &'a [Arg<'a>] {
        if let Ok(position @ 1..) = name.parse::<usize>() {
            let all = self.state(Key::Positional).unwrap_or_default();
            return self.element(all, Some(position as i64 - 1));
        }
        let known = match name {
            "@" | "*" => return self.state(Key::Positional).unwrap_or_default(),
            "0" | "BASH_SOURCE" => return self.state(Key::ScriptName).unwrap_or(const { &[Arg::new("bash")] }),
            "$" | "!" | "?" | "#" | "RANDOM" | "SECONDS" | "LINENO" | "UID" | "EUID" | "PPID" | "BASHPID"
            | "EPOCHSECONDS" | "OPTIND" | "PIPESTATUS" => return &[NUMBER],
            _ if let Some(items) = self.stored(name) => return items,
            "PWD" => self.cwd(),
            "HOME" if !self.scope.remote => self.context.home,
            "SHELL" | "BASH" => "/bin/bash",
            "IFS" => super::expand::DEFAULT_SEPARATORS,
            _ if is_ambient(name) && !self.scope.remote => match self.context.host.env(name) {
                Some(value) => self.keep(value),
                None if name == "TMPDIR" || name.starts_with("XDG_") => return &[],
                None if matches!(name, "USER" | "LOGNAME") => Unknown::Token.marker(),
                None if name == "CLAUDE_PROJECT_DIR" => self.context.workspace,
                None => ANY.text,
            },
            "-" | "HOSTNAME" | "OSTYPE" => Unknown::Token.marker(),
            _ => ANY.text,
        };
        self.arena.alloc([Arg::new(known)])
    }

    /// The value of a subscript, if it is a known number.
    pub(super) fn index(&mut self, parts: Parts<'a>) -> Option<i64> {
        let expression = self.joined(parts, true).text.trim();
        self.assign_numbers(expression);
        let value = if crate::shell::is_name(expression) { self.stored(expression)?.first()?.text } else { expression };
        value.parse().ok()
    }

    fn element(&mut self, items: &'a [Arg<'a>], index: Option<i64>) -> &'a [Arg<'a>] {
        let fixed = items.iter().take_while(|item| !item.many).count();
        let index = index.and_then(|index| match usize::try_from(index) {
            Ok(index) => Some(index),
            Err(_) => items.len().checked_sub(index.unsigned_abs() as usize).filter(|_| fixed == items.len()),
        });
        let candidates = match index {
            Some(index) if index < fixed || fixed == items.len() => {
                return items.get(index..=index).unwrap_or_default();
            }
            Some(_) => &items[fixed..],
            None => items,
        };
        self.arena.alloc([Arg { many: false, ..self.choose_item(candidates, candidates) }])
    }

    pub(super) fn parameter(&mut self, parameter: &'a Parameter<'a>, quoted: bool, fields: &mut Fields<'a>) {
        let subscript = parameter.index.map(|parts| match parts {
            [crate::shell::syntax::Part::Bare(all @ ("@" | "*"))] => Err(*all),
            _ => Ok(self.index(parts)),
        });
        let spread = subscript.and_then(Result::err).or(Some(parameter.name).filter(|name| matches!(*name, "@" | "*")));
        let mut items = self.variable(parameter.name);
        if spread.is_none() && !(items.len() == 1 && subscript.is_none() && !items[0].many) {
            items = self.element(items, subscript.map_or(Some(0), |index| index.ok().flatten()));
        } else if spread.is_some() && items == [ANY] {
            items = &[Arg::ANYTHING];
        }
        items = match (parameter.prefix, items) {
            (None, _) => items,
            (Some('#'), _) => &[NUMBER],
            (_, [name]) if spread.is_none() && text::is_known(name.text) => self.variable(name.text),
            _ => &[Arg::ANYTHING],
        };
        match parameter.operator.trim_start_matches(':') {
            "" if parameter.operator.is_empty() => {}
            test @ ("-" | "=" | "+") => {
                let set = match items {
                    [] => false,
                    [item] if item.text.is_empty() => !parameter.operator.starts_with(':'),
                    [item] if item.text.len() == MARKER_LEN && text::starts_arbitrary(item.text) => {
                        let Some(chosen) = self.pick(parameter, 2) else {
                            self.visit(parameter.argument);
                            return self.push_value(*item, quoted, fields);
                        };
                        chosen == 0
                    }
                    _ => true,
                };
                if test == "=" && !set {
                    let value = self.joined(parameter.argument, quoted);
                    self.found.variables.set(Key::Variable(parameter.name), value);
                    return self.push_value(value, quoted, fields);
                } else if set == (test == "+") {
                    return self.push_default(parameter.argument, quoted, fields);
                }
                self.visit(parameter.argument);
                items = if test == "+" { &[] } else { items };
            }
            "?" => self.visit(parameter.argument),
            "" if spread.is_some() => items = self.slice(parameter, items),
            _ => items = self.edit_all(parameter, items),
        }
        self.push_items(items, spread, quoted, fields);
    }

    /// The word after `:-` is split like any other result, but for what it quotes itself.
    fn push_default(&mut self, parts: Parts<'a>, quoted: bool, fields: &mut Fields<'a>) {
        use crate::shell::syntax::Part;
        self.push_value(Arg::new(""), quoted, fields);
        for (at, part) in parts.iter().enumerate() {
            match part {
                Part::Bare(text) if at == 0 && text.starts_with('~') => return self.parts_with_tilde(parts, fields),
                Part::Bare(text) => self.push_value(Arg::new(text), quoted, fields),
                _ => self.parts(std::slice::from_ref(part), quoted, fields),
            }
        }
    }

    fn push_items(&mut self, items: &[Arg<'a>], spread: Option<&str>, quoted: bool, fields: &mut Fields<'a>) {
        let joined = !fields.splits || (quoted && spread != Some("@"));
        if joined {
            self.push_value(Arg::new(""), quoted, fields);
        }
        for (at, item) in items.iter().enumerate() {
            if at > 0 && joined {
                let separators = if spread == Some("*") { self.separators() } else { " " };
                fields.push_quoted(Arg::new(&separators[..separators.ceil_char_boundary(1)]));
            } else if at > 0 {
                self.end_field(fields);
            }
            self.push_value(*item, quoted, fields);
        }
        self.spend(items.len());
    }

    /// The range that `offset:length` takes from `count` things.
    fn range(argument: &str, count: usize) -> Option<std::ops::Range<usize>> {
        let number =
            |text: &str| text.trim_matches([' ', '(', ')']).parse::<isize>().ok().or(text.is_empty().then_some(0));
        let from_end = |number: isize| count.saturating_sub(number.unsigned_abs());
        let (offset, length) =
            argument.split_once(':').map_or((argument, None), |(offset, length)| (offset, Some(length)));
        let start = match number(offset)? {
            offset if offset.unsigned_abs() > count => count,
            offset => usize::try_from(offset).unwrap_or(from_end(offset)),
        };
        let end = match length {
            Some(length) => number(length)
                .map(|length| usize::try_from(length).map_or(from_end(length), |length| start + length))?,
            None => count,
        };
        Some(start..end.clamp(start, count))
    }

    fn slice(&mut self, parameter: &'a Parameter<'a>, items: &'a [Arg<'a>]) -> &'a [Arg<'a>] {
        let argument = self.joined(parameter.argument, true).text;
        // The positional parameters count from one.
        let shift = usize::from(parameter.index.is_none());
        match Self::range(argument, items.len() + shift).filter(|_| !items.iter().any(|item| item.many)) {
            Some(range) if range.start < shift && !range.is_empty() => {
                let script = self.variable("0");
                self.arena.alloc_slice_copy(&[script, &items[..range.end - shift]].concat())
            }
            Some(range) => &items[range.start.saturating_sub(shift)..range.end.saturating_sub(shift)],
            None => &[Arg::ANYTHING],
        }
    }

    fn edit_all(&mut self, parameter: &'a Parameter<'a>, items: &[Arg<'a>]) -> &'a [Arg<'a>] {
        let pattern = self.pattern(parameter.argument);
        let replacement = self.joined(parameter.replacement, false).text;
        // `&` is the match since bash 5.2, and itself before.
        let replacement =
            if replacement.contains('&') { self.keep(replacement.replace('&', ANY.text)) } else { replacement };
        let edited = items.iter().map(|item| {
            let affordable = item.text.len().max(pattern.len()) <= MAX_EDITED_BYTES && !self.is_coarse();
            self.spend(item.text.len().min(MAX_EDITED_BYTES).pow(2) / 256);
            let text = affordable.then(|| edit(parameter.operator, item.text, &pattern, replacement)).flatten();
            let unknown = if text::is_downloaded(item.text) { Unknown::Downloaded } else { Unknown::Any };
            Arg { many: item.many, ..Arg::new(text.map_or(unknown.marker(), |text| self.concat(&[&text]))) }
        });
        let edited: Vec<_> = edited.collect();
        self.arena.alloc_slice_copy(&edited)
    }
}

/// `None` when the result depends on what an unknown part holds.
fn edit(operator: &str, value: &str, pattern: &str, replacement: &str) -> Option<String> {
    let cuts = || (0..=value.len()).filter(|at| value.is_char_boundary(*at));
    let certain = |removed: &str| text::is_known(removed) && text::is_known(pattern);
    let first_letter = value.ceil_char_boundary(1);
    Some(match operator {
        "##" if pattern == "*/" && !value.ends_with('/') => path::file_name(value).into_owned(),
        "%" if pattern == "/*" && value.contains('/') && !text::is_known(value) => path::parent(value).into_owned(),
        "#" | "##" | "/#" => {
            let mut ends = cuts().filter(|end| wildcard::matches(pattern, &value[..*end]));
            match if operator == "#" { ends.next() } else { ends.next_back() } {
                Some(end) => certain(&value[..end]).then(|| [replacement, &value[end..]].concat())?,
                None => untouched(value, pattern)?,
            }
        }
        "%" | "%%" | "/%" => {
            let mut starts = cuts().filter(|start| wildcard::matches(pattern, &value[*start..]));
            match if operator == "%" { starts.next_back() } else { starts.next() } {
                Some(start) => certain(&value[start..]).then(|| [&value[..start], replacement].concat())?,
                None => untouched(value, pattern)?,
            }
        }
        "/" | "//" if value.is_empty() && !pattern.is_empty() && wildcard::matches(pattern, "") => replacement.into(),
        "/" | "//" => {
            let (mut result, mut done) = (String::new(), 0);
            for start in cuts() {
                let longest = || {
                    cuts()
                        .rev()
                        .take_while(|end| *end > start)
                        .find(|end| wildcard::matches(pattern, &value[start..*end]))
                };
                if let Some(end) = (start >= done && (operator == "//" || done == 0)).then(longest).flatten() {
                    certain(&value[start..end]).then(|| result.extend([&value[done..start], replacement]))?;
                    done = end;
                }
            }
            text::is_known(pattern).then(|| result + &value[done..])?
        }
        "^^" => value.to_uppercase(),
        ",," => value.to_lowercase(),
        "^" => value[..first_letter].to_uppercase() + &value[first_letter..],
        "," => value[..first_letter].to_lowercase() + &value[first_letter..],
        ":" if text::is_known(value) => {
            let range = Analyser::range(&wildcard::unescaped(pattern), value.chars().count())?;
            value.chars().skip(range.start).take(range.len()).collect()
        }
        ":" if [Unknown::Number.marker(), Unknown::Token.marker()].contains(&value) => value.to_owned(),
        _ => return None,
    })
}

/// A pattern that matches nothing known leaves the value's shape as it is.
fn untouched(value: &str, pattern: &str) -> Option<String> {
    text::is_known(pattern).then(|| value.to_owned())
}
