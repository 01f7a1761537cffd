//! Some of the files below a folder, as `find`, `grep --include` or `rg` choose them.
//!
//! A selection is kept as a description, and the disk is walked only if a rule could care.

use std::ops::ControlFlow;

use crate::host::{Descend, FileKind, Host, Skip};
use crate::text::Truth;
use crate::{path, wildcard};

/// Past this many entries a walk gives up, and what it looked for may or may not be there.
pub const MAX_WALKED: usize = 1_000_000;
/// The same for the whole home folder or the whole machine, which are seldom small enough to finish.
pub const MAX_WALKED_ABOVE_HOME: usize = 30_000;

/// An expression in the manner of `find`, evaluated left to right on each entry.
#[derive(Clone, Copy, Debug)]
pub enum Test<'a> {
    True,
    /// On size, age or content.
    Unknown,
    Name {
        pattern: &'a str,
        any_case: bool,
    },
    /// On the path as it is spelled from the root.
    Path {
        pattern: &'a str,
        any_case: bool,
    },
    Kind(FileKind),
    /// True, and nothing below the entry is visited.
    Prune,
    /// True, and the entry is given to the action with this number.
    Take(usize),
    Not(&'a Test<'a>),
    All(&'a [Test<'a>]),
    Any(&'a [Test<'a>]),
}

#[derive(Clone, Copy, Debug)]
pub struct Selection<'a> {
    /// As the call spells it.
    pub spelled_root: &'a str,
    pub root: &'a str,
    pub skip: Skip,
    pub test: Test<'a>,
    /// The action whose entries are selected.
    pub action: usize,
    pub min_depth: usize,
    pub max_depth: usize,
}

struct Entry<'e> {
    path: &'e str,
    kind: FileKind,
    taken: Truth,
    pruned: bool,
}

impl<'a> Test<'a> {
    /// Patterns of which one matches the name of any entry that passes. `None` if it can have any name.
    fn names_passed(&self) -> Option<Vec<&'a str>> {
        match *self {
            Test::Name { pattern, any_case: false } => Some(vec![pattern]),
            Test::All(tests) => tests.iter().find_map(Test::names_passed),
            Test::Any(tests) => {
                tests.iter().map(Test::names_passed).collect::<Option<Vec<_>>>().map(|all| all.concat())
            }
            _ => None,
        }
    }

    /// The same for any entry that is given to `action`.
    fn names_taken(&self, action: usize) -> Option<Vec<&'a str>> {
        match *self {
            Test::Take(own) if own == action => None,
            Test::Not(test) => test.names_taken(action),
            Test::All(tests) | Test::Any(tests) => {
                let mut names = Vec::new();
                for (at, test) in tests.iter().enumerate() {
                    let Some(own) = test.names_taken(action) else {
                        // All that is taken from here on has passed the tests before.
                        let before = matches!(self, Test::All(_)).then(|| Test::All(&tests[..at]).names_passed())??;
                        return Some([names, before].concat());
                    };
                    names.extend(own);
                }
                Some(names)
            }
            _ => Some(Vec::new()),
        }
    }
}

impl<'a> Selection<'a> {
    pub fn everything(spelled_root: &'a str, root: &'a str) -> Self {
        let (skip, test) = (Skip::default(), Test::Take(0));
        Selection { spelled_root, root, skip, test, action: 0, min_depth: 0, max_depth: usize::MAX }
    }

    /// Whether the entry at `rest` below the root is selected, and whether what it holds is left out.
    pub fn judge(&self, rest: &str, kind: FileKind) -> (Truth, bool) {
        let depth = rest.bytes().filter(|byte| *byte == b'/').count();
        let spelled =
            [if rest.is_empty() { self.spelled_root } else { self.spelled_root.trim_end_matches('/') }, rest].concat();
        let mut entry = Entry { path: &spelled, kind, taken: Truth::No, pruned: depth >= self.max_depth };
        if (self.min_depth..=self.max_depth).contains(&depth) {
            self.evaluate(&self.test, &mut entry, Truth::Yes);
        }
        (entry.taken, entry.pruned)
    }

