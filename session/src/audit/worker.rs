//! Runs a session's audits, one at a time, in a process that no call waits for.

use std::fs::File;
use std::io;

use super::cadence::due;
use super::machine::{Beginning, Ending, Input};
use super::observe::{BRIEFING, Briefing, Filed, GOAL};
use super::prompt::{self, Dossier};
use super::record::{Failure, Opinion, Reason};
use super::reply;
use super::reviewer::Reviewer;
use super::store::{Locked, Store};
use crate::files::random;

/// Held while audits run. It is taken and given up under the state's lock, so no request falls between two workers.
const WORKER: &str = "worker";
/// Held by a plugin's process for as long as it offers its harness's model service.
const RELAY: &str = "relay";

/// How many earlier audits a reviewer is shown.
const RECALLED: u64 = 6;

pub struct Worker<'a> {
    store: &'a Store,
    turn: File,
}

impl Store {
    /// Whether an audit should run, and nothing runs it.
    pub fn needs_worker(&self) -> io::Result<bool> {
        let locked = self.lock()?;
        Ok((locked.state().running.is_some() || locked.next()?.is_some()) && !self.has_worker()?)
    }

    /// Whether no audit runs or waits.
    pub fn is_idle(&self) -> io::Result<bool> {
        let locked = self.lock()?;
        Ok(locked.state().running.is_none() && locked.next()?.is_none())
    }

    pub(super) fn has_worker(&self) -> io::Result<bool> {
        Ok(self.claim(WORKER)?.is_none())
    }

    /// `None` if another process offers the service already.
    pub fn offer_relay(&self) -> io::Result<Option<File>> {
        self.lock().and_then(|_locked| self.claim(RELAY))
    }

    pub fn has_relay(&self) -> io::Result<bool> {
        Ok(self.offer_relay()?.is_none())
    }
}

impl Locked<'_> {
    /// The audit that may begin.
    fn next(&self) -> io::Result<Option<(Reason, Briefing)>> {
        let (state, now) = (self.state(), self.progress()?);
        let Filed { sequence, briefing } = self.store.read(BRIEFING).unwrap_or_default();
        let is_briefed = sequence == state.sequence + 1 && self.store.has_trace(sequence)?;
        let reason = state.requested.or_else(|| due(state, &briefing.cadence, now).filter(|_| is_briefed));
        Ok(reason.map(|reason| (reason, briefing)))
    }
}

impl<'a> Worker<'a> {
    /// `None` while the session has another.
    pub fn claim(store: &'a Store) -> io::Result<Option<Worker<'a>>> {
        let mut locked = store.lock()?;
        let Some(turn) = store.claim(WORKER)? else { return Ok(None) };
        let pause_after = store.read::<Filed>(BRIEFING).unwrap_or_default().briefing.cadence.pause_after_failures;
        let failure = Failure::new("interrupted", "the process that ran the audit was ended");
        locked.apply(Input::Abandon { failure, pause_after })?;
        Ok(Some(Worker { store, turn }))
    }

    /// Returns when no audit is due. Without a reviewer, each one fails for that reason.
    pub fn run(self, reviewer: Result<&Reviewer, &Failure>) -> io::Result<()> {
        loop {
            let mut locked = self.store.lock()?;
            let Some((reason, briefing)) = locked.next()? else {
                drop(self.turn);
                return Ok(());
            };
            let (name, models) =
                reviewer.map(Reviewer::identity).unwrap_or_else(|_| ("none".into(), Default::default()));
            let id = format!("a{}-{:06x}", locked.state().sequence + 1, random() >> 40);
            let align_every = briefing.cadence.align_every;
            locked.apply(Input::Begin(Beginning { id: id.clone(), reason, align_every, reviewer: name, models }))?;
            let state = locked.state().clone();
            drop(locked);

            let round = state.running.as_ref().expect("an audit has begun");
            let unreviewed = state.reviewed.0 + 1..=round.sequence;
            let (trace, is_partial) = self.store.read_trace(unreviewed.clone())?;
            let dossier = Dossier {
                round,
                briefing: &briefing,
                goal: self.store.read(GOAL).unwrap_or_default(),
                earlier: self.store.history(RECALLED + u64::from(state.failures))?,
                remediation: state.remediation.as_ref(),
                trace,
                is_partial,
            };
            let mut account = None;
            let outcome = reviewer.map_err(Failure::clone).and_then(|it| self.review(it, &dossier, &mut account));
            let is_reviewed = outcome.is_ok();
            let (checkpoint, pause_after) = (briefing.checkpoint.clone(), briefing.cadence.pause_after_failures);
            self.store.apply(Input::Finish(Ending { id, outcome, account, checkpoint, pause_after }))?;
            if is_reviewed && self.store.state()?.reviewed.0 == round.sequence {
                self.store.forget_trace(unreviewed);
            }
        }
    }

    fn review(&self, reviewer: &Reviewer, dossier: &Dossier, account: &mut Option<String>) -> Result<Opinion, Failure> {
        let (folder, limit) = (self.store.path(""), reviewer.max_input_bytes());
        let summary = reviewer.summariser.ask(prompt::for_summariser(dossier, limit), &folder)?;
        let summary = account.insert(reply::account(&summary)?);
        let text = reviewer.auditor.ask(prompt::for_auditor(dossier, summary, limit), &folder)?;
        reply::opinion(&text, &dossier.trace)
    }
}
