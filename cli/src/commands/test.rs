//! `gatec test`

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::PathBuf;

use gatec_agent::printable::{escape, line};
use gatec_compiler::trial::{self, Case, Tried};

use super::compile::{save, show};
use super::count;
use crate::exit::{Exit, Failure, Outcome};
use crate::output;

const MAX_GAPS_SHOWN: usize = 50;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 passed, 1 an example failed or coverage is too low, 2 usage, 4 bad file.")]
pub struct Args {
    /// Commitment files, which together are one policy [default: the workspace's COMMITMENTS.yaml]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Take each file as a policy of its own
    #[arg(long)]
    each: bool,
    /// Also write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Fail unless this share of the commitments has both an example that it stops and one that it allows
    #[arg(long, value_name = "PERCENT", default_value_t = 0, value_parser = clap::value_parser!(u8).range(..=100))]
    min_coverage: u8,
}

pub fn run(args: Args) -> Outcome {
    let files = if args.files.is_empty() { vec![super::own_policy()?] } else { args.files };
    let (mut commitments, mut inputs, mut broken) = (Vec::new(), Vec::new(), Vec::new());
    for policy in files.chunks(if args.each { 1 } else { files.len() }) {
        inputs.extend_from_slice(policy);
        match output::with_progress("running the examples", || trial::test_files(policy)) {
            Ok(trial) => {
                show(&trial.failures);
                commitments.extend(trial.commitments);
            }
            Err(diagnostics) => {
                show(&diagnostics);
                broken.push(diagnostics.to_string());
            }
        }
    }
    inputs.extend(commitments.iter().map(|commitment| PathBuf::from(&commitment.file)));
    inputs.dedup();
    if let Some(path) = &args.junit {
        save(path, junit(&commitments, &broken).as_bytes(), &inputs)?;
    }
    if !broken.is_empty() {
        return Err(Failure::new(Exit::BadFile, "the policy does not compile"));
    }
    let mut out = output::stdout();
    let Totals { tests, failures, skipped } = Totals::of(&commitments);
    let judged = if skipped > 0 { format!(", {skipped} left to the judge") } else { String::new() };
    writeln!(out, "{}: {} passed, {failures} failed{judged}", count(tests, "example"), tests - failures - skipped)?;
    let coverage = coverage(&mut out, &commitments)?;
    if coverage < args.min_coverage.into() {
        return Err(Failure::new(Exit::Blocked, format!("coverage is below {}%", args.min_coverage)));
    }
    Ok(if failures > 0 { Exit::Blocked } else { Exit::Success })
}

/// Prints it, and returns it as a percentage. Packs do not count, nor does what only the judge can decide.
fn coverage(out: &mut impl Write, commitments: &[Tried]) -> io::Result<usize> {
    let is_judged = |it: &Tried| it.cases.iter().any(|case| case.outcome == trial::Outcome::NeedsJudge);
    let own = Vec::from_iter(commitments.iter().filter(|it| !it.is_built_in() && !is_judged(it)));
    let gap = |commitment: &&Tried| {
        let lacks = match commitment.shown() {
            [true, true] => return None,
            [true, false] => "no passing example that it allows",
            [false, true] => "no passing example that it stops",
            [false, false] => "no passing example",
        };
        Some(format!("{}:{}: {} has {lacks}", escape(&commitment.file), commitment.line, commitment.id))
    };
    let gaps = Vec::from_iter(own.iter().filter_map(gap));
    let covered = own.len() - gaps.len();
    let percent = (covered * 100).checked_div(own.len()).unwrap_or(100);
    writeln!(out, "coverage: {covered} of {} ({percent}%)", count(own.len() as u64, "commitment"))?;
    gaps.iter().take(MAX_GAPS_SHOWN).try_for_each(|gap| writeln!(out, "  {gap}"))?;
    if gaps.len() > MAX_GAPS_SHOWN {
        writeln!(out, "  and {} more", gaps.len() - MAX_GAPS_SHOWN)?;
    }
    Ok(percent)
}

struct Totals {
    tests: u64,
    failures: u64,
    skipped: u64,
}

impl Totals {
    fn of(commitments: &[Tried]) -> Totals {
        let outcomes = || commitments.iter().flat_map(|commitment| &commitment.cases).map(|case| &case.outcome);
        Totals {
            tests: outcomes().count() as u64,
            failures: outcomes().filter(|outcome| matches!(outcome, trial::Outcome::Failed(_))).count() as u64,
            skipped: outcomes().filter(|outcome| **outcome == trial::Outcome::NeedsJudge).count() as u64,
        }
    }

    fn attributes(&self, errors: usize) -> String {
        let (tests, Totals { failures, skipped, .. }) = (self.tests + errors as u64, self);
        format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}""#)
    }
}

/// A suite for each commitment, and for each policy that is `broken`.
fn junit(commitments: &[Tried], broken: &[String]) -> String {
    let totals = Totals::of(commitments).attributes(broken.len());
    let mut report = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"gatec\" {totals}>\n");
    let mut suite = |name: &str, totals: String, cases: String| {
        writeln!(report, "  <testsuite name=\"{name}\" {totals}>\n{cases}  </testsuite>").ok();
    };
    for commitment in commitments.iter().filter(|commitment| !commitment.cases.is_empty()) {
        let cases = commitment.cases.iter().map(|case| test_case(commitment, case)).collect();
        suite(&commitment.id, Totals::of(std::slice::from_ref(commitment)).attributes(0), cases);
    }
    for errors in broken {
        let errors = Vec::from_iter(errors.lines().map(xml)).join("\n");
        let error = format!("<error message=\"the policy does not compile\">{errors}</error>");
        let case = format!("    <testcase classname=\"gatec\" name=\"compile\">{error}</testcase>\n");
        suite("compile", Totals::of(&[]).attributes(1), case);
    }
    report + "</testsuites>\n"
}

fn test_case(commitment: &Tried, case: &Case) -> String {
    let inside = match &case.outcome {
        trial::Outcome::Passed => String::new(),
        trial::Outcome::NeedsJudge => "<skipped message=\"it needs the judge\"/>".into(),
        trial::Outcome::Failed(failure) => {
            let hint = failure.hint.as_deref().unwrap_or_default();
            format!("<failure message=\"{}\">{}</failure>", xml(&failure.message), xml(hint))
        }
    };
    let name = xml(&format!("{}: {}", format!("{:?}", case.expected).to_lowercase(), case.summary));
    let (id, file, line) = (&commitment.id, xml(&commitment.file), case.line);
    format!("    <testcase classname=\"{id}\" name=\"{name}\" file=\"{file}\" line=\"{line}\">{inside}</testcase>\n")
}

/// XML has no way to write most control characters, nor the last two of the first plane.
fn xml(text: &str) -> String {
    let text = line(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
