//! The real machine, as the gate sees it.

mod archive;
mod kubeconfig;
mod links;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::fs;
use std::io::{ErrorKind, Read};
use std::ops::ControlFlow;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use gatec_gate::facts::git::Repository;
use gatec_gate::host::{Descend, FileKind, Host, KubeContext, Skip, Unreadable};

/// This process's files and environment. It keeps nothing between calls.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

/// The workspace of a session that began in `folder`: its Git root, else the folder itself.
pub fn workspace(folder: &str) -> String {
    Repository::open(&Disk, &|_| None, "", folder, &[]).root().unwrap_or(folder).to_owned()
}

impl Host for Disk {
    fn env(&self, name: &str) -> Option<String> {
        std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
    }

    fn kind(&self, path: &str) -> Option<FileKind> {
        fs::metadata(path).ok().map(|found| kind_of(found.is_dir()))
    }

    fn real_path(&self, path: &str) -> Option<String> {
        links::real_path(path)
    }

    fn read(&self, path: &str, limit: usize) -> Result<String, Unreadable> {
        let (file, size) = open_regular(path)?;
        let size = usize::try_from(size).ok().filter(|&size| size <= limit).ok_or(Unreadable::TooLarge)?;
        let mut bytes = Vec::with_capacity(size + 1);
        file.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes).map_err(unreadable)?;
        if bytes.len() > limit {
            return Err(Unreadable::TooLarge);
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn list(&self, directory: &str) -> Vec<String> {
        entries(directory).map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
    }

    fn links(&self, directory: &str) -> Option<Vec<String>> {
        let entries = fs::read_dir(directory).ok()?.map_while(Result::ok);
        let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
        Some(links.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect())
    }

    fn archive(&self, path: &str) -> Option<Vec<String>> {
        archive::names(open_regular(path).ok()?.0)
    }

    /// Breadth first, so that a caller who gives up on a huge tree has seen the top of it.
    fn walk(&self, root: &str, skip: Skip, visit: &mut dyn FnMut(&str, FileKind) -> ControlFlow<(), Descend>) {
        let mut rules = skip.ignored.then(|| {
            ignore::WalkBuilder::new(root).hidden(false).add_custom_ignore_filename(".rgignore").build_matchers()
        });
        let root = format!("{}/", root.trim_end_matches('/'));
        let mut pending = VecDeque::from([root.clone()]);
        while let Some(mut path) = pending.pop_front() {
            let name_start = path.len();
            for entry in entries(&path) {
                path.truncate(name_start);
                path.push_str(&entry.file_name().to_string_lossy());
                let is_directory = entry.file_type().is_ok_and(|kind| kind.is_dir());
                let rules = rules.as_mut().and_then(|rules| rules.first_mut());
                let is_skipped = match rules.map(|rules| rules.matched(&path[root.len()..], is_directory)) {
                    // As in ripgrep, `!.env` in an ignore file brings back even a hidden file.
                    Some(rule) if !rule.is_none() => rule.is_ignore(),
                    _ => skip.hidden && path[name_start..].starts_with('.'),
                };
                if is_skipped {
                    continue;
                }
                match visit(&path, kind_of(is_directory)) {
                    ControlFlow::Break(()) => return,
                    ControlFlow::Continue(Descend::Yes) if is_directory => pending.push_back(format!("{path}/")),
                    ControlFlow::Continue(_) => {}
                }
            }
        }
    }

    /// Probed on every platform: Linux too folds case, in WSL's drives and in folders shared from a Mac.
    fn ignores_case(&self, path: &str) -> bool {
        let identity = |path: &Path| fs::symlink_metadata(path).ok().map(|found| (found.dev(), found.ino()));
        let probe = |path: &Path| {
            let name = path.file_name()?.to_str()?;
            let respelled =
                [name.to_ascii_uppercase(), name.to_ascii_lowercase()].into_iter().find(|new| new != name)?;
            Some(Some(identity(path)?) == identity(&path.with_file_name(respelled)))
        };
        path.len() <= links::LONGEST_PATH && Path::new(path).ancestors().find_map(probe).unwrap_or(false)
    }

    fn kube_context(&self, files: &[String], name: Option<&str>) -> Option<KubeContext> {
        kubeconfig::context(self, files, name)
    }
}

fn unreadable(error: std::io::Error) -> Unreadable {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename => Unreadable::Missing,
        _ => Unreadable::Refused,
    }
}

/// A regular file and its size.
fn open_regular(path: &str) -> Result<(fs::File, u64), Unreadable> {
    // Merely opening a device can act on it, so look first. The flags are for a file swapped in between.
    let found = fs::metadata(path).map_err(unreadable)?;
    if !found.is_file() {
        return Err(Unreadable::Refused);
    }
    let flags = rustix::fs::OFlags::NONBLOCK | rustix::fs::OFlags::NOCTTY;
    let file = fs::File::options().read(true).custom_flags(flags.bits() as i32).open(path).map_err(unreadable)?;
    Ok((file, found.len()))
}

fn kind_of(is_directory: bool) -> FileKind {
    if is_directory { FileKind::Directory } else { FileKind::File }
}

fn entries(directory: &str) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(directory).into_iter().flatten().map_while(Result::ok)
}
