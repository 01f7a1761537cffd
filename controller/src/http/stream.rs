//! The live tail, as server-sent events. Each stream reads the store at its own pace, so a slow one misses nothing.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use gatec_fleet::Problem;
use gatec_fleet::events::{MAX_PAGE_EVENTS, Query};
use tokio::sync::{Semaphore, SemaphorePermit, watch};
use tokio::time::{sleep, timeout};

use super::{App, Params, Reader, Refusal};
use crate::store::Tail;

/// How often an idle stream checks the reader's right, and shows that it lives.
const HEARTBEAT: Duration = Duration::from_secs(5);
/// Under load, events go out in batches of this much time.
const PACE: Duration = Duration::from_millis(100);
const MAX_STREAMS: usize = 200;

static STREAMS: Semaphore = Semaphore::const_new(MAX_STREAMS);

struct Follower {
    app: Arc<App>,
    reader: Reader,
    query: Query,
    arrivals: watch::Receiver<i64>,
    position: i64,
    has_more: bool,
    _seat: SemaphorePermit<'static>,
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
    let full = |_| Refusal::new(StatusCode::TOO_MANY_REQUESTS, format!("this replica has {MAX_STREAMS} streams open"));
    let (seat, arrivals) = (STREAMS.try_acquire().map_err(full)?, app.store.arrivals());
    let head = app.store.head().await?;
    let position = match headers.get("last-event-id").filter(|id| !id.is_empty()) {
        Some(id) => {
            let id = id.to_str().ok().and_then(|id| id.parse::<i64>().ok());
            id.ok_or(Refusal::bad_request("Last-Event-ID must be a message's `id`, or a page's `live`"))?.min(head)
        }
        None => head,
    };
    let mut stopping = app.stopping.clone();
    let mut follower = Follower { app, reader, query, arrivals, position, has_more: true, _seat: seat };
    // Read before the answer starts, so that a bad filter gets its status.
    let first = follower.read().await?;
    let rest = stream::unfold(Some(follower), async |follower| {
        let mut follower = follower?;
        match follower.next().await {
            Ok(messages) => Some((messages, Some(follower))),
            Err(Refusal { status: StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, error }) => {
                Some((Vec::from_iter(Event::default().event("end").json_data(Problem { error })), None))
            }
            // The client connects again, and resumes.
            Err(_) => None,
        }
    });
    let messages = stream::iter(first).chain(rest.flat_map(stream::iter)).map(Ok::<_, Infallible>);
    let messages = messages.take_until(async move { drop(stopping.wait_for(|stopping| *stopping).await) });
    Ok(([("x-accel-buffering", "no")], Sse::new(messages).keep_alive(KeepAlive::new().interval(HEARTBEAT))))
}

impl Follower {
    async fn next(&mut self) -> Result<Vec<Event>, Refusal> {
        if !self.has_more {
            sleep(PACE).await;
            timeout(HEARTBEAT, self.arrivals.changed()).await.ok();
        }
        self.reader.may_see(self.query.namespace.as_deref()).await?;
        self.read().await
    }

    async fn read(&mut self) -> Result<Vec<Event>, Refusal> {
        let Tail { events, end, has_more } = self.app.store.tail(&self.query, self.position, MAX_PAGE_EVENTS).await?;
        (self.position, self.has_more) = (end, has_more);
        let messages = events.into_iter().map(|(seq, body)| Event::default().id(seq.to_string()).data(body));
        // An `id` alone moves the client's place past the events that did not match.
        Ok(messages.chain([Event::default().id(end.to_string())]).collect())
    }
}
