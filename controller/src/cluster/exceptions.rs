//! From CommitmentExceptions to what agents get, and to their statuses.
//!
//! Every replica serves them from their `spec`, so one takes effect without a leader, a compile or a write.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use gatec_fleet::crd::{CommitmentException, Condition, ExceptionStatus};
use gatec_fleet::exception::Exception;
use gatec_gate::bundle::{Bundle, Digest};
use gatec_gate::rule::RuleId;
use jiff::{Timestamp, Unit};
use kube::api::{Patch, PatchParams};
use kube::runtime::reflector::{self, Store};
use kube::{Api, Client, ResourceExt};
use serde_json::json;
use tokio::sync::watch;
use tokio::time::sleep;

use super::Watches;
use super::lean::{self, Lean};
use crate::Tasks;
use crate::catalog::{Catalog, Packed};
use crate::due::{Grant, Grants};

/// In force at once. A hook reads all that select it on every call.
const MAX_PER_NAMESPACE: usize = 200;
const RETRY: Duration = Duration::from_secs(5);
/// Also bounds the delay if the machine's clock jumps.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

pub fn start(
    client: &Client,
    namespace: String,
    catalog: watch::Receiver<Arc<Catalog>>,
    leading: watch::Receiver<bool>,
    tasks: &mut Tasks,
) -> watch::Receiver<Option<Arc<Grants>>> {
    let ((cache, writer), (publisher, grants)) = (reflector::store(), watch::channel(None));
    let mut watches = Watches::apart(client, tasks);
    watches.cache(writer, lean::unwrap, |_| {});
    let exceptions = Exceptions { cache, listing: watches.listing.subscribe(), namespace };
    tasks.spawn(exceptions.clone().publish(publisher));
    tasks.spawn(exceptions.report(client.clone(), catalog, leading));
    grants
}

#[derive(Clone)]
struct Exceptions {
    cache: Store<CommitmentException>,
    /// Zero once the cache is filled. It also signals each change.
    listing: watch::Receiver<usize>,
    /// The controller's.
    namespace: String,
}

enum State {
    Active(Grant),
    Expired(Timestamp),
    Invalid(String),
}

impl Exceptions {
    async fn publish(mut self, publisher: watch::Sender<Option<Arc<Grants>>>) {
        while self.listing.wait_for(|unlisted| *unlisted == 0).await.is_ok() {
            let (mut grants, states) = (Grants::default(), self.states());
            let next_expiry = until_next_expiry(&states);
            for (object, state) in states {
                match (state, self.tenant(&object)) {
                    (State::Active(grant), None) => grants.everywhere.push(grant),
                    (State::Active(grant), Some(name)) => {
                        grants.by_namespace.entry(name.into()).or_default().push(grant)
                    }
                    _ => {}
                }
            }
            if publisher.borrow().as_deref() != Some(&grants) {
                publisher.send_replace(Some(Arc::new(grants)));
            }
            tokio::select! {
                _ = self.listing.changed() => {}
                () = sleep(next_expiry) => {}
            }
        }
    }

    async fn report(
        mut self,
        client: Client,
        mut catalog: watch::Receiver<Arc<Catalog>>,
        mut leading: watch::Receiver<bool>,
    ) {
        let mut ids = CommitmentIds::default();
        while self.listing.wait_for(|unlisted| *unlisted == 0).await.is_ok() {
            let (served, states) = (catalog.borrow_and_update().clone(), self.states());
            let mut pause = until_next_expiry(&states);
            let is_ours = *leading.borrow_and_update() && served.is_warm();
            ids.keep_only(&served);
            for (object, state) in states.iter().filter(|_| is_ours) {
                let (reason, message) = tokio::task::block_in_place(|| self.explain(object, state, &mut ids, &served));
                if let Err(error) = write_status(&client, object, reason, message).await {
                    tracing::warn!(exception = object.name_any(), %error, "cannot write the status");
                    pause = pause.min(RETRY);
                }
            }
            tokio::select! {
                _ = self.listing.changed() => {}
                _ = catalog.changed() => {}
                Ok(()) = leading.changed() => {}
                () = sleep(pause) => {}
            }
        }
    }

