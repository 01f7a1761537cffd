//! Lets Git compare the lines of [sealed](super::seal) files, which are opened into a private scratch folder.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempDir;

use super::seal::{Key, unseal};
use crate::git::diff::Trees;
use crate::git::status::{Version, parse_version};
use crate::git::{At, Blobs, Git, Id, Layout, Objects, Result, fields, unexpected};

/// Trees that differ as these do.
pub(super) fn trees(git: &Git, layout: &Layout, keys: &[Key], mut ids: [Id; 2]) -> Result<Trees> {
    if keys.is_empty() {
        return Ok(Trees { ids, scratch: None });
    }
    let scratch = scratch_objects(&layout.common_dir).at(&layout.common_dir)?;
    let git = &git.with_objects_in(scratch.path());
    let (objects, mut blobs) = (Objects::within(git, layout, scratch.path()), Blobs::start(git)?);
    let mut opened = |blob: Id| {
        let mut plain = tempfile::tempfile_in(&scratch).at(&scratch)?;
        match blobs.read(blob, |blob| unseal(keys, blob, &mut plain)) {
            Ok(true) => objects.write_draft(plain).map(|id| id.unwrap_or(blob)),
            // What another user has sealed is shown as binary.
            Ok(false) | Err(_) => Ok(blob),
        }
    };
    let changes = git.run(&["diff-tree", "-r", "-z", &ids[0].to_string(), &ids[1].to_string()])?;
    let changes = Vec::from_iter(fields(&changes));
    for (side, tree) in ids.iter_mut().enumerate() {
        let mut files = Vec::new();
        for &[about, path] in changes.as_chunks().0 {
            let (mode, blob) = version(about, side).ok_or_else(|| unexpected("diff-tree"))?;
            if mode != 0 {
                files.push((path, (mode, opened(blob)?)));
            }
        }
        let index = scratch.path().join(format!("index-{side}"));
        let git = git.with_new_index(&index, files)?;
        *tree = Id::from_hex(git.run(&["write-tree"])?.trim_ascii_end()).ok_or_else(|| unexpected("write-tree"))?;
    }
    Ok(Trees { ids, scratch: Some(scratch) })
}

/// A folder for objects, through which Git finds the repository's too.
fn scratch_objects(repository: &Path) -> std::io::Result<TempDir> {
    let private = Permissions::from_mode(0o700);
    let scratch = tempfile::Builder::new().prefix("gatec-").permissions(private).tempdir_in(repository)?;
    fs::create_dir(scratch.path().join("info"))?;
    fs::write(scratch.path().join("info/alternates"), "../objects\n")?;
    Ok(scratch)
}

/// One side of `:MODE MODE ID ID STATUS`.
fn version(about: &[u8], side: usize) -> Option<Version> {
    let parts = Vec::from_iter(about.strip_prefix(b":")?.split(|&byte| byte == b' '));
    parse_version(parts.get(side)?, parts.get(side + 2)?)
}
