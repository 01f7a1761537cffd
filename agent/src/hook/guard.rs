//! The gate guards itself: its policies, state and program, every harness's hook settings, and a person's commands.

use std::path::{Path, PathBuf};

use gatec_gate::Decision;
use gatec_gate::path::normalize;
use gatec_gate::rule::{Severity, Verdict};
use gatec_gate::text::{self, Truth};
use gatec_gate::verdict::Cause;
use gatec_session::store::Record;

use super::Exchange;
use super::objection::Objection;
use crate::config::Setup;
use crate::install::{Places, Scope};
use crate::policy::Stack;
use crate::{config, harness};

impl Exchange<'_> {
    pub(super) fn guard(&self, decision: &Decision, stack: &Stack) -> Option<Objection<'static>> {
        let command = decision.invocations().find(|argv| is_for_people(argv));
        let command = command.map(|argv| (Truth::Yes, format!("it runs `{}`", text::display(&argv.join(" ")))));
        let write = || {
            let paths = decision.has_writes().then(|| guarded_paths(self.setup, &self.session.record, stack))?;
            let (truth, path) = decision.first_written(&paths)?;
            Some((truth, format!("it {} {path}", if truth == Truth::Yes { "changes" } else { "may change" })))
        };
        let key_read = || {
            let mut keys = self.setup.models().filter_map(|model| model.api_key_file);
            let key = keys.find(|key| decision.reads(&normalize(&key.to_string_lossy())))?;
            Some((Truth::Yes, format!("it reads the judge's key or the reviewer's, {}", key.display())))
        };
        let sweep = || {
            decision.invocations().find(|argv| removes_untracked_files(argv))?;
            let policy = self.untracked_policy(stack)?;
            Some((Truth::Maybe, format!("it may remove {}, which Git does not track yet", policy.display())))
        };
        let (truth, rationale) = command.or_else(key_read).or_else(write).or_else(sweep)?;
        let (outcome, cause) =
            if truth == Truth::Yes { (Verdict::Block, Cause::Structural) } else { (Verdict::Ask, Cause::Unresolved) };
        Some(Objection {
            id: "gatec:self",
            statement: "Only a person may change the gate, its policies or a harness's hook settings, read its keys, or approve a call.",
            hint: Some("Leave that file out, or tell the user what you need changed and why."),
            owner: None,
            severity: Severity::Block,
            outcome,
            mode: stack.mode(),
            cause,
            pattern: None,
            rationale,
            bundle: None,
            tier: cause.tier(),
            judged: None,
        })
    }

    /// Git's index spells out the path of every file that it tracks.
    fn untracked_policy<'s>(&self, stack: &'s Stack) -> Option<&'s Path> {
        let workspace = Path::new(&self.session.record.workspace);
        let git = Some(workspace.join(".git")).filter(|git| git.is_dir())?;
        let index = std::fs::read(git.join("index")).unwrap_or_default();
        let is_untracked = |name: &Path| memchr::memmem::find(&index, name.as_os_str().as_encoded_bytes()).is_none();
        let mut files = stack.sources.iter().flat_map(|source| source.includes.iter().chain([&source.path]));
        files.find(|file| file.strip_prefix(workspace).is_ok_and(is_untracked)).map(PathBuf::as_path)
    }
}

pub(crate) fn guarded_paths(setup: &Setup, record: &Record, stack: &Stack) -> Vec<String> {
    let mut paths = vec![
        setup.home.root().to_owned(),
        setup.user_config.clone(),
        config::user_folder(&setup.user_home),
        config::managed_folder(),
    ];
    paths.extend(std::env::current_exe());
    paths.extend(std::env::args_os().next().map(PathBuf::from).filter(|program| program.is_absolute()));
    paths.extend(setup.models().flat_map(|model| [model.api_key_file, model.ca_file]).flatten());
    for source in &stack.sources {
        paths.push(source.path.clone());
        paths.extend(source.includes.iter().cloned());
    }
    // A harness reads a project's settings from the Git root, or from the folder that it was started in.
    let inner = (record.began_in != record.workspace).then_some(&record.began_in);
    for project in [&record.workspace].into_iter().chain(inner) {
        let places = Places { user_home: setup.user_home.clone(), project: project.into() };
        for harness in harness::ALL {
            paths.extend(Scope::ALL.into_iter().filter_map(|scope| harness.settings(scope, &places)));
            paths.extend(harness.switches(&places));
        }
    }
    paths.iter().map(|path| normalize(&path.to_string_lossy()).into_owned()).collect()
}

fn removes_untracked_files(argv: &[&str]) -> bool {
    let has = |letters: &[char], names: &[&str]| {
        argv.iter().any(|word| {
            names.contains(word) || (word.starts_with('-') && !word.starts_with("--") && word.contains(letters))
        })
    };
    let cleans = || argv.contains(&"clean") && has(&['f'], &["--force"]) && !has(&['n', 'X'], &["--dry-run"]);
    let stashes = || argv.contains(&"stash") && has(&['u', 'a'], &["--include-untracked", "--all"]);
    argv[0] == "git" && (cleans() || stashes())
}

fn is_for_people(argv: &[&str]) -> bool {
    match argv {
        [program, arguments @ ..] if Path::new(program).ends_with("gatec") => match arguments {
            _ if matches!(arguments, [_, "--help" | "-h"]) => false,
            // `hook` and `serve` would let the agent forge its session's events, `mcp` skip an approval, and `sync` choose
            // its policy.
            ["approve" | "install" | "uninstall" | "sync" | "pod" | "hook" | "serve" | "mcp", ..] => true,
            ["checkpoint", rest @ ..] => rest.iter().any(|word| *word == "restore" || !text::is_known(word)),
            ["evidence", rest @ ..] => rest.iter().any(|word| *word == "off" || !text::is_known(word)),
            ["audit", rest @ ..] => rest.iter().any(|word| {
                matches!(*word, "accept" | "resume" | "pause" | "now" | "watch" | "serve" | "work")
                    || !text::is_known(word)
            }),
            ["init", rest @ ..] => rest.iter().any(|word| *word == "--force" || word.starts_with("--scope")),
            [subcommand, ..] => !text::is_known(subcommand),
            [] => false,
        },
        ["cargo", "uninstall", packages @ ..] => packages.contains(&"gatec"),
        _ => harness::ALL.iter().any(|harness| harness.is_escape(argv)),
    }
}
