//! Short patterns that stand for huge automata.

use gatec_compiler::automata::Dialect::{PathGlob, Regex};
use gatec_compiler::automata::Patterns;

use crate::{assert_matches, refusal};

#[test]
fn ranges_that_cannot_fit_are_refused_before_they_are_written_out() {
    for source in ["{1..1000}".repeat(7_000), format!("{{{}1..1000}}", "0".repeat(5_000))] {
        let error = Patterns::default().add(PathGlob, &source).unwrap_err();
        assert!(error.message.contains("with its ranges written out"), "{error}");
    }
    assert_matches(PathGlob, &"{0..9}".repeat(1_000), &[&"7".repeat(1_000)], &["7"]);
    assert_matches(PathGlob, "/{08..11}{1..300}", &["/081", "/11300"], &["/81", "/11301"]);
}

#[test]
fn thousands_of_different_sets_are_refused_before_they_are_compared() {
    let source = String::from_iter(('一'..).take(10_000).map(|c| format!("[^{c}]")));
    assert!(refusal(Regex, &source).message.contains("too large"));
}

#[test]
fn brackets_that_are_never_closed_are_plain_characters() {
    let brackets = "[".repeat(20_000);
    assert_matches(PathGlob, &format!(r"{brackets}\]"), &[&format!("{brackets}]")], &["["]);
    assert_matches(PathGlob, "/[[:digit:]", &["/[d"], &["/1"]);
}
