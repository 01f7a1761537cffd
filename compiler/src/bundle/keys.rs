//! Decides what each rule is indexed under: keys of which a call must have one for the rule to fire.

use gatec_gate::bundle::Field;
use gatec_gate::bundle::layout::RunKey;
use gatec_gate::rule::{AutomatonId, Matcher, OperandStep, Pattern, Rule, RunForm, WordPattern};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// Each at its own number.
pub const FIELDS: [Field; 7] =
    [Field::Always, Field::Run, Field::Commands, Field::Content, Field::Paths, Field::Hosts, Field::Tools];

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Key {
    pub field: u32,
    /// An automaton; or for [`Field::Run`], the hash of a program and perhaps its first operand.
    pub value: u32,
}

#[derive(Clone, Copy)]
enum Clue<'a> {
    Always,
    Run(&'a RunForm),
    Pattern(Field, AutomatonId),
}

pub fn of(rule: &Rule) -> Vec<Key> {
    let mut keys = Vec::new();
    let mut add = |field: Field, value| keys.push(Key { field: field as u32, value });
    for clue in clues(&rule.matcher).into_iter().chain(rule.prompt.as_ref().map(|_| Clue::Always)) {
        match clue {
            Clue::Always => add(Field::Always, 0),
            Clue::Pattern(field, automaton) => add(field, automaton.0),
            Clue::Run(form) => run_hashes(form).for_each(|hash| add(Field::Run, hash)),
        }
    }
    keys
}

fn run_hashes(form: &RunForm) -> impl Iterator<Item = u32> {
    let programs = if let WordPattern::OneOf(programs) = &form.program { &programs[..] } else { &[] };
    let mut keys = vec![RunKey::Every];
    match form.operands.first() {
        Some(OperandStep::Word(WordPattern::OneOf(words))) => {
            keys.extend(words.iter().map(|word| RunKey::Operand(word)))
        }
        _ => keys.push(RunKey::AnyOperand),
    }
    keys.into_iter().flat_map(move |key| programs.iter().map(move |program| key.hash(program)))
}

fn clues(matcher: &Matcher) -> Vec<Clue<'_>> {
    let by = |field| {
        move |pattern: &Pattern| if pattern.negated { Clue::Always } else { Clue::Pattern(field, pattern.automaton) }
    };
    let mut found = Vec::new();
    found.extend(matcher.run.iter().flat_map(|pattern| &pattern.forms).map(|form| match form.program {
        WordPattern::OneOf(_) => Clue::Run(form),
        WordPattern::Automaton(_) => Clue::Always,
    }));
    found.extend(matcher.commands.iter().map(by(Field::Commands)));
    found.extend(matcher.content.iter().map(by(Field::Content)));
    found.extend(matcher.paths.iter().map(|glob| &glob.pattern).map(by(Field::Paths)));
    found.extend(matcher.hosts.iter().map(by(Field::Hosts)));
    found.extend(matcher.secrets.then_some(Clue::Always));
    found.extend(matcher.all.iter().map(clues).min_by_key(|clues| cost(clues)).unwrap_or_default());
    if !matcher.has_evidence() || !matcher.args.is_empty() || !matcher.via.is_empty() {
        match &matcher.tools {
            Some(tools) => found.extend(tools.iter().map(by(Field::Tools))),
            None => found.push(Clue::Always),
        }
    }
    found
}

/// How often these clues are expected to bring up a rule that then does not fire.
fn cost(clues: &[Clue]) -> Option<u8> {
    let cost = |clue: &Clue| match clue {
        Clue::Run(form) if !form.operands.is_empty() => 0,
        Clue::Pattern(Field::Commands, _) => 1,
        Clue::Run(_) => 2,
        Clue::Pattern(Field::Paths | Field::Hosts, _) => 3,
        Clue::Pattern(Field::Content, _) => 4,
        Clue::Pattern(..) => 5,
        Clue::Always => 6,
    };
    clues.iter().map(cost).max()
}
