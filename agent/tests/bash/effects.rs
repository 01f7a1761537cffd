//! Whatever bash really runs, reads and writes was predicted, exactly or by an unknown that covers it.

use gatec_agent::disk::Disk;
use gatec_gate::action::Action;
use gatec_gate::host::Host;
use gatec_gate::text::{self, MARKER_LEN, Phase, Truth, Unknown};
use gatec_gate::verdict::Facts;
use gatec_gate::{Arena, Context, Decision, decide};

use crate::grammar;
use crate::scratch::{Scratch, Seen};

/// Ends each word of an argv, so that an arbitrary unknown can stand for several.
const WORD_END: &str = "\0";

/// Whether `pattern`, which may hold unknowns, can be `text`.
fn can_be(pattern: &str, text: &[u8]) -> bool {
    let Some((at, unknown)) = text::find_unknown(pattern) else { return pattern.as_bytes() == text };
    let (Some(mut text), mut phase) = (text.strip_prefix(&pattern.as_bytes()[..at]), Phase::Start) else {
        return false;
    };
    // The sign of arithmetic is not tracked.
    if unknown == Unknown::Number {
        text = text.strip_prefix(b"-").unwrap_or(text);
    }
    loop {
        if unknown.may_end(phase) && can_be(&pattern[at + MARKER_LEN..], text) {
            return true;
        }
        let Some((&byte, rest)) = text.split_first().filter(|(byte, _)| **byte != 0 || unknown.is_arbitrary()) else {
            return false;
        };
        let Some(next) = unknown.step(phase, byte) else { return false };
        (text, phase) = (rest, next);
    }
}

/// A word with an unknown in it may be a glob or a list, and so stand for any number of words of its shape.
fn covers_argv(predicted: &[&str], seen: &[String]) -> bool {
    let mut reached = vec![false; seen.len() + 1];
    reached[0] = true;
    for word in predicted {
        let (before, is_open) = (reached.clone(), !text::is_known(word));
        for end in 0..=seen.len() {
            let from = |start: usize| {
                (before[start] || (is_open && reached[start]))
                    && can_be(word, seen[start..end].join(WORD_END).as_bytes())
            };
            reached[end] = (is_open && before[end]) || (0..end).any(from);
        }
    }
    reached[seen.len()]
}

/// `Yes` if it was predicted exactly, and `Maybe` if an unknown covers it.
fn foresaw(decision: &Decision, seen: &Seen) -> Truth {
    let judge = |covers: bool, is_exact: bool| if covers { Truth::from(is_exact).max(Truth::Maybe) } else { Truth::No };
    let file = |kind, path: &str| {
        let targets = decision.effects().filter(|effect| effect.kind == kind).map(|effect| {
            let target = effect.target.replace("‹?›", Unknown::Any.marker());
            let target = if target.starts_with('/') { Disk.real_path(&target).unwrap_or(target) } else { target };
            let is_below =
                effect.below.is_some() && can_be(&format!("{target}/{}", Unknown::Any.marker()), path.as_bytes());
            judge(is_below || can_be(&target, path.as_bytes()), text::is_known(&target))
        });
        targets.max()
    };
    let best = match seen {
        Seen::Run(argv) => decision.invocations().map(|ours| judge(covers_argv(ours, argv), ours == argv)).max(),
        Seen::Read(path) => file("read", path),
        Seen::Write(path) => file("write", path),
    };
    best.unwrap_or(Truth::No).max(judge(decision.effects().any(|effect| effect.kind == "unknown"), false))
}

/// What was missed in `body`, else whether all of it was predicted exactly.
fn compare(scratch: &Scratch, body: &str) -> Result<bool, String> {
    scratch.reset();
    let script = [grammar::PRELUDE, body, grammar::ENDING].concat();
    let (arena, action, facts) = (Arena::default(), Action::shell("bash", &script, &scratch.work), Facts::new());
    let (workspace, home) = (scratch.work.as_str(), scratch.home.as_str());
    let context = Context { workspace, home, harness: None, facts: &facts, host: &Disk, typed_input_escapes: false };
    let decision = decide(&arena, &[], &action, &context).unwrap();
    if let Some(limit) = decision.refusal {
        return Err(format!("{body}\n  refused: {limit}"));
    }
    let seen = scratch.run(&script);
    match seen.iter().map(|seen| (foresaw(&decision, seen), seen)).min() {
        Some((Truth::No, missed)) => {
            let is_near =
                |effect: &String| effect.starts_with(if let Seen::Run(_) = missed { "run     rec" } else { "write" });
            let predicted: Vec<_> =
                decision.effects().map(|effect| effect.to_string()).filter(is_near).take(8).collect();
            Err(format!("{body}\n  missed: {missed:?}\n  predicted: {predicted:?}"))
        }
        worst => Ok(worst.is_some_and(|(truth, _)| truth == Truth::Yes)),
    }
}

#[test]
fn scripts_that_were_once_misread_are_predicted() {
    let scratch = Scratch::new();
    for body in [
        r"read b <<< '\x'",
        r#"rec "$(printf '%s\n' p "$NONE")" "$(echo q $NONE)""#,
        "arr=x; export a={p,q}",
        "unset 'arr[0]'",
        r"printf 'a\nb\0c\0' | xargs -0 rec",
        r#"b=hidden; bash -c 'export b; rec "$b"'"#,
        r#"read <<< ' x '; rec "$REPLY""#,
        r#"rec "${b: -9}" "${a///*/_}" "${c/*/x}""#,
        "h() { for i in 1 2; do a=early; rec && return; done; a=late; }; h",
        "for i in 1 2; do for j in 1 2; do rec && break 2; done; a=late; done",
        "( trap 'rec $a' EXIT; a=inner )",
        "h() { local -n out=$1; out=x; }; h a",
        r"printf 'a b\nc\n' | xargs -L 1 rec",
        r"find d -name a.txt -execdir touch o-beside \;",
        r#"cd "$(say >&2; echo D | tr D d)" && rec b.md* ?.md"#,
    ] {
        compare(&scratch, body).unwrap();
    }
}

#[test]
fn what_bash_does_was_predicted() {
    let (scratch, seeds) = (Scratch::new(), crate::seeds(0..300));
    let (mut exact, mut misses) = (0, Vec::new());
    for seed in seeds.clone() {
        match compare(&scratch, &grammar::script(seed)) {
            Ok(is_exact) => exact += u64::from(is_exact),
            Err(miss) => misses.push(format!("seed {seed}:\n{miss}")),
        }
    }
    let share = 100 * exact / (seeds.end - seeds.start);
    println!("{share}% of the scripts were predicted exactly");
    assert!(misses.is_empty(), "{} missed:\n{}", misses.len(), misses.join("\n\n"));
    assert!(share >= 60);
}
