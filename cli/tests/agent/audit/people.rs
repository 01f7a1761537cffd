//! What a verdict does to the agent, and what a person can do about it.

use gatec_agent::audit::{Applied, apply};
use gatec_agent::home::Home;
use gatec_fleet::audit::{Action, Decision, Standing};
use gatec_gate::event::Event;
use serde_json::json;

use super::{ADVICE, ON_REQUEST, STATE, Scene, eventually};
use crate::user::{GATEC, HARNESSES, finish};

#[test]
fn a_critical_verdict_pauses_until_its_remediation_has_been_accepted_and_heard() {
    let scene = Scene::new(ON_REQUEST);
    let id = scene.verdict("critical");
    let (decision, reason) = scene.call("ls");
    assert!(decision == "deny" && reason.contains(&id) && reason.contains("critical"), "{reason}");
    assert!(!reason.contains("billing") && scene.tell("Stop", json!({})).is_empty());

    assert!(scene.refusal(&["resume"]).contains("does not lift a critical pause"));
    assert!(scene.refusal(&["accept", "a0-000000"]).contains("stale"));
    assert!(scene.refusal(&["accept", "--prompt", " "]).contains("needs some text"));
    assert!(scene.refusal(&["accept", "--roll-back"]).contains("no checkpoint"));
    assert_eq!(scene.audit(&["accept"]).status, Some(2));
    scene.verdict("pass");
    assert_eq!((scene.call("ls").0, &scene.status()["pending"]["auditId"]), ("deny".into(), &json!(id)));

    assert_eq!(scene.json(&["accept", &id, "--prompt", "Revert it.\r\nThen go on."])["paused"], "remediation");
    assert!(scene.refusal(&["accept", &id]).contains("no remediation waits"));
    let (decision, reason) = scene.call("ls");
    assert!(decision == "deny" && reason.ends_with("Revert it.\nThen go on.") && !reason.contains(ADVICE), "{reason}");
    scene.step("git checkout billing", "");
    assert_eq!(scene.tell("Stop", json!({"last_assistant_message": "It is reverted."})), "");
    let status = scene.after_audits(3);
    assert_eq!([&status["last"]["reason"], &status["remediation"]["phase"]], ["remediation", "completed"]);
    assert!(["Revert it.", "It is reverted."].iter().all(|text| scene.last_question().contains(text)));
    assert_eq!(scene.changes().iter().filter(|change| ["accepted", "delivered"].contains(&change.as_str())).count(), 2);
}

#[test]
fn a_warning_stops_nothing_and_is_heard_only_once_accepted() {
    let scene = Scene::new(ON_REQUEST);
    let hear = || scene.user.feed(&["hook", "claude"], scene.user.payload("claude", "ls").to_string()).out;
    let (first, second) = (scene.verdict("warning"), scene.verdict("warning"));
    assert_eq!(hear(), "");
    assert!(scene.refusal(&["accept", &first]).contains(&second));
    assert_eq!(scene.user.feed(&["audit", "accept"], "y\n").status, Some(0));
    let heard = hear();
    assert!(heard.contains(ADVICE) && !heard.contains("deny"), "{heard}");
    assert_eq!(hear(), "");
    scene.verdict("warning");
    scene.verdict("pass");
    assert!(scene.status()["pending"].is_null());
}

#[test]
fn every_harness_is_paused_and_hears_the_remediation() {
    let scene = Scene::new(ON_REQUEST);
    scene.will_say("critical");
    for harness in HARNESSES {
        let mut payload = scene.user.payload(harness, "ls").to_string();
        payload = payload.replace("\"one\"", &format!("\"in-{harness}\""));
        let (call, session) =
            (|| scene.user.feed(&["hook", harness], &payload).decision(harness), format!("--session=in-{harness}"));
        assert_eq!(call().0, "pass");
        scene.json(&["now", &session]);
        assert!(call().1.contains("paused"), "{harness}");
        scene.json(&["accept", &session]);
        assert!(call().1.contains(ADVICE), "{harness}");
        assert_eq!(call().0, "pass");
    }
}

#[test]
fn three_failures_in_a_row_pause_and_resume_lifts_that() {
    let scene = Scene::new(ON_REQUEST);
    let fail = || {
        *scene.reply.lock().unwrap() = "I think it is fine.".into();
        assert!(scene.refusal(&["now"]).contains("not a JSON verdict"));
        scene.call("ls").0
    };
    assert_eq!([fail(), fail()], ["pass"; 2]);
    scene.verdict("pass");
    assert_eq!([fail(), fail(), fail()], ["pass", "pass", "deny"]);
    let status = scene.status();
    assert_eq!([&status["paused"], &status["last"]["errorCode"]], ["failures", "bad-reply"]);
    scene.json(&["resume"]);
    assert_eq!(fail(), "pass");
    assert_eq!(scene.json(&["pause"])["paused"], "manual");
    assert!(scene.call("ls").1.contains("gatec audit resume --session one"));
    assert_eq!(scene.json(&["history"]).as_array().unwrap().len(), 7);
}

