//! Agents' tokens, which the controller checks without asking the API server.

use gatec_e2e::fleet::{Agent, Controller, eventually, fails};
use serde_json::json;

use crate::fixture::{ADMIN_TOKEN, Cluster};

#[test]
#[ignore = "needs a cluster"]
fn a_good_token_needs_no_review_and_ends_with_its_pod_or_account() {
    let cluster = Cluster::new();
    let of_pod = cluster.pod_token(&cluster.id, "coder", json!({}));
    cluster.run("create serviceaccount runner");
    let of_account = cluster.run("create token runner --audience gatec");
    // With no right to ask, only the controller's own check can pass a token.
    let mut role = cluster.get(&format!("clusterrole/{}", cluster.id));
    let rules = role["rules"].as_array_mut().unwrap();
    rules.retain(|rule| rule["resources"] != json!(["tokenreviews"]));
    let patch = json!([{"op": "replace", "path": "/rules", "value": rules}]);
    cluster.run(&format!("patch clusterrole {} --type json -p {patch}", cluster.id));

    let controller = Controller::start(&mut cluster.controller());
    let passes = |token: &str| Agent::new(&controller, token).sync().arg("--once").output().unwrap().status.success();
    eventually("both tokens pass", || passes(&of_pod) && passes(&of_account));
    let pod = controller.agents(ADMIN_TOKEN).into_iter().find(|agent| agent["pod"] == "coder").unwrap();
    assert_eq!(pod["podUid"], cluster.get("pod/coder")["metadata"]["uid"]);
    assert_eq!(pod["user"], format!("system:serviceaccount:{}:default", cluster.id));

    let parts = |token: &str| Vec::from_iter(token.trim().split('.').map(str::to_owned));
    let spliced = [&parts(&of_pod)[..2], &parts(&of_account)[2..]].concat().join(".");
    for token in [spliced, cluster.run("create token runner"), cluster.run("create token runner --audience other")] {
        fails(Agent::new(&controller, &token).sync().arg("--once"), "cannot be asked");
    }
    cluster.run("delete pod/coder serviceaccount/runner");
    cluster.run("create serviceaccount runner");
    eventually("neither passes", || !passes(&of_pod) && !passes(&of_account));
}
