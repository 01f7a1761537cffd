//! The links that rules name. A rule on `~/.bashrc` holds for `~/dotfiles/bashrc` too, if that is where it leads.
//!
//! A file does not know the links to it, so they are sought where a rule could mean them.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::probe::{Probe, Span};
use super::scan::{Scan, Tested};
use crate::action::Kind;
use crate::bundle::{Digest, Field};
use crate::effect::What;
use crate::rule::{Matcher, PathGlob, RuleId};
use crate::text::{self, ANY, Unknown};
use crate::{path, wildcard};

/// With more rules on paths than this, looking at each one's paths would cost more than all the rest of a call.
const MAX_SEARCHED_RULES: usize = 64;

pub(super) struct Link {
    path: String,
    real: String,
}

/// By workspace.
#[derive(Default)]
pub(super) struct KnownLinks(RefCell<BTreeMap<String, Vec<Found>>>);

/// For a bundle and a kind of effect.
type Found = (Digest, Kind, Links);

pub(super) type Links = Arc<[Link]>;

fn globs(matcher: &Matcher) -> impl Iterator<Item = &PathGlob> {
    matcher.all.iter().chain([matcher]).flat_map(|matcher| &matcher.paths)
}

impl Scan<'_, '_> {
    /// The links that matter to the effect at `at`, which could meet the `general` rules whatever its path.
    pub fn links(&self, at: usize, general: &[RuleId]) -> Tested<Links> {
        let has_paths = |rule: &RuleId| self.bundle.rule(*rule).is_ok_and(|rule| globs(&rule.matcher).next().is_some());
        if !(self.bundle.has_rules_under(Field::Paths) || general.iter().any(has_paths)) {
            return Ok(Links::default());
        }
        let kind = if matches!(self.analysis.effects[at].what, What::Write(..)) { Kind::FsWrite } else { Kind::FsRead };
        let (digest, mut known) = (self.bundle.digest(), self.anchors.links.0.borrow_mut());
        let mut here = known.get(self.context.workspace).into_iter().flatten();
        if let Some((.., links)) = here.find(|found| found.1 == kind && found.0 == digest) {
            return Ok(links.clone());
        }
        let links = self.find_links(kind)?;
        known.entry(self.context.workspace.into()).or_default().push((digest, kind, links.clone()));
        Ok(links)
    }

    fn find_links(&self, kind: Kind) -> Tested<Links> {
        let (host, tops) = (self.context.host, [self.context.workspace, self.context.home]);
        let (mut places, mut has_disk) = (BTreeSet::new(), false);
        for (top, names) in tops.iter().filter_map(|top| Some((top, host.links(top)?))) {
            places.extend(names.iter().map(|name| path::join(top, &text::literal(name)).into_owned()));
            has_disk = true;
        }
        let mut rules = Vec::new();
        if has_disk && self.bundle.count_under(Field::Paths) <= MAX_SEARCHED_RULES {
            self.bundle.rules_under(Field::Paths, &mut |rule| rules.push(rule))?;
        }
        for rule in rules {
            let matcher = &self.bundle.rule(rule)?.matcher;
            if matcher.kinds.as_ref().is_none_or(|kinds| kinds.contains(&kind) || kinds.contains(&Kind::Shell)) {
                let spellings =
                    globs(matcher).filter_map(|glob| wildcard::alternatives(&glob.pattern.source)).flatten();
                let stems = spellings.filter_map(|glob| self.stem(&glob));
                places.extend(stems.filter(|stem| !tops.iter().any(|top| stem == top || path::parent(stem) == *top)));
            }
        }
        let link = |path: String| Some(Link { real: text::literal(&host.real_path(&path)?).into_owned(), path });
        Ok(places.into_iter().filter_map(link).collect())
    }

    /// The path that a glob spells out before its first wildcard.
    fn stem(&self, glob: &str) -> Option<String> {
        let literal = match glob.find(['*', '?', '[', '\\', '!']) {
            Some(wildcard) => &glob[..glob[..wildcard].rfind('/').filter(|slash| *slash > 0)?],
            None => glob,
        };
        let absolute = match path::below(literal, "~") {
            Some(rest) => [self.context.home, rest].concat(),
            None => path::join(self.context.workspace, literal).into_owned(),
        };
        Some(path::normalize(&absolute).into_owned())
    }
}

impl Probe<'_> {
    /// The same paths, as they are reached through each of `links`.
    pub fn through<'p>(&self, links: &[Link]) -> Vec<Probe<'p>> {
        let (real, mut probes) = (self.real.as_deref().unwrap_or(&self.spelled), Vec::new());
        for link in links {
            let mut add = |rest: &str, span| {
                let spelled = [&link.path, rest].concat();
                let root = spelled.len() - rest.len().min(self.spelled.len() - self.root);
                let (real, link) = (Some([&link.real, rest].concat()), Some(link.path.len()));
                let probe = Probe { root, spelled: spelled.into(), real, given: None, span, link };
                probes.extend((probe.spelled != self.spelled).then_some(probe));
            };
            if let Some(rest) = path::below(real, &link.real) {
                add(rest, self.span);
            } else if self.span != Span::One && holds(real, &link.real, self.span) {
                let ending = text::known_suffix(real);
                if link.real.ends_with(ending) {
                    add("", if self.span == Span::ByName { Span::One } else { self.span });
                }
                add(&["/", ANY, ending].concat(), self.span);
            }
        }
        probes
    }
}

/// Whether the paths of the shape `tree` take in `place`.
fn holds(tree: &str, place: &str, span: Span) -> bool {
    let folder = text::known_prefix(tree);
    let shape = &tree[folder.len()..];
    folder.ends_with('/')
        && place.strip_prefix(folder).is_some_and(|rest| match span {
            _ if shape.starts_with(Unknown::Visible.marker()) && !Unknown::Visible.holds(rest) => false,
            Span::ByName => shape == ANY,
            _ => true,
        })
}
