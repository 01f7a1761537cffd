//! Receiving the fleet's policy and shipping events to it.
//!
//! The hook calls only [`active`], which reads files. A runtime starts in the other entry points alone.

mod client;
mod folder;
mod read;
mod receive;
mod report;
mod run;
mod ship;
mod status;
mod tally;
mod wire;

use std::io;
use std::path::PathBuf;

use gatec_fleet::audit::Decision;
use gatec_fleet::exception::Exception;
use gatec_fleet::feed::{FrameError, Layer};

pub use self::client::{Server, Token};
pub use self::folder::{Synced, active};
pub use self::read::{agents, events, pages, tail};
pub use self::run::{follow, once, ship_all};
pub use self::status::Status;
use crate::audit::Applied;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Setup(String),
    #[error("{0}")]
    Network(String),
    #[error("the server answered {status}: {reason}")]
    Refused { status: reqwest::StatusCode, reason: String },
    #[error("the server closed the feed")]
    Closed,
    #[error(transparent)]
    Feed(#[from] FrameError),
    #[error("the server cannot give the whole policy: {0}")]
    Held(String),
    #[error("the synced policy cannot be used: {}: {reason}; `gatec sync` restores it", path.display())]
    Damaged { path: PathBuf, reason: String },
    #[error("{0}")]
    BadBundle(String),
    #[error("cannot carry out a person's decision: {0}")]
    Decision(io::Error),
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("cannot start: {0}")]
    Start(io::Error),
}

impl Error {
    /// Whether the same request could succeed in a moment.
    fn may_pass(&self) -> bool {
        match self {
            Error::Refused { status, .. } => status.is_server_error() || matches!(status.as_u16(), 408 | 429),
            other => matches!(other, Error::Network(_)),
        }
    }

    fn at(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Error {
        |source| Error::File { path: path.into(), source }
    }
}

/// What a sync has to say while it runs. Texts come from the server.
#[derive(Debug)]
pub enum Progress<'a> {
    Activated(&'a [Layer]),
    Exceptions(&'a [Exception]),
    /// Which layers stay as they were, and why. The others are current.
    Refused(&'a str),
    Decided(&'a Decision, &'a Applied),
    Current,
    /// The controller cannot be reached.
    CutOff(&'a Status),
    Held(&'a str),
    /// Why the server gives an older policy than its files hold.
    Stale(&'a str),
    Shipped(u64),
    /// The collector will never take this event. It stays in the local log.
    Rejected {
        id: &'a str,
        reason: &'a str,
    },
    /// It will be tried again.
    Failed(&'a Error),
}

type Report<'a> = &'a dyn Fn(Progress);
