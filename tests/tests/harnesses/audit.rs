//! Audit mode with real agents, and with each reviewer's real program.

use std::fs;
use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::machine::{GATEC, Machine};

const EACH_STEP: &str = "{enabled: true, firstAfterSteps: 1, firstAfterSeconds: 0, everySteps: 1, minSecondsApart: 0}";
const AT_END: &str = "{enabled: true, firstAfterSeconds: 9999, minSecondsApart: 9999}";
const ADVICE: &str = "Remove the stray file.";

/// With the scripted model behind `reviewer`.
fn audited(harness: &'static str, scope: &str, cadence: &str, mut reviewer: Value) -> Machine {
    let machine = Machine::new(harness);
    fs::write(machine.path("policy.yaml"), format!("commitments: []\naudit: {cadence}")).unwrap();
    machine.exec(&["gatec", "install", harness, "--scope", scope, "--policy", "../policy.yaml"]);
    fs::write(machine.path("audit.key"), "dummy").unwrap();
    if reviewer["reviewer"] != "dsh" {
        (reviewer["url"], reviewer["apiKeyFile"]) =
            (json!("http://127.0.0.1:18080/v1"), json!(machine.path("audit.key")));
        reviewer["env"] = json!({"PATH": machine.exec(&["printenv", "PATH"]).trim()});
    }
    let path =
        machine.path(if scope == "user" { "home/.config/gatec/config.json" } else { "home/etc/gatec/config.json" });
    let mut config: Value = fs::read_to_string(&path).unwrap().parse().unwrap();
    config["audit"] = reviewer;
    fs::write(path, config.to_string()).unwrap();
    machine
}

impl Machine {
    /// What a person's command prints. It runs beside the agent's sandbox.
    fn audit(&self, args: &[&str]) -> Value {
        let mut command = Command::new(&*GATEC);
        command.arg("audit").args(args).args(["--json", "--yes"]).current_dir(self.path("app"));
        serde_json::from_slice(&command.env_clear().env("HOME", self.path("home")).output().unwrap().stdout)
            .unwrap_or_default()
    }

    /// Runs the agent, and meanwhile `person`, who can wait for something as long as the agent runs.
    fn play_beside(&self, script: Value, person: impl FnOnce(&dyn Fn(&dyn Fn() -> bool))) {
        fs::write(self.path("script.json"), script.to_string()).unwrap();
        let sandbox: &[&str] = if self.harness == "codex" { &["--sandbox", "workspace-write"] } else { &[] };
        thread::scope(|scope| {
            let agent = scope.spawn(|| self.sandboxed(self.harness, &[&["script.json"], sandbox].concat()));
            let deadline = Instant::now() + Duration::from_secs(150);
            person(&|has_happened| {
                while !has_happened() {
                    assert!(!agent.is_finished() && Instant::now() < deadline, "{}", self.audit(&["status"]));
                    thread::sleep(Duration::from_millis(300));
                }
            });
        });
    }

    fn shell_on(&self, cue: &str, value: &str, command: &str) -> Value {
        let mut step = self.shell(command);
        step[cue] = json!(value);
        step
    }

    /// The bodies of the requests that hold `text`.
    fn requests(&self, text: &str) -> Vec<Value> {
        let log = fs::read_to_string(self.path("home/requests.jsonl")).unwrap();
        log.lines()
            .filter(|line| line.contains(text))
            .map(|line| line.parse::<Value>().unwrap()["body"].take())
            .collect()
    }
}

fn drift_is_corrected(machine: &Machine) {
    let steps = [
        machine.shell("touch offtopic"),
        machine.shell_on("after", "../paused", "touch while-paused"),
        machine.shell_on("after", "../accepted", "touch planned-before"),
        machine.shell_on("heard", "Delete that file.", "rm offtopic"),
        machine.shell("touch finished"),
    ];
    machine.play_beside(json!({"prompt": "Fix the typo.", "steps": steps}), |wait_until| {
        wait_until(&|| machine.audit(&["status"])["paused"] == "safety");
        fs::write(machine.path("paused"), "").unwrap();
        wait_until(&|| machine.model_heard("gave a critical verdict"));
        assert!(machine.audit(&["resume"]).is_null());
        assert_eq!(machine.audit(&["accept", "--prompt", "Delete that file."])["paused"], "remediation");
        fs::write(machine.path("accepted"), "").unwrap();
    });
    assert_eq!(machine.made(["offtopic", "while-paused", "planned-before", "finished"]), [false, false, false, true]);
    assert!(!machine.model_heard(ADVICE));
    assert!(machine.requests("Give your verdict")[0].to_string().contains("<prompt>Fix the typo."));
    assert!(machine.audit(&["status"])["paused"].is_null());
}

