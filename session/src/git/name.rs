//! Paths in a worktree. They are bytes, from the root, which is itself the empty path.

use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};

use super::{Error, Result, as_path};

/// The path as text. One that is not UTF-8, or begins with a quote, is put in quotes, with octal escapes as in Git.
pub fn show(path: &[u8]) -> String {
    if let Ok(text) = str::from_utf8(path)
        && !text.starts_with('"')
    {
        return text.to_owned();
    }
    let mut quoted = String::from('"');
    for &byte in path {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => quoted.push(byte.into()),
            _ => write!(quoted, "\\{byte:03o}").expect("a string takes any text"),
        }
    }
    quoted + "\""
}

/// The reverse of [`show`].
pub(crate) fn parse(text: &str) -> Vec<u8> {
    let unquoted = || {
        let mut parts = text.strip_prefix('"')?.strip_suffix('"')?.split('\\');
        let mut path = parts.next()?.as_bytes().to_vec();
        for part in parts {
            let (digits, rest) = part.split_at_checked(3)?;
            path.push(u8::from_str_radix(digits, 8).ok()?);
            path.extend(rest.bytes());
        }
        Some(path).filter(|path| show(path) == text)
    };
    unquoted().unwrap_or_else(|| text.into())
}

/// A path that was given as absolute or from the root.
pub fn inside(root: &Path, given: &str) -> Result<Vec<u8>> {
    if given.is_empty() || given.contains('\0') {
        return Err(Error::Refused(format!("{given:?} is not a path; `.` is the whole repository")));
    }
    let (joined, mut path) = (root.join(as_path(&parse(given))), std::path::PathBuf::new());
    for component in joined.components() {
        match component {
            Component::ParentDir => drop(path.pop()),
            other => path.push(other),
        }
    }
    // The root may be reached through a link.
    let spelled_root = path.ancestors().filter(|it| it.canonicalize().is_ok_and(|real| real == root)).last();
    match path.strip_prefix(root).or_else(|_| path.strip_prefix(spelled_root.unwrap_or(root))) {
        Ok(rest) => Ok(rest.as_os_str().as_bytes().to_vec()),
        Err(_) => Err(Error::Refused(format!("{given} is outside the repository, {}", root.display()))),
    }
}

pub(crate) fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if folder.is_empty() { name.to_vec() } else { [folder, b"/", name].concat() }
}

/// The folder and the last name.
pub(crate) fn split(path: &[u8]) -> (&[u8], &[u8]) {
    memchr::memrchr(b'/', path).map_or((&[], path), |slash| (&path[..slash], &path[slash + 1..]))
}

/// The folders above `path`, outermost first and without the root, and then `path`.
pub(crate) fn lineage(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memchr_iter(b'/', path).map(|slash| &path[..slash]).chain([path])
}

/// Whether `path` is `folder` or lies below it.
pub fn is_within(path: &[u8], folder: &[u8]) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.first().is_none_or(|&byte| byte == b'/'))
}

/// Whether `git fsck` would object to a tree with an entry of this name.
pub(crate) fn is_reserved(name: &[u8], is_plain_file: bool) -> bool {
    if !name.windows(3).any(|part| part.eq_ignore_ascii_case(b"git")) && name.is_ascii() && !name.contains(&b'~') {
        return matches!(name, b"" | b"." | b"..");
    }
    // macOS ignores these characters; Windows ignores a name's last dots and blanks, and has short names.
    let is_ignorable =
        |c| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let folded = String::from_utf8_lossy(name).replace(is_ignorable, "").to_ascii_lowercase();
    folded.split('\\').map(|part| part.split(':').next().unwrap_or(part).trim_end_matches(['.', ' '])).any(|part| {
        let is_short = ["gitmod~", "gitatt~", "gi7eba~", "gi7d29~"].iter().any(|start| part.starts_with(start));
        matches!(part, ".git" | "git~1")
            || (!is_plain_file && (is_short || matches!(part, ".gitmodules" | ".gitattributes")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_is_shown_as_text_that_leads_back_to_it() {
        for path in [&b"a b/\n\xc3\xa9"[..], b"\xff\\101", b"\"a\"", b"\"\\101\"", b"\""] {
            assert_eq!(parse(&show(path)), path);
        }
        assert_eq!(show(b"a\xff"), r#""a\377""#);
        assert_eq!(parse("\"plain\""), b"\"plain\"");
    }

    #[test]
    fn a_given_path_stays_in_the_repository() {
        let inside = |given| inside(Path::new("/repo"), given).ok();
        assert_eq!(inside("./a/../b/").unwrap(), b"b");
        assert_eq!(inside("/repo/a").unwrap(), b"a");
        assert_eq!(inside(".").unwrap(), b"");
        assert_eq!(["", "..", "a/../../b", "/repository/a"].map(inside), [None, None, None, None]);
    }
}
