//! Running each test of the store on both engines.

use gatec_e2e::postgres::Postgres;
use tempfile::TempDir;

use super::Store;
use crate::Tasks;

/// An empty database, which lasts as long as this.
pub enum Database {
    Sqlite(TempDir),
    Postgres(Postgres),
}

impl Database {
    pub fn location(&self) -> String {
        match self {
            Database::Sqlite(folder) => folder.path().join("new folder/50% of?events#.db").display().to_string(),
            Database::Postgres(server) => server.url(),
        }
    }

    /// As a replica does. The store works while the tasks are kept.
    pub async fn open(&self) -> (Store, Tasks) {
        let mut tasks = Tasks::new();
        (Store::open(&self.location(), &mut tasks).await.unwrap(), tasks)
    }
}

/// Makes two tests of each `async fn NAME(database: &Database)` that it names.
macro_rules! on_both_engines {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            use $crate::store::testing::Database;

            #[tokio::test]
            async fn sqlite() {
                super::$name(&Database::Sqlite(tempfile::TempDir::new().unwrap())).await;
            }

            #[tokio::test]
            #[ignore = "needs PostgreSQL installed"]
            async fn postgres() {
                super::$name(&Database::Postgres(gatec_e2e::postgres::Postgres::start())).await;
            }
        }
    )+};
}
pub(crate) use on_both_engines;
