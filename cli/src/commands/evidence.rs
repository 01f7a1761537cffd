//! `gatec evidence`

use std::io::{self, Write};

use gatec_agent::evidence::{self, Error, Status};
use gatec_agent::printable::{json_line, line};
use gatec_gate::features::EvidenceMode;
use gatec_session::evidence::Entry;

use super::count;
use super::session::Choice;
use crate::exit::{Exit, Failure, Outcome};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    choice: Choice,
}

#[derive(clap::Subcommand, PartialEq)]
enum Command {
    /// Check the session's claims again
    On,
    /// Stop checking the session's claims, unless a policy requires it
    Off,
    /// Say whether claims are checked, and how many passed
    Status,
    /// List the latest claims, and those that are still unverified
    Report,
}

pub fn run(Args { command, choice }: Args) -> Outcome {
    let attached = choice.attach()?;
    let failure =
        |error| Failure::new(if matches!(error, Error::Io(_)) { Exit::Internal } else { Exit::Blocked }, error);
    if matches!(command, Command::On | Command::Off) {
        evidence::switch(attached.scene(), command == Command::On).map_err(failure)?;
    }
    let status = evidence::status(attached.scene()).map_err(failure)?;
    let mut out = output::stdout();
    if choice.json {
        json_line(&mut out, &status)?;
        return Ok(Exit::Success);
    }
    summarise(&mut out, &status)?;
    if command == Command::Report {
        list(&mut out, "Latest claims", status.ledger.recent.iter())?;
        list(&mut out, "Still unverified", status.pending.iter())?;
    }
    Ok(Exit::Success)
}

fn summarise(out: &mut impl Write, Status { enabled, required, mode, ledger, .. }: &Status) -> io::Result<()> {
    let enforced = if *enabled && *mode == EvidenceMode::Enforce { ", enforced" } else { "" };
    let required = if *required { ", required by policy" } else { "" };
    writeln!(out, "The evidence gate is {}{enforced}{required}.", if *enabled { "on" } else { "off" })?;
    writeln!(
        out,
        "{}: {} verified ({} after a block, {} only by a path's existence), {} referenced, {} unverified, {} invalid.",
        count(ledger.seq, "claim"),
        ledger.verified,
        ledger.converted,
        ledger.charity,
        ledger.referenced,
        ledger.unverified,
        ledger.invalid
    )
}

fn list<'a>(out: &mut impl Write, title: &str, entries: impl Iterator<Item = &'a Entry>) -> io::Result<()> {
    for (at, entry) in entries.enumerate() {
        if at == 0 {
            writeln!(out, "\n{title}")?;
        }
        writeln!(out, "{:>4}  {:<10}  {}", entry.seq, entry.verdict.name(), line(&entry.claim))?;
        writeln!(out, "{:18}{}: {}", "", line(&entry.basis), line(&entry.reason))?;
    }
    Ok(())
}
