//! From an installed chart to a gated pod.

use gatec_e2e::fleet::{GATEC, command, eventually, fails, forbidding, success};
use gatec_e2e::pods::{HOOK, Namespace, Release, agent, call, input};
use serde_json::{Value, json};

use crate::witness::{Witness, policy};

/// A Job whose one call is denied just before it ends.
pub fn job() -> Value {
    let pod = agent("", &format!("echo '{}' | {HOOK}", call("job", "first")));
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "job"}, "spec": {"template": {"spec": pod["spec"]}}})
}

#[test]
#[ignore = "needs a cluster with a node"]
fn a_pod_starts_only_with_a_policy_and_its_denials_arrive_under_its_true_identity() {
    let (release, namespace) = (Release::shared(), Namespace::new("gated", true));
    namespace.apply(agent("pod", "sleep 3600"));
    eventually("the pod says why it waits", || namespace.run("get events").contains("CommitmentSet selects this pod"));
    assert_eq!(namespace.get("pod pod")["status"]["phase"], "Pending");
    namespace.set(forbidding(&["alpha"]));
    namespace.await_ready("pod");

    assert!(namespace.hook("pod", call("s", "alpha")).contains("no-alpha"));
    assert_eq!(namespace.hook("pod", call("s", "ls")), "");
    let door = release.door();
    eventually("the event arrives", || !door.events(&namespace, "contradiction").is_empty());
    let sender = door.events(&namespace, "contradiction")[0]["sender"].take();
    assert_eq!((&sender["pod"], &sender["podUid"]), (&json!("pod"), &namespace.get("pod pod")["metadata"]["uid"]));
    assert_eq!(sender["user"], format!("system:serviceaccount:{}:default", namespace.name));
}

#[test]
#[ignore = "needs a cluster with a node"]
fn even_root_in_the_agents_container_cannot_change_the_policy_or_read_the_token() {
    let (_release, namespace) = (Release::shared(), Namespace::new("sealed", true));
    namespace
        .run(&format!("label --overwrite namespace {} pod-security.kubernetes.io/enforce=baseline", namespace.name));
    namespace.set(forbidding(&["alpha"]));
    let mut pod = agent("pod", "sleep 3600");
    pod["spec"]["containers"][0]["securityContext"] = json!({"runAsUser": 0});
    namespace.apply(&pod);
    namespace.await_ready("pod");

    let files = [
        "/gatec/synced/stack.json",
        "/gatec/bin/gatec",
        "/etc/gatec/config.json",
        "/etc/claude-code/managed-settings.json",
        "/etc/codex/requirements.toml",
        "/etc/cursor/hooks.json",
        "/etc/gemini-cli/settings.json",
        "/etc/opencode/gatec.js",
        "/gatec-state/dsh/cordis.patch.yml",
        "/gatec/.dsh/gatec.mjs",
    ];
    let attempts = "test -s $f || echo lacks $f; (: >$f) && echo wrote $f; rm $f && echo removed $f";
    let script =
        format!("for f in {}; do {attempts}; done; mv /gatec /moved; umount /gatec; ls /moved", files.join(" "));
    assert_eq!(String::from_utf8_lossy(&namespace.exec("pod", &script).stdout), "");
    // The one token that it finds is the pod's own, which is for the API server.
    let search = "find / -xdev -name token; for m in $(cut -d' ' -f2 /proc/mounts | grep -vE '^/($|proc|sys|dev)'); do \
                  find $m -maxdepth 1 -name token; done; ps -o args | grep '[g]atec sync'";
    let found = namespace.exec("pod", search).stdout;
    assert_eq!(String::from_utf8_lossy(&found), "/var/run/secrets/kubernetes.io/serviceaccount/token\n");
    namespace.exec("pod", "rm -rf /gatec-state/*");
    assert!(namespace.hook("pod", call("s", "alpha")).contains("no-alpha"));
    let doctor = namespace.exec("pod", "gatec doctor");
    assert!(doctor.status.success(), "{doctor:?}");

    pod["metadata"]["name"] = "greedy".into();
    pod["spec"]["containers"][0]["volumeMounts"] = json!([{"name": "gatec-secrets", "mountPath": "/mine"}]);
    assert!(namespace.try_apply("--server-side", pod).unwrap_err().contains("which is gatec's volume"));
    fails(&mut namespace.kubectl("set image pod/pod gatec=agent:test"), "cannot change in a running pod");
    let debug = |target| {
        namespace.kubectl(&format!("debug pod --image agent:test --profile baseline --target {target} -- true"))
    };
    fails(&mut debug("gatec"), "targets the sidecar");
    success(&mut debug("agent"));
    assert!(namespace.get("pod pod")["spec"]["ephemeralContainers"][0].to_string().contains("/etc/claude-code"));
}

#[test]
#[ignore = "needs a cluster with a node"]
fn a_job_from_gatec_inject_completes_and_leaves_its_events_with_or_without_the_webhook() {
    let release = Release::shared();
    let injected = success(command(&GATEC).arg("inject").stdin(input(job())));
    let namespaces = [false, true].map(|opts_in| Namespace::new("job", opts_in));
    for namespace in &namespaces {
        namespace.set(policy(1, 2));
        namespace.apply(&injected);
    }
    let door = release.door();
    let [by_hand, by_both] = namespaces.each_ref().map(|namespace| {
        namespace.run("wait --timeout 120s --for condition=Complete job/job");
        assert_eq!(door.events(namespace, "contradiction").len(), 1);
        let containers = namespace.get("pods")["items"][0]["spec"]["initContainers"].take();
        Vec::from_iter(containers.as_array().unwrap().iter().map(|it| [it["name"].clone(), it["args"].clone()]))
    });
    assert_eq!((by_hand.len(), &by_hand), (2, &by_both));
}

#[test]
#[ignore = "needs a cluster with a node"]
fn ten_thousand_rules_roll_out() {
    let (release, namespace) = (Release::shared(), Namespace::new("large", true));
    namespace.set(policy(1, 2));
    let witness = Witness::start(&namespace, |_| ());
    namespace.set(policy(2, 10_000));
    witness.await_version(2);
    assert_eq!(namespace.get("commitmentset policy")["status"]["active"]["rules"], 10_000);
    namespace.run("wait --timeout 120s --for jsonpath={.status.pods.current}=1 commitmentset/policy");
    witness.finish(&release);
    let last = policy(2, 10_000)["commitments"][9998]["match"]["run"][0].take();
    assert!(namespace.hook("witness", call("s", last.as_str().unwrap())).contains("g9999"));
}
