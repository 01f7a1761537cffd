//! What all the files of a policy share: `defaults`, `programs` and features. Files may repeat one another but not
//! disagree, so their order never matters.

use std::collections::BTreeMap;

use gatec_gate::features::Features;
use gatec_gate::program::Program;
use gatec_gate::rule::{FailMode, Settings};
use serde::de::DeserializeOwned;

use crate::diagnostic::words::quote;
use crate::diagnostic::{Problem, Report};
use crate::load::Asker;
use crate::yaml::{Entry, Node};

pub(super) fn settings(documents: &[Node], report: &mut Report) -> Settings {
    let (given, default) = (agreed(documents, "defaults", report), Settings::default());
    let node = |key| given.get(key).map(|entry| &entry.node);
    Settings {
        fail_mode: node("failMode").and_then(Node::read).unwrap_or(default.fail_mode),
        judge_budget_per_step: node("judgeBudgetPerStep").and_then(Node::read).unwrap_or(default.judge_budget_per_step),
        unresolved: node("unresolved").and_then(Node::read).unwrap_or(default.unresolved),
        features: Features {
            checkpoints: feature(documents, "checkpoints", report),
            evidence: feature(documents, "evidence", report),
            skills: feature(documents, "skills", report),
            audit: feature(documents, "audit", report),
        },
    }
}

fn feature<T: DeserializeOwned>(documents: &[Node], key: &str, report: &mut Report) -> Option<T> {
    let mut given = agreed(documents, key, report);
    given.remove("enabled").filter(|enabled| enabled.node.read() == Some(true))?;
    serde_json::from_value(given.iter().map(|(key, entry)| (*key, entry.node.to_json())).collect()).ok()
}

/// A file may relax the defaults for itself and for what it includes, and for no other file.
pub(super) fn refuse_weakening(documents: &[Node], askers: &[Vec<Asker>], settings: &Settings, report: &mut Report) {
    let (default, is_open) = (Settings::default(), settings.fail_mode == FailMode::Open);
    let is_semantic: fn(&Node) -> bool = |commitment| commitment.get("semantic").and_then(Node::read) == Some(true);
    let keys = [
        ("failMode", is_open, is_semantic),
        ("judgeBudgetPerStep", is_open && settings.judge_budget_per_step < default.judge_budget_per_step, is_semantic),
        ("unresolved", settings.unresolved < default.unresolved, |commitment| commitment.get("unresolved").is_none()),
    ];
    for (key, _, rests_on_it) in keys.into_iter().filter(|(_, is_weaker, _)| *is_weaker) {
        let given = Vec::from_iter(documents.iter().map(|file| file.get("defaults")?.entry(key)));
        // A file comes after what it includes, so its askers are settled before it.
        let mut agrees = vec![false; documents.len()];
        for at in (0..documents.len()).rev() {
            let asker_agrees = |asker: &Asker| matches!(asker, Asker::Document(asker) if agrees[*asker]);
            agrees[at] = given[at].is_some() || askers[at].iter().all(asker_agrees);
        }
        let others = documents.iter().zip(agrees).filter(|(_, agrees)| !agrees);
        let weakened = others.flat_map(|(file, _)| file.list("commitments")).find(|commitment| rests_on_it(commitment));
        if let (Some(entry), Some(id)) = (given.iter().flatten().next(), weakened.and_then(|it| it.get("id"))) {
            let message = format!("`defaults.{key}` would also weaken {}, which is in another file", quote(id.text()));
            let problem = Problem::error("conflict", entry.key_span, message).related(id.span, "weakened");
            report
                .add(problem.hint("it holds for the whole policy: remove it, or set it in each file that you compile"));
        }
    }
}

pub(super) fn programs(documents: &[Node], report: &mut Report) -> BTreeMap<String, Program> {
    let mut programs = BTreeMap::new();
    for (name, entry) in agreed(documents, "programs", report) {
        if name.is_empty() || name.contains(['/', ' ']) {
            let problem = Problem::error("program", entry.key_span, format!("{} is not a program's name", quote(name)));
            report.add(problem.hint("give its base name, and describe its `subcommands` below that"));
        }
        check_spellings(&entry.node, report);
        match serde_json::from_value(entry.node.to_json()) {
            Ok(program) => drop(programs.insert(name.to_owned(), program)),
            Err(_) if entry.node.flawed => {}
            Err(error) => report.add(Problem::error("program", entry.key_span, error.to_string())),
        }
    }
    programs
}

fn agreed<'a>(documents: &'a [Node], key: &str, report: &mut Report) -> BTreeMap<&'a str, &'a Entry> {
    let mut entries = BTreeMap::new();
    for entry in documents.iter().filter_map(|file| file.get(key)).flat_map(Node::entries) {
        let first: &Entry = entries.entry(&*entry.key).or_insert(entry);
        if !std::ptr::eq(first, entry) && first.node.to_json() != entry.node.to_json() {
            let message = format!("two files disagree on {}", quote(&format!("{key}.{}", entry.key)));
            let problem = Problem::error("conflict", entry.key_span, message).related(first.key_span, "also set here");
            report.add(problem.hint("it holds for the whole policy, so set it in one file"));
        }
    }
    entries
}

/// An option that is spelled `force` or `-f, --force` would silently never be found.
fn check_spellings(program: &Node, report: &mut Report) {
    let entries = |key| program.get(key).map_or(&[][..], Node::entries);
    let flags = program.list("flags").iter().map(|flag| (flag.text(), flag.span));
    let options = entries("options").iter().map(|option| (&*option.key, option.key_span));
    for (spellings, span) in flags.chain(options) {
        let is_sound = |spelling: &str| spelling.starts_with(['-', '+']) && !spelling.contains([',', '=', '|']);
        if !spellings.split(' ').filter(|spelling| !spelling.is_empty()).all(is_sound) {
            let problem = Problem::error("program", span, format!("{} does not spell an option", quote(spellings)));
            report.add(problem.hint("give each spelling its dashes, with spaces between them: `-f --force`"));
        }
    }
    entries("subcommands").iter().for_each(|subcommand| check_spellings(&subcommand.node, report));
}
