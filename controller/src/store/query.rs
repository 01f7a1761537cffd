//! Reading events: by time, a page at a time, or in the order of arrival.
//!
//! Either way the work is bounded. A page walks one index, from its cursor, for at most [`BUDGET`] events.

use futures_util::TryStreamExt;
use gatec_fleet::events::{MAX_PAGE_EVENTS, Order, Outcome, Page, Query};
use jiff::Timestamp;
use serde_json::value::RawValue;

use super::sql::Bindings;
use super::{Error, Store};

const DEFAULT_PAGE_EVENTS: usize = 100;
/// A page ends with the event that passes this size.
const PAGE_BYTES: usize = 4 << 20;
const TAIL_BYTES: usize = 512 << 10;
/// How many events one request may look at. Tests have fewer, so that they reach it.
const BUDGET: usize = if cfg!(test) { 25 } else { 10_000 };
const MAX_SEARCH_BYTES: usize = 256;

/// Always true. It lets PostgreSQL use the index of time alone.
pub(super) const BY_TIME: &str = "seq + 0 > 0";

/// An event's `time` and `seq`.
type Place = (i64, i64);

/// Events in the order of arrival.
pub struct Tail {
    /// Each with its `seq`.
    pub events: Vec<(i64, String)>,
    /// The `seq` to go on from.
    pub end: i64,
    pub has_more: bool,
}

/// What a `SELECT` found, before it ran out of room or of rows.
struct Found {
    events: Vec<(i64, String)>,
    /// The last event looked at, if there may be more.
    stopped_at: Option<Place>,
}

impl Store {
    pub async fn list(&self, query: &Query) -> Result<Page<Box<RawValue>>, Error> {
        let limit = query.limit.unwrap_or(DEFAULT_PAGE_EVENTS);
        if !(1..=MAX_PAGE_EVENTS).contains(&limit) {
            return Err(Error::BadQuery(format!("`limit` must be from 1 to {MAX_PAGE_EVENTS}")));
        }
        let (after, head) = match query.cursor.as_deref().map(read_cursor).transpose()? {
            Some((place, Some(head))) => (Some(place), head),
            other => (other.map(|(place, _)| place), self.head().await?),
        };
        let walk = Walk { query, after };
        let edge = self.edge(&walk).await?;
        let found = self.find(query, walk.select(edge, head)?, limit, PAGE_BYTES).await?;
        let next = found.stopped_at.or(edge);
        let events = found.events.into_iter().map(|(_, body)| RawValue::from_string(body));
        Ok(Page {
            events: events.collect::<Result<_, _>>().map_err(|error| sqlx::Error::Decode(error.into()))?,
            next: next.map(|(time, seq)| format!("{time}.{seq}.{head}")),
            searched_to: next.and_then(|(time, _)| Timestamp::from_microsecond(time).ok()),
            live: Some(head.to_string()),
        })
    }

    /// Up to `limit` of the events that arrived after this `seq`.
    pub async fn tail(&self, query: &Query, after: i64, limit: usize) -> Result<Tail, Error> {
        let head = self.head().await?;
        // Retention and repeats leave gaps.
        let next = sqlx::query_scalar("SELECT COALESCE(MIN(seq), 0) FROM events WHERE seq > $1").bind(after);
        let next: i64 = next.fetch_one(&self.pool).await?;
        let edge = head.min(next + BUDGET as i64).max(after);
        let mut bound = Bindings::default();
        let mut conditions = vec![format!("seq > {} AND seq <= {}", bound.place(after), bound.place(edge))];
        let (since, until) = period(query);
        conditions.push(format!("time + 0 >= {} AND time + 0 < {}", bound.place(since), bound.place(until)));
        conditions.extend(unindexed(query, 0, &mut bound)?);
        let select = format!("SELECT time, seq, body FROM events WHERE {} ORDER BY seq", conditions.join(" AND "));
        let found = self.find(query, (select, bound), limit, TAIL_BYTES).await?;
        let end = found.stopped_at.map_or(edge, |(_, seq)| seq);
        Ok(Tail { events: found.events, end, has_more: end < head })
    }

    /// Where the budget runs out, found from the index. If the index answers the whole query, it never does.
    async fn edge(&self, walk: &Walk<'_>) -> Result<Option<Place>, Error> {
        if keys(walk.query).count() <= 1 && walk.query.q.is_none() {
            return Ok(None);
        }
        let mut bound = Bindings::default();
        let mut range = walk.range(None, &mut bound);
        // The reader is told this place, so it must not be that of another namespace's event.
        let own = keys(walk.query).skip(1).find(|(column, _)| *column == "namespace");
        range.extend(own.map(|key| unindexed_key(key, &mut bound)));
        let (range, order) = (range.join(" AND "), walk.order());
        let select = format!("SELECT time, seq FROM events WHERE {range} ORDER BY {order} LIMIT 1 OFFSET {BUDGET}");
        Ok(bound.query_as(select).persistent(false).fetch_optional(&self.pool).await?)
    }

