//! Carries out a plan. No link is followed, and a file is replaced whole, and only if it is as the undo checkpoint has it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::OwnedFd;

use rustix::fs::{
    AtFlags, Mode, OFlags, RawMode, fchmod, fstat, mkdirat, openat, renameat, statat, symlinkat, unlinkat,
};
use rustix::io::Errno;

use super::inventory::{Inventory, Node};
use super::plan::{Plan, Why};
use super::seal::{Key, unseal};
use super::stamp::Clock;
use super::walk::open_folder;
use crate::files::random;
use crate::git::{Blobs, Git, Id, Result, name};

/// Why a step was not taken.
pub(super) enum Snag {
    Changed,
    Failed(io::Error),
}

impl<E: Into<io::Error>> From<E> for Snag {
    fn from(error: E) -> Snag {
        Snag::Failed(error.into())
    }
}

impl Snag {
    pub fn explain(&self) -> (Why, String) {
        match self {
            Snag::Changed => (Why::Changed, Why::Changed.text().into()),
            Snag::Failed(error) => (Why::Failed, format!("{}: {error}", Why::Failed.text())),
        }
    }
}

struct Writer<'a> {
    git: &'a Git,
    now: &'a Inventory,
    blobs: Blobs,
    keys: &'a [Key],
    /// Folders get their permissions last, since those may not let us write.
    permissions: BTreeMap<Vec<u8>, RawMode>,
}

/// Returns the paths at which it could not do as planned.
pub(super) fn apply(git: &Git, keys: &[Key], plan: &Plan, now: &Inventory) -> Result<BTreeMap<Vec<u8>, Snag>> {
    let blobs = Blobs::start(git)?;
    let (mut writer, mut snags) = (Writer { git, now, blobs, keys, permissions: BTreeMap::new() }, BTreeMap::new());
    for (path, node) in plan.remove.iter().rev() {
        snags.extend(writer.remove(path, node).err().map(|snag| (path.clone(), snag)));
    }
    for (path, node) in &plan.write {
        snags.extend(writer.write(path, node).err().map(|snag| (path.clone(), snag)));
    }
    for (path, permissions) in writer.permissions.iter().rev() {
        let set = || -> Result<(), Snag> {
            let folder = writer.open(path)?;
            Ok(fchmod(&folder, Mode::from_raw_mode(fstat(&folder)?.st_mode & 0o7000 | permissions))?)
        };
        snags.extend(set().err().map(|snag| (path.clone(), snag)));
    }
    Ok(snags)
}

impl Writer<'_> {
    fn open(&self, folder: &[u8]) -> io::Result<OwnedFd> {
        let mut names = folder.split(|&byte| byte == b'/').filter(|name| !name.is_empty());
        Ok(names.try_fold(File::open(self.git.root())?.into(), open_folder)?)
    }

    /// The folder that holds `path`, made writable.
    fn open_parent<'p>(&mut self, path: &'p [u8]) -> io::Result<(OwnedFd, &'p [u8])> {
        let (parent, name) = name::split(path);
        let folder = self.open(parent)?;
        let mode = fstat(&folder)?.st_mode;
        if mode & 0o200 == 0 {
            fchmod(&folder, Mode::from_raw_mode(mode | 0o200))?;
            self.permissions.entry(parent.to_vec()).or_insert(mode & 0o777);
        }
        Ok((folder, name))
    }

    /// Passes if nothing is at `path`, or the very file that the undo checkpoint holds.
    fn check(&self, folder: &OwnedFd, name: &[u8], path: &[u8]) -> Result<(), Snag> {
        match statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
            Ok(stat) if self.now.stamps.get(path).is_some_and(|held| Clock::now().stamp(&stat).resembles(*held)) => {
                Ok(())
            }
            Ok(_) => Err(Snag::Changed),
            Err(Errno::NOENT) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    fn remove(&mut self, path: &[u8], node: &Node) -> Result<(), Snag> {
        let (folder, name) = self.open_parent(path)?;
        if !node.is_folder() {
            self.check(&folder, name, path)?;
        }
        match unlinkat(&folder, name, if node.is_folder() { AtFlags::REMOVEDIR } else { AtFlags::empty() }) {
            Ok(()) | Err(Errno::NOENT) => self.permissions.remove(path),
            Err(Errno::NOTEMPTY) => return Err(Snag::Changed),
            Err(error) => return Err(error.into()),
        };
        Ok(())
    }

    fn write(&mut self, path: &[u8], node: &Node) -> Result<(), Snag> {
        let (folder, name) = self.open_parent(path)?;
        let draft = format!(".gatec-{:016x}.tmp", random());
        let drafted = match *node {
            Node::LeftOut(_) => return Ok(()),
            Node::Folder { permissions } => {
                if !self.now.nodes.get(path).is_some_and(Node::is_folder) {
                    mkdirat(&folder, name, Mode::RWXU)?;
                }
                self.permissions.insert(path.to_vec(), permissions.into());
                return Ok(());
            }
            Node::Link { target } => {
                let mut text = Vec::new();
                self.copy(target, &mut text).and_then(|()| Ok(symlinkat(text, &folder, &draft)?))
            }
            Node::File { content, permissions } => {
                let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
                let mut file = File::from(openat(&folder, &draft, flags, Mode::RUSR | Mode::WUSR)?);
                self.copy(content, &mut file).and_then(|()| Ok(fchmod(&file, Mode::from_raw_mode(permissions.into()))?))
            }
        };
        let checked = drafted.map_err(Snag::from).and_then(|()| self.check(&folder, name, path));
        let placed = checked.and_then(|()| Ok(renameat(&folder, &draft, &folder, name)?));
        if placed.is_err() {
            unlinkat(&folder, &draft, AtFlags::empty()).ok();
        }
        placed
    }

    fn copy(&mut self, blob: Id, out: &mut impl Write) -> io::Result<()> {
        self.blobs.read(blob, |blob| unseal(self.keys, blob, out)).map(drop)
    }
}
