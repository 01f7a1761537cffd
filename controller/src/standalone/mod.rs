//! Serving the commitment files and bundles of a folder.
//!
//! The folder is polled, which works alike on network drives, in containers and through a ConfigMap's links.

#[cfg(target_os = "linux")]
mod writers;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use gatec_fleet::feed::Hold;
use tokio::sync::oneshot;

use crate::catalog::{Catalog, Entry, Packed, Publisher};
use crate::{Fatal, Tasks};

const POLL: Duration = Duration::from_millis(200);
/// A change counts once the files have been still for this long.
const SETTLE: Duration = Duration::from_millis(400);
/// Editors and Git remove a file before they write it again.
const SETTLE_AFTER_REMOVAL: Duration = Duration::from_secs(2);
/// What a broken file lacks, such as an include, may be a file that we do not watch.
const RETRY_BROKEN: Duration = Duration::from_secs(2);
/// How many levels of subfolders are searched for files that nothing serves.
const WARNED_DEPTH: u8 = 4;
/// How long a new feed waits for an edit to be served. It is well within a heartbeat.
const PATIENCE: Duration = Duration::from_secs(10);

/// Has the folder looked at now, so that a sync straight after an edit gets that edit.
pub struct FolderCheck(mpsc::Sender<oneshot::Sender<()>>);

impl FolderCheck {
    /// Waits until the catalog has caught up with the folder. False if it does not.
    pub async fn is_served(&self) -> bool {
        let (asker, answer) = oneshot::channel();
        self.0.send(asker).is_ok() && matches!(tokio::time::timeout(PATIENCE, answer).await, Ok(Ok(())))
    }
}

/// Reads the folder once before it returns.
pub fn start(path: &Path, publisher: Publisher, tasks: &mut Tasks) -> Result<FolderCheck, Fatal> {
    let unreadable = |error| format!("cannot read the folder {}: {error}", path.display());
    let mut folder = Folder { path: path.to_owned(), publisher, files: BTreeMap::new(), loaded: Look::default() };
    folder.load(folder.look().map_err(unreadable)?);
    let (check, askers) = mpsc::channel();
    tasks.spawn_blocking(move || folder.follow(&askers));
    Ok(FolderCheck(check))
}

struct Folder {
    path: PathBuf,
    publisher: Publisher,
    files: BTreeMap<PathBuf, Source>,
    loaded: Look,
}

#[derive(Clone, Default)]
struct Source {
    /// From the last compile that succeeded, as is `inputs`.
    bundle: Option<Packed>,
    /// The real paths of the files that it was made from.
    real_inputs: BTreeSet<PathBuf>,
    inputs: Vec<PathBuf>,
    error: Option<String>,
}

/// The state of the folder, as far as it shows without reading a file.
#[derive(Default, PartialEq)]
struct Look {
    listed: BTreeSet<PathBuf>,
    /// Subfolders and JSON files, which count only through `include`.
    aside: BTreeSet<PathBuf>,
    stamps: BTreeMap<PathBuf, Option<Stamp>>,
}

/// The inode, the size and when the inode last changed.
type Stamp = (u64, u64, i64, i64);

fn stamp(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case(extension))
}

fn is_policy(path: &Path) -> bool {
    ["yaml", "yml", "bundle"].iter().any(|extension| has_extension(path, extension)) && !path.is_dir()
}

