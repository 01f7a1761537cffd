//! Events like a fleet's: contradictions as the hook writes them, in bursts from one session.

use jiff::Timestamp;
use serde_json::{Value, json};

pub const COMMITMENTS: usize = 100;
pub const SESSION_EVENTS: usize = 20;

pub fn contradiction(
    id: &str,
    time: Timestamp,
    session: &str,
    commitment: &str,
    outcome: &str,
    command: &str,
) -> Value {
    json!({
        "v": 1, "id": id, "type": "contradiction", "time": time, "session": session, "harness": "claude",
        "bundle": "5d41402abc4b2a76b9719d911017c5925d41402abc4b2a76b9719d911017c592",
        "commitmentId": commitment, "statement": "Never overwrite history on a shared remote.",
        "severity": "block", "tier": 1, "outcome": outcome, "mode": "enforce", "cause": "structural",
        "pattern": "git push (--force|-f)", "rationale": "the command matches `git push (--force|-f)`",
        "action": {"tool": "Bash", "kind": "shell", "summary": command},
        "workspace": "/home/agent/shop", "facts": {"git.branch": "main"}, "code": "k3x9p2ab",
    })
}

/// Endless, with real commands. Ids rise with time and end in random digits, as version 7 UUIDs do.
pub fn stream(commands: &[String], seed: u64) -> impl Iterator<Item = Value> {
    let (mut rng, mut session) = (fastrand::Rng::with_seed(seed), String::new());
    commands.iter().cycle().enumerate().map(move |(number, command)| {
        let time = Timestamp::now();
        let mut id = || format!("{:012x}-7000-8000-{:016x}", time.as_millisecond(), rng.u64(..));
        if number % SESSION_EVENTS == 0 {
            session = id();
        }
        let id = id();
        // A few commitments are met far more often than the rest.
        let rule = rng.usize(..COMMITMENTS) * rng.usize(..COMMITMENTS) / COMMITMENTS;
        let (commitment, outcome) = (format!("rule-{rule}"), ["block", "ask", "warn"][rule % 3]);
        contradiction(&id, time, &session, &commitment, outcome, &format!("{command:.200}"))
    })
}
