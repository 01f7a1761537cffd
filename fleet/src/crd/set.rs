//! The two kinds of set that people write.
//!
//! A `spec` is held as JSON text and read only when it is used, so that one bad set cannot break the watch of all.
//! Whatever the controller does not take from it goes to the compiler, which refuses keys that it does not know.

use std::collections::BTreeMap;

use gatec_gate::bundle::Digest;
use gatec_gate::rule::Mode;
use kube::core::ObjectMeta;
use kube::{CustomResource, Resource};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::{Selector, SetStatus, keep_unknown_keys};
use crate::rollout::Plan;

const MODE: &str = "mode";
const POD_SELECTOR: &str = "podSelector";
const NAMESPACE_SELECTOR: &str = "namespaceSelector";
const BUNDLE_REF: &str = "bundleRef";
const BUNDLE_NAME: &str = "bundleName";
const ROLLOUT: &str = "rollout";
const SUSPEND: &str = "suspend";
/// The keys that are not a commitment file's.
const OWN_KEYS: [&str; 7] = [MODE, POD_SELECTOR, NAMESPACE_SELECTOR, BUNDLE_REF, BUNDLE_NAME, ROLLOUT, SUSPEND];

/// The keys of a `spec`. As text they take a tenth of the memory, and can be nested to any depth.
pub type Keys = BTreeMap<String, Box<RawValue>>;

/// Declares a kind of set. The kinds differ only in scope and wording.
macro_rules! set {
    ($kind:ident, $spec:ident, $schema:tt, $($options:tt)*) => {
        #[derive(Clone, Debug, Serialize, Deserialize, JsonSchema, CustomResource)]
        #[kube(group = "gatec.dev", version = "v1alpha1", category = "gatec", status = "SetStatus", $($options)*)]
        #[kube(
            printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
            printcolumn(name = "Mode", type_ = "string", json_path = ".status.active.mode"),
            printcolumn(name = "Rules", type_ = "integer", json_path = ".status.active.rules"),
            printcolumn(name = "Phase", type_ = "string", json_path = ".status.phase"),
            printcolumn(name = "Matched", type_ = "integer", json_path = ".status.pods.matched"),
            printcolumn(name = "Current", type_ = "integer", json_path = ".status.pods.current"),
            printcolumn(name = "Stale", type_ = "integer", json_path = ".status.pods.stale"),
            printcolumn(name = "Digest", type_ = "string", json_path = ".status.digest", priority = "1"),
            printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
            printcolumn(name = "Status", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].message")
        )]
        #[schemars(with = $schema, transform = keep_unknown_keys)]
        pub struct $spec(pub Keys);

        impl Authored for $kind {
            type Status = SetStatus;

            fn assemble(metadata: ObjectMeta, keys: Keys, status: Option<SetStatus>) -> Self {
                $kind { metadata, spec: $spec(keys), status }
            }
        }

        impl Set for $kind {
            fn keys(&self) -> &Keys {
                &self.spec.0
            }

            fn reported(&self) -> Option<&SetStatus> {
                self.status.as_ref()
            }
        }
    };
}

set!(
    ClusterCommitmentSet,
    ClusterCommitmentSetSpec,
    "ClusterSchema",
    kind = "ClusterCommitmentSet",
    shortname = "ccset",
    doc = "Commitments for AI coding agents in any namespace."
);
set!(
    CommitmentSet,
    CommitmentSetSpec,
    "NamespaceSchema",
    kind = "CommitmentSet",
    namespaced,
    shortname = "cset",
    doc = "Commitments for the AI coding agents of one namespace. They add to the cluster's, and cannot weaken them."
);

/// The keys of a commitment file, such as `commitments`, `defaults` and `include`, beside those listed here. The controller checks them and reports mistakes in the Ready condition.
#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase")]
#[expect(dead_code, reason = "it only describes a schema")]
struct NamespaceSchema {
    /// `enforce` (the default), or `observe`, which records what would have happened and stops nothing.
    #[schemars(default, skip_serializing_if = "omit", schema_with = "mode_schema")]
    mode: Mode,
    /// The pods that get this set. Every pod, if absent.
    pod_selector: Option<Selector>,
    /// In place of a commitment file's keys: the digest of a bundle from `gatec compile --emit k8s`, which is served with its signatures.
    #[schemars(pattern(r"^[0-9a-f]{64}$"))]
    bundle_ref: Option<String>,
    /// That bundle's RuleBundles have this name, then `-1`, `-2` and so on. The digest, if absent. They are in the set's namespace, or for a cluster's set in the controller's.
    bundle_name: Option<String>,
    /// The steps by which a change reaches the pods. Without any, it reaches all at once.
    rollout: Option<Plan>,
    /// While true, pods keep what they have: no change starts, moves on or rolls back.
    suspend: Option<bool>,
}

/// The keys of a commitment file, such as `commitments`, `defaults` and `include`, beside those listed here. The controller checks them and reports mistakes in the Ready condition.
#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase")]
#[expect(dead_code, reason = "it only describes a schema")]
struct ClusterSchema {
    #[schemars(flatten)]
    shared: NamespaceSchema,
    /// The namespaces whose pods get this set. Every namespace, if absent.
    namespace_selector: Option<Selector>,
}

/// Keeps a default out of the schema, since the API server would write it into people's `spec`.
fn omit<T>(_: &T) -> bool {
    true
}

pub(crate) fn mode_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"type": "string", "enum": [Mode::Enforce, Mode::Observe]})
}

