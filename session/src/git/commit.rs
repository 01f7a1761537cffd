//! What changes the index or HEAD.

use gatec_gate::secrets::mask;
use schemars::JsonSchema;
use serde::Serialize;

use super::status::{How, Tracked, shorten};
use super::{Error, Git, Result, fields, name, pathspec, unexpected, with_paths};

/// What goes into a commit.
pub enum Contents {
    Staged,
    /// Every change, new files included.
    All,
    /// These paths as they are in the worktree, and nothing else that is staged.
    Paths(Vec<Vec<u8>>),
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Committed {
    pub hash: String,
    /// Null when HEAD is detached.
    pub branch: Option<String>,
    pub subject: String,
    pub files: Vec<String>,
    /// The list of files was cut short.
    pub truncated: bool,
}

impl Git {
    /// The files whose content the commit would take. `None` if there is nothing to commit.
    pub fn files_to_commit(&self, contents: &Contents) -> Result<Option<Vec<Vec<u8>>>> {
        let (is_staged, paths) = (matches!(contents, Contents::Staged), contents.paths());
        let untracked = if is_staged { "--untracked-files=no" } else { "--untracked-files=all" };
        let report = self.without_filters()?.report(&["--no-renames", untracked], paths)?;
        let change = |file: &Tracked| if is_staged { file.staged } else { file.unstaged.or(file.staged) };
        let changed = Vec::from_iter(report.tracked.iter().filter_map(|file| Some((change(file)?, &file.path))));
        // Staging everything would pass a conflict off as resolved, with its markers in it.
        if let Some((_, path)) = changed.iter().find(|(how, _)| *how == How::Conflicted) {
            return Err(Error::Refused(format!("{} has a conflict; resolve it and `git add` it", name::show(path))));
        }
        if changed.is_empty() && report.untracked.is_empty() && self.resolve("MERGE_HEAD")?.is_none() {
            return Ok(None);
        }
        let kept = changed.into_iter().filter(|(how, _)| *how != How::Deleted).map(|(_, path)| path.clone());
        Ok(Some(kept.chain(report.untracked).collect()))
    }

    /// The repository's hooks, filters and signing all apply: without them it would commit what they are there to stop.
    pub fn commit(&self, message: &str, contents: &Contents) -> Result<Committed> {
        let masked = |error| match error {
            Error::Failed { command, message } => Error::Failed { command, message: mask(&message).into_owned() },
            other => other,
        };
        if !matches!(contents, Contents::Staged) {
            // Named one by one, since `git add` refuses a path whose removal is staged already.
            let report =
                self.without_filters()?.report(&["--no-renames", "--untracked-files=all"], contents.paths())?;
            let changed = report.tracked.iter().filter(|file| file.unstaged.is_some()).map(|file| &file.path);
            let specs = changed.chain(&report.untracked).map(|path| pathspec("literal", path).into_encoded_bytes());
            let specs = Vec::from_iter(specs).join(&0);
            if !specs.is_empty() {
                let mut add = self.as_user(&["add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"])?;
                self.start(&mut add)?.output(&specs).map_err(masked)?;
            }
        }
        let mut commit = self.as_user(&["commit", "--quiet", "--cleanup=whitespace", "--file=-"])?;
        // Hooks would inherit it, and it would mislead their own runs of Git in other folders.
        commit.env_remove("GIT_WORK_TREE");
        self.start(with_paths(&mut commit, contents.paths()))?.output(message.as_bytes()).map_err(masked)?;

        let made = self.log(None, &[], 0, 1)?.pop().ok_or_else(|| unexpected("log"))?;
        let mut listing = vec!["diff-tree", "-r", "-z", "--root", "--name-only", "--no-commit-id"];
        listing.extend(made.parents.first().into_iter().chain([&made.hash]).map(String::as_str));
        let mut files = Vec::from_iter(fields(&self.run(&listing)?).map(name::show));
        let branch = super::text(self.run(&["branch", "--show-current"])?.trim_ascii_end());
        let (branch, truncated) = (Some(branch).filter(|branch| !branch.is_empty()), shorten(&mut files));
        Ok(Committed { hash: made.hash, branch, subject: made.subject, files, truncated })
    }

    /// Sets the index's entries back to HEAD's, and returns those that changed.
    pub fn unstage(&self, paths: &[Vec<u8>]) -> Result<Vec<String>> {
        let git = self.without_filters()?;
        let report = git.report(&["--no-renames", "--untracked-files=no"], paths)?;
        git.run_on(&["reset", "--quiet"], paths)?;
        Ok(report.tracked.iter().filter(|file| file.staged.is_some()).map(|file| name::show(&file.path)).collect())
    }
}

impl Contents {
    fn paths(&self) -> &[Vec<u8>] {
        if let Contents::Paths(paths) = self { paths } else { &[] }
    }
}
