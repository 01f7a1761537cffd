//! Requests to a controller, and the rules for where a token may go.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use gatec_fleet::Problem;
use gatec_fleet::agents::KEY_HEADER;
use gatec_fleet::feed::HEARTBEAT;
use gatec_session::net::{self, is_loopback};
use reqwest::{Method, RequestBuilder, Response, Url};
use serde::de::DeserializeOwned;

use super::Error;
use crate::home::{self, Home};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// An agent with nothing to ship costs the controller one connection, not two.
const IDLE_TIMEOUT: Duration = Duration::from_secs(5);
/// A server that says nothing for this long is gone.
pub(super) const SILENCE: Duration = HEARTBEAT.saturating_mul(3);
/// For the whole of an answer that has an end.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(120);
const MAX_ANSWER_BYTES: usize = 16 << 20;

pub enum Token {
    Fixed(String),
    /// Read for every request, since Kubernetes replaces it.
    File(PathBuf),
}

impl Token {
    fn read(&self) -> Result<String, Error> {
        let text = match self {
            Token::Fixed(token) => token.clone(),
            Token::File(path) => gatec_gate::input::settings(path).map_err(Error::at(path))?,
        };
        match gatec_fleet::bare_token(&text) {
            "" => Err(Error::Setup("the token is empty".into())),
            token if token.contains(char::is_control) => Err(Error::Setup("the token is not one line of text".into())),
            token => Ok(token.to_owned()),
        }
    }
}

pub struct Server {
    url: Url,
    token: Token,
    authorities: Option<PathBuf>,
    /// An agent's secret, which tells it from the others with its token.
    key: Option<String>,
}

impl Server {
    /// `authorities` is a PEM file that replaces the system's. `allow_http` lets the token leave this machine in clear.
    pub fn new(url: &str, token: Token, authorities: Option<PathBuf>, allow_http: bool) -> Result<Server, Error> {
        let refuse = |reason: &str| Err(Error::Setup(reason.into()));
        let url = match Url::parse(url) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => url,
            _ => return refuse("the server must be a URL such as https://gatec.example.com"),
        };
        if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
            return refuse("the server's URL takes no user, password or query");
        }
        if url.scheme() == "http" && !is_loopback(&url) && !allow_http {
            return refuse("the token would cross the network in clear; use https://, or pass --allow-http");
        }
        let server = Server { url, token, authorities, key: None };
        server.token.read()?;
        Ok(server)
    }

    /// Speaks as the agent that lives in `home`. Where its key cannot be saved, it lasts as long as this process.
    pub fn for_agent(self, home: &Home) -> Server {
        let path = home.agent_key();
        let is_key = |key: &String| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_hexdigit());
        let key = fs::read_to_string(&path).ok().filter(is_key).unwrap_or_else(|| {
            let key = format!("{:016x}{:016x}", home::random(), home::random());
            home::replace(&path, key.as_bytes()).ok();
            key
        });
        Server { key: Some(key), ..self }
    }

    /// Reads the authorities anew, so that reconnecting picks up a rotation.
    pub(super) fn client(&self) -> Result<Client<'_>, Error> {
        let mut http = net::client().connect_timeout(CONNECT_TIMEOUT).read_timeout(SILENCE);
        http = http.pool_idle_timeout(IDLE_TIMEOUT);
        let plain = self.url.scheme() == "http";
        if plain || is_loopback(&self.url) {
            http = http.no_proxy();
        }
        if let Some(path) = &self.authorities {
            let found = net::certificates(&gatec_gate::input::pem(path).map_err(Error::at(path))?);
            let none = || Error::Setup(format!("{} holds no PEM certificate", path.display()));
            http = http.tls_certs_only(found.ok_or_else(none)?);
        } else if plain {
            // An image without the system's authorities must still be able to speak plain HTTP.
            http = http.tls_certs_only([]);
        }
        Ok(Client { server: self, http: http.build()? })
    }
}

pub(super) struct Client<'a> {
    server: &'a Server,
    http: reqwest::Client,
}

impl Client<'_> {
    pub fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, Error> {
        let mut url = self.server.url.clone();
        url.set_path(&format!("{}{path}", self.server.url.path().trim_end_matches('/')));
        let request = self.http.request(method, url).bearer_auth(self.server.token.read()?);
        Ok(self.server.key.iter().fold(request, |request, key| request.header(KEY_HEADER, key)))
    }
}

/// Any answer but a success is an error.
pub(super) async fn send(request: RequestBuilder) -> Result<Response, Error> {
    successful(request.send().await?).await
}

pub(super) async fn successful(response: Response) -> Result<Response, Error> {
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let reason = json(response).await.map_or_else(|_| "is it a gatec controller?".into(), |Problem { error }| error);
    Err(Error::Refused { status, reason })
}

pub(super) async fn json<T: DeserializeOwned>(response: Response) -> Result<T, Error> {
    let too_large = || Error::Network(format!("the server's answer is over {MAX_ANSWER_BYTES} bytes"));
    let slow = |_| Error::Network("the server's answer did not arrive in time".into());
    let body = tokio::time::timeout(ANSWER_TIMEOUT, net::body(response, MAX_ANSWER_BYTES)).await.map_err(slow)?;
    let body = body?.ok_or_else(too_large)?;
    serde_json::from_slice(&body).map_err(|error| Error::Network(format!("the answer is not a controller's: {error}")))
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Error {
        Error::Network(net::describe(&error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_goes_in_clear_only_to_this_machine_unless_allowed() {
        let accepts = |url, allow_http| Server::new(url, Token::Fixed("t".into()), None, allow_http).is_ok();
        for url in ["http://localhost:1", "http://127.0.0.1", "HTTP://[::1]:1/prefix/", "https://example.com"] {
            assert!(accepts(url, false), "{url}");
        }
        for url in ["http://example.com", "http://localhost.example.com", "http://192.0.2.1", "http://0.0.0.0"] {
            assert!(!accepts(url, false) && accepts(url, true), "{url}");
        }
        for url in ["localhost:8470", "ftp://localhost", "http://localhost@example.com", ""] {
            assert!(!accepts(url, true), "{url}");
        }
    }

    #[test]
    fn a_token_is_read_as_people_save_it() {
        assert_eq!(Token::Fixed("\u{feff}secret\r\n\r\n".into()).read().unwrap(), "secret");
        assert!(Token::Fixed("one\ntwo".into()).read().is_err());
    }
}