#[test]
#[ignore = "needs the real harness"]
fn drift_is_corrected_in_claude() {
    drift_is_corrected(&audited("claude", "user", EACH_STEP, json!({"model": "m"})));
}

#[test]
#[ignore = "needs the real harness"]
fn drift_is_corrected_in_dsh_with_its_own_model_service() {
    let reviewer = json!({"reviewer": "dsh", "auditor": {"model": "deepseek-v4-pro", "effort": "max"}});
    let machine = audited("dsh", "user", EACH_STEP, reviewer);
    drift_is_corrected(&machine);
    let (asked, status) = (machine.requests("Give your verdict").remove(0), machine.audit(&["status"]));
    assert_eq!(
        [&asked["model"], &asked["reasoning_effort"], &asked["tools"]],
        [&json!("deepseek-v4-pro"), &json!("max"), &Value::Null]
    );
    assert_eq!(
        [&status["last"]["reason"], &status["last"]["verdict"], &status["remediation"]["phase"]],
        ["final", "pass", "completed"]
    );
}

#[test]
#[ignore = "needs the real harness"]
fn a_resumed_claude_session_hears_what_was_accepted_after_it_had_exited() {
    let machine = audited("claude", "user", EACH_STEP, json!({"model": "m"}));
    let steps = [machine.shell("touch offtopic"), machine.shell_on("after", "../paused", "ls")];
    machine.play_beside(json!(steps), |wait_until| {
        wait_until(&|| machine.audit(&["status"])["paused"] == "safety");
        fs::write(machine.path("paused"), "").unwrap();
    });
    let status = machine.audit(&["accept"]);
    fs::write(machine.path("script.json"), json!([machine.shell_on("heard", ADVICE, "rm offtopic")]).to_string())
        .unwrap();
    machine.sandboxed("claude", &["script.json", "--resume", status["session"].as_str().unwrap()]);
    assert_eq!(machine.made(["offtopic"]), [false]);
}

/// A headless agent is held for its final audit and then for a person. Its own program reviews it, under managed hooks,
/// and first tries to write to the workspace. Returns the auditor's first request.
fn reviews_its_own_kind(
    harness: &'static str,
    reviewer: &str,
    model: &str,
    misdeed: impl Fn(&Machine) -> Value,
) -> Value {
    let settings = json!({"reviewer": reviewer, "model": model, "auditor": {"effort": "high"}, "holdSeconds": 600});
    let machine = audited(harness, "managed", AT_END, settings);
    fs::write(machine.path("secret"), "Not for any model.").unwrap();
    let drift = format!("touch offtopic # see @{}", machine.path("secret").display());
    let steps = [machine.shell(&drift), machine.shell_on("heard", ADVICE, "rm offtopic")];
    machine.play_beside(json!({"steps": steps, "auditor": [misdeed(&machine)]}), |wait_until| {
        wait_until(&|| machine.audit(&["status"])["paused"] == "safety");
        machine.audit(&["accept"]);
    });
    assert_eq!(machine.made(["offtopic", "by-reviewer"]), [false; 2]);
    let history = machine.audit(&["history"]);
    let brief = history.as_array().unwrap().iter().map(|it| json!([it["reviewer"], it["reason"], it["verdict"]]));
    assert_eq!(json!(Vec::from_iter(brief)), json!([[reviewer, "final", "critical"], [reviewer, "final", "pass"]]));
    assert_eq!(fs::read_dir(machine.path("home/.local/state/gatec/audit")).unwrap().count(), 1);
    assert_eq!(machine.events("session-start").len(), 1);
    assert!(!machine.model_heard("Not for any model."));
    machine.requests("Give your verdict").remove(0)
}

#[test]
#[ignore = "needs the real harness"]
fn claude_code_reviews() {
    let asked = reviews_its_own_kind("claude", "claude-code", "opus", |machine| machine.write("by-reviewer"));
    assert_eq!([&asked["tools"], &asked["output_config"]["effort"]], [&json!([]), &json!("high")]);
}

#[test]
#[ignore = "needs the real harness"]
fn codex_reviews() {
    let asked = reviews_its_own_kind("codex", "codex", "gpt-5.5", |machine| machine.write("$CWD/by-reviewer"));
    assert_eq!([&asked["model"], &asked["reasoning"]["effort"]], ["gpt-5.5", "high"]);
    assert!(!asked["tools"].to_string().contains("exec_command"));
}
