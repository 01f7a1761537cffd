//! Where a compile of a large policy leaves what the next can use. Losing it only costs time.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io;
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use gatec_compiler::{Build, Diagnostics};
use rustix::process::geteuid;

use super::cache::Stamp;
use crate::home::{self, Home};

/// Fewer compile in about the time that remembering them would take.
const MIN_COMMITMENTS: usize = 100;
/// The oldest are removed past either.
const MAX_FILES: usize = 32;
const MAX_BYTES: u64 = 256 << 20;

/// What is remembered of one list of commitment files. The default remembers nothing.
#[derive(Default)]
pub struct Memory {
    path: Option<PathBuf>,
    program: Vec<u8>,
    bytes: Option<Box<dyn Deref<Target = [u8]>>>,
}

/// The hook runs no lints, so what it leaves would be of less use to `gatec compile`.
#[derive(Clone, Copy)]
pub enum Purpose {
    Command,
    Hook,
}

impl Memory {
    pub fn open(home: &Home, sources: &[PathBuf], purpose: Purpose) -> Memory {
        let mut key = vec![purpose as u8];
        for source in sources {
            // A pipe cannot be read twice.
            let Some(real) = source.canonicalize().ok().filter(|real| real.is_file()) else { return Memory::default() };
            key.extend(real.as_os_str().as_bytes().iter().chain(&[0]));
        }
        let Some(program) = Stamp::of_program().and_then(|stamp| serde_json::to_vec(&stamp).ok()) else {
            return Memory::default();
        };
        let path = home.cache().join("compiles").join(home::file_name(&key));
        let file = path.is_file().then(|| File::open(&path).ok()).flatten().filter(is_private);
        let bytes = file.and_then(|file| gatec_gate::bundle::map(&file).ok()).map(|map| Box::new(map) as _);
        Memory { path: Some(path), program, bytes }
    }

    pub fn compile(&self, sources: &[PathBuf]) -> Result<Build<'_>, Diagnostics> {
        gatec_compiler::recompile(sources, self.bytes.as_ref().map_or(&[], |bytes| bytes), &self.program)
    }

    pub fn keep(&self, build: Build) {
        if let Some(path) = &self.path
            && !build.is_partial()
            && build.commitments() >= MIN_COMMITMENTS
            && !would_take_over(path)
        {
            home::replace_unsynced(path, |file| build.remember(&self.program, file)).ok();
            path.parent().map(evict);
        }
    }
}

/// A file that another user could have written, or that Git has checked out, is not believed.
fn is_private(file: &File) -> bool {
    file.metadata().is_ok_and(|file| file.uid() == geteuid().as_raw() && file.mode() & 0o077 == 0)
}

/// Under `sudo`, folders made in the user's home would be root's, and closed to that user's hooks.
fn would_take_over(path: &Path) -> bool {
    let nearest = path.ancestors().find_map(|folder| folder.metadata().ok());
    geteuid().is_root() && nearest.is_some_and(|folder| folder.uid() != 0)
}

fn evict(folder: &Path) -> io::Result<()> {
    let describe = |entry: fs::DirEntry| {
        let file = entry.metadata().ok()?;
        Some((Reverse(file.modified().ok()?), file.len(), entry.path()))
    };
    let (mut files, mut total) = (Vec::from_iter(fs::read_dir(folder)?.flatten().filter_map(describe)), 0);
    files.sort_unstable();
    for (count, (_, len, path)) in files.into_iter().enumerate() {
        total += len;
        if count >= MAX_FILES || total > MAX_BYTES {
            fs::remove_file(path).ok();
        }
    }
    Ok(())
}
