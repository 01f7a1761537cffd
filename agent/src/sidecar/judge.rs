//! The judge's model, as a hook reaches it through the sidecar.

use std::io::ErrorKind;
use std::time::Duration;

use gatec_session::judge::commitments_in;
use gatec_session::model::{Backend, Client, Completion, Error, Question, Quirks, Settings};

use super::{Request, Response, Sidecar};

pub(crate) fn client(sidecar: &Sidecar, settings: Settings) -> Result<Client, Error> {
    Client::through(Box::new(sidecar.clone()), settings)
}

impl Backend for Sidecar {
    fn attempt(&self, question: &Question, _: Quirks, within: Duration) -> Result<Completion, Error> {
        let (commitments, case) = (commitments_in(question), question.user.clone());
        match self.ask(&Request::Judge { commitments, case, timeout_ms: within.as_millis() as u64 }) {
            Ok(Response::Verdict(completion)) => Ok(completion),
            // The sidecar has made the retries that are worth making.
            Ok(Response::Busy(reason) | Response::Refused(reason)) => Err(Error::Unreachable(reason)),
            Ok(_) => Err(Error::Malformed("the sidecar gave no verdict".into())),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => Err(Error::Late),
            Err(error) => Err(Error::Interrupted(error.to_string())),
        }
    }
}
