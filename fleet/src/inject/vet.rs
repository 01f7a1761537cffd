//! What a pod must not ask for: anything that would bare the sidecar's secrets, or let the agent change its gate.

use std::path::Path;

use gatec_gate::path::normalize;
use serde_json::Value;

use super::parts::{self, is_our_container, is_our_volume};
use super::{Refusal, Settings, items, text};

fn refuse<T>(problem: String) -> Result<T, Refusal> {
    Err(Refusal(problem))
}

/// For a spec that holds nothing of ours. Returns warnings.
pub(super) fn pod(spec: &Value, settings: &Settings) -> Result<Vec<String>, Refusal> {
    if let Some(key) = ["shareProcessNamespace", "hostPID"].into_iter().find(|key| spec[key] == true) {
        return refuse(format!("`{key}` would let the agent read the sidecar's token; leave it out"));
    }
    if spec["os"]["name"] == "windows" {
        return refuse("gatec runs only in Linux pods".into());
    }
    let mut warnings = Vec::new();
    for volume in items(&spec["volumes"]) {
        let (name, sources) = (text(&volume["name"]), items(&volume["projected"]["sources"]));
        if sources.iter().any(|source| source["serviceAccountToken"]["audience"] == crate::AUDIENCE) {
            return refuse(format!(
                "the volume {name} has a token for the audience gatec, which is the sidecar's alone"
            ));
        }
        let secrets = sources.iter().map(|source| &source["secret"]["name"]).chain([&volume["secret"]["secretName"]]);
        keys_stay_hidden(&format!("the volume {name}"), secrets, settings)?;
        if !volume["hostPath"].is_null() {
            warnings.push(format!("the volume {name} shows the node's files, which may include the sidecar's"));
        }
    }
    Ok(warnings)
}

fn keys_stay_hidden<'a>(
    user: &str,
    secrets: impl Iterator<Item = &'a Value>,
    settings: &Settings,
) -> Result<(), Refusal> {
    for secret in secrets {
        let models = settings.models();
        if let Some((model, ..)) = models.iter().find(|(_, _, key)| key.is_some_and(|key| *secret == key.name)) {
            return refuse(format!("{user} uses the Secret {secret}, whose {model} key is the sidecar's alone"));
        }
    }
    Ok(())
}

/// For a container of the pod's own, before it gets `ours`. Returns a warning.
pub(super) fn container(container: &Value, ours: &[Value], settings: &Settings) -> Result<Option<String>, Refusal> {
    let user = format!("the container {}", text(&container["name"]));
    if is_our_container(container) {
        return refuse(format!("{user} has a name that gatec needs; rename it"));
    }
    if is_our_container(&serde_json::json!({"name": container["targetContainerName"]})) {
        return refuse(format!("{user} targets the sidecar, whose token it could then read"));
    }
    for mount in items(&container["volumeMounts"]).iter().chain(items(&container["volumeDevices"])) {
        if is_our_volume(&mount["name"]) {
            return refuse(format!("{user} mounts {}, which is gatec's volume", text(&mount["name"])));
        }
        let path = place(mount);
        if let Some(hidden) = ours.iter().map(place).find(|ours| Path::new(&path).starts_with(ours)) {
            return refuse(format!("{user} mounts a volume at {path}, where gatec keeps {hidden}"));
        }
    }
    let variables = items(&container["env"]).iter().map(|variable| &variable["valueFrom"]["secretKeyRef"]["name"]);
    let whole = items(&container["envFrom"]).iter().map(|source| &source["secretRef"]["name"]);
    keys_stay_hidden(&user, variables.chain(whole), settings)?;
    let context = &container["securityContext"];
    let is_mighty = |name: &Value| matches!(text(name).trim_start_matches("CAP_"), "ALL" | "SYS_ADMIN");
    let can_remount = context["privileged"] == true || items(&context["capabilities"]["add"]).iter().any(is_mighty);
    Ok(can_remount.then(|| format!("{user} is privileged, so a program in it can undo gatec's read-only mounts")))
}

/// `gatec` on `PATH` is a convenience, which gives way to a volume of the container's.
pub(super) fn gives_way(ours: &Value, container: &Value) -> bool {
    let covers = |mount: &Value| Path::new(parts::ON_PATH).starts_with(place(mount));
    ours["mountPath"] == parts::ON_PATH && items(&container["volumeMounts"]).iter().any(covers)
}

/// The kubelet takes a relative path from the root.
fn place(mount: &Value) -> String {
    normalize(&format!("/{}", text(mount.get("mountPath").unwrap_or(&mount["devicePath"])))).into_owned()
}
