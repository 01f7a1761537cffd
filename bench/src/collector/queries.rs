//! What the console asks, on a store that holds a month of events from 100 namespaces.

use anyhow::{Result, ensure};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::database::{Database, Engine};
use super::sample::{self, COMMITMENTS, SESSION_EVENTS};
use super::{ADMIN_TOKEN, Collector};
use crate::Bench;
use crate::report::{self, MIB};
use crate::timing::seconds;

const MONTH: SignedDuration = SignedDuration::from_hours(30 * 24);
const FILL_BATCH: usize = 100_000;
const TRIES: usize = 5;

pub fn run(bench: &Bench, engine: Engine, events: usize) -> Result<()> {
    let title = format!("{} events in {}", report::count(events), engine.name());
    report::heading(&format!("Console queries, the slowest of {TRIES}: {title}"));
    let (mut database, now) = (Database::create(bench, engine)?, Timestamp::now());
    if matches!(engine, Engine::Sqlite) {
        database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000")?;
    }
    for first in (0..events).step_by(FILL_BATCH) {
        database.execute(&fill(first..events.min(first + FILL_BATCH), events, now))?;
    }
    let counting = seconds(|| Collector::start(bench, &database.location))?;
    report::alone("First start, which counts them all", report::time(counting));

    let collector = Collector::start(bench, &database.location)?;
    let ago = |hours| now - SignedDuration::from_hours(hours);
    let session = events / 2 / SESSION_EVENTS;
    for (measure, path, finds) in [
        ("Overview of an hour", format!("stats?since={}", ago(1)), true),
        ("Overview of a day", format!("stats?since={}", ago(24)), true),
        ("Overview of a month", format!("stats?since={}", ago(720)), true),
        ("Overview of a month in one namespace", format!("stats?since={}&namespace=team-7", ago(720)), true),
        ("Newest events", "events".into(), true),
        ("Events of two weeks ago", format!("events?until={}", ago(336)), true),
        ("One event", format!("events?id={}-7000-8000-000000000", 1_000_000_000 + events / 2), true),
        ("A session's timeline", format!("events?session=session-{session}&order=oldest&limit=1000"), true),
        ("By namespace", "events?namespace=team-7".into(), true),
        ("By pod", "events?pod=coder-7".into(), true),
        ("By a rare type", "events?type=loss".into(), false),
        ("By commitment and outcome", "events?commitment=rule-0&outcome=block".into(), true),
        ("By filters that never meet", "events?commitment=rule-0&type=call".into(), false),
        ("Search for common text", "events?q=git%20push".into(), true),
        ("One page of a search for absent text", "events?q=terraform".into(), false),
        ("Who the reader is", "whoami".into(), true),
    ] {
        let mut slowest = 0.0_f64;
        for _ in 0..TRIES {
            let request = collector.client.get(format!("{}/api/v1/{path}", collector.url)).bearer_auth(ADMIN_TOKEN);
            let mut body = String::new();
            slowest =
                slowest.max(seconds(|| Ok(request.send()?.error_for_status()?.text().map(|text| body = text)?))?);
            let answer: Value = body.parse()?;
            let found = ["events", "namespaces"].iter().any(|key| answer[key].get(0).is_some());
            ensure!(found == finds, "{path} gave {body:.300}");
        }
        report::under(measure, slowest, 0.2, report::time);
    }
    report::under("The collector's peak memory", collector.process.memory("VmHWM")?, 256.0 * MIB, report::size);
    Ok(())
}

/// SQL that makes these of all the events. They are spread evenly over the month before `now`.
fn fill(numbers: std::ops::Range<usize>, events: usize, now: Timestamp) -> String {
    let step = MONTH.as_micros() as i64 / events as i64;
    let start = now.as_microsecond() - step * events as i64;
    // Each marker becomes that column.
    let mut body =
        sample::contradiction("<id>", now, "<session>", "<commitment>", "<outcome>", "git push -f <session>");
    (body["received"], body["sender"]) =
        (json!(now), json!({"user": "agent", "namespace": "<namespace>", "pod": "<pod>"}));
    let body = body.to_string().replace('<', "' || ").replace('>', " || '");
    // An agent meets the same commitment five times running, and a few far more often than the rest.
    let scattered = |factor, prime| format!("(n / 5 * {factor} % {prime} % {COMMITMENTS})");
    let rule = format!("({} * {} / {COMMITMENTS})", scattered(7919, 10_007), scattered(104_729, 9973));
    format!(
        "INSERT INTO events (id, namespace, pod, type, time, received, session, commitment, outcome, body)
        WITH RECURSIVE numbers (n) AS (SELECT CAST({} AS BIGINT) UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {})
        SELECT id, namespace, pod, 'contradiction', time, time, session, commitment, outcome, '{body}' FROM (SELECT
            (1000000000 + n) || '-7000-8000-000000000' AS id,
            'team-' || (n / {SESSION_EVENTS} % 100) AS namespace,
            'coder-' || (n / {SESSION_EVENTS} % 5000) AS pod,
            {start} + n * {step} AS time,
            'session-' || (n / {SESSION_EVENTS}) AS session,
            'rule-' || {rule} AS commitment,
            CASE {rule} % 3 WHEN 0 THEN 'block' WHEN 1 THEN 'ask' ELSE 'warn' END AS outcome
        FROM numbers) AS made",
        numbers.start, numbers.end
    )
}
