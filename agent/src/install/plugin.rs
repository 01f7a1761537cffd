//! A plugin as `install` writes it: one line that says how to start the gate, then the plugin's code.

use std::path::Path;

use serde_json::json;

use super::command::shell_line;
use super::{Change, Error, HookCommand, read_text};

const HEAD: &str = "const GATEC_COMMAND = ";

/// A file of that name that is someone else's is neither replaced nor removed.
pub(crate) fn file(path: &Path, code: &str, hook: Option<&HookCommand>) -> Result<Change, Error> {
    let is_foreign = read_text(path)?.is_some_and(|text| !text.is_empty() && !text.contains(HEAD));
    let path = path.to_owned();
    match (hook, is_foreign) {
        (Some(_), true) => Err(Error::shape(&path, "this is not the plugin that gatec installs; move it away first")),
        (Some(hook), false) => Ok(Change::write(path, format!("{HEAD}{};\n{code}", json!(hook.argv("serve"))))),
        (None, true) => Ok(Change::none(path)),
        (None, false) => Ok(Change::remove(path)),
    }
}

/// What the installed plugin starts, as a shell command.
pub(crate) fn command(path: &Path) -> Result<Option<String>, Error> {
    let Some(text) = read_text(path)? else { return Ok(None) };
    let list = text.lines().next().and_then(|line| line.strip_prefix(HEAD)?.strip_suffix(';'));
    let argv = list.and_then(|list| serde_json::from_str::<Vec<String>>(list).ok());
    let argv = argv.ok_or_else(|| Error::shape(path, "this is not the plugin that gatec installed"))?;
    Ok(Some(shell_line(argv.iter().map(String::as_str))))
}

pub(crate) fn staleness(path: &Path, code: &str) -> Result<Option<String>, Error> {
    let text = read_text(path)?.unwrap_or_default();
    let is_current = text.split_once('\n').is_some_and(|(_, installed)| installed == code);
    Ok((!is_current).then(|| format!("{} was changed, or is from another version; install it again", path.display())))
}
