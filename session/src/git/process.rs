//! One run of `git`, which cannot outlast its deadline.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use rustix::process::{Pid, Signal, kill_process_group};

use super::{At, Error, Result, text};

const MESSAGE_BYTES: u64 = 4000;

pub(crate) struct Process {
    name: String,
    child: Child,
    /// A socket, since writing to a closed pipe would end the hook with a signal.
    pub input: UnixStream,
    pub output: BufReader<ChildStdout>,
    errors: Option<File>,
    /// Its thread says whether it had to end the process.
    watchdog: Option<(Sender<()>, JoinHandle<bool>)>,
}

impl Process {
    pub(super) fn start(command: &mut Command, deadline: Instant) -> Result<Process> {
        let name = command.get_args().next().unwrap_or_default().to_string_lossy().into_owned();
        let (input, theirs) = UnixStream::pair().at("git")?;
        let errors = tempfile::tempfile().ok();
        let stderr = errors.as_ref().and_then(|file| file.try_clone().ok()).map_or_else(Stdio::null, Stdio::from);
        let child = command.stdin(OwnedFd::from(theirs)).stdout(Stdio::piped()).stderr(stderr).process_group(0).spawn();
        // The command holds the child's end of the socket, and would keep a write to it from failing.
        command.stdin(Stdio::null());
        let mut child = child.at("git")?;
        let output = BufReader::new(child.stdout.take().expect("it was piped"));
        let (group, (done, wait)) = (Pid::from_child(&child), mpsc::channel());
        let watch = move || {
            let left = deadline.saturating_duration_since(Instant::now());
            // Git removes its lock files when it is ended in this way.
            wait.recv_timeout(left) == Err(RecvTimeoutError::Timeout) && kill_process_group(group, Signal::TERM).is_ok()
        };
        let watchdog = Some((done, thread::Builder::new().spawn(watch).at("git")?));
        Ok(Process { name, child, input, output, errors, watchdog })
    }

    /// All that it prints, given `input`.
    pub fn output(self, input: &[u8]) -> Result<Vec<u8>> {
        self.first_output(input, u64::MAX)
    }

    /// As [`output`](Self::output), but the process is ended once it has printed `limit` bytes.
    pub fn first_output(mut self, input: &[u8], limit: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = thread::scope(|scope| {
            let mut socket = &self.input;
            let mut feed = move || socket.write_all(input).and_then(|()| socket.shutdown(Shutdown::Write));
            match input.is_empty() {
                true => drop(feed()),
                false => drop(scope.spawn(feed)),
            }
            (&mut self.output).take(limit).read_to_end(&mut bytes)
        });
        if read.at("git")? as u64 == limit {
            return Ok(bytes);
        }
        self.finish().map(|()| bytes)
    }

    /// Why it has stopped answering.
    pub fn failure(&mut self) -> Error {
        self.input.shutdown(Shutdown::Write).ok();
        io::copy(&mut self.output, &mut io::sink()).ok();
        self.finish().err().unwrap_or_else(|| super::unexpected(&self.name))
    }

    fn finish(&mut self) -> Result<()> {
        let was_late = self.dismiss_watchdog();
        let status = self.child.wait().at("git")?;
        match status.success() {
            true => Ok(()),
            false if was_late => Err(Error::TooSlow),
            false => {
                let message = self.message().filter(|message| !message.is_empty()).unwrap_or(status.to_string());
                Err(Error::Failed { command: self.name.clone(), message })
            }
        }
    }

    /// The end of what it has complained of.
    fn message(&self) -> Option<String> {
        let (mut file, mut bytes) = (self.errors.as_ref()?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(MESSAGE_BYTES))).ok()?;
        file.take(MESSAGE_BYTES).read_to_end(&mut bytes).ok()?;
        Some(text(bytes.trim_ascii()))
    }

    /// Comes before the wait, after which the process's number could be another's.
    fn dismiss_watchdog(&mut self) -> bool {
        self.watchdog.take().is_some_and(|(done, watchdog)| {
            drop(done);
            watchdog.join().unwrap_or(false)
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.dismiss_watchdog();
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
