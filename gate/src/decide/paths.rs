//! Path globs on one probe.

use std::borrow::Cow;
use std::cell::RefCell;

use super::links::KnownLinks;
use super::matcher::Side;
use super::probe::{Probe, Span};
use super::scan::{Scan, Tested};
use crate::effect::{Extent, Target};
use crate::host::{FileKind, Host};
use crate::path;
use crate::rule::{Anchor, PathGlob};
use crate::text::{self, ANY, Truth, Unknown};

/// The workspace and the home folder may themselves be reached through a link. Neither moves, so each is asked about once.
#[derive(Default)]
pub(super) struct RealAnchors {
    folders: RefCell<std::collections::BTreeMap<String, Option<String>>>,
    pub links: KnownLinks,
}

impl RealAnchors {
    /// `None` if `folder` is its own real path.
    fn real(&self, folder: &str, host: &dyn Host) -> Option<String> {
        let known = self.folders.borrow().get(folder).cloned();
        known.unwrap_or_else(|| {
            self.folders.borrow_mut().entry(folder.to_owned()).or_insert(host.real_path(folder)).clone()
        })
    }
}

impl<'a> Scan<'_, 'a> {
    pub fn paths(&mut self, globs: &'a [PathGlob], probe: &Probe, side: Side) -> Tested {
        let root_known = || text::is_known(&probe.spelled[..probe.root]);
        Truth::any(globs, |glob| {
            let truth = match side {
                Side::Unless => {
                    let truth = self.path_glob(glob, probe.real.as_deref().unwrap_or(&probe.spelled), probe)?;
                    if probe.may_climb() && !glob.floating { truth.min(Truth::Maybe) } else { truth }
                }
                Side::Match(_) if glob.floating && probe.span == Span::ByName => Truth::No,
                Side::Match(_) if let Some(link) = probe.link => self.names_link(glob, probe, link)?,
                Side::Match(_) => {
                    let truth = Truth::any(probe.texts(), |text| self.path_glob(glob, text, probe))?;
                    if truth == Truth::Yes { truth } else { truth.max(self.as_given(glob, probe)?) }
                }
            };
            // Of many paths, some match: that is enough to fire, and not enough to excuse.
            let truth = if truth == Truth::Maybe && probe.span != Span::One && root_known() {
                (!side.is_unless()).into()
            } else {
                truth
            };
            Ok(self.credit(truth, &glob.pattern.source))
        })
    }

    /// Whether `globs` certainly match all that a target touches.
    pub fn covers_target(&mut self, globs: &'a [PathGlob], target: &Target<'a>) -> Tested {
        let root = Probe::of(target, self.context.host);
        let is_tree =
            !matches!(target.extent, Extent::Path) && self.context.host.kind(target.path) != Some(FileKind::File);
        let below = is_tree.then(|| root.below(&["/", ANY], Span::ByName));
        Truth::all([root].iter().chain(&below), |probe| self.paths(globs, probe, Side::Unless))
    }

    /// Whether the glob matches because of the link's name. `~/**` says nothing of where a link in the home leads.
    fn names_link(&self, glob: &PathGlob, probe: &Probe, link: usize) -> Tested {
        let truth = if glob.pattern.negated { Truth::No } else { self.path_glob(glob, &probe.spelled, probe)? };
        if truth == Truth::No {
            return Ok(truth);
        }
        let (link, rest) = probe.spelled.split_at(link);
        let nameless = [link.rsplit_once('/').map_or("", |(folder, _)| folder), "/\u{1}", rest].concat();
        // A glob that starts anywhere may match further down whatever the name.
        let is_open = glob.floating && probe.span == Span::Conceivable;
        Ok(if is_open || self.path_glob(glob, &nameless, probe)? < truth { truth } else { Truth::No })
    }

    /// dsh-write-gate matches a tool's relative path as it is given, wherever the session began.
    fn as_given(&self, glob: &PathGlob, probe: &Probe) -> Tested {
        let plain = |given: &&str| !(given.starts_with(['/', '~']) || given.contains("..") || given.starts_with("./"));
        match probe.given.filter(plain).filter(|_| glob.anchor == Anchor::Workspace && !glob.pattern.negated) {
            Some(given) => self.glob(&glob.pattern, &["/", &given.replace('\\', "/")].concat()),
            None => Ok(Truth::No),
        }
    }

    fn ignores_case(&self, path: &str) -> bool {
        let (known, mut last) = (text::known_prefix(path), self.memo.casing.borrow_mut());
        last.take_if(|(asked, _)| asked != known);
        last.get_or_insert_with(|| (known.into(), self.context.host.ignores_case(known))).1
    }

    fn path_glob(&self, glob: &PathGlob, path: &str, probe: &Probe) -> Tested {
        let host = self.context.host;
        let automaton = self.bundle.automaton(glob.pattern.automaton)?;
        let cased = |text: &str| text.bytes().any(|byte| byte.is_ascii_uppercase());
        let test = |(rest, there): (Cow<str>, Truth)| {
            let exact = automaton.test(&rest);
            // Known text is quicker to try in any case than the disk is to ask.
            let may_fold = exact != Truth::Yes
                && (cased(&rest) || cased(&glob.pattern.source))
                && (text::is_known(&rest) || self.ignores_case(path));
            let folded = if may_fold { automaton.test_any_case(&rest) } else { exact };
            there.min(if folded > exact && self.ignores_case(path) { folded } else { exact })
        };
        let (folder, levels) = match glob.anchor {
            Anchor::Root => (None, 0),
            Anchor::Home => (Some(self.context.home), 0),
            Anchor::Workspace => (Some(self.context.workspace), 0),
            Anchor::Above(levels) => (Some(self.context.workspace), levels),
        };
        let under =
            |folder: &str| after(path, (0..levels).fold(folder, |folder, _| &folder[..folder.rfind('/').unwrap_or(0)]));
        let truth = match folder {
            Some(folder) => under(folder).or_else(|| under(&self.anchors.real(folder, host)?)).map_or(Truth::No, test),
            None => {
                // Whatever an unknown start is, the path is absolute in the end.
                let direct =
                    test((if path.starts_with('/') { path.into() } else { ["/", path].concat().into() }, Truth::Yes));
                let aliased = || Some(test((through_top_link(path, &probe.spelled, host)?.into(), Truth::Yes)));
                (direct != Truth::Yes && probe.real.as_deref() == Some(path))
                    .then(aliased)
                    .flatten()
                    .map_or(direct, |aliased| aliased.max(direct))
            }
        };
        Ok(if glob.pattern.negated { !truth } else { truth })
    }
}

