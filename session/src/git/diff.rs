//! `git diff`, without the files that may not be read.

use gatec_gate::secrets::mask;
use schemars::JsonSchema;
use serde::Serialize;
use tempfile::TempDir;

use super::status::{How, shorten};
use super::{Git, Result, fields, name, pathspec, text, unexpected, with_paths};

const PATCH_BYTES: usize = 64 << 10;

/// Whatever the configuration says, no program runs and the output has one form.
const PLAIN: [&str; 10] = [
    "diff",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--find-renames",
    "--ignore-submodules=dirty",
    "--submodule=short",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "-O/dev/null",
];

#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    pub files: Vec<FileDiff>,
    pub additions: u64,
    pub deletions: u64,
    /// A unified diff, with secrets masked.
    pub patch: String,
    /// Files that differ, and that a commitment forbids reading.
    pub withheld: Vec<String>,
    /// The patch or a list was cut short. Ask for fewer paths.
    pub truncated: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileDiff {
    pub path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_path: Option<String>,
    pub status: How,
    pub additions: u64,
    pub deletions: u64,
    pub binary: bool,
}

/// What is compared.
pub enum Sides<'a> {
    /// A commit, or else the index, with the worktree.
    Worktree(Option<&'a str>),
    /// A commit, or else HEAD, with the index.
    Staged(Option<&'a str>),
    Commits(&'a str, &'a str),
    Trees(Trees),
}

/// Two trees, which checkpoints have made.
pub struct Trees {
    pub(crate) ids: [super::Id; 2],
    /// Holds their objects that the repository lacks.
    pub(crate) scratch: Option<TempDir>,
}

/// Says which of the paths may not be read.
pub type Unreadable<'a> = &'a dyn Fn(&[&[u8]]) -> Result<Vec<bool>>;

/// A file's names, before and after, and what happened to it.
type Listed<'o> = ([&'o [u8]; 2], FileDiff);

impl Git {
    pub fn diff(&self, sides: Sides, paths: &[Vec<u8>], context: u32, unreadable: Unreadable) -> Result<Diff> {
        let commit =
            |revision: Option<&str>| revision.map(|it| self.commit_named(it).map(|id| id.to_string())).transpose();
        let mut git = self.without_filters()?;
        if let Sides::Trees(Trees { scratch: Some(scratch), .. }) = &sides {
            git = git.with_objects_in(scratch.path());
        }
        let sides = match sides {
            Sides::Worktree(from) => [commit(from)?, None],
            Sides::Staged(from) => [Some("--cached".into()), commit(from)?],
            Sides::Commits(from, to) => [commit(Some(from))?, commit(Some(to))?],
            Sides::Trees(ref trees) => trees.ids.map(|tree| Some(tree.to_string())),
        };
        let arguments = Vec::from_iter(PLAIN.into_iter().chain(sides.iter().flatten().map(String::as_str)));
        let listing = git.run_on(&[&arguments[..], &["--raw", "--numstat", "-z"]].concat(), paths)?;
        let files = parse(&listing).ok_or_else(|| unexpected("diff"))?;
        let verdicts = unreadable(&Vec::from_iter(files.iter().flat_map(|(names, _)| *names)))?;

        let (mut diff, mut shown, mut hidden) = (Diff::default(), Vec::new(), Vec::new());
        for ((names, file), verdicts) in files.into_iter().zip(verdicts.chunks(2)) {
            if verdicts.contains(&true) {
                diff.withheld.push(file.path);
                hidden.extend(names);
            } else {
                (diff.additions, diff.deletions) = (diff.additions + file.additions, diff.deletions + file.deletions);
                diff.files.push(file);
                shown.push(names);
            }
        }
        diff.truncated = shorten(&mut diff.files) | shorten(&mut diff.withheld) | shorten(&mut shown);
        if shown.is_empty() {
            return Ok(diff);
        }
        let mut shown = Vec::from_iter(shown.into_iter().flatten().map(<[u8]>::to_vec));
        shown.dedup();
        let mut command = git.command(&arguments)?;
        with_paths(command.arg(format!("--unified={context}")), &shown);
        // A path that was a file may now be a folder, and would bring in all below it.
        hidden.retain(|path| shown.iter().any(|shown| name::is_within(path, shown)));
        command.args(hidden.iter().map(|path| pathspec("exclude,literal", path)));
        // More is read than is shown, so that a secret at the cut is still whole when it is masked.
        let patch = git.start(&mut command)?.first_output(b"", 2 * PATCH_BYTES as u64)?;
        diff.patch = mask(&text(&patch)).into_owned();
        diff.truncated |= patch.len().max(diff.patch.len()) > PATCH_BYTES;
        diff.patch.truncate(diff.patch.floor_char_boundary(PATCH_BYTES));
        Ok(diff)
    }
}

/// The raw records come first, and then the counts of the same files.
fn parse(output: &[u8]) -> Option<Vec<Listed<'_>>> {
    let mut records = fields(output).peekable();
    let (mut statuses, mut files) = (std::collections::HashMap::new(), Vec::<Listed>::new());
    while let Some(raw) = records.next_if(|record| record.starts_with(b":")) {
        let status = How::from_letter(*raw.rsplit(|&byte| byte == b' ').next()?.first()?)?;
        let status = if raw.starts_with(b"::") { How::Conflicted } else { status };
        let path = records.nth(matches!(status, How::Renamed | How::Copied).into())?;
        statuses.entry(path).or_insert(status);
    }
    while let Some(record) = records.next() {
        let [added, deleted, path] = Vec::from_iter(record.splitn(3, |&byte| byte == b'\t'))[..] else { return None };
        let names = if path.is_empty() { [records.next()?, records.next()?] } else { [path, path] };
        let count = |digits| text(digits).parse().unwrap_or(0);
        let file = FileDiff {
            path: name::show(names[1]),
            old_path: (names[0] != names[1]).then(|| name::show(names[0])),
            status: statuses.get(names[1]).copied().unwrap_or(How::Conflicted),
            additions: count(added),
            deletions: count(deleted),
            binary: added == b"-",
        };
        // A conflict is listed twice, and the second has the counts.
        files.pop_if(|(last, _)| *last == names);
        files.push((names, file));
    }
    Some(files)
}
