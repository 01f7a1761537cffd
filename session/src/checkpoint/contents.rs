//! How a file's content is kept. `git gc` packs objects for all who may read the repository, whatever their own
//! permissions were, so a file that some of those may not read is [sealed](super::seal).

use std::fs::{self, File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::sync::OnceLock;

use super::seal::{self, Key};
use crate::git::{At, Id, Layout, Objects, Result};

const GROUP: u32 = 0o040;
const OTHERS: u32 = 0o004;

pub(super) struct Contents<'a> {
    layout: &'a Layout,
    objects: &'a Objects<'a>,
    key: OnceLock<Key>,
}

impl<'a> Contents<'a> {
    pub fn new(layout: &'a Layout, objects: &'a Objects) -> Contents<'a> {
        Contents { layout, objects, key: OnceLock::new() }
    }

    /// `readers` are the read bits of those who can reach the file. `None` if it cannot be read.
    pub fn store(&self, file: &File, found: &Metadata, readers: u32) -> Result<Option<Id>> {
        if !self.would_expose(found.mode() & readers, found.gid()) && !seal::looks_sealed(file) {
            return self.objects.write_file(file, found.len());
        }
        let repository = &self.layout.common_dir;
        let key = match self.key.get() {
            Some(key) => key,
            None => Key::own(repository).map(|key| self.key.get_or_init(|| key))?,
        };
        let mut sealed = tempfile::tempfile_in(repository).at(repository)?;
        key.seal(&mut file.take(found.len()), &mut sealed).at(repository)?;
        self.objects.write_draft(sealed)
    }

    pub fn keys(&self) -> Vec<Key> {
        Key::all(&self.layout.common_dir)
    }

    /// The name of the key, if it has sealed anything.
    pub fn key_used(&self) -> Option<String> {
        self.key.get().map(Key::name)
    }

    /// Whether anyone can reach the repository's objects who may not read a file with this mode and group.
    fn would_expose(&self, mode: u32, group: u32) -> bool {
        let admits_more = |name| {
            let Ok(folder) = fs::metadata(self.layout.common_dir.join(name)) else { return true };
            let admitted = folder.mode() << 2;
            admitted & OTHERS != 0 || (admitted & GROUP != 0 && (mode & GROUP == 0 || folder.gid() != group))
        };
        mode & OTHERS == 0 && ["", "objects"].into_iter().all(admits_more)
    }
}
