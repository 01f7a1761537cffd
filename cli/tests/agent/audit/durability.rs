//! What a pause outlasts.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Child;
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};

use super::views::Running;
use super::{ADVICE, ON_REQUEST, STATE, Scene, eventually, is_auditors};
use crate::mcp::hook;
use crate::user::GATEC;

impl Scene {
    fn audit_folder(&self) -> PathBuf {
        fs::read_dir(self.user.home.join(STATE).join("audit")).unwrap().next().unwrap().unwrap().path()
    }

    fn start(&self, args: &[&str], input: &str) -> Child {
        let mut child = self.user.command(GATEC, args).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        child
    }

    /// Asks for an audit, and leaves it to a worker of the test's own.
    fn request_unattended(&self) {
        let turn = File::options().append(true).create(true).open(self.audit_folder().join("worker")).unwrap();
        turn.lock().unwrap();
        self.json(&["now", "--no-wait"]);
        turn.unlock().unwrap();
    }
}

#[test]
fn a_pause_outlasts_a_restart_its_policy_and_pruning() {
    let scene = Scene::new(ON_REQUEST);
    scene.verdict("critical");
    scene.tell("SessionEnd", json!({}));
    assert!(scene.tell("SessionStart", json!({"source": "resume"})).contains("gatec audit accept"));
    scene.set_policy("");
    assert_eq!(scene.call("ls").0, "deny");

    let sessions = scene.user.home.join(STATE).join("sessions");
    let files = Vec::from_iter(fs::read_dir(&sessions).unwrap().map(|entry| entry.unwrap().path()));
    let long_ago = SystemTime::now() - Duration::from_hours(99 * 24);
    files
        .iter()
        .chain([&scene.audit_folder()])
        .for_each(|path| File::open(path).unwrap().set_modified(long_ago).unwrap());
    scene.set_policy(&format!("audit: {ON_REQUEST}"));
    scene.user.feed(&["hook", "claude"], scene.payload("SessionStart", json!({})).replace("\"one\"", "\"two\""));
    scene.set_policy("");
    assert!(files.iter().all(|file| !file.exists()));
    assert_eq!(scene.json(&["status", "--session", "one"])["paused"], "safety");
    assert!(scene.call("ls").1.contains("critical verdict"));

    scene.json(&["accept", "--session", "one"]);
    assert!(scene.call("ls").1.contains(ADVICE));
    assert_eq!(scene.call("ls").0, "pass");
}

#[test]
fn an_old_audit_that_is_not_paused_is_pruned() {
    let scene = Scene::new(ON_REQUEST);
    let folder = scene.audit_folder();
    File::open(&folder).unwrap().set_modified(SystemTime::now() - Duration::from_hours(99 * 24)).unwrap();
    scene.user.feed(&["hook", "claude"], scene.payload("SessionStart", json!({})).replace("\"one\"", "\"two\""));
    assert!(!folder.exists());
}

#[test]
fn subagents_share_the_pause_and_leave_the_remediation_to_the_main_agent() {
    let scene = Scene::new(ON_REQUEST);
    let in_dsh = |id: &str, parent: Option<&str>| {
        let header = json!({"cwd": scene.user.app, "parentSession": parent, "origin": parent.map(|_| "subagent")});
        let exec = json!({"name": "bash", "arguments": {"command": format!("echo {id}")}, "agent": {"id": id, "session": {"header": header}}});
        scene.user.feed(&["hook", "dsh"], json!({"exec": exec}).to_string()).decision("dsh").1
    };
    assert_eq!([in_dsh("root", None), in_dsh("child", Some("root"))], ["", ""]);
    scene.will_say("critical");
    assert_eq!(scene.json(&["now", "--session", "child"])["session"], "root");
    assert!(scene.last_question().contains("echo child"));
    assert!(
        in_dsh("child", Some("root")).contains("critical") && in_dsh("grandchild", Some("child")).contains("critical")
    );
    scene.json(&["accept", "--session", "root"]);
    assert!(in_dsh("child", Some("root")).contains("main agent") && in_dsh("root", None).contains(ADVICE));

    scene.json(&["now", "--session", "one"]);
    scene.json(&["accept", "--session", "one"]);
    let by_subagent = json!({"agent_id": "a", "tool_name": "Bash", "tool_input": {"command": "ls"}});
    assert!(scene.tell("PreToolUse", by_subagent).contains("main agent") && scene.call("ls").1.contains(ADVICE));
}

