//! Whether a call writes a given path, which is how the gate guards its own files.

use std::ops::ControlFlow;

use super::probe::Probe;
use crate::analysis::Analysis;
use crate::effect::{Effect, Extent, Target, What};
use crate::host::{Descend, FileKind, Host};
use crate::path;
use crate::selection::{MAX_WALKED, Selection};
use crate::text::{self, Piece, Truth};

/// The first of `protected` that is written for certain, or else one that may be.
pub(super) fn first_written<'p>(
    analysis: &Analysis,
    host: &dyn Host,
    protected: &'p [String],
) -> Option<(Truth, &'p str)> {
    let real: Box<[_]> = protected.iter().map(|path| host.real_path(path)).collect();
    let mut possible = None;
    for effect in &analysis.effects {
        let What::Write(target, _) = effect.what else { continue };
        let probe = Probe::of(target, host);
        for (spelled, real) in protected.iter().zip(&real) {
            let places = || [spelled].into_iter().chain(real);
            let truths = probe
                .texts()
                .flat_map(|path| places().map(move |place| reaches(analysis, effect, target, path, place, host)));
            match truths.max() {
                Some(Truth::Yes) => return Some((Truth::Yes, spelled)),
                Some(Truth::Maybe) if !effect.in_script => possible = possible.or(Some((Truth::Maybe, &**spelled))),
                _ => {}
            }
        }
    }
    possible.or_else(|| sought_and_written(analysis, protected).map(|path| (Truth::Maybe, path)))
}

/// An unknown path is nearly always some output file, and asking about each would teach people to agree unread. It
/// counts where the same call names a protected path, as in `rm "$(find ~ -name COMMITMENTS.yaml | cut -f1)"`.
fn sought_and_written<'p>(analysis: &Analysis, protected: &'p [String]) -> Option<&'p str> {
    let unknown = analysis.effects.iter().filter(|effect| !effect.in_script).filter_map(|effect| match effect.what {
        What::Write(target, _) if !text::is_known(target.path) => Some(target.path),
        _ => None,
    });
    let unknown = Vec::from_iter(unknown);
    let is_named = |protected: &str| {
        let folder = path::parent(protected);
        let name = path::base_name(if is_anyones(protected) { &folder } else { protected });
        let mut words = analysis.invocations.iter().flat_map(|invocation| &invocation.argv[1..]);
        words.any(|word| !word.contains(char::is_whitespace) && word.split(['/', '*', '=']).any(|part| part == name))
    };
    let may_be = |protected: &str| unknown.iter().any(|path| text::equals(path, protected) != Truth::No);
    protected.iter().map(String::as_str).find(|protected| may_be(protected) && is_named(protected))
}

/// Whether a file's name alone says little: `config.json` could be anyone's.
fn is_anyones(path: &str) -> bool {
    path.ends_with(".json") || path.ends_with(".toml")
}

fn reaches(
    analysis: &Analysis,
    effect: &Effect,
    target: &Target,
    path: &str,
    protected: &str,
    host: &dyn Host,
) -> Truth {
    if path::below(path, protected).is_some() || (path.eq_ignore_ascii_case(protected) && host.ignores_case(protected))
    {
        return Truth::Yes;
    }
    let Some(rest) = path::below(protected, path) else { return Truth::Maybe.min(points_at(path, protected).into()) };
    match target.extent {
        Extent::Path => Truth::No,
        // Deleting a tree, or changing its modes, does nothing to a file that is not there.
        Extent::Tree | Extent::Somewhere if host.kind(protected).is_none() => Truth::No,
        // `git restore .` rewrites only the files that differ.
        Extent::Tree if effect.invocation.is_some_and(|at| analysis.invocations[at as usize].program() == "git") => {
            Truth::Maybe
        }
        Extent::Tree => Truth::Yes,
        Extent::Somewhere => Truth::Maybe,
        Extent::Selected { selection, whole_trees } => selects(selection, whole_trees, rest, host),
    }
}

/// Whether the known end of a partly unknown path singles `protected` out.
fn points_at(path: &str, protected: &str) -> bool {
    let Some(Piece::Known(end)) = text::pieces(path).last().filter(|_| !text::is_known(path)) else { return false };
    let telling = end.matches('/').count() > 1 || !is_anyones(end);
    end.starts_with('/') && telling && text::equals(path, protected) != Truth::No
}

/// Whether the selection has what lies at `rest` below its root, or something inside that.
fn selects(selection: &Selection, whole_trees: bool, rest: &str, host: &dyn Host) -> Truth {
    let root = &[selection.root, rest].concat();
    let Some(kind) = host.kind(root).filter(|_| !(selection.skip.hidden && rest.contains("/."))) else {
        return Truth::No;
    };
    let mut selected = Truth::No;
    for folder in rest.match_indices('/').map(|(slash, _)| &rest[..slash]) {
        let (taken, pruned) = selection.judge(folder, FileKind::Directory);
        selected = selected.max(taken.min(whole_trees.into()));
        if pruned {
            return selected;
        }
    }
    selected = selected.max(selection.judge(rest, kind).0);
    if kind == FileKind::Directory && selected != Truth::Yes {
        let spelled_root = &[selection.spelled_root.trim_end_matches('/'), rest].concat();
        Selection { spelled_root, root, min_depth: 0, ..*selection }.walk(
            host,
            false,
            MAX_WALKED,
            &mut |_, _, taken| {
                selected = selected.max(taken);
                if selected == Truth::Yes { ControlFlow::Break(()) } else { ControlFlow::Continue(Descend::Yes) }
            },
        );
    }
    selected
}
