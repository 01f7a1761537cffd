//! A session's line of commits. Each message is a subject for people, and a line of JSON.

use std::fmt::Write;

use gatec_gate::features;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::cache::State;
use super::notes::Notes;
use super::walk::Snapshot;
use super::{Checkpoint, Occasion};
use crate::git::{Error, Git, Id, Kind, Layout, Objects, Refs, Result, fields, text};

const PREFIX: &str = "refs/harness-checkpoints/";
const EMAIL: &str = "<checkpoints@gatec.invalid>";
const DAY: i64 = 24 * 60 * 60;
const REMEMBERED_TIPS: usize = 8;

/// The session's ref. What a ref's name cannot hold is percent-encoded.
pub fn ref_name(session: &str) -> String {
    const LONGEST: usize = 200;
    let dots_pass =
        !(session.starts_with('.') || session.ends_with('.') || session.ends_with(".lock") || session.contains(".."));
    let mut name = String::new();
    for byte in session.bytes() {
        match byte.is_ascii_alphanumeric() || b"-_".contains(&byte) || (byte == b'.' && dots_pass) {
            true => name.push(byte.into()),
            false => write!(name, "%{byte:02X}").expect("a string takes any text"),
        }
    }
    if name.is_empty() || name.len() > LONGEST {
        name = format!("{}+{:032x}", &name[..name.len().min(64)], xxh3_128(session.as_bytes()));
    }
    [PREFIX, &name].concat()
}

#[derive(Clone, Serialize, Deserialize)]
struct Message {
    id: u64,
    time: Timestamp,
    #[serde(flatten)]
    occasion: Occasion,
    /// Absent when they are those of the checkpoint before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    notes: Option<Notes>,
}

pub(super) struct Saved {
    pub checkpoint: Checkpoint,
    pub tree: Id,
    notes: Option<Notes>,
}

/// The checkpoint that a restore goes back to.
pub(super) struct Found {
    pub checkpoint: Checkpoint,
    pub tree: Id,
    pub notes: Notes,
}

/// What adding to a line needs to know of it, so that it need not be read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Tip {
    name: String,
    commit: Option<Id>,
    tree: Option<Id>,
    id: u64,
    length: u32,
    /// A digest of its notes.
    notes: u64,
}

/// The newest `count` checkpoints, newest first. A commit that another program has put there ends the line.
pub(super) fn read(git: &Git, tip: Option<Id>, count: u32) -> Result<Vec<Saved>> {
    let Some(tip) = tip else { return Ok(Vec::new()) };
    let count = format!("--max-count={}", count.min(i32::MAX as u32));
    let output = git.run(&["log", "-z", "--encoding=UTF-8", "--format=%H%x00%T%x00%b", &count, &tip.to_string()])?;
    let saved = |[commit, tree, body]: &[&[u8]; 3]| {
        let Message { id, time, occasion, notes } = serde_json::from_slice(body).ok()?;
        Some(Saved {
            checkpoint: Checkpoint { id, commit: text(commit), time, occasion },
            tree: Id::from_hex(tree)?,
            notes,
        })
    };
    Ok(Vec::from_iter(fields(&output)).as_chunks().0.iter().map_while(saved).collect())
}

pub(super) struct History<'a> {
    refs: Refs<'a>,
    objects: &'a Objects<'a>,
    name: String,
    settings: features::Checkpoints,
}

