//! Counts of verdicts, read from the tallies. The cost follows the length of the answer, not the number of events.

use std::collections::HashMap;
use std::ops::Range;

use futures_util::TryStreamExt;
use gatec_fleet::stats::{
    Bucket, CommitmentCounts, Counts, MAX_BUCKETS, MAX_RANKED, NamespaceCounts, Stats, StatsQuery,
};
use gatec_gate::event::Event;
use jiff::Timestamp;
use sqlx::AssertSqlSafe;

use super::sql::Bindings;
use super::tally::{ALL_NAMESPACES, GRAINS};
use super::{Error, Store};

const DAY: i64 = 86_400;
const ROUND_BUCKETS: [i64; 7] = [60, 300, 900, 3600, 3 * 3600, 6 * 3600, 12 * 3600];
const DEFAULT_BUCKETS: i64 = 120;

const SUMS: &str =
    "CAST(SUM(block) AS BIGINT), CAST(SUM(ask) AS BIGINT), CAST(SUM(warn) AS BIGINT), CAST(SUM(observed) AS BIGINT)";

/// A commitment or a namespace, with the `seq` of its latest event.
type Ranked = (String, Counts, i64);

impl Store {
    pub async fn stats(&self, query: &StatsQuery) -> Result<Stats, Error> {
        let (range, bucket) = plan(query).map_err(Error::BadQuery)?;
        let scope = match query.namespace.as_deref() {
            Some(ALL_NAMESPACES) => return Err(Error::BadQuery("for every namespace, leave `namespace` out".into())),
            named => named.unwrap_or(ALL_NAMESPACES),
        };
        self.settle().await?;
        let buckets = self.buckets(scope, range.clone(), bucket).await?;
        let commitments = self.with_statements(self.rank("commitment", scope, range.clone()).await?).await?;
        let namespaces = match &query.namespace {
            None => self.rank("namespace", scope, range.clone()).await?,
            Some(name) => {
                let sum = |count: fn(Counts) -> i64| buckets.iter().map(|bucket| count(bucket.counts)).sum();
                let (block, ask) = (sum(|it| it.block), sum(|it| it.ask));
                let counts = Counts { block, ask, warn: sum(|it| it.warn), observed: sum(|it| it.observed) };
                Vec::from_iter((counts != Counts::default()).then(|| (name.clone(), counts, 0)))
            }
        };
        let namespaces =
            namespaces.into_iter().map(|(namespace, counts, _)| NamespaceCounts { namespace, counts }).collect();
        Ok(Stats {
            since: time(range.start),
            until: time(range.end),
            bucket: bucket as u32,
            buckets,
            commitments,
            namespaces,
        })
    }

    /// Those that have sent events.
    pub async fn namespaces(&self) -> Result<Vec<String>, Error> {
        self.settle().await?;
        Ok(sqlx::query_scalar("SELECT name FROM namespaces WHERE name <> '' ORDER BY name")
            .fetch_all(&self.pool)
            .await?)
    }

    async fn buckets(&self, scope: &str, range: Range<i64>, bucket: i64) -> Result<Vec<Bucket>, Error> {
        let select = format!(
            "SELECT (start - $3) / $5, {SUMS}, CAST(SUM(allowed) AS BIGINT) FROM tallies
            WHERE breakdown = 'total' AND scope = $1 AND grain = $2 AND start >= $3 AND start < $4 GROUP BY 1"
        );
        let grain = GRAINS.into_iter().rfind(|grain| bucket % grain == 0);
        let query = sqlx::query_as(AssertSqlSafe(select)).bind(scope).bind(grain).bind(range.start).bind(range.end);
        let rows: Vec<(i64, _, _, _, _, _)> = query.bind(bucket).fetch_all(&self.pool).await?;
        let empty = |start| Bucket { time: time(start), counts: Counts::default(), allowed: 0 };
        let mut buckets = Vec::from_iter(range.step_by(bucket as usize).map(empty));
        for (index, block, ask, warn, observed, allowed) in rows {
            let bucket = &mut buckets[index as usize];
            (bucket.counts, bucket.allowed) = (Counts { block, ask, warn, observed }, allowed);
        }
        Ok(buckets)
    }

