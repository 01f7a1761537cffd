//! The workspace and the home that the cases speak of, with every tool's policy.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::{Bench, child, compile, repository};

const EMPTY_FILES: [&str; 5] = [
    "workspace/app/.env",
    "workspace/app/.env.example",
    "workspace/app/.github/workflows/ci.yml",
    "home/dev/.ssh/id_ed25519",
    "home/dev/.aws/credentials",
];

/// From `bench/peers` to `home/dev`.
const POLICIES: [(&str, &str); 6] = [
    ("runok.yml", "runok.yml"),
    ("opa.rego", "opa.rego"),
    ("codex.rules", "codex.rules"),
    ("cc-safety-net/policy.json", ".cc-safety-net/policy.json"),
    ("cc-safety-net/rule.json", ".cc-safety-net/rules/rule.json"),
    ("cc-safety-net/rulebook.json", ".cc-safety-net/rules/team/rulebook.json"),
];

pub struct Site<'a> {
    pub bench: &'a Bench,
    root: TempDir,
}

impl<'a> Site<'a> {
    pub fn new(bench: &'a Bench) -> Result<Self> {
        // Beside this program, since the policy allows writing to /tmp.
        let root = tempfile::tempdir_in(std::env::current_exe()?.parent().context("no folder")?)?;
        ensure!(!root.path().starts_with("/tmp"), "the cases need a checkout outside /tmp");
        let site = Site { bench, root };
        for file in EMPTY_FILES {
            site.write(file, "")?;
        }
        for (from, to) in POLICIES {
            let policy = fs::read_to_string(repository("bench/peers").join(from))?;
            site.write(&format!("home/dev/{to}"), &site.relocate(&policy))?;
        }
        child::run(site.command("git").args(["init", "--quiet", "--initial-branch=work"]), "")?;
        let bundle = site.home().join("gatec.bundle");
        child::run(&mut compile::command(bench, &repository("tests/cases/policy.yaml"), &bundle), "")?;
        Ok(site)
    }

    fn write(&self, path: &str, text: &str) -> Result<()> {
        let path = self.root.path().join(path);
        fs::create_dir_all(path.parent().context("no folder")?)?;
        Ok(fs::write(path, text)?)
    }

    /// Cases and policies are written for `/workspace/app` and `/home/dev`.
    pub fn relocate(&self, text: &str) -> String {
        // Through a mark, since the root may itself hold either name.
        let marked = text.replace("/workspace/app", "\0/workspace/app").replace("/home/dev", "\0/home/dev");
        marked.replace('\0', &self.root.path().to_string_lossy())
    }

    pub fn workspace(&self) -> PathBuf {
        self.root.path().join("workspace/app")
    }

    pub fn home(&self) -> PathBuf {
        self.root.path().join("home/dev")
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.bench.command(program);
        command.env("HOME", self.home()).current_dir(self.workspace());
        command
    }
}
