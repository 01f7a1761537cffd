//! What is known about a session's audit. Whether it is paused is worked out from this, and never stored.

use gatec_gate::text::clip;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::audit::record::{Finding, Opinion, Reason, Record, Round, Verdict};

/// Less than an event's limit on a text, so that a person who reads the event sees all that they accept.
const PROPOSAL_CHARS: usize = 1900;

/// How far the session has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub time: Timestamp,
    pub steps: u64,
    /// Failed calls and contradictions.
    pub anomalies: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pause {
    /// A critical verdict waits for a person.
    Safety,
    Failures,
    Manual,
    /// A remediation has not reached the agent yet, or has miscarried.
    Remediation,
}

/// A remediation that waits for a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pending {
    pub audit_id: String,
    #[serde(flatten)]
    pub opinion: Opinion,
    pub prompt: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    Queued,
    Running,
    Verifying,
    Completed,
    /// A later audit is critical.
    Failed,
    VerificationFailed,
    ExecutionFailed,
}

/// A remediation that a person has accepted, with the prompt as they left it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Remediation {
    #[serde(flatten)]
    pub accepted: Pending,
    pub phase: Phase,
    pub by: String,
    pub retry_count: u32,
    /// The revision of its acceptance, which tells it from an earlier try.
    pub ticket: u64,
    /// The checkpoint that the workspace returns to first.
    pub roll_back: Option<String>,
    pub is_rolled_back: bool,
    /// Why it has miscarried.
    pub error: Option<String>,
}

/// Only [`State::step`] changes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct State {
    pub revision: u64,
    pub began_at: Timestamp,
    pub(super) is_paused_by_hand: bool,
    pub(super) is_paused_by_failures: bool,
    /// The revision at which one of those two was last set.
    pub(super) held_at: u64,
    /// Since when a person is waited for.
    pub paused_since: Option<Timestamp>,
    pub pending: Option<Pending>,
    pub(super) proposed_at: u64,
    pub remediation: Option<Remediation>,
    pub requested: Option<Reason>,
    pub running: Option<Round>,
    /// In a row.
    pub failures: u32,
    /// How many audits have begun.
    pub sequence: u64,
    /// What the cadence counts from.
    pub mark: Option<Progress>,
    /// The sequence and the step of the last audit that gave a verdict.
    pub reviewed: (u64, u64),
    /// When the last audit that passed began.
    pub sound_at: Option<Timestamp>,
    pub has_had_findings: bool,
    pub last: Option<Record>,
    /// The ids of the latest decisions from afar.
    pub(super) decisions: Vec<String>,
}

impl Pause {
    pub fn name(self) -> &'static str {
        match self {
            Pause::Safety => "safety",
            Pause::Failures => "failures",
            Pause::Manual => "manual",
            Pause::Remediation => "remediation",
        }
    }
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Phase::Queued => "queued",
            Phase::Running => "running",
            Phase::Verifying => "verifying",
            Phase::Completed => "completed",
            Phase::Failed => "failed",
            Phase::VerificationFailed => "verification-failed",
            Phase::ExecutionFailed => "execution-failed",
        }
    }
}

impl Pending {
    pub(super) fn propose(audit_id: String, opinion: Opinion, checkpoint: Option<String>) -> Pending {
        let mut prompt = clip(&opinion.summary, PROPOSAL_CHARS / 4).into_owned();
        let room = PROPOSAL_CHARS - prompt.chars().count();
        let share = room / (2 * opinion.findings.len()).max(1);
        for Finding { message, recommendation, .. } in &opinion.findings {
            prompt = format!("{prompt}\n- {} {}", clip(message, share), clip(recommendation, share)).trim_end().into();
        }
        Pending { audit_id, opinion, prompt, checkpoint }
    }

    pub fn is_critical(&self) -> bool {
        self.opinion.verdict == Verdict::Critical
    }
}

impl Remediation {
    /// Whether the agent must hear it before it does anything more.
    pub fn stops_agent(&self) -> bool {
        self.accepted.is_critical() || self.roll_back.is_some()
    }

    pub fn awaited_rollback(&self) -> Option<&str> {
        self.roll_back.as_deref().filter(|_| !self.is_rolled_back)
    }
}

impl State {
    pub fn new(began_at: Timestamp) -> State {
        State { began_at, ..State::default() }
    }

    pub fn paused(&self) -> Option<Pause> {
        let is_queued = self.remediation_in(Phase::Queued).is_some_and(Remediation::stops_agent);
        self.awaits_person().or(is_queued.then_some(Pause::Remediation))
    }

    /// The pause that only a person can end.
    pub fn awaits_person(&self) -> Option<Pause> {
        match &self.pending {
            Some(pending) if pending.is_critical() => {
                Some(if self.earlier_try(pending).is_some() { Pause::Remediation } else { Pause::Safety })
            }
            _ if self.is_paused_by_failures => Some(Pause::Failures),
            _ => self.is_paused_by_hand.then_some(Pause::Manual),
        }
    }

    /// The one text of a reviewer's that the agent may be given.
    pub fn deliverable(&self) -> Option<&Remediation> {
        self.remediation_in(Phase::Queued).filter(|_| self.awaits_person().is_none())
    }

    pub fn latest(&self) -> Option<&Round> {
        self.running.as_ref().or(self.last.as_ref().map(|last| &last.round))
    }

    pub fn remediation_in(&self, phase: Phase) -> Option<&Remediation> {
        self.remediation.as_ref().filter(|remediation| remediation.phase == phase)
    }

    pub(super) fn earlier_try(&self, pending: &Pending) -> Option<&Remediation> {
        self.remediation.as_ref().filter(|remediation| remediation.accepted.audit_id == pending.audit_id)
    }
}
