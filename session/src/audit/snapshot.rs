//! The audit as others see it: in a snapshot, and in an event.

use gatec_gate::event::Body;
use serde::{Deserialize, Serialize};

use super::machine::{Change, Decision, Pause, Pending, Remediation, State};
use super::record::{Reason, Record, Round, Verdict};
use super::store::Subject;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    /// The session's policy asks for audits. A pause holds either way.
    pub enabled: bool,
    pub harness: String,
    pub session: String,
    pub revision: u64,
    pub paused: Option<Pause>,
    pub pending: Option<Pending>,
    pub remediation: Option<Remediation>,
    pub running: Option<Round>,
    pub requested: Option<Reason>,
    pub failures: u32,
    pub steps: u64,
    /// How many have ended.
    pub audits: u64,
    pub last: Option<Record>,
}

impl Snapshot {
    pub(super) fn new(subject: &Subject, state: State, steps: u64, enabled: bool) -> Snapshot {
        Snapshot {
            enabled,
            harness: subject.harness.clone(),
            session: subject.session.clone(),
            revision: state.revision,
            paused: state.paused(),
            pending: state.pending,
            remediation: state.remediation,
            running: state.running,
            requested: state.requested,
            failures: state.failures,
            steps,
            audits: state.last.as_ref().map_or(0, |last| last.round.sequence),
            last: state.last,
        }
    }
}

/// An `audit` event: a change, and the whole standing after it.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    change: String,
    revision: u64,
    paused: Option<Pause>,
    pending: Option<Pending>,
    #[serde(skip_serializing_if = "Option::is_none")]
    audit_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Reason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    summary: Option<String>,
    /// As it was accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    roll_back: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    decision_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

impl Body for Report {
    const TYPE: &'static str = "audit";
}

impl Report {
    /// `None` for a change that nobody needs to hear of.
    pub(super) fn of(change: &Change, state: &State, decision: Option<Decision>) -> Option<Report> {
        let plain = Report {
            revision: state.revision,
            paused: state.paused(),
            pending: state.pending.clone(),
            decision_id: decision.as_ref().and_then(|decision| decision.id.clone()),
            by: decision.map(|decision| decision.by),
            ..Report::default()
        };
        let on_round =
            |round: &Round, rest| Report { audit_id: Some(round.id.clone()), reason: Some(round.reason), ..rest };
        let on_remediation = |rest| {
            let Remediation { accepted, roll_back, error: message, .. } = state.remediation.clone()?;
            Some(Report {
                audit_id: Some(accepted.audit_id),
                prompt: Some(accepted.prompt),
                roll_back,
                message,
                ..rest
            })
        };
        let (name, report) = match change {
            Change::Nothing | Change::Requested => return None,
            Change::Started => ("started", on_round(state.running.as_ref()?, plain)),
            Change::Verdict => {
                let Record { round, opinion, .. } = state.last.as_ref()?;
                let (verdict, summary) = (Some(opinion.verdict), Some(opinion.summary.clone()));
                ("verdict", on_round(round, Report { verdict, summary, ..plain }))
            }
            Change::Failure => {
                let Record { round, failure, .. } = state.last.as_ref()?;
                ("failure", on_round(round, Report { message: Some(failure.as_ref()?.message.clone()), ..plain }))
            }
            Change::Accepted => ("accepted", on_remediation(plain)?),
            Change::RolledBack => ("rolled-back", on_remediation(plain)?),
            Change::Delivered => ("delivered", on_remediation(plain)?),
            Change::Miscarried => ("miscarried", on_remediation(plain)?),
            Change::Paused => ("paused", plain),
            Change::Resumed => ("resumed", plain),
            Change::Refused(why) => ("refused", Report { message: Some(why.to_string()), ..plain }),
        };
        Some(Report { change: name.into(), ..report })
    }
}
