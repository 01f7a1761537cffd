//! The table of who runs what.

use std::time::Duration;

use futures_util::TryStreamExt;
use gatec_fleet::agents::{AgentState, REPORT_INTERVAL, SILENCE};
use gatec_fleet::events::Sender;
use jiff::Timestamp;
use sqlx::AssertSqlSafe;

use super::sql::{Bindings, json, tuples};
use super::{Error, Store};

const COLUMNS: [&str; 8] = ["id", "namespace", "account", "pod_uid", "seen", "too_old", "sender", "report"];
const ROWS_PER_STATEMENT: usize = 16;

/// Starts the id of an agent that has none of its own, which lasts for one connection.
pub const UNNAMED: &str = "feed-";

/// What a pod has met is evidence for a rollout, even when the pod has finished.
const KEEP_GONE_PODS: Duration = Duration::from_hours(1);
const KEEP_SILENT: Duration = Duration::from_hours(24);
/// Whoever holds a token that names no pod can make up any number of agents. The newest are kept.
const MAX_PER_ACCOUNT: usize = 1000;
const MAX_STANDALONE: usize = 100_000;

impl Store {
    /// The agents of one namespace, or of all, one at a time.
    pub async fn each_agent(&self, namespace: Option<&str>, take: impl FnMut(AgentState)) -> Result<(), Error> {
        let mut bindings = Bindings::default();
        let filter = namespace.map(|name| format!("WHERE namespace = {}", bindings.place(name.to_owned())));
        self.read_agents(&filter.unwrap_or_default(), bindings, take).await
    }

    /// Without those whose token is bound to no pod: any number of agents can share it, so it proves nothing of pods.
    pub async fn pods(&self, namespace: Option<&str>) -> Result<Vec<AgentState>, Error> {
        let mut pods = Vec::new();
        self.each_agent(namespace, |agent| pods.extend(agent.sender.pod_uid.is_some().then_some(agent))).await?;
        Ok(pods)
    }

    /// `ids` is not empty.
    pub async fn agents_with_ids(&self, ids: &[&str]) -> Result<Vec<AgentState>, Error> {
        let (mut bindings, mut agents) = (Bindings::default(), Vec::new());
        let ids = Vec::from_iter(ids.iter().map(|id| bindings.place(id.to_string()))).join(",");
        self.read_agents(&format!("WHERE id IN ({ids})"), bindings, |agent| agents.push(agent)).await?;
        Ok(agents)
    }

    /// A row that this version cannot read is left out.
    async fn read_agents(
        &self,
        filter: &str,
        bindings: Bindings,
        mut take: impl FnMut(AgentState),
    ) -> Result<(), Error> {
        let read = |(id, seen, too_old, sender, report): (String, i64, i64, String, String)| {
            let (sender, report) = (serde_json::from_str(&sender).ok()?, serde_json::from_str(&report).ok()?);
            let last_seen = Timestamp::from_microsecond(seen).ok()?;
            Some(AgentState { id, sender, report, too_old: too_old != 0, last_seen })
        };
        let query = bindings.query_as(format!("SELECT id, seen, too_old, sender, report FROM agents {filter}"));
        let mut rows = query.fetch(&self.pool);
        while let Some(row) = rows.try_next().await? {
            read(row).into_iter().for_each(&mut take);
        }
        Ok(())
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

    /// A pod that is silent stays for as long as it exists.
    pub async fn forget_agents(&self, is_gone: impl Fn(&Sender) -> bool, now: Timestamp) -> Result<(), Error> {
        let ago = |duration: Duration| (now - duration).as_microsecond();
        let query = sqlx::query_as("SELECT id, sender FROM agents WHERE pod_uid IS NOT NULL AND seen < $1");
        let unheard: Vec<(String, String)> = query.bind(ago(KEEP_GONE_PODS)).fetch_all(&self.pool).await?;
        let gone = unheard.into_iter().filter(|(_, sender)| serde_json::from_str(sender).is_ok_and(|it| is_gone(&it)));
        let gone = Vec::from_iter(gone);
        for gone in gone.chunks(256) {
            let mut bindings = Bindings::default();
            let ids = Vec::from_iter(gone.iter().map(|(id, _)| bindings.place(id.clone()))).join(",");
            bindings.query(format!("DELETE FROM agents WHERE id IN ({ids})")).execute(&self.pool).await?;
        }
        let sql = format!(
            "DELETE FROM agents WHERE id IN (SELECT id FROM (
                SELECT id, namespace, seen, ROW_NUMBER() OVER (PARTITION BY account ORDER BY seen DESC) AS place
                FROM agents WHERE pod_uid IS NULL
             ) AS ranked WHERE seen < $1 OR (id LIKE '{UNNAMED}%' AND seen < $2)
                OR place > CASE namespace WHEN '' THEN {MAX_STANDALONE} ELSE {MAX_PER_ACCOUNT} END)"
        );
        sqlx::query(AssertSqlSafe(sql)).bind(ago(KEEP_SILENT)).bind(ago(SILENCE)).execute(&self.pool).await?;
        Ok(())
    }
}

