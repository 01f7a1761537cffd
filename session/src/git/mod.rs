//! Git, as checkpoints and the Git tools use it. Git itself reads; objects and refs are written from here, for speed.

mod blobs;
pub mod commit;
pub mod diff;
mod id;
mod layout;
pub mod log;
pub mod name;
mod objects;
mod packs;
mod process;
mod refs;
pub mod status;

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

pub(crate) use self::blobs::Blobs;
pub(crate) use self::id::{Algorithm, Id};
pub(crate) use self::layout::Layout;
pub(crate) use self::objects::{Kind, Objects};
pub(crate) use self::process::Process;
pub(crate) use self::refs::Refs;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} is not a Git repository", .0.display())]
    NoRepository(PathBuf),
    #[error("`git` is not on the PATH")]
    NoGit,
    #[error("`git {command}` failed: {message}")]
    Failed { command: String, message: String },
    #[error("it did not finish in time")]
    TooSlow,
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    /// What was asked for cannot be done.
    #[error("{0}")]
    Refused(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Names the file that an error is about.
pub(crate) trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> At<T> for Result<T, E> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| Error::Io { path: path.as_ref().to_owned(), source: error.into() })
    }
}

/// The variables that say which configuration is the user's. Others of Git's could point it at another repository.
const CONFIG_VARIABLES: [&str; 3] = ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"];

/// Git in one worktree.
#[derive(Clone)]
pub struct Git {
    root: PathBuf,
    deadline: Instant,
    /// The filter drivers that are switched off.
    filters: Vec<Vec<u8>>,
    /// Where new objects go, if not into the repository.
    objects: Option<PathBuf>,
    /// In place of the worktree's own.
    index: Option<PathBuf>,
}

