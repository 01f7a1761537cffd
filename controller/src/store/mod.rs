//! The collector's database. Its statements are plain SQL that both SQLite and PostgreSQL take.

mod agents;
mod connect;
mod decisions;
mod metrics;
mod outputs;
mod query;
mod retention;
mod row;
mod schema;
pub mod sql;
mod stats;
mod tally;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod writer;

use std::time::Duration;

use sqlx::AnyPool;
use tokio::sync::{mpsc, oneshot, watch};

pub use self::agents::UNNAMED;
use self::connect::Engine;
pub use self::query::Tail;
pub use self::retention::Retention;
pub use self::row::Row;
use crate::{Fatal, Tasks};

/// How soon a replica learns of events that another has stored.
const POLL: Duration = Duration::from_millis(250);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    BadQuery(String),
    #[error("the event store failed; the controller's log says why")]
    Unavailable,
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Error {
        tracing::error!(%error, "the event store failed");
        metrics::METRICS.failures.inc();
        Error::Unavailable
    }
}

#[derive(Clone)]
pub struct Store {
    pool: AnyPool,
    engine: Engine,
    writer: mpsc::Sender<writer::Job>,
    arrivals: watch::Sender<i64>,
}

impl Store {
    pub async fn open(location: &str, tasks: &mut Tasks) -> Result<Store, Fatal> {
        let (pool, engine) = connect::open(location, schema::STEPS).await?;
        tally::catch_up(&pool).await.map_err(|error| format!("cannot count the stored events: {error}"))?;
        let (writer, jobs) = mpsc::channel(writer::QUEUE);
        let store = Store { pool, engine, writer, arrivals: watch::Sender::new(0) };
        tasks.spawn(writer::run(store.clone(), jobs));
        tasks.spawn(store.clone().watch_replicas());
        Ok(store)
    }

    /// The `seq` of the last event. No event with a lower one is still to come.
    pub async fn head(&self) -> Result<i64, Error> {
        Ok(sqlx::query_scalar("SELECT COALESCE(MAX(seq), 0) FROM events").fetch_one(&self.pool).await?)
    }

    /// Changes when events arrive, at any replica.
    pub fn arrivals(&self) -> watch::Receiver<i64> {
        self.arrivals.subscribe()
    }

    async fn watch_replicas(self) {
        loop {
            tokio::time::sleep(POLL).await;
            if self.engine == Engine::Postgres
                && !self.arrivals.is_closed()
                && let Ok(head) = self.head().await
            {
                self.arrivals.send_if_modified(|known| std::mem::replace(known, head) != head);
            }
        }
    }

    /// Returns once the rows are durable, with how many were new.
    pub async fn insert(&self, rows: Vec<Row>) -> Result<u64, Error> {
        let (stored, receipt) = oneshot::channel();
        self.writer.send(writer::Job { rows, stored }).await.map_err(|_| Error::Unavailable)?;
        receipt.await.map_err(|_| Error::Unavailable)
    }

    /// Brings the ledger and the tallies up to date, which a run of large batches puts off.
    async fn settle(&self) -> Result<(), Error> {
        let behind = sqlx::query("SELECT head FROM ledger WHERE head < (SELECT MAX(seq) FROM events)");
        if behind.fetch_optional(&self.pool).await?.is_some() {
            self.insert(Vec::new()).await?;
        }
        Ok(())
    }

    /// What cursors are sealed with, and the last `seq` from before they were.
    pub async fn cursor_secret(&self) -> Result<(String, i64), Error> {
        Ok(sqlx::query_as("SELECT secret, plain_until FROM cursors").fetch_one(&self.pool).await?)
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}
