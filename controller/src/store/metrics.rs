//! What this replica has stored. Senders choose types and commitments, so labels take only a bounded few of them.

use std::collections::BTreeSet;
use std::sync::{LazyLock, Mutex};

use gatec_fleet::events::Outcome;
use gatec_gate::event::{Body, Loss};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};

use super::tally::Group;
use crate::lock;
use crate::metrics::{Detail, register, register_at};

const OTHER: &str = "other";
const TYPES: &str = "activation approval audit call checkpoint contradiction evidence exception failure judgement \
    loss session-end session-start skill other";
const MAX_COMMITMENTS: usize = 50;
const MAX_LABEL_BYTES: usize = 64;

type Labelled = Family<[(&'static str, String); 1], Counter>;

pub struct Metrics {
    stored: Labelled,
    outcomes: Labelled,
    commitments: Labelled,
    named_commitments: Mutex<BTreeSet<String>>,
    lost: Counter,
    pub repeated: Counter,
    pub expired: Counter,
    pub failures: Counter,
    pub bytes: Gauge,
    pub commit_seconds: Histogram,
}

pub static METRICS: LazyLock<Metrics> = LazyLock::new(|| {
    let counter = |name, help| register(name, help, Counter::default());
    // A series that starts at zero shows its first increase.
    let labelled = |detail, name, help, label, values: Vec<&str>| {
        let family = register_at(detail, name, help, Labelled::default());
        values.into_iter().for_each(|value| add(&family, label, value, 0));
        family
    };
    let (types, outcomes) = (TYPES.split(' ').collect(), Outcome::ALL.map(Outcome::name).into());
    Metrics {
        stored: labelled(Detail::Anonymous, "events_stored", "Events stored, without repeats", "type", types),
        outcomes: labelled(
            Detail::Anonymous,
            "contradictions",
            "Contradictions, by what came of them",
            "outcome",
            outcomes,
        ),
        commitments: labelled(
            Detail::Named,
            "commitment_contradictions",
            "Contradictions, by commitment",
            "commitment",
            vec![OTHER],
        ),
        named_commitments: Mutex::default(),
        lost: counter("events_lost", "Events that senders report to have dropped"),
        repeated: counter("events_repeated", "Events that were sent again"),
        expired: counter("events_expired", "Events that retention deleted"),
        failures: counter("store_failures", "Reads and writes that failed"),
        bytes: register("store_bytes", "About what the events take up", Gauge::default()),
        commit_seconds: register(
            "store_commit_seconds",
            "Time to store what waits",
            Histogram::new(exponential_buckets(0.001, 4.0, 8)),
        ),
    }
});

impl Metrics {
    pub fn count(&self, groups: &[Group]) {
        for group in groups {
            add(
                &self.stored,
                "type",
                TYPES.split(' ').find(|known| *known == group.kind).unwrap_or(OTHER),
                group.events,
            );
            if let Some(outcome) = group.outcome {
                add(&self.outcomes, "outcome", outcome.name(), group.events);
                let named = group.commitment.as_deref().filter(|id| self.has_room_for(id));
                add(&self.commitments, "commitment", named.unwrap_or(OTHER), group.events);
            } else if group.kind == Loss::TYPE {
                self.lost.inc_by(group.amount.unsigned_abs());
            }
        }
    }

    fn has_room_for(&self, id: &str) -> bool {
        let is_plain =
            id.len() <= MAX_LABEL_BYTES && id.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_.:/".contains(&c));
        let mut named = lock(&self.named_commitments);
        named.contains(id) || (is_plain && named.len() < MAX_COMMITMENTS && named.insert(id.to_owned()))
    }
}

fn add(family: &Labelled, label: &'static str, value: &str, count: i64) {
    family.get_or_create(&[(label, value.to_owned())]).inc_by(count.unsigned_abs());
}
