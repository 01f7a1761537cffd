//! How hooks, people and the fleet reach a session's audit.

mod briefing;
mod control;
mod decision;
pub mod http;
mod keeper;
mod work;

use std::fs;
use std::io;
use std::time::Duration;

use gatec_gate::event::Event;
use gatec_session::audit::{Journal, Report, Settings, Store, Subject, machine};
use gatec_session::model;

pub(crate) use self::briefing::{brief, roll_back};
pub use self::control::Audit;
pub use self::decision::{Applied, apply};
pub(crate) use self::keeper::Keeper;
pub use self::keeper::{Receipt, Request, Response};
pub use self::work::{Job, has_hung_up, probe};
use crate::config::{self, Options, Setup};
use crate::home::{self, Home};
use crate::log::{self, Log};
use crate::scene;

const VARIABLES: &str = "GATEC_AUDIT";

/// How often a wait looks again.
pub const POLL: Duration = Duration::from_millis(200);
/// An audit that is not paused is kept this long after its last change.
const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "audit is on, but no reviewer is set up; a person can add `audit` to gatec's config.json (an installed hook ignores GATEC_AUDIT_*)"
    )]
    NoReviewer,
    #[error("the reviewer is set up wrongly: {0}")]
    Settings(#[from] model::Error),
    #[error("the reviewer failed: {0}")]
    Reviewer(String),
    #[error("no policy of this session asks for audits; add `audit: {{enabled: true}}` to one")]
    NotInPolicy,
    #[error("this pod's sidecar keeps the audit; use the console, or run this command in the container `gatec`")]
    InSidecar,
    #[error("{0}")]
    RollBack(String),
    #[error(transparent)]
    Refused(#[from] machine::Refusal),
    #[error(transparent)]
    Session(#[from] scene::Error),
    #[error(transparent)]
    Config(#[from] config::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The administrator's reviewer, else the one in `GATEC_AUDIT_*`, else the user's.
pub(crate) fn settings(setup: &Setup, options: &Options) -> Result<Settings, Error> {
    let variables = || Ok::<_, Error>(Settings::from_env(VARIABLES)?);
    setup
        .choose(options, |config, folder| Some(config.audit.clone()?.in_folder(folder)), variables)?
        .ok_or(Error::NoReviewer)
}

/// Calls that name no session share one audit.
pub(crate) fn subject(harness: &str, session: &str) -> Subject {
    Subject { harness: harness.into(), session: if session.is_empty() { "unnamed" } else { session }.into() }
}

/// For a session whose record is made anew, perhaps because the old one was pruned.
pub(crate) fn found(home: &Home, harness: &str, session: &str) -> Option<Box<Subject>> {
    // Without a name there is no record, and every call would have to look.
    let store = store(home, &subject(harness, Some(session).filter(|id| !id.is_empty())?));
    store.exists().then(|| Box::new(store.subject))
}

fn store(home: &Home, subject: &Subject) -> Store {
    let name = home::file_name(format!("{}/{}", subject.harness, subject.session).as_bytes());
    Store::new(home.audits().join(name), subject.clone(), Box::new(Log::new(home)))
}

fn folders(home: &Home) -> impl Iterator<Item = std::path::PathBuf> + use<> {
    fs::read_dir(home.audits()).into_iter().flatten().flatten().map(|entry| entry.path())
}

impl Journal for Log {
    fn event(&self, subject: &Subject, report: &Report) -> Event {
        log::session_event(report, &subject.harness, &subject.session)
    }

    fn append(&self, events: &[Event]) -> io::Result<()> {
        Log::append(self, events)
    }
}
