//! What a handler takes from a request: its parameters and its body.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use futures_util::StreamExt;
use serde::de::DeserializeOwned;

use super::budgets::SMALL_BYTES;
use super::callers::Tenant;
use super::{App, Refusal};
use crate::fair::Share;

const BODY_TIMEOUT: Duration = Duration::from_secs(60);

/// A request's query string.
pub struct Params<Q>(pub Q);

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

/// The size of a page, if it is within `most`.
pub fn page_size(limit: usize, most: usize) -> Result<usize, Refusal> {
    let refusal = || Refusal::bad_request(format!("`limit` must be from 1 to {most}"));
    (1..=most).contains(&limit).then_some(limit).ok_or_else(refusal)
}

/// A body that has not been read. Its bytes count against their sender as they arrive, so announcing them holds nothing.
pub struct Upload {
    pub tenant: Tenant,
    body: Body,
    share: Share,
}

impl FromRequest<Arc<App>> for Upload {
    type Rejection = Refusal;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Upload, Refusal> {
        let tenant = Tenant::of(request.extensions());
        Ok(Upload { share: app.budgets.uploads.open(&tenant.0), tenant, body: request.into_body() })
    }
}

impl Upload {
    pub async fn bytes(self, limit: usize) -> Result<Bytes, Refusal> {
        let late = |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the request's body did not arrive in time");
        tokio::time::timeout(BODY_TIMEOUT, self.read(limit)).await.map_err(late)?
    }

    pub async fn json<T: DeserializeOwned>(self, limit: usize) -> Result<T, Refusal> {
        serde_json::from_slice(&self.bytes(limit).await?).map_err(Refusal::bad_request)
    }

    /// With no room it reads on and keeps nothing, since a sender that is cut off would not hear the answer.
    async fn read(self, limit: usize) -> Result<Bytes, Refusal> {
        let room = Vec::with_capacity(self.body.size_hint().lower().min(SMALL_BYTES as u64) as usize);
        let (mut chunks, mut size, mut kept) = (self.body.into_data_stream(), 0, Some((self.share, room)));
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(Refusal::bad_request)?;
            size += chunk.len();
            if size > limit {
                return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the request is over {limit} bytes")));
            }
            kept = kept.and_then(|(share, mut bytes)| {
                let share = share.grown_to(size.saturating_sub(SMALL_BYTES))?;
                bytes.extend_from_slice(&chunk);
                Some((share, bytes))
            });
        }
        let (share, bytes) = kept.ok_or_else(|| Refusal::busy("too many large requests are under way"))?;
        Ok(share.bound_to(bytes))
    }
}
