//! Checkpoints through the hook and `gatec checkpoint`.

mod tools;

use std::fs;

use serde_json::{Value, json};

use crate::mcp::hook;
use crate::user::{GATEC, HARNESSES, User, finish};

const COMMITMENTS: &str = r#"
commitments:
  - {id: no-secrets, statement: Leave secrets unread., match: {kinds: [fs-read], paths: ["**/.env"]}}
  - {id: no-cat, statement: Not in the shell., match: {kinds: [shell], paths: ["*.pem"]}}
  - {id: release-notes, statement: Not there., when: {git.branch: [release]}, match: {kinds: [fs-read], paths: [notes]}}
  - {id: ci-frozen, statement: Never change CI., match: {kinds: [fs-write], paths: [".github/**"]}}
  - {id: no-deploy, statement: Never deploy., match: {run: [deploy]}}
  - {id: asked, statement: A person decides., severity: ask, match: {run: [migrate]}}
  - {id: not-on-main, statement: Commit on a branch., when: {git.branch: [main]}, match: {run: [git commit]}}
"#;

/// With Git on the `PATH`, and `settings` beside the commitments.
fn user(settings: &str) -> User {
    let user = User::bare();
    user.write("app/COMMITMENTS.yaml", &[settings, COMMITMENTS].concat());
    user.write(".gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n");
    let folders = std::env::var_os("PATH").unwrap();
    let program = std::env::split_paths(&folders).map(|folder| folder.join("git")).find(|git| git.is_file());
    fs::create_dir(user.home.join("bin")).unwrap();
    std::os::unix::fs::symlink(program.unwrap(), user.home.join("bin/git")).unwrap();
    git(&user, &["checkout", "-q", "-b", "work"]);
    user
}

fn enabled() -> User {
    user("checkpoints: {enabled: true}")
}

fn git(user: &User, args: &[&str]) -> String {
    let run = finish(user.command("git", args).spawn().unwrap(), b"");
    assert_eq!(run.status, Some(0), "git {args:?}: {}", run.err);
    run.out.trim_end().to_owned()
}

fn held(user: &User) -> String {
    git(user, &["ls-tree", "-r", "--name-only", "refs/harness-checkpoints/one"]).replace('\n', " ")
}

fn listed(user: &User) -> Vec<Value> {
    serde_json::from_value(user.run(&["checkpoint", "list", "--json"]).lines().remove(0)).unwrap()
}

#[test]
fn one_is_taken_before_each_call_that_may_run_and_change_files() {
    let user = enabled();
    let reads = [
        "cd sub && cat a | grep -n x | sort 2>/dev/null",
        "git -C . log -3; git status",
        "sed -n 1,5p a",
        "find . -name '*.rs' -exec wc -l {} +",
        "bash -lc 'ls'",
        "gatec checkpoint list",
    ];
    let changes = [
        "make",
        "echo x > a",
        "sed -i s/a/b/ a",
        "sort -o a a",
        "cat a; npm test",
        "git stash",
        "find sub -name '*.o' -delete",
        "bash -c 'ls; cargo fmt'",
        "bash missing.sh",
        "sh < missing.sh",
        "sed -nf script.sed a",
        "find sub $ACTION",
        "timeout 9 ./tool",
        "migrate",
    ];
    for command in reads.iter().chain(&changes).chain(&["deploy > a"]) {
        user.call("claude", command);
    }
    let tools = [
        ("Read", json!({"file_path": "a"})),
        ("TodoWrite", json!({})),
        ("mcp__gatec__git_status", json!({})),
        ("Write", json!({"file_path": "a", "content": ""})),
        ("mcp__codegen__run_all", json!({})),
    ];
    for (tool, input) in tools {
        hook(&user, "one", "PreToolUse", json!({"tool_name": tool, "tool_input": input, "tool_use_id": tool}));
    }
    let taken = listed(&user);
    let summaries = Vec::from_iter(taken.iter().rev().map(|it| it["summary"].as_str().unwrap()));
    assert_eq!(summaries, [&changes[..], &["Write a", "mcp__codegen__run_all {}"]].concat());
    let event = user.events("checkpoint").pop().unwrap();
    assert_eq!(
        json!([event["change"], event["checkpoint"], event["commit"], event["callId"], event["session"]]),
        json!([
            "taken",
            16,
            git(&user, &["rev-parse", "refs/harness-checkpoints/one"]),
            "mcp__codegen__run_all",
            "one"
        ])
    );
}

#[test]
fn every_harness_takes_them_and_none_does_unless_a_policy_says() {
    let (on, off) = (enabled(), user(""));
    for harness in HARNESSES {
        assert_eq!([on.call(harness, "make").0, off.call(harness, "make").0], ["pass", "pass"]);
    }
    assert_eq!((listed(&on).len(), git(&off, &["count-objects"])), (HARNESSES.len(), "0 objects, 0 kilobytes".into()));
}

