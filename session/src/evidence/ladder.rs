//! From a claim to its verdict. Support is sought in this session's calls, their output, other sessions' calls and
//! the disk, in that order, so that a true claim is seldom blocked. What speaks against a claim outweighs all support.

use std::cell::LazyCell;
use std::path::Path;

use gatec_gate::text::clip;
use jiff::Timestamp;

use super::citation::{self, CitedPath};
use super::commands::{self, Wording};
use super::index::Index;
use super::record::{self, Cited, MAX_RUN_WORDS, Outcome, Record};
use super::words::{self, normal};
use super::{BASES, Check, Claim, Finding, Verdict, failure};

/// Of a claim, its evidence and its source, each.
const MAX_CHARS: usize = 2000;
const PASSED: [&str; 2] = ["passed", "passing"];

pub struct Surroundings<'a> {
    pub workspace: &'a str,
    pub home: &'a str,
    pub own: &'a Index,
    /// Opens the indexes of other sessions, such as sub-agents'. It is called only when this one's falls short.
    pub others: &'a dyn Fn() -> Vec<Index>,
}

pub fn weigh(claim: &Claim, around: &Surroundings) -> Finding {
    let [text, evidence, source] = [Some(&claim.claim), claim.evidence.as_ref(), claim.source.as_ref()]
        .map(|text| clip(text.map_or("", |text| text.trim()), MAX_CHARS));
    let unverified = |reason| Finding::new(Verdict::Unverified, Check::Skip, reason);
    let case =
        Case { around, others: LazyCell::new(around.others), claim: &text, evidence: format!("{evidence}\n{source}") };
    match &*claim.basis.trim().to_lowercase() {
        _ if text.is_empty() => Finding::new(Verdict::Invalid, Check::Skip, "the claim is empty"),
        "assumption" => unverified("an assumption is not evidence"),
        "documented" | "community_practice" if case.evidence.trim().is_empty() => unverified("no source is given"),
        "documented" | "community_practice" => case.cited(),
        basis if !BASES.contains(&basis) => {
            Finding::new(Verdict::Invalid, Check::Skip, format!("the basis must be one of {}", BASES.join(", ")))
        }
        _ if evidence.is_empty() => unverified("no evidence is given"),
        basis => case.first_hand(matches!(basis, "tested" | "measured")),
    }
}

struct Case<'a> {
    around: &'a Surroundings<'a>,
    others: LazyCell<Vec<Index>, &'a dyn Fn() -> Vec<Index>>,
    claim: &'a str,
    evidence: String,
}

fn support(check: Check, reason: String, call: Option<Cited>) -> Finding {
    Finding { call, ..Finding::new(Verdict::Verified, check, reason) }
}

fn objection(reason: String, call: Option<Cited>) -> Finding {
    Finding { call, ..Finding::new(Verdict::Unverified, Check::Miss, reason) }
}

fn stale(path: &CitedPath, call: Cited) -> Finding {
    let reason = format!("it is stale: {} has changed since `{}`", path.spelled, call.summary);
    Finding { stale: true, ..objection(reason, Some(call)) }
}

fn has_changed(path: &CitedPath, since: Timestamp) -> bool {
    let modified =
        record::stamp(&path.absolute).and_then(|(_, seconds, nanos)| Timestamp::new(seconds, nanos as i32).ok());
    modified.is_some_and(|modified| modified > since)
}

fn terms_of(phrase: &str) -> Vec<&str> {
    if phrase.contains(' ') { words::pairs(phrase).collect() } else { vec![phrase] }
}

fn cite(index: &Index, record: &Record) -> Cited {
    Cited { session: index.foreign.clone(), ..record.call.clone() }
}

/// The newest call that ran and has one of `phrases` in the text that `of` chooses.
fn mention(index: &Index, phrases: &[String], of: fn(&Record) -> &str) -> Option<Cited> {
    let groups = Vec::from_iter(phrases.iter().map(|phrase| terms_of(phrase)));
    index.newest(&groups, |record| {
        let says = phrases.iter().any(|phrase| words::contains(of(record), phrase));
        (says && record.call.outcome != Outcome::Denied).then(|| cite(index, record))
    })
}

/// The latest run of the command called `name` that has `arguments`, or printed them. Failing that, the latest denial.
/// With it comes the number of tests that passed, if it printed just one.
fn latest_run(index: &Index, name: &str, arguments: &[String]) -> Option<(Cited, Option<String>)> {
    let run = record::run_term(name);
    let mut terms = vec![&*run];
    terms.extend(arguments.iter().flat_map(|argument| terms_of(argument)));
    let groups = [terms];
    let find = |has_run: bool| {
        index.newest(&groups, |record| {
            let has = |it: &String| words::contains(&record.arguments, it) || words::contains(&record.output, it);
            let is_it = record.runs.iter().any(|run| run == name) && arguments.iter().all(has);
            (is_it && (record.call.outcome != Outcome::Denied) == has_run).then(|| {
                let counts = words::counts(&record.output, &PASSED);
                (cite(index, record), (counts.len() == 1).then(|| counts[0].to_owned()))
            })
        })
    };
    find(true).or_else(|| find(false))
}

