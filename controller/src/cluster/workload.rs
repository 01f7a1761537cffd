//! Which pods are canaries. A workload's pods go together, and their successors go as they did.

use kube::core::ObjectMeta;

pub const BUCKETS: u8 = 100;

/// The labels with which Deployments and Argo Rollouts end the names of their ReplicaSets.
const TEMPLATE_HASHES: [&str; 2] = ["pod-template-hash", "rollouts-pod-template-hash"];
/// A CronJob ends a Job's name with the minutes since 1970.
const SCHEDULE_DIGITS: usize = 8;

/// Replicas of different versions must agree on this, so it never changes.
pub fn bucket(pod: &ObjectMeta) -> u8 {
    let name = format!("{}/{}", pod.namespace.as_deref().unwrap_or_default(), name(pod));
    let [a, b, c, d, ..] = *blake3::hash(name.as_bytes()).as_bytes();
    (u32::from_be_bytes([a, b, c, d]) % u32::from(BUCKETS)) as u8
}

/// It is read from the owner's name, which spares a watch of every ReplicaSet and Job.
fn name(pod: &ObjectMeta) -> &str {
    let Some(owner) = pod.owner_references.iter().flatten().find(|owner| owner.controller == Some(true)) else {
        return pod.name.as_deref().unwrap_or_default();
    };
    let is_generated = |end: &str| match owner.kind.as_str() {
        "ReplicaSet" => {
            pod.labels.iter().flatten().any(|(key, value)| TEMPLATE_HASHES.contains(&key.as_str()) && value == end)
        }
        "Job" => end.len() == SCHEDULE_DIGITS && end.bytes().all(|byte| byte.is_ascii_digit()),
        _ => false,
    };
    owner.name.rsplit_once('-').filter(|(_, end)| is_generated(end)).map_or(&owner.name, |(stem, _)| stem)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pod(kind: &str, owner: &str) -> ObjectMeta {
        let owner =
            json!({"apiVersion": "v1", "kind": kind, "name": owner, "uid": "1", "controller": !kind.is_empty()});
        let labels = json!({"pod-template-hash": "5d8f7c"});
        serde_json::from_value(
            json!({"name": "pod", "namespace": "shop", "labels": labels, "ownerReferences": [owner]}),
        )
        .unwrap()
    }

    #[test]
    fn a_workload_outlives_its_replica_sets_and_jobs() {
        for (kind, owner, workload) in [
            ("ReplicaSet", "code-review-5d8f7c", "code-review"),
            ("ReplicaSet", "code-review", "code-review"),
            ("Job", "nightly-29981520", "nightly"),
            ("Job", "migrate-2", "migrate-2"),
            ("StatefulSet", "coder-5d8f7c", "coder-5d8f7c"),
            ("", "no-controller", "pod"),
        ] {
            assert_eq!(name(&pod(kind, owner)), workload);
        }
    }

    #[test]
    fn a_percent_takes_about_that_share_of_workloads() {
        let canaries = (0..5_000).filter(|number| bucket(&pod("StatefulSet", &format!("app{number}"))) < 10).count();
        assert!((430..570).contains(&canaries), "{canaries}");
    }
}
