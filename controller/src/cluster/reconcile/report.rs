//! Writing a status: at once for a change of state, and sparingly for numbers of pods, so that the API server's load
//! does not grow with the fleet.

use std::time::Duration;

use gatec_fleet::crd::{Condition, Set, SetStatus};
use kube::ResourceExt;
use kube::api::{PostParams, Request};
use kube::runtime::events::EventType;
use serde_json::json;
use tokio::time::Instant;

use super::Reconciler;
use crate::cluster::lean::Lean;
use crate::cluster::meters::METERS;
use crate::cluster::{events, rollout};

const COUNT_INTERVAL: Duration = Duration::from_secs(10);
/// Each write stores the whole object again, so the interval grows by a second for this much spec.
const SPEC_BYTES_PER_SECOND: usize = 16 << 10;
/// How often a status is tried again while the CRD has no room for it.
const OLD_CRD_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Ledger {
    last_write: Option<Instant>,
    /// The version that our last write replaced. The cache may still show it.
    overwritten: Option<String>,
    /// A version and a status that the API server took without a change, since its CRD lacks the fields.
    ignored: Option<(Option<String>, SetStatus)>,
    /// The last generation whose status the API server refused.
    refused: Option<i64>,
    /// Since when what is served has not reached every pod.
    changed: Option<Instant>,
    pub stale_since: Option<Instant>,
}

impl Ledger {
    /// Whether the last change has now reached every pod.
    fn settles(&mut self, before: &SetStatus, after: &SetStatus) -> bool {
        let pods = after.pods.unwrap_or_default();
        self.stale_since = (pods.stale > 0).then(|| self.stale_since.unwrap_or_else(Instant::now));
        if !rollout::serves_alike(before, after) {
            self.changed = Some(Instant::now());
            return false;
        }
        let settled = self.changed.take_if(|_| pods.stale == 0).filter(|_| pods.matched > 0);
        settled.inspect(|changed| METERS.lag_seconds.observe(changed.elapsed().as_secs_f64())).is_some()
    }
}

impl<K: Set> Reconciler<K> {
    pub(super) fn is_overwritten(&self, set: &K) -> bool {
        self.remember(set, |memo| memo.ledger.overwritten == set.resource_version())
    }

    /// Returns how long a write was put off for, if one was.
    pub(super) async fn report(&self, set: &K, after: &SetStatus) -> kube::Result<Option<Duration>> {
        let before = set.reported().cloned().unwrap_or_default();
        let attempt = Some((set.resource_version(), after.clone()));
        let (settles, is_ignored, last_write) = self.remember(set, |memo| {
            (memo.ledger.settles(&before, after), memo.ledger.ignored == attempt, memo.ledger.last_write)
        });
        if *after == before {
            return Ok(None);
        }
        if let wait @ Some(_) =
            last_write.filter(|_| is_ignored).and_then(|at| OLD_CRD_INTERVAL.checked_sub(at.elapsed()))
        {
            return Ok(wait);
        }
        if let Some(last_write) = last_write.filter(|_| !settles && rollout::differ_only_in_counts(&before, after)) {
            let bytes: usize = set.keys().values().map(|value| value.get().len()).sum();
            let interval = COUNT_INTERVAL + Duration::from_secs((bytes / SPEC_BYTES_PER_SECOND) as u64);
            if let wait @ Some(_) = interval.checked_sub(last_write.elapsed()) {
                return Ok(wait);
            }
        }
        let written = self.write(set, after).await;
        if let Err(kube::Error::Api(refusal)) = &written
            && !matches!(refusal.code, 404 | 409)
        {
            self.announce_refusal(set, &refusal.message).await;
        }
        let written = written?;
        self.remember(set, |memo| {
            memo.ledger.last_write = Some(Instant::now());
            match written.resource_version() == set.resource_version() {
                true => memo.ledger.ignored = attempt,
                false => memo.ledger.overwritten = set.resource_version(),
            }
        });
        let is_crd_old = written.reported().is_some_and(|status| status.phase.is_none());
        if is_crd_old {
            tracing::warn!(set = set.layer_name(), "the CRDs are older than the controller; apply crds/ for rollouts");
        }
        self.announce(set, &before, after).await;
        Ok(is_crd_old.then_some(OLD_CRD_INTERVAL))
    }

    /// The write fails if the set has changed since it was read, so a stale pass never undoes a newer one.
    async fn write(&self, set: &K, status: &SetStatus) -> kube::Result<K> {
        let (name, namespace) = (set.name_any(), set.namespace());
        let metadata = json!({"name": name, "resourceVersion": set.resource_version()});
        let body =
            json!({"apiVersion": K::api_version(&()), "kind": K::kind(&()), "metadata": metadata, "status": status});
        let request = Request::new(K::url_path(&(), namespace.as_deref()));
        let request = request.replace_subresource("status", &name, &PostParams::default(), body.to_string().into());
        let Lean(written) =
            self.context.shelf.parts.client.request(request.map_err(kube::Error::BuildRequest)?).await?;
        METERS.status_writes.inc();
        Ok(written)
    }

    /// A set that fills its etcd object has no room for a status, so only an Event can say so. Once a generation.
    async fn announce_refusal(&self, set: &K, refusal: &str) {
        let generation = set.meta().generation;
        if self.remember(set, |memo| std::mem::replace(&mut memo.ledger.refused, generation)) != generation {
            let (client, note) = (&self.context.shelf.parts.client, format!("Cannot write the status: {refusal}"));
            events::announce(client, &set.object_ref(&()), EventType::Warning, "StatusRefused", &note).await;
        }
    }

    async fn announce(&self, set: &K, before: &SetStatus, after: &SetStatus) {
        let is_news = |ready: &&Condition| {
            rollout::ready(before).is_none_or(|old| (&old.reason, &old.message) != (&ready.reason, &ready.message))
        };
        let Some(ready) = rollout::ready(after).filter(is_news) else { return };
        METERS.rollbacks.inc_by((after.rolled_back.is_some() && after.rolled_back != before.rolled_back).into());
        let (reason, detail) = (&ready.reason, &ready.message);
        tracing::info!(set = set.layer_name(), ready = ready.status, reason, detail, "status changed");
        let is_warning = rollout::is_stalled(after) || matches!(reason.as_str(), "NoEvidence" | "StoreFailed");
        let kind = if is_warning { EventType::Warning } else { EventType::Normal };
        events::announce(&self.context.shelf.parts.client, &set.object_ref(&()), kind, reason, detail).await;
    }
}
