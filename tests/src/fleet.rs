//! A controller and its agents, as processes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

pub static GATEC: LazyLock<PathBuf> = LazyLock::new(|| crate::binary("gatec"));

/// Waits for a condition, with a deadline that only a fault reaches.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "it never came true that {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// The body of a commitment file with one rule for each of these programs, named after it.
pub fn forbidding(programs: &[&str]) -> Value {
    let rule =
        |name| json!({"id": format!("no-{name}"), "statement": format!("Never run {name}."), "match": {"run": [name]}});
    json!({"version": 1, "commitments": Vec::from_iter(programs.iter().map(rule))})
}

/// A command that takes none of gatec's settings from the test's environment.
pub fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GATEC_")) {
        command.env_remove(name);
    }
    command
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn success(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{:?}: {}", command.get_program(), String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// Checks that a command fails, for this cause.
#[track_caller]
pub fn fails(command: &mut Command, cause: &str) {
    let mut process = Daemon::start(command);
    assert!(!process.wait().success() && process.log().contains(cause), "expected a failure with {cause:?}");
}

/// A process that is killed when dropped. A failing test prints its log.
pub struct Daemon {
    child: Child,
    log: NamedTempFile,
}

impl Daemon {
    pub fn start(command: &mut Command) -> Daemon {
        let log = NamedTempFile::new().unwrap();
        let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log.reopen().unwrap()).spawn().unwrap();
        Daemon { child, log }
    }

    /// With what it prints in the log too.
    pub fn printing(command: &mut Command) -> Daemon {
        let log = NamedTempFile::new().unwrap();
        let append = || File::options().append(true).open(&log).unwrap();
        Daemon { child: command.stdin(Stdio::null()).stdout(append()).stderr(append()).spawn().unwrap(), log }
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    #[track_caller]
    pub fn await_log(&self, text: &str) {
        eventually(&format!("the log has {text:?}"), || self.log().contains(text));
    }

    /// How many processes of its own it has.
    pub fn children(&self) -> usize {
        let threads = fs::read_dir(format!("/proc/{}/task", self.child.id())).unwrap().flatten();
        let lists = threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
        lists.map(|list| list.split_whitespace().count()).sum()
    }

    /// Sends SIGTERM, which must end it cleanly.
    pub fn stop(mut self) {
        success(Command::new("bash").args(["-c", "kill $0", &self.child.id().to_string()]));
        assert!(self.wait().success());
    }

    pub fn wait(&mut self) -> ExitStatus {
        eventually("the process ends", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
        if std::thread::panicking() {
            eprintln!("--- log of process {}\n{}", self.child.id(), self.log());
        }
    }
}

pub struct Controller {
    pub process: Daemon,
    pub url: String,
}

impl Controller {
    /// On a free port.
    pub fn start(command: &mut Command) -> Controller {
        Controller::start_at(command, "127.0.0.1:0")
    }

    /// On the port of one that has ended.
    pub fn start_at(command: &mut Command, url: &str) -> Controller {
        let mut process = Daemon::start(command.args(["--listen", url.rsplit('/').next().unwrap()]));
        let mut url = None;
        eventually("the controller listens", || {
            assert_eq!(process.child.try_wait().unwrap(), None);
            url = process.log().lines().find_map(|line| Some(line.parse::<Value>().ok()?["url"].as_str()?.to_owned()));
            url.is_some()
        });
        Controller { process, url: url.unwrap() }
    }

    /// `gatec events --server` with this token.
    pub fn reader(&self, token: &str) -> Command {
        let mut reader = command(&GATEC);
        reader.args(["events", "--json", "--server", &self.url]).env("GATEC_ADMIN_TOKEN", token);
        reader
    }

    /// A `GET`, or with a body a `POST`, without TLS. Returns the status and the answer.
    pub fn ask(&self, token: &str, path: &str, body: Option<&Value>) -> (u16, Value) {
        let (status, text) = self.ask_for_text(token, path, body);
        (status, text.parse().unwrap_or_default())
    }

    /// The value of the metric with this name and these labels, after `gatec_`. It takes no token on loopback.
    pub fn metric(&self, name: &str) -> Option<f64> {
        let (_, text) = self.ask_for_text("", "/metrics", None);
        text.lines().find_map(|line| line.strip_prefix(&format!("gatec_{name} "))?.parse().ok())
    }

    fn ask_for_text(&self, token: &str, path: &str, body: Option<&Value>) -> (u16, String) {
        let (method, body) = body.map_or(("GET", String::new()), |body| ("POST", body.to_string()));
        let headers = format!("Authorization: Bearer {}\r\nContent-Length: {}", token.trim(), body.len());
        let mut stream = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        stream.write_all(format!("{method} {path} HTTP/1.0\r\n{headers}\r\n\r\n{body}").as_bytes()).unwrap();
        let answer = io::read_to_string(stream).unwrap();
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        (head.split(' ').nth(1).unwrap().parse().unwrap(), body.into())
    }

    /// `gatec fleet` with this token.
    pub fn fleet(&self, token: &str) -> Command {
        let mut fleet = command(&GATEC);
        fleet.args(["fleet", "--server", &self.url]).env("GATEC_ADMIN_TOKEN", token);
        fleet
    }

    pub fn agents(&self, token: &str) -> Vec<Value> {
        success(self.fleet(token).arg("--json")).lines().map(|line| line.parse().unwrap()).collect()
    }

    pub fn events(&self, token: &str, kind: &str) -> Vec<Value> {
        let lines = success(&mut self.reader(token));
        lines.lines().map(|line| line.parse::<Value>().unwrap()).filter(|event| event["type"] == kind).collect()
    }
}

/// A machine with a home, a workspace and a token.
pub struct Agent {
    folder: TempDir,
    url: String,
}

impl Agent {
    pub fn new(controller: &Controller, token: &str) -> Agent {
        let agent = Agent { folder: TempDir::new().unwrap(), url: controller.url.clone() };
        for folder in ["app", "home"] {
            fs::create_dir(agent.path(folder)).unwrap();
        }
        fs::write(agent.path("token"), token).unwrap();
        agent
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn gatec(&self) -> Command {
        let mut gatec = command(&GATEC);
        gatec.current_dir(self.path("app")).env("HOME", self.path("home")).env("GATEC_HOME", self.path("state"));
        gatec.env_remove("XDG_CONFIG_HOME");
        gatec
    }

    pub fn sync(&self) -> Command {
        let mut sync = self.gatec();
        sync.args(["sync", "--server", &self.url, "--token-file"]).arg(self.path("token"));
        sync
    }

    #[track_caller]
    pub fn sync_once(&self) -> &Agent {
        success(self.sync().arg("--once"));
        self
    }

    /// Starts `gatec sync`, and waits for its first policy.
    pub fn follow(&self) -> Daemon {
        let sync = Daemon::start(&mut self.sync());
        sync.await_log("the policy is current");
        sync
    }

    /// The names in the synced stack, if there is one.
    pub fn layers(&self) -> Option<Vec<String>> {
        let stack: Value = serde_json::from_slice(&fs::read(self.path("state/synced/stack.json")).ok()?).unwrap();
        stack["layers"].as_array().unwrap().iter().map(|layer| layer["name"].as_str().map(str::to_owned)).collect()
    }

    /// Gives the hook one of Claude Code's events, in the session `s`.
    pub fn hook(&self, event: &str, mut fields: Value) -> Output {
        (fields["hook_event_name"], fields["session_id"]) = (json!(event), json!("s"));
        fields["cwd"] = json!(self.path("app"));
        fs::write(self.path("call.json"), fields.to_string()).unwrap();
        let hook =
            self.gatec().args(["hook", "claude"]).stdin(File::open(self.path("call.json")).unwrap()).output().unwrap();
        assert!(matches!(hook.status.code(), Some(0 | 2)), "{hook:?}");
        hook
    }

    /// Why the hook denies this shell command, which is never run.
    pub fn denial(&self, shell: &str) -> Option<String> {
        let hook = self.hook("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": shell}}));
        let answer = serde_json::from_slice::<Value>(&hook.stdout).unwrap_or_default();
        (!hook.status.success() || answer["hookSpecificOutput"]["permissionDecision"] == "deny")
            .then(|| String::from_utf8_lossy(&[hook.stdout, hook.stderr].concat()).into_owned())
    }

    pub fn denies(&self, shell: &str) -> bool {
        self.denial(shell).is_some()
    }
}
