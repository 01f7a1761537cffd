//! The Git tools, through `gatec mcp`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{enabled, git, listed, user};
use crate::mcp::{call, hook};
use crate::user::{User, finish};

fn trusting() -> User {
    let user = user("checkpoints: {enabled: true, approval: allow}");
    ["app/a.txt", "app/b.txt", "app/.env", "app/.github/ci.yml"]
        .iter()
        .for_each(|path| drop(user.write(path, "one\n")));
    git(&user, &["add", "-A"]);
    git(&user, &["commit", "-qm", "First\n\nWith a body."]);
    hook(&user, "one", "SessionStart", json!({}));
    user
}

fn answer(user: &User, tool: &str, input: Value) -> Value {
    let mut result = call(user, &["--session", "one"], tool, &input);
    assert_ne!(result["isError"], true, "{tool} {input}: {result}");
    result["structuredContent"].take()
}

fn refusal(user: &User, tool: &str, input: Value) -> String {
    let result = call(user, &["--session", "one"], tool, &input);
    assert_eq!(result["isError"], true, "{tool} {input}: {result}");
    result["content"][0]["text"].as_str().unwrap().to_owned()
}

#[test]
fn status_diff_and_log_are_typed_and_change_nothing() {
    let user = trusting();
    git(&user, &["mv", "b.txt", "re named.txt"]);
    user.write("app/a.txt", "two\nAPI_TOKEN=ghp_0123456789abcdefghijklmnopqrstuvwxyz\n");
    user.write("app/.env", "hunter2\n");
    user.write("app/.github/ci.yml", "one\n");
    user.write("app/sub/new\nline", "");
    let index = fs::read(user.app.join(".git/index")).unwrap();

    let status = answer(&user, "git_status", json!({}));
    assert_eq!(status["staged"], json!([{"path": "re named.txt", "status": "renamed", "oldPath": "b.txt"}]));
    assert_eq!(
        status["unstaged"],
        json!([{"path": ".env", "status": "modified"}, {"path": "a.txt", "status": "modified"}])
    );
    assert_eq!(
        json!([status["branch"], status["clean"], status["untracked"]]),
        json!(["work", false, ["sub/new\nline"]])
    );

    for input in [json!({}), json!({"paths": ["."], "context": 0})] {
        let diff = answer(&user, "git_diff", input);
        assert_eq!(
            diff["files"],
            json!([{"path": "a.txt", "status": "modified", "additions": 2, "deletions": 1, "binary": false}])
        );
        let patch = diff["patch"].as_str().unwrap();
        assert!(diff["withheld"] == json!([".env"]) && patch.contains("-one\n+two\n"), "{diff}");
        assert!(!patch.contains("hunter2") && !patch.contains("0123456789abcdef"), "{patch}");
    }
    assert_eq!(answer(&user, "git_diff", json!({"staged": true}))["files"][0]["oldPath"], "b.txt");
    assert!(refusal(&user, "git_diff", json!({"paths": [".env"]})).contains("no-secrets"));
    for revision in ["HEAD:.env", "--output=made", "HEAD\nHEAD"] {
        assert!(refusal(&user, "git_diff", json!({"from": revision})).contains("names no commit"));
        assert!(refusal(&user, "git_log", json!({"revision": revision})).contains("names no commit"));
    }
    assert!(refusal(&user, "git_status", json!({"paths": ["../.gitconfig"]})).contains("outside the repository"));

    let commit = answer(&user, "git_log", json!({"paths": ["a.txt"]}))["commits"][0].take();
    assert_eq!(
        json!([commit["hash"], commit["parents"], commit["author"], commit["subject"], commit["body"]]),
        json!([status["head"], [], "Tester", "First", "With a body."])
    );
    assert_eq!(answer(&user, "git_log", json!({"revision": "HEAD.."})), json!({"commits": [], "more": false}));
    assert!(fs::read(user.app.join(".git/index")).unwrap() == index && listed(&user).is_empty());
}

#[test]
fn they_work_before_the_first_commit_and_in_a_conflict() {
    let user = user("checkpoints: {enabled: true, approval: allow}");
    assert_eq!(answer(&user, "git_log", json!({}))["commits"], json!([]));
    assert_eq!(answer(&user, "git_status", json!({}))["head"], Value::Null);
    git(&user, &["add", "-A"]);
    assert_eq!(answer(&user, "git_diff", json!({"staged": true}))["files"][0]["status"], "added");
    assert_eq!(
        answer(&user, "git_restore", json!({"paths": ["."], "staged": true}))["restored"],
        json!(["COMMITMENTS.yaml"])
    );
    for (checkout, text) in [(&["-b", "base"][..], "base\n"), (&["-b", "theirs"], "theirs\n"), (&["base"], "ours\n")] {
        git(&user, &[&["checkout", "-q"], checkout].concat());
        user.write("app/both", text);
        answer(&user, "git_commit", json!({"message": text, "all": true}));
    }
    finish(user.command("git", &["merge", "theirs"]).spawn().unwrap(), b"");
    let status = answer(&user, "git_status", json!({}));
    assert_eq!(json!([status["operation"], status["conflicted"]]), json!(["merge", ["both"]]));
    let diff = answer(&user, "git_diff", json!({}));
    assert!(
        diff["files"][0]["status"] == "conflicted" && diff["patch"].as_str().unwrap().contains("<<<<<<<"),
        "{diff}"
    );
    assert!(refusal(&user, "git_commit", json!({"message": "Merge", "all": true})).contains("both has a conflict"));
    assert_eq!(answer(&user, "git_log", json!({"limit": 1}))["more"], true);
}

