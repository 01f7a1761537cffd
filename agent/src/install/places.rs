//! Where settings are kept.

use std::path::{Path, PathBuf};

use super::{Error, is_same_place};
use crate::harness::{Harness, Site};
use crate::home::{self, absolute_var};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    User,
    Project,
    Managed,
}

impl Scope {
    pub const ALL: [Scope; 3] = [Scope::User, Scope::Project, Scope::Managed];

    pub fn name(self) -> &'static str {
        match self {
            Scope::User => "user",
            Scope::Project => "project",
            Scope::Managed => "managed",
        }
    }
}

/// The folders that harnesses keep their settings under.
#[derive(Clone, Debug)]
pub struct Places {
    pub user_home: PathBuf,
    pub project: PathBuf,
}

impl Places {
    /// Those of this user, in the workspace of the current folder.
    pub fn here() -> Result<Places, Error> {
        let cwd = std::env::current_dir().map_err(Error::io(Path::new(".")))?;
        Ok(Places { user_home: home::user_home()?, project: crate::disk::workspace(&cwd.to_string_lossy()).into() })
    }

    /// The folder that `variable` names, else `usual` in the user's home.
    pub(crate) fn folder(&self, variable: &str, usual: &str) -> PathBuf {
        absolute_var(variable).unwrap_or_else(|| self.user_home.join(usual))
    }

    pub fn site(&self, harness: &dyn Harness, scope: Scope) -> Result<Site<'_>, Error> {
        let settings = harness.settings(scope, self).ok_or(Error::NoScope { harness: harness.name(), scope })?;
        let is_users = || harness.settings(Scope::User, self).is_some_and(|users| is_same_place(&users, &settings));
        if scope == Scope::Project && is_users() {
            return Err(Error::NoProject(settings));
        }
        Ok(Site { scope, places: self, settings })
    }
}

/// Where an administrator keeps a program's settings.
pub(crate) fn system_folder(on_linux: &str, on_macos: &str) -> PathBuf {
    if cfg!(target_os = "macos") {
        Path::new("/Library/Application Support").join(on_macos)
    } else {
        Path::new("/etc").join(on_linux)
    }
}
