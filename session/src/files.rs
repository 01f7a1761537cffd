//! How the gate's state is written.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

/// Opens a file that only this user may read. Its folders are made on first need, so the usual case is one call.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    match (options.mode(0o600).open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            options.open(path)
        }
        (opened, _) => opened,
    }
}

/// Replaces `path` with a private file. A reader, or a crash, sees the old bytes or the new.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_with(path, |file| file.write_all(bytes))
}

/// As [`replace`], with the file filled by `fill`, which may also set its permissions.
pub fn replace_with(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    through_draft(path, |file, draft| fill(file).and_then(|()| file.sync_data()).and_then(|()| fs::rename(draft, path)))
}

/// As [`replace_with`], without waiting for the disk. File systems such as ext4 and Btrfs still write a file before
/// its rename over another. For what has checksums and can be made again.
pub fn replace_unsynced(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    through_draft(path, |file, draft| fill(file).and_then(|()| fs::rename(draft, path)))
}

fn through_draft(path: &Path, finish: impl FnOnce(&mut File, &Path) -> io::Result<()>) -> io::Result<()> {
    let draft = path.with_added_extension(format!("{:016x}.tmp", random()));
    let replaced = finish(&mut open_private(&draft, OpenOptions::new().write(true).create_new(true))?, &draft);
    if replaced.is_err() {
        fs::remove_file(&draft).ok();
    }
    replaced
}

/// `None` for a file that does not exist; any other failure stays one.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some),
    }
}

/// For names that must not collide. The standard library keys its hasher from the kernel, with one system call.
pub fn random() -> u64 {
    RandomState::new().hash_one(())
}
