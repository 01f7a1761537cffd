//! What a reader asks the collector besides events: counts of verdicts, and who the reader is.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const PATH: &str = "/api/v1/stats";
pub const WHOAMI_PATH: &str = "/api/v1/whoami";

pub const MAX_BUCKETS: i64 = 1500;
/// The most commitments, and the most namespaces, that an answer ranks.
pub const MAX_RANKED: usize = 100;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StatsQuery {
    /// Default: a day before `until`.
    #[schemars(with = "Option<crate::Time>")]
    pub since: Option<Timestamp>,
    /// Default: now.
    #[schemars(with = "Option<crate::Time>")]
    pub until: Option<Timestamp>,
    /// Seconds, in whole minutes. Default: a round length that gives at most 120 buckets.
    pub bucket: Option<u32>,
    /// Without it, the reader's right must hold across the cluster.
    pub namespace: Option<String>,
}

/// The range is widened to whole buckets, which are counted from 1970 in UTC.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Stats {
    #[schemars(with = "crate::Time")]
    pub since: Timestamp,
    #[schemars(with = "crate::Time")]
    pub until: Timestamp,
    /// Seconds.
    pub bucket: u32,
    /// From the oldest, with the empty ones.
    pub buckets: Vec<Bucket>,
    /// From the one with the most contradictions.
    pub commitments: Vec<CommitmentCounts>,
    /// From the one with the most contradictions. Outside Kubernetes, the namespace is empty.
    pub namespaces: Vec<NamespaceCounts>,
}

/// Contradictions, by what came of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    pub block: i64,
    pub ask: i64,
    pub warn: i64,
    /// Under `mode: observe`, whatever the commitment asked for.
    pub observed: i64,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Bucket {
    /// When it starts.
    #[schemars(with = "crate::Time")]
    pub time: Timestamp,
    #[serde(flatten)]
    pub counts: Counts,
    /// The allowed calls of the sessions that ended in it.
    pub allowed: i64,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CommitmentCounts {
    pub id: String,
    /// As in its latest event.
    pub statement: String,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NamespaceCounts {
    pub namespace: String,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Whoami {
    /// A Kubernetes user name, or `admin-token`.
    pub user: String,
    pub all_namespaces: bool,
    /// Those that the reader may see. With `allNamespaces`, those that have sent events.
    pub namespaces: Vec<String>,
}
