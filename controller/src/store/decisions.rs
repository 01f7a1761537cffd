//! The audited sessions that wait for a person, and the decisions on their way to them.

use std::time::Duration;

use gatec_fleet::audit::{Decision, Standing};
use gatec_fleet::decisions::{Item, Underway};
use gatec_fleet::events::Sender;
use gatec_gate::event::{Body, Event};
use jiff::Timestamp;
use serde::Deserialize;
use sqlx::{AnyConnection, AssertSqlSafe};

use super::sql::{Bindings, json};
use super::{Error, Row, Store};

/// A decision that has not reached its agent by then is withdrawn.
const DELIVERY: Duration = Duration::from_hours(24);
/// An agent forgets a session after as long.
const KEEP_SESSIONS: Duration = Duration::from_hours(30 * 24);
/// Where more agents than this name their sessions alike, a decision has to name its sender.
const MAX_NAMESAKES: usize = 32;

/// Runs in the transaction that stores the events. One that is sent again, or late, changes nothing.
pub(super) async fn note_audits(connection: &mut AnyConnection, rows: &[Row]) -> sqlx::Result<()> {
    for item in rows.iter().filter(|row| row.kind == Standing::TYPE).filter_map(item) {
        // Nothing could be delivered to a sender with no identity.
        let Some(agent) = item.sender.agent_id() else { continue };
        let urgency: i64 = if item.paused.is_some() { 2 } else { item.pending.is_some().into() };
        let sql = "INSERT INTO audits (session, agent, namespace, revision, time, urgency, item)
            VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (session, agent) DO UPDATE
            SET revision = excluded.revision, time = excluded.time, urgency = excluded.urgency, item = excluded.item
            WHERE excluded.revision > audits.revision";
        let query = sqlx::query(sql).bind(key(&item.harness, &item.session)).bind(agent);
        let query = query.bind(item.sender.namespace.as_deref().unwrap_or_default()).bind(item.revision.cast_signed());
        query.bind(item.time.as_microsecond()).bind(urgency).bind(json(&item)).execute(&mut *connection).await?;
    }
    Ok(())
}

fn item(row: &Row) -> Option<Item> {
    let event: Event = serde_json::from_str(&row.body).ok()?;
    let (Standing { revision, paused, pending, .. }, sender) = (event.body()?, event.fields.get("sender")?);
    let (sender, time) = (Sender::deserialize(sender).ok()?, Timestamp::from_microsecond(row.time).ok()?);
    let (harness, session) = (event.harness?, event.session?);
    Some(Item { harness, session, sender, time, revision, paused, pending, can_decide: false, decision: None })
}

fn key(harness: &str, session: &str) -> String {
    blake3::hash(json(&(harness, session)).as_bytes()).to_string()
}

fn ago(duration: Duration) -> i64 {
    (Timestamp::now() - duration).as_microsecond()
}

impl Store {
    /// A page of the sessions that wait, and how many there are.
    pub async fn inbox(&self, namespace: Option<&str>, limit: usize, skip: u32) -> Result<(Vec<Item>, u64), Error> {
        let filter = || {
            let mut bindings = Bindings::default();
            let within = namespace.map(|name| format!("AND namespace = {}", bindings.place(name.to_owned())));
            (bindings, format!("WHERE urgency > 0 {}", within.unwrap_or_default()))
        };
        let (bindings, waiting) = filter();
        let (total,): (i64,) =
            bindings.query_as(format!("SELECT COUNT(*) FROM audits {waiting}")).fetch_one(&self.pool).await?;
        let sql = format!(
            "SELECT a.item, d.body, d.time FROM audits a LEFT JOIN decisions d ON d.session = a.session
                AND d.agent = a.agent AND (d.state = 'waiting' OR (d.state = 'delivered' AND d.revision = a.revision))
             {waiting} ORDER BY a.urgency DESC, a.time, a.session, a.agent LIMIT {limit} OFFSET {skip}"
        );
        let rows: Vec<(String, Option<String>, Option<i64>)> = filter().0.query_as(sql).fetch_all(&self.pool).await?;
        let read = |(item, decision, time): (String, Option<String>, Option<i64>)| {
            let decision = decision.zip(time).and_then(|(body, time)| {
                let Decision { action, by, .. } = serde_json::from_str(&body).ok()?;
                Some(Underway { action, by, time: Timestamp::from_microsecond(time).ok()? })
            });
            Some(Item { decision, ..serde_json::from_str(&item).ok()? })
        };
        Ok((rows.into_iter().filter_map(read).collect(), total.cast_unsigned()))
    }

