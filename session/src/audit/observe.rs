//! The audit's side of a hook: what the agent does goes in, and what the agent must be told comes out.
//!
//! Nothing here can end a pause that waits for a person, or reveal a finding that nobody has accepted.

use std::fs::OpenOptions;
use std::io::{self, Write};

use gatec_gate::features::Audit;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::cadence::{due, seconds_between};
use super::machine::{Input, Pause, Phase, Progress, State};
use super::record::{Failure, Reason};
use super::store::{ANOMALIES, Locked, STEPS, Store};
use super::trace::{Entry, Kind};
use crate::files::open_private;
use crate::task::Task;

pub(super) const GOAL: &str = "goal.json";
pub(super) const BRIEFING: &str = "briefing.json";
/// Present from the session's end until it is resumed.
pub(super) const ENDED: &str = "ended";

/// An audit is stuck when both have passed. Time alone also passes on a laptop that sleeps.
const STUCK_SECONDS: u64 = 1800;
const STUCK_STEPS: u64 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Boundary {
    SessionStart,
    Step,
    TurnEnd,
    SessionEnd,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Observation {
    /// `None` when the policy no longer asks for audits.
    pub cadence: Option<Audit>,
    pub entries: Vec<Entry>,
    pub boundary: Option<Boundary>,
}

/// What an audit needs from the agent's side. A hook gathers it only when one is due.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Briefing {
    pub cadence: Audit,
    pub workspace: String,
    pub commitments: Vec<String>,
    /// The evidence ledger's report.
    pub evidence: Option<String>,
    /// The checkpoint that holds the workspace as it was at [`Guidance::sound_at`].
    pub checkpoint: Option<String>,
}

/// A briefing, and the audit that it was gathered for.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Filed {
    pub sequence: u64,
    pub briefing: Briefing,
}

/// An accepted remediation.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    pub ticket: u64,
    pub audit_id: String,
    pub prompt: String,
    pub stops_agent: bool,
    pub roll_back: Option<String>,
    pub is_rolled_back: bool,
}

