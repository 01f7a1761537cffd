//! The sets of one side, and whatever else of gatec's group it holds.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use gatec_compiler::diff::{Error, Input, Location, Object, Policy};
use gatec_gate::bundle::Bundle;
use gatec_gate::rule::Mode;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::exceptions::Written;
use crate::exception::{self, Terms};
use crate::rollout::Plan;
use crate::selector::Selector;

const VERSION: &str = "gatec.dev/v1alpha1";

#[derive(Clone)]
pub(super) struct Set {
    /// Its kind and its name.
    pub label: String,
    /// `None` for a set of the whole cluster.
    pub namespace: Option<String>,
    pub mode: Mode,
    pub pods: Selector,
    pub namespaces: Selector,
    pub has_steps: bool,
    pub is_suspended: bool,
    /// In the [`Pool`].
    pub policy: usize,
    /// `None` for a file that is no manifest.
    pub location: Option<Location>,
}

/// The policies of both sides. Sets with the same contents share one.
#[derive(Default)]
pub(super) struct Pool {
    pub policies: Vec<Policy>,
    by_contents: HashMap<String, usize>,
}

impl Pool {
    fn add(&mut self, contents: String, read: impl FnOnce() -> Result<Policy, Error>) -> Result<usize, Error> {
        if !self.by_contents.contains_key(&contents) {
            self.policies.push(read()?);
        }
        Ok(*self.by_contents.entry(contents).or_insert(self.policies.len() - 1))
    }
}

#[derive(Default)]
pub(super) struct Fleet {
    pub sets: Vec<Set>,
    pub exceptions: Vec<Written>,
    /// Sets whose bundle is not among the manifests.
    pub unread: Vec<String>,
    /// By the object's label, the fields whose meaning is not known.
    pub opaque: BTreeMap<String, (Map<String, Value>, Location)>,
}

fn label(Object { kind, name, namespace, .. }: &Object) -> String {
    let namespace = namespace.as_ref().filter(|_| kind != "ClusterCommitmentSet");
    namespace.map_or_else(|| format!("{kind} {name}"), |namespace| format!("{kind} {namespace}/{name}"))
}

fn refuse(object: &Object, why: impl std::fmt::Display) -> Error {
    Error::Unreadable(format!("{}:{}: {}: {why}", object.location.file, object.location.line, label(object)))
}

impl Fleet {
    pub fn read(input: Input, pool: &mut Pool) -> Result<Fleet, Error> {
        let mut fleet = Fleet::default();
        match input {
            Input::Policy(policy) => {
                let (mode, pods, namespaces) = Default::default();
                fleet.sets.push(Set {
                    label: String::new(),
                    namespace: None,
                    mode,
                    pods,
                    namespaces,
                    has_steps: false,
                    is_suspended: false,
                    policy: pool.policies.len(),
                    location: None,
                });
                pool.policies.push(*policy);
            }
            Input::Objects(objects) => {
                let mut labels = BTreeSet::new();
                for object in &objects {
                    if !labels.insert(label(object)) {
                        return Err(refuse(object, "it is there twice"));
                    }
                    fleet.add(object, &objects, pool)?;
                }
            }
        }
        Ok(fleet)
    }

    fn add(&mut self, object: &Object, all: &[Object], pool: &mut Pool) -> Result<(), Error> {
        let (mut rest, label) = (object.spec.clone(), label(object));
        let is_referred_to = || {
            all.iter()
                .any(|set| set.spec.get("bundleRef").is_some_and(|digest| Some(digest) == object.spec.get("digest")))
        };
        let terms = || Terms::read(&object.file.clone().into_iter().chain(object.spec.clone()).collect()).ok();
        match (object.api_version.as_str(), object.kind.as_str()) {
            (VERSION, exception::KIND) if let Some(terms) = terms() => {
                let (namespace, location) = (object.namespace.clone(), object.location.clone());
                self.exceptions.push(Written { label: label.clone(), namespace, terms, location });
                rest.clear();
            }
            (VERSION, "RuleBundle") if is_referred_to() => rest.clear(),
            (VERSION, "CommitmentSet" | "ClusterCommitmentSet") => match policy(object, all, pool)? {
                Some(policy) => self.sets.push(set(object, policy, &mut rest)?),
                None => self.unread.push(label.clone()),
            },
            _ => rest.extend(
                object.file.clone().into_iter().chain([("apiVersion".into(), object.api_version.clone().into())]),
            ),
        }
        self.opaque.insert(label, (rest, object.location.clone()));
        Ok(())
    }
}

