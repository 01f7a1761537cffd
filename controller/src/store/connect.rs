//! From `--store` to a pool of connections. A URL may hold a password, so no message repeats one.

use std::fs::{self, OpenOptions};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use gatec_gate::facts::url::is_loopback;
use reqwest::Url;
use sqlx::any::AnyPoolOptions;
use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AnyConnection, AnyPool, Connection, Executor};
use tokio::time::{Instant, sleep, timeout};

use super::schema::{self, Step};
use crate::Fatal;

const CONNECTIONS: u32 = 8;
/// How long a start waits for a PostgreSQL that is itself starting, and a request for a connection.
const PATIENCE: Duration = Duration::from_secs(10);

/// With `synchronous = FULL`, a commit survives a power cut.
const SQLITE_SETTINGS: &str = "
    PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
    PRAGMA journal_size_limit = 67108864; PRAGMA wal_autocheckpoint = 8000; PRAGMA cache_size = -8000;
    PRAGMA temp_store = MEMORY";

/// A commit waits for the disk whatever the server's default, and a replica that hangs soon loses its locks.
/// Every statement is written for an index, and must use it even while a fast-growing table's statistics are stale.
const POSTGRES_SETTINGS: &str = "
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
    SET idle_in_transaction_session_timeout = '20s'; SET statement_timeout = '60s'; 
    SET jit = off; SET enable_seqscan = off; SET enable_bitmapscan = off";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Engine {
    Sqlite,
    Postgres,
}

pub(super) async fn open(location: &str, steps: &[Step]) -> Result<(AnyPool, Engine), Fatal> {
    let location = gatec_fleet::bare_token(location);
    let path = match location.split_once(':') {
        Some(("postgres" | "postgresql", rest)) if rest.starts_with("//") => {
            let pool = async { connect(&encrypted(location)?, Engine::Postgres, steps).await }.await;
            return Ok((
                pool.map_err(|error| format!("cannot open the store in PostgreSQL: {error}"))?,
                Engine::Postgres,
            ));
        }
        Some(("sqlite", _)) => location.parse::<SqliteConnectOptions>()?.get_filename().to_owned(),
        _ if location.contains("://") || location.contains("password=") => {
            return Err("--store takes a path, a sqlite: URL or a postgres:// URL".into());
        }
        _ => location.into(),
    };
    if location.contains(":memory:") || location.contains("mode=memory") {
        return Err("--store must be a file, since events are acknowledged as durable".into());
    }
    let pool = async { connect(&create(&path)?, Engine::Sqlite, steps).await }.await;
    Ok((pool.map_err(|error| format!("cannot open the store {}: {error}", path.display()))?, Engine::Sqlite))
}

/// The driver's default would send the password and the events in the clear to a server that declines TLS.
fn encrypted(location: &str) -> Result<String, Fatal> {
    let (mut url, options) = (location.parse::<Url>()?, location.parse::<PgConnectOptions>()?);
    let is_local =
        options.get_socket().is_some() || options.get_host().starts_with('/') || is_loopback(options.get_host());
    let is_chosen = url.query_pairs().any(|(key, _)| matches!(&*key, "sslmode" | "ssl-mode"));
    if !(is_local || is_chosen || std::env::var_os("PGSSLMODE").is_some()) {
        url.query_pairs_mut().append_pair("sslmode", "require");
    }
    Ok(url.into())
}

/// Returns the file's URL.
fn create(path: &Path) -> std::io::Result<String> {
    // Events quote commands, so the file is private. SQLite gives its journals the same permissions.
    let path = std::path::absolute(path)?;
    path.parent().map(fs::create_dir_all).transpose()?;
    if !path.exists() {
        OpenOptions::new().append(true).create(true).mode(0o600).open(&path)?;
    }
    let escaped = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02X}")).collect::<String>();
    Ok(format!("sqlite:{escaped}"))
}

async fn connect(url: &str, engine: Engine, steps: &[Step]) -> Result<AnyPool, Fatal> {
    sqlx::any::install_default_drivers();
    let settings = if engine == Engine::Sqlite { SQLITE_SETTINGS } else { POSTGRES_SETTINGS };
    // A pool would retry a damaged file until it timed out, and not say why.
    let mut first = first_connection(url).await?;
    if engine == Engine::Sqlite {
        first.execute(settings).await?;
        // A migration may sort more than fits in memory.
        first.execute("PRAGMA temp_store = DEFAULT").await?;
    } else {
        let encoding: String = sqlx::query_scalar("SHOW server_encoding").fetch_one(&mut first).await?;
        if !matches!(encoding.as_str(), "UTF8" | "SQL_ASCII") {
            return Err(
                format!("the database's encoding is {encoding}, which cannot hold every event; use UTF8").into()
            );
        }
    }
    schema::migrate(&mut first, engine, steps).await?;
    first.close().await?;
    let pool = AnyPoolOptions::new()
        .max_connections(CONNECTIONS)
        .acquire_timeout(PATIENCE)
        .after_connect(move |connection, _| Box::pin(async move { connection.execute(settings).await.map(drop) }));
    Ok(pool.connect(url).await?)
}

async fn first_connection(url: &str) -> Result<AnyConnection, Fatal> {
    const STARTING_UP: &str = "57P03";
    let deadline = Instant::now() + PATIENCE;
    loop {
        let error = match timeout(PATIENCE, AnyConnection::connect(url)).await.map_err(|_| "it does not answer")? {
            Ok(connection) => return Ok(connection),
            Err(error @ sqlx::Error::Tls(_)) => {
                return Err(format!("{error}; where a mesh encrypts instead, add ?sslmode=disable to the URL").into());
            }
            Err(error) => error,
        };
        let code = error.as_database_error().and_then(|error| error.code());
        if !(matches!(error, sqlx::Error::Io(_)) || code.as_deref() == Some(STARTING_UP)) || Instant::now() > deadline {
            return Err(error.into());
        }
        sleep(Duration::from_millis(250)).await;
    }
}
