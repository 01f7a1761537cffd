//! Listing events for readers, and counting them.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::response::Response;
use gatec_fleet::events::{self, Envelope, Page, Query, Receipt};
use gatec_fleet::stats::{self, Stats, StatsQuery, Whoami};

use super::{Access, App, Operation, Params, Reader, Refusal, Routes, delivery, stream};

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
    Params(mut query): Params<Query>,
) -> Result<Response, Refusal> {
    reader.may_see(query.namespace.as_deref()).await?;
    if let Some(cursor) = query.cursor.take() {
        let unknown = || Refusal::bad_request("`cursor` must be a page's `next`");
        query.cursor = Some(app.cursors.open(&query, &cursor).ok_or_else(unknown)?);
    }
    let page = reader.query(app.store.list(&query)).await?;
    let [next, live] = [page.next, page.live].map(|cursor| cursor.map(|cursor| app.cursors.seal(&query, cursor)));
    reader.answer(&Page { next, live, ..page })
}

async fn count(
    State(app): State<Arc<App>>,
    reader: Reader,
    Params(query): Params<StatsQuery>,
) -> Result<Response, Refusal> {
    reader.may_see(query.namespace.as_deref()).await?;
    reader.answer(&reader.query(app.store.stats(&query)).await?)
}

async fn whoami(State(app): State<Arc<App>>, reader: Reader) -> Result<Json<Whoami>, Refusal> {
    let (all_namespaces, namespaces) = match reader.namespaces().await? {
        Some(granted) => (false, Vec::from_iter(granted)),
        None => (true, reader.query(app.store.namespaces()).await?),
    };
    Ok(Json(Whoami { user: reader.user, all_namespaces, namespaces }))
}
