//! Putting the gate into a pod, for the webhook and for `gatec inject` alike.
//!
//! No mark says that a pod is done, since a pod could bring the mark. Whatever has one of our names is taken out and
//! made anew, so a second pass changes nothing. Pods stay JSON, so that fields from a newer Kubernetes survive.

pub mod layout;
mod manifest;
mod parts;
mod settings;
#[cfg(test)]
mod tests;
mod vet;
mod yaml;

use serde_json::{Value, json};

use self::layout::{GEMINI_ANNOTATION, Harness};
pub use self::manifest::{MAX_MANIFEST_BYTES, manifest};
use self::parts::{is_our_container, is_our_volume};
pub use self::settings::{AUTHORITIES_KEY, CONFIG_MAP, SETTINGS_KEY, SecretKey, Settings};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

/// For a Pod, or a workload's template of one. Returns warnings.
pub fn pod(pod: &mut Value, settings: &Settings) -> Result<Vec<String>, Refusal> {
    let is_map = |value: &Value| value.is_object() || value.is_null();
    if items(&pod["spec"]["containers"]).is_empty() {
        return Err(Refusal("the pod has no `containers`".into()));
    }
    if !is_map(&pod["metadata"]) || !is_map(&pod["metadata"]["annotations"]) {
        return Err(Refusal("the pod's `metadata` and `annotations` must be mappings".into()));
    }
    let spec = &mut pod["spec"];
    let replaced =
        Vec::from_iter(list(spec, "initContainers")?.extract_if(.., |container| is_our_container(container)));
    list(spec, "volumes")?.retain(|volume| !is_our_volume(&volume["name"]));
    let mut warnings = vet::pod(spec, settings)?;
    for container in replaced.iter().filter(|container| container["command"] != json!(["gatec"])) {
        warnings.push(format!("the init container {} is replaced by gatec's own", text(&container["name"])));
    }
    for kind in ["initContainers", "containers"] {
        for container in list(spec, kind)? {
            warnings.extend(gate(container, &settings.harnesses, settings, |_| true)?);
        }
    }
    let ours = parts::containers(spec, settings).map(|container| with_resources_of(container, &replaced));
    list(spec, "initContainers")?.splice(..0, ours);
    list(spec, "volumes")?.extend(parts::volumes(settings));
    for name in &settings.image_pull_secrets {
        let secrets = list(spec, "imagePullSecrets")?;
        if !secrets.iter().any(|secret| secret["name"] == *name) {
            secrets.push(json!({"name": name}));
        }
    }
    if settings.harnesses.contains(&Harness::Gemini) {
        let compact = layout::GEMINI_SETTINGS.parse::<Value>().expect("a test has written these as JSON");
        pod["metadata"]["annotations"][GEMINI_ANNOTATION] = compact.to_string().into();
    }
    Ok(warnings)
}

/// Gates the ephemeral containers that `old` did not have. Returns warnings.
pub fn ephemeral(pod: &mut Value, old: &Value, settings: &Settings) -> Result<Vec<String>, Refusal> {
    let has_volume = |name: &str| items(&old["spec"]["volumes"]).iter().any(|volume| volume["name"] == name);
    if !has_volume(parts::SHARED) || !has_volume(parts::STATE) {
        return Ok(vec!["this pod was made before its namespace opted in, so nothing in it is gated".into()]);
    }
    let harnesses =
        Harness::ALL.into_iter().filter(|harness| *harness == Harness::Dsh || has_volume(&harness.volume()));
    let (harnesses, known) = (Vec::from_iter(harnesses), items(&old["spec"]["ephemeralContainers"]));
    let mut warnings = Vec::new();
    for container in list(&mut pod["spec"], "ephemeralContainers")? {
        if !known.iter().any(|old| old["name"] == container["name"]) {
            // Kubernetes gives such a container no `subPath`.
            warnings.extend(gate(container, &harnesses, settings, |mount| mount["subPath"].is_null())?);
            warnings
                .push("an ephemeral container lacks the managed settings of Gemini CLI and DeepSeek Harness".into());
        }
    }
    Ok(warnings)
}

/// Kubernetes lets a running pod's images and annotations change.
pub fn update(pod: &Value, old: &Value) -> Result<(), Refusal> {
    let ours = |pod: &Value| {
        let containers = items(&pod["spec"]["initContainers"]).iter().filter(|container| is_our_container(container));
        let images = containers.map(|container| container["image"].clone());
        Vec::from_iter(images.chain([pod["metadata"]["annotations"][GEMINI_ANNOTATION].clone()]))
    };
    let problem = format!("gatec's images and {GEMINI_ANNOTATION} cannot change in a running pod; replace the pod");
    if ours(pod) == ours(old) { Ok(()) } else { Err(Refusal(problem)) }
}

fn gate(
    container: &mut Value,
    harnesses: &[Harness],
    settings: &Settings,
    can_mount: fn(&Value) -> bool,
) -> Result<Option<String>, Refusal> {
    let dsh_home = if harnesses.contains(&Harness::Dsh) { dsh_home(container)? } else { layout::DSH_HOME.into() };
    let earlier = parts::agent_mounts(&Harness::ALL, &dsh_home);
    let is_same =
        |one: &Value, other: &Value| ["name", "mountPath", "subPath"].iter().all(|key| one[key] == other[key]);
    list(container, "volumeMounts")?.retain(|mount| !earlier.iter().any(|ours| is_same(ours, mount)));
    let mut ours = parts::agent_mounts(harnesses, &dsh_home);
    ours.retain(|mount| can_mount(mount) && !vet::gives_way(mount, container));
    let warning = vet::container(container, &ours, settings)?;
    list(container, "volumeMounts")?.extend(ours);
    Ok(warning)
}

/// DeepSeek Harness has no managed settings, so the file that mounts our plugin is laid over the one in its home.
fn dsh_home(container: &mut Value) -> Result<String, Refusal> {
    let name = text(&container["name"]).to_owned();
    let variables = list(container, "env")?;
    match variables.iter().rfind(|variable| variable["name"] == "DSH_HOME").map(|variable| text(&variable["value"])) {
        Some(home) if home.starts_with('/') && !home.contains('$') => Ok(home.trim_end_matches('/').to_owned()),
        Some(_) => Err(Refusal(format!("the container {name} must spell out DSH_HOME as an absolute path"))),
        None => {
            variables.push(json!({"name": "DSH_HOME", "value": layout::DSH_HOME}));
            Ok(layout::DSH_HOME.into())
        }
    }
}

/// The API server may call the webhook again after a LimitRange has added what a quota asks for.
fn with_resources_of(mut container: Value, replaced: &[Value]) -> Value {
    let Some(old) = replaced.iter().find(|old| old["name"] == container["name"]) else { return container };
    for kind in ["limits", "requests"] {
        for (resource, amount) in old["resources"][kind].as_object().into_iter().flatten() {
            if container["resources"][kind][resource].is_null() {
                container["resources"][kind][resource] = amount.clone();
            }
        }
    }
    container
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The list of mappings at `key`, which is made if it is absent.
fn list<'a>(parent: &'a mut Value, key: &str) -> Result<&'a mut Vec<Value>, Refusal> {
    let wrong = || Refusal(format!("`{key}` must be a list of mappings"));
    let value = parent.as_object_mut().ok_or_else(wrong)?.entry(key).or_insert(Value::Null);
    if value.is_null() {
        *value = json!([]);
    }
    value.as_array_mut().filter(|list| list.iter().all(Value::is_object)).ok_or_else(wrong)
}