/// Whom a set is for, and how it applies to them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reach {
    #[schemars(schema_with = "mode_schema")]
    pub mode: Mode,
    #[serde(default, skip_serializing_if = "Selector::is_empty")]
    pub pod_selector: Selector,
    #[serde(default, skip_serializing_if = "Selector::is_empty")]
    pub namespace_selector: Selector,
}

/// A bundle that was compiled elsewhere, in RuleBundles that the controller only reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BundleRef {
    pub digest: Digest,
    pub name: String,
}

/// A kind that people write, whose `spec` is kept as its [`Keys`].
pub trait Authored:
    Resource<DynamicType = ()> + Clone + std::fmt::Debug + DeserializeOwned + Send + Sync + 'static
{
    type Status: DeserializeOwned;

    fn assemble(metadata: ObjectMeta, keys: Keys, status: Option<Self::Status>) -> Self;
}

/// Either kind of set.
pub trait Set: Authored<Status = SetStatus> {
    fn keys(&self) -> &Keys;

    fn reported(&self) -> Option<&SetStatus>;

    /// The set's name in an agent's stack.
    fn layer_name(&self) -> String {
        let name = self.meta().name.as_deref().unwrap_or_default();
        match &self.meta().namespace {
            Some(namespace) => format!("namespace/{namespace}/{name}"),
            None => format!("cluster/{name}"),
        }
    }

    fn reach(&self) -> Result<Reach, String> {
        if self.meta().namespace.is_some() && self.keys().contains_key(NAMESPACE_SELECTOR) {
            return Err(format!("spec.{NAMESPACE_SELECTOR}: a CommitmentSet reaches only its own namespace"));
        }
        let selector = |key| {
            let selector: Selector = read(self.keys(), key)?;
            selector.check().map(|()| selector).map_err(|error| format!("spec.{key}: {error}"))
        };
        Ok(Reach {
            mode: read(self.keys(), MODE)?,
            pod_selector: selector(POD_SELECTOR)?,
            namespace_selector: selector(NAMESPACE_SELECTOR)?,
        })
    }

    fn plan(&self) -> Result<Plan, String> {
        let plan: Plan = read(self.keys(), ROLLOUT)?;
        plan.check().map(|()| plan).map_err(|error| format!("spec.{ROLLOUT}: {error}"))
    }

    fn is_suspended(&self) -> Result<bool, String> {
        read(self.keys(), SUSPEND)
    }

    fn bundle_ref(&self) -> Result<Option<BundleRef>, String> {
        let name: Option<String> = read(self.keys(), BUNDLE_NAME)?;
        let Some(digest) = read::<Option<Digest>>(self.keys(), BUNDLE_REF)? else {
            return name.map_or(Ok(None), |_| Err(format!("spec.{BUNDLE_NAME} needs spec.{BUNDLE_REF}")));
        };
        match self.keys().keys().find(|key| !OWN_KEYS.contains(&key.as_str())) {
            Some(key) => Err(format!("spec.{key}: a set with {BUNDLE_REF} has its commitments in that bundle alone")),
            None => Ok(Some(BundleRef { digest, name: name.unwrap_or_else(|| digest.to_string()) })),
        }
    }

    /// The commitment file in `spec`, as JSON.
    fn source(&self) -> String {
        let file = BTreeMap::from_iter(self.keys().iter().filter(|(key, _)| !OWN_KEYS.contains(&key.as_str())));
        serde_json::to_string(&file).expect("it is JSON already")
    }
}

fn read<T: DeserializeOwned + Default>(keys: &Keys, key: &str) -> Result<T, String> {
    // By way of a value, so that an error names no line and column of a text that nobody wrote.
    let parse = |text: &RawValue| serde_json::from_value(text.get().parse()?);
    let value = keys.get(key).map_or(Ok(None), |text| parse(text));
    value.map(Option::unwrap_or_default).map_err(|error| format!("spec.{key}: {error}"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn tenant(spec: Value) -> CommitmentSet {
        serde_json::from_value(json!({"metadata": {"name": "s", "namespace": "a"}, "spec": spec})).unwrap()
    }

    #[test]
    fn every_key_that_the_controller_does_not_take_reaches_the_compiler() {
        let set = tenant(json!({"mode": "observe", "podSelector": null, "podSelecter": {}, "commitments": []}));
        assert_eq!(set.reach(), Ok(Reach { mode: Mode::Observe, ..Reach::default() }));
        assert_eq!(set.source().parse::<Value>().unwrap(), json!({"podSelecter": {}, "commitments": []}));
    }

    #[test]
    fn a_selector_that_cannot_mean_what_it_says_is_refused_by_name() {
        let requirement = |requirement| json!({"podSelector": {"matchExpressions": [requirement]}});
        for (spec, cause) in [
            (json!({"podSelector": {"matchLabel": {"a": "b"}}}), "unknown field `matchLabel`"),
            (json!({"podSelector": {"matchLabels": {"team": "ml-*"}}}), "`ml-*` is not a label's value"),
            (json!({"podSelector": {"matchLabels": {"team=ml": ""}}}), "`team=ml` is not a label's name"),
            (requirement(json!({"key": "a", "operator": "In"})), "needs `values`"),
            (requirement(json!({"key": "a", "operator": "Exists", "values": ["b"]})), "takes no `values`"),
            (requirement(json!({"key": "a", "operator": "Exists", "value": "b"})), "unknown field `value`"),
            (json!({"namespaceSelector": {}}), "only its own namespace"),
        ] {
            let error = tenant(spec).reach().unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
