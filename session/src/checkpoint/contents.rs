//! How a file's content is kept. `git gc` packs objects for all who may read the repository, whatever their own
//! permissions were, so a file that some of those may not read is [sealed](super::seal).

use std::fs::{self, File, Metadata, Permissions};
use std::io::{Read, Seek};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::sync::OnceLock;

use super::seal::{self, Key};
use crate::git::diff::Trees;
use crate::git::{At, Blobs, Git, Id, Layout, Objects, Result, fields, unexpected};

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
        store_draft(self.objects, sealed)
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

    /// Trees that differ as these do, in which Git can compare the lines of sealed files too.
    pub fn comparable(&self, git: &Git, trees: [Id; 2]) -> Result<Trees> {
        let (repository, keys) = (&self.layout.common_dir, Key::all(&self.layout.common_dir));
        if keys.is_empty() {
            return Ok(Trees { ids: trees, scratch: None });
        }
        let mut builder = tempfile::Builder::new();
        let scratch = builder
            .prefix("gatec-")
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(repository)
            .at(repository)?;
        let git = &git.with_objects_in(scratch.path())?;
        let (objects, mut blobs) = (Objects::within(git, self.layout, scratch.path()), Blobs::start(git)?);
        let mut opened = |blob: Id| {
            let mut plain = tempfile::tempfile_in(&scratch).at(&scratch)?;
            match blobs.read(blob, |blob| seal::unseal(&keys, blob, &mut plain)) {
                Ok(()) => store_draft(&objects, plain).map(|id| id.unwrap_or(blob)),
                // Another user's file is shown as binary.
                Err(_) => Ok(blob),
            }
        };
        let changes = git.run(&["diff-tree", "-r", "-z", &trees[0].to_string(), &trees[1].to_string()])?;
        let (changes, mut ids) = (Vec::from_iter(fields(&changes)), trees);
        for (side, tree) in ids.iter_mut().enumerate() {
            let mut listing = Vec::new();
            for [about, path] in changes.as_chunks().0 {
                let about = Vec::from_iter(about[1..].split(|&byte| byte == b' '));
                let blob =
                    about.get(side + 2).and_then(|id| Id::from_hex(id)).ok_or_else(|| unexpected("diff-tree"))?;
                if about[side] != b"000000" {
                    listing.extend([about[side], format!(" {}\t", opened(blob)?).as_bytes(), path, b"\0"].concat());
                }
            }
            let index = scratch.path().join(format!("index-{side}"));
            git.run_with_index(&index, &["update-index", "-z", "--index-info"], &listing)?;
            let id = git.run_with_index(&index, &["write-tree"], b"")?;
            *tree = Id::from_hex(id.trim_ascii_end()).ok_or_else(|| unexpected("write-tree"))?;
        }
        Ok(Trees { ids, scratch: Some(scratch) })
    }
}

/// `draft` has just been written.
fn store_draft(objects: &Objects, mut draft: File) -> Result<Option<Id>> {
    let size = draft.stream_position().and_then(|size| draft.rewind().map(|()| size));
    objects.write_file(&draft, size.at("a temporary file")?)
}
