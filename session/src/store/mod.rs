//! The files that hold what is known about an agent's session. Parallel hooks share them safely.
//!
//! A session's own file is one JSON line, then a byte for each call that was answered and each step that began.
//! Appends need no lock. All else is in [`parts`].

mod parts;

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gatec_gate::event::SessionEnd;
use gatec_gate::rule::Verdict;
use serde::{Deserialize, Serialize};

pub use self::parts::Turn;
use crate::audit::Subject;
use crate::files::open_private;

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
}

/// Through `take`, since a bare file would first be asked for its size and its position.
fn bytes_of(file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4096);
    file.take(u64::MAX).read_to_end(&mut bytes).map(|_| bytes)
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

    pub(super) fn open(folder: &Path) -> Session {
        Session::open(Some(folder.join("s")), false, || Record::new("/a".into(), "/a".into(), false))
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
}
