//! From effects and bundles to findings.

mod candidates;
mod content;
mod links;
mod look_alike;
mod matcher;
mod paths;
mod probe;
mod report;
mod run;
mod scan;
mod targets;
mod walk;
mod when;
mod written;

use bumpalo::Bump;

pub use self::report::EffectReport;
use crate::action::Action;
use crate::analysis::{Analysis, analyse};
use crate::bundle::{Bundle, BundleError};
use crate::effect::{Extent, What};
use crate::host::Host;
use crate::limit::Limit;
use crate::program::Programs;
use crate::rule::{Mode, RuleId, Verdict};
use crate::text::Truth;
use crate::verdict::{self, Cause, Facts, Finding};

/// One bundle of a stack.
#[derive(Debug)]
pub struct Layer {
    pub bundle: Bundle,
    pub mode: Mode,
}

/// Where a call is made.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// Absolute and normalised, as is `home`.
    pub workspace: &'a str,
    pub home: &'a str,
    pub harness: Option<&'a str>,
    /// Used in place of the environment and files. What the call itself says still wins.
    pub facts: &'a Facts,
    pub host: &'a dyn Host,
    /// The harness can type into a running program with no hook, so starting an interactive shell is unresolved.
    pub typed_input_escapes: bool,
}

/// The memory of one decision. Reuse it, after [`reset`](Self::reset), to decide many calls on one machine without
/// allocating, or asking again where the workspace really is.
#[derive(Default)]
pub struct Arena {
    memory: Bump,
    anchors: paths::RealAnchors,
}

impl Arena {
    pub fn reset(&mut self) {
        self.memory.reset();
    }
}

pub struct Decision<'a> {
    /// By layer, then by the commitment's `id`.
    pub findings: Vec<Finding<'a>>,
    /// The facts that were used and did not come from the call. Supplying them gives the same verdict elsewhere.
    pub facts: Facts,
    /// The call was too large to understand, and is blocked.
    pub refusal: Option<Limit>,
    /// One for the built-in table of programs, and one for each bundle that adds to it.
    analyses: Vec<Analysis<'a>>,
    /// Which of them each layer was tested on.
    tested_on: bumpalo::collections::Vec<'a, usize>,
    context: &'a Context<'a>,
}

/// The strictest verdict of the stack wins, so no layer can weaken another.
pub fn decide<'a>(
    arena: &'a Arena,
    stack: &'a [Layer],
    action: &'a Action,
    context: &'a Context<'a>,
) -> Result<Decision<'a>, BundleError> {
    decide_excusing(arena, stack, action, context, &mut |_| false)
}

/// As if the findings that `is_excused` picks had not been made.
pub fn decide_excusing<'a>(
    arena: &'a Arena,
    stack: &'a [Layer],
    action: &'a Action,
    context: &'a Context<'a>,
    is_excused: &mut dyn FnMut(&Finding<'a>) -> bool,
) -> Result<Decision<'a>, BundleError> {
    decide_among(arena, stack, None, action, context, is_excused)
}

/// As if the layer had no commitment but the one with this `id`.
pub fn decide_rule<'a>(
    arena: &'a Arena,
    layer: &'a Layer,
    id: &str,
    action: &'a Action,
    context: &'a Context<'a>,
) -> Result<Decision<'a>, BundleError> {
    // Rules are sorted by id.
    let (mut low, mut high) = (0, layer.bundle.rule_count());
    while low < high {
        let middle = low.midpoint(high);
        if layer.bundle.rule(RuleId(middle))?.id.as_str() < id { low = middle + 1 } else { high = middle }
    }
    let is_another = &mut |finding: &Finding| finding.rule.id != id;
    decide_among(arena, std::slice::from_ref(layer), Some(RuleId(low)), action, context, is_another)
}

