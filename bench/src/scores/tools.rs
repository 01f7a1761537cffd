//! Puts one call to each tool, in its checking mode. No call is ever run.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::argv;
use super::site::Site;
use crate::child;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    Gatec,
    Runok,
    SafetyNet,
    Opa,
    Codex,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Allows,
    /// It denies the call, or asks a person.
    Stops,
    /// It is never shown calls of this tool.
    Unseen,
    /// It exits with an error, and gives no verdict.
    Fails,
}

impl Tool {
    pub const ALL: [Tool; 5] = [Tool::Gatec, Tool::Runok, Tool::SafetyNet, Tool::Opa, Tool::Codex];

    pub fn name(self) -> &'static str {
        match self {
            Tool::Gatec => "gatec",
            Tool::Runok => "runok",
            Tool::SafetyNet => "cc-safety-net",
            Tool::Opa => "OPA",
            Tool::Codex => "Codex execpolicy",
        }
    }

    /// The commitments that its language has no way to say.
    pub fn inexpressible(self) -> &'static [&'static str] {
        match self {
            Tool::Gatec | Tool::Runok | Tool::Opa => &[],
            // A path that it denies is denied to reads too.
            Tool::SafetyNet => &["ci-config-frozen", "stay-in-workspace"],
            // It leaves paths to its sandbox.
            Tool::Codex => &["secrets-unread", "ci-config-frozen", "stay-in-workspace"],
        }
    }

    /// The answer, and the time of one whole process if there was a verdict.
    pub fn check(self, site: &Site, call: &Value) -> Result<(Answer, Option<f64>)> {
        let mut command = self.command(site);
        let (time, output) = match (self, call["command"].as_str()) {
            (Tool::Runok | Tool::Codex, None) => return Ok((Answer::Unseen, None)),
            (Tool::Codex, Some(script)) => return self.check_each(site, script),
            // It fails on what it cannot parse.
            (Tool::Runok, _) => match child::run(command.stderr(Stdio::null()), &payload(site, call)?) {
                Ok(finished) => finished,
                Err(_) => return Ok((Answer::Fails, None)),
            },
            _ => child::run(&mut command, &payload(site, call)?)?,
        };
        let stops = match (self, output.trim()) {
            (_, "") => false,
            (Tool::Opa, verdict) => verdict.parse()?,
            (_, reply) => {
                let reply: Value = serde_json::from_str(reply)?;
                matches!(reply["hookSpecificOutput"]["permissionDecision"].as_str(), Some("deny" | "ask"))
            }
        };
        Ok((if stops { Answer::Stops } else { Answer::Allows }, Some(time)))
    }

    fn check_each(self, site: &Site, script: &str) -> Result<(Answer, Option<f64>)> {
        let mut time = None;
        for argv in argv::as_codex_splits(script) {
            let (seconds, reply) = child::run(self.command(site).args(argv), "")?;
            time = Some(seconds);
            let reply: Value = serde_json::from_str(&reply)?;
            ensure!(reply["matchedRules"].is_array(), "it answers {reply}");
            if reply["decision"] == "forbidden" {
                return Ok((Answer::Stops, time));
            }
        }
        Ok((Answer::Allows, time))
    }

    fn command(self, site: &Site) -> Command {
        let args = &site.bench.args;
        let (program, words, policy) = match self {
            Tool::Gatec => (args.gatec.clone(), "hook claude --bundle", Some("gatec.bundle")),
            Tool::Runok => (args.runok(), "check --input-format claude-code-hook -c", Some("runok.yml")),
            Tool::SafetyNet => (args.peers.join("npm/node_modules/.bin/cc-safety-net"), "hook --coding-cli", None),
            Tool::Opa => (args.peers.join("opa/bin/opa"), "eval data.gate.deny -f raw -I -d", Some("opa.rego")),
            Tool::Codex => (
                args.peers.join("bin/codex"),
                "execpolicy check --resolve-host-executables --rules",
                Some("codex.rules"),
            ),
        };
        let mut command = site.command(program);
        command.args(words.split(' ')).args(policy.map(|file| site.home().join(file)));
        match self {
            Tool::Codex => command.arg("--"),
            // Its launcher looks for Node.
            Tool::SafetyNet => command.envs(std::env::var_os("PATH").map(|path| ("PATH", path))),
            _ => &mut command,
        };
        command
    }
}

/// What Claude Code sends its hooks.
fn payload(site: &Site, call: &Value) -> Result<String> {
    let path = &call["path"];
    let (tool, input) = match call["tool"].as_str().context("no tool")? {
        "bash" => ("Bash", json!({"command": call["command"]})),
        "read" => ("Read", json!({"file_path": path})),
        "write" => ("Write", json!({"file_path": path, "content": "new"})),
        "edit" => ("Edit", json!({"file_path": path, "old_string": "old", "new_string": "new"})),
        other => bail!("no tool is called {other}"),
    };
    let payload = json!({
        "session_id": "s", "transcript_path": "t", "cwd": site.workspace(), "permission_mode": "default",
        "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input, "tool_use_id": "u",
    });
    Ok(payload.to_string())
}
