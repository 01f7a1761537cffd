//! The process that compiles one set, or checks one bundle. A set that takes too much ends it, and not the controller.
//!
//! It reads an [`Order`] as a line of JSON, then the input. It writes an [`Answer`] as a line, then any new bundle.

use std::io::{self, BufRead, Read, Write};
use std::process::{self, ExitCode};

use gatec_gate::bundle::Digest;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::catalog::Packed;

/// As the only argument, it makes `gatec-controller` a worker.
pub const ARGUMENT: &str = "--worker";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Job {
    /// The input is a commitment file, as JSON.
    Compile,
    /// The input is a packed bundle, which should have this digest.
    Check(Digest),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    pub mebibytes: u32,
    /// Of processor time, so that a busy machine fails no set.
    pub seconds: u32,
}

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub job: Job,
    pub limits: Limits,
    pub input_bytes: usize,
}

/// A bundle and the compiler's warnings, or what is wrong with the input.
pub type Answer = Result<(Packed, String), String>;

pub fn main() -> ExitCode {
    serve().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn serve() -> io::Result<()> {
    let mut line = String::new();
    io::stdin().lock().read_line(&mut line)?;
    let Order { job, limits, input_bytes } = serde_json::from_str(&line)?;
    let mut input = vec![0; input_bytes];
    io::stdin().read_exact(&mut input)?;
    // The controller closes the pipe when it no longer wants the answer, or has ended.
    std::thread::Builder::new().spawn(|| {
        io::stdin().read_to_end(&mut Vec::new()).ok();
        process::exit(1);
    })?;
    restrict(Resource::Core, 0)?;
    restrict(Resource::Cpu, limits.seconds.into())?;
    #[cfg(target_os = "linux")]
    restrict(Resource::Data, u64::from(limits.mebibytes) << 20)?;

    let answer = match job {
        Job::Compile => compile(&input),
        Job::Check(digest) => {
            Packed::verified(digest, input).map(|bundle| (bundle, String::new())).ok_or("it is another bundle".into())
        }
    };
    let mut out = io::stdout().lock();
    writeln!(out, "{}", serde_json::to_string(&answer)?)?;
    if let (Job::Compile, Ok((bundle, _))) = (job, &answer) {
        out.write_all(&bundle.bytes)?;
    }
    out.flush()
}

fn restrict(resource: Resource, most: u64) -> io::Result<()> {
    let maximum = getrlimit(resource).maximum;
    Ok(setrlimit(resource, Rlimit { current: Some(maximum.map_or(most, |hard| hard.min(most))), maximum })?)
}

fn compile(source: &[u8]) -> Answer {
    // With a value a line, since the compiler's messages quote lines.
    let text = match serde_json::from_slice::<Value>(source) {
        Ok(file) => format!("{file:#}"),
        Err(error) => return Err(format!("error: the spec is nested too deeply, or cannot be read: {error}")),
    };
    let compiled = gatec_compiler::compile_text("spec", &text).map_err(|errors| errors.to_string())?;
    Ok((Packed::new(compiled.bytes)?, compiled.warnings.to_string()))
}
