//! Makes a snapshot. Every file is looked at each time, and only those that have changed are read.
//!
//! Folders are opened one from another and never through a link, so nothing outside the worktree gets in.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, fstat, openat, readlinkat, statat};
use rustix::io::Errno;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Secrecy;
use super::cache::Cache;
use super::contents::Contents;
use super::ignored::{Rules, Surveys};
use super::record::{self, Entry, Head, Record, Standing};
use super::stamp::{self, Clock, Stamp};
use crate::git::{At, Error, Git, Id, Kind, Objects, Result, as_path, name};

/// A folder that lies deeper is left out.
const DEEPEST: usize = 100;
/// Fewer are looked at in the time that a thread takes to start.
const FILES_PER_THREAD: usize = 1500;
const MOST_THREADS: usize = 8;

pub(super) struct Snapshot<'c> {
    pub tree: Id,
    /// One for each folder that is held, in the order of their paths.
    pub records: Vec<Record<'c>>,
}

pub(super) struct Walk<'w, 'c> {
    git: &'w Git,
    cache: &'c Cache,
    objects: &'w Objects<'w>,
    contents: &'w Contents<'w>,
    surveys: &'w Surveys<'w>,
    secrecy: &'w dyn Secrecy,
    largest: u64,
    clock: Clock,
    records: Mutex<Vec<Record<'c>>>,
}

/// A folder, and what it takes from those above it.
#[derive(Clone, Copy)]
struct Place<'p> {
    folder: BorrowedFd<'p>,
    path: &'p [u8],
    depth: usize,
    rules: &'p Rules,
    basis: u64,
    /// A tree that a checkpoint has here. No `git gc` has pruned it, or what it holds.
    lasting: Id,
    /// The device on which a folder's stamp vouches for its names.
    dated: Option<u64>,
    /// The read bits of those who may enter each folder from the root to here.
    readers: u32,
}

/// An entry as the cache has it, and as it is now.
struct Item<'c> {
    name: Cow<'c, [u8]>,
    old: Entry,
    new: Entry,
    size: u64,
}

pub(super) fn open_folder(parent: impl AsFd, name: &[u8]) -> rustix::io::Result<OwnedFd> {
    openat(parent, name, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())
}

fn open_file(folder: BorrowedFd, name: &[u8]) -> rustix::io::Result<File> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    openat(folder, name, flags, Mode::empty()).map(File::from)
}

impl<'w, 'c> Walk<'w, 'c> {
    pub fn new(
        git: &'w Git,
        cache: &'c Cache,
        objects: &'w Objects,
        contents: &'w Contents,
        surveys: &'w Surveys,
        secrecy: &'w dyn Secrecy,
        largest: u64,
    ) -> Self {
        Walk {
            git,
            cache,
            objects,
            contents,
            surveys,
            secrecy,
            largest,
            clock: Clock::now(),
            records: Mutex::default(),
        }
    }

    /// Returns the root's tree, and the records of the folders that were finished.
    pub fn run(self, is_held: impl FnOnce(Id) -> bool) -> (Result<Id>, Vec<Record<'c>>) {
        let last = record::head(self.cache.record(b"")).tree;
        let tree = self.root(if is_held(last) { last } else { Id::default() });
        let mut records = self.records.into_inner().unwrap_or_else(PoisonError::into_inner);
        records.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        (tree, records)
    }

    fn root(&self, lasting: Id) -> Result<Id> {
        let (root, rules) = (self.git.root(), self.surveys.outermost());
        let folder = File::open(root).at(root)?;
        let dated = stamp::dates_folders(&folder).then_some(fstat(&folder).at(root)?.st_dev as u64);
        let place = Place {
            folder: folder.as_fd(),
            path: b"",
            depth: 0,
            rules,
            basis: self.basis(rules),
            lasting,
            dated,
            readers: 0o444,
        };
        let wanted = if lasting.is_none() { MOST_THREADS } else { self.cache.extent() / FILES_PER_THREAD };
        let pool = (wanted > 1).then(|| {
            let threads = std::thread::available_parallelism().map_or(1, usize::from).min(wanted).min(MOST_THREADS);
            rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(16 << 20).build().ok()
        });
        match pool.flatten().map_or_else(|| self.folder(place), |pool| pool.install(|| self.folder(place)))? {
            Ok(tree) if tree.is_none() => self.objects.write(Kind::Tree, b""),
            Ok(tree) => Ok(tree),
            Err(_) => Err(Errno::ACCESS).at(root),
        }
    }

