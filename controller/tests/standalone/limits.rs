//! Clients that are slow, idle, greedy or too large. None of them may keep the others from being served.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use gatec_e2e::fleet::{Agent, Controller, command, forbidding};
use gatec_fleet::agents::{self, KEY_HEADER};
use gatec_fleet::events::{self, MAX_BATCH_BYTES, STREAM_PATH};
use gatec_fleet::feed;
use reqwest::StatusCode;
use serde_json::{Value, json};

use crate::collector::{client, event, get, post};
use crate::{ADMIN_TOKEN, Site, TOKEN};

/// A connection that has sent this much, and sends no more.
fn stalled(controller: &Controller, sent: &str) -> TcpStream {
    let mut stream = TcpStream::connect(controller.url.trim_start_matches("http://")).unwrap();
    stream.write_all(sent.as_bytes()).unwrap();
    stream
}

fn status_line(stream: &TcpStream) -> String {
    BufReader::new(stream).lines().next().unwrap().unwrap()
}

#[test]
fn more_idle_connections_than_there_are_files_keep_no_agent_out_and_push_none_out() {
    let site = Site::new();
    let mut limited = command("bash".as_ref());
    limited.args(["-c", r#"ulimit -n 192 && exec "$@""#, "-", env!("CARGO_BIN_EXE_gatec-controller")]);
    limited.current_dir(site.path("")).args(site.controller().get_args()).env("GATEC_TOKEN", TOKEN);
    let controller = Controller::start(&mut limited);
    let early = Agent::new(&controller, TOKEN);
    let sync = early.follow();
    let _idle = Vec::from_iter(["", "GET /healthz HT"].repeat(100).into_iter().map(|sent| stalled(&controller, sent)));
    assert!(Agent::new(&controller, TOKEN).sync_once().denies("alpha"));
    assert!(!sync.log().contains("will retry") && !controller.process.log().contains("cannot accept"));
}

#[test]
fn batches_that_are_announced_and_never_sent_hold_no_room() {
    let site = Site::new();
    let controller = site.serve();
    let announce = |key| {
        let headers = format!("{KEY_HEADER}: {key}\r\ncontent-length: {MAX_BATCH_BYTES}\r\nexpect: 100-continue");
        let head = format!("POST {} HTTP/1.1\r\nauthorization: Bearer {TOKEN}\r\n{headers}\r\n\r\n", events::PATH);
        let stream = stalled(&controller, &head);
        assert_eq!(status_line(&stream), "HTTP/1.1 100 Continue");
        stream
    };
    let _slow = Vec::from_iter((0..80).map(announce));
    assert_eq!(post(&controller, event("large", json!({"text": "x".repeat(200_000)}))).status(), StatusCode::OK);
}

#[test]
fn one_reader_gets_half_of_the_streams() {
    let site = Site::new();
    let controller = site.serve();
    let open =
        || stalled(&controller, &format!("GET {STREAM_PATH} HTTP/1.1\r\nauthorization: Bearer {ADMIN_TOKEN}\r\n\r\n"));
    let held = Vec::from_iter(std::iter::repeat_with(open).take_while(|stream| status_line(stream).contains("200")));
    assert_eq!(held.len(), 200);
    assert_eq!(get(&controller, events::PATH).send().unwrap().status(), StatusCode::OK);
}

#[test]
fn a_body_that_is_too_deep_or_too_large_is_refused_wherever_json_is_read() {
    let site = Site::new();
    let controller = site.serve();
    let deep = format!(r#"{{"sender":{0},"layers":{0}"#, "[".repeat(20_000));
    for (path, token) in [(feed::PATH, TOKEN), (agents::PATH, TOKEN), (gatec_fleet::decisions::PATH, ADMIN_TOKEN)] {
        let request = client().post(format!("{}{path}", controller.url)).bearer_auth(token).body(deep.clone());
        assert_eq!(request.send().unwrap().status(), StatusCode::BAD_REQUEST, "{path}");
    }
    let large = client().post(format!("{}{}", controller.url, feed::PATH)).bearer_auth(TOKEN);
    let answer = large.body(" ".repeat(feed::MAX_LINE_BYTES + 1)).send().unwrap();
    assert_eq!(answer.status(), StatusCode::PAYLOAD_TOO_LARGE);
}

#[test]
fn a_report_has_room_for_the_sets_that_there_are_and_no_more() {
    let site = Site::new();
    for number in 0..250 {
        site.write(&format!("{number:0200}.yaml"), forbidding(&["beta"]));
    }
    let controller = site.serve();
    Agent::new(&controller, TOKEN).sync_once();
    let agent = &controller.agents(ADMIN_TOKEN)[0];
    assert!(agent["layers"].to_string().len() > 64 << 10);
    assert_eq!(agent["version"], env!("CARGO_PKG_VERSION"), "only a report names the version");
    let report = client().post(format!("{}{}", controller.url, agents::PATH)).bearer_auth(TOKEN);
    assert_eq!(report.body(" ".repeat(400 << 10)).send().unwrap().status(), StatusCode::PAYLOAD_TOO_LARGE);
}

#[test]
fn huge_reports_make_shorter_pages_and_hide_no_agent() {
    let site = Site::new();
    let (controller, client) = (site.serve(), client());
    let report = json!({"bundleFormat": 1, "exceptions": ["x".repeat(60_000)]}).to_string();
    for key in 0..81 {
        let request = client.post(format!("{}{}", controller.url, agents::PATH)).bearer_auth(TOKEN);
        request.header(KEY_HEADER, key).body(report.clone()).send().unwrap().error_for_status().unwrap();
    }
    let page =
        |query: Value| get(&controller, agents::PATH).query(&query).send().unwrap().json::<agents::Page>().unwrap();
    let first = page(json!({}));
    let second = page(json!({"cursor": first.next}));
    assert_eq!((first.agents.len(), second.agents.len(), second.next, second.totals.stale), (80, 1, None, 81));
}
