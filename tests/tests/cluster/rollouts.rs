//! Changes that go out in steps.

use gatec_e2e::fleet::{Controller, eventually, forbidding};
use serde_json::json;

use crate::fixture::{ADMIN_TOKEN, Cluster};
use crate::watching::{counts, stepwise};

const SET: &str = "cset/own";

fn reasons(cluster: &Cluster) -> Vec<String> {
    let announced = cluster.announced("own");
    announced.iter().map(|event| event.split(':').next().unwrap().into()).filter(|it| it != "NoEvidence").collect()
}

#[test]
#[ignore = "needs a cluster"]
fn a_change_observes_is_suspended_goes_to_a_canary_and_then_to_everyone() {
    let cluster = Cluster::new();
    let controller = Controller::start(&mut cluster.controller());
    let steps = json!([{"mode": "observe", "for": "1s"}, {"percent": 50, "for": "1s"}]);
    cluster.set("own", stepwise(&["alpha", "old"], &steps));
    let first = cluster.await_condition(SET, "Ready")["status"]["digest"].take();
    let (canary, other) = (cluster.pod(&controller, "a", true), cluster.pod(&controller, "b", false));

    cluster.set("own", stepwise(&["alpha", "beta"], &steps));
    let waiting = cluster.await_status(SET, "/conditions/0/reason", json!("NoEvidence"));
    assert_eq!((&waiting["phase"], &waiting["digest"]), (&json!("Observing"), &first));
    [&canary, &other].iter().for_each(|pod| pod.await_layers(&["", "@candidate"]));
    assert_eq!(cluster.bundles().len(), 2);
    let (_, listed) = controller.ask(ADMIN_TOKEN, &format!("/api/v1/sets?namespace={}", cluster.id), None);
    assert_eq!(listed["sets"][0]["candidate"], waiting["rollout"]["candidate"]["digest"]);
    assert_eq!((&listed["sets"][0]["step"], &listed["sets"][0]["steps"]), (&json!(1), &steps));

    cluster.run(r#"patch cset/own --type merge -p {"spec":{"suspend":true}}"#);
    cluster.await_status(SET, "/phase", json!("Suspended"));
    assert!(other.agent.denies("old") && !canary.agent.denies("beta"));
    eventually("the evidence that would pass the step is in", || {
        controller.agents(ADMIN_TOKEN).iter().all(|agent| agent["layers"][1]["calls"].as_u64() > Some(0))
    });
    assert_eq!(cluster.get(SET)["status"]["rollout"]["step"], 1);
    cluster.run(r#"patch cset/own --type merge -p {"spec":{"suspend":null}}"#);

    cluster.await_status(SET, "/phase", json!("Canary"));
    canary.await_layers(&["", "@previous"]);
    other.await_layers(&[""]);
    assert!(other.agent.denies("old") && !other.agent.denies("beta"));
    // What the predecessor blocked too is no new block, so this is the evidence that ends the step.
    assert!(!canary.agent.denies("old") || canary.agent.layers().unwrap().len() == 1);
    assert!(canary.agent.denies("alpha"));
    let second = cluster.await_condition(SET, "Ready")["status"]["digest"].take();
    cluster.await_status(SET, "/pods", counts(2, 2));
    assert!([&canary, &other].iter().all(|pod| pod.agent.denies("beta") && !pod.agent.denies("old")));
    eventually("the predecessor is pruned", || cluster.bundles().len() == 1);
    let row = cluster.run("get cset/own --no-headers");
    assert_eq!(Vec::from_iter(row.split_whitespace().skip(4).take(4)), ["Active", "2", "2", "0"]);

    cluster.set("own", stepwise(&["alpha", "old"], &steps));
    let back = cluster.await_condition(SET, "Ready");
    assert_eq!((&back["status"]["digest"], &back["status"]["history"][0]), (&first, &second));
    let expected = ["Compiled", "Progressing", "Suspended", "Progressing", "Progressing", "Compiled", "Compiled"];
    eventually("each change of state is one Event", || reasons(&cluster) == expected);

    cluster.run(&format!("delete pod/{}", other.name));
    cluster.await_status(SET, "/pods", counts(1, 1));
    assert!(controller.metric("rollout_lag_seconds_count") > Some(0.0));
}

#[test]
#[ignore = "needs a cluster"]
fn blocked_canaries_roll_a_change_back_and_a_restart_does_not_try_it_again() {
    let cluster = Cluster::new();
    let controller = Controller::start(&mut cluster.controller());
    cluster.set("own", forbidding(&["alpha"]));
    let first = cluster.await_condition(SET, "Ready")["status"]["digest"].take();
    let pods = ["a", "b"].map(|stem| cluster.pod(&controller, stem, true));
    cluster.set("own", stepwise(&["alpha", "beta"], &json!([{"percent": 50, "for": "1h"}])));
    pods.iter().for_each(|pod| pod.await_layers(&["", "@previous"]));

    let specs = || Vec::from_iter(cluster.bundles().iter().map(|bundle| bundle["spec"].clone()));
    let stored = specs();
    cluster.run("delete rulebundles --all --wait=false");
    eventually("the predecessor and the candidate are remade", || specs() == stored);

    assert!((0..5).all(|_| pods[0].agent.denies("beta")) && pods[1].agent.denies("alpha"));
    let noisy = cluster.await_status(SET, "/rollout/evidence", json!({"activated": 2, "called": 2, "blocked": 1}));
    assert_eq!(noisy["phase"], "Canary");
    assert!(pods[1].agent.denies("beta"));
    let back = cluster.await_condition(SET, "Stalled");
    assert_eq!((&back["status"]["phase"], &back["status"]["digest"]), (&json!("RolledBack"), &first));
    for pod in &pods {
        pod.await_layers(&[""]);
        assert!(pod.agent.denies("alpha") && !pod.agent.denies("beta"));
    }
    eventually("an Event says why", || cluster.announced("own").pop().unwrap().contains("2 of 2 pods met new blocks"));
    eventually("the candidate is pruned", || cluster.bundles().len() == 1);
    cluster.await_status(SET, "/pods", counts(2, 2));
    assert_eq!(controller.metric("rollbacks_total"), Some(1.0));

    let (before, url) = (cluster.get("commitmentsets,rulebundles,events"), controller.url.clone());
    drop(controller);
    let controller = Controller::start_at(&mut cluster.controller(), &url);
    eventually("the new process has looked at the set more than once", || {
        controller.metric("reconcile_seconds_count") > Some(1.0)
    });
    assert_eq!(controller.metric("status_writes_total"), Some(0.0));
    assert_eq!(cluster.get("commitmentsets,rulebundles,events"), before);
}
