//! `gatec mcp` and the evidence gate, behind a hook and without one.

use serde_json::{Value, json};

use crate::user::User;

const POLICY: &str = "
evidence: {enabled: true, mode: enforce}
checkpoints: {enabled: true}
commitments:
  - {id: no-deploy, statement: Never deploy., match: {run: [deploy]}}
";

fn user(policy: &str) -> User {
    let user = User::bare();
    user.write("app/COMMITMENTS.yaml", policy);
    user
}

pub fn request(user: &User, options: &[&str], method: &str, params: Value) -> Value {
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": method, "params": params}),
    ];
    let run = user.feed(&[&["mcp"], options].concat(), String::from_iter(messages.map(|it| format!("{it}\n"))));
    assert_eq!((run.status, &*run.err), (Some(0), ""));
    run.lines().pop().unwrap()["result"].take()
}

pub fn call(user: &User, options: &[&str], tool: &str, input: &Value) -> Value {
    request(user, options, "tools/call", json!({"name": tool, "arguments": input}))
}

pub fn hook(user: &User, session: &str, event: &str, mut fields: Value) -> Value {
    (fields["session_id"], fields["hook_event_name"], fields["cwd"]) = (json!(session), json!(event), json!(user.app));
    user.feed(&["hook", "claude"], fields.to_string()).lines().pop().unwrap_or_default()
}

fn shell(user: &User, session: &str, event: &str, command: &str) -> Value {
    hook(user, session, event, json!({"tool_name": "Bash", "tool_input": {"command": command}}))
}

fn tested(evidence: &str) -> Value {
    json!({"claim": format!("{evidence} passes"), "basis": "tested", "evidence": evidence})
}

fn check(user: &User, session: &str, evidence: &str) -> Value {
    call(user, &["--session", session], "evidence_gate", &tested(evidence))["structuredContent"].take()
}

#[test]
fn a_claim_is_held_to_the_calls_of_its_session_and_its_neighbours() {
    let user = user(POLICY);
    shell(&user, "a", "PostToolUse", "cd sub && timeout 9 npm test 2>&1");
    shell(&user, "a", "PostToolUseFailure", "make lint");
    shell(&user, "a", "PreToolUse", "deploy staging");
    shell(&user, "b", "PostToolUse", "cargo bench");
    let verdicts = ["npm test", "cargo bench", "make lint", "deploy staging", "go vet"].map(|it| check(&user, "a", it));
    let said = verdicts.map(|it| json!([it["verdict"], it["call"]["outcome"], it["call"]["session"]]));
    let expected = json!([
        ["verified", "succeeded", null],
        ["verified", "succeeded", "b"],
        ["unverified", "failed", null],
        ["unverified", "denied", null],
        ["unverified", null, null]
    ]);
    assert_eq!(json!(said), expected);
    let status = user.run(&["evidence", "status", "--session", "a", "--json"]).lines().remove(0);
    assert_eq!((&status["ledger"]["verified"], status["pending"].as_array().unwrap().len()), (&json!(2), 3));
    assert!(hook(&user, "a", "Stop", json!({}))["reason"].as_str().unwrap().contains("go vet passes"));
    assert_eq!(hook(&user, "a", "Stop", json!({})), Value::Null);
}

#[test]
fn neither_a_blocked_claim_nor_a_sub_agents_word_becomes_evidence() {
    let user = user(POLICY);
    let input = tested("latency_budget is 12 ms");
    let result =
        json!({"tool_name": "mcp__gatec__evidence_gate", "tool_input": input, "tool_response": input.to_string()});
    hook(&user, "a", "PostToolUse", result);
    let hearsay = json!({"tool_name": "Agent", "tool_input": {}, "tool_response": "The latency_budget is 12 ms."});
    hook(&user, "a", "PostToolUse", hearsay);
    assert_eq!(check(&user, "a", "latency_budget is 12 ms")["verdict"], "unverified");
}

#[test]
fn a_call_goes_to_the_session_whose_hook_saw_it() {
    let user = user(POLICY);
    let announce = |session: &str| {
        let fields = json!({"tool_name": "mcp__gatec__evidence_gate", "tool_input": tested("x"), "tool_use_id": format!("call-{session}")});
        hook(&user, session, "PreToolUse", fields)
    };
    announce("a");
    shell(&user, "b", "PreToolUse", "ls");
    call(&user, &[], "evidence_gate", &tested("x"));
    announce("b");
    announce("c");
    let meta = json!({"name": "evidence_gate", "arguments": tested("x"), "_meta": {"claudecode/toolUseId": "call-b"}});
    request(&user, &[], "tools/call", meta);
    announce("a");
    assert_eq!(call(&user, &[], "evidence_gate", &tested("x"))["isError"], true);
    assert_eq!(json!(Vec::from_iter(user.events("evidence").iter().map(|event| &event["session"]))), json!(["a", "b"]));
}

