//! The answer to `GET` [`PATH`]: what is being served, and how far it has come.

use gatec_gate::bundle::Digest;
use gatec_gate::rule::Mode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::rollout::Step;

pub const PATH: &str = "/api/v1/sets";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "crd", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "crd", schemars(rename = "Sets"))]
pub struct Sets {
    pub sets: Vec<Summary>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "crd", derive(schemars::JsonSchema), schemars(rename = "SetSummary"))]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// As in an agent's stack: `cluster/NAME`, `namespace/NAMESPACE/NAME` or `file/NAME`.
    pub name: String,
    pub scope: Scope,
    pub namespace: Option<String>,
    pub phase: Phase,
    /// The Ready condition's.
    pub message: String,
    /// Of the bundle in force, as are `mode` and `rules`.
    #[cfg_attr(feature = "crd", schemars(with = "Option<String>"))]
    pub digest: Option<Digest>,
    #[cfg_attr(feature = "crd", schemars(with = "Option<String>"))]
    pub mode: Option<Mode>,
    pub rules: i64,
    /// The bundle that is rolling out.
    #[cfg_attr(feature = "crd", schemars(with = "Option<String>"))]
    pub candidate: Option<Digest>,
    pub steps: Vec<Step>,
    /// Which of `steps` is under way, from 1.
    pub step: Option<i32>,
    #[cfg_attr(feature = "crd", schemars(with = "Option<String>"))]
    pub step_started: Option<Timestamp>,
    pub evidence: Option<Evidence>,
    pub pods: Pods,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "crd", derive(schemars::JsonSchema), schemars(rename = "SetScope"))]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Cluster,
    Namespace,
    File,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "crd", derive(schemars::JsonSchema))]
pub enum Phase {
    #[default]
    Pending,
    Observing,
    Canary,
    Suspended,
    Active,
    RolledBack,
    Failed,
}

impl Phase {
    pub const ALL: [Phase; 7] = {
        use Phase::*;
        [Pending, Observing, Canary, Suspended, Active, RolledBack, Failed]
    };
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "crd", derive(schemars::JsonSchema))]
pub struct Pods {
    /// Pods that run `gatec sync` and that the set selects.
    pub matched: i64,
    /// Those that have activated what they should have, and are in touch.
    pub current: i64,
    /// The others.
    pub stale: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "crd", derive(schemars::JsonSchema))]
pub struct Evidence {
    /// Pods that have activated the candidate as this step has it.
    pub activated: i64,
    /// Those that have made a call under it during this step, or have met a new block.
    pub called: i64,
    /// Those that have met a block which the predecessor would not have made.
    pub blocked: i64,
}
