//! The paths and addresses that a claim's words name.

use gatec_gate::path::normalize;

use super::record::base_name;

const MAX_PATHS: usize = 6;

#[derive(Debug, PartialEq)]
pub(super) struct CitedPath {
    pub spelled: String,
    pub absolute: String,
    /// It can only be a path, as `src/a.rs` can. `and/or` and `Node.js` count only if they are found.
    pub is_certain: bool,
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|c: char| c.is_whitespace() || "`\"'()[]<>,;，。：；（）".contains(c));
    parts.map(|part| part.trim_end_matches(['.', ':', '!', '?'])).filter(|part| !part.is_empty())
}

pub(super) fn urls(text: &str) -> impl Iterator<Item = &str> {
    let bare = tokens(text).filter_map(|token| token.strip_prefix("https://").or(token.strip_prefix("http://")));
    bare.filter_map(|url| url.split('#').next())
}

pub(super) fn has_extension(path: &str) -> bool {
    base_name(path).rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(char::is_alphabetic)
            && extension.len() <= 10
            && extension.chars().all(char::is_alphanumeric)
    })
}

pub(super) fn paths(text: &str, workspace: &str, home: &str) -> Vec<CitedPath> {
    let cite = |token: &str| {
        // What follows is a line, a column or a test's name.
        let spelled = token.split([':', '#']).next()?.trim_end_matches('/');
        let has_extension = has_extension(spelled);
        let is_path =
            (spelled.contains('/') || has_extension) && !spelled.contains(['*', '=']) && !token.contains("://");
        let absolute = match spelled.strip_prefix("~/") {
            Some(rest) => format!("{home}/{rest}"),
            None if spelled.starts_with('/') => spelled.to_owned(),
            None => format!("{workspace}/{spelled}"),
        };
        (is_path && spelled.len() >= 3).then(|| CitedPath {
            spelled: spelled.trim_start_matches("./").to_owned(),
            absolute: normalize(&absolute).into_owned(),
            is_certain: spelled.contains('/') && has_extension,
        })
    };
    let mut paths = Vec::from_iter(tokens(text).filter_map(cite));
    paths.sort_by_key(|path| !path.is_certain);
    paths.truncate(MAX_PATHS);
    paths
}

impl CitedPath {
    /// A relative path may have been meant from any folder.
    pub fn names(&self, absolute: &str) -> bool {
        absolute == self.absolute || absolute.strip_suffix(&self.spelled).is_some_and(|folder| folder.ends_with('/'))
    }
}
