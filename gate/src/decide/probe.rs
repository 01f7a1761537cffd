//! The paths that an effect is tested on.

use std::borrow::Cow;

use bumpalo::Bump;

use crate::effect::Target;
use crate::host::Host;
use crate::path;
use crate::text::{self, Unknown};

/// One path, or all the paths of one shape, that an effect touches.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Probe<'p> {
    pub spelled: Cow<'p, str>,
    /// With links resolved, if that differs.
    pub real: Option<String>,
    pub given: Option<&'p str>,
    /// The length of the part of `spelled` that is the effect's own path.
    pub root: usize,
    pub span: Span,
    /// For a path that the call reaches by another way: the length of the link's own path, with which `spelled` starts.
    pub link: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Span {
    One,
    /// Every path of the shape, as far as names alone tell: a `**/` glob is left to the files that exist.
    ByName,
    /// Any path of the shape, to see whether the disk is worth a look.
    Conceivable,
}

impl<'p> Probe<'p> {
    pub fn of(target: &Target<'p>, host: &dyn Host) -> Self {
        Probe {
            spelled: target.path.into(),
            real: real_path(target, host),
            given: target.given,
            root: target.path.len(),
            span: Span::One,
            link: None,
        }
    }

    /// A copy that lasts as long as `arena`.
    pub fn detached<'a>(&self, arena: &'a Bump) -> Probe<'a> {
        let keep = |text: &str| &*arena.alloc_str(text);
        let Probe { root, span, link, .. } = *self;
        Probe {
            spelled: keep(&self.spelled).into(),
            real: self.real.clone(),
            given: self.given.map(keep),
            root,
            span,
            link,
        }
    }

    pub fn below(&self, rest: &[&str], span: Span) -> Probe<'p> {
        let extend = |root: &str| root.trim_end_matches('/').to_owned() + &rest.concat();
        let root = self.spelled.trim_end_matches('/').len();
        Probe {
            spelled: extend(&self.spelled).into(),
            real: self.real.as_deref().map(extend),
            given: None,
            root,
            span,
            link: None,
        }
    }

    /// The paths that the wildcards after `folder` stand for, each followed by `rest`.
    pub fn as_shape(&self, folder: &str, rest: &[&str]) -> Probe<'p> {
        let name = Unknown::Name.marker();
        let shape = self.spelled[folder.len()..].replace(['*', '?'], name) + &rest.concat();
        Probe {
            spelled: (folder.to_owned() + &shape).into(),
            real: None,
            given: None,
            root: folder.len(),
            span: Span::ByName,
            link: None,
        }
    }

    /// Its real path and its spelled one, each as if it were the only one, if they differ.
    pub fn apart(&self) -> Option<[Probe<'p>; 2]> {
        let alone = |path: &str| Probe {
            root: path.floor_char_boundary(path.len().saturating_sub(self.spelled.len() - self.root)),
            spelled: path.to_owned().into(),
            real: None,
            given: None,
            span: self.span,
            link: None,
        };
        Some([alone(self.real.as_deref()?), alone(&self.spelled)])
    }

    /// Whether a whole name in the effect's path is unknown, and so could be `..`.
    pub fn may_climb(&self) -> bool {
        let own = &self.spelled[..self.root];
        !text::is_known(own)
            && own.split('/').any(|name| name.len() == text::MARKER_LEN && text::starts_arbitrary(name))
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        [&*self.spelled].into_iter().chain(self.real.as_deref())
    }

    /// `None` when that is unknown. What lies below a folder is taken to exist if the folder does.
    pub fn exists(&self, host: &dyn Host) -> Option<bool> {
        let path = if self.span == Span::One { &self.spelled } else { &self.spelled[..self.root] };
        match text::find_unknown(path) {
            None => Some(host.kind(path).is_some()),
            // A name made from the time or at random is a new one.
            Some(_) => {
                text::unknowns(path).all(|unknown| matches!(unknown, Unknown::Number | Unknown::Token)).then_some(false)
            }
        }
    }
}

pub(super) fn real_path(target: &Target, host: &dyn Host) -> Option<String> {
    let route = target.route;
    let known = text::known_prefix(route);
    let whole = known.len() == route.len() && target.follows_last_link;
    let (folder, rest) = route.split_at(if whole { route.len() } else { known.rfind('/')? });
    let resolved = (!folder.is_empty()).then(|| host.real_path(folder)).flatten();
    let real = match resolved {
        Some(resolved) => path::normalize(&(resolved + rest)).into_owned(),
        None if std::ptr::eq(route, target.path) => return None,
        None => path::normalize(route).into_owned(),
    };
    (real != target.path).then_some(real)
}
