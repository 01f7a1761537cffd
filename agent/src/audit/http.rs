//! Audits' snapshots over HTTP: for this machine only, read-only, and behind a token.

use std::collections::HashMap;
use std::convert::Infallible;
use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::header::{AUTHORIZATION, CACHE_CONTROL};
use axum::http::{HeaderMap, StatusCode};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use futures_util::stream;
use gatec_fleet::Problem;
use serde_json::json;

use super::{Audit, Error, POLL};

struct Site {
    /// Compared in constant time.
    token: blake3::Hash,
    session: Option<String>,
}

type Parameters = Query<HashMap<String, String>>;
type Refusal = (StatusCode, Json<Problem>);

pub fn new_token() -> io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(blake3::Hash::from_bytes(bytes).to_string())
}

/// `session` is the one for a request that names none. It never returns but with an error.
pub fn serve(listener: TcpListener, token: &str, session: Option<String>) -> io::Result<()> {
    let site = Arc::new(Site { token: blake3::hash(token.as_bytes()), session });
    let routes = Router::new().route("/api/audit/snapshot", get(snapshot)).route("/api/audit/watch", get(watch));
    listener.set_nonblocking(true)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes.with_state(site)).await })
}

impl Site {
    /// The token may also be a parameter, since a browser's `EventSource` sets no header.
    fn open(&self, headers: &HeaderMap, Query(query): &Parameters) -> Result<Audit, Refusal> {
        let bearer = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        let token = bearer.or(query.get("token").map(String::as_str));
        if token.is_none_or(|token| blake3::hash(token.as_bytes()) != self.token) {
            return Err((
                StatusCode::UNAUTHORIZED,
                Json(Problem { error: "give the token of `gatec audit serve`".into() }),
            ));
        }
        Audit::find(query.get("session").or(self.session.as_ref()).map(String::as_str)).map_err(refusal)
    }
}

fn refusal(error: Error) -> Refusal {
    let status =
        if matches!(error, Error::Session(_)) { StatusCode::NOT_FOUND } else { StatusCode::INTERNAL_SERVER_ERROR };
    (status, Json(Problem { error: error.to_string() }))
}

async fn snapshot(State(site): State<Arc<Site>>, headers: HeaderMap, query: Parameters) -> Result<Response, Refusal> {
    let snapshot = site.open(&headers, &query)?.snapshot().map_err(refusal)?;
    Ok(([(CACHE_CONTROL, "no-store")], Json(snapshot)).into_response())
}

/// A snapshot at once, and one after each change.
async fn watch(State(site): State<Arc<Site>>, headers: HeaderMap, query: Parameters) -> Result<Response, Refusal> {
    let audit = site.open(&headers, &query)?;
    let changes = stream::unfold((audit, None), |(audit, sent)| async move {
        loop {
            let now = audit.snapshot().map_err(|error| error.to_string());
            if sent.as_ref() != Some(&now) {
                let event = match &now {
                    Ok(snapshot) => Event::default().data(json!(snapshot).to_string()),
                    Err(error) => Event::default().event("problem").data(json!({"error": error}).to_string()),
                };
                return Some((Ok::<_, Infallible>(event), (audit, Some(now))));
            }
            tokio::time::sleep(POLL).await;
        }
    });
    Ok(Sse::new(changes).keep_alive(KeepAlive::default()).into_response())
}
