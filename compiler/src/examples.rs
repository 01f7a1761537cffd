//! A commitment's examples, and how they are tried.

use gatec_gate::bundle::{Bundle, BundleError};
use gatec_gate::host::Empty;
use gatec_gate::rule::{Mode, Verdict};
use gatec_gate::secrets::mask;
use gatec_gate::tool::Call;
use gatec_gate::verdict::{Cause, Facts};
use gatec_gate::{Arena, Context, EffectReport, Layer, decide_rule};
use rayon::prelude::*;

use crate::diagnostic::Problem;
use crate::diagnostic::words::quote;
use crate::lower::Commitment;
use crate::source::Span;
use crate::yaml::Node;

/// Examples run on an empty machine with these folders, so that they pass or fail everywhere alike.
pub const EXAMPLE_WORKSPACE: &str = "/workspace";

/// Where examples are tried: on a machine with no files.
pub fn example_context(facts: &Facts) -> Context<'_> {
    let (workspace, home) = (EXAMPLE_WORKSPACE, "/home/agent");
    Context { workspace, home, harness: None, facts, host: &Empty, typed_input_escapes: false }
}

const MAX_EFFECTS_SHOWN: usize = 6;

/// In the order of [`Verdict`].
const VERBS: [(&str, &str); 4] =
    [("allow", "allows"), ("warn about", "warns about"), ("ask about", "asks about"), ("block", "blocks")];

#[derive(Clone, Debug)]
pub struct Example {
    /// The list that it is in. `Block` asks only that the commitment fires, whatever its severity.
    pub expected: Verdict,
    pub call: Call,
    pub span: Span,
}

pub(crate) enum Attempt {
    Passed,
    NeedsJudge,
    Failed(Box<Problem>),
}

impl From<Problem> for Attempt {
    fn from(failure: Problem) -> Attempt {
        Attempt::Failed(failure.into())
    }
}

impl Example {
    /// `node` is an item of the list `list`.
    pub(crate) fn new(list: &str, node: &Node) -> Result<Example, Box<Problem>> {
        let span = node.entries().first().map_or(node.span, |entry| entry.node.span);
        let refuse = |message: String| Problem::error("example", span, message);
        let expected = serde_json::from_value(list.into()).map_err(|error| refuse(error.to_string()))?;
        let call = match node.text() {
            "" => serde_json::from_value(node.to_json()).map_err(|error| refuse(error.to_string()))?,
            command => Call { command: Some(command.to_owned()), ..Call::default() },
        };
        if call.tool.is_none() && call.command.is_none() {
            let hint = "add a `tool`, such as `Read`, `Write` or `WebFetch`, or give a `command`";
            return Err(refuse("this example names no tool".into()).hint(hint).into());
        }
        Ok(Example { expected, call, span })
    }

    /// Tries the example on the commitment `id` alone.
    fn attempt(&self, id: &str, layer: &Layer, arena: &Arena) -> Attempt {
        let fail = |message: String| Problem::error("example", self.span, message);
        let (action, facts) = match self.call.clone().into_action(EXAMPLE_WORKSPACE) {
            Ok(call) => call,
            Err(error) => return fail(error.to_string()).into(),
        };
        let context = example_context(&facts);
        let decision = match decide_rule(arena, layer, id, &action, &context) {
            Ok(decision) => decision,
            Err(error) => return fail(error.to_string()).into(),
        };
        if let Some(limit) = decision.refusal.as_ref() {
            return fail(format!("this example cannot be analysed: {limit}")).hint("make it smaller").into();
        }
        let finding = decision.findings.first();
        let (outcome, cause) = finding.map_or((Verdict::Allow, None), |finding| (finding.outcome, Some(finding.cause)));
        let fires = cause == Some(Cause::Structural);
        if cause == Some(Cause::JudgeUnavailable) {
            return Attempt::NeedsJudge;
        }
        if outcome == self.expected || (fires && self.expected == Verdict::Block) {
            return Attempt::Passed;
        }
        let (should, does) = (VERBS[self.expected as usize].0, VERBS[outcome as usize].1);
        let list = VERBS[outcome as usize].0.trim_end_matches(" about");
        let expectation = format!("{} should {should} this example", quote(id));
        Attempt::from(match finding {
            Some(finding) if !fires => {
                let why = finding.rationale.trim_start_matches("unresolved: ").split("; ").next().unwrap_or_default();
                let hint = format!("{}; spell it out, give it `facts`, or list it under `{list}`", mask(why));
                fail(format!("{expectation}, but it is unresolved")).hint(hint)
            }
            Some(finding) => {
                let pattern = finding.pattern.filter(|pattern| *pattern != "scope").map_or("its scope".into(), quote);
                let hint =
                    format!("{pattern} matches; narrow that, add an `unless`, or list the example under `{list}`");
                fail(format!("{expectation}, but {does} it")).hint(hint)
            }
            None => {
                let effects = Vec::from_iter(decision.effects().take(MAX_EFFECTS_SHOWN).map(describe));
                let seen = if effects.is_empty() { "no effect".into() } else { effects.join(", ") };
                fail(format!("{expectation}, but {does} it"))
                    .hint(format!("check `match`, `when` and `unless` against what the gate sees: {seen}"))
            }
        })
    }
}

fn describe(effect: EffectReport) -> String {
    format!("{} {}", effect.kind, quote(&mask(&effect.target)))
}

/// Tries every example, in order, on the bundle that `commitments` were compiled to.
pub(crate) fn attempts(commitments: &[Commitment], open: impl FnOnce() -> Result<Bundle, BundleError>) -> Vec<Attempt> {
    if commitments.iter().all(|commitment| commitment.examples.is_empty()) {
        return Vec::new();
    }
    let layer = open().map(|bundle| Layer { bundle, mode: Mode::Enforce });
    let examples =
        commitments.par_iter().flat_map_iter(|owner| owner.examples.iter().map(move |example| (owner, example)));
    let attempts = examples.map_init(Arena::default, |arena, (owner, example)| {
        arena.reset();
        match &layer {
            Ok(layer) => example.attempt(&owner.id, layer, arena),
            Err(error) => Problem::error("internal", example.span, error.to_string()).into(),
        }
    });
    attempts.collect()
}
