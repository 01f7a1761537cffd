//! Editing the gate's own configuration, and the policy beside it.

use std::path::{Path, PathBuf};

use gatec_gate::rule::Mode;

use super::{Change, Error, Places, Scope, apply, is_same_place, json};
use crate::config::{self, Config};
use crate::home::Home;
use crate::policy;

/// What `install` adds to the gate's own configuration.
#[derive(Debug, Default)]
pub struct Choices {
    /// Absolute.
    pub policies: Vec<PathBuf>,
    pub mode: Option<Mode>,
}

/// The configuration that a hook installed in `scope` names.
pub fn config_path(scope: Scope, places: &Places) -> PathBuf {
    let folder =
        if scope == Scope::Managed { config::managed_folder() } else { config::user_folder(&places.user_home) };
    folder.join(config::FILE)
}

/// Where `scope`'s own policy belongs. One that is there is an error, unless it may be replaced.
pub fn new_policy_path(scope: Scope, places: &Places, may_replace: bool) -> Result<PathBuf, Error> {
    let config = config_path(scope, places);
    let folder = config.parent().filter(|_| scope != Scope::Project).unwrap_or(&places.project);
    match policy::file_in(folder) {
        Some(path) if !may_replace => Err(Error::shape(&path, "it exists already; --force replaces it")),
        path => Ok(path.unwrap_or_else(|| folder.join(policy::FILE_NAMES[0]))),
    }
}

/// A user's or administrator's policy is pinned at once, if the gate is installed already.
pub fn write_policy(path: PathBuf, text: String, scope: Scope) -> Result<(), Error> {
    let config_path = path.with_file_name(config::FILE);
    let config = if scope == Scope::Project { None } else { Config::read(&config_path)? };
    let mut changes = vec![Change::write(path.clone(), text)];
    if let Some(mut config) = config {
        pin(&mut config, &path);
        changes.push(save(&config, config_path)?);
    }
    apply(changes, scope).map(drop)
}

/// Lists the policy beside a configuration among those that must exist.
fn pin(config: &mut Config, policy: &Path) {
    let name = Path::new(policy.file_name().unwrap_or_default());
    if !config.policies.iter().any(|listed| listed == name || listed == policy) {
        config.policies.push(name.to_owned());
    }
}

pub(super) fn replace(config: &Config, path: PathBuf) -> Result<Change, Error> {
    let json = serde_json::to_string_pretty(config).map_err(|error| Error::shape(&path, error))?;
    Ok(Change::write(path, json + "\n"))
}

/// Only what has changed is written into a file that exists, so that its layout and comments stay.
fn save(config: &Config, path: PathBuf) -> Result<Change, Error> {
    let unwritable = |error| Error::shape(&path, error);
    let Some(old) = Config::read(&path)? else { return replace(config, path) };
    let (old, new) =
        (serde_json::to_value(old).map_err(unwritable)?, serde_json::to_value(config).map_err(unwritable)?);
    let file = json::Settings::read(&path)?;
    for (key, value) in new.as_object().into_iter().flatten().filter(|(key, value)| old[key.as_str()] != **value) {
        file.set(&[], key, value)?;
    }
    Ok(file.into_change())
}

/// Every installed hook follows the one `home`, so to move it would take the synced policy from them all.
fn settle_home(config: &mut Config, path: &Path) -> Result<(), Error> {
    let (wanted, used) = (Home::from_env()?, Home::for_user()?);
    let is_used = config.home.is_some() || (Home::installed().contains(&used) && used.synced().exists());
    if is_used && !is_same_place(wanted.root(), used.root()) {
        let (wanted, used) = (wanted.root().display(), used.root().display());
        let problem = format!(
            "installed hooks keep their state and synced policy in {used}, but GATEC_HOME is {wanted}. \
             Unset GATEC_HOME, or move them all by setting `home` in this file"
        );
        return Err(Error::shape(path, problem));
    }
    config.home.get_or_insert_with(|| wanted.root().to_owned());
    Ok(())
}

/// What the configuration at `path` becomes when a hook is installed.
pub(super) fn configure(path: &Path, scope: Scope, places: &Places, choices: Choices) -> Result<Change, Error> {
    let mut config = Config::read(path)?.unwrap_or_default();
    if scope != Scope::Managed {
        settle_home(&mut config, path)?;
        config.user_home = Some(places.user_home.clone());
    }
    if let Some(policy) = path.parent().and_then(policy::file_in) {
        pin(&mut config, &policy);
    }
    config.mode = choices.mode.unwrap_or(config.mode);
    for policy in choices.policies {
        if !config.policies.contains(&policy) {
            config.policies.push(policy);
        }
    }
    save(&config, path.to_owned())
}