#[test]
fn those_that_change_something_need_a_person() {
    let user = enabled();
    user.call("claude", "make");
    user.write("app/new", "");
    let calls = [
        ("git_commit", json!({"message": "Add", "paths": ["new"]})),
        ("git_restore", json!({"paths": ["new"]})),
        ("git_checkpoint", json!({})),
        ("git_checkpoint_restore", json!({})),
    ];
    for (tool, input) in &calls {
        assert!(refusal(&user, tool, input.clone()).contains("gatec:git-tools"));
    }
    assert!(user.app.join("new").exists() && listed(&user).len() == 1);
    let asked =
        hook(&user, "one", "PreToolUse", json!({"tool_name": "mcp__gatec__git_checkpoint_restore", "tool_input": {}}));
    assert_eq!(asked["hookSpecificOutput"]["permissionDecision"], "ask");
    // While the person decides, a file appears that the agent may not remove.
    user.write("app/.github/ci.yml", "");
    let done = answer(&user, "git_checkpoint_restore", json!({}));
    assert_eq!(json!([done["removed"], done["kept"][0]["why"]]), json!([["new"], "forbidden"]));
}

#[test]
fn a_commit_meets_the_commitments_and_the_repository_s_hooks() {
    let user = trusting();
    assert!(refusal(&user, "git_commit", json!({"message": "None"})).contains("nothing is staged"));
    ["app/a.txt", "app/b.txt", "app/.env", "app/sub/*"].iter().for_each(|path| drop(user.write(path, "two\n")));
    git(&user, &["add", "b.txt"]);
    git(&user, &["rm", "-q", ".github/ci.yml"]);
    assert!(refusal(&user, "git_commit", json!({"message": "All", "all": true})).contains("no-secrets"));
    let input = json!({"message": "--amend $(it's)\n\n# Kept", "paths": ["a.txt", "sub", ".github/ci.yml"]});
    let hook = user.write("app/.git/hooks/pre-commit", "#!/bin/sh\necho 'lint says no' >/dev/stderr; exit 1\n");
    fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    assert!(refusal(&user, "git_commit", input.clone()).contains("lint says no"));
    fs::remove_file(hook).unwrap();

    let made = answer(&user, "git_commit", input.clone());
    assert_eq!(
        json!([made["hash"], made["files"]]),
        json!([git(&user, &["rev-parse", "HEAD"]), [".github/ci.yml", "a.txt", "sub/*"]])
    );
    assert_eq!(
        (json!(git(&user, &["log", "-1", "--format=%B"])), git(&user, &["status", "-s"])),
        (input["message"].clone(), " M .env\nM  b.txt".into())
    );
    git(&user, &["checkout", "-q", "-b", "main"]);
    assert!(refusal(&user, "git_commit", json!({"message": "Staged"})).contains("not-on-main"));
}

#[test]
fn a_restore_meets_the_commitments() {
    let user = trusting();
    let marked = answer(&user, "git_checkpoint", json!({"label": "All green"}));
    assert_eq!(json!([marked["id"], marked["reason"], marked["summary"]]), json!([1, "manual", "All green"]));
    user.write("app/a.txt", "staged\n");
    git(&user, &["add", "a.txt"]);
    ["app/a.txt", "app/new", "app/.github/ci.yml"].iter().for_each(|path| drop(user.write(path, "two\n")));
    let since = answer(&user, "git_diff", json!({"checkpoint": 1, "paths": ["new"]}));
    assert_eq!(since["files"][0]["status"], "added");
    assert!(refusal(&user, "git_checkpoint_restore", json!({})).contains("ci-frozen"));
    assert!(refusal(&user, "git_restore", json!({"paths": [".github"]})).contains("ci-frozen"));

    answer(&user, "git_restore", json!({"paths": ["a.txt"]}));
    assert_eq!(user.read("app/a.txt"), "staged\n");
    answer(&user, "git_restore", json!({"paths": [user.app.join("a.txt")], "source": "HEAD"}));
    assert_eq!((user.read("app/a.txt"), git(&user, &["show", ":a.txt"])), ("one\n".into(), "staged".into()));
    let done = answer(&user, "git_checkpoint_restore", json!({"checkpoint": "1", "paths": ["new"]}));
    assert_eq!((&done["removed"], user.read("app/.github/ci.yml")), (&json!(["new"]), "two\n".into()));
    assert_eq!(
        answer(&user, "git_log", json!({"checkpoints": true, "limit": 1}))["checkpoints"],
        json!([done["undo"]])
    );
}

#[test]
fn a_restore_leaves_the_plugins_log() {
    let user = trusting();
    answer(&user, "git_checkpoint", json!({}));
    let [log, other] = ["app/write-gate.contradictions.jsonl", "app/other.jsonl"].map(|path| user.write(path, "{}\n"));
    assert_eq!(user.run(&["checkpoint", "restore", "--yes"]).status, Some(0));
    assert!(log.exists() && !other.exists());
}