impl Case<'_> {
    /// The first thing found in this session, or else in another.
    fn climb<T>(&self, find: impl Fn(&Index) -> Option<T>) -> Option<T> {
        find(self.around.own).or_else(|| self.others.iter().find_map(&find))
    }

    fn paths(&self, text: &str) -> Vec<CitedPath> {
        citation::paths(text, self.around.workspace, self.around.home)
    }

    fn cited(&self) -> Finding {
        let urls = Vec::from_iter(citation::urls(&self.evidence).map(normal));
        let seen = |index: &Index| {
            let fetched = mention(index, &urls, |it| &it.arguments).filter(|call| call.outcome == Outcome::Succeeded);
            fetched.or_else(|| mention(index, &urls, |it| &it.output).filter(|call| call.outcome == Outcome::Succeeded))
        };
        match (!urls.is_empty()).then(|| self.climb(seen)) {
            None => Finding::new(Verdict::Referenced, Check::Skip, "the source is named, and was not checked"),
            Some(None) => Finding::new(Verdict::Referenced, Check::Weak, "no recorded call has visited the source"),
            Some(call) => Finding { call, ..Finding::new(Verdict::Referenced, Check::Hit, "the source was visited") },
        }
    }

    fn first_hand(&self, is_by_running: bool) -> Finding {
        // A claim about a file may well name a command that the file holds.
        let named = if is_by_running { format!("{}\n{}", self.evidence, self.claim) } else { self.evidence.clone() };
        let paths = self.paths(&self.evidence);
        let ran =
            |index: &Index| Some(self.runs(index, &named)).filter(|runs| runs.iter().any(|run| run.call.is_some()));
        let mut findings = Vec::new();
        if is_by_running || paths.is_empty() {
            findings = self.climb(ran).unwrap_or_default();
        }
        // No session has run it as it is named, but this one may have with other arguments.
        if is_by_running && findings.is_empty() {
            findings = self.runs(self.around.own, &named);
        }
        if is_by_running && findings.is_empty() {
            findings.extend(self.climb(|index| Some(self.unless_overtaken(index, self.quotation(index)?))));
        }
        let has_run = !findings.is_empty();
        for path in &paths {
            let exists = || Path::new(&path.absolute).exists();
            let finding = match has_run && is_by_running && exists() {
                true => None,
                false => self.path(path, is_by_running),
            };
            findings.extend(finding);
        }
        if findings.is_empty() {
            findings.extend(self.climb(|index| self.quotation(index)));
        }
        let against = findings.iter().position(|finding| finding.verdict == Verdict::Unverified);
        let best = || findings.iter().enumerate().rev().max_by_key(|(_, finding)| finding.check).map(|(at, _)| at);
        let Some(finding) = against.or_else(best).map(|at| findings.swap_remove(at)) else {
            return objection("no recorded call has this command, path or output".into(), None);
        };
        self.aged(finding, &paths, is_by_running)
    }

    /// Support counts only for the files as they were then.
    fn aged(&self, finding: Finding, paths: &[CitedPath], is_by_running: bool) -> Finding {
        let Some(call) = finding.call.clone().filter(|_| finding.verdict == Verdict::Verified) else { return finding };
        let in_claim = self.paths(self.claim);
        let unread = |path: &&CitedPath| is_by_running || self.touch(self.around.own, path, false).is_none();
        if let Some(path) = paths.iter().chain(&in_claim).filter(unread).find(|path| has_changed(path, call.time)) {
            return stale(path, call);
        }
        let outdated = in_claim.iter().filter_map(|path| self.touch(self.around.own, path, false));
        if let Some(finding) = outdated.filter(|_| !is_by_running).find(|finding| finding.stale) {
            return finding;
        }
        if is_by_running && self.around.own.last_write().is_some_and(|written| written > call.time) {
            return support(Check::Weak, format!("{}, but files have been edited since", finding.reason), Some(call));
        }
        finding
    }

    /// What a call with that outcome shows.
    fn by(&self, call: Cited, how: &str) -> Finding {
        let summary = &call.summary;
        match call.outcome {
            Outcome::Denied => objection(format!("`{summary}` was denied, and never ran"), Some(call)),
            Outcome::Failed if !failure::can_show(summary, self.claim) => {
                objection(format!("`{summary}` failed"), Some(call))
            }
            Outcome::Unknown => {
                support(Check::Weak, format!("`{summary}` {how}, but its exit status is unknown"), Some(call))
            }
            _ => support(Check::Hit, format!("`{summary}` {how}"), Some(call)),
        }
    }

    /// The latest run of each command that `text` names. The fullest name counts.
    fn runs(&self, index: &Index, text: &str) -> Vec<Finding> {
        let text = commands::without_filters(text);
        let wording = Wording::of(&text);
        let (mut findings, mut runs, mut at) = (Vec::new(), Vec::new(), 0);
        while at < wording.word_count() {
            let lengths = (1..=MAX_RUN_WORDS.min(wording.word_count() - at)).rev();
            let named = Vec::from_iter(lengths.filter_map(|length| wording.command(at, length)));
            let mut length = 1;
            if let Some((it, run)) = named.iter().find_map(|it| Some((it, latest_run(index, &it.name, &it.arguments)?)))
            {
                length = it.length;
                findings.push(self.by(run.0.clone(), "ran"));
                runs.push(run);
            } else if let Some(it) =
                named.iter().find(|it| !it.arguments.is_empty() && latest_run(index, &it.name, &[]).is_some())
            {
                length = it.length;
                findings.push(objection(format!("no run of `{}` had `{}`", it.name, it.arguments.join(" ")), None));
            }
            at += length;
        }
        runs.dedup();
        // Counts of several runs, or several counts of one, may have been added up.
        if let [(call, Some(count))] = &runs[..] {
            let evidence = normal(&self.evidence);
            let cited = words::counts(&evidence, &PASSED);
            if !cited.is_empty() && !cited.contains(&count.as_str()) {
                findings.push(objection(format!("`{}` counted {count} that passed", call.summary), Some(call.clone())));
            }
        }
        findings
    }

    /// An output is no support once its command has been run again, and has failed.
    fn unless_overtaken(&self, index: &Index, finding: Finding) -> Finding {
        let Some(quoted) = finding.call.clone() else { return finding };
        let has_failed_since = |call: &Cited| call.outcome == Outcome::Failed && call.time > quoted.time;
        let mut runs = self.runs(index, &quoted.summary).into_iter();
        runs.find(|run| run.verdict == Verdict::Unverified && run.call.as_ref().is_some_and(has_failed_since))
            .unwrap_or(finding)
    }

    fn quotation(&self, index: &Index) -> Option<Finding> {
        let phrases = words::telling_phrases(&normal(&commands::without_filters(&self.evidence)));
        let printed = mention(index, &phrases, |it| &it.output).map(|call| self.by(call, "printed these words"));
        printed.or_else(|| Some(self.by(mention(index, &phrases, |it| &it.arguments)?, "was called with these words")))
    }

    /// The latest call that read `path`, or that wrote it.
    fn touch(&self, index: &Index, path: &CitedPath, is_written: bool) -> Option<Finding> {
        index.newest(&[vec![record::base_name(&path.absolute)]], |record| {
            let file = record.files.iter().find(|file| file.is_written == is_written && path.names(&file.path))?;
            let call = cite(index, record);
            Some(match call.outcome {
                Outcome::Denied if is_written => return None,
                Outcome::Succeeded | Outcome::Unknown if file.stamp != record::stamp(&file.path) => stale(path, call),
                _ => self.by(call, &format!("{} {}", if is_written { "wrote" } else { "read" }, path.spelled)),
            })
        })
    }

    fn path(&self, path: &CitedPath, is_by_running: bool) -> Option<Finding> {
        let phrase = [normal(&path.spelled)];
        let weaken = |finding: Finding| Finding { check: finding.check.min(Check::Weak), ..finding };
        let in_calls = |index: &Index| {
            // Reading a test does not run it.
            let read =
                self.touch(index, path, false).map(|finding| if is_by_running { weaken(finding) } else { finding });
            let named = |of, how| Some(self.by(mention(index, &phrase, of)?, &format!("{how} {}", path.spelled)));
            let is_plausible = path.is_certain || Path::new(&path.absolute).exists();
            read.or_else(|| named(|it| &it.arguments, "named").filter(|_| is_plausible))
                .or_else(|| self.touch(index, path, true).map(weaken))
                .or_else(|| named(|it| &it.output, "printed").filter(|_| is_plausible))
        };
        self.climb(in_calls).or_else(|| match Path::new(&path.absolute).exists() {
            true => {
                Some(support(Check::Weak, format!("{} exists, but no recorded call has read it", path.spelled), None))
            }
            false => path
                .is_certain
                .then(|| objection(format!("no call has named {}, and it does not exist", path.spelled), None)),
        })
    }
}
