//! Command patterns on one invocation.

use super::scan::Tested;
use crate::bundle::Bundle;
use crate::effect::Invocation;
use crate::program::{Arguments, GivenOption, Operand};
use crate::rule::{OperandStep, OptionPattern, RunForm, RunPattern, WordPattern};
use crate::text::{self, Truth};

/// How to read a word that follows an option which the table does not list.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    Either,
    Operand,
    Value,
}

/// With `certainly`, a match that depends on how an unlisted option is read is only `Maybe`.
pub(super) fn matches(bundle: &Bundle, pattern: &RunPattern, invocation: &Invocation, certainly: bool) -> Tested {
    Truth::any(invocation.spellings(), |arguments| matches_as(bundle, pattern, invocation, arguments, certainly))
}

fn matches_as(
    bundle: &Bundle,
    pattern: &RunPattern,
    invocation: &Invocation,
    arguments: &Arguments,
    certainly: bool,
) -> Tested {
    let under = |reading| {
        Truth::any(&pattern.forms, |form| Test { bundle, form, arguments, reading, certainly }.run(invocation))
    };
    let some_reading = under(Reading::Either)?;
    let ambiguous =
        certainly && arguments.operands.iter().any(|operand| operand.may_be_value || operand.is_passed_option());
    if some_reading == Truth::Yes && ambiguous {
        return Ok(Truth::all([Reading::Operand, Reading::Value], under)?.max(Truth::Maybe));
    }
    Ok(some_reading)
}

struct Test<'t> {
    bundle: &'t Bundle,
    form: &'t RunForm,
    arguments: &'t Arguments<'t>,
    reading: Reading,
    certainly: bool,
}

