//! What a step's pods show of its candidate. Each namespace has the same weight, so a tenant gains nothing by numbers.

use std::collections::BTreeMap;

use gatec_fleet::agents::Running;
use gatec_fleet::crd::Rollout;
use gatec_fleet::rollout::Plan;
use gatec_fleet::sets::Evidence;
use gatec_gate::rule::Mode;

use super::Pod;
use crate::catalog::stage::Stage;

/// One noisy pod proves nothing.
const MIN_BLOCKED_PODS: i64 = 2;

#[derive(Clone, Copy, Default)]
struct Count {
    evidence: Evidence,
    /// Those that have made a call under the candidate, in this step or an earlier one.
    ever_called: i64,
    /// The living pods that the step takes and that can read its candidate.
    pods: i64,
    /// Those of them that are not known to run it now.
    behind: i64,
}

pub struct Turnout {
    all: Count,
    /// Of each namespace that takes part.
    namespaces: Vec<Count>,
    /// How many namespaces the candidate reaches in the end.
    reached: usize,
}

impl Turnout {
    pub fn of(name: &str, rollout: &Rollout, pods: &[&Pod]) -> Turnout {
        let (stage, last) = (Stage::of(rollout), Stage { percent: 100, ..Stage::of(rollout) });
        let tried = stage.candidate().layer(name, rollout.candidate.digest, rollout.candidate.edition);
        let entered = rollout.step_entered.unwrap_or(rollout.started);
        let (mut all, mut namespaces) = (Count::default(), BTreeMap::<&str, Count>::new());
        for pod in pods {
            // An older report is of an earlier attempt at the same bundle.
            let running = pod.layers.iter().find(|running| running.layer == tried && pod.last_seen >= rollout.started);
            let is_in = |stage: &Stage| pod.caller.as_ref().map_or(running.is_some(), |caller| stage.takes(caller));
            if !is_in(&last) {
                continue;
            }
            let own = namespaces.entry(&pod.namespace).or_default();
            for count in [&mut all, own].into_iter().filter(|_| is_in(&stage)) {
                if let Some(Running { calls, new_blocks, last_call, .. }) = running {
                    let is_fresh = *calls > 0 && last_call.is_none_or(|time| time >= entered);
                    count.evidence.activated += 1;
                    count.evidence.called += i64::from(is_fresh || *new_blocks > 0);
                    count.evidence.blocked += i64::from(*new_blocks > 0);
                    count.ever_called += i64::from(*calls > 0);
                }
                if pod.caller.is_some() && !pod.is_too_old {
                    count.pods += 1;
                    count.behind += i64::from(running.is_none() || pod.is_silent);
                }
            }
        }
        let reached = namespaces.len();
        let namespaces = namespaces.into_values().filter(|it| it.pods + it.evidence.activated > 0).collect();
        Turnout { all, namespaces, reached }
    }

    /// Evidence never shrinks within a step, or a Job that was blocked would take it along when it is deleted.
    pub fn with_earlier(mut self, had: Evidence) -> Turnout {
        let found = self.all.evidence;
        self.all.evidence = Evidence {
            activated: found.activated.max(had.activated),
            called: found.called.max(had.called),
            blocked: found.blocked.max(had.blocked),
        };
        if self.namespaces.len() <= 1 {
            self.namespaces = vec![self.all];
        }
        self
    }

    pub fn evidence(&self) -> Evidence {
        self.all.evidence
    }

    /// Why the candidate must be taken back. Until the step is due, a pod that has made no call may yet do well, so it
    /// counts in the candidate's favour.
    pub fn harm(&self, plan: &Plan, rollout: &Rollout, is_due: bool) -> Option<String> {
        let total = |it: &Count| match is_due {
            true => it.evidence.called.max(it.ever_called),
            false => it.evidence.activated.max(it.pods),
        };
        let (blocked, limit) = (self.all.evidence.blocked, plan.max_blocked_percent());
        let percent = self.percent(|it| (it.evidence.blocked, total(it)));
        // A small step has few namespaces, so one tenant's word is weighed against all that the set reaches.
        let harmed = self.namespaces.iter().filter(|it| it.evidence.blocked > 0).count();
        let is_one_of_many = harmed < 2 && self.reached * usize::from(limit) >= 100;
        if blocked < MIN_BLOCKED_PODS || percent <= f64::from(limit) || is_one_of_many {
            return None;
        }
        let which = if is_due { " that made calls" } else { "" };
        let met = if rollout.mode == Mode::Observe { "would have met" } else { "met" };
        let weighed = if self.namespaces.len() > 1 { " with each namespace counted alike" } else { "" };
        let (step, total) = (rollout.step, total(&self.all));
        Some(format!(
            "at step {step}, {blocked} of {total} pods{which} {met} new blocks, which is over {limit}%{weighed}"
        ))
    }

    /// Why a step that has had its time has not shown the candidate to be sound.
    pub fn lack(&self, plan: &Plan) -> Option<String> {
        let Count { evidence, pods, .. } = self.all;
        let unharmed = evidence.called - if plan.max_blocked_percent() < 100 { evidence.blocked } else { 0 };
        if pods == 0 && evidence.activated == 0 {
            Some("no pod falls within it; raise its percent, or remove the steps".into())
        } else if unharmed < plan.min_pods().into() {
            Some(format!("fewer than minPods ({}) have made calls under it and met no new block", plan.min_pods()))
        } else if self.percent(|it| (it.behind, it.pods)) > 50.0 {
            Some("most of its pods have not activated it, or are out of touch; `gatec fleet` says why".into())
        } else {
            None
        }
    }

    /// The mean of a part of a whole, over the namespaces that have any.
    fn percent(&self, fraction: impl Fn(&Count) -> (i64, i64)) -> f64 {
        let fractions = self.namespaces.iter().map(fraction).filter(|(_, whole)| *whole > 0);
        let percents = Vec::from_iter(fractions.map(|(part, whole)| (part * 100) as f64 / whole as f64));
        percents.iter().sum::<f64>() / percents.len().max(1) as f64
    }
}
