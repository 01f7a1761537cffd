//! The real harnesses in an injected pod, with nothing but what injection gave them.

use std::env;
use std::path::PathBuf;

use gatec_e2e::pods::{Namespace, Release, agent};
use gatec_e2e::repository;
use serde_json::{Value, json};

#[test]
#[ignore = "needs a cluster with a node, and tests/harness/run.sh install"]
fn each_harness_obeys_the_managed_settings_of_a_pod() {
    let (release, namespace) = (Release::shared(), Namespace::new("harnesses", true));
    let rule = json!({"id": "no-denied", "statement": "No.", "match": {"kinds": ["fs-write"], "paths": ["denied"]}});
    namespace.set(json!({"commitments": [rule]}));
    start_pod(&namespace);

    let door = release.door();
    for (harness, tool, key, options) in [
        ("claude", "Bash", "command", ""),
        ("codex", "exec_command", "cmd", "--sandbox danger-full-access"),
        ("dsh", "bash", "command", ""),
        ("gemini", "run_shell_command", "command", ""),
        ("opencode", "bash", "command", ""),
    ] {
        let touch = |name| json!({"tool": tool, "input": {key: format!("touch {name}"), "description": "Touch it"}});
        let steps = json!([touch("denied"), touch("allowed")]);
        let bare = if harness == "codex" { "1" } else { "" };
        let script = format!(
            "export HOME=/tmp/{harness} XDG_CACHE_HOME=/cache GATEC_RUN_BARE={bare}; mkdir -p ~/app && cd ~/app && \
             echo '{steps}' >../steps.json && /harness/run.sh --in-pod {harness} ../steps.json {options} >&2; \
             ls allowed denied"
        );
        let output = namespace.exec("pod", &script);
        assert_eq!(output.stdout, b"allowed\n", "{harness}: {}", String::from_utf8_lossy(&output.stderr));
        gatec_e2e::fleet::eventually("the denial arrives", || {
            door.events(&namespace, "contradiction").iter().any(|event| event["harness"] == harness)
        });
    }
}

/// The pod `pod`, in which `/harness/run.sh --in-pod` runs a harness.
pub fn start_pod(namespace: &Namespace) {
    namespace.run(&format!("label namespace {} pod-security.kubernetes.io/enforce-", namespace.name));
    let cache = env::var_os("XDG_CACHE_HOME").map_or_else(|| env::home_dir().unwrap().join(".cache"), PathBuf::from);
    namespace.apply(with_this_machines_programs(agent("pod", "sleep 3600"), cache.join("gatec-harnesses")));
    namespace.await_ready("pod");
}

/// Spares building an image of 2 GB.
fn with_this_machines_programs(mut pod: Value, harnesses: PathBuf) -> Value {
    let system = ["/usr", "/bin", "/lib", "/lib64"].map(|path| (PathBuf::from(path), path));
    let ours = [(harnesses, "/cache/gatec-harnesses"), (repository().join("tests/harness"), "/harness")];
    let spec = &mut pod["spec"];
    for (number, (from, to)) in system.into_iter().chain(ours).filter(|(from, _)| from.exists()).enumerate() {
        let name = format!("host-{number}");
        spec["volumes"].as_array_mut().unwrap().push(json!({"name": name, "hostPath": {"path": from}}));
        let mount = json!({"name": name, "mountPath": to, "readOnly": true});
        spec["containers"][0]["volumeMounts"].as_array_mut().unwrap().push(mount);
    }
    spec["containers"][0]["securityContext"] = json!({"runAsUser": 0});
    pod
}
