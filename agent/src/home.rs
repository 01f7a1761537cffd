//! The folder that holds the gate's state.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use gatec_session::files::{if_present, open_private, random, replace, replace_unsynced, replace_with};

use crate::config::{self, Config};
use crate::sidecar::Sidecar;

#[derive(Debug, thiserror::Error)]
#[error("HOME is not set to an absolute path; set it, or set GATEC_HOME to a folder for gatec's state")]
pub struct NoHome;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home {
    root: PathBuf,
    /// In a pod, it keeps the synced policy and the event log.
    sidecar: Option<Box<Sidecar>>,
}

impl Home {
    pub fn new(root: impl Into<PathBuf>) -> Home {
        Home { root: root.into(), sidecar: None }
    }

    /// The containers of a pod share `config.home` and may differ in their user, so each user has a folder in it.
    pub(crate) fn beside_sidecar(config: &Config) -> Option<Home> {
        let sidecar = config.sidecar.clone()?;
        let root = config.home.as_ref()?.join(rustix::process::geteuid().as_raw().to_string());
        Some(Home { root, sidecar: Some(sidecar) })
    }

    /// In an agent's container the pod's, and elsewhere [`Home::own`].
    pub fn from_env() -> Result<Home, NoHome> {
        let managed = Config::read(&config::managed_folder().join(config::FILE)).ok().flatten();
        managed.and_then(|config| Home::beside_sidecar(&config)).map_or_else(Home::own, Ok)
    }

    /// `$GATEC_HOME`, else the user's own.
    pub fn own() -> Result<Home, NoHome> {
        match std::env::var_os("GATEC_HOME").filter(|value| !value.is_empty()) {
            Some(root) => std::path::absolute(root).map(Home::new).map_err(|_| NoHome),
            None => Home::for_user(),
        }
    }

    /// The folder that the user's configuration names, else the platform's state folder, whatever `GATEC_HOME` says.
    pub fn for_user() -> Result<Home, NoHome> {
        let user_home = user_home()?;
        if let Ok(Some(Config { home: Some(root), .. })) =
            Config::read(&config::user_folder(&user_home).join(config::FILE))
        {
            return Ok(Home::new(root));
        }
        let usual = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/state" };
        Ok(Home::new(absolute_var("XDG_STATE_HOME").unwrap_or_else(|| user_home.join(usual)).join("gatec")))
    }

    /// Those that the user's hooks and the administrator's use, if they are installed.
    pub fn installed() -> Vec<Home> {
        let folders = user_home().map(|home| config::user_folder(&home)).into_iter().chain([config::managed_folder()]);
        let configs = folders.filter_map(|folder| Config::read(&folder.join(config::FILE)).ok()?);
        let named = |config: Config| Home::beside_sidecar(&config).or(config.home.map(Home::new));
        let mut homes: Vec<_> = configs.filter_map(|config| named(config).or_else(|| Home::for_user().ok())).collect();
        homes.dedup();
        homes
    }

    /// Those of [`Home::installed`] that are not this one.
    pub fn others_installed(&self) -> impl Iterator<Item = Home> {
        Home::installed().into_iter().filter(|other| !crate::install::is_same_place(&self.root, &other.root))
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn sidecar(&self) -> Option<&Sidecar> {
        self.sidecar.as_deref()
    }

    /// The home that `gatec sync` writes to.
    pub fn sync_root(&self) -> &Path {
        self.sidecar().map_or(&self.root, |sidecar| &sidecar.home)
    }

    /// The bundles that `gatec sync` has received.
    pub fn synced(&self) -> PathBuf {
        self.sync_root().join("synced")
    }

    pub fn events(&self) -> PathBuf {
        self.root.join("events")
    }

    pub(crate) fn agent_key(&self) -> PathBuf {
        self.root.join("agent-key")
    }

    pub(crate) fn sessions(&self) -> PathBuf {
        self.root.join("sessions")
    }

    /// Not among the sessions, which are pruned whether they are paused or not.
    pub(crate) fn audits(&self) -> PathBuf {
        self.root.join("audit")
    }

    pub(crate) fn approvals(&self) -> PathBuf {
        self.root.join("approvals")
    }

    pub(crate) fn clearances(&self) -> PathBuf {
        self.root.join("clearances")
    }

    pub(crate) fn cache(&self) -> PathBuf {
        self.root.join("cache")
    }

    /// Removes the sessions, approvals and compiled policies that have not changed for a month.
    pub(crate) fn prune(&self) {
        let folders = [self.sessions(), self.approvals(), self.clearances(), self.cache()];
        for entry in folders.into_iter().flat_map(fs::read_dir).flatten().flatten() {
            let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
            if age > Some(Duration::from_hours(30 * 24)) {
                fs::remove_file(entry.path()).ok();
            }
        }
    }
}

pub fn user_home() -> Result<PathBuf, NoHome> {
    std::env::home_dir().filter(|path| path.is_absolute()).ok_or(NoHome)
}

/// A file name that stands for `key`, which may be any text.
pub(crate) fn file_name(key: &[u8]) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(key))
}

/// The environment variable `name`, if it holds an absolute path.
pub fn absolute_var(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}
