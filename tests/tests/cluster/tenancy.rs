//! A broken or huge set affects only itself.

use gatec_e2e::fleet::{Agent, Controller, eventually, forbidding};
use serde_json::{Value, json};

use crate::fixture::{Cluster, manifest};

/// It takes seconds to compile, even in an optimised build.
fn explosive() -> Value {
    let rule = |number| {
        let pattern = format!("[ab]*a[ab]{{13}}c{number}");
        json!({"id": format!("r{number}"), "statement": "s", "match": {"commands": [pattern]}})
    };
    json!({"commitments": Vec::from_iter((0..8000).map(rule))})
}

fn message(set: &Value) -> &str {
    set["status"]["conditions"][0]["message"].as_str().unwrap()
}

#[test]
#[ignore = "needs a cluster"]
fn a_set_that_is_slow_to_compile_delays_no_other_and_an_edit_ends_its_compile() {
    let cluster = Cluster::new();
    let controller = Controller::start(&mut cluster.controller());
    for name in ["huge-1", "huge-2", "huge-3", "huge-4", "huge-5"] {
        cluster.set(name, explosive());
    }
    cluster.set("small", forbidding(&["alpha"]));
    cluster.await_condition("cset/small", "Ready");
    assert!(cluster.agent(&controller).sync_once().denies("alpha"));
    assert_eq!(cluster.get("cset/huge-5")["status"]["conditions"][0]["reason"], "Compiling");

    cluster.run("delete cset huge-2 huge-3 huge-4 huge-5");
    cluster.set("huge-1", forbidding(&["beta"]));
    cluster.await_condition("cset/huge-1", "Ready");
    eventually("no compile is left running", || controller.process.children() == 0);
}

#[test]
#[ignore = "needs a cluster"]
fn a_set_past_a_limit_says_so_and_keeps_its_last_good_bundle() {
    let cluster = Cluster::new();
    let limited = |limit: [&str; 2]| Controller::start(cluster.controller().args(limit));
    let controller = limited(["--compile-seconds", "1"]);
    cluster.set("own", forbidding(&["alpha"]));
    cluster.await_condition("cset/own", "Ready");
    cluster.set("own", explosive());
    let set = cluster.await_condition("cset/own", "Stalled");
    assert!(message(&set).contains("more than 1 s to compile"), "{}", message(&set));
    eventually("it is an Event too", || {
        cluster.announced("own").pop() == Some(format!("CompileFailed: {}", message(&set)))
    });
    controller.process.stop();

    let mut deep = json!([]);
    (0..100).for_each(|_| deep = json!([deep.take()]));
    let wide = deep.to_string().replace("[]", &json!(vec![0; 400_000]).to_string());
    let with = |name, commitments: &str| {
        let text = manifest("CommitmentSet", name, json!({"commitments": "here"})).to_string();
        cluster.apply(text.replace("\"here\"", commitments));
    };
    with("own", &wide);
    with("deep", &format!("{}1{}", r#"{"a":"#.repeat(300), "}".repeat(300)));
    let controller = limited(["--compile-memory", "64"]);
    let stalled = |set: &str| {
        cluster.run(&format!("wait --timeout 300s --for condition=Stalled {set}"));
        cluster.run(&format!("get {set} -o jsonpath={{.status.conditions[0].message}}"))
    };
    assert!(stalled("cset/own").contains("more than 64 MiB to compile"), "{}", stalled("cset/own"));
    assert!(stalled("cset/deep").contains("nested too deeply"), "{}", stalled("cset/deep"));
    cluster.run("patch cset/deep --type merge -p {\"spec\":{\"suspend\":true}}");
    assert!(stalled("cset/deep").contains("nested too deeply"));
    assert!(cluster.agent(&controller).sync_once().denies("alpha"));
    assert!(!controller.process.log().contains("cannot watch"));
}

#[test]
#[ignore = "needs a cluster"]
fn the_pods_of_a_deleted_namespace_keep_its_sets_to_their_end() {
    let cluster = Cluster::new();
    let controller = Controller::start(&mut cluster.controller());
    let there = format!("{}-there", cluster.id);
    cluster.apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": there}}));
    cluster.apply_in(&there, manifest("CommitmentSet", "own", forbidding(&["alpha"])));
    let agent = Agent::new(&controller, &cluster.pod_token(&there, "coder", json!({})));
    let finalizers = |list| {
        let patch = json!({"metadata": {"finalizers": list}});
        cluster.run(&format!("patch -n {there} pod/coder --type merge -p {patch}"))
    };
    // As a grace period does, this keeps the pod for a while.
    finalizers(json!(["gatec.dev/test"]));
    let _sync = agent.follow();
    cluster.run(&format!("delete namespace {there} --wait=false"));
    cluster.run(&format!("delete -n {there} cset/own --ignore-not-found"));
    cluster.cluster_set(json!({}), forbidding(&["beta"]));
    eventually("a later change arrives", || agent.denies("beta"));
    let is_kept = agent.denies("alpha");
    finalizers(json!(null));
    assert!(is_kept);
}

#[test]
#[ignore = "needs a cluster"]
fn a_tenant_is_shown_only_the_sets_that_can_reach_it() {
    let cluster = Cluster::new();
    let controller = Controller::start(&mut cluster.controller());
    let (id, there) = (&cluster.id, format!("{}-there", cluster.id));
    cluster.apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": there}}));
    cluster.apply_in(&there, manifest("CommitmentSet", "other", forbidding(&["alpha"])));
    cluster.cluster_set(json!({"tier": "prod"}), forbidding(&["beta"]));
    cluster.set("own", forbidding(&["gamma"]));
    cluster.run(&format!("create rolebinding read --clusterrole {id}-reader --serviceaccount {id}:{id}"));
    cluster.await_condition(&format!("ccset/{id}"), "Ready");
    cluster.await_condition("cset/own", "Ready");
    let token = cluster.run(&format!("create token {id}"));
    let sets = |query: &str| {
        let (status, answer) = controller.ask(&token, &format!("/api/v1/sets?{query}"), None);
        (status, Vec::from_iter(answer["sets"].as_array().into_iter().flatten().map(|set| set["scope"].clone())))
    };
    assert_eq!(sets(&format!("namespace={id}")), (200, vec![json!("namespace")]));
    assert_eq!([sets(""), sets(&format!("namespace={there}"))], [(403, vec![]), (403, vec![])]);
    cluster.run(&format!("label namespace/{id} tier=prod"));
    eventually("the cluster's set is shown", || sets(&format!("namespace={id}")).1 == ["cluster", "namespace"]);
}
