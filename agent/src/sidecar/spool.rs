//! Requests that wait for the sidecar, a file each, in a folder that every container can write to.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use jiff::Timestamp;

use super::{Request, Response, receive};
use crate::home;

const EXTENSION: &str = "request";
/// A byte for each event that found the spool full.
const DROPPED: &str = "dropped";
/// A link would be followed in the sidecar's own file system, and a pipe would never end.
const PLAINLY: i32 = libc::O_NOFOLLOW | libc::O_NONBLOCK;
const MAX_WAITING: usize = 20_000;

/// The containers' users differ, and the sidecar must be able to remove what any of them leaves.
fn create(folder: &Path) -> io::Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    fs::create_dir_all(folder)?;
    fs::set_permissions(folder, Permissions::from_mode(0o777))
}

pub(super) fn leave(folder: &Path, line: &[u8]) -> io::Result<()> {
    create(folder)?;
    if fs::read_dir(folder)?.nth(MAX_WAITING).is_some() {
        return Err(io::Error::other("the sidecar's spool is full"));
    }
    let name = format!("{:020}-{:016x}.{EXTENSION}", Timestamp::now().as_microsecond(), home::random());
    home::replace_with(&folder.join(name), |file| {
        file.set_permissions(Permissions::from_mode(0o644))?;
        file.write_all(line)
    })
}

pub(super) fn note_dropped(folder: &Path, count: usize) -> io::Result<()> {
    let mut file = OpenOptions::new().append(true).create(true).custom_flags(PLAINLY).open(folder.join(DROPPED))?;
    // Only its maker may do this, and need.
    file.set_permissions(Permissions::from_mode(0o666)).ok();
    file.write_all(&vec![b'.'; count])
}

/// Has `report` told how many events were dropped since it last succeeded.
pub(super) fn report_dropped(folder: &Path, report: impl Fn(u64) -> io::Result<()>) -> io::Result<()> {
    let counted = folder.join(DROPPED).with_extension("counted");
    if fs::symlink_metadata(&counted).is_err() {
        fs::rename(folder.join(DROPPED), &counted)?;
    }
    report(fs::symlink_metadata(&counted)?.len())?;
    fs::remove_file(counted)
}

/// Hands over what waits, from the oldest, until `answer` is busy. Returns whether nothing is left.
pub(super) fn sweep(folder: &Path, answer: impl Fn(Request) -> Response) -> bool {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files = Vec::from_iter(files.filter(|path| path.extension() == Some(EXTENSION.as_ref())).take(MAX_WAITING));
    files.sort();
    for path in files {
        match open(&path).and_then(receive).map(|request| (matches!(request, Request::Judge { .. }), request)) {
            // Nobody would hear the verdict.
            Ok((true, _)) => {}
            Err(_) => drop(note_dropped(folder, 1)),
            Ok((false, request)) => {
                if matches!(answer(request), Response::Busy(_)) {
                    return false;
                }
            }
        }
        fs::remove_file(path).ok();
    }
    true
}

fn open(path: &Path) -> io::Result<File> {
    let file = OpenOptions::new().read(true).custom_flags(PLAINLY).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::ErrorKind::InvalidInput.into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropped_events_are_reported_once_and_again_after_a_failure() {
        let folder = tempfile::tempdir().unwrap();
        let reported = std::cell::RefCell::new(Vec::new());
        let report = || {
            report_dropped(folder.path(), |count| {
                reported.borrow_mut().push(count);
                Ok(())
            })
            .ok()
        };
        note_dropped(folder.path(), 2).and_then(|()| note_dropped(folder.path(), 3)).unwrap();
        report_dropped(folder.path(), |_| Err(io::ErrorKind::StorageFull.into())).unwrap_err();
        note_dropped(folder.path(), 1).unwrap();
        assert_eq!([report(), report(), report()], [Some(()), Some(()), None]);
        assert_eq!(reported.take(), [5, 1]);
    }
}
