//! Putting a set's state into words. No message holds a number that moves, so an unchanged state reads the same.

use gatec_fleet::crd::{Condition, RolledBack, SetStatus};
use gatec_fleet::rollout::Plan;
use gatec_fleet::sets::Phase;
use gatec_gate::rule::Mode;
use jiff::Timestamp;

use super::{Wanted, index};

const READY: &str = "Ready";
const STALLED: &str = "Stalled";
const RECONCILING: &str = "Reconciling";

const MAX_MESSAGE_BYTES: usize = 8 << 10;

/// Why a spec gives no revision.
#[derive(Clone, Debug)]
pub enum Trouble {
    /// Only a change to the spec can help.
    Invalid(String),
    /// It is taking a while.
    Compiling,
    /// It compiled, and could not be stored.
    Retrying(String),
    /// The RuleBundles that it refers to are not all there.
    Waiting(String),
    /// The active bundle is gone, and the spec no longer compiles to it.
    Lost,
}

pub enum State<'a> {
    Active,
    Stepping { plan: &'a Plan, lacks: Option<String> },
    Suspended,
    RolledBack,
    Troubled(&'a Trouble),
}

pub fn describe(status: &mut SetStatus, wanted: &Wanted, state: State, now: Timestamp) {
    let (phase, reason, mut message) = words(status, wanted, state);
    if message.len() > MAX_MESSAGE_BYTES {
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        message.push_str("\n… `gatec compile` prints the rest");
    }
    let states: &[_] = match phase {
        Phase::Active => &[(READY, "True")],
        Phase::Suspended => &[(READY, "False")],
        Phase::Pending | Phase::Observing | Phase::Canary => &[(READY, "False"), (RECONCILING, "True")],
        Phase::RolledBack | Phase::Failed => &[(READY, "False"), (STALLED, "True")],
    };
    let now = Timestamp::from_second(now.as_second()).unwrap_or_default();
    let condition = |&(kind, state): &(&str, &str)| {
        let same = status.conditions.iter().find(|old| old.kind == kind && old.status == state);
        Condition {
            kind: kind.into(),
            status: state.into(),
            reason: reason.into(),
            message: message.trim_end().into(),
            observed_generation: wanted.generation,
            last_transition_time: same.map_or(now, |old| old.last_transition_time),
        }
    };
    status.conditions = states.iter().map(condition).collect();
    status.phase = Some(phase);
    if phase != Phase::Pending {
        status.observed_generation = Some(wanted.generation);
    }
}

fn words(status: &SetStatus, wanted: &Wanted, state: State) -> (Phase, &'static str, String) {
    let active = format!("{:.12}", status.digest.as_deref().unwrap_or_default());
    let taken_back = status.rolled_back.as_ref().map(|RolledBack { digest, reason, .. }| {
        format!("Rolled back bundle {:.12} to {active}: {reason}.", digest.to_string())
    });
    match (state, &status.rollout) {
        (State::Stepping { plan, lacks }, Some(rollout)) => {
            let (candidate, step) = (rollout.candidate.digest.to_string(), &plan.steps[index(rollout)]);
            let at = format!("Bundle {candidate:.12} is at step {} of {}: {step}", rollout.step, plan.steps.len());
            let phase = if rollout.mode == Mode::Observe { Phase::Observing } else { Phase::Canary };
            match lacks {
                Some(lacks) => (phase, "NoEvidence", format!("{at}. The step cannot pass yet: {lacks}")),
                None => (phase, "Progressing", format!("{at}\n{}", wanted.warnings)),
            }
        }
        (State::Active | State::Stepping { .. }, _) => {
            (Phase::Active, "Compiled", format!("Serving bundle {active}\n{}", wanted.warnings))
        }
        (State::Suspended, Some(rollout)) => {
            let candidate = rollout.candidate.digest.to_string();
            (Phase::Suspended, "Suspended", format!("Suspended with bundle {candidate:.12} at step {}", rollout.step))
        }
        (State::Suspended, None) => {
            (Phase::Suspended, "Suspended", format!("Suspended: a change waits while bundle {active} serves"))
        }
        (State::RolledBack, _) => {
            let message = format!("{} It is not tried again until the spec changes", taken_back.unwrap_or_default());
            (Phase::RolledBack, "RolledBack", message)
        }
        (State::Troubled(trouble), _) => {
            let lost = "are gone, and the spec no longer compiles to it; go back to that spec, or remove the steps";
            let (phase, reason, message) = match trouble {
                Trouble::Invalid(message) => (Phase::Failed, "CompileFailed", message.clone()),
                Trouble::Compiling => (Phase::Pending, "Compiling", "The set is being compiled".into()),
                Trouble::Retrying(message) => (Phase::Pending, "StoreFailed", message.clone()),
                Trouble::Waiting(message) => (Phase::Pending, "BundleMissing", message.clone()),
                Trouble::Lost => (Phase::Failed, "BundleLost", format!("The RuleBundles of {active} {lost}")),
            };
            (phase, reason, taken_back.map_or(message.clone(), |taken_back| format!("{taken_back}\n{message}")))
        }
    }
}

pub fn ready(status: &SetStatus) -> Option<&Condition> {
    status.conditions.iter().find(|condition| condition.kind == READY)
}

pub fn is_stalled(status: &SetStatus) -> bool {
    status.conditions.iter().any(|condition| condition.kind == STALLED)
}

/// Whether the spec that was last looked at gave no revision.
pub fn is_troubled(status: &SetStatus) -> bool {
    match status.phase {
        Some(phase) => matches!(phase, Phase::Pending | Phase::Failed),
        None => ready(status).is_some_and(|ready| ready.status != "True"),
    }
}
