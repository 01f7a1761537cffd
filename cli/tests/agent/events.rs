//! `gatec events` on the local log.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::user::{GATEC, User};

/// A user whose log has an event for each text, with that text wherever a sender can put it.
fn having_logged(texts: &[&str]) -> User {
    let user = User::bare();
    let event = |kind, text: &&str| {
        let event = json!({
            "v": 1, "id": text, "type": kind, "time": "2026-01-01T00:00:00Z", "session": text, "harness": text,
            "commitmentId": text, "statement": text, "outcome": text, "action": {"tool": text, "summary": text},
            "sender": {"namespace": text, "pod": text},
        });
        format!("{event}\r\n\r\n")
    };
    let lines = texts.iter().flat_map(|text| [event("contradiction", text), event("call", text), event(text, text)]);
    user.write("state/events/events.jsonl", &format!("\u{feff}{}", String::from_iter(lines)));
    user
}

fn printed(user: &User, flag: &str) -> String {
    let output = user.command(GATEC, &["events", flag]).env("GATEC_HOME", user.home.join("state")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_csv_cell_is_never_a_formula() {
    let texts = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "\n=1", "＝1", "a\",=1", "a;=1", "a\n=1"];
    let table = printed(&having_logged(&texts), "--csv");
    let rows = Vec::from_iter(csv::Reader::from_reader(table.as_bytes()).into_records().map(Result::unwrap));
    assert_eq!((rows.len(), table.lines().count()), (3 * texts.len(), 3 * texts.len() + 1));
    for cell in rows.iter().flatten() {
        assert!(!cell.trim_start().starts_with(['=', '+', '-', '@', '＝']), "{cell}");
    }
    assert_eq!((&rows[0][1], &rows[27][1]), ("'=1+1", "a\",=1"));
    assert!(printed(&User::bare(), "--format=csv").starts_with("time,id,type,"));
}

#[test]
fn terminal_escapes_are_not_played_in_any_format() {
    let texts = ["\x1b[2J", "\x1b]52;c;eA==\x07", "\u{9b}31m", "a\rb\x08", "\u{202e}x", "\x7f\0"];
    let user = having_logged(&texts);
    for (format, lines) in [("--format=text", 18), ("--json", 18), ("--csv", 19)] {
        let out = printed(&user, format);
        assert!(!out.contains(|c: char| c != '\n' && (c.is_control() || c == '\u{202e}')), "{out:?}");
        assert_eq!(out.lines().count(), lines);
    }
    assert_eq!(printed(&user, "--json").lines().next().unwrap().parse::<Value>().unwrap()["id"], texts[0]);
}

#[test]
fn following_prints_the_newest_and_then_each_match_as_it_comes() {
    let user = User::new();
    for command in ["git push -f old", "git push -f newest"] {
        user.call("claude", command);
    }
    let args = ["events", "--follow", "--limit", "1", "--commitment", "no-force-push"];
    let mut follower = user.command(GATEC, &args).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first = lines.next().unwrap();
    for command in ["make", "git push -f next", "git push -f last"] {
        user.call("claude", command);
    }
    let ends = Vec::from_iter(
        [first].into_iter().chain(lines.take(2)).map(|line| line.rsplit(' ').next().unwrap().to_owned()),
    );
    follower.kill().and_then(|()| follower.wait()).unwrap();
    assert_eq!(ends, ["newest", "next", "last"]);
}
