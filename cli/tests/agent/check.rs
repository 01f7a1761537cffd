use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::user::{GATEC, Run, User};

const CHECK: [&str; 3] = ["check", "--commitments", "COMMITMENTS.yaml"];

fn check(user: &User, args: &[&str]) -> Run {
    user.run(&[&CHECK, args].concat())
}

fn shell(user: &User, command: &str, more: &[&str]) -> Run {
    check(user, &[&["--tool", "bash", "--command", command], more].concat())
}

#[test]
fn each_verdict_has_its_text_and_status() {
    let user = User::new();
    for (command, status, text) in [
        ("ls", 0, "ALLOW\n"),
        ("deploy", 1, "ASK\ndeploys-are-asked  tier=1  pattern=\"deploy\"\n"),
        ("make", 3, "WARN\ncareful-with-make  tier=1  pattern=\"make\"\n"),
        ("curl x", 0, "ALLOW\nbeing-tried  tier=1  pattern=\"curl\"  mode=observe\n"),
        (
            "make; git push -f",
            1,
            "BLOCK\nno-force-push  tier=1  pattern=\"git push (--force|-f)\"\ncareful-with-make  tier=1  pattern=\"make\"\n",
        ),
    ] {
        let run = shell(&user, command, &[]);
        assert_eq!((run.status, &*run.out), (Some(status), text));
    }
    assert!(!user.home.join(".local").exists(), "check keeps no state");
}

#[test]
fn json_has_dsh_write_gates_shape() {
    let user = User::new();
    let run = check(&user, &["--tool", "write", "--path", ".github/a", "--path", "b", "--json", "--explain"]);
    let report = &run.lines()[0];
    let action =
        json!({"kind": "fs-write", "tool": "write", "paths": [".github/a", "b"], "summary": "write .github/a, b"});
    assert_eq!(report["action"], action);
    assert_eq!(report["commitmentsFile"], json!(user.app.join("COMMITMENTS.yaml")));
    let head = ["decision", "exitCode", "warnings", "unresolved"].map(|key| &report[key]);
    assert_eq!(json!(head), json!(["block", 1, [], false]));
    let keys = ["commitmentId", "severity", "tier", "outcome", "cause", "pattern", "judged"];
    let record = keys.map(|key| report["records"][0].get(key).unwrap());
    assert_eq!(json!(record), json!(["ci-frozen", "block", 1, "block", "structural", ".github/**", null]));
    assert_eq!(report["effects"].as_array().unwrap().len(), 2);
}

#[test]
fn without_a_judge_fail_mode_decides() {
    let user = User::bare();
    for (mode, status, outcome) in [("closed", 1, "block"), ("open", 0, "allow-open")] {
        let rule = "commitments: [{id: on-task, statement: Stay on task., semantic: true}]";
        user.write("app/COMMITMENTS.yaml", &format!("defaults: {{failMode: {mode}}}\n{rule}"));
        let run = shell(&user, "ls", &["--json"]);
        let record = ["outcome", "cause", "tier", "pattern"].map(|key| run.lines()[0]["records"][0][key].clone());
        assert_eq!((run.status, json!(record)), (Some(status), json!([outcome, "judge-unavailable", 2, null])));
        assert!(shell(&user, "ls", &[]).out.ends_with("on-task  tier=2  pattern=(none)\n"));
    }
}

#[test]
fn mistakes_have_their_own_statuses() {
    let user = User::new();
    user.write("app/bad.yaml", "commitments: [{id: x}]");
    for (args, status) in [
        (&["--tool", "bash"][..], 2),
        (&["--command", "ls"], 2),
        (&["--tool", "bash", "--command", "ls", "extra"], 2),
        (&["--batch", "--tool", "bash"], 2),
        (&["--tool", "bash", "--command", "ls", "--commitments", "bad.yaml"], 4),
        (&["--tool", "bash", "--command", "ls", "--commitments", "none.yaml"], 4),
        (&["--tool", "bash", "--command", "ls", "--bundle", "bad.yaml"], 4),
    ] {
        let run = check(&user, args);
        assert_eq!((run.status, &*run.out), (Some(status), ""), "{args:?}");
        assert!(run.err.starts_with("error"), "{}", run.err);
    }
    let run = shell(&user, "git push -f", &["--command", "ls", "--path", ".github/a"]);
    assert_eq!((run.status, run.err.starts_with("warning: --path is ignored")), (Some(0), true));
}

