//! Where the session features meet a harness's events. Nothing here runs while they are all off.

use gatec_gate::Decision;
use gatec_gate::features::Features;

use super::{Exchange, process};
use crate::harness::{Answer, Briefing, Call, Moment, Reply};
use crate::policy::Stack;
use crate::scene::Scene;
use crate::{checkpoint, evidence, tools};

impl Exchange<'_> {
    /// `None` when no feature is on, and the session has never been audited.
    pub(super) fn scene<'s>(&'s self, stack: &'s Stack) -> Option<Scene<'s>> {
        let is_audited = self.session.record.audit.is_some();
        let features = Some(Features::of(&stack.layers)).filter(|features| is_audited || !features.are_off())?;
        let (options, harness) = (&self.hook.options, self.hook.harness.name());
        let (id, session) = (&self.request.session, &self.session);
        Some(Scene { setup: self.setup, options, harness, id, session, stack, features })
    }

    /// Comes before the commitments. A reply from here is the call's.
    #[cold]
    pub(super) fn intercept(&self, scene: Scene) -> Option<Reply> {
        scene.remember_origin();
        self.withdraw_clearances(scene);
        self.hold_call(scene)
    }

    /// Comes after the commitments, whose answer is in `reply`.
    #[cold]
    pub(super) fn accompany(&self, scene: Scene, call: &Call, decision: &Decision, reply: &mut Reply) {
        self.offer_skills(scene, call, reply);
        checkpoint::precede(scene, call, decision, reply, process::extend_deadline);
        self.audit_call(scene, call, decision, reply);
        // These two need the final answer.
        evidence::follow(scene, &self.request.moment, reply);
        self.clear(scene, call, reply);
    }

    /// For every moment but a call.
    #[cold]
    pub(super) fn follow(&self, scene: Scene, reply: &mut Reply) {
        scene.remember_origin();
        self.withdraw_clearances(scene);
        match self.request.moment {
            Moment::Start if reply.answer == Answer::Nothing => {
                reply.answer = tools::brief(scene).map_or(Answer::Nothing, Answer::Brief);
            }
            Moment::Briefing => {
                let (features, brief) = (scene.features, tools::brief(scene));
                let tools = tools::ALL.iter().filter(|tool| tool.is_on(&features)).map(|tool| tool.description().name);
                let is_audited = features.audit.is_some() || scene.session.record.audit.is_some();
                reply.answer =
                    Answer::Briefing(Box::new(Briefing { features, is_audited, brief, tools: tools.collect() }));
                return;
            }
            _ => {}
        }
        self.follow_skills(scene, reply);
        evidence::follow(scene, &self.request.moment, reply);
        self.audit_moment(scene, reply);
    }
}
