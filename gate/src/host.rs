//! The gate's only view of the machine.

use std::ops::ControlFlow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Directory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Missing,
    TooLarge,
    /// Not a regular file, or not ours to read.
    Refused,
}

/// Which entries a walk leaves out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Skip {
    pub hidden: bool,
    /// What `.gitignore`, `.ignore` and `.rgignore` name.
    pub ignored: bool,
}

/// What a walk does after an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Descend {
    Yes,
    No,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KubeContext {
    pub name: String,
    pub namespace: String,
}

/// Paths are absolute. The defaults describe an empty machine, which is what examples and `diff` see.
pub trait Host {
    fn env(&self, _name: &str) -> Option<String> {
        None
    }

    /// What is at `path`, following links.
    fn kind(&self, _path: &str) -> Option<FileKind> {
        None
    }

    /// `path` with links and `..` resolved as the kernel would, as far as it exists, and a dangling link followed.
    /// `None` when no link is on the way.
    fn real_path(&self, _path: &str) -> Option<String> {
        None
    }

    /// The text of a regular file of at most `limit` bytes. Never waits on a pipe or a device.
    fn read(&self, _path: &str, _limit: usize) -> Result<String, Unreadable> {
        Err(Unreadable::Missing)
    }

    /// The names in a directory, in any order.
    fn list(&self, _directory: &str) -> Vec<String> {
        Vec::new()
    }

    /// The names of the symbolic links in a directory. `None` if it cannot be listed.
    fn links(&self, _directory: &str) -> Option<Vec<String>> {
        None
    }

    /// The names of the files in an archive, without its folders. `None` if they cannot all be listed quickly.
    fn archive(&self, _path: &str) -> Option<Vec<String>> {
        None
    }

    /// Visits what is below `root`, without following links. A link is visited as a file.
    fn walk(&self, _root: &str, _skip: Skip, _visit: &mut dyn FnMut(&str, FileKind) -> ControlFlow<(), Descend>) {}

    /// Whether the file system that holds `path` takes `A` and `a` for one name.
    fn ignores_case(&self, _path: &str) -> bool {
        false
    }

    /// The context `name`, or the current one, from these kubeconfig files merged as kubectl does.
    fn kube_context(&self, _files: &[String], _name: Option<&str>) -> Option<KubeContext> {
        None
    }
}

/// A machine with no files and no environment.
pub struct Empty;

impl Host for Empty {}
