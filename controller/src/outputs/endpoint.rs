//! An output's receiver. Its URL may be a secret, so no message repeats it.

use std::time::Duration;

use reqwest::header::RETRY_AFTER;
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, StatusCode, Url};

use crate::Fatal;

pub const TIMEOUT: Duration = Duration::from_secs(10);
const LONGEST_ASKED: Duration = Duration::from_secs(300);
const MAX_ANSWER_BYTES: usize = 64 << 10;

pub struct Endpoint {
    url: Url,
    client: Client,
}

pub enum Failure {
    /// For its size or its contents. Fewer events, or others, may be taken.
    Refused(StatusCode),
    /// Also a wrong credential or path, which a person can mend without losing events.
    Passing { reason: String, asked: Duration },
}

impl Endpoint {
    pub fn new(flag: &str, url: &str, allow_http: bool) -> Result<Endpoint, Fatal> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| format!("{flag} must be an https:// or http:// URL"))?;
        let is_local = url.host_str().is_some_and(gatec_gate::facts::url::is_loopback);
        let mut client = Client::builder().redirect(Policy::none()).timeout(TIMEOUT);
        client = client.user_agent(concat!("gatec-controller/", env!("CARGO_PKG_VERSION")));
        if url.scheme() == "http" {
            if !is_local && !allow_http {
                return Err(
                    format!("{flag} would carry events in clear; use https://, or pass --allow-http-outputs").into()
                );
            }
            client = client.tls_certs_only([]);
        }
        Ok(Endpoint { url, client: if is_local { client.no_proxy() } else { client }.build()? })
    }

    pub fn ending_in(mut self, suffix: &str) -> Endpoint {
        let base = self.url.path().trim_end_matches('/');
        self.url.set_path(&format!("{}{suffix}", base.strip_suffix(suffix).unwrap_or(base)));
        self
    }

    pub fn post(&self) -> RequestBuilder {
        self.client.post(self.url.clone())
    }
}

/// Returns the start of a successful answer.
pub async fn send(request: RequestBuilder) -> Result<Vec<u8>, Failure> {
    let mut response = request.send().await.map_err(|error| {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
        Failure::Passing { reason: causes.last().map(ToString::to_string).unwrap_or_default(), asked: Duration::ZERO }
    })?;
    match response.status() {
        status if status.is_success() => {}
        status @ (StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE | StatusCode::UNPROCESSABLE_ENTITY) => {
            return Err(Failure::Refused(status));
        }
        status => {
            let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
            let asked = LONGEST_ASKED.min(Duration::from_secs(seconds.unwrap_or_default()));
            return Err(Failure::Passing { reason: format!("it answered {status}"), asked });
        }
    }
    let mut answer = Vec::new();
    while answer.len() < MAX_ANSWER_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        answer.extend(chunk);
    }
    Ok(answer)
}
