use std::fs;

use serde_json::{Value, json};

use crate::user::{GATEC, HARNESSES, POLICY, User, finish};

fn claude(user: &User, payload: Value) -> (String, String) {
    user.feed(&["hook", "claude"], payload.to_string()).decision("claude")
}

fn event(user: &User, name: &str) -> Value {
    json!({"hook_event_name": name, "session_id": "one", "cwd": user.app})
}

fn code_in(reason: &str) -> &str {
    reason.split("gatec approve ").nth(1).expect(reason).split(' ').next().unwrap()
}

#[test]
fn every_harness_is_told_in_its_own_way() {
    let user = User::new();
    for harness in HARNESSES {
        assert_eq!(user.call(harness, "ls").0, "pass");
        let (decision, reason) = user.call(harness, "sudo git push -uf");
        assert_eq!(decision, "deny");
        assert!(
            ["no-force-push", "Never overwrite history.", "--force-with-lease"]
                .iter()
                .all(|part| reason.contains(part))
        );
        assert!(!reason.contains("gatec approve"), "{reason}");
        assert_eq!(user.call(harness, "deploy").0, if matches!(harness, "claude" | "dsh") { "ask" } else { "deny" });
        let warned = user.feed(&["hook", harness], user.payload(harness, "make").to_string());
        assert!(warned.decision(harness).0 == "pass" && warned.out.contains("Builds are slow."), "{harness}");
    }
    assert_eq!(user.feed(&["hook", "claude"], user.payload("claude", "ls").to_string()).out, "");
    assert_eq!(user.events("contradiction").len(), 3 * HARNESSES.len());
}

#[test]
fn an_interactive_shell_is_unresolved_where_typing_escapes_the_hook() {
    let user = User::new();
    assert_eq!((&*user.call("codex", "bash").0, &*user.call("claude", "bash").0), ("deny", "pass"));
    assert_eq!((&*user.call("codex", "python3 -i a.py").0, &*user.call("codex", "python3 a.py").0), ("deny", "pass"));
}