    fn evaluate(&self, test: &Test, entry: &mut Entry, mut reached: Truth) -> Truth {
        let matches = |pattern: &str, text: &str, any_case| match any_case {
            true => wildcard::matches(&pattern.to_lowercase(), &text.to_lowercase()).into(),
            false => wildcard::matches(pattern, text).into(),
        };
        match *test {
            Test::True => Truth::Yes,
            Test::Unknown => Truth::Maybe,
            Test::Name { pattern, any_case } => matches(pattern, path::base_name(entry.path), any_case),
            Test::Path { pattern, any_case } => matches(pattern, entry.path, any_case),
            Test::Kind(kind) => (kind == entry.kind).into(),
            Test::Prune => {
                entry.pruned |= reached == Truth::Yes;
                Truth::Yes
            }
            Test::Take(action) => {
                entry.taken = entry.taken.max(reached.min((action == self.action).into()));
                Truth::Yes
            }
            Test::Not(test) => !self.evaluate(test, entry, reached),
            Test::All(tests) | Test::Any(tests) => {
                let flip = |truth: Truth| if matches!(test, Test::Any(_)) { !truth } else { truth };
                let mut goes_on = Truth::Yes;
                for test in tests {
                    goes_on = goes_on.min(flip(self.evaluate(test, entry, reached)));
                    reached = reached.min(goes_on);
                    if goes_on == Truth::No {
                        break;
                    }
                }
                flip(goes_on)
            }
        }
    }

    /// The names that the selection asks for, each as the rest of a path below the root with its wildcards left in;
    /// `/*` if it asks for none. They stand for the selected files as an unmatched glob does in the shell.
    pub fn samples(&self) -> Vec<(String, Truth)> {
        let mut names = vec!["*".to_owned()];
        self.collect_names(&self.test, &mut names);
        let selected = |name: String| {
            let rest = ["/", &name].concat();
            let any_depth = Selection { min_depth: 0, ..*self };
            let truth = any_depth.judge(&rest, FileKind::File).0.max(any_depth.judge(&rest, FileKind::Directory).0);
            (truth != Truth::No && !(self.skip.hidden && name.starts_with('.'))).then_some((rest, truth))
        };
        names.into_iter().filter_map(selected).collect()
    }

    /// Whether it goes by name or path at all.
    pub fn is_by_name(&self) -> bool {
        fn by_name(test: &Test) -> bool {
            match test {
                Test::Name { .. } | Test::Path { .. } => true,
                Test::Not(test) => by_name(test),
                Test::All(tests) | Test::Any(tests) => tests.iter().any(by_name),
                _ => false,
            }
        }
        by_name(&self.test)
    }

    /// Texts of which one ends the name of each selected entry.
    pub fn endings(&self) -> Vec<&'a str> {
        const MOST: usize = 16;
        let names = self.test.names_taken(self.action).filter(|names| (1..=MOST).contains(&names.len()));
        let ending = |name: &'a str| name.rsplit(['*', '?', ']', '\\']).next().unwrap_or_default();
        names.map_or(vec![""], |names| names.into_iter().map(ending).collect())
    }

    fn collect_names(&self, test: &Test, names: &mut Vec<String>) {
        const MOST: usize = 64;
        match *test {
            Test::Name { pattern, .. } if names.len() < MOST => names.push(pattern.to_owned()),
            Test::Path { pattern, .. } if names.len() < MOST => {
                let rest = path::below(pattern, self.spelled_root).or_else(|| pattern.strip_prefix('*'));
                names.extend(rest.map(|rest| rest.trim_start_matches('/').to_owned()));
            }
            Test::All(tests) | Test::Any(tests) => tests.iter().for_each(|test| self.collect_names(test, names)),
            _ => {}
        }
    }

    /// Visits the entries below the root, and says whether each is selected; with `whole_trees`, so is all that a
    /// selected folder holds.
    /// Returns whether the walk was complete, within `most` entries.
    pub fn walk(
        &self,
        host: &dyn Host,
        whole_trees: bool,
        most: usize,
        visit: &mut dyn FnMut(&str, FileKind, Truth) -> ControlFlow<(), Descend>,
    ) -> bool {
        let (root_taken, root_pruned) = self.judge("", FileKind::Directory);
        // The folders whose whole content is selected.
        let mut folders = foldhash::HashMap::<String, Truth>::default();
        folders.extend((whole_trees && root_taken != Truth::No).then(|| (String::new(), root_taken)));
        let mut walked = 0;
        if root_pruned && folders.is_empty() {
            return true;
        }
        host.walk(self.root, self.skip, &mut |found, kind| {
            walked += 1;
            let Some(rest) = path::below(found, self.root).filter(|_| walked <= most) else {
                return ControlFlow::Break(());
            };
            let inherited =
                rest.rsplit_once('/').and_then(|(folder, _)| folders.get(folder)).copied().unwrap_or(Truth::No);
            let (own, pruned) = if inherited == Truth::Yes { (inherited, false) } else { self.judge(rest, kind) };
            let taken = own.max(inherited);
            let wanted = visit(rest, kind, taken)?;
            let whole = whole_trees && kind == FileKind::Directory && taken != Truth::No;
            folders.extend(whole.then(|| (rest.to_owned(), taken)));
            ControlFlow::Continue(if pruned && !whole { Descend::No } else { wanted })
        });
        walked <= most
    }
}
