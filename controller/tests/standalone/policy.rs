use std::fs;

use gatec_e2e::fleet::{Agent, Controller, GATEC, command, eventually, fails, forbidding, success};
use gatec_e2e::repository;
use serde_json::json;

use crate::{ADMIN_TOKEN, Site, TOKEN};

#[test]
fn an_edit_changes_the_verdict_and_the_denials_are_collected() {
    let site = Site::new();
    let controller = site.serve();
    let agent = Agent::new(&controller, TOKEN);
    let sync = agent.follow();
    assert!(agent.denies("alpha") && !agent.denies("beta"));
    eventually("the denial is collected", || controller.events(ADMIN_TOKEN, "contradiction").len() == 1);

    site.write("base.yaml", forbidding(&["beta"]));
    eventually("the edit is active", || agent.denies("beta"));
    assert!(!agent.denies("alpha"));
    sync.stop();
    let denials = controller.events(ADMIN_TOKEN, "contradiction");
    assert_eq!(Vec::from_iter(denials.iter().map(|event| &event["commitmentId"])), ["no-alpha", "no-beta"]);
    let activations = controller.events(ADMIN_TOKEN, "activation");
    let bundles = |events: &[serde_json::Value]| Vec::from_iter(events.iter().map(|event| event["bundle"].clone()));
    assert_eq!(bundles(&activations), bundles(&denials));

    agent.sync_once();
    assert_eq!(controller.events(ADMIN_TOKEN, "activation").len(), 2, "nothing new was activated");
}

#[test]
fn a_sync_straight_after_an_edit_gets_the_edit_or_says_why_not() {
    let site = Site::new();
    let controller = site.serve();
    let agent = Agent::new(&controller, TOKEN);
    let said = || String::from_utf8(agent.sync().arg("--once").output().unwrap().stderr).unwrap();
    site.write("base.yaml", forbidding(&["beta"]));
    assert!(said().contains("the policy is current") && agent.denies("beta"));
    site.write("base.yaml", "comitments: []");
    let said = said();
    assert!(said.contains("last good policy: file/base.yaml does not compile") && !said.contains("current"), "{said}");
}

#[test]
fn files_that_nothing_serves_are_named() {
    let site = Site::new();
    fs::create_dir(site.path("policy/team")).unwrap();
    site.write("more.json", forbidding(&["beta"]));
    site.write("team/left.yaml", forbidding(&["gamma"]));
    site.write("team/taken.yaml", forbidding(&["delta"]));
    site.write("main.yaml", json!({"include": ["team/taken.yaml"], "commitments": []}));
    let controller = site.serve();
    eventually("both are named", || ["more.json", "left.yaml"].iter().all(|it| controller.process.log().contains(it)));
    assert!(!controller.process.log().contains("taken.yaml"));
}

#[test]
fn a_file_from_windows_is_served_and_a_pipe_holds_nothing_up() {
    let site = Site::new();
    let text = format!("\u{FEFF}{}\r\n", forbidding(&["beta"]));
    fs::write(site.path("policy/MORE.YML"), Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))).unwrap();
    let controller = site.serve();
    assert!(Agent::new(&controller, TOKEN).sync_once().denies("beta"));
    assert!(std::process::Command::new("mkfifo").arg(site.path("policy/pipe.yaml")).status().unwrap().success());
    eventually("the pipe is refused", || controller.process.log().contains("is not a regular file"));
}

