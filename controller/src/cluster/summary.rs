//! The sets as readers see them. Any replica can tell, from the statuses in its caches.

use gatec_fleet::agents::AgentState;
use gatec_fleet::crd::Set;
use gatec_fleet::events::Sender;
use gatec_fleet::sets::{Phase, Scope, Summary};
use jiff::Timestamp;
use kube::{Resource, ResourceExt};

use super::census::Census;
use super::rollout::Pod;
use super::{Cluster, living, rollout};

impl Cluster {
    /// Every set, or those that can reach this namespace. A cluster's set then counts only the namespace's `agents`.
    pub fn summaries(&self, namespace: Option<&str>, agents: Vec<AgentState>) -> Vec<Summary> {
        let census = Census::of(agents, &self.labels, Timestamp::now());
        let own = namespace.map(|name| census.pods(Some(name)));
        let sender = Sender { namespace: namespace.map(str::to_owned), ..Sender::default() };
        let labels = self.labels.caller(&sender).map(|caller| caller.namespace_labels);
        let mut cluster_sets = living(&self.sources.cluster_sets);
        cluster_sets.retain(|set| {
            let served = set.reported().into_iter().flat_map(|status| status.revisions()).map(|it| it.reach.clone());
            let mut reaches = served.chain(set.reach().ok());
            namespace.is_none()
                || reaches.any(|reach| labels.as_ref().is_some_and(|it| reach.namespace_selector.matches(it)))
        });
        let mut sets = living(&self.sources.sets);
        sets.retain(|set| namespace.is_none() || set.meta().namespace.as_deref() == namespace);
        let shared = cluster_sets.iter().map(|set| summary(&**set, own.as_deref()));
        shared.chain(sets.iter().map(|set| summary(&**set, None))).collect()
    }
}

fn summary(set: &impl Set, only: Option<&[&Pod]>) -> Summary {
    let mut status = set.reported().cloned().unwrap_or_default();
    if let Some(pods) = only {
        status = rollout::among(&set.layer_name(), status, pods);
    }
    let ready = rollout::ready(&status).filter(|ready| Some(ready.observed_generation) == set.meta().generation);
    let (active, rollout) = (status.active.as_ref(), status.rollout.as_ref());
    Summary {
        name: set.layer_name(),
        scope: if set.namespace().is_some() { Scope::Namespace } else { Scope::Cluster },
        namespace: set.namespace(),
        phase: ready.and(status.phase).unwrap_or(Phase::Pending),
        message: ready.map_or("The controller has yet to look at this spec".into(), |ready| ready.message.clone()),
        digest: active.map(|active| active.digest),
        mode: active.map(|active| active.reach.mode),
        rules: active.map_or(0, |active| active.rules),
        candidate: rollout.map(|rollout| rollout.candidate.digest),
        steps: set.plan().unwrap_or_default().steps,
        step: rollout.map(|rollout| rollout.step),
        step_started: rollout.and_then(|rollout| rollout.step_started),
        evidence: rollout.map(|rollout| rollout.evidence),
        pods: status.pods.unwrap_or_default(),
    }
}
