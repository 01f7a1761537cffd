//! A session's calls, in a ring of pages, with a filter that says which pages may hold a term.
//!
//! Recording a call is one write. A full page enters the filter, which has a row for each hash and in it a bit for each
//! page. So a search reads three rows a term, the open page, and the pages that match, however long the session is.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::record::{Deed, Outcome, RUN_MARK, Record, run_term};
use crate::files::{if_present, open_private};
use crate::store::Session;

const PAGE_BYTES: usize = 128 << 10;
pub(super) const PAGES: usize = 256;
const ROW_BITS: u32 = 17;
const ROW_BYTES: usize = PAGES / 8;

const HEAD: &str = "calls-head";
const RING: &str = "calls";
const FILTER: &str = "calls-filter";

type Row = [u8; ROW_BYTES];

#[derive(Default, Serialize, Deserialize)]
struct Head {
    /// How many pages have been filled.
    full: usize,
    /// How much of the open one is.
    used: usize,
    last_write: Option<Timestamp>,
}

/// The calls that a session had made when this was opened.
pub struct Index {
    head: Head,
    ring: Option<File>,
    filter: Option<File>,
    open_page: Vec<u8>,
    /// The session's id, if it is not the one that makes the claim.
    pub(super) foreign: Option<String>,
}

fn rows_of(term: &str) -> [usize; 3] {
    let hash = xxh3_64(term.as_bytes());
    [0, 1, 2].map(|at| ((hash >> (at * ROW_BITS)) as usize & ((1 << ROW_BITS) - 1)) * ROW_BYTES)
}

fn offset_of(page: usize) -> u64 {
    (page % PAGES * PAGE_BYTES) as u64
}

fn read_page(ring: &File, page: usize, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    ring.read_at(&mut bytes, offset_of(page))?;
    bytes.truncate(memchr::memchr(0, &bytes).unwrap_or(length));
    Ok(bytes)
}

/// The record whose line starts `bytes`, unless a crash has torn it.
fn record_at(bytes: &[u8]) -> Option<Record> {
    serde_json::from_slice(&bytes[..memchr::memchr(b'\n', bytes)?]).ok()
}

/// The records that spell one of `needles`, from the newest. Parsing the others would cost a hundred times as much.
fn records_with<'p>(page: &'p [u8], needles: &[String]) -> impl Iterator<Item = Record> + use<'p> {
    let places = needles.iter().flat_map(|needle| memchr::memmem::find_iter(page, needle));
    let starts = BTreeSet::from_iter(places.map(|at| memchr::memrchr(b'\n', &page[..at]).map_or(0, |end| end + 1)));
    starts.into_iter().rev().filter_map(|start| record_at(&page[start..]))
}

/// The longest of `terms`, as a line spells it.
fn needle_of(terms: &[&str]) -> Option<String> {
    let quoted =
        serde_json::to_string(terms.iter().max_by_key(|term| term.len())?.trim_start_matches(RUN_MARK)).ok()?;
    Some(quoted[1..quoted.len() - 1].to_owned())
}

fn open_to_write(session: &Session, part: &str) -> io::Result<File> {
    open_private(&session.part(part)?, OpenOptions::new().read(true).write(true).create(true))
}

fn enter_in_filter(session: &Session, ring: &File, page: usize) -> io::Result<()> {
    let (filter, mut rows) = (open_to_write(session, FILTER)?, vec![0; ROW_BYTES << ROW_BITS]);
    filter.read_at(&mut rows, 0)?;
    let (column, bit) = (page % PAGES / 8, 1 << (page % 8));
    rows.chunks_mut(ROW_BYTES).for_each(|row| row[column] &= !bit);
    for record in read_page(ring, page, PAGE_BYTES)?.split_inclusive(|byte| *byte == b'\n').filter_map(record_at) {
        let runs = record.runs.iter().flat_map(|name| rows_of(&run_term(name)));
        record.terms().flat_map(rows_of).chain(runs).for_each(|row| rows[row + column] |= bit);
    }
    filter.write_all_at(&rows, 0)
}

