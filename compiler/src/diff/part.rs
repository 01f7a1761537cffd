//! A bundle of just those rules that the calls tried so far could meet. It gives the whole policy's findings on them,
//! and spares building a thousand automata to explain one.

use gatec_gate::action::Action;
use gatec_gate::bundle::Bundle;
use gatec_gate::program::{Command, Programs};
use gatec_gate::rule::{Matcher, Mode, Pattern, Rule, WordPattern};
use gatec_gate::{Arena, Context, Decision, Layer, decide, text};
use rayon::prelude::*;

use super::Error;
use super::policy::renumber;
use crate::automata::literals::{Clause, required};
use crate::automata::{Dialect, Patterns, Source};
use crate::bundle::{self, Policy};

/// Up to this many rules are compiled at once.
const FEW_RULES: usize = 64;

#[derive(Default)]
pub(super) struct Part {
    /// By rule.
    included: Vec<bool>,
    /// By automaton.
    literals: Vec<Vec<Clause>>,
    layer: Option<[Layer; 1]>,
}

/// What a call with no unknown shows to the rules.
struct Seen<'a> {
    /// Its text and its invocations.
    commands: Vec<u8>,
    paths: Vec<u8>,
    has_tree: bool,
    programs: Vec<String>,
    literals: &'a [Vec<Clause>],
}

impl Part {
    pub fn for_call(
        &mut self,
        policy: &Policy,
        programs: &Programs,
        action: &Action,
        context: &Context,
    ) -> Result<&[Layer], Error> {
        if self.layer.is_none() {
            self.included = vec![policy.rules.len() <= FEW_RULES; policy.rules.len()];
            self.compile(policy)?;
        }
        if self.included.contains(&false) {
            if self.literals.is_empty() {
                let of = |source: &Source| source.parse().map(|expr| required(&expr)).unwrap_or_default();
                let is_filtered = |source: &Source| matches!(source.dialect, Dialect::Regex | Dialect::PathGlob);
                self.literals = policy
                    .patterns
                    .sources
                    .par_iter()
                    .map(|source| if is_filtered(source) { of(source) } else { Vec::new() })
                    .collect();
            }
            let arena = Arena::default();
            let layer = self.layer.as_ref().map_or(&[][..], |layer| layer);
            let seen = Seen::of(&decide(&arena, layer, action, context)?, action, programs, &self.literals);
            let mut has_grown = false;
            for (rule, included) in policy.rules.iter().zip(&mut self.included).filter(|(_, included)| !**included) {
                *included = seen.as_ref().is_none_or(|seen| rule.prompt.is_some() || seen.may_meet(&rule.matcher));
                has_grown |= *included;
            }
            if has_grown {
                self.compile(policy)?;
            }
        }
        Ok(self.layer.as_ref().map_or(&[], |layer| layer))
    }

    fn compile(&mut self, whole: &Policy) -> Result<(), Error> {
        let mut patterns = Patterns::default();
        let included = whole.rules.iter().zip(&self.included).filter(|(_, included)| **included);
        let mut rules: Vec<Rule> = included.map(|(rule, _)| rule.clone()).collect();
        for rule in &mut rules {
            let mut add = |id: gatec_gate::rule::AutomatonId| {
                let Source { dialect, text } = &whole.patterns.sources[id.0 as usize];
                patterns.add(*dialect, text).map_err(|error| Error::Pattern(error.message))
            };
            renumber(rule, &mut add)?;
        }
        let part = Policy { settings: whole.settings.clone(), rules, programs: whole.programs.clone(), patterns };
        self.layer = Some(build(&part, self.layer.as_ref())?);
        Ok(())
    }
}

/// Takes the automata that `known` has from there.
pub(super) fn build(policy: &Policy, known: Option<&[Layer; 1]>) -> Result<[Layer; 1], Error> {
    let bytes = known
        .map_or_else(|| bundle::write(policy), |[layer]| bundle::rewrite(policy, &layer.bundle))
        .map_err(|errors| Error::Pattern(errors.into_iter().take(1).map(|(_, error)| error.message).collect()))?;
    Ok([Layer { bundle: Bundle::from_bytes(bytes)?, mode: Mode::Enforce }])
}

impl<'a> Seen<'a> {
    /// `None` for a call that any rule may meet.
    fn of(decision: &Decision, action: &Action, table: &Programs, literals: &'a [Vec<Clause>]) -> Option<Seen<'a>> {
        let mut seen =
            Seen { commands: Vec::new(), paths: Vec::new(), has_tree: false, programs: Vec::new(), literals };
        seen.commands.extend(action.command.iter().flat_map(|command| command.bytes()));
        for argv in decision.invocations() {
            let line = Some(argv.join(" ")).filter(|line| text::is_known(line))?;
            seen.commands.extend(line.bytes().chain([b'\n']));
            seen.programs.extend(table.find(argv[0]).map_or(&[argv[0].to_owned()][..], Command::names).to_vec());
        }
        let unknown = text::display(text::Unknown::Any.marker());
        for effect in decision.effects().filter(|effect| !matches!(effect.kind, "run" | "net")) {
            if effect.kind == "unknown" || effect.target.contains(&*unknown) {
                return None;
            }
            seen.paths.extend(effect.target.bytes().chain([b'\n']));
            seen.has_tree |= effect.below.is_some();
        }
        // A file tool's path is also matched as it is given.
        seen.paths
            .extend(action.files.iter().flat_map(|file| format!("/{}\n", file.path.replace('\\', "/")).into_bytes()));
        Some(seen)
    }

    fn may_meet(&self, matcher: &Matcher) -> bool {
        let Matcher { kinds: _, tools: _, run, commands, paths, hosts, args, content, secrets, all, via } = matcher;
        let is_run = |program: &WordPattern| match program {
            WordPattern::OneOf(names) => names.iter().any(|name| self.programs.contains(name)),
            WordPattern::Automaton(_) => true,
        };
        !(matcher.has_evidence() && hosts.is_empty() && args.is_empty() && content.is_empty() && via.is_empty())
            || *secrets
            || run.iter().flat_map(|pattern| &pattern.forms).any(|form| is_run(&form.program))
            || commands.iter().any(|regex| self.has_literals(regex, &self.commands))
            || paths.iter().any(|glob| self.has_tree || self.has_literals(&glob.pattern, &self.paths))
            || (!all.is_empty() && all.iter().all(|member| self.may_meet(member)))
    }

    fn has_literals(&self, pattern: &Pattern, text: &[u8]) -> bool {
        let holds = |run: &Vec<crate::automata::shape::ByteSet>| {
            let is_at = |window: &[u8]| {
                let mut pairs = run.iter().zip(window);
                pairs.all(|(set, byte)| {
                    set.contains(byte.to_ascii_lowercase()) || set.contains(byte.to_ascii_uppercase())
                })
            };
            run.is_empty() || text.windows(run.len()).any(is_at)
        };
        pattern.negated || self.literals[pattern.automaton.0 as usize].iter().all(|clause| clause.iter().any(holds))
    }
}
