//! Keeping the ledger and the tallies. They are counted from the stored rows, so a repeat never counts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use gatec_fleet::events::Outcome;
use gatec_gate::event::{Body, SessionEnd};
use sqlx::{Any, AnyConnection, AnyPool, AssertSqlSafe, Transaction};

use super::sql::{Bulk, Statement};

/// In seconds, from the finest.
pub const GRAINS: [i64; 3] = [60, 3600, 86_400];
pub const ALL_NAMESPACES: &str = "*";

/// What an event takes up: its body, and an allowance for its other columns, indexes and tallies.
pub const SIZE: &str = "octet_length(body) + 600";

const CATCH_UP_EVENTS: i64 = 100_000;

#[derive(Clone, Copy)]
pub struct Ledger {
    pub head: i64,
    pub bytes: i64,
}

/// Events of one minute that are alike.
pub struct Group {
    minute: i64,
    namespace: String,
    pub kind: String,
    pub commitment: Option<String>,
    pub outcome: Option<Outcome>,
    pub events: i64,
    pub amount: i64,
    latest: i64,
    bytes: i64,
}

/// Starts a transaction that may change `events`. Until it ends, no other can, on any replica.
pub async fn begin(pool: &AnyPool) -> sqlx::Result<(Transaction<'static, Any>, Ledger)> {
    let mut transaction = pool.begin().await?;
    let lock = sqlx::query_as("UPDATE ledger SET head = head RETURNING head, bytes");
    let (head, bytes) = lock.fetch_one(&mut *transaction).await?;
    Ok((transaction, Ledger { head, bytes }))
}

impl Ledger {
    pub async fn save(self, connection: &mut AnyConnection) -> sqlx::Result<()> {
        let update = sqlx::query("UPDATE ledger SET head = $1, bytes = $2").bind(self.head).bind(self.bytes);
        update.execute(connection).await.map(drop)
    }
}

/// Counts the events that a crash, or a version without tallies, has left uncounted.
pub async fn catch_up(pool: &AnyPool) -> sqlx::Result<()> {
    loop {
        let (mut transaction, ledger) = begin(pool).await?;
        let next = sqlx::query_scalar("SELECT MIN(seq) FROM events WHERE seq > $1").bind(ledger.head);
        let Some(next): Option<i64> = next.fetch_one(&mut *transaction).await? else {
            return transaction.rollback().await;
        };
        tracing::info!(from = next, "counting events that are not in the tallies yet");
        count(&mut transaction, ledger, next + CATCH_UP_EVENTS).await?;
        transaction.commit().await?;
    }
}

/// Adds the events after the ledger's head, as far as the `seq` of `last`.
pub async fn count(connection: &mut AnyConnection, mut ledger: Ledger, last: i64) -> sqlx::Result<Vec<Group>> {
    let select = format!(
        "SELECT time / 60000000, namespace, type, commitment, outcome,
            COUNT(*), CAST(COALESCE(SUM(amount), 0) AS BIGINT), MAX(seq), CAST(SUM({SIZE}) AS BIGINT)
        FROM events WHERE seq > $1 AND seq <= $2 GROUP BY 1, 2, 3, 4, 5"
    );
    let rows = sqlx::query_as(AssertSqlSafe(select)).bind(ledger.head).bind(last).fetch_all(&mut *connection).await?;
    let group = |(minute, namespace, kind, commitment, outcome, events, amount, latest, bytes): (
        _,
        _,
        _,
        _,
        Option<String>,
        _,
        _,
        _,
        _,
    )| {
        let outcome = Outcome::ALL.into_iter().find(|known| Some(known.name()) == outcome.as_deref());
        Group { minute, namespace, kind, commitment, outcome, events, amount, latest, bytes }
    };
    let groups = Vec::from_iter(rows.into_iter().map(group));
    for name in BTreeSet::from_iter(groups.iter().map(|group| &group.namespace)) {
        let insert = sqlx::query("INSERT INTO namespaces (name) VALUES ($1) ON CONFLICT (name) DO NOTHING");
        insert.bind(name).execute(&mut *connection).await?;
    }
    ADD.run(connection, &Vec::from_iter(spread(&groups)), bind).await?;
    for group in &groups {
        ledger = Ledger { head: ledger.head.max(group.latest), bytes: ledger.bytes + group.bytes };
    }
    ledger.save(connection).await?;
    Ok(groups)
}

/// A row's `breakdown`, `scope`, `grain`, `start` and `item`.
type Key<'a> = (&'static str, &'a str, i64, i64, &'a str);

#[derive(Default)]
struct Increase {
    /// In the order of [`Outcome::ALL`].
    outcomes: [i64; 4],
    allowed: i64,
    latest: i64,
}

fn spread(groups: &[Group]) -> BTreeMap<Key<'_>, Increase> {
    let mut rows = BTreeMap::<Key, Increase>::new();
    for group in groups.iter().filter(|group| group.outcome.is_some() || group.kind == SessionEnd::TYPE) {
        let (namespace, commitment) =
            (group.outcome.and(Some(&*group.namespace)), group.outcome.and(group.commitment.as_deref()));
        let views = [
            ("total", ALL_NAMESPACES, Some("")),
            ("total", &group.namespace, Some("")),
            ("commitment", ALL_NAMESPACES, commitment),
            ("commitment", &group.namespace, commitment),
            ("namespace", ALL_NAMESPACES, namespace),
        ];
        for (breakdown, scope, item) in views {
            let Some(item) = item else { continue };
            for grain in GRAINS {
                let start = (group.minute * 60).div_euclid(grain) * grain;
                let row = rows.entry((breakdown, scope, grain, start, item)).or_default();
                match group.outcome {
                    Some(outcome) => row.outcomes[outcome as usize] += group.events,
                    None => row.allowed += group.amount,
                }
                row.latest = row.latest.max(group.latest);
            }
        }
    }
    rows
}

static ADD: LazyLock<Bulk> = LazyLock::new(|| {
    let (key, counts) =
        (["breakdown", "scope", "grain", "start", "item"], ["block", "ask", "warn", "observed", "allowed"]);
    let sums = counts.map(|column| format!("{column} = tallies.{column} + excluded.{column}")).join(",");
    let update = format!("({}) DO UPDATE SET {sums}, latest = excluded.latest", key.join(","));
    Bulk::new("tallies", &[&key[..], &counts, &["latest"]].concat(), &update)
});

fn bind(add: Statement, ((breakdown, scope, grain, start, item), increase): &(Key, Increase)) -> Statement {
    let add = add.bind(*breakdown).bind(*scope).bind(grain).bind(start).bind(*item);
    increase.outcomes.iter().chain([&increase.allowed, &increase.latest]).fold(add, Statement::bind)
}