    async fn rank(&self, breakdown: &'static str, scope: &str, range: Range<i64>) -> Result<Vec<Ranked>, Error> {
        let mut bound = Bindings::default();
        let (breakdown, scope) = (bound.place(breakdown), bound.place(scope.to_owned()));
        let parts = cover(range, &GRAINS).into_iter().map(|(grain, part)| {
            format!(
                "SELECT item, block, ask, warn, observed, latest FROM tallies
                WHERE breakdown = {breakdown} AND scope = {scope} AND grain = {grain} AND start >= {} AND start < {}",
                bound.place(part.start),
                bound.place(part.end)
            )
        });
        let select = format!(
            "SELECT item, {SUMS}, MAX(latest) FROM ({}) AS parts
            GROUP BY item ORDER BY SUM(block + ask + warn + observed) DESC, item LIMIT {MAX_RANKED}",
            Vec::from_iter(parts).join(" UNION ALL ")
        );
        let rows = bound.query_as(select).fetch_all(&self.pool).await?.into_iter();
        Ok(rows
            .map(|(item, block, ask, warn, observed, seq)| (item, Counts { block, ask, warn, observed }, seq))
            .collect())
    }

    async fn with_statements(&self, commitments: Vec<Ranked>) -> Result<Vec<CommitmentCounts>, Error> {
        let mut bound = Bindings::default();
        let places = Vec::from_iter(commitments.iter().map(|(.., latest)| bound.place(*latest)));
        let mut statements = HashMap::new();
        if !places.is_empty() {
            let select = format!("SELECT seq, body FROM events WHERE seq IN ({})", places.join(","));
            let mut rows = bound.query_as::<(i64, String)>(select).fetch(&self.pool);
            while let Some((seq, body)) = rows.try_next().await? {
                let event = serde_json::from_str::<Event>(&body).ok();
                statements.extend(event.and_then(|event| Some((seq, event.text("statement")?.to_owned()))));
            }
        }
        let described = |(id, counts, latest)| CommitmentCounts {
            id,
            statement: statements.remove(&latest).unwrap_or_default(),
            counts,
        };
        Ok(commitments.into_iter().map(described).collect())
    }
}

/// The range in whole buckets, and their length, in seconds.
fn plan(query: &StatsQuery) -> Result<(Range<i64>, i64), String> {
    let until = query.until.unwrap_or_else(Timestamp::now);
    let until = until.as_second() + i64::from(until.subsec_nanosecond() > 0);
    let since = query.since.map_or(until - DAY, Timestamp::as_second);
    if since >= until {
        return Err("`since` must be before `until`".into());
    }
    let shortest = round_up(until - since, DEFAULT_BUCKETS) / DEFAULT_BUCKETS;
    let round = ROUND_BUCKETS.into_iter().find(|round| *round >= shortest).unwrap_or(round_up(shortest, DAY));
    let bucket = query.bucket.map_or(round, i64::from);
    if bucket == 0 || bucket % GRAINS[0] != 0 || bucket > u32::MAX.into() {
        return Err("`bucket` must be a multiple of 60 seconds".into());
    }
    let range = round_down(since, bucket)..round_up(until, bucket);
    if (range.end - range.start) / bucket > MAX_BUCKETS {
        return Err(format!("the range has over {MAX_BUCKETS} buckets; choose a longer `bucket`"));
    }
    if [range.start, range.end].into_iter().any(|second| Timestamp::from_second(second).is_err()) {
        return Err("`since` or `until` is out of range".into());
    }
    Ok((range, bucket))
}

/// The fewest periods that make up a range: days in the middle, then hours, and minutes at the ends.
fn cover(range: Range<i64>, grains: &[i64]) -> Vec<(i64, Range<i64>)> {
    let Some((&grain, finer)) = grains.split_last().filter(|_| !range.is_empty()) else { return Vec::new() };
    let whole = round_up(range.start, grain)..round_down(range.end, grain);
    if whole.is_empty() {
        return cover(range, finer);
    }
    [cover(range.start..whole.start, finer), cover(whole.end..range.end, finer), vec![(grain, whole)]].concat()
}

fn round_down(number: i64, unit: i64) -> i64 {
    number.div_euclid(unit) * unit
}

fn round_up(number: i64, unit: i64) -> i64 {
    round_down(number + unit - 1, unit)
}

fn time(second: i64) -> Timestamp {
    Timestamp::from_second(second).expect("the plan checks its range")
}
