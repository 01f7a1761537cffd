//! The containers, volumes and mounts that are added to a pod.

use serde_json::{Value, json};

use super::Settings;
use super::layout::{self, Harness, INSTALLER, SIDECAR};

pub(super) const SHARED: &str = "gatec";
const CONFIG: &str = "gatec-config";
pub(super) const STATE: &str = "gatec-state";
const PRIVATE: &str = "gatec-private";
const SECRETS: &str = "gatec-secrets";

pub(super) const ON_PATH: &str = "/usr/local/bin/gatec";

/// A pod waits this long for its first policy, and then its sidecar starts afresh.
const STARTUP_SECONDS: u32 = 3600;

/// At its end, a pod waits for the collector as long as Kubernetes lets it, up to this.
const MAX_LINGER_SECONDS: u64 = 120;
const DEFAULT_GRACE_SECONDS: u64 = 30;

pub(super) fn is_our_container(container: &Value) -> bool {
    container["name"] == INSTALLER || container["name"] == SIDECAR
}

pub(super) fn is_our_volume(name: &Value) -> bool {
    [SHARED, CONFIG, STATE, PRIVATE, SECRETS].iter().any(|ours| name == ours)
        || Harness::ALL.iter().any(|harness| *name == harness.volume())
}

fn writable(volume: &str, path: &str) -> Value {
    json!({"name": volume, "mountPath": path})
}

fn read_only(volume: &str, path: &str) -> Value {
    json!({"name": volume, "mountPath": path, "readOnly": true})
}

fn part(mut mount: Value, sub_path: &str) -> Value {
    mount["subPath"] = sub_path.into();
    mount
}

/// The mounts that the installer and the agent have in common.
fn furnished(harnesses: &[Harness], mount: fn(&str, &str) -> Value) -> Vec<Value> {
    let managed = harnesses.iter().filter_map(|harness| Some(mount(&harness.volume(), harness.folder()?)));
    let own = [mount(SHARED, layout::SHARED), mount(CONFIG, "/etc/gatec"), writable(STATE, layout::STATE)];
    own.into_iter().chain(managed).collect()
}

/// What each container of the pod's own gets.
pub(super) fn agent_mounts(harnesses: &[Harness], dsh_home: &str) -> Vec<Value> {
    let files = harnesses.iter().filter_map(|harness| match harness {
        Harness::Dsh => Some(part(read_only(SHARED, &format!("{dsh_home}/cordis.patch.yml")), layout::DSH_PATCH)),
        Harness::Gemini => Some(part(read_only(&harness.volume(), "/etc/gemini-cli/settings.json"), "settings.json")),
        _ => None,
    });
    furnished(harnesses, read_only)
        .into_iter()
        .chain(files)
        .chain([part(read_only(SHARED, ON_PATH), "bin/gatec")])
        .collect()
}

pub(super) fn volumes(settings: &Settings) -> Vec<Value> {
    let token = json!({"audience": crate::AUDIENCE, "expirationSeconds": settings.token_seconds, "path": "token"});
    let mut sources = vec![json!({"serviceAccountToken": token})];
    // A namespace that lacks the Secret has no judge, which each commitment's `failMode` provides for.
    sources.extend(settings.models().into_iter().filter_map(|(model, _, key)| {
        let items = json!([{"key": key?.key, "path": format!("{model}-key")}]);
        Some(json!({"secret": {"name": key?.name, "optional": true, "items": items}}))
    }));
    let authorities = |name| json!({"configMap": {"name": name, "items": [{"key": "ca.crt", "path": "ca.crt"}]}});
    sources.extend(settings.ca_config_map.iter().map(authorities));

    let empty = |name: &str| json!({"name": name, "emptyDir": {}});
    let managed = settings.harnesses.iter().filter_map(|harness| match harness {
        Harness::Gemini => {
            let field = format!("metadata.annotations['{}']", layout::GEMINI_ANNOTATION);
            let items = json!([{"path": "settings.json", "fieldRef": {"fieldPath": field}}]);
            Some(json!({"name": harness.volume(), "downwardAPI": {"items": items}}))
        }
        _ => harness.folder().map(|_| empty(&harness.volume())),
    });
    let secrets = json!({"name": SECRETS, "projected": {"sources": sources}});
    [SHARED, CONFIG, STATE, PRIVATE].map(empty).into_iter().chain([secrets]).chain(managed).collect()
}

pub(super) fn containers(spec: &Value, settings: &Settings) -> [Value; 2] {
    let grace = spec["terminationGracePeriodSeconds"].as_u64().unwrap_or(DEFAULT_GRACE_SECONDS);
    [installer(settings), sidecar(settings, grace.min(MAX_LINGER_SECONDS))]
}

/// It passes the restricted Pod Security level, whatever the pod's own context says.
fn container(name: &str, settings: &Settings) -> Value {
    let mut context = json!({
        "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}, "readOnlyRootFilesystem": true,
        "runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"},
    });
    if let Some(user) = settings.run_as_user {
        (context["runAsUser"], context["runAsGroup"]) = (user.into(), user.into());
    }
    json!({
        "name": name, "image": settings.image, "imagePullPolicy": settings.image_pull_policy, "command": ["gatec"],
        "resources": settings.resources, "securityContext": context, "terminationMessagePolicy": "FallbackToLogsOnError",
    })
}

/// The kubelet expands `$(NAME)` in arguments and variables.
fn literal(text: &str) -> String {
    text.replace('$', "$$")
}

fn installer(settings: &Settings) -> Value {
    let mut installer = container(INSTALLER, settings);
    installer["args"] = json!(["pod", "install"]);
    installer["env"] = json!([{"name": layout::ORDER_VARIABLE, "value": literal(&settings.order())}]);
    installer["volumeMounts"] = furnished(&settings.harnesses, writable).into();
    installer
}

fn sidecar(settings: &Settings, linger: u64) -> Value {
    let authorities = match (&settings.ca_config_map, &settings.authorities) {
        (Some(_), _) => Some(format!("{}/ca.crt", layout::SECRETS)),
        (None, given) => given.as_ref().map(|_| layout::AUTHORITIES.to_owned()),
    };
    let options = [
        ("server", Some(literal(&settings.server))),
        ("token-file", Some(format!("{}/token", layout::SECRETS))),
        ("ca-file", authorities),
        ("socket", Some(layout::SOCKET.into())),
        ("spool", Some(layout::SPOOL.into())),
        ("linger", Some(linger.to_string())),
        ("judge-rate", settings.judge_rate.map(|rate| rate.to_string())),
    ];
    let options = options.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?)));
    let mut sidecar = container(SIDECAR, settings);
    sidecar["restartPolicy"] = "Always".into();
    sidecar["args"] = ["sync".to_owned()].into_iter().chain(options).collect();
    sidecar["env"] = ["HOME", "GATEC_HOME"].map(|name| json!({"name": name, "value": layout::PRIVATE})).into();
    // Later containers start only once this passes.
    sidecar["startupProbe"] = json!({
        "exec": {"command": ["gatec", "pod", "ready"]},
        "periodSeconds": 1, "timeoutSeconds": 5, "failureThreshold": STARTUP_SECONDS,
    });
    sidecar["volumeMounts"] = json!([
        writable(SHARED, layout::SHARED),
        read_only(CONFIG, "/etc/gatec"),
        writable(STATE, layout::STATE),
        writable(PRIVATE, layout::PRIVATE),
        part(writable(SHARED, &format!("{}/synced", layout::PRIVATE)), "synced"),
        read_only(SECRETS, layout::SECRETS),
    ]);
    sidecar
}
