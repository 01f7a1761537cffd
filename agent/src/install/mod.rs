//! Connecting a harness to the gate, and disconnecting it.
//!
//! Every change is worked out before any file is touched, so settings that cannot be read leave all as it was.

mod change;
mod command;
pub(crate) mod json;
mod own;
mod places;
pub(crate) mod plugin;
pub mod pod;
pub(crate) mod toml;
pub(crate) mod yaml;

use std::path::{Path, PathBuf};
use std::{fs, io};

pub use self::change::Change;
pub(crate) use self::change::is_same_place;
pub use self::command::HookCommand;
pub(crate) use self::command::{is_ours, on_path};
pub use self::own::{Choices, config_path, new_policy_path, write_policy};
pub(crate) use self::places::system_folder;
pub use self::places::{Places, Scope};
use crate::config;
use crate::harness::{Harness, Site};
use crate::home::{NoHome, if_present};

/// What a harness is told to wait. The hook's own deadline is shorter.
pub(crate) const TIMEOUT_SECONDS: u64 = 3 * crate::hook::DEADLINE_SECONDS as u64;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{}: {problem}", path.display())]
    Shape { path: PathBuf, problem: String },
    #[error("{harness} has no {} settings", scope.name())]
    NoScope { harness: &'static str, scope: Scope },
    #[error("{} holds the user's settings, not a project's; run this in the project, or use --scope user", .0.display())]
    NoProject(PathBuf),
    #[error(transparent)]
    Config(#[from] config::Error),
    #[error(transparent)]
    NoHome(#[from] NoHome),
}

impl Error {
    pub(crate) fn shape(path: &Path, problem: impl ToString) -> Error {
        Error::Shape { path: path.to_owned(), problem: problem.to_string() }
    }

    fn io(path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |source| Error::Io { path: path.to_owned(), source }
    }
}

/// A file that is not as `install` leaves it, for the hook that `command` starts.
pub(crate) fn altered_file(harness: &dyn Harness, site: &Site, command: &str) -> Result<Option<PathBuf>, Error> {
    let hook = ["hook", "serve"].into_iter().find_map(|subcommand| HookCommand::parse(command, subcommand));
    let Some(hook) = hook else { return Ok(Some(site.settings.clone())) };
    for change in harness.wire(site, Some(&HookCommand { harness: harness.name(), ..hook }))? {
        if change.is_due().map_err(Error::io(&change.path))? {
            return Ok(Some(change.path));
        }
    }
    Ok(None)
}

/// As a harness reads it, so UTF-16 is refused.
pub(crate) fn read_text(path: &Path) -> Result<Option<String>, Error> {
    if_present(fs::read_to_string(path)).map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => Error::shape(path, "it is not UTF-8 text; save it as UTF-8"),
        _ => Error::io(path)(error),
    })
}

/// Returns the files that changed.
pub fn install(harness: &dyn Harness, scope: Scope, places: &Places, choices: Choices) -> Result<Vec<PathBuf>, Error> {
    let site = places.site(harness, scope)?;
    let path = config_path(scope, places);
    let config = own::configure(&path, scope, places, choices)?;
    let text =
        |path: &Path| path.to_str().map(str::to_owned).ok_or_else(|| Error::shape(path, "the path is not UTF-8"));
    let program = command::own_path().map_err(Error::io(Path::new("gatec")))?;
    let hook = HookCommand { program: text(&program)?, harness: harness.name(), config: text(&path)? };
    connect(harness, &site, Some(&hook), vec![config])
}

/// Returns the files that changed. Policies and the gate's state stay.
pub fn uninstall(harness: &dyn Harness, scope: Scope, places: &Places) -> Result<Vec<PathBuf>, Error> {
    connect(harness, &places.site(harness, scope)?, None, Vec::new())
}

fn connect(
    harness: &dyn Harness,
    site: &Site,
    hook: Option<&HookCommand>,
    mut changes: Vec<Change>,
) -> Result<Vec<PathBuf>, Error> {
    changes.extend(harness.wire(site, hook)?);
    // Once to find faults while nothing has changed, and again on the files as they then are.
    harness.register(site, hook)?;
    let mut changed = apply(changes, site.scope)?;
    for path in apply(harness.register(site, hook)?, site.scope)? {
        if !changed.contains(&path) {
            changed.push(path);
        }
    }
    Ok(changed)
}

fn apply(changes: Vec<Change>, scope: Scope) -> Result<Vec<PathBuf>, Error> {
    let mut changed = Vec::new();
    for change in changes {
        if change.apply(scope).map_err(Error::io(&change.path))? {
            changed.push(change.path);
        }
    }
    Ok(changed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_managed_codex_hook_is_compared_whole_and_may_have_neighbours() {
        let folder = tempfile::tempdir().unwrap();
        let places = Places { user_home: folder.path().into(), project: folder.path().into() };
        let site = Site { scope: Scope::Managed, places: &places, settings: folder.path().join("requirements.toml") };
        let codex = crate::harness::find("codex").unwrap();
        let hook = HookCommand { program: "/bin/gatec".into(), harness: "codex", config: "/config.json".into() };
        apply(codex.wire(&site, Some(&hook)).unwrap(), site.scope).unwrap();
        let written = fs::read_to_string(&site.settings).unwrap();
        for (text, is_altered) in [
            (written.clone() + "[[hooks.PreToolUse]]\nhooks = [{command = 'theirs'}]\n", false),
            (written.replace("onFailure", "async = true\nonFailure"), true),
            (written.replace("[[hooks.PreToolUse]]", "[[hooks.PreToolUse]]\nmatcher = 'Read'"), true),
        ] {
            fs::write(&site.settings, &text).unwrap();
            assert_eq!(altered_file(codex, &site, &hook.gate()).unwrap().is_some(), is_altered, "{text}");
        }
    }
}
