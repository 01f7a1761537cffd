//! Effects on paths and hosts.

use super::Analyser;
use crate::action::{Access, Action};
use crate::effect::{Arg, Extent, Stream, Target, What};
use crate::facts::url::host_of;
use crate::host::{FileKind, Skip};
use crate::selection::{Selection, Test};
use crate::text::{self, Unknown};
use crate::{path, wildcard};

/// How an effect treats a path.
#[derive(Clone, Copy, Default)]
pub(super) struct Touch<'a> {
    /// All below it, but for what the filter leaves out.
    pub tree: Option<Filter<'a>>,
    /// A link is acted on itself.
    pub keeps_link: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Filter<'a> {
    pub skip: Skip,
    pub skips_hidden_folders: bool,
    pub includes: &'a [&'a str],
    pub excludes: &'a [&'a str],
}

impl Touch<'_> {
    pub const PATH: Self = Touch { tree: None, keeps_link: false };
    pub const TREE: Self = Touch { tree: Some(Filter::NONE), keeps_link: false };
    pub const REMOVAL: Self = Touch { tree: Some(Filter::NONE), keeps_link: true };
}

impl Filter<'_> {
    const NONE: Self = Filter {
        skip: Skip { hidden: false, ignored: false },
        skips_hidden_folders: false,
        includes: &[],
        excludes: &[],
    };
}

