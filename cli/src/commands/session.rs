//! What the commands of the session features share.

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
    pub fn attach(&self) -> Result<Attached, Failure> {
        Attached::find(self.session.as_deref()).map_err(|error| match error {
            scene::Error::Unknown(_) | scene::Error::NoneHere(_) => Failure::new(Exit::Usage, error),
            _ => Failure::new(Exit::BadFile, error),
        })
    }
}
