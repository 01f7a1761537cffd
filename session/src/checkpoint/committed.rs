//! The files of HEAD or of the index that differ from the worktree's, as Git would check them out.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;

use super::contents::Contents;
use super::inventory::{Inventory, Node, is_safe};
use super::plan::Why;
use crate::git::status::{Tracked, Version};
use crate::git::{At, Error, Git, Layout, Result, as_path, fields, name, unexpected};

const LINK: u32 = 0o120000;
const SUBMODULE: u32 = 0o160000;

pub(super) struct Committed<'a> {
    pub git: &'a Git,
    pub layout: &'a Layout,
    pub contents: &'a Contents<'a>,
    pub now: &'a Inventory,
}

impl Committed<'_> {
    /// Also returns the files that differ and cannot be restored.
    pub fn inventory(&self, from_head: bool, paths: &[Vec<u8>]) -> Result<(Inventory, BTreeMap<Vec<u8>, Why>)> {
        let git = self.git.without_filters()?;
        let report = git.report(&["--no-renames", "--untracked-files=no"], paths)?;
        let differing = |file: Tracked| match from_head {
            true => Some((file.path, file.in_head?)),
            false => Some((file.path, file.unstaged.and(file.in_index)?)),
        };
        let mut files = BTreeMap::from_iter(report.tracked.into_iter().filter_map(differing));
        files.retain(|_, (mode, _)| *mode != SUBMODULE);

        let mut kept =
            BTreeMap::from_iter(files.keys().filter_map(|path| Some((path.clone(), self.now.leaves_out(path)?))));
        let question = Vec::from_iter(files.keys().flat_map(|path| [&path[..], b"\0"])).concat();
        let answer = git.start(&mut git.command(&["check-attr", "--stdin", "-z", "filter"])?)?.output(&question)?;
        for [path, _, driver] in Vec::from_iter(fields(&answer)).as_chunks().0 {
            kept.extend(git.has_filter(driver).then(|| (path.to_vec(), Why::Filtered)));
        }
        files.retain(|path, _| !kept.contains_key(path));
        Ok((self.check_out(&git, &files)?, kept))
    }

    /// Git writes the files to a scratch folder, with their line endings converted, and they are read from there.
    fn check_out(&self, git: &Git, files: &BTreeMap<Vec<u8>, Version>) -> Result<Inventory> {
        let scratch =
            tempfile::Builder::new().prefix("gatec-").tempdir_in(&self.layout.git_dir).at(&self.layout.git_dir)?;
        let (index, folder) = (scratch.path().join("index"), scratch.path().join("files/"));
        let regular = files.iter().filter(|(_, (mode, _))| *mode != LINK).map(|(path, version)| (&path[..], *version));
        let git = git.with_new_index(&index, regular)?;
        git.start(git.command(&["checkout-index", "--all", "--prefix"])?.arg(&folder))?.output(b"")?;

        let new_folder = Node::Folder { permissions: permissions(&fs::metadata(scratch.path()).at(scratch.path())?) };
        let mut nodes = BTreeMap::new();
        for (path, &(mode, id)) in files {
            let node =
                if mode == LINK { Node::Link { target: id } } else { self.file(&folder.join(as_path(path)), path)? };
            if !is_safe(path, &node) {
                return Err(Error::Refused(format!("Git has a path that no worktree may have: {}", name::show(path))));
            }
            for above in name::lineage(path).filter(|above| above.len() < path.len()) {
                nodes.insert(
                    above.to_vec(),
                    self.now.nodes.get(above).copied().filter(Node::is_folder).unwrap_or(new_folder),
                );
            }
            nodes.insert(path.clone(), node);
        }
        Ok(Inventory { nodes, ..Inventory::default() })
    }

    fn file(&self, written: &std::path::Path, path: &[u8]) -> Result<Node> {
        let file = File::open(written).at(written)?;
        let found = file.metadata().at(written)?;
        let content = self.contents.store(&file, &found, 0o444)?.ok_or_else(|| unexpected("checkout-index"))?;
        // Git knows only whether a file is a program, so a private file stays private.
        let permissions = match (self.now.nodes.get(path), permissions(&found)) {
            (Some(&Node::File { permissions: own, .. }), new) if (own ^ new) & 0o100 == 0 => own,
            (Some(&Node::File { permissions: own, .. }), new) => own & 0o666 | new & (own >> 2 | 0o100) & 0o111,
            (_, new) => new,
        };
        Ok(Node::File { content, permissions })
    }
}

fn permissions(found: &fs::Metadata) -> u16 {
    (found.permissions().mode() & 0o777) as u16
}
