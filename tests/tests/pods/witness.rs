//! A pod that keeps making calls, so that whatever a fault does to its gate is on record.

use std::collections::BTreeSet;

use gatec_e2e::fleet::eventually;
use gatec_e2e::pods::{HOOK, Namespace, Release, agent, call};
use serde_json::{Value, json};

const POD: &str = "witness";

/// Its first rule and its last both stop the witness's call, and both name the version.
pub fn policy(version: u32, rules: u32) -> Value {
    let rule = |id: String, pattern: String| json!({"id": id, "statement": "No.", "match": {"run": [pattern]}});
    let end = |name: &str| rule(format!("{name}-v{version}"), name.into());
    // So that the bundle does not compress to nothing.
    let noise = |number: u32| u64::from(number).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let between = (2..rules).map(|number| rule(format!("g{number}"), format!("tool{number} --{:x}", noise(number))));
    json!({"commitments": Vec::from_iter([end("first")].into_iter().chain(between).chain([end("last")]))})
}

pub struct Witness<'a>(&'a Namespace);

impl Witness<'_> {
    pub fn start(namespace: &Namespace, adjust: impl FnOnce(&mut Value)) -> Witness<'_> {
        let mut pod = agent(POD, include_str!("witness.sh"));
        let call = call("SESSION", "COMMAND").to_string();
        pod["spec"]["containers"][0]["env"] = json!([{"name": "HOOK", "value": HOOK}, {"name": "CALL", "value": call}]);
        adjust(&mut pod["spec"]);
        namespace.apply(pod);
        namespace.await_ready(POD);
        Witness(namespace)
    }

    /// The version that each round saw. Every round so far must have seen one whole policy.
    #[track_caller]
    pub fn rounds(&self) -> Vec<u32> {
        let log = self.0.log(POD, "agent");
        let version = |(line, round): (&str, u32)| {
            let version = line.rsplit_once("-v").and_then(|(_, end)| end.strip_suffix('|')?.parse().ok());
            let version: u32 = version.unwrap_or_else(|| panic!("a call was not gated as it should be: {line}"));
            assert_eq!(line, format!("{round}|first-v{version} last-v{version}|"));
            version
        };
        log.lines().filter(|line| *line != "stopped").zip(1..).map(version).collect()
    }

    #[track_caller]
    pub fn await_version(&self, version: u32) {
        eventually(&format!("the pod enforces version {version}"), || self.rounds().last() == Some(&version));
    }

    /// Waits for some more rounds, all under this version.
    #[track_caller]
    pub fn stays_at(&self, version: u32) {
        let before = self.rounds().len();
        eventually("the pod makes more calls", || self.rounds().len() >= before + 3);
        assert!(self.rounds()[before..].iter().all(|seen| *seen == version));
    }

    pub fn sidecar(&self) -> Value {
        self.0.sidecar(POD)
    }

    pub fn sidecar_log(&self) -> String {
        self.0.log(POD, "gatec")
    }

    /// The policy never went back, and the collector has both denials of every round, once.
    #[track_caller]
    pub fn finish(self, release: &Release) {
        assert!(self.0.exec(POD, "touch /tmp/stop").status.success());
        eventually("the pod stops calling", || self.0.log(POD, "agent").ends_with("stopped\n"));
        let (rounds, door) = (self.rounds(), release.door());
        assert!(rounds.is_sorted(), "{rounds:?}");
        let of_round = |(version, round)| ["first", "last"].map(|end| format!("{round} {end}-v{version}"));
        let expected = BTreeSet::from_iter(rounds.iter().zip(1..).flat_map(of_round));
        let mut stored = Vec::new();
        eventually("every denial has arrived", || {
            let events = door.events(self.0, "contradiction");
            let enforced = events.iter().filter(|event| event["sender"]["pod"] == POD && event["mode"] != "observe");
            stored = enforced.map(|it| format!("{} {}", it["session"], it["commitmentId"]).replace('"', "")).collect();
            stored.len() >= expected.len()
        });
        stored.sort();
        assert_eq!(stored, Vec::from_iter(expected));
    }
}
