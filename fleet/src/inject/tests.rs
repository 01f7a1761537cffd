use super::*;

fn settings() -> Settings {
    let text =
        "{server: 'https://gatec', judge: {model: m}, judgeKey: {name: judge, key: k}, imagePullSecrets: [pull]}";
    Settings::parse(text).inspect(|settings| settings.validate().unwrap()).unwrap()
}

fn read(text: &str) -> Value {
    yaml::read(text).unwrap().remove(0)
}

fn injected(spec: &str) -> Result<(Value, Vec<String>), Refusal> {
    let mut object = json!({"spec": read(spec)});
    pod(&mut object, &settings()).map(|warnings| (object, warnings))
}

fn names(list: &Value) -> Vec<&str> {
    items(list).iter().map(|item| text(&item["name"])).collect()
}

#[test]
fn every_container_is_gated_after_the_sidecar_starts_and_a_second_pass_changes_nothing() {
    let (once, warnings) =
        injected("{initContainers: [{name: first}], containers: [{name: a}, {name: b}], novel: 1}").unwrap();
    let spec = &once["spec"];
    assert_eq!(names(&spec["initContainers"]), ["gatec-install", "gatec", "first"]);
    assert_eq!((&spec["novel"], names(&spec["imagePullSecrets"]), warnings), (&json!(1), vec!["pull"], vec![]));
    for container in items(&spec["containers"]).iter().chain([&spec["initContainers"][2]]) {
        let mounts = items(&container["volumeMounts"]);
        let writable = mounts.iter().filter(|mount| mount["readOnly"] != true).map(|mount| text(&mount["name"]));
        assert_eq!(Vec::from_iter(writable), ["gatec-state"]);
        assert!(mounts.iter().all(|mount| names(&spec["volumes"]).contains(&text(&mount["name"]))));
        assert!(!mounts.iter().any(|mount| mount["name"] == "gatec-secrets" || mount["name"] == "gatec-private"));
    }
    let mut twice = once.clone();
    assert_eq!((pod(&mut twice, &settings()), &twice), (Ok(vec![]), &once));
}

#[test]
fn what_a_pod_brings_under_our_names_is_made_anew() {
    let (plain, _) = injected("{containers: [{name: a}]}").unwrap();
    let (forged, warnings) = injected(
        "{initContainers: [{name: gatec, image: theirs}], volumes: [{name: gatec-config, configMap: {name: theirs}}],
          containers: [{name: a, volumeMounts: [{name: gatec, mountPath: /gatec, readOnly: false}]}]}",
    )
    .unwrap();
    assert_eq!((forged, warnings), (plain, vec!["the init container gatec is replaced by gatec's own".into()]));
}

#[test]
fn a_pod_that_reaches_for_the_secrets_or_the_settings_is_refused() {
    let of_pod = [
        ("shareProcessNamespace: true", "shareProcessNamespace"),
        ("hostPID: true", "hostPID"),
        ("volumes: [{name: v, projected: {sources: [{serviceAccountToken: {audience: gatec}}]}}]", "audience"),
        ("volumes: [{name: v, projected: {sources: [{secret: {name: judge}}]}}]", "judge key"),
        ("volumes: [{name: v, secret: {secretName: judge}}]", "judge key"),
        ("volumes: 3", "list of mappings"),
    ];
    let of_container = [
        ("name: gatec", "rename"),
        ("volumeMounts: [{name: gatec-secrets, mountPath: /x}]", "gatec's volume"),
        ("volumeMounts: [{name: gatec-private, mountPath: /x}]", "gatec's volume"),
        ("volumeMounts: [{name: gatec, mountPath: /x}]", "gatec's volume"),
        ("volumeMounts: [{name: v, mountPath: /gatec/synced}]", "gatec keeps /gatec"),
        ("volumeMounts: [{name: v, mountPath: etc//x/../claude-code/managed-settings.d}]", "keeps /etc/claude-code"),
        ("env: [{name: K, valueFrom: {secretKeyRef: {name: judge}}}]", "judge key"),
        ("envFrom: [{secretRef: {name: judge}}]", "judge key"),
        ("env: [{name: DSH_HOME, value: $(HOME)/x}]", "DSH_HOME"),
    ];
    let specs = of_pod.map(|(part, why)| (format!("{{containers: [{{name: a}}], {part}}}"), why)).into_iter();
    let specs = specs.chain(of_container.map(|(part, why)| (format!("{{containers: [{{{part}}}]}}"), why)));
    for (spec, why) in specs {
        assert!(injected(&spec).unwrap_err().0.contains(why), "{spec}");
    }
    let beside = "{containers: [{volumeMounts: [{name: v, mountPath: /gatec2}, {name: v, mountPath: /usr/local}]}]}";
    assert!(!injected(beside).unwrap().0.to_string().contains(parts::ON_PATH));
}

