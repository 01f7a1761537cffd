//! What each session feature adds to a call, and the evidence gate's look-ups as a session grows.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::report::{self, Target};
use crate::timing::{race, seconds};
use crate::{Bench, child, compile};

const BUDGET: Duration = Duration::from_secs(2);
const RULES: &str = "commitments: [{id: no-force, statement: Never., match: {run: git push -f}}]";

/// `gatec SUBCOMMAND claude` under a policy with these keys.
fn gatec(bench: &Bench, subcommand: &str, name: &str, keys: &str) -> Result<Command> {
    let (policy, bundle) =
        (bench.file("features.yaml", format!("{RULES}\n{keys}"))?, bench.path(&format!("{name}.bundle")));
    child::run(&mut compile::command(bench, &policy, &bundle), "")?;
    let mut command = bench.command(&bench.args.gatec);
    command.args([subcommand, "claude", "--bundle"]).arg(bundle);
    // Never asked: no audit falls due.
    command.env("GATEC_AUDIT_URL", "http://127.0.0.1:9").env("GATEC_AUDIT_MODEL", "none");
    Ok(command)
}

fn payload(bench: &Bench, session: &str, event: &str, command: &str, output: &str) -> String {
    let payload = json!({
        "session_id": session, "hook_event_name": event, "cwd": bench.workspace(), "tool_use_id": "u",
        "tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": output},
    });
    payload.to_string()
}

pub fn run(bench: &Bench) -> Result<()> {
    report::heading("A read-only call and its result of 2 KB, as two hook processes: median");
    let output = String::from_iter(bench.commands.iter().flat_map(|command| command.chars()).take(2_000));
    let call = |hook: &mut Command, session: &str| {
        let [before, after] = ["PreToolUse", "PostToolUse"]
            .map(|event| child::run(hook, &payload(bench, session, event, "cat src/main.rs", &output)));
        let (before, after) = (before?, after?);
        ensure!(before.1.is_empty() && after.1.is_empty(), "{hook:?} answers {}{}", before.1, after.1);
        Ok(before.0 + after.0)
    };
    let mut plain = gatec(bench, "hook", "plain", "")?;
    for (name, settings) in
        [("checkpoints", ""), ("evidence", ""), ("skills", ""), ("audit", "firstAfterSeconds: 9999")]
    {
        let mut hook = gatec(bench, "hook", name, &format!("{name}: {{enabled: true, {settings}}}"))?;
        let [with, without] = race(BUDGET, [&mut || call(&mut hook, name), &mut || call(&mut plain, "plain")])?;
        println!(
            "| `{name}` | {} | all off {} | adds {} | |",
            report::time(with),
            report::time(without),
            report::time(with - without)
        );
    }
    look_ups(bench)
}

struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
}

impl Client {
    /// Of a session that has made `calls` calls.
    fn after(bench: &Bench, calls: usize) -> Result<Client> {
        let session = format!("after-{calls}");
        let line =
            |n| payload(bench, &session, "PostToolUse", &format!("make target{n}"), &format!("{n} passed")) + "\n";
        let results = bench.file("results.jsonl", String::from_iter((0..calls).map(line)))?;
        // With a home of its own, so that neither session is the other's neighbour.
        let home = bench.path(&session);
        let mut serve = gatec(bench, "serve", "look-ups", "evidence: {enabled: true}")?;
        serve.env("GATEC_HOME", &home).stdin(std::fs::File::open(results)?).stdout(Stdio::null());
        ensure!(serve.status()?.success(), "{serve:?} failed");
        let mut mcp = bench.command(&bench.args.gatec);
        mcp.args(["mcp", "--session", &session]).env("GATEC_HOME", home).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = mcp.spawn()?;
        let mut client = Client { answers: BufReader::new(server.stdout.take().context("no output")?), server };
        let info = json!({"name": "bench", "version": "0"});
        client.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info}))?;
        Ok(client)
    }

    fn ask(&mut self, method: &str, params: Value) -> Result<Value> {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        self.server.stdin.as_ref().context("no input")?.write_all(format!("{request}\n").as_bytes())?;
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        Ok(line.parse()?)
    }

    fn time_claim(&mut self, target: usize, verdict: &str) -> Result<f64> {
        let evidence = format!("I ran `make target{target}` in the workspace, and it ended well");
        let claim = json!({"claim": "The target builds", "basis": "tested", "evidence": evidence});
        seconds(|| {
            let answer = self.ask("tools/call", json!({"name": "evidence_gate", "arguments": claim}))?;
            ensure!(answer["result"]["structuredContent"]["verdict"] == verdict, "{answer}");
            Ok(())
        })
    }
}

fn look_ups(bench: &Bench) -> Result<()> {
    report::heading("An `evidence_gate` call through `gatec mcp`: median");
    let calls = if bench.args.quick { 10_000 } else { 100_000 };
    let (mut long, mut short) = (Client::after(bench, calls)?, Client::after(bench, 1_000)?);
    for (label, beyond, verdict) in [("any earlier call", 0, "verified"), ("no call", calls, "unverified")] {
        let [ours, theirs] = race(
            BUDGET,
            [&mut || long.time_claim(beyond + fastrand::usize(..calls), verdict), &mut || {
                short.time_claim(beyond + fastrand::usize(..1_000), verdict)
            }],
        )?;
        report::compare(
            &format!("{} calls, citing {label}", report::count(calls)),
            ours,
            "1,000 calls",
            theirs,
            Target::Within(2.0),
        );
    }
    for mut client in [long, short] {
        client.server.wait()?;
    }
    Ok(())
}
