//! Carries out a plan. No link is followed, and a file is replaced whole, and only if it is as the undo checkpoint has it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::os::fd::OwnedFd;

use rustix::fs::{
    AtFlags, Mode, OFlags, RawMode, fchmod, fstat, mkdirat, openat, renameat, statat, symlinkat, unlinkat,
};
use rustix::io::Errno;

use super::inventory::{Inventory, Node};
use super::plan::{Plan, Why};
use super::stamp::Clock;
use super::walk::open_folder;
use crate::files::random;
use crate::git::{Git, Id, Process, Result, name, text};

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
    contents: Process,
    /// Folders get their permissions last, since those may not let us write.
    permissions: BTreeMap<Vec<u8>, RawMode>,
}

/// Returns the paths at which it could not do as planned.
pub(super) fn apply(git: &Git, plan: &Plan, now: &Inventory) -> Result<BTreeMap<Vec<u8>, Snag>> {
    let contents = git.start(&mut git.command(&["cat-file", "--batch=%(objectsize)"])?)?;
    let (mut writer, mut snags) = (Writer { git, now, contents, permissions: BTreeMap::new() }, BTreeMap::new());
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
        let Process { input, output, .. } = &mut self.contents;
        input.write_all(format!("{blob}\n").as_bytes())?;
        let mut header = Vec::new();
        output.read_until(b'\n', &mut header)?;
        let missing = |_| io::Error::other(format!("Git does not give the object {blob}"));
        let mut content = output.by_ref().take(text(header.trim_ascii_end()).parse().map_err(missing)?);
        let copied = io::copy(&mut content, out);
        // The next answer follows what could not be written, and a line break.
        io::copy(&mut content, &mut io::sink())?;
        output.read_exact(&mut [0])?;
        copied.map(drop)
    }
}
