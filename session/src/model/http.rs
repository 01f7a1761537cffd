//! A model behind a URL.

use std::cell::OnceCell;
use std::env;
use std::time::{Duration, SystemTime};

use gatec_gate::input;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{Certificate, Proxy, StatusCode, Url};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

use super::{Api, Backend, Completion, Environment, Error, Question, Quirks, Settings, anthropic, openai};
use crate::net;

const MAX_RESPONSE_BYTES: usize = 4 << 20;

/// Where Linux distributions keep all of their certificate authorities in one file.
const SYSTEM_AUTHORITIES: [&str; 5] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
];

pub(super) struct Endpoint {
    url: Url,
    is_anthropic: bool,
    key: Option<String>,
    settings: Settings,
    environment: Environment,
    /// Made on first use, so that an answer from the memo needs neither a runtime nor TLS.
    connection: OnceCell<Result<(reqwest::Client, Runtime), Error>>,
}

impl Endpoint {
    pub fn new(settings: Settings, key: Option<String>, environment: Environment) -> Result<Endpoint, Error> {
        let mut url = settings.base_url()?;
        let is_anthropic = settings.api.map_or(url.host_str() == Some(anthropic::HOST), |api| api == Api::Anthropic);
        let path = if is_anthropic { anthropic::path } else { openai::path };
        url.set_path(&path(url.path().trim_end_matches('/')));
        Ok(Endpoint { url, is_anthropic, key, settings, environment, connection: OnceCell::new() })
    }

    pub fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default()
    }

    fn connect(&self) -> Result<(reqwest::Client, Runtime), Error> {
        let is_plain = self.url.scheme() == "http";
        let mut client = net::client();
        if let Some(proxy) = &self.settings.proxy {
            client = client.proxy(Proxy::all(proxy).map_err(|_| Error::Setup("`proxy` is not a URL".into()))?);
        } else if net::is_loopback(&self.url) || (is_plain && self.environment == Environment::Untrusted) {
            // Whoever sets HTTPS_PROXY sees only a tunnel, but HTTP_PROXY would get the key and could give the verdict.
            client = client.no_proxy();
        }
        if let Some(authorities) = self.authorities(is_plain)? {
            client = client.tls_certs_only(authorities);
        }
        let runtime = Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Error::Setup(error.to_string()))?;
        Ok((client.build().map_err(|error| Error::Setup(net::describe(&error)))?, runtime))
    }

    /// `None` leaves them to the platform, which on Linux obeys SSL_CERT_FILE and reads hundreds of files.
    fn authorities(&self, is_plain: bool) -> Result<Option<Vec<Certificate>>, Error> {
        if let Some(path) = &self.settings.ca_file {
            let bad = |problem: String| Error::Setup(format!("{}: {problem}", path.display()));
            let pem = input::pem(path).map_err(|error| bad(error.to_string()))?;
            let found = net::certificates(&pem);
            return found.map(Some).ok_or_else(|| bad("it holds no PEM certificate".into()));
        }
        if is_plain {
            return Ok(Some(Vec::new()));
        }
        let is_chosen = || ["SSL_CERT_FILE", "SSL_CERT_DIR"].iter().any(|name| env::var_os(name).is_some());
        if cfg!(target_os = "macos") || (self.environment == Environment::Trusted && is_chosen()) {
            return Ok(None);
        }
        let found = SYSTEM_AUTHORITIES.iter().find_map(|path| net::certificates(&input::pem(path.as_ref()).ok()?));
        found.map(Some).ok_or_else(|| Error::Setup("this system has no certificate authorities; set `caFile`".into()))
    }

    fn body(&self, question: &Question, quirks: Quirks) -> Value {
        let request = if self.is_anthropic { anthropic::request } else { openai::request };
        let mut body = request(question, self.settings.max_tokens.unwrap_or(question.max_tokens), quirks);
        body["model"] = self.settings.model().into();
        body["temperature"] = (!quirks.refuses_temperature).then_some(0).into();
        match self.settings.effort.as_deref() {
            Some(effort) if self.is_anthropic => body["output_config"]["effort"] = effort.into(),
            Some(effort) => (body["reasoning_effort"], body["thinking"]) = (effort.into(), Value::Null),
            None => {}
        }
        if let Some(fields) = body.as_object_mut() {
            fields.extend(self.settings.body.clone());
            fields.retain(|_, value| !value.is_null());
        }
        body
    }

    async fn send(&self, client: &reqwest::Client, body: &Value, within: Duration) -> Result<Completion, Error> {
        let mut request = client.post(self.url.clone()).timeout(within).json(body);
        if self.is_anthropic {
            request = request.header("anthropic-version", anthropic::VERSION);
        }
        if let Some(key) = &self.key {
            request = if self.is_anthropic { request.header("x-api-key", key) } else { request.bearer_auth(key) };
        }
        let response = request.send().await.map_err(failure)?;
        let (status, retry_after) = (response.status(), retry_after(response.headers()));
        let body = net::body(response, MAX_RESPONSE_BYTES).await.map_err(failure)?;
        let body =
            body.ok_or_else(|| Error::Malformed(format!("the reply is over {} MiB", MAX_RESPONSE_BYTES >> 20)))?;
        let json = serde_json::from_slice(&body).unwrap_or(Value::Null);
        if !status.is_success() {
            return Err(Error::Refused { status: status.as_u16(), message: complaint(status, &json), retry_after });
        }
        let completion = if self.is_anthropic { anthropic::completion(&json) } else { openai::completion(&json) };
        completion.ok_or_else(|| Error::Malformed("the server's answer holds no reply from a model".into()))
    }
}

impl Backend for Endpoint {
    fn attempt(&self, question: &Question, quirks: Quirks, within: Duration) -> Result<Completion, Error> {
        let (client, runtime) = self.connection.get_or_init(|| self.connect()).as_ref().map_err(Error::clone)?;
        runtime.block_on(self.send(client, &self.body(question, quirks), within))
    }
}

impl Drop for Endpoint {
    /// A name lookup that hangs has a thread, for which the runtime would wait past the deadline.
    fn drop(&mut self) {
        if let Some(Ok((_, runtime))) = self.connection.take() {
            runtime.shutdown_background();
        }
    }
}

fn failure(error: reqwest::Error) -> Error {
    match error.without_url() {
        error if error.is_timeout() => Error::Late,
        error if error.is_connect() => Error::Unreachable(net::describe(&error)),
        error => Error::Interrupted(net::describe(&error)),
    }
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    match text.parse() {
        Ok(seconds) => Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)),
        Err(_) => Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default()),
    }
}

fn complaint(status: StatusCode, body: &Value) -> String {
    let places = [&body["error"]["message"], &body["error"], &body["message"], &body["detail"]];
    match (status.as_u16(), places.into_iter().find(|said| !said.is_null())) {
        // Servers quote a part of the key that they refuse.
        (401 | 403, _) => "it does not accept the API key, or the key may not use this model".into(),
        (_, Some(Value::String(said))) => said.clone(),
        (_, Some(said)) => said.to_string(),
        (300..=399, None) => "a redirect is not followed; give the URL that it leads to".into(),
        (404, None) => "nothing is there; most base URLs end in /v1".into(),
        (_, None) => status.canonical_reason().unwrap_or("it gives no reason").into(),
    }
}