#[test]
fn what_may_not_be_read_is_not_stored_and_follows_the_policy_and_its_facts() {
    let user = enabled();
    ["app/sub/.env", "app/tls.pem", "app/notes"].iter().for_each(|path| drop(user.write(path, path)));
    std::os::unix::fs::symlink("sub/.env", user.app.join("link")).unwrap();
    let held_now = || {
        user.call("claude", "API_TOKEN=ghp_0123456789abcdefghijklmnopqrstuvwxyz make");
        held(&user)
    };
    assert_eq!(held_now(), "COMMITMENTS.yaml link notes");
    git(&user, &["checkout", "-q", "-b", "release"]);
    assert_eq!(held_now(), "COMMITMENTS.yaml link");
    let objects = git(&user, &["cat-file", "--batch-all-objects", "--batch-check"]);
    assert!(["sub/.env", "tls.pem"].iter().all(|path| !objects.contains(&git(&user, &["hash-object", path]))));
    assert!(!git(&user, &["log", "refs/harness-checkpoints/one"]).contains("0123456789abcdef"));
    user.write("app/COMMITMENTS.yaml", "checkpoints: {enabled: true}");
    assert_eq!(held_now(), "COMMITMENTS.yaml link notes sub/.env tls.pem");
}

#[test]
fn git_s_variables_do_not_lead_it_elsewhere() {
    let (user, other) = (enabled(), enabled());
    user.write("app/.gitignore", "ignored");
    user.write("app/ignored", "");
    git(&user, &["config", "core.worktree", other.app.to_str().unwrap()]);
    let mut command = user.command(GATEC, &["hook", "claude"]);
    command.env("GIT_DIR", other.app.join(".git")).env("GIT_WORK_TREE", &other.app).env("GIT_NAMESPACE", "x");
    command.env("GIT_OBJECT_DIRECTORY", other.app.join(".git/objects")).env("GIT_GLOB_PATHSPECS", "1");
    command.env("GATEC_HOME", user.app.join("state"));
    let run = finish(command.spawn().unwrap(), user.payload("claude", "make").to_string().as_bytes());
    assert_eq!(run.decision("claude").0, "pass", "{}", run.out);
    assert_eq!(
        (&*held(&user), &*git(&other, &["count-objects"])),
        (".gitignore COMMITMENTS.yaml", "0 objects, 0 kilobytes")
    );
}

#[test]
fn a_person_restores_after_confirming_and_can_undo_it() {
    let user = enabled();
    user.write("app/.github/ci.yml", "one");
    user.call("claude", "make");
    user.write("app/.github/ci.yml", "two");
    user.write("app/new\x1b[2J", "new");
    user.write("app/COMMITMENTS.yaml", &[&user.read("app/COMMITMENTS.yaml"), "# Stricter now.\n"].concat());
    assert!(user.call("claude", "gatec checkpoint --yes restore").1.contains("gatec:self"));

    let unanswered = user.run(&["checkpoint", "restore"]);
    assert!(unanswered.err.contains("would restore 1 path and remove 1") && !unanswered.err.contains('\x1b'));
    let others = [user.feed(&["checkpoint", "restore"], "n\n"), user.run(&["checkpoint", "restore", "--dry-run"])];
    let missing = user.run(&["checkpoint", "restore", "9", "--yes"]);
    assert_eq!([unanswered.status, others[0].status, others[1].status, missing.status], [2, 1, 0, 1].map(Some));
    assert_eq!((user.read("app/.github/ci.yml"), listed(&user).len()), ("two".into(), 1));

    let done = user.run(&["checkpoint", "restore", "--yes", "--json", "--session", "one"]).lines().remove(0);
    assert_eq!(json!([done["restored"], done["removed"]]), json!([[".github/ci.yml"], ["new\x1b[2J"]]));
    assert_eq!(json!([done["kept"][0]["path"], done["kept"][0]["why"]]), json!(["COMMITMENTS.yaml", "guarded"]));
    let event = user.events("checkpoint").pop().unwrap();
    assert_eq!(
        json!([event["change"], event["checkpoint"], event["undo"], event["removed"]]),
        json!(["restored", 1, 2, 1])
    );
    assert!(
        user.feed(&["checkpoint", "restore", "--path", "sub/../.github"], "y\n").out.contains("restore checkpoint 3")
    );
    assert!(user.read("app/.github/ci.yml") == "two" && !user.app.join("new\x1b[2J").exists());
    assert!(user.run(&["checkpoint", "list"]).out.lines().last().unwrap().ends_with("before make"));
}

#[test]
fn a_call_whose_checkpoint_fails_needs_a_person_unless_the_policy_fails_open() {
    for (defaults, answers) in [("", ["ask", "deny"]), ("defaults: {failMode: open}\n", ["pass", "pass"])] {
        let user = user(&[defaults, "checkpoints: {enabled: true}"].concat());
        user.write("app/.git/refs/harness-checkpoints", "in the way");
        assert_eq!(["claude", "codex"].map(|harness| user.call(harness, "make").0), answers);
        assert_eq!(user.call("claude", "ls").0, "pass");
        let event = user.events("checkpoint").remove(0);
        assert!(event["change"] == "failed" && event["error"].as_str().unwrap().contains("harness-checkpoints"));
    }
}

#[test]
fn outside_a_repository_calls_pass_and_the_model_is_told() {
    let user = enabled();
    assert!(hook(&user, "one", "SessionStart", json!({})).to_string().contains("git_checkpoint_restore"));
    fs::remove_dir_all(user.app.join(".git")).unwrap();
    assert!(hook(&user, "one", "SessionStart", json!({})).to_string().contains("not a Git repository"));
    assert_eq!(user.call("claude", "make").0, "pass");
    let list = user.run(&["checkpoint", "list"]);
    assert!(list.status == Some(1) && list.err.contains("is not a Git repository") && !user.app.join(".git").exists());
}
