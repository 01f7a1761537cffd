//! Who runs what.
//!
//! An agent posts a [`Report`] to [`PATH`] when something in it changes, and otherwise every [`REPORT_INTERVAL`].
//! A `GET` with a [`Query`] is answered with a [`Page`].

use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::events::Sender;
use crate::exception::{self, Exception};
use crate::feed::{Abilities, Layer};

pub const PATH: &str = "/api/v1/agents";

/// Carries a secret that an agent made for itself. Where a token names no pod, its hash is the agent's identity.
pub const KEY_HEADER: &str = "gatec-agent-key";

pub const REPORT_INTERVAL: Duration = Duration::from_secs(60);
/// An agent that has not been heard for this long is silent.
pub const SILENCE: Duration = Duration::from_secs(150);

pub const MAX_PAGE_AGENTS: usize = 1000;

/// What an agent says of itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// Absent for a gatec that does not report, of which the controller knows only what its feed shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(flatten)]
    pub abilities: Abilities,
    /// It has no stack yet, or a damaged one.
    pub waiting: bool,
    pub layers: Vec<Running>,
    /// The names of the exceptions that it holds.
    pub exceptions: Vec<String>,
    /// A hash of what they excuse, and until when.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exceptions_digest: Option<String>,
    /// Why it did not activate something that it was sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
    /// Its `sync` was told to end.
    pub stopped: bool,
}

impl Report {
    pub fn stack(&self) -> Option<Vec<Layer>> {
        (!self.waiting).then(|| self.layers.iter().map(|running| running.layer.clone()).collect())
    }

    pub fn set_exceptions(&mut self, held: &[Exception]) {
        self.exceptions = held.iter().map(|exception| exception.name.clone()).collect();
        self.exceptions_digest = (!held.is_empty()).then(|| exception::digest(held.iter()));
    }

    /// Whether it has just these exceptions, and each as it is now.
    pub fn holds<'a>(&self, exceptions: impl Iterator<Item = &'a Exception> + Clone) -> bool {
        exceptions.clone().map(|exception| &exception.name).eq(&self.exceptions)
            && self.exceptions_digest.as_ref().is_none_or(|digest| *digest == exception::digest(exceptions))
    }
}

/// An active layer, and what it has met since it became active with this digest and mode.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RunningLayer")]
#[serde(rename_all = "camelCase")]
pub struct Running {
    #[serde(flatten)]
    pub layer: Layer,
    #[serde(default)]
    pub calls: u64,
    /// The calls that it stopped, or observing would have, and that no other layer stopped. Another layer of the same
    /// set, whose name differs only after an `@`, counts as stopping a call even while it observes.
    #[serde(default)]
    pub new_blocks: u64,
    /// When the last of those calls was counted, by the agent's clock.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<crate::Time>")]
    pub last_call: Option<Timestamp>,
}

impl From<Layer> for Running {
    fn from(layer: Layer) -> Running {
        Running { layer, calls: 0, new_blocks: 0, last_call: None }
    }
}

/// An agent's last report, under its proven identity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AgentState {
    /// As [`Sender::agent_id`].
    pub id: String,
    #[serde(flatten)]
    pub sender: Sender,
    #[serde(flatten)]
    pub report: Report,
    /// Something that selects it needs a newer gatec.
    pub too_old: bool,
    #[schemars(with = "crate::Time")]
    pub last_seen: Timestamp,
}

impl AgentState {
    /// `NAMESPACE/POD`, or where no pod is proven, the host that it claims with the start of its id.
    pub fn name(&self) -> String {
        let place = self.sender.namespace.as_ref().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        match &self.sender.pod {
            Some(pod) => format!("{place}{pod}"),
            None => format!("{place}{} ({:.8})", self.report.host.as_deref().unwrap_or("unknown"), self.id),
        }
    }

    pub fn is_silent(&self, now: Timestamp) -> bool {
        self.report.stopped || self.last_seen + SILENCE < now
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Freshness")]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It runs all that selects it.
    Current,
    Stale,
    /// It is not heard from, and what it last reported is still current.
    Silent,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Agent")]
pub struct Listed {
    #[serde(flatten)]
    pub agent: AgentState,
    pub state: State,
    /// Why it is not current.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Query {
    pub namespace: Option<String>,
    pub state: Option<State>,
    pub limit: Option<usize>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "AgentPage")]
pub struct Page {
    /// By namespace, then by name.
    pub agents: Vec<Listed>,
    /// Of every page, whatever `state` was asked for.
    pub totals: Totals,
    pub next: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "AgentTotals")]
pub struct Totals {
    pub current: u64,
    pub stale: u64,
    pub silent: u64,
}

/// An age as people say it.
pub fn rounded(age: Duration) -> String {
    match age.as_secs() {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds @ ..172_800 => format!("{} h", seconds / 3600),
        seconds => format!("{} days", seconds / 86_400),
    }
}

/// Zero for a time that another clock has put in the future.
pub fn age(time: Timestamp) -> Duration {
    Timestamp::now().duration_since(time).try_into().unwrap_or_default()
}
