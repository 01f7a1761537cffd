//! A commitment that matches nothing, or nothing that others do not stop as firmly.

use foldhash::{HashMap, HashSet};
use gatec_gate::rule::Mode;
use gatec_gate::verdict::Cause;
use rayon::prelude::*;

use super::Written;
use crate::diagnostic::Problem;
use crate::diagnostic::words::quote;
use crate::diff::cover::Cover;
use crate::diff::side::{Entry, Ground, Outcome, Side};
use crate::diff::witness::sketch;
use crate::diff::{Error, Policy};

/// A sample call costs more as the policy grows.
const MAX_SAMPLED: usize = 1_000;
const MAX_PROOFS: usize = 20;
const STEPS_OF_A_PROOF: usize = 20_000;
const MAX_COVERS: usize = 6;
/// In tests of a rule on an effect. Thousands of rules that meet one another's samples would cost their number squared.
const MAX_WORK: usize = 500_000;
const WORK_OF_A_FINDING: usize = 10;

/// What a rule's sample calls show.
struct Sampled<'a> {
    entry: Entry<'a>,
    fires: bool,
    /// Rules that stop each sample that it stops, or none.
    covers: Vec<Entry<'a>>,
    work: usize,
}

fn sample<'a>(side: &Side<'a>, entry: Entry<'a>) -> Result<Sampled<'a>, Error> {
    let mut sampled = Sampled { entry, fires: false, covers: Vec::new(), work: 0 };
    for call in sketch::of_rule(entry.rule, entry.policy) {
        let Outcome { hits, tests, .. } = side.try_call(&call, Ground::Empty)?;
        sampled.work += tests + WORK_OF_A_FINDING * hits.len();
        if !hits.iter().any(|hit| hit.entry.is(&entry)) {
            continue;
        }
        let others = hits.iter().filter(|hit| hit.cause == Cause::Structural && !hit.entry.is(&entry));
        let covers =
            Vec::from_iter(others.filter(|hit| hit.outcome >= entry.severity()).map(|hit| hit.entry).take(MAX_COVERS));
        if covers.is_empty() {
            return Ok(Sampled { fires: true, covers, ..sampled });
        }
        sampled.fires = true;
        sampled.covers.extend(covers);
    }
    Ok(sampled)
}

pub(super) fn problems(policy: &Policy, written: &[Written]) -> Result<Vec<Problem>, Error> {
    let side = Side::new(&[policy])?;
    let is_linted = |written: &&Written| {
        let (rule, scope) = (written.rule, &written.rule.matcher);
        // An empty scope has a warning of its own.
        let is_scoped = scope.kinds.as_ref().is_none_or(|kinds| !kinds.is_empty())
            && scope.tools.as_ref().is_none_or(|tools| !tools.is_empty());
        written.is_own && rule.mode == Mode::Enforce && is_scoped
    };
    // Of two that cover each other, the later is reported.
    let linted = Vec::from_iter(written.iter().rev().filter(is_linted).take(MAX_SAMPLED));
    let (mut suspects, mut work, mut rest) = (Vec::new(), 0, &linted[..]);
    while !rest.is_empty() && work <= MAX_WORK && suspects.len() < MAX_PROOFS {
        let batch;
        (batch, rest) = rest.split_at((linted.len() - rest.len()).clamp(16, 128).min(rest.len()));
        let samples = batch.par_iter().map(|written| sample(&side, Entry { policy, rule: written.rule }));
        for sampled in samples.collect::<Result<Vec<_>, _>>()? {
            work += sampled.work;
            suspects.extend((!sampled.fires || !sampled.covers.is_empty()).then_some(sampled));
        }
    }
    suspects.truncate(MAX_PROOFS);

    let spans = HashMap::from_iter(written.iter().map(|written| (written.rule.id.as_str(), written.span)));
    let (mut problems, mut reported) = (Vec::new(), HashSet::default());
    for Sampled { entry, fires, mut covers, .. } in suspects {
        covers.retain(|cover| !reported.contains(cover.rule.id.as_str()));
        if fires && covers.is_empty() {
            continue;
        }
        let is_covered = |covers: &[Entry]| Cover::new(entry, covers.to_vec(), STEPS_OF_A_PROOF)?.is_complete(fires);
        if !is_covered(&covers)? {
            continue;
        }
        let (id, span) = (quote(&entry.rule.id), spans[entry.rule.id.as_str()]);
        reported.insert(entry.rule.id.as_str());
        problems.push(
            match covers
                .iter()
                .find(|cover| covers.len() == 1 || is_covered(&[**cover]).unwrap_or(false))
                .or(covers.first())
            {
                Some(cover) => {
                    Problem::warning("shadowed", span, format!("{id} stops nothing that others do not stop as firmly"))
                        .related(spans[cover.rule.id.as_str()], "this one covers it")
                        .hint("remove it, unless you keep it for its statement and hint")
                }
                None => Problem::warning("matches-nothing", span, format!("{id} matches nothing"))
                    .hint("no effect can be in its scope, match its evidence and escape its `unless` at once"),
            },
        );
    }
    Ok(problems)
}
