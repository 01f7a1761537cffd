//! A person's hold on one session's audit.

use std::cmp::Reverse;
use std::{env, thread};

use gatec_session::audit::machine::{Action, Change, Decision, Input, Phase, RollBack};
use gatec_session::audit::{Observation, Reason, Record, Snapshot, Store, Subject};

use super::{Error, Job, Keeper, POLL, Request, brief, folders, roll_back, store, subject, work};
use crate::config::Options;
use crate::disk;
use crate::home::Home;
use crate::scene::{self, Attached};

pub struct Audit {
    home: Home,
    store: Store,
    /// Absent in a sidecar, and for a session that has been pruned or whose policy no longer loads.
    attached: Option<Attached>,
}

impl Audit {
    /// That of the session called `id`, or else of the one that was last active in this workspace.
    pub fn find(id: Option<&str>) -> Result<Audit, Error> {
        let missed = match Attached::find(id) {
            Ok(attached) if attached.scene().setup.home.sidecar().is_none() => return Ok(Audit::of(attached)),
            Ok(_) => Error::InSidecar,
            Err(error) => error.into(),
        };
        Audit::stored(id).ok_or(missed)
    }

    /// A subagent's is its parent's.
    fn of(attached: Attached) -> Audit {
        let scene = attached.scene();
        let (home, own) = (scene.setup.home.clone(), subject(scene.harness, scene.id));
        let subject = scene.session.record.audit.as_deref().cloned().unwrap_or_else(|| own.clone());
        let attached =
            if subject == own { Some(attached) } else { Attached::of(&home, &subject.harness, &subject.session).ok() };
        Audit { store: store(&home, &subject), home, attached }
    }

    fn stored(id: Option<&str>) -> Option<Audit> {
        let in_pod = Home::from_env().is_ok_and(|home| home.sidecar().is_some());
        let here = env::current_dir().ok().map(|folder| disk::workspace(&folder.to_string_lossy()));
        let homes = scene::homes(Home::own().ok()?);
        let mut all = Vec::from_iter(homes.iter().flat_map(|home| folders(home).map(move |folder| (home, folder))));
        all.sort_by_cached_key(|(_, folder)| Reverse(folder.metadata().and_then(|it| it.modified()).ok()));
        let open = |(home, folder): (&Home, std::path::PathBuf)| {
            Some(Audit { store: store(home, &Store::subject_in(&folder)?), home: home.clone(), attached: None })
        };
        all.into_iter().filter_map(open).find(|audit| match id {
            Some(id) => audit.store.subject.session == id,
            None => in_pod || audit.store.workspace() == here,
        })
    }

    pub fn subject(&self) -> &Subject {
        &self.store.subject
    }

    pub fn snapshot(&self) -> Result<Snapshot, Error> {
        let is_enabled = self.attached.as_ref().is_none_or(|attached| attached.scene().features.audit.is_some());
        Ok(self.store.snapshot(is_enabled)?)
    }

    /// From the oldest.
    pub fn history(&self, limit: u64) -> Result<Vec<Record>, Error> {
        Ok(self.store.history(limit)?)
    }

    /// The audit's work, under the settings of the session's hook.
    pub fn job(&self) -> Job {
        Job::new(&self.home, self.subject(), &self.options())
    }

    fn options(&self) -> Options {
        self.attached.as_ref().map(|attached| attached.scene().options.clone()).unwrap_or_default()
    }

    /// Asks for an audit of the whole goal. Returns the number of the last one before it.
    pub fn request(&self, reason: Reason) -> Result<u64, Error> {
        self.ensure_audited()?;
        work::check(&self.job().setup()?, &self.options())?;
        let state = self.store.state()?;
        if let Some(attached) = &self.attached {
            self.store.brief(brief(attached.scene(), state.sound_at))?;
        }
        self.store.apply(Input::Request(reason))?;
        self.keep_working()?;
        Ok(state.sequence)
    }

    /// Waits for the audit that [`Audit::request`] asked for.
    pub fn outcome(&self, after: u64) -> Result<Record, Error> {
        loop {
            thread::sleep(POLL / 4);
            let ended = self.store.state()?.last.map_or(0, |last| last.round.sequence).saturating_sub(after);
            // This also waits until what has ended is logged.
            self.keep_working()?;
            let is_ours = |record: &Record| record.round.sequence > after && record.round.reason >= Reason::Manual;
            if let Some(record) = self.store.history(ended)?.into_iter().find(is_ours) {
                return Ok(record);
            }
        }
    }

    fn keep_working(&self) -> Result<(), Error> {
        if self.store.needs_worker()? && !self.store.has_relay()? {
            if self.job().awaits_harness() {
                let why = "it closed with DeepSeek Harness, so the audit runs when the session is opened again";
                return Err(Error::Reviewer(why.into()));
            }
            self.job().start()?;
        }
        Ok(())
    }

    /// A rollback is carried out at once if the workspace is at hand, and else by the agent's next hook.
    pub fn accept(&self, audit_id: String, prompt: Option<String>, to: RollBack, by: String) -> Result<(), Error> {
        let rolls_back = to != RollBack::No;
        self.decide(Action::Accept { audit_id, prompt, roll_back: to }, by)?;
        let Some(scene) = self.attached.as_ref().filter(|_| rolls_back).map(Attached::scene) else { return Ok(()) };
        let keeper = Keeper { setup: scene.setup, options: scene.options, subject: self.subject() };
        if let Some(delivery) = keeper.ask(Request::Observe(Observation::default()))?.guidance.delivery {
            roll_back(scene, &keeper, &delivery)?;
        }
        match self.store.state()?.remediation_in(Phase::ExecutionFailed) {
            Some(failed) => Err(Error::RollBack(failed.error.clone().unwrap_or_default())),
            None => Ok(()),
        }
    }

    pub fn pause(&self, by: String) -> Result<(), Error> {
        self.decide(Action::Pause, by)
    }

    pub fn resume(&self, by: String) -> Result<(), Error> {
        self.decide(Action::Resume, by)
    }

    fn decide(&self, action: Action, by: String) -> Result<(), Error> {
        self.ensure_audited()?;
        match self.store.apply(Input::Person(Decision { action, by, id: None, seen: None }))? {
            Change::Refused(why) => Err(why.into()),
            _ => Ok(()),
        }
    }

    /// The session's hook must know of an audit before there is anything in it to heed.
    fn ensure_audited(&self) -> Result<(), Error> {
        match self.attached.as_ref().map(Attached::scene) {
            Some(scene::Scene { session, features, .. }) if session.record.audit.is_none() => {
                features.audit.ok_or(Error::NotInPolicy)?;
                Ok(session.note_audit(self.subject())?)
            }
            _ => Ok(()),
        }
    }
}
