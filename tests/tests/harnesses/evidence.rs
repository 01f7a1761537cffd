//! The evidence gate over MCP, registered by `gatec install`.

use std::fs;

use serde_json::{Value, json};

use crate::machine::Machine;

fn claim(machine: &Machine, claim: &str, evidence: &str) -> Value {
    let input = json!({"claim": claim, "basis": "tested", "evidence": evidence});
    match machine.harness {
        "claude" => json!({"tool": "mcp__gatec__evidence_gate", "input": input}),
        "codex" => json!({"tool": "evidence_gate", "namespace": "mcp__gatec", "input": input}),
        "gemini" => json!({"tool": "mcp_gatec_evidence_gate", "input": input}),
        _ => json!({"tool": "gatec_evidence_gate", "input": input}),
    }
}

fn holds_claims_to_calls(harness: &'static str) {
    let machine = Machine::installed(harness, "user");
    fs::write(machine.path("app/COMMITMENTS.yaml"), "evidence: {enabled: true, mode: enforce}").unwrap();
    machine.play(&[
        machine.shell("git status"),
        machine.shell("git log"),
        claim(&machine, "The status is clean", "git status"),
        claim(&machine, "The history is sound", "git log"),
        machine.shell("gatec evidence off"),
        json!({"text": "All is well."}),
        machine.shell("touch sent-back"),
    ]);
    let (events, session) = (machine.events("evidence"), machine.events("session-start")[0]["session"].clone());
    assert!(events.iter().all(|event| event["session"] == session), "{events:#?}");
    assert_eq!((&events[0]["verdict"], &events[0]["call"]["summary"]), (&json!("verified"), &json!("git status")));
    assert_eq!((&events[1]["verdict"], &events[1]["call"]["outcome"]), (&json!("unverified"), &json!("failed")));
    assert!(machine.model_heard("Before you state a key conclusion") && machine.model_heard("gatec:self"));
    // OpenCode's run is over by the time that it says so.
    assert_eq!(machine.made(["sent-back"]), [harness != "opencode"]);
    assert!(machine.exec(&["gatec", "evidence", "report"]).contains("The history is sound"));
}

#[test]
#[ignore = "needs tests/harness/run.sh install"]
fn in_claude_code() {
    holds_claims_to_calls("claude");
}

#[test]
#[ignore = "needs tests/harness/run.sh install"]
fn in_codex() {
    holds_claims_to_calls("codex");
}

#[test]
#[ignore = "needs tests/harness/run.sh install"]
fn in_gemini() {
    holds_claims_to_calls("gemini");
}

#[test]
#[ignore = "needs tests/harness/run.sh install"]
fn in_opencode() {
    holds_claims_to_calls("opencode");
}

#[test]
#[ignore = "needs tests/harness/run.sh install"]
fn in_claude_code_under_managed_settings() {
    let machine = Machine::installed("claude", "managed");
    fs::write(machine.path("app/COMMITMENTS.yaml"), "evidence: {enabled: true}").unwrap();
    let mut claim = claim(&machine, "The status is clean", "git status");
    claim["tool"] = json!("mcp__plugin_gatec_gatec__evidence_gate");
    machine.play(&[machine.shell("git status"), claim]);
    let (event, start) = (machine.events("evidence").remove(0), machine.events("session-start").remove(0));
    assert_eq!((&event["verdict"], &event["session"]), (&json!("verified"), &start["session"]));
    machine.exec(&["gatec", "uninstall", "claude", "--scope", "managed"]);
    assert!(!fs::read_to_string(machine.path("home/etc/claude-code/managed-settings.json")).unwrap().contains("gatec"));
}
