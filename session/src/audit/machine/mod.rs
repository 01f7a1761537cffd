//! The audit's rules, as one state machine. It reads no clock and no file.
//!
//! ```text
//!             warning                accept            delivered            next audit
//!   working ----------> proposed ------------> queued ------------> running ----------> verifying --> completed
//!      |                                         ^  |                  |                  |   |
//!      |  critical                      accept   |  | rollback fails   | session ends     |   | critical
//!      +----------> PAUSED (safety) -------------+  v                  v   reviewer fails v   v
//!      |                                         +- PAUSED (remediation) <----------------+  PAUSED (safety)
//!      |  failures in a row, or pause                    resume
//!      +------------------------------> PAUSED ------------------> working
//! ```

mod input;
mod state;
#[cfg(test)]
mod tests;

pub use self::input::{Action, Beginning, Change, Decision, Ending, Input, MAX_PROMPT_BYTES, Refusal, RollBack};
pub use self::state::{Pause, Pending, Phase, Progress, Remediation, State};
use super::record::{Failure, Opinion, Reason, Record, Round, Verdict};

/// An older decision that comes again is stale by its audit or its revision.
const REMEMBERED_DECISIONS: usize = 64;

impl State {
    /// Every change of state is made here.
    pub fn step(&mut self, input: Input, now: Progress) -> Change {
        let change = match input {
            Input::Request(reason) if self.requested >= Some(reason) => Change::Nothing,
            Input::Request(reason) => {
                self.requested = Some(reason);
                Change::Requested
            }
            Input::Begin(beginning) => self.begin(beginning, now),
            Input::Finish(ending) => self.finish(ending, now),
            Input::Abandon { failure, pause_after } => self.abandon(failure, pause_after, now),
            Input::RolledBack { ticket, error } => self.note_rollback(ticket, error),
            Input::Delivered { ticket } => self.note_delivery(ticket, now),
            Input::SessionEnded => match self.remediation_in(Phase::Running) {
                Some(running) if running.accepted.is_critical() => self
                    .miscarry(Phase::ExecutionFailed, "the session ended before the agent had carried it out".into()),
                _ => Change::Nothing,
            },
            Input::Inherit(origin) => self.inherit(&origin),
            Input::Person(decision) => self.decide(decision),
        };
        self.revision += u64::from(change != Change::Nothing);
        self.paused_since = self.awaits_person().map(|_| self.paused_since.unwrap_or(now.time));
        change
    }

    fn begin(&mut self, beginning: Beginning, now: Progress) -> Change {
        if self.running.is_some() {
            return Change::Nothing;
        }
        let mut reason = beginning.reason.max(self.requested.take().unwrap_or(Reason::Auto));
        if self.remediation_in(Phase::Running).is_some() {
            self.enter(Phase::Verifying);
            reason = reason.max(Reason::Remediation);
        }
        self.sequence += 1;
        self.mark = Some(now);
        self.running = Some(Round {
            id: beginning.id,
            sequence: self.sequence,
            reason,
            is_final: reason == Reason::Final,
            full_alignment: reason >= Reason::Manual || self.sequence.is_multiple_of(beginning.align_every.into()),
            started_at: now.time,
            completed_steps: now.steps,
            trace_from: self.reviewed.1,
            trace_to: now.steps,
            reviewer: beginning.reviewer,
            models: beginning.models,
        });
        Change::Started
    }

    fn finish(&mut self, ending: Ending, now: Progress) -> Change {
        let Some(round) = self.running.take_if(|round| round.id == ending.id) else { return Change::Nothing };
        let (change, opinion, failure) = match ending.outcome {
            Ok(opinion) => {
                self.note_verdict(&round, &opinion, ending.checkpoint);
                (Change::Verdict, opinion, None)
            }
            Err(failure) => {
                self.note_failure(ending.pause_after);
                let summary = format!("The reviewer failed: {}", failure.message);
                (Change::Failure, Opinion { verdict: Verdict::Warning, summary, findings: Vec::new() }, Some(failure))
            }
        };
        let duration_ms = now.time.duration_since(round.started_at).as_millis().try_into().unwrap_or(0);
        self.last =
            Some(Record { round, finished_at: now.time, duration_ms, opinion, failure, account: ending.account });
        change
    }

