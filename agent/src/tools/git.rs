//! The Git tools. The doc comments of their inputs and outputs are what the model reads.

use gatec_gate::action::{Access, Action};
use gatec_gate::features::Features;
use gatec_session::checkpoint::{Reason, Secrecy};
use gatec_session::git::commit::{Committed, Contents};
use gatec_session::git::diff::{Diff, Sides};
use gatec_session::git::log::Commit;
use gatec_session::git::name;
use gatec_session::git::status::Status;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Refusal, Tool};
use crate::checkpoint::{self, Bounds, Checkpoint, Restoration, Source, Wish, git, paths};
use crate::scene::Scene;

const LONGEST_LOG: u32 = 200;
const MOST_CONTEXT: u32 = 100;

fn is_on(features: &Features) -> bool {
    features.checkpoints.is_some()
}

fn in_shell(scene: Scene, words: &[&str], given: &[String]) -> Result<Action, Refusal> {
    Ok(Bounds::of(scene).shell_action(words, &paths(scene, given)?))
}

/// A checkpoint's id, or its commit. A schema offers only the id, since not every model's service takes a choice of types.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a checkpoint is named by its id, or by its commit")]
pub enum Name {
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
    type Input = StatusInput;
    type Output = Status;

    fn is_on(features: &Features) -> bool {
        is_on(features)
    }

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
    type Input = DiffInput;
    type Output = Diff;

    fn is_on(features: &Features) -> bool {
        is_on(features)
    }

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
    type Input = LogInput;
    type Output = Log;

    fn is_on(features: &Features) -> bool {
        is_on(features)
    }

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
    type Input = CommitInput;
    type Output = Committed;

    fn is_on(features: &Features) -> bool {
        is_on(features)
    }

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
    type Input = RestoreInput;
    type Output = Restoration;

    fn is_on(features: &Features) -> bool {
        is_on(features)
    }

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
    type Input = CheckpointInput;
    type Output = Checkpoint;

    fn is_on(features: &Features) -> bool {
        is_on(features)
    }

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
    type Input = CheckpointRestoreInput;
    type Output = Restoration;

    fn is_on(features: &Features) -> bool {
        is_on(features)
    }

    fn equivalents(scene: Scene, input: &CheckpointRestoreInput) -> Result<Vec<Action>, Refusal> {
        Ok(input.with_wish(|wish| writes(scene, wish))?.into_iter().collect())
    }

    fn run(scene: Scene, input: CheckpointRestoreInput) -> Result<Restoration, Refusal> {
        Ok(input.with_wish(|wish| wish.grant(scene))?.shortened())
    }
}