impl Test<'_> {
    fn run(&self, invocation: &Invocation) -> Tested {
        let RunForm { program, operands, absent_operands, options } = self.form;
        if invocation.builtin && matches!(program, WordPattern::Automaton(_)) {
            return Ok(Truth::No);
        }
        let mut truth = Truth::any(invocation.names_in(self.arguments), |name| self.word(program, name))?;
        if truth != Truth::No {
            truth = truth.min(self.operands()?);
        }
        if truth == Truth::No {
            return Ok(truth);
        }
        let named = operands.iter().take_while(|step| matches!(step, OperandStep::Word(_))).count();
        let absent = Truth::all(absent_operands, |word| -> Tested {
            let further = self.arguments.operands.iter().filter(|operand| !self.is_value(operand)).skip(named);
            Truth::any(further, |operand| {
                Ok(self.operand(word, operand)?.min(if operand.arg.many { Truth::Maybe } else { Truth::Yes }))
            })
            .map(|present| !present)
        })?;
        let options = Truth::all(options, |test| {
            Truth::any(&test.any_of, |option| self.option(option, test.absent != self.certainly))
                .map(|present| if test.absent { !present } else { present })
        })?;
        Ok(truth.min(absent).min(options))
    }

    fn is_value(&self, operand: &Operand) -> bool {
        operand.may_be_value && self.reading == Reading::Value
    }

    fn word(&self, pattern: &WordPattern, text: &str) -> Tested {
        match pattern {
            WordPattern::OneOf(words) => Truth::any(words, |word| Ok(text::equals(text, word))),
            WordPattern::Automaton(id) => Ok(self.bundle.automaton(*id)?.test(text)),
        }
    }

    fn operand(&self, pattern: &WordPattern, operand: &Operand) -> Tested {
        let names = operand.names.iter().map(String::as_str);
        let plain = operand.arg.text.strip_prefix("./").filter(|rest| !rest.is_empty());
        Truth::any([operand.arg.text].into_iter().chain(plain).chain(names), |name| self.word(pattern, name))
    }

    /// Runs the steps as an automaton whose states are bits: one set for what is certain, one for what may be.
    fn operands(&self) -> Tested {
        let steps = &self.form.operands[..self.form.operands.len().min(crate::rule::MAX_OPERAND_STEPS)];
        let past_skips = |states: u64| {
            (0..steps.len()).fold(states, |states, at| {
                if steps[at] == OperandStep::Skip { states | (states & 1 << at) << 1 } else { states }
            })
        };
        let done = 1 << steps.len();
        let (mut sure, mut possible) = (past_skips(1), past_skips(1));
        let mut follows_passed_option = false;
        for operand in self.arguments.operands.iter().filter(|operand| !self.is_value(operand)) {
            let may_be_passed = std::mem::replace(&mut follows_passed_option, operand.is_passed_option());
            if sure & done != 0 || possible == 0 {
                break;
            }
            let (mut next_sure, mut next_possible) = (0, possible & done);
            if operand.is_passed_option()
                || ((operand.may_be_value || may_be_passed) && self.reading == Reading::Either)
            {
                (next_sure, next_possible) = (sure, possible);
            } else if operand.may_be_option || operand.arg.many {
                next_possible = possible;
            }
            for (at, step) in steps.iter().enumerate() {
                // A word that stands for many can go through several steps.
                let reached = if operand.arg.many { past_skips(possible | next_possible) } else { possible };
                let (truth, next) = match step {
                    _ if reached & 1 << at == 0 => continue,
                    OperandStep::Skip => (Truth::Yes, 1 << at),
                    OperandStep::Word(word) => (self.operand(word, operand)?, 2 << at),
                };
                next_possible |= if truth != Truth::No { next } else { 0 };
                next_sure |= if truth == Truth::Yes && sure & 1 << at != 0 { next } else { 0 };
            }
            (sure, possible) = (past_skips(next_sure), past_skips(next_possible));
        }
        Ok(if sure & done != 0 { Truth::Yes } else { Truth::Maybe.min((possible & done != 0).into()) })
    }

    /// With `excuses`, finding the option helps to let the call through.
    fn option(&self, pattern: &OptionPattern, excuses: bool) -> Tested {
        let options = self.arguments.options;
        let given = Truth::any(options.iter().enumerate(), |(at, option)| -> Tested {
            let given = self.given(pattern, option)?;
            let off =
                given != Truth::No && pattern.value.is_none() && option.is_switched_off(&options[at + 1..], excuses);
            Ok(if off { Truth::No } else { given })
        })?;
        let given = if given == Truth::No { self.passed(pattern)? } else { given };
        if given != Truth::No {
            return Ok(given);
        }
        let unknown = self.arguments.operands.iter().filter(|operand| operand.may_be_option);
        Ok(Truth::any(unknown, |operand| self.word(&pattern.name, operand.arg.text))?.min(Truth::Maybe))
    }

    /// Finds an option among the operands: `--` itself, or one that is passed on to a script or an inner command.
    /// One that the program lists is its own, unless the pattern names that script or command.
    fn passed(&self, pattern: &OptionPattern) -> Tested {
        let Arguments { commands, operands, own, .. } = *self.arguments;
        if matches!(&pattern.name, WordPattern::OneOf(names) if names == &["--"]) {
            return Ok(operands.iter().any(|operand| operand.after_dashes).into());
        }
        let is_own = |name: &str| {
            self.form.operands.len() <= own && commands.iter().any(|command| command.option(name).is_some())
        };
        Truth::any(operands.iter().enumerate().filter(|(_, operand)| operand.is_passed_option()), |(at, operand)| {
            let word = operand.arg.text;
            let next = operands.get(at + 1).filter(|next| !next.is_passed_option()).map(|next| next.arg.text);
            let (whole, value) = word.split_once('=').map_or((word, next), |(name, value)| (name, Some(value)));
            let letters = whole[1..].chars().take_while(char::is_ascii_alphanumeric).map(|letter| format!("-{letter}"));
            let named = Truth::any(letters.chain([whole.to_owned()]).filter(|name| !is_own(name)), |name| {
                self.word(&pattern.name, &name)
            })?;
            match &pattern.value {
                Some(wanted) if named != Truth::No => {
                    Ok(named.min(Truth::any(value, |value| self.word(wanted, value))?))
                }
                _ => Ok(named),
            }
        })
    }

    fn given(&self, pattern: &OptionPattern, option: &GivenOption) -> Tested {
        // In `git branch -C`, the `-C` is the subcommand's own, and not that of `git -C dir branch`.
        let shadowed = |spelling: &&str| {
            let of_subcommand = pattern.value.is_none() && !self.form.operands.is_empty();
            option.global
                && of_subcommand
                && self.arguments.commands.last().is_some_and(|leaf| leaf.option(spelling).is_some())
        };
        let named = Truth::any(option.spellings().filter(|spelling| !shadowed(spelling)), |spelling| {
            self.word(&pattern.name, spelling)
        })?;
        match &pattern.value {
            Some(_) if option.value_is_a_guess && self.reading == Reading::Operand => Ok(Truth::No),
            Some(value) if named != Truth::No => {
                Ok(named.min(Truth::any(option.values, |given| self.word(value, given.text))?))
            }
            _ => Ok(named),
        }
    }
}
