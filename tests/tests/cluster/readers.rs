//! A reader whose right holds in some namespaces.

use gatec_e2e::fleet::{Agent, Controller, Daemon, eventually, fails, success};
use serde_json::json;

use crate::fixture::Cluster;

#[test]
#[ignore = "needs a cluster"]
fn a_tail_shows_one_namespace_and_ends_with_the_readers_right() {
    let cluster = Cluster::new();
    let controller = Controller::start(&mut cluster.controller());
    let (id, there) = (&cluster.id, &format!("{}-there", cluster.id));
    cluster.apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": there}}));
    let tokens = [there, id].map(|namespace| cluster.pod_token(namespace, "coder", json!({})));
    let reader = cluster.run("create token default");
    fails(&mut controller.reader(&reader), "in any namespace");
    cluster.run(&format!("create rolebinding read --clusterrole {id}-reader --serviceaccount {id}:default"));
    eventually("the refusal names the namespace that may be read", || {
        let refusal = String::from_utf8(controller.reader(&reader).output().unwrap().stderr).unwrap();
        refusal.trim_end().ends_with(&format!("such as {id}"))
    });

    let mut tail = Daemon::printing(controller.reader(&reader).args(["--follow", "--namespace", id]));
    for token in &tokens {
        Agent::new(&controller, token).sync_once();
    }
    tail.await_log("activation");
    assert_eq!(success(controller.reader(&reader).args(["--namespace", id, "--pod", "coder"])).lines().count(), 1);
    cluster.run("delete rolebinding read");
    assert!(!tail.wait().success());
    assert!(tail.log().contains("may not list events.gatec.dev") && !tail.log().contains(there), "{}", tail.log());
}
