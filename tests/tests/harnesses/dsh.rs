//! What the DeepSeek Harness plugin adds to the gate: native tools, prompt sections and its part of `dsh web`.

use std::fs;
use std::process::Command;

use gatec_e2e::repository;
use serde_json::{Value, json};

use crate::machine::Machine;

const GUIDANCE: &str = "Before you state a key conclusion";

fn with_policy(policy: &str) -> Machine {
    let machine = Machine::installed("dsh", "user");
    fs::write(machine.path("app/COMMITMENTS.yaml"), policy).unwrap();
    machine
}

/// Our tools in the model's first request, and its system prompt.
fn first_request(machine: &Machine) -> (Vec<String>, String) {
    let requests = fs::read_to_string(machine.path("home/requests.jsonl")).unwrap();
    let mut bodies = requests.lines().map(|line| line.parse::<Value>().unwrap()["body"].take());
    let body = bodies.find(|body| body["tools"].is_array()).unwrap();
    let names = body["tools"].as_array().unwrap().iter().map(|tool| tool["function"]["name"].as_str().unwrap());
    let ours = names.filter(|name| name.starts_with("git_") || name.contains("evidence")).map(str::to_owned);
    (ours.collect(), body["messages"][0]["content"].to_string())
}

#[test]
#[ignore = "needs tests/harness/run.sh install"]
fn with_the_features_off_it_adds_nothing() {
    let machine = with_policy("commitments: []");
    assert_eq!(machine.play(&[]), "done\n");
    let (tools, system) = first_request(&machine);
    assert!(tools.is_empty() && !system.contains("gatec") && !system.contains(GUIDANCE), "{tools:?} {system}");
}

#[test]
#[ignore = "needs tests/harness/run.sh install"]
fn the_evidence_gate_is_a_native_tool_and_sends_the_agent_back_once() {
    let machine = with_policy("evidence: {enabled: true, mode: enforce}");
    let claim = |claim, evidence| json!({"tool": "evidence_gate", "input": {"claim": claim, "basis": "tested", "evidence": evidence}});
    let output = machine.play(&[
        machine.shell("git status"),
        machine.shell("git log"),
        claim("The status is clean", "git status"),
        claim("The history is sound", "git log"),
        machine.shell("cp a denied"),
        claim("The copy fails", "cp a denied"),
        json!({"tool": "evidence_gate", "input": {"claim": 1}}),
        json!({"text": "All is well."}),
        machine.shell("touch sent-back"),
        json!({"text": "That is all."}),
        machine.shell("touch sent-back-again"),
    ]);
    assert_eq!(output, "That is all.\n");
    let (tools, system) = first_request(&machine);
    assert!(tools == ["evidence_gate"] && system.matches(GUIDANCE).count() == 1, "{tools:?} {system}");
    for text in [r#"\"verdict\":\"verified\""#, r#"\"verdict\":\"unverified\""#, "the arguments are wrong", "never ran"]
    {
        assert!(machine.model_heard(text), "{text}");
    }
    assert_eq!(machine.made(["sent-back", "sent-back-again"]), [true, false]);
}

#[test]
#[ignore = "needs tests/harness/run.sh install"]
fn the_git_tools_are_native_for_an_agent_and_its_subagent() {
    let machine = with_policy("checkpoints: {enabled: true}");
    let helper = json!({"description": "Help", "prompt": "Look around.", "run_in_background": false});
    let (status, log) = (json!({"tool": "git_status"}), json!({"tool": "git_log"}));
    let output = machine.play(&[json!({"tool": "subagent", "input": helper}), status, json!({"text": "Seen."}), log]);
    assert_eq!(output, "done\n");
    let (tools, system) = first_request(&machine);
    let names = ["checkpoint", "checkpoint_restore", "commit", "diff", "log", "restore", "status"];
    assert!(tools == names.map(|name| format!("git_{name}")) && system.contains("git_checkpoint_restore"), "{tools:?}");
    assert!(machine.model_heard(r#"\"untracked\":["#) && machine.model_heard(r#"\"commits\":[]"#));
}

/// Runs one of `plugins/tests`, which start `dsh web` and Chromium inside the machine's own network.
fn in_browser(machine: &Machine, test: &str) {
    fs::create_dir_all(machine.path("home/etc")).unwrap();
    Command::new("cp").args(["-RL", "/etc/fonts", "/etc/chromium.d"]).arg(machine.path("home/etc")).status().unwrap();
    let file = repository().join("plugins/tests").join(test);
    machine.exec(&["node", "--experimental-strip-types", "--no-warnings", file.to_str().unwrap()]);
}

#[test]
#[ignore = "needs tests/harness/run.sh install, Chromium, and npm ci in plugins/"]
fn the_packed_plugin_has_its_chip_and_commands_in_the_browser() {
    let machine = Machine::new("dsh");
    machine.add_packed_plugin("web");
    in_browser(&machine, "evidence.ts");
}

#[test]
#[ignore = "needs tests/harness/run.sh install, Chromium, and npm ci in plugins/"]
fn a_person_chooses_a_skill_in_the_browser() {
    in_browser(&Machine::installed("dsh", "user"), "skills.ts");
}

#[test]
#[ignore = "needs tests/harness/run.sh install, Chromium, and npm ci in plugins/"]
fn a_person_approves_and_restores_in_the_browser() {
    in_browser(&Machine::installed("dsh", "user"), "checkpoints.ts");
}

#[test]
#[ignore = "needs tests/harness/run.sh install, Chromium, and npm ci in plugins/"]
fn a_person_accepts_a_remediation_in_the_dock() {
    in_browser(&Machine::installed("dsh", "user"), "audit.ts");
}
