//! The answer to one tool call.

use std::fmt::Display;

use gatec_gate::action::Action;
use gatec_gate::event::{AllowedCall, Body, CallSummary, Contradiction, Event, Failure};
use gatec_gate::path::normalize;
use gatec_gate::recording::Recording;
use gatec_gate::rule::{Mode, Verdict};
use gatec_gate::tool::{self, Outline};
use gatec_gate::verdict::{Cause, Facts};
use gatec_gate::{Arena, Context, Decision};
use gatec_session::judge;

use super::objection::{self, Objection};
use super::{Exchange, PROBE, PROBE_REPLY, denial, own_tools};
use crate::approval::Ticket;
use crate::harness::{Answer, Call, Reply};
use crate::policy::{Excuse, Stack};
use crate::printable::{self, Masker};
use crate::replay::{self, Detail};
use crate::scene::context_of;

/// Code that is unknown until it runs may meet every commitment.
const LOGGED: usize = 20;

impl Exchange<'_> {
    pub(super) fn call(&self, call: &Call) -> Reply {
        let action = &call.action;
        let stack = match self.stack() {
            Ok(stack) => stack,
            Err(error) => return self.refuse(action, Mode::Enforce, error),
        };
        if let Some(missing) = tool::missing_argument(action) {
            return self.refuse(action, stack.mode(), format_args!("the call to {} names no {missing}", action.tool));
        }
        let scene = self.scene(&stack).filter(|_| action.command.as_deref() != Some(PROBE));
        if let Some(reply) = scene.and_then(|scene| self.intercept(scene)) {
            return reply;
        }
        let home = self.setup.user_home.to_string_lossy();
        let (home, facts) = (normalize(&home), Facts::new());
        let context = Context {
            typed_input_escapes: self.hook.harness.abilities().typed_input_escapes,
            ..context_of(&self.session, self.hook.harness.name(), &home, &facts)
        };
        let arena = Arena::default();
        let implied = match scene.map(|scene| own_tools::implied(scene, action)).transpose() {
            Ok(implied) => implied.unwrap_or_default(),
            Err(refusal) => return self.conclude(Verdict::Block, printable::lines(&refusal.to_string())).into(),
        };
        let skills = self.skill_equivalents(action);
        let (mut objections, mut judgements) = (Vec::new(), Vec::new());
        let mut weigh = |action| self.weigh(&arena, &stack, action, &context, &mut objections, &mut judgements);
        let weighed = weigh(action).and_then(|own| {
            implied.equivalents.iter().chain(&skills).try_for_each(|it| weigh(it).map(drop)).map(|()| own)
        });
        let decision = match weighed {
            Ok(_) if action.command.as_deref() == Some(PROBE) => return Answer::Deny(PROBE_REPLY.into()).into(),
            Ok(decision) => decision,
            Err(cause) => return self.refuse(action, stack.mode(), cause),
        };
        objections.extend(implied.approval);
        let mut reply = match objections.is_empty() && stack.skipped.is_empty() {
            true => self.conclude(Verdict::Allow, String::new()).into(),
            false => self.object(action, objections, &decision.facts, &stack),
        };
        self.record(action, &context, &decision, &mut reply.events);
        reply.events.splice(..0, judgements);
        if let Some(scene) = scene {
            self.accompany(scene, call, &decision, &mut reply);
        }
        reply
    }

    /// Adds what stands against `action`, and the events of the judge and of exceptions. An error says why it cannot be checked.
    fn weigh<'a>(
        &self,
        arena: &'a Arena,
        stack: &'a Stack,
        action: &'a Action,
        context: &'a Context<'a>,
        objections: &mut Vec<Objection<'a>>,
        events: &mut Vec<Event>,
    ) -> Result<Decision<'a>, String> {
        let mut excuses = Vec::new();
        let mut decision = stack.decide(arena, action, context, &mut excuses).map_err(|error| {
            stack.forget_compiled(&self.setup.home);
            format!("a policy's bundle is unusable: {error}")
        })?;
        if action.command.as_deref() == Some(PROBE) {
            return Ok(decision);
        }
        if let Some(limit) = &decision.refusal {
            return Err(limit.to_string());
        }
        events.extend(excuses.iter().map(|excuse| self.excused(excuse, action, stack)));
        let guard = self.guard(&decision, stack);
        if judge::is_needed(&decision) {
            match guard.as_ref().is_some_and(Objection::stops) {
                false => events.extend(self.judge(action, stack, &mut decision)),
                true => decision.findings.retain(|finding| finding.cause != Cause::JudgeUnavailable),
            }
        }
        objections
            .extend(decision.findings.iter().map(|finding| Objection::of(finding, &decision, stack)).chain(guard));
        Ok(decision)
    }

    #[cold]
    fn excused(&self, excuse: &Excuse, action: &Action, stack: &Stack) -> Event {
        let bundle = stack.layers.get(excuse.finding.layer).map(|layer| layer.bundle.digest().to_string());
        Event { bundle, ..self.event(&excuse.event_body(CallSummary::from(&Outline::of(action)))) }
    }

    /// Adds what `gatec replay` needs to the call's first contradiction, or if asked to an event of its own.
    fn record(&self, action: &Action, context: &Context, decision: &Decision, events: &mut Vec<Event>) {
        let records_all = self.setup.managed.record_calls || self.setup.user.record_calls;
        let at = events.iter().position(|event| event.kind == Contradiction::TYPE).unwrap_or(events.len());
        if at == events.len() && records_all {
            events.push(self.event(&AllowedCall { action: CallSummary::from(&Outline::of(action)) }));
        }
        if let Some(event) = events.get_mut(at) {
            let recording =
                replay::record(action, context, decision, if records_all { Detail::Full } else { Detail::Brief });
            event.fields.extend(recording.map(|recording| (Recording::FIELD.to_owned(), recording)));
        }
    }

    fn object(&self, action: &Action, mut objections: Vec<Objection>, facts: &Facts, stack: &Stack) -> Reply {
        objections.sort_by_key(Objection::rank);
        let masker = Masker::new(action);
        for objection in objections.iter_mut().take(LOGGED) {
            objection.rationale = masker.mask(&objection.rationale).into_owned();
        }
        let outline = Outline::of(action);
        let summary = CallSummary::from(&outline);
        let mut events: Vec<_> = stack.skipped.iter().map(|error| self.failure(&summary, error)).collect();
        let code = self.seek_approval(action, &summary, &mut objections, &mut events);
        let workspace = &self.session.record.workspace;
        events.extend(objections.iter().take(LOGGED).map(|objection| Event {
            bundle: objection.bundle.map(|digest| digest.to_string()),
            ..self.event(&objection.contradiction(&summary, workspace, facts, code.as_deref()))
        }));
        let message = objection::message(&objections, &summary, code.as_deref());
        Reply { events, call: Some(outline), ..self.conclude(objection::verdict(&objections), message).into() }
    }

    /// Lifts the objections that a person has approved, or returns the code with which a person can.
    fn seek_approval(
        &self,
        action: &Action,
        summary: &CallSummary,
        objections: &mut Vec<Objection>,
        events: &mut Vec<Event>,
    ) -> Option<String> {
        let stopping = || objections.iter().filter(|objection| objection.stops());
        if stopping().next().is_none() || !stopping().all(Objection::can_be_approved) {
            return None;
        }
        let ids = stopping().map(|objection| objection.id.to_owned()).collect();
        let ticket = Ticket::new(action, summary.clone(), ids, (self.hook.harness.name(), &self.request.session));
        if let Some(approval) = ticket.redeem(&self.setup.home, self.hook.options.config.as_deref()) {
            events.push(self.event(&approval));
            objections.retain(|objection| !objection.stops());
            return None;
        }
        ticket.file(&self.setup.home).ok().map(|()| ticket.code().to_owned())
    }

    /// For a call that could not be checked.
    fn refuse(&self, action: &Action, mode: Mode, cause: impl Display) -> Reply {
        let is_probe = action.command.as_deref() == Some(PROBE);
        let event = (!is_probe).then(|| self.failure(&CallSummary::from(&Outline::of(action)), &cause));
        let (verdict, answer) =
            if mode == Mode::Enforce { (Verdict::Block, denial(cause)) } else { (Verdict::Allow, Answer::Pass) };
        self.session.count(verdict);
        Reply { events: event.into_iter().collect(), ..answer.into() }
    }

    fn failure(&self, call: &CallSummary, cause: impl Display) -> Event {
        self.event(&Failure { reason: cause.to_string(), action: Some(call.clone()) })
    }
}
