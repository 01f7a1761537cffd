//! What an administrator does to a release while pods run.

use std::fs;

use gatec_e2e::fleet::{eventually, success};
use gatec_e2e::pods::{HOOK, Namespace, Release, SYSTEM, agent, call, get, kubectl};
use serde_json::json;

use crate::witness::{Witness, policy};

#[test]
#[ignore = "needs a cluster with a node"]
fn outage_rotation_upgrade_and_uninstall_leave_pods_gated_and_lose_no_event() {
    let release = Release::alone();
    let (namespace, other) = (Namespace::new("lifecycle", true), Namespace::new("other", false));
    namespace.set(policy(1, 2));
    let script = format!("until [ -e /tmp/go ]; do sleep 0.2; done; echo '{}' | {HOOK}", call("last-words", "first"));
    let mut ending = agent("ending", &script);
    ending["spec"]["terminationGracePeriodSeconds"] = 120.into();
    namespace.apply(ending);
    let witness = Witness::start(&namespace, |_| ());
    namespace.await_ready("ending");
    let admits = |namespace: &Namespace| namespace.try_apply("--dry-run=server", agent("new", "true"));

    // An outage stops new pods only where they would be ungated.
    success(&mut kubectl(SYSTEM, "scale --replicas 0 deployment/gatec-controller"));
    eventually("the controller is gone", || get(SYSTEM, "pods")["items"] == json!([]));
    assert!(admits(&namespace).unwrap_err().contains("failed calling webhook"));
    assert_eq!(admits(&other), Ok(()));
    namespace.run("label pod witness still=changeable");
    witness.stays_at(1);
    namespace.exec("ending", "touch /tmp/go");
    eventually("a pod that ends meanwhile prints its events", || {
        namespace.log("ending", "gatec").contains("last-words")
    });
    success(&mut kubectl(SYSTEM, "scale --replicas 1 deployment/gatec-controller"));
    namespace.run("wait --timeout 120s --for jsonpath={.status.phase}=Succeeded pod/ending");

    // An upgrade, to certificates that expire within the test. Then the authority is replaced too.
    release.upgrade(json!({"tls": {"lifetime": "10s"}}));
    let process = || release.controllers()[0]["status"]["containerStatuses"][0]["containerID"].take();
    let (first_process, first_authority) = (process(), release.authorities());
    let certificate = || get(SYSTEM, "secret gatec-tls")["data"]["tls.crt"].take();
    let first_certificate = certificate();
    eventually("the certificate is renewed", || certificate() != first_certificate);
    success(&mut kubectl(SYSTEM, "delete secret gatec-tls"));
    eventually("the old authority is retired", || !release.authorities().contains(&first_authority));
    let door = release.door();
    success(&mut door.gatec("events"));
    fs::write(&door.authorities, first_authority).unwrap();
    success(&mut door.gatec("events"));
    assert_eq!((admits(&namespace), process()), (Ok(()), first_process));

    // The pod has to connect again after this, and it knows only the first authority.
    release.uninstall();
    assert_eq!(admits(&namespace), Ok(()));
    witness.stays_at(1);
    namespace.set(policy(2, 2));
    release.upgrade(json!({}));
    witness.await_version(2);
    witness.finish(&release);
    assert!(release.door().events(&namespace, "contradiction").iter().any(|event| event["session"] == "last-words"));
}
