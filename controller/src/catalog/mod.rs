//! What there is to serve, and which of it each agent gets. It knows nothing of files, watches or HTTP.

mod packed;
pub mod stage;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;

use gatec_fleet::crd::{Labels, Reach};
use gatec_fleet::feed::{Hold, Layer, set_of};
use gatec_gate::rule::Mode;
use tokio::sync::watch;

pub use self::packed::Packed;
use self::stage::Stage;

/// Keeps a stack within one line of the feed.
const MAX_LAYERS: usize = 1000;

pub type Publisher = watch::Sender<Arc<Catalog>>;

/// One answer for the agents within a reach. Of entries with the same name, the first that selects an agent counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: String,
    /// The only namespace that it can reach.
    pub namespace: Option<String>,
    pub reach: Reach,
    pub bundle: Result<Packed, Hold>,
    /// The step of a rollout that is under way, and its candidate.
    pub trial: Option<(Stage, Packed)>,
    /// It has no bundle, and no agent within this reach ever got one, so agents can start without it.
    pub is_optional: bool,
    /// Why the bundle is older than its source, for an entry that reaches every agent.
    pub stale: Option<String>,
}

impl Entry {
    pub fn for_all(name: String, bundle: Result<Packed, Hold>) -> Entry {
        Entry { name, namespace: None, reach: Reach::default(), bundle, trial: None, is_optional: false, stale: None }
    }

    fn is_stalled(&self) -> bool {
        self.bundle.as_ref().is_err_and(|hold| hold.stalled)
    }
}

/// What selectors see of an agent. Outside Kubernetes it is all empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Caller<'a> {
    pub namespace: Option<&'a str>,
    pub namespace_labels: Arc<Labels>,
    pub pod_labels: Arc<Labels>,
    /// Its workload's place from 0 to 99. A step of a rollout takes the places below its percent.
    pub bucket: u8,
    /// Its namespace is being deleted, which takes the sets away before the pods.
    pub is_closing: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct Catalog {
    warm: bool,
    everywhere: Vec<Entry>,
    by_namespace: HashMap<String, Vec<Entry>>,
}

/// What to tell one agent.
#[derive(Debug, PartialEq)]
pub struct Offer {
    /// The stack to activate, unless the agent has it or must wait.
    pub stack: Option<Vec<Layer>>,
    /// The bundles of `stack` that the agent lacks.
    pub bundles: Vec<Packed>,
    pub hold: Option<Hold>,
}

impl Offer {
    pub fn hold(reason: impl Into<String>, stalled: bool) -> Offer {
        Offer { stack: None, bundles: Vec::new(), hold: Some(Hold { reason: reason.into(), stalled }) }
    }
}

impl Catalog {
    /// Until the sources have been read.
    pub fn cold() -> Catalog {
        Catalog::default()
    }

    pub fn is_warm(&self) -> bool {
        self.warm
    }

    /// Wakes the agents' streams only if something has changed.
    pub fn publish(publisher: &Publisher, mut entries: Vec<Entry>) {
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        let mut catalog = Catalog { warm: true, ..Catalog::default() };
        for entry in entries {
            match entry.namespace.clone() {
                Some(namespace) => catalog.by_namespace.entry(namespace).or_default().push(entry),
                None => catalog.everywhere.push(entry),
            }
        }
        if **publisher.borrow() != catalog {
            publisher.send_replace(Arc::new(catalog));
        }
    }

    /// Every bundle that is served, with the name of its set.
    pub fn bundles(&self) -> impl Iterator<Item = (&str, &Packed)> {
        self.everywhere.iter().chain(self.by_namespace.values().flatten()).flat_map(|entry| {
            let bundles = entry.bundle.iter().chain(entry.trial.as_ref().map(|(_, candidate)| candidate));
            bundles.map(|bundle| (entry.name.as_str(), bundle))
        })
    }

    /// The bundle of a layer, if it is served.
    pub fn bundle_of(&self, namespace: Option<&str>, layer: &Layer) -> Option<&Packed> {
        let entries = self.entries(namespace).filter(|entry| entry.name == set_of(&layer.name));
        let mut bundles = entries.flat_map(|entry| entry.bundle.iter().chain(entry.trial.iter().map(|(_, it)| it)));
        bundles.find(|bundle| bundle.parcel() == layer.parcel())
    }

