//! The audit's part in a hook: it reports what the agent does, holds a paused agent, and hands on what a person accepted.

mod observation;
mod words;

use std::io;
use std::thread;
use std::time::{Duration, Instant};

use gatec_gate::Decision;
use gatec_gate::event::Failure;
use gatec_gate::rule::Verdict;
use gatec_session::audit::{Boundary, Delivery, Guidance, Observation, Subject};

use super::{Exchange, denial, process};
use crate::audit::{self, Keeper, POLL, Receipt, Request, Response};
use crate::harness::{Answer, Call, Fork, Moment, Reply};
use crate::printable;
use crate::scene::Scene;
use crate::session;

/// The longest that one hook waits or rolls back. A harness gives it 30 seconds.
const MAX_WAIT: Duration = Duration::from_secs(20);

/// A request in an audited session.
struct Audited<'a> {
    exchange: &'a Exchange<'a>,
    scene: Scene<'a>,
    subject: Subject,
    /// It is not a subagent that acts, nor a check that `gatec mcp` makes.
    is_main: bool,
}

impl<'a> Exchange<'a> {
    /// A reviewer's own harness may have hooks that cannot be switched off.
    #[cold]
    pub(super) fn answer_reviewer(&self) -> Answer {
        match self.request.moment {
            Moment::Call(_) => Answer::Deny("gatec: an audit's reviewer may use no tool.".into()),
            _ => Answer::Nothing,
        }
    }

    /// The reply to a call that the audit stops.
    pub(super) fn hold_call(&'a self, scene: Scene<'a>) -> Option<Reply> {
        let held = self.audited(scene).transpose()?.and_then(|audited| audited.hold_call());
        let reply = held.unwrap_or_else(|error| Some(self.unaudited(error)))?;
        self.session.count(Verdict::Block);
        Some(reply)
    }

    /// For a call that the commitments have answered.
    pub(super) fn audit_call(&'a self, scene: Scene<'a>, call: &Call, decision: &Decision, reply: &mut Reply) {
        let Ok(Some(audited)) = self.audited(scene) else { return };
        if let Err(error) = audited.note_call(call, decision, reply) {
            let refusal = self.unaudited(error);
            reply.events.extend(refusal.events);
            reply.answer = refusal.answer;
        }
    }

    /// For every other moment. What fails here also fails the next call, which then says why.
    pub(super) fn audit_moment(&'a self, scene: Scene<'a>, reply: &mut Reply) {
        if let Ok(Some(audited)) = self.audited(scene) {
            audited.note_moment(reply).ok();
        }
    }

    fn audited(&'a self, scene: Scene<'a>) -> io::Result<Option<Audited<'a>>> {
        let own = audit::subject(scene.harness, scene.id);
        let subject = match &self.session.record.audit {
            Some(subject) => (**subject).clone(),
            None if scene.features.audit.is_none() => return Ok(None),
            None => {
                let parent = session::parent(&self.setup.home, scene.harness, self.request);
                let named = || audit::subject(scene.harness, self.request.parent.as_deref().unwrap_or(scene.id));
                let subject = parent.and_then(|parent| parent.record.audit).map_or_else(named, |subject| *subject);
                self.session.note_audit(&subject)?;
                subject
            }
        };
        let is_main = subject == own && self.request.subagent.is_none() && !self.is_stand_in;
        Ok(Some(Audited { exchange: self, scene, subject, is_main }))
    }

    fn unaudited(&self, error: io::Error) -> Reply {
        let reason = format!("the audit cannot be kept: {error}");
        Reply { events: vec![self.event(&Failure { reason: reason.clone(), action: None })], ..denial(reason).into() }
    }
}

