//! The metrics of sets and their rollouts.

use std::sync::LazyLock;

use gatec_fleet::crd::Set;
use gatec_fleet::sets::{Phase, Pods};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};

use super::publish::Sources;
use crate::metrics::register;

type By<M> = Family<[(&'static str, &'static str); 1], M>;

pub struct Meters {
    pub leader: Gauge,
    pub reconciles: By<Counter>,
    pub reconcile_seconds: Histogram,
    pub status_writes: Counter,
    pub watch_failures: Counter,
    pub rollbacks: Counter,
    pub lag_seconds: Histogram,
    pub stale_seconds: Gauge,
    sets: Family<[(&'static str, String); 1], Gauge>,
    pods: By<Gauge>,
}

pub static METERS: LazyLock<Meters> = LazyLock::new(|| {
    let seconds = |least| Histogram::new(exponential_buckets(least, 2.0, 14));
    Meters {
        leader: register("leader", "1 on the replica that writes", Gauge::default()),
        reconciles: register("reconciles", "Passes over a set, by result", By::default()),
        reconcile_seconds: register("reconcile_seconds", "How long a pass took, with its compile", seconds(0.005)),
        status_writes: register("status_writes", "Writes of a set's status", Counter::default()),
        watch_failures: register("watch_failures", "Failed watches of the API server", Counter::default()),
        rollbacks: register("rollbacks", "Rollouts that were taken back", Counter::default()),
        lag_seconds: register(
            "rollout_lag_seconds",
            "From a change in what a set serves until all its pods were known to have activated it",
            seconds(0.25),
        ),
        stale_seconds: register("stale_seconds", "The longest that any set has now had stale pods", Gauge::default()),
        sets: register("sets", "Sets, by phase", Family::default()),
        pods: register("set_pods", "Pods by state, counted once for each set that selects them", By::default()),
    }
});

pub fn count_sets(sources: &Sources) {
    fn standing(set: &impl Set) -> (Phase, Pods) {
        let (phase, pods) = set.reported().map(|status| (status.phase, status.pods)).unwrap_or_default();
        (phase.unwrap_or_default(), pods.unwrap_or_default())
    }
    let mut sets = Vec::from_iter(sources.cluster_sets.state().iter().map(|set| standing(&**set)));
    sets.extend(sources.sets.state().iter().map(|set| standing(&**set)));
    for phase in Phase::ALL {
        let count = sets.iter().filter(|(found, _)| *found == phase).count();
        METERS.sets.get_or_create(&[("phase", format!("{phase:?}"))]).set(count as i64);
    }
    METERS.pods.get_or_create(&[("state", "current")]).set(sets.iter().map(|(_, pods)| pods.current).sum());
    METERS.pods.get_or_create(&[("state", "stale")]).set(sets.iter().map(|(_, pods)| pods.stale).sum());
}