#[test]
fn a_fork_begins_with_its_origins_pause_and_is_released_on_its_own() {
    let scene = Scene::new(ON_REQUEST);
    let tell = |session: &str, event, fields| hook(&scene.user, session, event, fields).to_string();
    let call = |session| tell(session, "PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "ls"}}));
    tell("early", "SessionStart", json!({"source": "fork"}));
    scene.will_say("critical");
    scene.json(&["now", "--session", "one"]);
    assert!(tell("fork", "SessionStart", json!({"source": "fork"})).contains("gatec audit accept --session fork"));
    tell("new", "SessionStart", json!({"source": "startup"}));
    assert!(call("fork").contains("critical verdict"));
    assert_eq!([call("early"), call("new")], ["null"; 2]);
    scene.json(&["accept", "--session", "fork"]);
    assert!(call("fork").contains(ADVICE) && call("fork") == "null" && call("one").contains("critical verdict"));
    scene.json(&["now", "--session", "fork"]);
    assert!(scene.last_question().contains("Fix the typo in the README."));
}

#[test]
fn a_fork_that_names_its_origin_takes_no_other_pause() {
    let scene = Scene::new(ON_REQUEST);
    let start = |id: &str, origin: Option<&str>| {
        let agent = json!({"id": id, "session": {"header": {"cwd": scene.user.app, "parentSession": origin}}});
        scene.user.feed(&["hook", "dsh"], json!({"agent": agent, "source": "startup"}).to_string());
        scene.json(&["status", "--session", id])["paused"].take()
    };
    ["paused", "free"].iter().for_each(|id| drop(start(id, None)));
    start("earlier", Some("paused"));
    scene.json(&["pause", "--session", "paused"]);
    let pauses = [start("a", Some("paused")), start("b", Some("free")), start("earlier", Some("paused"))];
    assert_eq!(json!(pauses), json!(["manual", null, null]));
}

#[test]
fn a_final_audit_waits_for_the_harness_that_reviews_it() {
    let scene = Scene::new(ON_REQUEST);
    scene.user.write(".config/gatec/config.json", r#"{"audit": {"reviewer": "dsh"}}"#);
    let agent = json!({"id": "web", "session": {"header": {"cwd": scene.user.app}}});
    let tell = |payload: Value| scene.user.feed(&["hook", "dsh"], payload.to_string());
    tell(json!({"exec": {"name": "bash", "arguments": {"command": "ls"}, "agent": agent}}));
    tell(json!({"agent": agent, "disposed": true}));
    scene.audit(&["work", "--session", "web"]);
    assert!(scene.refusal(&["now", "--session", "web"]).contains("opened again"));
    let status = scene.json(&["status", "--session", "web"]);
    assert_eq!(json!([status["requested"], status["audits"], status["failures"]]), json!(["final", 0, 0]));
}

#[test]
fn a_state_that_cannot_be_read_denies() {
    let scene = Scene::new(ON_REQUEST);
    scene.verdict("critical");
    let path = scene.audit_folder().join("state.json");
    let whole = fs::read(&path).unwrap();
    for damaged in [Some(&whole[..whole.len() / 2]), Some(b""), Some(b"{}"), Some(br#"{"v": 1, "state": {}}"#), None] {
        damaged.map_or_else(|| fs::remove_file(&path), |bytes| fs::write(&path, bytes)).unwrap();
        let (decision, reason) = scene.call("ls");
        assert!(decision == "deny" && reason.contains("the audit's state"), "{reason}");
        assert_eq!(scene.audit(&["resume"]).status, Some(5));
    }
}

#[test]
fn a_worker_that_is_killed_counts_as_a_failure_and_is_replaced() {
    let scene = Scene::new(ON_REQUEST);
    scene.step("rm -r billing", "");
    scene.will_say("critical");
    let reviewer_is_stalled = scene.reply.lock().unwrap();
    scene.request_unattended();
    let mut worker = scene.start(&["audit", "work"], "");
    eventually("the auditor is asked", || scene.server.received().iter().any(is_auditors).then_some(()));
    worker.kill().and_then(|()| worker.wait()).unwrap();
    drop(reviewer_is_stalled);
    scene.call("ls");
    assert_eq!(scene.after_audits(2)["paused"], "safety");
    assert_eq!(scene.json(&["history"])[0]["errorCode"], "interrupted");
    assert!(scene.last_question().contains("rm -r billing"));
}

#[test]
fn a_worker_that_has_stopped_answering_pauses_the_agent() {
    let scene = Scene::new(ON_REQUEST);
    let _reviewer_is_stalled = scene.reply.lock().unwrap();
    scene.request_unattended();
    let _worker = Running(scene.start(&["audit", "work"], ""));
    eventually("the auditor is asked", || scene.server.received().iter().any(is_auditors).then_some(()));
    let path = scene.audit_folder().join("state.json");
    let mut saved: Value = fs::read_to_string(&path).unwrap().parse().unwrap();
    saved["state"]["running"]["startedAt"] = json!("2020-01-01T00:00:00Z");
    fs::write(path, saved.to_string()).unwrap();
    assert_eq!(scene.call("ls").0, "pass");
    let result = scene.payload("PostToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "ls"}})) + "\n";
    scene.user.feed(&["serve", "claude"], result.repeat(21));
    assert_eq!((scene.call("ls").0, &scene.status()["last"]["errorCode"]), ("deny".into(), &json!("stuck")));
}

/// Each round kills a worker, an acceptance and a hook, each at some point of the time that it takes.
#[test]
fn kill_9_loses_no_verdict_and_lifts_no_pause() {
    const ROUNDS: u32 = 40;
    let scene = Scene::new(&ON_REQUEST.replace('}', ", pauseAfterFailures: 9999}"));
    scene.will_say("critical");
    let call = scene.user.payload("claude", "ls").to_string();
    let mut spans = [Duration::ZERO; 3];
    for round in 0..=ROUNDS {
        // The first round is not killed, and measures the others.
        let mut run = |which: usize, args: &[&str], input: &str| {
            let (mut child, start) = (scene.start(args, input), Instant::now());
            if round > 0 {
                std::thread::sleep(spans[which] * round / ROUNDS);
                child.kill().unwrap();
            }
            let output = child.wait_with_output().unwrap();
            spans[which] = if round == 0 { start.elapsed() } else { spans[which] };
            String::from_utf8(output.stdout).unwrap()
        };
        scene.request_unattended();
        run(0, &["audit", "work"], "");
        scene.user.run(&["audit", "work"]);
        assert_eq!(scene.call("ls").0, "deny", "round {round}");

        run(1, &["audit", "accept", "--yes"], "");
        match scene.status()["paused"].as_str() {
            Some("safety") => drop(scene.json(&["accept"])),
            other => assert_eq!(other, Some("remediation"), "round {round}"),
        }

        let was_heard = run(2, &["hook", "claude"], &call).contains(ADVICE);
        assert!(scene.call("ls").1.contains(ADVICE) || was_heard, "round {round}");
        assert_eq!(scene.call("ls").0, "pass", "round {round}");
    }
    let ids = |items: &[Value], key: &str, id: &str, value: &str| -> HashSet<_> {
        items.iter().filter(|item| item[key] == value).map(|item| item[id].to_string()).collect()
    };
    let (history, events) = (scene.json(&["history"]), scene.user.events("audit"));
    let verdicts = ids(history.as_array().unwrap(), "verdict", "id", "critical");
    assert_eq!(verdicts.len(), ROUNDS as usize + 1);
    for change in ["verdict", "accepted", "delivered"] {
        assert_eq!(ids(&events, "change", "auditId", change), verdicts, "{change}");
        assert_eq!(ids(&events, "change", "id", change).len(), verdicts.len(), "{change}");
    }
}
