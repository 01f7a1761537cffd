//! All that a hook can ask of an audit. On a laptop the hook answers itself; in a pod the sidecar does.

use std::io;

use gatec_session::audit::machine::{Input, Pending};
use gatec_session::audit::{Boundary, Briefing, Guidance, Observation, Store, Subject};
use serde::{Deserialize, Serialize};

use super::{Job, KEPT_FOR, folders, settings, store, subject, work};
use crate::config::{Options, Setup};
use crate::home::Home;
use crate::{log, sidecar};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Request {
    /// The guidance as it stands, with nothing recorded or started.
    Look,
    Observe(Observation),
    Fork {
        origin: Option<String>,
        workspace: String,
    },
    Brief(Briefing),
    RolledBack {
        ticket: u64,
        error: Option<String>,
    },
    Delivered {
        ticket: u64,
    },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Response {
    pub guidance: Guidance,
    /// For how many more seconds the agent should wait for a person or a verdict.
    pub hold: u64,
    /// At a session's start: why its audits will fail.
    pub trouble: Option<String>,
}

pub(crate) struct Keeper<'a> {
    pub setup: &'a Setup,
    pub options: &'a Options,
    pub subject: &'a Subject,
}

impl Keeper<'_> {
    pub fn ask(&self, request: Request) -> io::Result<Response> {
        match self.setup.home.sidecar() {
            Some(sidecar) => ask_sidecar(sidecar, self.subject, request),
            None => self.answer(request, || true),
        }
    }

    pub fn answer(&self, request: Request, may_start: impl FnOnce() -> bool) -> io::Result<Response> {
        let store = store(&self.setup.home, self.subject);
        let hold = || settings(self.setup, self.options).map_or(0, |settings| settings.hold_seconds.unwrap_or(0));
        let is_briefed = matches!(request, Request::Brief(_));
        let observation = match request {
            Request::Look => return Ok(Response { guidance: store.guidance()?, hold: 0, trouble: None }),
            Request::Observe(observation) => observation,
            Request::Fork { origin, workspace } => {
                let origin = self.origin_of_fork(origin, &workspace).filter(|_| !store.exists());
                origin.map_or(Ok(()), |origin| store.inherit(&origin)).map(|()| Observation::default())?
            }
            Request::Brief(briefing) => store.brief(briefing).map(|()| Observation::default())?,
            Request::Delivered { ticket } => {
                store.apply(Input::Delivered { ticket }).map(|_| Observation::default())?
            }
            Request::RolledBack { ticket, error } => {
                let error = error.map(|error| gatec_gate::text::clip(&error, log::MAX_TEXT_CHARS).into_owned());
                store.apply(Input::RolledBack { ticket, error }).map(|_| Observation::default())?
            }
        };
        let mut guidance = store.observe(&observation, || hold() > 0)?;
        if (is_briefed || (guidance.is_busy && !guidance.wants_briefing)) && store.needs_worker()? {
            guidance.is_busy = true;
            if !store.has_relay()? && may_start() {
                Job::new(&self.setup.home, self.subject, self.options).start()?;
            }
        }
        let mut trouble = None;
        if observation.boundary == Some(Boundary::SessionStart) && observation.cadence.is_some() {
            folders(&self.setup.home).for_each(|folder| Store::prune(&folder, KEPT_FOR));
            trouble = work::check(self.setup, self.options).err().map(|error| error.to_string());
        }
        let waits = guidance.paused.is_some() || guidance.is_busy;
        Ok(Response { hold: if waits { hold().saturating_sub(guidance.waited) } else { 0 }, guidance, trouble })
    }

    /// Where the harness does not name it, any session that is paused in the workspace may be the one.
    fn origin_of_fork(&self, named: Option<String>, workspace: &str) -> Option<Store> {
        let (home, harness) = (&self.setup.home, &self.subject.harness);
        if let Some(session) = named {
            return Some(store(home, &subject(harness, &session)));
        }
        let subjects = folders(home).filter_map(|folder| Store::subject_in(&folder));
        let stores = subjects.filter(|subject| subject.harness == *harness).map(|subject| store(home, &subject));
        let here = stores.filter(|store| store.workspace().as_deref() == Some(workspace));
        let paused = here.filter_map(|store| Some((store.state().ok().filter(|it| it.paused().is_some())?, store)));
        let gravest = paused
            .max_by_key(|(state, _)| (state.pending.as_ref().is_some_and(Pending::is_critical), state.paused_since));
        gravest.map(|(_, store)| store)
    }
}

fn ask_sidecar(sidecar: &sidecar::Sidecar, subject: &Subject, request: Request) -> io::Result<Response> {
    match sidecar.ask(&sidecar::Request::Audit(subject.clone(), Box::new(request)))? {
        sidecar::Response::Audit(response) => Ok(*response),
        sidecar::Response::Refused(why) | sidecar::Response::Busy(why) => Err(io::Error::other(why)),
        _ => Err(io::Error::other("the sidecar keeps no audits")),
    }
}

/// A remediation on its way to the agent. Until it is confirmed it is given again, and its pause holds.
#[derive(Debug)]
pub struct Receipt {
    pub(crate) subject: Subject,
    pub(crate) ticket: u64,
}

impl Receipt {
    #[cold]
    pub(crate) fn confirm(&self, home: &Home) {
        let ticket = self.ticket;
        match home.sidecar() {
            Some(sidecar) => drop(ask_sidecar(sidecar, &self.subject, Request::Delivered { ticket })),
            None => drop(store(home, &self.subject).apply(Input::Delivered { ticket })),
        }
    }
}
