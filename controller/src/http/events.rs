//! Listing events for readers, and counting them.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use gatec_fleet::events::{self, Envelope, Page, Query, Receipt};
use gatec_fleet::stats::{self, Stats, StatsQuery, Whoami};
use serde_json::value::RawValue;

use super::{Access, App, Operation, Params, Reader, Refusal, Routes, delivery, stream};
use crate::store;

pub fn routes(routes: Routes) -> Routes {
    delivery::register_metrics();
    let deliver = Operation::post(events::PATH, Access::Agent, "Deliver events, one a line");
    let read = |path, summary| Operation::get(path, Access::Reader, summary);
    let tail = read(events::STREAM_PATH, "Follow events as they arrive, or from `Last-Event-ID`");
    let tail = tail.header("Last-Event-ID");
    routes
        .add(deliver.takes::<Envelope>("application/x-ndjson").answers::<Receipt>(), delivery::deliver)
        .add(read(events::PATH, "List events, a page at a time").query::<Query>().answers::<Page<Envelope>>(), list)
        .add(tail.query::<Query>().answers_as::<String>("text/event-stream"), stream::follow)
        .add(read(stats::PATH, "Count verdicts over time").query::<StatsQuery>().answers::<Stats>(), count)
        .add(read(stats::WHOAMI_PATH, "Who the reader is, and what they may see").answers::<Whoami>(), whoami)
}

async fn list(
    State(app): State<Arc<App>>,
    reader: Reader,
    Params(query): Params<Query>,
) -> Result<Json<Page<Box<RawValue>>>, Refusal> {
    reader.may_see(query.namespace.as_deref()).await?;
    Ok(Json(app.store.list(&query).await?))
}

async fn count(
    State(app): State<Arc<App>>,
    reader: Reader,
    Params(query): Params<StatsQuery>,
) -> Result<Json<Stats>, Refusal> {
    reader.may_see(query.namespace.as_deref()).await?;
    Ok(Json(app.store.stats(&query).await?))
}

async fn whoami(State(app): State<Arc<App>>, reader: Reader) -> Result<Json<Whoami>, Refusal> {
    let (all_namespaces, namespaces) = match reader.namespaces().await? {
        Some(granted) => (false, Vec::from_iter(granted)),
        None => (true, app.store.namespaces().await?),
    };
    Ok(Json(Whoami { user: reader.user, all_namespaces, namespaces }))
}

impl From<store::Error> for Refusal {
    fn from(error: store::Error) -> Refusal {
        match error {
            store::Error::BadQuery(_) => Refusal::bad_request(error),
            store::Error::Unavailable => Refusal::new(StatusCode::SERVICE_UNAVAILABLE, error),
        }
    }
}
