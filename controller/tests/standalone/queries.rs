//! The query API, its description, and `gatec events --server`.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader};

use gatec_e2e::fleet::{Agent, Controller, Daemon, eventually, success};
use gatec_e2e::postgres::Postgres;
use gatec_e2e::repository;
use gatec_fleet::events::STREAM_PATH;
use gatec_fleet::stats;
use jiff::Timestamp;
use reqwest::StatusCode;
use serde_json::{Value, json};

use crate::collector::{client, event, get, post, write_log};
use crate::{ADMIN_TOKEN, Site, TOKEN};

fn ids(lines: &str) -> Vec<String> {
    lines.lines().filter_map(|line| Some(line.parse::<Value>().ok()?["id"].as_str()?.to_owned())).collect()
}

#[test]
fn the_local_log_and_the_server_answer_each_filter_alike() {
    let site = Site::new();
    let controller = site.serve();
    let agent = Agent::new(&controller, TOKEN);
    let met = |commitment, mode| json!({"type": "contradiction", "commitmentId": commitment, "outcome": "block", "mode": mode});
    let lines = [
        event("old", json!({"time": "2020-01-01T00:00:00Z", "session": "one"})),
        event("blocked", met("a", "enforce")),
        event("observed", met("b", "observe")),
        event("new", json!({"time": Timestamp::now(), "session": "one", "note": "rm -RF x"})),
    ];
    write_log(&agent, lines.concat());
    post(&controller, lines.concat());
    for (flags, expected) in [
        ("--since=1h", "new"),
        ("--since=2021-01-01 --until=1h", "blocked observed"),
        ("--until=2026-01-01T00:00:00Z", "old"),
        ("--type=contradiction --limit=1", "observed"),
        ("--commitment=a", "blocked"),
        ("--outcome=block", "blocked"),
        ("--session=one", "old new"),
        ("--search -rf", "new"),
        ("--search=note", ""),
        ("--limit=0", ""),
    ] {
        let local = success(agent.gatec().args(["events", "--json"]).args(flags.split(' ')));
        let fleet = success(controller.reader(ADMIN_TOKEN).args(flags.split(' ')));
        assert_eq!([ids(&local).join(" "), ids(&fleet).join(" ")], [expected; 2], "{flags}");
    }
}

#[test]
fn following_goes_on_from_the_list_and_across_a_restart() {
    let site = Site::new();
    let controller = site.serve();
    post(&controller, [event("a", json!({})), event("b", json!({}))].concat());
    let follower =
        Daemon::printing(controller.reader(ADMIN_TOKEN).args(["--follow", "--limit", "1", "--type", "later"]));
    follower.await_log("\"b\"");
    post(&controller, [event("c", json!({})), event("unwanted", json!({"type": "other"}))].concat());
    follower.await_log("\"c\"");
    let url = controller.url.clone();
    controller.process.stop();

    let elsewhere = site.serve();
    post(&elsewhere, event("d", json!({"time": "2001-01-01T00:00:00Z"})));
    drop(elsewhere);
    let controller = Controller::start_at(&mut site.controller(), &url);
    follower.await_log("\"d\"");
    assert_eq!(ids(&follower.log()), ["b", "c", "d"]);

    drop(controller);
    let _controller = Controller::start_at(site.controller().env("GATEC_ADMIN_TOKEN", "replaced"), &url);
    assert!(!{ follower }.wait().success());
}

#[test]
#[ignore = "needs PostgreSQL installed"]
fn a_tail_on_one_postgres_replica_has_the_events_of_all() {
    let (site, postgres) = (Site::new(), Postgres::start());
    let replicas = [(); 2].map(|()| Controller::start(&mut site.controller_with(&postgres.url())));
    let follower = Daemon::printing(replicas[0].reader(ADMIN_TOKEN).arg("--follow"));
    std::thread::scope(|scope| {
        for (replica, size) in replicas.iter().zip([1, 99]) {
            let batch =
                move |round| String::from_iter((0..size).map(|n| event(format!("{size}-{round}-{n}"), json!({}))));
            scope.spawn(move || (0..20).for_each(|round| assert!(post(replica, batch(round)).status().is_success())));
        }
    });
    post(&replicas[1], event("last", json!({})));
    eventually("the tail has the last", || follower.log().contains("\"last\"") && ids(&follower.log()).len() >= 2001);
    let seen = ids(&follower.log());
    assert_eq!((seen.len(), BTreeSet::from_iter(&seen).len()), (2001, 2001));
}

