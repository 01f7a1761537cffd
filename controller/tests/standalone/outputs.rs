//! OTLP logs, alerts, and metrics.

use std::collections::{HashMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use gatec_e2e::fleet::{Controller, eventually, fails};
use gatec_e2e::postgres::Postgres;
use serde_json::{Value, json};

use crate::Site;
use crate::collector::{client, event, get, metric, post};

#[derive(Clone)]
pub struct Request {
    line: String,
    headers: HashMap<String, String>,
    body: Value,
    status: u16,
}

/// Answers with the given statuses, and then with 200, but always with 400 to the word `poison`.
struct Receiver {
    url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    statuses: Arc<Mutex<VecDeque<u16>>>,
}

impl Receiver {
    fn start(statuses: impl IntoIterator<Item = u16>) -> Receiver {
        let socket = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", socket.local_addr().unwrap());
        let receiver =
            Receiver { url, requests: Arc::default(), statuses: Arc::new(Mutex::new(statuses.into_iter().collect())) };
        let (requests, statuses) = (receiver.requests.clone(), receiver.statuses.clone());
        std::thread::spawn(move || {
            for mut stream in socket.incoming().flatten() {
                let Some(request) = read(&stream) else { continue };
                let usual = if request.body.to_string().contains("poison") { 400 } else { 200 };
                let mut requests = requests.lock().unwrap();
                let status = statuses.lock().unwrap().pop_front().unwrap_or(usual);
                requests.push(Request { status, ..request });
                write!(stream, "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: 2\r\n\r\n{{}}").ok();
            }
        });
        receiver
    }

    fn taken(&self) -> Vec<Request> {
        self.requests.lock().unwrap().iter().filter(|request| request.status == 200).cloned().collect()
    }

    fn records(&self) -> Vec<Value> {
        let records = |request: &Request| {
            request.body["resourceLogs"][0]["scopeLogs"][0]["logRecords"].as_array().unwrap().clone()
        };
        self.taken().iter().flat_map(records).collect()
    }

    fn record_ids(&self) -> Vec<String> {
        let event = |record: &Value| record["body"]["stringValue"].as_str().unwrap().parse::<Value>().unwrap();
        self.records().iter().map(|record| event(record)["id"].as_str().unwrap().to_owned()).collect()
    }
}

pub fn read(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let head = Vec::from_iter(reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
    let headers = head.iter().filter_map(|line| line.split_once(": ")).map(|(name, value)| (name.into(), value.into()));
    let headers = HashMap::<String, String>::from_iter(headers);
    let body = serde_json::from_reader(reader.take(headers.get("content-length")?.parse().ok()?)).ok()?;
    Some(Request { line: head[0].clone(), headers, body, status: 0 })
}

fn blocked(id: impl ToString, call: &str) -> String {
    event(id, json!({"type": "contradiction", "commitmentId": "rule", "outcome": "block", "action": {"summary": call}}))
}

#[test]
fn otlp_gets_every_event_across_an_outage_and_a_kill() {
    let (site, receiver) = (Site::new(), Receiver::start([503; 1000]));
    let start = || {
        let mut controller = site.controller();
        controller.env("OTEL_EXPORTER_OTLP_HEADERS", "authorization=Bearer%20otlp-secret, x-team=a");
        Controller::start(controller.args(["--otlp-endpoint", &receiver.url]))
    };
    let controller = start();
    post(&controller, [blocked("a", "rm"), event("b", json!({"time": "1900-01-01T00:00:00Z"}))].concat());
    controller.process.await_log("will retry");
    assert_eq!(metric(&controller, r#"gatec_output_backlog{output="otlp"}"#), 2.0);
    assert!(!controller.process.log().contains("otlp-secret"));
    drop(controller);

    *receiver.statuses.lock().unwrap() = [401, 413].into();
    let _controller = start();
    eventually("both arrive", || receiver.record_ids() == ["a", "b"]);
    let (request, records) = (&receiver.taken()[0], receiver.records());
    assert_eq!((&*request.line, &*request.headers["authorization"]), ("POST /v1/logs HTTP/1.1", "Bearer otlp-secret"));
    assert_eq!(
        (&records[0]["timeUnixNano"], &records[0]["severityNumber"]),
        (&json!("1767225600000000000"), &json!(13))
    );
    assert_eq!((&records[1]["timeUnixNano"], receiver.taken().len()), (&json!("0"), 2));
}

#[test]
fn only_the_event_that_a_receiver_refuses_is_skipped_and_none_if_it_refuses_all() {
    let (site, receiver) = (Site::new(), Receiver::start([422; 1000]));
    let controller = Controller::start(site.controller().args(["--otlp-endpoint", &receiver.url]));
    let dropped = || metric(&controller, r#"gatec_output_dropped_total{output="otlp"}"#);
    post(&controller, (0..9).map(|id| blocked(id, if id == 5 { "poison" } else { "rm" })).collect());
    controller.process.await_log("to every event");
    assert_eq!(dropped(), 0.0);

    // It is mended just after it has refused a stand-in, and not between that and its event.
    eventually("it is mended", || {
        let requests = receiver.requests.lock().unwrap();
        let is_resting = requests.last().unwrap().body.to_string().contains("gatec.loss");
        is_resting.then(|| receiver.statuses.lock().unwrap().clear()).is_some()
    });
    eventually("the rest arrive", || receiver.records().len() == 9 && dropped() == 1.0);
    let mut ids = receiver.record_ids();
    assert!(ids.remove(5).starts_with("refused-") && receiver.records()[5].to_string().contains("the event 5,"));
    assert_eq!(ids, ["0", "1", "2", "3", "4", "6", "7", "8"]);
}

#[test]
#[ignore = "needs PostgreSQL installed"]
fn postgres_replicas_send_each_event_once_between_them() {
    let (site, postgres, receiver) = (Site::new(), Postgres::start(), Receiver::start([]));
    let start = |()| Controller::start(site.controller_with(&postgres.url()).args(["--otlp-endpoint", &receiver.url]));
    let replicas = [(); 3].map(start);
    for (id, replica) in (0..60).zip(replicas.iter().cycle()) {
        post(replica, event(id, json!({})));
    }
    eventually("all are sent", || {
        postgres.sql("SELECT sent = (SELECT MAX(seq) FROM events) FROM outputs").trim() == "t"
    });
    let [first, second, last] = replicas;
    [first, second].into_iter().for_each(|replica| replica.process.stop());
    post(&last, event(60, json!({})));
    eventually("the last arrives", || receiver.records().len() > 60);
    assert_eq!(receiver.record_ids(), Vec::from_iter((0..=60).map(|id| id.to_string())));
}

#[test]
fn an_alert_is_filtered_signed_retried_and_keeps_text_as_text() {
    let (site, receiver) = (Site::new(), Receiver::start([500]));
    let mut controller = site.controller();
    controller.env("GATEC_ALERT_URL", format!("{}/hook-secret", receiver.url)).env("GATEC_ALERT_SECRET", "key");
    let controller = Controller::start(&mut controller);
    let hostile = blocked("first", "echo <!channel> <https://example.com|x> &\n\x1b[2J");
    post(
        &controller,
        [event("quiet", json!({})), hostile].into_iter().chain((0..11).map(|id| blocked(id, "rm"))).collect(),
    );
    eventually("the alert arrives", || !receiver.taken().is_empty());
    let [failed, alert] = &receiver.requests.lock().unwrap()[..] else { panic!("it was sent other than twice") };
    assert_eq!((&failed.body, &failed.headers["webhook-id"]), (&alert.body, &alert.headers["webhook-id"]));
    assert!(alert.headers["webhook-signature"].starts_with("v1,") && !controller.process.log().contains("hook-secret"));
    assert_eq!((alert.body["events"].as_array().unwrap().len(), &alert.body["mrkdwn"]), (12, &json!(false)));
    let lines = Vec::from_iter(alert.body["text"].as_str().unwrap().lines());
    assert_eq!(
        lines[0],
        "gatec: contradiction block rule: echo &lt;!channel&gt; &lt;https://example.com|x&gt; &amp;  [2J"
    );
    assert_eq!(lines[10..], ["and 2 more"]);
}

#[test]
fn unwanted_events_take_no_room_in_an_alert() {
    let (site, receiver) = (Site::new(), Receiver::start([]));
    let controller = Controller::start(site.controller().args(["--alert-url", &receiver.url]));
    let quiet = String::from_iter((0..600).map(|id| event(id, json!({}))));
    post(&controller, [blocked("first", "rm"), quiet, blocked("last", "rm")].concat());
    eventually("the alert arrives", || !receiver.taken().is_empty());
    let alert = receiver.taken().remove(0);
    let events = alert.body["events"].as_array().unwrap();
    assert_eq!(Vec::from_iter(events.iter().map(|event| &event["id"])), ["first", "last"]);
}

#[test]
fn an_output_in_clear_to_another_machine_is_refused_at_the_start() {
    for flag in ["--otlp-endpoint", "--alert-url"] {
        fails(Site::new().controller().args(["--listen", "127.0.0.1:0", flag, "http://receiver.invalid"]), "in clear");
    }
}

#[test]
fn the_metrics_stay_few_whatever_senders_call_things() {
    let (site, receiver) = (Site::new(), Receiver::start([]));
    let controller = Controller::start(site.controller().args(["--otlp-endpoint", &receiver.url]));
    let met = |id| event(id, json!({"type": "contradiction", "outcome": "warn", "commitmentId": format!("rule-{id}")}));
    let odd = |id| event(id, json!({"type": format!("type\"{id}")}));
    let batch = String::from_iter((0..500).map(met).chain((500..1000).map(odd)));
    for _ in 0..2 {
        post(&controller, batch.clone());
    }
    eventually("they are counted", || metric(&controller, r#"gatec_contradictions_total{outcome="warn"}"#) == 500.0);
    assert_eq!(metric(&controller, r#"gatec_commitment_contradictions_total{commitment="other"}"#), 450.0);
    assert_eq!(metric(&controller, "gatec_events_repeated_total"), 1000.0);
    let text = get(&controller, "/metrics").send().unwrap().text().unwrap();
    assert!(text.lines().filter(|line| !line.starts_with('#')).count() < 200, "{text}");
    let public = client().get(format!("{}/metrics", controller.url)).send().unwrap().text().unwrap();
    assert!(text.contains("rule-") && public.contains("gatec_contradictions") && !public.contains("rule-"), "{public}");
}