    async fn find(&self, query: &Query, select: (String, Bindings), limit: usize, room: usize) -> Result<Found, Error> {
        // SQL finds the text anywhere in the JSON, so some of its rows may turn out not to match.
        let most = if query.q.is_some() { limit.max(BUDGET / 10) } else { limit };
        // Not kept, since PostgreSQL would come to use one plan for common values and rare ones.
        let select = select.1.query_as(format!("{} LIMIT {}", select.0, most + 1)).persistent(false);
        let mut rows = select.fetch(&self.pool);
        let (mut events, mut seen, mut bytes, mut last) = (Vec::new(), 0, 0, None);
        while let Some((time, seq, body)) = rows.try_next().await? {
            let body: String = body;
            if events.len() == limit || seen == most || bytes >= room {
                return Ok(Found { events, stopped_at: last });
            }
            (seen, bytes, last) = (seen + 1, bytes + body.len(), Some((time, seq)));
            if query.q.is_none() || serde_json::from_str(&body).is_ok_and(|event| query.finds_text(&event)) {
                events.push((seq, body));
            }
        }
        Ok(Found { events, stopped_at: None })
    }
}

/// A cursor is a place, and the `seq` at which the list began, which those of version 0.1 lack.
fn read_cursor(cursor: &str) -> Result<(Place, Option<i64>), Error> {
    match cursor.split('.').map(str::parse).collect::<Result<Vec<i64>, _>>().as_deref() {
        Ok(&[time, seq]) => Ok(((time, seq), None)),
        Ok(&[time, seq, head]) => Ok(((time, seq), Some(head))),
        _ => Err(Error::BadQuery("`cursor` must be a page's `next`".into())),
    }
}

/// A way along the index of the query's first key, or of time.
pub(super) struct Walk<'a> {
    pub query: &'a Query,
    pub after: Option<Place>,
}

impl Walk<'_> {
    pub fn select(&self, edge: Option<Place>, head: i64) -> Result<(String, Bindings), Error> {
        let mut bound = Bindings::default();
        let mut conditions = self.range(edge, &mut bound);
        conditions.push(format!("seq + 0 <= {}", bound.place(head)));
        conditions.extend(unindexed(self.query, 1, &mut bound)?);
        let (conditions, order) = (conditions.join(" AND "), self.order());
        Ok((format!("SELECT time, seq, body FROM events WHERE {conditions} ORDER BY {order}"), bound))
    }

    fn range(&self, edge: Option<Place>, bound: &mut Bindings) -> Vec<String> {
        let key =
            keys(self.query).next().map(|(column, value)| format!("{column} = {}", bound.place(value.to_owned())));
        let mut conditions = vec![key.unwrap_or(BY_TIME.into())];
        // SQLite seeks by one bound on each side, so each side has only its tightest.
        let (mut since, mut until) = period(self.query);
        let (lower, upper) = match self.query.order {
            Order::Newest => ((edge, ">="), (self.after, "<")),
            Order::Oldest => ((self.after, ">"), (edge, "<=")),
        };
        since = lower.0.map_or(since, |(time, _)| since.max(time));
        until = upper.0.map_or(until, |(time, _)| until.min(time.saturating_add(1)));
        conditions.push(format!("time >= {} AND time < {}", bound.place(since), bound.place(until)));
        for (place, comparison) in [lower, upper] {
            let tie = |(time, seq)| format!("(time <> {} OR seq {comparison} {})", bound.place(time), bound.place(seq));
            conditions.extend(place.map(tie));
        }
        conditions
    }

    fn order(&self) -> &'static str {
        if self.query.order == Order::Newest { "time DESC, seq DESC" } else { "time, seq" }
    }
}

/// The query's `since` and `until`, in microseconds.
fn period(query: &Query) -> (i64, i64) {
    (query.since.map_or(i64::MIN, Timestamp::as_microsecond), query.until.map_or(i64::MAX, Timestamp::as_microsecond))
}

/// The query's indexed columns with their values, from the one that is likely to match the fewest events.
fn keys(query: &Query) -> impl Iterator<Item = (&'static str, &str)> {
    let Query {
        id,
        session,
        pod,
        commitment,
        namespace,
        outcome,
        kind,
        q: _,
        since: _,
        until: _,
        order: _,
        limit: _,
        cursor: _,
    } = query;
    let keys = [
        ("id", id.as_deref()),
        ("session", session.as_deref()),
        ("pod", pod.as_deref()),
        ("namespace", namespace.as_deref()),
        ("commitment", commitment.as_deref()),
        ("outcome", outcome.map(Outcome::name)),
        ("type", kind.as_deref()),
    ];
    keys.into_iter().filter_map(|(column, value)| Some((column, value?)))
}

/// Conditions for the text, and for the keys after the first `skip`.
fn unindexed(query: &Query, skip: usize, bound: &mut Bindings) -> Result<Vec<String>, Error> {
    let mut conditions = Vec::from_iter(keys(query).skip(skip).map(|key| unindexed_key(key, bound)));
    if let Some(text) = &query.q {
        if text.len() > MAX_SEARCH_BYTES {
            return Err(Error::BadQuery(format!("`q` may have at most {MAX_SEARCH_BYTES} bytes")));
        }
        let quoted = serde_json::Value::from(text.to_ascii_lowercase()).to_string();
        let literal = quoted[1..quoted.len() - 1].replace('!', "!!").replace('%', "!%").replace('_', "!_");
        conditions.push(format!("lower(body) LIKE {} ESCAPE '!'", bound.place(format!("%{literal}%"))));
    }
    Ok(conditions)
}

/// Its form keeps the planner off the column's index.
fn unindexed_key((column, value): (&str, &str), bound: &mut Bindings) -> String {
    format!("{column} || '' = {}", bound.place(value.to_owned()))
}
