//! Reading events a page at a time. A cursor is the place of the last event, so a late page costs what the first does.

use futures_util::TryStreamExt;
use gatec_fleet::events::{MAX_PAGE_EVENTS, Order, Page, Query};
use serde_json::value::RawValue;

use super::sql::Bindings;
use super::{Error, Store};

const DEFAULT_PAGE_EVENTS: usize = 100;
/// A page ends with the event that passes this size.
const PAGE_BYTES: usize = 4 << 20;

impl Store {
    pub async fn list(&self, query: &Query) -> Result<Page<Box<RawValue>>, Error> {
        let limit = query.limit.unwrap_or(DEFAULT_PAGE_EVENTS);
        if !(1..=MAX_PAGE_EVENTS).contains(&limit) {
            return Err(Error::BadQuery(format!("`limit` must be from 1 to {MAX_PAGE_EVENTS}")));
        }
        let (sql, arguments) = select(query, limit + 1)?;
        let mut rows = arguments.query_as::<(i64, i64, String)>(sql).fetch(&self.pool);
        let (mut events, mut bytes, mut last) = (Vec::new(), 0, None);
        while let Some((time, seq, body)) = rows.try_next().await? {
            if events.len() == limit || bytes >= PAGE_BYTES {
                return Ok(Page {
                    events,
                    next: last.map(|(time, seq)| format!("{time}.{seq}")),
                    searched_to: None,
                    live: None,
                });
            }
            (bytes, last) = (bytes + body.len(), Some((time, seq)));
            events.push(RawValue::from_string(body).map_err(|error| sqlx::Error::Decode(error.into()))?);
        }
        Ok(Page { events, next: None, searched_to: None, live: None })
    }
}

pub(super) fn select(query: &Query, rows: usize) -> Result<(String, Bindings), Error> {
    let mut arguments = Bindings::default();
    let mut conditions = vec!["TRUE".to_owned()];
    let Query { namespace, kind, session, commitment, since, order, cursor, .. } = query;
    for (column, value) in [("namespace", namespace), ("type", kind), ("session", session), ("commitment", commitment)]
    {
        if let Some(value) = value {
            conditions.push(format!("{column} = {}", arguments.place(value.clone())));
        }
    }
    if let Some(since) = since {
        conditions.push(format!("time >= {}", arguments.place(since.as_microsecond())));
    }
    let (beyond, direction) = if *order == Order::Newest { ("<", "DESC") } else { (">", "ASC") };
    if let Some(cursor) = cursor {
        let numbers = cursor.split_once('.').and_then(|(time, seq)| time.parse().ok().zip(seq.parse().ok()));
        let (time, seq): (i64, i64) = numbers.ok_or(Error::BadQuery("`cursor` must be a page's `next`".into()))?;
        let (time, seq) = (arguments.place(time), arguments.place(seq));
        conditions.push(format!("(time, seq) {beyond} ({time}, {seq})"));
    }
    let (conditions, order) = (conditions.join(" AND "), format!("time {direction}, seq {direction}"));
    Ok((format!("SELECT time, seq, body FROM events WHERE {conditions} ORDER BY {order} LIMIT {rows}"), arguments))
}
