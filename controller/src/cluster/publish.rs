//! From the watch caches to the catalog. It reads only statuses and RuleBundles, so it needs no compiler and no leader.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use gatec_fleet::crd::{ClusterCommitmentSet, CommitmentSet, Reach, Set, SetStatus};
use gatec_fleet::feed::Hold;
use gatec_gate::rule::Mode;
use kube::ResourceExt;
use kube::runtime::reflector::Store;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::shelf::{Found, Shelf};
use super::{living, meters, rollout};
use crate::catalog::stage::Stage;
use crate::catalog::{Catalog, Entry, Publisher};

/// How long a start waits for the stored bundles to be checked. After that, those that are slow hold their own agents.
const FIRST_CHECKS: Duration = Duration::from_secs(5);

/// A set whose status cannot be written, for its size or for want of a leader, counts as broken after this.
const UNREPORTED: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Sources {
    pub cluster_sets: Store<ClusterCommitmentSet>,
    pub sets: Store<CommitmentSet>,
}

pub async fn run(sources: Sources, shelf: Arc<Shelf>, mut listing: watch::Receiver<usize>, publisher: Publisher) {
    listing.wait_for(|count| *count == 0).await.map(drop).ok();
    let patience = Instant::now() + FIRST_CHECKS;
    let mut memory = HashMap::new();
    loop {
        let mut round = Round {
            shelf: &shelf,
            began: Instant::now(),
            before: memory,
            after: HashMap::new(),
            entries: Vec::new(),
            is_checking: false,
        };
        living(&sources.cluster_sets).iter().for_each(|set| round.add(&**set));
        living(&sources.sets).iter().for_each(|set| round.add(&**set));
        memory = round.after;
        shelf.retain(|uid| memory.contains_key(uid));
        let is_warm = publisher.borrow().is_warm();
        if !is_warm && round.is_checking && timeout_at(patience, listing.changed()).await.is_ok() {
            continue;
        }
        Catalog::publish(&publisher, round.entries);
        meters::count_sets(&sources);
        if !is_warm {
            tracing::info!("ready");
        }
        let ends = memory.values().filter_map(|kept| kept.awaited_until).filter(|end| *end > round.began).min();
        tokio::select! {
            changed = listing.changed() => if changed.is_err() { return },
            () = sleep_until(ends.unwrap_or(round.began)), if ends.is_some() => {}
        }
    }
}

/// What is kept of a set from round to round.
#[derive(Default)]
struct Kept {
    /// The last entry that had its bundles.
    in_force: Option<Entry>,
    /// Until when new agents wait for a spec that its status says nothing of.
    awaited_until: Option<Instant>,
}

struct Round<'a> {
    shelf: &'a Arc<Shelf>,
    began: Instant,
    /// By the set's UID.
    before: HashMap<String, Kept>,
    after: HashMap<String, Kept>,
    entries: Vec<Entry>,
    is_checking: bool,
}

impl Round<'_> {
    fn add(&mut self, set: &impl Set) {
        let (uid, no_status) = (set.uid().unwrap_or_default(), SetStatus::default());
        let status = set.reported().unwrap_or(&no_status);
        self.shelf.tidy(set);
        let kept = self.before.remove(&uid).unwrap_or_default();
        let mut entry = self.serve(set, status);
        // A status can arrive before its RuleBundles do.
        if entry.as_ref().is_some_and(|entry| entry.bundle.is_err()) {
            entry = kept.in_force.or(entry);
        }
        let mut awaited = awaited(set, status);
        let mut awaited_until = None;
        if let Some(awaited) = awaited.as_mut().filter(|awaited| !awaited.is_optional) {
            awaited.is_optional =
                *awaited_until.insert(kept.awaited_until.unwrap_or(self.began + UNREPORTED)) <= self.began;
        }
        self.after.insert(uid, Kept { in_force: entry.clone().filter(|entry| entry.bundle.is_ok()), awaited_until });
        self.entries.extend(entry.into_iter().chain(awaited));
    }

    fn serve(&mut self, set: &impl Set, status: &SetStatus) -> Option<Entry> {
        let active = status.active.as_ref()?;
        let candidate = status.rollout.as_ref().map(|it| (Stage::of(it), self.shelf.get(set, &it.candidate)));
        let (bundle, trial) = match (self.shelf.get(set, active), candidate) {
            (Found::Checking, _) | (_, Some((_, Found::Checking))) => {
                self.is_checking = true;
                return Some(held(set, active.reach.clone(), "is being checked", false));
            }
            (Found::Missing, _) => {
                return Some(held(set, active.reach.clone(), "lacks its RuleBundle", rollout::is_stalled(status)));
            }
            (Found::Ready(bundle), Some((stage, Found::Ready(candidate)))) => (bundle, Some((stage, candidate))),
            (Found::Ready(bundle), _) => (bundle, None),
        };
        let entry = Entry::for_all(set.layer_name(), Ok(bundle));
        Some(Entry { namespace: set.namespace(), reach: active.reach.clone(), trial, ..entry })
    }
}

/// The hold on agents that the spec selects and nothing served does, while the spec has given no bundle.
fn awaited(set: &impl Set, status: &SetStatus) -> Option<Entry> {
    let is_reported = rollout::ready(status).is_some_and(|it| Some(it.observed_generation) == set.meta().generation);
    if is_reported && !rollout::is_troubled(status) {
        return None;
    }
    let reach = set.reach().ok().or_else(|| status.active.is_none().then(Reach::default))?;
    let stalled = is_reported && rollout::is_stalled(status);
    // A set that would stop nothing is not worth stopping agents for. And an edit that keeps the reach holds nobody,
    // so it need not wake every feed.
    if (stalled && reach.mode == Mode::Observe) || status.active.as_ref().is_some_and(|active| active.reach == reach) {
        return None;
    }
    let state = match set.bundle_ref() {
        _ if stalled => "does not compile; its status says why",
        Ok(Some(_)) => "is waiting for its RuleBundles",
        _ => "has not been compiled yet",
    };
    Some(Entry { is_optional: is_reported, ..held(set, reach, state, stalled) })
}

fn held(set: &impl Set, reach: Reach, state: &str, stalled: bool) -> Entry {
    let hold = Hold { reason: format!("{} {state}", set.layer_name()), stalled };
    Entry { namespace: set.namespace(), reach, ..Entry::for_all(set.layer_name(), Err(hold)) }
}
