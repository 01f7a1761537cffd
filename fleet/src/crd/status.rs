//! What the controller reports of a set. Every replica serves from this, so it outlives a restart.

use gatec_gate::bundle::Digest;
use gatec_gate::rule::Mode;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Reach, mode_schema};
use crate::sets::{Evidence, Phase, Pods};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
// Tools that wait for a resource read this default as "not yet seen by its controller".
#[schemars(extend("default" = {"observedGeneration": -1}))]
pub struct SetStatus {
    /// The last generation that was compiled and stored, or was found to be invalid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// The digest of the active bundle, as events name it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "or_default")]
    pub phase: Option<Phase>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "or_default")]
    pub pods: Option<Pods>,
    /// What agents get: the last generation that reached everyone, with that generation's selectors and mode.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "or_default")]
    pub active: Option<Revision>,
    /// The change that is on its way.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "or_default")]
    pub rollout: Option<Rollout>,
    /// The change that was taken back. It is not tried again until the spec changes.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "or_default")]
    pub rolled_back: Option<RolledBack>,
    /// Earlier digests that were enforced for everyone, newest first. Going back to one skips the steps.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "or_default")]
    #[schemars(with = "Vec<String>")]
    pub history: Vec<Digest>,
    /// Ready is always present. Stalled (a person must act) and Reconciling (under way) are present only while true.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "or_default")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

impl SetStatus {
    /// Those that some agents get.
    pub fn revisions(&self) -> impl Iterator<Item = &Revision> {
        self.active.iter().chain(self.rollout.as_ref().map(|rollout| &rollout.candidate))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Revision {
    pub generation: i64,
    #[schemars(with = "String")]
    pub digest: Digest,
    /// Tells apart the signings of one digest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub edition: Option<Digest>,
    /// Present when the bundle came by `bundleRef`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bundle_name: Option<String>,
    /// How many commitments the bundle holds.
    pub rules: i64,
    #[serde(flatten)]
    pub reach: Reach,
}

impl Revision {
    /// As [`Layer::parcel`](crate::feed::Layer::parcel).
    pub fn parcel(&self) -> Digest {
        self.edition.unwrap_or(self.digest)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rollout {
    /// The change, in the form of `active`.
    #[schemars(schema_with = "any_object")]
    pub candidate: Revision,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub started: Timestamp,
    /// The step under way, from 1.
    pub step: i32,
    #[schemars(schema_with = "mode_schema")]
    pub mode: Mode,
    #[schemars(with = "i32")]
    pub percent: u8,
    /// When it came to this step. Calls from before are no evidence for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub step_entered: Option<Timestamp>,
    /// Absent while the rollout is held. The step's time starts again when it goes on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub step_started: Option<Timestamp>,
    pub evidence: Evidence,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RolledBack {
    pub generation: i64,
    #[schemars(with = "String")]
    pub digest: Digest,
    pub reason: String,
}

/// Spelling out the selectors once more would only make the CRDs larger.
fn any_object(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: String,
    pub status: String,
    pub reason: String,
    pub message: String,
    pub observed_generation: i64,
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub last_transition_time: Timestamp,
}

/// A status that someone has garbled must not break the watch of all sets. The next reconcile rewrites it.
pub(super) fn or_default<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(serde_json::from_value(Deserialize::deserialize(deserializer)?).unwrap_or_default())
}
