//! A harness's own model service, reached through our plugin: a JSON line out, and a JSON line back.

use std::io;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Api, Backend, Completion, Error, Question, Quirks, Settings};

/// Sends a line to the plugin, and waits for its answer. The plugin keeps the deadline that the line names.
pub type Relay = fn(&Value) -> io::Result<Vec<u8>>;

/// What a plugin offers with a call.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Service {
    /// The plugin's own configuration asks for a judge.
    pub is_judge: bool,
    pub provider: Option<String>,
    pub model: Option<String>,
    pub max_tokens: Option<u32>,
    pub timeout_ms: Option<u64>,
}

impl Service {
    /// `configured` wins. Where it chooses this service, it need not name a model.
    pub fn complete(&self, configured: Option<Settings>) -> Option<Settings> {
        let own = || self.is_judge.then(|| Settings { api: Some(Api::Dsh), ..Settings::default() });
        let mut settings = configured.or_else(own)?;
        if settings.api == Some(Api::Dsh) {
            settings.provider = settings.provider.or_else(|| self.provider.clone());
            settings.model = settings.model.or_else(|| self.model.clone());
            settings.max_tokens = settings.max_tokens.or(self.max_tokens);
            settings.timeout_ms = settings.timeout_ms.or(self.timeout_ms);
        }
        Some(settings)
    }
}

pub(super) struct Relayed {
    pub relay: Relay,
    pub settings: Settings,
}

#[derive(Deserialize)]
#[serde(tag = "outcome", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Returned {
    Reply { text: String, is_cut: bool, input_tokens: Option<u64>, output_tokens: Option<u64> },
    Failure { message: String, status: Option<u16>, retry_after_ms: Option<f64> },
    Late,
}

impl Backend for Relayed {
    fn attempt(&self, question: &Question, quirks: Quirks, within: Duration) -> Result<Completion, Error> {
        let request = json!({
            "provider": self.settings.provider,
            "model": self.settings.model,
            "effort": self.settings.effort,
            "system": question.system,
            "user": question.user,
            "maxTokens": self.settings.max_tokens.unwrap_or(question.max_tokens),
            "takesTemperature": !quirks.refuses_temperature,
            "timeoutMs": within.as_millis() as u64,
        });
        let line = (self.relay)(&json!({"kind": "model", "request": request}));
        match line.ok().and_then(|line| serde_json::from_slice(&line).ok()) {
            Some(Returned::Reply { text, is_cut, input_tokens, output_tokens }) => {
                Ok(Completion { text, is_cut, input_tokens, output_tokens })
            }
            Some(Returned::Failure { message, status: Some(status), retry_after_ms }) => {
                let retry_after = retry_after_ms.map(|wait| Duration::from_millis(wait.ceil() as u64));
                Err(Error::Refused { status, message, retry_after })
            }
            Some(Returned::Failure { message, .. }) => Err(Error::Unreachable(message)),
            Some(Returned::Late) => Err(Error::Late),
            None => Err(Error::Unreachable("the plugin did not pass the question on".into())),
        }
    }
}
