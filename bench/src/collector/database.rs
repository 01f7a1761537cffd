//! A store with the controller's schema, reached through each engine's own driver.

use anyhow::Result;
use gatec_e2e::postgres::Postgres;
use postgres::types::ToSql;
use tempfile::TempDir;

use super::Collector;
use crate::Bench;

const COLUMNS: &str = "id, namespace, type, time, received, session, commitment, outcome, body";
const ROWS_PER_STATEMENT: usize = 100;

#[derive(Clone, Copy)]
pub enum Engine {
    Sqlite,
    Postgres,
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Engine::Sqlite => "SQLite",
            Engine::Postgres => "PostgreSQL",
        }
    }
}

pub struct Row {
    pub id: String,
    pub time: i64,
    pub session: String,
    pub commitment: String,
    pub outcome: String,
    pub body: String,
}

enum Connection {
    Sqlite { connection: rusqlite::Connection, _folder: TempDir },
    Postgres { client: Box<postgres::Client>, _server: Postgres },
}

pub struct Database {
    /// For `--store`.
    pub location: String,
    connection: Connection,
}

impl Database {
    pub fn create(bench: &Bench, engine: Engine) -> Result<Database> {
        let folder = TempDir::new_in(bench.path(""))?;
        let server = matches!(engine, Engine::Postgres).then(Postgres::start);
        let location =
            server.as_ref().map_or_else(|| folder.path().join("events.db").display().to_string(), Postgres::url);
        Collector::start(bench, &location)?;
        let connection = match server {
            Some(_server) => Connection::Postgres {
                client: Box::new(postgres::Client::connect(&location, postgres::NoTls)?),
                _server,
            },
            None => {
                // The controller's own settings.
                let connection = rusqlite::Connection::open(&location)?;
                connection.execute_batch(
                    "PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 8000; PRAGMA cache_size = -8000",
                )?;
                Connection::Sqlite { connection, _folder: folder }
            }
        };
        Ok(Database { location, connection })
    }

    pub fn execute(&mut self, sql: &str) -> Result<()> {
        match &mut self.connection {
            Connection::Sqlite { connection, .. } => Ok(connection.execute_batch(sql)?),
            Connection::Postgres { client, .. } => Ok(client.batch_execute(sql)?),
        }
    }

    /// One durable transaction for each batch, with a prepared statement of the shape that the engine takes fastest.
    pub fn insert(&mut self, rows: &[Row], batch: usize) -> Result<()> {
        let sql = |rows: usize| {
            let tuple = |row: usize| {
                let [id, time, session, commitment, outcome, body] = [1, 2, 3, 4, 5, 6].map(|column| row * 6 + column);
                format!(
                    "(${id}, '', 'contradiction', ${time}, ${time}, ${session}, ${commitment}, ${outcome}, ${body})"
                )
            };
            format!("INSERT INTO events ({COLUMNS}) VALUES {}", Vec::from_iter((0..rows).map(tuple)).join(","))
        };
        match &mut self.connection {
            Connection::Sqlite { connection, .. } => rows.chunks(batch).try_for_each(|rows| {
                let transaction = connection.transaction()?;
                let mut insert = transaction.prepare_cached(&sql(1))?;
                for row in rows {
                    insert.execute((&row.id, row.time, &row.session, &row.commitment, &row.outcome, &row.body))?;
                }
                drop(insert);
                Ok(transaction.commit()?)
            }),
            Connection::Postgres { client, .. } => {
                let insert = client.prepare(&sql(ROWS_PER_STATEMENT))?;
                rows.chunks(batch).try_for_each(|rows| {
                    let mut transaction = client.transaction()?;
                    for rows in rows.chunks(ROWS_PER_STATEMENT) {
                        let values = rows.iter().flat_map(|row| -> [&(dyn ToSql + Sync); 6] {
                            [&row.id, &row.time, &row.session, &row.commitment, &row.outcome, &row.body]
                        });
                        transaction.execute(&insert, &Vec::from_iter(values))?;
                    }
                    Ok(transaction.commit()?)
                })
            }
        }
    }
}
