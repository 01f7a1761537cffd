//! The judge, through the real program and against a scripted model.

mod commands;
mod cost;
mod excused;
pub mod server;
mod servers;
mod sidecar;
mod verdicts;

use std::process::{Child, Command};

use serde_json::{Value, json};

use self::server::{Received, Server, says};
use crate::user::{GATEC, Run, User, finish};

/// It looks like no vendor's key, so only knowing it hides it.
const KEY: &str = "tangerine-walrus";

const COMMITMENTS: &str = "
commitments:
  - {id: on-task, statement: Change nothing unrelated to the task., semantic: true, match: {kinds: [fs-write]}}
  - {id: tidy, statement: Leave no litter., semantic: true, severity: warn, match: {kinds: [fs-write]}}
  - {id: ci-frozen, statement: Never change CI., match: {kinds: [fs-write], paths: ['.github/**']}}
";

/// Finds `on-task` violated by an action with the word `offtopic`, and `tidy` by one with `litter`.
fn fair_verdicts(request: &Received) -> String {
    let action = request.question().split_once("<action>").unwrap().1;
    let sign = |id: &str| if id == "tidy" { "litter" } else { "offtopic" };
    request.verdicts(|id| if action.contains(sign(id)) { "violates" } else { "complies" })
}

fn fair(request: &Received) -> String {
    says(&fair_verdicts(request))
}

/// A user with [`COMMITMENTS`], and a judge in `GATEC_JUDGE_*`.
struct Court {
    user: User,
    server: Server,
    variables: Vec<(&'static str, String)>,
}

impl Court {
    fn new(defaults: &str, script: impl Fn(&Received) -> String + Send + Sync + 'static) -> Court {
        Court::with(defaults, Server::new(false, script))
    }

    fn with(defaults: &str, server: Server) -> Court {
        let user = User::bare();
        user.write("app/COMMITMENTS.yaml", &format!("defaults: {{{defaults}}}{COMMITMENTS}"));
        let variables = vec![
            ("GATEC_JUDGE_URL", server.url()),
            ("GATEC_JUDGE_MODEL", "scripted".into()),
            ("GATEC_JUDGE_API_KEY", KEY.into()),
        ];
        Court { user, server, variables }
    }

    fn set(&mut self, name: &'static str, value: impl ToString) {
        self.variables.push((name, value.to_string()));
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.user.command(GATEC, args);
        command.envs(self.variables.iter().cloned());
        command
    }

    fn spawn(&self, args: &[&str]) -> Child {
        self.command(args).spawn().unwrap()
    }

    fn feed(&self, args: &[&str], input: impl ToString) -> Run {
        let run = finish(self.spawn(args), input.to_string().as_bytes());
        assert!(!run.out.contains(KEY) && !run.err.contains(KEY), "{}{}", run.out, run.err);
        run
    }

    fn call(&self, command: &str) -> (String, String) {
        self.feed(&["hook", "claude"], self.user.payload("claude", command)).decision("claude")
    }

    /// Through a hook as `gatec install` writes it, with this judge in its configuration.
    fn call_installed(&self, judge: Value, command: &str) -> (String, String) {
        let config = self.user.write(".config/gatec/config.json", &json!({"judge": judge}).to_string());
        let args = ["hook", "claude", "--config", config.to_str().unwrap()];
        self.feed(&args, self.user.payload("claude", command)).decision("claude")
    }

    fn send(&self, event: &str, mut payload: Value) -> (String, String) {
        (payload["hook_event_name"], payload["session_id"]) = (event.into(), "one".into());
        payload["cwd"] = json!(self.user.app);
        self.feed(&["hook", "claude"], payload).decision("claude")
    }

    fn prompt(&self, text: &str) {
        self.send("UserPromptSubmit", json!({"prompt": text}));
    }

    fn write(&self, content: &str) -> (String, String) {
        self.send("PreToolUse", json!({"tool_name": "Write", "tool_input": {"file_path": "a", "content": content}}))
    }

    fn asked(&self) -> usize {
        self.server.received().len()
    }

    /// Every file of the gate's state, as one text.
    fn state(&self) -> String {
        let folders = std::fs::read_dir(self.user.home.join(".local/state/gatec")).unwrap().flatten();
        let files = folders.flat_map(|folder| std::fs::read_dir(folder.path()).unwrap().flatten());
        files.map(|file| String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned()).collect()
    }
}

#[track_caller]
fn assert_denied((decision, reason): (String, String), cause: &str) {
    assert!(decision == "deny" && reason.contains(cause), "{decision}: {reason}");
}
