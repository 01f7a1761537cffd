//! Tests the effects of one call against one bundle, and keeps the strongest hit of each rule.

use std::cell::RefCell;
use std::collections::BTreeMap;

use bumpalo::Bump;

use super::matcher::{Side, Subject};
use super::paths::RealAnchors;
use super::probe::Probe;
use super::{Arena, Context};
use crate::action::Action;
use crate::analysis::Analysis;
use crate::bundle::{Bundle, BundleError};
use crate::effect::{Effect, Extent, Invocation, What};
use crate::rule::{FailMode, Mode, Rule, RuleId, Verdict};
use crate::text::{self, Truth};
use crate::verdict::{Cause, Facts, Finding};

pub(super) type Tested<T = Truth> = Result<T, BundleError>;

pub(super) struct Scan<'s, 'a> {
    pub arena: &'a Bump,
    pub anchors: &'a RealAnchors,
    pub bundle: &'a Bundle,
    pub analysis: &'s Analysis<'a>,
    pub action: &'a Action,
    pub context: &'a Context<'a>,
    pub facts: &'s mut Facts,
    /// No other rule is tested.
    only: Option<RuleId>,
    hits: BTreeMap<RuleId, Hit<'a>>,
    /// The pattern that matched best in the test under way.
    pub pattern: Option<(Truth, &'a str)>,
    /// The fact that was unknown in the test under way.
    pub unknown_fact: Option<&'a str>,
    pub memo: Memo<'a>,
}

/// Answers that many effects or rules need.
#[derive(Default)]
pub(super) struct Memo<'a> {
    /// By the address of a matcher or a rule's conditions, and an invocation.
    pub answers: foldhash::HashMap<(usize, Option<u32>), Answer<'a>>,
    /// By the name of a fact, and an invocation.
    pub facts: foldhash::HashMap<(&'a str, Option<u32>), &'a [&'a str]>,
    pub files: foldhash::HashMap<&'a str, &'a str>,
    pub path_candidates: foldhash::HashMap<Probe<'a>, &'a [RuleId]>,
    /// The folder that was last asked about, and whether it ignores case.
    pub casing: RefCell<Option<(String, bool)>>,
    pub remote_hosts: foldhash::HashMap<usize, &'a [&'a str]>,
}

/// With the pattern behind it.
type Answer<'a> = (Truth, Option<&'a str>);

/// By effect and unknown fact. Unknown code may meet every rule, and is put into words once for them all.
type Doubts<'a> = BTreeMap<(usize, Option<&'a str>), String>;

struct Hit<'a> {
    strength: Strength,
    pattern: Option<&'a str>,
    effect: usize,
    unknown_fact: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    /// A semantic rule is in scope.
    InScope,
    MayFire,
    Fires,
}

impl<'s, 'a> Scan<'s, 'a> {
    pub fn new(
        Arena { memory: arena, anchors }: &'a Arena,
        bundle: &'a Bundle,
        only: Option<RuleId>,
        analysis: &'s Analysis<'a>,
        action: &'a Action,
        context: &'a Context<'a>,
        facts: &'s mut Facts,
    ) -> Self {
        let (hits, pattern, unknown_fact, memo) = Default::default();
        Scan { arena, anchors, bundle, analysis, action, context, facts, only, hits, pattern, unknown_fact, memo }
    }

