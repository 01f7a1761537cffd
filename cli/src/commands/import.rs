//! `gatec import`

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gatec_agent::{home, printable};
use gatec_compiler::import::{self, Imported, MAX_BYTES, Owner};
use gatec_gate::input;
use gatec_gate::text::clip;

use super::count;
use crate::exit::{Exit, Failure, Outcome};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// Whose rules they are
    harness: Harness,
    /// Claude Code's settings.json, or a Codex .rules file
    file: PathBuf,
    /// Write the commitments to this new file, and not to standard output
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Harness {
    Claude,
    Codex,
}

fn read(harness: Harness, path: &Path) -> Result<Imported, String> {
    let text = File::open(path).and_then(|file| input::text(file, MAX_BYTES)).map_err(|error| error.to_string())?;
    let users = home::user_home().ok().and_then(|home| home.join(".claude/settings.json").canonicalize().ok());
    let is_users = users.is_some() && users == path.canonicalize().ok();
    match harness {
        Harness::Claude => import::claude(&text, if is_users { Owner::User } else { Owner::Project }),
        Harness::Codex => import::codex(&text),
    }
}

pub fn run(args: Args) -> Outcome {
    let bad = |verb: &str, path: &Path, cause: String| {
        Failure::new(Exit::BadFile, format!("cannot {verb} {}: {cause}", path.display()))
    };
    let imported = read(args.harness, &args.file).map_err(|cause| bad("import", &args.file, cause))?;
    let yaml = imported.to_yaml();
    match &args.output {
        None => output::stdout().write_all(yaml.as_bytes())?,
        Some(path) => (File::create_new(path).and_then(|mut file| file.write_all(yaml.as_bytes())))
            .map_err(|error| bad("write", path, error.to_string()))?,
    }
    let mut notes = io::stderr().lock();
    for (label, remarks) in [("changed", &imported.changed), ("not carried over", &imported.left_out)] {
        for remark in remarks {
            let rule = printable::line(&remark.rule);
            writeln!(notes, "{label}: {}: {}", clip(&rule, 160), printable::line(&remark.reason)).ok();
        }
    }
    let (kept, left_out) = (count(imported.count() as u64, "commitment"), imported.left_out.len());
    writeln!(notes, "imported {kept}; {left_out} not carried over").ok();
    Ok(Exit::Success)
}
