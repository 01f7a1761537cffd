//! Which paths a read or a write is tested on: its own, those below it by name, and the files on disk.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use bumpalo::collections::Vec;

use super::matcher::Subject;
use super::probe::{Probe, Span, real_path};
use super::scan::{Scan, Tested};
use crate::bundle::Field;
use crate::effect::{Extent, Target, What};
use crate::host::{Descend, FileKind};
use crate::rule::RuleId;
use crate::selection::Selection;
use crate::text::{self, ANY, Truth, Unknown};
use crate::{path, wildcard};

/// The rest of any path that the selection could hold.
fn shape(selection: &Selection) -> &'static str {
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
        let (general, mut rules) = (rules, Vec::with_capacity_in(rules.len() + 4, self.arena));
        rules.extend_from_slice(general);
        probe.texts().try_for_each(|text| self.look_up(Field::Paths, text, &mut rules))?;
        self.test_all(&mut rules, at, Some(probe), certainty)
    }

    /// Walks the selected files, as far as a rule that has not fired could fire on one.
    fn scan_disk(
        &mut self,
        at: usize,
        root: &Probe,
        selection: &Selection,
        whole_trees: bool,
        rules: &[RuleId],
    ) -> Tested<()> {
        let shape = if whole_trees { ANY } else { shape(selection) };
        let conceivable = root.below(&["/", shape], Span::Conceivable);
        let mut candidates = Vec::from_iter_in(rules.iter().copied(), self.arena);
        conceivable.texts().try_for_each(|text| self.look_up(Field::Paths, text, &mut candidates))?;
        let mut walk = Walk { at, root, shape, live: BTreeSet::new(), general: rules.to_vec(), witness: None };
        for id in candidates {
            walk.live.extend(self.could_fire(id, at, &conceivable)?.then_some(id));
        }
        let (mut failure, host, idle) = (Ok(()), self.context.host, walk.live.is_empty());
        let mut visit = |rest: &str, kind, taken| {
            self.visit(&mut walk, &text::literal(rest), kind, taken).unwrap_or_else(|error| {
                failure = Err(error);
                ControlFlow::Break(())
            })
        };
        let complete = text::is_known(selection.root) && (idle || selection.walk(host, whole_trees, &mut visit));
        failure?;
        walk.live
            .iter()
            .filter(|_| !complete)
            .try_for_each(|rule| self.test(*rule, at, Some(&conceivable), Truth::Maybe))
    }

    fn could_fire(&mut self, id: RuleId, at: usize, probe: &Probe) -> Tested<bool> {
        let subject = Subject { at, effect: &self.analysis.effects[at], probe: Some(probe) };
        let (evidence, applies) = self.assess(self.bundle.rule(id)?, &subject)?;
        Ok(evidence.min(applies) != Truth::No && !self.has_fired(id))
    }

    fn visit(&mut self, walk: &mut Walk, rest: &str, kind: FileKind, taken: Truth) -> Tested<ControlFlow<(), Descend>> {
        if taken != Truth::No {
            let (file, mut met) = (walk.root.below(&[rest], Span::One), walk.general.clone());
            file.texts().try_for_each(|text| self.bundle.candidates(Field::Paths, text, &mut |rule| met.push(rule)))?;
            for rule in met {
                if walk.live.contains(&rule) {
                    self.test(rule, walk.at, Some(&file), taken)?;
                    if self.has_fired(rule) {
                        walk.live.remove(&rule);
                    }
                }
            }
        }
        if walk.live.is_empty() {
            return Ok(ControlFlow::Break(()));
        }
        if kind == FileKind::Directory {
            let inside = walk.root.below(&[rest, "/", walk.shape], Span::Conceivable);
            for rule in walk.witness.into_iter().chain(walk.live.iter().copied()) {
                if self.could_fire(rule, walk.at, &inside)? {
                    walk.witness = Some(rule);
                    return Ok(ControlFlow::Continue(Descend::Yes));
                }
            }
        }
        Ok(ControlFlow::Continue(Descend::No))
    }
}

struct Walk<'w> {
    at: usize,
    root: &'w Probe<'w>,
    shape: &'static str,
    /// The rules that could still fire.
    live: BTreeSet<RuleId>,
    /// The rules that no index of paths finds.
    general: std::vec::Vec<RuleId>,
    /// The rule for whose sake the last folder was entered, which most often wants the next one too.
    witness: Option<RuleId>,
}
