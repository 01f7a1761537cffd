//! Audits across the fleet: what an agent reports of a session, and what a person decides about it.

use gatec_gate::event::Body;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The longest remediation that a person may write.
pub const MAX_PROMPT_BYTES: usize = 16 << 10;

/// An `audit` event: a change, and the session's whole standing after it.
///
/// Its words are plain strings, so that a collector also reads those of a newer agent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    /// Such as `verdict`, `failure`, `accepted`, `delivered`, `paused`, `resumed` or `refused`.
    pub change: String,
    /// Rises with each of a session's events. The highest is the present standing.
    pub revision: u64,
    /// `safety`, `failures`, `manual` or `remediation`.
    pub paused: Option<String>,
    pub pending: Option<Pending>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision_id: Option<String>,
    /// Why a decision was refused, or what has failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl Body for Standing {
    const TYPE: &'static str = "audit";
}

/// A remediation that waits for a person. Its text is a model's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pending {
    pub audit_id: String,
    /// `warning` or `critical`.
    pub verdict: String,
    pub summary: String,
    pub findings: Vec<Finding>,
    /// What the agent will be told.
    pub prompt: String,
    /// What a rollback would return the workspace to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Finding {
    pub message: String,
    pub evidence: String,
    pub recommendation: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    /// Unique. A decision that arrives again does nothing.
    pub id: String,
    pub harness: String,
    pub session: String,
    /// The audit whose remediation is accepted. An acceptance without it is refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub audit_id: Option<String>,
    /// That of the standing which the person saw. The decision does not touch a pause or a proposal that came later.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<u64>,
    pub action: Action,
    /// Replaces the proposed remediation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// First return the workspace to the pending checkpoint.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub roll_back: bool,
    pub by: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Accept,
    Resume,
}
