//! Whatever goes wrong, the harness gets a denial that it understands.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::Command;

use serde_json::json;

use crate::user::{GATEC, HARNESSES, Run, User, finish};

#[test]
fn bad_payloads_are_denied_with_their_cause() {
    let user = User::new();
    let huge = vec![b'x'; 100_000_000];
    for harness in HARNESSES {
        let whole = user.payload(harness, "ls").to_string();
        let (no_command, deep) = (whole.replace(r#""ls""#, "7"), "[".repeat(100_000));
        for (payload, cause) in [
            (&b""[..], "sent nothing"),
            (&whole.as_bytes()[..whole.len() / 2], "not JSON"),
            (b"hello \xff", "not JSON"),
            (deep.as_bytes(), "not JSON"),
            (b"[]", "no usable"),
            (b"{}", "no usable"),
            (no_command.as_bytes(), "names no command"),
            (&huge, "more than 64 MiB"),
        ] {
            let (decision, reason) = user.feed(&["hook", harness], payload).decision(harness);
            assert!(decision == "deny" && reason.contains(cause), "{harness}: {cause}: {reason}");
        }
    }
    assert_eq!(user.events("failure").len(), 8 * HARNESSES.len());
}

#[test]
fn too_many_values_are_denied_and_commas_in_a_text_are_none() {
    let user = User::new();
    let zeros = |count| format!("[{}0]", "0,".repeat(count));
    let decide = |harness, input: &str| {
        user.feed(&["hook", harness], format!(r#"{{"tool_name": "novel", "tool_input": {input}}}"#)).decision(harness)
    };
    let many = format!(r#"{{"folder": "a\\", "rows": {}}}"#, zeros(1_000_000));
    for (harness, input) in [("claude", &many), ("cursor", &json!(many).to_string())] {
        let (decision, reason) = decide(harness, input);
        assert!(decision == "deny" && reason.contains("more than 1000000 keys and values"), "{harness}: {reason}");
    }
    let text = format!(r#"{{"text": "\"{}", "rows": {}}}"#, zeros(1_000_000), zeros(1000));
    assert_eq!(decide("claude", &text).0, "pass");
}

#[test]
fn an_unknown_tool_and_a_large_write_are_allowed() {
    let user = User::new();
    for harness in HARNESSES {
        let known = user.payload(harness, "git push -f").to_string();
        let unknown =
            ["Bash", "bash", "Shell", "run_shell_command"].iter().fold(known, |it, name| it.replace(name, "novel"));
        assert_eq!(user.feed(&["hook", harness], unknown).decision(harness).0, "pass", "{harness}");
    }
    let write =
        json!({"tool_name": "Write", "tool_input": {"file_path": "a", "content": "some text\n".repeat(1 << 20)}});
    assert_eq!(user.feed(&["hook", "claude"], write.to_string()).decision("claude").0, "pass");
}

#[test]
fn no_policy_denies_and_says_how_to_get_one() {
    let user = User::bare();
    assert!(user.call("claude", "ls").1.contains("gatec init"));
    let start = json!({"hook_event_name": "SessionStart", "session_id": "two"}).to_string();
    assert!(user.feed(&["hook", "claude"], start).out.contains("gatec will deny every call"));
    assert_eq!(user.run(&["init"]).status, Some(0));
    assert_eq!(["ls", "git push -f"].map(|command| user.call("claude", command).0), ["pass", "deny"]);
    assert_eq!(user.run(&["init"]).status, Some(4));
}

#[test]
fn a_policy_that_goes_missing_denies_though_others_remain() {
    let user = User::new();
    assert_eq!(user.run(&["init", "--scope", "user", "--pack", "git"]).status, Some(0));
    assert_eq!(user.call("claude", "ls").0, "pass");
    fs::remove_file(user.app.join("COMMITMENTS.yaml")).unwrap();
    assert!(user.call("claude", "ls").1.contains("is gone"));
}

#[test]
fn a_damaged_bundle_never_allows_what_the_whole_one_blocks() {
    let user = User::new();
    assert_eq!(user.run(&["compile", "COMMITMENTS.yaml", "-o", "b"]).status, Some(0));
    let (path, payload) = (user.app.join("b"), user.payload("claude", "git push -f").to_string());
    let whole = fs::read(&path).unwrap();
    let flipped = (0..whole.len()).step_by(whole.len() / 40).map(|at| {
        let mut bytes = whole.clone();
        bytes[at] ^= 1 << (at % 8);
        bytes
    });
    let decide = || user.feed(&["hook", "claude", "--bundle", "b"], &payload).decision("claude").0;
    for bytes in flipped.chain([Vec::new(), whole[..whole.len() / 2].to_vec()]) {
        fs::write(&path, bytes).unwrap();
        assert_eq!(decide(), "deny");
    }
    fs::remove_file(&path).unwrap();
    assert_eq!(decide(), "deny");
}

#[test]
fn a_disk_that_takes_no_writes_changes_no_verdict() {
    let user = User::new();
    for (command, expected) in [("git push -f", "deny"), ("deploy", "ask"), ("ls", "pass")] {
        let hook = user.command("/bin/sh", &["-c", r#"ulimit -f 0; exec "$0" hook claude"#, GATEC]).spawn().unwrap();
        let run = finish(hook, user.payload("claude", command).to_string().as_bytes());
        assert_eq!(run.decision("claude").0, expected);
    }
    assert_eq!(user.events("contradiction").len(), 0);
}

#[test]
fn a_crash_is_a_denial() {
    let user = User::new();
    for (harness, signal) in HARNESSES.into_iter().zip(["-SEGV", "-BUS", "-ABRT"].into_iter().cycle()) {
        let mut hook = user.command(GATEC, &["hook", harness]).spawn().unwrap();
        let mut input = hook.stdin.take().unwrap();
        // More than a pipe holds, so the hook has begun to read.
        input.write_all(&vec![b' '; 2 << 20]).unwrap();
        assert!(Command::new("sh").args(["-c", &format!("kill {signal} {}", hook.id())]).status().unwrap().success());
        let out = BufReader::new(hook.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (decision, reason) = Run { status: hook.wait().unwrap().code(), out, err: String::new() }.decision(harness);
        assert!(decision == "deny" && reason.contains("crashed"), "{harness}: {reason}");
    }
}

#[test]
fn a_payload_that_never_ends_is_denied_at_the_deadline() {
    let user = User::new();
    let mut hook = user.command(GATEC, &["hook", "gemini"]).spawn().unwrap();
    let mut out = String::new();
    hook.stdout.take().unwrap().read_to_string(&mut out).unwrap();
    let (decision, reason) = Run { status: hook.wait().unwrap().code(), out, err: String::new() }.decision("gemini");
    assert!(decision == "deny" && reason.contains("deadline"), "{reason}");
}
