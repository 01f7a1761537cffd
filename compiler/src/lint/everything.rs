//! A commitment that stops every call, as `commands: ['rm -rf|']` does.

use gatec_gate::rule::{Anchor, Matcher, PathGlob, Pattern, Rule, RunForm};

use super::SpanOf;
use crate::diagnostic::Problem;
use crate::diagnostic::words::quote;
use crate::diff::Policy;
use crate::diff::proof::{Budget, Form, Query, Test, Word, shapes};

const KINDS: usize = 5;

pub(super) fn problem(rule: &Rule, policy: &Policy, span_of: SpanOf) -> Option<Problem> {
    let Matcher { kinds, tools, run, commands, paths, content, .. } = &rule.matcher;
    if !(rule.unless.is_empty() && rule.when.is_empty()) || (rule.prompt.is_some() && !rule.matcher.has_evidence()) {
        return None;
    }
    let passes_all = |test: Test, sample: &str, shape: Test| {
        test.holds(sample)
            && Query { fails: vec![test], ..Query::default() }
                .and(shape)
                .find(&Budget::new(2_000))
                .is_ok_and(|text| text.is_none())
    };
    let accepts_all = |pattern: &Pattern, sample, shape: fn() -> Test<'static>| {
        let test =
            policy.machine(pattern.automaton).map(|machine| Test { negated: pattern.negated, ..Test::plain(machine) });
        test.is_ok_and(|test| test.holds(sample) && passes_all(test, sample, shape()))
    };
    let is_any_text = |pattern: &&Pattern| accepts_all(pattern, "x", || shapes::PRINTABLE.test());
    let is_any_path = |glob: &&PathGlob| {
        glob.anchor == Anchor::Root && accepts_all(&glob.pattern, "/x", || shapes::PLAIN_FILE.test())
    };
    let is_any_run = |form: &RunForm| {
        let is_bare = form.operands.is_empty() && form.options.is_empty() && form.absent_operands.is_empty();
        is_bare && Form::new(form, policy, false).is_ok_and(|form| {
            matches!(form.program, Word::Pattern(machine) if passes_all(Test::plain(machine), "x", shapes::PRINTABLE.test()))
        })
    };
    let any_tool = tools.iter().flatten().find(is_any_text);
    if tools.is_some() && any_tool.is_none() {
        return None;
    }
    let any_kind = kinds.as_ref().is_none_or(|kinds| std::collections::BTreeSet::from_iter(kinds).len() == KINDS);
    let (span, message) = if let Some(regex) = commands.iter().chain(content).find(is_any_text) {
        (span_of(Some(regex)), format!("{} is found in every text", quote(&regex.source)))
    } else if let Some(glob) = paths.iter().find(is_any_path).filter(|_| any_kind) {
        (span_of(Some(&glob.pattern)), format!("{} matches every path", quote(&glob.pattern.source)))
    } else if let Some(pattern) = run.iter().find(|pattern| pattern.forms.iter().any(is_any_run)) {
        (span_of(None), format!("{} matches every program", quote(&pattern.source)))
    } else if any_kind && !rule.matcher.has_evidence() {
        (span_of(None), format!("{} matches every call", quote(&rule.id)))
    } else {
        return None;
    };
    Some(
        Problem::warning("matches-everything", span, message).hint("narrow it, or list what is allowed under `unless`"),
    )
}
