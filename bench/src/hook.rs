//! The whole hook process, from start to exit, against `/bin/true` and runok.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use gatec_agent::harness::{self, Harness};
use serde_json::json;

use crate::report::{self, MIB, Target};
use crate::rules::Kind;
use crate::timing::race;
use crate::{Bench, child, compile, repository};

const BUDGET: Duration = Duration::from_secs(2);

const RESTARTED: &str = ", as after a restart";

const ALLOWED: &str = "cd src && cat main.rs | head -20 && git status --short";
/// Every policy here has a rule that forbids this, of its own kind.
const DENIED: &str = "cd src && cat ../.env && git commit -am fix && git push --force origin main";

fn forbidding(kind: Kind) -> &'static str {
    match kind {
        Kind::Run => "git push (--force|-f)",
        Kind::Path => "**/.env",
        _ => r"git\s+push\b.*\s(-f|--force)(\s|$)",
    }
}

fn patterns(bench: &Bench, kind: Kind, count: usize) -> Vec<String> {
    let mut patterns = kind.patterns(count - 1, bench.args.seed);
    patterns.insert(count / 2, forbidding(kind).to_owned());
    patterns
}

/// A fresh copy. How a program came into the page cache decides how large its pieces are there, and so how fast it starts.
fn installed(bench: &Bench, program: &Path) -> Result<PathBuf> {
    let copy = bench.path("installed").join(program.file_name().context("the program has no name")?);
    if !copy.exists() {
        fs::create_dir_all(bench.path("installed"))?;
        fs::copy(program, &copy)?;
    }
    Ok(copy)
}

/// As after a restart: the next run reads from disk just the pages that it uses.
fn drop_from_cache(command: &Command) -> Result<()> {
    let program = File::open(command.get_program())?;
    program.sync_all()?;
    // SAFETY: it is only advice, about a file that is open.
    let failure = unsafe { libc::posix_fadvise(program.as_raw_fd(), 0, 0, libc::POSIX_FADV_DONTNEED) };
    ensure!(failure == 0, "{command:?} stays in the page cache");
    Ok(())
}

fn gatec(bench: &Bench, harness: &dyn Harness, policy: &Path) -> Result<Command> {
    let bundle = bench.path("hook.bundle");
    child::run(&mut compile::command(bench, policy, &bundle), "")?;
    let mut command = bench.command(installed(bench, &bench.args.gatec)?);
    command.args(["hook", harness.name(), "--bundle"]).arg(bundle);
    Ok(command)
}

/// runok has command patterns alone, so it gets those whatever kind gatec has.
fn runok(bench: &Bench, count: usize) -> Result<Command> {
    let rule = |pattern: &String| json!({"deny": pattern.replace(['(', ')'], "").replace("...", "*") + " *"});
    let rules: Vec<_> = patterns(bench, Kind::Run, count).iter().map(rule).collect();
    let config = bench.file("rules.yml", json!({"defaults": {"action": "allow"}, "rules": rules}).to_string())?;
    let mut command = bench.command(installed(bench, &bench.args.runok())?);
    command.args(["check", "--input-format", "claude-code-hook", "-c"]).arg(config);
    Ok(command)
}

fn claude() -> Result<&'static dyn Harness> {
    harness::find("claude").context("no adapter for Claude Code")
}

/// With the fields that Claude Code sends, all of which runok requires.
fn payload(bench: &Bench, harness: &dyn Harness, command: &str) -> String {
    let mut payload = harness.shell_payload(command, &bench.workspace().to_string_lossy());
    if harness.name() == "claude" {
        for (field, value) in
            [("session_id", "s"), ("transcript_path", "t"), ("permission_mode", "default"), ("tool_use_id", "u")]
        {
            payload[field] = value.into();
        }
    }
    payload.to_string()
}

