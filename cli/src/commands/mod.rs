//! One module a subcommand. Each has its `Args` and a `run`.

mod approve;
mod audit;
mod check;
mod checkpoint;
mod compile;
mod diff;
mod doctor;
mod emit;
mod events;
mod evidence;
mod exception;
mod fleet;
pub mod hook;
mod import;
mod init;
mod inject;
mod install;
mod judge;
mod mcp;
mod pod;
mod replay;
mod session;
mod signing;
mod sync;
mod test;

use std::path::PathBuf;

use gatec_agent::home::{Home, NoHome};
use gatec_agent::install::Places;
use gatec_agent::policy;

use crate::exit::{Exit, Failure, Outcome, until_unread, warn};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write a first commitment file from the built-in packs
    Init(init::Args),
    /// Turn a harness's own deny and ask rules into commitments
    Import(import::Args),
    /// Check commitment files and compile them into a bundle
    Compile(compile::Args),
    /// Show what a change of policy makes weaker or stricter, with a call that proves it
    Diff(diff::Args),
    /// Give the verdict on a tool call, without running it
    Check(check::Args),
    /// Run the examples in commitment files, and report their coverage
    Test(test::Args),
    /// Run recorded calls against a candidate policy, and show which verdicts flip
    Replay(replay::Args),
    /// Make a key pair for signing bundles
    Keygen(signing::KeygenArgs),
    /// Check that a bundle is intact, and signed by a key that you trust
    Verify(signing::VerifyArgs),
    /// Show a bundle's digest, commit, signatures and commitments
    Inspect(signing::InspectArgs),
    /// Make a harness put every tool call through the gate
    Install(install::Args),
    /// Take the gate out of a harness's settings
    Uninstall(install::Target),
    /// Prove that the gate is live, and show the policies in force
    Doctor(doctor::Args),
    /// Try the model that decides semantic commitments
    #[command(subcommand)]
    Judge(judge::Command),
    /// Let one denied call through, once
    Approve(approve::Args),
    /// List a session's checkpoints, or go back to one
    Checkpoint(checkpoint::Args),
    /// Switch a session's evidence gate, and read its ledger
    Evidence(evidence::Args),
    /// See what the independent reviewer has found, and decide what follows
    Audit(audit::Args),
    /// List what the gate has recorded
    Events(events::Args),
    /// Show which agents run which policy, and which are stale
    Fleet(fleet::Args),
    /// Print a CommitmentException, which excuses a commitment for a while
    Exception(exception::Args),
    /// Receive the policy from a controller, and ship events to it
    Sync(sync::Args),
    /// Add the gate to the pods in Kubernetes manifests
    Inject(inject::Args),
    /// What an injected pod runs
    #[command(subcommand, hide = true)]
    Pod(pod::Command),
    /// Answer one of a harness's events, from standard input
    Hook(hook::Args),
    /// Answer a plugin's events, one JSON line each, until the input ends
    Serve(hook::ServeArgs),
    /// Serve the evidence gate and the Git tools over MCP, on standard input and output
    Mcp(mcp::Args),
    /// Print a script that completes these commands in a shell
    Completions {
        /// The shell that will load the script
        shell: clap_complete::Shell,
    },
}

/// The folder for state, with a warning if an installed hook uses another.
fn home() -> Result<Home, NoHome> {
    let home = Home::from_env()?;
    for other in home.others_installed() {
        let (ours, theirs) = (home.root().display(), other.root().display());
        warn(format_args!("an installed hook keeps its state in {theirs}, not in {ours}; set GATEC_HOME to use that"));
    }
    Ok(home)
}

/// For a command that was given no file.
fn own_policy() -> Result<PathBuf, Failure> {
    let none = || Failure::new(Exit::Usage, "this workspace has no COMMITMENTS.yaml; name a file, or run `gatec init`");
    policy::file_in(&Places::here()?.project).ok_or_else(none)
}

/// Who runs this command, for the record.
fn person() -> String {
    ["SUDO_USER", "USER", "LOGNAME"].into_iter().find_map(|name| std::env::var(name).ok()).unwrap_or("unknown".into())
}

/// `1 call`, `2 calls`.
fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl Command {
    pub fn run(self) -> Outcome {
        match self {
            Command::Init(args) => init::run(args),
            Command::Compile(args) => compile::run(args),
            Command::Diff(args) => diff::run(args),
            Command::Check(args) => check::run(args),
            Command::Import(args) => import::run(args),
            Command::Test(args) => test::run(args),
            Command::Replay(args) => replay::run(args),
            Command::Keygen(args) => signing::keygen(args),
            Command::Verify(args) => signing::verify(args),
            Command::Inspect(args) => signing::inspect(args),
            Command::Install(args) => install::run(args),
            Command::Uninstall(target) => install::uninstall(target),
            Command::Doctor(args) => doctor::run(args),
            Command::Judge(command) => judge::run(command),
            Command::Approve(args) => approve::run(args),
            Command::Checkpoint(args) => checkpoint::run(args),
            Command::Evidence(args) => evidence::run(args),
            Command::Completions { shell } => crate::help::completions(shell),
            Command::Mcp(args) => mcp::run(args),
            Command::Audit(args) => audit::run(args),
            Command::Events(args) => until_unread(events::run(args)),
            Command::Fleet(args) => fleet::run(args),
            Command::Exception(args) => exception::run(args),
            Command::Sync(args) => sync::run(args),
            Command::Inject(args) => inject::run(args),
            Command::Pod(command) => pod::run(command),
            Command::Hook(args) => hook::run(args),
            Command::Serve(args) => hook::serve(args),
        }
    }
}