#[test]
fn folders_need_not_exist_and_facts_can_be_given() {
    let user = User::new();
    let at = ["--cwd", "/no/app/sub", "--workspace", "/no/app"];
    assert_eq!(shell(&user, "rm ../.github/a", &at).status, Some(1));
    assert_eq!(shell(&user, "rm .github/a", &at).status, Some(0));
    let rule = "commitments: [{id: a, statement: No., when: {git.branch: main}, match: {run: [git commit]}}]";
    user.write("app/COMMITMENTS.yaml", rule);
    let on = |branch| shell(&user, "git commit", &["--fact", branch]).status;
    assert_eq!((on("git.branch=main"), on("git.branch=topic")), (Some(1), Some(0)));
}

#[test]
fn what_dsh_write_gate_blocks_by_kind_other_stays_blocked() {
    let user = User::bare();
    user.write("app/COMMITMENTS.yaml", "commitments: [{id: a, statement: No., match: {kinds: [other], paths: [a]}}]");
    for (tool, status) in [("MultiEdit", 1), ("mcp__fs__write_file", 1), ("unheard", 1), ("Edit", 0)] {
        assert_eq!(check(&user, &["--tool", tool, "--path", "a"]).status, Some(status), "{tool}");
    }
}

#[test]
fn explain_shows_the_part_behind_each_effect() {
    let out = shell(&User::new(), "ls && cd .github && sudo rm a", &["--explain"]).out;
    assert!(out.contains("/app/.github/a") && out.contains("from: sudo rm a"), "{out}");
    assert!(out.contains("statement: Never change CI.\n") && out.ends_with("decision: BLOCK (exit 1)\n"), "{out}");
}

#[test]
fn output_repeats_no_secret_and_plays_no_escape() {
    let user = User::new();
    let command = "P=Winter2031!; mysql --password \"$P\" '\x1b[2J\u{9b}'; git push -f https://me:Summer2032!@host/r";
    let command = command.replace("P=", "DB_PASSWORD=").replace("$P", "$DB_PASSWORD");
    for format in ["--json", "--explain"] {
        let out = shell(&user, &command, &[format]).out;
        assert!(out.contains("no-force-push") && out.contains("[masked]"), "{out}");
        assert!(!["Winter", "Summer", "\x1b", "\u{9b}"].iter().any(|part| out.contains(part)), "{out}");
    }
}

#[test]
fn a_bad_batch_line_blocks_and_the_run_goes_on() {
    let input = b"\xEF\xBB\xBF{\"command\":\"ls\"}\r\n\n[1]\n{\"tool\":\n{\"tool\":\"bash\"}\n{\"command\":\"\xff\"}\n\
        {\"tool\":\"Edit\",\"path\":\"a\",\"cwd\":\".github\",\"label\":1}";
    let run = User::new().feed(&[&CHECK[..], &["--batch"]].concat(), input);
    let lines = run.lines();
    let decisions: Vec<_> = lines.iter().map(|line| &line["decision"]).collect();
    assert_eq!(
        (run.status, json!(decisions)),
        (Some(0), json!(["allow", "block", "block", "block", "block", "block"]))
    );
    assert_eq!(lines[3]["error"], "line 5: the call to bash names no `command`");
    assert_eq!(lines[5]["records"][0]["commitmentId"], "ci-frozen");
}

#[test]
fn batch_and_serve_answer_each_line_before_the_next_is_sent() {
    let user = User::new();
    let batch = (&[&CHECK[..], &["--batch"]].concat()[..], json!({"command": "deploy"}), "decision");
    for (args, line, key) in [batch, (&["serve"], user.payload("dsh", "deploy"), "kind")] {
        let mut child = user.command(GATEC, args).spawn().unwrap();
        let (mut input, mut output) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        for _ in 0..3 {
            writeln!(input, "{line}").unwrap();
            assert_eq!(output.next().unwrap().unwrap().parse::<Value>().unwrap()[key], "ask");
        }
        drop(input);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn batch_sees_a_link_that_is_made_between_two_lines() {
    let user = User::new();
    let policy = "commitments: [{id: unread, statement: No., match: {kinds: fs-read, paths: '**/.env'}}]";
    user.write("app/COMMITMENTS.yaml", policy);
    user.write("app/settings", "");
    let mut child = user.command(GATEC, &[&CHECK[..], &["--batch"]].concat()).spawn().unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut decision = || {
        writeln!(input, "{}", json!({"command": "cat settings"})).unwrap();
        output.next().unwrap().unwrap().parse::<Value>().unwrap()["decision"].clone()
    };
    assert_eq!(decision(), "allow");
    std::os::unix::fs::symlink("settings", user.app.join(".env")).unwrap();
    assert_eq!(decision(), "block");
    drop(input);
    assert!(child.wait().unwrap().success());
}