    fn note_verdict(&mut self, round: &Round, opinion: &Opinion, checkpoint: Option<String>) {
        let is_critical = opinion.verdict == Verdict::Critical;
        (self.failures, self.reviewed) = (0, (round.sequence, round.trace_to));
        match self.remediation.as_ref().map(|remediation| remediation.phase) {
            Some(Phase::Queued | Phase::Running | Phase::Verifying) if is_critical => self.enter(Phase::Failed),
            Some(Phase::Verifying) => self.enter(Phase::Completed),
            _ => {}
        }
        // Asking again until the reviewer relents is no way around a person.
        if !is_critical && self.pending.as_ref().is_some_and(Pending::is_critical) {
            return;
        }
        if opinion.verdict == Verdict::Pass {
            (self.pending, self.sound_at) = (None, Some(round.started_at));
        } else {
            self.offer(Pending::propose(round.id.clone(), opinion.clone(), checkpoint));
        }
    }

    fn note_failure(&mut self, pause_after: u32) {
        self.failures = self.failures.saturating_add(1);
        if self.failures >= pause_after && !self.is_paused_by_failures {
            (self.is_paused_by_failures, self.held_at) = (true, self.revision + 1);
        }
        if self.remediation_in(Phase::Verifying).is_some() {
            self.miscarry(Phase::VerificationFailed, "the reviewer failed to verify it".into());
        }
    }

    /// It counts as a failure, so that ending the worker does not end the audit, and is tried again.
    fn abandon(&mut self, failure: Failure, pause_after: u32, now: Progress) -> Change {
        let Some(Round { id, reason, .. }) = self.running.clone() else { return Change::Nothing };
        if self.remediation_in(Phase::Verifying).is_some() {
            self.enter(Phase::Running);
        }
        if !self.is_paused_by_failures {
            self.requested = self.requested.max(Some(reason));
        }
        self.finish(Ending { id, outcome: Err(failure), account: None, checkpoint: None, pause_after }, now)
    }

    fn note_rollback(&mut self, ticket: u64, error: Option<String>) -> Change {
        let is_awaited = |it: &&mut Remediation| it.phase == Phase::Queued && it.awaited_rollback().is_some();
        match (self.remediation.as_mut().filter(|it| it.ticket == ticket).filter(is_awaited), error) {
            (None, _) => Change::Nothing,
            (Some(remediation), None) => {
                remediation.is_rolled_back = true;
                Change::RolledBack
            }
            (Some(_), Some(error)) => self.miscarry(Phase::ExecutionFailed, format!("the rollback failed: {error}")),
        }
    }

    fn note_delivery(&mut self, ticket: u64, now: Progress) -> Change {
        if !self.deliverable().is_some_and(|it| it.ticket == ticket && it.awaited_rollback().is_none()) {
            return Change::Nothing;
        }
        self.enter(Phase::Running);
        // The agent gets a whole interval to carry it out.
        self.mark = Some(now);
        Change::Delivered
    }

    /// Only the pause. A remediation is accepted again for the fork, which has none of its origin's checkpoints.
    fn inherit(&mut self, origin: &State) -> Change {
        let queued = origin.remediation_in(Phase::Queued).map(|remediation| &remediation.accepted);
        let critical = origin.pending.iter().chain(queued).find(|pending| pending.is_critical());
        if self.revision > 0 || (critical.is_none() && origin.awaits_person().is_none()) {
            return Change::Nothing;
        }
        if let Some(pending) = critical {
            self.offer(Pending { checkpoint: None, ..pending.clone() });
        }
        (self.is_paused_by_hand, self.is_paused_by_failures) = (origin.is_paused_by_hand, origin.is_paused_by_failures);
        self.held_at = self.revision + 1;
        Change::Paused
    }

