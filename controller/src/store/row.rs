//! An event as it is stored.

use gatec_fleet::events::{MAX_EVENT_BYTES, Outcome, Sender};
use gatec_gate::event::{Body, Event, Loss, SessionEnd};
use jiff::Timestamp;
use serde_json::{Value, json};

/// For the fields that are indexed.
const MAX_KEY_BYTES: usize = 512;
/// Well within what JSON readers take, so that no event can make a page unreadable.
const MAX_DEPTH: usize = 32;

pub struct Row {
    pub(super) id: String,
    pub(super) namespace: String,
    pub(super) kind: String,
    pub(super) time: i64,
    pub(super) received: i64,
    pub(super) session: Option<String>,
    pub(super) commitment: Option<String>,
    pub(super) pod: Option<String>,
    pub(super) outcome: Option<Outcome>,
    pub(super) amount: Option<u32>,
    pub(super) body: String,
}

impl Row {
    /// Checks one line from an agent, and stamps it with what the agent cannot choose: who sent it, and when.
    pub fn new(line: &[u8], sender: &Sender, received: Timestamp) -> Result<Row, String> {
        if line.len() > MAX_EVENT_BYTES {
            return Err(format!("the event is over {MAX_EVENT_BYTES} bytes"));
        }
        let mut event: Event = serde_json::from_slice(line).map_err(|error| format!("not an event: {error}"))?;
        if !is_key(&event.id) || !is_key(&event.kind) {
            return Err(format!("`id` and `type` must each be 1 to {MAX_KEY_BYTES} bytes of plain text"));
        }
        if event.fields.values().any(|value| is_deeper_than(value, MAX_DEPTH)) {
            return Err(format!("the event nests more than {MAX_DEPTH} levels deep"));
        }
        event.fields.insert("sender".into(), json!(sender));
        event.fields.insert("received".into(), json!(received));
        let amount = match event.kind.as_str() {
            SessionEnd::TYPE => event.fields.get("allowed"),
            Loss::TYPE => event.fields.get("dropped"),
            _ => None,
        };
        Ok(Row {
            amount: amount.and_then(|amount| amount.as_u64()?.try_into().ok()),
            outcome: Outcome::of(&event),
            pod: sender.pod.clone(),
            body: serde_json::to_string(&event).map_err(|error| error.to_string())?,
            namespace: sender.namespace.clone().unwrap_or_default(),
            // An event dated in the future would otherwise stay the newest.
            time: event.time.min(received).as_microsecond(),
            received: received.as_microsecond(),
            commitment: event.text("commitmentId").filter(|id| is_key(id)).map(str::to_owned),
            session: event.session.filter(|session| is_key(session)),
            id: event.id,
            kind: event.kind,
        })
    }
}

fn is_key(text: &str) -> bool {
    (1..=MAX_KEY_BYTES).contains(&text.len()) && !text.contains(char::is_control)
}

fn is_deeper_than(value: &Value, levels: usize) -> bool {
    let deeper = |inner| levels == 0 || is_deeper_than(inner, levels - 1);
    match value {
        Value::Array(items) => items.iter().any(deeper),
        Value::Object(fields) => fields.values().any(deeper),
        _ => false,
    }
}
