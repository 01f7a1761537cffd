//! A reviewer that is a program: in an empty folder, with a deadline, and with nothing of the agent's environment.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::fs::{self, OpenOptions};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::Value;

use crate::audit::Settings;
use crate::files::open_private;
use crate::model::{self, Environment, Error, Question};

const MAX_OUTPUT_BYTES: u64 = 16 << 20;
/// Searched after `~/.local/bin` when `PATH` may be a repository's choice.
const SYSTEM_PATH: &str = "/opt/homebrew/bin:/usr/local/bin:/usr/bin:/bin";
/// They say where a login is kept or how the network is reached, and carry no say over the reviewer's answer.
const HARMLESS: [&str; 5] = ["USER", "LOGNAME", "LANG", "HTTPS_PROXY", "NO_PROXY"];

pub(super) struct Program {
    path: PathBuf,
    variables: BTreeMap<OsString, OsString>,
    pub key: Option<String>,
}

impl Program {
    pub fn new(name: &str, settings: &Settings, environment: Environment, user_home: &Path) -> Result<Program, Error> {
        let given = settings.program.as_deref().unwrap_or(name.as_ref());
        let is_passed = |name: &str| match environment {
            Environment::Trusted => !matches!(name, "CLAUDECODE" | "CLAUDE_PROJECT_DIR" | "PWD"),
            Environment::Untrusted => HARMLESS.contains(&name),
        };
        let mut variables: BTreeMap<_, _> =
            env::vars_os().filter(|(name, _)| is_passed(&name.to_string_lossy())).collect();
        // The program's own folder comes first, since that is where a version manager keeps `node`.
        let beside = given.parent().filter(|_| given.is_absolute()).map(Path::to_owned);
        let usual = beside.into_iter().chain([user_home.join(".local/bin")]).chain(env::split_paths(SYSTEM_PATH));
        variables.entry("PATH".into()).or_insert(env::join_paths(usual).unwrap_or_else(|_| SYSTEM_PATH.into()));
        variables.entry("HOME".into()).or_insert(user_home.into());
        variables.extend(settings.env.iter().map(|(name, value)| (name.into(), value.into())));

        let folders = env::split_paths(&variables[&OsString::from("PATH")]).filter(|folder| folder.is_absolute());
        let path = folders.map(|folder| folder.join(given)).find(|path| path.is_file());
        let missing = || Error::Setup(format!("cannot find `{}`; give its full path as `program`", given.display()));
        Ok(Program { path: path.ok_or_else(missing)?, variables, key: settings.shared.key()? })
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.env_clear().envs(&self.variables);
        command
    }
}

/// One question for a program.
pub(super) struct Errand<'a> {
    pub program: &'a Program,
    pub settings: &'a model::Settings,
    pub question: &'a Question,
    /// The folder that it runs in.
    pub scratch: &'a Path,
    pub deadline: Instant,
}

/// The program and all that it starts are ended at the deadline, or when this is dropped.
pub(super) struct Running {
    child: Child,
    output: BufReader<io::Take<ChildStdout>>,
    scratch: PathBuf,
    deadline: Instant,
    watchdog: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Running {
    pub fn start(mut command: Command, scratch: &Path, deadline: Instant) -> Result<Running, Error> {
        let name = command.get_program().display().to_string();
        let cannot_start = |error: io::Error| Error::Setup(format!("cannot start {name}: {error}"));
        fs::remove_dir_all(scratch).ok();
        let errors = open_private(&scratch.join("stderr"), OpenOptions::new().append(true).create(true));
        command.current_dir(scratch).process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.stderr(errors.map_err(cannot_start)?).spawn().map_err(cannot_start)?;
        let output = BufReader::new(child.stdout.take().expect("it is piped").take(MAX_OUTPUT_BYTES));
        let (group, (done, is_done)) = (Pid::from_child(&child), mpsc::channel());
        let watchdog = thread::spawn(move || {
            is_done.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok();
            kill_process_group(group, Signal::KILL).ok();
        });
        Ok(Running { child, output, scratch: scratch.to_owned(), deadline, watchdog: Some((done, watchdog)) })
    }

    pub fn send(&mut self, text: &str) -> Result<(), Error> {
        let sent = self.child.stdin.as_mut().map(|input| input.write_all(text.as_bytes()));
        sent.and_then(Result::ok).ok_or_else(|| self.silence())
    }

    pub fn close_input(&mut self) {
        self.child.stdin = None;
    }

    /// The next line that is JSON.
    pub fn receive(&mut self) -> Result<Value, Error> {
        let message =
            (&mut self.output).split(b'\n').map_while(Result::ok).find_map(|line| serde_json::from_slice(&line).ok());
        message.ok_or_else(|| self.silence())
    }

    fn silence(&self) -> Error {
        if Instant::now() >= self.deadline {
            return Error::Late;
        }
        let errors = fs::read_to_string(self.scratch.join("stderr")).unwrap_or_default();
        let last = errors.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it gives no reason");
        Error::Interrupted(format!("the program ended without an answer: {last}"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some((done, watchdog)) = self.watchdog.take() {
            drop(done);
            watchdog.join().ok();
        }
        // Only now, so that the group's number cannot have gone to another process.
        self.child.wait().ok();
        fs::remove_dir_all(&self.scratch).ok();
    }
}
