//! Proof that the gate is live: a test call goes through the very command that a harness runs.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use gatec_fleet::exception::Exception;
use gatec_gate::event::StackEntry;
use gatec_gate::features::Features;
use gatec_gate::rule::{FailMode, RuleId};
use serde_json::Value;

use crate::config::{Options, Setup};
use crate::harness::{Answer, Harness, Site};
use crate::hook::{PROBE, PROBE_REPLY};
use crate::install::{self, Places};
use crate::policy::{self, Stack};
use crate::sync::Status;

pub struct Policies {
    pub setup: Setup,
    pub layers: Vec<LayerState>,
    pub features: Features,
    /// Why policies that only observe are left out.
    pub skipped: Vec<String>,
    /// Those that have not expired.
    pub exceptions: Vec<Exception>,
    /// Absent outside a fleet.
    pub sync: Option<Status>,
}

pub struct LayerState {
    pub entry: StackEntry,
    pub path: PathBuf,
    /// Since its file changed.
    pub age: Option<Duration>,
    pub commitments: u32,
    pub semantic: usize,
    pub fail_mode: FailMode,
}

/// The stack that a hook with `options` would use in this project, checked in full, or what would make it deny.
pub fn policies(options: &Options, places: &Places) -> Result<Policies, String> {
    let setup = Setup::load(options).map_err(|error| error.to_string())?;
    let stack = Stack::load(&setup, options, &places.project.to_string_lossy(), false).map_err(|e| e.to_string())?;
    let mut layers = Vec::new();
    for ((layer, source), entry) in stack.layers.iter().zip(&stack.sources).zip(stack.entries()) {
        let (bundle, path) = (&layer.bundle, source.path.clone());
        let is_semantic = |id| bundle.rule(RuleId(id)).map(|rule| usize::from(rule.prompt.is_some()));
        let semantic = bundle.verify().and_then(|()| (0..bundle.rule_count()).map(is_semantic).sum());
        let semantic = semantic.map_err(|error| {
            stack.forget_compiled(&setup.home);
            policy::Error::bundle(&path, error).to_string()
        })?;
        let age = path.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
        let fail_mode = bundle.settings().fail_mode;
        layers.push(LayerState { entry, path, age, commitments: bundle.rule_count(), semantic, fail_mode });
    }
    let (skipped, sync) = (stack.skipped.iter().map(ToString::to_string).collect(), Status::read(&setup.home));
    let features = Features::of(&stack.layers);
    Ok(Policies { setup, layers, features, skipped, exceptions: stack.exceptions.in_force().cloned().collect(), sync })
}

#[derive(Debug, PartialEq, Eq)]
pub enum Health {
    NotInstalled,
    Live,
    Broken(String),
}

pub fn examine(harness: &dyn Harness, site: &Site) -> Health {
    let command = match harness.wired(site) {
        Ok(Some(command)) => command,
        Ok(None) => return Health::NotInstalled,
        Err(error) => return Health::Broken(error.to_string()),
    };
    let problem = harness.obstacle(site).unwrap_or_else(|error| Some(error.to_string()));
    let altered = || match install::altered_file(harness, site, &command) {
        Ok(path) => path.map(|path| format!("the hook's entries in {} were changed; install it again", path.display())),
        Err(error) => Some(error.to_string()),
    };
    let probed = || probe(harness, &command, &site.places.project).unwrap_or_else(|error| Some(error.to_string()));
    problem.or_else(altered).or_else(probed).map_or(Health::Live, Health::Broken)
}

/// What is wrong with the answer to the test call.
fn probe(harness: &dyn Harness, command: &str, folder: &Path) -> io::Result<Option<String>> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", command]).current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = shell.spawn()?;
    if let Some(mut input) = child.stdin.take() {
        // A command that has failed already closes the pipe, and its own message says more.
        writeln!(input, "{}", harness.shell_payload(PROBE, &folder.to_string_lossy())).ok();
    }
    let output = child.wait_with_output()?;
    let answer = serde_json::from_slice::<Value>(&output.stdout).ok();
    if output.status.success() && answer == harness.write(&Answer::Deny(PROBE_REPLY.into()).into()) {
        return Ok(None);
    }
    let said = answer.as_ref().and_then(longest_text).map(str::to_owned);
    let said = said.unwrap_or_else(|| String::from_utf8_lossy(&output.stderr).trim().to_owned());
    Ok(Some(if said.is_empty() {
        "the test call was let through".into()
    } else {
        format!("the test call got: {said}")
    }))
}

/// The reason in an answer, whatever the harness calls it.
fn longest_text(value: &Value) -> Option<&str> {
    match value {
        Value::Object(fields) => fields.values().filter_map(longest_text).max_by_key(|text| text.len()),
        other => other.as_str(),
    }
}

/// The harness's program, if it is on `PATH`.
pub fn program(harness: &dyn Harness) -> Option<PathBuf> {
    install::on_path(harness.name()).next()
}