    pub fn run(mut self, layer: usize, mode: Mode, findings: &mut Vec<Finding<'a>>) -> Tested<()> {
        let of_call = self.call_candidates()?;
        let mut of_invocations =
            bumpalo::collections::Vec::with_capacity_in(self.analysis.invocations.len(), self.arena);
        for invocation in &self.analysis.invocations {
            of_invocations.push(self.invocation_candidates(invocation)?);
        }
        let (mut rules, mut unknown_code) = (bumpalo::collections::Vec::new_in(self.arena), Vec::new());
        for (at, effect) in self.analysis.effects.iter().enumerate() {
            if let What::UnknownCode { downloaded, remote, .. } = effect.what {
                // It meets every rule, and a second of its kind meets them alike.
                let kind = (downloaded, remote, effect.in_script);
                if unknown_code.contains(&kind) || (effect.in_script && !downloaded) {
                    continue;
                }
                unknown_code.push(kind);
            }
            let of_invocation = effect.invocation.map_or(&[][..], |invocation| of_invocations[invocation as usize]);
            if matches!(effect.what, What::Run) && of_call.is_empty() && of_invocation.is_empty() {
                continue;
            }
            rules.clear();
            rules.extend(of_call.iter().chain(of_invocation));
            self.effect_candidates(at, &mut rules)?;
            match effect.what {
                What::Read(target) | What::Write(target, _) => self.scan_target(at, target, &rules)?,
                // Beside unknown code, it counts only for its text.
                What::Call if at > 0 => {
                    rules.retain(|&id| self.bundle.rule(id).map_or(true, |rule| rule.matcher.has_evidence()));
                    self.test_all(&mut rules, at, None, Truth::Yes)?;
                }
                _ => self.test_all(&mut rules, at, None, Truth::Yes)?,
            }
        }
        let mut doubts = Doubts::new();
        findings.reserve(self.hits.len());
        for (rule_id, hit) in &self.hits {
            findings.push(self.finding(layer, mode, *rule_id, hit, &mut doubts)?);
        }
        Ok(())
    }

    pub fn invocation(&self, effect: &Effect) -> Option<&'s Invocation<'a>> {
        effect.invocation.map(|at| &self.analysis.invocations[at as usize])
    }

    pub fn is_sought(&self, rule: RuleId) -> bool {
        self.only.is_none_or(|only| only == rule)
    }

    pub fn has_fired(&self, rule: RuleId) -> bool {
        self.hits.get(&rule).is_some_and(|hit| hit.strength == Strength::Fires)
    }

    /// `certainty` is that of the effect itself.
    pub fn test_all(
        &mut self,
        rules: &mut bumpalo::collections::Vec<RuleId>,
        at: usize,
        probe: Option<&Probe>,
        certainty: Truth,
    ) -> Tested<()> {
        if let Some(only) = self.only {
            return if rules.contains(&only) { self.test(only, at, probe, certainty) } else { Ok(()) };
        }
        rules.sort_unstable();
        rules.dedup();
        rules.iter().try_for_each(|rule| self.test(*rule, at, probe, certainty))
    }

    pub fn test(&mut self, id: RuleId, at: usize, probe: Option<&Probe>, certainty: Truth) -> Tested<()> {
        if self.has_fired(id) || !self.is_sought(id) {
            return Ok(());
        }
        let (rule, subject) = (self.bundle.rule(id)?, Subject { at, effect: &self.analysis.effects[at], probe });
        let (evidence, applies) = self.assess(rule, &subject)?;
        let strength = match evidence.min(applies).min(certainty) {
            Truth::Yes => Strength::Fires,
            Truth::Maybe if !subject.effect.in_script => Strength::MayFire,
            _ if rule.prompt.is_some() && applies != Truth::No => Strength::InScope,
            _ => return Ok(()),
        };
        if self.hits.get(&id).is_none_or(|hit| hit.strength < strength) {
            let pattern =
                self.pattern.map(|(_, pattern)| pattern).or((!rule.matcher.has_evidence()).then_some("scope"));
            self.hits.insert(id, Hit { strength, pattern, effect: at, unknown_fact: self.unknown_fact });
        }
        Ok(())
    }

    /// Whether the rule's evidence matches; and whether the effect is in its scope, not excused, and its facts hold.
    pub fn assess(&mut self, rule: &'a Rule, subject: &Subject<'_, 'a>) -> Tested<(Truth, Truth)> {
        (self.pattern, self.unknown_fact) = (None, None);
        let semantic = rule.prompt.is_some();
        let mut applies = self.scope(&rule.matcher, subject)?;
        let evidence = match rule.matcher.has_evidence() {
            _ if applies == Truth::No => Truth::No,
            true => self.evidence(&rule.matcher, subject, Side::Match(rule))?,
            false => (!semantic).into(),
        };
        if applies == Truth::No || (evidence == Truth::No && !semantic) || self.escapes_allow_list(rule, subject) {
            return Ok((Truth::No, Truth::No));
        }
        applies = applies.min(!self.excused(rule, subject)?);
        if applies != Truth::No {
            applies = applies.min(self.when(rule, subject)?);
        }
        Ok((evidence, applies))
    }

