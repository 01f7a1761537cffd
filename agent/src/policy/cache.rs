//! Bundles compiled from commitment files on first use, and kept until a file or this program changes.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gatec_gate::bundle::{Bundle, Digest};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Error, Memory, Opened, Purpose};
use crate::home::{self, Home};

/// What a cached bundle was made from.
#[derive(Serialize, Deserialize)]
struct Receipt {
    digest: Digest,
    program: Option<Stamp>,
    /// The commitment file first.
    inputs: Vec<(PathBuf, Stamp)>,
}

/// A file's inode, size and time of last change, which unlike its modification time cannot be set.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp(u64, u64, i64, i64);

impl Stamp {
    fn of(path: &Path) -> Option<Stamp> {
        fs::metadata(path).ok().map(|file| Stamp(file.ino(), file.size(), file.ctime(), file.ctime_nsec()))
    }

    /// The packs and the compiler are part of the program.
    pub(super) fn of_program() -> Option<Stamp> {
        Stamp::of(&std::env::current_exe().ok()?)
    }

    /// Whether a change after `moment` would give another stamp. A file system's clock moves in ticks.
    fn was_settled_at(self, moment: Timestamp) -> bool {
        let Stamp(_, _, seconds, nanoseconds) = self;
        let tick = SignedDuration::from_millis(if nanoseconds == 0 { 2000 } else { 10 });
        Timestamp::new(seconds, nanoseconds as i32).is_ok_and(|changed| moment.duration_since(changed) > tick)
    }
}

fn entry(home: &Home, source: &Path) -> (PathBuf, PathBuf) {
    let stem = home.cache().join(home::file_name(source.as_os_str().as_bytes()));
    (stem.with_extension("json"), stem.with_extension("bundle"))
}

pub(super) fn compiled(home: &Home, source: &Path) -> Result<Opened, Error> {
    let (receipt_path, bundle_path) = entry(home, source);
    let program = Stamp::of_program();
    let includes = |inputs: Vec<(PathBuf, Stamp)>| inputs.into_iter().skip(1).map(|(path, _)| path).collect();
    let receipt = fs::read(&receipt_path).ok().and_then(|bytes| serde_json::from_slice::<Receipt>(&bytes).ok());
    if let Some(receipt) = receipt
        && receipt.program == program
        && receipt.inputs.first().is_some_and(|(path, _)| path == source)
        && receipt.inputs.iter().all(|(path, stamp)| Stamp::of(path) == Some(*stamp))
        && let Some(bundle) = Bundle::open(&bundle_path).ok().filter(|bundle| bundle.digest() == receipt.digest)
    {
        return Ok((bundle, includes(receipt.inputs)));
    }

    let began = Timestamp::now();
    let sources = [source.to_owned()];
    let memory = Memory::open(home, &sources, Purpose::Hook);
    let build = (memory.compile(&sources))
        .map_err(|diagnostics| Error::Source { path: source.to_owned(), diagnostics: diagnostics.to_string() })?;
    let bundle = Bundle::from_shared(build.bytes.clone()).map_err(|error| Error::bundle(source, error))?;
    let included: Vec<_> = build.inputs.iter().filter(|path| *path != source).cloned().collect();
    memory.keep(build);
    let stamp = |path: &Path| Some((path.to_owned(), Stamp::of(path).filter(|stamp| stamp.was_settled_at(began))?));
    if let Some(inputs) = [source].into_iter().chain(included.iter().map(PathBuf::as_path)).map(stamp).collect() {
        let receipt = Receipt { digest: bundle.digest(), program, inputs };
        // Without a cache, as on a full disk, each call compiles again.
        home::replace(&bundle_path, bundle.as_bytes())
            .and_then(|()| home::replace(&receipt_path, &serde_json::to_vec(&receipt)?))
            .ok();
    }
    Ok((bundle, included))
}

pub(super) fn forget(home: &Home, source: &Path) {
    fs::remove_file(entry(home, source).0).ok();
}
