//! What the commitments say of the workspace's files.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gatec_gate::action::{Access, Action, FileUse, Kind};
use gatec_gate::host::{FileKind, Host, KubeContext, Unreadable};
use gatec_gate::rule::Verdict;
use gatec_gate::verdict::{Cause, Facts, Finding};
use gatec_gate::{Arena, Context, Decision, Layer, decide};
use gatec_session::checkpoint::{Secrecy, Verdicts};
use gatec_session::git::{Error, name};
use xxhash_rust::xxh3::xxh3_64;

use crate::disk::Disk;
use crate::hook;
use crate::scene::Scene;

/// One decision covers this many files, and nearly always clears them all.
const AT_ONCE: usize = 64;

/// DeepSeek Harness's plugin keeps it where the harness was started.
const PLUGIN_LOG: &str = "write-gate.contradictions.jsonl";

pub(crate) struct Bounds<'a> {
    layers: &'a [Layer],
    workspace: &'a str,
    harness: &'a str,
    home: String,
    /// The gate's state and keys, where they lie in the workspace.
    private: Vec<Vec<u8>>,
    digest: u64,
}

impl<'a> Bounds<'a> {
    pub fn of(scene: Scene<'a>) -> Bounds<'a> {
        let keys = scene.setup.models().filter_map(|judge| judge.api_key_file);
        let logs = [scene.workspace(), Path::new(&scene.session.record.began_in)].map(|folder| folder.join(PLUGIN_LOG));
        let private = within(scene.workspace(), keys.chain(logs).chain([scene.setup.home.root().to_owned()]));
        let (layers, home) = (&scene.stack.layers, scene.user_home());
        let stack = Vec::from_iter(layers.iter().map(|layer| (layer.bundle.digest().to_string(), layer.mode)));
        let digest =
            xxh3_64(format!("{:?}", (env!("CARGO_PKG_VERSION"), stack, scene.harness, &home, &private)).as_bytes());
        Bounds { layers, workspace: &scene.session.record.workspace, harness: scene.harness, home, private, digest }
    }

    /// The harness's own file tool doing `access` to each path.
    pub fn file_action(&self, access: Access, paths: &[impl AsRef<[u8]>]) -> Action {
        let (kind, tool) = match (access == Access::Read, self.harness) {
            (true, "claude" | "cursor") => (Kind::FsRead, "Read"),
            (true, "gemini") => (Kind::FsRead, "read_file"),
            (true, _) => (Kind::FsRead, "read"),
            (false, "claude" | "cursor") => (Kind::FsWrite, "Write"),
            (false, "gemini") => (Kind::FsWrite, "write_file"),
            (false, "codex") => (Kind::FsWrite, "apply_patch"),
            (false, _) => (Kind::FsWrite, "write"),
        };
        let file =
            |path: &_| FileUse { path: self.absolute(AsRef::as_ref(path)), access: access.clone(), content: None };
        let files = paths.iter().map(file).collect();
        Action { tool: tool.into(), kind, cwd: self.workspace.into(), files, ..Action::default() }
    }

    /// The harness's own shell tool running `words`, and then each path after `--`.
    pub fn shell_action(&self, words: &[&str], paths: &[impl AsRef<[u8]>]) -> Action {
        let tool = match self.harness {
            "claude" | "codex" => "Bash",
            "cursor" => "Shell",
            "gemini" => "run_shell_command",
            _ => "bash",
        };
        let paths = Vec::from_iter(paths.iter().map(|path| String::from_utf8_lossy(path.as_ref())));
        let operands = paths.iter().map(|path| if path.is_empty() { "." } else { path });
        let words = words.iter().copied().chain((!paths.is_empty()).then_some("--")).chain(operands);
        let line = shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default();
        Action::shell(tool, line, self.workspace)
    }

    /// Whether a commitment blocks it outright.
    pub fn blocks(&self, access: Access, path: &[u8]) -> Result<bool, Error> {
        let blocks = |_: &Decision, finding: &Finding| finding.enforced() == Verdict::Block;
        self.objects(&self.file_action(access, &[path]), blocks, &mut true)
    }

    fn forbids_reading(&self, paths: &[&[u8]], lasts: &mut bool) -> Result<bool, Error> {
        let stops = |finding: &Finding| finding.enforced() >= Verdict::Ask;
        // A commitment on what the shell may run says nothing about a file.
        let is_about_file = |decision: &Decision, finding: &Finding| {
            stops(finding)
                && !finding.rule.matcher.paths.is_empty()
                && decision.effect_of(finding).is_some_and(|effect| effect.kind == "read")
        };
        Ok(self.objects(&self.file_action(Access::Read, paths), |_, finding| stops(finding), lasts)?
            || self.objects(&self.shell_action(&["cat"], paths), is_about_file, lasts)?)
    }

    /// Whether `action` meets a commitment that `counts`. The judge is not asked.
    fn objects(
        &self,
        action: &Action,
        counts: impl Fn(&Decision, &Finding) -> bool,
        lasts: &mut bool,
    ) -> Result<bool, Error> {
        let host = Unlinked { workspace: self.workspace };
        let (workspace, home, harness) = (self.workspace, &self.home, Some(self.harness));
        let context =
            Context { workspace, home, harness, facts: &Facts::new(), host: &host, typed_input_escapes: false };
        let arena = Arena::default();
        let decision = decide(&arena, self.layers, action, &context)
            .map_err(|error| Error::Refused(format!("a policy's bundle is unusable: {error}")))?;
        let mut findings =
            decision.findings.iter().filter(|it| it.cause != Cause::JudgeUnavailable || it.doubt.is_some());
        *lasts &= decision.facts.is_empty() && !decision.unresolved();
        Ok(decision.refusal.is_some() || findings.any(|finding| counts(&decision, finding)))
    }

    fn absolute(&self, path: &[u8]) -> String {
        format!("{}/{}", self.workspace.trim_end_matches('/'), String::from_utf8_lossy(path))
    }
}

impl Secrecy for Bounds<'_> {
    fn digest(&self) -> u64 {
        self.digest
    }

