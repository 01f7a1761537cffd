//! A scratch repository.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use gatec_gate::features;
use gatec_session::checkpoint::{
    Checkpoint, Checkpoints, Occasion, Reason, Request, Restoration, Secrecy, Source, Verdicts, Why,
};
use gatec_session::git::{Git, Result};
use tempfile::TempDir;

/// Forbids reading any path that ends in `.key`.
struct Keys;

impl Secrecy for Keys {
    fn digest(&self) -> u64 {
        0
    }

    fn judge(&self, paths: &[&[u8]]) -> Result<Verdicts> {
        Ok(Verdicts { forbidden: paths.iter().map(|path| path.ends_with(b".key")).collect(), last: true })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Thing {
    File(Vec<u8>, u32),
    Link(PathBuf),
    Folder(u32),
}

pub type Listing = BTreeMap<PathBuf, Thing>;

pub struct Scratch {
    pub folder: TempDir,
    pub root: PathBuf,
    pub settings: features::Checkpoints,
}

pub fn occasion(summary: &str) -> Occasion {
    Occasion { reason: Reason::Call, tool: "bash".into(), summary: summary.into(), call_id: None }
}

/// Long enough for a file's stamp to be trusted.
pub fn settle() {
    std::thread::sleep(Duration::from_millis(40));
}

pub fn kept(restoration: &Restoration) -> Vec<(&str, Why)> {
    restoration.kept.iter().map(|kept| (&*kept.path, kept.why)).collect()
}

impl Scratch {
    pub fn new() -> Scratch {
        Scratch::init(&[]).unwrap()
    }

    /// `None` if this Git does not know the options.
    pub fn init(options: &[&str]) -> Option<Scratch> {
        let folder = TempDir::new().unwrap();
        let root = folder.path().canonicalize().unwrap().join("app");
        fs::create_dir(&root).unwrap();
        let scratch = Scratch { folder, root, settings: Default::default() };
        scratch.command(&["init", "-q", "-b", "main"]).args(options).status().unwrap().success().then_some(scratch)
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.current_dir(&self.root).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        git.args(["-c", "user.name=T", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"])
            .args(args);
        git
    }

    pub fn git(&self, args: &[&str]) -> String {
        let output = self.command(args).output().unwrap();
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    pub fn commit_all(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "All"]);
    }

    pub fn assert_sound(&self) {
        let output = self.command(&["fsck", "--strict", "--no-dangling", "--no-progress"]).output().unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success() && said.lines().all(|line| line.starts_with("notice:")), "{said}");
    }

    /// The paths in the session's latest checkpoint.
    pub fn held(&self) -> Vec<String> {
        self.git(&["ls-tree", "-r", "--name-only", "refs/harness-checkpoints/one"]).lines().map(String::from).collect()
    }

    pub fn path(&self, name: impl AsRef<[u8]>) -> PathBuf {
        self.root.join(OsStr::from_bytes(name.as_ref()))
    }

    pub fn write(&self, name: impl AsRef<[u8]>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn chmod(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn cache(&self) -> PathBuf {
        self.folder.path().join("caches").join(self.root.file_name().unwrap())
    }

    pub fn within<'s>(&self, session: &'s str, time: Duration) -> Checkpoints<'s> {
        let git = Git::at(&self.root, Instant::now() + time).unwrap();
        Checkpoints { git, session, cache: self.cache(), settings: self.settings, secrecy: &Keys }
    }

    pub fn session<'s>(&self, name: &'s str) -> Checkpoints<'s> {
        self.within(name, Duration::from_mins(5))
    }

    pub fn take(&self) -> Checkpoint {
        self.session("one").take(occasion("make")).unwrap()
    }

    pub fn try_restore(&self, source: Source, paths: &[&str]) -> Result<Restoration> {
        let paths = &Vec::from_iter(paths.iter().map(|path| path.as_bytes().to_vec()));
        self.session("one").restore(&Request { source, paths, protected: &|_, _| Ok(None) }, "test")
    }

    pub fn restore(&self, checkpoint: &Checkpoint) -> Restoration {
        self.try_restore(Source::Named(&checkpoint.id.to_string()), &[]).unwrap()
    }

    /// All that is in the worktree, but for what is in a `.git`.
    pub fn listing(&self) -> Listing {
        let mut listing = Listing::new();
        self.list(&self.root, &mut listing);
        listing
    }

    fn list(&self, folder: &Path, listing: &mut Listing) {
        for entry in fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != ".git") {
            let (path, found) = (entry.path(), entry.metadata().unwrap());
            let mode = found.permissions().mode() & 0o777;
            let thing = if found.is_dir() {
                self.list(&path, listing);
                Thing::Folder(mode)
            } else if found.is_symlink() {
                Thing::Link(fs::read_link(&path).unwrap())
            } else {
                Thing::File(fs::read(&path).unwrap(), mode)
            };
            listing.insert(path.strip_prefix(&self.root).unwrap().to_owned(), thing);
        }
    }
}
