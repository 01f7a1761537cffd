//! Faults, one after another, while a pod keeps making calls.

use std::fs;
use std::process::Command;

use gatec_e2e::fleet::{eventually, success};
use gatec_e2e::pods::{Flow, NODE_IP, Namespace, Relay, Release, SYSTEM, get, input, kill, kubectl, script, state};
use gatec_e2e::postgres::Postgres;
use serde_json::{Value, json};

use crate::witness::{Witness, policy};

#[test]
#[ignore = "needs a cluster with a node"]
fn no_fault_around_a_pod_opens_its_gate_or_loses_an_event() {
    let (release, namespace) = (Release::shared(), Namespace::new("faults", true));
    let service = get(SYSTEM, "service gatec")["spec"]["clusterIP"].take();
    let relay = Relay::start(443, format!("{}:443", service.as_str().unwrap()));
    namespace.set(policy(1, 2));
    let alias = json!([{"ip": NODE_IP, "hostnames": [format!("gatec.{SYSTEM}.svc")]}]);
    let witness = Witness::start(&namespace, |spec| spec["hostAliases"] = alias);
    let change = |version, rules| {
        namespace.set(policy(version, rules));
        namespace.run(&format!(
            "wait --timeout 120s --for jsonpath={{.status.active.generation}}={version} commitmentset/policy"
        ));
    };

    // Cut off, and then with its sidecar killed too.
    relay.set(Flow::Cut);
    change(2, 2);
    witness.stays_at(1);
    kill(&witness.sidecar());
    eventually("the sidecar is back", || {
        witness.sidecar()["restartCount"] == 1 && witness.sidecar()["started"] == true
    });
    witness.stays_at(1);
    relay.set(Flow::Pass);
    witness.await_version(2);

    // A download is corrupted.
    relay.set(Flow::Corrupt);
    change(3, 2000);
    eventually("the sidecar refuses the download", || witness.sidecar_log().contains("decrypt"));
    witness.stays_at(2);
    relay.set(Flow::Pass);
    witness.await_version(3);

    // The RuleBundle is deleted.
    namespace.run("delete rulebundles --all");
    witness.stays_at(3);
    eventually("it is made again", || namespace.get("rulebundles")["items"] != json!([]));

    // The token expires. The kubelet may renew it at any time, and does when the pod changes.
    relay.set(Flow::Cut);
    let pod = namespace.get("pod witness");
    expire_token(&pod);
    relay.set(Flow::Pass);
    eventually("the controller refuses the token", || {
        expire_token(&pod);
        witness.sidecar_log().contains("answered 401")
    });
    witness.stays_at(3);
    change(4, 2);
    namespace.run("annotate pod witness renew=now");
    witness.await_version(4);
    witness.finish(&release);
}

/// Kubernetes issues no token for under ten minutes, so this signs the pod's own again, with the test cluster's key
/// and an expiry that has passed.
fn expire_token(pod: &Value) {
    let node = fs::read_to_string(state().join("node.pid")).unwrap();
    let (node, uid) = (node.split(' ').next().unwrap(), pod["metadata"]["uid"].as_str().unwrap());
    let path =
        format!("/proc/{node}/root/var/lib/kubelet/pods/{uid}/volumes/kubernetes.io~projected/gatec-secrets/token");
    let script = r#"
        set -euo pipefail
        encode() { basenc --base64url --wrap 0 | tr -d =; }
        IFS=. read -r header claims _ <<<"$(cat "$1")"
        claims=$(tr _- /+ <<<"$claims" | jq -cjR '@base64d | fromjson | .exp = (now - 300 | floor) | .iat = .exp - 600 | .nbf = .iat' | encode)
        signature=$(printf %s "$header.$claims" | openssl dgst -sha256 -sign "$0" | encode)
        printf %s "$header.$claims.$signature" >"$1""#;
    success(Command::new("bash").args(["-c", script]).arg(state().join("pki/sa.key")).arg(path));
}

#[test]
#[ignore = "needs a cluster with a node, and PostgreSQL"]
fn a_rollout_outlives_its_leader_and_pods_outlive_the_api_server() {
    let (release, postgres) = (Release::alone(), Postgres::start());
    let relay = Relay::start(0, format!("127.0.0.1:{}", postgres.port));
    let url = postgres.url().replace(&format!("127.0.0.1:{}", postgres.port), &relay.address.to_string())
        + "?sslmode=disable";
    let secret =
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "store"}, "stringData": {"url": url}});
    success(kubectl(SYSTEM, "apply -f -").stdin(input(secret)));
    release.upgrade(json!({"replicas": 2, "store": {"postgres": {"secretName": "store"}}}));
    let namespace = Namespace::new("leader", true);
    namespace.set(policy(1, 2));
    let witness = Witness::start(&namespace, |_| ());

    let mut staged = policy(2, 2);
    staged["rollout"] = json!({"steps": [{"mode": "observe", "for": "6s"}, {"percent": 100, "for": "1s"}]});
    namespace.set(staged);
    namespace.run("wait --timeout 120s --for jsonpath={.status.rollout.step}=1 commitmentset/policy");
    let leader = get(SYSTEM, "lease gatec-controller")["spec"]["holderIdentity"].take();
    let leads = |pod: &Value| leader.as_str().unwrap().starts_with(pod["metadata"]["name"].as_str().unwrap());
    let pod = release.controllers().into_iter().find(leads).expect("a replica holds the lease");
    kill(&pod["status"]["containerStatuses"][0]);
    success(&mut kubectl(SYSTEM, &format!("delete --wait=false pod {}", pod["metadata"]["name"].as_str().unwrap())));
    assert_eq!(namespace.get("commitmentset policy")["status"]["active"]["generation"], 1, "it ended too soon");
    namespace.run("wait --timeout 120s --for jsonpath={.status.active.generation}=2 commitmentset/policy");
    assert_ne!(get(SYSTEM, "lease gatec-controller")["spec"]["holderIdentity"], leader);
    witness.await_version(2);

    let stored = || postgres.sql("SELECT COUNT(*) FROM events").trim().parse::<u32>().unwrap();
    success(script("cluster.sh").arg("stop-apiserver"));
    let before = stored();
    let went_on = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        eventually("calls are denied and shipped meanwhile", || stored() >= before + 10);
    }));
    success(script("cluster.sh").arg("start-apiserver"));
    went_on.unwrap();
    namespace.set(policy(3, 2));
    witness.await_version(3);
    namespace.run("wait --timeout 120s --for jsonpath={.status.pods.current}=1 commitmentset/policy");
    witness.finish(&release);
    release.upgrade(json!({}));
}