    fn judge(&self, paths: &[&[u8]]) -> Result<Verdicts, Error> {
        let mut verdicts = Verdicts { forbidden: Vec::with_capacity(paths.len()), last: true };
        for paths in paths.chunks(AT_ONCE) {
            let has_some = self.forbids_reading(paths, &mut verdicts.last)?;
            for path in paths {
                let is_private = self.private.iter().any(|private| name::is_within(path, private));
                verdicts.forbidden.push(is_private || (has_some && self.forbids_reading(&[path], &mut verdicts.last)?));
            }
        }
        Ok(verdicts)
    }
}

/// The machine, without following links in the workspace: a checkpoint holds a link, and not what it leads to.
struct Unlinked<'a> {
    workspace: &'a str,
}

impl Host for Unlinked<'_> {
    fn env(&self, name: &str) -> Option<String> {
        Disk.env(name)
    }

    fn kind(&self, path: &str) -> Option<FileKind> {
        Disk.kind(path)
    }

    fn real_path(&self, path: &str) -> Option<String> {
        gatec_gate::path::below(path, self.workspace).map_or_else(|| Disk.real_path(path), |_| None)
    }

    fn read(&self, path: &str, limit: usize) -> Result<String, Unreadable> {
        Disk.read(path, limit)
    }

    fn ignores_case(&self, path: &str) -> bool {
        Disk.ignores_case(path)
    }

    fn kube_context(&self, files: &[String], name: Option<&str>) -> Option<KubeContext> {
        Disk.kube_context(files, name)
    }
}

/// The gate's own files in the workspace.
pub(super) fn own_files(scene: Scene) -> Vec<Vec<u8>> {
    let guarded = hook::guarded_paths(scene.setup, &scene.session.record, scene.stack);
    within(scene.workspace(), guarded.into_iter().map(PathBuf::from))
}

/// Those of `paths` that lie in the workspace, as spelled or really, from its root.
fn within(workspace: &Path, paths: impl Iterator<Item = PathBuf>) -> Vec<Vec<u8>> {
    let spellings = paths.flat_map(|path| path.canonicalize().into_iter().chain([path]));
    let inside = spellings.filter_map(|path| Some(path.strip_prefix(workspace).ok()?.as_os_str().as_bytes().to_vec()));
    inside.filter(|path| !path.is_empty()).collect()
}
