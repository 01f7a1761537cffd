//! The local event log: JSON lines in a few segments of bounded size.
//!
//! `events.jsonl` takes new lines. When it is full it becomes `events.1.jsonl`, the others move up, and the last is
//! dropped. One lock file orders writers, rotation and readers.

mod cursor;
#[cfg(test)]
mod tests;

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use gatec_gate::event::{Body, Event, Loss};
use gatec_gate::secrets::mask;
use gatec_gate::text::clip;
use jiff::Timestamp;
use serde_json::Value;

pub use self::cursor::{Batch, Cursor, Tail};
use crate::home::{self, Home, if_present};
use crate::sidecar::Sidecar;

const SEGMENTS: usize = 8;
const SEGMENT_BYTES: u64 = 4 << 20;

/// Keeps an event small, whatever the call was.
pub(crate) const MAX_TEXT_CHARS: usize = 2000;

/// An event that happens now, with its secrets masked. Its id is a version 7 UUID, so ids sort by time.
pub fn event<B: Body>(body: &B) -> Event {
    let time = Timestamp::now();
    let random = std::array::from_fn(|_| home::random() as u8);
    let id = uuid::Builder::from_unix_timestamp_millis(time.as_millisecond().unsigned_abs(), &random);
    let mut event = Event::new(id.into_uuid().to_string(), time, body);
    event.fields.values_mut().for_each(tidy);
    event
}

/// As [`event`], in an agent's session. `session` is empty when the harness names none.
pub fn session_event<B: Body>(body: &B, harness: &str, session: &str) -> Event {
    Event { harness: Some(harness.into()), session: (!session.is_empty()).then(|| session.into()), ..event(body) }
}

/// Reports one event that cannot be shipped. The same `origin` gives the same id, so it counts once however often it is found.
pub(crate) fn loss_of_one(origin: &[u8], time: Timestamp, reason: &str) -> Event {
    let id = uuid::Builder::from_custom_bytes(xxhash_rust::xxh3::xxh3_128(origin).to_be_bytes());
    let mut event = Event::new(id.into_uuid().to_string(), time, &Loss { dropped: 1 });
    event.fields.insert("reason".into(), reason.into());
    event.fields.values_mut().for_each(tidy);
    event
}

fn tidy(value: &mut Value) {
    match value {
        Value::String(text) => *text = clip(&mask(text), MAX_TEXT_CHARS).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(fields) => fields.values_mut().for_each(tidy),
        _ => {}
    }
}

#[derive(Clone, Debug)]
pub struct Log {
    folder: PathBuf,
    segment_bytes: u64,
    /// Keeps the log instead.
    sidecar: Option<Sidecar>,
}

impl Log {
    pub fn new(home: &Home) -> Log {
        Log { folder: home.events(), segment_bytes: SEGMENT_BYTES, sidecar: home.sidecar().cloned() }
    }

    /// Appends all of `events`, or none.
    pub fn append(&self, events: &[Event]) -> io::Result<()> {
        if self.sidecar.as_ref().is_some_and(|sidecar| sidecar.log(events).is_ok()) {
            return Ok(());
        }
        let mut lines = Vec::with_capacity(1024);
        for event in events {
            push_line(&mut lines, event)?;
        }
        let _lock = self.lock()?;
        let (mut file, mut size) = self.open_newest()?;
        if size >= self.segment_bytes {
            let dropped = self.rotate()?;
            if dropped > 0 {
                push_line(&mut lines, &event(&Loss { dropped }))?;
            }
            (file, size) = self.open_newest()?;
        }
        // A crash can leave half a line, which must not swallow the next.
        let mut last = [b'\n'];
        if size > 0 && file.read_exact_at(&mut last, size - 1).is_ok() && last != [b'\n'] {
            lines.insert(0, b'\n');
        }
        file.write_all(&lines).inspect_err(|_| drop(file.set_len(size)))
    }

    /// Whether the next rotation would drop events that are not shipped yet.
    pub fn is_backed_up(&self) -> io::Result<bool> {
        let _lock = self.lock()?;
        let is_full = self.open_newest()?.1 >= self.segment_bytes && self.segment(SEGMENTS - 1).exists();
        Ok(is_full && self.unshipped_in_oldest()? > 0)
    }

    /// Every event, from the oldest. A damaged line is left out.
    pub fn events(&self) -> io::Result<impl Iterator<Item = io::Result<Event>> + use<>> {
        let segments = match if_present(fs::metadata(&self.folder))? {
            Some(_) => self.lock().and_then(|_lock| self.open_segments())?,
            None => Vec::new(),
        };
        let lines = segments.into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
        Ok(lines.filter_map(|line| line.map(|line| serde_json::from_slice(&line).ok()).transpose()))
    }

    fn lock(&self) -> io::Result<File> {
        let file = home::open_private(&self.folder.join("lock"), OpenOptions::new().append(true).create(true))?;
        file.lock()?;
        Ok(file)
    }

    fn segment(&self, age: usize) -> PathBuf {
        match age {
            0 => self.folder.join("events.jsonl"),
            _ => self.folder.join(format!("events.{age}.jsonl")),
        }
    }

    fn open_newest(&self) -> io::Result<(File, u64)> {
        let file = home::open_private(&self.segment(0), OpenOptions::new().read(true).append(true).create(true))?;
        let size = file.metadata()?.len();
        Ok((file, size))
    }

    /// From the oldest.
    fn open_segments(&self) -> io::Result<Vec<File>> {
        (0..SEGMENTS).rev().filter_map(|age| if_present(File::open(self.segment(age))).transpose()).collect()
    }

    /// Returns how many unshipped events were lost.
    fn rotate(&self) -> io::Result<u64> {
        let oldest = if_present(fs::metadata(self.segment(SEGMENTS - 1)))?;
        let dropped = if oldest.is_some() { self.unshipped_in_oldest()? } else { 0 };
        for age in (1..SEGMENTS).rev() {
            if_present(fs::rename(self.segment(age - 1), self.segment(age)))?;
        }
        Ok(dropped)
    }
}

fn push_line(lines: &mut Vec<u8>, event: &Event) -> io::Result<()> {
    serde_json::to_writer(&mut *lines, event)?;
    lines.push(b'\n');
    Ok(())
}
