//! A namespace or two on the cluster, and a controller that has only the rights of `examples/kubernetes/rbac.yaml`.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use gatec_e2e::fleet::{Agent, Controller, command, eventually, success};
use gatec_e2e::{binary, repository};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const ADMIN_TOKEN: &str = "admin-token";

static CONTROLLER: LazyLock<PathBuf> = LazyLock::new(|| binary("gatec-controller"));

/// A controller reconciles every set in the cluster, so the tests take turns.
static TURN: Mutex<()> = Mutex::new(());

/// Everything that it makes carries the label `gatec.dev/test`, and is deleted at the end. The CRDs stay.
pub struct Cluster {
    /// Also the name of its first namespace, where the controller keeps bundles.
    pub id: String,
    folder: TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl Cluster {
    pub fn new() -> Cluster {
        assert!(std::env::var_os("KUBECONFIG").is_some(), "set KUBECONFIG, or run under tests/cluster/cluster.sh exec");
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = TempDir::with_prefix("gatec-test-").unwrap();
        let id = folder.path().file_name().unwrap().to_str().unwrap().to_lowercase();
        let cluster = Cluster { id, folder, _turn };
        cluster.run("apply -f crds");
        cluster.run("wait --for condition=Established -f crds");
        let rbac = fs::read_to_string(repository().join("examples/kubernetes/rbac.yaml")).unwrap();
        let rbac = rbac
            .replace("gatec-system", &cluster.id)
            .replace("name: gatec-controller", &format!("name: {}", cluster.id));
        cluster.apply(rbac.replace("gatec-event-reader", &format!("{}-reader", cluster.id)));

        let mut config: Value = cluster.run("config view --minify --flatten -o json").parse().unwrap();
        config["users"][0]["user"] = json!({"token": cluster.run(&format!("create token {}", cluster.id)).trim()});
        config["contexts"][0]["context"]["namespace"] = json!(cluster.id);
        fs::write(cluster.folder.path().join("kubeconfig"), config.to_string()).unwrap();
        cluster
    }

    /// In the first namespace, unless the words name another.
    pub fn kubectl(&self, words: &str) -> Command {
        let mut kubectl = Command::new("kubectl");
        kubectl.current_dir(repository()).args(["--namespace", &self.id]).args(words.split(' '));
        kubectl
    }

    #[track_caller]
    pub fn run(&self, words: &str) -> String {
        success(&mut self.kubectl(words))
    }

    pub fn get(&self, what: &str) -> Value {
        self.run(&format!("get {what} -o json")).parse().unwrap()
    }

    pub fn apply(&self, manifest: impl ToString) {
        self.apply_in(&self.id, manifest);
    }

    pub fn apply_in(&self, namespace: &str, manifest: impl ToString) {
        let path = self.folder.path().join("manifest");
        fs::write(&path, manifest.to_string()).unwrap();
        for action in ["apply --server-side".into(), format!("label --overwrite gatec.dev/test={}", self.id)] {
            success(self.kubectl(&format!("{action} -n {namespace} -f -")).stdin(File::open(&path).unwrap()));
        }
    }

    /// A CommitmentSet.
    pub fn set(&self, name: &str, spec: Value) {
        self.apply(manifest("CommitmentSet", name, spec));
    }

    /// The ClusterCommitmentSet named by `id`. It reaches this test's namespaces that have these labels too.
    pub fn cluster_set(&self, mut namespace_labels: Value, mut spec: Value) {
        namespace_labels["gatec.dev/test"] = json!(self.id);
        spec["namespaceSelector"] = json!({"matchLabels": namespace_labels});
        self.apply(manifest("ClusterCommitmentSet", &self.id, spec));
    }

    /// Waits until the set's current generation has this condition, and returns the set.
    #[track_caller]
    pub fn await_condition(&self, set: &str, condition: &str) -> Value {
        self.run(&format!("wait --timeout 300s --for condition={condition} {set}"));
        self.get(set)
    }

    pub fn bundles(&self) -> Vec<Value> {
        self.get("rulebundles")["items"].as_array().unwrap().clone()
    }

    pub fn controller(&self) -> Command {
        self.controller_with("events.db")
    }

    pub fn controller_with(&self, store: &str) -> Command {
        let mut controller = command(&CONTROLLER);
        controller.current_dir(&self.folder).args(["--store", store]);
        controller.env("KUBECONFIG", self.folder.path().join("kubeconfig")).env("GATEC_ADMIN_TOKEN", ADMIN_TOKEN);
        controller
    }

    /// Creates a pod that is never scheduled, and returns the token that its sidecar would hold.
    pub fn pod_token(&self, namespace: &str, name: &str, labels: Value) -> String {
        eventually("the namespace has its account", || {
            self.kubectl(&format!("get -n {namespace} serviceaccount default")).output().unwrap().status.success()
        });
        let spec = json!({"schedulerName": "none", "containers": [{"name": "agent", "image": "none"}]});
        self.apply_in(
            namespace,
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": labels}, "spec": spec}),
        );
        self.run(&format!(
            "create token default -n {namespace} --audience gatec --bound-object-kind Pod --bound-object-name {name}"
        ))
    }

    /// An agent whose token is bound to no pod.
    pub fn agent(&self, controller: &Controller) -> Agent {
        Agent::new(controller, &self.run(&format!("create token {} --audience gatec", self.id)))
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let kinds = "clustercommitmentsets,clusterrolebindings,clusterroles,namespaces";
        self.kubectl(&format!("delete --wait=false {kinds} -l gatec.dev/test={}", self.id)).output().ok();
    }
}

pub fn manifest(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "gatec.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}
