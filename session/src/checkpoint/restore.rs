//! Going back: to a checkpoint, or to what Git has.

use schemars::JsonSchema;
use serde::Serialize;

use super::committed::Committed;
use super::inventory::{Inventory, Node};
use super::plan::{Goal, Plan, Protected, Why};
use super::{Checkpoint, Checkpoints, Occasion, Reason, Turn, apply};
use crate::git::status::shorten;
use crate::git::{Error, Result, name};

#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// The latest checkpoint, or HEAD if there is none.
    Latest,
    /// A checkpoint's id, or its commit.
    Named(&'a str),
    Head,
    Index,
}

pub struct Request<'a> {
    pub source: Source<'a>,
    /// Empty for everything.
    pub paths: &'a [Vec<u8>],
    pub protected: Protected<'a>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Restoration {
    /// `checkpoint`, `HEAD` or `index`.
    pub source: &'static str,
    pub checkpoint: Option<Checkpoint>,
    /// Restoring this one reverses the restore. Null if no file was to change.
    pub undo: Option<Checkpoint>,
    /// A folder's path ends in a slash.
    pub restored: Vec<String>,
    pub removed: Vec<String>,
    /// What was left as it is.
    pub kept: Vec<Kept>,
    /// A list was cut short.
    pub truncated: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Kept {
    pub path: String,
    pub why: Why,
    pub message: String,
}

pub struct Preview {
    pub restoration: Restoration,
    /// Every path that would be written or removed.
    pub changes: Vec<Vec<u8>>,
}

struct Prepared {
    source: &'static str,
    checkpoint: Option<Checkpoint>,
    now: Inventory,
    plan: Plan,
}

impl Checkpoints<'_> {
    /// What [`restore`](Self::restore) would do.
    pub fn preview(&self, request: &Request) -> Result<Preview> {
        self.in_turn(|turn| {
            let now = Inventory::of(&self.snapshot(turn)?);
            let prepared = self.prepare(turn, request, now)?;
            let changes = prepared.plan.write.keys().chain(prepared.plan.remove.keys()).cloned().collect();
            Ok(Preview { restoration: prepared.report(None, Vec::new()), changes })
        })
    }

    /// First takes the checkpoint that undoes it, in the name of `tool`.
    pub fn restore(&self, request: &Request, tool: &str) -> Result<Restoration> {
        self.in_turn(|turn| {
            let snapshot = self.snapshot(turn)?;
            let mut prepared = self.prepare(turn, request, Inventory::of(&snapshot))?;
            let number = prepared.checkpoint.as_ref().map(|it| format!(" {}", it.id)).unwrap_or_default();
            let summary = format!("restore of {}{number}", prepared.source);
            let undo = turn
                .commit(&snapshot, Occasion { reason: Reason::Restore, tool: tool.into(), summary, call_id: None })?;
            let mut snags = Vec::new();
            for (path, snag) in apply::apply(&self.git, &turn.contents.keys(), &prepared.plan, &prepared.now)? {
                prepared.plan.write.remove(&path);
                prepared.plan.remove.remove(&path);
                let (why, message) = snag.explain();
                snags.push(Kept { path: name::show(&path), why, message });
            }
            Ok(prepared.report(Some(undo), snags))
        })
    }

    fn prepare(&self, turn: &Turn, request: &Request, now: Inventory) -> Result<Prepared> {
        let (git, Request { source, paths, protected }) = (&self.git, request);
        let found = match source {
            Source::Latest => turn.history.latest()?,
            Source::Named(name) => Some(turn.history.find(name)?),
            Source::Head | Source::Index => None,
        };
        let committed =
            Committed { git, layout: turn.surveys.outermost().layout(), contents: turn.contents, now: &now };
        let (source, (then, kept)) = match (&found, source) {
            (Some(found), _) => ("checkpoint", (Inventory::at(git, found)?, Default::default())),
            (None, Source::Index) => ("index", committed.inventory(false, paths)?),
            (None, _) if git.resolve("HEAD")?.is_some() => ("HEAD", committed.inventory(true, paths)?),
            (None, Source::Head) => return Err(Error::Refused("the repository has no commit yet".into())),
            (None, _) => return Err(Error::Refused("there is no checkpoint and no commit to go back to".into())),
        };
        let is_known = |path: &&Vec<u8>| {
            let has =
                |inventory: &Inventory| inventory.nodes.contains_key(*path) || inventory.leaves_out(path).is_some();
            path.is_empty() || has(&now) || has(&then) || kept.keys().any(|kept: &Vec<u8>| name::is_within(kept, path))
        };
        if let Some(unknown) = paths.iter().find(|path| !is_known(path)) {
            return Err(Error::Refused(format!("neither the worktree nor the {source} has {}", name::show(unknown))));
        }
        let mut plan = Goal { now: &now, then: &then, paths, removes: found.is_some(), protected }.plan()?;
        plan.kept.extend(kept);
        // Whoever names a file expects to hear why nothing became of it.
        let left_out = |path: &Vec<u8>| Some((path.clone(), now.leaves_out(path).or(then.leaves_out(path))?));
        plan.kept.extend(paths.iter().filter_map(left_out));
        Ok(Prepared { source, checkpoint: found.map(|found| found.checkpoint), now, plan })
    }
}

impl Prepared {
    fn report(self, undo: Option<Checkpoint>, mut kept: Vec<Kept>) -> Restoration {
        let Prepared { source, checkpoint, plan, .. } = self;
        let show = |(path, node): (&Vec<u8>, &Node)| name::show(&[path, &b"/"[..node.is_folder().into()]].concat());
        kept.extend(plan.kept.iter().map(|(path, &why)| Kept {
            path: name::show(path),
            why,
            message: why.text().into(),
        }));
        let (restored, removed) = (plan.write.iter().map(show).collect(), plan.remove.iter().map(show).collect());
        Restoration { source, checkpoint, undo, restored, removed, kept, truncated: false }
    }
}

impl Restoration {
    /// For a model, whose context is limited.
    pub fn shortened(mut self) -> Restoration {
        self.truncated = shorten(&mut self.restored) | shorten(&mut self.removed) | shorten(&mut self.kept);
        self
    }
}