impl Audited<'_> {
    fn hold_call(&self) -> io::Result<Option<Reply>> {
        let Guidance { paused, delivery, .. } = self.keeper().ask(Request::Look)?.guidance;
        if paused.is_none() && delivery.is_none() {
            return Ok(None);
        }
        let first = self.observe(Observation::default())?;
        let was_paused = first.guidance.paused.is_some();
        let response = self.settle(first, false)?;
        let mut reply = Reply::from(Answer::Nothing);
        // A call that has waited is never run: it was planned before the pause, and the hook's time is spent.
        reply.answer = Answer::Deny(match &response.guidance.delivery {
            _ if response.guidance.paused.is_some() => words::paused(&response, &self.subject),
            Some(delivery) if delivery.stops_agent && !self.is_main => words::FOR_SUBAGENT.into(),
            Some(delivery) if delivery.stops_agent => [words::NOT_RUN, &self.deliver(delivery, &mut reply)].concat(),
            _ if was_paused => words::RESUMED.into(),
            _ => return Ok(None),
        });
        Ok(Some(reply))
    }

    fn note_call(&self, call: &Call, decision: &Decision, reply: &mut Reply) -> io::Result<()> {
        let abilities = self.exchange.hook.harness.abilities();
        let guidance = self.observe(observation::of_call(call, reply, abilities))?.guidance;
        if guidance.has_had_findings && observation::reads_findings(decision, &self.scene.setup.home) {
            reply.answer = Answer::Deny(words::WITHHELD.into());
        }
        // Elsewhere the model hears it with the call's result.
        let is_heard = self.is_main && !abilities.warns_late;
        if let Some(delivery) = guidance.delivery.filter(|delivery| is_heard && !delivery.stops_agent) {
            reply.answer = match std::mem::replace(&mut reply.answer, Answer::Nothing) {
                Answer::Pass => Answer::Warn(self.deliver(&delivery, reply)),
                Answer::Warn(text) => Answer::Warn(format!("{text}\n\n{}", self.deliver(&delivery, reply))),
                other => other,
            };
        }
        Ok(())
    }

    fn note_moment(&self, reply: &mut Reply) -> io::Result<()> {
        let (request, abilities) = (self.exchange.request, self.exchange.hook.harness.abilities());
        if let (Moment::Start, Some(Fork { origin })) = (&request.moment, &request.fork) {
            let workspace = self.scene.session.record.workspace.clone();
            self.keeper().ask(Request::Fork { origin: origin.clone(), workspace })?;
        }
        let mut observation = observation::of_moment(request, abilities, self.is_main);
        if matches!(reply.answer, Answer::SendBack(_)) {
            observation.boundary = Some(Boundary::Step);
        }
        let boundary = observation.boundary;
        let response = self.observe(observation)?;
        let earlier = match &reply.answer {
            Answer::Nothing => String::new(),
            Answer::Brief(text) | Answer::Context(text) => format!("{text}\n\n"),
            _ => return Ok(()),
        };
        match (boundary, &request.moment) {
            (Some(Boundary::SessionStart), _) => {
                let trouble = response.trouble.clone();
                let response = self.settle(Response { hold: 0, ..response }, false)?;
                if let Some(delivery) = &response.guidance.delivery {
                    reply.answer = Answer::Brief(earlier + &self.deliver(delivery, reply));
                } else if let Some(notice) = words::at_start(&response, trouble, &self.subject) {
                    reply.answer = Answer::Notice(notice);
                }
            }
            (Some(Boundary::TurnEnd), _) => {
                let response = self.settle(response, true)?;
                if let Some(delivery) = &response.guidance.delivery {
                    reply.answer = Answer::SendBack(self.deliver(delivery, reply));
                } else if response.hold > 0 {
                    reply.answer = Answer::SendBack(words::held(&response, &self.subject));
                }
            }
            (_, Moment::Result { .. }) if self.is_main && abilities.warns_late => {
                if let Some(delivery) = response.guidance.delivery.filter(|delivery| !delivery.stops_agent) {
                    reply.answer = Answer::Context(earlier + &self.deliver(&delivery, reply));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn keeper(&self) -> Keeper<'_> {
        Keeper { setup: self.scene.setup, options: self.scene.options, subject: &self.subject }
    }

    fn observe(&self, observation: Observation) -> io::Result<Response> {
        let observation = Observation { cadence: self.scene.features.audit, ..observation };
        let response = self.keeper().ask(Request::Observe(observation))?;
        if !response.guidance.wants_briefing {
            return Ok(response);
        }
        let briefing = self.as_main(|scene| audit::brief(scene, response.guidance.sound_at));
        Ok(Response { trouble: response.trouble, ..self.keeper().ask(Request::Brief(briefing))? })
    }

    /// The ledger and the checkpoints that count are those of the session that is audited, and not a subagent's.
    fn as_main<T>(&self, work: impl FnOnce(Scene) -> T) -> T {
        let Subject { harness, session: id } = &self.subject;
        let path = (id != self.scene.id).then(|| session::path(&self.scene.setup.home, harness, id));
        match path.and_then(gatec_session::store::Session::existing) {
            Some(session) => work(Scene { id, session: &session, ..self.scene }),
            None => work(self.scene),
        }
    }

    /// Waits for a person, or with `for_verdict` also for an audit, as long as the agent is to be held. Then carries out
    /// a rollback that is due.
    fn settle(&self, mut response: Response, for_verdict: bool) -> io::Result<Response> {
        let waits = |it: &Response| {
            it.hold > 0 && it.guidance.delivery.is_none() && (for_verdict || it.guidance.paused.is_some())
        };
        let rolls_back = |it: &Response| it.guidance.delivery.clone().filter(|it| it.awaited_rollback().is_some());
        if waits(&response) || rolls_back(&response).is_some() {
            let deadline = Instant::now() + process::extend_deadline(MAX_WAIT + POLL * 25) - POLL * 25;
            while waits(&response) && Instant::now() < deadline {
                thread::sleep(POLL);
                response = self.observe(Observation::default())?;
            }
        }
        match rolls_back(&response) {
            Some(delivery) if self.is_main => audit::roll_back(self.scene, &self.keeper(), &delivery),
            _ => Ok(response),
        }
    }

    fn deliver(&self, delivery: &Delivery, reply: &mut Reply) -> String {
        reply.delivers = Some(Box::new(Receipt { subject: self.subject.clone(), ticket: delivery.ticket }));
        printable::lines(&words::remediation(delivery))
    }
}
