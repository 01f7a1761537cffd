//! The files that hold what is known about an agent's session. Parallel hooks share them safely.
//!
//! A session's own file is one JSON line, then a byte for each call that was answered and each step that began.
//! Appends need no lock. All else is in parts: files beside it, which are opened only when needed, and locked.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use gatec_gate::event::SessionEnd;
use gatec_gate::rule::Verdict;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::audit::Subject;
use crate::files::{if_present, open_private};

const VERSION: u32 = 1;
const STEP: u8 = b'/';

/// Holds a record with two paths and a session's id of the greatest length.
const RECORD_BYTES: usize = 16 << 10;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    v: u32,
    pub began_in: String,
    pub workspace: String,
    /// The workspace has had a policy of its own during the session.
    pub had_policy: bool,
    /// The audit that covers the session. It is noted here, where every hook looks anyway, so that a pause outlasts
    /// the policy that asked for audits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub audit: Option<Box<Subject>>,
}

impl Record {
    pub fn new(began_in: String, workspace: String, had_policy: bool) -> Record {
        Record { v: VERSION, began_in, workspace, had_policy, audit: None }
    }

    pub fn under(self, audit: Option<Box<Subject>>) -> Record {
        Record { audit, ..self }
    }
}

/// A part's JSON.
#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    v: u32,
    data: T,
}

/// Held by one process at a time.
pub struct Turn {
    _lock: File,
    path: PathBuf,
}

impl Drop for Turn {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}

pub struct Session {
    pub record: Record,
    /// Absent when the harness names no session.
    path: Option<PathBuf>,
    /// Also absent when the state cannot be written.
    file: Option<File>,
}

impl Session {
    /// `begin` gives the record of a session that is new. One that restarts keeps its record, and counts anew.
    pub fn open(path: Option<PathBuf>, restart: bool, begin: impl Fn() -> Record) -> Session {
        match path.as_ref().and_then(|path| open_or_begin(path, restart, &begin).ok()) {
            Some((file, record)) => Session { record, path, file: Some(file) },
            None => Session { record: begin(), path, file: None },
        }
    }

    /// The session at `path`, if there is one.
    pub fn existing(path: PathBuf) -> Option<Session> {
        let file = OpenOptions::new().read(true).append(true).open(&path).ok()?;
        let (record, _) = read_record(&file, RECORD_BYTES)?;
        Some(Session { record, path: Some(path), file: Some(file) })
    }

    pub fn last_active(&self) -> Option<SystemTime> {
        self.file.as_ref()?.metadata().ok()?.modified().ok()
    }

    pub fn is_named(&self) -> bool {
        self.path.is_some()
    }

    /// Sets the saved record's `had_policy`.
    pub fn note_policy(&self) -> io::Result<()> {
        self.amend(|record| record.had_policy = true)
    }

    pub fn note_audit(&self, subject: &Subject) -> io::Result<()> {
        self.amend(|record| record.audit = Some(Box::new(subject.clone())))
    }