    fn decide(&mut self, Decision { action, by, id, seen }: Decision) -> Change {
        if let Some(id) = id {
            if self.decisions.contains(&id) {
                return Change::Nothing;
            }
            self.decisions.insert(0, id);
            self.decisions.truncate(REMEMBERED_DECISIONS);
        }
        let seen = seen.unwrap_or(u64::MAX);
        let outcome = match action {
            Action::Accept { audit_id, prompt, roll_back } => self.accept(&audit_id, prompt, roll_back, by, seen),
            Action::Resume => self.resume(seen),
            Action::Pause => {
                (self.is_paused_by_hand, self.held_at) = (true, self.revision + 1);
                Ok(Change::Paused)
            }
        };
        outcome.unwrap_or_else(Change::Refused)
    }

    fn accept(
        &mut self,
        audit_id: &str,
        prompt: Option<String>,
        roll_back: RollBack,
        by: String,
        seen: u64,
    ) -> Result<Change, Refusal> {
        let pending = self.pending.as_ref().ok_or(Refusal::NothingPending)?;
        if pending.audit_id != audit_id || seen < self.proposed_at {
            return Err(Refusal::Stale(pending.audit_id.clone()));
        }
        let prompt = prompt.as_deref().unwrap_or(&pending.prompt).trim_start_matches('\u{FEFF}').trim();
        if prompt.is_empty() || prompt.len() > MAX_PROMPT_BYTES {
            return Err(Refusal::BadPrompt);
        }
        let roll_back = match roll_back {
            RollBack::No => None,
            RollBack::ToProposed => Some(pending.checkpoint.clone().ok_or(Refusal::NoCheckpoint)?),
            RollBack::To(checkpoint) => Some(checkpoint),
        };
        let remediation = Remediation {
            accepted: Pending { prompt: prompt.replace("\r\n", "\n"), ..pending.clone() },
            phase: Phase::Queued,
            by,
            retry_count: self.earlier_try(pending).map_or(0, |earlier| earlier.retry_count + 1),
            ticket: self.revision + 1,
            roll_back,
            is_rolled_back: false,
            error: None,
        };
        if self.remediation_in(Phase::Queued).is_some_and(Remediation::stops_agent) {
            return Err(Refusal::Undelivered);
        }
        (self.pending, self.remediation) = (None, Some(remediation));
        Ok(Change::Accepted)
    }

    fn resume(&mut self, seen: u64) -> Result<Change, Refusal> {
        match (&self.pending, self.paused()) {
            (Some(pending), _) if pending.is_critical() => Err(Refusal::Critical(pending.audit_id.clone())),
            (_, Some(Pause::Remediation)) => Err(Refusal::Undelivered),
            _ if seen < self.held_at => Err(Refusal::PausedSince),
            _ => {
                (self.is_paused_by_hand, self.is_paused_by_failures, self.failures) = (false, false, 0);
                Ok(Change::Resumed)
            }
        }
    }

    fn offer(&mut self, pending: Pending) {
        (self.pending, self.proposed_at, self.has_had_findings) = (Some(pending), self.revision + 1, true);
    }

    fn enter(&mut self, phase: Phase) {
        if let Some(remediation) = &mut self.remediation {
            remediation.phase = phase;
        }
    }

    /// A remediation that stops the agent goes back to the person.
    fn miscarry(&mut self, phase: Phase, error: String) -> Change {
        self.remediation = self.remediation.take().map(|it| Remediation { phase, error: Some(error), ..it });
        let is_unfinished = |it: &Remediation| it.accepted.is_critical() || it.awaited_rollback().is_some();
        if let Some(remediation) = self.remediation.clone().filter(is_unfinished) {
            self.offer(remediation.accepted);
        }
        Change::Miscarried
    }
}
