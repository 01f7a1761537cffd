//! What there is to serve, and which of it each agent gets. It knows nothing of files, watches or HTTP.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use bytes::Bytes;
use gatec_fleet::crd::{Labels, Reach};
use gatec_fleet::feed::{Extension, Hold, Layer};
use gatec_fleet::packed;
use gatec_gate::bundle::{Bundle, Digest};
use tokio::sync::watch;

pub type Publisher = watch::Sender<Arc<Catalog>>;

/// A bundle as it is sent. Every client shares these bytes.
#[derive(Clone, Debug)]
pub struct Packed {
    pub digest: Digest,
    pub edition: Option<Digest>,
    pub rules: u32,
    /// What an agent must read to use it.
    pub needs: Vec<Extension>,
    pub bytes: Bytes,
}

impl PartialEq for Packed {
    fn eq(&self, other: &Packed) -> bool {
        self.parcel() == other.parcel()
    }
}

impl Packed {
    pub fn new(compiled: Vec<u8>) -> Result<Packed, String> {
        let bundle = Bundle::from_bytes(compiled).map_err(|error| error.to_string())?;
        bundle.verify().map_err(|error| error.to_string())?;
        let bytes = packed::pack(bundle.as_bytes()).map_err(|error| error.to_string())?;
        Ok(Packed::of(&bundle, bytes))
    }

    /// Stored bytes, if they are exactly the bundle that `digest` names.
    pub fn verified(digest: Digest, bytes: Vec<u8>) -> Option<Packed> {
        let mut whole = Vec::new();
        packed::unpack(&bytes, &mut whole).ok()?;
        let bundle =
            Bundle::from_bytes(whole).ok().filter(|found| found.digest() == digest && found.verify().is_ok())?;
        Some(Packed::of(&bundle, bytes))
    }

    fn of(bundle: &Bundle, packed: Vec<u8>) -> Packed {
        let (rules, needs) = (bundle.rule_count(), Extension::used_by(bundle));
        Packed { digest: bundle.digest(), edition: bundle.edition(), rules, needs, bytes: packed.into() }
    }

    /// As [`Layer::parcel`].
    pub fn parcel(&self) -> Digest {
        self.edition.unwrap_or(self.digest)
    }
}

/// One answer for the agents within a reach. Of entries with the same name, the first that selects an agent counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: String,
    /// The only namespace that it can reach.
    pub namespace: Option<String>,
    pub reach: Reach,
    pub bundle: Result<Packed, Hold>,
    /// Why the bundle is older than its source, for an entry that reaches every agent.
    pub stale: Option<String>,
}

impl Entry {
    pub fn for_all(name: String, bundle: Result<Packed, Hold>) -> Entry {
        Entry { name, namespace: None, reach: Reach::default(), bundle, stale: None }
    }
}

/// What selectors see of an agent. Outside Kubernetes it is all empty.
#[derive(Default)]
pub struct Caller<'a> {
    pub namespace: Option<&'a str>,
    pub namespace_labels: Arc<Labels>,
    pub pod_labels: Arc<Labels>,
    /// Its workload's place from 0 to 99. A step of a rollout takes the places below its percent.
    pub bucket: u8,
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

    /// The bundle that is being served under this name.
    pub fn bundle(&self, namespace: Option<&str>, name: &str) -> Option<&Packed> {
        self.entries(namespace).filter(|entry| entry.name == name).find_map(|entry| entry.bundle.as_ref().ok())
    }

    /// Every bundle that is served, with the name of its layer.
    pub fn bundles(&self) -> impl Iterator<Item = (&str, &Packed)> {
        let entries = self.everywhere.iter().chain(self.by_namespace.values().flatten());
        entries.filter_map(|entry| Some((entry.name.as_str(), entry.bundle.as_ref().ok()?)))
    }

    pub fn stale(&self) -> Vec<String> {
        self.everywhere.iter().filter_map(|entry| entry.stale.clone()).collect()
    }

    fn entries(&self, namespace: Option<&str>) -> impl Iterator<Item = &Entry> + use<'_> {
        self.everywhere.iter().chain(namespace.and_then(|name| self.by_namespace.get(name)).into_iter().flatten())
    }

    /// While an entry that selects the caller has no bundle, a caller with no stack gets none. One with a stack still
    /// gets every other update, so a broken set cannot freeze the rest, and it drops no layer, since the broken set
    /// may be that layer's replacement.
    pub fn offer(&self, caller: &Caller, active: Option<&[Layer]>) -> Offer {
        if !self.warm {
            return Offer::hold("the controller is starting", false);
        }
        let mut selected = BTreeMap::new();
        for entry in self.entries(caller.namespace) {
            let Reach { pod_selector, namespace_selector, .. } = &entry.reach;
            if pod_selector.matches(&caller.pod_labels) && namespace_selector.matches(&caller.namespace_labels) {
                selected.entry(entry.name.as_str()).or_insert(entry);
            }
        }
        let hold = selected.values().filter_map(|entry| entry.bundle.as_ref().err()).min_by_key(|hold| !hold.stalled);
        let mut layers = BTreeMap::new();
        match (hold, active) {
            (Some(hold), None) => return Offer::hold(&hold.reason, hold.stalled),
            (Some(_), Some(active)) => layers.extend(active.iter().map(|layer| (layer.name.as_str(), layer.clone()))),
            (None, _) => {}
        }
        let mut missing = HashMap::new();
        for (name, entry) in selected {
            if let Ok(bundle) = &entry.bundle {
                layers.insert(
                    name,
                    Layer {
                        name: name.to_owned(),
                        digest: bundle.digest,
                        edition: bundle.edition,
                        mode: entry.reach.mode,
                    },
                );
                missing.insert(bundle.parcel(), bundle);
            }
        }
        for layer in active.unwrap_or_default() {
            missing.remove(&layer.parcel());
        }
        let stack = Some(Vec::from_iter(layers.into_values())).filter(|stack| Some(&stack[..]) != active);
        Offer { stack, bundles: missing.into_values().cloned().collect(), hold: hold.cloned() }
    }
}

