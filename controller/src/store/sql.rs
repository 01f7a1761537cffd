//! Statements whose shape is known only at run time. Values are bound, never spliced.

use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::{Query, QueryAs};
use sqlx::{Any, Arguments, AssertSqlSafe, Encode, FromRow, Type};

#[derive(Default)]
pub struct Bindings(AnyArguments);

impl Bindings {
    /// Binds a value, and returns its placeholder.
    pub fn place(&mut self, value: impl Encode<'static, Any> + Type<Any>) -> String {
        self.0.add(value).expect("plain values encode");
        format!("${}", self.0.len())
    }

    pub fn query(self, sql: String) -> Query<'static, Any, AnyArguments> {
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

/// For a `TEXT` column. JSON spells a NUL out, which PostgreSQL would not take.
pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}
