//! Deleting the events that arrived first, a few at a time, so that delivery never waits long.

use std::time::{Duration, Instant};

use gatec_fleet::time;
use jiff::{SignedDuration, Timestamp};
use sqlx::AssertSqlSafe;
use tokio::time::sleep;

use super::metrics::METRICS;
use super::query::BY_TIME;
use super::{Error, Store, tally};

const INTERVAL: Duration = Duration::from_secs(2);
/// Audits and decisions have no index of time, so they are looked at less often.
const DECISIONS_INTERVAL: Duration = Duration::from_secs(60);
const BATCH: usize = if cfg!(test) { 7 } else { 2000 };

#[derive(Clone, Copy, Default, clap::Args)]
pub struct Retention {
    /// Delete events this long after they arrived, such as 90d [default: never]
    #[arg(long, value_name = "DURATION", value_parser = time::duration)]
    pub retain_for: Option<SignedDuration>,
    /// Delete the oldest events while all take more than this, such as 20GiB [default: never]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub retain_size: Option<i64>,
}

impl Retention {
    pub async fn enforce(self, store: Store) {
        let mut decisions_due = Instant::now();
        loop {
            let start = Instant::now();
            if decisions_due <= start {
                decisions_due = start + DECISIONS_INTERVAL;
                self.expire_decisions(&store, Timestamp::now()).await.ok();
            }
            let has_more = self.step(&store, Timestamp::now()).await.unwrap_or(false);
            // While there is a backlog, deliveries get at least half of the time.
            sleep(if has_more { start.elapsed() } else { INTERVAL }).await;
        }
    }

    /// Returns whether it deleted anything.
    pub(super) async fn step(self, store: &Store, now: Timestamp) -> Result<bool, Error> {
        store.settle().await?;
        let cutoff = self.cutoff(now);
        let is_due = |received: i64, bytes: i64| received < cutoff || self.retain_size.is_some_and(|most| bytes > most);
        let look = "SELECT (SELECT received FROM events ORDER BY seq LIMIT 1), bytes FROM ledger";
        let (oldest, bytes): (Option<i64>, i64) = sqlx::query_as(look).fetch_one(&store.pool).await?;
        METRICS.bytes.set(bytes);
        if oldest.is_some_and(|received| is_due(received, bytes)) {
            return delete_events(store, is_due).await;
        }
        if self.retain_for.is_none() && self.retain_size.is_none() { Ok(false) } else { delete_tallies(store).await }
    }

    /// They go when the events of their time have.
    pub(super) async fn expire_decisions(self, store: &Store, now: Timestamp) -> Result<(), Error> {
        let oldest = sqlx::query_scalar("SELECT received FROM events ORDER BY seq LIMIT 1");
        let oldest = oldest.fetch_optional(&store.pool).await?.filter(|_| self.retain_size.is_some());
        match self.cutoff(now).max(oldest.unwrap_or(i64::MIN)) {
            i64::MIN => Ok(()),
            horizon => store.forget_settled(horizon).await,
        }
    }

    fn cutoff(self, now: Timestamp) -> i64 {
        self.retain_for.and_then(|age| now.checked_sub(age).ok()).map_or(i64::MIN, Timestamp::as_microsecond)
    }
}

async fn delete_events(store: &Store, is_due: impl Fn(i64, i64) -> bool) -> Result<bool, Error> {
    let (mut transaction, mut ledger) = tally::begin(&store.pool).await?;
    let select =
        format!("SELECT seq, received, {} FROM events WHERE seq <= $1 ORDER BY seq LIMIT {BATCH}", tally::SIZE);
    let oldest: Vec<(i64, i64, i64)> =
        sqlx::query_as(AssertSqlSafe(select)).bind(ledger.head).fetch_all(&mut *transaction).await?;
    let mut last = 0;
    for (seq, received, size) in oldest {
        if !is_due(received, ledger.bytes) {
            break;
        }
        (last, ledger.bytes) = (seq, ledger.bytes - size);
    }
    let deleted = sqlx::query("DELETE FROM events WHERE seq <= $1").bind(last).execute(&mut *transaction).await?;
    ledger.save(&mut transaction).await?;
    transaction.commit().await?;
    METRICS.expired.inc_by(deleted.rows_affected());
    delete_tallies(store).await?;
    Ok(deleted.rows_affected() > 0)
}

/// A period's tallies go when every event that is left is later.
async fn delete_tallies(store: &Store) -> Result<bool, Error> {
    let key = "breakdown, scope, grain, start, item";
    let stale = format!(
        "SELECT {key} FROM tallies WHERE start + grain <= (SELECT COALESCE(MIN(time), {}) / 1000000 FROM events WHERE {BY_TIME})
        ORDER BY start + grain LIMIT {BATCH}",
        i64::MAX
    );
    if sqlx::query(AssertSqlSafe(stale.clone())).fetch_optional(&store.pool).await?.is_none() {
        return Ok(false);
    }
    let (mut transaction, _) = tally::begin(&store.pool).await?;
    sqlx::query(AssertSqlSafe(format!("DELETE FROM tallies WHERE ({key}) IN ({stale})")))
        .execute(&mut *transaction)
        .await?;
    transaction.commit().await?;
    Ok(true)
}

/// A number with a unit, as Kubernetes or `du` writes it. A bare number is more likely a slip than so many bytes.
fn size(text: &str) -> Result<i64, &'static str> {
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number = text[..text.len() - unit.len()].parse::<f64>().ok();
    let unit = unit.trim().to_ascii_uppercase();
    let unit = unit.strip_suffix('B').unwrap_or(&unit);
    let (base, prefix) = unit.strip_suffix('I').map_or((1000_f64, unit), |prefix| (1024.0, prefix));
    let power = ["K", "M", "G", "T"].into_iter().zip(1..).find_map(|(known, power)| (known == prefix).then_some(power));
    let bytes = number.zip(power).map(|(number, power)| (number * base.powi(power)) as i64);
    bytes.filter(|bytes| *bytes > 0).ok_or("write a size with its unit, such as 500MB or 20GiB")
}

#[cfg(test)]
mod tests {
    use super::size;

    #[test]
    fn a_size_needs_its_unit() {
        for (text, bytes) in [("20GiB", 20 << 30), ("8Gi", 8 << 30), ("500MB", 500_000_000), ("1.5 kb", 1500)] {
            assert_eq!(size(text), Ok(bytes));
        }
        for bad in ["", "20", "20B", "0GB", "-1GB", "GB", "1.2.3GB", "20 gallons"] {
            assert!(size(bad).is_err(), "{bad}");
        }
    }
}
