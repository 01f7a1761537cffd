use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;

use gatec_fleet::events::{Order, Outcome, Query, Sender};
use gatec_fleet::stats::{Counts, StatsQuery};
use gatec_gate::event::Event;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use sqlx::{Executor, Row as _};
use tempfile::TempDir;

use super::testing::{Database, on_both_engines};
use super::*;

on_both_engines!(
    pages_and_tails_hold_just_the_matching_events_once,
    stats_agree_with_the_events_and_count_no_repeat,
    a_list_leaves_later_events_to_the_tail,
    a_repeat_is_dropped_within_its_namespace_also_after_reopening,
    a_write_that_fails_is_not_acknowledged_and_the_next_can_succeed,
    odd_text_is_stored_and_found,
    retention_deletes_the_oldest_and_by_default_nothing,
    an_output_keeps_its_place,
    a_page_of_one_namespace_shows_nothing_of_anothers_events,
);

const TEXTS: [&str; 5] = ["git PUSH -f", "100% of a_b!", r#"say "hi" \n"#, "naïve\tline", "summary"];
const DAYS: i64 = 4 * 86_400;

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn row(namespace: &str, event: Value) -> Row {
    let sender =
        Sender { namespace: Some(namespace.into()), pod: Some(format!("{namespace}-pod")), ..Sender::default() };
    Row::new(event.to_string().as_bytes(), &sender, Timestamp::now()).unwrap()
}

fn plain(namespace: &str, id: i64) -> Row {
    let (id, time) = (id.to_string(), at(id * 60));
    row(namespace, json!({"v": 1, "id": id, "type": "contradiction", "time": time, "outcome": "block"}))
}

/// The same each time. Many share their time.
fn random_rows() -> Vec<Row> {
    let mut rng = fastrand::Rng::with_seed(1);
    let random = |id: i32| {
        let time = at(if rng.bool() { rng.i64(0..DAYS) } else { rng.i64(0..4) * 86_400 });
        let mut pick = |choices: &[&'static str]| choices[rng.usize(..choices.len())];
        let event = json!({
            "v": 1, "id": id.to_string(), "type": pick(&["contradiction", "contradiction", "session-end"]), "time": time,
            "session": pick(&["s", "t"]), "commitmentId": pick(&["c", "d", "e"]), "statement": "Never.", "allowed": id,
            "outcome": pick(&["block", "ask", "warn", "allow"]), "mode": pick(&["enforce", "enforce", "observe"]),
            "action": {"summary": pick(&TEXTS)},
        });
        row(pick(&["a", "a", "b"]), event)
    };
    (0..300).map(random).collect()
}

fn events_of(rows: &[Row]) -> Vec<Event> {
    rows.iter().map(|row| serde_json::from_str(&row.body).unwrap()).collect()
}

fn random_query(rng: &mut fastrand::Rng) -> Query {
    let choices = json!({
        "namespace": ["a", "b", "' OR ''='"], "pod": ["a-pod"], "id": ["7"], "type": ["contradiction", "session-end"],
        "session": ["s"], "commitment": ["c", "d"], "outcome": ["block", "observed"], "order": ["oldest"],
        "q": ["push -F", "%", "a_b!", "g_t", "\"hi\" \\n", "ïve\tl", "summary", "commitmentId", ""],
        "since": [at(86_400), at(1000)], "until": [at(3 * 86_400)], "limit": [1, 7, 7, 40],
    });
    let mut choose = |(key, values): (&String, &Value)| {
        let odds = if matches!(key.as_str(), "order" | "limit" | "q") {
            2
        } else if key == "id" {
            20
        } else {
            5
        };
        (rng.u8(..odds) == 0).then(|| (key.clone(), rng.choice(values.as_array().unwrap()).unwrap().clone()))
    };
    serde_json::from_value(choices.as_object().unwrap().iter().filter_map(&mut choose).collect()).unwrap()
}

fn id_of(body: &str) -> String {
    serde_json::from_str::<Event>(body).unwrap().id
}

async fn listed(store: &Store, mut query: Query) -> Vec<String> {
    let mut ids = Vec::new();
    loop {
        let page = store.list(&query).await.unwrap();
        assert!(page.events.len() <= query.limit.unwrap_or(100));
        ids.extend(page.events.iter().map(|event| id_of(event.get())));
        query.cursor = page.next;
        if query.cursor.is_none() {
            return ids;
        }
    }
}

async fn tailed(store: &Store, query: &Query, after: &mut i64) -> Vec<String> {
    let mut ids = Vec::new();
    loop {
        let tail = store.tail(query, *after, 9).await.unwrap();
        ids.extend(tail.events.iter().map(|(_, body)| id_of(body)));
        *after = tail.end;
        if !tail.has_more {
            return ids;
        }
    }
}

async fn blocks(store: &Store) -> i64 {
    let query = StatsQuery { since: Some(at(0)), until: Some(at(DAYS)), bucket: Some(3600), namespace: None };
    store.stats(&query).await.unwrap().buckets.iter().map(|bucket| bucket.counts.block).sum()
}

async fn pages_and_tails_hold_just_the_matching_events_once(database: &Database) {
    let (store, _tasks) = database.open().await;
    let events = events_of(&random_rows());
    store.insert(random_rows()).await.unwrap();
    let (mut rng, mut found) = (fastrand::Rng::with_seed(2), 0);
    for _ in 0..80 {
        let query = random_query(&mut rng);
        let mut expected = Vec::from_iter(events.iter().filter(|event| query.matches(event)));
        let ids = |events: &[&Event]| Vec::from_iter(events.iter().map(|event| event.id.clone()));
        assert_eq!(tailed(&store, &query, &mut 0).await, ids(&expected), "{query:?}");
        expected.sort_by_key(|event| event.time);
        if query.order == Order::Newest {
            expected.reverse();
        }
        assert_eq!(listed(&store, query.clone()).await, ids(&expected), "{query:?}");
        found += expected.len();
    }
    assert!(found > 2000, "{found}");
    let page = store.list(&Query { q: Some("nowhere".into()), ..Query::default() }).await.unwrap();
    assert!(page.events.is_empty() && page.next.is_some() && page.searched_to.is_some(), "one page searched it all");
}

async fn stats_agree_with_the_events_and_count_no_repeat(database: &Database) {
    let (store, _tasks) = database.open().await;
    let events = events_of(&random_rows());
    for count in [1, 100, 300, 300] {
        store.insert(random_rows().into_iter().take(count).collect()).await.unwrap();
    }
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..30 {
        let since = rng.i64(-100..DAYS);
        let (until, namespace) = (since + rng.i64(1..DAYS), rng.choice([None, None, Some("a".to_owned())]).unwrap());
        let bucket = rng.choice([None, Some(420), Some(3600), Some(86_400)]).unwrap();
        let query = StatsQuery { since: Some(at(since)), until: Some(at(until)), bucket, namespace: namespace.clone() };
        let stats = store.stats(&query).await.unwrap();
        assert!(stats.since <= at(since) && at(until) <= stats.until);
        let within = |since, until| {
            let query =
                Query { since: Some(since), until: Some(until), namespace: namespace.clone(), ..Query::default() };
            events.iter().filter(move |event| query.matches(event))
        };
        for bucket in &stats.buckets {
            let events =
                Vec::from_iter(within(bucket.time, bucket.time + SignedDuration::from_secs(stats.bucket.into())));
            let ends = events.iter().filter(|event| event.kind == "session-end");
            assert_eq!(bucket.allowed, ends.map(|event| event.fields["allowed"].as_i64().unwrap()).sum::<i64>());
            assert_eq!(bucket.counts, counts(events.into_iter()));
        }
        let by = |key: fn(&Event) -> String| {
            let all = || within(stats.since, stats.until).filter(|event| Outcome::of(event).is_some());
            let of = |name: String| (name.clone(), counts(all().filter(|event| key(event) == name)));
            BTreeMap::from_iter(BTreeSet::from_iter(all().map(key)).into_iter().map(of))
        };
        let commitments = BTreeMap::from_iter(stats.commitments.iter().map(|it| (it.id.clone(), it.counts)));
        assert_eq!(commitments, by(|event| event.text("commitmentId").unwrap().into()), "{query:?}");
        let namespaces = BTreeMap::from_iter(stats.namespaces.iter().map(|it| (it.namespace.clone(), it.counts)));
        assert_eq!(namespaces, by(|event| Sender::of(event).namespace.unwrap()), "{query:?}");
        assert!(stats.commitments.iter().all(|it| it.statement == "Never."));
        assert!(
            stats
                .commitments
                .is_sorted_by_key(|it| -(it.counts.block + it.counts.ask + it.counts.warn + it.counts.observed))
        );
    }
    assert_eq!(store.namespaces().await.unwrap(), ["a", "b"]);
}

fn counts<'a>(events: impl Iterator<Item = &'a Event>) -> Counts {
    let outcomes = Vec::from_iter(events.filter_map(Outcome::of));
    let [block, ask, warn, observed] = Outcome::ALL.map(|of| outcomes.iter().filter(|it| **it == of).count() as i64);
    Counts { block, ask, warn, observed }
}

async fn a_list_leaves_later_events_to_the_tail(database: &Database) {
    let (store, _tasks) = database.open().await;
    store.insert(vec![plain("a", 1), plain("a", 3)]).await.unwrap();
    let query = Query { order: Order::Oldest, limit: Some(1), ..Query::default() };
    let first = store.list(&query).await.unwrap();
    store.insert(vec![plain("a", 2), plain("a", 0)]).await.unwrap();
    assert_eq!(listed(&store, Query { cursor: first.next, ..query.clone() }).await, ["3"]);
    assert_eq!(tailed(&store, &Query::default(), &mut first.live.unwrap().parse().unwrap()).await, ["2", "0"]);
    assert_eq!(
        listed(&store, Query { cursor: Some("60000000.1".into()), ..query }).await,
        ["2", "3"],
        "a cursor of 0.1"
    );
}

async fn a_repeat_is_dropped_within_its_namespace_also_after_reopening(database: &Database) {
    let (store, _tasks) = database.open().await;
    assert_eq!(store.insert(vec![plain("a", 1), plain("a", 1), plain("a", 2)]).await.unwrap(), 2);
    store.close().await;
    let (store, _tasks) = database.open().await;
    let counts = tokio::join!(store.insert(vec![plain("a", 2)]), store.insert(vec![plain("b", 2), plain("a", 3)]));
    assert_eq!((counts.0.unwrap(), counts.1.unwrap(), blocks(&store).await), (0, 2, 4));
}

async fn a_write_that_fails_is_not_acknowledged_and_the_next_can_succeed(database: &Database) {
    let (store, _tasks) = database.open().await;
    store.pool.execute("CREATE UNIQUE INDEX one_of_a_type ON events (type)").await.unwrap();
    assert!(store.insert(vec![plain("a", 1), plain("a", 2), plain("a", 3)]).await.is_err());
    assert_eq!((store.insert(vec![plain("a", 1)]).await.unwrap(), blocks(&store).await), (1, 1));
}

async fn odd_text_is_stored_and_found(database: &Database) {
    let (store, _tasks) = database.open().await;
    let texts =
        ["a\0b", "\u{ffff}\u{10ffff}", "\\u0000", "'); DROP TABLE events; --", &"é".repeat(256), &"x".repeat(9000)];
    for (id, text) in texts.iter().enumerate() {
        let event = json!({
            "v": 1, "id": id.to_string(), "type": "contradiction", "time": "-000001-01-01T00:00:00Z", "outcome": "ask",
            "session": text, "commitmentId": text, "statement": text, *text: u64::MAX, "allowed": u64::MAX,
        });
        store.insert(vec![row("a", event)]).await.unwrap();
        let query = Query { q: Some(text.chars().take(100).collect()), ..Query::default() };
        let page = store.list(&query).await.unwrap();
        assert_eq!(
            Vec::from_iter(page.events.iter().map(|it| it.get().parse::<Value>().unwrap()["statement"].clone())),
            [*text]
        );
    }
}

async fn retention_deletes_the_oldest_and_by_default_nothing(database: &Database) {
    let (store, _tasks) = database.open().await;
    let left = async |retention: Retention, now| {
        while retention.step(&store, now).await.unwrap() {}
        listed(&store, Query::default()).await.len()
    };
    store.insert((100..180).map(|id| plain("a", id)).collect()).await.unwrap();
    let (between, day) = (Timestamp::now(), SignedDuration::from_hours(24));
    store.insert((180..200).map(|id| plain("a", id)).collect()).await.unwrap();
    assert_eq!(left(Retention::default(), Timestamp::MAX).await, 100);
    let by_age = Retention { retain_for: Some(day), retain_size: None };
    assert_eq!(left(by_age, between).await, 100, "age counts from arrival");
    assert_eq!((left(by_age, between + day).await, blocks(&store).await), (20, 20));

    let size = async || sqlx::query_scalar::<_, i64>("SELECT bytes FROM ledger").fetch_one(&store.pool).await.unwrap();
    let by_size = Retention { retain_for: None, retain_size: Some(size().await * 21 / 40) };
    assert_eq!(left(by_size, between).await, 10);
    assert_eq!(tailed(&store, &Query::default(), &mut 0).await[0], "190");
    assert_eq!((left(by_age, Timestamp::MAX).await, size().await, blocks(&store).await), (0, 0, 0));
    store.insert(vec![plain("a", 1)]).await.unwrap();
    assert_eq!(tailed(&store, &Query::default(), &mut 100).await, ["1"], "a `seq` is never reused");
}

async fn a_page_of_one_namespace_shows_nothing_of_anothers_events(database: &Database) {
    let (store, _tasks) = database.open().await;
    store.insert(random_rows()).await.unwrap();
    for (key, value) in [("session", "s"), ("pod", "a-pod"), ("commitment", "c"), ("outcome", "block"), ("q", "push")] {
        let page =
            store.list(&serde_json::from_value(json!({"namespace": "quiet", key: value})).unwrap()).await.unwrap();
        assert_eq!((page.events.len(), page.next, page.searched_to), (0, None, None), "{key}");
    }
}

async fn an_output_keeps_its_place(database: &Database) {
    let (store, _tasks) = database.open().await;
    store.insert(vec![plain("a", 1)]).await.unwrap();
    assert_eq!(store.output_position("out").await.unwrap(), 1);
    store.insert(vec![plain("a", 2), plain("a", 3)]).await.unwrap();
    assert!(store.hold_output("out", 1, Duration::from_secs(60)).await.unwrap());
    store.release_output("out", 2).await.unwrap();
    assert_eq!(database.open().await.0.output_position("out").await.unwrap(), 2);
}

#[tokio::test]
#[ignore = "needs PostgreSQL installed"]
async fn postgres_beyond_loopback_needs_tls_unless_the_url_says_otherwise() {
    let server = gatec_e2e::postgres::Postgres::start();
    // It leads to this machine, and is no loopback address.
    let url = server.url().replace("127.0.0.1", "0.0.0.0");
    let refusal = Store::open(&url, &mut Tasks::new()).await.err().unwrap().to_string();
    assert!(refusal.contains("does not support TLS") && refusal.contains("sslmode=disable"), "{refusal}");
    Store::open(&format!("{url}?sslmode=disable"), &mut Tasks::new()).await.unwrap();
}

#[tokio::test]
#[ignore = "needs PostgreSQL installed"]
async fn postgres_replicas_migrate_together_and_a_tail_misses_none_of_their_events() {
    let database = Database::Postgres(gatec_e2e::postgres::Postgres::start());
    let replicas = futures_util::future::join_all((0..4).map(|_| database.open())).await;
    // Batches of very different sizes would commit out of order, and each overlaps the next replica's.
    let write = |((store, _), replica): (&(Store, Tasks), i64)| {
        let store = store.clone();
        tokio::spawn(async move {
            let mut stored = 0;
            for round in 0..8 {
                let ids = (0..1 << (2 * replica)).chain([99 - replica]).map(|id| round * 100 + id);
                stored += store.insert(ids.map(|id| plain("a", id)).collect()).await.unwrap();
            }
            stored
        })
    };
    let writers = Vec::from_iter(replicas.iter().zip(0..).map(write));
    let (reader, mut after, mut seen) = (&replicas[0].0, 0, Vec::new());
    while !writers.iter().all(|writer| writer.is_finished()) {
        seen.extend(tailed(reader, &Query::default(), &mut after).await);
    }
    seen.extend(tailed(reader, &Query::default(), &mut after).await);
    let stored: u64 = futures_util::future::try_join_all(writers).await.unwrap().into_iter().sum();
    assert_eq!((stored, seen.len(), BTreeSet::from_iter(&seen).len(), blocks(reader).await), (544, 544, 544, 544));
}

#[tokio::test]
async fn every_page_is_a_range_of_one_index_with_nothing_to_sort() {
    let database = Database::Sqlite(TempDir::new().unwrap());
    let ((store, _tasks), mut rng) = (database.open().await, fastrand::Rng::with_seed(4));
    for query in (0..200).map(|_| random_query(&mut rng)) {
        let (sql, bound) = query::Walk { query: &query, after: Some((5, 5)) }.select(Some((1, 1)), 9).unwrap();
        let plan = bound.query(format!("EXPLAIN QUERY PLAN {sql}")).fetch_all(&store.pool).await.unwrap();
        let plan: Vec<String> = plan.iter().map(|step| step.get(3)).collect();
        if query.id.is_some() {
            assert!(plan[0].ends_with("(id=?)"), "{sql}: {plan:?}");
            continue;
        }
        assert!(matches!(&plan[..], [step] if step.contains("time>? AND time<?")), "{sql}: {plan:?}");
        assert_eq!(plan[0].contains("=?"), !sql.contains(query::BY_TIME), "{sql}: {plan:?}");
    }
    assert_eq!(std::fs::metadata(database.location()).unwrap().permissions().mode() & 0o777, 0o600);
    let journal: String = sqlx::query_scalar("PRAGMA journal_mode").fetch_one(&store.pool).await.unwrap();
    assert_eq!(journal, "wal");
}

#[tokio::test]
#[ignore = "needs PostgreSQL installed"]
async fn postgres_walks_a_filters_own_index_even_for_a_value_that_was_once_common() {
    let database = Database::Postgres(gatec_e2e::postgres::Postgres::start());
    let (store, _tasks) = database.open().await;
    let fill = "INSERT INTO events (id, namespace, type, time, received, body)
        SELECT n, '', CASE WHEN n < 15000 THEN 'call' ELSE 'other' END, n, n, '{}' FROM generate_series(1, 20000) AS n;
        ANALYZE";
    store.pool.execute(fill).await.unwrap();
    for (filter, index) in [(json!({"type": "call"}), "events_by_type"), (json!({}), "events_by_time")] {
        let query = serde_json::from_value(filter).unwrap();
        let (sql, bound) = query::Walk { query: &query, after: None }.select(None, 20_000).unwrap();
        let plan = bound.query(format!("EXPLAIN {sql} LIMIT 100")).fetch_all(&store.pool).await.unwrap();
        let plan = String::from_iter(plan.iter().map(|step| step.get::<String, _>(0)));
        assert!(plan.contains(index) && !plan.contains("Sort"), "{plan}");
    }
}

#[tokio::test]
async fn a_database_of_the_first_version_opens_as_if_this_one_had_written_it() {
    let [old, new] = [(); 2].map(|()| Database::Sqlite(TempDir::new().unwrap()));
    let (pool, _) = connect::open(&old.location(), &schema::STEPS[..1]).await.unwrap();
    for row in random_rows() {
        let insert = "INSERT INTO events (id, namespace, type, time, received, session, commitment, body)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8)";
        let insert =
            sqlx::query(insert).bind(row.id).bind(row.namespace).bind(row.kind).bind(row.time).bind(row.received);
        insert.bind(row.session).bind(row.commitment).bind(row.body).execute(&pool).await.unwrap();
    }
    pool.close().await;
    let ((old, _old_tasks), (new, _new_tasks)) = (old.open().await, new.open().await);
    assert_eq!((old.insert(random_rows()).await.unwrap(), new.insert(random_rows()).await.unwrap()), (0, 300));
    let mut rng = fastrand::Rng::with_seed(5);
    for query in (0..30).map(|_| random_query(&mut rng)) {
        assert_eq!(listed(&old, query.clone()).await, listed(&new, query).await);
    }
    let all = StatsQuery { since: Some(at(0)), until: Some(at(DAYS)), ..StatsQuery::default() };
    assert_eq!(old.stats(&all).await.unwrap(), new.stats(&all).await.unwrap());
}

/// A database remembers the checksum of each migration, and would not open after an edit.
#[test]
fn released_migrations_are_unchanged() {
    assert_eq!(blake3::hash(schema::STEPS[0].sqlite.as_bytes()).to_hex()[..16], *"333a85f6dbbe4b58");
}
