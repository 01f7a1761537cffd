//! Delivering events to the collector, and reading them back.
//!
//! A `POST` to [`PATH`] carries one JSON event a line and is answered with a [`Receipt`] once they are durable.
//! A `GET` with a [`Query`] is answered with a [`Page`], or at [`STREAM_PATH`] with server-sent events.

use gatec_gate::event::{Body, Contradiction, Event};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::feed::Layer;

pub const PATH: &str = "/api/v1/events";
/// Each message has an event as its `data`, and an `id` to resume from with `Last-Event-ID`. One of the type `end`
/// has a [`Problem`](crate::Problem), and is the last.
pub const STREAM_PATH: &str = "/api/v1/events/stream";

pub const MAX_EVENT_BYTES: usize = 256 << 10;
pub const MAX_BATCH_BYTES: usize = 2 << 20;
pub const MAX_BATCH_EVENTS: usize = 5000;
pub const MAX_PAGE_EVENTS: usize = 1000;

/// An agent began to enforce this stack.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activation {
    pub layers: Vec<Layer>,
}

impl Body for Activation {
    const TYPE: &'static str = "activation";
}

/// Every line of the batch is accounted for here, and none should be sent again.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub stored: u64,
    /// Events that the collector already had.
    pub repeated: u64,
    pub rejected: Vec<Rejection>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Rejection {
    /// Counted from 1.
    pub line: usize,
    pub reason: String,
}

/// Who delivered an event, as their credential proves. The collector writes it into the event's `sender` field.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Sender {
    /// A service account's user name, or `shared-token`.
    pub user: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod_uid: Option<String>,
    /// Where the token names no pod: the hash of the key that the agent made for itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
}

impl Sender {
    /// As the collector stamped it. An event of the local log has none, and gets the default.
    pub fn of(event: &Event) -> Sender {
        event.fields.get("sender").and_then(|sender| Sender::deserialize(sender).ok()).unwrap_or_default()
    }

    /// What tells this agent from every other, if anything does.
    pub fn agent_id(&self) -> Option<&str> {
        self.pod_uid.as_deref().or(self.agent.as_deref())
    }
}

/// An unknown filter is refused, since ignoring it would answer another question.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Query {
    /// The sender's. Without it, the reader's right must hold across the cluster.
    pub namespace: Option<String>,
    /// The sender's.
    pub pod: Option<String>,
    pub id: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub session: Option<String>,
    /// An event's `commitmentId`.
    pub commitment: Option<String>,
    /// Only contradictions, of which this came.
    pub outcome: Option<Outcome>,
    /// Text within any of an event's texts. ASCII letters match in either case.
    pub q: Option<String>,
    /// From this time on.
    #[schemars(with = "Option<crate::Time>")]
    pub since: Option<Timestamp>,
    /// Before this time.
    #[schemars(with = "Option<crate::Time>")]
    pub until: Option<Timestamp>,
    pub order: Order,
    /// The most events in a page. Default: 100.
    #[schemars(range(min = 1, max = MAX_PAGE_EVENTS))]
    pub limit: Option<usize>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
}

/// What came of a contradiction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Block,
    Ask,
    Warn,
    /// Nothing, under `mode: observe`.
    Observed,
}

impl Outcome {
    pub const ALL: [Outcome; 4] = [Outcome::Block, Outcome::Ask, Outcome::Warn, Outcome::Observed];

    /// `None` for any event but a contradiction.
    pub fn of(event: &Event) -> Option<Outcome> {
        Outcome::from_fields(&event.kind, event.text("outcome"), event.text("mode"))
    }

    pub fn from_fields(kind: &str, outcome: Option<&str>, mode: Option<&str>) -> Option<Outcome> {
        let asked = outcome.filter(|_| kind == Contradiction::TYPE)?;
        let asked = [Outcome::Block, Outcome::Ask, Outcome::Warn].into_iter().find(|it| it.name() == asked)?;
        Some(if mode == Some("observe") { Outcome::Observed } else { asked })
    }

    pub fn name(self) -> &'static str {
        match self {
            Outcome::Block => "block",
            Outcome::Ask => "ask",
            Outcome::Warn => "warn",
            Outcome::Observed => "observed",
        }
    }
}

/// Which events come first, by their time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    #[default]
    Newest,
    Oldest,
}

/// The work for a page is bounded, so it can be short, or even empty, and still have a `next`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Page")]
pub struct Page<E = Event> {
    pub events: Vec<E>,
    pub next: Option<String>,
    /// With a `next`: the time that the search has reached.
    #[serde(default)]
    #[schemars(with = "Option<crate::Time>")]
    pub searched_to: Option<Timestamp>,
    /// As the stream's `Last-Event-ID`, it gives just the events that came too late for this list of pages.
    #[serde(default)]
    pub live: Option<String>,
}

/// Stands for an [`Event`] in a schema.
#[derive(JsonSchema)]
#[schemars(rename = "Event", description = "Each type of event adds fields of its own.")]
pub struct Envelope {
    pub v: u32,
    pub id: String,
    #[schemars(rename = "type")]
    pub kind: String,
    pub time: crate::Time,
    pub session: Option<String>,
    pub harness: Option<String>,
    /// The digest of the bundle that the event is about.
    pub bundle: Option<String>,
    /// Written by the collector.
    pub received: Option<crate::Time>,
    /// Written by the collector.
    pub sender: Option<Sender>,
}
