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
use tokio::time::{Instant, timeout_at};

use super::shelf::{Found, Shelf};
use super::{living, meters, rollout};
use crate::catalog::stage::Stage;
use crate::catalog::{Catalog, Entry, Publisher};

/// How long a start waits for the stored bundles to be checked. After that, those that are slow hold their own agents.
const FIRST_CHECKS: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Sources {
    pub cluster_sets: Store<ClusterCommitmentSet>,
    pub sets: Store<CommitmentSet>,
}

pub async fn run(sources: Sources, shelf: Arc<Shelf>, mut listing: watch::Receiver<usize>, publisher: Publisher) {
    listing.wait_for(|count| *count == 0).await.map(drop).ok();
    let patience = Instant::now() + FIRST_CHECKS;
    let mut in_force = HashMap::new();
    loop {
        let mut round =
            Round { shelf: &shelf, before: in_force, after: HashMap::new(), entries: Vec::new(), is_checking: false };
        living(&sources.cluster_sets).iter().for_each(|set| round.add(&**set));
        living(&sources.sets).iter().for_each(|set| round.add(&**set));
        in_force = round.after;
        shelf.retain(|uid| in_force.contains_key(uid));
        let is_warm = publisher.borrow().is_warm();
        if !is_warm && round.is_checking && timeout_at(patience, listing.changed()).await.is_ok() {
            continue;
        }
        Catalog::publish(&publisher, round.entries);
        meters::count_sets(&sources);
        if !is_warm {
            tracing::info!("ready");
        }
        if listing.changed().await.is_err() {
            return;
        }
    }
}

/// By the set's UID, the last entry that had its bundles.
type InForce = HashMap<String, Option<Entry>>;

struct Round<'a> {
    shelf: &'a Arc<Shelf>,
    before: InForce,
    after: InForce,
    entries: Vec<Entry>,
    is_checking: bool,
}

impl Round<'_> {
    fn add(&mut self, set: &impl Set) {
        let (uid, no_status) = (set.uid().unwrap_or_default(), SetStatus::default());
        let status = set.reported().unwrap_or(&no_status);
        self.shelf.tidy(set);
        let mut entry = self.serve(set, status);
        // A status can arrive before its RuleBundles do.
        if entry.as_ref().is_some_and(|entry| entry.bundle.is_err()) {
            entry = self.before.remove(&uid).flatten().or(entry);
        }
        self.after.insert(uid, entry.clone().filter(|entry| entry.bundle.is_ok()));
        self.entries.extend(entry.into_iter().chain(awaited(set, status)));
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
