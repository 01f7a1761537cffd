//! The way from an agent's container to its sidecar, which alone has the token, the models' keys and the event log.
//!
//! A connection carries one JSON line each way. Whatever runs in the agent's container can connect, so no request
//! may do more than the hook itself could ask for.

mod host;
mod judge;
mod limit;
mod serve;
mod spool;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use gatec_gate::event::Event;
use gatec_session::audit::Subject;
use gatec_session::model::{Completion, MAX_TIMEOUT};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use self::host::lack;
pub use self::host::{DEFAULT_JUDGE_RATE, Host};
pub(crate) use self::judge::client as judge_client;
pub use self::serve::run;
use crate::audit;
use crate::config::Setup;

/// Of a request, and of a response.
const MAX_MESSAGE_BYTES: u64 = 4 << 20;
/// For all that needs no model.
const PATIENCE: Duration = Duration::from_secs(3);

/// Where an agent's container finds its sidecar.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sidecar {
    pub socket: PathBuf,
    /// The folder that shows the sidecar's `synced`.
    pub home: PathBuf,
    /// Where requests wait while the sidecar does not take them.
    pub spool: PathBuf,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Request {
    /// Whether a policy is in force.
    Ready,
    Events(Vec<Event>),
    /// One more call was checked. A rollout goes by the count.
    Called,
    /// The sidecar adds the instructions, the schema and the key.
    Judge {
        commitments: Vec<String>,
        case: String,
        timeout_ms: u64,
    },
    /// Observations go in and guidance comes out. There is no way to accept or to resume.
    Audit(Subject, Box<audit::Request>),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Response {
    Done,
    Verdict(Completion),
    Audit(Box<audit::Response>),
    /// The same request may succeed later.
    Busy(String),
    Refused(String),
}

impl Request {
    fn patience(&self) -> Duration {
        match self {
            Request::Judge { timeout_ms, .. } => {
                Duration::from_millis(*timeout_ms).min(MAX_TIMEOUT) + Duration::from_millis(500)
            }
            _ => PATIENCE,
        }
    }
}

/// [`Sidecar::ask`], for a hook that has one.
pub fn ask(setup: &Setup, request: &Request) -> io::Result<Response> {
    setup.home.sidecar().ok_or_else(|| io::Error::other("no sidecar is set up"))?.ask(request)
}

impl Sidecar {
    #[cold]
    pub fn ask(&self, request: &Request) -> io::Result<Response> {
        let exchange = || {
            let stream = UnixStream::connect(&self.socket)?;
            stream.set_write_timeout(Some(PATIENCE))?;
            stream.set_read_timeout(Some(request.patience()))?;
            send(&stream, request)?;
            receive(&stream)
        };
        exchange().map_err(|error| io::Error::new(error.kind(), format!("the sidecar does not answer: {error}")))
    }

    /// Events that cannot be delivered are counted, so that the sidecar can report the loss.
    #[cold]
    pub(crate) fn log(&self, events: &[Event]) -> io::Result<()> {
        self.tell(&Request::Events(events.to_vec()))
            .inspect_err(|_| drop(spool::note_dropped(&self.spool, events.len())))
    }

    /// Delivers a request whose response nobody needs at least once, even to a sidecar that is restarting.
    #[cold]
    pub fn tell(&self, request: &Request) -> io::Result<()> {
        match self.ask(request) {
            Ok(Response::Refused(reason)) => Err(io::Error::other(reason)),
            Ok(Response::Busy(_)) | Err(_) => spool::leave(&self.spool, &line(request)?),
            Ok(_) => Ok(()),
        }
    }
}

fn line(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    if line.len() as u64 > MAX_MESSAGE_BYTES { Err(too_large()) } else { Ok(line) }
}

/// The hook leaves SIGPIPE as it is, and the standard library sends on a socket without raising it.
fn send(mut stream: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    stream.write_all(&line(message)?)
}

fn receive<T: DeserializeOwned>(source: impl Read) -> io::Result<T> {
    let mut line = Vec::new();
    BufReader::new(source.take(MAX_MESSAGE_BYTES + 1)).read_until(b'\n', &mut line)?;
    if line.len() as u64 > MAX_MESSAGE_BYTES { Err(too_large()) } else { Ok(serde_json::from_slice(&line)?) }
}

fn too_large() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("a message may have at most {MAX_MESSAGE_BYTES} bytes"))
}
