//! What the chart renders.

use std::process::Command;

use gatec_e2e::fleet::{GATEC, command, success};
use gatec_e2e::pods::{Namespace, Release, SYSTEM, input};
use gatec_e2e::repository;
use serde_json::{Value, json};

use crate::injection::job;

fn template(values: Value) -> Command {
    let mut helm = Command::new("helm");
    helm.current_dir(repository()).args(["template", "gatec", "charts/gatec", "--namespace", SYSTEM, "--values", "-"]);
    helm.stdin(input(values));
    helm
}

#[test]
#[ignore = "needs Helm"]
fn it_renders_the_same_each_time_and_refuses_values_that_cannot_work() {
    let rendered = success(&mut template(json!({})));
    assert_eq!(rendered, success(&mut template(json!({}))));
    assert!(rendered.contains("kind: PersistentVolumeClaim") && !rendered.contains("hostPath"));
    assert!(rendered.contains(concat!("\"gatec:", env!("CARGO_PKG_VERSION"), "\"")), "appVersion is stale");
    let plain = |allow: bool| json!({"outputs": {"allowHttp": allow, "otlp": {"endpoint": "http://otel.test:4318"}}});
    assert!(success(&mut template(plain(true))).contains("--allow-http-outputs"));
    assert!(!rendered.contains("--allow-http"));
    for (values, cause) in [
        (plain(false), "outputs.allowHttp"),
        (json!({"replicas": 2}), "cannot share SQLite"),
        (json!({"replica": 2}), "'replica'"),
        (json!({"injection": {"judge": {"apiKey": "k"}}}), "apiKey"),
        (json!({"injection": {"trustedKeys": ["nonsense"]}}), "trustedKeys"),
    ] {
        let output = template(values).output().unwrap();
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}

#[test]
#[ignore = "needs a cluster with a node"]
fn every_option_renders_what_its_reader_accepts() {
    let (_release, namespace) = (Release::shared(), Namespace::new("options", false));
    let (on, key) = (json!({"enabled": true}), json!({"name": "models", "key": "key"}));
    let model = json!({"url": "https://models.test/v1", "model": "m", "timeoutMs": 20_000, "maxInputBytes": 1_000_000});
    let values = json!({
        "networkPolicy": {"enabled": true, "egress": [{"ports": [{"port": 443}]}]}, "grafanaDashboard": on,
        "outputs": {"otlp": {"endpoint": "https://otlp.test", "secretName": "otlp"}, "alerts": {"secretName": "alerts"}},
        "adminToken": {"secretName": "admin"}, "image": {"pullSecrets": ["pull"]}, "runAsUser": null,
        "tolerations": [{"operator": "Exists"}], "nodeSelector": {"a": "b"}, "podLabels": {"a": "b"},
        "store": {"volume": "node", "node": "elsewhere"}, "crds": {"install": false},
        "injection": {"judge": model, "judgeKey": key, "audit": model, "auditKey": key, "caConfigMap": "trust"},
    });
    // Under other names, so that the API server checks them as new objects.
    let objects =
        success(&mut template(values.clone())).replace(SYSTEM, &namespace.name).replace("name: gatec", "name: other");
    assert_eq!(namespace.try_apply("--dry-run=server", objects), Ok(()));

    let map = success(template(values).args(["--show-only", "templates/webhook.yaml"]));
    let map = success(kubectl_json().stdin(input(map)));
    let map = serde_json::Deserializer::from_str(&map).into_iter::<Value>().next().unwrap().unwrap();
    let settings = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&settings, map["data"]["settings.json"].as_str().unwrap()).unwrap();
    let injected = success(command(&GATEC).args(["inject", "--settings"]).arg(settings.path()).stdin(input(job())));
    assert!(injected.contains("judge-key") && injected.contains("audit-key") && !injected.contains("65532"));
    assert_eq!(namespace.try_apply("--dry-run=server", injected), Ok(()));

    let others =
        success(&mut template(json!({"serviceMonitor": on, "prometheusRule": on, "tls": {"certManager": on}})));
    for kind in ["ServiceMonitor", "PrometheusRule", "Certificate", "Issuer"] {
        assert!(others.contains(&format!("\nkind: {kind}\n")), "{kind}");
    }
    assert!(!others.contains("[secrets]"), "with cert-manager, the controller needs no right to Secrets");
}

#[test]
#[ignore = "needs a cluster with a node"]
fn a_default_storage_class_is_used_but_moves_no_events() {
    let (_release, namespace) = (Release::shared(), Namespace::new("class", false));
    let has_node_volume = |namespace: &str| {
        let options =
            ["--dry-run=server", "--take-ownership", "--show-only", "templates/store.yaml", "--namespace", namespace];
        success(template(json!({})).args(options)).contains("local:")
    };
    assert!(has_node_volume(&namespace.name));
    let metadata = json!({"name": "usual", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}});
    namespace.apply(
        json!({"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": metadata, "provisioner": "none"}),
    );
    let [new, installed] = [&namespace.name, SYSTEM].map(has_node_volume);
    namespace.run("delete storageclass usual");
    assert_eq!((new, installed), (false, true));
}

fn kubectl_json() -> Command {
    gatec_e2e::pods::kubectl(SYSTEM, "create --dry-run=client -o json -f -")
}
