//! The Git tools. The doc comments of their inputs and outputs are what the model reads.

mod commit;
mod look;
mod restore;

use gatec_gate::action::Action;
use gatec_gate::features::Features;
use serde::Deserialize;

pub use self::commit::GitCommit;
pub use self::look::{GitDiff, GitLog, GitStatus};
pub use self::restore::{GitCheckpoint, GitCheckpointRestore, GitRestore};
use super::Refusal;
use crate::checkpoint::{Bounds, paths};
use crate::scene::Scene;

fn has_checkpoints(features: &Features) -> bool {
    features.checkpoints.is_some()
}

fn in_shell(scene: Scene, words: &[&str], given: &[String]) -> Result<Action, Refusal> {
    Ok(Bounds::of(scene).shell_action(words, &paths(scene, given)?))
}

/// A checkpoint's id, or its commit. A schema offers only the id, since not every model's service takes a choice of types.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a checkpoint is named by its id, or by its commit")]
enum Name {
    Id(u64),
    Commit(String),
}

impl Name {
    fn text(&self) -> String {
        match self {
            Name::Id(id) => id.to_string(),
            Name::Commit(commit) => commit.clone(),
        }
    }
}
