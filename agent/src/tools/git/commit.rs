//! `git_commit`.

use gatec_gate::action::{Access, Action};
use gatec_gate::features::Features;
use gatec_session::checkpoint::Reason;
use gatec_session::git::commit::{Committed, Contents};
use gatec_session::git::name;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{has_checkpoints, in_shell};
use crate::checkpoint::{self, Bounds, git, paths};
use crate::scene::Scene;
use crate::tools::{Refusal, Tool};

pub struct GitCommit;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommitInput {
    message: String,
    /// Commit these files and folders as they are now, and nothing else. They are from the repository's root.
    #[serde(default)]
    paths: Vec<String>,
    /// Commit every change, new files included.
    #[serde(default)]
    all: bool,
}

impl CommitInput {
    fn contents(&self, scene: Scene) -> Result<Contents, Refusal> {
        match (self.all, &self.paths[..]) {
            _ if self.message.trim().is_empty() => Err("the message is empty".into()),
            (false, []) => Ok(Contents::Staged),
            (true, []) => Ok(Contents::All),
            (false, given) => Ok(Contents::Paths(paths(scene, given)?)),
            (true, _) => Err("give `paths` or `all`, not both".into()),
        }
    }
}

impl Tool for GitCommit {
    const NAME: &str = "git_commit";
    const DESCRIPTION: &str = "Commit what is staged, or the given paths, or everything. The repository's hooks run. It never amends or pushes.";
    const MUTATES: bool = true;
    const IS_ON: fn(&Features) -> bool = has_checkpoints;
    type Input = CommitInput;
    type Output = Committed;

    fn equivalents(scene: Scene, input: &CommitInput) -> Result<Vec<Action>, Refusal> {
        let (contents, bounds) = (input.contents(scene)?, Bounds::of(scene));
        let files = git(scene)?.files_to_commit(&contents)?.unwrap_or_default();
        let mut actions = vec![in_shell(scene, &["git", "commit", "-m", &input.message], &input.paths)?];
        match contents {
            Contents::Staged => {}
            Contents::All => actions.push(in_shell(scene, &["git", "add", "--all"], &[])?),
            Contents::Paths(_) => actions.push(bounds.shell_action(&["git", "add"], &files)),
        }
        actions.extend((!files.is_empty()).then(|| bounds.file_action(Access::Read, &files)));
        Ok(actions)
    }

    fn run(scene: Scene, input: CommitInput) -> Result<Committed, Refusal> {
        let (git, contents) = (git(scene)?, input.contents(scene)?);
        let files = git.files_to_commit(&contents)?.ok_or(match contents {
            Contents::Staged => "nothing is staged; give `paths`, or `all`",
            _ => "nothing has changed there",
        })?;
        // Files may have changed while the call awaited approval.
        let bounds = Bounds::of(scene);
        for file in files {
            if bounds.blocks(Access::Read, &file)? {
                return Err(format!(
                    "a commitment forbids reading {}, so only a person can commit it",
                    name::show(&file)
                )
                .into());
            }
        }
        // A hook may rewrite files.
        checkpoint::take(scene, Reason::Call, Self::NAME, &format!("{} {}", Self::NAME, input.message))?;
        Ok(git.commit(&input.message, &contents)?)
    }
}
