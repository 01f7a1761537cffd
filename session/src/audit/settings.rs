//! Who reviews. These never come from a commitment file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::model::{self, Api, Error};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(180);
pub(super) const MAX_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Backend {
    Http,
    Codex,
    #[serde(alias = "claude")]
    ClaudeCode,
    Dsh,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Role {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviewer: Option<Backend>,
    #[serde(alias = "summarizer", skip_serializing_if = "Option::is_none")]
    pub summariser: Option<Role>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auditor: Option<Role>,
    /// Codex's or Claude Code's program.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub program: Option<PathBuf>,
    /// Variables for that program.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// How long a paused agent waits for a person before it may end its turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hold_seconds: Option<u64>,
    /// The judge's keys. Its model and effort are those of a role that names none.
    #[serde(flatten, deserialize_with = "strictly")]
    pub shared: model::Settings,
}

/// `flatten` alone would let a misspelt key through.
fn strictly<'de, D: Deserializer<'de>>(rest: D) -> Result<model::Settings, D::Error> {
    model::Settings::deserialize(Value::Object(Map::deserialize(rest)?)).map_err(|error| {
        let own = "`reviewer`, `summariser`, `auditor`, `program`, `env`, `holdSeconds`, ";
        D::Error::custom(error.to_string().replacen("expected one of ", &format!("expected one of {own}"), 1))
    })
}

impl Backend {
    pub fn name(self) -> &'static str {
        match self {
            Backend::Http => "http",
            Backend::Codex => "codex",
            Backend::ClaudeCode => "claude-code",
            Backend::Dsh => "dsh",
        }
    }
}

impl Settings {
    /// From the variables of [`model::Settings::from_env`], and `PREFIX_REVIEWER`, `_EFFORT`, `_SUMMARISER_MODEL`,
    /// `_SUMMARISER_EFFORT` and `_HOLD_SECONDS`. `None` when they name no reviewer.
    pub fn from_env(prefix: &str) -> Result<Option<Settings>, Error> {
        let var = |name: &str| model::variable(prefix, name);
        let bad = |name: &str, wanted: &str| Error::Setup(format!("{prefix}_{name} must be {wanted}"));
        let reviewer = var("REVIEWER").map(|name| Backend::deserialize(Value::from(name))).transpose();
        let hold_seconds = var("HOLD_SECONDS").map(|number| number.parse()).transpose();
        let settings = Settings {
            reviewer: reviewer.map_err(|_| bad("REVIEWER", "http, codex, claude-code or dsh"))?,
            hold_seconds: hold_seconds.map_err(|_| bad("HOLD_SECONDS", "a whole number"))?,
            summariser: Some(Role { model: var("SUMMARISER_MODEL"), effort: var("SUMMARISER_EFFORT") }),
            shared: model::Settings::from_env(prefix)?,
            ..Settings::default()
        };
        let is_given = settings.reviewer.is_some() || settings.shared.url.is_some() || settings.shared.model.is_some();
        Ok(is_given.then_some(settings))
    }

    /// With the paths taken as relative to `folder`. A program's bare name stays one.
    pub fn in_folder(self, folder: &Path) -> Settings {
        let program = self.program.map(|it| if it.components().count() > 1 { folder.join(it) } else { it });
        Settings { program, shared: self.shared.in_folder(folder), ..self }
    }

    pub fn backend(&self) -> Backend {
        self.reviewer.unwrap_or(if self.shared.api == Some(Api::Dsh) { Backend::Dsh } else { Backend::Http })
    }

    /// For each of the two questions of an audit.
    pub(super) fn timeout(&self) -> Duration {
        self.shared.timeout_ms.map_or(DEFAULT_TIMEOUT, Duration::from_millis)
    }

    pub(super) fn of_role(&self, role: Option<&Role>) -> model::Settings {
        let (Role { model, effort }, shared) = (role.cloned().unwrap_or_default(), self.shared.clone());
        let api = if self.backend() == Backend::Dsh { Some(Api::Dsh) } else { shared.api };
        model::Settings {
            model: model.or(shared.model),
            effort: effort.or(shared.effort),
            api,
            timeout_ms: None,
            ..shared
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_role_has_its_own_model_and_effort() {
        let json =
            json!({"model": "large", "effort": "high", "summariser": {"model": "small"}, "auditor": {"effort": "max"}});
        let settings = Settings::deserialize(&json).unwrap();
        let roles = [&settings.summariser, &settings.auditor].map(|role| settings.of_role(role.as_ref()));
        assert_eq!(json!(roles), json!([{"model": "small", "effort": "high"}, {"model": "large", "effort": "max"}]));
        assert_eq!(json!(settings), json);
    }

    #[test]
    fn a_misspelt_key_is_refused() {
        let error = Settings::deserialize(json!({"holdSecs": 1})).unwrap_err().to_string();
        assert!(error.contains("`holdSecs`") && error.contains("`holdSeconds`"), "{error}");
    }
}
