//! Command patterns: from `git push (--force|-f)` to the forms that the gate matches.

mod form;
mod options;
mod parse;
mod read;
#[cfg(test)]
mod tests;
mod word;

use std::ops::Range;

use gatec_gate::program::Programs;
use gatec_gate::rule::RunForm;

use crate::automata::{PatternError, Patterns};
use crate::limits::{MAX_POLICY_RUN_WEIGHT, MAX_RUN_WEIGHT};

/// Compiles the command patterns of one policy.
pub(crate) struct RunCompiler {
    programs: Programs,
    pub weight: usize,
}

impl RunCompiler {
    pub fn new(programs: Programs) -> Self {
        RunCompiler { programs, weight: 0 }
    }

    /// The program and the rest, if the pattern's first operand is one that may stand anywhere, as `dd`'s `of=`.
    pub fn pins_keyed_operand<'s>(&self, source: &'s str) -> Option<(&'s str, &'s str)> {
        let (program, rest) = source.split_once(' ').filter(|(_, rest)| rest.contains('='))?;
        let mut prefixes = self.programs.find(program)?.spec().prefixes.keys();
        prefixes.any(|prefix| rest.starts_with(prefix.as_str())).then_some((program, rest))
    }

    pub fn compile(&mut self, source: &str, patterns: &mut Patterns) -> Result<Vec<RunForm>, PatternError> {
        if self.weight > MAX_POLICY_RUN_WEIGHT {
            let limit = MAX_POLICY_RUN_WEIGHT >> 20;
            let message = format!("with their choices written out, the command patterns take more than {limit} MiB");
            return Err(fault(0..source.len(), message, "use `*` in place of large choices"));
        }
        let forms = read::forms(&parse::pattern(source)?, &self.programs)?;
        self.weight += forms.iter().map(form::Form::weight).sum::<usize>();
        let lowered = forms.iter().map(|form| form.lower(patterns)).collect::<Result<_, PatternError>>();
        lowered.map_err(|error| PatternError { range: 0..source.len(), ..error })
    }
}

fn too_heavy() -> String {
    format!("with its choices written out, the pattern takes more than {} MiB", MAX_RUN_WEIGHT >> 20)
}

fn fault(range: Range<usize>, message: impl Into<String>, hint: impl Into<String>) -> PatternError {
    PatternError { range, message: message.into(), hint: Some(hint.into()) }
}
