//! Who may decide about a paused session.

use gatec_e2e::fleet::{Agent, Controller, eventually, forbidding, success};
use serde_json::json;

use crate::fixture::{ADMIN_TOKEN, Cluster};

#[test]
#[ignore = "needs a cluster"]
fn deciding_takes_a_right_in_the_pods_own_namespace() {
    let cluster = Cluster::new();
    let (id, there) = (&cluster.id, &format!("{}-there", cluster.id));
    cluster.apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": there}}));
    let mut policy = forbidding(&["alpha"]);
    policy["audit"] = json!({"enabled": true, "firstAfterSeconds": 9999});
    cluster.set("audited", policy);
    let controller = Controller::start(&mut cluster.controller());
    let of_agent = cluster.pod_token(id, "coder", json!({}));
    let agent = Agent::new(&controller, &of_agent);
    let _sync = agent.follow();
    assert!(!agent.denies("ls"));
    let pause = || success(agent.gatec().args(["audit", "pause", "--session", "s", "--yes"]));
    pause();

    // The person shares the pod's account, so only the token's audience keeps the agent from deciding.
    let person = cluster.run("create token default");
    let grant = |namespace: &str, verb: &str, resource: &str| {
        let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": verb});
        let rules = json!([{"apiGroups": ["gatec.dev"], "resources": [resource], "verbs": [verb]}]);
        let subjects = json!([{"kind": "ServiceAccount", "name": "default", "namespace": id}]);
        for mut object in [
            json!({"kind": "Role", "rules": rules}),
            json!({"kind": "RoleBinding", "roleRef": role, "subjects": subjects}),
        ] {
            (object["apiVersion"], object["metadata"]) = (json!("rbac.authorization.k8s.io/v1"), json!({"name": verb}));
            cluster.apply_in(namespace, object);
        }
    };
    grant(id, "list", "events");
    grant(there, "create", "auditdecisions");
    let inbox = |token| controller.ask(token, &format!("/api/v1/audit/inbox?namespace={id}"), None).1;
    eventually("the session waits", || inbox(&person)["total"] == 1);
    let item = &inbox(&person)["sessions"][0];
    assert_eq!((&item["sender"]["pod"], &item["canDecide"]), (&json!("coder"), &json!(false)));
    let elsewhere = json!({"namespace": there, "podUid": item["sender"]["podUid"]});
    let resume = json!({"sender": elsewhere, "harness": "claude", "session": "s", "action": "resume"});
    let decide = |token| controller.ask(token, "/api/v1/audit/decisions", Some(&resume)).0;
    assert_eq!(decide(&person), 403);
    let [real, absent] = ["s", "absent"].map(|session| {
        let guess = json!({"harness": "claude", "session": session, "action": "resume"});
        controller.ask(&person, "/api/v1/audit/decisions", Some(&guess))
    });
    assert_eq!(real, absent, "a refusal tells nothing of a session");

    grant(id, "create", "auditdecisions");
    eventually("the right counts", || inbox(&person)["sessions"][0]["canDecide"] == true);
    assert!(decide(&of_agent) == 401 && agent.denies("ls"));
    assert_eq!(decide(&person), 200);
    eventually("it has left the inbox", || inbox(ADMIN_TOKEN)["total"] == 0);
    let author = format!("system:serviceaccount:{id}:default");
    assert!(!agent.denies("ls") && controller.events(ADMIN_TOKEN, "audit").iter().any(|event| event["by"] == author));

    pause();
    eventually("it waits again", || inbox(ADMIN_TOKEN)["total"] == 1);
    cluster.run("delete pod/coder");
    eventually("a deleted pod's session leaves the inbox", || inbox(ADMIN_TOKEN)["total"] == 0);
}
