//! The collector's database. Its statements are plain SQL that PostgreSQL takes too; only the schema is SQLite's own.

mod agents;
mod query;
mod row;
#[cfg(test)]
mod tests;
mod writer;

use std::fs::{self, OpenOptions};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AnyConnection, AnyPool, Connection, Executor, SqlSafeStr};
use tokio::sync::{mpsc, oneshot};

pub use self::row::Row;
use crate::{Fatal, Tasks};

/// A released migration never changes, and a new one only adds, so that the version before can still run.
const MIGRATIONS: [(&str, &str); 1] = [("events", include_str!("../../migrations/sqlite/1_events.sql"))];

/// With `synchronous = FULL`, a commit survives a power cut.
const PRAGMAS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 67108864";

const CONNECTIONS: u32 = 4;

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
        let path = match location.split_once(':') {
            Some(("sqlite", _)) => location.parse::<SqliteConnectOptions>()?.get_filename().to_owned(),
            // The rest of a URL may hold a password.
            Some((scheme, rest)) if rest.starts_with("//") => {
                return Err(format!("--store takes a path or a sqlite: URL, not {scheme}:").into());
            }
            _ => location.into(),
        };
        if location.contains(":memory:") || location.contains("mode=memory") {
            return Err("--store must be a file, since events are acknowledged as durable".into());
        }
        let pool =
            connect(&path).await.map_err(|error| format!("cannot open the store {}: {error}", path.display()))?;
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

    pub async fn close(&self) {
        self.pool.close().await;
    }
}

async fn connect(path: &Path) -> Result<AnyPool, Fatal> {
    // Events quote commands, so the file is private. SQLite gives its journals the same permissions.
    let path = std::path::absolute(path)?;
    path.parent().map(fs::create_dir_all).transpose()?;
    if !path.exists() {
        OpenOptions::new().append(true).create(true).mode(0o600).open(&path)?;
    }
    let escaped = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02X}")).collect::<String>();

    sqlx::any::install_default_drivers();
    let url = format!("sqlite:{escaped}");
    // A pool would retry a damaged file until it timed out, and not say why.
    let mut first = AnyConnection::connect(&url).await?;
    first.execute(PRAGMAS).await?;
    let migration = |((name, sql), version): ((&'static str, &'static str), i64)| {
        Migration::new(version, name.into(), MigrationType::Simple, sql.into_sql_str(), false)
    };
    let mut migrator = Migrator::with_migrations(MIGRATIONS.into_iter().zip(1..).map(migration).collect());
    migrator.set_ignore_missing(true).run(&mut first).await?;
    first.close().await?;
    let pool = AnyPoolOptions::new()
        .max_connections(CONNECTIONS)
        .after_connect(|connection, _| Box::pin(async move { connection.execute(PRAGMAS).await.map(drop) }));
    Ok(pool.connect(&url).await?)
}