#[test]
fn a_running_pod_takes_only_gated_additions() {
    let (old, _) = injected("{containers: [{name: a}]}").unwrap();
    let add = |container: &str| {
        let mut new = old.clone();
        new["spec"]["ephemeralContainers"] = json!([read(container)]);
        ephemeral(&mut new, &old, &settings()).map(|_| new["spec"]["ephemeralContainers"][0]["volumeMounts"].take())
    };
    let mounts = add("{name: debug, targetContainerName: a}").unwrap();
    assert!(names(&mounts).contains(&"gatec-claude") && !mounts.to_string().contains("subPath"));
    assert!(add("{name: debug, targetContainerName: gatec}").is_err());
    assert!(add("{name: debug, volumeMounts: [{name: gatec-secrets, mountPath: /x}]}").is_err());

    let changed = |pointer: &str| {
        let mut new = old.clone();
        *new.pointer_mut(pointer).unwrap() = "other".into();
        update(&new, &old).is_ok()
    };
    let places =
        ["/spec/initContainers/1/image", "/metadata/annotations/gatec.dev~1gemini-settings", "/spec/containers/0/name"];
    assert_eq!(places.map(changed), [false, false, true]);
}

#[test]
fn pods_are_found_in_every_kind_of_workload_and_list() {
    let template = "{spec: {containers: [{name: a}]}}";
    let mut documents = vec![
        "{kind: Pod, spec: {containers: [{name: a}]}}".to_owned(),
        format!("{{kind: CronJob, spec: {{jobTemplate: {{spec: {{template: {template}}}}}}}}}"),
        format!("{{kind: List, items: [{{kind: PodTemplate, template: {template}}}, {{kind: Service}}]}}"),
        format!("{{kind: PodList, items: [{template}]}}"),
    ];
    for kind in ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job", "Rollout"] {
        documents.push(format!("{{kind: {kind}, spec: {{template: {template}}}}}"));
    }
    let input = format!("\u{FEFF}# none\r\n---\r\n{}\r\n---\r\n", documents.join("\r\n---\r\n"));
    let (output, warnings) = manifest(&input, &settings()).unwrap();
    assert_eq!((output.matches("gatec-install").count(), warnings), (documents.len(), vec![]));
    assert_eq!(manifest(&output, &settings()).unwrap().0, output);

    let (_, warnings) = manifest("{kind: Odd, spec: {workers: [{containers: []}]}}", &settings()).unwrap();
    assert!(warnings[0].contains("was not injected") && warnings[1].contains("nothing was injected"));
    for bad in ["{kind: Job, spec: {}}", "{kind: Pod}", "{kind: Job, spec: {template: 3}}", "a: [", "- 1", "a: 1"] {
        assert!(manifest(bad, &settings()).is_err(), "{bad}");
    }
}

#[test]
fn values_keep_the_meaning_that_kubectl_gives_them() {
    assert_eq!(
        read("{mode: 0644, flag: no, text: 'no', when: 2027-01-02}"),
        json!({"mode": 420, "flag": false, "text": "no", "when": "2027-01-02"})
    );
    let pieces = [
        "no", "0644", "1e3", "1_000", "~", "", " ", "\n", "\r\n", "\t", "#", ": ", "'", "\"", "\\", "é", "\u{85}",
        "\u{2028}", "<<", "---",
    ];
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..500 {
        let word: String = (0..random.usize(1..5)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let document = json!({"data": {&word: [&word]}});
        assert_eq!(read(&yaml::write(&document).unwrap()), document);
    }
}

#[test]
fn settings_that_cannot_work_are_refused() {
    for (part, why) in [
        ("judge: {apiKeyEnv: K}", "Secret"),
        ("auditKey: {name: a, key: k}", "needs `audit`"),
        ("files: {codex/../passwd: x}", "no managed folder"),
        ("files: {gatec/config.json: x}", "no managed folder"),
        ("authorities: nonsense", "PEM"),
        ("trustedKeys: [nonsense]", "key"),
        ("resources: {limits: 1}", "`resources`"),
        ("harness: []", "unknown field"),
    ] {
        let outcome = Settings::parse(&format!("{{server: 'https://gatec', {part}}}")).and_then(|it| it.validate());
        assert!(outcome.unwrap_err().0.contains(why), "{part}");
    }
}
