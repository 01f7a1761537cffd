//! Every example of a policy with its outcome, for `gatec test`.

use std::path::PathBuf;

use gatec_gate::rule::Verdict;
use gatec_gate::tool::Outline;

use crate::compile::compile_untried;
use crate::diagnostic::{Diagnostic, Diagnostics, Report};
use crate::examples::{self, Attempt, EXAMPLE_WORKSPACE, Example};

pub struct Trial {
    /// In file order.
    pub commitments: Vec<Tried>,
    /// The failures of all examples, to be shown as the compiler's errors are.
    pub failures: Diagnostics,
}

pub struct Tried {
    pub id: String,
    pub file: String,
    pub line: usize,
    pub cases: Vec<Case>,
}

pub struct Case {
    pub expected: Verdict,
    /// The call, with secrets masked.
    pub summary: String,
    pub line: usize,
    pub outcome: Outcome,
}

#[derive(PartialEq)]
pub enum Outcome {
    Passed,
    NeedsJudge,
    Failed(Box<Diagnostic>),
}

impl Tried {
    pub fn is_built_in(&self) -> bool {
        crate::packs::find(&self.file).is_some()
    }

    /// Whether a passing example shows the commitment stopping a call, and whether one shows it allowing a call.
    pub fn shown(&self) -> [bool; 2] {
        let passed = || self.cases.iter().filter(|case| case.outcome == Outcome::Passed);
        [false, true].map(|allows| passed().any(|case| (case.expected == Verdict::Allow) == allows))
    }
}

/// Fails as [`compile_files`](crate::compile_files) does, but never because of an example's verdict.
pub fn test_files(paths: &[PathBuf]) -> Result<Trial, Diagnostics> {
    let compiled = compile_untried(paths)?;
    let (sources, mut report) = (&compiled.sources, Report::default());
    let mut attempts = examples::attempts(&compiled.commitments, || compiled.open()).into_iter();
    let mut case = |(example, attempt): (&Example, Attempt)| Case {
        expected: example.expected,
        summary: (example.call.clone().into_action(EXAMPLE_WORKSPACE))
            .map_or_else(|error| error.to_string(), |(action, _)| Outline::of(&action).summary),
        line: sources.position(example.span).line,
        outcome: match attempt {
            Attempt::Passed => Outcome::Passed,
            Attempt::NeedsJudge => Outcome::NeedsJudge,
            Attempt::Failed(problem) => {
                report.add((*problem).clone());
                Outcome::Failed(problem.locate(sources).into())
            }
        },
    };
    let tried = compiled.commitments.iter().map(|commitment| {
        let at = sources.position(commitment.span);
        let cases = commitment.examples.iter().zip(&mut attempts).map(&mut case).collect();
        Tried { id: commitment.id.clone(), file: at.file.to_owned(), line: at.line, cases }
    });
    Ok(Trial { commitments: tried.collect(), failures: report.finish(sources) })
}
