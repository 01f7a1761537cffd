//! Command patterns, regexes and globs, from a commitment file to a verdict.
//!
//! The first byte chooses the key. The first line is the pattern, and the rest is the text that it is tried on.

#![no_main]

use bumpalo::Bump;
use gatec_compiler::{compile_text, lint};
use gatec_fuzz::machine::{WORKSPACE, context};
use gatec_fuzz::{enforced, quoted, start, texts_in};
use gatec_gate::action::Action;
use gatec_gate::bundle::Bundle;
use gatec_gate::effect::Arg;
use gatec_gate::program::{Arguments, Programs};
use gatec_gate::rule::{Anchor, AutomatonId, Pattern, RuleId, Verdict};
use gatec_gate::text::{ANY, Truth, is_known};
use gatec_gate::{Arena, Layer, decide, path, tool};
use serde_json::json;

/// Each with a seed.
const KEYS: [(&str, &str); 7] = [
    ("run", "git (push|p*) ... -n='a b' !--dry-run !* --\ngit push -n a $X"),
    ("run", "kubectl -n prod delete pod\nkubectl delete pod --namespace=prod"),
    ("commands", "^(?=.*a)\\brm\\s+-[a-z]{1,3}(?!-x)\nsudo rm -rf $X"),
    ("content", "(drop|truncate)\\s+[^;]*?t{2,}\\b$\nDROP a tt"),
    ("paths", "src/**/[!a-c]?{x,{1..3}}*.rs\nsrc/a/dd2.rs"),
    ("hosts", "{,*.}example.com\na.example.com"),
    ("tools", "!mcp__[[:alpha:]]*\nmcp__a"),
];

libfuzzer_sys::fuzz_target!(init: start(seeds), |input: &[u8]| {
    if let [key, rest @ ..] = input {
        let rest = String::from_utf8_lossy(rest);
        let (pattern, text) = rest.split_once('\n').unwrap_or((&rest, ""));
        check(KEYS[usize::from(*key) % KEYS.len()].0, pattern, text);
    }
});

fn check(key: &str, pattern: &str, text: &str) {
    let policy = json!({"commitments": [{"id": "a", "statement": "A.", "match": {key: [pattern]}}]});
    let compiled = match compile_text("policy.json", &policy.to_string()) {
        Ok(compiled) => compiled,
        Err(diagnostics) => return assert!(diagnostics.to_string().contains("policy.json"), "an error has no place"),
    };
    lint(&compiled);
    let stack = enforced(Bundle::from_bytes(compiled.bytes).unwrap());
    let bundle = &stack[0].bundle;
    bundle.verify().unwrap();
    check_unknowns(bundle, text);

    let matcher = &bundle.rule(RuleId(0)).unwrap().matcher;
    let accepts = |it: &Pattern, text: &str| bundle.automaton(it.automaton).unwrap().accepts(text) != it.negated;
    let fires = |tool: &str, args| verdict(&stack, &tool::action(tool, args, WORKSPACE)) == Verdict::Block;
    // The index only narrows the search, so a verdict must be what the automaton alone says.
    let agree = |fired: bool, accepted: Option<bool>| {
        assert!(!is_known(text) || accepted.is_none_or(|it| it == fired), "the index and the automaton disagree");
    };
    match key {
        "run" => {
            fires("bash", json!({"command": text}));
            if is_also_a_command(pattern) {
                let command = Vec::from_iter(pattern.split_whitespace().map(quoted)).join(" ");
                assert!(fires("bash", json!({"command": command})), "a literal pattern misses itself");
            }
        }
        "commands" => {
            let accepted = matcher.commands.iter().any(|it| accepts(it, text));
            agree(fires("bash", json!({"command": text})), (accepted && !text.is_empty()).then_some(true));
        }
        "content" => {
            let accepted = matcher.content.iter().any(|it| accepts(it, text));
            let is_comparable = !matcher.secrets && !text.is_empty();
            agree(fires("Write", json!({"path": "a", "content": text})), is_comparable.then_some(accepted));
            assert!(reference(pattern, text).is_none_or(|it| it == accepted), "the regex crate disagrees");
        }
        "paths" => {
            let (path, below) = (format!("{WORKSPACE}/x/../{text}"), format!("/{text}"));
            let is_plain = !text.is_empty() && path::normalize(&below) == below && !text.starts_with("keys");
            let is_local = matcher.paths.iter().all(|it| it.anchor == Anchor::Workspace && !it.pattern.negated);
            let accepted = matcher.paths.iter().any(|it| accepts(&it.pattern, &below));
            agree(fires("Write", json!({"path": path})), (is_plain && is_local && accepted).then_some(true));
        }
        "hosts" => {
            let is_name = text.split('.').all(|it| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_lowercase()));
            let accepted = matcher.hosts.iter().any(|it| accepts(it, text));
            agree(fires("WebFetch", json!({"url": format!("https://{text}/")})), is_name.then_some(accepted));
        }
        _ => {
            let accepted = matcher.tools.iter().flatten().any(|it| accepts(it, text));
            agree(fires(text, json!({})), accepted.then_some(true));
        }
    }
}

