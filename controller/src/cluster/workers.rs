//! Sharing out [worker processes](crate::worker), so that a huge set makes only other huge sets wait.
//!
//! Work is first tried in the quick lane, under tight limits. What does not fit moves to a slow lane: there is one for
//! the cluster's sets and one for tenants'. A namespace has one place in each lane's queue, so namespaces take turns.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use bytes::Bytes;
use rustix::process::Signal;
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe;

use crate::fair::Turns;
use crate::worker::{self, Answer, Job, Limits, Order};

const QUICK: Limits = Limits { mebibytes: 96, seconds: 2 };
const QUICK_AT_ONCE: usize = 2;
const MAX_QUICK_SOURCE_BYTES: usize = 128 << 10;
/// Each has a stack, which counts against the memory limit.
const MAX_THREADS: usize = 4;

pub struct Workers {
    quick: Lane,
    slow_for_cluster: Lane,
    slow_for_tenants: Lane,
}

impl Workers {
    pub fn new(limits: Limits) -> Workers {
        let quick =
            Limits { mebibytes: QUICK.mebibytes.min(limits.mebibytes), seconds: QUICK.seconds.min(limits.seconds) };
        Workers {
            quick: Lane::new(quick, QUICK_AT_ONCE),
            slow_for_cluster: Lane::new(limits, 1),
            slow_for_tenants: Lane::new(limits, 1),
        }
    }

    /// An error is no fault of the input's, and is worth another try. Dropping the future ends the process.
    pub async fn run(&self, namespace: Option<&str>, job: Job, input: Bytes) -> io::Result<Answer> {
        let is_small = matches!(job, Job::Check(_)) || input.len() <= MAX_QUICK_SOURCE_BYTES;
        if is_small {
            match self.quick.run(namespace, job, &input).await? {
                // Zstandard, and reading from it, report a lack of memory as an error like any other.
                Ok(Err(error)) if matches!(job, Job::Check(_)) || error.starts_with("Allocation error") => {}
                Ok(answer) => return Ok(answer),
                Err(Crash(_)) => {}
            }
        }
        let slow = if namespace.is_some() { &self.slow_for_tenants } else { &self.slow_for_cluster };
        Ok(slow.run(namespace, job, &input).await?.unwrap_or_else(|Crash(why)| Err(format!("error: {why}"))))
    }
}

/// The input made the worker end without an answer.
struct Crash(String);

struct Lane {
    limits: Limits,
    turns: Turns,
}

impl Lane {
    fn new(limits: Limits, at_once: usize) -> Lane {
        Lane { limits, turns: Turns::new(at_once, 1) }
    }

    async fn run(&self, namespace: Option<&str>, job: Job, input: &Bytes) -> io::Result<Result<Answer, Crash>> {
        let _turn = self.turns.take(namespace.unwrap_or_default()).await;
        let Output { status, stdout, stderr } =
            work(Order { job, limits: self.limits, input_bytes: input.len() }, input).await?;
        let (Limits { mebibytes, seconds }, stderr) = (self.limits, String::from_utf8_lossy(&stderr));
        let too_large = |limit| Crash(format!("the set takes more than {limit}; split it, or simplify its patterns"));
        Ok(match (status.code(), status.signal().and_then(Signal::from_named_raw)) {
            (Some(0), _) => Ok(read_answer(job, input, stdout.into())?),
            (_, Some(Signal::XCPU)) => Err(too_large(format!("{seconds} s to compile (--compile-seconds)"))),
            _ if stderr.contains("memory allocation") => {
                Err(too_large(format!("{mebibytes} MiB to compile (--compile-memory)")))
            }
            (Some(PANICKED), _) | (_, Some(Signal::ABORT | Signal::SEGV)) => {
                Err(Crash(format!("the compiler failed: {}", stderr.trim())))
            }
            _ => return Err(io::Error::other(format!("the compiler was ended ({status}) {}", stderr.trim()))),
        })
    }
}

/// The exit code of a Rust program that panics.
const PANICKED: i32 = 101;

async fn work(order: Order, input: &[u8]) -> io::Result<Output> {
    // The link stays good when an upgrade replaces the file.
    let program = if cfg!(target_os = "linux") { PathBuf::from("/proc/self/exe") } else { std::env::current_exe()? };
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let mut command = Command::new(program);
    command.arg(worker::ARGUMENT).env_clear().env("RAYON_NUM_THREADS", threads.to_string());
    command.envs(std::env::vars_os().filter(|(name, _)| name == "LD_LIBRARY_PATH"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let stdin = child.stdin.take().expect("it is piped");
    let output = tokio::task::spawn_blocking(|| child.wait_with_output());
    let mut stdin = pipe::Sender::from_owned_fd(stdin.into())?;
    // If it stops reading, the way that it ended says why.
    stdin.write_all(&[&serde_json::to_vec(&order)?[..], b"\n"].concat()).await.ok();
    stdin.write_all(input).await.ok();
    output.await?
}

fn read_answer(job: Job, input: &Bytes, mut output: Bytes) -> io::Result<Answer> {
    let line = output.split_to(output.iter().position(|byte| *byte == b'\n').map_or(0, |end| end + 1));
    let mut answer: Answer = serde_json::from_slice(&line)?;
    if let Ok((bundle, _)) = &mut answer {
        bundle.bytes = if matches!(job, Job::Compile) { output } else { input.clone() };
    }
    Ok(answer)
}
