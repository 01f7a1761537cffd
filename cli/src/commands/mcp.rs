//! `gatec mcp`

use gatec_agent::mcp::Server;

use super::hook::PolicyArgs;
use crate::exit::{Exit, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Serve this session; by default, each call goes to the session whose hook saw it, else to the latest here
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    #[command(flatten)]
    policy: PolicyArgs,
}

pub fn run(args: Args) -> Outcome {
    Server { session: args.session, options: args.policy.options() }.run()?;
    Ok(Exit::Success)
}
