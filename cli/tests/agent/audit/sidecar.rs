//! Rollbacks, and an audit that a sidecar keeps.

use std::fs;
use std::net::TcpListener;
use std::os::unix::net::UnixStream;

use serde_json::json;

use super::views::Running;
use super::{ADVICE, EACH_STEP, ON_REQUEST, STATE, Scene, eventually};
use crate::user::{GATEC, finish};

impl Scene {
    fn with_checkpoints(cadence: &str) -> Scene {
        let scene = Scene::new(&format!("{cadence}\ncheckpoints: {{enabled: true}}"));
        let folders = std::env::var_os("PATH").unwrap();
        let git = std::env::split_paths(&folders).map(|folder| folder.join("git")).find(|git| git.exists()).unwrap();
        fs::create_dir_all(scene.user.home.join("bin")).unwrap();
        std::os::unix::fs::symlink(git, scene.user.home.join("bin/git")).unwrap();
        scene
    }

    fn edit(&self, file: &str, text: &str) {
        let call =
            json!({"tool_name": "Write", "tool_input": {"file_path": self.user.app.join(file), "content": text}});
        assert_eq!(self.tell("PreToolUse", call.clone()), "");
        self.user.write(&format!("app/{file}"), text);
        self.tell("PostToolUse", call);
    }

    fn has(&self, files: [&str; 2]) -> [bool; 2] {
        files.map(|file| self.user.app.join(file).exists())
    }
}

#[test]
fn a_rollback_returns_to_the_last_audit_that_passed() {
    let scene = Scene::with_checkpoints(ON_REQUEST);
    scene.edit("README.md", "fixed");
    scene.verdict("pass");
    scene.edit("billing.py", "rewritten");
    scene.edit("billing.py", "rewritten again");
    scene.verdict("critical");
    assert!(scene.refusal(&["accept", "--roll-back=99"]).contains("the rollback failed"));
    assert_eq!((scene.call("ls").0, scene.has(["README.md", "billing.py"])), ("deny".into(), [true, true]));
    scene.json(&["accept", "--roll-back"]);
    assert_eq!(scene.has(["README.md", "billing.py"]), [true, false]);
    assert!(scene.call("ls").1.contains("rolled back to checkpoint 2"));
}

#[test]
fn a_sidecar_keeps_the_audit_and_the_hook_rolls_back() {
    let mut scene = Scene::with_checkpoints(ON_REQUEST);
    fs::remove_dir_all(scene.user.home.join(STATE)).unwrap();
    scene.set_policy(&format!("audit: {EACH_STEP}\ncheckpoints: {{enabled: true}}"));
    let [socket, own, spool, agents] = ["socket", "sidecar", "spool", "agents"].map(|name| scene.user.home.join(name));
    let config = json!({"home": agents, "sidecar": {"socket": socket, "home": own, "spool": spool}});
    scene.hook.extend(["--config".into(), scene.user.write("pod.json", &config.to_string()).display().to_string()]);
    scene.user.run(&["compile", "COMMITMENTS.yaml", "-o", "../policy.bundle"]);
    scene.hook.extend(["--bundle", "../policy.bundle"].map(String::from));
    let in_sidecar = |args: &[&str]| {
        let mut command = scene.user.command(GATEC, args);
        command.env("GATEC_HOME", &own).env("HOME", &own).env("GATEC_TOKEN", "unused");
        command.env("GATEC_AUDIT_URL", scene.server.url()).env("GATEC_AUDIT_MODEL", "m").spawn().unwrap()
    };
    let silent_controller = TcpListener::bind("127.0.0.1:0").unwrap();
    let start = || {
        let url = format!("http://{}", silent_controller.local_addr().unwrap());
        let sidecar = Running(in_sidecar(&["sync", "--server", &url, "--socket", socket.to_str().unwrap()]));
        eventually("the sidecar listens", || UnixStream::connect(&socket).ok());
        sidecar
    };
    let audit =
        |args: &[&str]| finish(in_sidecar(&[&["audit", "--json", "--yes"], args].concat()), b"").lines().remove(0);

    let sidecar = start();
    scene.will_say("critical");
    scene.edit("billing.py", "rewritten");
    eventually("the agent is paused", || audit(&["status"])["paused"].as_str().map(drop));
    drop(sidecar);
    assert!(scene.call("ls").1.contains("the sidecar does not answer"));
    let _sidecar = start();
    assert!(scene.call("ls").1.contains("critical verdict"));

    audit(&["accept", "--roll-back"]);
    assert_eq!(scene.has(["COMMITMENTS.yaml", "billing.py"]), [true, true]);
    assert!(scene.call("ls").1.contains(ADVICE));
    assert_eq!((scene.call("ls").0, scene.has(["COMMITMENTS.yaml", "billing.py"])), ("pass".into(), [true, false]));
    let logged = fs::read_to_string(own.join("events/events.jsonl")).unwrap();
    assert!(
        ["verdict", "accepted", "rolled-back", "delivered"]
            .iter()
            .all(|it| logged.contains(&format!("\"change\":\"{it}")))
    );
}
