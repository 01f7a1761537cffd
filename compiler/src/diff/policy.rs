//! One side's rules, from a bundle or from sources. Of sources, only what a comparison needs is ever compiled.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use gatec_gate::bundle::{Bundle, BundleError};
use gatec_gate::program::{Program, Programs};
use gatec_gate::rule::{AutomatonId, Matcher, Mode, OperandStep, Rule, RuleId, Settings, WordPattern};
use gatec_gate::tool::Call;
use gatec_gate::{Arena, Context, Decision, Layer, action::Action, decide};
use serde::Serialize;

use super::Error;
use super::part::{self, Part};
use super::proof::Machine;
use crate::diagnostic::Diagnostics;
use crate::load::Loader;
use crate::lower::{self, Commitment};
use crate::source::{Sources, Span};

/// Where a commitment is written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Location {
    pub(super) fn of(span: Span, sources: &Sources) -> Location {
        let at = sources.position(span);
        Location { file: at.file.to_owned(), line: at.line, column: at.column }
    }
}

pub struct Policy {
    content: Content,
    /// The entries of `programs`.
    pub(super) own_programs: BTreeMap<String, Program>,
    /// By id, where it was compiled from another text than the one that people edit.
    pub(super) locations: Option<Vec<(String, Location)>>,
}

enum Content {
    Bundle(Box<[Layer; 1]>),
    Source(Box<Source>),
}

struct Source {
    policy: crate::bundle::Policy,
    programs: Programs,
    records: Vec<OnceLock<Result<Vec<u8>, String>>>,
    /// It grows on all cores while it is locked, so no job of theirs may wait for it. Such jobs need the `whole`.
    part: Mutex<Part>,
    whole: OnceLock<[Layer; 1]>,
    /// Sorted by id.
    commitments: Vec<Commitment>,
    sources: Sources,
}

impl Policy {
    pub(crate) fn from_bundle(bundle: Bundle) -> Result<Policy, Error> {
        let own_programs = bundle.own_programs()?;
        Ok(Policy {
            content: Content::Bundle(Box::new([Layer { bundle, mode: Mode::Enforce }])),
            own_programs,
            locations: None,
        })
    }

    /// Examples are not tried: a change that breaks one is still worth explaining.
    pub(super) fn from_loader(loader: Loader) -> Result<Policy, Diagnostics> {
        let Loader { sources, mut report, documents, askers, .. } = loader;
        let lower::Lowered { policy, mut commitments, .. } = lower::lower(&documents, &askers, &sources, &mut report);
        if report.errors() > 0 {
            return Err(report.finish(&sources));
        }
        let own_programs = policy.programs.clone();
        let records = policy.patterns.sources.iter().map(|_| OnceLock::new()).collect();
        let programs = Programs::new(own_programs.clone());
        commitments.sort_by(|a, b| a.id.cmp(&b.id));
        let (part, whole) = Default::default();
        let source = Source { policy, programs, records, part, whole, commitments, sources };
        Ok(Policy { content: Content::Source(Box::new(source)), own_programs, locations: None })
    }