    /// A shorter line is padded, so the marks after it stay. A longer one moves them, in one write.
    fn amend(&self, change: impl FnOnce(&mut Record)) -> io::Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        let file = OpenOptions::new().read(true).write(true).open(path)?;
        file.lock()?;
        let Some((mut record, length)) = read_record(&file, RECORD_BYTES) else { return Ok(()) };
        change(&mut record);
        let mut line = serde_json::to_vec(&record)?;
        if line.len() > length {
            line.extend(bytes_of(&file)?.get(length..).unwrap_or_default());
        } else {
            line.resize(length, b' ');
        }
        file.write_all_at(&line, 0)
    }

    pub fn count(&self, verdict: Verdict) {
        self.append(mark(verdict));
    }

    pub fn begin_step(&self) {
        self.append(STEP);
    }

    /// A number that changes with each step.
    pub fn step(&self) -> u64 {
        const WINDOW: u64 = 4096;
        let find = |file: &File| {
            let start = file.metadata().ok()?.len().saturating_sub(WINDOW);
            let mut tail = [0; WINDOW as usize];
            file.read_at(&mut tail, start).ok()?;
            Some(start + tail.iter().rposition(|&byte| byte == STEP || byte == b'\n')? as u64)
        };
        self.file.as_ref().and_then(find).unwrap_or_default()
    }

    fn append(&self, mark: u8) {
        if let Some(mut file) = self.file.as_ref() {
            file.write_all(&[mark]).ok();
        }
    }

    pub fn totals(&self) -> SessionEnd {
        let bytes = self.path.as_ref().and_then(|path| fs::read(path).ok()).unwrap_or_default();
        let marks = bytes.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let [allowed, warned, asked, blocked] = [Verdict::Allow, Verdict::Warn, Verdict::Ask, Verdict::Block]
            .map(|verdict| marks.iter().filter(|&&byte| byte == mark(verdict)).count() as u64);
        SessionEnd { allowed, warned, asked, blocked }
    }

    /// Keeps `text` for the model until the next result.
    pub fn leave_note(&self, text: &str) {
        self.lock("notes").and_then(|mut file| file.write_all(format!("{text}\n").as_bytes())).ok();
    }

    pub fn take_notes(&self) -> Option<String> {
        let file = self.lock_existing("notes").ok()??;
        let notes = io::read_to_string(&file).ok().filter(|notes| !notes.is_empty())?;
        file.set_len(0).ok();
        Some(notes.trim_end().to_owned())
    }

    /// A part that holds one value. One that is absent, or that a crash has damaged, is the default.
    pub fn read<T: Default + DeserializeOwned>(&self, part: &str) -> io::Result<T> {
        self.lock_existing(part)?.as_ref().map_or_else(|| Ok(T::default()), value_in)
    }

    pub fn update<T, R>(&self, part: &str, change: impl FnOnce(&mut T) -> R) -> io::Result<R>
    where
        T: Default + Serialize + DeserializeOwned,
    {
        let file = open_private(&self.part(part)?, OpenOptions::new().read(true).write(true).create(true))?;
        file.lock()?;
        let mut data = value_in(&file)?;
        let result = change(&mut data);
        // Written over the old bytes: emptying a file first makes ext4 wait for the disk.
        let json = serde_json::to_vec(&Versioned { v: VERSION, data })?;
        file.write_all_at(&json, 0).and_then(|()| file.set_len(json.len() as u64))?;
        Ok(result)
    }

    /// For a value that seldom changes. One that is there already costs no lock, and is not parsed.
    pub fn set<T: Default + Serialize + DeserializeOwned>(&self, part: &str, data: T) -> io::Result<()> {
        let json = serde_json::to_vec(&Versioned { v: VERSION, data: &data })?;
        let mut saved = vec![0; json.len() + 1];
        match File::open(self.part(part)?).and_then(|mut file| file.read(&mut saved)) {
            Ok(length) if saved[..length] == json => Ok(()),
            _ => self.update(part, |saved| *saved = data),
        }
    }

    /// Adds to a part that holds many values, a line each. It is emptied when it passes `limit` bytes.
    pub fn file_under(&self, part: &str, key: &str, data: &impl Serialize, limit: u64) -> io::Result<()> {
        let mut file = self.lock(part)?;
        if file.metadata()?.len() > limit {
            file.set_len(0)?;
        }
        let json = serde_json::to_string(&Versioned { v: VERSION, data })?;
        file.write_all(format!("\n{key} {json}").as_bytes())
    }

    pub fn look_up<T: DeserializeOwned>(&self, part: &str, key: &str) -> io::Result<Option<T>> {
        let bytes = self.lock_existing(part)?.as_ref().map(bytes_of).transpose()?.unwrap_or_default();
        let label = format!("\n{key} ");
        let line = memchr::memmem::rfind(&bytes, label.as_bytes()).map(|at| &bytes[at + label.len()..]);
        Ok(line.and_then(|line| decode(line.split(|&byte| byte == b'\n').next()?)))
    }

    /// Waits while another process has the turn called `name`. `None` if one still does at `deadline`.
    pub fn take_turn(&self, name: &str, deadline: Instant) -> io::Result<Option<Turn>> {
        const PAUSE: Duration = Duration::from_millis(5);
        let path = self.part(name)?;
        let file = open_private(&path, OpenOptions::new().append(true).create(true))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Turn { _lock: file, path })),
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(PAUSE),
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    /// Where a part is kept.
    pub fn part(&self, name: &str) -> io::Result<PathBuf> {
        self.path.as_ref().map(|path| path.with_extension(name)).ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn lock(&self, part: &str) -> io::Result<File> {
        let file = open_private(&self.part(part)?, OpenOptions::new().append(true).create(true))?;
        file.lock().map(|()| file)
    }

    fn lock_existing(&self, part: &str) -> io::Result<Option<File>> {
        let file = if_present(self.part(part).and_then(|path| OpenOptions::new().read(true).write(true).open(path)))?;
        file.map(|file| file.lock().map(|()| file)).transpose()
    }
}

