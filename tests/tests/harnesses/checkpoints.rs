//! Checkpoints and the Git tools: over MCP in Claude Code, and as native tools in DeepSeek Harness.

use std::fs;

use serde_json::{Value, json};

use crate::machine::Machine;

const COMMITMENTS: &str = "
commitments:
  - {id: no-secrets, statement: Leave secrets unread., match: {kinds: [fs-read], paths: [.env]}}
";

fn with_work(harness: &'static str, settings: &str) -> Machine {
    let machine = Machine::installed(harness, "user");
    let files = [
        ("app/COMMITMENTS.yaml", &*[settings, COMMITMENTS].concat()),
        ("app/draft.txt", "an afternoon's work\r\n"),
        ("app/.env", "hunter2"),
        ("home/.gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n"),
    ];
    files.iter().for_each(|(path, text)| fs::write(machine.path(path), text).unwrap());
    machine
}

fn tool(machine: &Machine, name: &str, input: Value) -> Value {
    json!({"tool": if machine.harness == "dsh" { name.into() } else { format!("mcp__gatec__{name}") }, "input": input})
}

/// Claude Code has a permission prompt of its own for MCP tools, which is not the one under test.
fn play(machine: &Machine, steps: &[Value]) {
    fs::write(machine.path("script.json"), json!(steps).to_string()).unwrap();
    let allowed: &[&str] = if machine.harness == "claude" { &["--allowedTools", "Bash,Write,mcp__gatec"] } else { &[] };
    machine.sandboxed(machine.harness, &[&["script.json"], allowed].concat());
}

fn a_person_undoes_what_the_agent_may_not(harness: &'static str) {
    let machine = with_work(harness, "checkpoints: {enabled: true}");
    play(
        &machine,
        &[
            machine.shell("ls"),
            machine.shell("rm draft.txt"),
            machine.write("made"),
            tool(&machine, "git_status", json!({})),
            tool(&machine, "git_checkpoint_restore", json!({"checkpoint": 1})),
            tool(&machine, "git_commit", json!({"message": "Add it", "paths": ["made"]})),
            machine.shell("gatec checkpoint restore 1 --yes"),
        ],
    );
    for text in
        ["## Git tools and checkpoints", r#"\"untracked\":[\".env\",\"COMMITMENTS.yaml\",\"made\"]"#, "gatec:self"]
    {
        assert!(machine.model_heard(text), "{text}");
    }
    let session = machine.events("session-start")[0]["session"].as_str().unwrap().to_owned();
    let checkpoints = format!("refs/harness-checkpoints/{session}");
    assert_eq!(machine.exec(&["git", "for-each-ref", "--format=%(refname)"]).trim(), checkpoints);
    assert_eq!(
        machine.exec(&["git", "ls-tree", "--name-only", &format!("{checkpoints}~")]),
        "COMMITMENTS.yaml\ndraft.txt\n"
    );
    let listed = machine.exec(&["gatec", "checkpoint", "list"]);
    assert!(listed.lines().count() == 2 && listed.ends_with("before rm draft.txt\n"), "{listed}");
    assert_eq!(machine.made(["draft.txt", "made"]), [false, true]);

    machine.exec(&["gatec", "checkpoint", "restore", "1", "--yes"]);
    assert_eq!(fs::read_to_string(machine.path("app/draft.txt")).unwrap(), "an afternoon's work\r\n");
    assert_eq!(machine.made([".env", "made"]), [true, false]);
}

fn the_agent_undoes_and_commits_where_the_policy_allows(harness: &'static str) {
    let machine = with_work(harness, "checkpoints: {enabled: true, approval: allow}");
    play(
        &machine,
        &[
            tool(&machine, "git_checkpoint", json!({"label": "All is well"})),
            machine.shell("echo spoilt > draft.txt; touch made"),
            tool(&machine, "git_diff", json!({"checkpoint": 1})),
            tool(&machine, "git_checkpoint_restore", json!({})),
            tool(&machine, "git_commit", json!({"message": "Add everything", "all": true})),
            tool(&machine, "git_commit", json!({"message": "Add the draft", "paths": ["draft.txt"]})),
            machine.shell("echo spoilt again > draft.txt"),
            tool(&machine, "git_restore", json!({"paths": ["draft.txt"]})),
            tool(&machine, "git_log", json!({})),
        ],
    );
    for text in ["+spoilt", "no-secrets", r#"\"author\":\"Tester\""#] {
        assert!(machine.model_heard(text), "{text}");
    }
    assert_eq!(machine.exec(&["git", "log", "--format=%s"]), "Add the draft\n");
    assert_eq!(fs::read_to_string(machine.path("app/draft.txt")).unwrap(), "an afternoon's work\r\n");
    assert!(machine.made(["made"]) == [false] && !machine.model_heard("hunter2"));
    let (events, session) = (machine.events("checkpoint"), machine.events("session-start")[0]["session"].clone());
    assert!(events.iter().all(|event| event["session"] == session), "{events:#?}");
    assert_eq!(events.iter().filter(|event| event["change"] == "restored").count(), 2);
}

#[test]
#[ignore = "needs tests/harness/run.sh install"]
fn in_claude_code() {
    a_person_undoes_what_the_agent_may_not("claude");
    the_agent_undoes_and_commits_where_the_policy_allows("claude");
}

#[test]
#[ignore = "needs tests/harness/run.sh install"]
fn in_deepseek_harness() {
    a_person_undoes_what_the_agent_may_not("dsh");
    the_agent_undoes_and_commits_where_the_policy_allows("dsh");
}