    /// A list of allowed programs says nothing of `cd` or `echo`, which are the shell's own.
    fn escapes_allow_list(&self, rule: &Rule, subject: &Subject) -> bool {
        let is_shell_itself = match subject.effect.what {
            What::Run => self.invocation(subject.effect).is_some_and(|invocation| invocation.builtin),
            What::Call => self.action.command.is_some(),
            _ => false,
        };
        is_shell_itself
            && !rule.matcher.has_evidence()
            && rule.unless.iter().any(|unless| !(unless.run.is_empty() && unless.via.is_empty()))
    }

    fn finding(
        &self,
        layer: usize,
        layer_mode: Mode,
        rule_id: RuleId,
        hit: &Hit<'a>,
        doubts: &mut Doubts<'a>,
    ) -> Tested<Finding<'a>> {
        let (rule, settings) = (self.bundle.rule(rule_id)?, self.bundle.settings());
        let (severity, closed) = (Verdict::from(rule.severity), settings.fail_mode == FailMode::Closed);
        let mut doubt = || doubts.entry((hit.effect, hit.unknown_fact)).or_insert_with(|| self.doubt(hit)).clone();
        let (cause, outcome, pattern, rationale) = match hit.strength {
            Strength::Fires => (
                Cause::Structural,
                severity,
                hit.pattern,
                ["structural match: ", hit.pattern.unwrap_or("scope")].concat(),
            ),
            // A judge that fails open must not settle what structure has left in doubt.
            Strength::MayFire if !(rule.prompt.is_some() && closed) => {
                (Cause::Unresolved, rule.when_unresolved(settings), hit.pattern, doubt())
            }
            _ if closed => (Cause::JudgeUnavailable, severity, None, "judge unavailable; failing closed".into()),
            _ => (Cause::JudgeUnavailable, Verdict::Allow, None, "judge unavailable; failing open".into()),
        };
        let mode = if layer_mode == Mode::Observe { layer_mode } else { rule.mode };
        let doubt = (hit.strength == Strength::MayFire && rule.prompt.is_some()).then(doubt);
        let effect = Some(hit.effect);
        Ok(Finding { layer, rule_id, rule, cause, outcome, mode, pattern, effect, rationale, doubt, judged: None })
    }

    /// Why the rule may fire, and how to spell the call so that it can be decided.
    fn doubt(&self, hit: &Hit) -> String {
        let effect = &self.analysis.effects[hit.effect];
        let (why, advice) = match (effect.what, hit.unknown_fact) {
            (What::UnknownCode { why, .. }, _) => (format!("runs {why}"), "write the commands out in the call itself"),
            (_, Some(fact)) if fact != "file.exists" => {
                (format!("depends on {fact}, which is not known"), "name it in the command, with a literal value")
            }
            (What::Write(target, _), _) if matches!(target.extent, Extent::Somewhere) => (
                "unpacks an archive whose files cannot be listed beforehand".into(),
                "unpack it into a new folder, then copy what is needed",
            ),
            (What::Read(target) | What::Write(target, _), _)
                if text::is_known(target.path) && target.is_selection() =>
            {
                (
                    "touches files that are chosen only at run time".into(),
                    "list the files first, then name them in the call",
                )
            }
            (What::Read(target) | What::Write(target, _), _) if !text::is_known(target.path) => (
                "touches a path that is known only at run time".into(),
                "work the path out first, then write it literally",
            ),
            _ => (
                "has an argument or input that is known only at run time".into(),
                "work the value out first, then write it literally",
            ),
        };
        format!("unresolved: `{}` {why}; {advice}", self.quote(effect))
    }

    fn quote(&self, effect: &Effect) -> String {
        const LONGEST_QUOTE: usize = 120;
        // Masked before it is cut, so that no part of a secret is left over.
        let source = crate::secrets::mask(&effect.source[..effect.source.floor_char_boundary(LONGEST_QUOTE * 64)]);
        let line = source.lines().next().unwrap_or(&self.action.tool);
        let quote = &line[..line.floor_char_boundary(LONGEST_QUOTE)];
        [quote, if quote.len() < source.len() { "…" } else { "" }].concat()
    }
}