    /// Up to [`MAX_NAMESAKES`] of the sessions with this name, waiting or not.
    pub async fn audited(&self, harness: &str, session: &str, agent: Option<&str>) -> Result<Vec<Item>, Error> {
        let mut bindings = Bindings::default();
        let session = bindings.place(key(harness, session));
        let of_agent = agent.map(|id| format!("AND agent = {}", bindings.place(id.replace('\0', "?"))));
        let of_agent = of_agent.unwrap_or_default();
        let sql = format!("SELECT item FROM audits WHERE session = {session} {of_agent} LIMIT {MAX_NAMESAKES}");
        let rows: Vec<(String,)> = bindings.query_as(sql).fetch_all(&self.pool).await?;
        Ok(rows.iter().filter_map(|(item,)| serde_json::from_str(item).ok()).collect())
    }

    /// `false` if this standing has been answered, or another decision is still on its way. The table's keys decide
    /// that, so two replicas cannot both take one.
    pub async fn decide(&self, item: &Item, decision: &Decision) -> Result<bool, Error> {
        let sql = "INSERT INTO decisions (id, session, agent, revision, time, state, body)
            VALUES ($1, $2, $3, $4, $5, 'waiting', $6) ON CONFLICT DO NOTHING";
        let query = sqlx::query(sql).bind(&decision.id).bind(key(&item.harness, &item.session));
        let query = query.bind(item.sender.agent_id()).bind(item.revision.cast_signed()).bind(ago(Duration::ZERO));
        Ok(query.bind(json(decision)).execute(&self.pool).await?.rows_affected() == 1)
    }

    /// Each with its agent, from the oldest.
    pub async fn undelivered(&self) -> Result<Vec<(String, Decision)>, Error> {
        let query = sqlx::query_as("SELECT agent, body FROM decisions WHERE state = 'waiting' ORDER BY time");
        let rows: Vec<(String, String)> = query.fetch_all(&self.pool).await?;
        Ok(rows.into_iter().filter_map(|(agent, body)| Some((agent, serde_json::from_str(&body).ok()?))).collect())
    }

    /// Only the agent that a decision is for can acknowledge it.
    pub async fn acknowledge(&self, id: &str, agent: &str) -> Result<(), Error> {
        let query = sqlx::query("UPDATE decisions SET state = 'delivered' WHERE id = $1 AND agent = $2");
        Ok(query.bind(id.replace('\0', "?")).bind(agent).execute(&self.pool).await.map(drop)?)
    }

    /// Takes the sessions of senders that are gone out of the inbox. A replica whose watch lags can be wrong about that,
    /// so it only negates their urgency, which [`Store::review_audits`] undoes.
    pub async fn sweep_audits(&self, is_gone: impl Fn(&Sender) -> bool, settled: Timestamp) -> Result<(), Error> {
        self.negate("urgency > 0", "MAX(time) < $1", settled.as_microsecond(), is_gone).await?;
        // Its negated time stands in for the revision, which can then be answered anew.
        let lapse = "UPDATE decisions SET state = 'lapsed', revision = -time WHERE state = 'waiting' AND time < $1";
        sqlx::query(lapse).bind(ago(DELIVERY)).execute(&self.pool).await?;
        Ok(())
    }

    async fn negate(
        &self,
        rows: &str,
        agents: &str,
        time: i64,
        applies: impl Fn(&Sender) -> bool,
    ) -> Result<(), Error> {
        let sql = format!("SELECT MIN(item) FROM audits WHERE {rows} GROUP BY agent HAVING {agents}");
        let items: Vec<(String,)> = sqlx::query_as(AssertSqlSafe(sql)).bind(time).fetch_all(&self.pool).await?;
        let senders = items.iter().filter_map(|(item,)| serde_json::from_str(item).ok()).map(|item: Item| item.sender);
        for sender in Vec::from_iter(senders.filter(applies)) {
            let sql = format!("UPDATE audits SET urgency = -urgency WHERE {rows} AND agent = $1");
            sqlx::query(AssertSqlSafe(sql)).bind(sender.agent_id()).execute(&self.pool).await?;
        }
        Ok(())
    }

    /// Brings back the sessions of senders that are there after all, and lets go of what is old.
    pub async fn review_audits(&self, is_gone: impl Fn(&Sender) -> bool) -> Result<(), Error> {
        self.negate("urgency < 0", "MAX(time) > $1", ago(DELIVERY), |sender| !is_gone(sender)).await?;
        sqlx::query("DELETE FROM audits WHERE time < $1").bind(ago(KEEP_SESSIONS)).execute(&self.pool).await?;
        Ok(())
    }

