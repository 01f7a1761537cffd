//! Pods that are never scheduled, each with a real `gatec sync` that holds its token.

use gatec_e2e::fleet::{Agent, Controller, Daemon, eventually, forbidding};
use serde_json::{Value, json};

use crate::fixture::Cluster;

pub struct Pod {
    pub agent: Agent,
    pub name: String,
    pub sync: Daemon,
}

impl Cluster {
    /// Its name begins with `stem`, and puts it inside or outside a canary of 50%.
    pub fn pod(&self, controller: &Controller, stem: &str, is_canary: bool) -> Pod {
        let bucket = |name: &String| {
            let [a, b, c, d, ..] = *blake3::hash(format!("{}/{name}", self.id).as_bytes()).as_bytes();
            u32::from_be_bytes([a, b, c, d]) % 100
        };
        let name = (0..).map(|number| format!("{stem}{number}")).find(|name| (bucket(name) < 50) == is_canary).unwrap();
        let agent = Agent::new(controller, &self.pod_token(&self.id, &name, json!({})));
        Pod { sync: agent.follow(), agent, name }
    }

    /// Waits until the status of the set's current generation has this value at this JSON pointer, and returns it.
    #[track_caller]
    pub fn await_status(&self, set: &str, pointer: &str, value: Value) -> Value {
        let mut found = Value::Null;
        eventually(&format!("{set} has {value} at {pointer}"), || {
            std::thread::sleep(std::time::Duration::from_millis(200));
            found = self.get(set);
            found["status"]["conditions"][0]["observedGeneration"] == found["metadata"]["generation"]
                && found["status"].pointer(pointer) == Some(&value)
        });
        found["status"].take()
    }

    /// The Kubernetes Events of the first namespace's set of this name, oldest first, as `REASON: MESSAGE`.
    pub fn announced(&self, name: &str) -> Vec<String> {
        let mut events = self.get(&format!("events --field-selector involvedObject.name={name}"))["items"].take();
        let events = events.as_array_mut().unwrap();
        events.sort_by_key(|event| event["eventTime"].to_string());
        let text = |event: &Value, key: &str| event[key].as_str().unwrap().to_owned();
        events.iter().map(|event| format!("{}: {}", text(event, "reason"), text(event, "message"))).collect()
    }
}

impl Pod {
    /// Waits until these are its layers' endings: `""`, `"@candidate"` or `"@previous"`.
    #[track_caller]
    pub fn await_layers(&self, endings: &[&str]) {
        eventually(&format!("{} has the layers {endings:?}", self.name), || {
            let layers = self.agent.layers().unwrap();
            layers.iter().map(|name| name.find('@').map_or("", |at| &name[at..])).eq(endings.iter().copied())
        });
    }
}

pub fn stepwise(programs: &[&str], steps: &Value) -> Value {
    let mut spec = forbidding(programs);
    spec["rollout"] = json!({"steps": steps});
    spec
}

pub fn counts(matched: u32, current: u32) -> Value {
    json!({"matched": matched, "current": current, "stale": matched - current})
}
