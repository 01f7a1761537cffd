//! How a command ends.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use gatec_agent::home::NoHome;
use gatec_agent::printable;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// Also: the answer is no.
    Blocked = 1,
    Usage = 2,
    Warned = 3,
    BadFile = 4,
    Internal = 5,
}

pub type Outcome = Result<Exit, Failure>;

/// Ends the command with `error: MESSAGE` on standard error.
#[derive(Debug)]
pub struct Failure {
    exit: Exit,
    /// None for a closed pipe.
    message: Option<String>,
}

impl Failure {
    pub fn new(exit: Exit, message: impl Display) -> Failure {
        Failure { exit, message: Some(message.to_string()) }
    }

    pub fn report(self) -> Exit {
        if let Some(message) = self.message {
            writeln!(io::stderr(), "error: {}", printable::lines(&message)).ok();
        }
        self.exit
    }
}

/// The outcome of a command that prints for as long as someone reads, and gives no verdict by its status.
pub fn until_unread(outcome: Outcome) -> Outcome {
    outcome.or_else(|failure| if failure.message.is_none() { Ok(Exit::Success) } else { Err(failure) })
}

pub fn warn(message: impl Display) {
    writeln!(io::stderr(), "warning: {}", printable::lines(&message.to_string())).ok();
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        // A reader such as `head` that has seen enough needs no message.
        Failure { exit: Exit::Internal, message: (error.kind() != ErrorKind::BrokenPipe).then(|| error.to_string()) }
    }
}

impl From<NoHome> for Failure {
    fn from(error: NoHome) -> Failure {
        Failure::new(Exit::Usage, error)
    }
}
