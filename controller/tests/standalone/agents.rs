//! Who runs what, and agents that cannot use all that they are sent.

use std::fs;
use std::io::Read;

use gatec_e2e::fleet::{Agent, Controller, Daemon, eventually, fails, forbidding, success};
use gatec_fleet::agents::{KEY_HEADER, PATH};
use gatec_fleet::feed::{self, Decoder, Message};
use reqwest::StatusCode;
use reqwest::blocking::Response;
use serde_json::{Value, json};

use crate::collector::client;
use crate::{ADMIN_TOKEN, Site, TOKEN};

#[track_caller]
fn await_fleet(controller: &Controller, what: &str, holds: impl Fn(&[Value]) -> bool) -> Vec<Value> {
    eventually(what, || holds(&controller.agents(ADMIN_TOKEN)));
    controller.agents(ADMIN_TOKEN)
}

fn doctor(agent: &Agent) -> String {
    String::from_utf8(agent.gatec().arg("doctor").output().unwrap().stdout).unwrap()
}

#[test]
fn agents_keep_their_identity_and_one_that_misses_a_change_is_stale() {
    let site = Site::new();
    let controller = site.serve();
    let (once, following) = (Agent::new(&controller, TOKEN), Agent::new(&controller, TOKEN));
    once.sync_once().sync_once();
    let [first] = &controller.agents(ADMIN_TOKEN)[..] else { panic!("two syncs of one agent") };
    assert_eq!((&first["state"], &first["layers"][0]["name"]), (&json!("current"), &json!("file/base.yaml")));
    assert_eq!(first["version"], env!("CARGO_PKG_VERSION"));
    assert_eq!(controller.events(ADMIN_TOKEN, "activation")[0]["sender"]["agent"], first["id"]);

    let sync = following.follow();
    site.write("base.yaml", forbidding(&["beta"]));
    eventually("the edit is active", || following.denies("beta"));
    let state = |state| move |agent: &&Value| agent["state"] == state;
    let agents = await_fleet(&controller, "one is current", |all| all.iter().filter(state("current")).count() == 1);
    let stale = agents.iter().find(state("stale")).unwrap();
    assert!(stale["id"] == first["id"] && stale["why"].as_str().unwrap().contains("not activated file/base.yaml"));

    sync.stop();
    let table = success(&mut controller.fleet(ADMIN_TOKEN));
    assert!(
        table.contains("its sync stopped") && table.ends_with("2 agents: 0 current, 1 stale, 1 silent\n"),
        "{table}"
    );
    assert_eq!(success(controller.fleet(ADMIN_TOKEN).args(["--json", "--state", "stale"])).lines().count(), 1);
    fails(&mut controller.fleet(TOKEN), "401");
}

#[test]
fn pages_hold_each_agent_once_and_its_words_stay_text() {
    let site = Site::new();
    let controller = site.serve();
    Agent::new(&controller, TOKEN).sync_once();
    let url = format!("{}{PATH}", controller.url);
    let report = || client().post(&url).bearer_auth(TOKEN).json(&json!({"bundleFormat": 1, "host": "\u{1b}[2J\0"}));
    assert_eq!(report().send().unwrap().status(), StatusCode::BAD_REQUEST, "it has no identity");
    for key in 0..4 {
        report().header(KEY_HEADER, key).send().unwrap().error_for_status().unwrap();
    }
    let (mut ids, mut query) = (Vec::new(), json!({"limit": 2}));
    loop {
        let page: Value = client().get(&url).bearer_auth(ADMIN_TOKEN).query(&query).send().unwrap().json().unwrap();
        assert_eq!(page["totals"], json!({"current": 1, "stale": 4, "silent": 0}));
        ids.extend(page["agents"].as_array().unwrap().iter().map(|agent| agent["id"].clone()));
        if page["next"].is_null() {
            break;
        }
        query["cursor"] = page["next"].clone();
    }
    assert_eq!(ids, Vec::from_iter(controller.agents(ADMIN_TOKEN).iter().map(|agent| agent["id"].clone())));
    assert!(ids.len() == 5 && !success(&mut controller.fleet(ADMIN_TOKEN)).contains(['\u{1b}', '\0']));
}

