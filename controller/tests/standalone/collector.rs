use std::fs;

use gatec_e2e::fleet::{Agent, Controller, Daemon, eventually, success};
use gatec_fleet::events::{MAX_BATCH_BYTES, MAX_EVENT_BYTES, PATH, Receipt};
use reqwest::StatusCode;
use reqwest::blocking::{Client, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::{ADMIN_TOKEN, Site, TOKEN};

pub fn client() -> Client {
    #[expect(deprecated, reason = "it is the provider that the programs use")]
    rustls::crypto::ring::default_provider().install_default().ok();
    Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

pub fn post(controller: &Controller, body: String) -> Response {
    client().post(format!("{}{PATH}", controller.url)).bearer_auth(TOKEN).body(body).send().unwrap()
}

/// As the admin.
pub fn get(controller: &Controller, path: &str) -> RequestBuilder {
    client().get(format!("{}{path}", controller.url)).bearer_auth(ADMIN_TOKEN)
}

pub fn metric(controller: &Controller, series: &str) -> f64 {
    let text = get(controller, "/metrics").send().unwrap().text().unwrap();
    text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok()).expect(series)
}

pub fn write_log(agent: &Agent, lines: String) {
    fs::create_dir_all(agent.path("state/events")).unwrap();
    fs::write(agent.path("state/events/events.jsonl"), lines).unwrap();
}

pub fn event(id: impl ToString, extra: Value) -> String {
    let envelope = json!({"v": 1, "id": id.to_string(), "type": "later", "time": "2026-01-01T00:00:00Z"});
    let fields = envelope.as_object().unwrap().clone().into_iter().chain(extra.as_object().unwrap().clone());
    format!("{}\n", Value::from_iter(fields))
}

#[test]
fn what_is_acknowledged_survives_a_kill_once_and_under_the_proven_sender() {
    let site = Site::new();
    let controller = site.serve();
    let nested = (0..100).fold(json!(0), |inner, _| json!([inner]));
    let batch = [
        event("first", json!({"sender": {"namespace": "claimed"}, "unknown": [1]})),
        "not json\n".into(),
        event("", json!({})),
        event("large", json!({"text": "x".repeat(MAX_EVENT_BYTES)})),
        event("deep", json!({"nested": nested})),
        "\r\n".into(),
        event("first", json!({})),
        event("last", json!({})),
    ];
    let receipt: Receipt = post(&controller, batch.concat()).json().unwrap();
    assert_eq!((receipt.stored, receipt.repeated), (2, 1));
    assert_eq!(Vec::from_iter(receipt.rejected.iter().map(|rejection| rejection.line)), [2, 3, 4, 5]);
    drop(controller);

    let controller = site.serve();
    let receipt: Receipt = post(&controller, event("last", json!({}))).json().unwrap();
    assert_eq!((receipt.stored, receipt.repeated), (0, 1));
    let stored = controller.events(ADMIN_TOKEN, "later");
    assert_eq!(Vec::from_iter(stored.iter().map(|event| &event["id"])), ["first", "last"]);
    assert_eq!((&stored[0]["sender"], &stored[0]["unknown"]), (&json!({"user": "shared-token"}), &json!([1])));
}

#[test]
fn a_long_log_ships_past_its_bad_lines_and_is_read_back_in_order() {
    let site = Site::new();
    let controller = site.serve();
    let agent = Agent::new(&controller, TOKEN);
    let mut lines: Vec<_> = (0..2500).map(|number| event(number, json!({}))).collect();
    lines.splice(9..9, ["half a li\n".into(), event("", json!({})), event("huge", json!({"a": "x".repeat(3 << 20)}))]);
    write_log(&agent, lines.concat());
    agent.sync_once();
    // Shipping it all again reports no loss twice.
    fs::remove_file(agent.path("state/events/shipped.json")).unwrap();
    agent.sync_once();
    let losses = Value::from(controller.events(ADMIN_TOKEN, "loss")).to_string();
    assert!(
        ["is damaged", "over the size limit", "`id` and `type`"].iter().all(|why| losses.contains(why)),
        "{losses}"
    );
    assert_eq!(metric(&controller, "gatec_events_lost_total"), 3.0);

    let stored = controller.events(ADMIN_TOKEN, "later");
    assert!(stored.iter().map(|event| event["id"].as_str().unwrap().parse::<u32>().unwrap()).eq(0..2500));
    let newest = success(controller.reader(ADMIN_TOKEN).args(["--limit", "1201"]));
    let newest: Vec<Value> = newest.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!((&newest[..1200], &newest[1200]["type"]), (&stored[1300..], &json!("activation")));
}

#[test]
fn a_request_past_a_limit_or_with_an_unknown_filter_is_refused() {
    let site = Site::new();
    let controller = site.serve();
    for body in [" ".repeat(MAX_BATCH_BYTES + 1), "{}\n".repeat(5001)] {
        assert_eq!(post(&controller, body).status(), StatusCode::PAYLOAD_TOO_LARGE);
    }
    for query in ["limit=0", "limit=1001", "cursor=x", "namspace=a", "since=yesterday", "outcome=x", "session=%00"] {
        let answer = client().get(format!("{}{PATH}?{query}", controller.url)).bearer_auth(ADMIN_TOKEN).send().unwrap();
        assert_eq!(answer.status(), StatusCode::BAD_REQUEST, "{query}");
    }
}

#[test]
fn a_flooding_sender_is_told_to_wait_and_does_while_others_deliver() {
    let site = Site::new();
    let controller = Controller::start(site.controller().args(["--max-sender-rate", "200"]));
    let flood = |from: usize| String::from_iter((from..from + 5000).map(|number| event(number, json!({}))));
    assert_eq!(post(&controller, flood(0)).status(), StatusCode::OK);
    let refusal = post(&controller, flood(5000));
    assert_eq!(refusal.status(), StatusCode::TOO_MANY_REQUESTS);
    assert!((1..=20).contains(&refusal.headers()["retry-after"].to_str().unwrap().parse::<u32>().unwrap()));

    // Another sender gets in at once, and is slowed in its turn.
    let agent = Agent::new(&controller, TOKEN);
    write_log(&agent, String::from_iter((0..2000).map(|number| event(number + 10_000, json!({"type": "mine"})))));
    agent.sync_once();
    assert_eq!(metric(&controller, r#"gatec_events_stored_total{type="other"}"#), 7000.0);
    assert!(metric(&controller, "gatec_deliveries_throttled_total") <= 4.0, "sync did not wait as it was told");
}

#[test]
fn a_sync_that_is_told_to_stop_waits_for_a_collector_that_restarts() {
    let site = Site::new();
    let controller = site.serve();
    let (agent, url) = (Agent::new(&controller, TOKEN), controller.url.clone());
    drop(controller);
    write_log(&agent, event("last words", json!({})));
    let sync = Daemon::start(&mut agent.sync());
    sync.await_log("will retry");
    let stopping = std::thread::spawn(|| sync.stop());
    std::thread::sleep(std::time::Duration::from_millis(500));
    let controller = Controller::start_at(&mut site.controller(), &url);
    stopping.join().unwrap();
    assert_eq!(controller.events(ADMIN_TOKEN, "later").len(), 1);
}

#[test]
fn retention_keeps_the_newest_that_fit() {
    let site = Site::new();
    let controller = Controller::start(site.controller().args(["--retain-size", "100kB", "--retain-for", "30d"]));
    post(&controller, String::from_iter((0..1000).map(|number| event(number, json!({})))));
    eventually("the oldest go", || metric(&controller, "gatec_events_expired_total") > 0.0);
    let kept = controller.events(ADMIN_TOKEN, "later");
    assert!((100..200).contains(&kept.len()) && kept.last().unwrap()["id"] == "999", "{}", kept.len());
}
