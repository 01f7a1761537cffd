//! Which layers of a set an agent has, also while a step of a rollout is under way.

use gatec_fleet::crd::{Reach, Rollout};
use gatec_fleet::feed::{CANDIDATE, Layer};
use gatec_gate::bundle::Digest;
use gatec_gate::rule::Mode;

use super::Caller;

#[derive(Clone, Debug, PartialEq)]
pub struct Stage {
    /// The candidate's.
    pub reach: Reach,
    pub mode: Mode,
    pub percent: u8,
}

impl Stage {
    pub fn of(rollout: &Rollout) -> Stage {
        Stage { reach: rollout.candidate.reach.clone(), mode: rollout.mode, percent: rollout.percent }
    }

    pub fn takes(&self, caller: &Caller) -> bool {
        caller.bucket < self.percent && selects(&self.reach, caller)
    }

    pub fn candidate(&self) -> Role {
        let suffix = if self.mode == Mode::Observe { CANDIDATE } else { "" };
        Role { suffix, is_candidate: true, mode: self.mode }
    }

    /// Beside a canary it only observes, which tells the new blocks from the old.
    fn predecessor(&self) -> Role {
        match self.mode {
            Mode::Observe => Role { suffix: "", is_candidate: false, mode: Mode::Enforce },
            Mode::Enforce => Role { suffix: "@previous", is_candidate: false, mode: Mode::Observe },
        }
    }
}

#[derive(Clone, Copy)]
pub struct Role {
    suffix: &'static str,
    pub is_candidate: bool,
    mode: Mode,
}

impl Role {
    pub fn layer(self, set: &str, digest: Digest, edition: Option<Digest>) -> Layer {
        Layer { name: [set, self.suffix].concat(), digest, edition, mode: self.mode }
    }
}

pub fn roles(active: &Reach, stage: Option<&Stage>, caller: &Caller) -> impl Iterator<Item = Role> + use<> {
    let is_selected = selects(active, caller);
    let roles = match stage.filter(|stage| stage.takes(caller)) {
        // A predecessor that only observed blocked nothing, so against it every block is new.
        Some(stage) => {
            [Some(stage.candidate()), (is_selected && active.mode == Mode::Enforce).then(|| stage.predecessor())]
        }
        None => [is_selected.then_some(Role { suffix: "", is_candidate: false, mode: active.mode }), None],
    };
    roles.into_iter().flatten()
}

fn selects(reach: &Reach, caller: &Caller) -> bool {
    reach.pod_selector.matches(&caller.pod_labels) && reach.namespace_selector.matches(&caller.namespace_labels)
}
