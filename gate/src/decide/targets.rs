//! Which paths a read or a write is tested on: its own, those below it by name, and the files on disk.

use bumpalo::collections::Vec;

use super::probe::{Probe, Span, real_path};
use super::scan::{Scan, Tested};
use crate::bundle::Field;
use crate::effect::{Extent, Target, What};
use crate::host::FileKind;
use crate::rule::RuleId;
use crate::selection::{Selection, Test};
use crate::text::{self, ANY, Truth, Unknown};
use crate::{path, wildcard};

/// The rest of any path that the selection could hold.
pub(super) fn shape(selection: &Selection) -> &'static str {
    if selection.skip.hidden { Unknown::Visible.marker() } else { ANY }
}

impl<'a> Scan<'_, 'a> {
    /// `rules` are those that the effect could meet whatever its path.
    pub fn scan_target(&mut self, at: usize, target: &Target<'a>, rules: &[RuleId]) -> Tested<()> {
        if rules.is_empty() && !self.bundle.has_rules_under(Field::Paths) {
            return Ok(());
        }
        let root = Probe::of(target, self.context.host);
        if crate::vectors::find([b'*', b'?'], target.path.as_bytes()).is_some() {
            self.scan_unmatched_glob(at, target, &root, rules)?;
        }
        match target.extent {
            Extent::Path => self.test_probe(at, &root, rules, Truth::Yes),
            Extent::Tree => {
                self.scan_tree(at, target, &root, &Selection::everything(target.path, target.path), true, rules)
            }
            Extent::Somewhere => {
                self.test_probe(at, &root, rules, Truth::Yes)?;
                self.test_probe(at, &root.below(&["/", ANY], Span::ByName), rules, Truth::Maybe)?;
                let test = Test::All(&[Test::Unknown, Test::Take(0)]);
                let some = Selection { test, ..Selection::everything(target.path, target.path) };
                self.scan_disk(at, &root, &some, false, rules)
            }
            Extent::Selected { selection, whole_trees } => {
                self.scan_tree(at, target, &root, selection, whole_trees, rules)
            }
        }
    }

    /// With no disk to go by, a search of all of the workspace or the home is not taken to find what it asks for.
    fn is_broad(&self, folder: &str) -> bool {
        [self.context.workspace, self.context.home].iter().any(|inner| path::below(inner, folder).is_some())
    }

    /// A glob in a folder that is not on disk, as in an example, goes by name.
    fn scan_unmatched_glob(&mut self, at: usize, target: &Target, root: &Probe, rules: &[RuleId]) -> Tested<()> {
        let literal = target.path.split(['*', '?']).next().unwrap_or_default();
        let folder = &literal[..literal.rfind('/').unwrap_or(0)];
        if folder.is_empty() || !text::is_known(folder) || self.context.host.kind(folder).is_some() {
            return Ok(());
        }
        if literal.len() > folder.len() + 1 {
            let shortest = target.path.replace('*', "");
            let shortest = Target { path: &shortest, route: &shortest, ..*target };
            self.test_probe(at, &Probe::of(&shortest, self.context.host), rules, Truth::Yes)?;
        }
        if self.is_broad(folder) {
            return Ok(());
        }
        let below: &[&str] = if matches!(target.extent, Extent::Path) { &[] } else { &["/", ANY] };
        self.test_probe(at, &root.as_shape(folder, below), rules, Truth::Yes)
    }

    fn scan_tree(
        &mut self,
        at: usize,
        target: &Target,
        root: &Probe,
        selection: &Selection,
        whole_trees: bool,
        rules: &[RuleId],
    ) -> Tested<()> {
        let host = self.context.host;
        // A link that is removed takes nothing with it.
        let is_link = || {
            !target.follows_last_link && real_path(&Target { follows_last_link: true, ..*target }, host) != root.real
        };
        let kind = host.kind(selection.root).map(|kind| if is_link() { FileKind::File } else { kind });
        let taken = |kind| selection.judge("", kind).0;
        let root_taken = kind.map_or_else(|| taken(FileKind::File).max(taken(FileKind::Directory)), taken);
        self.test_probe(at, root, rules, root_taken)?;
        if kind == Some(FileKind::File) {
            return Ok(());
        }
        // A write can make what is not there yet, while a read of the disk reaches only what is.
        let by_name = kind.is_none() || matches!(self.analysis.effects[at].what, What::Write(..));
        if by_name && whole_trees && root_taken == Truth::Yes && (kind.is_none() || !target.is_selection()) {
            self.test_probe(at, &root.below(&["/", shape(selection)], Span::ByName), rules, Truth::Yes)?;
        } else if target.is_selection() {
            let any_depth = kind.is_none()
                && selection.max_depth == usize::MAX
                && !(self.is_broad(target.path) && selection.is_by_name());
            for (name, taken) in selection.samples() {
                let literal = !wildcard::is_pattern(&name);
                if by_name || literal {
                    self.test_probe(at, &root.below(&[&name], Span::One), rules, taken)?;
                }
                if by_name && literal && whole_trees {
                    self.test_probe(at, &root.below(&[&name, "/", ANY], Span::ByName), rules, taken)?;
                }
                if any_depth {
                    let name = if name == "/*" { "" } else { &name[1..] };
                    self.test_probe(at, &root.below(&["/", shape(selection), name], Span::ByName), rules, taken)?;
                }
            }
        }
        let unknown_root = text::unknowns(selection.root).any(Unknown::is_arbitrary) && !selection.is_by_name();
        if kind.is_some() || unknown_root { self.scan_disk(at, root, selection, whole_trees, rules) } else { Ok(()) }
    }

    fn test_probe(&mut self, at: usize, probe: &Probe, rules: &[RuleId], certainty: Truth) -> Tested<()> {
        if certainty == Truth::No {
            return Ok(());
        }
        self.test_spelling(at, probe, rules, certainty)?;
        probe
            .through(&self.links(at, rules)?)
            .iter()
            .try_for_each(|probe| self.test_spelling(at, probe, rules, certainty))
    }

    fn test_spelling(&mut self, at: usize, probe: &Probe, rules: &[RuleId], certainty: Truth) -> Tested<()> {
        let (general, mut rules) = (rules, Vec::with_capacity_in(rules.len() + 4, self.arena));
        rules.extend_from_slice(general);
        self.path_candidates(probe, &mut rules)?;
        self.test_all(&mut rules, at, Some(probe), certainty)
    }
}
