//! `gatec diff`

mod markdown;
mod sarif;
mod words;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use gatec_agent::printable::{escape, json_line};
use gatec_compiler::diff::{Change, Direction, Error, Input};
use serde_json::{Value, json};

use crate::exit::{Exit, Failure, Outcome};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// A commitment file, a bundle or Kubernetes manifests; REV:PATH for one in Git; /dev/null for no policy
    old: PathBuf,
    /// The same, after the change
    new: PathBuf,
    /// How to print the changes
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Exit 1 on such a change
    #[arg(long, value_enum, value_name = "CHANGE")]
    fail_on: Option<FailOn>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    /// For a pull-request comment
    Markdown,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    /// One that is weaker, or unproven
    Weaker,
    /// Any change of behaviour
    Any,
}

pub fn run(args: Args) -> Outcome {
    let [old, new] = output::with_progress("compiling", || Input::read_both(&args.old, &args.new));
    let (old, new) =
        (old.map_err(|error| refuse(error, Some(&args.old))), new.map_err(|error| refuse(error, Some(&args.new))));
    let (old, new) = (old?, new?);
    let changes = output::with_progress("comparing", || gatec_fleet::diff::compare(old, new));
    let changes = changes.map_err(|error| refuse(error, None))?;
    let mut out = BufWriter::new(output::stdout());
    match args.format {
        Format::Text => text(&mut out, &changes)?,
        Format::Markdown => out.write_all(markdown::render(&changes).as_bytes())?,
        Format::Json => json_line(&mut out, &json!({"changes": Vec::from_iter(changes.iter().map(as_json))}))?,
        Format::Sarif => json_line(&mut out, &sarif::render(&changes, &args.new))?,
    }
    out.flush()?;
    let fails = |change: &Change| match args.fail_on {
        None => false,
        Some(FailOn::Weaker) => change.direction != Direction::Stricter,
        Some(FailOn::Any) => true,
    };
    Ok(if changes.iter().any(fails) { Exit::Blocked } else { Exit::Success })
}

fn refuse(error: Error, side: Option<&Path>) -> Failure {
    let side = side.map_or("a policy".into(), Path::to_string_lossy);
    let message = match error {
        Error::Invalid(diagnostics) => {
            super::compile::show(&diagnostics);
            format!("{side} cannot be compared")
        }
        Error::Unreadable(message) => message,
        error => format!("{side} cannot be compared: {error}"),
    };
    Failure::new(Exit::BadFile, message)
}

fn text(out: &mut impl Write, changes: &[Change]) -> io::Result<()> {
    for change in changes {
        let place = change.location.as_ref().map(|at| format!("  {}:{}", at.file, at.line)).unwrap_or_default();
        writeln!(out, "{:<9} {}", change.direction, escape(&format!("{}{place}", change.commitment)))?;
        for line in words::sentences(change, &|text| format!("`{text}`"), &str::to_owned) {
            writeln!(out, "{:<9} {}", "", escape(&line))?;
        }
        writeln!(out)?;
    }
    writeln!(out, "{}", words::summary(changes))
}

fn as_json(change: &Change) -> Value {
    let Change { direction, commitment, statement, witness, fates, reason, audience, location } = change;
    let mut object = json!({"direction": direction, "commitment": commitment, "witness": witness});
    let [before, after] = [0, 1].map(|side| json!(fates.map(|fates| fates[side].verdict)));
    let judged = fates
        .filter(|fates| fates.iter().any(|fate| fate.judged))
        .map(|[old, new]| json!({"before": old.judged, "after": new.judged}));
    let details = [
        ("before", before),
        ("after", after),
        ("judged", json!(judged)),
        ("statement", json!(statement)),
        ("reason", json!(reason)),
        ("audience", json!(audience)),
        ("location", json!(location)),
    ];
    details.into_iter().filter(|(_, value)| !value.is_null()).for_each(|(key, value)| object[key] = value);
    object
}
