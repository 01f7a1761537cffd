//! A query's filters, applied to one event. The collector's SQL must agree with this.

use gatec_gate::event::Event;
use serde_json::Value;

use crate::events::{Outcome, Query};

impl Query {
    pub fn matches(&self, event: &Event) -> bool {
        let sender = |key| event.fields.get("sender").and_then(|sender| sender.get(key)?.as_str());
        let keys = [
            (&self.namespace, sender("namespace").or(Some(""))),
            (&self.pod, sender("pod")),
            (&self.id, Some(&event.id)),
            (&self.kind, Some(&event.kind)),
            (&self.session, event.session.as_deref()),
            (&self.commitment, event.text("commitmentId")),
        ];
        keys.into_iter().all(|(wanted, found)| wanted.is_none() || wanted.as_deref() == found)
            && self.outcome.is_none_or(|outcome| Outcome::of(event) == Some(outcome))
            && self.since.is_none_or(|since| event.time >= since)
            && self.until.is_none_or(|until| event.time < until)
            && self.finds_text(event)
    }

    /// The filter `q` alone. The names of fields are not the event's text.
    pub fn finds_text(&self, event: &Event) -> bool {
        let Some(wanted) = self.q.as_deref().map(str::to_ascii_lowercase) else { return true };
        let is_hit = |text: &String| text.to_ascii_lowercase().contains(&wanted);
        let optional = [&event.session, &event.harness, &event.bundle].into_iter().flatten();
        optional.chain([&event.id, &event.kind]).any(is_hit) || event.fields.values().any(|it| any_text(it, &is_hit))
    }
}

fn any_text(value: &Value, is_hit: &impl Fn(&String) -> bool) -> bool {
    match value {
        Value::String(text) => is_hit(text),
        Value::Array(items) => items.iter().any(|item| any_text(item, is_hit)),
        Value::Object(fields) => fields.values().any(|field| any_text(field, is_hit)),
        _ => false,
    }
}