#[test]
fn the_cursors_of_one_namespace_are_sealed_and_outlive_a_restart() {
    let site = Site::new();
    let controller = site.serve();
    post(&controller, [event("a", json!({})), event("b", json!({}))].concat());
    // Without Kubernetes, the one namespace has no name.
    let page = |controller: &Controller, more: &str| {
        controller.ask(ADMIN_TOKEN, &format!("/api/v1/events?namespace=&limit=1{more}"), None)
    };
    let first = page(&controller, "").1;
    let [next, live] = ["next", "live"].map(|key| first[key].as_str().unwrap());
    assert!(!next.contains('.') && live != "2" && page(&controller, "").1["live"] != live, "{first}");
    assert_eq!(page(&controller, "&cursor=1767225600000000.2.2").0, 400);
    drop(controller);

    let controller = site.serve();
    post(&controller, event("c", json!({})));
    assert_eq!(page(&controller, &format!("&cursor={next}")).1["events"][0]["id"], "a");
    let resume =
        |id| get(&controller, &format!("{STREAM_PATH}?namespace=")).header("last-event-id", id).send().unwrap();
    assert_eq!(resume("2").status(), StatusCode::BAD_REQUEST);
    let lines = Vec::from_iter(BufReader::new(resume(live)).lines().take(2).map(Result::unwrap));
    assert!(lines[0].starts_with("id: ") && lines[0] != "id: 3" && lines[1].contains(r#""id":"c""#), "{lines:?}");
}

#[test]
fn bad_questions_are_refused_with_their_cause() {
    let site = Site::new();
    let controller = site.serve();
    let long = format!("{STREAM_PATH}?q={}", "x".repeat(300));
    for (request, cause) in [
        (get(&controller, "/api/v1/stats?bucket=90"), "multiple of 60"),
        (get(&controller, "/api/v1/stats?bucket=60&since=2000-01-01T00:00:00Z"), "longer `bucket`"),
        (get(&controller, "/api/v1/stats?since=2999-01-01T00:00:00Z"), "before `until`"),
        (get(&controller, "/api/v1/stats?until=9999-12-30T22:00:00Z&bucket=86400"), "out of range"),
        (get(&controller, "/api/v1/stats?namespace=*"), "leave `namespace` out"),
        (get(&controller, STREAM_PATH).header("last-event-id", "x"), "Last-Event-ID"),
        (get(&controller, &long), "at most 256"),
    ] {
        let answer = request.send().unwrap();
        assert_eq!(answer.status(), StatusCode::BAD_REQUEST, "{cause}");
        assert!(answer.text().unwrap().contains(cause), "{cause}");
    }
    let whoami: Value = get(&controller, stats::WHOAMI_PATH).send().unwrap().json().unwrap();
    assert_eq!(whoami, json!({"user": "admin-token", "allNamespaces": true, "namespaces": []}));
}

#[test]
fn every_path_of_the_api_is_described_and_takes_just_the_token_that_it_names() {
    let site = Site::new();
    let controller = site.serve();
    let text = get(&controller, "/api/v1/openapi.json").send().unwrap().text().unwrap();
    let document: Value = text.parse().unwrap();
    for reference in text.split("\"$ref\":\"#").skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(document.pointer(reference).is_some(), "{reference}");
    }
    let sources =
        fs::read_dir(repository().join("fleet/src")).unwrap().flat_map(|it| fs::read_to_string(it.unwrap().path()));
    let sources = String::from_iter(sources);
    let paths = Vec::from_iter(
        sources.split("= \"/api/").skip(1).map(|rest| format!("/api/{}", rest.split('"').next().unwrap())),
    );
    assert!(paths.len() >= 5);
    paths.iter().for_each(|path| assert!(document["paths"].get(path).is_some(), "{path} is not described"));
    assert!(document["paths"]["/admit"]["post"]["requestBody"].is_object());
    let resuming = document["paths"][STREAM_PATH]["get"]["parameters"].as_array().unwrap().last().unwrap();
    assert_eq!([&resuming["name"], &resuming["in"]], ["Last-Event-ID", "header"]);
    let frames = &document["paths"]["/api/v1/feed"]["post"]["responses"]["200"]["content"];
    assert!(frames.get("application/vnd.gatec.feed").is_some(), "{frames}");

    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let role = operation["security"][0].as_object().and_then(|roles| roles.keys().next()).map(String::as_str);
            // On loopback, the metrics are open.
            let role = role.filter(|_| path != "/metrics");
            for (token, holder) in [("", "nobody"), (TOKEN, "agent"), (ADMIN_TOKEN, "reader")] {
                let request =
                    client().request(method.to_uppercase().parse().unwrap(), format!("{}{path}", controller.url));
                let status = request.bearer_auth(token).send().unwrap().status().as_u16();
                assert!(![404, 405].contains(&status), "{method} {path}: {status}");
                assert_eq!(
                    status != 401,
                    role.is_none_or(|role| role == holder),
                    "{method} {path} by {holder}: {status}"
                );
            }
        }
    }
}