impl<'a> History<'a> {
    pub fn new(
        git: &'a Git,
        layout: &'a Layout,
        objects: &'a Objects,
        session: &str,
        settings: features::Checkpoints,
    ) -> History<'a> {
        History { refs: Refs { git, layout }, objects, name: ref_name(session), settings }
    }

    fn all(&self) -> Result<Vec<Saved>> {
        read(self.refs.git, self.refs.read(&self.name)?, u32::MAX)
    }

    pub fn latest(&self) -> Result<Option<Found>> {
        self.first(|_| true)
    }

    /// By its id, or the start of its commit's name.
    pub fn find(&self, name: &str) -> Result<Found> {
        let is_it = |it: &Checkpoint| name.parse() == Ok(it.id) || (name.len() >= 7 && it.commit.starts_with(name));
        let missing = || Error::Refused(format!("this session has no checkpoint `{name}`; it may have been pruned"));
        self.first(is_it)?.ok_or_else(missing)
    }

    fn first(&self, is_it: impl Fn(&Checkpoint) -> bool) -> Result<Option<Found>> {
        let mut line = self.all()?.into_iter().skip_while(|saved| !is_it(&saved.checkpoint));
        let Some(Saved { checkpoint, tree, notes }) = line.next() else { return Ok(None) };
        let damaged = || Error::Refused(format!("checkpoint {} is damaged", checkpoint.id));
        let notes = notes.or_else(|| line.find_map(|earlier| earlier.notes)).ok_or_else(damaged)?;
        Ok(Some(Found { checkpoint, tree, notes }))
    }

    /// A line whose last commit is lost cannot go on.
    fn sound(&self, commit: Option<Id>) -> Option<Id> {
        commit.filter(|commit| !self.objects.have_lost(commit))
    }

    /// Whether some session's latest checkpoint still has `tree`.
    pub fn holds(&self, state: &State, tree: Id) -> bool {
        let mut tips = state.tips.iter().filter(|tip| tip.tree == Some(tree));
        tips.any(|tip| self.refs.read(&tip.name).is_ok_and(|commit| self.sound(commit) == tip.commit))
    }

    pub fn add(&self, state: &mut State, snapshot: &Snapshot, occasion: Occasion) -> Result<Checkpoint> {
        let (notes, time) = (Notes::of(snapshot), Timestamp::now());
        let digest = xxh3_64(&serde_json::to_vec(&notes).unwrap_or_default());
        loop {
            let old = self.refs.read(&self.name)?;
            let parent = self.sound(old);
            let known = state.tips.iter().find(|tip| tip.name == self.name && tip.commit == parent);
            let mut tip = known.cloned().map_or_else(|| self.tip(parent), Ok)?;
            // Pruning rewrites the line, so it waits until that removes several.
            if tip.length >= self.settings.keep + self.settings.keep / 4 {
                tip = self.shortened()?;
            }
            let notes = (tip.notes != digest).then(|| notes.clone());
            let message = Message { id: tip.id + 1, time, occasion: occasion.clone(), notes };
            let commit = self.extend(&mut tip, snapshot.tree, &message)?;
            if self.refs.advance(&self.name, old, commit)? {
                state.tips.retain(|tip| tip.name != self.name);
                state.tips.insert(0, Tip { name: self.name.clone(), notes: digest, ..tip });
                state.tips.truncate(REMEMBERED_TIPS);
                if (old.is_none() || time.as_second() - state.swept > DAY) && self.sweep(time).is_ok() {
                    state.swept = time.as_second();
                }
                return Ok(Checkpoint { id: message.id, commit: commit.to_string(), time, occasion });
            }
            self.refs.git.check_time()?;
        }
    }

    fn tip(&self, commit: Option<Id>) -> Result<Tip> {
        let line = if commit.is_some() { self.all()? } else { Vec::new() };
        let tip = |last: &Saved| Tip { commit, id: last.checkpoint.id, length: line.len() as u32, ..Tip::default() };
        Ok(line.first().map(tip).unwrap_or_default())
    }

    /// A new line of the checkpoints that stay when one more is added.
    fn shortened(&self) -> Result<Tip> {
        let mut line = self.all()?;
        let pruned = line.split_off(line.len().min(self.settings.keep as usize - 1));
        let (mut tip, mut inherited) = (Tip::default(), pruned.into_iter().find_map(|saved| saved.notes));
        for Saved { checkpoint: Checkpoint { id, time, occasion, .. }, tree, notes } in line.into_iter().rev() {
            self.extend(&mut tip, tree, &Message { id, time, occasion, notes: notes.or(inherited.take()) })?;
        }
        Ok(tip)
    }

    fn extend(&self, tip: &mut Tip, tree: Id, message: &Message) -> Result<Id> {
        let parent = tip.commit.map(|parent| format!("parent {parent}\n")).unwrap_or_default();
        let signature = format!("gatec {EMAIL} {} +0000", message.time.as_second());
        let subject = format!("Checkpoint {}: {}", message.id, message.occasion).replace(char::is_control, " ");
        let json = serde_json::to_string(message).expect("a message is plain data");
        let content =
            format!("tree {tree}\n{parent}author {signature}\ncommitter {signature}\n\n{subject}\n\n{json}\n");
        let commit = self.objects.write(Kind::Commit, content.as_bytes())?;
        (tip.commit, tip.tree, tip.id, tip.length) = (Some(commit), Some(tree), message.id, tip.length + 1);
        Ok(commit)
    }

    /// Removes the refs of the sessions that have long taken no checkpoint.
    fn sweep(&self, now: Timestamp) -> Result<()> {
        let git = self.refs.git;
        let format = "--format=%(refname) %(objectname) %(committerdate:unix) %(committeremail)";
        let mut orders = String::new();
        for line in text(&git.run(&["for-each-ref", format, PREFIX])?).lines() {
            if let [name, commit, time, EMAIL] = Vec::from_iter(line.split(' '))[..]
                && time.parse().is_ok_and(|time: i64| now.as_second() - time > i64::from(self.settings.keep_days) * DAY)
            {
                writeln!(orders, "delete {name} {commit}").expect("a string takes any text");
            }
        }
        if !orders.is_empty() {
            git.start(&mut git.command(&["update-ref", "--no-deref", "--stdin"])?)?.output(orders.as_bytes())?;
        }
        Ok(())
    }
}
