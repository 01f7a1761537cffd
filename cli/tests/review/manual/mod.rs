//! The manual's examples work, and its links lead somewhere. CONTRIBUTING.md says how to write them.

mod page;

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use self::page::{Page, repository};
use crate::user::{self, GATEC, Run, User};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/review/manual");
const POLICY_KEYS: [&str; 8] =
    ["commitments", "include", "defaults", "programs", "checkpoints", "evidence", "skills", "audit"];

/// `results` has the fault, if any, of each thing that was checked.
#[track_caller]
fn all_pass(results: Vec<Option<String>>, at_least: usize) {
    assert!(results.len() >= at_least, "only {} were found", results.len());
    let faults = Vec::from_iter(results.into_iter().flatten());
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn links_lead_to_files_and_headings() {
    let mut results = Vec::new();
    for page in page::all() {
        for link in page.links().filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let path = page.path.with_file_name(if file.is_empty() { page.name() } else { file });
            let leads = path.exists() && (anchor.is_empty() || Page::read(path).anchors().any(|one| one == anchor));
            results.push((!leads).then(|| format!("{}: {link}", page.name())));
        }
    }
    all_pass(results, 100);
}

#[test]
fn policies_and_manifests_compile() {
    let user = User::bare();
    let mut results = Vec::new();
    for block in page::all().into_iter().flat_map(|page| page.blocks).filter(|block| block.language == "yaml") {
        let has = |key: &str| block.text.lines().any(|line| line.starts_with(&format!("{key}:")));
        let (rest, words) = if block.text.contains("apiVersion: gatec.dev/") {
            ("", ["diff", "/dev/null", "example.yaml"].as_slice())
        } else if POLICY_KEYS.into_iter().any(has) {
            (
                if has("commitments") { "" } else { "commitments: []" },
                ["compile", "example.yaml", "-o", "out"].as_slice(),
            )
        } else {
            continue;
        };
        user.write("app/example.yaml", &(block.text + rest));
        let Run { status, out, err } = user.run(words);
        let clean = status == Some(0) && !err.contains("warning[") && !out.contains("unproven");
        results.push((!clean).then(|| format!("{}: {out}{err}", block.place)));
    }
    all_pass(results, 10);
}

impl User {
    /// The gate reads the shell for us, and says whether an example may be run here.
    fn analyse(&self, script: &str) -> Value {
        let script = format!("URL=https://gatec.example.com\n{script}");
        let policy = format!("{HERE}/local.yaml");
        let run = self.run(&["check", "--commitments", &policy, "--tool", "bash", "--json", "--command", &script]);
        run.lines().pop().unwrap_or_else(|| panic!("{}", run.err))
    }

    /// The help for these arguments, which is given only if all before it parse.
    fn help(&self, words: &[&str]) -> Result<String, String> {
        let run = self.run(&[words, &["--help"]].concat());
        if run.status == Some(0) { Ok(run.out) } else { Err(format!("gatec {}\n{}", words.join(" "), run.err)) }
    }

    /// With both streams in `out`.
    fn bash(&self, script: &str, arguments: &[&str]) -> Run {
        let path = format!("{}:{}", Path::new(GATEC).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut bash = self.command("bash", &["-eo", "pipefail", "-c", &format!("exec 2>&1\n{script}"), "bash"]);
        user::finish(bash.args(arguments).env("PATH", path).spawn().unwrap(), b"")
    }
}

#[test]
fn command_lines_parse() {
    let user = User::bare();
    assert!(user.help(&["events", "--limits", "1"]).is_err() && user.help(&["events", "--limit", "x"]).is_err());
    let mut results = Vec::new();
    for block in page::all().iter().flat_map(|page| &page.blocks) {
        for (script, _) in block.scripts().iter().filter(|(script, _)| script.contains("gatec ")) {
            for effect in user.analyse(script)["effects"].as_array().unwrap() {
                let Some(line) = effect["target"].as_str().unwrap().strip_prefix("gatec ") else { continue };
                let words = shlex::split(&line.replace("‹?›", "0123abc")).unwrap();
                let parsed = user.help(&Vec::from_iter(words.iter().map(String::as_str)));
                results.push(parsed.err().map(|error| format!("{}: {error}", block.place)));
            }
        }
    }
    all_pass(results, 40);
}

#[test]
fn commands_in_the_prose_have_the_options_that_it_names() {
    let (user, pages) = (User::bare(), page::all());
    let spans =
        BTreeSet::from_iter(pages.iter().flat_map(Page::code_spans).filter_map(|span| span.strip_prefix("gatec ")));
    let fault = |span: &str| {
        let words = || span.split([' ', '\n', '[', ']', '=']);
        let command = words().take_while(|word| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase()));
        let help = match user.help(&Vec::from_iter(command)) {
            Ok(help) => help,
            Err(error) => return Some(error),
        };
        let is_listed = |option| help.split([' ', '\n', ',', '[']).any(|listed| listed == option);
        words()
            .find(|word| word.starts_with("--") && !is_listed(*word))
            .map(|option| format!("gatec {span}: no {option}"))
    };
    all_pass(spans.into_iter().map(fault).collect(), 40);
}

#[test]
fn local_examples_run_and_print_what_is_shown() {
    let readme = Page::read(repository().join("README.md"));
    let policy = &readme.blocks.iter().find(|block| block.language == "yaml").unwrap().text;
    let mut results = Vec::new();
    for page in page::all().iter().filter(|page| page.blocks.iter().any(|block| !block.scripts().is_empty())) {
        let user = User::bare();
        let setup = user.bash(r#". "$3/setup.sh""#, &[page.name(), policy, HERE]);
        assert_eq!(setup.status, Some(0), "{}: {}", page.name(), setup.out);
        for block in &page.blocks {
            if block.text.starts_with("# COMMITMENTS.yaml\n") {
                user.write("app/COMMITMENTS.yaml", &block.text);
            }
            let scripts = block.scripts();
            if scripts.iter().any(|(script, _)| user.analyse(script)["decision"] != "allow") {
                continue;
            }
            for (script, shown) in scripts {
                let run = user.bash(&script, &[]);
                let printed = run.out.replace(user.home.to_str().unwrap(), "/home/dev");
                // A verdict is a status too.
                let ended_well =
                    run.status == Some(0) || (block.language == "console" && matches!(run.status, Some(1 | 3)));
                let right = ended_well && (shown.is_empty() || steady(&shown) == steady(&printed));
                results.push((!right).then(|| format!("{}: {script}exits {:?}:\n{printed}", block.place, run.status)));
            }
        }
    }
    all_pass(results, 15);
}

/// Without the times and digests, which differ from run to run.
fn steady(output: &str) -> Vec<&str> {
    let is_digest = |word: &str| word.len() >= 10 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    output.split_whitespace().filter(|word| !is_digest(word) && word.parse::<jiff::Timestamp>().is_err()).collect()
}
