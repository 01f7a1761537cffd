//! Paths as text. Nothing here looks at a disk, and any path may be partly unknown.

use std::borrow::Cow;

use crate::text::{self, MARKER_LEN, Unknown};

/// Whether `path` needs no working directory: it is absolute, or starts with something that may be.
pub fn is_rooted(path: &str) -> bool {
    path.starts_with('/') || text::starts_arbitrary(path)
}

pub fn join<'a>(directory: &str, path: &'a str) -> Cow<'a, str> {
    if is_rooted(path) { path.into() } else { [directory.trim_end_matches('/'), "/", path].concat().into() }
}

/// A rooted path without `.`, `..` and repeated or final slashes.
pub fn normalize(path: &str) -> Cow<'_, str> {
    // With no early exit, so that it is vectorised.
    let pairs = path.bytes().zip(path.as_bytes().get(1..).unwrap_or_default());
    let untidy = pairs.fold(false, |untidy, (byte, next)| untidy | ((byte == b'/') & matches!(next, b'/' | b'.')));
    if path == "/" || !(untidy || path.ends_with('/')) {
        return path.into();
    }
    let mut tidy = String::with_capacity(path.len());
    for (position, name) in path.split('/').enumerate() {
        match name {
            "" | "." => {}
            ".." if text::unknowns(base_name(&tidy)).any(Unknown::spans_folders) => tidy = Unknown::Any.marker().into(),
            ".." => tidy.truncate(tidy.rfind('/').unwrap_or(0)),
            _ if position == 0 => tidy.push_str(name),
            _ => tidy.extend(["/", name]),
        }
    }
    if tidy.is_empty() { "/".into() } else { tidy.into() }
}

/// What follows the last written slash, final slashes aside.
pub fn base_name(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    path.bytes().rposition(|byte| byte == b'/').map_or(path, |slash| &path[slash + 1..])
}

/// As [`base_name`], minding that an unknown part may hold slashes too.
#[inline]
pub fn file_name(path: &str) -> Cow<'_, str> {
    let mut name = base_name(path);
    let mut shortened = false;
    while let Some((at, _)) = text::find_unknown(name).filter(|(_, unknown)| unknown.spans_folders()) {
        (name, shortened) = (&name[at + MARKER_LEN..], true);
    }
    if shortened { [Unknown::Name.marker(), name].concat().into() } else { name.into() }
}

/// What `dirname` prints.
pub fn parent(path: &str) -> Cow<'_, str> {
    let name = base_name(path);
    let before = &path[..path.trim_end_matches('/').len() - name.len()];
    match before.trim_end_matches('/') {
        _ if text::unknowns(name).any(Unknown::spans_folders) => [before, Unknown::Any.marker()].concat().into(),
        "" if path.starts_with('/') => "/".into(),
        "" => ".".into(),
        parent => parent.into(),
    }
}

/// The rest of `path` after `directory`: empty for the directory itself, else starting with `/`.
pub fn below<'a>(path: &'a str, directory: &str) -> Option<&'a str> {
    path.strip_prefix(directory.trim_end_matches('/')).filter(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether using `path` touches no file: the null device, the terminal, the standard streams and sources of noise.
pub fn is_stream(path: &str) -> bool {
    let device = |name: &str| {
        matches!(name, "null" | "tty" | "stdin" | "stdout" | "stderr" | "zero" | "random" | "urandom" | "full")
            || name.starts_with("fd/")
    };
    path.strip_prefix("/dev/").is_some_and(device) || path.starts_with("/proc/self/fd/")
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::text::ANY;

    #[test]
    fn normalizing_resolves_dots_and_stops_at_the_root() {
        for (path, tidy) in [("/a/./b//c/../", "/a/b"), ("/../..", "/"), ("/a/.env", "/a/.env"), ("//a", "/a")] {
            assert_eq!(normalize(path), tidy);
        }
    }

    #[test]
    fn the_parent_of_an_unknown_folder_is_unknown() {
        assert_eq!(normalize(&format!("/tmp/{ANY}/../x")), format!("{ANY}/x"));
        assert_eq!(normalize(&format!("/tmp/{}/../x", Unknown::Number.marker())), "/tmp/x");
    }

    #[test]
    fn a_sibling_with_a_longer_name_is_not_below() {
        assert_eq!(below("/work/app2/x", "/work/app"), None);
        assert_eq!(below("/work/app/x", "/work/app"), Some("/x"));
        assert_eq!(below("/x", "/"), Some("/x"));
    }
}
