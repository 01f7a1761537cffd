//! One question to a language model, answered within a deadline: over HTTP, or through a harness's own service.

mod anthropic;
mod http;
mod openai;
mod quirks;
mod relay;
pub(crate) mod reply;
mod settings;

use std::cell::Cell;
use std::time::{Duration, Instant};

use gatec_gate::secrets::{MASK, mask};
use gatec_gate::text::clip;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::quirks::Quirks;
pub use self::relay::{Relay, Service};
pub(crate) use self::settings::variable;
pub use self::settings::{Api, Environment, MAX_TIMEOUT, Settings};

/// The waits before each further attempt, when the server names none.
const BACKOFF: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

/// A shorter key is a placeholder for a server that needs none, and would turn up in ordinary words.
const MIN_KEY_BYTES: usize = 8;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Setup(String),
    #[error("{0}")]
    Unreachable(String),
    #[error("{0}")]
    Interrupted(String),
    #[error("no answer came within the deadline")]
    Late,
    #[error("the server answered {status}: {message}")]
    Refused { status: u16, message: String, retry_after: Option<Duration> },
    #[error("{0}")]
    Malformed(String),
}

pub struct Question {
    pub system: &'static str,
    pub user: String,
    /// The JSON Schema of the reply. A server may ignore it, so the caller validates.
    pub schema: Value,
    /// Unless the settings say otherwise.
    pub max_tokens: u32,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Completion {
    pub text: String,
    /// The reply was cut off at the token limit.
    pub is_cut: bool,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

/// A way to a model.
pub trait Backend {
    fn attempt(&self, question: &Question, quirks: Quirks, within: Duration) -> Result<Completion, Error>;
}

pub struct Client {
    backend: Box<dyn Backend>,
    settings: Settings,
    key: Option<String>,
    quirks: Cell<Quirks>,
}

impl Client {
    /// Connects to nothing until it is asked. `relay` is the way to the harness's model service, if it has one.
    pub fn new(settings: Settings, environment: Environment, relay: Option<Relay>) -> Result<Client, Error> {
        settings.validate()?;
        let (backend, key, quirks): (Box<dyn Backend>, _, _) = if settings.api == Some(Api::Dsh) {
            let elsewhere = "DeepSeek Harness's model service can be reached only from its plugin";
            let relay = relay.ok_or_else(|| Error::Setup(elsewhere.into()))?;
            (Box::new(relay::Relayed { relay, settings: settings.clone() }), None, Quirks::default())
        } else {
            let key = settings.key()?;
            let endpoint = http::Endpoint::new(settings.clone(), key.clone(), environment)?;
            let quirks = Quirks::of_host(endpoint.host());
            (Box::new(endpoint), key, quirks)
        };
        Ok(Client { backend, settings, key, quirks: quirks.into() })
    }

    /// For a backend that has the key itself.
    pub fn through(backend: Box<dyn Backend>, settings: Settings) -> Result<Client, Error> {
        settings.validate()?;
        Ok(Client { backend, settings, key: None, quirks: Cell::default() })
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The same for two clients only if they ask the same model in the same way.
    pub fn identity(&self) -> blake3::Hash {
        let Settings { api, url, provider, model, effort, body, .. } = &self.settings;
        blake3::hash(serde_json::json!([api, url, provider, model, effort, body]).to_string().as_bytes())
    }

    /// What is known about the server. Another process can [`adopt`](Self::adopt) it, and spare the refused requests.
    pub fn quirks(&self) -> Quirks {
        self.quirks.get()
    }

    pub fn adopt(&self, quirks: Quirks) {
        self.quirks.set(quirks);
    }

    /// `text` without this client's key, which a server may echo and an action may hold.
    pub fn without_key(&self, text: String) -> String {
        without_key(self.key.as_deref(), text)
    }

    /// Fit for a log or a message.
    pub fn quote(&self, text: &str) -> String {
        clip(&mask(&self.without_key(text.trim().to_owned())), 500).into_owned()
    }

    /// Tries again when the server is busy or refuses a parameter, as long as `deadline` allows.
    pub fn ask(&self, question: &Question, deadline: Instant) -> Result<Completion, Error> {
        let left = || deadline.checked_duration_since(Instant::now()).ok_or(Error::Late);
        let mut backoff = BACKOFF.into_iter();
        loop {
            let error = match self.backend.attempt(question, self.quirks(), left()?) {
                Ok(completion) => return whole(completion, question),
                Err(error) => error,
            };
            if let Error::Refused { status: 400 | 422, message, .. } = &error
                && let Some(quirks) = self.quirks().after_refusal(message)
            {
                self.adopt(quirks);
                continue;
            }
            let wait = match &error {
                Error::Refused { status: 408 | 429 | 500 | 502.., retry_after, .. } => {
                    backoff.next().map(|usual| retry_after.unwrap_or(usual))
                }
                Error::Interrupted(_) => backoff.next(),
                _ => None,
            };
            match wait.filter(|wait| left().is_ok_and(|left| *wait < left)) {
                Some(wait) => std::thread::sleep(wait),
                None => return Err(self.quoted(error)),
            }
        }
    }

    fn quoted(&self, mut error: Error) -> Error {
        if let Error::Refused { message, .. } | Error::Unreachable(message) | Error::Interrupted(message) = &mut error {
            *message = self.quote(message);
        }
        error
    }
}

pub(crate) fn without_key(key: Option<&str>, text: String) -> String {
    match key {
        Some(key) if key.len() >= MIN_KEY_BYTES && text.contains(key) => text.replace(key, MASK),
        _ => text,
    }
}

/// Refuses a reply that is cut off, or that plainly answers only a part of the question.
fn whole(completion: Completion, question: &Question) -> Result<Completion, Error> {
    /// No server's context is smaller, so a lower count is only a server that does not count.
    const SMALLEST_CONTEXT: u64 = 2000;
    if completion.is_cut {
        return Err(Error::Malformed("the reply was cut off at the token limit; raise `maxTokens`".into()));
    }
    // Ollama silently drops what does not fit its context. A word is at least one token.
    let parts = [question.system, &question.user].into_iter();
    let words = parts.flat_map(|part| part.split(|c: char| !c.is_alphanumeric())).filter(|word| !word.is_empty());
    let words = words.count() as u64;
    match completion.input_tokens {
        Some(read @ SMALLEST_CONTEXT..) if read < words => {
            Err(Error::Malformed(format!("the server read only {read} tokens of the prompt; enlarge its context")))
        }
        _ => Ok(completion),
    }
}
