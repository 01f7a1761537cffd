use serde_json::{Value, json};

use crate::user::User;

const CANDIDATE: &str = "
commitments:
  - {id: no-ls, statement: s, match: {run: ls}}
  - {id: on-main, statement: s, severity: ask, when: {git.branch: main}, match: {run: git commit}}
  - {id: in-sub, statement: s, match: {kinds: fs-write, paths: sub/**}}
  - {id: no-todo, statement: s, severity: warn, match: {content: TODO}}
  - {id: no-echo, statement: s, match: {tools: mcp__notes__echo}}
";

fn user() -> User {
    let user = User::new();
    user.write("app/new.yaml", CANDIDATE);
    user
}

/// The number of calls, and each flip in words.
fn replay(user: &User, options: &str) -> (Value, Vec<String>) {
    let tally = user.expect(0, format!("replay --json {options}").trim()).lines().remove(0);
    let words = |flip: &Value| {
        ["commitment", "before", "after", "calls"].map(|key| flip[key].to_string().replace('"', "")).join(" ")
    };
    assert_eq!(tally["problems"], json!([]));
    (tally["calls"].clone(), tally["flips"].as_array().unwrap().iter().map(words).collect())
}

fn lines(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}

fn hook(user: &User, tool: &str, input: Value) {
    let payload = json!({"session_id": "one", "cwd": user.app, "tool_name": tool, "tool_input": input});
    user.feed(&["hook", "claude"], payload.to_string());
}

#[test]
fn by_default_the_log_holds_only_calls_that_met_a_commitment_and_no_file_text() {
    let user = user();
    for command in ["ls", "git push -f && deploy", "cd .github && touch a"] {
        user.call("claude", command);
    }
    hook(&user, "Write", json!({"file_path": ".github/b", "content": "private words"}));
    assert!(!user.expect(0, "events --json").out.contains("private words"));
    assert_eq!(replay(&user, "--commitments COMMITMENTS.yaml"), (json!(3), vec![]));
    let flips = replay(&user, "--commitments new.yaml").1;
    assert_eq!(flips, ["ci-frozen block allow 2", "no-force-push block allow 1"]);
    user.expect(1, "replay --commitments new.yaml --fail-on weaker");
    user.expect(0, "replay --commitments new.yaml --fail-on stricter");
    user.expect(4, "replay --commitments new.yaml --fail-on weaker --since 2999-01-01");
}

#[test]
fn when_asked_every_call_is_logged_whole_with_its_branch_and_without_its_secrets() {
    let user = user();
    user.configure(json!({"recordCalls": true}));
    user.write("app/.git/HEAD", "ref: refs/heads/main\n");
    user.call("claude", "git commit -m x");
    user.write("app/.git/HEAD", "ref: refs/heads/fix\n");
    user.call("claude", "git commit -m y");
    user.call("claude", &format!("echo {}; ls", "a ".repeat(3000)));
    hook(&user, "Write", json!({"file_path": "a", "content": format!("{} TODO", "b ".repeat(3000))}));
    hook(&user, "Write", json!({"file_path": "sub/huge", "content": "c ".repeat(300_000)}));
    user.call("claude", "DB_PASSWORD=Winter2031! ./run");
    let pools = json!({"postgres://app:Winter2031!@db/app": 4});
    hook(
        &user,
        "mcp__db__open",
        json!({"password": "Winter2031!", "argv": ["--password", "Winter2031!"], "pools": pools}),
    );
    let log = user.expect(0, "events --json").out;
    assert!(!log.contains("Winter2031") && log.len() < 50_000, "{log}");
    let expected = ["in-sub allow block 1", "no-ls allow block 1", "no-todo allow warn 1", "on-main allow ask 1"];
    assert_eq!(replay(&user, "--commitments new.yaml"), (json!(7), expected.map(String::from).to_vec()));
    user.write("app/exported.jsonl", &log);
    assert_eq!(replay(&user, "--commitments new.yaml --no-disk exported.jsonl").1, expected);
}

#[test]
fn written_calls_are_compared_with_their_verdict_or_with_a_baseline() {
    let user = user();
    let calls = [
        json!({"command": "ls", "verdict": "block"}),
        json!({"command": "git push -f", "type": "note"}),
        json!({"command": "git commit", "facts": {"git.branch": "main"}}),
        json!({"command": "git commit"}),
    ];
    user.write("app/calls.jsonl", &format!("\u{feff}{}", lines(&calls).replace('\n', "\r\n\r\n")));
    assert_eq!(replay(&user, "--commitments new.yaml --fact git.branch=fix calls.jsonl").1, ["on-main allow ask 1"]);
    user.expect(0, "compile COMMITMENTS.yaml -o old.bundle");
    for baseline in ["COMMITMENTS.yaml", "old.bundle"] {
        let flips =
            replay(&user, &format!("--commitments new.yaml --baseline {baseline} --fact git.branch=main calls.jsonl"));
        assert_eq!(flips.1, ["no-force-push block allow 1", "no-ls allow block 1", "on-main allow ask 2"]);
    }
}

#[test]
fn bad_lines_are_counted_and_a_call_stays_text() {
    let user = user();
    let input = "{\"command\": \"ls \\u001b[2J\"}\n{\"tool\": \"bash\"}\n[]\n{\"comm";
    let run = user.feed(&["replay", "--commitments", "new.yaml", "-"], input);
    let expected = "stricter  no-ls: allow → block, 1 call\n    ls \\u{1b}[2J\n      at stdin:1\n\n\
                    1 call: 0 weaker, 1 stricter, 0 unchanged\n3 records could not be read\n";
    assert_eq!(run.out, expected);
    assert!(run.err.contains("stdin:2: the call to bash names no `command`"), "{}", run.err);
    user.expect(4, "replay --commitments new.yaml new.yaml");
    user.expect(4, "replay --commitments new.yaml absent");
}

#[test]
fn transcripts_give_each_call_once_in_its_folder_and_on_its_branch() {
    let user = user();
    let (top, sub) = (user.app.to_str().unwrap(), user.app.join("sub"));
    let claude = |cwd: &str, name: &str, input: Value| {
        let content = json!([{"type": "text", "text": "ls"}, {"type": "tool_use", "name": name, "input": input}]);
        json!({"type": "assistant", "sessionId": "s", "cwd": cwd, "gitBranch": "main", "message": {"content": content}})
    };
    let transcript = [
        json!({"type": "call-started", "sessionId": "s", "name": "Bash", "input": {"command": "git commit"}}),
        claude(top, "Bash", json!({"command": "git commit"})),
        claude(sub.to_str().unwrap(), "Bash", json!({"command": "touch a"})),
        json!({"type": "summary", "summary": "ls"}),
    ];
    user.write("past/.claude/a/s.jsonl", &lines(&transcript));
    let (calls, flips) = replay(&user, "--commitments new.yaml ../past");
    assert_eq!((calls, flips.join(", ")), (json!(2), "in-sub allow block 1, on-main allow ask 1".into()));

    let call = |name: &str, arguments: Value| json!({"type": "function_call", "name": name, "arguments": arguments.to_string()});
    let ran = |id: &str| {
        let (command, cwd) =
            (json!(["/bin/bash", "-lc", "touch a"]), format!("file://{}", sub.display()).replace(' ', "%20"));
        json!({"type": "item_completed", "item": {"type": "CommandExecution", "id": id, "command": command, "cwd": cwd}})
    };
    let changes = json!({"b": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-a\n+TODO\n", "move_path": null}});
    let payloads = [
        call("exec_command", json!({"cmd": "touch a", "workdir": "sub"})),
        ran("call_1"),
        json!({"type": "custom_tool_call", "name": "exec", "input": "await tools.exec_command({cmd})"}),
        ran("exec-1"),
        json!({"type": "item_completed", "item": {"type": "FileChange", "id": "exec-2", "changes": changes}}),
        json!({"type": "custom_tool_call", "name": "apply_patch", "input": "*** Begin Patch\n*** Delete File: sub/a\n*** End Patch"}),
        call("shell", json!({"command": ["git", "commit"]})),
        json!({"type": "function_call", "namespace": "mcp__notes", "name": "echo", "arguments": "{}"}),
    ];
    let start = json!({"type": "session_meta", "payload": {"id": "t", "cwd": top, "git": {"branch": "main"}}});
    let rest = payloads.map(|payload| json!({"type": "response_item", "payload": payload}));
    user.write("rollout.jsonl", &(lines(&[start]) + &lines(&rest)));
    let (calls, flips) = replay(&user, "--commitments new.yaml ../rollout.jsonl");
    assert_eq!(flips, ["in-sub allow block 3", "no-echo allow block 1", "no-todo allow warn 1", "on-main allow ask 1"]);
    assert_eq!(calls, 6);
}
