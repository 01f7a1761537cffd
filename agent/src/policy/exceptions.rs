//! The fleet's exceptions. They reach only the synced layers, and each call checks their expiry for itself.

use gatec_fleet::exception::{Exception, Excused};
use gatec_gate::action::Action;
use gatec_gate::bundle::BundleError;
use gatec_gate::event::CallSummary;
use gatec_gate::verdict::Finding;
use gatec_gate::{Arena, Context, Decision, decide_excusing};
use jiff::Timestamp;

use super::Stack;
use crate::sync::Synced;

#[derive(Default)]
pub struct Exceptions {
    /// The position in the stack of the first synced layer.
    start: usize,
    synced: Synced,
}

/// A finding that an exception has lifted.
pub struct Excuse<'a> {
    pub exception: &'a Exception,
    pub finding: Finding<'a>,
}

impl Exceptions {
    pub(super) fn new(start: usize, synced: Synced) -> Exceptions {
        Exceptions { start, synced }
    }

    pub fn in_force(&self) -> impl Iterator<Item = &Exception> {
        self.synced.exceptions.iter().filter(|exception| Timestamp::now() < exception.expires)
    }

    fn excusing(&self, finding: &Finding) -> Option<&Exception> {
        let layer = self.synced.layers.get(finding.layer.checked_sub(self.start)?)?;
        self.synced.exceptions.iter().find(|it| it.excuses(&layer.name, &finding.rule.id, Timestamp::now()))
    }
}

impl Stack {
    /// What is excused is no finding, so no judge is asked about it. It is added to `excuses`.
    pub fn decide<'a>(
        &'a self,
        arena: &'a Arena,
        action: &'a Action,
        context: &'a Context<'a>,
        excuses: &mut Vec<Excuse<'a>>,
    ) -> Result<Decision<'a>, BundleError> {
        decide_excusing(arena, &self.layers, action, context, &mut |finding| {
            let exception = self.exceptions.excusing(finding);
            excuses.extend(exception.map(|exception| Excuse { exception, finding: finding.clone() }));
            exception.is_some()
        })
    }
}

impl Excuse<'_> {
    pub fn event_body(&self, action: CallSummary) -> Excused {
        let Excuse { exception, finding } = self;
        Excused {
            exception: exception.name.clone(),
            reason: exception.reason.clone(),
            expires: exception.expires,
            commitment_id: finding.rule.id.clone(),
            statement: finding.rule.statement.clone(),
            excused: finding.outcome,
            mode: finding.mode,
            cause: finding.cause,
            action,
        }
    }
}
