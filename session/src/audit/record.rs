//! One audit, from its start to what it found.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Why an audit ran. Of two that wait, the later here is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reason {
    Auto,
    Anomaly,
    Remediation,
    Manual,
    Final,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Warning,
    Critical,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    pub message: String,
    pub evidence: String,
    pub recommendation: String,
}

/// The auditor's answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Opinion {
    pub verdict: Verdict,
    pub summary: String,
    pub findings: Vec<Finding>,
}

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    pub error_code: String,
    pub message: String,
}

/// An audit that has begun.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Round {
    pub id: String,
    /// From 1.
    pub sequence: u64,
    pub reason: Reason,
    #[serde(rename = "final")]
    pub is_final: bool,
    pub full_alignment: bool,
    pub started_at: Timestamp,
    pub completed_steps: u64,
    /// It reads the steps after this one, up to `trace_to`.
    pub trace_from: u64,
    pub trace_to: u64,
    pub reviewer: String,
    pub models: Models,
}

/// `None` leaves the choice to the reviewer's program.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Models {
    pub summariser: Option<String>,
    pub auditor: Option<String>,
}

/// An audit that has ended. One that failed is a warning with an `errorCode`, and proposes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    #[serde(flatten)]
    pub round: Round,
    pub finished_at: Timestamp,
    pub duration_ms: u64,
    #[serde(flatten)]
    pub opinion: Opinion,
    #[serde(flatten)]
    pub failure: Option<Failure>,
    /// What the summariser wrote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
}

impl Failure {
    pub fn new(code: &str, message: impl ToString) -> Failure {
        Failure { error_code: code.into(), message: message.to_string() }
    }
}

impl Reason {
    pub fn name(self) -> &'static str {
        match self {
            Reason::Auto => "auto",
            Reason::Anomaly => "anomaly",
            Reason::Remediation => "remediation",
            Reason::Manual => "manual",
            Reason::Final => "final",
        }
    }
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Pass => "pass",
            Verdict::Warning => "warning",
            Verdict::Critical => "critical",
        }
    }
}