    pub fn stale(&self) -> Vec<String> {
        self.everywhere.iter().filter_map(|entry| entry.stale.clone()).collect()
    }

    pub fn entries(&self, namespace: Option<&str>) -> impl Iterator<Item = &Entry> + use<'_> {
        self.everywhere.iter().chain(namespace.and_then(|name| self.by_namespace.get(name)).into_iter().flatten())
    }

    /// While an entry that selects the caller has no bundle, a caller with no stack gets none, unless the entry is
    /// optional and another enforces. One with a stack still gets every other update, so a broken set cannot freeze the
    /// rest, and it keeps the layers that the entry may stand for.
    pub fn offer(&self, caller: &Caller, active: Option<&[Layer]>) -> Offer {
        if !self.warm {
            return Offer::hold("the controller is starting", false);
        }
        let (mut served, mut held) = self.select(caller);
        let is_crowded = served.len() > MAX_LAYERS && caller.namespace.is_some();
        // The cluster's come first, so a tenant's flood of sets cannot keep them from its pods.
        served.truncate(if is_crowded { MAX_LAYERS } else { served.len() });
        let mut stack = Vec::from_iter(served.iter().map(|(layer, _)| layer.clone()));
        let is_gated = stack.iter().any(|layer| layer.mode == Mode::Enforce);
        if !held.is_empty() || caller.is_closing {
            stack.extend(active.unwrap_or_default().iter().filter(|layer| self.keeps(layer, caller, &held)).cloned());
        }
        if is_gated && stack.len() == served.len() {
            held.retain(|entry| !entry.is_optional);
        }
        let hold =
            held.iter().filter_map(|entry| entry.bundle.as_ref().err()).min_by_key(|hold| !hold.stalled).cloned();
        let crowding =
            || Hold { reason: format!("more than {MAX_LAYERS} sets select this pod; merge some"), stalled: true };
        let hold = hold.or_else(|| is_crowded.then(crowding));
        stack.sort_by(|a, b| a.name.cmp(&b.name));
        let waits = match active {
            None => hold.is_some(),
            // A pod that nothing has selected so far starts on its first layers. The agent may also be running, so
            // neither a tenant nor a lasting fault keeps an enforcing layer from it.
            Some([]) => held.iter().any(|entry| !is_gated || (entry.namespace.is_none() && !entry.is_stalled())),
            Some(_) => false,
        };
        if waits || active.is_some_and(|active| active == stack) {
            return Offer { stack: None, bundles: Vec::new(), hold };
        }
        let mut missing: HashMap<_, _> = served.iter().map(|(_, bundle)| (bundle.parcel(), *bundle)).collect();
        for layer in active.unwrap_or_default() {
            missing.remove(&layer.parcel());
        }
        Offer { stack: Some(stack), bundles: missing.into_values().cloned().collect(), hold }
    }

    /// The caller's layers, and the entries that select it and have no bundle.
    fn select(&self, caller: &Caller) -> (Vec<(Layer, &Packed)>, Vec<&Entry>) {
        let (mut served, mut held, mut answered) = (Vec::new(), Vec::new(), None);
        for entry in self.entries(caller.namespace) {
            if answered == Some(&entry.name) {
                continue;
            }
            let (stage, candidate) = entry.trial.as_ref().map(|(stage, candidate)| (stage, candidate)).unzip();
            for role in stage::roles(&entry.reach, stage, caller) {
                answered = Some(&entry.name);
                match candidate.filter(|_| role.is_candidate).or(entry.bundle.as_ref().ok()) {
                    Some(bundle) => served.push((role.layer(&entry.name, bundle.digest, bundle.edition), bundle)),
                    None => held.push(entry),
                }
            }
        }
        (served, held)
    }

    /// A held set keeps its own layers. It also keeps those of deleted sets of its scope, since it may be one of them
    /// under a new name. The pods of a closing namespace keep its sets to their end.
    fn keeps(&self, layer: &Layer, caller: &Caller, held: &[&Entry]) -> bool {
        let set = set_of(&layer.name);
        let is_deleted = self.entries(caller.namespace).all(|entry| entry.name != set);
        let is_tenants = set.starts_with("namespace/");
        held.iter().any(|entry| entry.name == set || (is_deleted && entry.namespace.is_some() == is_tenants))
            || (is_deleted && is_tenants && caller.is_closing)
    }
}
