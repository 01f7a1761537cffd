//! What a change of policy does to calls.
//!
//! A policy is the strictest of its rules, so it is no weaker than another if it covers each of the other's rules.
//! Rules that are written alike on both sides cover each other. For the rest, [`cover`] looks for a proof and for a
//! witness at once, and what has neither is unproven.

pub(crate) mod cover;
mod features;
mod input;
mod part;
mod policy;
mod programs;
pub(crate) mod proof;
mod revision;
pub(crate) mod side;
pub(crate) mod witness;

use std::fmt;

use foldhash::HashMap;
use gatec_gate::bundle::BundleError;
use gatec_gate::rule::{FailMode, Verdict};
use gatec_gate::tool::Call;
use rayon::prelude::*;
use serde::Serialize;

use self::cover::{Answer, MAX_COVERS, Search};
pub use self::input::{Input, Object};
pub use self::policy::{Location, Policy};
pub use self::side::Fate;
use self::side::{Entry, Keys, Side};
use self::witness::{Trial, Witness};
use crate::Diagnostics;

/// With no more new rules than this, a proof starts with them all, and the policies are compiled only in part.
const FEW_CHANGES: usize = 6;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(#[from] Diagnostics),
    #[error("{0}")]
    Bundle(#[from] BundleError),
    #[error("{0}; `gatec compile` shows where")]
    Pattern(String),
    #[error("{0}")]
    Unreadable(String),
}

/// Ordered from the most urgent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Weaker,
    Unproven,
    Stricter,
}

impl fmt::Display for Direction {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(["weaker", "unproven", "stricter"][*self as usize])
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub direction: Direction,
    /// The id of the commitment that stops the witness on the stricter side, or the key or the object that changed.
    pub commitment: String,
    pub statement: Option<String>,
    /// Both policies were run on it.
    pub witness: Option<Call>,
    /// What happened to the witness, and what happens now.
    pub fates: Option<[Fate; 2]>,
    pub reason: Option<String>,
    /// In a fleet, the pods for which this holds.
    pub audience: Option<String>,
    /// In the new policy, if it is there.
    pub location: Option<Location>,
}

impl Change {
    pub fn stated(direction: Direction, commitment: &str, reason: String) -> Change {
        Change {
            direction,
            commitment: commitment.to_owned(),
            statement: None,
            witness: None,
            fates: None,
            reason: Some(reason),
            audience: None,
            location: None,
        }
    }

    fn witnessed(direction: Direction, Witness { call, commitment, strict, lax }: Witness) -> Change {
        let fates = Some(if direction == Direction::Weaker { [strict, lax] } else { [lax, strict] });
        Change { witness: Some(call), fates, reason: None, ..Change::stated(direction, &commitment, String::new()) }
    }
}

/// Compares two stacks of enforced policies. The changes are sorted, and there are none if behaviour is the same.
pub fn compare(old: &[&Policy], new: &[&Policy]) -> Result<Vec<Change>, Error> {
    let sides = [Side::new(old)?, Side::new(new)?];
    let only_in = |own: &'_ [&'_ Policy], other: &[&Policy]| {
        Vec::from_iter((0..own.len()).filter(|at| !other.iter().any(|policy| std::ptr::eq(*policy, own[*at]))))
    };
    let edited = match (&only_in(old, new)[..], &only_in(new, old)[..]) {
        (&[before], &[after]) => Some([old[before], new[after]]),
        _ => None,
    };
    let mut keys = Keys::new(old.iter().chain(new).all(|policy| policy.is_source()));
    let [before, after] =
        sides.each_ref().map(|side| side.entries.iter().map(|entry| keys.of(*entry)).collect::<Result<Vec<_>, _>>());
    let keys = [before?, after?];
    let comparison = Comparison { sides: &sides, keys: &keys, edited };

    let mut changes = comparison.losses(Direction::Weaker)?;
    changes.append(&mut comparison.losses(Direction::Stricter)?);
    changes.extend(comparison.judge_budget());
    changes.extend(features::changes(old, new));
    if let Some(policies) = edited {
        changes.append(&mut programs::changes([&sides[0], &sides[1]], policies)?);
    }
    for change in &mut changes {
        change.location = new.iter().find_map(|policy| policy.location(&change.commitment));
        let stricter_first = if change.direction == Direction::Weaker { [0, 1] } else { [1, 0] };
        let entry = stricter_first.iter().find_map(|side| sides[*side].named(&change.commitment));
        change.statement = entry.map(|entry| entry.rule.statement.clone());
    }
    tidy(&mut changes);
    Ok(changes)
}

