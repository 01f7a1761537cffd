//! The table of who runs what.

use futures_util::TryStreamExt;
use gatec_fleet::agents::{AgentState, REPORT_INTERVAL};
use jiff::Timestamp;
use sqlx::AssertSqlSafe;

use super::{Error, Store};

const COLUMNS: [&str; 8] = ["id", "namespace", "account", "pod_uid", "seen", "too_old", "sender", "report"];
const ROWS_PER_STATEMENT: usize = 64;

impl Store {
    /// The agents of one namespace, or of all. A row that this version cannot read is left out.
    pub async fn agents(&self, namespace: Option<&str>) -> Result<Vec<AgentState>, Error> {
        let filter = if namespace.is_some() { "WHERE namespace = $1" } else { "" };
        let sql = format!("SELECT id, seen, too_old, sender, report FROM agents {filter}");
        let mut query = sqlx::query_as::<_, (String, i64, i64, String, String)>(AssertSqlSafe(sql));
        if let Some(namespace) = namespace {
            query = query.bind(namespace);
        }
        let read = |(id, seen, too_old, sender, report): (String, i64, i64, String, String)| {
            let (sender, report) = (serde_json::from_str(&sender).ok()?, serde_json::from_str(&report).ok()?);
            let last_seen = Timestamp::from_microsecond(seen).ok()?;
            Some(AgentState { id, sender, report, too_old: too_old != 0, last_seen })
        };
        Ok(query.fetch(&self.pool).try_filter_map(|row| std::future::ready(Ok(read(row)))).try_collect().await?)
    }

    /// `agents` are in order of `id`, so that two replicas cannot deadlock. A row is left alone if it is newer, or if it
    /// says the same and is recent.
    pub async fn record_agents(&self, agents: &[&AgentState]) -> Result<(), Error> {
        let mut transaction = self.pool.begin().await?;
        for agents in agents.chunks(ROWS_PER_STATEMENT) {
            let mut query = sqlx::query(AssertSqlSafe(upsert(agents.len())));
            for AgentState { id, sender, report, too_old, last_seen } in agents {
                query = query.bind(id).bind(sender.namespace.as_deref().unwrap_or_default()).bind(&sender.user);
                query = query.bind(&sender.pod_uid).bind(last_seen.as_microsecond()).bind(i64::from(*too_old));
                query = query.bind(json(sender)).bind(json(report));
            }
            query.execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }
}

fn upsert(rows: usize) -> String {
    let places: Vec<_> = (1..=rows * COLUMNS.len()).map(|number| format!("${number}")).collect();
    let tuples: Vec<_> = places.chunks(COLUMNS.len()).map(|tuple| tuple.join(",")).collect();
    let (columns, tuples, recent) = (COLUMNS.join(","), tuples.join("),("), REPORT_INTERVAL.as_micros() / 4);
    format!(
        "INSERT INTO agents ({columns}) VALUES ({tuples}) ON CONFLICT (id) DO UPDATE
         SET seen = excluded.seen, too_old = excluded.too_old, report = excluded.report
         WHERE excluded.seen >= agents.seen AND (excluded.seen > agents.seen + {recent}
            OR excluded.report <> agents.report OR excluded.too_old <> agents.too_old)"
    )
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("it is plain data")
}