    /// Compiles all the rules of each, after which calls can be tried in parallel. Each lends its automata to the next.
    pub(super) fn compile_all<'p>(policies: impl Iterator<Item = &'p Policy>) -> Result<(), Error> {
        let mut last = None;
        for policy in policies {
            let Content::Source(source) = &policy.content else { continue };
            if source.whole.get().is_none() {
                source.whole.set(part::build(&source.policy, last)?).ok();
            }
            last = source.whole.get();
        }
        Ok(())
    }

    pub(crate) fn settings(&self) -> &Settings {
        match &self.content {
            Content::Bundle(layer) => layer[0].bundle.settings(),
            Content::Source(source) => &source.policy.settings,
        }
    }

    /// Sorted by id.
    pub(crate) fn rules(&self) -> Result<Vec<&Rule>, Error> {
        match &self.content {
            Content::Bundle(layer) => {
                let bundle = &layer[0].bundle;
                Ok((0..bundle.rule_count()).map(|id| bundle.rule(RuleId(id))).collect::<Result<_, _>>()?)
            }
            Content::Source(source) => Ok(source.policy.rules.iter().collect()),
        }
    }

    pub fn has(&self, id: &str) -> bool {
        self.rules().is_ok_and(|rules| rules.iter().any(|rule| rule.id == id))
    }

    pub(crate) fn programs(&self) -> Result<&Programs, Error> {
        match &self.content {
            Content::Bundle(layer) => Ok(layer[0].bundle.programs()?),
            Content::Source(source) => Ok(&source.programs),
        }
    }

    pub(super) fn is_source(&self) -> bool {
        matches!(self.content, Content::Source(_))
    }

    fn record(&self, id: AutomatonId) -> Result<&[u8], Error> {
        match &self.content {
            Content::Bundle(layer) => Ok(layer[0].bundle.automaton_record(id)?),
            Content::Source(source) => {
                let pattern = &source.policy.patterns.sources[id.0 as usize];
                let build = || pattern.parse().and_then(|expr| pattern.build(&expr)).map_err(|error| error.message);
                let record = source.records[id.0 as usize].get_or_init(build);
                record.as_deref().map_err(|message| Error::Pattern(message.clone()))
            }
        }
    }

    pub(crate) fn machine(&self, id: AutomatonId) -> Result<Machine<'_>, Error> {
        Ok(Machine::new(self.record(id)?).ok_or(BundleError::Damaged("an automaton is malformed"))?)
    }

    /// Equal identities mean equal automata. `by_source` spares building it, and holds only among sources.
    pub(super) fn identity(&self, id: AutomatonId, by_source: bool) -> Result<(u8, Cow<'_, [u8]>), Error> {
        match &self.content {
            Content::Source(source) if by_source => {
                let pattern = &source.policy.patterns.sources[id.0 as usize];
                Ok((pattern.dialect as u8, pattern.text.as_bytes().into()))
            }
            _ => Ok((u8::MAX, self.record(id)?.into())),
        }
    }

    fn commitment(&self, id: &str) -> Option<(&Commitment, &Sources)> {
        let Content::Source(source) = &self.content else { return None };
        let at = source.commitments.binary_search_by(|commitment| commitment.id.as_str().cmp(id)).ok()?;
        Some((&source.commitments[at], &source.sources))
    }

    pub(super) fn location(&self, id: &str) -> Option<Location> {
        if let Some(locations) = &self.locations {
            return locations.iter().find(|(own, _)| own == id).map(|(_, location)| location.clone());
        }
        let location = self.commitment(id).map(|(commitment, sources)| Location::of(commitment.span, sources));
        location.filter(|location| crate::packs::find(&location.file).is_none())
    }

    pub(super) fn examples(&self, id: &str) -> impl Iterator<Item = &Call> {
        self.commitment(id).into_iter().flat_map(|(commitment, _)| &commitment.examples).map(|example| &example.call)
    }

    pub(crate) fn decide<T>(
        &self,
        action: &Action,
        context: &Context,
        read: impl FnOnce(&Decision) -> T,
    ) -> Result<T, Error> {
        let arena = Arena::default();
        match &self.content {
            Content::Bundle(layer) => Ok(read(&decide(&arena, &layer[..], action, context)?)),
            Content::Source(source) if let Some(whole) = source.whole.get() => {
                Ok(read(&decide(&arena, whole, action, context)?))
            }
            Content::Source(source) => {
                let mut part = source.part.lock().unwrap_or_else(PoisonError::into_inner);
                let layer = part.for_call(&source.policy, &source.programs, action, context)?;
                Ok(read(&decide(&arena, layer, action, context)?))
            }
        }
    }
}

/// Gives each automaton of `rule` the id that `renumber` returns.
pub(super) fn renumber<E>(
    rule: &mut Rule,
    renumber: &mut dyn FnMut(AutomatonId) -> Result<AutomatonId, E>,
) -> Result<(), E> {
    let mut ids = Vec::from_iter(
        rule.when.iter_mut().flatten().flat_map(|fact| &mut fact.any_of).map(|glob| &mut glob.automaton),
    );
    let mut matchers = Vec::from_iter([&mut rule.matcher].into_iter().chain(&mut rule.unless));
    while let Some(Matcher { kinds: _, tools, run, commands, paths, hosts, args, content, secrets: _, all, via }) =
        matchers.pop()
    {
        let listed = [commands, hosts, content, via]
            .into_iter()
            .chain(tools)
            .chain(args.iter_mut().map(|field| &mut field.any_of));
        ids.extend(
            listed
                .flatten()
                .chain(paths.iter_mut().map(|glob| &mut glob.pattern))
                .map(|pattern| &mut pattern.automaton),
        );
        for form in run.iter_mut().flat_map(|pattern| &mut pattern.forms) {
            let operands = form
                .operands
                .iter_mut()
                .filter_map(|step| if let OperandStep::Word(word) = step { Some(word) } else { None });
            let options = form.options.iter_mut().flat_map(|test| &mut test.any_of);
            let options = options.flat_map(|option| option.value.iter_mut().chain([&mut option.name]));
            let words = operands.chain(options).chain(&mut form.absent_operands).chain([&mut form.program]);
            ids.extend(words.filter_map(|word| if let WordPattern::Automaton(id) = word { Some(id) } else { None }));
        }
        matchers.extend(all);
    }
    ids.into_iter().try_for_each(|id| renumber(*id).map(|new| *id = new))
}
