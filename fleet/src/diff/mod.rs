//! Compares two fleets: for each sort of pod, the sets that it had with those that it gets.
//!
//! A commitment file or a bundle counts as one set that selects every pod.

mod audience;
mod exceptions;
mod sets;

use std::collections::BTreeSet;

use gatec_compiler::diff::{self, Change, Direction, Error, Input};
use gatec_gate::rule::Mode;

use self::sets::{Fleet, Pool, Set};

/// Each is one comparison of two stacks.
const MAX_AUDIENCES: usize = 512;

/// The changes are sorted, and there are none if every pod is treated as it was.
pub fn compare(old: Input, new: Input) -> Result<Vec<Change>, Error> {
    let mut pool = Pool::default();
    let mut fleets = [Fleet::read(old, &mut pool)?, Fleet::read(new, &mut pool)?];
    let mut changes = not_understood(&fleets);
    changes.extend(exceptions::changes(&fleets[0].exceptions, &fleets[1].exceptions));
    let unread = BTreeSet::from_iter(fleets.iter().flat_map(|fleet| fleet.unread.clone()));
    fleets.iter_mut().for_each(|fleet| fleet.sets.retain(|set| !unread.contains(&set.label)));

    let [old, new] = fleets.each_ref().map(|fleet| &fleet.sets[..]);
    changes.extend(compare_sets([old, new], &pool)?);
    changes.extend(in_the_meantime(old, new, &pool)?);
    diff::tidy(&mut changes);
    Ok(changes)
}

/// A set that is suspended or has steps keeps its old rules for a while, so it cannot yet cover what another drops.
fn in_the_meantime(old: &[Set], new: &[Set], pool: &Pool) -> Result<Vec<Change>, Error> {
    let mut changes = Vec::new();
    for (at, set) in new.iter().enumerate() {
        let Some(before) = old.iter().find(|before| before.label == set.label) else { continue };
        let is_same_policy = (before.policy, before.mode) == (set.policy, set.mode);
        let until = match (set.is_suspended, set.has_steps) {
            _ if is_same_policy && (&before.pods, &before.namespaces) == (&set.pods, &set.namespaces) => continue,
            (true, _) => "is no longer suspended",
            (false, true) if !is_same_policy && set.mode == Mode::Enforce => "has rolled out",
            _ => continue,
        };
        if set.is_suspended {
            let reason = "it is suspended, so its change reaches no pod yet".into();
            changes.push(Change {
                location: set.location.clone(),
                ..Change::stated(Direction::Unproven, &set.label, reason)
            });
        }
        let mut meantime = new.to_vec();
        meantime[at] = before.clone();
        let gaps = compare_sets([old, &meantime], pool)?.into_iter().filter(|it| it.direction != Direction::Stricter);
        changes.extend(gaps.map(|gap| {
            let cause = gap.reason.as_ref().map(|reason| format!("{reason}; ")).unwrap_or_default();
            Change { reason: Some(format!("{cause}this holds until `{}` {until}", set.label)), ..gap }
        }));
    }
    Ok(changes)
}

fn compare_sets(fleets: [&[Set]; 2], pool: &Pool) -> Result<Vec<Change>, Error> {
    let mut changes = Vec::new();
    let audiences = audience::affected(fleets).filter(|audiences| audiences.len() <= MAX_AUDIENCES);
    if audiences.is_none() {
        let reason = "the selectors divide the pods into too many sorts to compare; compare fewer sets at a time";
        changes.push(Change::stated(Direction::Unproven, "selectors", reason.into()));
    }
    for audience in audiences.unwrap_or_default() {
        let [old, new] =
            audience.policies().map(|policies| Vec::from_iter(policies.iter().map(|at| &pool.policies[*at])));
        for mut change in diff::compare(&old, &new)? {
            let strict = usize::from(change.direction == Direction::Stricter);
            let is_source = |set: &&&Set| pool.policies[set.policy].has(&change.commitment);
            if let Some(set) =
                audience.sets[strict].iter().find(is_source).filter(|_| change.direction != Direction::Unproven)
            {
                let counterpart = fleets[1 - strict].iter().find(|other| other.label == set.label);
                let applies = audience.sets[1 - strict].iter().any(|other| other.label == set.label);
                change.reason =
                    (!applies).then(|| why_not(set, counterpart, change.direction)).flatten().or(change.reason);
                change.location =
                    change.location.or_else(|| if strict == 0 { counterpart?.location.clone() } else { None });
            }
            change.audience = audience.description.clone();
            changes.push(change);
        }
    }
    Ok(changes)
}

/// Why the laxer side does not apply `set`, which it has as `counterpart`.
fn why_not(set: &Set, counterpart: Option<&Set>, direction: Direction) -> Option<String> {
    let [weaker, stricter] = match counterpart {
        _ if set.location.is_none() => return None,
        None => ["was removed", "was added"],
        Some(other) if other.mode == Mode::Observe => ["now only observes", "is now enforced"],
        Some(_) => ["no longer selects these pods", "now selects these pods"],
    };
    Some(format!("`{}` {}", set.label, if direction == Direction::Weaker { weaker } else { stricter }))
}

fn not_understood([old, new]: &[Fleet; 2]) -> Vec<Change> {
    let labels = BTreeSet::from_iter(old.opaque.keys().chain(new.opaque.keys()));
    let change = |label: &String| {
        let [before, after] = [old, new].map(|fleet| fleet.opaque.get(label).map(|(fields, _)| fields));
        let keys = BTreeSet::from_iter(before.iter().chain(&after).flat_map(|fields| fields.keys()));
        let differs =
            |key: &&String| before.and_then(|fields| fields.get(*key)) != after.and_then(|fields| fields.get(*key));
        let keys = Vec::from_iter(keys.into_iter().filter(differs).map(|key| format!("`{key}`")));
        let reason = format!("{} changed, and this gatec cannot tell what that does", keys.join(", "));
        let location = new.opaque.get(label).map(|(_, location)| location.clone());
        (!keys.is_empty()).then(|| Change { location, ..Change::stated(Direction::Unproven, label, reason) })
    };
    labels.into_iter().filter_map(change).collect()
}