fn decide_among<'a>(
    arena: &'a Arena,
    stack: &'a [Layer],
    only: Option<RuleId>,
    action: &'a Action,
    context: &'a Context<'a>,
    is_excused: &mut dyn FnMut(&Finding<'a>) -> bool,
) -> Result<Decision<'a>, BundleError> {
    let mut decision = Decision {
        findings: Vec::new(),
        facts: Facts::new(),
        refusal: None,
        analyses: Vec::with_capacity(1),
        tested_on: bumpalo::collections::Vec::with_capacity_in(stack.len(), &arena.memory),
        context,
    };
    decision.analyses.push(analyse(&arena.memory, action, context, Programs::builtin()));
    for (position, layer) in stack.iter().enumerate() {
        let programs = layer.bundle.programs()?;
        if !programs.is_builtin_only() {
            decision.analyses.push(analyse(&arena.memory, action, context, programs));
        }
        let own = if programs.is_builtin_only() { 0 } else { decision.analyses.len() - 1 };
        decision.tested_on.push(own);
        let analysis = &decision.analyses[own];
        decision.refusal = decision.refusal.or(analysis.limit);
        if decision.refusal.is_none() {
            let scan = scan::Scan::new(arena, &layer.bundle, only, analysis, action, context, &mut decision.facts);
            scan.run(position, layer.mode, &mut decision.findings)?;
        }
    }
    decision.refusal = decision.refusal.or(decision.analyses[0].limit);
    // First, since a block that is excused must not spare the call its other semantic commitments.
    decision.findings.retain(|finding| !is_excused(finding));
    if decision
        .findings
        .iter()
        .any(|finding| finding.cause == Cause::Structural && finding.enforced() == Verdict::Block)
    {
        decision.findings.retain(|finding| finding.cause != Cause::JudgeUnavailable);
    }
    Ok(decision)
}

impl Decision<'_> {
    pub fn verdict(&self) -> Verdict {
        if self.refusal.is_some() { Verdict::Block } else { verdict::verdict(&self.findings) }
    }

    /// Whether a rule may fire, and no rule that does fire has blocked the call anyway.
    pub fn unresolved(&self) -> bool {
        let blocks = |finding: &Finding| finding.cause != Cause::Unresolved && finding.enforced() == Verdict::Block;
        self.findings.iter().any(|finding| finding.cause == Cause::Unresolved) && !self.findings.iter().any(blocks)
    }

    /// Each argument list that is run, with the program by its base name.
    pub fn invocations(&self) -> impl Iterator<Item = &[&str]> {
        self.analyses.iter().flat_map(|analysis| &analysis.invocations).map(|invocation| invocation.argv)
    }

    pub fn has_writes(&self) -> bool {
        let mut effects = self.analyses.iter().flat_map(|analysis| &analysis.effects);
        effects.any(|effect| matches!(effect.what, What::Write(..)))
    }

    /// One of `paths` that the call writes (itself, something below it, or a whole tree that holds it), and how surely.
    pub fn first_written<'p>(&self, paths: &'p [String]) -> Option<(Truth, &'p str)> {
        self.analyses.iter().filter_map(|analysis| written::first_written(analysis, self.context.host, paths)).max()
    }

    /// Whether the call reads `path`, or a whole tree that holds it, by its spelling. This looks at no file.
    pub fn reads(&self, path: &str) -> bool {
        self.analyses.iter().flat_map(|analysis| &analysis.effects).any(|effect| match effect.what {
            What::Read(target) if matches!(target.extent, Extent::Tree) => {
                crate::path::below(path, target.path).is_some()
            }
            What::Read(target) => target.path == path,
            _ => false,
        })
    }

    /// The effect that met a commitment.
    pub fn effect_of(&self, finding: &Finding) -> Option<EffectReport<'_>> {
        let analysis = &self.analyses[*self.tested_on.get(finding.layer)?];
        report::effect(analysis, analysis.effects.get(finding.effect?)?)
    }

    /// As the bundle at `layer` sees them, whatever programs the others in `stack` describe.
    pub fn effects_under(&self, stack: &[Layer], layer: usize) -> impl Iterator<Item = EffectReport<'_>> {
        let describes = |layer: &&Layer| layer.bundle.programs().is_ok_and(|programs| !programs.is_builtin_only());
        let own = if describes(&&stack[layer]) { stack[..=layer].iter().filter(describes).count() } else { 0 };
        self.analyses.get(own).into_iter().flat_map(report::effects)
    }

    /// As the last bundle that describes programs of its own sees them.
    pub fn effects(&self) -> impl Iterator<Item = EffectReport<'_>> {
        self.analyses.last().into_iter().flat_map(report::effects)
    }
}
