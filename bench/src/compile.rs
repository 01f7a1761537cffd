//! The whole `gatec compile` process, from YAML to a file, against Vectorscan's compile call alone; and
//! the same process after one edit, against itself from cold.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use gatec_gate::bundle::Bundle;

use crate::report::{self, MIB, Target};
use crate::rules::Kind;
use crate::timing::{median, race, seconds};
use crate::vectorscan::Database;
use crate::{Bench, child};

const RECOMPILED: usize = 10_000;
const EDITS: usize = 5;

pub fn bundle(policy: &str) -> Result<Bundle> {
    let compiled = gatec_compiler::compile_text("policy.yaml", policy).map_err(|errors| anyhow!("{errors}"))?;
    Ok(Bundle::from_bytes(compiled.bytes)?)
}

/// Compiles everything, however often it is run.
pub fn command(bench: &Bench, source: &Path, output: &Path) -> Command {
    let mut command = default_command(bench, source, output);
    command.arg("--no-cache");
    command
}

fn default_command(bench: &Bench, source: &Path, output: &Path) -> Command {
    let mut command = bench.command(&bench.args.gatec);
    command.arg("compile").arg(source).arg("-o").arg(output).stderr(Stdio::null());
    command
}

pub fn run(bench: &Bench) -> Result<()> {
    report::heading("Compiling");
    let sizes: Vec<usize> = [1_000, 10_000].into_iter().filter(|&count| bench.includes(count)).collect();
    for kind in [Kind::Regex, Kind::Run, Kind::Path] {
        let mut times = Vec::new();
        for &count in &sizes {
            let (patterns, measure) = (kind.patterns(count, bench.args.seed), kind.measure(count));
            let output = bench.path("compiled.bundle");
            let mut command = default_command(bench, &bench.file("policy.yaml", kind.policy(&patterns))?, &output);
            let mut ours = || {
                forget(bench)?;
                Ok(child::run(&mut command, "")?.0)
            };
            if kind == Kind::Regex {
                let [ours, theirs] =
                    race(Duration::ZERO, [&mut ours, &mut || seconds(|| Database::compile(&patterns))])?;
                report::compare(&measure, ours, "Vectorscan", theirs, Target::Faster(3.0));
                times.push(ours);
            } else {
                let [ours] = race(Duration::ZERO, [&mut ours])?;
                report::alone(&measure, report::time(ours));
                times.push(ours);
            }
            forget(bench)?;
            let memory = child::peak_memory(bench, &command, "")?;
            report::under(&format!("{measure}: memory"), memory, 500.0 * MIB, report::size);
            report::alone(&format!("{measure}: bundle"), report::size(output.metadata()?.len() as f64));
        }
        if let [small, large] = times[..] {
            report::compare(
                &format!("{}: linear", kind.measure(10_000)),
                large,
                "1,000 rules",
                small,
                Target::Within(12.0),
            );
        }
        if bench.includes(RECOMPILED) {
            recompile(bench, kind)?;
        }
    }
    Ok(())
}

/// Removes what earlier compiles have left, so that the next is cold.
fn forget(bench: &Bench) -> Result<()> {
    let folder = bench.path("home/gatec/cache/compiles");
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}

/// Each round edits another rule, so the median is over places in the file. Cold is with `--no-cache`, the quickest.
fn recompile(bench: &Bench, kind: Kind) -> Result<()> {
    let mut patterns = kind.patterns(RECOMPILED + 1, bench.args.seed);
    let spare = patterns.pop().context("no patterns")?;
    let original = kind.policy(&patterns);
    let (source, [warm_output, cold_output]) = (bench.path("policy.yaml"), ["warm", "cold"].map(|it| bench.path(it)));
    let (mut warm, mut cold) = (default_command(bench, &source, &warm_output), command(bench, &source, &cold_output));
    forget(bench)?;
    fs::write(&source, &original)?;
    child::run(&mut warm, "")?;
    let mut rng = fastrand::Rng::with_seed(bench.args.seed);
    for edit in ["changed", "added", "removed"] {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..EDITS {
            let at = rng.usize(..RECOMPILED);
            let item = |pattern: &str| kind.item(at, pattern);
            let instead = match edit {
                "changed" => item(&spare),
                "added" => item(&patterns[at]) + &item(&spare).replacen('\n', "-b\n", 1),
                _ => String::new(),
            };
            let edited = original.replacen(&item(&patterns[at]), &instead, 1);
            ensure!(edited != original, "the edit changed nothing");
            fs::write(&source, edited)?;
            ours.push(child::run(&mut warm, "")?.0);
            theirs.push(child::run(&mut cold, "")?.0);
            ensure!(fs::read(&warm_output)? == fs::read(&cold_output)?, "a recompile gave another bundle");
        }
        let measure = format!("one of {} {edit}", kind.measure(RECOMPILED));
        report::compare(&measure, median(&mut ours), "from cold", median(&mut theirs), Target::Faster(20.0));
    }
    Ok(())
}
