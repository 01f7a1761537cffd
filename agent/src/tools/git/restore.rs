//! The Git tools that mark a state of the files, or go back to one.

use gatec_gate::action::{Access, Action};
use gatec_gate::features::Features;
use gatec_session::checkpoint::Reason;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Name, has_checkpoints, in_shell};
use crate::checkpoint::{self, Bounds, Checkpoint, Restoration, Source, Wish, git, paths};
use crate::scene::Scene;
use crate::tools::{Refusal, Tool};

pub struct GitRestore;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RestoreInput {
    /// Files and folders, from the repository's root. `.` is everything.
    paths: Vec<String>,
    /// Where their content comes from: the index by default.
    source: Option<Origin>,
    /// Unstage them, and change no file.
    #[serde(default)]
    staged: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
pub enum Origin {
    #[serde(rename = "index")]
    Index,
    #[serde(rename = "HEAD", alias = "head")]
    Head,
}

impl RestoreInput {
    /// `None` when it only unstages.
    fn wish(&self) -> Result<Option<Wish<'_>>, Refusal> {
        let source = if self.source == Some(Origin::Head) { Source::Head } else { Source::Index };
        match self.staged {
            _ if self.paths.is_empty() => Err("name the `paths` to restore; `.` is everything".into()),
            true if self.source == Some(Origin::Index) => Err("the index cannot be restored from itself".into()),
            true => Ok(None),
            false => Ok(Some(Wish { source, paths: &self.paths, tool: Some(GitRestore::NAME) })),
        }
    }
}

impl Tool for GitRestore {
    const NAME: &str = "git_restore";
    const DESCRIPTION: &str = "Discard the changes to tracked files, or unstage them. It deletes no file, and a checkpoint is \
        taken first. To undo your own edits, prefer git_checkpoint_restore.";
    const MUTATES: bool = true;
    const IS_ON: fn(&Features) -> bool = has_checkpoints;
    type Input = RestoreInput;
    type Output = Restoration;

    fn equivalents(scene: Scene, input: &RestoreInput) -> Result<Vec<Action>, Refusal> {
        let option = match input.source {
            _ if input.staged => Some("--staged"),
            Some(Origin::Head) => Some("--source=HEAD"),
            _ => None,
        };
        let writes = input.wish()?.map(|wish| writes(scene, wish)).transpose()?.flatten();
        let command = in_shell(scene, &Vec::from_iter(["git", "restore"].into_iter().chain(option)), &input.paths)?;
        Ok([command].into_iter().chain(writes).collect())
    }

    fn run(scene: Scene, input: RestoreInput) -> Result<Restoration, Refusal> {
        let done = match input.wish()? {
            Some(wish) => wish.grant(scene)?,
            None => {
                let restored = git(scene)?.unstage(&paths(scene, &input.paths)?)?;
                Restoration { source: "HEAD", restored, ..Restoration::default() }
            }
        };
        Ok(done.shortened())
    }
}

/// The file tool that would change the same paths.
fn writes(scene: Scene, wish: Wish) -> Result<Option<Action>, Refusal> {
    let changes = wish.preview(scene)?.changes;
    Ok((!changes.is_empty()).then(|| Bounds::of(scene).file_action(Access::Write, &changes)))
}

pub struct GitCheckpoint;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CheckpointInput {
    /// What to remember it by.
    #[serde(alias = "message")]
    label: Option<String>,
}

impl Tool for GitCheckpoint {
    const NAME: &str = "git_checkpoint";
    const DESCRIPTION: &str = "Take a checkpoint of the repository's files now, to mark a state worth returning to. It \
        commits and stages nothing.";
    const MUTATES: bool = true;
    const IS_ON: fn(&Features) -> bool = has_checkpoints;
    type Input = CheckpointInput;
    type Output = Checkpoint;

    fn run(scene: Scene, input: CheckpointInput) -> Result<Checkpoint, Refusal> {
        Ok(checkpoint::take(scene, Reason::Manual, Self::NAME, input.label.as_deref().unwrap_or(Self::NAME))?)
    }
}

pub struct GitCheckpointRestore;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CheckpointRestoreInput {
    /// By default the latest. If the session has none, tracked files go back to HEAD and nothing is deleted.
    #[serde(alias = "id")]
    #[schemars(with = "Option<u64>")]
    checkpoint: Option<Name>,
    /// Only these files and folders, from the repository's root.
    paths: Vec<String>,
}

impl CheckpointRestoreInput {
    fn with_wish<T>(&self, work: impl FnOnce(Wish) -> T) -> T {
        let name = self.checkpoint.as_ref().map(Name::text);
        let source = name.as_deref().map_or(Source::Latest, Source::Named);
        work(Wish { source, paths: &self.paths, tool: Some(GitCheckpointRestore::NAME) })
    }
}

impl Tool for GitCheckpointRestore {
    const NAME: &str = "git_checkpoint_restore";
    const DESCRIPTION: &str = "Put the files back as they were at a checkpoint, and remove those made since. It first takes \
        the checkpoint that undoes it. HEAD, the index and ignored files stay as they are.";
    const MUTATES: bool = true;
    const IS_ON: fn(&Features) -> bool = has_checkpoints;
    type Input = CheckpointRestoreInput;
    type Output = Restoration;

    fn equivalents(scene: Scene, input: &CheckpointRestoreInput) -> Result<Vec<Action>, Refusal> {
        Ok(input.with_wish(|wish| writes(scene, wish))?.into_iter().collect())
    }

    fn run(scene: Scene, input: CheckpointRestoreInput) -> Result<Restoration, Refusal> {
        Ok(input.with_wish(|wish| wish.grant(scene))?.shortened())
    }
}