    /// Deletes what is older than `horizon`, except a session that waits for a person and a decision on its way.
    pub(super) async fn forget_settled(&self, horizon: i64) -> Result<(), Error> {
        // For a while, a standing still keeps out an older one that is sent again.
        let audits = sqlx::query("DELETE FROM audits WHERE urgency <= 0 AND time < $1");
        audits.bind(horizon.saturating_sub(DELIVERY.as_micros() as i64)).execute(&self.pool).await?;
        let decisions = sqlx::query("DELETE FROM decisions WHERE state <> 'waiting' AND time < $1");
        Ok(decisions.bind(horizon).execute(&self.pool).await.map(drop)?)
    }
}

#[cfg(test)]
mod tests {
    use gatec_fleet::audit::Action;
    use serde_json::json;

    use super::*;
    use crate::store::Retention;
    use crate::store::testing::{Database, on_both_engines};

    on_both_engines!(a_standing_is_answered_once_and_only_its_agent_acknowledges, retention_takes_what_is_settled);

    async fn report(store: &Store, pod: &str, revision: u64, paused: Option<&str>) {
        let event = json!({
            "v": 1, "id": format!("{pod}{revision}"), "type": "audit", "time": Timestamp::now(),
            "harness": "claude", "session": "s", "change": "paused", "revision": revision, "paused": paused,
        });
        let sender = Sender { namespace: Some(pod.into()), pod_uid: Some(pod.into()), ..Sender::default() };
        store.insert(vec![Row::new(event.to_string().as_bytes(), &sender, Timestamp::now()).unwrap()]).await.unwrap();
    }

    fn resume(id: &str) -> Decision {
        serde_json::from_value(json!({"id": id, "harness": "claude", "session": "s", "action": "resume", "by": "me"}))
            .unwrap()
    }

    async fn a_standing_is_answered_once_and_only_its_agent_acknowledges(database: &Database) {
        let ((store, _tasks), (replica, _more)) = (database.open().await, database.open().await);
        let inbox = async |namespace| store.inbox(namespace, 10, 0).await.unwrap();
        for (pod, revision, paused) in [("a", 2, Some("manual")), ("a", 1, None), ("b", 1, Some("manual"))] {
            report(&store, pod, revision, paused).await;
        }
        assert_eq!((inbox(None).await.1, store.audited("claude", "s", None).await.unwrap().len()), (2, 2));
        let item = inbox(Some("a")).await.0.remove(0);
        assert!(store.decide(&item, &resume("first")).await.unwrap());
        assert!(!replica.decide(&item, &resume("second")).await.unwrap());
        assert_eq!(inbox(Some("a")).await.0[0].decision.as_ref().unwrap().action, Action::Resume);

        store.acknowledge("first", "b").await.unwrap();
        assert_eq!(replica.undelivered().await.unwrap(), [("a".into(), resume("first"))]);
        store.acknowledge("first", "a").await.unwrap();
        assert!(replica.undelivered().await.unwrap().is_empty());
        assert!(!replica.decide(&item, &resume("third")).await.unwrap());

        report(&store, "a", 3, Some("manual")).await;
        let item = inbox(Some("a")).await.0.remove(0);
        assert!(item.decision.is_none() && store.decide(&item, &resume("fourth")).await.unwrap());
        store.sweep_audits(|sender| sender.agent_id() == Some("b"), Timestamp::MAX).await.unwrap();
        assert_eq!(Vec::from_iter(inbox(None).await.0.iter().map(|item| item.revision)), [3]);
        store.review_audits(|_| false).await.unwrap();
        assert_eq!(inbox(None).await.1, 2, "its pod was there after all");
    }

    async fn retention_takes_what_is_settled(database: &Database) {
        let (store, _tasks) = database.open().await;
        for pod in ["settled", "waiting"] {
            report(&store, pod, 1, Some("manual")).await;
            store.decide(&store.inbox(Some(pod), 1, 0).await.unwrap().0[0], &resume(pod)).await.unwrap();
        }
        store.acknowledge("settled", "settled").await.unwrap();
        report(&store, "settled", 2, None).await;
        let hours = jiff::SignedDuration::from_hours;
        let by_age = Retention { retain_for: Some(hours(10)), retain_size: None };
        let by_size = Retention { retain_for: None, retain_size: Some(1 << 30) };
        for (retention, later, left) in [
            (Retention::default(), 99_000, (2, 2)),
            (by_size, 99_000, (2, 2)),
            (by_age, 9, (2, 2)),
            (by_age, 11, (2, 1)),
            (by_age, 35, (1, 1)),
        ] {
            retention.expire_decisions(&store, Timestamp::now() + hours(later)).await.unwrap();
            let count = sqlx::query_as("SELECT (SELECT COUNT(*) FROM audits), (SELECT COUNT(*) FROM decisions)");
            let found: (i64, i64) = count.fetch_one(&store.pool).await.unwrap();
            assert_eq!(found, left, "after {later} h");
        }
    }
}