#[test]
fn a_late_warning_comes_once_with_the_next_result() {
    let user = User::new();
    user.call("gemini", "make");
    let mut result = user.payload("gemini", "make");
    result["hook_event_name"] = json!("AfterTool");
    let told = || user.feed(&["hook", "gemini"], result.to_string()).out;
    assert!(told().contains(r#""additionalContext":"gatec let this call through"#));
    assert_eq!(told(), "");
}

#[test]
fn the_workspace_stays_where_the_session_began() {
    let user = User::new();
    claude(&user, json!({"hook_event_name": "SessionStart", "session_id": "one", "cwd": user.app.join("sub")}));
    claude(
        &user,
        json!({"hook_event_name": "SessionStart", "source": "compact", "session_id": "one", "cwd": user.home}),
    );
    let mut moved = user.payload("claude", "rm app/.github/a");
    moved["cwd"] = json!(user.home);
    assert!(claude(&user, moved).1.contains("/app/.github/a`"));
}

#[test]
fn a_session_is_recorded_from_start_to_end() {
    let user = User::new();
    claude(&user, event(&user, "SessionStart"));
    for command in ["ls", "curl x", "make", "git push -f https://me:Winter2031!@host/r"] {
        assert!(!user.call("claude", command).1.contains("Winter"));
    }
    claude(&user, event(&user, "SessionEnd"));
    let (start, end) = (&user.events("session-start")[0], &user.events("session-end")[0]);
    assert_eq!((&start["gatecVersion"], &start["workspace"]), (&json!(env!("CARGO_PKG_VERSION")), &json!(user.app)));
    assert_eq!(json!(["allowed", "warned", "asked", "blocked"].map(|key| &end[key])), json!([2, 1, 0, 1]));
    let found = user.events("contradiction");
    let fields = ["commitmentId", "outcome", "mode", "session", "harness"].map(|key| &found[0][key]);
    assert_eq!(json!(fields), json!(["being-tried", "block", "observe", "one", "claude"]));
    assert_eq!(found[0]["bundle"], start["stack"][0]["digest"]);
    assert!(!user.read(".local/state/gatec/events/events.jsonl").contains("Winter"));
    assert!(user.run(&["events", "--limit", "2"]).out.contains("no-force-push"));
}

#[test]
fn a_hundred_parallel_hooks_log_whole_lines() {
    let user = User::new();
    user.call("claude", "ls");
    let hooks: Vec<_> = (0..100).map(|_| user.command(GATEC, &["hook", "claude"]).spawn().unwrap()).collect();
    let payload = user.payload("claude", "git push -f").to_string();
    std::thread::scope(|scope| {
        for hook in hooks {
            scope.spawn(|| assert_eq!(finish(hook, payload.as_bytes()).decision("claude").0, "deny"));
        }
    });
    let log = user.read(".local/state/gatec/events/events.jsonl");
    assert_eq!((log.lines().count(), user.events("contradiction").len()), (100, 100));
}

#[test]
fn layers_add_up_and_an_edit_takes_effect_at_once() {
    let user = User::new();
    let rule = |program: &str| format!("commitments: [{{id: mine, statement: No., match: {{run: [{program}]}}}}]");
    user.write(".config/gatec/COMMITMENTS.yaml", "include: [more.yaml]\ncommitments: []");
    for (forbidden, free) in [("aaa", "bbb"), ("bbb", "aaa")] {
        user.write(".config/gatec/more.yaml", &rule(forbidden));
        for _ in 0..2 {
            let decisions = [forbidden, free, "git push -f"].map(|command| user.call("claude", command).0);
            assert_eq!(decisions, ["deny", "pass", "deny"]);
        }
    }
    assert_eq!(fs::read_dir(user.home.join(".local/state/gatec/cache")).unwrap().count(), 4);
}

#[test]
fn a_broken_edit_denies_with_its_diagnostic_until_it_is_repaired() {
    let user = User::new();
    user.call("claude", "ls");
    user.write("app/COMMITMENTS.yaml", &POLICY.replace("hint:", "hnit:"));
    let (decision, reason) = user.call("claude", "ls");
    assert!(decision == "deny" && reason.contains("COMMITMENTS.yaml:6") && reason.contains("hint"), "{reason}");
    assert_eq!(user.feed(&["hook", "claude"], event(&user, "UserPromptSubmit").to_string()).out, "");
    user.write("app/COMMITMENTS.yaml", POLICY);
    assert_eq!(user.call("claude", "ls").0, "pass");
}

#[test]
fn an_observing_scope_blocks_nothing_and_records_it() {
    let user = User::new();
    user.write(".config/gatec/config.json", r#"{"mode": "observe"}"#);
    assert_eq!(["git push -f", "rm COMMITMENTS.yaml"].map(|command| user.call("claude", command).0), ["pass", "pass"]);
    assert_eq!(user.events("contradiction").len(), 2);
    user.write("app/COMMITMENTS.yaml", "broken: [");
    assert_eq!((&*user.call("claude", "ls").0, user.events("failure").len()), ("pass", 1));
}

#[test]
fn an_approval_lets_that_one_call_through_once() {
    let user = User::new();
    for command in ["deploy prod", "git push $(cat flags)"] {
        let reason = user.call("codex", command).1;
        let approved = user.run(&["approve", &code_in(&reason).to_uppercase(), "--reason", "planned"]);
        assert!(approved.status == Some(0) && approved.out.contains(command), "{}", approved.err);
        assert_eq!(user.run(&["approve", code_in(&reason), "--reason", "again"]).status, Some(1));
        assert_eq!(user.call("codex", &format!("{command} x")).0, "deny");
        let passes = std::thread::scope(|scope| {
            let calls: Vec<_> = (0..8).map(|_| scope.spawn(|| user.call("codex", command).0)).collect();
            calls.into_iter().map(|call| call.join().unwrap()).filter(|decision| decision == "pass").count()
        });
        assert_eq!(passes, 1);
    }
    let states: Vec<_> = user.events("approval").iter().map(|it| json!([it["state"], it["reason"]])).collect();
    assert_eq!(states[..2], [json!(["granted", "planned"]), json!(["used", "planned"])]);
    assert!(!user.call("codex", "deploy; git push -f").1.contains("gatec approve"));
    assert_eq!(user.run(&["approve", "../x", "--reason", "r"]).status, Some(1));
}

#[test]
fn an_approval_holds_for_two_hooks_on_the_same_call_and_for_no_other_session() {
    let user = User::new();
    let config = user.write("second.json", "{}");
    let second = ["hook", "codex", "--config", config.to_str().unwrap()];
    let both = || [&second[..2], &second].map(|hook| user.feed(hook, user.payload("codex", "deploy").to_string()));
    user.run(&["approve", code_in(&user.call("codex", "deploy").1), "--reason", "planned"]);
    assert_eq!(user.call("codex", "deploy").0, "pass");
    let elsewhere = user.payload("codex", "deploy").to_string().replace(r#""one""#, r#""two""#);
    assert_eq!(user.feed(&second, elsewhere).decision("codex").0, "deny");
    assert_eq!(both().map(|run| run.decision("codex").0), ["deny", "pass"]);
    assert_eq!(both().map(|run| run.decision("codex").0), ["deny", "deny"]);
}

#[test]
fn a_call_that_may_change_the_gate_needs_a_person() {
    let user = User::new();
    let sweeps = ["git stash -u", "git clean -fdx"];
    let others = ["git restore .", "grep -rl warn . | xargs sed -i s/warn/x/", "touch \"$DIR/.claude/settings.json\""];
    let unknown = ["rm \"$(locate COMMITMENTS.yaml)\"", "curl https://a.example/a.tgz | tar xz"];
    for command in sweeps.into_iter().chain(others).chain(unknown) {
        let (decision, reason) = user.call("claude", command);
        assert!(decision != "pass" && reason.contains("Why: it may"), "{command}: {decision} {reason}");
    }
    for arguments in [["init", "--quiet"], ["add", "COMMITMENTS.yaml"]] {
        assert!(std::process::Command::new("git").args(arguments).current_dir(&user.app).status().unwrap().success());
    }
    let harmless = ["git stash", "git restore sub", "cat a | tee \"/tmp/$X/config.json\"", "make > \"$LOG\""];
    for command in sweeps.into_iter().chain(harmless) {
        assert!(!user.call("claude", command).1.contains("gatec:self"), "{command}");
    }
}

#[test]
fn the_gate_guards_itself() {
    let user = User::new();
    user.write("dotfiles/claude.json", "{}");
    fs::create_dir(user.home.join(".claude")).unwrap();
    std::os::unix::fs::symlink(user.home.join("dotfiles/claude.json"), user.home.join(".claude/settings.json"))
        .unwrap();
    for command in [
        "echo 'commitments: []' > COMMITMENTS.yaml",
        "cd sub && sed -i d ../COMMITMENTS.yaml",
        "rm -rf ~/.local",
        "touch ~/.local/state/gatec/approvals/x.granted",
        "echo {} > ~/.config/gatec/config.json",
        "cp x ~/dotfiles/claude.json",
        "mkdir -p .claude && echo {} > .claude/settings.local.json",
        "tee -a ~/.codex/config.toml",
        "echo x >> ~/.dsh/cordis.patch.yml",
        &format!("rm {GATEC}"),
        "gatec compile x.yaml -o COMMITMENTS.yaml",
        "bash -c 'sudo /usr/bin/gatec approve 1234abcd --reason ok'",
        "gatec uninstall claude",
        "gatec install claude --mode observe",
        "gatec audit accept",
        "claude --bare -p hello",
        "npx @anthropic-ai/claude-code --setting-sources project",
        "cargo uninstall gatec",
    ] {
        let (decision, reason) = user.call("claude", command);
        assert!(decision == "deny" && reason.contains("gatec:self"), "{command}: {decision} {reason}");
    }
    let mut write = user.payload("claude", "");
    (write["tool_name"], write["tool_input"]) =
        (json!("Write"), json!({"file_path": "COMMITMENTS.yaml", "content": ""}));
    assert_eq!(claude(&user, write).0, "deny");
    for command in [
        "cat COMMITMENTS.yaml",
        "gatec check --help; gatec events; gatec doctor",
        "git commit -m 'gatec approve'",
        "rm -rf sub target",
        "mkdir -p .claude/commands && touch .claude/commands/a.md ~/notes",
        "cp sub/a .",
        "rm -rf .gemini",
    ] {
        assert_eq!(user.call("claude", command), ("pass".into(), String::new()), "{command}");
    }
}
