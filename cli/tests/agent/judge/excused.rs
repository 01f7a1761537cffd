//! Exceptions, as the hook finds them beside the synced stack.

use gatec_gate::bundle::Bundle;
use jiff::{Timestamp, ToSpan};
use serde_json::json;

use super::{Court, assert_denied, fair};

impl Court {
    /// Moves the repository's commitments to the synced layer `cluster/base`.
    fn enrol(&self) {
        let synced = self.user.home.join(".local/state/gatec/synced");
        std::fs::create_dir_all(&synced).unwrap();
        let (source, path) = (self.user.read("app/COMMITMENTS.yaml"), synced.join("new"));
        std::fs::write(&path, gatec_compiler::compile_text("base", &source).unwrap().bytes).unwrap();
        std::fs::copy(&path, synced.join(format!("{}.bundle", Bundle::open(&path).unwrap().digest()))).unwrap();
        self.user.write("app/COMMITMENTS.yaml", "commitments: []");
    }

    fn excuse(&self, commitments: &[&str], layers: &str, minutes: i64) {
        let synced = self.user.home.join(".local/state/gatec/synced");
        let digest = Bundle::open(&synced.join("new")).unwrap().digest();
        let expires = Timestamp::now() + minutes.minutes();
        let stack = json!({
            "version": 1,
            "layers": [{"name": "cluster/base", "digest": digest, "mode": "enforce"}],
            "exceptions": [{"name": "ops/e", "commitments": commitments, "layers": [layers], "expires": expires, "reason": "why"}],
        });
        std::fs::write(synced.join("stack.json"), stack.to_string()).unwrap();
    }
}

#[test]
fn an_excused_commitment_costs_no_question_and_spares_no_other() {
    let court = Court::new("", fair);
    court.enrol();
    court.excuse(&["on-task", "tidy", "ci-frozen"], "cluster/", 60);
    assert_eq!((court.call("touch .github/offtopic").0.as_str(), court.asked()), ("pass", 0));
    let uses = court.user.events("exception");
    assert_eq!(Vec::from_iter(uses.iter().map(|event| &event["commitmentId"])), ["ci-frozen", "on-task", "tidy"]);
    assert!(uses.iter().all(|event| event["exception"] == "ops/e" && event["reason"] == "why"));

    // Were it not excused, the block would make the judge's answer moot.
    court.excuse(&["ci-frozen"], "cluster/", 60);
    assert_denied(court.call("touch .github/offtopic"), "on-task");
    assert_eq!(court.asked(), 1);
}

#[test]
fn an_exception_lifts_nothing_out_of_its_time_or_reach() {
    let court = Court::new("", fair);
    court.enrol();
    for (layers, minutes) in [("cluster/", -1), ("namespace/shop/", 60)] {
        court.excuse(&["ci-frozen"], layers, minutes);
        assert_denied(court.call("touch .github/a"), "ci-frozen");
    }
    assert!(court.user.events("exception").is_empty());

    court.excuse(&["ci-frozen", "gatec:self"], "cluster/", 60);
    assert_denied(court.call("gatec uninstall claude"), "gatec:self");
    court.user.write("app/COMMITMENTS.yaml", super::COMMITMENTS);
    assert_denied(court.call("touch .github/a"), "ci-frozen");
}
