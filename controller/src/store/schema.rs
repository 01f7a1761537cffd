//! The migrations: the only SQL that each engine has for itself.

use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AnyConnection, SqlSafeStr};

use super::connect::Engine;

pub(super) struct Step {
    version: i64,
    name: &'static str,
    pub sqlite: &'static str,
    postgres: &'static str,
}

macro_rules! step {
    ($version:literal, $name:literal) => {
        Step {
            version: $version,
            name: $name,
            sqlite: include_str!(concat!("../../migrations/sqlite/", $version, "_", $name, ".sql")),
            postgres: include_str!(concat!("../../migrations/postgres/", $version, "_", $name, ".sql")),
        }
    };
}

/// A released migration never changes, and a new one only adds, so that the version before can still run.
pub(super) const STEPS: &[Step] =
    &[step!(1, "events"), step!(2, "collector"), step!(3, "agents"), step!(4, "decisions"), step!(5, "cursors")];

/// Each step is a transaction. On PostgreSQL, replicas that start together take turns under an advisory lock.
pub(super) async fn migrate(
    connection: &mut AnyConnection,
    engine: Engine,
    steps: &[Step],
) -> Result<(), MigrateError> {
    let migration = |step: &Step| {
        let sql = if engine == Engine::Sqlite { step.sqlite } else { step.postgres };
        Migration::new(step.version, step.name.into(), MigrationType::Simple, sql.into_sql_str(), false)
    };
    Migrator::with_migrations(steps.iter().map(migration).collect()).set_ignore_missing(true).run(connection).await
}
