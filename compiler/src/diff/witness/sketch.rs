//! Texts and calls that a pattern's author probably had in mind. They are quick guesses, and prove nothing.

use gatec_gate::action::Kind;
use gatec_gate::rule::{Anchor, Matcher, PathGlob, Pattern, Rule, RunForm};
use gatec_gate::tool::Call;

use super::shell;
use crate::automata::{Dialect, Expr, Source};
use crate::diff::Policy;
use crate::diff::proof::{Budget, Form, Layout, Query, Test, Word};

const MAX_TEXTS: usize = 24;

/// One for each way through the regex's choices, up to a limit.
pub(super) fn of_regex(regex: &str, most: usize) -> Vec<String> {
    let source = Source { dialect: Dialect::Regex, text: regex.to_owned() };
    let texts = source.parse().map(|expr| spell(&expr, most.min(MAX_TEXTS))).unwrap_or_default();
    texts.iter().map(|text| text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")).collect()
}

fn spell(expr: &Expr, most: usize) -> Vec<String> {
    let then = |mut starts: Vec<String>, item: &Expr| {
        let ends = spell(item, most);
        if let [end] = &ends[..] {
            starts.iter_mut().for_each(|start| start.push_str(end));
            return starts;
        }
        ends.iter().flat_map(|end| starts.iter().map(move |start| format!("{start}{end}"))).take(most).collect()
    };
    match expr {
        Expr::Set(set) => {
            let mut units = "xabcdefghijklmnopqrstuvwyz1 ".bytes().chain(33..127).chain([b'\n']);
            units
                .find(|unit| set.contains((*unit).into()))
                .map(|unit| char::from(unit).to_string())
                .into_iter()
                .collect()
        }
        Expr::Sequence(items) => items.iter().fold(vec![String::new()], then),
        Expr::Choice(branches) => branches.iter().flat_map(|branch| spell(branch, most)).take(most).collect(),
        // `.*` between two words usually stands for what is between them.
        Expr::Repeat { item, min: 0, max } => match &**item {
            Expr::Set(set) if set.contains(b' '.into()) && *max != Some(0) => vec![" ".into()],
            _ => [String::new()].into_iter().chain(spell(item, most)).take(most).collect(),
        },
        Expr::Repeat { item, min, .. } => {
            let texts = spell(item, most).into_iter().filter(|text| text.len().saturating_mul(*min as usize) <= 256);
            texts.map(|text| text.repeat(*min as usize)).collect()
        }
        Expr::Assert(_) | Expr::LookAhead { .. } => vec![String::new()],
    }
}

/// Takes the first of each choice.
pub(super) fn of_glob(glob: &str) -> String {
    let (mut text, mut chars) = (String::new(), glob.trim_start_matches('!').chars().peekable());
    let (mut depth, mut skipping) = (0_usize, None);
    while let Some(c) = chars.next() {
        match c {
            '{' => depth += 1,
            '}' if depth > 0 => (skipping, depth) = (skipping.filter(|from| *from < depth), depth - 1),
            ',' if depth > 0 => skipping = skipping.or(Some(depth)),
            '\\' => text.extend(chars.next().filter(|_| skipping.is_none())),
            _ if skipping.is_some() => {}
            '[' => text.extend(chars.by_ref().take_while(|c| *c != ']').collect::<String>().chars().next()),
            '*' if chars.next_if_eq(&'*').is_some() && chars.next_if_eq(&'/').is_some() => {}
            '*' | '?' => text.push('x'),
            _ => text.push(c),
        }
    }
    text
}

/// Absolute, and in the workspace where the glob lets it be anywhere.
pub(super) fn of_path(glob: &PathGlob) -> String {
    let mut text = of_glob(&glob.pattern.source);
    text.extend(text.ends_with('/').then_some('x'));
    match text.strip_prefix('~') {
        Some(rest) if glob.anchor == Anchor::Home => [Layout::APART.home, rest].concat(),
        _ => gatec_gate::path::normalize(&gatec_gate::path::join(Layout::APART.workspace, &text)).into_owned(),
    }
}

fn of_form(form: &RunForm, policy: &Policy) -> Option<String> {
    let form = Form::new(form, policy, false).ok()?;
    let word = |word: &Word| match word {
        Word::OneOf(words) => words.first().cloned(),
        Word::Pattern(machine) if machine.automaton.accepts("x") => Some("x".into()),
        Word::Pattern(machine) => Query::default().and(Test::plain(*machine)).find(&Budget::new(2_000)).ok()?,
    };
    let mut words = Vec::from_iter([&form.program].into_iter().chain(form.operands.iter().flatten()).map(word));
    for (name, value) in form.options.iter().filter(|test| !test.absent).filter_map(|test| test.any_of.first()) {
        let name = word(name)?;
        words.push(value.as_ref().map_or(Some(name.clone()), |value| Some(format!("{name}={}", word(value)?))));
    }
    Some(shell::line(words.into_iter().collect::<Option<Vec<_>>>()?))
}

/// A call for the first pattern of each of the rule's keys.
pub(crate) fn of_rule(rule: &Rule, policy: &Policy) -> Vec<Call> {
    let mut calls = of_matcher(&rule.matcher, policy);
    let conditions = rule.when.first().into_iter().flatten();
    let facts = conditions.filter_map(|fact| Some((fact.name.clone(), of_glob(&fact.any_of.first()?.source))));
    let facts = Some(facts.collect()).filter(|_| !rule.when.is_empty());
    calls.iter_mut().for_each(|call| call.facts.clone_from(&facts));
    calls
}

/// `call` with the end of one argument, or the value of an option before them, left to the run; or with a `./`,
/// which a command pattern overlooks and other keys do not.
pub(crate) fn blurred(call: &Call) -> Vec<Call> {
    let words = Vec::from_iter(call.command.iter().flat_map(|command| command.split(' ')));
    let commands = (1..words.len()).rev().flat_map(|at| {
        let start = &words[at][..words[at].floor_char_boundary(words[at].len().saturating_sub(2))];
        let (before, after) = (words[..at].join(" "), words[at + 1..].join(" "));
        [format!("{before} {start}\"$VALUE\" {after}"), format!("{before} -h $ARGS")]
    });
    let dotted = (1..words.len()).map(|at| format!("{} ./{}", words[..at].join(" "), words[at..].join(" ")));
    commands
        .chain(dotted)
        .map(|command| Call { command: Some(command.trim_end().to_owned()), ..call.clone() })
        .collect()
}

fn of_matcher(matcher: &Matcher, policy: &Policy) -> Vec<Call> {
    let is_of = |kind| matcher.kinds.as_ref().is_none_or(|kinds| kinds.contains(&kind));
    let named = matcher.tools.iter().flatten().next().map(|tool| of_glob(&tool.source));
    let to = |usual: &str| Call { tool: Some(named.clone().unwrap_or(usual.into())), ..Call::default() };
    let regex = |patterns: &[Pattern]| of_regex(&patterns.first()?.source, 1).pop();
    let run = matcher.run.first().and_then(|pattern| of_form(pattern.forms.first()?, policy));
    let mut calls = Vec::from_iter(
        run.into_iter().chain(regex(&matcher.commands)).map(|command| Call { command: Some(command), ..to("Bash") }),
    );
    if let Some(path) = matcher.paths.first().map(|glob| shell::relative(&of_path(glob))) {
        calls.push(match (is_of(Kind::FsWrite), is_of(Kind::FsRead)) {
            (false, false) => Call { command: Some(format!("cat {}", shell::path(&path))), ..to("Bash") },
            (writes, _) => Call { path: Some(path), ..to(if writes { "Write" } else { "Read" }) },
        });
    }
    let url = matcher.hosts.first().map(|host| format!("https://{}", of_glob(&host.source)));
    calls.extend(url.map(|url| Call { url: Some(url), ..to("WebFetch") }));
    calls.extend(regex(&matcher.content).map(|text| Call {
        path: Some("x".into()),
        content: Some(text),
        ..to("Write")
    }));
    calls.extend(matcher.all.iter().flat_map(|member| of_matcher(member, policy)));
    if calls.is_empty() {
        let fields = matcher
            .args
            .iter()
            .filter_map(|field| Some((field.name.clone(), of_glob(&field.any_of.first()?.source).into())));
        calls.push(if named.is_some() || !matcher.args.is_empty() {
            Call { args: Some(fields.collect()), ..to("Task") }
        } else if is_of(Kind::Shell) {
            Call { command: Some("make".into()), ..to("Bash") }
        } else if is_of(Kind::Net) {
            Call { url: Some("https://example.com".into()), ..to("WebFetch") }
        } else {
            Call { path: Some("x".into()), ..to(if is_of(Kind::FsWrite) { "Write" } else { "Read" }) }
        });
    }
    calls
}
