//! Reading the log from a place in it, such as how far `sync` has shipped.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::ControlFlow;

use gatec_gate::event::{Event, Loss};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Log, loss_of_one};
use crate::home::{self, if_present};

const FILE: &str = "shipped.json";

/// A segment's first line starts with an event's id, well within this many bytes.
const HEAD_BYTES: u64 = 64;

/// A place in the log. A segment is named by how it starts, which rotation does not change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    v: u32,
    head: String,
    offset: u64,
}

/// What a reader gets for a line that is no event.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Damage {
    Nothing,
    Loss,
}

/// Events from the oldest.
#[derive(Debug)]
pub struct Batch {
    pub events: Vec<Event>,
    /// Pass it to [`Log::mark_shipped`] once the collector has them.
    pub end: Cursor,
}

/// A reader's own place in the log, which lasts through rotation.
pub struct Tail {
    log: Log,
    at: Option<Cursor>,
}

impl Tail {
    pub fn from_start(log: Log) -> Tail {
        Tail { log, at: None }
    }

    /// Visits the events that have been added since the last time.
    pub fn read(&mut self, mut visit: impl FnMut(Event)) -> io::Result<()> {
        self.try_read(|event| {
            visit(event);
            Ok(())
        })
    }

    /// As [`read`](Self::read), until `visit` fails.
    pub fn try_read(&mut self, mut visit: impl FnMut(Event) -> io::Result<()>) -> io::Result<()> {
        for (file, at) in self.unread()? {
            let mut outcome = Ok(());
            scan(&file, self.at.insert(at), Damage::Nothing, |event, _| {
                outcome = visit(event);
                if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
            outcome?;
        }
        Ok(())
    }

    /// The newest `limit` of those events that are wanted, from the oldest. Older ones are passed over unread.
    pub fn newest(&mut self, limit: usize, is_wanted: impl Fn(&Event) -> bool) -> io::Result<Vec<Event>> {
        let (mut events, mut end) = (Vec::new(), None);
        for (mut file, at) in self.unread()?.into_iter().rev() {
            let mut bytes = Vec::new();
            file.seek(SeekFrom::Start(at.offset))?;
            file.read_to_end(&mut bytes)?;
            let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
            end.get_or_insert(Cursor { offset: at.offset + whole as u64, ..at });
            let lines = bytes[..whole].rsplit(|&byte| byte == b'\n');
            let found = lines.filter_map(|line| serde_json::from_slice(text_of(line)).ok()).filter(&is_wanted);
            events.extend(found.take(limit - events.len()));
            if events.len() == limit {
                break;
            }
        }
        self.at = end.or(self.at.take());
        events.reverse();
        Ok(events)
    }

    fn unread(&self) -> io::Result<Vec<(File, Cursor)>> {
        if if_present(fs::metadata(&self.log.folder))?.is_none() {
            return Ok(Vec::new());
        }
        let segments = self.log.lock().and_then(|_lock| self.log.remaining(self.at.as_ref()))?;
        Ok(segments.into_iter().flatten().filter(|(_, at)| !at.head.is_empty()).collect())
    }
}

impl Log {
    /// From the end. If the log cannot be read now, from its start.
    pub fn tail(self) -> Tail {
        let segments = self.lock().and_then(|_lock| self.remaining(None)).unwrap_or_default();
        let newest = segments.into_iter().flatten().rfind(|(_, at)| !at.head.is_empty());
        Tail { at: newest.and_then(|(file, at)| Some(Cursor { offset: file.metadata().ok()?.len(), ..at })), log: self }
    }

    /// The next events to ship, or `None` when all are shipped. A batch ends with the event that reaches a limit.
    /// A damaged line comes as a [`Loss`].
    pub fn unshipped(&self, max_events: usize, max_bytes: usize) -> io::Result<Option<Batch>> {
        let _lock = self.lock()?;
        let (mut events, mut bytes) = (Vec::new(), 0);
        for (file, mut end) in self.remaining(self.shipped()?.as_ref())?.into_iter().flatten() {
            scan(&file, &mut end, Damage::Loss, |event, size| {
                events.push(event);
                bytes += size;
                let full = events.len() >= max_events || bytes >= max_bytes;
                if full { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            if !events.is_empty() {
                return Ok(Some(Batch { events, end }));
            }
        }
        Ok(None)
    }

    /// Durably records that everything before `end` has been shipped.
    pub fn mark_shipped(&self, end: &Cursor) -> io::Result<()> {
        home::replace(&self.folder.join(FILE), &serde_json::to_vec(end)?)
    }

    /// A report of earlier losses counts for the events that it stands for.
    pub(super) fn unshipped_in_oldest(&self) -> io::Result<u64> {
        let mut count = 0;
        if let Some(Some((file, mut at))) = self.remaining(self.shipped()?.as_ref())?.into_iter().next() {
            scan(&file, &mut at, Damage::Loss, |event, _| {
                count += event.body::<Loss>().map_or(1, |loss| loss.dropped);
                ControlFlow::Continue(())
            })?;
        }
        Ok(count)
    }

    fn shipped(&self) -> io::Result<Option<Cursor>> {
        Ok(if_present(fs::read(self.folder.join(FILE)))?.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    /// Each segment from the oldest, with where its unread part starts; `None` for one that the cursor has left.
    ///
    /// A cursor that is damaged, or whose segment is gone, ships everything: the collector drops repeats.
    fn remaining(&self, saved: Option<&Cursor>) -> io::Result<Vec<Option<(File, Cursor)>>> {
        let mut segments = Vec::new();
        for file in self.open_segments()? {
            let mut head = Vec::new();
            (&file).take(HEAD_BYTES).read_to_end(&mut head)?;
            let mut start = Cursor { v: 1, head: String::from_utf8_lossy(&head).into_owned(), offset: 0 };
            if let Some(saved) = saved.filter(|saved| saved.head == start.head) {
                segments.fill_with(|| None);
                start.offset = if saved.offset <= file.metadata()?.len() { saved.offset } else { 0 };
            }
            segments.push(Some((file, start)));
        }
        Ok(segments)
    }
}

fn text_of(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

/// Visits the events in whole lines from `at`, with their sizes, and moves `at` past them.
fn scan(
    file: &File,
    at: &mut Cursor,
    damage: Damage,
    mut visit: impl FnMut(Event, usize) -> ControlFlow<()>,
) -> io::Result<()> {
    let mut reader = BufReader::new(file);
    reader.seek(SeekFrom::Start(at.offset))?;
    let (mut line, mut time) = (Vec::new(), Timestamp::now());
    while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        at.offset += line.len() as u64;
        let text = text_of(&line);
        let loss = || loss_of_one(format!("{}{}", at.head, at.offset).as_bytes(), time, "a line of the log is damaged");
        let event =
            serde_json::from_slice(text).ok().or_else(|| (damage == Damage::Loss && !text.is_empty()).then(loss));
        if let Some(event) = event {
            time = event.time;
            if visit(event, line.len()).is_break() {
                break;
            }
        }
        line.clear();
    }
    Ok(())
}
