//! The gate's own settings: an administrator's, and a user's.

use std::path::{Path, PathBuf};

use gatec_fleet::signing::PublicKey;
use gatec_gate::input;
use gatec_gate::rule::Mode;
use gatec_session::audit;
use gatec_session::model::Settings;
use serde::{Deserialize, Serialize};

use crate::home::{self, Home, NoHome, absolute_var, if_present};
use crate::install::json::SYNTAX;
use crate::sidecar::Sidecar;

pub const FILE: &str = "config.json";
const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use the configuration {}: {problem}", path.display())]
    Bad { path: PathBuf, problem: String },
    #[error(transparent)]
    NoHome(#[from] NoHome),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Config {
    pub version: u32,
    /// The folder for the gate's state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub home: Option<PathBuf>,
    /// What `~` means, so that no change to the environment moves it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_home: Option<PathBuf>,
    /// Applies to this configuration's own policies. A user's also covers the repository's.
    pub mode: Mode,
    /// Commitment files or bundles that must exist, relative to this file.
    #[serde(deserialize_with = "input::one_or_many")]
    pub policies: Vec<PathBuf>,
    /// The model that decides semantic commitments. Its paths are relative to this file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge: Option<Box<Settings>>,
    /// The reviewer of audited sessions. Its paths are relative to this file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audit: Option<Box<audit::Settings>>,
    /// If there are any, one of them must have signed each synced bundle, and each bundle in `policies`.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "input::one_or_many")]
    pub trusted_keys: Vec<PublicKey>,
    /// Log every call in full, for `gatec replay`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub record_calls: bool,
    /// In a pod: what syncs the policy, keeps the events and asks the judge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sidecar: Option<Box<Sidecar>>,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            version: VERSION,
            home: None,
            user_home: None,
            mode: Mode::Enforce,
            policies: Vec::new(),
            trusted_keys: Vec::new(),
            record_calls: false,
            judge: None,
            audit: None,
            sidecar: None,
        }
    }
}

impl Config {
    /// `None` when there is no such file.
    pub fn read(path: &Path) -> Result<Option<Config>, Error> {
        let bad = |problem: String| Error::Bad { path: path.to_owned(), problem };
        let Some(text) = if_present(input::settings(path)).map_err(|error| bad(error.to_string()))? else {
            return Ok(None);
        };
        let config: Config =
            jsonc_parser::parse_to_serde_value(&text, &SYNTAX).map_err(|error| bad(error.to_string()))?;
        if config.version != VERSION {
            return Err(bad(format!("it has version {}, and this gatec reads version {VERSION}", config.version)));
        }
        if [&config.home, &config.user_home].into_iter().flatten().any(|folder| folder.is_relative()) {
            return Err(bad("`home` and `userHome` must be absolute paths".into()));
        }
        if config.sidecar.is_some() && config.home.is_none() {
            return Err(bad("`sidecar` needs `home`".into()));
        }
        Ok(Some(config))
    }
}

pub fn managed_folder() -> PathBuf {
    "/etc/gatec".into()
}

pub fn user_folder(user_home: &Path) -> PathBuf {
    absolute_var("XDG_CONFIG_HOME").unwrap_or_else(|| user_home.join(".config")).join("gatec")
}

/// The keys that the administrator and the user have pinned. A sidecar may have neither file, nor a home.
pub fn trusted_keys() -> Result<[Vec<PublicKey>; 2], Error> {
    let pinned_in = |folder: PathBuf| Config::read(&folder.join(FILE)).map(|it| it.unwrap_or_default().trusted_keys);
    let user = home::user_home().ok().map(|user_home| pinned_in(user_folder(&user_home))).transpose()?;
    Ok([pinned_in(managed_folder())?, user.unwrap_or_default()])
}

/// What a hook's command line says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// With it, the hook ignores `GATEC_*`.
    pub config: Option<PathBuf>,
    /// Used in place of the installed, synced and repository policies.
    pub bundles: Vec<PathBuf>,
    /// Used as well.
    pub commitments: Vec<PathBuf>,
}

