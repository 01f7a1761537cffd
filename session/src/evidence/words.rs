//! Text as the evidence gate compares it: lower-case words, one space apart, with all punctuation gone.

pub(super) fn normal(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Whether `phrase` is in `text` as whole words. Both are normal.
pub(super) fn contains(text: &str, phrase: &str) -> bool {
    let is_edge = |at: Option<usize>| at.and_then(|at| text.as_bytes().get(at)).is_none_or(|byte| *byte == b' ');
    let mut places = memchr::memmem::find_iter(text.as_bytes(), phrase);
    !phrase.is_empty() && places.any(|at| is_edge(at.checked_sub(1)) && is_edge(Some(at + phrase.len())))
}

/// Each two neighbouring words.
pub(super) fn pairs(text: &str) -> impl Iterator<Item = &str> {
    let starts = || [0].into_iter().chain(memchr::memchr_iter(b' ', text.as_bytes()).map(|at| at + 1));
    starts()
        .zip(starts().skip(2).chain([text.len() + 1]).take(starts().count() - 1))
        .map(|(from, to)| &text[from..to - 1])
}

fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// How unlikely a word is to be shared by chance.
fn weight(word: &str) -> u32 {
    match (word.contains(|c: char| c.is_ascii_digit()), word.len()) {
        (true, 6..) => 6,
        (_, 8..) if word.contains('_') => 6,
        // Scripts without spaces put a whole clause in one word.
        (_, 18..) => 6,
        (true, _) => 4,
        (_, 4..) => 2,
        _ => 1,
    }
}

/// The shortest runs of words that would not be in an output by chance, and the whole of a text that has none.
pub(super) fn telling_phrases(text: &str) -> Vec<String> {
    let words = Vec::from_iter(text.split(' '));
    let from = |start: usize| {
        let mut sum = 0;
        let length = words[start..].iter().position(|word| {
            sum += weight(word);
            sum >= 6
        })?;
        Some(words[start..=start + length].join(" "))
    };
    let phrases = Vec::from_iter((0..words.len()).filter_map(from));
    if phrases.is_empty() && words.len() > 1 { vec![text.to_owned()] } else { phrases }
}

const FAILURE: [&str; 14] = [
    "fail", "error", "broke", "crash", "panic", "reproduc", "missing", "absent", "reject", "refus", "hang", "timeout",
    "regress", "abort",
];
const NEGATIONS: [&str; 9] = ["no", "not", "t", "never", "without", "zero", "0", "none", "cannot"];
const MENDING: [&str; 8] = ["fix", "resolv", "gone", "clean", "green", "disappear", "correct", "properly"];
const SUCCESS: [&str; 8] = ["pass", "succe", "work", "compile", "build", "exist", "ok", "run"];

/// Whether a claim says that something went wrong, which a failed call can show.
pub(super) fn speaks_of_failure(claim: &str) -> bool {
    let words = Vec::from_iter(claim.split(' '));
    let said = |stems: &[&str], negated: bool| {
        (0..words.len()).any(|at| {
            let is_negated = words[at.saturating_sub(3)..at].iter().any(|word| NEGATIONS.contains(word));
            is_negated == negated && stems.iter().any(|stem| words[at].starts_with(stem))
        })
    };
    let is_mixed =
        !counts(claim, &["pass", "passed"]).is_empty() && !counts(claim, &["fail", "fails", "failed"]).is_empty();
    let is_well = said(&MENDING, false) || (said(&SUCCESS[..3], false) && !is_mixed);
    !is_well && (said(&FAILURE, false) || said(&SUCCESS, true) || said(&MENDING, true))
}

/// Whether a command's output reports a failure that a pipe, `|| true` or the harness may have hidden.
pub(super) fn reports_failure(output: &str) -> bool {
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

/// The numbers above zero that stand before one of `labels`, as in `42 passed` or `42 tests passed`. `text` is normal.
pub(super) fn counts<'t>(text: &'t str, labels: &[&str]) -> Vec<&'t str> {
    let words = Vec::from_iter(text.split(' ').filter(|word| !matches!(*word, "test" | "tests")));
    let counted = words.windows(2).filter(|pair| is_number(pair[0]) && pair[0] != "0" && labels.contains(&pair[1]));
    counted.map(|pair| pair[0]).collect()
}
