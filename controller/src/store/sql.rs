//! Statements whose shape is known only at run time. Values are bound, never spliced.

use std::sync::Arc;

use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::{Query, QueryAs};
use sqlx::{Any, AnyConnection, Arguments, AssertSqlSafe, Encode, FromRow, Type};

#[derive(Default)]
pub struct Bindings(AnyArguments);

impl Bindings {
    /// Binds a value, and returns its placeholder.
    pub fn place(&mut self, value: impl Encode<'static, Any> + Type<Any>) -> String {
        self.0.add(value).expect("plain values encode");
        format!("${}", self.0.len())
    }

    pub fn query(self, sql: String) -> Statement {
        sqlx::query_with(AssertSqlSafe(sql), self.0)
    }

    pub fn query_as<R: for<'r> FromRow<'r, AnyRow>>(self, sql: String) -> QueryAs<'static, Any, R, AnyArguments> {
        sqlx::query_as_with(AssertSqlSafe(sql), self.0)
    }
}

/// `($1,$2),($3,$4)`, for a `VALUES` of two rows and two columns.
pub fn tuples(rows: usize, columns: usize) -> String {
    let places = Vec::from_iter((1..=rows * columns).map(|number| format!("${number}")));
    format!("({})", Vec::from_iter(places.chunks(columns).map(|tuple| tuple.join(","))).join("),("))
}

/// An `INSERT` of any number of rows. Its statements take 1, 2, 4 … 128, so that a few prepared ones serve all.
pub struct Bulk {
    sqlite: [Arc<str>; 8],
    postgres: [Arc<str>; 8],
}

pub type Statement = Query<'static, Any, AnyArguments>;

impl Bulk {
    pub fn new(table: &str, columns: &[&str], on_conflict: &str) -> Bulk {
        let statements = |spell: fn(String) -> String| {
            std::array::from_fn(|power| {
                let tuples = spell(tuples(1 << power, columns.len()));
                format!("INSERT INTO {table} ({}) VALUES {tuples} ON CONFLICT {on_conflict}", columns.join(",")).into()
            })
        };
        // SQLite finds a numbered placeholder by searching through all of them.
        let unnumbered = |tuples: String| tuples.replace(char::is_numeric, "").replace('$', "?");
        Bulk { sqlite: statements(unnumbered), postgres: statements(std::convert::identity) }
    }

    /// Returns how many rows it changed.
    pub async fn run<R>(
        &self,
        connection: &mut AnyConnection,
        mut rows: &[R],
        bind: fn(Statement, &R) -> Statement,
    ) -> sqlx::Result<u64> {
        let statements = if connection.backend_name() == "SQLite" { &self.sqlite } else { &self.postgres };
        let mut changed = 0;
        while let Some(power) = rows.len().checked_ilog2() {
            let power = (power as usize).min(statements.len() - 1);
            let statement = rows[..1 << power].iter().fold(sqlx::query(AssertSqlSafe(statements[power].clone())), bind);
            changed += statement.execute(&mut *connection).await?.rows_affected();
            rows = &rows[1 << power..];
        }
        Ok(changed)
    }
}

/// For a `TEXT` column. JSON spells a NUL out, which PostgreSQL would not take.
pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}
