//! The stack of policies that a call is checked against: managed, synced, user and repository.

mod cache;
mod exceptions;
mod memory;
mod pinned;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use gatec_fleet::signing::Pins;
use gatec_gate::Layer;
use gatec_gate::bundle::{Bundle, BundleError};
use gatec_gate::event::StackEntry;
use gatec_gate::rule::Mode;

pub use self::exceptions::{Exceptions, Excuse};
pub use self::memory::{Memory, Purpose};
use crate::config::{self, Config, Options, Setup};
use crate::home::Home;

/// What a folder's own policy is called.
pub const FILE_NAMES: [&str; 2] = ["COMMITMENTS.yaml", "COMMITMENTS.yml"];

const REPOSITORY: &str = "repository";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "there is no policy. A person can run `gatec init` in the repository, `gatec init --scope user` for every \
         repository, or `gatec sync` to receive the team's"
    )]
    NoPolicy,
    #[error("the sidecar has not received this pod's policy")]
    NotSynced,
    #[error("{0}")]
    Unselected(&'static str),
    #[error("{0}/COMMITMENTS.yaml was there earlier in this session, and is gone. Restore it, or begin a new session")]
    Vanished(String),
    #[error("{} is gone. A person must restore it, or take it out of `policies` in {}", path.display(), config.display())]
    Missing { path: PathBuf, config: PathBuf },
    #[error("{} has both COMMITMENTS.yaml and COMMITMENTS.yml, and a person must make them one file", .0.display())]
    Twins(PathBuf),
    #[error("{} does not compile, and a person must repair it:\n{diagnostics}", path.display())]
    Source { path: PathBuf, diagnostics: String },
    #[error("{0}")]
    Bundle(String),
    #[error(transparent)]
    Synced(#[from] crate::sync::Error),
}

impl Error {
    pub fn bundle(path: &Path, error: BundleError) -> Error {
        Error::Bundle(match error {
            BundleError::Io { .. } => error.to_string(),
            _ => format!("{}: {error}", path.display()),
        })
    }
}

/// Where a layer came from.
#[derive(Debug)]
pub struct Source {
    pub origin: &'static str,
    pub path: PathBuf,
    /// The files that it includes.
    pub includes: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Stack {
    pub layers: Vec<Layer>,
    /// One for each layer.
    pub sources: Vec<Source>,
    /// What kept out a policy that only observes, and so cannot deny, or one whose last good bundle stands in for it.
    pub skipped: Vec<Error>,
    pub exceptions: Exceptions,
}

/// A file that cannot be looked at counts, so that the error is reported.
fn is_absent(path: &Path) -> bool {
    fs::symlink_metadata(path)
        .is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    FILE_NAMES.into_iter().map(|name| folder.join(name)).filter(|path| !is_absent(path))
}

/// The policy file of `folder`.
pub fn file_in(folder: &Path) -> Option<PathBuf> {
    files_in(folder).next()
}

impl Stack {
    /// `had_policy` says that the workspace is known to have a policy of its own.
    pub fn load(setup: &Setup, options: &Options, workspace: &str, had_policy: bool) -> Result<Stack, Error> {
        let mut stack = Stack::default();
        let (home, mode) = (&setup.home, setup.user.mode);
        let mut is_enrolled = false;
        let pins = Pins(&[&setup.managed.trusted_keys, &setup.user.trusted_keys]);
        for path in &options.bundles {
            stack.add_bundle(home, "named", config::absolute(path), mode, pins)?;
        }
        if options.bundles.is_empty() {
            stack.add_configured(home, "managed", &config::managed_folder(), &setup.managed)?;
            if let Some((layers, synced)) = crate::sync::active(home.sync_root(), pins)? {
                if let Some(why) = home.sidecar().and_then(|_| crate::sidecar::lack(&synced.layers)) {
                    return Err(Error::Unselected(why));
                }
                is_enrolled = true;
                stack.exceptions = Exceptions::new(stack.layers.len(), synced);
                for layer in layers {
                    stack.push(layer, Source { origin: "synced", path: home.synced(), includes: Vec::new() });
                }
            }
            if home.sidecar().is_some() && !is_enrolled {
                return Err(Error::NotSynced);
            }
            stack.add_configured(home, "user", setup.user_config.parent().unwrap_or(Path::new("/")), &setup.user)?;
            match stack.own_file(Path::new(workspace), mode)? {
                Some(path) => stack.add(REPOSITORY, path, mode, |path| cache::compiled(home, path))?,
                None if had_policy => stack.fail(mode, Error::Vanished(workspace.to_owned()))?,
                None => {}
            }
        }
        for path in &options.commitments {
            stack.add("named", config::absolute(path), mode, |path| cache::compiled(home, path))?;
        }
        if stack.layers.is_empty() && stack.skipped.is_empty() && !is_enrolled {
            stack.fail(if setup.managed.mode == Mode::Observe { Mode::Observe } else { mode }, Error::NoPolicy)?;
        }
        Ok(stack)
    }

    /// `Observe` when nothing in the stack may block, in which case the gate's own checks do not either.
    pub fn mode(&self) -> Mode {
        let is_bare = self.layers.is_empty() && self.skipped.is_empty();
        let enforces = is_bare || self.layers.iter().any(|layer| layer.mode == Mode::Enforce);
        if enforces { Mode::Enforce } else { Mode::Observe }
    }

    pub fn entries(&self) -> Vec<StackEntry> {
        let entry = |(layer, source): (&Layer, &Source)| StackEntry {
            origin: source.origin.into(),
            digest: layer.bundle.digest().to_string(),
            mode: layer.mode,
        };
        self.layers.iter().zip(&self.sources).map(entry).collect()
    }

    /// After damage was found: what came from the cache is compiled again on its next use.
    pub fn forget_compiled(&self, home: &Home) {
        self.sources.iter().for_each(|source| cache::forget(home, &source.path));
    }

    pub(crate) fn has_repository_policy(&self) -> bool {
        self.sources.iter().any(|source| source.origin == REPOSITORY)
    }

    fn own_file(&mut self, folder: &Path, mode: Mode) -> Result<Option<PathBuf>, Error> {
        let mut files = files_in(folder);
        let first = files.next();
        if files.next().is_some() {
            self.fail(mode, Error::Twins(folder.to_owned()))?;
        }
        Ok(first)
    }

    fn add_configured(
        &mut self,
        home: &Home,
        origin: &'static str,
        folder: &Path,
        config: &Config,
    ) -> Result<(), Error> {
        let own = self.own_file(folder, config.mode)?;
        let listed = config.policies.iter().map(|path| folder.join(path)).filter(|path| Some(path) != own.as_ref());
        let explain = |path: &Path, error| match is_absent(path) {
            true => Error::Missing { path: path.to_owned(), config: folder.join(config::FILE) },
            false => error,
        };
        for path in own.clone().into_iter().chain(listed) {
            match is_source(&path) {
                true => self.add(origin, path, config.mode, |path| {
                    cache::compiled(home, path).map_err(|error| explain(path, error))
                })?,
                false => self.add_bundle(home, origin, path, config.mode, Pins(&[&config.trusted_keys]))?,
            }
        }
        Ok(())
    }

    fn add_bundle(
        &mut self,
        home: &Home,
        origin: &'static str,
        path: PathBuf,
        mode: Mode,
        pins: Pins,
    ) -> Result<(), Error> {
        let mut refusal = None;
        self.add(origin, path, mode, |path| {
            let bundle;
            (bundle, refusal) = pinned::admit(home, path, open_bundle(path)?.0, pins)?;
            Ok((bundle, Vec::new()))
        })?;
        self.skipped.extend(refusal);
        Ok(())
    }

    fn add(
        &mut self,
        origin: &'static str,
        path: PathBuf,
        mode: Mode,
        open: impl FnOnce(&Path) -> Result<Opened, Error>,
    ) -> Result<(), Error> {
        let is_there = |(layer, source): (&Layer, &Source)| source.path == path && layer.mode == mode;
        if self.layers.iter().zip(&self.sources).any(is_there) {
            return Ok(());
        }
        match open(&path) {
            Ok((bundle, includes)) => self.push(Layer { bundle, mode }, Source { origin, path, includes }),
            Err(error) => self.fail(mode, error)?,
        }
        Ok(())
    }

    fn push(&mut self, layer: Layer, source: Source) {
        self.layers.push(layer);
        self.sources.push(source);
    }

    fn fail(&mut self, mode: Mode, error: Error) -> Result<(), Error> {
        if mode == Mode::Enforce {
            return Err(error);
        }
        self.skipped.push(error);
        Ok(())
    }
}

/// A bundle, and the files that its source includes.
pub type Opened = (Bundle, Vec<PathBuf>);

/// A commitment file or a bundle, by its extension.
pub fn open(home: &Home, path: &Path) -> Result<Opened, Error> {
    if is_source(path) { cache::compiled(home, path) } else { open_bundle(path) }
}

pub fn is_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

fn open_bundle(path: &Path) -> Result<Opened, Error> {
    Ok((Bundle::open(path).map_err(|error| Error::bundle(path, error))?, Vec::new()))
}
