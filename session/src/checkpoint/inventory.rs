//! What a worktree has, or had, path by path.

use std::collections::BTreeMap;

use rustix::fs::FileType;

use super::history::Found;
use super::notes::Sort;
use super::plan::Why;
use super::record::Standing;
use super::stamp::Stamp;
use super::walk::Snapshot;
use crate::git::{Error, Git, Id, Result, fields, name, unexpected};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Node {
    File { content: Id, permissions: u16 },
    Link { target: Id },
    Folder { permissions: u16 },
    LeftOut(Why),
}

impl Node {
    pub fn is_folder(&self) -> bool {
        matches!(self, Node::Folder { .. })
    }
}

/// A folder comes before what it holds.
#[derive(Default)]
pub(super) struct Inventory {
    pub nodes: BTreeMap<Vec<u8>, Node>,
    /// Of the files and links, when it is of the worktree as it is now.
    pub stamps: foldhash::HashMap<Vec<u8>, Stamp>,
}

impl Inventory {
    pub fn of(snapshot: &Snapshot) -> Inventory {
        let mut inventory = Inventory::default();
        snapshot.each(|folder, name, entry| {
            let permissions = entry.permissions();
            let node = match (entry.standing(), entry.kind()) {
                (Standing::Held, FileType::Directory) => Node::Folder { permissions },
                (Standing::Held, FileType::Symlink) => Node::Link { target: entry.id },
                (Standing::Held, _) => Node::File { content: entry.id, permissions },
                (Standing::Ignored, _) => Node::LeftOut(Why::Ignored),
                (Standing::Forbidden, _) => Node::LeftOut(Why::Secret),
                (Standing::TooLarge, _) => Node::LeftOut(Why::TooLarge),
                (Standing::Unknown | Standing::Unreadable | Standing::Foreign, _) => Node::LeftOut(Why::NotHeld),
            };
            let path = name::join(folder, name);
            inventory.stamps.insert(path.clone(), entry.stamp);
            inventory.nodes.insert(path, node);
        });
        inventory
    }

    pub fn at(git: &Git, Found { checkpoint, tree, notes }: &Found) -> Result<Inventory> {
        let mut nodes = BTreeMap::new();
        let folder = |path: &[u8]| Node::Folder { permissions: notes.permissions_of(path, Sort::Folder) };
        for line in fields(&git.run(&["ls-tree", "-r", "-t", "-z", &tree.to_string()])?) {
            let (about, path) = line.split_at(memchr::memchr(b'\t', line).ok_or_else(|| unexpected("ls-tree"))?);
            let id = about.rsplit(|&byte| byte == b' ').next().and_then(Id::from_hex);
            let (path, id) = (&path[1..], id.ok_or_else(|| unexpected("ls-tree"))?);
            let file = |sort| Node::File { content: id, permissions: notes.permissions_of(path, sort) };
            let node = match &about[..6] {
                b"100644" => file(Sort::File),
                b"100755" => file(Sort::Program),
                b"120000" => Node::Link { target: id },
                b"040000" => folder(path),
                _ => Node::LeftOut(Why::NotHeld),
            };
            nodes.insert(path.to_vec(), node);
        }
        nodes.extend(notes.folders.iter().map(|path| name::parse(path)).map(|path| (path.clone(), folder(&path))));
        // Whoever can write to the repository can write a checkpoint.
        if nodes.iter().any(|(path, node)| !is_safe(path, node)) {
            return Err(Error::Refused(format!("checkpoint {} has a path that no worktree may have", checkpoint.id)));
        }
        nodes.extend(notes.left_out.iter().map(|path| (name::parse(path), Node::LeftOut(Why::NotHeld))));
        Ok(Inventory { nodes, ..Inventory::default() })
    }

    /// Why `path`, or a folder above it, is left out.
    pub fn leaves_out(&self, path: &[u8]) -> Option<Why> {
        name::lineage(path).find_map(|path| match self.nodes.get(path)? {
            Node::LeftOut(why) => Some(*why),
            _ => None,
        })
    }
}

pub(super) fn is_safe(path: &[u8], node: &Node) -> bool {
    let (folder, last) = name::split(path);
    let mut above = folder.split(|&byte| byte == b'/').filter(|_| path.contains(&b'/'));
    !name::is_reserved(last, matches!(node, Node::File { .. })) && !above.any(|name| name::is_reserved(name, false))
}
