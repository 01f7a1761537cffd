//! Taking events from agents.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::Json;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use gatec_fleet::events::{MAX_BATCH_BYTES, MAX_BATCH_EVENTS, Receipt, Rejection, Sender};
use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;

use super::{App, BODY_TIMEOUT, Refusal, read_body};
use crate::auth::Agent;
use crate::metrics::register;
use crate::store::Row;

/// However short an event is, it costs the store about as much as one of this size.
const LEAST_EVENT_BYTES: usize = 400;

static REJECTED: LazyLock<Counter> =
    LazyLock::new(|| register("events_rejected", "Lines that were not valid events", Counter::default()));
static THROTTLED: LazyLock<Counter> =
    LazyLock::new(|| register("deliveries_throttled", "Batches whose sender was told to wait", Counter::default()));

pub fn register_metrics() {
    LazyLock::force(&REJECTED);
    LazyLock::force(&THROTTLED);
}

pub async fn deliver(State(app): State<Arc<App>>, agent: Agent, body: Body) -> Result<Response, Refusal> {
    // Room is taken before the body is read, so that memory is bounded too.
    let announced = body.size_hint().upper().map_or(MAX_BATCH_BYTES, |size| MAX_BATCH_BYTES.min(size as usize));
    let mut ticket = match app.admission.admit(&agent.sender, announced) {
        Ok(ticket) => ticket,
        Err(wait) => {
            discard(body).await;
            return Ok(slow_down(wait));
        }
    };
    let body = read_body(body, MAX_BATCH_BYTES).await?;
    let count = Row::lines(&body).take(MAX_BATCH_EVENTS + 1).count();
    if count > MAX_BATCH_EVENTS {
        return Err(Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the batch is over {MAX_BATCH_EVENTS} events"),
        ));
    }
    if let Err(wait) = ticket.grow_to(count * LEAST_EVENT_BYTES) {
        return Ok(slow_down(wait));
    }
    ticket.charge(count);
    // In a task of its own, the batch keeps its room even if the sender hangs up.
    let storing = tokio::spawn(async move {
        let _ticket = ticket;
        let (rows, rejected) =
            tokio::task::spawn_blocking(move || check(&body, &agent.sender)).await.map_err(failed)?;
        let valid = rows.len() as u64;
        let stored = app.store.insert(rows).await?;
        Ok(Json(Receipt { stored, repeated: valid - stored, rejected }).into_response())
    });
    storing.await.map_err(failed)?
}

fn check(body: &Bytes, sender: &Sender) -> (Vec<Row>, Vec<Rejection>) {
    let (rows, rejected) = Row::batch(body, sender, Timestamp::now());
    if let Some(Rejection { reason, .. }) = rejected.first() {
        REJECTED.inc_by(rejected.len() as u64);
        tracing::warn!(user = sender.user, pod = sender.pod, count = rejected.len(), reason, "bad events");
    }
    (rows, rejected)
}

/// A sender that is cut off in mid-request would not hear the answer.
async fn discard(body: Body) {
    let (mut chunks, mut size) = (body.into_data_stream(), 0);
    let read = async {
        while size <= MAX_BATCH_BYTES
            && let Some(Ok(chunk)) = chunks.next().await
        {
            size += chunk.len();
        }
    };
    tokio::time::timeout(BODY_TIMEOUT, read).await.ok();
}

fn slow_down(wait: Duration) -> Response {
    THROTTLED.inc();
    let seconds = wait.as_secs_f64().ceil();
    let refusal = Refusal::new(
        StatusCode::TOO_MANY_REQUESTS,
        format!("too many events at once; send these again in {seconds} s"),
    );
    ([(RETRY_AFTER, seconds.to_string())], refusal).into_response()
}

fn failed(error: tokio::task::JoinError) -> Refusal {
    Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error)
}
