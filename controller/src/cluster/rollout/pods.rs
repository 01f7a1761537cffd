//! Counting the pods of a set, from what they say that they have activated.

use gatec_fleet::agents::Running;
use gatec_fleet::crd::SetStatus;
use gatec_fleet::feed::set_of;
use gatec_fleet::sets::Pods;
use jiff::Timestamp;

use crate::catalog::Caller;
use crate::catalog::stage::{self, Stage};

/// A pod's last report.
#[derive(Clone, Debug, PartialEq)]
pub struct Pod {
    pub namespace: String,
    /// What selectors see. `None` once it has finished, when what it reported is still evidence.
    pub caller: Option<Caller<'static>>,
    pub layers: Vec<Running>,
    pub last_seen: Timestamp,
    pub is_silent: bool,
    pub is_too_old: bool,
}

pub fn all_stale(matched: i64) -> Pods {
    Pods { matched, current: 0, stale: matched }
}

pub fn count(name: &str, status: &SetStatus, pods: &[&Pod]) -> Pods {
    let Some(active) = &status.active else { return Pods::default() };
    let (stage, candidate) = status.rollout.as_ref().map(|rollout| (Stage::of(rollout), &rollout.candidate)).unzip();
    let (mut matched, mut current) = (0, 0);
    for (pod, caller) in pods.iter().filter_map(|pod| Some((pod, pod.caller.as_ref()?))) {
        let due = Vec::from_iter(stage::roles(&active.reach, stage.as_ref(), caller).map(|role| {
            let revision = candidate.filter(|_| role.is_candidate).unwrap_or(active);
            role.layer(name, revision.digest, revision.edition)
        }));
        if !due.is_empty() {
            let runs = || pod.layers.iter().map(|running| &running.layer).filter(|layer| set_of(&layer.name) == name);
            matched += 1;
            current += i64::from(!pod.is_silent && runs().count() == due.len() && runs().all(|it| due.contains(it)));
        }
    }
    Pods { matched, current, stale: matched - current }
}