#[test]
fn a_broken_or_missing_file_keeps_the_last_good_policy() {
    let site = Site::new();
    let controller = site.serve();
    for (text, count) in [("commitments:\n  - id: no-al", 1), ("", 2)] {
        site.write("base.yaml", text);
        eventually("the file is refused", || controller.process.log().matches("does not compile").count() == count);
        let agent = Agent::new(&controller, TOKEN);
        assert!(agent.sync_once().denies("alpha") && !agent.denies("beta"));
    }
    let agent = Agent::new(&controller, TOKEN);
    let sync = agent.follow();
    fs::remove_file(site.path("policy/base.yaml")).unwrap();
    sync.await_log("holds no .yaml");
    assert!(agent.denies("alpha") && !agent.denies("beta"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_slow_save_is_not_served_halfway_even_where_the_half_is_valid() {
    use std::io::Write;

    let site = Site::new();
    let controller = site.serve();
    let agent = Agent::new(&controller, TOKEN);
    let sync = agent.follow();
    let rule = |name| format!("  - {{id: {name}, statement: s, match: {{run: [{name}]}}}}\n");
    let mut file = fs::File::create(site.path("policy/base.yaml")).unwrap();
    write!(file, "commitments:\n{}", rule("beta")).unwrap();
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert!(agent.denies("alpha"));
    write!(file, "{}", rule("alpha")).unwrap();
    drop(file);
    eventually("the whole file is active", || sync.log().matches("activated").count() == 2);
    assert!(agent.denies("alpha") && agent.denies("beta"));
}

#[test]
fn a_file_that_never_compiled_gives_no_partial_stack_and_holds_back_no_other_file() {
    let site = Site::new();
    let controller = site.serve();
    let (running, new) = (Agent::new(&controller, TOKEN), Agent::new(&controller, TOKEN));
    let sync = running.follow();
    site.write("more.yml", "comitments: []");
    sync.await_log("file/more.yml does not compile");
    fails(new.sync().arg("--once"), "file/more.yml does not compile");
    assert_eq!(new.layers(), None);

    site.write("base.yaml", forbidding(&["alpha", "beta"]));
    eventually("the other file's edit is active", || running.denies("beta"));
    site.write("more.yml", forbidding(&["gamma"]));
    eventually("the mended file is active", || running.denies("gamma"));
    assert_eq!(new.sync_once().layers().unwrap(), ["file/base.yaml", "file/more.yml"]);
}

#[test]
fn included_files_are_served_once_and_followed() {
    let site = Site::new();
    fs::create_dir(site.path("policy/parts")).unwrap();
    site.write("parts/deep.yaml", forbidding(&["beta"]));
    site.write("main.yaml", json!({"include": ["base.yaml", "parts/deep.yaml"], "commitments": []}));
    site.write(".main.yaml", "an editor's draft");
    let controller = site.serve();
    let agent = Agent::new(&controller, TOKEN);
    let _sync = agent.follow();
    assert_eq!(agent.layers().unwrap(), ["file/main.yaml"]);
    assert!(agent.denies("alpha") && agent.denies("beta"));
    site.write("parts/deep.yaml", forbidding(&["gamma"]));
    eventually("the included file's edit is active", || agent.denies("gamma"));
}

#[test]
fn an_agent_keeps_its_policy_and_its_events_through_an_outage() {
    let site = Site::new();
    let controller = site.serve();
    let (agent, url) = (Agent::new(&controller, TOKEN), controller.url.clone());
    let sync = agent.follow();
    controller.process.stop();
    sync.await_log("will retry");
    assert!(agent.denies("alpha") && !agent.denies("beta"));

    site.write("base.yaml", forbidding(&["beta"]));
    let controller = Controller::start_at(&mut site.controller(), &url);
    eventually("the denial is collected", || controller.events(ADMIN_TOKEN, "contradiction").len() == 1);
    eventually("the new policy is active", || agent.denies("beta"));
}

#[test]
fn a_damaged_bundle_denies_until_a_sync_replaces_it() {
    let site = Site::new();
    let controller = site.serve();
    let agent = Agent::new(&controller, TOKEN);
    let files = fs::read_dir(agent.sync_once().path("state/synced")).unwrap().map(|entry| entry.unwrap().path());
    let bundle = files.into_iter().find(|path| path.extension().is_some_and(|end| end == "bundle"));
    fs::write(bundle.unwrap(), "").unwrap();
    assert!(agent.denies("beta"));
    assert!(!agent.sync_once().denies("beta") && agent.denies("alpha"));
}

#[test]
fn the_quickstart_shows_a_denial_arriving() {
    let programs = Site::new();
    for program in [GATEC.as_path(), env!("CARGO_BIN_EXE_gatec-controller").as_ref()] {
        std::os::unix::fs::symlink(program, programs.0.path().join(program.file_name().unwrap())).unwrap();
    }
    let scratch = tempfile::TempDir::new().unwrap();
    let mut quickstart = command(&repository().join("examples/quickstart.sh"));
    let shown = success(quickstart.env("GATEC_BIN", programs.0.path()).env("TMPDIR", scratch.path()));
    let (calls, collected) = shown.split_once("$ gatec events").unwrap();
    assert_eq!((calls.matches("\nallowed ").count(), calls.matches("\nDENIED ").count()), (2, 3), "{shown}");
    assert!(collected.contains("no-force-push"), "{shown}");
    assert_eq!(fs::read_dir(&scratch).unwrap().count(), 0, "it cleans up");
}

#[test]
fn readers_are_shown_each_file_and_how_many_agents_run_it() {
    let site = Site::new();
    let controller = site.serve();
    let agent = Agent::new(&controller, TOKEN);
    let _sync = agent.follow();
    let base = || controller.ask(ADMIN_TOKEN, "/api/v1/sets", None).1["sets"][0].take();
    eventually("the agent is counted", || base()["pods"] == json!({"matched": 1, "current": 1, "stale": 0}));
    let good = base();
    assert_eq!([&good["name"], &good["scope"], &good["phase"]], ["file/base.yaml", "file", "Active"]);
    site.write("base.yaml", "comitments: []");
    eventually("the broken edit shows", || base()["phase"] == "Failed");
    assert_eq!(base()["digest"], good["digest"]);
    assert_eq!(controller.ask(TOKEN, "/api/v1/sets", None).0, 401);
}