impl Index {
    pub fn add(session: &Session, deed: Deed) -> io::Result<()> {
        let record = Record::of(deed);
        let mut line = serde_json::to_vec(&record)?;
        // The NUL ends the page, whose earlier round lies behind it.
        line.extend(b"\n\0");
        if line.len() > PAGE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        session.update(HEAD, |head: &mut Head| {
            let ring = open_to_write(session, RING)?;
            if head.used + line.len() > PAGE_BYTES {
                enter_in_filter(session, &ring, head.full)?;
                (head.full, head.used) = (head.full + 1, 0);
            }
            ring.write_all_at(&line, offset_of(head.full) + head.used as u64)?;
            head.used += line.len() - 1;
            let is_edit = record.runs.is_empty() && record.files.iter().any(|file| file.is_written);
            if is_edit && record.call.outcome == Outcome::Succeeded {
                head.last_write = Some(record.call.time);
            }
            Ok(())
        })?
    }

    /// Of the sessions in `folder`, only those that last recorded a call keep their index, within `limit` bytes.
    pub fn prune(folder: &Path, limit: u64) {
        let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let rings = files.filter(|path| path.extension() == Some(RING.as_ref()));
        let mut rings = Vec::from_iter(rings.filter_map(|path| Some((path.metadata().ok()?, path))));
        rings.sort_by_key(|(file, _)| Reverse(file.modified().ok()));
        let mut total = 0;
        for (file, path) in rings {
            total += file.len() + path.with_extension(FILTER).metadata().map_or(0, |filter| filter.len());
            if total > limit {
                [HEAD, FILTER, RING].iter().for_each(|part| drop(fs::remove_file(path.with_extension(part))));
            }
        }
    }

    /// `foreign` names the session, if it is not the one that makes the claim.
    pub fn open(session: &Session, foreign: Option<String>) -> io::Result<Index> {
        let head: Head = session.read(HEAD)?;
        let [ring, filter] = [RING, FILTER].map(|part| if_present(session.part(part).and_then(File::open)));
        let (ring, filter) = (ring?, filter?);
        let open_page = ring.as_ref().map(|ring| read_page(ring, head.full, head.used)).transpose()?;
        Ok(Index { head, ring, filter, open_page: open_page.unwrap_or_default(), foreign })
    }

    /// When a file tool last changed a file.
    pub(super) fn last_write(&self) -> Option<Timestamp> {
        self.head.last_write
    }

    /// What `pick` makes of the newest record that it takes. It may take only one that has all the terms of a group.
    pub(super) fn newest<T>(&self, groups: &[Vec<&str>], pick: impl Fn(&Record) -> Option<T>) -> Option<T> {
        let needles = Vec::from_iter(groups.iter().filter_map(|terms| needle_of(terms)));
        let search = |page: &[u8]| records_with(page, &needles).find_map(|record| pick(&record));
        let in_full_pages = || {
            let (ring, filter) = self.ring.as_ref().zip(self.filter.as_ref())?;
            let pages =
                groups.iter().map(|terms| pages_with(filter, terms)).reduce(|a, b| combine(a, b, |a, b| a | b))?;
            let kept = (self.head.full.saturating_sub(PAGES - 1)..self.head.full).rev();
            let mut likely = kept.filter(|page| pages[page % PAGES / 8] & (1 << (page % 8)) != 0);
            likely.find_map(|page| search(&read_page(ring, page, PAGE_BYTES).ok()?))
        };
        search(&self.open_page).or_else(in_full_pages)
    }
}

fn combine(a: Row, b: Row, bits: fn(u8, u8) -> u8) -> Row {
    std::array::from_fn(|at| bits(a[at], b[at]))
}

fn pages_with(filter: &File, terms: &[&str]) -> Row {
    let mut pages = [u8::MAX; ROW_BYTES];
    for offset in terms.iter().flat_map(|term| rows_of(term)) {
        let mut row = [0; ROW_BYTES];
        // A row that cannot be read names no page, and the claim stays unverified.
        filter.read_exact_at(&mut row, offset as u64).ok();
        pages = combine(pages, row, |a, b| a & b);
        if pages == [0; ROW_BYTES] {
            break;
        }
    }
    pages
}