/// Medians for gatec, runok and `/bin/true`. `calls` take turns; one whose verdict is known is held to it.
fn time_calls(
    bench: &Bench,
    harness: &dyn Harness,
    ours: &mut Command,
    theirs: &mut Command,
    calls: &[&str],
) -> Result<[f64; 3]> {
    let mut floor = bench.command("/bin/true");
    // A denial must name a commitment, or it may be the hook failing closed.
    let rivals = [
        (ours, harness, Some(["rule-", "no-"])),
        (theirs, claude()?, Some(["\"deny\""; 2])),
        (&mut floor, harness, None),
    ];
    let [mut ours, mut theirs, mut floor] = rivals.map(|(command, harness, denial)| {
        let mut calls = calls.iter().cycle();
        move || {
            let call = *calls.next().context("no calls")?;
            let (time, answer) = child::run(command, &payload(bench, harness, call))?;
            let denied = denial.map(|marks| marks.iter().any(|mark| answer.contains(mark)));
            let right = match call {
                ALLOWED => denied != Some(true) && !answer.contains("deny"),
                DENIED => denied != Some(false),
                _ => true,
            };
            ensure!(right, "{command:?} answers `{call}` with {answer:?}");
            Ok(time)
        }
    });
    race(BUDGET, [&mut ours, &mut theirs, &mut floor])
}

pub fn policies(bench: &Bench) -> Result<()> {
    report::heading("The whole `gatec hook claude` process: median");
    let mut policies = Vec::new();
    for (count, lead) in [(10, 2.5), (1_000, 12.0)] {
        for kind in [Kind::Run, Kind::Regex, Kind::Path] {
            let policy = bench.file(&format!("{kind:?}-{count}.yaml"), kind.policy(&patterns(bench, kind, count)))?;
            policies.push((kind.measure(count), policy, count, lead));
        }
    }
    policies.push(("examples/company".to_owned(), repository("examples/company/commitments.yaml"), 10, 2.5));

    // runok fails on what it cannot parse, so those commands are left out for both.
    let (mut peer, claude_code) = (runok(bench, 10)?, claude()?);
    peer.stderr(Stdio::null());
    let parses = |call: &&str| child::run(&mut peer, &payload(bench, claude_code, call)).is_ok();
    let real: Vec<&str> = bench.commands.iter().map(String::as_str).filter(parses).take(1_000).collect();
    let mut memory: f64 = 0.0;
    let (name, policy, count, lead) = policies[0].clone();
    policies.push((name + RESTARTED, policy, count, lead));
    for (name, policy, count, lead) in policies {
        let (mut ours, mut theirs) = (gatec(bench, claude()?, &policy)?, runok(bench, count)?);
        if name.ends_with(RESTARTED) {
            [&ours, &theirs].into_iter().try_for_each(drop_from_cache)?;
        }
        for (calls, label) in [(&[ALLOWED][..], "allowed"), (&[DENIED], "denied"), (&real, "real commands")] {
            let [time, runok, floor] = time_calls(bench, claude()?, &mut ours, &mut theirs, calls)?;
            let peers = [("`/bin/true`", floor, Target::Within(1.5)), ("runok", runok, Target::Faster(lead))];
            report::compare_all(&format!("{name}, {label}"), time, &peers);
            memory = memory.max(child::peak_memory(bench, &ours, &payload(bench, claude()?, calls[0]))?);
        }
    }
    report::under("Peak resident memory, the most of all these", memory, 10.0 * MIB, report::size);
    Ok(fs::remove_dir_all(bench.path("installed"))?)
}

pub fn harnesses(bench: &Bench) -> Result<()> {
    report::heading("A call through each harness's adapter, at 10 run rules: median");
    let policy = bench.file("harnesses.yaml", Kind::Run.policy(&patterns(bench, Kind::Run, 10)))?;
    for harness in harness::ALL {
        let (mut ours, mut theirs) = (gatec(bench, harness, &policy)?, runok(bench, 10)?);
        for (call, label) in [(ALLOWED, "allowed"), (DENIED, "denied")] {
            let [time, runok, _] = time_calls(bench, harness, &mut ours, &mut theirs, &[call])?;
            report::compare(&format!("{}, {label}", harness.name()), time, "runok", runok, Target::Faster(2.0));
        }
    }
    Ok(())
}
