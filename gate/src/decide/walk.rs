//! The files on disk below a folder. They are walked only as far as a rule that has not fired could fire on one.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use super::links::Links;
use super::matcher::Subject;
use super::probe::{Probe, Span};
use super::scan::{Scan, Tested};
use super::targets::shape;
use crate::bundle::Field;
use crate::host::{Descend, FileKind};
use crate::path;
use crate::rule::{Rule, RuleId};
use crate::selection::{MAX_WALKED, MAX_WALKED_ABOVE_HOME, Selection};
use crate::text::{self, ANY, Truth};

struct Walk<'w> {
    at: usize,
    root: &'w Probe<'w>,
    shape: &'static str,
    /// One of these ends the name of every selected file.
    endings: Vec<&'w str>,
    links: Links,
    /// The rules that could still fire.
    live: BTreeSet<RuleId>,
    /// The rules that no index of paths finds.
    general: &'w [RuleId],
    /// The rule for whose sake the last folder was entered, which most often wants the next one too.
    witness: Option<RuleId>,
}

impl<'w> Walk<'w> {
    /// Any selected file in the folder at `rest` below the root.
    fn conceivable(&self, rest: &str) -> Vec<Probe<'w>> {
        let own = self.endings.iter().map(|ending| {
            // A name may be no more than its ending, and only an arbitrary unknown can be empty.
            let start = if ending.is_empty() { self.shape } else { ANY };
            self.root.below(&[rest, "/", start, ending], Span::Conceivable)
        });
        let mut probes: Vec<_> = own.collect();
        probes.extend(probes.iter().flat_map(|probe| probe.through(&self.links)).collect::<Vec<_>>());
        probes
    }
}

/// Whether asking about each folder would only cost time, since the rule could fire in any.
fn fires_anywhere(rule: &Rule) -> bool {
    let mut excused = rule.unless.iter().flat_map(|unless| &unless.paths);
    rule.matcher.paths.iter().any(|glob| glob.pattern.source.starts_with("**/"))
        && !excused.any(|glob| glob.pattern.source.ends_with(['*', '/']))
}

impl Scan<'_, '_> {
    pub fn scan_disk(
        &mut self,
        at: usize,
        root: &Probe,
        selection: &Selection,
        whole_trees: bool,
        general: &[RuleId],
    ) -> Tested<()> {
        let (shape, endings) = if whole_trees { (ANY, vec![""]) } else { (shape(selection), selection.endings()) };
        let (links, live) = (self.links(at, general)?, BTreeSet::new());
        let mut walk = Walk { at, root, shape, endings, links, live, general, witness: None };
        let conceivable = walk.conceivable("");
        let mut candidates = bumpalo::collections::Vec::from_iter_in(general.iter().copied(), self.arena);
        conceivable
            .iter()
            .flat_map(Probe::texts)
            .try_for_each(|text| self.look_up(Field::Paths, text, &mut candidates))?;
        for id in BTreeSet::from_iter(candidates) {
            walk.live.extend(self.could_fire(id, at, &conceivable)?.then_some(id));
        }
        let is_vast =
            selection.root != self.context.workspace && path::below(self.context.home, selection.root).is_some();
        let most = if is_vast { MAX_WALKED_ABOVE_HOME } else { MAX_WALKED };
        let (mut failure, host, idle) = (Ok(()), self.context.host, walk.live.is_empty());
        let mut visit = |rest: &str, kind, taken| {
            self.visit(&mut walk, &text::literal(rest), kind, taken).unwrap_or_else(|error| {
                failure = Err(error);
                ControlFlow::Break(())
            })
        };
        let complete = text::is_known(selection.root) && (idle || selection.walk(host, whole_trees, most, &mut visit));
        failure?;
        for probe in conceivable.iter().filter(|_| !complete) {
            walk.live.iter().try_for_each(|rule| self.test(*rule, at, Some(probe), Truth::Maybe))?;
        }
        Ok(())
    }

    fn could_fire(&mut self, id: RuleId, at: usize, probes: &[Probe]) -> Tested<bool> {
        for probe in probes {
            let subject = Subject { at, effect: &self.analysis.effects[at], probe: Some(probe) };
            let (evidence, applies) = self.assess(self.bundle.rule(id)?, &subject)?;
            if evidence.min(applies) != Truth::No {
                return Ok(!self.has_fired(id));
            }
        }
        Ok(false)
    }

    fn visit(&mut self, walk: &mut Walk, rest: &str, kind: FileKind, taken: Truth) -> Tested<ControlFlow<(), Descend>> {
        if taken != Truth::No {
            let file = walk.root.below(&[rest], Span::One);
            file.through(&walk.links).iter().chain([&file]).try_for_each(|file| self.test_file(walk, file, taken))?;
        }
        if walk.live.is_empty() {
            return Ok(ControlFlow::Break(()));
        }
        let enters = kind == FileKind::Directory && self.is_worth_entering(walk, rest)?;
        Ok(ControlFlow::Continue(if enters { Descend::Yes } else { Descend::No }))
    }

    fn test_file(&mut self, walk: &mut Walk, file: &Probe, taken: Truth) -> Tested<()> {
        let mut met = walk.general.to_vec();
        file.texts().try_for_each(|text| self.bundle.candidates(Field::Paths, text, &mut |rule| met.push(rule)))?;
        for rule in met {
            if walk.live.contains(&rule) {
                self.test(rule, walk.at, Some(file), taken)?;
                if self.has_fired(rule) {
                    walk.live.remove(&rule);
                }
            }
        }
        Ok(())
    }

    fn is_worth_entering(&mut self, walk: &mut Walk, rest: &str) -> Tested<bool> {
        if let Some(rule) = walk.witness.filter(|rule| walk.live.contains(rule))
            && fires_anywhere(self.bundle.rule(rule)?)
        {
            return Ok(true);
        }
        let inside = walk.conceivable(rest);
        for rule in walk.witness.into_iter().chain(walk.live.iter().copied()) {
            if self.could_fire(rule, walk.at, &inside)? {
                walk.witness = Some(rule);
                return Ok(true);
            }
        }
        Ok(false)
    }
}
