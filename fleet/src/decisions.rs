//! The sessions that wait for a person, and the way of that person's decision to them.
//!
//! A `GET` of [`INBOX_PATH`] is answered with an [`Inbox`]. A [`Request`] that is posted to [`PATH`] is answered with the
//! [`Decision`](crate::audit::Decision) as it is stored. The feed delivers that, and the agent posts an
//! [`Acknowledgement`].

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::audit::{Action, Pending};
use crate::events::Sender;

pub const INBOX_PATH: &str = "/api/v1/audit/inbox";
pub const PATH: &str = "/api/v1/audit/decisions";
pub const ACKNOWLEDGE_PATH: &str = "/api/v1/audit/acknowledgements";

pub const MAX_PAGE_ITEMS: usize = 200;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Query {
    pub namespace: Option<String>,
    pub limit: Option<usize>,
    /// The `next` of the page before.
    pub cursor: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Inbox {
    /// Those that are paused come first, and then those that have waited longest.
    pub sessions: Vec<Item>,
    /// Of every page.
    pub total: u64,
    pub next: Option<String>,
}

/// The latest standing of a session that is paused, or has a remediation pending.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "WaitingSession")]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub harness: String,
    pub session: String,
    pub sender: Sender,
    #[schemars(with = "crate::Time")]
    pub time: Timestamp,
    pub revision: u64,
    pub paused: Option<String>,
    pub pending: Option<Pending>,
    /// Whether the reader has the right to.
    pub can_decide: bool,
    /// One that the standing does not show yet.
    pub decision: Option<Underway>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Underway {
    pub action: Action,
    pub by: String,
    #[schemars(with = "crate::Time")]
    pub time: Timestamp,
}

/// A key that is not known is refused, since a misspelt `rollBack` would carry out another decision.
#[derive(Debug, Deserialize, JsonSchema)]
#[schemars(rename = "DecisionRequest")]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Request {
    pub harness: String,
    pub session: String,
    /// As the inbox gives it. It is needed only where two agents name their sessions alike.
    pub sender: Option<Sender>,
    pub audit_id: Option<String>,
    /// That of the item which the person saw.
    pub revision: Option<u64>,
    pub action: Action,
    pub prompt: Option<String>,
    #[serde(default)]
    pub roll_back: bool,
    /// The controller gives a decision its id and its author.
    #[schemars(skip)]
    pub id: Option<IgnoredAny>,
    #[schemars(skip)]
    pub by: Option<IgnoredAny>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Acknowledgement {
    pub id: String,
}