#[test]
fn each_layer_counts_its_calls_and_the_blocks_that_are_its_alone() {
    let site = Site::new();
    let mut more = forbidding(&["alpha", "beta", "trial"]);
    more["commitments"][2]["mode"] = json!("observe");
    site.write("more.yaml", more);
    let controller = site.serve();
    let agent = Agent::new(&controller, TOKEN);
    let counts = |expected: Value| {
        await_fleet(&controller, &format!("the counts are {expected}"), |agents| {
            let layers = agents.iter().flat_map(|agent| agent["layers"].as_array().unwrap());
            Value::from_iter(layers.map(|layer| json!([layer["calls"], layer["newBlocks"]]))) == expected
        });
    };
    let sync = agent.follow();
    for command in ["ls", "alpha", "beta", "beta", "trial", "alpha; beta"] {
        agent.denies(command);
    }
    sync.stop();
    counts(json!([[6, 0], [6, 2]]));

    // They outlive a restart, and a layer that changes starts anew.
    site.write("base.yaml", forbidding(&["gamma"]));
    let _sync = agent.follow();
    assert!(agent.denies("gamma"));
    counts(json!([[1, 1], [7, 2]]));
    assert!(controller.agents(ADMIN_TOKEN)[0]["layers"][0]["lastCall"].is_string());
}

#[test]
fn an_agent_that_is_cut_off_keeps_its_policy_and_says_how_stale_it_is() {
    let site = Site::new();
    let controller = site.serve();
    let agent = Agent::new(&controller, TOKEN);
    let sync = agent.follow();
    eventually("doctor sees a current policy", || doctor(&agent).contains("policy is current"));
    let url = controller.url.clone();
    drop(controller);
    sync.await_log("may be stale; the controller last confirmed it");
    assert!(doctor(&agent).contains("policy is STALE; the controller last confirmed it") && agent.denies("alpha"));
    let _controller = Controller::start_at(&mut site.controller(), &url);
    eventually("doctor sees the return", || doctor(&agent).contains("policy is current"));
}

#[test]
fn an_unsigned_layer_keeps_its_last_good_bundle_and_holds_back_no_other() {
    let site = Site::new();
    fs::remove_file(site.path("policy/base.yaml")).unwrap();
    let controller = site.serve();
    let agent = Agent::new(&controller, TOKEN);
    let key = success(agent.gatec().args(["keygen", "-o", "key"]));
    let publish = |name: &str, program: &str, options: &[&str]| {
        fs::write(agent.path("app/p.json"), forbidding(&[program]).to_string()).unwrap();
        success(agent.gatec().args(["compile", "p.json", "-o"]).arg(site.path("policy").join(name)).args(options));
    };
    let signed = ["--sign", "key"];
    publish("cluster.bundle", "c1", &signed);
    publish("tenant.bundle", "t0", &[]);
    let sync = Daemon::start(agent.sync().args(["--trusted-key", key.trim()]));
    sync.await_log("file/tenant.bundle was refused, and there is no policy yet");
    assert!(agent.layers().is_none() && agent.denies("ls"), "half of a first policy");

    publish("tenant.bundle", "t1", &signed);
    sync.await_log("the policy is current");
    publish("tenant.bundle", "t2", &[]);
    sync.await_log("that layer stays as it was: it is not signed");
    publish("cluster.bundle", "c2", &signed);
    eventually("the other layer moves on", || agent.denies("c2"));
    assert_eq!(["c1", "t1", "t2"].map(|command| agent.denies(command)), [false, true, false]);
    let why = |agents: &[Value]| agents.iter().any(|it| it["why"].as_str().is_some_and(|why| why.contains("stays as")));
    assert_eq!(await_fleet(&controller, "the refusal is shown", why)[0]["state"], "stale");

    publish("tenant.bundle", "t2", &signed);
    await_fleet(&controller, "it is current", |agents| agents[0]["state"] == "current");
    assert!(agent.denies("t2") && !sync.log().contains("will retry"), "{}", sync.log());
}

/// A feed, read frame by frame.
struct Wire(Response, Decoder);

impl Wire {
    fn open(controller: &Controller, subscription: Value) -> Wire {
        let request = client().post(format!("{}{}", controller.url, feed::PATH)).bearer_auth(TOKEN);
        Wire(request.json(&subscription).send().unwrap(), Decoder::default())
    }

