//! The collector: taking events from agents, and listing them for readers.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use gatec_fleet::events::{Envelope, MAX_BATCH_BYTES, MAX_BATCH_EVENTS, PATH, Page, Query, Receipt, Rejection};
use jiff::Timestamp;
use serde_json::value::RawValue;

use super::{Access, App, Operation, Params, Reader, Refusal, Routes, read_body};
use crate::auth::Agent;
use crate::store::{self, Row};

pub fn routes(routes: Routes) -> Routes {
    let delivery = Operation::post(PATH, Access::Agent, "Deliver events, one a line");
    let listing = Operation::get(PATH, Access::Reader, "List events, a page at a time");
    routes
        .add(delivery.takes::<Envelope>("application/x-ndjson").answers::<Receipt>(), deliver)
        .add(listing.query::<Query>().answers::<Page<Envelope>>(), list)
}

async fn deliver(State(app): State<Arc<App>>, agent: Agent, body: Body) -> Result<Json<Receipt>, Refusal> {
    let body = read_body(body, MAX_BATCH_BYTES).await?;
    let lines = || body.split(|byte| *byte == b'\n').zip(1..).filter(|(text, _)| !text.trim_ascii().is_empty());
    if lines().nth(MAX_BATCH_EVENTS).is_some() {
        return Err(Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the batch is over {MAX_BATCH_EVENTS} events"),
        ));
    }
    let (mut rows, mut rejected, now) = (Vec::new(), Vec::new(), Timestamp::now());
    for (text, line) in lines() {
        match Row::new(text, &agent.sender, now) {
            Ok(row) => rows.push(row),
            Err(reason) => rejected.push(Rejection { line, reason }),
        }
    }
    if let Some(Rejection { reason, .. }) = rejected.first() {
        tracing::warn!(user = agent.sender.user, pod = agent.sender.pod, count = rejected.len(), reason, "bad events");
    }
    let valid = rows.len() as u64;
    let stored = app.store.insert(rows).await?;
    Ok(Json(Receipt { stored, repeated: valid - stored, rejected }))
}

async fn list(
    State(app): State<Arc<App>>,
    reader: Reader,
    Params(query): Params<Query>,
) -> Result<Json<Page<Box<RawValue>>>, Refusal> {
    reader.may_see(query.namespace.as_deref()).await?;
    Ok(Json(app.store.list(&query).await?))
}

impl From<store::Error> for Refusal {
    fn from(error: store::Error) -> Refusal {
        match error {
            store::Error::BadQuery(_) => Refusal::bad_request(error),
            store::Error::Unavailable => Refusal::new(StatusCode::SERVICE_UNAVAILABLE, error),
        }
    }
}