    fn basis(&self, rules: &Rules) -> u64 {
        xxh3_64_with_seed(&rules.epoch().to_le_bytes(), self.secrecy.digest())
    }

    /// The folder's tree, or why it is left out.
    fn folder(&self, place: Place) -> Result<Result<Id, Standing>> {
        self.git.check_time()?;
        let stat = fstat(place.folder).at(as_path(place.path))?;
        let saved = self.cache.record(place.path);
        let (old, stamp) = (record::head(saved), self.clock.stamp(&stat));
        let is_listed = stamp.proves(old.stamp) && place.dated == Some(stat.st_dev as u64);
        let Ok(mut items) = items(place.folder, saved, is_listed) else { return Ok(Err(Standing::Unreadable)) };
        let has = |name: &[u8]| items.binary_search_by(|item| (*item.name).cmp(name)).is_ok();

        let inner = match (place.depth > 0 && has(b".git")).then(|| self.surveys.inner(place.path)) {
            Some(Ok(inner)) if inner.layout().common_dir != place.rules.layout().common_dir => Some(inner),
            None | Some(Err(Error::NoRepository(_))) => None,
            Some(Ok(_) | Err(Error::Failed { .. } | Error::Refused(_))) => return Ok(Err(Standing::Foreign)),
            Some(Err(error)) => return Err(error),
        };
        let mut place = inner.as_deref().map_or(place, |rules| Place { rules, basis: self.basis(rules), ..place });
        if has(b".gitignore") {
            let mut patterns = Vec::with_capacity(4096);
            open_file(place.folder, b".gitignore").map(|file| file.take(self.largest).read_to_end(&mut patterns)).ok();
            place.basis = xxh3_64_with_seed(&patterns, place.basis);
        }

        let is_decided = old.basis.get() == place.basis;
        let is_settled = is_decided && old.is_unsettled == 0;
        each(&mut items, 512, |item| {
            if !(is_listed && is_decided && item.old.standing() == Standing::Ignored) {
                self.look(place.folder, item);
            }
            Ok(())
        })?;
        let verdicts_last = self.decide(&place, &mut items, is_decided, is_settled)?;
        let is_intact = old.tree == place.lasting;
        let is_known = |item: &Item| {
            let is_same = item.new.stamp.proves(item.old.stamp) && item.size <= self.largest;
            is_intact && is_same && item.new.kind() != FileType::Directory && item.old.standing() == Standing::Held
        };
        let work = items.iter_mut().filter(|item| item.new.standing() == Standing::Held && !is_known(item));
        each(&mut Vec::from_iter(work), 1, |item| self.store(&place, item, is_intact))?;

        let is_same = is_listed && items.iter().all(|item| item.new.in_tree() == item.old.in_tree());
        let tree = if is_intact && is_same { old.tree } else { self.tree(&items)? };
        // A name that could not be looked at may be back, with no change to the folder.
        let stamp =
            if items.iter().any(|item| item.new.standing() == Standing::Unknown) { Stamp::default() } else { stamp };
        let head = Head { stamp, basis: place.basis.into(), tree, is_unsettled: (!verdicts_last).into() };
        let bytes = match is_listed && head == old && items.iter().all(|item| item.new == item.old) {
            true => Cow::Borrowed(saved),
            false => {
                let present = items.iter().filter(|item| item.new.standing() != Standing::Unknown);
                let bytes = record::encode(head, present.map(|item| (&*item.name, item.new)), saved.len());
                if bytes == saved { Cow::Borrowed(saved) } else { Cow::Owned(bytes) }
            }
        };
        self.records.lock().unwrap_or_else(PoisonError::into_inner).push(Record { path: place.path.to_vec(), bytes });
        Ok(Ok(tree))
    }

