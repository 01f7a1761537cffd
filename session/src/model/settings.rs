//! Which model is asked, and how it is reached. These never come from a commitment file.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::Url;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Error;
use crate::net;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);
/// A harness waits 30 seconds for the hook.
pub const MAX_TIMEOUT: Duration = Duration::from_secs(25);
const DEFAULT_MAX_INPUT_BYTES: usize = 96 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    /// Chat completions.
    OpenAi,
    /// Messages.
    Anthropic,
    /// DeepSeek Harness's own model service.
    Dsh,
}

/// Whether environment variables are the user's own. A repository's harness settings can set an installed hook's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Environment {
    Trusted,
    Untrusted,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    /// By default `anthropic` for Anthropic's own host, and else `openai`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api: Option<Api>,
    /// The base URL, as the vendor's own clients take it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// For `dsh`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// How hard it thinks, in the vendor's own word, such as `low` or `high`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key_file: Option<PathBuf>,
    /// The name of a variable that holds the key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key_env: Option<String>,
    /// PEM certificates, trusted in place of the system's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_file: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proxy: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_input_bytes: Option<usize>,
    /// Fields to set in each request, such as `top_p`. `null` removes one.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub body: Map<String, Value>,
}

/// `PREFIX_NAME`, unless it is blank.
pub(crate) fn variable(prefix: &str, name: &str) -> Option<String> {
    env::var(format!("{prefix}_{name}")).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Settings {
    /// From `PREFIX_URL`, `_MODEL`, `_EFFORT`, `_API_KEY`, `_API`, `_CA_FILE` and `_TIMEOUT_MS`.
    pub fn from_env(prefix: &str) -> Result<Settings, Error> {
        let var = |name: &str| variable(prefix, name);
        let bad = |name: &str, wanted: &str| Error::Setup(format!("{prefix}_{name} must be {wanted}"));
        let api = var("API").map(|name| Api::deserialize(Value::from(name.to_lowercase())));
        let timeout_ms = var("TIMEOUT_MS").map(|number| number.parse());
        Ok(Settings {
            api: api.transpose().map_err(|_| bad("API", "openai, anthropic or dsh"))?,
            timeout_ms: timeout_ms.transpose().map_err(|_| bad("TIMEOUT_MS", "a whole number"))?,
            api_key_env: var("API_KEY").map(|_| format!("{prefix}_API_KEY")),
            ca_file: var("CA_FILE").map(PathBuf::from),
            url: var("URL"),
            model: var("MODEL"),
            effort: var("EFFORT"),
            ..Settings::default()
        })
    }

    /// With the paths taken as relative to `folder`.
    pub fn in_folder(mut self, folder: &Path) -> Settings {
        for path in self.api_key_file.iter_mut().chain(&mut self.ca_file) {
            *path = folder.join(&*path);
        }
        self
    }

    pub fn model(&self) -> &str {
        self.model.as_deref().unwrap_or_default()
    }

    pub fn timeout(&self) -> Duration {
        self.timeout_ms.map_or(DEFAULT_TIMEOUT, Duration::from_millis)
    }

    pub fn max_input_bytes(&self) -> usize {
        self.max_input_bytes.unwrap_or(DEFAULT_MAX_INPUT_BYTES)
    }

    /// The server's scheme, host and port. The rest of a URL may hold a credential.
    pub fn origin(&self) -> Option<String> {
        self.base_url().ok().map(|url| url.origin().ascii_serialization())
    }

    /// Whether requests leave this machine unencrypted.
    pub fn is_in_clear(&self) -> bool {
        self.base_url().is_ok_and(|url| url.scheme() == "http" && !net::is_loopback(&url))
    }

    pub(super) fn base_url(&self) -> Result<Url, Error> {
        let url = self.url.as_deref().and_then(|url| Url::parse(url).ok());
        match url.filter(|url| matches!(url.scheme(), "http" | "https")) {
            Some(url) if url.username().is_empty() && url.password().is_none() => Ok(url),
            Some(_) => Err(Error::Setup("the URL takes no user or password; give an API key".into())),
            None => Err(Error::Setup("it needs a URL such as https://api.deepseek.com/v1".into())),
        }
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        if self.model().is_empty() && self.api != Some(Api::Dsh) {
            return Err(Error::Setup("it needs the name of a model".into()));
        }
        if self.timeout().is_zero() || self.timeout() > MAX_TIMEOUT {
            return Err(Error::Setup(format!("the timeout must be from 1 to {} ms", MAX_TIMEOUT.as_millis())));
        }
        Ok(())
    }

    pub(crate) fn key(&self) -> Result<Option<String>, Error> {
        let text = match (&self.api_key_file, &self.api_key_env) {
            (None, None) => return Ok(None),
            (Some(_), Some(_)) => Err("give `apiKeyFile` or `apiKeyEnv`, not both".to_owned()),
            (Some(path), None) => {
                gatec_gate::input::settings(path).map_err(|error| format!("cannot read `apiKeyFile`: {error}"))
            }
            // Neither is quoted, since it may be the key itself, put there by mistake.
            (None, Some(name)) => env::var(name).map_err(|_| "the variable that `apiKeyEnv` names is not set".into()),
        };
        match text.map_err(Error::Setup)?.trim() {
            key if !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_graphic()) => Ok(Some(key.to_owned())),
            _ => Err(Error::Setup("the API key is not one word of ASCII text".into())),
        }
    }
}
