//! What can happen to an audit, and what may come of it.

use super::State;
use crate::audit::record::{Failure, Models, Opinion, Reason};

#[derive(Clone, Debug)]
pub enum Input {
    /// Asks for an audit, whatever the cadence says.
    Request(Reason),
    Begin(Beginning),
    Finish(Ending),
    /// The running audit will give no answer: its worker is gone, or stuck.
    Abandon {
        failure: Failure,
        pause_after: u32,
    },
    /// The remediation with this ticket has been rolled back, or could not be.
    RolledBack {
        ticket: u64,
        error: Option<String>,
    },
    Delivered {
        ticket: u64,
    },
    SessionEnded,
    /// The session is a fork of one in this state.
    Inherit(Box<State>),
    /// The only input that ends a pause, or lets a reviewer's words through.
    Person(Decision),
}

#[derive(Clone, Debug)]
pub struct Beginning {
    pub id: String,
    pub reason: Reason,
    pub align_every: u32,
    pub reviewer: String,
    pub models: Models,
}

#[derive(Clone, Debug)]
pub struct Ending {
    pub id: String,
    pub outcome: Result<Opinion, Failure>,
    pub account: Option<String>,
    /// What a rollback would return to.
    pub checkpoint: Option<String>,
    pub pause_after: u32,
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub action: Action,
    pub by: String,
    /// Set on one that may arrive twice.
    pub id: Option<String>,
    /// The revision that the person saw.
    pub seen: Option<u64>,
}

#[derive(Clone, Debug)]
pub enum Action {
    Accept { audit_id: String, prompt: Option<String>, roll_back: RollBack },
    Pause,
    Resume,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RollBack {
    No,
    ToProposed,
    To(String),
}

/// What an input did.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Nothing,
    Requested,
    Started,
    Verdict,
    Failure,
    Accepted,
    RolledBack,
    Delivered,
    Miscarried,
    Paused,
    Resumed,
    Refused(Refusal),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("no remediation waits to be accepted")]
    NothingPending,
    #[error("that acceptance is stale: the remediation that waits now is that of audit {0}")]
    Stale(String),
    #[error("the session was paused again after that decision was made")]
    PausedSince,
    #[error("resume does not lift a critical pause; accept the remediation of audit {0}, edited if need be")]
    Critical(String),
    #[error("the remediation is accepted already, and the pause ends when it reaches the agent")]
    Undelivered,
    #[error("a remediation needs some text, of at most {} KiB", MAX_PROMPT_BYTES >> 10)]
    BadPrompt,
    #[error("this audit has no checkpoint to roll back to")]
    NoCheckpoint,
}

pub const MAX_PROMPT_BYTES: usize = 16 << 10;
