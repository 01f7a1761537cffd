//! The one task that writes events. Batches that arrive during a commit share the next, and its wait for the disk.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use gatec_fleet::events::Outcome;
use tokio::sync::{mpsc, oneshot};

use super::metrics::METRICS;
use super::sql::{Bulk, Statement};
use super::{Error, Row, Store, decisions, tally};

/// Batches that may wait, and so the most that one commit takes. Admission bounds their size.
pub const QUEUE: usize = 4096;

const COLUMNS: [&str; 11] =
    ["id", "namespace", "type", "time", "received", "session", "commitment", "pod", "outcome", "amount", "body"];
static INSERT: LazyLock<Bulk> = LazyLock::new(|| Bulk::new("events", &COLUMNS, "(id, namespace) DO NOTHING"));

/// A database that vanishes in a failover leaves its connections silent, not closed.
const PATIENCE: Duration = Duration::from_secs(60);

/// Counting a batch into the tallies rewrites about as many rows as it has events, and mostly the same each time. So
/// batches this large, which come in runs, are counted together. [`Store::settle`] counts the last of a run.
const LARGE_BATCH: usize = 100;
const MAX_UNCOUNTED: usize = 2500;

pub struct Job {
    pub rows: Vec<Row>,
    /// Dropped if the commit fails.
    pub stored: oneshot::Sender<u64>,
}

pub async fn run(store: Store, mut queue: mpsc::Receiver<Job>) {
    let (mut jobs, mut uncounted) = (Vec::<Job>::new(), 0);
    while queue.recv_many(&mut jobs, QUEUE).await > 0 {
        uncounted += jobs.iter().map(|job| job.rows.len()).sum::<usize>();
        let tallies = uncounted >= MAX_UNCOUNTED || jobs.iter().any(|job| job.rows.len() < LARGE_BATCH);
        if tallies {
            uncounted = 0;
        }
        let counts = tokio::time::timeout(PATIENCE, commit(&store, &jobs, tallies)).await;
        let counts = counts.unwrap_or_else(|late| Err(sqlx::Error::Io(late.into()).into()));
        for (job, count) in jobs.drain(..).zip(counts.unwrap_or_default()) {
            METRICS.repeated.inc_by(job.rows.len() as u64 - count);
            job.stored.send(count).ok();
        }
    }
}

async fn commit(store: &Store, jobs: &[Job], tallies: bool) -> Result<Vec<u64>, Error> {
    let start = Instant::now();
    let (mut transaction, ledger) = tally::begin(&store.pool).await?;
    let mut counts = Vec::new();
    for job in jobs {
        counts.push(INSERT.run(&mut transaction, &job.rows, bind).await?);
        decisions::note_audits(&mut transaction, &job.rows).await?;
    }
    let groups = if tallies { tally::count(&mut transaction, ledger, i64::MAX).await? } else { Vec::new() };
    transaction.commit().await?;
    store.arrivals.send_modify(|_| {});
    METRICS.commit_seconds.observe(start.elapsed().as_secs_f64());
    METRICS.count(&groups);
    Ok(counts)
}

fn bind(insert: Statement, row: &Row) -> Statement {
    let insert = insert.bind(&row.id).bind(&row.namespace).bind(&row.kind).bind(row.time).bind(row.received);
    let insert = insert.bind(&row.session).bind(&row.commitment).bind(&row.pod).bind(row.outcome.map(Outcome::name));
    insert.bind(row.amount.map(i64::from)).bind(&row.body)
}
