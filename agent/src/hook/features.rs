//! Where the session features meet a harness's events. Nothing here runs while they are all off.

use gatec_gate::Decision;
use gatec_gate::features::Features;

use super::Exchange;
use crate::harness::{Call, Reply};
use crate::policy::Stack;
use crate::scene::Scene;

impl Exchange<'_> {
    /// `None` when no feature is on.
    pub(super) fn scene<'s>(&'s self, stack: &'s Stack) -> Option<Scene<'s>> {
        let features = Some(Features::of(&stack.layers)).filter(|features| !features.are_off())?;
        let (options, harness) = (&self.hook.options, self.hook.harness.name());
        let (id, session) = (&self.request.session, &self.session);
        Some(Scene { setup: self.setup, options, harness, id, session, stack, features })
    }

    /// Comes before the commitments. A reply from here is the call's.
    #[cold]
    pub(super) fn intercept(&self, scene: Scene, _call: &Call) -> Option<Reply> {
        scene.remember_origin();
        None
    }

    /// Comes after the commitments, whose answer is in `reply`.
    #[cold]
    pub(super) fn accompany(&self, _scene: Scene, _call: &Call, _decision: &Decision, _reply: &mut Reply) {}

    /// For every moment but a call.
    #[cold]
    pub(super) fn follow(&self, scene: Scene, _reply: &mut Reply) {
        scene.remember_origin();
    }
}
