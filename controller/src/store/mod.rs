//! The collector's database. Its statements are plain SQL that both SQLite and PostgreSQL take.

mod agents;
mod connect;
mod query;
mod row;
mod schema;
pub mod sql;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod writer;

use sqlx::AnyPool;
use tokio::sync::{mpsc, oneshot};

pub use self::row::Row;
use crate::{Fatal, Tasks};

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
        Error::Unavailable
    }
}

#[derive(Clone)]
pub struct Store {
    pool: AnyPool,
    writer: mpsc::Sender<writer::Job>,
}

impl Store {
    pub async fn open(location: &str, tasks: &mut Tasks) -> Result<Store, Fatal> {
        let (pool, _) = connect::open(location, schema::STEPS).await?;
        let (writer, jobs) = mpsc::channel(writer::QUEUE);
        tasks.spawn(writer::run(pool.clone(), jobs));
        Ok(Store { pool, writer })
    }

    /// Returns once the rows are durable, with how many were new.
    pub async fn insert(&self, rows: Vec<Row>) -> Result<u64, Error> {
        let (stored, receipt) = oneshot::channel();
        self.writer.send(writer::Job { rows, stored }).await.map_err(|_| Error::Unavailable)?;
        receipt.await.map_err(|_| Error::Unavailable)
    }

    #[expect(dead_code)]
    pub fn pool(&self) -> &AnyPool {
        &self.pool
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}
