//! The files that the call has made so far, laid over the disk.

use std::collections::BTreeMap;

use bumpalo::Bump;

use crate::effect::{Stream, Target};
use crate::path;

/// Links past this many are not followed.
const MAX_LINKS: usize = 64;

#[derive(Default)]
pub(super) struct Overlay<'a> {
    entries: BTreeMap<&'a str, Entry<'a>>,
    links: Vec<(&'a str, &'a str)>,
    /// The names under which a download may have been saved.
    pub downloads: foldhash::HashSet<&'a str>,
    /// For the path of each `>(…)`, the files that it writes.
    pub sinks: foldhash::HashMap<&'a str, &'a [Target<'a>]>,
    pipes: usize,
}

#[derive(Default)]
struct Entry<'a> {
    directory: bool,
    /// In order. Empty when the call has not said what the file holds.
    content: Vec<Stream<'a>>,
}

impl<'a> Overlay<'a> {
    pub fn touch(&mut self, path: &'a str, directory: bool) {
        self.entries.entry(path).or_default().directory |= directory;
    }

    pub fn write(&mut self, path: &'a str, content: Stream<'a>, append: bool) {
        let chunks = &mut self.entries.entry(path).or_default().content;
        if !append {
            chunks.clear();
        }
        chunks.push(content);
    }

    pub fn content(&self, path: &str) -> &[Stream<'a>] {
        self.entries.get(path).map_or(&[], |entry| &entry.content)
    }

    /// Gives the output of a process substitution a path.
    pub fn open_pipe(&mut self, arena: &'a Bump, content: Stream<'a>) -> &'a str {
        let path = arena.alloc_str(&format!("/dev/fd/{}", 63 + self.pipes));
        self.pipes += 1;
        self.write(path, content, false);
        path
    }

    pub fn link(&mut self, path: &'a str, target: &'a str) {
        if self.links.len() < MAX_LINKS {
            self.links.push((path, target));
        }
    }

    /// Where `path` leads through the links that the call has made, if through any.
    pub fn through_links(&self, path: &str, follows_last: bool) -> Option<String> {
        self.links.iter().rev().fold(None, |followed: Option<String>, (link, target)| {
            let rest =
                path::below(followed.as_deref().unwrap_or(path), link).filter(|rest| follows_last || !rest.is_empty());
            rest.map(|rest| [target, rest].concat()).or(followed)
        })
    }

    /// The names that the call has made in `directory`.
    pub fn names_in<'s>(&'s self, directory: &str) -> impl Iterator<Item = &'a str> + 's {
        let start = [directory.trim_end_matches('/'), "/"].concat();
        let after = self.entries.range::<str, _>((std::ops::Bound::Included(&*start), std::ops::Bound::Unbounded));
        after.map_while(move |(path, _)| path.strip_prefix(&start)?.split('/').next())
    }

    pub fn is_directory(&self, path: &str) -> bool {
        self.entries.get(path).is_some_and(|entry| entry.directory) || self.names_in(path).next().is_some()
    }

    pub fn has(&self, path: &str) -> bool {
        !self.entries.is_empty() && (self.entries.contains_key(path) || self.is_directory(path))
    }
}
