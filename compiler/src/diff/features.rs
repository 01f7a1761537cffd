//! Changes to the session features, which no single call shows.

use gatec_gate::features::Features;
use serde_json::{Value, json};

use super::{Change, Direction, Policy};

pub(super) fn changes(old: &[&Policy], new: &[&Policy]) -> Vec<Change> {
    let [old, new] = [old, new].map(|stack| {
        stack.iter().map(|policy| policy.settings().features).fold(Features::default(), Features::strictest)
    });
    let [old, new, strictest] = [old, new, old.strictest(new)].map(|features| json!(features));
    let mut changes = Vec::new();
    for (feature, settings) in strictest.as_object().into_iter().flatten() {
        match (&old[feature], &new[feature]) {
            (Value::Null, _) => changes.push(Change::stated(Direction::Stricter, feature, "it was switched on".into())),
            (_, Value::Null) => changes.push(Change::stated(Direction::Weaker, feature, "it was switched off".into())),
            (old, new) => {
                for (key, strictest) in
                    settings.as_object().into_iter().flatten().filter(|(key, _)| old[key] != new[key])
                {
                    let direction = if new[key] == *strictest { Direction::Stricter } else { Direction::Weaker };
                    let reason = format!("it went from {} to {}", old[key], new[key]).replace('"', "");
                    changes.push(Change::stated(direction, &format!("{feature}.{key}"), reason));
                }
            }
        }
    }
    changes
}