fn bytes_of(mut file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map(|_| bytes)
}

fn value_in<T: Default + DeserializeOwned>(file: &File) -> io::Result<T> {
    Ok(decode(&bytes_of(file)?).unwrap_or_default())
}

fn decode<T: DeserializeOwned>(json: &[u8]) -> Option<T> {
    serde_json::from_slice(json).ok().filter(|part: &Versioned<T>| part.v == VERSION).map(|part| part.data)
}

fn mark(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Allow => b'.',
        Verdict::Warn => b'w',
        Verdict::Ask => b'a',
        Verdict::Block => b'b',
    }
}

fn open_or_begin(path: &Path, restart: bool, begin: impl FnOnce() -> Record) -> io::Result<(File, Record)> {
    let file = open_private(path, OpenOptions::new().read(true).append(true).create(true))?;
    let saved = || read_record(&file, 512).or_else(|| read_record(&file, RECORD_BYTES));
    if !restart && let Some((record, _)) = saved() {
        return Ok((file, record));
    }
    file.lock()?;
    let record = match saved() {
        Some((record, length)) => {
            if restart {
                // The record stands even if its counts cannot be cleared.
                file.set_len(length as u64 + 1).ok();
            }
            record
        }
        None => {
            let record = begin();
            file.set_len(0)?;
            (&file).write_all((serde_json::to_string(&record)? + "\n").as_bytes())?;
            record
        }
    };
    file.unlock()?;
    Ok((file, record))
}

/// The record, and the length of its line.
fn read_record(file: &File, limit: usize) -> Option<(Record, usize)> {
    let mut start = vec![0; limit];
    file.read_at(&mut start, 0).ok()?;
    let length = start.iter().position(|&byte| byte == b'\n')?;
    Some((serde_json::from_slice(&start[..length]).ok()?, length))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(folder: &Path) -> Session {
        Session::open(Some(folder.join("s")), false, || Record::new("/a".into(), "/a".into(), false))
    }

    #[test]
    fn parallel_updates_lose_nothing() {
        let folder = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| (0..20).for_each(|_| open(folder.path()).update("n", |n: &mut u32| *n += 1).unwrap()));
            }
        });
        assert_eq!(open(folder.path()).read::<u32>("n").unwrap(), 160);
    }

    #[test]
    fn a_step_lasts_through_calls_and_is_not_counted_as_one() {
        let folder = tempfile::tempdir().unwrap();
        let session = open(folder.path());
        let first = session.step();
        session.count(Verdict::Allow);
        assert_eq!(session.step(), first);
        session.begin_step();
        assert_ne!(session.step(), first);
        assert_eq!(session.totals(), SessionEnd { allowed: 1, ..SessionEnd::default() });
    }

    #[test]
    fn filed_values_survive_a_torn_line_and_stay_bounded() {
        let folder = tempfile::tempdir().unwrap();
        let session = open(folder.path());
        session.lock("memo").unwrap().write_all(b"\na {\"v\":1,\"da").unwrap();
        session.file_under("memo", "b", &2, 20).unwrap();
        let found = |keys: [&str; 2]| keys.map(|key| session.look_up::<u32>("memo", key).unwrap());
        assert_eq!(found(["a", "b"]), [None, Some(2)]);
        session.file_under("memo", "c", &3, 20).unwrap();
        assert_eq!(found(["b", "c"]), [None, Some(3)]);
    }
}
