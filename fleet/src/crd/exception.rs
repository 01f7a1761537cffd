//! The exception that people write. As with a set, its `spec` is plain JSON until it is used.

#![expect(clippy::duplicated_attributes, reason = "two printer columns can have one type")]

use kube::CustomResource;
use kube::core::ObjectMeta;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::status::or_default;
use super::{Authored, Condition, Keys, keep_unknown_keys};
use crate::exception::Terms;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema, CustomResource)]
#[kube(
    group = "gatec.dev",
    version = "v1alpha1",
    kind = "CommitmentException",
    namespaced,
    shortname = "cex",
    category = "gatec",
    status = "ExceptionStatus",
    doc = "Excuses commitments until a time. In the controller's namespace it reaches every set and pod; elsewhere, only that namespace's.",
    printcolumn(name = "State", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"),
    printcolumn(name = "Commitments", type_ = "string", json_path = ".spec.commitments"),
    printcolumn(name = "Expires", type_ = "string", json_path = ".spec.expires"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".spec.reason"),
    printcolumn(
        name = "Status",
        type_ = "string",
        json_path = ".status.conditions[?(@.type==\"Ready\")].message",
        priority = "1"
    )
)]
#[schemars(with = "Terms", transform = keep_unknown_keys)]
pub struct CommitmentExceptionSpec(pub Keys);

impl CommitmentException {
    pub fn terms(&self) -> Result<Terms, String> {
        let spec = serde_json::to_string(&self.spec.0).and_then(|text| serde_json::from_str(&text));
        Terms::read(&spec.map_err(|_| "spec: it is nested too deeply")?)
    }
}

impl Authored for CommitmentException {
    type Status = ExceptionStatus;

    fn assemble(metadata: ObjectMeta, keys: Keys, status: Option<ExceptionStatus>) -> Self {
        CommitmentException { metadata, spec: CommitmentExceptionSpec(keys), status }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("default" = {"observedGeneration": -1}))]
pub struct ExceptionStatus {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Ready is true while it excuses something. Its reason is Active, Expired, Unmatched or Invalid.
    #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "or_default")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}
