//! `gatec pod`: what the containers that injection adds run.

use gatec_agent::home::Home;
use gatec_agent::install::pod;
use gatec_agent::sidecar::{Request, Response};
use gatec_fleet::inject::layout::ORDER_VARIABLE;

use crate::exit::{Exit, Failure, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fill the pod's volumes with this program, its configuration and each harness's managed settings
    Install {
        #[arg(long, value_name = "JSON", env = ORDER_VARIABLE, hide_env_values = true)]
        order: String,
    },
    /// Succeed if the sidecar has put a policy in force
    Ready,
}

pub fn run(command: Command) -> Outcome {
    match command {
        Command::Install { order } => {
            let order = serde_json::from_str(&order).map_err(|error| Failure::new(Exit::Usage, error))?;
            pod::furnish(order).map_err(|error| Failure::new(Exit::BadFile, error))?;
        }
        Command::Ready => {
            let home = Home::from_env()?;
            let sidecar = home.sidecar().ok_or_else(|| Failure::new(Exit::Usage, "this is no injected pod"))?;
            if let Response::Busy(reason) | Response::Refused(reason) = sidecar.ask(&Request::Ready)? {
                return Err(Failure::new(Exit::Blocked, reason));
            }
        }
    }
    Ok(Exit::Success)
}
