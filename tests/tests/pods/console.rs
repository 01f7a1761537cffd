//! A person in the loop: from the console in Chromium to Claude Code in a pod.

use std::process::Command;
use std::thread;

use gatec_e2e::fleet::{eventually, success};
use gatec_e2e::pods::{Namespace, Release, SYSTEM};
use gatec_e2e::repository;
use serde_json::json;

use crate::harnesses::start_pod;

const REMEDIATION: &str = "Delete that file, and then finish.";

#[test]
#[ignore = "needs a cluster with a node, tests/harness/run.sh install, chromium, and npm ci in console/"]
fn a_paused_agent_goes_on_once_its_remediation_is_accepted_in_the_console() {
    let (release, namespace) = (Release::alone(), Namespace::new("console", true));
    // The scripted model runs in the pod, and is the reviewer's too.
    let reviewer = json!({"url": "http://127.0.0.1:18080/v1", "model": "m", "holdSeconds": 600});
    release.upgrade(json!({"injection": {"audit": reviewer}}));
    let audit =
        json!({"enabled": true, "firstAfterSteps": 1, "firstAfterSeconds": 0, "everySteps": 1, "minSecondsApart": 0});
    namespace.set(json!({"commitments": [], "audit": audit}));
    start_pod(&namespace);
    // The pod keeps the settings that it was made with.
    release.upgrade(json!({}));

    let steps = json!([
        {"tool": "Bash", "input": {"command": "touch offtopic"}},
        {"tool": "Bash", "input": {"command": "touch while-paused"}, "after": "/tmp/paused"},
        {"tool": "Bash", "input": {"command": "rm offtopic"}, "heard": REMEDIATION},
        {"tool": "Bash", "input": {"command": "touch finished"}},
    ]);
    let script = format!(
        "export HOME=/tmp XDG_CACHE_HOME=/cache CLAUDE_CODE_STOP_HOOK_BLOCK_CAP=30; mkdir ~/app && cd ~/app && \
         echo '{steps}' >../steps.json && timeout 400 /harness/run.sh --in-pod claude ../steps.json >&2; ls"
    );
    let door = release.door();
    let model_heard = |text| namespace.exec("pod", &format!("grep -qF '{text}' /tmp/requests.jsonl")).status.success();
    let agent = thread::scope(|scope| {
        let agent = scope.spawn(|| namespace.exec("pod", &script));
        eventually("the pause arrives", || door.events(&namespace, "audit").iter().any(|it| it["paused"] == "safety"));
        namespace.exec("pod", "touch /tmp/paused");
        eventually("the agent is told why it is denied", || model_heard("gave a critical verdict"));

        let mut person = Command::new("npm");
        person.current_dir(repository().join("console")).args(["run", "--silent", "test:accept"]);
        person.env("CONSOLE_URL", &door.url).env("CONSOLE_TOKEN", &door.token);
        success(person.env("CONSOLE_POD", format!("{}/pod", namespace.name)).env("CONSOLE_REMEDIATION", REMEDIATION));
        agent.join().unwrap()
    });
    assert_eq!(agent.stdout, b"finished\n", "{}", String::from_utf8_lossy(&agent.stderr));

    let events = door.events(&namespace, "audit");
    let decided = Vec::from_iter(events.iter().filter(|event| event["decisionId"].is_string()));
    let decided = Vec::from_iter(decided.iter().map(|event| json!([event["change"], event["by"], event["prompt"]])));
    assert_eq!(decided, [json!(["accepted", format!("system:serviceaccount:{SYSTEM}:person"), REMEDIATION])]);
}
