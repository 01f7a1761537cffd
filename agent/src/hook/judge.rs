//! The judge's part in a session: it notes the user's task, and hears the calls that structure has left open.

use gatec_gate::Decision;
use gatec_gate::action::Action;
use gatec_gate::event::{CallSummary, Event, Judgement};
use gatec_gate::tool::Outline;
use gatec_session::judge::{self, Case};
use gatec_session::model::{Client, Relay, Settings};
use gatec_session::task::Task;

use super::{Exchange, process};
use crate::judge::{Error, connect, settings};
use crate::policy::Stack;
use crate::session;

impl Exchange<'_> {
    /// A prompt is kept only where there is a judge to read it.
    pub(super) fn note_task(&self, prompt: &str) {
        if matches!(self.judge_settings(), Ok(Some(_))) {
            Task::record(&self.session, prompt).ok();
        }
    }

    pub(super) fn inherit_task(&self) {
        if let Some(parent) = session::parent(&self.setup.home, self.hook.harness.name(), self.request) {
            Task::inherit(&self.session, &parent).ok();
        }
    }

    /// Returns an event for each question that was sent.
    #[cold]
    pub(super) fn judge(&self, action: &Action, stack: &Stack, decision: &mut Decision) -> Vec<Event> {
        let ready = self.judge_client().map_err(|error| error.to_string()).and_then(|client| {
            Ok((client, Task::of(&self.session).map_err(|error| format!("cannot read the user's task: {error}"))?))
        });
        let Ok((client, task)) = ready.inspect_err(|why| judge::explain_absence(decision, why)) else {
            return Vec::new();
        };
        (self.hook.before_network)();
        let case = Case {
            stack: &stack.layers,
            action,
            workspace: &self.session.record.workspace,
            task: &task,
            session: Some(&self.session).filter(|session| session.is_named()),
            timeout: process::extend_deadline(client.settings().timeout()),
        };
        let sent = judge::hear(&client, &case, decision).into_iter().map(|(bundle, judgement)| {
            let judgement = Judgement { action: Some(CallSummary::from(&Outline::of(action))), ..judgement };
            Event { bundle: Some(bundle.to_string()), ..self.event(&judgement) }
        });
        sent.collect()
    }

    fn judge_settings(&self) -> Result<Option<Settings>, Error> {
        let configured = settings(self.setup, &self.hook.options)?;
        Ok(match &self.request.service {
            Some(service) => service.complete(configured),
            None => configured,
        })
    }

    fn judge_client(&self) -> Result<Client, Error> {
        let relay = self.request.service.as_ref().map(|_| process::relay as Relay);
        connect(self.setup, &self.hook.options, self.judge_settings()?.ok_or(Error::NotSetUp)?, relay)
    }
}