    /// Finds what the entry is now. Whatever Git could hold is taken to be held, until that is decided.
    fn look(&self, folder: BorrowedFd, item: &mut Item) {
        let stat = match statat(folder, &*item.name, AtFlags::SYMLINK_NOFOLLOW) {
            Ok(stat) => stat,
            Err(Errno::NOENT) => return item.new.set_standing(Standing::Unknown),
            Err(_) => return item.new.set_standing(Standing::Unreadable),
        };
        (item.new.mode, item.size) = ((stat.st_mode as u16).into(), stat.st_size as u64);
        let kind = item.new.kind();
        let is_reserved = || name::is_reserved(&item.name, kind == FileType::RegularFile);
        let is_usual = item.old.standing() == Standing::Held && item.old.kind() == kind;
        if is_usual
            || (matches!(kind, FileType::RegularFile | FileType::Symlink | FileType::Directory) && !is_reserved())
        {
            // A folder's own record has its stamp.
            item.new.stamp = if kind == FileType::Directory { Stamp::default() } else { self.clock.stamp(&stat) };
            item.new.set_standing(Standing::Held);
        } else {
            item.new.set_standing(Standing::Foreign);
        }
    }

    /// Leaves out what is ignored or forbidden. Returns whether the commitments' verdicts will last.
    fn decide(&self, place: &Place, items: &mut [Item], is_decided: bool, is_settled: bool) -> Result<bool> {
        let (mut for_git, mut for_commitments) = (Vec::new(), Vec::new());
        for item in items.iter_mut().filter(|item| item.new.standing() == Standing::Held) {
            match item.old.standing() {
                _ if !is_decided || item.old.kind() != item.new.kind() => for_git.push(item),
                Standing::Unknown | Standing::Unreadable => for_git.push(item),
                Standing::Ignored => item.new.set_standing(Standing::Ignored),
                _ if !is_settled => for_commitments.push(item),
                Standing::Forbidden => item.new.set_standing(Standing::Forbidden),
                _ => {}
            }
        }
        let paths = |items: &[&mut Item]| Vec::from_iter(items.iter().map(|item| name::join(place.path, &item.name)));
        if !for_git.is_empty() {
            let ignored = place.rules.ignore(&paths(&for_git), |at| for_git[at].new.kind() == FileType::Directory)?;
            for (is_ignored, item) in ignored.into_iter().zip(for_git) {
                if is_ignored { item.new.set_standing(Standing::Ignored) } else { for_commitments.push(item) }
            }
        }
        for_commitments.retain(|item| item.new.kind() != FileType::Directory);
        if for_commitments.is_empty() {
            return Ok(true);
        }
        let paths = paths(&for_commitments);
        let verdicts = self.secrecy.judge(&Vec::from_iter(paths.iter().map(Vec::as_slice)))?;
        let forbidden = for_commitments.into_iter().zip(verdicts.forbidden).filter(|(_, is_forbidden)| *is_forbidden);
        forbidden.for_each(|(item, _)| item.new.set_standing(Standing::Forbidden));
        Ok(verdicts.last)
    }

