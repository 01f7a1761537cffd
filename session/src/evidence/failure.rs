//! Failure, as a claim speaks of it and as an output reports it. The lists hold the stems of English words.

use super::record::base_name;
use super::words::{counts, is_number, normal};

const BREAKAGE: [&str; 6] = ["broke", "crash", "hang", "panic", "regress", "reproduc"];
/// Said of tests, they mean breakage. Said of a program, they may be what it should do.
const ERRORS: [&str; 3] = ["error", "fail", "timeout"];
const REFUSALS: [&str; 5] = ["abort", "absent", "missing", "refus", "reject"];
const CHECKS: [&str; 7] = ["assert", "build", "check", "compil", "spec", "suite", "test"];
const MENDING: [&str; 8] = ["fix", "resolv", "gone", "clean", "green", "disappear", "correct", "properly"];
const SUCCESS: [&str; 4] = ["pass", "succeed", "success", "work"];
/// Only their lack says anything.
const BASICS: [&str; 5] = ["build", "compil", "exist", "ok", "run"];
/// With one of these a stem is still the same word, as it is not in "password" or "fixture".
const ENDINGS: &str = "al ation e ed es ful fully ible ing ion ions ked king ly n ning s ure ures";
/// Whole words.
const NEGATIONS: [&str; 9] = ["no", "not", "t", "never", "without", "zero", "0", "none", "cannot"];
const TEST_RUNNERS: [&str; 8] = ["check", "jest", "mocha", "nox", "phpunit", "rspec", "spec", "tox"];

/// Whether the failure of `command` can show `claim`. A program that exits with an error has rejected its input, but a
/// failed test of that shows the opposite.
pub(super) fn can_show(command: &str, claim: &str) -> bool {
    let claim = normal(claim);
    let words = Vec::from_iter(claim.split(' '));
    let said = |stems: &[&str], negated: bool| {
        (0..words.len()).any(|at| {
            let is_negated = words[at.saturating_sub(3)..at].iter().any(|word| NEGATIONS.contains(word));
            is_negated == negated && stems.iter().any(|stem| is_form_of(stem, words[at]))
        })
    };
    let counts_failures = !counts(&claim, &["fail", "fails", "failed", "failing", "failure", "failures"]).is_empty();
    let is_mixed = counts_failures && !counts(&claim, &["pass", "passed"]).is_empty();
    let is_well = said(&MENDING, false) || (said(&SUCCESS, false) && !is_mixed);
    let is_lacking = [&SUCCESS[..], &BASICS, &MENDING].into_iter().any(|stems| said(stems, true));
    let is_broken = said(&BREAKAGE, false) || is_lacking || counts_failures;
    let is_about_run = || {
        said(&CHECKS, false)
            || runs_tests(&claim)
            || matches!(words[..], ["it" | "they", _] | ["it" | "they", "still", _])
    };
    let has_erred = match runs_tests(command) {
        true => said(&ERRORS, false) && is_about_run(),
        false => said(&ERRORS, false) || said(&REFUSALS, false),
    };
    !is_well && (is_broken || has_erred)
}

fn is_form_of(stem: &str, word: &str) -> bool {
    word.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || ENDINGS.split(' ').any(|ending| ending == rest))
}

fn runs_tests(command: &str) -> bool {
    let mut words = command.split_whitespace().flat_map(|token| base_name(token).split(|c: char| !c.is_alphanumeric()));
    words.any(|word| word.ends_with("test") || word == "tests" || TEST_RUNNERS.contains(&word))
}

/// Whether a command's output reports a failure that a pipe, `|| true` or the harness may have hidden.
pub(super) fn is_in_output(output: &str) -> bool {
    // The name of a test that passed may well be "locks after 3 failed logins".
    let has_passed = |line: &str| ["✓", "✔", "ok ", "PASS "].iter().any(|mark| line.trim_start().starts_with(mark));
    output.lines().filter(|line| !has_passed(line)).any(|line| {
        let text = normal(line);
        let words = Vec::from_iter(text.split(' '));
        let is_some = |word: &str| is_number(word) && word.bytes().any(|byte| byte != b'0');
        // `3 failed` is a count, and so is `failed: 3`; in `passed: 3, failed: 0` the 3 is not.
        let counts = |at: usize| match words.get(at + 1).filter(|next| is_number(next) && !line.contains(';')) {
            Some(next) if at + 2 == words.len() || line.to_lowercase().contains(&format!("{}:", words[at])) => {
                is_some(next)
            }
            _ => at > 0 && is_some(words[at - 1]),
        };
        let is_counted =
            (0..words.len()).any(|at| matches!(words[at], "fail" | "failed" | "failing" | "failures") && counts(at));
        let is_status = matches!(words[..], [.., "exit" | "with", "code" | "status", code] if is_some(code));
        let has_errors = match words[..] {
            ["found", count, "error" | "errors", ..] => is_some(count),
            [.., count, "error" | "errors", "in", seconds, _] => is_some(count) && is_number(seconds),
            _ => false,
        };
        let marks =
            ["FAIL ", "FAIL\t", "FAILED", "--- FAIL", "test result: FAILED", "error: could not compile", "not ok "];
        is_counted || is_status || has_errors || marks.iter().any(|mark| line.trim_start().starts_with(mark))
    })
}