/// Takes the keys that it understands out of `spec`.
fn set(object: &Object, policy: usize, spec: &mut Map<String, Value>) -> Result<Set, Error> {
    fn take<T: DeserializeOwned + Default>(
        object: &Object,
        spec: &mut Map<String, Value>,
        key: &str,
    ) -> Result<T, Error> {
        let value = serde_json::from_value::<Option<T>>(spec.remove(key).unwrap_or_default());
        value.map(Option::unwrap_or_default).map_err(|error| refuse(object, format_args!("spec.{key}: {error}")))
    }
    let is_namespaced = object.kind == "CommitmentSet";
    let mut selector = |key| {
        let selector: Selector = take(object, spec, key)?;
        selector.check().map(|()| selector).map_err(|error| refuse(object, format_args!("spec.{key}: {error}")))
    };
    let pods = selector("podSelector")?;
    let namespaces = if is_namespaced { Selector::default() } else { selector("namespaceSelector")? };
    spec.retain(|key, _| !["bundleRef", "bundleName"].contains(&key.as_str()));
    // A plan that this version cannot read stays among the keys that it does not understand.
    let plan = spec.get("rollout").and_then(|plan| Option::<Plan>::deserialize(plan).ok());
    let plan = plan.map(Option::unwrap_or_default).filter(|plan| plan.check().is_ok());
    spec.retain(|key, _| key != "rollout" || plan.is_none());
    Ok(Set {
        has_steps: plan.is_some_and(|plan| !plan.steps.is_empty()),
        is_suspended: take(object, spec, "suspend")?,
        label: label(object),
        namespace: is_namespaced.then(|| object.namespace.clone().unwrap_or_default()),
        mode: take(object, spec, "mode")?,
        pods,
        namespaces,
        policy,
        location: Some(object.location.clone()),
    })
}

/// `None` if it is in a bundle of which `all` has no part.
fn policy(object: &Object, all: &[Object], pool: &mut Pool) -> Result<Option<usize>, Error> {
    let Some(digest) = object.spec.get("bundleRef").filter(|digest| !digest.is_null()) else {
        return pool.add(Value::Object(object.file.clone()).to_string(), || object.policy()).map(Some);
    };
    if let Some(key) = object.file.keys().next() {
        return Err(refuse(
            object,
            format_args!("spec.{key}: a set with bundleRef has its commitments in that bundle alone"),
        ));
    }
    let parts = all.iter().filter(|part| part.kind == "RuleBundle" && part.spec.get("digest") == Some(digest));
    let parts = BTreeMap::from_iter(parts.map(|part| (part.spec.get("part").and_then(Value::as_u64), part)));
    if parts.is_empty() {
        return Ok(None);
    }
    let read = || {
        let (mut packed, mut bytes) = (Vec::new(), Vec::new());
        for part in parts.values() {
            let data = part.spec.get("data").and_then(Value::as_str).unwrap_or_default();
            STANDARD.decode_vec(data, &mut packed).map_err(|error| refuse(part, format_args!("spec.data: {error}")))?;
        }
        crate::packed::unpack(&packed, &mut bytes)
            .map_err(|error| refuse(object, format_args!("its bundle: {error}")))?;
        let bundle = Bundle::from_bytes(bytes)?;
        if digest.as_str() != Some(&bundle.digest().to_string()) {
            return Err(refuse(object, "its RuleBundles hold a bundle with another digest"));
        }
        Policy::verified(bundle)
    };
    pool.add(digest.to_string(), read).map(Some)
}
