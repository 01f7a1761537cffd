//! SIGKILL for the collector, the sender and PostgreSQL, while events are on their way.

use std::collections::BTreeSet;
use std::thread::sleep;
use std::time::{Duration, Instant};

use gatec_agent::home::Home;
use gatec_agent::log::Log;
use gatec_e2e::fleet::{Agent, Controller, Daemon, eventually, fails, success};
use gatec_e2e::postgres::{PASSWORD, Postgres};
use gatec_fleet::{events, stats};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::collector::get;
use crate::{ADMIN_TOKEN, Site, TOKEN};

/// Only those count that strike while events wait to be shipped.
const KILLS: usize = 10;
/// For each agent before each kill. It is more than one batch.
const BURST: usize = 600;

#[derive(Clone, Copy)]
enum Victim {
    Collector,
    Sender,
    Postgres,
}

fn head(controller: &Controller) -> Option<Value> {
    let page: Value = get(controller, events::PATH).query(&[("limit", 1)]).send().ok()?.json().ok()?;
    page.get("live").cloned()
}

fn stores_each_event_once(victim: Victim, mut postgres: Option<Postgres>) {
    let (site, store) = (Site::new(), postgres.as_ref().map_or("events.db".into(), Postgres::url));
    let mut controller = Controller::start(&mut site.controller_with(&store));
    let agents = [(); 2].map(|()| Agent::new(&controller, TOKEN));
    let logs = agents.each_ref().map(|agent| Log::new(&Home::new(agent.sync_once().path("state"))));
    let is_waiting = || logs.iter().any(|log| log.unshipped(1, 1).unwrap().is_some());
    let mut syncs = agents.each_ref().map(|agent| Daemon::start(&mut agent.sync()));
    let (mut rng, mut logged, mut kills) = (fastrand::Rng::with_seed(1), 0, 0);
    while kills < KILLS {
        assert!(logged < 100 * KILLS * BURST, "the kills keep coming too late");
        let before = head(&controller);
        for log in &logs {
            let event = |id: usize| {
                let event = json!({
                    "v": 1, "id": id.to_string(), "type": "contradiction", "time": Timestamp::now(), "outcome": "block",
                    "commitmentId": format!("rule-{}", id % 7), "statement": "x".repeat(700),
                });
                serde_json::from_value(event).unwrap()
            };
            log.append(&Vec::from_iter((logged..logged + BURST).map(event))).unwrap();
            logged += BURST;
        }
        let start = Instant::now();
        while head(&controller).is_none_or(|now| Some(now) == before) && is_waiting() {
            assert!(start.elapsed() < Duration::from_secs(120), "nothing is stored");
            sleep(Duration::from_millis(10));
        }
        sleep(Duration::from_millis(rng.u64(..30)));
        match victim {
            Victim::Collector => {
                let url = controller.url.clone();
                drop(controller);
                kills += usize::from(is_waiting());
                controller = Controller::start_at(&mut site.controller_with(&store), &url);
            }
            Victim::Sender => {
                drop(syncs);
                kills += usize::from(is_waiting());
                syncs = agents.each_ref().map(|agent| Daemon::start(&mut agent.sync()));
            }
            Victim::Postgres => {
                postgres.as_mut().unwrap().kill();
                kills += usize::from(is_waiting());
                postgres.as_mut().unwrap().restart();
            }
        }
    }
    eventually("all is shipped", || !is_waiting());

    let stored = success(controller.reader(ADMIN_TOKEN).args(["--type", "contradiction"]));
    let ids = Vec::from_iter(
        stored.lines().map(|line| line.parse::<Value>().unwrap()["id"].as_str().unwrap().parse().unwrap()),
    );
    assert_eq!(ids.len(), logged);
    assert!(BTreeSet::<usize>::from_iter(ids).into_iter().eq(0..logged));
    let stats: stats::Stats = get(&controller, stats::PATH).send().unwrap().json().unwrap();
    assert_eq!(stats.buckets.iter().map(|bucket| bucket.counts.block).sum::<i64>(), logged as i64);
    assert!(!controller.process.log().contains(PASSWORD));
}

#[test]
fn killing_the_collector_loses_and_repeats_nothing() {
    stores_each_event_once(Victim::Collector, None);
}

#[test]
fn killing_the_sender_loses_and_repeats_nothing() {
    stores_each_event_once(Victim::Sender, None);
}

#[test]
#[ignore = "needs PostgreSQL installed"]
fn killing_the_collector_on_postgres_loses_and_repeats_nothing() {
    stores_each_event_once(Victim::Collector, Some(Postgres::start()));
}

#[test]
#[ignore = "needs PostgreSQL installed"]
fn killing_postgres_loses_and_repeats_nothing() {
    let mut postgres = Postgres::start();
    // With this default, a commit that did not insist on the disk would be lost.
    postgres.sql("ALTER SYSTEM SET synchronous_commit = off");
    postgres.kill();
    postgres.restart();
    stores_each_event_once(Victim::Postgres, Some(postgres));
}

#[test]
#[ignore = "needs PostgreSQL installed"]
fn a_postgres_store_that_cannot_be_opened_says_why_without_the_password() {
    let (site, postgres) = (Site::new(), Postgres::start());
    postgres.sql("CREATE DATABASE narrow ENCODING LATIN1 TEMPLATE template0");
    let url = postgres.url();
    for (store, cause) in [
        (url.replace("gatec:", "stranger:"), "password authentication failed"),
        (url.replace("/postgres", "/absent"), "does not exist"),
        (format!("{}/narrow", url.strip_suffix("/postgres").unwrap()), "use UTF8"),
        (url.replace(PASSWORD, &format!("{PASSWORD}/x")), "invalid port"),
        (format!("jdbc:{url}"), "--store takes"),
        (format!("host=127.0.0.1 password={PASSWORD}"), "--store takes"),
    ] {
        let mut controller = site.controller_with(&store);
        fails(controller.args(["--listen", "127.0.0.1:0", "--log-level", "debug"]), cause);
        assert!(!String::from_utf8_lossy(&controller.output().unwrap().stderr).contains(PASSWORD));
    }
}
