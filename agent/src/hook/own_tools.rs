//! A call to one of gatec's own tools meets the commitments as the calls that would do the same, and may need approval.

use gatec_gate::action::Action;
use gatec_gate::features::Approval;
use gatec_gate::rule::{Mode, Severity, Verdict};
use gatec_gate::tool;
use gatec_gate::verdict::Cause;
use serde_json::Value;

use super::objection::Objection;
use super::{Exchange, Hook};
use crate::harness::{self, Answer, Call, Moment, Reply};
use crate::log::Log;
use crate::scene::Scene;
use crate::tools::clearance::{self, Over};
use crate::tools::{self, Refusal};
use crate::{mcp, session};

/// What else must be checked for a call.
#[derive(Default)]
pub(super) struct Implied {
    pub equivalents: Vec<Action>,
    pub approval: Option<Objection<'static>>,
}

#[cold]
pub(super) fn implied(scene: Scene, action: &Action) -> Result<Implied, Refusal> {
    let Some(tool) = tools::called_by(scene, action).filter(|tool| tool.is_on(&scene.features)) else {
        return Ok(Implied::default());
    };
    let asks = scene.features.checkpoints.is_none_or(|settings| settings.approval == Approval::Ask);
    let approval = (tool.description().mutates && asks).then(|| Objection {
        id: "gatec:git-tools",
        statement: "A person approves each Git tool that changes the repository.",
        hint: None,
        owner: None,
        severity: Severity::Ask,
        outcome: Verdict::Ask,
        mode: Mode::Enforce,
        cause: Cause::Structural,
        pattern: None,
        rationale: format!("it calls {}", tool.description().name),
        bundle: None,
        tier: Cause::Structural.tier(),
        judged: None,
    });
    Ok(Implied { equivalents: tool.equivalents(scene, &action.args)?, approval })
}

impl Exchange<'_> {
    /// Tells `gatec mcp` of a call that the harness may now run. If that fails, it checks the call itself.
    pub(super) fn clear(&self, scene: Scene, Call { id, action }: &Call, reply: &Reply) {
        if let Some(tool) = tools::called_by(scene, action).filter(|tool| tool.is_on(&scene.features))
            && !matches!(reply.answer, Answer::Deny(_))
            && scene.session.is_named()
            && !self.is_stand_in
        {
            let asker = matches!(reply.answer, Answer::Ask(_)).then(|| self.agent());
            clearance::file(scene, (tool.description().name, &action.args), id.as_deref(), asker).ok();
        }
    }

    /// No harness says that a person has declined a call, so its clearance ends with the first sign of that.
    pub(super) fn withdraw_clearances(&self, scene: Scene) {
        let is_answered = scene.features.checkpoints.is_some() && self.hook.harness.abilities().waits_for_answers;
        let over = match &self.request.moment {
            Moment::Call(_) if is_answered => Over::Question(self.agent()),
            Moment::Result { call: Call { id: Some(id), action }, failed: Some(true), .. }
                if tools::called_by(scene, action).is_some() =>
            {
                Over::Call(id)
            }
            // Declining a call may interrupt the turn, which then has no end but the next prompt.
            Moment::Step { ends_turn: true } | Moment::Prompt(_) | Moment::End => Over::Turn,
            _ => return,
        };
        clearance::withdraw(scene, over);
    }

    fn agent(&self) -> &str {
        self.request.subagent.as_deref().unwrap_or_default()
    }
}

/// Does the hook's work for a call that reached `gatec mcp` unseen. There is nobody to ask.
pub(crate) fn stand_in(scene: Scene, tool: &str, input: &Value) -> Result<(), Refusal> {
    let cwd = scene.session.record.workspace.clone();
    let action = tool::action(&format!("mcp__{}__{tool}", mcp::NAME), input.clone(), &cwd);
    let call = Call { id: None, action };
    let request = harness::request(scene.id, &cwd)?;
    let harness = harness::find(scene.harness).unwrap_or(&harness::Unhooked);
    let hook = Hook { harness, options: scene.options.clone(), before_network: || () };
    let session = session::open(&scene.setup.home, scene.harness, &request);
    let reply = Exchange { hook: &hook, setup: scene.setup, request: &request, session, is_stand_in: true }.call(&call);
    Log::new(&scene.setup.home).append(&reply.events).ok();
    match reply.answer {
        Answer::Ask(reason) | Answer::Deny(reason) => Err(reason.into()),
        _ => Ok(()),
    }
}
