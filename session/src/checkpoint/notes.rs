//! What a restore must know of a snapshot, and Git's trees cannot hold.

use std::collections::BTreeMap;

use rustix::fs::FileType;
use serde::{Deserialize, Serialize};

use super::record::{self, Entry, Standing};
use super::walk::Snapshot;
use crate::git::name;

/// Paths are as [`name::show`] gives them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Notes {
    /// The commonest permissions of each [`Sort`].
    pub usual: [u16; 3],
    /// The paths that have others.
    pub permissions: BTreeMap<String, u16>,
    /// Those that hold no file.
    pub folders: Vec<String>,
    /// What was there and is not held. It was not made since, so a restore does not remove it.
    pub left_out: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Sort {
    File,
    Program,
    Folder,
}

impl Sort {
    fn of(entry: &Entry) -> Option<Sort> {
        match entry.kind() {
            _ if entry.standing() != Standing::Held => None,
            FileType::Directory => Some(Sort::Folder),
            FileType::RegularFile if entry.permissions() & 0o100 == 0 => Some(Sort::File),
            FileType::RegularFile => Some(Sort::Program),
            _ => None,
        }
    }
}

impl Notes {
    pub fn of(snapshot: &Snapshot) -> Notes {
        let mut notes = Notes::default();
        let mut counts = [[0u32; 0o1000]; 3];
        snapshot.each(|folder, name, entry| {
            let path = || name::show(&name::join(folder, name));
            match Sort::of(entry) {
                Some(sort) => counts[sort as usize][usize::from(entry.permissions())] += 1,
                None if entry.standing() != Standing::Held => return notes.left_out.push(path()),
                None => {}
            }
            notes.folders.extend(entry.id.is_none().then(path));
        });
        notes.usual = counts.map(|counts| (0..0o1000).max_by_key(|&mode| counts[usize::from(mode)]).unwrap_or(0));
        if counts.iter().any(|counts| counts.iter().filter(|&&count| count > 0).count() > 1) {
            snapshot.each(|folder, name, entry| {
                if Sort::of(entry).is_some_and(|sort| notes.usual[sort as usize] != entry.permissions()) {
                    notes.permissions.insert(name::show(&name::join(folder, name)), entry.permissions());
                }
            });
        }
        notes
    }

    pub fn permissions_of(&self, path: &[u8], sort: Sort) -> u16 {
        self.permissions.get(&name::show(path)).unwrap_or(&self.usual[sort as usize]) & 0o777
    }
}

impl Snapshot<'_> {
    /// Visits each entry, with its folder and its name.
    pub fn each(&self, mut visit: impl FnMut(&[u8], &[u8], &Entry)) {
        for folder in &self.records {
            record::entries(&folder.bytes).for_each(|(name, entry)| visit(&folder.path, name, entry));
        }
    }
}
