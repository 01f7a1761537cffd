//! `gatec approve`

use std::io::Write;

use gatec_agent::approval::{self, LIFETIME};
use gatec_agent::home::Home;
use gatec_agent::printable::{line, lines};

use crate::exit::{Exit, Failure, Outcome};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// The code in the denial
    code: String,
    /// Why the call is right; it is recorded with the approval
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    reason: String,
}

pub fn run(args: Args) -> Outcome {
    let grant = |home: &Home| approval::grant(home, &args.code, &super::person(), &args.reason);
    let home = Home::from_env()?;
    let granted = home.others_installed().fold(grant(&home), |granted, other| match granted {
        Err(approval::Error::Unknown(_)) => grant(&other),
        settled => settled,
    });
    let ticket = granted.map_err(|error| match error {
        approval::Error::Unknown(_) => Failure::new(Exit::Blocked, error),
        approval::Error::Io(_) => Failure::new(Exit::Internal, error),
    })?;
    let mut out = output::stdout();
    writeln!(out, "Approved once, within {} minutes. Tell the agent to try again.", LIFETIME.as_mins())?;
    writeln!(out, "  call:    {}", lines(&ticket.call).replace('\n', "\n           "))?;
    writeln!(out, "  in:      {}", line(&ticket.cwd))?;
    writeln!(out, "  despite: {}", line(&ticket.commitment_ids.join(", ")))?;
    Ok(Exit::Success)
}
