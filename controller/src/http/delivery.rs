//! Taking events from agents.

use std::sync::{Arc, LazyLock};

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use gatec_fleet::events::{MAX_BATCH_BYTES, MAX_BATCH_EVENTS, Receipt, Rejection, Sender};
use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;

use super::{App, Refusal, Upload};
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

pub async fn deliver(State(app): State<Arc<App>>, agent: Agent, body: Upload) -> Result<Json<Receipt>, Refusal> {
    store(app, agent.sender, body).await.map(Json).inspect_err(|refusal| {
        THROTTLED.inc_by((refusal.status == StatusCode::TOO_MANY_REQUESTS).into());
    })
}

async fn store(app: Arc<App>, sender: Sender, body: Upload) -> Result<Receipt, Refusal> {
    // Only a batch that has arrived takes room in the store's queue, so a slow sender holds none.
    let body = body.bytes(MAX_BATCH_BYTES).await?;
    let count = Row::lines(&body).take(MAX_BATCH_EVENTS + 1).count();
    if count > MAX_BATCH_EVENTS {
        let reason = format!("the batch is over {MAX_BATCH_EVENTS} events");
        return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, reason));
    }
    let ticket = app.admission.admit(&sender, body.len().max(count * LEAST_EVENT_BYTES));
    let ticket = ticket.map_err(|wait| Refusal::busy_for(wait, "too many events at once"))?;
    ticket.charge(count);
    // In a task of its own, the batch keeps its room even if the sender hangs up.
    let storing = tokio::spawn(async move {
        let _ticket = ticket;
        let (rows, rejected) = tokio::task::spawn_blocking(move || check(&body, &sender)).await?;
        let valid = rows.len() as u64;
        let stored = app.store.insert(rows).await?;
        Ok(Receipt { stored, repeated: valid - stored, rejected })
    });
    storing.await?
}

fn check(body: &[u8], sender: &Sender) -> (Vec<Row>, Vec<Rejection>) {
    let (rows, rejected) = Row::batch(body, sender, Timestamp::now());
    if let Some(Rejection { reason, .. }) = rejected.first() {
        REJECTED.inc_by(rejected.len() as u64);
        tracing::warn!(user = sender.user, pod = sender.pod, count = rejected.len(), reason, "bad events");
    }
    (rows, rejected)
}
