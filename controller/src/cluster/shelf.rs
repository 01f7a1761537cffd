//! The checked bundles of each set. Nothing here waits: a check runs in a worker, and its end is signalled.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gatec_fleet::crd::{Revision, RuleBundle, RuleBundleSpec, Set};
use gatec_gate::bundle::Digest;
use kube::ResourceExt;
use tokio::task::AbortHandle;

use super::Listing;
use super::parts::{Parts, own_name};
use super::workers::Workers;
use crate::catalog::Packed;
use crate::lock;
use crate::worker::Job;

const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub enum Found {
    Ready(Packed),
    Checking,
    /// Its RuleBundles are not all there, or hold something else.
    Missing,
}

pub struct Shelf {
    pub parts: Parts,
    pub workers: Workers,
    listing: Listing,
    /// By the set's UID.
    sets: Mutex<HashMap<String, Stock>>,
}

#[derive(Default)]
struct Stock {
    /// What is being served stays, even if someone deletes its RuleBundles.
    served: Vec<Packed>,
    /// What this process last compiled, which the status may be about to name.
    compiled: Option<Packed>,
    /// By the RuleBundles' name.
    checks: HashMap<String, Check>,
}

struct Check {
    digest: Digest,
    /// The UIDs of the parts. They are immutable, so the same ones need no second look.
    parts: Vec<Option<String>>,
    found: Arc<Mutex<Found>>,
    task: AbortHandle,
}

impl Drop for Check {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Shelf {
    pub fn new(parts: Parts, workers: Workers, listing: Listing) -> Arc<Shelf> {
        Arc::new(Shelf { parts, workers, listing, sets: Mutex::default() })
    }

    pub fn put(&self, set: &impl Set, compiled: Packed) {
        self.stock(set, |stock| stock.compiled = Some(compiled));
    }

    /// A revision's bundle: from memory, from the RuleBundles that it names, or from the controller's own.
    pub fn get(self: &Arc<Self>, set: &impl Set, revision: &Revision) -> Found {
        let is_it = |bundle: &Packed| bundle.parcel() == revision.parcel();
        let at_hand = self.stock(set, |stock| stock.served.iter().chain(&stock.compiled).find(|it| is_it(it)).cloned());
        let names = revision.bundle_name.iter().cloned().chain([own_name(set, revision.parcel())]);
        let mut stored = names.map(|name| self.read(set, revision.digest, &name));
        let usable = |found: &Found| match found {
            Found::Ready(bundle) => is_it(bundle),
            Found::Checking => true,
            Found::Missing => false,
        };
        let found = at_hand.map(Found::Ready).or_else(|| stored.find(usable)).unwrap_or(Found::Missing);
        if let Found::Ready(bundle) = &found {
            self.stock(set, |stock| stock.served.extend((!stock.served.contains(bundle)).then(|| bundle.clone())));
        }
        found
    }

    /// What the RuleBundles of this name hold now.
    pub fn read(self: &Arc<Self>, set: &impl Set, digest: Digest, name: &str) -> Found {
        let Some(parts) = self.parts.find(set, name) else { return Found::Missing };
        let uids = Vec::from_iter(parts.iter().map(|part| part.uid()));
        self.stock(set, |stock| {
            if let Some(check) = stock.checks.get(name).filter(|check| (check.digest, &check.parts) == (digest, &uids))
            {
                return lock(&check.found).clone();
            }
            let found = Arc::new(Mutex::new(Found::Checking));
            let task = tokio::spawn(self.clone().check(set.namespace(), digest, parts, found.clone())).abort_handle();
            stock.checks.insert(name.into(), Check { digest, parts: uids, found, task });
            Found::Checking
        })
    }

    async fn check(
        self: Arc<Self>,
        namespace: Option<String>,
        digest: Digest,
        parts: Vec<Arc<RuleBundle>>,
        found: Arc<Mutex<Found>>,
    ) {
        let join = move || RuleBundleSpec::join(|part| parts.get(part as usize - 1).cloned());
        let packed = bytes::Bytes::from(tokio::task::spawn_blocking(join).await.ok().flatten().unwrap_or_default());
        let answer = loop {
            match self.workers.run(namespace.as_deref(), Job::Check(digest), packed.clone()).await {
                Ok(answer) => break answer,
                Err(error) => tracing::warn!(%digest, %error, "cannot check a bundle; will retry"),
            }
            tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
        };
        let answer = answer.inspect_err(|error| tracing::warn!(%digest, error, "RuleBundles failed their check"));
        *lock(&found) = answer.map_or(Found::Missing, |(bundle, _)| Found::Ready(bundle));
        self.listing.send_modify(|_| {});
    }

    /// Forgets the bundles that neither the set's status nor its spec names.
    pub fn tidy(&self, set: &impl Set) {
        let revisions = Vec::from_iter(set.reported().into_iter().flat_map(|status| status.revisions()));
        let referred = set.bundle_ref().ok().flatten().map(|reference| reference.digest);
        self.stock(set, |stock| {
            stock.served.retain(|bundle| revisions.iter().any(|it| it.parcel() == bundle.parcel()));
            stock.checks.retain(|_, check| {
                Some(check.digest) == referred || revisions.iter().any(|it| it.digest == check.digest)
            });
        });
    }

    pub fn retain(&self, is_living: impl Fn(&str) -> bool) {
        lock(&self.sets).retain(|uid, _| is_living(uid));
    }

    fn stock<T>(&self, set: &impl Set, with: impl FnOnce(&mut Stock) -> T) -> T {
        with(lock(&self.sets).entry(set.uid().unwrap_or_default()).or_default())
    }
}
