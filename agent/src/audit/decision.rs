//! A decision that a person has made in the fleet's console.

use std::io;

use gatec_fleet::audit::{Action, Decision};
use gatec_gate::event::Failure;
use gatec_session::audit::machine::{self, Change, Input, RollBack};

use super::{store, subject};
use crate::home::Home;
use crate::log::{self, Log};

const _: () = assert!(gatec_fleet::audit::MAX_PROMPT_BYTES == machine::MAX_PROMPT_BYTES);

/// Each means that the decision need not be sent again.
#[derive(Debug, PartialEq, Eq)]
pub enum Applied {
    Done,
    Repeated,
    Refused(String),
}

/// Durable and logged when it returns. A rollback is left to the hook, which is where the workspace is.
pub fn apply(home: &Home, decision: &Decision) -> io::Result<Applied> {
    let store = store(home, &subject(&decision.harness, &decision.session));
    // There is no standing to make an `audit` event of, and the person must still be able to learn why.
    let miscarry = |why: String| {
        let body =
            Failure { reason: format!("the decision of {} was not carried out: {why}", decision.by), action: None };
        Log::new(home).append(&[log::session_event(&body, &decision.harness, &decision.session)])?;
        Ok(Applied::Refused(why))
    };
    if !store.exists() {
        return miscarry("this agent has no audit of that session".into());
    }
    let action = match decision.action {
        Action::Resume => machine::Action::Resume,
        Action::Accept => machine::Action::Accept {
            audit_id: decision.audit_id.clone().unwrap_or_default(),
            prompt: decision.prompt.clone(),
            roll_back: if decision.roll_back { RollBack::ToProposed } else { RollBack::No },
        },
    };
    let (by, id, seen) = (decision.by.clone(), Some(decision.id.clone()), decision.revision);
    match store.apply(Input::Person(machine::Decision { action, by, id, seen })) {
        Ok(Change::Nothing) => Ok(Applied::Repeated),
        Ok(Change::Refused(why)) => Ok(Applied::Refused(why.to_string())),
        Ok(_) => Ok(Applied::Done),
        // Trying again would not mend it, and would hold up the decisions behind this one.
        Err(error) if error.kind() == io::ErrorKind::InvalidData => miscarry(error.to_string()),
        Err(error) => Err(error),
    }
}
