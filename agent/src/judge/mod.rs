//! Which judge is asked. A commitment file has no say in that: it could send the user's code anywhere.

pub mod eval;

use gatec_session::model::{self, Api, Client, Environment, Relay, Settings};

use crate::config::{self, Options, Setup};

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

/// The administrator's judge, else the one in `GATEC_JUDGE_*`, else the user's.
pub fn settings(setup: &Setup, options: &Options) -> Result<Option<Settings>, Error> {
    let variables = || Ok(Some(Settings::from_env(VARIABLES)?).filter(|it| it.url.is_some() || it.model.is_some()));
    setup.choose(options, |config, folder| Some(config.judge.clone()?.in_folder(folder)), variables)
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
