//! What an administrator chooses about injection. The chart writes it from its `injection` values.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Refusal;
use super::layout::{self, Harness, Order};
use crate::signing::PublicKey;

/// Linux passes no variable of over 128 KiB to a program.
const MAX_ORDER_BYTES: usize = 120 << 10;

/// In the controller's namespace. It holds the [`Settings`], and the controller adds its authority.
pub const CONFIG_MAP: &str = "gatec-injection";
pub const SETTINGS_KEY: &str = "settings.json";
pub const AUTHORITIES_KEY: &str = "ca.crt";

#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    pub image: String,
    pub image_pull_policy: String,
    pub image_pull_secrets: Vec<String>,
    /// The controller's URL.
    pub server: String,
    /// The PEM certificates by which a sidecar knows the controller. With none, it trusts the system's.
    pub authorities: Option<String>,
    /// Instead: a ConfigMap in the pod's namespace, with the key `ca.crt`.
    pub ca_config_map: Option<String>,
    pub harnesses: Vec<Harness>,
    pub resources: Value,
    /// `None` leaves it to the image, or to a platform that assigns one.
    pub run_as_user: Option<u32>,
    pub token_seconds: u32,
    pub trusted_keys: Vec<PublicKey>,
    pub record_calls: bool,
    /// As in `config.json`.
    pub judge: Map<String, Value>,
    pub judge_key: Option<SecretKey>,
    pub judge_rate: Option<u32>,
    /// As in `config.json`.
    pub audit: Map<String, Value>,
    pub audit_key: Option<SecretKey>,
    /// Further managed files, by their paths below `/etc`. The hook is added to those that are a harness's settings.
    pub files: BTreeMap<String, String>,
}

/// In the pod's namespace.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecretKey {
    pub name: String,
    pub key: String,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            image: concat!("gatec:", env!("CARGO_PKG_VERSION")).into(),
            image_pull_policy: "IfNotPresent".into(),
            image_pull_secrets: Vec::new(),
            server: String::new(),
            authorities: None,
            ca_config_map: None,
            harnesses: Harness::ALL.into(),
            resources: json!({"requests": {"cpu": "10m", "memory": "32Mi"}, "limits": {"memory": "256Mi"}}),
            run_as_user: Some(65532),
            token_seconds: 3600,
            trusted_keys: Vec::new(),
            record_calls: false,
            judge: Map::new(),
            judge_key: None,
            judge_rate: None,
            audit: Map::new(),
            audit_key: None,
            files: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// From YAML or JSON.
    pub fn parse(text: &str) -> Result<Settings, Refusal> {
        let value = super::yaml::read(text)?.pop().unwrap_or_else(|| json!({}));
        Settings::deserialize(value).map_err(|error| Refusal(error.to_string()))
    }

    pub fn validate(&self) -> Result<(), Refusal> {
        let refuse = |problem: &str| Err(Refusal(problem.into()));
        if !self.server.starts_with("https://") {
            return refuse("`server` must be the controller's https:// URL");
        }
        if self.image.trim().is_empty() || self.harnesses.is_empty() {
            return refuse("`image` and `harnesses` must not be empty");
        }
        if !self.resources.as_object().is_some_and(|kinds| kinds.values().all(Value::is_object)) {
            return refuse("`resources` must be a mapping of `requests` and `limits`, as in a container");
        }
        if self.token_seconds < 600 {
            return refuse("`tokenSeconds` must be at least 600, as Kubernetes asks");
        }
        if self
            .authorities
            .as_ref()
            .is_some_and(|pem| !pem.contains("BEGIN CERTIFICATE") || pem.contains("PRIVATE KEY"))
        {
            return refuse("the authorities must be PEM certificates, with no private key");
        }
        for (name, model, key) in self.models() {
            if ["apiKeyFile", "apiKeyEnv", "apiKey"].iter().any(|field| model.contains_key(*field)) {
                return refuse(&format!("`{name}` takes its key from the Secret that `{name}Key` names"));
            }
            if key.is_some() && model.is_empty() {
                return refuse(&format!("`{name}Key` needs `{name}`"));
            }
        }
        if let Some(path) = self.files.keys().find(|path| !self.is_managed(path)) {
            return refuse(&format!(
                "`files` has {path}, which is in no managed folder, such as claude-code/ or gatec/"
            ));
        }
        if self.order().len() > MAX_ORDER_BYTES {
            return refuse(&format!("`files` and the other settings may have at most {MAX_ORDER_BYTES} bytes"));
        }
        Ok(())
    }

    fn is_managed(&self, path: &str) -> bool {
        let path = Path::new(path);
        let mut folders = self.harnesses.iter().filter_map(|harness| harness.folder()).chain(["/etc/gatec"]);
        path.components().all(|part| matches!(part, Component::Normal(_)))
            && path.components().count() > 1
            && path != Path::new("gatec/config.json")
            && folders.any(|folder| Path::new("/etc").join(path).starts_with(folder))
    }

    /// Each with its name in `config.json`.
    pub(super) fn models(&self) -> [(&'static str, &Map<String, Value>, Option<&SecretKey>); 2] {
        [("judge", &self.judge, self.judge_key.as_ref()), ("audit", &self.audit, self.audit_key.as_ref())]
    }

    /// The pod's `/etc/gatec/config.json`.
    pub fn config(&self) -> Value {
        let sidecar = json!({"socket": layout::SOCKET, "home": layout::SHARED, "spool": layout::SPOOL});
        let mut config = json!({
            "version": 1, "home": layout::STATE, "sidecar": sidecar,
            "trustedKeys": self.trusted_keys, "recordCalls": self.record_calls,
        });
        for (name, model, key) in self.models().into_iter().filter(|(_, model, _)| !model.is_empty()) {
            config[name] = model.clone().into();
            if key.is_some() {
                config[name]["apiKeyFile"] = format!("{}/{name}-key", layout::SECRETS).into();
            }
        }
        config
    }

    pub(super) fn order(&self) -> String {
        let authorities = self.authorities.clone().filter(|_| self.ca_config_map.is_none());
        json!(Order {
            config: self.config(),
            harnesses: self.harnesses.clone(),
            authorities,
            files: self.files.clone()
        })
        .to_string()
    }
}
