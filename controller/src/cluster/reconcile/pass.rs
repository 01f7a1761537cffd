//! Bringing one set up to date: compile it, decide, store the bundles, report, and only then prune.

use std::pin::pin;
use std::time::Duration;

use gatec_fleet::crd::{Revision, Set, SetStatus};
use jiff::Timestamp;
use tokio::time::sleep;

use super::spec::troubled;
use super::{Failure, Reconciler};
use crate::cluster::rollout::{self, Trouble, Wanted};
use crate::cluster::shelf::Found;

/// After this the status says that the set is compiling, and new agents that other sets gate stop waiting for it.
const SLOW_COMPILE: Duration = Duration::from_secs(5);
const AFTER_CHECK: Duration = Duration::from_secs(1);
/// Timers take no longer wait.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

/// How things stand with the RuleBundles that a status names.
enum Storage {
    InOrder,
    /// One is still being read.
    Unsure,
    /// The active one is nowhere to be had.
    Lost,
}

impl<K: Set> Reconciler<K> {
    /// Returns when to look again, if nothing changes before.
    pub(super) async fn pass(&self, set: &K) -> Result<Option<Duration>, Failure> {
        let Some(mut wanted) = self.wanted_unless_edited(set).await? else { return Ok(None) };
        let _turn = self.writes.acquire().await;
        let Some(set) = self.unedited(set).filter(|set| self.leads() && !self.is_overwritten(set)) else {
            return Ok(None);
        };
        let began = Timestamp::now();
        let mut after = self.decide(&set, &wanted);
        let must_store = !self.remember(&set, |memo| std::mem::replace(&mut memo.is_stored, true));
        let stored = if must_store { self.store(&set, &after).await } else { Ok(Storage::InOrder) };
        let trouble = match &stored {
            Ok(Storage::InOrder | Storage::Unsure) => None,
            Ok(Storage::Lost) => Some(Trouble::Lost),
            Err(kube::Error::Api(refusal)) if refusal.code < 500 && !matches!(refusal.code, 409 | 429) => {
                Some(Trouble::Retrying(format!("cannot store the RuleBundle: {}", refusal.message)))
            }
            Err(_) => return Ok(stored.map(|_| None)?),
        };
        if let Some(trouble) = trouble.filter(|_| wanted.revision.is_ok()) {
            wanted = troubled(&*set, trouble);
            after = self.decide(&set, &wanted);
        }
        let is_in_order = matches!(stored, Ok(Storage::InOrder));
        self.remember(&set, |memo| memo.is_stored &= is_in_order);
        let deferred = self.report(&set, &after).await?;
        let unsure = matches!(stored?, Storage::Unsure).then_some(AFTER_CHECK);
        if must_store {
            self.context.shelf.parts.prune(&*set, &Vec::from_iter(after.revisions().map(Revision::parcel))).await?;
        }
        let until =
            |end| Duration::try_from(Timestamp::now().duration_until(end)).unwrap_or_default().min(LONGEST_WAIT);
        let due = rollout::deadline(&wanted, &after, began).map(until);
        Ok([deferred, unsure, due].into_iter().flatten().min())
    }

    /// An edit ends a compile, so that a mistake can be mended without waiting for it.
    async fn wanted_unless_edited(&self, set: &K) -> Result<Option<Wanted>, Failure> {
        let ready = set.reported().and_then(rollout::ready);
        let mut is_reported = ready.is_some_and(|ready| Some(ready.observed_generation) == set.meta().generation);
        let mut listing = self.context.listing.clone();
        let (mut wanted, mut slow) = (pin!(self.wanted(set)), pin!(sleep(SLOW_COMPILE)));
        while self.leads() && self.unedited(set).is_some() {
            tokio::select! {
                biased;
                wanted = &mut wanted => return Ok(Some(wanted?)),
                () = &mut slow, if !is_reported => {
                    is_reported = true;
                    let set = self.unedited(set);
                    if let Some(set) = set
                        && let Err(error) = self.report(&set, &self.decide(&set, &troubled(&*set, Trouble::Compiling))).await
                    {
                        tracing::debug!(%error, "cannot report a slow compile");
                    }
                }
                Ok(()) = listing.changed() => {}
            }
        }
        Ok(None)
    }

    fn decide(&self, set: &K, wanted: &Wanted) -> SetStatus {
        let census = self.context.census.borrow().clone();
        let pods = census.as_ref().map(|census| census.pods(set.meta().namespace.as_deref()));
        rollout::next(wanted, &set.reported().cloned().unwrap_or_default(), Timestamp::now(), pods.as_deref())
    }

    /// Writes what is missing, also of a bundle that the spec no longer gives. Of one that came by `bundleRef` it then
    /// keeps a copy, since GitOps prunes the RuleBundles that a spec has moved on from.
    async fn store(&self, set: &K, status: &SetStatus) -> kube::Result<Storage> {
        let (shelf, referred) = (&self.context.shelf, set.bundle_ref().ok().flatten().map(|it| it.name));
        let mut storage = Storage::InOrder;
        for revision in status.revisions().filter(|it| it.bundle_name.is_none() || it.bundle_name != referred) {
            match shelf.get(set, revision) {
                Found::Ready(bundle) => shelf.parts.write(set, &bundle).await?,
                Found::Checking => storage = Storage::Unsure,
                Found::Missing if Some(revision) == status.active.as_ref() => return Ok(Storage::Lost),
                Found::Missing => {}
            }
        }
        Ok(storage)
    }
}