/// A pattern may leave out the value before another option, and join one with `=` where `find` would not take it.
fn is_also_a_command(pattern: &str) -> bool {
    let words = Vec::from_iter(pattern.split_whitespace());
    pattern.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" -=".contains(&byte))
        && !pattern.contains("-=")
        && !takes_an_option_as_value(&words)
        && (words.first() != Some(&"find") || !pattern.contains('='))
}

fn takes_an_option_as_value(words: &[&str]) -> bool {
    let [program, rest @ ..] = words else { return false };
    let (arena, args) = (Bump::new(), Vec::from_iter(rest.iter().copied().map(Arg::new)));
    let options = Arguments::parse(&arena, Programs::builtin().find(program), &args).options.iter();
    options.filter(|it| !it.value_is_a_guess).flat_map(|it| it.values).any(|value| value.text.starts_with('-'))
}

fn verdict(stack: &[Layer], action: &Action) -> Verdict {
    decide(&Arena::default(), stack, action, &context()).unwrap().verdict()
}

/// What is said of a text with an unknown part must hold for the text itself.
fn check_unknowns(bundle: &Bundle, text: &str) {
    let [start, end] = [1, 2].map(|thirds| text.floor_char_boundary(text.len() * thirds / 3));
    let partial = [&text[..start], ANY, &text[end..]].concat();
    for id in (0..bundle.automaton_keys().unwrap().len() as u32).take(4) {
        let automaton = bundle.automaton(AutomatonId(id)).unwrap();
        let (said, holds) = (automaton.test(&partial), automaton.accepts(text));
        assert!(!is_known(text) || said == Truth::Maybe || said == holds.into(), "an unknown part was ruled out");
    }
}

/// The regex crate's answer, where its syntax and JavaScript's mean the same.
fn reference(pattern: &str, text: &str) -> Option<bool> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"\\.*+?|()[]{}^$,-_;".contains(&byte);
    let after = |mark| pattern.split(mark).skip(1);
    let is_shared = pattern.bytes().all(is_plain)
        && !["(?", "[]", "[^]", "--", "b{", "B{"].iter().any(|part| pattern.contains(part))
        && after('\\').all(|rest| rest.starts_with(['d', 'D', 'w', 'W', 's', 'S', 'b', 'B', '.']))
        && after('{').all(|rest| rest.starts_with(|it: char| it.is_ascii_digit()))
        && after('[').all(|rest| rest.contains(']'))
        && text.is_ascii()
        && !text.contains('\r');
    let mut builder = regex::bytes::RegexBuilder::new(is_shared.then_some(pattern)?);
    Some(builder.unicode(false).case_insensitive(true).size_limit(1 << 16).build().ok()?.is_match(text.as_bytes()))
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds: Vec<_> = KEYS.iter().zip(0..).map(|((_, seed), key)| (key, seed.to_string())).collect();
    for pack in texts_in("compiler/packs") {
        let bundle = Bundle::from_bytes(gatec_fuzz::compiled(&pack)).unwrap();
        for id in 0..bundle.rule_count() {
            let matcher = &bundle.rule(RuleId(id)).unwrap().matcher;
            let run = matcher.run.iter().map(|it| (0, &it.source));
            let content = matcher.content.iter().chain(&matcher.commands).map(|it| (3, &it.source));
            let paths = matcher.paths.iter().map(|it| (4, &it.pattern.source));
            seeds.extend(run.chain(content).chain(paths).map(|(key, source)| (key, format!("{source}\n{source}"))));
        }
    }
    seeds.into_iter().map(|(key, text)| [&[key], text.as_bytes()].concat()).collect()
}
