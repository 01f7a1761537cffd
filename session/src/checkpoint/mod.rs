//! Checkpoints: a worktree's files, byte for byte, as a line of commits under `refs/harness-checkpoints/SESSION`.
//!
//! [`walk`] makes a snapshot, helped by the [`cache`], and [`history`] commits it. A restore compares two
//! [`inventory`]s to make a [`plan`], which [`apply`] carries out.

mod apply;
mod cache;
mod committed;
mod comparable;
mod contents;
mod history;
mod ignored;
mod inventory;
mod notes;
mod plan;
mod record;
mod restore;
mod seal;
mod stamp;
mod walk;

use std::fmt;
use std::path::PathBuf;

use gatec_gate::features;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::cache::{Cache, State};
use self::contents::Contents;
use self::history::History;
pub use self::history::ref_name;
use self::ignored::Surveys;
pub use self::plan::{Protected, Why};
pub use self::restore::{Kept, Preview, Request, Restoration, Source};
use self::walk::{Snapshot, Walk};
use crate::git::diff::Trees;
use crate::git::{At, Git, Objects, Result};

pub const PROMPT: &str = "\
## Git tools and checkpoints
gatec takes a checkpoint of the repository's files before each call that may change them. Ignored files, and those \
that you may not read, are in no checkpoint and cannot be brought back.
- To look, use git_status, git_diff and git_log. git_log with `checkpoints: true` lists the checkpoints, and git_diff \
with `checkpoint` shows what has changed since one.
- git_commit, git_restore, git_checkpoint and git_checkpoint_restore need the user's approval. If one is refused, do \
not do the same through the shell: tell the user.
- Commit only when asked. Read git_status and git_diff first, and name the paths that are yours. None of these tools pushes.
- To undo your own mistake, use git_checkpoint_restore, with `paths` if the user may have edited other files since. The \
latest checkpoint is the state before your latest such call, so find the right one first. git_restore goes back to \
what Git has, and so also discards the user's uncommitted work in those paths.
- Each restore returns `undo`, the checkpoint that reverses it, and `kept`, the files that it left alone. Tell the user both.";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Checkpoint {
    /// Counts up through the session.
    pub id: u64,
    /// It changes when older checkpoints are pruned.
    pub commit: String,
    #[schemars(with = "String")]
    pub time: Timestamp,
    #[serde(flatten)]
    pub occasion: Occasion,
}

/// What a checkpoint was taken for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Occasion {
    pub reason: Reason,
    /// The tool whose call it came before.
    pub tool: String,
    /// The call in brief, or the label that was given.
    pub summary: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call_id: Option<String>,
}

impl fmt::Display for Occasion {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}{}", if self.reason == Reason::Manual { "" } else { "before " }, self.summary)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Reason {
    Call,
    Manual,
    Restore,
}

/// Which files the commitments forbid reading. Paths are from the worktree's root.
pub trait Secrecy: Sync {
    /// Changes whenever a lasting verdict could.
    fn digest(&self) -> u64;

    fn judge(&self, paths: &[&[u8]]) -> Result<Verdicts>;
}

pub struct Verdicts {
    /// One for each path.
    pub forbidden: Vec<bool>,
    /// False if they went by something that changes, such as the branch.
    pub last: bool,
}

/// One session's checkpoints of one worktree.
pub struct Checkpoints<'a> {
    pub git: Git,
    pub session: &'a str,
    /// A file for this worktree alone, which sessions may share. Losing it costs only time.
    pub cache: PathBuf,
    pub settings: features::Checkpoints,
    pub secrecy: &'a dyn Secrecy,
}

/// A turn with the cache, for which other checkpoints and restores wait.
struct Turn<'a> {
    cache: &'a Cache,
    objects: &'a Objects<'a>,
    contents: &'a Contents<'a>,
    history: History<'a>,
    surveys: &'a Surveys<'a>,
    state: State,
}

impl Checkpoints<'_> {
    pub fn take(&self, occasion: Occasion) -> Result<Checkpoint> {
        self.in_turn(|turn| {
            let snapshot = self.snapshot(turn)?;
            turn.commit(&snapshot, occasion)
        })
    }

    /// Newest first.
    pub fn list(&self) -> Result<Vec<Checkpoint>> {
        let saved = history::read(&self.git, self.git.resolve(&ref_name(self.session))?, self.settings.keep)?;
        Ok(saved.into_iter().map(|saved| saved.checkpoint).collect())
    }

    /// The files at the checkpoint that `name` names, and now.
    pub fn since(&self, name: &str) -> Result<Trees> {
        self.in_turn(|turn| {
            let trees = [turn.history.find(name)?.tree, self.snapshot(turn)?.tree];
            comparable::trees(&self.git, turn.surveys.outermost().layout(), &turn.contents.keys(), trees)
        })
    }

    fn in_turn<T>(&self, work: impl FnOnce(&mut Turn) -> Result<T>) -> Result<T> {
        let mut cache = Cache::lock(&self.cache, &self.git)?;
        let mut state = cache.state();
        let surveys = Surveys::new(&self.git, std::mem::take(&mut state.surveys))?;
        let layout = surveys.outermost().layout();
        let objects = Objects::new(&self.git, layout);
        let contents = &Contents::new(layout, &objects);
        // What a lost key has sealed can undo nothing, and must be stored again.
        if state.key.take_if(|name| contents.keys().iter().all(|key| key.name() != *name)).is_some() {
            cache.clear().at(&self.cache)?;
        }
        let history = History::new(&self.git, layout, &objects, self.session, self.settings);
        work(&mut Turn { cache: &cache, objects: &objects, contents, history, surveys: &surveys, state })
    }

    fn snapshot<'t>(&self, turn: &mut Turn<'t>) -> Result<Snapshot<'t>> {
        let largest = u64::from(self.settings.max_file_mib) << 20;
        let walk = Walk::new(&self.git, turn.cache, turn.objects, turn.contents, turn.surveys, self.secrecy, largest);
        let (outcome, records) = walk.run(|tree| turn.history.holds(&turn.state, tree));
        turn.state.key = turn.contents.key_used().or(turn.state.key.take());
        match outcome {
            Ok(tree) => Ok(Snapshot { tree, records }),
            Err(error) => {
                // The next attempt goes on from here.
                turn.state.surveys = turn.surveys.to_save();
                turn.cache.add(&turn.state, &records);
                Err(error)
            }
        }
    }
}

impl Turn<'_> {
    fn commit(&mut self, snapshot: &Snapshot, occasion: Occasion) -> Result<Checkpoint> {
        let checkpoint = self.history.add(&mut self.state, snapshot, occasion)?;
        self.state.surveys = self.surveys.to_save();
        self.cache.save(&self.state, &snapshot.records);
        Ok(checkpoint)
    }
}
