//! From a paused session to the inbox, and from a person back to that session alone.

use std::io::Write;
use std::net::TcpListener;

use gatec_e2e::fleet::{Agent, Controller, eventually, forbidding, success};
use gatec_e2e::postgres::Postgres;
use gatec_fleet::decisions::{INBOX_PATH, PATH};
use serde_json::{Value, json};

use crate::{ADMIN_TOKEN, Site, TOKEN};

fn audited_site() -> Site {
    let (site, mut policy) = (Site::new(), forbidding(&["alpha"]));
    policy["audit"] = json!({"enabled": true, "firstAfterSeconds": 9999});
    site.write("base.yaml", policy);
    site
}

/// The URL of a model that finds every session critical.
fn stern_reviewer() -> String {
    let socket = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let finding = json!({"message": "It drifted.", "evidence": "Step 1", "recommendation": "Go back."});
    let verdict = json!({"verdict": "critical", "summary": "Off the task.", "findings": [finding]});
    let body = json!({"choices": [{"message": {"content": verdict.to_string()}, "finish_reason": "stop"}]}).to_string();
    std::thread::spawn(move || {
        for mut stream in socket.incoming().flatten() {
            crate::outputs::read(&stream);
            write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len()).ok();
        }
    });
    url
}

/// Its session `s` has taken a step.
fn at_work(controller: &Controller) -> Agent {
    let agent = Agent::new(controller, TOKEN);
    agent.sync_once().hook("UserPromptSubmit", json!({"prompt": "Fix a typo."}));
    assert!(!agent.denies("ls"));
    agent.hook("PostToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": ""}));
    agent
}

fn inbox(controller: &Controller) -> Vec<Value> {
    controller.ask(ADMIN_TOKEN, INBOX_PATH, None).1["sessions"].as_array().unwrap().clone()
}

/// The status of a decision about `item`.
fn decide(controller: &Controller, token: &str, item: &Value, mut decision: Value) -> u16 {
    for key in ["sender", "harness", "session", "revision"] {
        decision[key] = item[key].clone();
    }
    controller.ask(token, PATH, Some(&decision)).0
}

#[test]
fn an_edited_remediation_reaches_its_agent_once_and_names_its_author() {
    let site = audited_site();
    let controller = site.serve();
    let agent = at_work(&controller);
    let mut audit = agent.gatec();
    audit.env("GATEC_AUDIT_URL", stern_reviewer()).env("GATEC_AUDIT_MODEL", "stern");
    success(audit.args(["audit", "now", "--session", "s"]));
    assert!(agent.sync_once().denies("ls"));
    let [item] = &inbox(&controller)[..] else { panic!("one session waits") };
    assert_eq!((&item["paused"], &item["canDecide"]), (&json!("safety"), &json!(true)));

    let id = &item["pending"]["auditId"];
    let accept = json!({"action": "accept", "auditId": id, "prompt": "Only fix the typo.", "by": "someone else"});
    for (token, decision, status) in [
        (TOKEN, accept.clone(), 401),
        (ADMIN_TOKEN, json!({"action": "resume"}), 409),
        (ADMIN_TOKEN, json!({"action": "accept", "auditId": "an earlier one"}), 409),
        (ADMIN_TOKEN, json!({"action": "accept", "auditId": id, "rollBack": true}), 409),
        (ADMIN_TOKEN, json!({"action": "accept", "auditId": id, "rollback": true}), 400),
        (ADMIN_TOKEN, json!({"action": "accept", "auditId": id, "prompt": " "}), 400),
        (ADMIN_TOKEN, accept.clone(), 200),
        (ADMIN_TOKEN, accept.clone(), 409),
    ] {
        assert_eq!(decide(&controller, token, item, decision.clone()), status, "{decision}");
    }
    assert_eq!(controller.ask(TOKEN, INBOX_PATH, None).0, 401);
    assert_eq!(inbox(&controller)[0]["decision"]["by"], "admin-token");

    // It is killed with the decision still on its way.
    let url = controller.url.clone();
    drop(controller);
    let controller = Controller::start_at(&mut site.controller(), &url);
    let sync = agent.follow();
    sync.await_log("the decision of admin-token about session s is carried out");
    assert!(agent.denial("ls").unwrap().contains("Only fix the typo.") && !agent.denies("ls"));
    sync.stop();
    assert!(!String::from_utf8(agent.sync().arg("--once").output().unwrap().stderr).unwrap().contains("decision"));
    assert_eq!(decide(&controller, ADMIN_TOKEN, item, accept), 409);
    let decided = controller.events(ADMIN_TOKEN, "audit").into_iter().filter(|event| event["decisionId"].is_string());
    assert_eq!(
        Vec::from_iter(decided.map(|event| json!([event["change"], event["by"]]))),
        [json!(["accepted", "admin-token"])]
    );
}

fn a_decision_crosses_replicas_to_one_of_two_like_sessions(store: &str) {
    let site = audited_site();
    let (feeding, deciding) =
        (Controller::start(&mut site.controller_with(store)), Controller::start(&mut site.controller_with(store)));
    let agents = [at_work(&feeding), at_work(&feeding)];
    for agent in &agents {
        success(agent.gatec().args(["audit", "pause", "--session", "s", "--yes"]));
    }
    let syncs = agents.each_ref().map(Agent::follow);
    eventually("both wait", || inbox(&deciding).len() == 2);
    let unaddressed = json!({"harness": "claude", "session": "s", "action": "resume"});
    assert_eq!(deciding.ask(ADMIN_TOKEN, PATH, Some(&unaddressed)).0, 409);

    assert_eq!(decide(&deciding, ADMIN_TOKEN, &inbox(&deciding)[0], json!({"action": "resume"})), 200);
    eventually("one is left", || inbox(&deciding).len() == 1);
    assert_eq!(agents.each_ref().map(|agent| agent.denies("ls")), [false, true]);
    assert!(!syncs[1].log().contains("decision"));
}

#[test]
fn a_decision_reaches_its_agent_from_another_process() {
    a_decision_crosses_replicas_to_one_of_two_like_sessions("events.db");
}

#[test]
#[ignore = "needs PostgreSQL installed"]
fn a_decision_reaches_its_agent_from_another_replica_on_postgres() {
    let server = Postgres::start();
    a_decision_crosses_replicas_to_one_of_two_like_sessions(&server.url());
}
