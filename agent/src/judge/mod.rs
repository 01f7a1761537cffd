//! Which judge is asked. A commitment file has no say in that: it could send the user's code anywhere.

pub mod eval;

use std::path::Path;

use gatec_session::model::{self, Api, Client, Environment, Relay, Settings};

use crate::config::{self, Config, Options, Setup};

const VARIABLES: &str = "GATEC_JUDGE";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no judge is set up; a person can add one to gatec's config.json")]
    NotSetUp,
    #[error("the judge is set up wrongly: {0}")]
    Settings(#[from] model::Error),
    #[error(transparent)]
    Config(#[from] config::Error),
}

/// A hook that names its configuration is an installed one.
pub fn environment(options: &Options) -> Environment {
    if options.config.is_some() { Environment::Untrusted } else { Environment::Trusted }
}

/// The administrator's judge, else the one in `GATEC_JUDGE_*`, else the user's. They are never mixed, so a key goes
/// only to the server that it was given with.
pub fn settings(setup: &Setup, options: &Options) -> Result<Option<Settings>, Error> {
    let from = |path: &Path, loaded: &Config| {
        // With `--bundle`, a hook has read no configuration but the one that it names.
        let unread = if options.bundles.is_empty() { None } else { Config::read(path)? };
        let judge = unread.as_ref().unwrap_or(loaded).judge.as_deref().cloned();
        Ok::<_, Error>(judge.map(|judge| judge.in_folder(path.parent().unwrap_or(path))))
    };
    if let Some(managed) = from(&config::managed_folder().join(config::FILE), &setup.managed)? {
        return Ok(Some(managed));
    }
    if setup.home.sidecar().is_some() {
        // Whatever the configuration that names the sidecar does not say, the agent's container could have said.
        return Ok(setup
            .user
            .sidecar
            .as_ref()
            .and(setup.user.judge.as_deref())
            .cloned()
            .filter(|_| setup.managed.sidecar.is_none()));
    }
    if environment(options) == Environment::Trusted
        && let given = Settings::from_env(VARIABLES)?
        && (given.url.is_some() || given.model.is_some())
    {
        return Ok(Some(given));
    }
    from(&setup.user_config, &setup.user)
}

/// For a server that a person names on the command line: only the variables' key and options go with it.
pub fn settings_for(url: String) -> Result<Settings, model::Error> {
    Ok(Settings { url: Some(url), ..Settings::from_env(VARIABLES)? })
}

/// The judge of a command that a person runs.
pub fn client(options: &Options) -> Result<Client, Error> {
    let setup = Setup::load(options)?;
    connect(&setup, options, settings(&setup, options)?.ok_or(Error::NotSetUp)?, None)
}

/// In a pod the key is the sidecar's, so the questions go through it.
pub(crate) fn connect(
    setup: &Setup,
    options: &Options,
    settings: Settings,
    relay: Option<Relay>,
) -> Result<Client, Error> {
    Ok(match setup.home.sidecar().filter(|_| settings.api != Some(Api::Dsh)) {
        Some(sidecar) => crate::sidecar::judge_client(sidecar, settings)?,
        None => Client::new(settings, environment(options), relay)?,
    })
}
