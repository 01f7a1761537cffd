//! Sets, their status and their RuleBundles.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};

use gatec_e2e::fleet::{Controller, eventually, fails, forbidding, success};
use gatec_e2e::repository;
use serde_json::{Value, json};

use crate::fixture::{ADMIN_TOKEN, Cluster};
use crate::watching::counts;

fn message(set: &Value) -> &str {
    set["status"]["conditions"][0]["message"].as_str().unwrap()
}

#[test]
#[ignore = "needs a cluster"]
fn a_commitment_file_applies_unchanged_and_gives_the_bundle_that_gatec_compile_does() {
    let cluster = Cluster::new();
    let controller = Controller::start(&mut cluster.controller());
    let agent = cluster.agent(&controller);
    for (name, path) in [("cases", "tests/cases/policy.yaml"), ("company", "examples/company/commitments.yaml")] {
        let body = fs::read_to_string(repository().join(path)).unwrap().replace('\n', "\n  ");
        cluster.apply(format!(
            "apiVersion: gatec.dev/v1alpha1\nkind: CommitmentSet\nmetadata: {{name: {name}}}\nspec:\n  {body}"
        ));
        let set = cluster.await_condition(&format!("cset/{name}"), "Ready");
        success(agent.gatec().arg("compile").arg(repository().join(path)).args(["-o", "local.bundle"]));
        let synced =
            agent.sync_once().path(&format!("state/synced/{}.bundle", set["status"]["digest"].as_str().unwrap()));
        assert!(fs::read(synced).unwrap() == fs::read(agent.path("app/local.bundle")).unwrap());
    }
    let examples = fs::read_to_string(repository().join("examples/kubernetes/sets.yaml")).unwrap();
    cluster.apply(examples.replace("baseline", &cluster.id).replace("enabled", &cluster.id));
    cluster.await_condition(&format!("ccset/{}", cluster.id), "Ready");
    cluster.await_condition("cset/migrations", "Ready");
    let row = cluster.run("get cset/migrations --no-headers");
    assert_eq!(Vec::from_iter(row.split_whitespace().take(4)), ["migrations", "True", "observe", "1"]);
}

#[test]
#[ignore = "needs a cluster"]
fn a_misspelt_key_at_any_depth_stalls_the_set_and_weakens_nothing() {
    let cluster = Cluster::new();
    let controller = Controller::start(&mut cluster.controller());
    cluster.set("own", forbidding(&["alpha"]));
    let good = cluster.await_condition("cset/own", "Ready");
    let rule = json!({"id": "a", "statement": "s", "match": {"run": ["beta"], "path": ["x"]}});
    for (key, value, named) in [
        ("comitments", json!([]), "comitments"),
        ("commitments", json!([rule]), "`path`"),
        ("podSelecter", json!({}), "podSelecter"),
        ("podSelector", json!({"matchLabel": {"a": "b"}}), "`matchLabel`"),
        ("namespaceSelector", json!({}), "only its own namespace"),
        ("include", json!(["other.yaml"]), "other.yaml"),
    ] {
        let mut spec = json!({"mode": "observe", "commitments": []});
        spec[key] = value;
        cluster.set("own", spec);
        let set = cluster.await_condition("cset/own", "Stalled");
        assert!(message(&set).contains(named), "{}", message(&set));
        assert_eq!(set["status"]["observedGeneration"], set["metadata"]["generation"]);
        assert_eq!(set["status"]["active"], good["status"]["active"]);
    }
    let agent = cluster.agent(&controller);
    assert!(agent.sync_once().denies("alpha") && !agent.denies("beta"));

    cluster.set("new", json!({"comitments": []}));
    cluster.await_condition("cset/new", "Stalled");
    let late = cluster.agent(&controller);
    assert!(late.sync_once().denies("alpha"), "a set that never compiled affects only itself");

    // Nothing else would gate a new agent, and the broken set may be the deleted one under a new name.
    cluster.run("delete cset/own");
    eventually("the deletion counts", || !late.sync().arg("--once").output().unwrap().status.success());
    assert!(late.denies("alpha"));
    let ungated = cluster.agent(&controller);
    fails(ungated.sync().arg("--once"), "/new does not compile");
    assert_eq!(ungated.layers(), None);
    cluster.set("new", json!({"mode": "observe", "comitments": []}));
    cluster.await_condition("cset/new", "Stalled");
    assert_eq!(ungated.sync_once().layers(), Some(vec![]));
}