/// Sorts, and keeps the first change of each direction and commitment.
pub fn tidy(changes: &mut Vec<Change>) {
    changes.sort_by(|a, b| (a.direction, &a.commitment).cmp(&(b.direction, &b.commitment)));
    changes.dedup_by(|a, b| (a.direction, &a.commitment) == (b.direction, &b.commitment));
}

struct Comparison<'c, 'a> {
    sides: &'c [Side<'a>; 2],
    /// For each entry.
    keys: &'c [Vec<Vec<u8>>; 2],
    /// The one policy that was edited, before and after.
    edited: Option<[&'a Policy; 2]>,
}

impl<'a> Comparison<'_, 'a> {
    /// Rules see a call alike if their policies describe the same programs. An edit to those is reported by itself.
    fn is_comparable(&self, a: &Entry, b: &Entry) -> bool {
        let is_edited = |entry: &Entry| self.edited.iter().flatten().any(|policy| std::ptr::eq(*policy, entry.policy));
        (is_edited(a) && is_edited(b)) || a.policy.own_programs == b.policy.own_programs
    }

    /// The rules of one side that no rule of the other plainly covers, each with one that is written alike, if any.
    fn unmatched(&self, side: usize) -> Vec<(Entry<'a>, Option<Entry<'a>>)> {
        let mut others = HashMap::<&[u8], Vec<&Entry<'a>>>::default();
        for (key, entry) in self.keys[1 - side].iter().zip(&self.sides[1 - side].entries) {
            others.entry(key).or_default().push(entry);
        }
        let unmatched = self.keys[side].iter().zip(&self.sides[side].entries).filter_map(|(key, own)| {
            let mut alike = others.get(&key[..]).into_iter().flatten().filter(|other| self.is_comparable(own, other));
            let first = alike.clone().next().map(|other| **other);
            let does_as_much = |other: &&Entry| {
                other.severity() >= own.severity()
                    && other.in_doubt() >= own.in_doubt()
                    && (!own.is_semantic() || (own.says_the_same(other) && own.fails_closed() == other.fails_closed()))
            };
            (!alike.any(does_as_much)).then_some((*own, first))
        });
        unmatched.collect()
    }

    /// What one side does and the other does not: the old side for `Weaker`, the new for `Stricter`.
    fn losses(&self, direction: Direction) -> Result<Vec<Change>, Error> {
        let side = usize::from(direction == Direction::Stricter);
        let rivals = Vec::from_iter(self.unmatched(1 - side).into_iter().map(|(entry, _)| entry));
        let by_default = |(own, alike): &(Entry, Option<Entry>)| {
            !own.is_semantic()
                && alike.is_some_and(|other| {
                    other.severity() >= own.severity() && other.rule.unresolved == own.rule.unresolved
                })
        };
        let (by_default, by_itself): (Vec<_>, Vec<_>) = self.unmatched(side).into_iter().partition(by_default);
        let loss = |(own, alike): &(Entry<'a>, Option<Entry<'a>>)| self.loss(direction, *own, *alike, &rivals);
        let each: Result<Vec<_>, _> = if by_itself.len() > FEW_CHANGES {
            Policy::compile_all(self.sides.iter().flat_map(|side| side.policies.iter().copied()))?;
            by_itself.par_iter().map(loss).collect()
        } else {
            by_itself.iter().map(loss).collect()
        };
        let mut changes = each?.concat();
        // A new `defaults.unresolved` touches every rule alike, and one witness says it.
        let mut doubts = Vec::new();
        for (own, alike) in by_default {
            match self.loss(direction, own, alike, &[])?.pop() {
                Some(change) if change.direction == direction => {
                    doubts = vec![change];
                    break;
                }
                doubt => doubts.extend(doubt),
            }
        }
        changes.append(&mut doubts);
        Ok(changes)
    }

    /// `rivals` are the other side's rules that this side has nothing like.
    fn loss(
        &self,
        direction: Direction,
        own: Entry<'a>,
        alike: Option<Entry<'a>>,
        rivals: &[Entry<'a>],
    ) -> Result<Vec<Change>, Error> {
        let side = usize::from(direction == Direction::Stricter);
        let (strict, lax) = (&self.sides[side], &self.sides[1 - side]);
        let is_said = |side: &Side, entry: &Entry| side.entries.iter().any(|other| entry.says_the_same(other));
        let is_unsaid = own.is_semantic() && !is_said(lax, &own);
        let rewordings = Vec::from_iter(
            rivals.iter().copied().filter(|other| is_unsaid && other.is_semantic() && !is_said(strict, other)),
        );

        let is_comparable = |other: &Entry| self.is_comparable(&own, other);
        let namesakes = Vec::from_iter(lax.policies.iter().filter_map(|policy| lax.find(policy, &own.rule.id)));
        let mut covers: Vec<Entry> = Vec::new();
        let likely = rivals.iter().filter(|other| rivals.len() <= FEW_CHANGES || own.shares_a_pattern(other));
        for other in namesakes.iter().chain(&alike).chain(likely.take(MAX_COVERS)) {
            covers.extend((is_comparable(other) && !covers.iter().any(|known| known.is(other))).then_some(*other));
        }
        let answer = |rewordings| {
            let trial = Trial { strict, lax, rewordings };
            Search::new(trial, &is_comparable).run(own, covers.clone())
        };
        let unproven = |why: &str| Change::stated(Direction::Unproven, &own.rule.id, why.to_owned());
        let mut changes = Vec::new();
        match answer(&rewordings)? {
            Answer::Covered => {}
            Answer::Unproven(why) => changes.push(unproven(why)),
            Answer::Witness(witness) => {
                let reason = explain(direction, &own, lax, namesakes.first().or(alike.as_ref()));
                changes.push(Change { reason, ..Change::witnessed(direction, *witness) });
            }
        }
        let keeps_its_id = rewordings.iter().any(|other| other.rule.id == own.rule.id);
        if keeps_its_id || (changes.is_empty() && !rewordings.is_empty() && !matches!(answer(&[])?, Answer::Covered)) {
            changes.insert(0, unproven("its statement was reworded, and only a judge can tell what that changes"));
        }
        Ok(changes)
    }

    /// No single call shows a budget.
    fn judge_budget(&self) -> Option<Change> {
        let semantic = |side: usize| self.sides[side].entries.iter().filter(|entry| entry.is_semantic());
        let budget = |entry: &Entry| entry.policy.settings().judge_budget_per_step;
        semantic(0).find_map(|old| {
            let new = semantic(1)
                .find(|new| old.says_the_same(new) || old.rule.id == new.rule.id)
                .filter(|new| budget(new) != budget(old))?;
            let beyond = if new.fails_closed() { "stopped unjudged" } else { "allowed unjudged" };
            let reason = format!("it went from {} to {}; calls beyond it are {beyond}", budget(old), budget(new));
            Some(Change::stated(Direction::Unproven, "defaults.judgeBudgetPerStep", reason))
        })
    }
}

/// The edit behind a witness, where that is one key.
fn explain(direction: Direction, own: &Entry, lax: &Side, counterpart: Option<&Entry>) -> Option<String> {
    let went = |key: &str, strict: &str, lax: &str| {
        let [from, to] = if direction == Direction::Weaker { [strict, lax] } else { [lax, strict] };
        Some(format!("`{key}` went from {from} to {to}"))
    };
    let name = |verdict: Verdict| ["allow", "warn", "ask", "block"][verdict as usize];
    let Some(other) = counterpart else {
        return went("mode", "enforce", "observe").filter(|_| lax.observed.contains(own.rule.id.as_str()));
    };
    if other.severity() < own.severity() {
        went("severity", name(own.severity()), name(other.severity()))
    } else if own.fails_closed() && other.policy.settings().fail_mode == FailMode::Open {
        went("defaults.failMode", "closed", "open")
    } else if other.in_doubt() < own.in_doubt() {
        let key = if own.rule.unresolved == other.rule.unresolved { "defaults.unresolved" } else { "unresolved" };
        went(key, name(own.in_doubt()), name(other.in_doubt()))
    } else {
        None
    }
}
