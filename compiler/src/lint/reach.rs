//! A commitment that matches nothing, or nothing that others do not stop as firmly.

use foldhash::HashSet;
use gatec_gate::bundle::BundleError;
use gatec_gate::host::Empty;
use gatec_gate::rule::{Mode, Rule, RuleId, Verdict};
use gatec_gate::tool::Call;
use gatec_gate::verdict::{Cause, Finding};
use gatec_gate::{Arena, Context, Layer, decide};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Linter, Notes};
use crate::diagnostic::Problem;
use crate::diagnostic::words::quote;
use crate::diff::Error;
use crate::diff::cover::Cover;
use crate::diff::proof::Layout;
use crate::diff::side::Entry;
use crate::diff::witness::sketch;

/// A sample call costs more as the policy grows.
const MAX_SAMPLED: usize = 1_000;
/// Samples, times the rules that each may be tested on.
const MAX_TESTS: usize = 500_000;
const MAX_PROOFS: usize = 20;
const STEPS_OF_A_PROOF: usize = 20_000;
const MAX_COVERS: usize = 6;
/// Thousands of rules that all match one another's samples would cost their number squared.
const MAX_FINDINGS_A_RULE: usize = 50;

/// What a rule's sample calls show.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Sample {
    /// Those that were tried.
    pub calls: Vec<Call>,
    pub fires: bool,
    /// Rules that stop each sample that it stops, or none.
    pub covers: Vec<RuleId>,
    pub findings: usize,
}

/// That the covers do all that the rule does. Whether it holds depends on no other rule.
#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub rule: RuleId,
    pub covers: Vec<RuleId>,
    pub with_unknowns: bool,
}

pub(crate) struct Hit {
    pub rule: RuleId,
    pub cause: Cause,
    outcome: Verdict,
}

/// The enforced rules that a sample call meets.
pub(crate) fn hits(arena: &mut Arena, stack: &[Layer], call: Call) -> Result<Vec<Hit>, BundleError> {
    arena.reset();
    let Layout { workspace, home } = Layout::APART;
    let (action, facts) = call.into_action(workspace).unwrap_or_default();
    let harness = facts.get("harness").map(String::as_str);
    let context = Context { workspace, home, harness, facts: &facts, host: &Empty, typed_input_escapes: false };
    let decision = decide(arena, stack, &action, &context)?;
    let hit = |found: &Finding| Hit { rule: found.rule_id, cause: found.cause, outcome: found.outcome };
    Ok(decision.findings.iter().filter(|found| found.mode == Mode::Enforce).map(hit).collect())
}

fn is_sampled(Rule { mode, matcher: scope, .. }: &Rule) -> bool {
    // An empty scope has a warning of its own.
    *mode == Mode::Enforce
        && scope.kinds.as_ref().is_none_or(|kinds| !kinds.is_empty())
        && scope.tools.as_ref().is_none_or(|tools| !tools.is_empty())
}

impl Linter<'_> {
    fn entry(&self, rule: RuleId) -> Result<Entry<'_>, Error> {
        Ok(Entry { policy: &self.policy, rule: self.rule(rule)? })
    }

    fn suspects(&self, notes: &mut Notes) -> Result<Vec<RuleId>, Error> {
        let most = MAX_SAMPLED.min(MAX_TESTS / self.stack[0].bundle.crowding()?.max(1));
        // Of two that cover each other, the later is reported.
        let mut rules = self.subject.own.iter().rev().copied();
        let (mut suspects, mut findings, mut count) = (Vec::new(), 0, 0);
        while findings <= MAX_FINDINGS_A_RULE * MAX_SAMPLED && suspects.len() < MAX_PROOFS {
            let is_noted = |rule: &RuleId| notes.samples.contains_key(rule);
            let wanted = rules.by_ref().filter(|rule| is_noted(rule) || self.rule(*rule).map_or(true, is_sampled));
            let batch = Vec::from_iter(wanted.take(count.clamp(16, 128).min(most - count)));
            if batch.is_empty() {
                break;
            }
            count += batch.len();
            let (stack, new) = (&self.stack, Vec::from_iter(batch.iter().filter(|rule| !is_noted(rule))));
            let entries = new.into_iter().map(|&rule| Ok((rule, self.entry(rule)?)));
            let samples = (entries.collect::<Result<Vec<_>, Error>>()?.into_par_iter())
                .map_init(Arena::default, |arena, (rule, entry)| Ok((rule, sample(arena, stack, rule, entry)?)));
            notes.samples.extend(samples.collect::<Result<Vec<_>, Error>>()?);
            for rule in batch {
                let sample = &notes.samples[&rule];
                findings += sample.findings;
                suspects.extend((!sample.fires || !sample.covers.is_empty()).then_some(rule));
            }
        }
        suspects.truncate(MAX_PROOFS);
        Ok(suspects)
    }

    pub(super) fn reach(&self, notes: &mut Notes) -> Result<Vec<Problem>, Error> {
        let (mut problems, mut reported) = (Vec::new(), HashSet::default());
        for rule in self.suspects(notes)? {
            let &Sample { fires, ref covers, .. } = &notes.samples[&rule];
            let covers = Vec::from_iter(covers.iter().copied().filter(|cover| !reported.contains(cover)));
            let mut is_covered = |covers: &[RuleId]| {
                let claim = Claim { rule, covers: covers.to_vec(), with_unknowns: fires };
                if let Some(holds) = notes.proofs.get(&claim) {
                    return Ok(*holds);
                }
                let covers = covers.iter().map(|cover| self.entry(*cover)).collect::<Result<_, _>>()?;
                let holds = Cover::new(self.entry(rule)?, covers, STEPS_OF_A_PROOF)?.is_complete(fires)?;
                notes.proofs.insert(claim, holds);
                Ok::<_, Error>(holds)
            };
            if (fires && covers.is_empty()) || !is_covered(&covers)? {
                continue;
            }
            reported.insert(rule);
            let (id, span) = (quote(&self.rule(rule)?.id), self.span(rule, None));
            let alone = covers.iter().find(|cover| is_covered(&[**cover]).unwrap_or(false));
            problems.push(match alone.or(covers.first()) {
                Some(cover) => {
                    Problem::warning("shadowed", span, format!("{id} stops nothing that others do not stop as firmly"))
                        .related(self.span(*cover, None), "this one covers it")
                        .hint("remove it, unless you keep it for its statement and hint")
                }
                None => Problem::warning("matches-nothing", span, format!("{id} matches nothing"))
                    .hint("no effect can be in its scope, match its evidence and escape its `unless` at once"),
            });
        }
        Ok(problems)
    }
}

fn sample(arena: &mut Arena, stack: &[Layer], rule: RuleId, entry: Entry) -> Result<Sample, Error> {
    let mut sample = Sample::default();
    for call in sketch::of_rule(entry.rule, entry.policy) {
        sample.calls.push(call.clone());
        let hits = hits(arena, stack, call)?;
        sample.findings += hits.len();
        if !hits.iter().any(|hit| hit.rule == rule) {
            continue;
        }
        sample.fires = true;
        let is_cover =
            |hit: &&Hit| hit.cause == Cause::Structural && hit.rule != rule && hit.outcome >= entry.severity();
        let covers = Vec::from_iter(hits.iter().filter(is_cover).map(|hit| hit.rule).take(MAX_COVERS));
        if covers.is_empty() {
            return Ok(Sample { covers, ..sample });
        }
        sample.covers.extend(covers);
    }
    Ok(sample)
}
