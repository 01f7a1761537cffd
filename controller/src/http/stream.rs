//! The live tail, as server-sent events. Each stream reads the store at its own pace, so a slow one misses nothing.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use futures_util::{StreamExt, stream};
use gatec_fleet::Problem;
use gatec_fleet::events::{MAX_PAGE_EVENTS, Query};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout_at};

use super::{App, Params, Reader, Refusal};
use crate::fair::Share;
use crate::store::Tail;

/// How often an idle stream checks the reader's right, and shows that it lives.
const HEARTBEAT: Duration = Duration::from_secs(5);
/// Under load, events go out in batches of this much time.
const PACE: Duration = Duration::from_millis(100);

struct Follower {
    app: Arc<App>,
    reader: Reader,
    query: Query,
    arrivals: watch::Receiver<i64>,
    position: i64,
    has_more: bool,
    heartbeat: Instant,
    _share: Share,
}

pub async fn follow(
    State(app): State<Arc<App>>,
    reader: Reader,
    Params(query): Params<Query>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Refusal> {
    reader.may_see(query.namespace.as_deref()).await?;
    if query.cursor.is_some() || query.limit.is_some() {
        return Err(Refusal::bad_request("a stream takes no `cursor` or `limit`; resume it with Last-Event-ID"));
    }
    let share = app.budgets.streams.take(&reader.tenant.0, 1).ok_or(Refusal::busy("too many streams are open"))?;
    let arrivals = app.store.arrivals();
    let head = app.store.head().await?;
    let position = match headers.get("last-event-id").filter(|id| !id.is_empty()) {
        Some(id) => {
            let id = id.to_str().ok().and_then(|id| app.cursors.open(&query, id)?.parse::<i64>().ok());
            id.ok_or(Refusal::bad_request("Last-Event-ID must be a message's `id`, or a page's `live`"))?.min(head)
        }
        None => head,
    };
    let mut stopping = app.stopping.clone();
    let mut follower =
        Follower { app, reader, query, arrivals, position, has_more: true, heartbeat: Instant::now(), _share: share };
    // Read before the answer starts, so that a bad filter gets its status.
    let first = follower.read().await?;
    let rest = stream::unfold(Some(follower), async |follower| {
        let mut follower = follower?;
        match follower.next().await {
            Ok(messages) => Some((messages, Some(follower))),
            Err(Refusal { status: StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, error, .. }) => {
                Some((Vec::from_iter(Event::default().event("end").json_data(Problem { error })), None))
            }
            // The client connects again, and resumes.
            Err(_) => None,
        }
    });
    let messages = stream::iter(first).chain(rest.flat_map(stream::iter)).map(Ok::<_, Infallible>);
    let messages = messages.take_until(async move { drop(stopping.wait_for(|stopping| *stopping).await) });
    Ok(([("x-accel-buffering", "no")], Sse::new(messages)))
}

impl Follower {
    async fn next(&mut self) -> Result<Vec<Event>, Refusal> {
        if !self.has_more {
            sleep_until(self.heartbeat.min(Instant::now() + PACE)).await;
            timeout_at(self.heartbeat, self.arrivals.changed()).await.ok();
        }
        self.reader.may_see(self.query.namespace.as_deref()).await?;
        self.read().await
    }

    async fn read(&mut self) -> Result<Vec<Event>, Refusal> {
        let tail = self.app.store.tail(&self.query, self.position, MAX_PAGE_EVENTS);
        let Tail { events, end, has_more } = self.reader.query(tail).await?;
        (self.position, self.has_more) = (end, has_more);
        let at = |seq: i64| Event::default().id(self.app.cursors.seal(&self.query, seq.to_string()));
        let mut messages = Vec::from_iter(events.into_iter().map(|(seq, body)| at(seq).data(body)));
        // An `id` alone moves the client's place past the events that did not match. It goes by the clock, or it would
        // show when other namespaces are busy.
        if self.heartbeat <= Instant::now() {
            messages.push(at(end));
            self.heartbeat = Instant::now() + HEARTBEAT;
        }
        Ok(messages)
    }
}
