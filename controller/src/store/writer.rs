//! The one task that writes. Batches that arrive during a commit share the next, and so share its wait for the disk.

use sqlx::{AnyConnection, AnyPool, AssertSqlSafe};
use tokio::sync::{mpsc, oneshot};

use super::Row;

/// Batches that may wait, and so the most that one commit takes.
pub const QUEUE: usize = 32;

const COLUMNS: [&str; 8] = ["id", "namespace", "type", "time", "received", "session", "commitment", "body"];
const ROWS_PER_STATEMENT: usize = 32;

pub struct Job {
    pub rows: Vec<Row>,
    /// Dropped if the commit fails.
    pub stored: oneshot::Sender<u64>,
}

pub async fn run(pool: AnyPool, mut queue: mpsc::Receiver<Job>) {
    let mut jobs = Vec::new();
    while queue.recv_many(&mut jobs, QUEUE).await > 0 {
        let counts = commit(&pool, &jobs).await.inspect_err(|error| tracing::error!(%error, "cannot store events"));
        for (job, count) in jobs.drain(..).zip(counts.unwrap_or_default()) {
            job.stored.send(count).ok();
        }
    }
}

async fn commit(pool: &AnyPool, jobs: &[Job]) -> sqlx::Result<Vec<u64>> {
    let mut transaction = pool.begin().await?;
    let mut counts = Vec::new();
    for job in jobs {
        let mut count = 0;
        for rows in job.rows.chunks(ROWS_PER_STATEMENT) {
            count += insert(&mut transaction, rows).await?;
        }
        counts.push(count);
    }
    transaction.commit().await?;
    Ok(counts)
}

async fn insert(connection: &mut AnyConnection, rows: &[Row]) -> sqlx::Result<u64> {
    let (columns, tuples) = (COLUMNS.join(","), super::sql::tuples(rows.len(), COLUMNS.len()));
    let sql = format!("INSERT INTO events ({columns}) VALUES {tuples} ON CONFLICT (id, namespace) DO NOTHING");
    let mut query = sqlx::query(AssertSqlSafe(sql));
    for row in rows {
        query = query.bind(&row.id).bind(&row.namespace).bind(&row.kind).bind(row.time).bind(row.received);
        query = query.bind(&row.session).bind(&row.commitment).bind(&row.body);
    }
    Ok(query.execute(connection).await?.rows_affected())
}
