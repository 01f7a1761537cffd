//! The chart, installed on the one-node cluster of `tests/cluster/`, and real pods beside it.

mod namespace;
mod relay;

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Once, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

pub use self::namespace::{HOOK, Namespace, agent, call};
pub use self::relay::{Flow, Relay};
use crate::fleet::{GATEC, command, eventually, success};
use crate::{binary, package, repository};

pub const SYSTEM: &str = "gatec-system";
/// The node, which is also where the test itself can listen for pods.
pub const NODE_IP: &str = "10.244.0.1";

/// BusyBox, with the libraries that a debug build of gatec needs. A release build needs none.
static AGENT_IMAGE: LazyLock<&str> = LazyLock::new(build_images);
static INSTALLED: Once = Once::new();
static TURN: RwLock<()> = RwLock::new(());

/// A turn with the one release.
pub enum Release {
    Shared(RwLockReadGuard<'static, ()>),
    Alone(RwLockWriteGuard<'static, ()>),
}

impl Release {
    /// For a test that leaves the release, installed with no values, as it is.
    pub fn shared() -> Release {
        INSTALLED.call_once(install);
        Release::Shared(TURN.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// For a test that disturbs it, and then puts it back.
    pub fn alone() -> Release {
        INSTALLED.call_once(install);
        Release::Alone(TURN.write().unwrap_or_else(PoisonError::into_inner))
    }

    /// Installs or upgrades, with these values alone, and waits until the webhook answers.
    pub fn upgrade(&self, values: Value) {
        upgrade(values);
    }

    pub fn uninstall(&self) {
        uninstall();
    }

    /// Reaches the controller as the docs say, with the token of an account that reads and decides everywhere.
    pub fn door(&self) -> Door {
        let mut forward = kubectl(SYSTEM, "port-forward service/gatec :443").stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(forward.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let port = line.split([':', ' ']).nth(3).expect("kubectl names its port");
        let authorities = NamedTempFile::new().unwrap();
        fs::write(&authorities, self.authorities()).unwrap();
        let token = success(&mut kubectl(SYSTEM, "create token person")).trim().to_owned();
        Door { url: format!("https://localhost:{port}"), authorities, token, forward }
    }

    /// What a new pod is given to trust.
    pub fn authorities(&self) -> String {
        get(SYSTEM, "configmap gatec-injection")["data"]["ca.crt"].as_str().unwrap().to_owned()
    }

    /// The controller's pods that are not ending.
    pub fn controllers(&self) -> Vec<Value> {
        let pods = get(SYSTEM, "pods -l app.kubernetes.io/name=gatec")["items"].take();
        pods.as_array().unwrap().iter().filter(|pod| pod["metadata"]["deletionTimestamp"].is_null()).cloned().collect()
    }
}

impl Drop for Release {
    fn drop(&mut self) {
        if std::thread::panicking() {
            show(&mut kubectl(SYSTEM, "logs --tail 15 --prefix -l app.kubernetes.io/name=gatec"));
        }
    }
}

/// A port-forward to the controller.
pub struct Door {
    pub url: String,
    pub authorities: NamedTempFile,
    pub token: String,
    forward: Child,
}

impl Door {
    /// A command such as `events`, as a person runs it.
    pub fn gatec(&self, words: &str) -> Command {
        let mut gatec = command(&GATEC);
        gatec.args(words.split(' ')).args(["--server", &self.url, "--ca-file"]).arg(self.authorities.path());
        gatec.env("GATEC_ADMIN_TOKEN", &self.token);
        gatec
    }

    pub fn events(&self, namespace: &Namespace, kind: &str) -> Vec<Value> {
        let words = format!("events --json --limit 100000 --namespace {}", namespace.name);
        success(&mut self.gatec(&words))
            .lines()
            .map(|line| line.parse::<Value>().unwrap())
            .filter(|event| event["type"] == kind)
            .collect()
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        self.forward.kill().and_then(|()| self.forward.wait()).ok();
    }
}

pub fn kubectl(namespace: &str, words: &str) -> Command {
    let mut kubectl = Command::new("kubectl");
    kubectl.args(["--namespace", namespace]).args(words.split(' '));
    kubectl
}

#[track_caller]
pub fn get(namespace: &str, what: &str) -> Value {
    success(&mut kubectl(namespace, &format!("get -o json {what}"))).parse().unwrap()
}

/// A file to give a command as its standard input.
pub fn input(text: impl ToString) -> File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(text.to_string().as_bytes()).and_then(|()| file.rewind()).unwrap();
    file
}

/// `cluster.sh` or `node.sh`.
pub fn script(name: &str) -> Command {
    Command::new(repository().join("tests/cluster").join(name))
}

/// The folder in which `cluster.sh` keeps this cluster.
pub fn state() -> PathBuf {
    let config = std::env::var_os("KUBECONFIG").expect("run this under tests/cluster/cluster.sh exec");
    Path::new(&config).ancestors().nth(2).unwrap().to_owned()
}

/// Sends SIGKILL to the container that has this status.
pub fn kill(status: &Value) {
    let id = status["containerID"].as_str().unwrap().trim_start_matches("containerd://");
    success(script("node.sh").args(["kill", id]));
}

fn show(command: &mut Command) {
    if let Ok(output) = command.output() {
        eprintln!("--- {command:?}\n{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
    }
}

fn build_images() -> &'static str {
    let (programs, root) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    for (name, program) in [("gatec", GATEC.clone()), ("gatec-controller", binary("gatec-controller"))] {
        std::os::unix::fs::symlink(program, programs.path().join(name)).unwrap();
    }
    let (ours, agents) = (root.path().join("gatec"), root.path().join("agent"));
    success(Command::new(repository().join("image/assemble.sh")).arg(programs.path()).arg(&ours));
    success(script("node.sh").args(["image", concat!("gatec:", env!("CARGO_PKG_VERSION"))]).arg(&ours));
    let libraries = Command::new("ldd").arg(&*GATEC).output().unwrap().stdout;
    let libraries = String::from_utf8(libraries).unwrap();
    success(Command::new("cp").arg("-a").arg(state().join("node/busybox")).arg(&agents));
    for library in libraries.split_whitespace().filter(|word| word.starts_with('/')) {
        success(Command::new("install").args(["-D", library]).arg(agents.join(&library[1..])));
    }
    success(script("node.sh").args(["image", "agent:test"]).arg(&agents));
    "agent:test"
}

fn helm(words: &str) -> Command {
    let mut helm = Command::new("helm");
    helm.args(words.split(' ')).args(["--namespace", SYSTEM, "--timeout", "5m"]);
    helm
}

fn install() {
    LazyLock::force(&AGENT_IMAGE);
    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted", "gatec.dev/inject": "enabled"});
    let objects = json!({"apiVersion": "v1", "kind": "List", "items": [
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": SYSTEM, "labels": labels}},
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "person"}},
        {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": {"name": "person"},
         "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "gatec-approver"},
         "subjects": [{"kind": "ServiceAccount", "name": "person", "namespace": SYSTEM}]},
    ]});
    success(kubectl(SYSTEM, "apply -f -").stdin(input(objects)));
    // An earlier run may have left one, with other programs.
    uninstall();
    upgrade(json!({}));
}

fn upgrade(values: Value) {
    let release = TempDir::new().unwrap();
    package(release.path(), "chart");
    let chart = concat!("gatec-", env!("CARGO_PKG_VERSION"), ".tgz");
    let mut upgrade = helm("upgrade --install --reset-values --wait=legacy --values - gatec");
    success(upgrade.arg(chart).current_dir(&release).stdin(input(values)));
    success(&mut kubectl(SYSTEM, "rollout status --timeout 5m deployment/gatec-controller"));
    let probe = Namespace::new("probe", true);
    eventually("the webhook answers", || probe.try_apply("--dry-run=server", agent("probe", "true")).is_ok());
}

fn uninstall() {
    success(&mut helm("uninstall --ignore-not-found --wait=legacy gatec"));
    eventually("the controller is gone", || get(SYSTEM, "pods")["items"] == json!([]));
}
