//! Carries over those of the lints' notes that no changed rule can affect.

use gatec_gate::bundle::Bundle;
use gatec_gate::rule::{Mode, RuleId};
use gatec_gate::verdict::Cause;
use gatec_gate::{Arena, Layer};
use rayon::prelude::*;

use super::memory::{Memory, Unit};
use crate::bundle::link::{Pair, Pick, Plan, UNUSED};
use crate::bundle::rows::Rows;
use crate::lint::{Claim, Notes, Sample};

pub(super) fn store(notes: Notes, memory: &mut Memory) -> serde_json::Result<()> {
    let samples = notes.samples.iter().map(|sample| serde_json::to_vec(&sample)).collect::<Result<Vec<_>, _>>()?;
    memory.samples = Rows::of(&samples);
    memory.proofs = serde_json::to_vec(&Vec::from_iter(notes.proofs))?.into();
    memory.quiet = notes.quiet.into();
    Ok(())
}

/// The notes in `memory`, for the bundle of `plan`.
pub(super) fn recall(memory: &Memory, new: &Unit, plan: &Plan) -> Option<Notes> {
    let units = Pair { new, old: &memory.unit };
    let (successors, changed) = compare(units, plan);
    let successor = |rule: &RuleId| Some(successors[rule.0 as usize]).filter(|rule| *rule != UNUSED).map(RuleId);
    let all = |rules: &[RuleId]| rules.iter().map(successor).collect::<Option<Vec<_>>>();

    let mut quiet = vec![0; plan.rules.len()];
    for (&rule, &flags) in successors.iter().zip(memory.quiet.iter()).filter(|(rule, _)| **rule != UNUSED) {
        quiet[rule as usize] = flags;
    }

    let proofs: Vec<(Claim, bool)> = serde_json::from_slice(&memory.proofs).ok()?;
    let proofs = proofs.into_iter().filter_map(|(claim, holds)| {
        Some((Claim { rule: successor(&claim.rule)?, covers: all(&claim.covers)?, ..claim }, holds))
    });

    // A sample stands if the rules that came or went are at most in doubt about its calls, which changes only a count.
    let changes = super::plan(units, changed);
    let bytes = changes.link(units.map(|unit| &unit.object));
    let stack = [Layer { bundle: Bundle::from_shared(bytes).ok()?, mode: Mode::Enforce }];
    let rows = (0..memory.samples.len()).into_par_iter().with_min_len(32);
    let samples = rows.map_init(Arena::default, |arena, row| {
        let (rule, sample): (RuleId, Sample) = serde_json::from_slice(memory.samples.get(row)).ok()?;
        let mut carried = Sample { calls: Vec::new(), covers: all(&sample.covers)?, ..sample };
        for call in sample.calls {
            for hit in crate::lint::hits(arena, &stack, call).ok()? {
                let has_come = matches!(changes.rules[hit.rule.0 as usize], Pick::New(_));
                let findings = carried.findings.checked_add_signed(if has_come { 1 } else { -1 });
                carried.findings = findings.filter(|_| hit.cause == Cause::Unresolved)?;
            }
        }
        Some((successor(&rule)?, carried))
    });
    Some(Notes { quiet, proofs: proofs.collect(), samples: samples.flatten_iter().collect() })
}

/// The number that each old rule has now, and the rules that came or went. One that was read again may be neither.
fn compare(units: Pair<&Unit>, plan: &Plan) -> (Vec<u32>, Vec<Pick>) {
    let objects = units.map(|unit| &unit.object);
    let record = |rule: Pick| {
        let mut record = Vec::new();
        objects.of(rule).write_rule(rule.at(), plan.numbers.of(rule), &mut |piece| record.extend_from_slice(piece));
        record
    };
    let (mut successors, mut changed) = (vec![UNUSED; objects.old.ids.len()], Vec::new());
    let mut old = (0..).zip(objects.old.ids.iter()).peekable();
    for (number, &rule) in (0..).zip(&plan.rules) {
        let Pick::New(_) = rule else {
            successors[rule.at()] = number;
            continue;
        };
        let id = objects.new.ids.get(rule.at());
        while old.next_if(|(_, own)| *own < id).is_some() {}
        match old.peek().filter(|(at, _)| record(Pick::Old(*at)) == record(rule)) {
            Some((at, _)) => successors[*at as usize] = number,
            None => changed.push(rule),
        }
    }
    changed.extend((0..).zip(&successors).filter(|(_, rule)| **rule == UNUSED).map(|(at, _)| Pick::Old(at)));
    (successors, changed)
}