impl Options {
    /// The same, for a process in any folder.
    pub(crate) fn absolute(&self) -> Options {
        let all = |paths: &[PathBuf]| paths.iter().map(|path| absolute(path)).collect();
        Options {
            config: self.config.as_deref().map(absolute),
            bundles: all(&self.bundles),
            commitments: all(&self.commitments),
        }
    }
}

/// Where a hook keeps its state, and whose settings it follows.
#[derive(Debug)]
pub struct Setup {
    pub home: Home,
    pub user_home: PathBuf,
    /// The user's configuration file, which need not exist.
    pub user_config: PathBuf,
    pub managed: Config,
    pub user: Config,
}

impl Setup {
    /// The judges and the reviewers of the configurations that were read, with absolute paths.
    pub(crate) fn models(&self) -> impl Iterator<Item = Settings> {
        let named = |config: &Config, folder: &Path| {
            let (judge, reviewer) = (config.judge.as_deref(), config.audit.as_ref().map(|audit| &audit.shared));
            [judge, reviewer].map(|model| model.map(|model| model.clone().in_folder(folder)))
        };
        let user = self.user_config.parent().map(|folder| named(&self.user, folder));
        [Some(named(&self.managed, &managed_folder())), user].into_iter().flatten().flatten().flatten()
    }

    /// What `pick` finds in the administrator's configuration, else in `variables`, else in the user's. They are never
    /// mixed, so a key goes only to the server that it was given with. `pick` is also given the file's folder.
    pub(crate) fn choose<T, E: From<Error>>(
        &self,
        options: &Options,
        pick: impl Fn(&Config, &Path) -> Option<T>,
        variables: impl FnOnce() -> Result<Option<T>, E>,
    ) -> Result<Option<T>, E> {
        let from = |path: &Path, loaded: &Config| {
            // With `--bundle`, a hook has read no configuration but the one that it names.
            let unread = if options.bundles.is_empty() { None } else { Config::read(path)? };
            Ok::<_, E>(pick(unread.as_ref().unwrap_or(loaded), path.parent().unwrap_or(path)))
        };
        if let Some(managed) = from(&managed_folder().join(FILE), &self.managed)? {
            return Ok(Some(managed));
        }
        // Whatever the configuration that names the sidecar does not say, the agent's container could have said.
        if self.home.sidecar().is_some() && (self.user.sidecar.is_none() || self.managed.sidecar.is_some()) {
            return Ok(None);
        }
        // A hook that names its configuration is an installed one, whose variables a repository can set.
        let given = if options.config.is_none() && self.home.sidecar().is_none() { variables()? } else { None };
        given.map_or_else(|| from(&self.user_config, &self.user), |given| Ok(Some(given)))
    }

    pub fn load(options: &Options) -> Result<Setup, Error> {
        let managed_config = managed_folder().join(FILE);
        let named = match &options.config {
            Some(path) => {
                let missing =
                    || Error::Bad { path: path.clone(), problem: "it is missing; run `gatec install`".into() };
                Some((absolute(path), Config::read(path)?.ok_or_else(missing)?))
            }
            None => None,
        };
        let settings = named.as_ref().map(|(_, config)| config);
        let read = |path: &Path| match &named {
            Some((named, config)) if named == path => Ok(config.clone()),
            _ if !options.bundles.is_empty() => Ok(Config::default()),
            _ => Config::read(path).map(Option::unwrap_or_default),
        };
        let managed = read(&managed_config)?;
        let in_pod = [&managed].into_iter().chain(settings).find_map(Home::beside_sidecar);
        let user_home = match settings.and_then(|config| config.user_home.clone()).map_or_else(home::user_home, Ok) {
            // A container's user need not have a home.
            Err(NoHome) if in_pod.is_some() => "/".into(),
            found => found?,
        };
        let home = match (in_pod, settings) {
            (Some(home), _) => home,
            (None, Some(config)) => config.home.clone().map_or_else(Home::for_user, |root| Ok(Home::new(root)))?,
            (None, None) => Home::own()?,
        };
        let own = named.as_ref().map(|(path, _)| path.clone()).filter(|path| *path != managed_config);
        let user_config = own.unwrap_or_else(|| user_folder(&user_home).join(FILE));
        Ok(Setup { managed, user: read(&user_config)?, home, user_home, user_config })
    }
}

pub(crate) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}
