//! CommitmentExceptions, from the command that prints one to the hook.

use gatec_e2e::fleet::{Agent, Controller, GATEC, command, eventually, forbidding, success};
use serde_json::{Value, json};

use crate::fixture::{ADMIN_TOKEN, Cluster, manifest};

/// Applies what `gatec exception` prints, and returns the exception once its status has this reason.
#[track_caller]
fn excuse(cluster: &Cluster, namespace: &str, words: &str, reason: &str) -> Value {
    let mut print = command(&GATEC);
    let printed = success(print.args(["exception", "--reason", "Incident", "-n", namespace]).args(words.split(' ')));
    let name = printed.lines().find_map(|line| line.strip_prefix("  name: ")).unwrap().trim_matches('"');
    cluster.apply_in(namespace, &printed);
    await_reason(cluster, namespace, name, reason)
}

#[track_caller]
fn await_reason(cluster: &Cluster, namespace: &str, name: &str, reason: &str) -> Value {
    let get = || cluster.get(&format!("-n {namespace} cex/{name}"));
    eventually(&format!("{name} is {reason}"), || get()["status"]["conditions"][0]["reason"] == reason);
    get()
}

fn tenant(cluster: &Cluster, name: &str) -> String {
    let name = format!("{}-{name}", cluster.id);
    cluster.apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
    name
}

#[test]
#[ignore = "needs a cluster"]
fn a_tenant_excuses_only_its_own_commitments_and_the_platform_any() {
    let cluster = Cluster::new();
    let (platform, shop, bank) = (&cluster.id, &tenant(&cluster, "shop"), &tenant(&cluster, "bank"));
    cluster.cluster_set(json!({}), forbidding(&["alpha", "both"]));
    for namespace in [shop, bank] {
        cluster.apply_in(namespace, manifest("CommitmentSet", "own", forbidding(&["beta", "both"])));
    }
    let controller = Controller::start(&mut cluster.controller());
    let pod = |namespace, name| Agent::new(&controller, &cluster.pod_token(namespace, name, json!({"team": name})));
    let pods = [pod(shop, "red"), pod(shop, "blue"), pod(bank, "red")];
    let _syncs = pods.each_ref().map(Agent::follow);
    let denied = |command| pods.each_ref().map(|pod| pod.denies(command));

    let status = &excuse(&cluster, shop, "no-alpha --for 1h", "Unmatched")["status"];
    assert!(status["conditions"][0]["message"].as_str().unwrap().contains("excuses a cluster's commitment"));
    excuse(&cluster, shop, "no-alpha --for 1h --set cluster/any", "Invalid");
    let misspelt =
        json!({"commitments": ["no-beta"], "expires": "2999-01-01T00:00:00Z", "reason": "r", "podSelecter": {}});
    cluster.apply_in(bank, manifest("CommitmentException", "misspelt", misspelt.clone()));
    await_reason(&cluster, bank, "misspelt", "Invalid");
    // One that no reader can take must not hide the others.
    let deep = manifest("CommitmentException", "deep", misspelt).to_string();
    cluster.apply_in(bank, deep.replace("{}", &format!("{}1{}", r#"{"a":"#.repeat(300), "}".repeat(300))));
    cluster.run(&format!("wait -n {bank} --timeout 120s --for condition=Stalled cex/deep"));
    excuse(&cluster, shop, "no-beta no-both --for 1h --pod-label team=red", "Active");
    eventually("the tenant's exception arrives", || !pods[0].denies("beta"));
    assert_eq!([denied("alpha"), denied("both"), denied("beta")], [[true; 3], [true; 3], [false, true, true]]);
    cluster.run(&format!("label --overwrite -n {shop} pod/blue team=red"));
    eventually("it follows a label", || !pods[1].denies("beta"));

    let exception = excuse(&cluster, platform, "no-alpha --for 1h", "Active");
    let name = exception["metadata"]["name"].as_str().unwrap();
    cluster.await_condition(&format!("cex/{name}"), "Ready");
    eventually("it reaches every namespace", || denied("alpha") == [false; 3]);
    let is_use = |event: &Value| {
        event["exception"] == format!("{platform}/{name}") && event["sender"]["namespace"] == bank.as_str()
    };
    eventually("the use is collected", || controller.events(ADMIN_TOKEN, "exception").iter().any(is_use));
    let holds_it =
        |agent: &Value| agent["state"] == "current" && agent["exceptions"][0] == format!("{platform}/{name}");
    eventually("the fleet shows it", || controller.agents(ADMIN_TOKEN).iter().filter(|it| holds_it(it)).count() == 3);
    assert_eq!(cluster.get(&format!("cex/{name}"))["metadata"], exception["metadata"], "nothing more was written");

    cluster.run(&format!("delete cex/{name}"));
    eventually("its deletion counts", || denied("alpha") == [true; 3]);
    cluster.run(&format!("delete -n {bank} pod/red"));
    eventually("a deleted pod is not listed", || controller.agents(ADMIN_TOKEN).len() == 2);
}

#[test]
#[ignore = "needs a cluster"]
fn an_exception_ends_on_time_in_a_pod_that_is_cut_off() {
    let cluster = Cluster::new();
    cluster.cluster_set(json!({}), forbidding(&["alpha"]));
    let controller = Controller::start(&mut cluster.controller());
    let agent = cluster.agent(&controller);
    let sync = agent.follow();
    let exception = excuse(&cluster, &cluster.id, "no-alpha --for 20s", "Active");
    sync.await_log("exceptions in force");
    drop(sync);
    assert!(!agent.denies("alpha"));
    await_reason(&cluster, &cluster.id, exception["metadata"]["name"].as_str().unwrap(), "Expired");
    assert!(agent.denies("alpha"), "with no sync to tell it");
}

#[test]
#[ignore = "needs a cluster"]
fn an_exception_does_not_wait_for_a_rollout_and_covers_its_candidate() {
    let cluster = Cluster::new();
    cluster.cluster_set(json!({}), forbidding(&["alpha"]));
    let controller = Controller::start(&mut cluster.controller());
    let agent = Agent::new(&controller, &cluster.pod_token(&cluster.id, "coder", json!({})));
    let _sync = agent.follow();
    let mut edit = forbidding(&["alpha", "beta"]);
    edit["rollout"] = json!({"steps": [{"mode": "observe", "for": "1h"}]});
    cluster.cluster_set(json!({}), edit);
    eventually("the candidate observes", || agent.layers().unwrap().len() == 2);
    excuse(&cluster, &cluster.id, "no-alpha --for 1h", "Active");
    eventually("it has arrived", || !agent.denies("alpha"));
    let modes = || Vec::from_iter(controller.events(ADMIN_TOKEN, "exception").iter().map(|it| it["mode"].clone()));
    eventually("both layers were excused", || modes() == ["enforce", "observe"]);
    assert_eq!(agent.layers().unwrap().len(), 2);
}
