//! A command pattern's form with its automata looked up, so that forms of two policies can be compared.

use gatec_gate::program::{Arguments, GivenOption};
use gatec_gate::rule::{OperandStep, OptionPattern, RunForm, WordPattern};

use super::reader::Machine;
use crate::diff::{Error, Policy};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Word<'a> {
    OneOf(&'a [String]),
    Pattern(Machine<'a>),
}

impl Word<'_> {
    pub fn matches(&self, text: &str) -> bool {
        match self {
            Word::OneOf(words) => words.iter().any(|word| word == text),
            Word::Pattern(machine) => machine.automaton.accepts(text),
        }
    }

    /// `aliases` are the other names of a program or a subcommand.
    pub fn matches_name(&self, name: &str, aliases: &[String]) -> bool {
        self.matches(name) || aliases.iter().any(|alias| self.matches(alias))
    }

    pub fn matches_operand(&self, text: &str, aliases: &[String]) -> bool {
        self.matches_name(text, aliases)
            || text.strip_prefix("./").is_some_and(|rest| !rest.is_empty() && self.matches(rest))
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Form<'a> {
    pub program: Word<'a>,
    /// `None` skips any number.
    pub operands: Vec<Option<Word<'a>>>,
    pub absent_operands: Vec<Word<'a>>,
    pub options: Vec<OptionTest<'a>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct OptionTest<'a> {
    /// Names, and values.
    pub any_of: Vec<(Word<'a>, Option<Word<'a>>)>,
    pub absent: bool,
    /// Finding the option helps to let the call through.
    excuses: bool,
}

/// How far some operands have taken a form.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Progress {
    /// A bit for each step that may come next. None once the form has failed.
    steps: u64,
    /// How many of its leading words have been read. `!word` looks only at what follows them.
    named: usize,
}

impl Progress {
    pub fn has_failed(self) -> bool {
        self.steps == 0
    }
}

impl<'a> Form<'a> {
    pub fn new(form: &'a RunForm, policy: &'a Policy, is_unless: bool) -> Result<Self, Error> {
        let word = |word: &'a WordPattern| match word {
            WordPattern::OneOf(words) => Ok(Word::OneOf(words)),
            WordPattern::Automaton(id) => policy.machine(*id).map(Word::Pattern),
        };
        let operands = form.operands.iter().take(gatec_gate::rule::MAX_OPERAND_STEPS).map(|step| match step {
            OperandStep::Word(pattern) => word(pattern).map(Some),
            OperandStep::Skip => Ok(None),
        });
        let option =
            |option: &'a OptionPattern| Ok((word(&option.name)?, option.value.as_ref().map(word).transpose()?));
        let options = form.options.iter().map(|test| {
            let any_of = test.any_of.iter().map(option).collect::<Result<_, Error>>()?;
            Ok(OptionTest { any_of, absent: test.absent, excuses: test.absent != is_unless })
        });
        Ok(Form {
            program: word(&form.program)?,
            operands: operands.collect::<Result<_, _>>()?,
            absent_operands: form.absent_operands.iter().map(word).collect::<Result<_, _>>()?,
            options: options.collect::<Result<_, Error>>()?,
        })
    }

    pub(super) fn operand_words(&self) -> impl Iterator<Item = &Word<'a>> {
        self.operands.iter().flatten().chain(&self.absent_operands)
    }

    pub(super) fn has_absent_tests(&self) -> bool {
        !self.absent_operands.is_empty() || self.options.iter().any(|test| test.absent)
    }

    fn past_skips(&self, steps: u64) -> u64 {
        let skips = (0..self.operands.len()).filter(|at| self.operands[*at].is_none());
        skips.fold(steps, |steps, at| steps | (steps & 1 << at) << 1)
    }

    pub(super) fn start(&self) -> Progress {
        Progress { steps: self.past_skips(1), named: 0 }
    }

    pub(super) fn is_complete(&self, progress: Progress) -> bool {
        progress.steps >> self.operands.len() & 1 == 1
    }

    pub(super) fn read(&self, from: Progress, operand: &str, aliases: &[String]) -> Progress {
        let is_named = self.operands.get(from.named).is_some_and(Option::is_some);
        if !is_named && self.absent_operands.iter().any(|word| word.matches_operand(operand, aliases)) {
            return Progress::default();
        }
        let done = 1 << self.operands.len();
        let open = self.operands.iter().enumerate().filter(|(at, _)| from.steps >> at & 1 == 1);
        let steps = self.past_skips(open.fold(from.steps & done, |steps, (at, step)| match step {
            None => steps | 1 << at,
            Some(word) => steps | u64::from(word.matches_operand(operand, aliases)) << (at + 1),
        }));
        let steps = if steps & done == 0 { steps } else { done };
        Progress { steps, named: if steps == 0 { 0 } else { from.named + usize::from(is_named) } }
    }

    /// Whether one of the options of `arguments` is among those of `test`.
    pub(super) fn finds(&self, test: &OptionTest, arguments: &Arguments) -> bool {
        let is_given = |(name, value): &(Word, Option<Word>), given: &GivenOption| {
            let is_shadowed = |spelling: &str| {
                let leaf = arguments.commands.last().filter(|_| value.is_none() && !self.operands.is_empty());
                given.global && leaf.is_some_and(|leaf| leaf.option(spelling).is_some())
            };
            given.spellings().any(|spelling| name.matches(spelling) && !is_shadowed(spelling))
                && value.is_none_or(|value| given.values.iter().any(|given| value.matches(given.text)))
        };
        let mut given = arguments.options.iter().enumerate();
        given.any(|(at, given)| {
            let is_on = || !given.is_switched_off(&arguments.options[at + 1..], test.excuses);
            test.any_of.iter().any(|option| is_given(option, given) && (option.1.is_some() || is_on()))
        })
    }
}
