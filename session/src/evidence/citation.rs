//! The paths and addresses that a claim's words name.

use std::path::Path;

use gatec_gate::path::normalize;

use super::record::base_name;

const MAX_PATHS: usize = 6;

/// What follows the dot of `total/self.count` is none of these.
const USUAL_EXTENSIONS: &str = "bash c cc cfg cjs conf cpp cs css csv dart env erl ex exs go gradle h hpp hs html ini ipynb \
    java js json jsonl jsx kt lock lua md mjs php pl proto py rb rs rst scala scss sh sql svelte swift tf toml ts tsx txt vue \
    xml yaml yml zig";

#[derive(Debug, PartialEq)]
pub(super) struct CitedPath {
    pub spelled: String,
    pub absolute: String,
    /// It can only be a path, as `src/a.rs` can. `and/or`, `sum/items.length` and `Node.js` count only if they are found.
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

fn is_surely_path(spelled: &str, workspace: &str) -> bool {
    let Some(((folder, _), (stem, extension))) = spelled.split_once('/').zip(base_name(spelled).rsplit_once('.'))
    else {
        return false;
    };
    let is_usual = USUAL_EXTENSIONS.split(' ').any(|usual| usual == extension) && !matches!(stem, "self" | "this");
    has_extension(spelled) && (is_usual || folder == "~" || Path::new(workspace).join(folder).is_dir())
}

pub(super) fn paths(text: &str, workspace: &str, home: &str) -> Vec<CitedPath> {
    let cite = |token: &str| {
        // What follows is a line, a column or a test's name.
        let spelled = token.split([':', '#']).next()?.trim_end_matches('/');
        let is_path = (spelled.contains('/') || has_extension(spelled))
            && !spelled.contains(['*', '='])
            && !token.contains("://");
        let absolute = match spelled.strip_prefix("~/") {
            Some(rest) => format!("{home}/{rest}"),
            None if spelled.starts_with('/') => spelled.to_owned(),
            None => format!("{workspace}/{spelled}"),
        };
        (is_path && spelled.len() >= 3).then(|| CitedPath {
            spelled: spelled.trim_start_matches("./").to_owned(),
            absolute: normalize(&absolute).into_owned(),
            is_certain: is_surely_path(spelled, workspace),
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
