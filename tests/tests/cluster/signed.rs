//! Bundles that were compiled and signed elsewhere, applied as `gatec compile --emit k8s` writes them.

use std::fs;

use gatec_e2e::fleet::{Agent, Controller, eventually, fails, forbidding, success};
use serde_json::{Value, json};

use crate::fixture::Cluster;

/// Returns the manifests' documents.
fn emit(agent: &Agent, policy: &Value, options: &str) -> Vec<String> {
    fs::write(agent.path("app/policy.json"), policy.to_string()).unwrap();
    success(agent.gatec().args(format!("compile policy.json --emit k8s -o out.yaml {options}").split(' ')));
    fs::read_to_string(agent.path("app/out.yaml")).unwrap().split("---\n").skip(1).map(str::to_owned).collect()
}

/// Client-side, as plain `kubectl apply` and Argo CD do it, unless `how` says otherwise.
fn apply(cluster: &Cluster, agent: &Agent, how: &str, documents: &[String]) {
    fs::write(agent.path("app/some.yaml"), documents.join("---\n")).unwrap();
    success(cluster.kubectl(&format!("{how} -f")).arg(agent.path("app/some.yaml")));
}

#[test]
#[ignore = "needs a cluster"]
fn ten_thousand_signed_rules_are_applied_client_side_served_intact_and_never_pruned() {
    let cluster = Cluster::new();
    let controller = Controller::start(&mut cluster.controller());
    let agent = cluster.agent(&controller);
    for key in ["old", "new"] {
        success(agent.gatec().args(["keygen", "-o", key]));
    }
    let sync = |key: &str| {
        let mut sync = agent.sync();
        sync.args(["--once", "--trusted-key", key]);
        sync
    };
    let rule = |number: u64| {
        let name = format!("tool{:x}", number.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        json!({"id": name, "statement": "Never.", "match": {"commands": [format!(r"^{name}\s+--rule-{number}\b")]}})
    };
    let policy = json!({"commitments": Vec::from_iter((0..10_000).map(rule))});
    let options = format!("--name big --namespace {}", cluster.id);
    let documents = emit(&agent, &policy, &format!("{options} --sign old --commit abcdef1"));
    let (parts, set) = documents.split_at(documents.len() - 1);
    assert!(parts.len() > 2, "{} parts", parts.len());

    // GitOps tools apply in an order of their own.
    apply(&cluster, &agent, "apply", &[set, &parts[1..]].concat());
    assert_eq!(
        cluster.await_condition("cset/big", "Reconciling")["status"]["conditions"][0]["reason"],
        "BundleMissing"
    );
    apply(&cluster, &agent, "apply", &documents);
    assert_eq!(cluster.await_condition("cset/big", "Ready")["status"]["active"]["rules"], 10_000);
    // As Flux does it.
    apply(&cluster, &agent, "apply --server-side", &documents);
    success(&mut sync("old.pub"));
    assert!(agent.denies("tool0 --rule-0") && !agent.denies("ls"));
    success(agent.gatec().args("compile policy.json -o local.bundle --sign old --commit abcdef1".split(' ')));
    let mut synced =
        fs::read_dir(agent.path("state/synced")).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap());
    let local = fs::read(agent.path("app/local.bundle")).unwrap();
    assert!(synced.any(|bytes| bytes == local));

    // The same digest under another key reaches the agent.
    fails(&mut sync("new.pub"), "no key that is pinned");
    let rotated = emit(&agent, &policy, &format!("{options} --sign new"));
    apply(&cluster, &agent, "apply", &rotated);
    cluster.await_condition("cset/big", "Ready");
    eventually("the new signature is served", || sync("new.pub").output().unwrap().status.success());

    // Someone who can edit the set, and has no key, weakens nothing.
    let patch = json!([{"op": "replace", "path": "/spec", "value": forbidding(&["alpha"])}]).to_string();
    success(cluster.kubectl("patch cset/big --type json -p").arg(patch));
    cluster.await_condition("cset/big", "Ready");
    eventually("the unsigned bundle is served", || !sync("new.pub").output().unwrap().status.success());
    fails(&mut sync("new.pub"), "not signed");
    assert!(agent.denies("tool0 --rule-0") && !agent.denies("alpha"));

    // The controller prunes the bundle that it compiled, and no other.
    cluster.run("delete cset/big");
    apply(&cluster, &agent, "apply", set);
    cluster.await_condition("cset/big", "Ready");
    eventually("only the applied parts are left", || cluster.bundles().len() == parts.len() + rotated.len() - 1);
}

#[test]
#[ignore = "needs a cluster"]
fn a_cluster_set_takes_its_bundle_from_the_controllers_namespace_and_drops_its_compiled_one() {
    let cluster = Cluster::new();
    let controller = Controller::start(&mut cluster.controller());
    let (agent, id) = (cluster.agent(&controller), &cluster.id);
    cluster.cluster_set(json!({}), forbidding(&["alpha"]));
    cluster.await_condition(&format!("ccset/{id}"), "Ready");
    let options = format!("--name {id} --controller-namespace {id} --namespace-label gatec.dev/test={id}");
    let documents = emit(&agent, &forbidding(&["beta"]), &options);
    apply(&cluster, &agent, "apply --server-side --force-conflicts --field-manager other", &documents);
    let mixed = cluster.await_condition(&format!("ccset/{id}"), "Stalled");
    assert!(mixed["status"]["conditions"][0]["message"].as_str().unwrap().contains("spec.commitments"));

    let patch = json!({"spec": {"commitments": null, "version": null}});
    cluster.run(&format!("patch ccset/{id} --type merge -p {patch}"));
    cluster.await_condition(&format!("ccset/{id}"), "Ready");
    eventually("the applied bundle is served", || agent.sync_once().denies("beta") && !agent.denies("alpha"));
    eventually(
        "only the applied part is left",
        || matches!(&cluster.bundles()[..], [only] if only["metadata"]["ownerReferences"].is_null()),
    );
}

#[test]
#[ignore = "needs a cluster"]
fn a_signed_predecessor_outlives_its_pruning_and_a_restart_in_mid_rollout() {
    let cluster = Cluster::new();
    let controller = Controller::start(&mut cluster.controller());
    let agent = cluster.agent(&controller);
    success(agent.gatec().args(["keygen", "-o", "key"]));
    let options = format!("--name own --namespace {} --sign key", cluster.id);
    let (old, new) = (emit(&agent, &forbidding(&["alpha"]), &options), emit(&agent, &forbidding(&["beta"]), &options));
    apply(&cluster, &agent, "apply", &old);
    cluster.await_condition("cset/own", "Ready");
    let patch = json!({"spec": {"rollout": {"steps": [{"mode": "observe", "for": "1h"}]}}});
    cluster.run(&format!("patch cset/own --type merge -p {patch}"));
    apply(&cluster, &agent, "apply", &new);
    apply(&cluster, &agent, "delete", &old[..1]);
    cluster.await_status("cset/own", "/phase", json!("Observing"));

    let url = controller.url.clone();
    controller.process.stop();
    let _controller = Controller::start_at(&mut cluster.controller(), &url);
    success(agent.sync().args(["--once", "--trusted-key", "key.pub"]));
    assert!(agent.denies("alpha") && !agent.denies("beta"));
    assert_eq!(agent.layers().unwrap().len(), 2);
}
