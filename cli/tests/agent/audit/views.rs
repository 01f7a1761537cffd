//! The ways to follow an audit: a pipe, HTTP, and the terminal view in tmux.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::process::{Child, Command};

use serde_json::Value;

use super::{ADVICE, ON_REQUEST, Scene, eventually};
use crate::user::GATEC;

/// Ended when the test is.
pub struct Running(pub Child);

impl Running {
    fn json_lines(&mut self) -> impl Iterator<Item = Value> + use<> {
        BufReader::new(self.0.stdout.take().unwrap()).lines().map(|line| line.unwrap().parse().unwrap())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

#[test]
fn watch_streams_snapshots_and_text_plays_no_escape() {
    let scene = Scene::new(ON_REQUEST);
    let mut watch = Running(scene.user.command(GATEC, &["audit", "watch", "--json"]).spawn().unwrap());
    let mut snapshots = watch.json_lines();
    assert_eq!(snapshots.next().unwrap()["audits"], 0);
    scene.verdict("critical");
    assert!(snapshots.any(|snapshot| snapshot["paused"] == "safety"));
    drop(snapshots);
    eventually("it ends with its reader", || watch.0.try_wait().unwrap());
    for verb in ["status", "history"] {
        let text = scene.audit(&[verb]).out;
        assert!(text.contains(ADVICE) && text.contains(r"\u{1b}[2J") && !text.contains('\u{1b}'), "{text}");
    }
}

#[test]
fn http_gives_snapshots_to_the_holder_of_the_token_and_changes_nothing() {
    let scene = Scene::new(ON_REQUEST);
    let mut server = Running(scene.user.command(GATEC, &["audit", "serve", "--json"]).spawn().unwrap());
    let site = server.json_lines().next().unwrap();
    let token = site["token"].as_str().unwrap();
    let request = |line: &str, bearer: &str| {
        let mut stream = TcpStream::connect(site["url"].as_str().unwrap().trim_start_matches("http://")).unwrap();
        let credential = if bearer.is_empty() { String::new() } else { format!("authorization: Bearer {bearer}\r\n") };
        write!(stream, "{line} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n{credential}\r\n").unwrap();
        BufReader::new(stream).lines().map(Result::unwrap)
    };
    for (line, bearer, status) in [
        ("GET /api/audit/snapshot", "", "401"),
        ("GET /api/audit/watch", "wrong", "401"),
        ("GET /api/audit/snapshot?session=none", token, "404"),
        ("POST /api/audit/snapshot", token, "405"),
    ] {
        assert!(request(line, bearer).next().unwrap().contains(status), "{line}");
    }
    let snapshot = request("GET /api/audit/snapshot?session=one", token).last().unwrap();
    assert_eq!(snapshot.parse::<Value>().unwrap(), scene.status());
    let events = request(&format!("GET /api/audit/watch?token={token}"), "");
    let mut snapshots = events.filter_map(|line| line.strip_prefix("data: ")?.parse::<Value>().ok());
    assert!(snapshots.next().unwrap()["paused"].is_null());
    scene.json(&["pause"]);
    assert_eq!(snapshots.next().unwrap()["paused"], "manual");
}

/// A server of the test's own.
struct Tmux<'a>(&'a Scene);

impl Tmux<'_> {
    fn run(&self, args: &[&str]) -> String {
        let mut tmux = Command::new("tmux");
        tmux.args(["-f", "/dev/null", "-S"])
            .arg(self.0.user.home.join("tmux"))
            .args(args)
            .current_dir(&self.0.user.app);
        tmux.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &self.0.user.home);
        let output =
            tmux.env("LANG", "C.UTF-8").env("EDITOR", "echo 'And add a test.' >>").output().expect("tmux is installed");
        String::from_utf8(output.stdout).unwrap()
    }

    fn shows(&self, text: &str) {
        eventually(text, || self.run(&["capture-pane", "-p"]).contains(text).then_some(()));
    }

    fn press(&self, key: &str, outcome: &str) {
        self.run(&["send-keys", key]);
        self.shows(outcome);
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        self.run(&["kill-server"]);
    }
}

#[test]
#[ignore = "needs tmux"]
fn the_terminal_view_is_driven_in_tmux() {
    let scene = Scene::new(ON_REQUEST);
    let tmux = Tmux(&scene);
    let script = r#""$0" audit watch; echo "ended with $?"; read -r line; echo "typed $line"; sleep 600"#;
    tmux.run(&[
        "new-session",
        "-d",
        "-x",
        "80",
        "-y",
        "24",
        "sh",
        "-c",
        script,
        GATEC,
        ";",
        "set",
        "-g",
        "set-clipboard",
        "on",
    ]);
    tmux.shows("Working.");
    tmux.press("a", "no remediation waits");
    tmux.press("p", "PAUSED by a person");
    tmux.press("r", "Resumed.");
    scene.will_say("critical");
    tmux.press("n", "PAUSED by a critical verdict");
    tmux.shows(r"Off \u{1b}[2Jthe task.");
    tmux.press("r", "does not lift a critical pause");
    tmux.press("e", "And add a test.");
    tmux.press("c", "Copied");
    assert!(tmux.run(&["show-buffer"]).ends_with(&format!("{ADVICE}\nAnd add a test.")));
    assert_eq!(scene.status()["paused"], "safety");
    tmux.press("a", "until it has heard");
    assert!(scene.call("ls").1.ends_with("And add a test."));
    tmux.shows("Working.");
    tmux.press("Escape", "ended with 0");
    tmux.run(&["send-keys", "hello", "Enter"]);
    tmux.shows("typed hello");
}
