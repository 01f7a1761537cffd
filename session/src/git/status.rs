//! `git status`, from its porcelain format 2.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Git, Id, Layout, Result, fields, name, text, unexpected};

/// How many paths one list of an answer holds.
const MOST_PATHS: usize = 1000;

#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// Null when HEAD is detached.
    pub branch: Option<String>,
    /// Null before the first commit.
    pub head: Option<String>,
    pub upstream: Option<String>,
    pub ahead: u64,
    pub behind: u64,
    /// What is in progress: `merge`, `rebase`, `cherry-pick`, `revert` or `bisect`.
    pub operation: Option<String>,
    pub clean: bool,
    pub staged: Vec<Change>,
    pub unstaged: Vec<Change>,
    pub untracked: Vec<String>,
    pub conflicted: Vec<String>,
    /// A list was cut short.
    pub truncated: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub path: String,
    pub status: How,
    /// Where a renamed or copied file came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_path: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum How {
    Added,
    Modified,
    Deleted,
    Renamed,
    Copied,
    TypeChanged,
    Conflicted,
}

impl How {
    pub(super) fn from_letter(letter: u8) -> Option<How> {
        Some(match letter {
            b'A' => How::Added,
            b'M' => How::Modified,
            b'D' => How::Deleted,
            b'R' => How::Renamed,
            b'C' => How::Copied,
            b'T' => How::TypeChanged,
            b'U' => How::Conflicted,
            _ => return None,
        })
    }
}

/// A file's mode and content, as Git holds them.
pub(crate) type Version = (u32, Id);

/// The mode is 0 where there is no file.
pub(crate) fn parse_version(mode: &[u8], id: &[u8]) -> Option<Version> {
    Some((u32::from_str_radix(&text(mode), 8).ok()?, Id::from_hex(id)?))
}

/// A tracked path that differs somewhere.
pub(crate) struct Tracked {
    pub path: Vec<u8>,
    pub old_path: Option<Vec<u8>>,
    pub staged: Option<How>,
    pub unstaged: Option<How>,
    pub in_head: Option<Version>,
    pub in_index: Option<Version>,
}

#[derive(Default)]
pub(crate) struct Report {
    headers: Vec<String>,
    pub tracked: Vec<Tracked>,
    pub untracked: Vec<Vec<u8>>,
}

impl Git {
    pub fn status(&self, paths: &[Vec<u8>]) -> Result<Status> {
        let git_dir = Layout::ask(self)?.git_dir;
        let report = self.without_filters()?.report(&["--branch", "--renames", "--untracked-files=all"], paths)?;
        let header = |key: &str| report.headers.iter().find_map(|line| line.strip_prefix(key)).map(String::from);
        let distance = header("branch.ab +").unwrap_or_default();
        let (ahead, behind) = distance.split_once(" -").unwrap_or_default();
        let marks = [
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
            ("BISECT_LOG", "bisect"),
        ];
        let mut status = Status {
            branch: header("branch.head ").filter(|branch| branch != "(detached)"),
            head: header("branch.oid ").filter(|head| head != "(initial)"),
            upstream: header("branch.upstream "),
            ahead: ahead.parse().unwrap_or(0),
            behind: behind.parse().unwrap_or(0),
            operation: marks.iter().find(|(mark, _)| git_dir.join(mark).exists()).map(|(_, it)| it.to_string()),
            clean: report.tracked.is_empty() && report.untracked.is_empty(),
            untracked: report.untracked.iter().map(|path| name::show(path)).collect(),
            ..Status::default()
        };
        for file in &report.tracked {
            let change = |status| {
                let old_path = file.old_path.as_deref().filter(|_| matches!(status, How::Renamed | How::Copied));
                Change { path: name::show(&file.path), status, old_path: old_path.map(name::show) }
            };
            if file.unstaged == Some(How::Conflicted) {
                status.conflicted.push(name::show(&file.path));
            } else {
                status.staged.extend(file.staged.map(change));
                status.unstaged.extend(file.unstaged.map(change));
            }
        }
        let Status { staged, unstaged, untracked, conflicted, .. } = &mut status;
        status.truncated = shorten(staged) | shorten(unstaged) | shorten(untracked) | shorten(conflicted);
        Ok(status)
    }

    pub(crate) fn report(&self, options: &[&str], paths: &[Vec<u8>]) -> Result<Report> {
        // To look inside a submodule, Git would run again under that repository's configuration.
        let arguments = [&["status", "--porcelain=v2", "-z", "--ignore-submodules=dirty"], options].concat();
        parse(&self.run_on(&arguments, paths)?).ok_or_else(|| unexpected("status"))
    }
}

/// Returns whether anything was cut off.
pub fn shorten<T>(list: &mut Vec<T>) -> bool {
    list.drain(MOST_PATHS.min(list.len())..).len() > 0
}

fn parse(output: &[u8]) -> Option<Report> {
    let (mut report, mut records) = (Report::default(), fields(output));
    while let Some(record) = records.next() {
        let (kind, rest) = (*record.first()?, record.get(2..)?);
        let count = match kind {
            b'1' => 8,
            b'2' => 9,
            b'u' => 10,
            b'#' => {
                report.headers.push(text(rest));
                continue;
            }
            _ => {
                report.untracked.push(rest.to_vec());
                continue;
            }
        };
        let words = Vec::from_iter(rest.splitn(count, |&byte| byte == b' '));
        let path = words.get(count - 1)?.to_vec();
        let version = |mode: usize, id: usize| parse_version(words[mode], words[id]).filter(|&(mode, _)| mode != 0);
        let old_path = if kind == b'2' { Some(records.next()?.to_vec()) } else { None };
        report.tracked.push(match *words[0] {
            // In a conflict, stage 2 is what HEAD has.
            _ if kind == b'u' => {
                let both = Some(How::Conflicted);
                Tracked { path, old_path, staged: both, unstaged: both, in_head: version(3, 7), in_index: None }
            }
            [staged, unstaged] => Tracked {
                path,
                old_path,
                staged: How::from_letter(staged),
                unstaged: How::from_letter(unstaged),
                in_head: version(2, 5),
                // A file that is only announced, with `git add -N`, has no content there.
                in_index: version(3, 6).filter(|_| unstaged != b'A'),
            },
            _ => return None,
        });
    }
    Some(report)
}
