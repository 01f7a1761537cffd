//! Several replicas, and the loss of one or of the API server.

use std::path::PathBuf;
use std::process::Command;

use gatec_e2e::fleet::{Controller, eventually, forbidding, success};
use gatec_e2e::postgres::Postgres;
use gatec_e2e::repository;
use serde_json::json;

use crate::fixture::{ADMIN_TOKEN, Cluster};
use crate::watching::{counts, stepwise};

const SET: &str = "cset/own";

#[test]
#[ignore = "needs a cluster and PostgreSQL"]
fn a_rollout_outlives_its_leader_and_only_the_leader_writes() {
    let (cluster, postgres) = (Cluster::new(), Postgres::start());
    let replica = || Controller::start(&mut cluster.controller_with(&postgres.url()));
    let leader = replica();
    leader.process.await_log("took the lead");
    let follower = replica();
    let steps = json!([{"mode": "observe", "for": "0s"}, {"percent": 50, "for": "0s"}]);
    cluster.set("own", stepwise(&["alpha"], &steps));
    cluster.await_condition(SET, "Ready");
    let pod = cluster.pod(&follower, "a", true);

    cluster.set("own", stepwise(&["alpha", "beta"], &steps));
    pod.await_layers(&["", "@candidate"]);
    assert!(pod.agent.denies("alpha"));
    let at_canary = cluster.await_status(SET, "/rollout/step", json!(2));
    assert_eq!(["leader", "status_writes_total"].map(|name| follower.metric(name)), [Some(0.0); 2]);
    drop(leader);

    pod.await_layers(&["", "@previous"]);
    follower.process.await_log("took the lead");
    assert_eq!(cluster.get(SET)["status"]["rollout"]["stepStarted"], at_canary["rollout"]["stepStarted"]);
    assert!(pod.agent.denies("alpha"));
    cluster.await_condition(SET, "Ready");
    cluster.await_status(SET, "/pods", counts(1, 1));
    assert!(pod.agent.denies("beta") && pod.sync.log().matches("activated").count() == 4, "{}", pod.sync.log());

    let holder = || cluster.get("lease/gatec-controller")["spec"]["holderIdentity"].take();
    assert!(holder().as_str().unwrap().ends_with(&follower.url));
    follower.process.stop();
    assert_eq!(holder(), json!(null));
}

#[test]
#[ignore = "needs a cluster"]
fn a_controller_with_no_right_to_a_lease_or_to_events_works_alone() {
    let cluster = Cluster::new();
    cluster.run(&format!("delete rolebinding {}", cluster.id));
    let rules = cluster.get(&format!("clusterrole/{}", cluster.id))["rules"].take();
    let events = rules.as_array().unwrap().iter().position(|rule| rule["apiGroups"][0] == "events.k8s.io").unwrap();
    let patch = json!([{"op": "remove", "path": format!("/rules/{events}")}]);
    cluster.run(&format!("patch clusterrole {} --type json -p {patch}", cluster.id));
    let controller = Controller::start(&mut cluster.controller());
    cluster.set("own", forbidding(&["alpha"]));
    cluster.await_condition(SET, "Ready");
    assert!(cluster.agent(&controller).sync_once().denies("alpha"));
    controller.process.await_log("this must be the only replica");
}

/// The API server is down for as long as this lives.
struct Outage;

impl Outage {
    fn start() -> Outage {
        let name = std::env::var("GATEC_CLUSTER").unwrap_or("dev".into());
        let config = PathBuf::from(std::env::var_os("KUBECONFIG").unwrap());
        assert!(config.ends_with(format!("{name}/pki/admin.conf")), "this test stops only a cluster.sh API server");
        success(&mut Outage::script("stop-apiserver"));
        Outage
    }

    fn script(verb: &str) -> Command {
        let mut script = Command::new(repository().join("tests/cluster/cluster.sh"));
        script.arg(verb);
        script
    }
}

impl Drop for Outage {
    fn drop(&mut self) {
        Outage::script("start-apiserver").status().unwrap();
    }
}

#[test]
#[ignore = "needs the cluster of tests/cluster/cluster.sh"]
fn a_rollout_outlives_the_api_server() {
    let cluster = Cluster::new();
    let controller = Controller::start(&mut cluster.controller());
    cluster.set("own", forbidding(&["alpha"]));
    cluster.await_condition(SET, "Ready");
    let pod = cluster.pod(&controller, "a", true);
    cluster.set("own", stepwise(&["alpha", "beta"], &json!([{"percent": 50, "for": "0s"}])));
    pod.await_layers(&["", "@previous"]);

    let outage = Outage::start();
    controller.process.await_log("gave up the lead");
    assert!(pod.agent.denies("alpha") && !pod.agent.denies("gamma"));
    assert_eq!(pod.agent.layers().unwrap().len(), 2);
    drop(outage);

    cluster.await_condition(SET, "Ready");
    cluster.set("own", forbidding(&["gamma"]));
    eventually("a later edit is active", || pod.agent.denies("gamma"));
    assert!(!controller.process.log().contains("only replica"));
}

#[test]
#[ignore = "needs a cluster"]
fn beyond_loopback_the_metrics_take_a_token() {
    let cluster = Cluster::new();
    let mut controller = Controller::start_at(cluster.controller().arg("--allow-http"), "0.0.0.0:0");
    controller.url = controller.url.replace("0.0.0.0", "127.0.0.1");
    assert_eq!(["", ADMIN_TOKEN].map(|token| controller.ask(token, "/metrics", None).0), [401, 200]);
}