#[test]
#[ignore = "needs a cluster"]
fn a_restart_writes_nothing_and_a_broken_set_still_has_its_last_good_bundle() {
    let cluster = Cluster::new();
    let controller = Controller::start(&mut cluster.controller());
    cluster.set("sound", forbidding(&["alpha"]));
    cluster.set("broken", forbidding(&["beta"]));
    cluster.await_condition("cset/broken", "Ready");
    cluster.set("broken", json!({"commitments": [{"id": "no-statement"}]}));
    cluster.await_condition("cset/broken", "Stalled");
    let (running, url) = (cluster.agent(&controller), controller.url.clone());
    let sync = running.follow();
    let before = cluster.get("commitmentsets,rulebundles");
    assert!(!before.to_string().contains("finalizers"));

    drop(controller);
    assert!(running.denies("beta"));
    let controller = Controller::start_at(&mut cluster.controller(), &url);
    let late = cluster.agent(&controller);
    assert!(late.sync_once().denies("beta") && late.denies("alpha") && !late.denies("gamma"));
    eventually("the denial of the outage is collected", || controller.events(ADMIN_TOKEN, "contradiction").len() == 1);
    eventually("the agent is back", || sync.log().matches("the policy is current").count() > 1);
    assert_eq!(sync.log().matches("activated").count(), 1);
    assert_eq!(cluster.get("commitmentsets,rulebundles"), before);
    assert!(!controller.process.log().contains("status changed"));

    let specs = || Vec::from_iter(cluster.bundles().iter().map(|bundle| bundle["spec"].clone()));
    let stored = specs();
    cluster.run("delete rulebundles --all --wait=false");
    eventually("both bundles are remade", || specs() == stored);
    controller.process.stop();
}

#[test]
#[ignore = "needs a cluster"]
fn a_bundle_that_cannot_be_stored_is_retried_while_the_old_one_serves() {
    let cluster = Cluster::new();
    let controller = Controller::start(&mut cluster.controller());
    cluster.set("own", forbidding(&["alpha"]));
    cluster.await_condition("cset/own", "Ready");
    let grant = |verbs| {
        let patch = json!([{"op": "replace", "path": "/rules/2/verbs", "value": verbs}]);
        cluster.run(&format!("patch clusterrole {} --type json -p {patch}", cluster.id))
    };
    grant(json!(["get", "list", "watch"]));
    cluster.set("own", forbidding(&["beta"]));
    let set = cluster.await_condition("cset/own", "Reconciling");
    assert!(message(&set).contains("cannot create") && set["status"]["observedGeneration"] == 1, "{set}");
    let agent = cluster.agent(&controller);
    let _sync = agent.follow();
    assert!(agent.denies("alpha") && !agent.denies("beta"));
    grant(json!(["get", "list", "watch", "create", "delete"]));
    eventually("the edit is active", || agent.denies("beta"));
}

#[test]
#[ignore = "needs a cluster"]
fn ten_thousand_rules_roll_out_and_are_stored_in_immutable_parts_that_are_pruned() {
    let name = |number: u32| {
        let mut hasher = DefaultHasher::new();
        number.hash(&mut hasher);
        format!("p{:016x}", hasher.finish())
    };
    let rule = |number| json!({"id": name(number), "statement": name(number + 10_000), "match": {"commands": [name(number + 20_000)]}});
    let cluster = Cluster::new();
    let controller = Controller::start(&mut cluster.controller());
    cluster.set("large", forbidding(&["beta"]));
    cluster.await_condition("cset/large", "Ready");
    let pod = cluster.pod(&controller, "a", true);
    let (agent, rollout) = (&pod.agent, json!({"steps": [{"percent": 50, "for": "0s"}]}));
    cluster.set("large", json!({"commitments": Vec::from_iter((0..10_000).map(rule)), "rollout": rollout}));
    cluster.run("wait --timeout 600s --for jsonpath={.status.phase}=Canary cset/large");
    pod.await_layers(&["", "@previous"]);
    assert!(!agent.denies("beta"));
    assert_eq!(cluster.await_condition("cset/large", "Ready")["status"]["active"]["rules"], 10_000);
    cluster.await_status("cset/large", "/pods", counts(1, 1));
    eventually("the predecessor is pruned", || cluster.bundles().iter().all(|part| part["spec"]["parts"] != 1));
    let parts = cluster.bundles();
    assert!(parts.len() > 1 && parts[0]["spec"]["parts"] == parts.len(), "{} parts", parts.len());
    let first = parts[0]["metadata"]["name"].as_str().unwrap();
    fails(
        &mut cluster.kubectl(&format!(r#"patch rulebundle {first} --type merge -p {{"spec":{{"data":""}}}}"#)),
        "immutable",
    );

    assert!(agent.denies(&name(20_000)) && agent.denies(&name(29_999)) && !agent.denies("alpha"));
    cluster.set("large", forbidding(&["alpha"]));
    eventually("the edit is active", || agent.denies("alpha"));
    eventually("the old parts are pruned", || cluster.bundles().len() == 1);
    cluster.run("delete cset/large");
    eventually("the set's bundle goes with it", || cluster.bundles().is_empty());
}