#[cfg(test)]
mod tests {
    use gatec_gate::rule::Mode;
    use serde_json::json;

    use super::*;

    fn digest(number: u8) -> Digest {
        format!("{number:064x}").parse().unwrap()
    }

    fn good(name: &str, number: u8) -> Entry {
        Entry::for_all(
            name.into(),
            Ok(Packed { digest: digest(number), edition: None, rules: 1, needs: vec![], bytes: Bytes::new() }),
        )
    }

    fn broken(name: &str) -> Entry {
        Entry::for_all(name.into(), Err(Hold { reason: name.into(), stalled: true }))
    }

    fn for_team(team: &str, entry: Entry) -> Entry {
        let reach = json!({"mode": "enforce", "podSelector": {"matchLabels": {"team": team}}});
        Entry { reach: serde_json::from_value(reach).unwrap(), ..entry }
    }

    fn layers(layers: &[(&str, u8)]) -> Vec<Layer> {
        let layer = |&(name, number): &(&str, u8)| Layer {
            name: name.into(),
            digest: digest(number),
            edition: None,
            mode: Mode::Enforce,
        };
        layers.iter().map(layer).collect()
    }

    /// To a pod of team `red` in the namespace `here`.
    fn offer(entries: Vec<Entry>, active: Option<&[(&str, u8)]>) -> Offer {
        let publisher = Publisher::default();
        Catalog::publish(&publisher, entries);
        let pod_labels = Arc::new([("team".into(), "red".into())].into());
        let caller = Caller { namespace: Some("here"), pod_labels, ..Caller::default() };
        publisher.borrow().offer(&caller, active.map(layers).as_deref())
    }

    #[test]
    fn a_cold_catalog_offers_nothing_and_a_warm_one_may_offer_an_empty_stack() {
        let cold = Catalog::cold().offer(&Caller::default(), Some(&layers(&[("a", 1)])));
        assert_eq!((cold.stack, cold.hold.is_some()), (None, true));
        assert_eq!(offer(vec![], Some(&[("a", 1)])), Offer { stack: Some(vec![]), bundles: vec![], hold: None });
    }

    #[test]
    fn an_agent_gets_what_selects_it_and_only_the_bundles_that_it_lacks() {
        let within = |namespace: &str, entry| Entry { namespace: Some(namespace.into()), ..entry };
        let entries = vec![
            within("here", good("d", 4)),
            within("there", good("e", 5)),
            within("there", broken("f")),
            for_team("red", good("b", 2)),
            for_team("blue", good("c", 3)),
            good("a", 1),
        ];
        let first = offer(entries.clone(), Some(&[("a", 1), ("old", 2)]));
        assert_eq!(first.stack, Some(layers(&[("a", 1), ("b", 2), ("d", 4)])));
        assert_eq!(Vec::from_iter(first.bundles.iter().map(|bundle| bundle.digest)), [digest(4)]);
        let again = offer(entries, Some(&[("a", 1), ("b", 2), ("d", 4)]));
        assert_eq!(again, Offer { stack: None, bundles: vec![], hold: None });
    }

    #[test]
    fn a_set_that_never_compiled_keeps_new_agents_waiting_and_freezes_nothing_else() {
        let entries = vec![good("a", 9), broken("renamed")];
        assert_eq!(offer(entries.clone(), None), Offer::hold("renamed", true));
        let running = offer(entries, Some(&[("a", 1), ("old", 2)]));
        assert_eq!((running.stack, running.hold.is_some()), (Some(layers(&[("a", 9), ("old", 2)])), true));
    }

    #[test]
    fn a_broken_edit_holds_only_the_agents_that_the_last_good_one_misses() {
        assert_eq!(offer(vec![for_team("red", good("a", 1)), broken("a")], None).hold, None);
        assert_eq!(offer(vec![for_team("blue", good("a", 1)), broken("a")], None), Offer::hold("a", true));
    }
}
