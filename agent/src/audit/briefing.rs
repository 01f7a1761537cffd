//! What only the agent's side can do for an audit, since the policy, the ledger and the workspace are there.

use std::io;
use std::time::{Duration, Instant};

use gatec_gate::rule::RuleId;
use gatec_gate::text::clip;
use gatec_session::audit::{Briefing, Delivery, Observation};
use gatec_session::evidence::{self, Entry};
use jiff::Timestamp;

use super::{Keeper, Request, Response};
use crate::checkpoint;
use crate::scene::Scene;

/// More would not fit in a question. Those that a call has met are shown with the contradictions anyway.
const MAX_COMMITMENTS: usize = 100;
const MAX_STATEMENT_CHARS: usize = 600;
/// For a rollback that a parallel hook has begun.
const PATIENCE: Duration = Duration::from_secs(20);

/// `sound_at` is when the session last passed an audit.
pub(crate) fn brief(scene: Scene, sound_at: Option<Timestamp>) -> Briefing {
    let share = MAX_COMMITMENTS / scene.stack.layers.len().max(1);
    let bundles = scene.stack.layers.iter().map(|layer| &layer.bundle);
    let rules =
        bundles.flat_map(|bundle| (0..bundle.rule_count()).take(share.max(1)).flat_map(|id| bundle.rule(RuleId(id))));
    Briefing {
        cadence: scene.features.audit.unwrap_or_default(),
        workspace: scene.session.record.workspace.clone(),
        commitments: rules.map(|rule| format!("{}: {}", rule.id, clip(&rule.statement, MAX_STATEMENT_CHARS))).collect(),
        evidence: scene.features.evidence.and_then(|_| ledger(scene)),
        checkpoint: scene.features.checkpoints.and_then(|_| sound_checkpoint(scene, sound_at)),
    }
}

fn ledger(scene: Scene) -> Option<String> {
    let evidence::State { ledger, pending, .. } = evidence::State::of(scene.session).ok()?;
    let line =
        |entry: &Entry| format!("\n{} ({}): {} ({})", entry.verdict.name(), entry.basis, entry.claim, entry.reason);
    let older = pending.iter().filter(|entry| !ledger.recent.contains(entry));
    let entries: String = older.chain(&ledger.recent).map(line).collect();
    Some(format!(
        "{} claims were checked: {} verified, {} unverified.{entries}",
        ledger.seq, ledger.verified, ledger.unverified
    ))
}

/// A checkpoint comes before its call, so the first one after `sound_at` holds the workspace as it was then.
fn sound_checkpoint(scene: Scene, sound_at: Option<Timestamp>) -> Option<String> {
    let since = checkpoint::list(scene).ok()?.into_iter().take_while(|it| Some(it.time) >= sound_at);
    Some(since.last()?.id.to_string())
}

/// Carries out the rollback that `delivery` awaits, once however many hooks run, and returns the standing after it.
pub(crate) fn roll_back(scene: Scene, keeper: &Keeper, delivery: &Delivery) -> io::Result<Response> {
    let turn = scene.session.take_turn("rollback", Instant::now() + PATIENCE)?;
    let _turn = turn.ok_or_else(|| io::Error::other("a rollback is under way"))?;
    let response = keeper.ask(Request::Observe(Observation::default()))?;
    let now = response.guidance.delivery.as_ref().filter(|now| now.ticket == delivery.ticket);
    let Some(checkpoint) = now.and_then(Delivery::awaited_rollback) else { return Ok(response) };
    let error = checkpoint::restore(scene, Some(checkpoint)).err().map(|error| error.to_string());
    keeper.ask(Request::RolledBack { ticket: delivery.ticket, error })
}
