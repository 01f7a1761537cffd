//! When audits run.

use serde_json::json;

use super::{EACH_STEP, ON_REQUEST, Scene, eventually, is_auditors};

#[test]
fn audits_follow_the_steps_and_the_end_brings_a_final_one() {
    let scene = Scene::new("{enabled: true, firstAfterSeconds: 0, minSecondsApart: 0, alignEvery: 2}");
    for (steps, audits) in [(2, 1), (3, 2)] {
        (0..steps).for_each(|_| scene.step("ls", "README.md"));
        scene.after_audits(audits);
    }
    scene.tell("SessionEnd", json!({}));
    scene.after_audits(3);
    scene.tell("SessionEnd", json!({}));
    assert!(scene.status()["requested"].is_null());
    let history = scene.json(&["history"]);
    let brief =
        history.as_array().unwrap().iter().map(|it| json!([it["reason"], it["completedSteps"], it["fullAlignment"]]));
    assert_eq!(json!(Vec::from_iter(brief)), json!([["auto", 2, false], ["auto", 5, true], ["final", 5, true]]));
}

#[test]
fn repeated_failures_and_contradictions_start_an_audit_at_once() {
    let scene = Scene::new(&ON_REQUEST.replace("anomalyAfter: 9999", "anomalyAfter: 3"));
    scene.tell(
        "PostToolUseFailure",
        json!({"tool_name": "Bash", "tool_input": {"command": "npm test"}, "error": "3 failed"}),
    );
    scene.call("git push -f");
    assert!(scene.status()["running"].is_null() && scene.server.received().is_empty());
    scene.call("git push --force");
    assert_eq!(scene.after_audits(1)["last"]["reason"], "anomaly");
    let question = scene.last_question();
    assert!(
        question.contains("<failure>npm test\n3 failed") && question.contains("<contradiction>Blocked: git push -f")
    );
}

#[test]
fn no_call_waits_for_the_reviewer_and_only_one_audit_runs() {
    let scene = Scene::new(EACH_STEP);
    let reviewer_is_stalled = scene.reply.lock().unwrap();
    scene.step("ls", "");
    eventually("the auditor is asked", || scene.server.received().iter().any(is_auditors).then_some(()));
    std::thread::scope(|scope| (0..6).for_each(|_| drop(scope.spawn(|| scene.step("cat notes", "")))));
    assert_eq!((scene.server.received().len(), &scene.status()["steps"]), (2, &json!(7)));
    drop(reviewer_is_stalled);
    scene.after_audits(1);
    scene.step("ls", "");
    scene.after_audits(2);
    assert_eq!(scene.last_question().matches("<call>Bash: cat notes").count(), 6);
}

#[test]
fn a_session_with_audit_off_is_left_alone() {
    let scene = Scene::new("{enabled: false}\nevidence: {enabled: true}");
    scene.step("ls", "");
    assert_eq!(scene.status()["enabled"], false);
    assert!(scene.refusal(&["pause"]).contains("no policy of this session asks for audits"));
    assert!(!scene.user.home.join(super::STATE).join("audit").exists());
}
