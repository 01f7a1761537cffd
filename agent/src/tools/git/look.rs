//! The Git tools that change nothing.

use gatec_gate::action::Action;
use gatec_gate::features::Features;
use gatec_session::checkpoint::Secrecy;
use gatec_session::git::diff::{Diff, Sides};
use gatec_session::git::log::Commit;
use gatec_session::git::status::Status;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Name, has_checkpoints, in_shell};
use crate::checkpoint::{self, Bounds, Checkpoint, git, paths};
use crate::scene::Scene;
use crate::tools::{Refusal, Tool};

const LONGEST_LOG: u32 = 200;
const MOST_CONTEXT: u32 = 100;

pub struct GitStatus;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StatusInput {
    /// Only these files and folders, from the repository's root.
    paths: Vec<String>,
}

impl Tool for GitStatus {
    const NAME: &str = "git_status";
    const DESCRIPTION: &str = "The branch, and the files that are staged, changed, untracked or in conflict.";
    const IS_ON: fn(&Features) -> bool = has_checkpoints;
    type Input = StatusInput;
    type Output = Status;

    fn equivalents(scene: Scene, input: &StatusInput) -> Result<Vec<Action>, Refusal> {
        Ok(vec![in_shell(scene, &["git", "status"], &input.paths)?])
    }

    fn run(scene: Scene, input: StatusInput) -> Result<Status, Refusal> {
        Ok(git(scene)?.status(&paths(scene, &input.paths)?)?)
    }
}

pub struct GitDiff;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DiffInput {
    /// Only these files and folders, from the repository's root.
    paths: Vec<String>,
    /// Show what is staged.
    staged: bool,
    /// The commit to compare with, such as HEAD.
    from: Option<String>,
    /// With `from`: a later commit, in place of the worktree.
    to: Option<String>,
    /// Show what has changed since this checkpoint, in untracked files too.
    #[schemars(with = "Option<u64>")]
    checkpoint: Option<Name>,
    /// Lines of context: 3 by default, and at most 100.
    context: Option<u32>,
}

impl Tool for GitDiff {
    const NAME: &str = "git_diff";
    const DESCRIPTION: &str =
        "The changed files with their line counts, and a patch. By default, of what is not staged.";
    const IS_ON: fn(&Features) -> bool = has_checkpoints;
    type Input = DiffInput;
    type Output = Diff;

    fn equivalents(scene: Scene, input: &DiffInput) -> Result<Vec<Action>, Refusal> {
        let words: &[&str] = if input.staged { &["git", "diff", "--staged"] } else { &["git", "diff"] };
        // The tool withholds what may not be read below a folder, so only a file that is named can stop it.
        let files = input.paths.iter().filter(|path| !scene.workspace().join(path).is_dir());
        Ok(vec![in_shell(scene, words, &Vec::from_iter(files.cloned()))?])
    }

    fn run(scene: Scene, input: DiffInput) -> Result<Diff, Refusal> {
        let (git, bounds) = (git(scene)?, Bounds::of(scene));
        let sides = match (&input.checkpoint, input.from.as_deref(), input.to.as_deref(), input.staged) {
            (Some(name), None, None, false) => {
                Sides::Trees(checkpoint::open(scene, git.clone(), &bounds).since(&name.text())?)
            }
            (None, Some(from), Some(to), false) => Sides::Commits(from, to),
            (None, from, None, true) => Sides::Staged(from),
            (None, from, None, false) => Sides::Worktree(from),
            _ => return Err("`checkpoint` goes with no other side, and `to` with `from` alone".into()),
        };
        let context = input.context.unwrap_or(3).min(MOST_CONTEXT);
        Ok(git.diff(sides, &paths(scene, &input.paths)?, context, &|paths| Ok(bounds.judge(paths)?.forbidden))?)
    }
}

pub struct GitLog;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LogInput {
    /// A commit, a branch or a range such as main..HEAD. HEAD by default.
    revision: Option<String>,
    /// Only the commits that change these files and folders, from the repository's root.
    paths: Vec<String>,
    /// How many: 20 by default, and at most 200.
    limit: Option<u32>,
    /// How many of the newest to pass over.
    skip: u32,
    /// List this session's checkpoints instead.
    checkpoints: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Log {
    commits: Vec<Commit>,
    #[serde(skip_serializing_if = "Option::is_none")]
    checkpoints: Option<Vec<Checkpoint>>,
    /// There are older ones.
    more: bool,
}

impl Tool for GitLog {
    const NAME: &str = "git_log";
    const DESCRIPTION: &str = "Commits, or this session's checkpoints, newest first.";
    const IS_ON: fn(&Features) -> bool = has_checkpoints;
    type Input = LogInput;
    type Output = Log;

    fn equivalents(scene: Scene, input: &LogInput) -> Result<Vec<Action>, Refusal> {
        Ok(vec![in_shell(scene, &["git", "log"], &input.paths)?])
    }

    fn run(scene: Scene, input: LogInput) -> Result<Log, Refusal> {
        let limit = input.limit.unwrap_or(20).min(LONGEST_LOG);
        if !input.checkpoints {
            let mut commits =
                git(scene)?.log(input.revision.as_deref(), &paths(scene, &input.paths)?, input.skip, limit + 1)?;
            let more = commits.len() > limit as usize && commits.pop().is_some();
            return Ok(Log { commits, checkpoints: None, more });
        }
        if input.revision.is_some() || !input.paths.is_empty() {
            return Err("`checkpoints` goes with neither `revision` nor `paths`".into());
        }
        let mut all = checkpoint::list(scene)?.into_iter().skip(input.skip as usize);
        let checkpoints = Some(all.by_ref().take(limit as usize).collect());
        Ok(Log { commits: Vec::new(), checkpoints, more: all.next().is_some() })
    }
}
