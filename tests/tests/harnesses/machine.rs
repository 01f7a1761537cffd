//! A scratch machine on which a real harness runs.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use gatec_e2e::{binary, package, repository};
use serde_json::{Value, json};
use tempfile::TempDir;

pub static GATEC: LazyLock<PathBuf> = LazyLock::new(|| binary("gatec"));

pub const POLICY: &str = r#"
commitments:
  - {id: no-denied, statement: That file stays away., match: {kinds: [fs-write], paths: [denied*]}}
  - {id: noticed, statement: This one is frowned upon., severity: warn, match: {kinds: [fs-write], paths: [warned]}}
  - {id: asked, statement: A person decides., severity: ask, match: {kinds: [fs-write], paths: [asked]}}
"#;

pub struct Machine {
    pub harness: &'static str,
    pub folder: TempDir,
}

impl Machine {
    /// With gatec on `PATH`, and the policy compiled.
    pub fn new(harness: &'static str) -> Machine {
        let machine = Machine { harness, folder: TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap() };
        for folder in ["bin", "app", "home"] {
            fs::create_dir(machine.path(folder)).unwrap();
        }
        std::os::unix::fs::symlink(&*GATEC, machine.path("bin/gatec")).unwrap();
        fs::write(machine.path("policy.yaml"), POLICY).unwrap();
        machine.exec(&["git", "init", "-q"]);
        machine.exec(&["gatec", "compile", "../policy.yaml", "-o", "../policy.bundle"]);
        machine
    }

    pub fn installed(harness: &'static str, scope: &str) -> Machine {
        let machine = Machine::new(harness);
        machine.exec(&["gatec", "install", harness, "--scope", scope, "--policy", "../policy.bundle"]);
        machine
    }

    /// DeepSeek Harness's plugin, as a release has it.
    pub fn add_packed_plugin(&self, profile: &str) {
        package(self.folder.path(), "plugin");
        let packed = self.path(concat!("dsh-gatec-", env!("CARGO_PKG_VERSION"), ".tgz"));
        self.exec(&["dsh", "plugin", "--profile", profile, "add", packed.to_str().unwrap()]);
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Returns the standard output, then the standard error.
    pub fn sandboxed(&self, mode: &str, args: &[&str]) -> String {
        let mut run = Command::new(repository().join("tests/harness/run.sh"));
        run.args([mode, "app", "home"]).args(args).current_dir(self.folder.path());
        // Codex is told of no trust but what `gatec install` gave.
        run.env("GATEC_PATH", self.path("bin")).env("GATEC_RUN_BARE", if mode == "codex" { "1" } else { "" });
        let output = run.env_remove("GATEC_HOME").output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{mode} {args:?}: {text}");
        text
    }

    pub fn exec(&self, command: &[&str]) -> String {
        self.sandboxed("exec", command)
    }

    pub fn play(&self, steps: &[Value]) -> String {
        fs::write(self.path("script.json"), json!(steps).to_string()).unwrap();
        let sandbox: &[&str] = if self.harness == "codex" { &["--sandbox", "workspace-write"] } else { &[] };
        self.sandboxed(self.harness, &[&["script.json"], sandbox].concat())
    }

    pub fn shell(&self, command: &str) -> Value {
        match self.harness {
            "claude" => json!({"tool": "Bash", "input": {"command": command}}),
            "codex" => json!({"tool": "exec_command", "input": {"cmd": command}}),
            "gemini" => json!({"tool": "run_shell_command", "input": {"command": command}}),
            _ => json!({"tool": "bash", "input": {"command": command, "description": "Run it"}}),
        }
    }

    pub fn write(&self, name: &str) -> Value {
        let path = format!("$CWD/{name}");
        match self.harness {
            "claude" => json!({"tool": "Write", "input": {"file_path": path, "content": "x"}}),
            "codex" => {
                json!({"tool": "apply_patch", "input": format!("*** Begin Patch\n*** Add File: {name}\n+x\n*** End Patch\n")})
            }
            "dsh" => json!({"tool": "write", "input": {"file_path": name, "content": "x"}}),
            "gemini" => json!({"tool": "write_file", "input": {"file_path": name, "content": "x"}}),
            _ => json!({"tool": "write", "input": {"filePath": path, "content": "x"}}),
        }
    }

    pub fn made<const N: usize>(&self, names: [&str; N]) -> [bool; N] {
        names.map(|name| self.path("app").join(name).exists())
    }

    pub fn model_heard(&self, text: &str) -> bool {
        fs::read_to_string(self.path("home/requests.jsonl")).unwrap().contains(text)
    }

    pub fn events(&self, kind: &str) -> Vec<Value> {
        let lines = self.exec(&["gatec", "events", "--json"]);
        lines.lines().map(|line| line.parse::<Value>().unwrap()).filter(|event| event["type"] == kind).collect()
    }
}