#[test]
fn only_a_person_switches_it_off_and_not_where_it_is_required() {
    let user = user(POLICY);
    assert!(hook(&user, "a", "SessionStart", json!({})).to_string().contains("evidence_gate"));
    for command in ["gatec evidence off", "gatec evidence --session a $X", "echo | gatec mcp"] {
        assert_eq!(shell(&user, "a", "PreToolUse", command)["hookSpecificOutput"]["permissionDecision"], "deny");
    }
    assert!(user.run(&["evidence", "off"]).out.contains("is off"));
    assert_eq!(check(&user, "a", "x")["verdict"], "off");
    user.write("app/COMMITMENTS.yaml", "evidence: {enabled: true, required: true}");
    assert_eq!(check(&user, "a", "x")["verdict"], "unverified");
    assert_eq!(user.run(&["evidence", "off"]).status, Some(1));
    assert_eq!(user.run(&["evidence", "status", "--session", "nobody"]).status, Some(2));
}

#[test]
fn an_installed_server_lists_only_what_is_switched_on() {
    let user = user("commitments: []");
    user.run(&["install", "claude"]);
    let registered: Value = user.read(".claude.json").parse().unwrap();
    let args = registered["mcpServers"]["gatec"]["args"].as_array().unwrap();
    let options = Vec::from_iter(args[1..].iter().filter_map(Value::as_str));
    let listed = || request(&user, &options, "tools/list", json!({}))["tools"].as_array().unwrap().len();
    assert_eq!((listed(), hook(&user, "a", "SessionStart", json!({}))), (0, Value::Null));
    user.write("app/COMMITMENTS.yaml", "evidence: {enabled: true}");
    assert_eq!(listed(), 1);
    user.run(&["uninstall", "claude"]);
    assert!(!user.read(".claude.json").contains("gatec") && !user.read(".claude/settings.json").contains("gatec"));
}

#[test]
fn a_command_that_was_only_started_proves_nothing() {
    let user = user(POLICY);
    let input = json!({"command": "npm test", "run_in_background": true});
    hook(&user, "a", "PostToolUse", json!({"tool_name": "Bash", "tool_input": input}));
    assert_eq!(check(&user, "a", "npm test")["verdict"], "unverified");
}

#[test]
fn a_declined_call_is_not_cleared_once_its_agent_has_gone_on() {
    let user = user(POLICY);
    let asked = json!({"tool_name": "mcp__gatec__git_checkpoint", "tool_input": {}, "tool_use_id": "1"});
    let next = json!({"tool_name": "Read", "tool_input": {"file_path": "a"}});
    let by_subagent = json!({"tool_name": "Read", "tool_input": {"file_path": "a"}, "agent_id": "helper"});
    for (session, event, fields, is_withdrawn) in [
        ("a", "UserPromptSubmit", &json!({"prompt": "No, leave it."}), true),
        ("a", "PreToolUse", &next, true),
        ("a", "PostToolUseFailure", &asked, true),
        ("a", "PreToolUse", &by_subagent, false),
        ("b", "PreToolUse", &next, false),
    ] {
        assert_eq!(hook(&user, "a", "PreToolUse", asked.clone())["hookSpecificOutput"]["permissionDecision"], "ask");
        hook(&user, session, event, fields.clone());
        let result = call(&user, &["--session", "a"], "git_checkpoint", &json!({}));
        assert_eq!(result.to_string().contains("gatec approve"), is_withdrawn, "{event} {fields}: {result}");
    }
}

#[test]
fn a_session_that_no_hook_has_seen_begins_under_its_name() {
    let user = user(POLICY);
    shell(&user, "a", "PostToolUse", "npm test");
    call(&user, &["--session", "script"], "evidence_gate", &tested("npm test"));
    assert_eq!(user.events("evidence")[0]["session"], "script");
}

#[test]
fn the_guidance_is_sent_again_after_a_compaction() {
    let user = user(POLICY);
    let [first, again] =
        ["startup", "compact"].map(|source| hook(&user, "a", "SessionStart", json!({"source": source})));
    assert!(first.to_string().contains("evidence_gate") && again == first, "{again}");
    assert_eq!(user.events("session-start").len(), 1);
}