impl Delivery {
    pub fn awaited_rollback(&self) -> Option<&str> {
        self.roll_back.as_deref().filter(|_| !self.is_rolled_back)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Guidance {
    /// The pause that waits for a person.
    pub paused: Option<Pause>,
    /// The audit whose remediation waits.
    pub audit_id: Option<String>,
    pub delivery: Option<Delivery>,
    pub wants_briefing: bool,
    /// An audit is under way, or about to be.
    pub is_busy: bool,
    /// For how many seconds the person, or else the audit, has been waited for.
    pub waited: u64,
    pub has_had_findings: bool,
    /// When the session was last found sound.
    pub sound_at: Option<Timestamp>,
}

impl Store {
    /// `holds` says whether the agent will wait at the end of its turn, which then gets the final audit.
    pub fn observe(&self, observation: &Observation, holds: impl FnOnce() -> bool) -> io::Result<Guidance> {
        let mut locked = self.lock()?;
        let Some(cadence) = &observation.cadence else { return Ok(Guidance::of(locked.state(), false)) };
        locked.record(observation)?;
        let is_first = self.length(BRIEFING)? == 0;
        if observation.boundary.is_none() && locked.state().running.is_none() {
            return Ok(Guidance::of(locked.state(), is_first));
        }
        let (state, now) = (locked.state(), locked.progress()?);
        let has_news = self.has_trace(state.sequence + 1)?;
        let is_unsettled = state.paused().is_none() && state.latest().is_some_and(|round| !round.is_final);
        // A session that a critical verdict has stopped is not finished: it is resumed once a person has acted.
        let is_stopped = matches!(state.paused(), Some(Pause::Safety | Pause::Remediation));
        let wants_final = cadence.at_end && !is_stopped && (has_news || is_unsettled);
        let request = match observation.boundary {
            Some(Boundary::SessionEnd) if wants_final => Some(Reason::Final),
            // The agent is about to be sent back, or to wait.
            Some(Boundary::TurnEnd) if state.paused().is_some() || state.deliverable().is_some() => None,
            Some(Boundary::TurnEnd) if wants_final && holds() => Some(Reason::Final),
            Some(Boundary::TurnEnd) => state.remediation_in(Phase::Running).map(|_| Reason::Remediation),
            _ => None,
        };
        let is_due = has_news && observation.boundary.is_some() && due(state, cadence, now).is_some();
        if observation.boundary == Some(Boundary::SessionEnd) && state.requested.is_none() {
            locked.apply(Input::SessionEnded)?;
        }
        locked.give_up_if_stuck(now)?;
        if let Some(reason) = request {
            locked.apply(Input::Request(reason))?;
        }
        if observation.boundary == Some(Boundary::SessionEnd) {
            self.append(ENDED, b".")?;
        }
        Ok(Guidance::of(locked.state(), is_due || is_first || request.is_some()))
    }

    /// It needs no lock.
    pub fn guidance(&self) -> io::Result<Guidance> {
        Ok(Guidance::of(&self.state()?, false))
    }

    /// Begins the audit of a fork with the goal and the pause of `origin`.
    pub fn inherit(&self, origin: &Store) -> io::Result<()> {
        self.apply(Input::Inherit(origin.state()?.into()))?;
        origin.read::<Task>(GOAL).map_or(Ok(()), |goal| self.write(GOAL, &goal))
    }

    /// Lets the audit that is due begin.
    pub fn brief(&self, briefing: Briefing) -> io::Result<()> {
        let locked = self.lock()?;
        let json = serde_json::to_vec(&Filed { sequence: locked.state().sequence + 1, briefing })?;
        // A hook must not wait for the disk. One that is lost is asked for again.
        let mut file = open_private(&self.path(BRIEFING), OpenOptions::new().write(true).create(true))?;
        file.write_all(&json).and_then(|()| file.set_len(json.len() as u64))
    }

    /// Where the session works, as the last briefing says.
    pub fn workspace(&self) -> Option<String> {
        Some(self.read::<Filed>(BRIEFING)?.briefing.workspace)
    }

    pub fn has_ended(&self) -> bool {
        self.path(ENDED).exists()
    }
}

impl Locked<'_> {
    fn record(&self, observation: &Observation) -> io::Result<()> {
        let (store, entries) = (self.store, &observation.entries);
        for prompt in entries.iter().filter(|entry| entry.kind == Kind::Prompt) {
            let mut goal: Task = store.read(GOAL).unwrap_or_default();
            goal.add(&prompt.text);
            store.write(GOAL, &goal)?;
        }
        let (state, next) = (self.state(), self.state().sequence + 1);
        // What an agent says while it is made to wait calls for no further audit.
        let is_waiting = state.paused().is_some() || state.latest().is_some_and(|round| round.is_final);
        if observation.boundary != Some(Boundary::TurnEnd) || !is_waiting || store.has_trace(next)? {
            store.trace(next, entries)?;
        }
        if entries.iter().any(|entry| entry.kind.is_anomaly()) {
            store.append(ANOMALIES, b".")?;
        }
        match observation.boundary {
            Some(Boundary::Step | Boundary::TurnEnd) => store.append(STEPS, b"."),
            Some(Boundary::SessionStart) => crate::files::if_present(std::fs::remove_file(store.path(ENDED))).map(drop),
            _ => Ok(()),
        }
    }

    fn give_up_if_stuck(&mut self, now: Progress) -> io::Result<()> {
        if let Some(round) = &self.state().running
            && seconds_between(round.started_at, now.time) > STUCK_SECONDS
            && now.steps.abs_diff(round.completed_steps) > STUCK_STEPS
            && self.store.has_worker()?
        {
            let failure = Failure::new("stuck", "the process that runs the audit has stopped answering; end it");
            self.apply(Input::Abandon { failure, pause_after: 1 })?;
        }
        Ok(())
    }
}

impl Guidance {
    fn of(state: &State, wants_briefing: bool) -> Guidance {
        let delivery = state.deliverable().map(|remediation| Delivery {
            ticket: remediation.ticket,
            audit_id: remediation.accepted.audit_id.clone(),
            prompt: remediation.accepted.prompt.clone(),
            stops_agent: remediation.stops_agent(),
            roll_back: remediation.roll_back.clone(),
            is_rolled_back: remediation.is_rolled_back,
        });
        let since = state.paused_since.or(state.running.as_ref().map(|round| round.started_at));
        Guidance {
            paused: state.awaits_person(),
            audit_id: state.pending.as_ref().map(|pending| pending.audit_id.clone()),
            delivery,
            wants_briefing,
            is_busy: state.running.is_some() || state.requested.is_some(),
            waited: since.map_or(0, |since| seconds_between(since, Timestamp::now())),
            has_had_findings: state.has_had_findings,
            sound_at: state.sound_at,
        }
    }
}