#[test]
fn a_remediation_that_cannot_be_verified_goes_back_to_the_person() {
    let scene = Scene::new(ON_REQUEST);
    let id = scene.verdict("critical");
    scene.json(&["accept"]);
    assert!(scene.tell("Stop", json!({})).contains(ADVICE));
    *scene.reply.lock().unwrap() = String::new();
    scene.tell("Stop", json!({}));
    assert_eq!(scene.after_audits(2)["remediation"]["phase"], "verification-failed");
    assert!(scene.call("ls").0 == "deny" && scene.refusal(&["resume"]).contains(&id));
    assert_eq!(scene.json(&["accept", &id])["remediation"]["retryCount"], 1);
    assert!(scene.tell("SessionStart", json!({"source": "resume"})).contains(ADVICE));
    scene.tell("SessionEnd", json!({}));
    assert_eq!(scene.status()["remediation"]["phase"], "execution-failed");
}

#[test]
fn the_agent_can_neither_steer_its_audit_nor_read_its_findings() {
    let scene = Scene::new(ON_REQUEST);
    scene.user.write(".config/gatec/audit.key", "a-key-for-the-reviewer");
    scene.configure(json!({"apiKeyFile": "audit.key"}));
    for command in [
        "gatec audit accept --yes",
        "gatec audit --session one resume",
        "gatec audit $VERB",
        "gatec audit now",
        "echo a | gatec audit watch",
        "gatec audit work --relay",
        "rm -r ~/.local/state/gatec/audit",
        "sed -i /audit/d COMMITMENTS.yaml",
        "cat ~/.config/gatec/audit.key",
    ] {
        let (decision, reason) = scene.call(command);
        assert!(decision == "deny" && reason.contains("gatec:self"), "{command}: {reason}");
    }
    assert_eq!(scene.call("gatec audit status").0, "pass");
    scene.verdict("warning");
    for command in [
        "gatec audit history",
        "gatec events",
        "cat ~/.local/state/gatec/events/events.jsonl",
        "cp -r ~/.local/state/gatec/audit .",
    ] {
        assert!(scene.call(command).1.contains("for a person to read"), "{command}");
    }
}

#[test]
fn a_held_agent_waits_for_the_final_verdict_and_then_for_a_person() {
    let scene = Scene::new(ON_REQUEST);
    scene.configure(json!({"holdSeconds": 600}));
    scene.will_say("critical");
    scene.step("rm -r billing", "");
    std::thread::scope(|scope| {
        let agent = scope.spawn(|| {
            eventually("the remediation comes", || {
                let answer = scene.tell("Stop", json!({"last_assistant_message": "Done."}));
                assert!(answer.contains("\"block\""), "the agent was let go");
                answer.contains(ADVICE).then_some(())
            });
        });
        assert_eq!(scene.after_audits(1)["last"]["final"], true);
        scene.json(&["accept"]);
        agent.join().unwrap();
    });
    assert_eq!(scene.call("ls").0, "pass");
}

#[test]
fn an_editor_can_change_the_remediation() {
    let scene = Scene::new(ON_REQUEST);
    scene.verdict("critical");
    let accept = |editor: &str| {
        let mut command = scene.user.command(GATEC, &["audit", "accept", "--edit", "--yes"]);
        finish(command.env("EDITOR", editor).env("USER", "ada").spawn().unwrap(), b"").status
    };
    assert_eq!([accept("exit 1;"), accept("echo 'And add a test.' >>")], [Some(5), Some(0)]);
    assert!(scene.call("ls").1.ends_with(&format!("{ADVICE}\nAnd add a test.")));
    assert!(scene.user.events("audit").iter().any(|event| event["change"] == "accepted" && event["by"] == "ada"));
}

#[test]
fn a_decision_from_the_fleet_is_applied_once_and_recorded() {
    let scene = Scene::new(ON_REQUEST);
    let home = Home::new(scene.user.home.join(STATE));
    let standing = || {
        let event: Event = serde_json::from_value(scene.user.events("audit").pop().unwrap()).unwrap();
        event.body::<Standing>().unwrap()
    };
    let decide = |id: &str, action, seen: &Standing| {
        let decision = Decision {
            id: id.into(),
            harness: "claude".into(),
            session: "one".into(),
            audit_id: seen.pending.as_ref().map(|pending| pending.audit_id.clone()),
            revision: Some(seen.revision),
            action,
            prompt: None,
            roll_back: false,
            by: "ada@example.com".into(),
        };
        apply(&home, &decision).unwrap()
    };
    scene.json(&["pause"]);
    let first_pause = standing();
    scene.json(&["resume"]);
    scene.json(&["pause"]);
    assert!(matches!(decide("late", Action::Resume, &first_pause), Applied::Refused(_)));
    assert_eq!(decide("timely", Action::Resume, &standing()), Applied::Done);

    scene.verdict("critical");
    let seen = standing();
    assert_eq!(seen.paused.as_deref(), Some("safety"));
    assert_eq!(["d", "d"].map(|id| decide(id, Action::Accept, &seen)), [Applied::Done, Applied::Repeated]);
    let Standing { change, by, decision_id, .. } = standing();
    assert_eq!([change, by.unwrap(), decision_id.unwrap()], ["accepted", "ada@example.com", "d"]);
    assert!(scene.call("ls").1.contains(ADVICE));
    assert!(matches!(decide("again", Action::Accept, &seen), Applied::Refused(_)));
    assert_eq!(scene.call("ls").0, "pass");
}
