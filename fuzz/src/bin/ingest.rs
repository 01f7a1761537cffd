//! The body of a delivery to the collector's rows. What is stored must read back as it was sent, under our stamp.

#![no_main]

// The controller's own file: linking its crate would build a Kubernetes client and two databases.
#[path = "../../../controller/src/store/row.rs"]
mod row;

use gatec_fleet::events::{Outcome, Sender};
use gatec_fuzz::{json, mutate_with, start};
use gatec_gate::event::Event;
use jiff::Timestamp;
use row::Row;
use serde_json::json;

const RECEIVED: Timestamp = Timestamp::constant(1_800_000_000, 0);

libfuzzer_sys::fuzz_target!(init: start(seeds), |body: &[u8]| check(body));
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], len: usize, room: usize, seed: u32| {
    mutate_with(|body, rng| rng.bool().then(|| json::mutate_line(body, rng))?, data, len, room, seed)
});

fn check(body: &[u8]) {
    let (namespace, pod) = (Some("team".into()), Some("pod".into()));
    let sender = Sender { user: "proven".into(), namespace, pod, ..Sender::default() };
    let (rows, rejected) = Row::batch(body, &sender, RECEIVED);
    assert!(rejected.iter().all(|it| (1..2000).contains(&it.reason.len())), "a reason is missing or unbounded");
    let taken = Row::lines(body).filter(|(_, number)| rejected.iter().all(|it| it.line != *number));
    let taken: Vec<_> = taken.map(|(line, _)| line).collect();
    assert_eq!(taken.len(), rows.len(), "a line is not accounted for");
    for (line, row) in taken.into_iter().zip(&rows) {
        let mut sent: Event = serde_json::from_slice(line).expect("what was taken is an event");
        sent.fields.extend([("sender".into(), json!(sender)), ("received".into(), json!(RECEIVED))]);
        check_row(row, &sent, &sender);
    }
}

fn check_row(row: &Row, sent: &Event, sender: &Sender) {
    let stored: Event = serde_json::from_str(&row.body).expect("what was stored is an event");
    // serde_json can read a long decimal one bit off, each time that it is read.
    let read_again = || serde_json::from_str::<Event>(&json!(sent).to_string()).unwrap();
    assert!(stored == *sent || stored == read_again(), "{stored:?} was sent as {sent:?}");
    assert!(!row.body.contains(['\r', '\n', '\0']), "a body would break a stream of events, or PostgreSQL");
    assert_eq!((&row.id, &row.kind, row.outcome), (&sent.id, &sent.kind, Outcome::of(sent)));
    assert_eq!((Some(&row.namespace), &row.pod), (sender.namespace.as_ref(), &sender.pod));
    assert_eq!((row.time, row.received), (sent.time.min(RECEIVED).as_microsecond(), RECEIVED.as_microsecond()));
    Timestamp::from_microsecond(row.time).expect("a row's time can be read back");
    assert!(row.session.is_none() || row.session == sent.session);
    assert!(row.commitment.is_none() || row.commitment.as_deref() == sent.text("commitmentId"));
    let is_sent = |amount: u32| ["allowed", "dropped"].iter().any(|key| sent.fields.get(*key) == Some(&json!(amount)));
    assert!(row.amount.is_none_or(is_sent));
    let keys = [&row.id, &row.kind].into_iter().chain(&row.session).chain(&row.commitment);
    assert!(keys.into_iter().all(|key| key.len() <= 512 && !key.contains('\0')), "a key cannot be indexed");
}

fn seeds() -> Vec<Vec<u8>> {
    let bodies = [
        r#""type":"contradiction","commitmentId":"a","outcome":"block","mode":"observe","action":{"tool":"é\n"}"#,
        r#""type":"session-end","session":"s","harness":"claude","bundle":null,"allowed":3"#,
        r#""type":"loss","dropped":7,"sender":{"user":"claimed"},"a":[1.5,true,{"b":"\u00e9"}]"#,
    ];
    let lines = bodies.map(|body| format!(r#"{{"v":1,"id":"a","time":"2026-01-01T00:00:00.5Z",{body}}}"#));
    lines.iter().chain([&lines.join("\r\n")]).map(|text| text.clone().into_bytes()).collect()
}
