//! gatec beside its peers. `bench/run` builds and installs what this needs, and starts it.

mod checkpoints;
mod child;
mod cold;
mod collector;
mod commands;
mod compile;
mod decide;
mod diff;
mod engines;
mod features;
mod fleet;
mod hook;
mod judge;
mod matching;
mod replay;
mod report;
mod rules;
mod scores;
mod skills;
mod timing;
mod vectorscan;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use tempfile::TempDir;

#[derive(Parser)]
#[command(bin_name = "bench/run")]
struct Args {
    /// Real commands: JSON lines with a `command` each
    commands: PathBuf,
    /// What to measure; by default, all
    sections: Vec<Section>,
    /// Another seed gives other rules
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Leave out the policies of 10,000 rules, which take Vectorscan long to compile
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    collector: collector::Sizes,
    #[arg(long, hide = true)]
    gatec: PathBuf,
    #[arg(long, hide = true)]
    engines: PathBuf,
    /// Where `bench/run` has installed the peers
    #[arg(long, hide = true)]
    peers: PathBuf,
}

impl Args {
    fn runok(&self) -> PathBuf {
        self.peers.join("bin/runok")
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Section {
    /// The whole hook process
    Hook,
    /// The hook through each harness's adapter
    Harnesses,
    /// Parse, effects and match
    Decide,
    /// A whole decision, against Cedar and Regorus
    Engines,
    /// Misses, wrong blocks and time of gatec and of four peers
    Scores,
    /// Regexes on commands
    Match,
    /// Regexes on long texts
    Long,
    /// The first answer from a bundle
    Cold,
    /// Time and memory to compile
    Compile,
    /// Model calls in a session, and the time that the judge adds
    Judge,
    /// What each session feature adds to a call, and evidence look-ups
    Features,
    /// Ranking the other skills when the model picks one
    Skills,
    /// One changed rule, against one compile
    Diff,
    /// Replay, against `check --batch`
    Replay,
    /// Each command, on a usual input and on ten times that
    Commands,
    /// The hook with a checkpoint, against Git's plumbing
    Checkpoints,
    /// A change to 1,000 agents, and what 10,000 cost. Only when named, since it starts a cluster, as root
    Fleet,
    /// Durable ingest, and queries on a full store. Only when named, as `fleet`; it also needs PostgreSQL
    Collector,
}

pub struct Bench {
    args: Args,
    commands: Vec<String>,
    scratch: TempDir,
}

impl Bench {
    fn includes(&self, rules: usize) -> bool {
        rules <= 1_000 || !self.args.quick
    }

    /// Up to `count` of the real commands, evenly spaced.
    fn sample(&self, count: usize) -> impl Iterator<Item = &str> {
        self.commands.iter().step_by((self.commands.len() / count).max(1)).take(count).map(String::as_str)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Writes a scratch file. It is a new file each time, since an old one may be mapped.
    fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<PathBuf> {
        let file = tempfile::NamedTempFile::new_in(self.scratch.path())?;
        std::fs::write(&file, contents)?;
        file.persist(self.path(name))?;
        Ok(self.path(name))
    }

    /// A Git repository, in which the calls are judged. None is ever run.
    fn workspace(&self) -> PathBuf {
        self.path("workspace")
    }

    /// A process with a scratch home and nothing of our environment.
    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", "/usr/bin:/bin").current_dir(self.workspace());
        command.env("HOME", self.path("home")).env("GATEC_HOME", self.path("home/gatec"));
        command
    }
}

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn main() -> Result<()> {
    if let Some(outcome) = child::run_if_asked() {
        return outcome;
    }
    let args = Args::parse();
    let commands = read_commands(&args.commands).with_context(|| format!("reading {}", args.commands.display()))?;
    let bench = Bench { args, commands, scratch: tempfile::tempdir()? };
    for folder in ["home", "workspace/src"] {
        std::fs::create_dir_all(bench.path(folder))?;
    }
    bench.file("workspace/src/main.rs", "fn main() {}\n")?;
    ensure!(bench.command("git").args(["init", "--quiet", "--initial-branch=work"]).status()?.success(), "git init");

    let sections = if bench.args.sections.is_empty() { Section::value_variants() } else { &bench.args.sections };
    sections.iter().try_for_each(|section| match section {
        Section::Hook => hook::policies(&bench),
        Section::Harnesses => hook::harnesses(&bench),
        Section::Decide => decide::run(&bench),
        Section::Engines => engines::run(&bench),
        Section::Scores => scores::run(&bench),
        Section::Match => matching::commands(&bench),
        Section::Long => matching::long(&bench),
        Section::Cold => cold::run(&bench),
        Section::Compile => compile::run(&bench),
        Section::Judge => judge::run(&bench),
        Section::Features => features::run(&bench),
        Section::Skills => skills::run(&bench),
        Section::Diff => diff::run(&bench),
        Section::Replay => replay::run(&bench),
        Section::Commands => commands::run(&bench),
        Section::Checkpoints => checkpoints::run(&bench),
        Section::Fleet | Section::Collector if bench.args.sections.is_empty() => Ok(()),
        Section::Fleet => fleet::run(&bench),
        Section::Collector => collector::run(&bench),
    })
}

fn read_commands(path: &Path) -> Result<Vec<String>> {
    let command = |line: &str| {
        let call: serde_json::Value = serde_json::from_str(line)?;
        Ok(call["command"].as_str().context("a line has no `command`")?.to_owned())
    };
    let commands: Vec<_> = std::fs::read_to_string(path)?.lines().map(command).collect::<Result<_>>()?;
    ensure!(!commands.is_empty(), "it holds no command");
    Ok(commands)
}
