//! `gatec replay` against `gatec check --batch`, as whole processes on the same calls.

use std::fs::File;
use std::process::Stdio;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::report::{self, Target};
use crate::rules::Kind;
use crate::timing::seconds;
use crate::{Bench, child};

const CALLS: usize = 100_000;
const FEW_CALLS: usize = 10_000;

pub fn run(bench: &Bench) -> Result<()> {
    report::heading("Replay: real commands, repeated, under 1,000 run rules");
    // With path rules, both would spend nearly all their time listing the same folders.
    let policy = bench.file("replay.yaml", Kind::Run.policy(&Kind::Run.patterns(1_000, bench.args.seed)))?;
    let gatec = |subcommand: &str| {
        let mut command = bench.command(&bench.args.gatec);
        command.args([subcommand, "--commitments"]).arg(&policy);
        command
    };
    let write = |count: usize| {
        let line = |command| format!("{}\n", json!({"tool": "bash", "command": command}));
        bench.file(&format!("{count}.jsonl"), String::from_iter(bench.commands.iter().cycle().take(count).map(line)))
    };
    let (few, many) = (write(FEW_CALLS)?, write(CALLS)?);
    let time = |subcommand: &str, from_stdin: &str| {
        let mut command = gatec(subcommand);
        command.arg(from_stdin).stdin(File::open(&many)?).stdout(Stdio::null());
        seconds(|| {
            ensure!(command.status()?.success(), "{command:?} failed");
            Ok(())
        })
    };
    let [ours, theirs] = [time("replay", "-")?, time("check", "--batch")?];
    report::compare(&format!("{} calls", report::count(CALLS)), ours, "check --batch", theirs, Target::Within(2.0));
    for (count, calls) in [(FEW_CALLS, &few), (CALLS, &many)] {
        let peak = child::peak_memory(bench, gatec("replay").arg(calls), "")?;
        report::alone(&format!("Peak memory, {} calls", report::count(count)), report::size(peak));
    }
    Ok(())
}
