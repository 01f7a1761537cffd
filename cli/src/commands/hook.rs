//! `gatec hook` and `gatec serve`

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gatec_agent::config::Options;
use gatec_agent::harness::{self, Harness};
use gatec_agent::hook::{self, Hook};

use crate::exit::{Exit, Failure, Outcome};

pub fn harness_parser() -> impl TypedValueParser<Value = &'static dyn Harness> {
    PossibleValuesParser::new(harness::ALL.map(Harness::name)).try_map(|name| harness::find(&name).ok_or("unknown"))
}

#[derive(clap::Args)]
pub struct Args {
    /// Whose protocol to speak
    #[arg(value_parser = harness_parser())]
    harness: &'static dyn Harness,
    #[command(flatten)]
    policy: PolicyArgs,
}

#[derive(clap::Args)]
pub struct ServeArgs {
    /// Whose protocol to speak
    #[arg(value_parser = harness_parser(), default_value = "dsh")]
    harness: &'static dyn Harness,
    #[command(flatten)]
    policy: PolicyArgs,
}

#[derive(clap::Args)]
pub struct PolicyArgs {
    /// Use this bundle in place of the installed, synced and repository policies
    #[arg(long = "bundle", value_name = "FILE")]
    bundles: Vec<PathBuf>,
    /// Use this commitment file as well
    #[arg(long, value_name = "FILE")]
    commitments: Vec<PathBuf>,
    /// Take settings from this file, and ignore GATEC_* variables
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl PolicyArgs {
    pub fn options(self) -> Options {
        Options { config: self.config, bundles: self.bundles, commitments: self.commitments }
    }

    fn hook(self, harness: &'static dyn Harness) -> Hook {
        // A command line that clap has read is prepared for already.
        Hook { harness, options: self.options(), before_network: || () }
    }
}

/// The usual spelling of a hook's command line, read without building clap's tables. Any other is left to clap.
pub fn from_plain_arguments(arguments: impl Iterator<Item = OsString>) -> Option<Hook> {
    let mut words = arguments.skip(1);
    words.next().filter(|subcommand| subcommand == "hook")?;
    let mut hook = Hook {
        harness: harness::find(words.next()?.to_str()?)?,
        options: Options::default(),
        before_network: crate::start::prepare,
    };
    while let Some(option) = words.next() {
        let path = PathBuf::from(words.next().filter(|value| !value.as_encoded_bytes().starts_with(b"-"))?);
        match option.to_str()? {
            "--bundle" => hook.options.bundles.push(path),
            "--commitments" => hook.options.commitments.push(path),
            "--config" if hook.options.config.is_none() => hook.options.config = Some(path),
            _ => return None,
        }
    }
    Some(hook)
}

pub fn run(args: Args) -> Outcome {
    answer(&args.policy.hook(args.harness))
}

pub fn answer(hook: &Hook) -> Outcome {
    // Harnesses take this status, with a reason, for a denial.
    hook::answer_once(hook).map_err(|error| Failure::new(Exit::Usage, format_args!("cannot answer: {error}")))?;
    Ok(Exit::Success)
}

pub fn serve(args: ServeArgs) -> Outcome {
    hook::serve(&args.policy.hook(args.harness))?;
    Ok(Exit::Success)
}
