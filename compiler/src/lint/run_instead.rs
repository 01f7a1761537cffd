//! A regex that only spells a program and its arguments: `git\s+push\s+.*--force` for `git push --force`.

use gatec_gate::program::Programs;
use gatec_gate::rule::{Pattern, Rule};

use super::SpanOf;
use crate::diagnostic::Problem;
use crate::diagnostic::words::quote;

/// What regexes put between words, and what a command pattern has in its place.
const GAPS: [(&str, &str); 13] = [
    (r"(.*\s)?", " ... "),
    (r"[^\n]*", " ... "),
    (".*", " ... "),
    (".+", " ... "),
    (r"(\s|$)", " "),
    (r"(^|\s)", " "),
    (r"\s+", " "),
    (r"\s*", " "),
    (r"\s", " "),
    (" +", " "),
    (r"\b", ""),
    (r"\-", "-"),
    ("(?:", "("),
];

pub(super) fn problems(rule: &Rule, programs: &Programs, span_of: SpanOf) -> Vec<Problem> {
    let problem = |regex: &Pattern| {
        let pattern = command_pattern(&regex.source, programs)?;
        let message = "this regex also fires on quoted text, and misses other orders and spellings of the options";
        let hint = format!("write {}", quote(&format!("run: {pattern}")));
        Some(Problem::warning("prefer-run", span_of(Some(regex)), message).hint(hint))
    };
    rule.matcher.commands.iter().filter_map(problem).collect()
}

fn command_pattern(regex: &str, programs: &Programs) -> Option<String> {
    let start = regex.trim_start_matches('^').trim_start_matches(r"\b");
    let program = start.split(|c: char| !(c.is_ascii_alphanumeric() || c == '-')).next()?;
    programs.find(program)?;
    let spaced = GAPS.iter().fold(start.to_owned(), |text, (gap, instead)| text.replace(gap, instead));
    let mut words: Vec<&str> = Vec::new();
    for word in spaced.split_whitespace() {
        let choice = word.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let is_plain =
            |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_:=".contains(c));
        if !(word == "..." || choice.map_or(is_plain(word), |choice| choice.split('|').all(is_plain))) {
            return None;
        }
        // Options match anywhere.
        if words.last() == Some(&"...") && (word == "..." || word.trim_start_matches('(').starts_with('-')) {
            words.pop();
        }
        words.push(word);
    }
    words.pop_if(|last| *last == "...");
    (words.len() > 1 && words[0] == program).then(|| words.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_command_gets_a_rewrite() {
        for (regex, expected) in [
            (r"git\s+push\s+.*--force", Some("git push --force")),
            (r"\bgit\s+push\b[^\n]*(?:-f\b|--force)", Some("git push (-f|--force)")),
            (r"^kubectl .*delete.*", Some("kubectl ... delete")),
            (r"rm\s+-[a-z]*r", None),
            (r"curl .*\| *sh", None),
            (r"drop\s+table", None),
            (r"git push|git pull", None),
            ("sudo", None),
        ] {
            assert_eq!(command_pattern(regex, Programs::builtin()).as_deref(), expected, "{regex}");
        }
    }
}
