//! One session's audit on disk, in a folder of its own.
//!
//! `state.json` is only ever replaced whole and synced. It holds the events and the record of its last change until
//! they are filed, so a crash at any point loses neither. One that cannot be read is an error, and never a fresh start.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use gatec_gate::event::Event;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::machine::{Change, Input, Progress, State};
use super::record::Record;
use super::snapshot::{Report, Snapshot};
use crate::files::{self, if_present, open_private};

const VERSION: u32 = 1;
const KEPT_RECORDS: u64 = 1000;
/// While the log cannot be written. Each event carries the whole standing, so the latest are enough.
const KEPT_EVENTS: usize = 32;

const STATE: &str = "state.json";
const LOCK: &str = "lock";
/// Each of these two counts by its length, which no crash can garble.
pub(super) const STEPS: &str = "steps";
pub(super) const ANOMALIES: &str = "anomalies";

/// Whose audit it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub harness: String,
    pub session: String,
}

/// The event log.
pub trait Journal: Send + Sync {
    fn event(&self, subject: &Subject, report: &Report) -> Event;
    fn append(&self, events: &[Event]) -> io::Result<()>;
}

#[derive(Serialize, Deserialize)]
struct Saved {
    v: u32,
    subject: Subject,
    state: State,
    unlogged: Vec<Event>,
}

pub struct Store {
    folder: PathBuf,
    pub subject: Subject,
    journal: Box<dyn Journal>,
}

/// The state, while no other process may change it.
pub(super) struct Locked<'a> {
    pub store: &'a Store,
    saved: Saved,
    _lock: File,
}

impl Store {
    /// Touches nothing yet.
    pub fn new(folder: PathBuf, subject: Subject, journal: Box<dyn Journal>) -> Store {
        Store { folder, subject, journal }
    }

    /// Whose audit `folder` holds.
    pub fn subject_in(folder: &Path) -> Option<Subject> {
        Some(read(folder).ok()??.subject)
    }

    /// Removes the audit in `folder` if nothing has happened in it for `age`, and it is not paused.
    pub fn prune(folder: &Path, age: Duration) {
        let is_old = |path: PathBuf| {
            path.metadata().and_then(|file| file.modified()).is_ok_and(|time| time.elapsed().ok() > Some(age))
        };
        let is_over = || read(folder).is_ok_and(|saved| saved.is_none_or(|saved| saved.state.paused().is_none()));
        if is_old(folder.to_owned()) && is_over() {
            // First, since steps without a state are taken for damage.
            if_present(fs::remove_file(folder.join(STEPS))).and_then(|_| fs::remove_dir_all(folder)).ok();
        }
    }

    pub fn exists(&self) -> bool {
        !matches!(self.folder.try_exists(), Ok(false))
    }

    /// It needs no lock. A session that was never audited has a new one.
    pub fn state(&self) -> io::Result<State> {
        Ok(read(&self.folder)?.map_or_else(|| State::new(Timestamp::now()), |saved| saved.state))
    }

    pub fn snapshot(&self, enabled: bool) -> io::Result<Snapshot> {
        Ok(Snapshot::new(&self.subject, self.state()?, self.length(STEPS)?, enabled))
    }

    /// The latest `limit` audits, from the oldest.
    pub fn history(&self, limit: u64) -> io::Result<Vec<Record>> {
        let Some(last) = self.state()?.last else { return Ok(Vec::new()) };
        let first = last.round.sequence.saturating_sub(limit.min(KEPT_RECORDS)) + 1;
        let earlier = (first..last.round.sequence).filter_map(|sequence| self.read(&record_name(sequence)));
        Ok(earlier.chain([last]).collect())
    }

    /// The change is durable when this returns.
    pub fn apply(&self, input: Input) -> io::Result<Change> {
        self.lock()?.apply(input)
    }

