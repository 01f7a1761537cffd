//! The HTTP interface.

mod admission;
mod agents;
mod console;
mod decisions;
mod delivery;
mod events;
mod feed;
mod listener;
mod openapi;
pub mod probes;
mod proxy_report;
mod reader;
mod sets;
mod stream;
pub mod webhook;

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::FromRequestParts;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use gatec_fleet::Problem;
use gatec_fleet::agents::KEY_HEADER;
use gatec_fleet::events::Sender;
use serde::de::DeserializeOwned;
use tokio::sync::watch;

pub use self::admission::Admission;
pub use self::listener::Listener;
use self::openapi::{Access, Operation, Routes};
use self::reader::Reader;
use crate::Tasks;
use crate::auth::{Agent, Agents, Authority, Denial};
use crate::catalog::Catalog;
use crate::cluster::Standpoint;
use crate::deltas::Deltas;
use crate::due::Grants;
use crate::roster::Roster;
use crate::standalone::FolderCheck;
use crate::store::Store;

const MAX_TOKEN_BYTES: usize = 16 << 10;
const BODY_TIMEOUT: Duration = Duration::from_secs(60);

pub struct App {
    pub authority: Authority,
    pub catalog: watch::Receiver<Arc<Catalog>>,
    pub folder_check: Option<FolderCheck>,
    pub admission: Admission,
    pub is_on_loopback: bool,
    pub store: Store,
    pub roster: Arc<Roster>,
    /// `None` until the exceptions have been listed, and without Kubernetes.
    pub grants: watch::Receiver<Option<Arc<Grants>>>,
    pub deltas: Arc<Deltas>,
    pub outbox: watch::Sender<decisions::Undelivered>,
    pub stopping: watch::Receiver<bool>,
}

impl App {
    fn standpoint(&self, sender: &Sender) -> Standpoint {
        match &self.authority.agents {
            Agents::Cluster(cluster) => cluster.follow(sender),
            Agents::Shared(_) => Standpoint::default(),
        }
    }
}

/// Also starts the work that keeps the routes' answers current.
pub fn routes(app: App, tasks: &mut Tasks) -> Router {
    let app = Arc::new(app);
    tasks.spawn(agents::sweep(app.clone()));
    tasks.spawn(decisions::follow(app.clone()));
    let feed =
        Operation::post(gatec_fleet::feed::PATH, Access::Agent, "Follow the policy, as an endless stream of frames");
    Routes::default()
        .add(
            feed.takes::<serde_json::Value>("application/json").answers_as::<String>(feed::MEDIA_TYPE),
            feed::subscribe,
        )
        .with(agents::routes)
        .with(decisions::routes)
        .with(events::routes)
        .with(sets::routes)
        .with(probes::routes)
        .finish()
        .merge(console::routes())
        .fallback(async || Refusal::new(StatusCode::NOT_FOUND, "the controller has no such path"))
        .with_state(app)
}

pub struct Refusal {
    status: StatusCode,
    error: String,
}

impl Refusal {
    fn new(status: StatusCode, error: impl ToString) -> Refusal {
        Refusal { status, error: error.to_string() }
    }

    fn bad_request(error: impl ToString) -> Refusal {
        Refusal::new(StatusCode::BAD_REQUEST, error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(Problem { error: self.error })).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

impl From<Denial> for Refusal {
    fn from(denial: Denial) -> Refusal {
        match denial {
            Denial::Unknown(reason) => Refusal::new(StatusCode::UNAUTHORIZED, reason),
            Denial::Forbidden(reason) => Refusal::new(StatusCode::FORBIDDEN, reason),
            Denial::Unavailable => {
                Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the API server cannot be asked about the token just now")
            }
        }
    }
}

/// A request's query string.
struct Params<Q>(Q);

impl<S: Sync, Q: DeserializeOwned> FromRequestParts<S> for Params<Q> {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Params<Q>, Refusal> {
        // PostgreSQL has no text with a NUL in it.
        if request.uri.query().is_some_and(|query| query.contains("%00")) {
            return Err(Refusal::bad_request("a parameter holds a NUL character"));
        }
        let query = axum::extract::Query::try_from_uri(&request.uri);
        Ok(Params(query.map_err(|rejection| Refusal::bad_request(rejection.body_text()))?.0))
    }
}

struct Bearer(String);

impl<S: Sync> FromRequestParts<S> for Bearer {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Bearer, Refusal> {
        let header = request.headers.get(AUTHORIZATION).filter(|header| header.len() <= MAX_TOKEN_BYTES);
        match header.and_then(|header| str::from_utf8(header.as_bytes()).ok()?.split_once(' ')) {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Ok(Bearer(token.trim().to_owned())),
            _ => Err(Denial::Unknown("the request has no bearer token").into()),
        }
    }
}

impl FromRequestParts<Arc<App>> for Agent {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, app: &Arc<App>) -> Result<Agent, Refusal> {
        let Bearer(token) = Bearer::from_request_parts(request, app).await?;
        let mut agent = app.authority.agent(&token).await?;
        if let Some(key) = request.headers.get(KEY_HEADER).filter(|_| agent.sender.pod_uid.is_none()) {
            let hash = blake3::Hasher::new()
                .update(agent.sender.user.as_bytes())
                .update(b"\0")
                .update(key.as_bytes())
                .finalize();
            agent.sender.agent = Some(hash.to_hex()[..32].to_owned());
        }
        Ok(agent)
    }
}

async fn read_body(body: Body, limit: usize) -> Result<Bytes, Refusal> {
    match tokio::time::timeout(BODY_TIMEOUT, axum::body::to_bytes(body, limit)).await {
        Ok(Ok(bytes)) => Ok(bytes),
        // The other cause is a lost connection, on which nobody reads the answer.
        Ok(Err(_)) => Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the request is over {limit} bytes"))),
        Err(_) => Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, "the request's body did not arrive in time")),
    }
}

async fn read_json<T: DeserializeOwned>(body: Body, limit: usize) -> Result<T, Refusal> {
    serde_json::from_slice(&read_body(body, limit).await?).map_err(Refusal::bad_request)
}

fn random_id() -> String {
    let random = ring::rand::generate(&ring::rand::SystemRandom::new()).expect("the system gives random bytes");
    format!("{:032x}", u128::from_le_bytes(random.expose()))
}