    /// Gives the entry its object, or leaves it out.
    fn store(&self, place: &Place, item: &mut Item, is_intact: bool) -> Result<()> {
        self.git.check_time()?;
        let name = &*item.name;
        let unreadable = |error| match error {
            // Too many open files say nothing about this one.
            Errno::MFILE | Errno::NFILE | Errno::NOMEM => Err(error).at(as_path(&name::join(place.path, name))),
            _ => Ok(Err(Standing::Unreadable)),
        };
        let stored = match item.new.kind() {
            FileType::Directory if place.depth >= DEEPEST => Err(Standing::TooLarge),
            FileType::Directory => open_folder(place.folder, name).map_or_else(unreadable, |folder| {
                let (path, lasting) =
                    (&name::join(place.path, name), if is_intact { item.old.id } else { Id::default() });
                let readers = place.readers & (u32::from(item.new.permissions()) << 2);
                self.folder(Place { folder: folder.as_fd(), path, depth: place.depth + 1, lasting, readers, ..*place })
            })?,
            _ if item.size > self.largest => Err(Standing::TooLarge),
            _ if item.new.stamp.proves(item.old.stamp) && self.objects.have(&item.old.id) => Ok(item.old.id),
            FileType::Symlink => readlinkat(place.folder, name, Vec::new())
                .map_or_else(unreadable, |target| self.objects.write(Kind::Blob, target.as_bytes()).map(Ok))?,
            _ => open_file(place.folder, name).map_or_else(unreadable, |file| {
                // It may have been replaced since it was looked at.
                let now = file.metadata().ok().filter(|now| now.is_file() && now.len() <= self.largest);
                let id = now.map(|now| self.contents.store(&file, &now, place.readers)).transpose()?;
                Ok(id.flatten().ok_or(Standing::Unreadable))
            })?,
        };
        match stored {
            Ok(id) => item.new.id = id,
            Err(standing) => item.new.set_standing(standing),
        }
        Ok(())
    }

    fn tree(&self, items: &[Item]) -> Result<Id> {
        let mut listed = Vec::from_iter(items.iter().filter_map(|item| Some((item, item.new.in_tree()?))));
        // Git sorts a folder as if its name ended in a slash.
        let slash = |item: &Item| (item.new.kind() == FileType::Directory).then_some(&b'/');
        if listed.iter().any(|(item, _)| slash(item).is_some()) {
            listed.sort_by(|(a, _), (b, _)| a.name.iter().chain(slash(a)).cmp(b.name.iter().chain(slash(b))));
        }
        let mut content = Vec::with_capacity(listed.len() * 48);
        for (item, (mode, id)) in listed {
            [mode.as_bytes(), b" ", &item.name, b"\0", id.digest()]
                .iter()
                .for_each(|part| content.extend_from_slice(part));
        }
        if content.is_empty() { Ok(Id::default()) } else { self.objects.write(Kind::Tree, &content) }
    }
}

/// In batches of `least` or more if this is one of a pool's threads, and else one after another.
fn each<T: Send>(items: &mut [T], least: usize, work: impl Fn(&mut T) -> Result<()> + Sync) -> Result<()> {
    match items.len() > least && rayon::current_thread_index().is_some() {
        true => items.par_iter_mut().with_min_len(least).try_for_each(&work),
        false => items.iter_mut().try_for_each(work),
    }
}

/// The folder's entries in order, from its record if that `is_listed` still.
fn items<'c>(folder: BorrowedFd, saved: &'c [u8], is_listed: bool) -> rustix::io::Result<Vec<Item<'c>>> {
    let item = |name, old| Item { name, old, new: old, size: 0 };
    let mut known = record::entries(saved).peekable();
    let mut items = Vec::with_capacity(saved.len() / size_of::<Entry>());
    if is_listed {
        items.extend(known.map(|(name, old)| item(Cow::Borrowed(name), *old)));
        return Ok(items);
    }
    let names = Dir::read_from(folder)?.map(|entry| Ok(entry?.file_name().to_bytes().to_vec()));
    let mut names = names.collect::<rustix::io::Result<Vec<_>>>()?;
    names.retain(|name| name != b"." && name != b"..");
    names.sort_unstable();
    // A name that is renamed meanwhile can be read twice.
    names.dedup();
    for name in names {
        while known.next_if(|(earlier, _)| **earlier < *name).is_some() {}
        let old = known.next_if(|(same, _)| **same == *name).map(|(_, old)| *old);
        items.push(item(Cow::Owned(name), old.unwrap_or_default()));
    }
    Ok(items)
}
