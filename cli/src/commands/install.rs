//! `gatec install` and `gatec uninstall`

use std::io::{self, Write};
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gatec_agent::config::Options;
use gatec_agent::harness::Harness;
use gatec_agent::home::Home;
use gatec_agent::install::{self, Choices, Places, Scope};
use gatec_agent::{doctor, policy};
use gatec_gate::rule::Mode;

use crate::exit::{Exit, Failure, Outcome, warn};
use crate::output;

pub fn scope_parser() -> impl TypedValueParser<Value = Scope> {
    let find = |name: String| Scope::ALL.into_iter().find(|scope| scope.name() == name).ok_or("unknown");
    PossibleValuesParser::new(Scope::ALL.map(Scope::name)).try_map(find)
}

#[derive(clap::Args)]
pub struct Target {
    /// The agent's program
    #[arg(value_parser = super::hook::harness_parser())]
    harness: &'static dyn Harness,
    /// Whose settings to change: yours, this repository's, or the administrator's
    #[arg(long, value_parser = scope_parser(), default_value = "user")]
    scope: Scope,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Add this commitment file or bundle to the stack. If it goes missing, every call is denied
    #[arg(long = "policy", visible_aliases = ["bundle", "commitments"], value_name = "FILE")]
    policies: Vec<PathBuf>,
    /// With `observe`, this scope's policies record what they would do and block nothing
    #[arg(long, value_parser = ["enforce", "observe"])]
    mode: Option<String>,
}

pub fn run(Args { target: Target { harness, scope }, policies, mode }: Args) -> Outcome {
    let places = Places::here()?;
    let policies = policies.iter().map(std::path::absolute).collect::<io::Result<Vec<_>>>()?;
    for path in &policies {
        policy::open(&Home::from_env()?, path).map_err(|error| Failure::new(Exit::BadFile, error))?;
    }
    let mode = mode.map(|mode| if mode == "observe" { Mode::Observe } else { Mode::Enforce });
    list(&install::install(harness, scope, &places, Choices { policies, mode })?)?;
    writeln!(
        output::stdout(),
        "The gate is installed for {}'s new sessions. `gatec doctor` tests it.",
        harness.name()
    )?;
    if let Some(obstacle) = harness.obstacle(&places.site(harness, scope)?)? {
        warn(format_args!("the hook will not run yet: {obstacle}"));
    }
    let options = Options { config: Some(install::config_path(scope, &places)), ..Options::default() };
    match doctor::policies(&options, &places) {
        Err(problem) => warn(format_args!("every call here will be denied: {problem}")),
        Ok(policies) if scope != Scope::Project && is_for_one_repository(&policies) => writeln!(
            output::stdout(),
            "In a folder with no COMMITMENTS.yaml, every call will be denied. \
             `gatec init --scope {}` writes a policy for all folders.",
            scope.name()
        )?,
        Ok(_) => {}
    }
    Ok(Exit::Success)
}

fn is_for_one_repository(policies: &doctor::Policies) -> bool {
    policies.sync.is_none() && matches!(&policies.layers[..], [only] if only.entry.origin == "repository")
}

pub fn uninstall(Target { harness, scope }: Target) -> Outcome {
    list(&install::uninstall(harness, scope, &Places::here()?)?)?;
    writeln!(output::stdout(), "The gate is not in {}'s {} settings.", harness.name(), scope.name())?;
    Ok(Exit::Success)
}

fn list(changed: &[PathBuf]) -> io::Result<()> {
    changed.iter().try_for_each(|path| writeln!(output::stdout(), "changed {}", path.display()))
}

impl From<install::Error> for Failure {
    fn from(error: install::Error) -> Failure {
        use install::Error::{NoHome, NoProject, NoScope};
        let is_usage = matches!(error, NoScope { .. } | NoProject(_) | NoHome(_));
        Failure::new(if is_usage { Exit::Usage } else { Exit::BadFile }, error)
    }
}
