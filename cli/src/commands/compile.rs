//! `gatec compile`

use std::fs::{self, File, Permissions};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use gatec_agent::home::{Home, replace_unsynced, replace_with};
use gatec_agent::policy::{Memory, Purpose};
use gatec_compiler::Diagnostics;
use gatec_gate::bundle::Bundle;
use gatec_gate::bundle::layout::MAGIC;

use crate::exit::{Exit, Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Commitment files, in YAML or JSON
    #[arg(value_name = "FILE", required_unless_present = "schema")]
    files: Vec<PathBuf>,
    /// Where to write the bundle, or `-` for standard output. It is left untouched on any error
    #[arg(short, long, value_name = "OUT", required_unless_present = "schema")]
    output: Option<PathBuf>,
    /// Compile everything, and neither read nor write what makes the next compile quick
    #[arg(long)]
    no_cache: bool,
    /// Print the JSON Schema of a commitment file, for editors
    #[arg(long, exclusive = true)]
    schema: bool,
    #[command(flatten)]
    emit: super::emit::Options,
}

pub fn run(args: Args) -> Outcome {
    let Some(output) = args.output else {
        writeln!(crate::output::stdout(), "{:#}", gatec_compiler::schema().as_value())?;
        return Ok(Exit::Success);
    };
    let home = (!args.no_cache).then(Home::from_env).and_then(Result::ok);
    let memory = home.map(|home| Memory::open(&home, &args.files, Purpose::Command)).unwrap_or_default();
    let build = crate::output::with_progress("compiling", || memory.compile(&args.files));
    let mut build = build.map_err(|diagnostics| {
        show(&diagnostics);
        Failure::new(Exit::BadFile, format!("{} was not written", output.display()))
    })?;
    show(&build.warnings);
    let inputs = [&build.inputs, args.emit.inputs()].concat();
    let bundle = Bundle::from_shared(build.bytes.clone()).map_err(|error| Failure::new(Exit::Internal, error))?;
    let saved = std::thread::scope(|scope| {
        scope.spawn(|| show(&build.lint()));
        let bytes = args.emit.apply(&bundle)?;
        save(&output, &bytes, &inputs).map(|()| bytes.len())
    });
    let count = super::count(build.commitments() as u64, "commitment");
    memory.keep(build);
    let size = saved?;
    writeln!(io::stderr(), "wrote {}: {count}, {size} bytes, digest {}", output.display(), bundle.digest()).ok();
    Ok(Exit::Success)
}

/// Writes `output`, unless it is one of `inputs`.
pub(super) fn save(output: &Path, bytes: &[u8], inputs: &[PathBuf]) -> Result<(), Failure> {
    if output == "-" {
        let mut out = crate::output::stdout();
        return Ok(out.write_all(bytes).and_then(|()| out.flush())?);
    }
    let target = output.canonicalize().unwrap_or_else(|_| output.to_owned());
    if inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == target)) {
        return Err(Failure::new(Exit::Usage, format!("{} is one of the commitment files or keys", output.display())));
    }
    write(&target, bytes)
        .map_err(|error| Failure::new(Exit::BadFile, format!("cannot write {}: {error}", output.display())))
}

pub(super) fn show(diagnostics: &Diagnostics) {
    let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    if !diagnostics.is_empty() {
        writeln!(io::stderr(), "{}\n", diagnostics.render(colour)).ok();
    }
}

/// Replaces a file in one step, since hooks may have it mapped. A device or a pipe is written, never replaced.
fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let permissions = match fs::metadata(path) {
        Ok(existing) if !existing.is_file() => return fs::write(path, bytes),
        Ok(existing) => existing.permissions(),
        // The folders are made here, or they would be private.
        Err(_) => path.parent().map_or(Ok(()), fs::create_dir_all).map(|()| Permissions::from_mode(0o644))?,
    };
    let fill = |file: &mut File| file.set_permissions(permissions).and_then(|()| file.write_all(bytes));
    // A bundle that a power cut damages is refused. Manifests that are cut short may be valid, and lack their set.
    if bytes.starts_with(&MAGIC) { replace_unsynced(path, fill) } else { replace_with(path, fill) }
}