/// What is in `folder`, and not hidden.
fn list(folder: &Path) -> io::Result<BTreeSet<PathBuf>> {
    let mut paths: BTreeSet<_> = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?;
    paths.retain(|path| !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")));
    Ok(paths)
}

/// Names the files at or below `path` that look like policies, and that nothing serves.
fn warn_of_unserved(path: &Path, files: &BTreeMap<PathBuf, Source>, depth: u8) {
    let is_included = |real: PathBuf| files.values().any(|source| source.real_inputs.contains(&real));
    if path.is_dir() && depth > 0 {
        list(path).iter().flatten().for_each(|inner| warn_of_unserved(inner, files, depth - 1));
    } else if (is_policy(path) || has_extension(path, "json")) && !path.canonicalize().is_ok_and(is_included) {
        tracing::warn!(file = %path.display(), "not served: JSON files and subfolders count only through `include`");
    }
}

/// A policy's bundle, and the files that it was made from. A bundle file is taken as it is, with its signatures.
fn read(path: &PathBuf) -> Result<(Packed, Vec<PathBuf>), String> {
    // A pipe would hold up every other file.
    if path.exists() && !path.is_file() {
        return Err(format!("{} is not a regular file", path.display()));
    }
    if has_extension(path, "bundle") {
        return Ok((Packed::new(fs::read(path).map_err(|error| error.to_string())?)?, Vec::new()));
    }
    let compiled = gatec_compiler::compile_files(std::slice::from_ref(path)).map_err(|errors| errors.to_string())?;
    Ok((Packed::new(compiled.bytes)?, compiled.inputs))
}

impl Folder {
    fn look(&self) -> io::Result<Look> {
        let (listed, mut aside): (BTreeSet<_>, _) = list(&self.path)?.into_iter().partition(|path| is_policy(path));
        aside.retain(|path| has_extension(path, "json") || path.is_dir());
        let watched = listed.iter().chain(self.files.values().flat_map(|source| &source.inputs));
        let stamps = watched.map(|path| (path.clone(), stamp(path))).collect();
        Ok(Look { listed, aside, stamps })
    }

    fn follow(mut self, askers: &mpsc::Receiver<oneshot::Sender<()>>) {
        let mut waiting: Vec<oneshot::Sender<()>> = Vec::new();
        let (mut last, mut still_since) = (self.look().ok(), Instant::now());
        #[cfg(target_os = "linux")]
        let mut writers = writers::Writers::new();
        loop {
            #[cfg(target_os = "linux")]
            if writers.any_of(last.as_ref().unwrap_or(&self.loaded).stamps.keys()) {
                still_since = Instant::now();
            }
            match askers.recv_timeout(POLL) {
                Ok(asker) => waiting.extend(askers.try_iter().chain([asker])),
                Err(mpsc::RecvTimeoutError::Timeout) => waiting.retain(|asker| !asker.is_closed()),
                Err(mpsc::RecvTimeoutError::Disconnected) => return,
            }
            let look = self.look().inspect_err(|error| {
                if last.is_some() {
                    tracing::warn!(%error, "cannot read the folder; the last policy stays in force");
                }
            });
            let look = look.ok();
            match &look {
                Some(look) if *look == self.loaded => waiting.drain(..).for_each(|asker| asker.send(()).unwrap_or(())),
                Some(_) => {}
                None => waiting.clear(),
            }
            if look != last {
                (last, still_since) = (look, Instant::now());
                continue;
            }
            let Some(look) = look else { continue };
            let wait = if look == self.loaded {
                self.files.values().any(|source| source.error.is_some()).then_some(RETRY_BROKEN)
            } else {
                Some(if self.loaded.listed.is_subset(&look.listed) { SETTLE } else { SETTLE_AFTER_REMOVAL })
            };
            if wait.is_some_and(|wait| still_since.elapsed() >= wait) {
                self.load(look);
                still_since = Instant::now();
            }
        }
    }

    fn load(&mut self, look: Look) {
        let files: BTreeMap<_, _> = look.listed.iter().map(|path| (path.clone(), self.compile(path, &look))).collect();
        // What was read while it was being written is never served.
        if self.look().ok().as_ref() != Some(&look) {
            return;
        }
        if look != self.loaded {
            look.aside.iter().for_each(|path| warn_of_unserved(path, &files, WARNED_DEPTH));
        }
        let mut entries = Vec::new();
        for (path, source) in files.iter().filter(|(path, _)| !is_included(path, &files)) {
            let name = format!("file/{}", path.file_name().unwrap_or_default().display());
            let before = self.files.get(path).cloned().unwrap_or_default();
            match (&source.error, &source.bundle) {
                (Some(error), _) if source.error != before.error => {
                    tracing::warn!(name, %error, keeps_last_good = source.bundle.is_some(), "does not compile");
                }
                (None, Some(bundle)) if source.bundle != before.bundle || before.error.is_some() => {
                    tracing::info!(name, digest = %bundle.digest, rules = bundle.rules, "serving");
                }
                _ => {}
            }
            let hold =
                Hold { reason: format!("{name} does not compile; the controller's log says why"), stalled: true };
            let stale = (source.error.is_some() && source.bundle.is_some()).then(|| hold.reason.clone());
            entries.push(Entry { stale, ..Entry::for_all(name, source.bundle.clone().ok_or(hold)) });
        }
        // A wrong path or a failed mount must not switch a fleet's policy off.
        if entries.is_empty() {
            let reason = "the controller's folder holds no .yaml, .yml or .bundle file".to_owned();
            tracing::warn!("{reason}");
            entries.push(Entry::for_all(String::new(), Err(Hold { reason, stalled: true })));
        }
        Catalog::publish(&self.publisher, entries);
        (self.files, self.loaded) = (files, look);
    }

    fn compile(&self, path: &PathBuf, look: &Look) -> Source {
        let before = self.files.get(path).cloned().unwrap_or_default();
        let unchanged = |input| look.stamps.get(input) == self.loaded.stamps.get(input);
        if before.bundle.is_some() && before.error.is_none() && before.inputs.iter().chain([path]).all(unchanged) {
            return before;
        }
        match read(path) {
            Ok((bundle, inputs)) => {
                let real_inputs = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
                Source { bundle: Some(bundle), real_inputs, inputs, error: None }
            }
            Err(error) => Source { error: Some(error), ..before },
        }
    }
}

/// Whether another file's bundle holds this file. Of files that hold each other, the first is served.
fn is_included(path: &Path, files: &BTreeMap<PathBuf, Source>) -> bool {
    let holds =
        |outer: &Path, inner: &Path| inner.canonicalize().is_ok_and(|real| files[outer].real_inputs.contains(&real));
    files.keys().any(|other| other != path && holds(other, path) && (other.as_path() < path || !holds(path, other)))
}
