//! Delivering events to the collector, and reading them back.
//!
//! A `POST` to [`PATH`] carries one JSON event a line and is answered with a [`Receipt`] once they are durable.
//! A `GET` with a [`Query`] is answered with a [`Page`].

use gatec_gate::event::{Body, Event};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::feed::Layer;

pub const PATH: &str = "/api/v1/events";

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
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    pub stored: u64,
    /// Events that the collector already had.
    pub repeated: u64,
    pub rejected: Vec<Rejection>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rejection {
    /// Counted from 1.
    pub line: usize,
    pub reason: String,
}

/// Who delivered an event, as their credential proves. The collector writes it into the event's `sender` field.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
    /// What tells this agent from every other, if anything does.
    pub fn agent_id(&self) -> Option<&str> {
        self.pod_uid.as_deref().or(self.agent.as_deref())
    }
}

/// An unknown filter is refused, since ignoring it would answer another question.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Query {
    pub namespace: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub session: Option<String>,
    pub commitment: Option<String>,
    pub since: Option<Timestamp>,
    pub order: Order,
    pub limit: Option<usize>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
}

/// Which events come first, by their time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    #[default]
    Newest,
    Oldest,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Page<E = Event> {
    /// A page of large events can hold fewer than the limit and still have a `next`.
    pub events: Vec<E>,
    pub next: Option<String>,
}
