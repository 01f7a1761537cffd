//! What one file should become, and how it is written.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::Scope;
use crate::home::{self, if_present};

#[derive(Debug)]
pub struct Change {
    pub(crate) path: PathBuf,
    edit: Edit,
}

#[derive(Debug)]
enum Edit {
    Keep,
    Write(String),
    Remove,
}

impl Change {
    pub(crate) fn write(path: PathBuf, text: String) -> Change {
        Change { path, edit: Edit::Write(text) }
    }

    pub(crate) fn remove(path: PathBuf) -> Change {
        Change { path, edit: Edit::Remove }
    }

    pub(crate) fn none(path: PathBuf) -> Change {
        Change { path, edit: Edit::Keep }
    }

    /// Whether the file is not yet what it should become.
    pub(super) fn is_due(&self) -> io::Result<bool> {
        Ok(match &self.edit {
            Edit::Keep => false,
            Edit::Remove => if_present(fs::symlink_metadata(&self.path))?.is_some(),
            Edit::Write(text) => if_present(fs::read(&self.path))?.is_none_or(|old| old != text.as_bytes()),
        })
    }

    /// Returns whether the file changed.
    pub(super) fn apply(&self, scope: Scope) -> io::Result<bool> {
        if !self.is_due()? {
            return Ok(false);
        }
        let Edit::Write(text) = &self.edit else { return fs::remove_file(&self.path).map(|()| true) };
        // Settings are often a link into a repository of dotfiles, which must stay a link.
        let path = real_path(&self.path)?;
        let old = if_present(fs::metadata(&path))?;
        path.parent().map_or(Ok(()), |folder| create_folder(folder, scope))?;
        home::replace_with(&path, |file| {
            match &old {
                Some(old) => {
                    std::os::unix::fs::fchown(&*file, Some(old.uid()), Some(old.gid())).ok();
                    file.set_permissions(old.permissions())?;
                }
                None if scope != Scope::User => file.set_permissions(Permissions::from_mode(0o644))?,
                None => {}
            }
            file.write_all(text.as_bytes())
        })?;
        Ok(true)
    }
}

/// Every user must be able to read an administrator's settings, whatever the umask.
pub(super) fn create_folder(folder: &Path, scope: Scope) -> io::Result<()> {
    let new: Vec<_> = folder.ancestors().take_while(|folder| scope == Scope::Managed && !folder.exists()).collect();
    fs::create_dir_all(folder)?;
    new.iter().try_for_each(|folder| fs::set_permissions(folder, Permissions::from_mode(0o755)))
}

/// An absolute path with its links followed, even those to what does not exist yet. A loop of links is an error.
fn real_path(path: &Path) -> io::Result<PathBuf> {
    let missing = match path.canonicalize() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => error,
        found => return found,
    };
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(missing)?;
    match fs::read_link(path) {
        Ok(target) => real_path(&folder.join(target)),
        Err(_) => Ok(real_path(folder)?.join(name)),
    }
}

pub(crate) fn is_same_place(one: &Path, other: &Path) -> bool {
    one == other || matches!((real_path(one), real_path(other)), (Ok(one), Ok(other)) if one == other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[allow(unsafe_code)]
    fn everyone_can_read_managed_settings_whatever_the_umask() {
        let root = tempfile::tempdir().unwrap();
        // SAFETY: `umask` only swaps a number, and no other test depends on what other users may read.
        let before = unsafe { libc::umask(0o077) };
        let applied = Change::write(root.path().join("a/b/c"), "{}".into()).apply(Scope::Managed);
        // SAFETY: as above.
        unsafe { libc::umask(before) };
        let mode = |name| fs::metadata(root.path().join(name)).unwrap().mode() & 0o777;
        assert_eq!((applied.unwrap(), ["a", "a/b", "a/b/c"].map(mode)), (true, [0o755, 0o755, 0o644]));
    }
}