    fn until(&mut self, is_last: impl Fn(&Message) -> bool) -> Vec<Message> {
        let mut messages = Vec::new();
        while !messages.last().is_some_and(&is_last) {
            let mut byte = [0];
            self.0.read_exact(&mut byte).unwrap();
            messages.extend(self.1.next(&mut &byte[..]).unwrap().map(|frame| frame.message));
        }
        messages
    }
}

#[test]
fn a_gatec_that_is_too_old_for_a_bundle_keeps_that_layer_and_is_stale() {
    let site = Site::new();
    site.write("other.yaml", forbidding(&["beta"]));
    let controller = site.serve();
    let released = |format| json!({"bundleFormat": format, "active": null});
    let is_stack = |message: &Message| matches!(message, Message::Stack { .. });
    let is_too_old = |message: &Message| matches!(message, Message::Hold(hold) if hold.reason.contains("too old"));
    let mut feed = Wire::open(&controller, released(1));
    let Some(Message::Stack { layers: first }) = feed.until(is_stack).pop() else { unreachable!() };
    await_fleet(&controller, "it is current", |agents| agents.iter().any(|agent| agent["state"] == "current"));

    let mut with_features = forbidding(&["gamma"]);
    with_features["evidence"] = json!({"enabled": true});
    site.write("base.yaml", with_features);
    assert!(feed.until(is_too_old).iter().all(|it| matches!(it, Message::Current | Message::Hold(_))));
    site.write("other.yaml", forbidding(&["delta"]));
    let [.., Message::Bundle { digest }, Message::Stack { layers }] = &feed.until(is_stack)[..] else { panic!() };
    assert!(layers[0] == first[0] && layers[1].digest == *digest && *digest != first[1].digest);
    let [agent] = &controller.agents(ADMIN_TOKEN)[..] else { panic!("one feed is one agent") };
    assert_eq!((&agent["state"], &agent["tooOld"]), (&json!("stale"), &json!(true)));

    for format in [0, 1] {
        assert_eq!(
            Wire::open(&controller, released(format)).until(is_too_old).len(),
            1,
            "with no stack, it gets nothing"
        );
    }
    assert!(Agent::new(&controller, TOKEN).sync_once().denies("gamma"));
}

#[test]
fn an_edit_of_a_large_policy_travels_as_a_delta_to_those_who_read_one() {
    let site = Site::new();
    let write = |program| {
        let noise = |number: u32| blake3::hash(&number.to_le_bytes()).to_string();
        let mut policy = forbidding(&Vec::from_iter([program, "a", "b", "c", "d", "e", "f", "g", "h", "i"]));
        for (rule, first) in policy["commitments"].as_array_mut().unwrap().iter_mut().zip((0..).step_by(100)) {
            rule["statement"] = json!(String::from_iter((first..first + 100).map(noise)));
        }
        site.write("base.yaml", policy);
    };
    write("alpha");
    let controller = site.serve();
    let agent = Agent::new(&controller, TOKEN);
    let sync = agent.follow();
    let open = |reads: &[&str]| Wire::open(&controller, json!({"bundleFormat": 1, "reads": reads, "active": null}));
    let is_stack = |message: &Message| matches!(message, Message::Stack { .. });
    let mut feeds = [open(&["deltas"]), open(&[])];
    feeds.iter_mut().for_each(|feed| drop(feed.until(is_stack)));
    write("beta");
    let has_delta = |feed: &mut Wire| feed.until(is_stack).iter().any(|it| matches!(it, Message::Delta { .. }));
    assert_eq!(feeds.each_mut().map(has_delta), [true, false]);
    eventually("the edit is active", || agent.denies("beta"));
    assert!(!agent.denies("alpha") && !sync.log().contains("warning"), "{}", sync.log());

    // With its base damaged, the delta fails, and the bundle comes whole.
    let files = fs::read_dir(agent.path("state/synced")).unwrap().map(|entry| entry.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|it| it == "bundle")).for_each(|it| fs::remove_file(it).unwrap());
    write("gamma");
    eventually("it recovers", || !agent.denies("beta") && agent.denies("gamma"));
}
