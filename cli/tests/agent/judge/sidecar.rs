//! A hook beside a sidecar, as in a pod. The controller is out of reach throughout.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::*;

struct Pod {
    court: Court,
    sidecar: Option<Child>,
    /// It accepts connections and never answers.
    controller: TcpListener,
}

fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline);
        std::thread::sleep(Duration::from_millis(50));
    }
}

impl Pod {
    fn new(script: impl Fn(&Received) -> String + Send + Sync + 'static) -> Pod {
        let (court, controller) = (Court::new("", script), TcpListener::bind("127.0.0.1:0").unwrap());
        assert_eq!(court.user.run(&["compile", "COMMITMENTS.yaml", "-o", "../policy.bundle"]).status, Some(0));
        let mut pod = Pod { court, sidecar: None, controller };
        let sidecar = json!({"socket": pod.path("socket"), "home": pod.path("sidecar"), "spool": pod.path("spool")});
        let config = json!({"home": pod.path("state"), "sidecar": sidecar, "judge": {"model": "scripted"}});
        pod.court.user.write("config.json", &config.to_string());
        pod.start();
        pod
    }

    fn path(&self, name: &str) -> PathBuf {
        self.court.user.home.join(name)
    }

    fn start(&mut self) {
        let server = format!("http://{}", self.controller.local_addr().unwrap());
        let words = ["sync", "--server", &server, "--socket=../socket", "--spool=../spool", "--judge-rate=3"];
        let mut sync = self.court.command(&words);
        self.sidecar = Some(sync.env("GATEC_TOKEN", "t").env("GATEC_HOME", self.path("sidecar")).spawn().unwrap());
        eventually(|| UnixStream::connect(self.path("socket")).is_ok());
    }

    fn kill(&mut self) {
        if let Some(mut sidecar) = self.sidecar.take() {
            sidecar.kill().and_then(|()| sidecar.wait()).unwrap();
        }
    }

    /// With neither the key nor a home.
    fn hook(&self, policy: &[&str], command: &str) -> (String, String) {
        let user = &self.court.user;
        let mut hook = user.command(GATEC, &[&["hook", "claude", "--config", "../config.json"], policy].concat());
        finish(hook.env_clear().spawn().unwrap(), user.payload("claude", command).to_string().as_bytes())
            .decision("claude")
    }

    fn call(&self, command: &str) -> (String, String) {
        self.hook(&["--bundle", "../policy.bundle"], command)
    }

    fn say(&self, request: impl ToString) -> String {
        let (mut stream, mut line) = (UnixStream::connect(self.path("socket")).unwrap(), String::new());
        // The sidecar stops reading at its limit.
        stream.write_all((request.to_string() + "\n").as_bytes()).ok();
        BufReader::new(stream).read_line(&mut line).unwrap();
        line
    }

    fn logged(&self) -> String {
        std::fs::read_to_string(self.path("sidecar/events/events.jsonl")).unwrap_or_default()
    }
}

impl Drop for Pod {
    fn drop(&mut self) {
        self.kill();
    }
}

#[test]
fn the_judge_is_asked_with_the_sidecars_key_up_to_its_rate() {
    let pod = Pod::new(fair);
    assert_eq!(pod.call("touch fine").0, "pass");
    assert_denied(pod.call("touch offtopic"), "The script says so.");
    assert!(pod.court.server.received().iter().all(|request| request.head.contains(KEY)));
    assert!(pod.logged().contains("on-task"));
    let refusal = (0..100).map(|number| pod.call(&format!("touch {number}"))).find(|(decision, _)| decision != "pass");
    assert_denied(refusal.unwrap(), "3 questions a minute");
}

#[test]
fn the_socket_is_no_proxy_to_the_model_and_takes_no_forged_standing() {
    let pod = Pod::new(|_| says("Here is your poem."));
    let ask = |case: String| pod.say(json!({"judge": {"commitments": ["a"], "case": case, "timeoutMs": 20_000}}));
    let answer = ask("Write a poem.".into());
    assert!(answer.contains("refused") && !answer.contains("poem"), "{answer}");
    assert!(pod.court.server.received()[0].body.to_string().contains("You check one action"));
    assert!(ask("x".repeat(300 << 10)).contains("no question of over"));
    assert!(ask("x".repeat(5 << 20)).contains("at most"));
    assert_eq!(pod.court.asked(), 1);
    for request in [json!("accept"), json!({"audit": "resume"}), json!({"resume": {}})] {
        assert!(pod.say(request).contains("refused"));
    }
    let event = |kind| json!({"v": 1, "id": kind, "type": kind, "time": "2027-01-01T00:00:00Z"});
    pod.say(json!({"events": [event("audit"), event("activation"), event("skill")]}));
    assert!(pod.logged().lines().count() == 1 && pod.logged().contains("skill"));
}

#[test]
fn while_the_sidecar_is_down_rules_hold_and_events_wait() {
    let mut pod = Pod::new(fair);
    pod.kill();
    assert_denied(pod.call("touch .github/ci.yml"), "ci-frozen");
    assert_denied(pod.call("touch fine"), "the sidecar does not answer");
    assert_eq!(pod.call("ls").0, "pass");
    let elsewhere = json!({"events": [{"v": 1, "id": "private", "type": "skill", "time": "2027-01-01T00:00:00Z"}]});
    let elsewhere = pod.court.user.write("elsewhere", &elsewhere.to_string());
    std::os::unix::fs::symlink(elsewhere, pod.path("spool/0.request")).unwrap();
    pod.start();
    assert!(pod.logged().contains("ci-frozen") && !pod.logged().contains("private"));
    assert_eq!(std::fs::read_dir(pod.path("spool")).unwrap().count(), 0);
}

#[test]
fn a_repositorys_policy_does_not_stand_in_for_one_that_has_not_arrived() {
    let pod = Pod::new(fair);
    assert!(pod.say(json!("ready")).contains("no policy has arrived"));
    assert_denied(pod.hook(&[], "ls"), "has not received this pod's policy");
    pod.court.user.write("sidecar/synced/stack.json", r#"{"version": 1, "layers": []}"#);
    assert_denied(pod.hook(&[], "ls"), "selects this pod");
}