impl Git {
    /// Whatever still runs at `deadline` is ended.
    pub fn at(root: &Path, deadline: Instant) -> Result<Git> {
        match root.join(".git").symlink_metadata() {
            Ok(_) => Ok(Git { root: root.to_owned(), deadline, filters: Vec::new(), objects: None, index: None }),
            Err(_) => Err(Error::NoRepository(root.to_owned())),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn deadline(&self) -> Instant {
        self.deadline
    }

    pub(crate) fn check_time(&self) -> Result<()> {
        if Instant::now() < self.deadline { Ok(()) } else { Err(Error::TooSlow) }
    }

    /// For commands that look at the content of files, and would run a filter's program to do so.
    pub(crate) fn without_filters(&self) -> Result<Git> {
        let keys = self.run(&["config", "--list", "--name-only", "-z"])?;
        let drivers = fields(&keys).filter_map(|key| key.strip_prefix(b"filter."));
        let mut filters = Vec::from_iter(drivers.filter_map(|key| Some(key[..memchr::memrchr(b'.', key)?].to_vec())));
        filters.dedup();
        Ok(Git { filters, ..self.clone() })
    }

    pub(crate) fn with_objects_in(&self, folder: &Path) -> Git {
        Git { objects: Some(folder.to_owned()), ..self.clone() }
    }

    /// With a scratch index at `path`, which gets these files.
    pub(crate) fn with_new_index<'f>(
        &self,
        path: &Path,
        files: impl IntoIterator<Item = (&'f [u8], status::Version)>,
    ) -> Result<Git> {
        let (git, mut listing) = (Git { index: Some(path.to_owned()), ..self.clone() }, Vec::new());
        for (name, (mode, id)) in files {
            listing.extend([format!("{mode:o} {id}\t").as_bytes(), name, b"\0"].concat());
        }
        git.start(&mut git.command(&["update-index", "-z", "--index-info"])?)?.output(&listing)?;
        Ok(git)
    }

    pub(crate) fn has_filter(&self, driver: &[u8]) -> bool {
        self.filters.iter().any(|known| known == driver)
    }

    /// Git as the user would run it, with the repository's hooks, filters and signing.
    fn as_user(&self, arguments: &[&str]) -> Result<Command> {
        // A relative entry would find a `git` in the repository.
        let folders =
            Vec::from_iter(std::env::split_paths(&std::env::var_os("PATH").unwrap_or("/usr/bin:/bin".into())));
        let mut programs = folders.iter().filter(|folder| folder.is_absolute()).map(|folder| folder.join("git"));
        let mut command = Command::new(programs.find(|program| program.is_file()).ok_or(Error::NoGit)?);
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            let is_identity = text.starts_with("GIT_AUTHOR_") || text.starts_with("GIT_COMMITTER_");
            if text.starts_with("GIT_") && !is_identity && !CONFIG_VARIABLES.contains(&&*text) {
                command.env_remove(&name);
            }
        }
        // `core.worktree` could name any folder.
        command.current_dir(&self.root).env("GIT_WORK_TREE", &self.root).env("GIT_TERMINAL_PROMPT", "0");
        command.args(arguments);
        Ok(command)
    }

    /// Git that runs no other program, fetches nothing and leaves the index as it is.
    pub(crate) fn command(&self, arguments: &[&str]) -> Result<Command> {
        const SETTINGS: [(&str, &str); 5] = [
            ("core.fsmonitor", ""),
            ("core.hooksPath", "/dev/null"),
            ("core.splitIndex", "false"),
            ("diff.autoRefreshIndex", "false"),
            ("log.showSignature", "false"),
        ];
        let mut command = self.as_user(arguments)?;
        command.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "")]);
        command.envs([("GIT_NO_REPLACE_OBJECTS", "1"), ("LC_ALL", "C")]);
        command.envs(self.objects.as_ref().map(|folder| ("GIT_OBJECT_DIRECTORY", folder)));
        command.envs(self.index.as_ref().map(|file| ("GIT_INDEX_FILE", file)));
        let mut settings = Vec::from(SETTINGS.map(|(key, value)| (OsString::from(key), value)));
        for driver in &self.filters {
            let key = |name: &str| OsString::from_vec([b"filter.", &driver[..], b".", name.as_bytes()].concat());
            settings.extend([(key("clean"), ""), (key("smudge"), ""), (key("process"), ""), (key("required"), "no")]);
        }
        command.env("GIT_CONFIG_COUNT", settings.len().to_string());
        for (at, (key, value)) in settings.into_iter().enumerate() {
            command.env(format!("GIT_CONFIG_KEY_{at}"), key).env(format!("GIT_CONFIG_VALUE_{at}"), value);
        }
        Ok(command)
    }

    pub(crate) fn start(&self, command: &mut Command) -> Result<Process> {
        Process::start(command, self.deadline)
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        self.run_on(arguments, &[])
    }

    /// With `paths` taken literally.
    pub(crate) fn run_on(&self, arguments: &[&str], paths: &[Vec<u8>]) -> Result<Vec<u8>> {
        self.start(with_paths(&mut self.command(arguments)?, paths))?.output(b"")
    }

    /// The commit that `revision` names, if it names one.
    pub(crate) fn resolve(&self, revision: &str) -> Result<Option<Id>> {
        if revision.contains(char::is_control) {
            return Ok(None);
        }
        let mut command = self.command(&["cat-file", "--batch-check=%(objectname)"])?;
        let answer = self.start(&mut command)?.output(format!("{revision}^{{commit}}\n").as_bytes())?;
        Ok(Id::from_hex(answer.trim_ascii_end()))
    }

    pub(crate) fn commit_named(&self, revision: &str) -> Result<Id> {
        self.resolve(revision)?.ok_or_else(|| Error::Refused(format!("`{revision}` names no commit")))
    }
}

fn with_paths<'c>(command: &'c mut Command, paths: &[Vec<u8>]) -> &'c mut Command {
    command.args((!paths.is_empty()).then_some("--")).args(paths.iter().map(|path| pathspec("literal", path)))
}

fn pathspec(magic: &str, path: &[u8]) -> OsString {
    OsString::from_vec([&b":("[..], magic.as_bytes(), b")", if path.is_empty() { b"." } else { path }].concat())
}

/// The items of output in which a NUL ends each.
pub(crate) fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split_inclusive(|&byte| byte == 0).map(|field| field.strip_suffix(b"\0").unwrap_or(field))
}

pub(crate) fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// For output that does not have the documented form.
pub(crate) fn unexpected(command: &str) -> Error {
    Error::Failed { command: command.into(), message: "its output cannot be read".into() }
}
