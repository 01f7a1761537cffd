//! The one task that writes events. Batches that arrive during a commit share the next, and its wait for the disk.

use std::sync::Arc;
use std::time::{Duration, Instant};

use gatec_fleet::events::Outcome;
use sqlx::{AnyConnection, AssertSqlSafe};
use tokio::sync::{mpsc, oneshot};

use super::connect::Engine;
use super::metrics::METRICS;
use super::{Error, Row, Store, decisions, sql, tally};

/// Batches that may wait, and so the most that one commit takes. Admission bounds their size.
pub const QUEUE: usize = 4096;

const COLUMNS: [&str; 11] =
    ["id", "namespace", "type", "time", "received", "session", "commitment", "pod", "outcome", "amount", "body"];
/// A statement inserts 1, 2, 4 … 128 rows, so that a few prepared ones serve batches of every size.
const STATEMENTS: usize = 8;

/// A database that vanishes in a failover leaves its connections silent, not closed.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Job {
    pub rows: Vec<Row>,
    /// Dropped if the commit fails.
    pub stored: oneshot::Sender<u64>,
}

pub async fn run(store: Store, mut queue: mpsc::Receiver<Job>) {
    let inserts = std::array::from_fn(|power| statement(store.engine, 1 << power));
    let mut jobs = Vec::new();
    while queue.recv_many(&mut jobs, QUEUE).await > 0 {
        let counts = tokio::time::timeout(PATIENCE, commit(&store, &inserts, &jobs)).await;
        let counts = counts.unwrap_or_else(|late| Err(sqlx::Error::Io(late.into()).into()));
        for (job, count) in jobs.drain(..).zip(counts.unwrap_or_default()) {
            METRICS.repeated.inc_by(job.rows.len() as u64 - count);
            job.stored.send(count).ok();
        }
    }
}

async fn commit(store: &Store, inserts: &[Arc<str>; STATEMENTS], jobs: &[Job]) -> Result<Vec<u64>, Error> {
    let start = Instant::now();
    let (mut transaction, ledger) = tally::begin(&store.pool).await?;
    let mut counts = Vec::new();
    for job in jobs {
        let (mut count, mut rows) = (0, &job.rows[..]);
        while let Some(power) = rows.len().checked_ilog2() {
            let power = (power as usize).min(STATEMENTS - 1);
            count += insert(&mut transaction, inserts[power].clone(), &rows[..1 << power]).await?;
            rows = &rows[1 << power..];
        }
        decisions::note_audits(&mut transaction, &job.rows).await?;
        counts.push(count);
    }
    let (ledger, groups) = tally::count(&mut transaction, ledger, i64::MAX).await?;
    transaction.commit().await?;
    store.announce(ledger.head);
    METRICS.commit_seconds.observe(start.elapsed().as_secs_f64());
    METRICS.count(&groups);
    Ok(counts)
}

fn statement(engine: Engine, rows: usize) -> Arc<str> {
    let mut tuples = sql::tuples(rows, COLUMNS.len());
    if engine == Engine::Sqlite {
        // It finds a numbered placeholder by searching through all of them.
        tuples = tuples.replace(char::is_numeric, "").replace('$', "?");
    }
    format!("INSERT INTO events ({}) VALUES {tuples} ON CONFLICT (id, namespace) DO NOTHING", COLUMNS.join(",")).into()
}

async fn insert(connection: &mut AnyConnection, statement: Arc<str>, rows: &[Row]) -> sqlx::Result<u64> {
    let mut query = sqlx::query(AssertSqlSafe(statement));
    for row in rows {
        query = query.bind(&row.id).bind(&row.namespace).bind(&row.kind).bind(row.time).bind(row.received);
        query = query.bind(&row.session).bind(&row.commitment).bind(&row.pod).bind(row.outcome.map(Outcome::name));
        query = query.bind(row.amount.map(i64::from)).bind(&row.body);
    }
    Ok(query.execute(connection).await?.rows_affected())
}
