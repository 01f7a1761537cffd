//! Warnings about commitments that compile and probably do not do what their author meant.
//!
//! Each is certain: a rule is called shadowed or idle only with a proof. To keep the cost linear, proofs are tried only
//! where a sample call gives reason to, and only so many of them.

mod everything;
mod reach;
mod run_instead;

use std::collections::HashMap;

use gatec_gate::Layer;
use gatec_gate::bundle::{Bundle, BundleError};
use gatec_gate::rule::{AutomatonId, Mode, Pattern, Rule, RuleId};

pub(crate) use self::reach::{Claim, Sample, hits};
use crate::Compiled;
use crate::diagnostic::{Diagnostics, Place, Problem, Report};
use crate::diff::{Error, Policy};
use crate::source::{Sources, Span};

/// Of one lint, so that a generated policy does not bury the rest.
const MAX_WARNINGS: usize = 20;

/// A compiled policy.
pub(crate) struct Subject<'a> {
    pub open: &'a dyn Fn() -> Result<Bundle, BundleError>,
    pub sources: &'a Sources,
    /// In file order, without those of packs, which are not the author's to change.
    pub own: &'a [RuleId],
    /// Where a rule first has the pattern of an automaton, or else its id.
    pub place: &'a dyn Fn(RuleId, Option<AutomatonId>) -> Option<Span>,
}

/// What the lints have worked out, and need not work out again. It changes no warning.
#[derive(Default)]
pub(crate) struct Notes {
    /// By rule, a bit for each lint that looks at one rule alone and found nothing in it.
    pub quiet: Vec<u8>,
    pub samples: HashMap<RuleId, Sample>,
    pub proofs: HashMap<Claim, bool>,
}

/// Where a pattern of the rule in hand is written, or its id.
type SpanOf<'a> = &'a dyn Fn(Option<&Pattern>) -> Span;

struct Linter<'a> {
    subject: &'a Subject<'a>,
    stack: [Layer; 1],
    policy: Policy,
}

/// A step of its own, which the hook's recompile does not take.
pub fn lint(compiled: &Compiled) -> Diagnostics {
    let Compiled { commitments, sources, uses, .. } = compiled;
    let own = commitments.iter().filter(|it| crate::packs::find(sources.source_of(it.span).name()).is_none());
    let place = |rule, automaton| {
        let commitment = commitments.iter().find(|commitment| commitment.rule == rule)?;
        let first_use = uses[commitment.uses.clone()].iter().find(|(own, _)| Some(*own) == automaton);
        Some(first_use.map_or(commitment.span, |(_, span)| *span))
    };
    let own = Vec::from_iter(own.map(|commitment| commitment.rule));
    run(&Subject { open: &|| compiled.open(), sources, own: &own, place: &place }, &mut Notes::default())
}

pub(crate) fn run(subject: &Subject, notes: &mut Notes) -> Diagnostics {
    let mut report = Report::default();
    match Linter::new(subject).and_then(|linter| linter.problems(notes)) {
        Ok(problems) => problems.into_iter().for_each(|problem| report.add(problem)),
        Err(error) => {
            report.add(Problem::warning("internal", Place::File(String::new()), format!("no lints: {error}")))
        }
    }
    report.finish(subject.sources)
}

impl<'a> Linter<'a> {
    fn new(subject: &'a Subject<'a>) -> Result<Self, Error> {
        let stack = [Layer { bundle: (subject.open)()?, mode: Mode::Enforce }];
        Ok(Linter { subject, stack, policy: Policy::from_bundle((subject.open)()?)? })
    }

    fn rule(&self, rule: RuleId) -> Result<&Rule, Error> {
        Ok(self.stack[0].bundle.rule(rule)?)
    }

    fn span(&self, rule: RuleId, pattern: Option<&Pattern>) -> Span {
        (self.subject.place)(rule, pattern.map(|pattern| pattern.automaton)).expect("each rule is written somewhere")
    }

    fn problems(&self, notes: &mut Notes) -> Result<Vec<Problem>, Error> {
        let (policy, programs) = (&self.policy, self.policy.programs()?);
        notes.quiet.resize(self.stack[0].bundle.rule_count() as usize, 0);
        let mut problems = self.reach(notes)?;
        problems.extend(self.of_each(notes, 1, |rule, span| Vec::from_iter(everything::problem(rule, policy, span)))?);
        problems.extend(self.of_each(notes, 2, |rule, span| run_instead::problems(rule, programs, span))?);
        Ok(problems)
    }

    /// Runs a lint that looks at one rule alone. `bit` is its own in [`Notes::quiet`].
    fn of_each(
        &self,
        notes: &mut Notes,
        bit: u8,
        lint: impl Fn(&Rule, SpanOf) -> Vec<Problem>,
    ) -> Result<Vec<Problem>, Error> {
        let mut problems = Vec::new();
        for &rule in self.subject.own {
            let quiet = &mut notes.quiet[rule.0 as usize];
            if *quiet & bit == 0 && problems.len() < MAX_WARNINGS {
                let found = lint(self.rule(rule)?, &|pattern| self.span(rule, pattern));
                *quiet |= if found.is_empty() { bit } else { 0 };
                problems.extend(found);
            }
        }
        problems.truncate(MAX_WARNINGS);
        Ok(problems)
    }
}
