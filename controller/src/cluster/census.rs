//! The leader's picture of the pods: their reports, from the store that replicas share, with their labels.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use gatec_fleet::agents::AgentState;
use jiff::Timestamp;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::labels::Directory;
use super::rollout::Pod;
use crate::catalog::{Caller, Catalog};
use crate::store::Store;

const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);
/// In a large fleet it pauses this many times as long as it worked.
const REST: u32 = 20;
const LONGEST_INTERVAL: Duration = Duration::from_secs(30);

/// By namespace.
#[derive(Default, PartialEq)]
pub struct Census(BTreeMap<String, Vec<Pod>>);

/// `None` on a follower, and while the store cannot be read.
pub type Latest = Option<Arc<Census>>;

impl Census {
    pub fn of(mut agents: Vec<AgentState>, labels: &Directory, now: Timestamp) -> Census {
        agents.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        let mut census = Census::default();
        for agent in agents {
            let caller = labels.caller(&agent.sender).filter(|_| !agent.report.stopped);
            let pod = Pod {
                namespace: agent.sender.namespace.clone().unwrap_or_default(),
                caller: caller.map(|Caller { namespace_labels, pod_labels, bucket, .. }| Caller {
                    namespace_labels,
                    pod_labels,
                    bucket,
                    ..Caller::default()
                }),
                is_silent: agent.is_silent(now),
                is_too_old: agent.too_old,
                last_seen: agent.last_seen,
                layers: agent.report.layers,
            };
            census.0.entry(pod.namespace.clone()).or_default().push(pod);
        }
        census
    }

    /// Those of one namespace, or of all.
    pub fn pods(&self, namespace: Option<&str>) -> Vec<&Pod> {
        match namespace {
            Some(namespace) => self.0.get(namespace).into_iter().flatten().collect(),
            None => self.0.values().flatten().collect(),
        }
    }
}

pub struct Taker {
    pub store: Store,
    pub labels: Directory,
    pub leading: watch::Receiver<bool>,
    pub catalog: watch::Receiver<Arc<Catalog>>,
    pub latest: watch::Sender<Latest>,
}

impl Taker {
    pub async fn run(self, after_each: impl Fn()) {
        let mut has_failed = false;
        loop {
            let began = Instant::now();
            let agents = if *self.leading.borrow() && self.catalog.borrow().is_warm() {
                let agents = self.store.pods(None).await;
                if let (false, Err(error)) = (std::mem::replace(&mut has_failed, agents.is_err()), &agents) {
                    tracing::warn!(%error, "cannot read the agents' reports; rollouts wait");
                }
                agents.ok()
            } else {
                None
            };
            let census = agents.map(|agents| Arc::new(Census::of(agents, &self.labels, Timestamp::now())));
            if *self.latest.borrow() != census {
                self.latest.send_replace(census);
            }
            after_each();
            let rest = if has_failed { Duration::ZERO } else { began.elapsed() * REST };
            sleep(rest.clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL)).await;
        }
    }
}
