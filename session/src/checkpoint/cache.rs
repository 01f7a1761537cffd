//! What the last snapshots of a worktree found. Its lock gives checkpoints and restores their turns.
//!
//! The file is a run of frames, each with a key and a checksum, and a later one replaces an earlier. So a snapshot
//! appends only the folders that have changed, and what a crash has torn is merely missing.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};
use zerocopy::little_endian::U64;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::history::Tip;
use super::ignored::Survey;
use super::record::Record;
use crate::files::open_private;
use crate::git::{At, Git, Result};

/// Seeds the checksums, so that frames of another version count as damaged.
const VERSION: u64 = 2;
/// No folder has this path.
const STATE: &[u8] = b"/";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct State {
    /// By the path of each repository in the worktree.
    pub surveys: BTreeMap<String, Survey>,
    /// The latest checkpoint of each recent session, newest first.
    pub tips: Vec<Tip>,
    /// When old sessions' checkpoints were last removed, in seconds.
    pub swept: i64,
    /// The name of the key that has sealed some of the files.
    pub key: Option<String>,
}

/// The key and the value follow it.
#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Frame {
    key_length: U64,
    value_length: U64,
    checksum: U64,
}

pub(super) struct Cache {
    file: File,
    /// Up to the last whole frame.
    bytes: Vec<u8>,
    /// Each value and its checksum, by the hash of its key.
    values: foldhash::HashMap<u64, (Range<usize>, u64)>,
}

impl Cache {
    pub fn lock(path: &Path, git: &Git) -> Result<Cache> {
        let mut file = open_private(path, OpenOptions::new().read(true).write(true).create(true)).at(path)?;
        while let Err(error) = file.try_lock() {
            match error {
                TryLockError::WouldBlock => git.check_time().map(|()| std::thread::sleep(Duration::from_millis(1)))?,
                TryLockError::Error(error) => return Err(error).at(path),
            }
        }
        let (mut bytes, mut values, mut end) = (Vec::new(), foldhash::HashMap::default(), 0);
        file.read_to_end(&mut bytes).at(path)?;
        let next = |start: usize| {
            let (frame, rest) = Frame::read_from_prefix(&bytes[start..]).ok()?;
            let (key, rest) = rest.split_at_checked(frame.key_length.get().try_into().ok()?)?;
            let value = rest.get(..frame.value_length.get().try_into().ok()?)?;
            let at = bytes.len() - rest.len();
            Some((xxh3_64(key), at..at + value.len(), frame.checksum.get()))
        };
        while let Some((key, value, checksum)) = next(end) {
            end = value.end;
            values.insert(key, (value, checksum));
        }
        if end < bytes.len() {
            file.set_len(end as u64).at(path)?;
            bytes.truncate(end);
        }
        Ok(Cache { file, bytes, values })
    }

    pub fn clear(&mut self) -> io::Result<()> {
        self.bytes.clear();
        self.values.clear();
        self.file.set_len(0)
    }

    /// Empty if there is none.
    pub fn record(&self, path: &[u8]) -> &[u8] {
        let found = self.values.get(&xxh3_64(path)).map(|(value, sum)| (&self.bytes[value.clone()], *sum));
        found.filter(|(value, sum)| checksum(path, value) == *sum).map_or(&[], |(value, _)| value)
    }

    /// Roughly how many files it knows.
    pub fn extent(&self) -> usize {
        self.values.values().map(|(value, _)| value.len()).sum::<usize>() / 64
    }

    pub fn state(&self) -> State {
        serde_json::from_slice(self.record(STATE)).unwrap_or_default()
    }

    /// `records` are those of a whole snapshot, so all others can go.
    pub fn save(&self, state: &State, records: &[Record]) {
        let live: usize = records.iter().map(|it| size_of::<Frame>() + it.path.len() + it.bytes.len()).sum();
        if self.bytes.len() < live + live / 8 + (48 << 10) {
            return self.add(state, records);
        }
        // Written over the old bytes: replacing or emptying a file makes ext4 wait for the disk.
        let bytes = frames(state, records.iter(), live);
        self.file.write_all_at(&bytes, 0).and_then(|()| self.file.set_len(bytes.len() as u64)).ok();
    }

    pub fn add(&self, state: &State, records: &[Record]) {
        let new = records.iter().filter(|record| matches!(record.bytes, Cow::Owned(_)));
        self.file.write_all_at(&frames(state, new, 0), self.bytes.len() as u64).ok();
    }
}

fn frames<'r>(state: &State, records: impl Iterator<Item = &'r Record<'r>>, room: usize) -> Vec<u8> {
    let state = serde_json::to_vec(state).unwrap_or_default();
    let mut bytes = Vec::with_capacity(room + state.len() + 4096);
    let mut add = |key: &[u8], value: &[u8]| {
        let [key_length, value_length] = [key, value].map(|part| (part.len() as u64).into());
        let frame = Frame { key_length, value_length, checksum: checksum(key, value).into() };
        [frame.as_bytes(), key, value].iter().for_each(|part| bytes.extend_from_slice(part));
    };
    add(STATE, &state);
    records.for_each(|record| add(&record.path, &record.bytes));
    bytes
}

fn checksum(key: &[u8], value: &[u8]) -> u64 {
    xxh3_64(value) ^ xxh3_64_with_seed(key, VERSION)
}
