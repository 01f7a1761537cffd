//! Reads and moves one ref, under Git's own lock.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use rustix::fs::{CWD, RenameFlags, renameat_with};

use super::{At, Error, Git, Id, Layout, Result};
use crate::files::if_present;

/// A lock is held for a moment, so one this old was left by a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(5);

pub(crate) struct Refs<'a> {
    pub git: &'a Git,
    pub layout: &'a Layout,
}

impl Refs<'_> {
    pub fn read(&self, name: &str) -> Result<Option<Id>> {
        if self.layout.has_ref_files {
            let path = self.layout.common_dir.join(name);
            match if_present(fs::read(&path)).at(&path)? {
                Some(line) => return Ok(Id::from_hex(line.trim_ascii_end())),
                None if !self.layout.common_dir.join("packed-refs").exists() => return Ok(None),
                None => {}
            }
        }
        self.git.resolve(name)
    }

    /// Returns false, and does nothing, if the ref is no longer at `old`.
    pub fn advance(&self, name: &str, old: Option<Id>, new: Id) -> Result<bool> {
        if !self.layout.has_ref_files {
            let (new, expected) = (new.to_string(), old.unwrap_or_default().to_string());
            return match self.git.run(&["update-ref", "--no-deref", name, &new, &expected]) {
                Err(_) if self.read(name)? != old => Ok(false),
                moved => moved.map(|_| true),
            };
        }
        let path = self.layout.common_dir.join(name);
        let lock = path.with_added_extension("lock");
        let mut file = self.lock(&lock)?;
        self.layout.share(&lock, 0o666);
        let moved = self.read(name).and_then(|now| match now == old {
            true => file
                .write_all(format!("{new}\n").as_bytes())
                .and_then(|()| replace(&lock, &path))
                .at(&path)
                .map(|()| true),
            false => Ok(false),
        });
        if !matches!(moved, Ok(true)) {
            fs::remove_file(&lock).ok();
        }
        moved
    }

    fn lock(&self, path: &Path) -> Result<File> {
        loop {
            match File::create_new(path) {
                Ok(file) => return Ok(file),
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    self.layout.make_folder(path.parent().unwrap_or(path))?;
                }
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    let age = fs::metadata(path).and_then(|lock| lock.modified()).ok().and_then(|at| at.elapsed().ok());
                    match age > Some(ABANDONED_AFTER) {
                        true => drop(if_present(fs::remove_file(path)).at(path)?),
                        false => std::thread::sleep(Duration::from_millis(2)),
                    }
                }
                Err(source) => return Err(Error::Io { path: path.to_owned(), source }),
            }
            self.git.check_time()?;
        }
    }
}

/// As a rename, which over a file makes ext4 go to the disk.
fn replace(new: &Path, old: &Path) -> io::Result<()> {
    match renameat_with(CWD, new, CWD, old, RenameFlags::EXCHANGE) {
        Ok(()) => fs::remove_file(new),
        Err(_) => fs::rename(new, old),
    }
}
