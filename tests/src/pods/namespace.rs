//! A test's own namespace, and the pods in it.

use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{AGENT_IMAGE, get, input, kubectl, show};
use crate::fleet::{eventually, success};

/// What Claude Code's managed settings run, here with no environment at all.
pub const HOOK: &str = "env -i /gatec/bin/gatec hook claude --config /etc/gatec/config.json";

/// What Claude Code sends before it runs a shell command.
pub fn call(session: &str, shell: &str) -> Value {
    json!({
        "hook_event_name": "PreToolUse", "session_id": session, "cwd": "/tmp",
        "tool_name": "Bash", "tool_input": {"command": shell},
    })
}

/// A restricted pod that runs `script`, as a user that its image does not know, with only `/tmp` to write to.
pub fn agent(name: &str, script: &str) -> Value {
    let context = json!({
        "runAsUser": 1234, "runAsNonRoot": true, "readOnlyRootFilesystem": true, "allowPrivilegeEscalation": false,
        "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"},
    });
    let container = json!({
        "name": "agent", "image": *AGENT_IMAGE, "command": ["sh", "-c", script.replace('$', "$$")],
        "securityContext": context, "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}],
    });
    let spec =
        json!({"containers": [container], "volumes": [{"name": "tmp", "emptyDir": {}}], "restartPolicy": "Never"});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})
}

/// It enforces the restricted Pod Security level, and is deleted at the end.
pub struct Namespace {
    pub name: String,
}

impl Namespace {
    pub fn new(purpose: &str, opts_in: bool) -> Namespace {
        let unique = TempDir::with_prefix(format!("{purpose}-")).unwrap();
        let namespace = Namespace { name: unique.path().file_name().unwrap().to_str().unwrap().to_lowercase() };
        let mut labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        if opts_in {
            labels["gatec.dev/inject"] = "enabled".into();
        }
        namespace.apply(
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace.name, "labels": labels}}),
        );
        eventually("the namespace has its account", || {
            namespace.kubectl("get serviceaccount default").output().unwrap().status.success()
        });
        namespace
    }

    pub fn kubectl(&self, words: &str) -> Command {
        kubectl(&self.name, words)
    }

    #[track_caller]
    pub fn run(&self, words: &str) -> String {
        success(&mut self.kubectl(words))
    }

    #[track_caller]
    pub fn get(&self, what: &str) -> Value {
        get(&self.name, what)
    }

    #[track_caller]
    pub fn apply(&self, manifest: impl ToString) {
        self.try_apply("--server-side", manifest).unwrap();
    }

    /// The error is what kubectl says.
    pub fn try_apply(&self, option: &str, manifest: impl ToString) -> Result<(), String> {
        let output = self.kubectl(&format!("apply {option} -f -")).stdin(input(manifest)).output().unwrap();
        if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
    }

    /// The CommitmentSet called `policy`.
    pub fn set(&self, spec: Value) {
        self.apply(json!({"apiVersion": "gatec.dev/v1alpha1", "kind": "CommitmentSet", "metadata": {"name": "policy"}, "spec": spec}));
    }

    #[track_caller]
    pub fn await_ready(&self, pod: &str) {
        self.run(&format!("wait --timeout 120s --for condition=Ready pod/{pod}"));
    }

    /// Runs a script in the pod's container `agent`.
    pub fn exec(&self, pod: &str, script: &str) -> Output {
        self.kubectl(&format!("exec {pod} -c agent -- sh -c")).arg(script).output().unwrap()
    }

    /// The hook's answer to this payload, in the pod.
    #[track_caller]
    pub fn hook(&self, pod: &str, payload: Value) -> String {
        success(self.kubectl(&format!("exec -i {pod} -c agent -- {HOOK}")).stdin(input(payload)))
    }

    pub fn log(&self, pod: &str, container: &str) -> String {
        String::from_utf8_lossy(&self.kubectl(&format!("logs {pod} -c {container}")).output().unwrap().stdout).into()
    }

    /// The status of the pod's sidecar.
    pub fn sidecar(&self, pod: &str) -> Value {
        self.get(&format!("pod {pod}"))["status"]["initContainerStatuses"][1].clone()
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        if std::thread::panicking() {
            show(&mut self.kubectl("get pods,commitmentsets,events"));
            show(&mut self.kubectl("logs --all-containers --ignore-errors --prefix --tail 12 -l !none"));
        }
        // A shell that is a container's first process takes no notice of SIGTERM.
        self.kubectl("delete pods --all --grace-period 1 --wait=false").output().ok();
        self.kubectl(&format!("delete --wait=false namespace {}", self.name)).output().ok();
    }
}