fn upsert(rows: usize) -> String {
    let (columns, tuples, recent) = (COLUMNS.join(","), tuples(rows, COLUMNS.len()), REPORT_INTERVAL.as_micros() / 4);
    format!(
        "INSERT INTO agents ({columns}) VALUES {tuples} ON CONFLICT (id) DO UPDATE
         SET seen = excluded.seen, too_old = excluded.too_old, report = excluded.report
         WHERE excluded.seen >= agents.seen AND (excluded.seen > agents.seen + {recent}
            OR excluded.report <> agents.report OR excluded.too_old <> agents.too_old)"
    )
}

#[cfg(test)]
mod tests {
    use gatec_fleet::agents::Report;

    use super::*;
    use crate::store::testing::{Database, on_both_engines};

    on_both_engines!(a_row_is_written_when_it_changes_or_ages, agents_that_are_gone_are_forgotten);

    fn agent(id: &str, version: &str, second: i64) -> AgentState {
        let pod_uid = id.starts_with("pod").then(|| id.into());
        let sender = Sender { user: "u".into(), namespace: Some("n".into()), pod_uid, ..Sender::default() };
        let report = Report { version: Some(version.into()), ..Report::default() };
        AgentState { id: id.into(), sender, report, too_old: false, last_seen: Timestamp::from_second(second).unwrap() }
    }

    async fn count(store: &Store) -> usize {
        let mut count = 0;
        store.each_agent(None, |_| count += 1).await.unwrap();
        count
    }

    async fn a_row_is_written_when_it_changes_or_ages(database: &Database) {
        let (store, _tasks) = database.open().await;
        for (sent, kept) in [
            (("1\0", 100), ("1\0", 100)),
            (("1\0", 101), ("1\0", 100)),
            (("2", 102), ("2", 102)),
            (("late", 90), ("2", 102)),
            (("2", 162), ("2", 162)),
        ] {
            store.record_agents(&[&agent("pod", sent.0, sent.1)]).await.unwrap();
            assert_eq!(store.pods(Some("n")).await.unwrap(), [agent("pod", kept.0, kept.1)]);
        }
        assert_eq!(store.pods(Some("other")).await.unwrap(), []);
    }

    async fn agents_that_are_gone_are_forgotten(database: &Database) {
        let (store, _tasks) = database.open().await;
        let agents = ["pod-gone", "pod-cut-off", "laptop", "feed-1"].map(|id| agent(id, "1", 0));
        store.record_agents(&agents.each_ref()).await.unwrap();
        for (second, left) in [(100, 4), (200, 3), (4000, 2), (90_000, 1)] {
            let is_gone = |sender: &Sender| sender.agent_id() == Some("pod-gone");
            store.forget_agents(is_gone, Timestamp::from_second(second).unwrap()).await.unwrap();
            assert_eq!(count(&store).await, left, "at {second} s");
        }
        let crowd = Vec::from_iter((0..MAX_PER_ACCOUNT + 5).map(|number| agent(&number.to_string(), "1", 0)));
        store.record_agents(&Vec::from_iter(&crowd)).await.unwrap();
        store.forget_agents(|_| false, Timestamp::UNIX_EPOCH).await.unwrap();
        assert_eq!(count(&store).await, MAX_PER_ACCOUNT + 1);
    }
}
