//! `gatec doctor`

use std::io::{self, Write};

use gatec_agent::audit;
use gatec_agent::config::Options;
use gatec_agent::doctor::{self, Health, Policies};
use gatec_agent::harness::{self, Harness};
use gatec_agent::install::{self, Places, Scope};
use gatec_agent::judge;
use gatec_agent::printable::{line, lines};
use gatec_fleet::agents::rounded;
use gatec_gate::rule::{FailMode, Mode};
use gatec_session::model::{Api, Client, Environment};

use crate::exit::{Exit, Outcome};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// Test only this harness
    #[arg(value_parser = super::hook::harness_parser())]
    harness: Option<&'static dyn Harness>,
}

pub fn run(args: Args) -> Outcome {
    let places = Places::here()?;
    let mut out = output::stdout();
    let config = [Scope::User, Scope::Managed].map(|scope| install::config_path(scope, &places));
    let options = Options { config: config.into_iter().find(|path| path.exists()), ..Options::default() };
    writeln!(out, "Policies in {}", lines(&places.project.to_string_lossy()))?;
    let policies = doctor::policies(&options, &places);
    match &policies {
        Ok(policies) => print_policies(&mut out, policies)?,
        Err(problem) => writeln!(out, "  BROKEN: {}", lines(problem))?,
    }

    let has_sound_judge = policies.as_ref().map_or(Ok(true), |policies| print_judge(&mut out, &options, policies))?;

    let has_sound_reviewer =
        policies.as_ref().map_or(Ok(true), |policies| print_reviewer(&mut out, &options, policies))?;

    writeln!(out, "\nHarnesses")?;
    let (mut live, mut broken) = (0, usize::from(policies.is_err()));
    for harness in args.harness.map_or(harness::ALL.to_vec(), |harness| vec![harness]) {
        let (name, before) = (harness.name(), live + broken);
        for site in Scope::ALL.into_iter().filter_map(|scope| places.site(harness, scope).ok()) {
            let (count, state) = match doctor::examine(harness, &site) {
                Health::NotInstalled => continue,
                Health::Live => (&mut live, format!("live  {}", site.settings.display())),
                Health::Broken(problem) => (&mut broken, format!("BROKEN: {problem}")),
            };
            *count += 1;
            writeln!(out, "  {name:<9} {:<8} {}", site.scope.name(), lines(&state))?;
        }
        if live + broken == before && (args.harness.is_some() || doctor::program(harness).is_some()) {
            writeln!(out, "  {name:<9} not gated; run `gatec install {name}`")?;
        }
    }
    if live + broken == usize::from(policies.is_err()) {
        writeln!(out, "  The gate is installed in no harness that was tested; see `gatec install --help`.")?;
    }
    // For its warning. With no folder at all, the policies are reported as broken.
    super::home().ok();
    Ok(if live > 0 && broken == 0 && has_sound_judge && has_sound_reviewer { Exit::Success } else { Exit::Blocked })
}

fn print_policies(out: &mut impl Write, policies: &Policies) -> io::Result<()> {
    for layer in &policies.layers {
        let mode = if layer.entry.mode == Mode::Observe { ", observing only" } else { "" };
        let age = layer.age.map_or("of unknown age".into(), |age| format!("{} old", rounded(age)));
        let (origin, digest, count) = (&layer.entry.origin, &layer.entry.digest, layer.commitments);
        let plural = if count == 1 { "" } else { "s" };
        let path = lines(&layer.path.to_string_lossy());
        writeln!(out, "  {origin:<10} {digest:.12}  {count} commitment{plural}{mode}, {age}  {path}")?;
    }
    if policies.layers.is_empty() && policies.skipped.is_empty() {
        writeln!(out, "  The fleet gives this machine no commitments.")?;
    }
    for problem in &policies.skipped {
        writeln!(out, "  skipped: {}", lines(problem))?;
    }
    for exception in &policies.exceptions {
        let (commitments, name) = (exception.commitments.join(", "), &exception.name);
        let excused = format!("{commitments} until {:.0}, by {name}: {}", exception.expires, exception.reason);
        writeln!(out, "  excused: {}", line(&excused))?;
    }
    if let Some(status) = &policies.sync {
        let state = if status.is_stale() { "STALE" } else { "current" };
        let problem = status.problem.as_ref().map(|problem| format!(": {}", line(problem))).unwrap_or_default();
        writeln!(out, "  The fleet's policy is {state}; {}{problem}", status.freshness())?;
    }
    Ok(())
}

/// Returns whether it is sound, or not set up.
fn print_judge(out: &mut impl Write, options: &Options, policies: &Policies) -> io::Result<bool> {
    writeln!(out, "\nJudge")?;
    let hooks = judge::settings(&policies.setup, options);
    let from_variables = judge::settings(&policies.setup, &Options::default());
    let (settings, environment) = match (hooks, from_variables) {
        (Ok(None), Ok(Some(settings))) => {
            writeln!(out, "  Installed hooks have none, since they ignore GATEC_JUDGE_*; add it to config.json.")?;
            (Ok(Some(settings)), Environment::Trusted)
        }
        (hooks, _) => (hooks, judge::environment(options)),
    };
    let health = match settings {
        Ok(None) => {
            writeln!(out, "  None is set up.")?;
            None
        }
        Ok(Some(settings)) if settings.api == Some(Api::Dsh) => {
            writeln!(
                out,
                "  DeepSeek Harness's model service, which cannot be tested from here. Other harnesses have none."
            )?;
            None
        }
        Ok(Some(settings)) => {
            let clear = if settings.is_in_clear() { ", unencrypted" } else { "" };
            writeln!(out, "  {} at {}{clear}", lines(settings.model()), settings.origin().unwrap_or("no URL".into()))?;
            let client = Client::new(settings, environment, None).map_err(|error| error.to_string());
            Some(client.and_then(|client| judge::eval::probe(&client)))
        }
        Err(error) => Some(Err(error.to_string())),
    };
    match &health {
        Some(Ok(slowest)) => writeln!(out, "  live: it got every test case right, each within {slowest} ms")?,
        Some(Err(problem)) => writeln!(out, "  BROKEN: {}", lines(problem))?,
        None => {}
    }
    for layer in policies.layers.iter().filter(|layer| layer.semantic > 0) {
        let result = if layer.fail_mode == FailMode::Closed { "apply to every call in their scope" } else { "allow" };
        let (count, digest) = (layer.semantic, &layer.entry.digest);
        writeln!(out, "  With no answer from a judge, the {count} semantic commitments of {digest:.12} {result}.")?;
    }
    Ok(!matches!(health, Some(Err(_))))
}

/// Returns whether it is sound, or not needed.
fn print_reviewer(out: &mut impl Write, options: &Options, policies: &Policies) -> io::Result<bool> {
    let health = audit::probe(&policies.setup, options);
    if policies.features.audit.is_none() && matches!(health, Err(audit::Error::NoReviewer)) {
        return Ok(true);
    }
    let said = health.as_ref().map_or_else(|problem| format!("BROKEN: {problem}"), String::clone);
    writeln!(out, "\nReviewer\n  {}", lines(&said))?;
    Ok(health.is_ok())
}
