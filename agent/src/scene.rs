//! What a session feature works with, whether a hook, a command or the MCP server has called it.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use gatec_gate::Context;
use gatec_gate::event::{Body, Event};
use gatec_gate::features::Features;
use gatec_gate::path::normalize;
use gatec_gate::verdict::Facts;
use gatec_session::store::{Record, Session};
use serde::{Deserialize, Serialize};

use crate::config::{self, Options, Setup};
use crate::harness::{Harness, Unhooked};
use crate::home::{Home, NoHome};
use crate::log::{self, Log};
use crate::policy::{self, Stack};
use crate::{disk, harness, session};

/// The part of a session that holds its [`Origin`].
const ORIGIN: &str = "origin";

#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub setup: &'a Setup,
    pub options: &'a Options,
    pub harness: &'a str,
    /// The harness's name for the session.
    pub id: &'a str,
    pub session: &'a Session,
    pub stack: &'a Stack,
    pub features: Features,
}

/// The hook that a session runs under, so that commands use the same policy.
#[derive(Default, Serialize, Deserialize)]
struct Origin {
    harness: String,
    id: String,
    options: Options,
}

impl Scene<'_> {
    pub fn workspace(&self) -> &Path {
        Path::new(&self.session.record.workspace)
    }

    pub fn user_home(&self) -> String {
        normalize(&self.setup.user_home.to_string_lossy()).into_owned()
    }

    /// For deciding a call of this session.
    pub fn context<'c>(&'c self, user_home: &'c str, facts: &'c Facts) -> Context<'c> {
        context_of(self.session, self.harness, user_home, facts)
    }

    /// The workspace's other sessions with their ids, from the one that was last active.
    pub(crate) fn neighbours(&self, limit: usize) -> Vec<(String, Session)> {
        let all = sessions_in(&self.setup.home, &self.session.record.workspace);
        all.filter(|(_, origin)| origin.id != self.id)
            .map(|(session, origin)| (origin.id, session))
            .take(limit)
            .collect()
    }

    pub fn event(&self, body: &impl Body) -> Event {
        log::session_event(body, self.harness, self.id)
    }

    /// For use outside a hook, which logs the events of its reply. Trouble with the log fails nothing.
    pub fn log(&self, body: &impl Body) {
        Log::new(&self.setup.home).append(&[self.event(body)]).ok();
    }

    pub(crate) fn remember_origin(&self) {
        let origin = Origin { harness: self.harness.into(), id: self.id.into(), options: self.options.absolute() };
        self.session.set(ORIGIN, origin).ok();
    }
}

/// As [`Scene::context`], for the hook, which has no scene while every feature is off.
pub(crate) fn context_of<'c>(session: &'c Session, harness: &'c str, home: &'c str, facts: &'c Facts) -> Context<'c> {
    let workspace = &session.record.workspace;
    Context { workspace, home, harness: Some(harness), facts, host: &disk::Disk, typed_input_escapes: false }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no session called `{0}`")]
    Unknown(String),
    #[error("no session in {0} has had checkpoints, evidence, skills or audit switched on; name one with --session")]
    NoneHere(String),
    #[error("cannot tell the working directory: {0}")]
    NoFolder(#[from] std::io::Error),
    #[error(transparent)]
    NoHome(#[from] NoHome),
    #[error(transparent)]
    Config(#[from] config::Error),
    #[error(transparent)]
    Policy(#[from] policy::Error),
}

/// A session that is opened from outside its hook.
pub struct Attached {
    setup: Setup,
    origin: Origin,
    session: Session,
    stack: Stack,
}

impl Attached {
    /// The session called `id`, or else the one that was last active in this workspace.
    pub fn find(id: Option<&str>) -> Result<Attached, Error> {
        Attached::find_in(&homes(Home::from_env()?), id)
    }

    pub(crate) fn find_in(homes: &[Home], id: Option<&str>) -> Result<Attached, Error> {
        let found = match id {
            Some(id) => homes.iter().find_map(|home| Some((home, named(home, id)?))).ok_or(Error::Unknown(id.into())),
            None => {
                let here = disk::workspace(&working_directory()?);
                let latest = homes.iter().filter_map(|home| Some((home, sessions_in(home, &here).next()?)));
                let latest = latest.max_by_key(|(_, (session, _))| session.last_active());
                latest.ok_or(Error::NoneHere(here))
            }
        };
        let (home, (session, origin)) = found?;
        Attached::open(home, session, origin)
    }

    pub(crate) fn of(home: &Home, harness: &str, id: &str) -> Result<Attached, Error> {
        let (session, origin) = with_origin(session::path(home, harness, id)).ok_or(Error::Unknown(id.into()))?;
        Attached::open(home, session, origin)
    }

    /// A session in the working directory, for a client that no hook stands before.
    pub(crate) fn begin(home: &Home, id: &str, options: &Options) -> Result<Attached, Error> {
        let here = working_directory()?;
        let session =
            Session::open(Some(session::path(home, Unhooked.name(), id)), false, || session::record_in(&here));
        let origin = Origin { harness: Unhooked.name().into(), id: id.into(), options: options.clone() };
        let attached = Attached::open(home, session, origin)?;
        attached.scene().remember_origin();
        Ok(attached)
    }

    fn open(home: &Home, session: Session, origin: Origin) -> Result<Attached, Error> {
        let setup = Setup { home: home.clone(), ..Setup::load(&origin.options)? };
        let Record { workspace, had_policy, .. } = &session.record;
        let stack = Stack::load(&setup, &origin.options, workspace, *had_policy)?;
        Ok(Attached { setup, origin, session, stack })
    }

    pub fn scene(&self) -> Scene<'_> {
        let Attached { setup, origin: Origin { harness, id, options }, session, stack } = self;
        Scene { setup, options, harness, id, session, stack, features: Features::of(&stack.layers) }
    }
}

/// Where a session may be kept, from `own`.
pub(crate) fn homes(own: Home) -> Vec<Home> {
    [own.clone()].into_iter().chain(own.others_installed()).collect()
}

fn working_directory() -> std::io::Result<String> {
    Ok(std::env::current_dir()?.to_string_lossy().into_owned())
}

fn with_origin(path: PathBuf) -> Option<(Session, Origin)> {
    let session = Session::existing(path)?;
    let origin = session.read(ORIGIN).ok()?;
    Some((session, origin))
}

fn named(home: &Home, id: &str) -> Option<(Session, Origin)> {
    harness::ALL.map(|harness| harness.name()).into_iter().chain([Unhooked.name()]).find_map(|harness| {
        let (session, origin) = with_origin(session::path(home, harness, id))?;
        Some((session, Origin { harness: harness.into(), id: id.into(), ..origin }))
    })
}

/// Those that have had a feature on, from the one that was last active.
fn sessions_in(home: &Home, workspace: &str) -> impl Iterator<Item = (Session, Origin)> {
    let parts = fs::read_dir(home.sessions()).into_iter().flatten().flatten().map(|entry| entry.path());
    let paths = parts.filter(|part| part.extension() == Some(ORIGIN.as_ref())).map(|part| part.with_extension(""));
    let mut paths = Vec::from_iter(paths);
    paths.sort_by_cached_key(|path| Reverse(fs::metadata(path).and_then(|file| file.modified()).ok()));
    paths.into_iter().filter_map(with_origin).filter(move |(session, _)| session.record.workspace == workspace)
}
