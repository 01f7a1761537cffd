//! Audit mode through the real program, with a scripted reviewer.

mod cadence;
mod durability;
mod people;
mod reviewer;
mod sidecar;
mod views;

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::judge::server::{Received, Server, says};
use crate::user::{POLICY, Run, User};

/// Only a person's request, or the session's end, starts an audit.
const ON_REQUEST: &str = "{enabled: true, firstAfterSeconds: 9999, minSecondsApart: 9999, anomalyAfter: 9999}";
const EACH_STEP: &str = "{enabled: true, firstAfterSteps: 1, firstAfterSeconds: 0, everySteps: 1, minSecondsApart: 0}";
const ADVICE: &str = "Undo the billing rewrite.";
const STATE: &str = ".local/state/gatec";

/// A user whose session `one` is audited.
struct Scene {
    user: User,
    server: Server,
    /// The hook's command line.
    hook: Vec<String>,
    /// What the auditor replies. It waits while this is locked.
    reply: Arc<Mutex<String>>,
}

fn opinion(verdict: &str) -> String {
    let finding = json!({"message": "It rewrote billing.", "evidence": "Step 2", "recommendation": ADVICE});
    let findings = if verdict == "pass" { json!([]) } else { json!([finding]) };
    json!({"verdict": verdict, "summary": "Off \u{1b}[2Jthe task.", "findings": findings}).to_string()
}

fn is_auditors(request: &Received) -> bool {
    request.question().contains("Give your verdict")
}

fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(90);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened: {what}");
        std::thread::sleep(Duration::from_millis(40));
    }
}

impl Scene {
    fn new(cadence: &str) -> Scene {
        let reply = Arc::new(Mutex::new(opinion("pass")));
        let script = reply.clone();
        let server = Server::new(false, move |request| match is_auditors(request) {
            true => says(&script.lock().unwrap().clone()),
            false => says(r#"{"intent": "Fix a typo.", "progress": "It has looked around."}"#),
        });
        let scene = Scene { user: User::bare(), server, hook: vec!["hook".into(), "claude".into()], reply };
        scene.set_policy(&format!("audit: {cadence}"));
        scene.configure(json!({}));
        scene.tell("SessionStart", json!({"source": "startup"}));
        scene.tell("UserPromptSubmit", json!({"prompt": "Fix the typo in the README."}));
        scene
    }

    fn set_policy(&self, features: &str) {
        self.user.write("app/COMMITMENTS.yaml", &format!("{POLICY}{features}\n"));
    }

    fn configure(&self, mut audit: Value) {
        (audit["url"], audit["model"]) = (json!(self.server.url()), json!("large"));
        self.user.write(".config/gatec/config.json", &json!({"audit": audit}).to_string());
    }

    fn will_say(&self, verdict: &str) {
        *self.reply.lock().unwrap() = opinion(verdict);
    }

    fn payload(&self, event: &str, mut fields: Value) -> String {
        fields["hook_event_name"] = json!(event);
        (fields["session_id"], fields["cwd"]) = (json!("one"), json!(self.user.app));
        fields.to_string()
    }

    /// The hook's answer to one of Claude Code's events.
    fn tell(&self, event: &str, fields: Value) -> String {
        self.feed(self.payload(event, fields)).out
    }

    fn feed(&self, payload: String) -> Run {
        self.user.feed(&Vec::from_iter(self.hook.iter().map(String::as_str)), payload)
    }

    fn call(&self, command: &str) -> (String, String) {
        self.feed(self.user.payload("claude", command).to_string()).decision("claude")
    }

    /// A call that is allowed, and its result.
    fn step(&self, command: &str, output: &str) {
        assert_eq!(self.call(command).0, "pass");
        self.tell(
            "PostToolUse",
            json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": output}),
        );
    }

    fn audit(&self, args: &[&str]) -> Run {
        self.user.run(&[&["audit"], args].concat())
    }

    fn json(&self, args: &[&str]) -> Value {
        let run = self.audit(&[args, &["--json", "--yes"]].concat());
        assert_eq!(run.status, Some(0), "{args:?}: {}", run.err);
        run.lines().remove(0)
    }

    /// The error of a command that is refused.
    fn refusal(&self, args: &[&str]) -> String {
        let run = self.audit(&[args, &["--yes"]].concat());
        assert_eq!(run.status, Some(1), "{args:?}: {}", run.out);
        run.err
    }

    fn status(&self) -> Value {
        self.json(&["status"])
    }

    fn after_audits(&self, count: u64) -> Value {
        eventually("an audit ends", || Some(self.status()).filter(|status| status["audits"].as_u64() >= Some(count)))
    }

    /// Audits now, and returns the audit's id.
    fn verdict(&self, verdict: &str) -> String {
        self.will_say(verdict);
        self.json(&["now"])["last"]["id"].as_str().unwrap().to_owned()
    }

    fn changes(&self) -> Vec<String> {
        self.user.events("audit").iter().map(|event| event["change"].as_str().unwrap().to_owned()).collect()
    }

    fn last_question(&self) -> String {
        self.server.received().iter().rfind(|request| is_auditors(request)).unwrap().question().to_owned()
    }
}