/// The part of `path` after `anchor`, and whether the path lies there for certain.
fn after<'p>(path: &'p str, anchor: &str) -> Option<(Cow<'p, str>, Truth)> {
    if let Some(rest) = path::below(path, anchor) {
        return Some((rest.into(), Truth::Yes));
    }
    let (at, _) = text::find_unknown(path).filter(|(at, _)| anchor.starts_with(&path[..*at]))?;
    let tail = &path[at..];
    if !text::unknowns(tail).any(Unknown::spans_folders) {
        let depth = anchor.matches('/').count();
        let (start, rest) = path.split_at(path.match_indices('/').nth(depth).map_or(path.len(), |(at, _)| at));
        return (text::equals(start, anchor) != Truth::No).then_some((rest.into(), Truth::Maybe));
    }
    if let Some(rest) = tail.strip_prefix(Unknown::Visible.marker()).filter(|rest| text::is_known(rest)) {
        let visible = !anchor[at.saturating_sub(1)..].contains("/.");
        return visible.then(|| (["/", Unknown::Visible.marker(), rest].concat().into(), Truth::Maybe));
    }
    Some(([ANY, text::known_suffix(tail)].concat().into(), Truth::Maybe))
}

/// The real path as `spelled` would begin it. On macOS `/tmp` is a link, and `/tmp/**` must still mean what is in it.
fn through_top_link(real: &str, spelled: &str, host: &dyn Host) -> Option<String> {
    let top = &spelled[..spelled.get(1..)?.find('/').map_or(spelled.len(), |slash| slash + 1)];
    Some([top, path::below(real, &host.real_path(top)?)?].concat())
}
