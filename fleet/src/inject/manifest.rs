//! Finding the pods in a manifest.

use serde_json::Value;

use super::{Refusal, Settings, text, yaml};

pub const MAX_MANIFEST_BYTES: usize = 32 << 20;

/// Where Kubernetes' own kinds keep a pod. Custom kinds, such as Argo's Rollout, mostly follow them.
const PLACES: [(&str, &[&str]); 4] = [
    ("/spec/template", &["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job"]),
    ("/spec/jobTemplate/spec/template", &["CronJob"]),
    ("/template", &["PodTemplate"]),
    ("", &["Pod"]),
];

/// Returns YAML with every pod injected, and warnings.
pub fn manifest(input: &str, settings: &Settings) -> Result<(String, Vec<String>), Refusal> {
    let (mut output, mut warnings, mut pods) = (String::new(), Vec::new(), 0);
    for mut document in yaml::read(input)? {
        pods += object(&mut document, "", settings, &mut warnings)?;
        output.extend(["---\n", &yaml::write(&document)?]);
    }
    if pods == 0 {
        warnings.push("found no pod or workload, so nothing was injected".into());
    }
    Ok((output, warnings))
}

/// Returns how many pods it had. The items of a list such as `PodList` may leave their kind `implied`.
fn object(value: &mut Value, implied: &str, settings: &Settings, warnings: &mut Vec<String>) -> Result<usize, Refusal> {
    let kind = value["kind"].as_str().unwrap_or(implied).to_owned();
    if kind.is_empty() || !value.is_object() {
        return Err(Refusal("a document has no `kind`, so it is no Kubernetes object".into()));
    }
    if let Some(implied) = kind.strip_suffix("List")
        && let Some(items) = value.get_mut("items").and_then(Value::as_array_mut)
    {
        return items.iter_mut().map(|item| object(item, implied, settings, warnings)).sum();
    }
    let name = format!("{kind} {}", text(value["metadata"].get("name").unwrap_or(&value["metadata"]["generateName"])));
    let is_built_in = !text(&value["apiVersion"]).contains('.');
    let known = PLACES.iter().find(|(_, kinds)| is_built_in && kinds.contains(&kind.as_str()));
    let has_pod = |place: &str| !place.is_empty() && value.pointer(&format!("{place}/spec/containers")).is_some();
    let Some((place, _)) = known.or_else(|| PLACES.iter().find(|(place, _)| has_pod(place))) else {
        if has_containers(value) {
            warnings.push(format!("{name} has containers where gatec does not look, so it was not injected"));
        }
        return Ok(0);
    };
    let pod = value.pointer_mut(place).ok_or_else(|| Refusal(format!("{name} has no template of a pod")))?;
    let said = super::pod(pod, settings).map_err(|refusal| Refusal(format!("{name}: {refusal}")))?;
    warnings.extend(said.iter().map(|warning| format!("{name}: {warning}")));
    Ok(1)
}

fn has_containers(value: &Value) -> bool {
    match value {
        Value::Object(fields) => {
            fields.get("containers").is_some_and(Value::is_array) || fields.values().any(has_containers)
        }
        Value::Array(items) => items.iter().any(has_containers),
        _ => false,
    }
}
