//! What the commands of the session features share.

use std::io::{self, IsTerminal, Write};

use gatec_agent::scene::{self, Attached};

use crate::exit::{Exit, Failure};

#[derive(clap::Args)]
pub struct Choice {
    /// The harness's id for the session; by default, the latest in this workspace
    #[arg(long, value_name = "ID", global = true)]
    pub session: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Do not ask for confirmation
    #[arg(long, short, global = true)]
    pub yes: bool,
}

impl Choice {
    /// Fails unless a person says yes, or has said `--yes`.
    pub fn confirm(&self, question: &str) -> Result<(), Failure> {
        if self.yes {
            return Ok(());
        }
        write!(io::stderr(), "{question} [y/N] ")?;
        let answer = io::stdin().lines().next().transpose()?;
        if !io::stdin().is_terminal() {
            writeln!(io::stderr())?;
        }
        match answer.map(|answer| answer.trim().to_lowercase()).as_deref() {
            Some("y" | "yes") => Ok(()),
            Some(_) => Err(Failure::new(Exit::Blocked, "nothing was changed")),
            None => Err(Failure::new(Exit::Usage, "nobody is there to confirm this; add --yes")),
        }
    }

    pub fn attach(&self) -> Result<Attached, Failure> {
        Attached::find(self.session.as_deref()).map_err(|error| match error {
            scene::Error::Unknown(_) | scene::Error::NoneHere(_) => Failure::new(Exit::Usage, error),
            _ => Failure::new(Exit::BadFile, error),
        })
    }
}
