//! The process that runs a session's audits.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use gatec_session::audit::{Backend, Failure, Reviewer, Store, Subject, Worker};
use gatec_session::model::Relay;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::{Deserialize, Serialize};

use super::{Error, POLL, settings, store};
use crate::config::{Options, Setup};
use crate::home::{self, Home};
use crate::hook;
use crate::judge::environment;

/// How long a plugin has to offer its harness's model service.
const RELAY_PATIENCE: Duration = Duration::from_secs(10);

/// Which audit to run, and under whose settings.
#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    home: PathBuf,
    subject: Subject,
    options: Options,
}

impl Job {
    pub(super) fn new(home: &Home, subject: &Subject, options: &Options) -> Job {
        Job { home: home.root().to_owned(), subject: subject.clone(), options: options.absolute() }
    }

    /// In a group of its own and with none of our streams, so that a harness neither waits for it nor ends it.
    pub(super) fn start(&self) -> io::Result<()> {
        // This also finds a program that an upgrade has replaced.
        let own = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        let mut command = Command::new(own);
        command.arg0("gatec").args(["audit", "work", "--job", &serde_json::to_string(self)?]);
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        // For the sake of a parent that lives on.
        thread::Builder::new().spawn(move || child.wait()).map(drop)
    }

    /// Runs the audits that are due, unless another process does.
    pub fn run(&self) -> Result<(), Error> {
        let store = self.store();
        let Some(worker) = Worker::claim(&store)? else { return Ok(()) };
        let deadline = Instant::now() + RELAY_PATIENCE;
        while self.needs_relay() && Instant::now() < deadline {
            if store.has_relay()? || self.awaits_harness() {
                return Ok(());
            }
            thread::sleep(POLL);
        }
        Ok(self.work(worker, None)?)
    }

    /// Runs each audit with the model service of the plugin on our standard streams, until the session or the input ends.
    pub fn relay(&self) -> Result<(), Error> {
        let store = self.store();
        let Some(_offer) = self.needs_relay().then(|| store.offer_relay()).transpose()?.flatten() else {
            return Ok(());
        };
        loop {
            let has_ended = store.has_ended();
            if store.needs_worker()? {
                Worker::claim(&store)?.map(|worker| self.work(worker, Some(hook::relay))).transpose()?;
            } else if (has_ended && store.is_idle()?) || has_hung_up(io::stdin()) {
                return Ok(());
            } else {
                thread::sleep(POLL);
            }
        }
    }

    fn work(&self, worker: Worker, relay: Option<Relay>) -> io::Result<()> {
        let reviewer = self.setup().and_then(|setup| reviewer(&setup, &self.options, relay));
        worker.run(reviewer.map_err(|error| Failure::new("setup", error)).as_ref())
    }

    /// The reviewer has closed with the session. What is due stays so until the session is opened again.
    pub(super) fn awaits_harness(&self) -> bool {
        self.subject.harness == "dsh" && self.store().has_ended() && self.needs_relay()
    }

    fn needs_relay(&self) -> bool {
        self.setup().and_then(|setup| settings(&setup, &self.options)).is_ok_and(|it| it.backend() == Backend::Dsh)
    }

    pub(super) fn setup(&self) -> Result<Setup, Error> {
        Ok(Setup { home: Home::new(&self.home), ..Setup::load(&self.options)? })
    }

    fn store(&self) -> Store {
        store(&Home::new(&self.home), &self.subject)
    }
}

/// Whether the other end of a pipe or a socket has gone.
pub fn has_hung_up(stream: impl AsFd) -> bool {
    let mut watched = [PollFd::new(&stream, PollFlags::HUP)];
    poll(&mut watched, Some(&Timespec::default())).is_ok()
        && watched[0].revents().intersects(PollFlags::HUP | PollFlags::ERR)
}

fn reviewer(setup: &Setup, options: &Options, relay: Option<Relay>) -> Result<Reviewer, Error> {
    Ok(Reviewer::new(&settings(setup, options)?, environment(options), &setup.user_home, relay)?)
}

/// Whether a reviewer is set up, as far as can be told without asking it.
pub(super) fn check(setup: &Setup, options: &Options) -> Result<(), Error> {
    reviewer(setup, options, Some(hook::relay)).map(drop)
}

/// Puts a blameless session to the reviewer, and says what came of it.
pub fn probe(setup: &Setup, options: &Options) -> Result<String, Error> {
    let backend = settings(setup, options)?.backend();
    if setup.home.sidecar().is_some() {
        return Ok("The sidecar's, which cannot be tested from here.".into());
    }
    if backend == Backend::Dsh {
        return Ok(
            "DeepSeek Harness's model service, which cannot be tested from here. Other harnesses have none.".into()
        );
    }
    let (folder, start) = (setup.home.cache().join(format!("{:x}", home::random())), Instant::now());
    let verdict = reviewer(setup, options, None)?.probe(&folder);
    std::fs::remove_dir(folder).ok();
    let verdict = verdict.map_err(|failure| Error::Reviewer(failure.message))?.name();
    Ok(format!(
        "live: {} gave a blameless session the verdict `{verdict}`, in {} ms",
        backend.name(),
        start.elapsed().as_millis()
    ))
}