impl<'a> Analyser<'a> {
    pub(super) fn absolute(&mut self, spelled: &'a str) -> &'a str {
        let route = self.route(spelled);
        self.keep(path::normalize(route))
    }

    fn route(&mut self, spelled: &'a str) -> &'a str {
        if path::is_rooted(spelled) {
            return spelled;
        }
        let cwd = self.cwd();
        self.concat(&[cwd.trim_end_matches('/'), "/", spelled])
    }

    /// For programs and tools that expand `~` themselves.
    pub(super) fn under_home(&mut self, spelled: &'a str) -> &'a str {
        let Some(rest) = path::below(spelled, "~") else { return spelled };
        let home = self.home();
        self.concat(&[home, rest])
    }

    pub(super) fn exists(&self, path: &str) -> bool {
        self.overlay.has(&path::normalize(path)) || self.context.host.kind(path).is_some()
    }

    pub(super) fn is_directory(&self, path: &str) -> bool {
        self.overlay.is_directory(path) || self.context.host.kind(path) == Some(FileKind::Directory)
    }

    pub(super) fn names_in(&self, directory: &str) -> Vec<String> {
        let mut names = self.context.host.list(directory);
        names.extend(self.overlay.names_in(&path::normalize(directory)).map(str::to_owned));
        names.sort_unstable();
        names.dedup();
        names
    }

    pub(super) fn everything(&mut self, root: &'a str) -> Selection<'a> {
        Selection::everything(root, self.absolute(root))
    }

    /// A word that names any of the selected files.
    pub(super) fn found_among(&mut self, selection: Selection<'a>) -> Arg<'a> {
        // As text it keeps the ending of the one name asked for, for words that are built from it.
        let ending = match &selection.samples()[..] {
            [(name, _)] => name.rsplit(['*', '?', ']']).next().unwrap_or_default().to_owned(),
            _ => String::new(),
        };
        let between = if selection.skip.hidden { Unknown::Visible } else { Unknown::Any };
        let text = self.concat(&[selection.spelled_root.trim_end_matches('/'), "/", between.marker(), &ending]);
        Arg { text, many: true, found: Some(self.arena.alloc(selection)) }
    }

    /// The selection that a filter makes below `root`.
    pub(super) fn filtered(&mut self, root: &'a str, filter: Filter<'a>) -> Selection<'a> {
        let arena = self.arena;
        let any_of = |globs: &[&'a str], in_doubt: &str| {
            let spell_out = |glob: &&str| wildcard::alternatives(glob).unwrap_or_else(|| vec![in_doubt.to_owned()]);
            let tests = globs.iter().flat_map(spell_out).map(|glob| {
                let glob = glob.trim_start_matches("**/").trim_end_matches("/**").trim_end_matches('/');
                match glob.trim_start_matches("./").trim_start_matches('/') {
                    rest if rest.contains('/') => {
                        Test::Path { pattern: arena.alloc_str(&["*", rest].concat()), any_case: false }
                    }
                    name => Test::Name { pattern: arena.alloc_str(name), any_case: false },
                }
            });
            Test::Any(bumpalo::collections::Vec::from_iter_in(tests, arena).into_bump_slice())
        };
        let wanted = if filter.includes.is_empty() { Test::True } else { any_of(filter.includes, "*") };
        let hidden_folder =
            const { &[Test::Kind(FileKind::Directory), Test::Path { pattern: "*/.[!.]*", any_case: false }] };
        let hidden_folder =
            if filter.skips_hidden_folders && !root.contains("/.") { Test::All(hidden_folder) } else { Test::Any(&[]) };
        let left_out =
            Test::All(arena.alloc([Test::Any(arena.alloc([any_of(filter.excludes, ""), hidden_folder])), Test::Prune]));
        let test = Test::Any(arena.alloc([left_out, Test::All(arena.alloc([wanted, Test::Take(0)]))]));
        let test = if filter.includes.is_empty() && filter.excludes.is_empty() { Test::Take(0) } else { test };
        Selection { skip: filter.skip, test, ..self.everything(root) }
    }

    /// `None` for what is no local file.
    pub(super) fn target(&mut self, arg: Arg<'a>, touch: Touch<'a>) -> Option<Target<'a>> {
        if self.scope.remote || arg.text.is_empty() {
            return None;
        }
        let (route, extent) = match (arg.found, touch.tree) {
            (Some(selection), _) => (selection.root, Extent::Selected { selection, whole_trees: touch.tree.is_some() }),
            (None, None) => (self.route(arg.text), Extent::Path),
            (None, Some(filter)) => match self.filtered(arg.text, filter) {
                Selection { test: Test::Take(_), skip, .. } if skip == Skip::default() => {
                    (self.route(arg.text), Extent::Tree)
                }
                selection => (
                    self.route(arg.text),
                    Extent::Selected { selection: self.arena.alloc(selection), whole_trees: false },
                ),
            },
        };
        let path = self.keep(path::normalize(route));
        let follows_last_link = !touch.keeps_link || route.ends_with('/') || route.ends_with("/.");
        let route = self.overlay.through_links(path, follows_last_link).map_or(route, |route| self.keep(route));
        (!path::is_stream(path)).then_some(Target { path, route, given: None, follows_last_link, extent })
    }

    pub(super) fn read_path(&mut self, arg: Arg<'a>, touch: Touch<'a>) {
        if let Some(target) = self.target(arg, touch) {
            self.emit(What::Read(self.arena.alloc(target)));
        }
    }

    /// A write that does not say what the file will hold.
    pub(super) fn write_path(&mut self, arg: Arg<'a>, touch: Touch<'a>) {
        if let Some(target) = self.target(arg, touch) {
            if !touch.keeps_link {
                self.overlay.touch(target.path, false);
            }
            self.emit(What::Write(self.arena.alloc(target), None));
        }
    }

    pub(super) fn write_content(&mut self, target: Target<'a>, content: Stream<'a>, append: bool) {
        // A write that may not happen leaves what was there, so a script is followed in both versions.
        if append && self.overlay.content(target.path).is_empty() {
            self.overlay.write(target.path, Stream::File(target.path), false);
        }
        self.overlay.write(target.path, content, append || self.scope.conditions > 0);
        let text = self.spelled_out(content).map(|text| self.with_filtered(text));
        self.emit(What::Write(self.arena.alloc(target), text));
    }

    /// What a file holds at this point of the call.
    pub(super) fn content_of(&mut self, arg: Arg<'a>) -> Stream<'a> {
        let path = self.absolute(arg.text);
        if arg.text == "-" || matches!(path, "/dev/stdin" | "/dev/fd/0") {
            return self.scope.stdin;
        }
        match *self.overlay.content(path) {
            [] if path == "/dev/null" => Stream::Text(""),
            [] if self.overlay.downloads.contains(path::base_name(path)) => Stream::Text(Unknown::Downloaded.marker()),
            [] if arg.found.is_some() || !text::is_known(path) || self.scope.remote => Stream::UNKNOWN,
            [] => Stream::File(path),
            [only] => only,
            ref chunks => {
                // What the file held before an append stays unread: it could be a secret, and would end up in an event.
                let mut chunks = chunks.to_vec();
                chunks.retain(|chunk| !matches!(chunk, Stream::File(old) if self.context.host.kind(old).is_none()));
                self.spend(chunks.len());
                self.merge(&chunks)
            }
        }
    }

    pub(super) fn reach(&mut self, url: &'a str) {
        if let Some(file) = url.get(..7).filter(|scheme| scheme.eq_ignore_ascii_case("file://")).map(|_| &url[7..]) {
            self.read_path(Arg::new(file.strip_prefix("localhost").unwrap_or(file)), Touch::PATH);
        } else if let Some(host) = host_of(url) {
            self.emit(What::Reach(self.keep(host)));
        }
    }

    /// The effects of a file tool or a patch.
    pub(super) fn tool_files(&mut self, action: &'a Action) {
        for file in &action.files {
            self.file_use(self.keep(text::literal(&file.path)), &file.access, file.content.as_deref(), true);
        }
    }

    pub(super) fn file_use(&mut self, given: &'a str, access: &Access, content: Option<&'a str>, by_tool: bool) {
        let touch = match access {
            Access::Read | Access::Write => Touch::PATH,
            Access::ReadTree => Touch::TREE,
            Access::Delete => Touch::REMOVAL,
            Access::Search { glob, names, hidden } => {
                let globs = glob.iter().flat_map(|glob| glob.split_whitespace()).map(|glob| self.keep(glob.to_owned()));
                let mut filter = Filter { skip: Skip { hidden: !hidden, ignored: true }, ..Filter::NONE };
                self.add_globs(&mut filter, &globs.collect::<Vec<_>>());
                if let Some(names) = names {
                    let names = names.split_whitespace().map(|name| self.keep(name.to_owned()));
                    filter.includes = self.arena.alloc_slice_copy(&names.collect::<Vec<_>>());
                }
                Touch { tree: Some(filter), keeps_link: false }
            }
        };
        let spelled = Arg::new(self.under_home(given));
        let Some(target) = self.target(spelled, touch) else { return };
        let target = self.arena.alloc(Target { given: by_tool.then_some(given), ..target });
        self.emit(match access {
            Access::Write | Access::Delete => {
                What::Write(target, Some(self.keep(text::literal(content.unwrap_or_default()))))
            }
            _ => What::Read(target),
        });
    }

    /// ripgrep's globs: one with `!` leaves files out, and any other also brings in what is hidden or ignored.
    pub(super) fn add_globs(&self, filter: &mut Filter<'a>, globs: &[&'a str]) {
        let (excludes, includes): (Vec<&str>, Vec<&str>) = globs.iter().partition(|glob| glob.starts_with('!'));
        let excludes = excludes.iter().map(|glob| &glob[1..]).chain(filter.excludes.iter().copied());
        filter.excludes = self.arena.alloc_slice_copy(&excludes.collect::<Vec<_>>());
        filter.includes = self.arena.alloc_slice_copy(&[filter.includes, &includes].concat());
        if !includes.is_empty() {
            if filter.skip.hidden {
                // The glob brings in hidden files, but a hidden folder stays closed.
                filter.skips_hidden_folders = true;
            }
            filter.skip = Skip::default();
        }
    }
}