    fn tenant<'a>(&self, object: &'a CommitmentException) -> Option<&'a str> {
        Some(object.metadata.namespace.as_deref().unwrap_or_default()).filter(|name| *name != self.namespace)
    }

    /// From the oldest, so that one over the limit displaces none.
    fn states(&self) -> Vec<(Arc<CommitmentException>, State)> {
        let mut objects = self.cache.state_filter(|object| object.metadata.deletion_timestamp.is_none());
        objects.sort_by_cached_key(|object| (object.creation_timestamp(), object.name_any()));
        let (mut counts, now) = (HashMap::new(), Timestamp::now());
        let mut state = |object: &CommitmentException| {
            let (terms, namespace) = (object.terms()?, object.namespace().unwrap_or_default());
            let exception = Arc::new(terms.grant(format!("{namespace}/{}", object.name_any()), self.tenant(object))?);
            if terms.expires <= now {
                return Ok(State::Expired(terms.expires));
            }
            if *counts.entry(namespace).and_modify(|count| *count += 1).or_insert(1) > MAX_PER_NAMESPACE {
                return Err(format!("this namespace has {MAX_PER_NAMESPACE} exceptions in force already"));
            }
            Ok(State::Active(Grant { pods: terms.pod_selector, namespaces: terms.namespace_selector, exception }))
        };
        objects.into_iter().map(|object| (object.clone(), state(&object).unwrap_or_else(State::Invalid))).collect()
    }

    fn explain(
        &self,
        object: &CommitmentException,
        state: &State,
        ids: &mut CommitmentIds,
        catalog: &Catalog,
    ) -> (&'static str, String) {
        let exception = match state {
            State::Active(grant) => &grant.exception,
            State::Expired(time) => return ("Expired", format!("It ended at {time}")),
            State::Invalid(reason) => return ("Invalid", gatec_gate::text::clip(reason, 2000).into_owned()),
        };
        let unknown = exception.commitments.iter().filter(|id| !ids.is_excused(exception, id, catalog));
        let unknown = Vec::from_iter(unknown.map(|id| format!("`{id}`")));
        let active = format!("In force until {}", exception.expires);
        let unmatched = match self.tenant(object) {
            None => format!("No set within its reach has {}", unknown.join(" or ")),
            Some(_) => format!(
                "No CommitmentSet of this namespace has {}. Only an exception in {} excuses a cluster's commitment",
                unknown.join(" or "),
                self.namespace
            ),
        };
        match unknown.len() {
            0 => ("Active", active),
            count if count < exception.commitments.len() => ("Active", format!("{active}. {unmatched}")),
            _ => ("Unmatched", unmatched),
        }
    }
}

fn until_next_expiry(states: &[(Arc<CommitmentException>, State)]) -> Duration {
    let left = states.iter().filter_map(|(_, state)| match state {
        State::Active(grant) => Some(Timestamp::now().duration_until(grant.exception.expires)),
        _ => None,
    });
    left.map(|left| left.try_into().unwrap_or_default()).fold(LONGEST_SLEEP, Duration::min)
}

async fn write_status(
    client: &Client,
    object: &CommitmentException,
    reason: &str,
    message: String,
) -> kube::Result<()> {
    let (before, generation) = (object.status.clone().unwrap_or_default(), object.metadata.generation);
    let ready = [("Ready", if reason == "Active" { "True" } else { "False" })];
    let condition = |(kind, status): (&str, &str)| {
        let same = before.conditions.iter().find(|old| old.kind == kind && old.status == status);
        let now = || Timestamp::now().round(Unit::Second).unwrap_or_default();
        Condition {
            kind: kind.into(),
            status: status.into(),
            reason: reason.into(),
            message: message.clone(),
            observed_generation: generation.unwrap_or_default(),
            last_transition_time: same.map_or_else(now, |old| old.last_transition_time),
        }
    };
    let conditions = ready.into_iter().chain((reason == "Invalid").then_some(("Stalled", "True"))).map(condition);
    let status = ExceptionStatus { observed_generation: generation, conditions: conditions.collect() };
    if status == before {
        return Ok(());
    }
    // With the version, a status that was worked out from an older object is refused.
    let patch = json!({"metadata": {"resourceVersion": object.resource_version()}, "status": status});
    let api = Api::<Lean<CommitmentException>>::namespaced(client.clone(), &object.namespace().unwrap_or_default());
    match api.patch_status(&object.name_any(), &PatchParams::default(), &Patch::Merge(patch)).await {
        Ok(_) => tracing::info!(exception = object.name_any(), namespace = object.namespace(), reason, message),
        Err(kube::Error::Api(status)) if matches!(status.code, 404 | 409) => {}
        Err(error) => return Err(error),
    }
    Ok(())
}

/// The ids in each bundle that an exception has made us look into.
#[derive(Default)]
struct CommitmentIds(HashMap<Digest, HashSet<String>>);

impl CommitmentIds {
    fn is_excused(&mut self, exception: &Exception, id: &str, catalog: &Catalog) -> bool {
        let mut bundles = catalog.bundles().filter(|(layer, _)| exception.covers(layer));
        bundles.any(|(_, bundle)| self.0.entry(bundle.digest).or_insert_with(|| ids(bundle)).contains(id))
    }

    fn keep_only(&mut self, catalog: &Catalog) {
        let served = HashSet::<_>::from_iter(catalog.bundles().map(|(_, bundle)| bundle.digest));
        self.0.retain(|digest, _| served.contains(digest));
    }
}

fn ids(packed: &Packed) -> HashSet<String> {
    let mut bytes = Vec::new();
    let unpacked = gatec_fleet::packed::unpack(&packed.bytes, &mut bytes).ok();
    let Some(bundle) = unpacked.and_then(|()| Bundle::from_bytes(bytes).ok()) else { return HashSet::new() };
    (0..bundle.rule_count()).filter_map(|number| Some(bundle.rule(RuleId(number)).ok()?.id.clone())).collect()
}