    pub(super) fn lock(&self) -> io::Result<Locked<'_>> {
        let lock = self.open(LOCK)?;
        lock.lock()?;
        let found = read(&self.folder)?;
        let is_new = found.is_none();
        let new = || Saved {
            v: VERSION,
            subject: self.subject.clone(),
            state: State::new(Timestamp::now()),
            unlogged: Vec::new(),
        };
        let mut locked = Locked { store: self, saved: found.unwrap_or_else(new), _lock: lock };
        if is_new {
            locked.save()?;
            self.open(STEPS)?;
        }
        locked.file_news();
        Ok(locked)
    }

    /// The lock called `name`, unless another process has it. The kernel frees it when its holder dies.
    pub(super) fn claim(&self, name: &str) -> io::Result<Option<File>> {
        let file = self.open(name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    fn open(&self, name: &str) -> io::Result<File> {
        open_private(&self.path(name), OpenOptions::new().append(true).create(true))
    }

    pub(super) fn append(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        if bytes.is_empty() { Ok(()) } else { self.open(name)?.write_all(bytes) }
    }

    pub(super) fn length(&self, name: &str) -> io::Result<u64> {
        Ok(if_present(fs::metadata(self.path(name)))?.map_or(0, |file| file.len()))
    }

    /// For what no pause depends on.
    pub(super) fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.path(name)).ok()?).ok()
    }

    pub(super) fn write(&self, name: &str, value: &impl Serialize) -> io::Result<()> {
        files::replace(&self.path(name), &serde_json::to_vec(value)?)
    }
}

impl Locked<'_> {
    pub fn state(&self) -> &State {
        &self.saved.state
    }

    pub fn progress(&self) -> io::Result<Progress> {
        let (steps, anomalies) = (self.store.length(STEPS)?, self.store.length(ANOMALIES)?);
        Ok(Progress { time: Timestamp::now(), steps, anomalies })
    }

    pub fn apply(&mut self, input: Input) -> io::Result<Change> {
        let decision = if let Input::Person(decision) = &input { Some(decision.clone()) } else { None };
        let now = self.progress()?;
        let change = self.saved.state.step(input, now);
        if change != Change::Nothing {
            let (report, events) = (Report::of(&change, &self.saved.state, decision), &mut self.saved.unlogged);
            events.extend(report.map(|report| self.store.journal.event(&self.store.subject, &report)));
            events.drain(..events.len().saturating_sub(KEPT_EVENTS));
            self.save()?;
            self.file_news();
        }
        Ok(change)
    }

    fn save(&self) -> io::Result<()> {
        self.store.write(STATE, &self.saved)?;
        File::open(&self.store.folder)?.sync_all()
    }

    /// What fails here is tried again at the next lock. The collector drops an event that it gets twice.
    fn file_news(&mut self) {
        if self.saved.unlogged.is_empty() {
            return;
        }
        let is_filed = self.saved.state.last.as_ref().is_none_or(|last| self.file_record(last).is_ok());
        if self.store.journal.append(&self.saved.unlogged).is_ok() && is_filed {
            self.saved.unlogged.clear();
            self.save().ok();
        }
    }

    fn file_record(&self, record: &Record) -> io::Result<()> {
        let name = record_name(record.round.sequence);
        if self.store.length(&name)? > 0 {
            return Ok(());
        }
        fs::remove_file(self.store.path(&record_name(record.round.sequence.saturating_sub(KEPT_RECORDS)))).ok();
        self.store.write(&name, record)
    }
}

fn record_name(sequence: u64) -> String {
    format!("history/{sequence}.json")
}

fn read(folder: &Path) -> io::Result<Option<Saved>> {
    let unreadable = |problem: String| {
        let advice = "a person can remove that folder, which begins the audit afresh";
        io::Error::new(ErrorKind::InvalidData, format!("the audit's state in {} {problem}; {advice}", folder.display()))
    };
    let json =
        if_present(fs::read(folder.join(STATE))).map_err(|error| unreadable(format!("is unreadable ({error})")))?;
    match json.map(|json| serde_json::from_slice::<Saved>(&json)) {
        // Without the lock, another process may have made both meanwhile: first the state, and then the steps.
        None if folder.join(STEPS).exists() && !folder.join(STATE).exists() => Err(unreadable("is missing".into())),
        None => Ok(None),
        Some(Ok(saved)) if saved.v == VERSION => Ok(Some(saved)),
        Some(Ok(_)) => Err(unreadable("is that of a newer gatec".into())),
        // The parser's message could quote a finding.
        Some(Err(_)) => Err(unreadable("is damaged".into())),
    }
}
