//! What the table finds beside an invocation's own arguments: another spelling, a program, variables.

use bumpalo::collections::Vec;

use super::Analyser;
use super::invoke::Run;
use super::variables::{Choice, Key};
use crate::effect::Arg;
use crate::program::{Arguments, Role, is_named};

pub(super) fn position(args: &[Arg], wanted: Arg) -> Option<usize> {
    args.iter().position(|arg| std::ptr::eq(arg.text, wanted.text))
}

impl<'a> Analyser<'a> {
    /// `args` as the command that the innermost `sameAs` names would take them.
    pub(super) fn same_as(&self, arguments: &Arguments<'a>, args: &[Arg<'a>]) -> Option<&'a Arguments<'a>> {
        let mut commands = arguments.commands.iter().enumerate().rev();
        let (depth, other) = commands.find_map(|(depth, command)| Some((depth, command.spec().same_as.as_deref()?)))?;
        let mut words = other.split_ascii_whitespace();
        let program = if depth == 0 { self.programs.find(words.next()?)? } else { arguments.commands[0] };
        let subcommands = arguments.operands.iter().filter(|operand| !operand.names.is_empty()).take(depth);
        let replaced = Vec::from_iter_in(subcommands.filter_map(|operand| position(args, operand.arg)), self.arena);
        let start = replaced.first().copied().unwrap_or(0);
        let mut respelled = Vec::from_iter_in(args[..start].iter().copied().chain(words.map(Arg::new)), self.arena);
        respelled.extend((start..args.len()).filter(|at| !replaced.contains(at)).map(|at| args[at]));
        let respelled = Arguments::parse(self.arena, Some(program), respelled.into_bump_slice());
        // `docker image image push` is no spelling of `docker image push`.
        let is_chain = || respelled.commands.iter().any(|command| command.spec().same_as.is_some());
        (arguments.commands[0].spec().same_as.is_some() || !is_chain()).then(|| &*self.arena.alloc(respelled))
    }

    /// The command that starts at the operand with the role `program`, if the table has that program.
    pub(super) fn listed_program(&self, args: &'a [Arg<'a>], run: &Run<'a>) -> Option<&'a [Arg<'a>]> {
        let program = run.having(Role::Program).next().filter(|name| self.programs.find(name.text).is_some())?;
        Some(match &args[position(args, program)?..] {
            // The dashes end the options of what runs it.
            [name, dashes, rest @ ..] if dashes.text == "--" => self.arena.alloc_slice_copy(&[&[*name], rest].concat()),
            command => command,
        })
    }

    /// What the call has put in the environment under `listed`. Such a variable often holds a list.
    pub(super) fn set_by_call(&mut self, listed: &'a str) -> &'a [Arg<'a>] {
        let mut names = Vec::new_in(self.arena);
        if listed.contains('*') {
            self.spend(self.found.variables.names().count() / 16);
            names.extend(self.found.variables.names().filter(|name| is_named(listed, name)));
            names.sort_unstable();
        } else {
            names.push(listed);
        }
        let mut values = Vec::new_in(self.arena);
        for name in names {
            let value = self.found.variables.get(Key::Variable(name));
            for choice in value.choices {
                if let Choice::Items([item, ..]) = choice
                    && (value.exported || self.context.host.env(name).is_some())
                {
                    values.extend(item.text.split([',', '|', ' ']).filter(|part| !part.is_empty()).map(Arg::new));
                }
            }
        }
        values.into_bump_slice()
    }
}
