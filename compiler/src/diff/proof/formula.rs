//! A commitment as a formula about one effect. This mirrors how the gate combines keys, in `gatec_gate::decide`.
//!
//! The gate's answers have three values. A formula has two: it says that the answer is yes, or that it is at least
//! maybe.

use gatec_gate::action::Kind;

use gatec_gate::rule::{Condition, Matcher, PathGlob, Pattern, Rule};

use super::form::Form;
use super::reader::{Reading, Test};
use super::shapes;
use super::world::{Effect, Layout, World};
use crate::diff::{Error, Policy};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Formula<'a> {
    Is(Literal<'a>),
    All(Vec<Formula<'a>>),
    Any(Vec<Formula<'a>>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Literal<'a> {
    pub slot: Slot<'a>,
    pub atom: Atom<'a>,
    pub holds: bool,
}

/// A part of a call. Nothing is assumed of how two parts relate.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Slot<'a> {
    Tool,
    Invocation,
    /// The invocation as one line.
    Line,
    /// The call's text.
    Raw,
    /// The call's text without the commands that match by themselves.
    RawRest,
    Path,
    /// All below a folder. For a read, that folder does not exist, or its files would be looked at instead.
    Tree {
        read: bool,
    },
    Host,
    /// Those of the same invocation, for an effect that has none itself.
    OtherPaths,
    OtherHosts,
    Via,
    Content,
    Secret,
    Argument(&'a str),
    Fact(&'a str),
    /// The effect is sure to happen.
    Certain,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Atom<'a> {
    /// Some value of the slot passes one of the tests; or, with `every`, it has values and they all do.
    Text {
        tests: Vec<Test<'a>>,
        every: bool,
    },
    Run {
        forms: Vec<Form<'a>>,
        level: Level,
    },
    Builtin,
    Flag,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Level {
    Sure,
    Possible,
}

impl Level {
    fn opposite(self) -> Level {
        if self == Level::Sure { Level::Possible } else { Level::Sure }
    }
}

impl<'a> Formula<'a> {
    pub fn constant(holds: bool) -> Self {
        if holds { Formula::All(Vec::new()) } else { Formula::Any(Vec::new()) }
    }

    pub fn is_false(&self) -> bool {
        matches!(self, Formula::Any(parts) if parts.is_empty())
    }

    fn atom(slot: Slot<'a>, atom: Atom<'a>) -> Self {
        Formula::Is(Literal { slot, atom, holds: true })
    }

    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        Formula::any(parts.into_iter().map(Formula::negated)).negated()
    }

    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut kept = Vec::new();
        for part in parts {
            match part {
                Formula::All(inner) if inner.is_empty() => return Formula::constant(true),
                Formula::Any(inner) => kept.extend(inner),
                other => kept.push(other),
            }
        }
        <[Self; 1]>::try_from(kept).map_or_else(Formula::Any, |[only]| only)
    }

    pub fn negated(self) -> Self {
        match self {
            Formula::Is(literal) => Formula::Is(Literal { holds: !literal.holds, ..literal }),
            Formula::All(parts) => Formula::Any(parts.into_iter().map(Formula::negated).collect()),
            Formula::Any(parts) => Formula::All(parts.into_iter().map(Formula::negated).collect()),
        }
    }
}

type Built<'a> = Result<Formula<'a>, Error>;

fn each<'a, T>(items: &'a [T], build: impl FnMut(&'a T) -> Built<'a>) -> Result<Vec<Formula<'a>>, Error> {
    items.iter().map(build).collect()
}

/// Writes the formulas of one rule in one world.
#[derive(Clone, Copy)]
pub(crate) struct Translator<'a> {
    pub policy: &'a Policy,
    pub rule: &'a Rule,
    pub world: World,
    pub layout: Layout,
    /// The rule is there to catch what another does, so it may also do that through another effect of the call.
    pub covers: bool,
}

impl<'a> Translator<'a> {
    pub fn fires(&self, level: Level) -> Built<'a> {
        let Rule { matcher, prompt, .. } = self.rule;
        let evidence = match matcher.has_evidence() {
            true => self.evidence(matcher, level, false)?,
            false => Formula::constant(prompt.is_none()),
        };
        if evidence.is_false() {
            return Ok(evidence);
        }
        let in_doubt = level == Level::Sure && self.world.partial && self.world.effect.has_path();
        let certain = in_doubt.then(|| Formula::atom(Slot::Certain, Atom::Flag));
        Ok(Formula::all([evidence, self.applies(level)?].into_iter().chain(certain)))
    }

    /// The effect is in scope and not excused, and the facts hold.
    pub fn applies(&self, level: Level) -> Built<'a> {
        let Rule { matcher, unless, when, .. } = self.rule;
        let excused = Formula::any(each(unless, |unless| self.whole(unless, level.opposite(), true))?);
        let facts = each(when, |facts| Ok(Formula::all(each(facts, |fact| self.fact(fact, level))?)))?;
        let facts = if when.is_empty() { Formula::constant(true) } else { Formula::any(facts) };
        let lists_programs =
            !matcher.has_evidence() && unless.iter().any(|unless| !(unless.run.is_empty() && unless.via.is_empty()));
        let is_shell_itself = match self.world.effect {
            Effect::Run if lists_programs => Formula::atom(Slot::Invocation, Atom::Builtin),
            effect => Formula::constant(lists_programs && effect == Effect::Call && self.world.is_shell()),
        };
        Ok(Formula::all([self.scope(matcher, level, false)?, is_shell_itself.negated(), excused.negated(), facts]))
    }

    fn whole(&self, matcher: &'a Matcher, level: Level, excuses: bool) -> Built<'a> {
        let evidence = matcher.has_evidence().then(|| self.evidence(matcher, level, excuses)).transpose()?;
        Ok(Formula::all([self.scope(matcher, level, excuses)?].into_iter().chain(evidence)))
    }

    /// Whether to leave out the patterns that cannot match in this world. That is true to the gate anywhere, but only
    /// here does it help a proof: elsewhere a list would lose a name that an equal glob keeps.
    fn prunes(&self, excuses: bool) -> bool {
        excuses == self.covers
    }

    fn scope(&self, matcher: &'a Matcher, level: Level, excuses: bool) -> Built<'a> {
        if matcher.kinds.as_ref().is_some_and(|kinds| !self.world.is_of_kind(kinds, level)) {
            return Ok(Formula::constant(false));
        }
        let Some(tools) = &matcher.tools else { return Ok(Formula::constant(true)) };
        let fitting = tools.iter().filter(|tool| !self.prunes(excuses) || self.world.may_have_tool(&tool.source));
        self.texts(Slot::Tool, fitting, Reading::Plain, false)
    }

    fn evidence(&self, matcher: &'a Matcher, level: Level, excuses: bool) -> Built<'a> {
        let Matcher { kinds: _, tools: _, run, commands, paths, hosts, args, content, secrets, all, via } = matcher;
        let mut keys = Vec::new();
        if !all.is_empty() {
            keys.push(Formula::all(each(all, |member| self.whole(member, level, excuses))?));
        }
        if !args.is_empty() {
            let field =
                |field: &'a Condition| self.texts(Slot::Argument(&field.name), &field.any_of, Reading::Plain, excuses);
            keys.push(Formula::all(each(args, field)?));
        }
        let mut key = |is_listed: bool, meets_code: bool, build: &dyn Fn() -> Built<'a>| {
            match self.world.effect {
                _ if !is_listed => {}
                Effect::Code { .. } => keys.push(Formula::constant(meets_code && level == Level::Possible)),
                _ => keys.push(build()?),
            }
            Ok::<_, Error>(())
        };
        key(!run.is_empty(), true, &|| self.run(matcher, level, excuses))?;
        key(!commands.is_empty(), true, &|| self.commands(commands, level, excuses))?;
        key(!paths.is_empty(), self.world.effect != Effect::Code { remote: true }, &|| {
            self.paths(paths, level, excuses)
        })?;
        key(!hosts.is_empty(), true, &|| match self.world.effect {
            Effect::Reach => self.texts(Slot::Host, hosts, self.reading(level), false),
            _ => self.texts(
                Slot::OtherHosts,
                hosts.iter().filter(|_| excuses && self.world.effect != Effect::Call),
                self.reading(level),
                true,
            ),
        })?;
        key(!via.is_empty(), true, &|| {
            let programs = self.policy.programs()?;
            let fits = |name: &&Pattern| !self.prunes(excuses) || self.world.may_be_via(&name.source, programs);
            // Only a program that is known has other effects than running.
            let reading = if self.world.effect == Effect::Run { self.reading(level) } else { Reading::Plain };
            self.texts(Slot::Via, via.iter().filter(|_| self.world.is_shell()).filter(fits), reading, false)
        })?;
        key(!content.is_empty() || *secrets, !content.is_empty(), &|| {
            let in_doubt = level == Level::Possible && self.world.partial && self.world.has_invocation();
            let regexes =
                self.texts(Slot::Content, content, if in_doubt { Reading::Sometimes } else { Reading::Plain }, false);
            let found =
                Formula::any([regexes?].into_iter().chain(secrets.then(|| Formula::atom(Slot::Secret, Atom::Flag))));
            Ok(Formula::all([Formula::constant(self.world.has_content()), found]))
        })?;
        Ok(if excuses { Formula::all(keys) } else { Formula::any(keys) })
    }

    fn reading(&self, level: Level) -> Reading {
        match level {
            _ if !self.world.partial => Reading::Plain,
            Level::Sure => Reading::Always,
            Level::Possible => Reading::Sometimes,
        }
    }

    fn test(&self, pattern: &Pattern, reading: Reading) -> Result<Test<'a>, Error> {
        let reading = match reading {
            Reading::Always if pattern.negated => Reading::Sometimes,
            Reading::Sometimes if pattern.negated => Reading::Always,
            reading => reading,
        };
        Ok(Test { machine: self.policy.machine(pattern.automaton)?, anchor: "", reading, negated: pattern.negated })
    }

    fn texts(
        &self,
        slot: Slot<'a>,
        patterns: impl IntoIterator<Item = &'a Pattern>,
        reading: Reading,
        every: bool,
    ) -> Built<'a> {
        let tests = patterns.into_iter().map(|pattern| self.test(pattern, reading));
        Ok(text_atom(slot, tests.collect::<Result<_, _>>()?, every))
    }

    fn run(&self, matcher: &'a Matcher, level: Level, excuses: bool) -> Built<'a> {
        if !self.world.has_invocation() {
            return Ok(Formula::constant(false));
        }
        let forms =
            matcher.run.iter().flat_map(|pattern| &pattern.forms).map(|form| Form::new(form, self.policy, excuses));
        let level = if self.world.partial { level } else { Level::Sure };
        Ok(Formula::atom(Slot::Invocation, Atom::Run { forms: forms.collect::<Result<_, _>>()?, level }))
    }

    fn commands(&self, regexes: &'a [Pattern], level: Level, excuses: bool) -> Built<'a> {
        let on = |slot, reading, is_read: bool| self.texts(slot, regexes.iter().filter(|_| is_read), reading, false);
        let (has_line, is_excusable) = (self.world.has_invocation(), !self.rule.unless.is_empty());
        let has_text = self.world.is_shell() && !excuses;
        Ok(Formula::any([
            on(Slot::Line, Reading::Plain, has_line)?,
            on(Slot::Raw, Reading::Plain, has_text && !is_excusable)?,
            on(Slot::RawRest, Reading::Plain, has_text && (is_excusable || self.covers))?,
            on(Slot::Line, Reading::Begun, has_line && self.world.partial && level == Level::Possible)?,
        ]))
    }

    fn paths(&self, globs: &'a [PathGlob], level: Level, excuses: bool) -> Built<'a> {
        let reading = |glob: &PathGlob| match self.world.effect {
            Effect::Tree { .. } if excuses => Some(Reading::Always),
            Effect::Tree { .. } if !glob.floating => Some(Reading::Sometimes),
            // It does not see into a tree, but it does meet the tree's root.
            Effect::Tree { .. } => {
                (self.covers && !glob.pattern.negated && !names_paths(&self.rule.unless)).then_some(Reading::Within)
            }
            effect => (effect.has_path() || (excuses && effect != Effect::Call)).then(|| self.reading(level)),
        };
        let slot = match self.world.effect {
            Effect::Tree { read } => Slot::Tree { read },
            effect if effect.has_path() => Slot::Path,
            _ => Slot::OtherPaths,
        };
        let among = |only_floating: bool| -> Built<'a> {
            let tests = globs.iter().filter(|glob| glob.floating || !only_floating).filter_map(|glob| {
                let test = self.test(&glob.pattern, reading(glob)?);
                Some(test.map(|test| Test { anchor: self.layout.folder(glob.anchor), ..test }))
            });
            Ok(text_atom(slot, tests.collect::<Result<_, _>>()?, slot == Slot::OtherPaths))
        };
        let is_in_doubt = excuses && level == Level::Sure && self.world.partial && !matches!(slot, Slot::Tree { .. });
        if !is_in_doubt || globs.iter().all(|glob| glob.floating) {
            return among(false);
        }
        // A name that is wholly unknown could be `..`, and lead out of the folder that excuses.
        let stays = text_atom(slot, vec![shapes::CLIMBING.test().inverted()], slot == Slot::OtherPaths);
        Ok(Formula::all([among(false)?, Formula::any([stays, among(true)?])]))
    }

    fn fact(&self, fact: &'a Condition, level: Level) -> Built<'a> {
        let slot = Slot::Fact(&fact.name);
        match (fact.name.as_str(), self.world.effect) {
            ("code.origin", _) => self.texts(slot, &fact.any_of, Reading::Plain, false),
            (name, Effect::Code { .. }) if name != "harness" => Ok(Formula::constant(level == Level::Possible)),
            ("file.exists", effect) if !effect.has_path() => Ok(Formula::constant(false)),
            ("git.pushTarget", _) if self.world.kind != Kind::Shell => Ok(Formula::constant(false)),
            _ => self.texts(slot, &fact.any_of, self.reading(level), false),
        }
    }
}

fn text_atom<'a>(slot: Slot<'a>, tests: Vec<Test<'a>>, every: bool) -> Formula<'a> {
    if tests.is_empty() { Formula::constant(false) } else { Formula::atom(slot, Atom::Text { tests, every }) }
}

fn names_paths(matchers: &[Matcher]) -> bool {
    matchers.iter().any(|matcher| !matcher.paths.is_empty() || names_paths(&matcher.all))
}
