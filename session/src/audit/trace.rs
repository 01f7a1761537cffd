//! What the agent has done since its last audit: a file of lines for each audit, removed once it has been reviewed.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::store::Store;
use crate::files::if_present;
use crate::task::{MAX_PROMPT_BYTES, abridged};

const MAX_ENTRY_BYTES: usize = 2400;
/// Enough for a command, or the start and the end of an output.
const MIN_ENTRY_BYTES: usize = 160;
/// A fence, and the mark of a cut.
const ENTRY_OVERHEAD: usize = 48;
/// Of one audit's files together.
const MAX_READ_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The user's.
    Prompt,
    /// An agent's prompt to its subagent.
    Delegation,
    Call,
    Result,
    Failure,
    Contradiction,
    /// What the agent says as it ends its turn.
    Statement,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub kind: Kind,
    pub text: String,
}

impl Kind {
    pub(super) fn is_anomaly(self) -> bool {
        matches!(self, Kind::Failure | Kind::Contradiction)
    }

    pub(super) fn tag(self) -> &'static str {
        match self {
            Kind::Prompt => "prompt",
            Kind::Delegation => "delegation",
            Kind::Call => "call",
            Kind::Result => "result",
            Kind::Failure => "failure",
            Kind::Contradiction => "contradiction",
            Kind::Statement => "statement",
        }
    }
}

impl Entry {
    /// `masked` is cut to its two ends.
    pub fn new(kind: Kind, masked: &str) -> Entry {
        let limit = if kind == Kind::Prompt { MAX_PROMPT_BYTES } else { MAX_ENTRY_BYTES };
        // With room for the mark of a cut, so that a text is not cut twice.
        let limit = if masked.len() > limit { limit - ENTRY_OVERHEAD } else { limit };
        Entry { kind, text: abridged(masked, limit) }
    }
}

/// As much of a trace as fits a limit.
#[derive(Default)]
pub(super) struct Excerpt {
    pub entries: Vec<Entry>,
    pub is_partial: bool,
}

impl Excerpt {
    /// Entries are shortened first. If that is not enough, results are left out, and then the middle.
    pub fn of(mut entries: Vec<Entry>, limit: usize) -> Excerpt {
        let size = |entries: &[Entry], each: usize| {
            entries.iter().map(|entry| entry.text.len().min(each) + ENTRY_OVERHEAD).sum::<usize>()
        };
        let (most, before) = (limit / (MIN_ENTRY_BYTES + ENTRY_OVERHEAD), entries.len());
        if size(&entries, MIN_ENTRY_BYTES) > limit {
            entries.retain(|entry| entry.kind != Kind::Result);
        }
        if size(&entries, MIN_ENTRY_BYTES) > limit {
            entries.drain(most / 4..entries.len() - (most - most / 4));
        }
        let mut lengths = std::iter::successors(Some(2 * MAX_ENTRY_BYTES), |length| Some(length * 3 / 4));
        let each =
            lengths.find(|&each| each <= MIN_ENTRY_BYTES || size(&entries, each) <= limit).unwrap_or(MIN_ENTRY_BYTES);
        entries.iter_mut().for_each(|entry| entry.text = abridged(&entry.text, each));
        Excerpt { is_partial: entries.len() < before, entries }
    }
}

fn name(sequence: u64) -> String {
    format!("trace.{sequence}")
}

impl Store {
    pub(super) fn trace(&self, sequence: u64, entries: &[Entry]) -> io::Result<()> {
        let mut lines = Vec::new();
        for entry in entries {
            // Before the entry, so that half a line from a crash does not swallow it.
            lines.push(b'\n');
            serde_json::to_writer(&mut lines, &Entry::new(entry.kind, &entry.text))?;
        }
        self.append(&name(sequence), &lines)
    }

    pub(super) fn has_trace(&self, sequence: u64) -> io::Result<bool> {
        Ok(self.length(&name(sequence))? > 0)
    }

    /// The latest entries of these audits, and whether earlier ones were left unread.
    pub(super) fn read_trace(&self, sequences: RangeInclusive<u64>) -> io::Result<(Vec<Entry>, bool)> {
        let (mut lines, mut is_partial) = (Vec::new(), false);
        for sequence in sequences.rev() {
            let Some(mut file) = if_present(File::open(self.path(&name(sequence))))? else { continue };
            let skipped = file.metadata()?.len().saturating_sub(MAX_READ_BYTES.saturating_sub(lines.len() as u64));
            let mut earlier = Vec::new();
            file.seek(SeekFrom::Start(skipped)).and_then(|_| file.read_to_end(&mut earlier))?;
            lines.splice(..0, earlier);
            is_partial |= skipped > 0;
        }
        let entries = lines.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
        Ok((entries.collect(), is_partial))
    }

    pub(super) fn forget_trace(&self, sequences: RangeInclusive<u64>) {
        for sequence in sequences {
            fs::remove_file(self.path(&name(sequence))).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trace(calls: usize) -> Vec<Entry> {
        let entry = |kind, at: usize| Entry::new(kind, &format!("{at} {}", "é".repeat(5000)));
        (0..calls).flat_map(|at| [entry(Kind::Call, at), entry(Kind::Result, at)]).collect()
    }

    #[test]
    fn an_excerpt_is_bounded_and_gives_up_calls_last() {
        for (calls, kept_calls, is_partial) in [(3, 3, false), (90, 90, false), (150, 150, true), (3000, 192, true)] {
            let excerpt = Excerpt::of(trace(calls), 40_000);
            let kept: Vec<_> = excerpt.entries.iter().filter(|entry| entry.kind == Kind::Call).collect();
            assert!(excerpt.entries.iter().map(|entry| entry.text.len()).sum::<usize>() <= 40_000);
            assert_eq!((kept.len(), excerpt.is_partial), (kept_calls, is_partial));
            assert!(
                kept[0].text.starts_with("0 ") && kept[kept.len() - 1].text.starts_with(&format!("{} ", calls - 1))
            );
        }
    }
}
