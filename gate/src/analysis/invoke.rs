//! Runs a program as the table describes it.

use bumpalo::collections::Vec;

use super::files::{Filter, Touch};
use super::transfer::is_network_url;
use super::variables::Key;
use super::{Analyser, Status};
use crate::effect::{Arg, Invocation, Stream, What};
use crate::host::Skip;
use crate::path;
use crate::program::{Arguments, Reach, Role, Slot, Syntax, Usage};
use crate::text::{self, MARKER_LEN};

/// Arguments and what they are for.
#[derive(Clone, Copy)]
pub(super) struct Use<'a> {
    pub slot: &'a Slot,
    /// One, unless the role takes the rest.
    pub args: &'a [Arg<'a>],
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Option,
    Operand {
        may_be_value: bool,
        after_dashes: bool,
    },
    /// The table's `always`.
    Implicit,
}

/// One invocation of a program that the table knows.
pub(super) struct Run<'a> {
    pub arguments: Arguments<'a>,
    pub usage: Usage<'a>,
    pub uses: &'a [Use<'a>],
    /// How it treats the paths among its operands.
    pub touch: Touch<'a>,
    pub remote: bool,
}

impl<'a> Use<'a> {
    pub fn is_operand(&self) -> bool {
        matches!(self.origin, Origin::Operand { .. })
    }
}

impl<'a> Run<'a> {
    pub fn having(&self, role: Role) -> impl Iterator<Item = Arg<'a>> + use<'a> {
        self.uses.iter().filter(move |used| used.slot.role == role).flat_map(|used| used.args).copied()
    }

    pub fn downloads(&self) -> bool {
        self.having(Role::Host).next().is_some() && !self.remote
    }
}

impl<'a> Analyser<'a> {
    /// Records an invocation, and gives it the effects of `run`.
    pub(super) fn invoked(
        &mut self,
        (program, spelled): (&'a str, &'a str),
        args: &[Arg<'a>],
        arguments: Arguments<'a>,
        builtin: bool,
        run: impl FnOnce(&mut Self) -> Status,
    ) -> Status {
        let (position, first_effect) = (self.found.invocations.len(), self.found.effects.len() as u32);
        let invocation = Invocation {
            argv: self
                .arena
                .alloc_slice_fill_with(args.len() + 1, |at| at.checked_sub(1).map_or(program, |at| args[at].text)),
            spelled,
            arguments,
            same_as: self.same_as(&arguments, args),
            builtin,
            remote: self.scope.remote,
            cwd: if builtin { self.found.start } else { self.cwd() },
            moment: self.found.variables.mark(),
            stdin: self.scope.stdin,
            inputs: &[],
            runs_download: false,
            effects: first_effect..first_effect,
            line: Default::default(),
        };
        self.found.invocations.push(invocation);
        let outer = self.scope.invocation.replace(position as u32);
        self.emit(What::Run);
        let status = run(self);
        self.scope.invocation = outer;
        self.found.invocations[position].effects.end = self.found.effects.len() as u32;
        status
    }

    /// Runs `args` as a program, with no regard to the shell's functions and builtins.
    pub(super) fn execute(&mut self, args: &'a [Arg<'a>]) -> Status {
        let [first, rest @ ..] = args else { return Status::Success };
        let mut program = self.keep(path::file_name(first.text));
        // Package runners name a program with its version: `npx prettier@3`.
        program =
            &program[..program.bytes().position(|byte| byte == b'@').filter(|at| *at > 0).unwrap_or(program.len())];
        if program.len() == MARKER_LEN && !text::is_known(program) {
            return self.unknown_code("a program that is known only at run time", first.text);
        }
        if program.bytes().any(|byte| byte.is_ascii_uppercase()) && self.context.host.ignores_case("/usr/bin") {
            program = self.keep(program.to_ascii_lowercase());
        }
        let command = self.programs.find(program);
        let arguments = Arguments::parse(self.arena, command, rest);
        self.spend(rest.len() / 4);
        self.deeper(|this| {
            this.subshell(|this| {
                let start = this.cwd();
                let run = arguments.commands.last().map(|leaf| {
                    this.prepare(arguments, Usage::of(leaf, arguments.options, arguments.own_operands().len()))
                });
                this.invoked((program, first.text), rest, arguments, false, |this| {
                    let by_path = first.text.len() > program.len() && first.text.contains('/');
                    let installed = || command.is_some() && first.text.starts_with('/') && first.text.contains("bin/");
                    if by_path && is_network_url(first.text) {
                        return this.run_url(first.text);
                    }
                    let followed = by_path && !installed() && this.run_file(args);
                    let printed = followed | run.as_ref().is_some_and(|run| this.perform(program, args, run, start));
                    if this.is_heard() && !printed {
                        let known = this.known_output(program, rest, &arguments);
                        let output = known.unwrap_or_else(|| this.described_output(run.as_ref(), rest));
                        this.print(output);
                    }
                    Status::Unknown
                })
            });
            // Making a folder is taken to work, so that `mkdir x && cd x` leaves no doubt where the shell is.
            if program == "mkdir" { Status::Success } else { Status::Unknown }
        })
    }

    /// Gives each argument its role, and applies those that set the scene: directory, environment and facts.
    fn prepare(&mut self, arguments: Arguments<'a>, usage: Usage<'a>) -> Run<'a> {
        let uses = self.uses(&arguments, &usage);
        let skip = Skip {
            hidden: usage.reach == Reach::Visible,
            ignored: matches!(usage.reach, Reach::Visible | Reach::Unignored),
        };
        let remote = arguments.commands.iter().any(|command| command.spec().remote);
        let mut run = Run { arguments, usage, uses, touch: Touch::PATH, remote };
        for used in uses {
            let arg = used.args[0];
            match &used.slot.role {
                Role::Directory => _ = self.enter(arg),
                Role::Env if !remote => self.set_environment(arg.text),
                Role::Unset => self.found.variables.set_items(Key::Variable(arg.text), &[]),
                Role::Fact(fact) => match fact.strip_prefix("env.") {
                    Some(name) => {
                        self.found.variables.set(Key::Variable(name), arg);
                        self.found.variables.export(name, true);
                    }
                    None => self.found.variables.set(Key::Fact(fact), arg),
                },
                _ => {}
            }
        }
        if run.usage.reach != Reach::Path {
            let texts = |role| Vec::from_iter_in(run.having(role).map(|arg| arg.text), self.arena).into_bump_slice();
            let mut filter =
                Filter { skip, includes: texts(Role::Include), excludes: texts(Role::Exclude), ..Filter::default() };
            self.add_globs(&mut filter, texts(Role::Glob));
            run.touch.tree = Some(filter);
        }
        run
    }

    pub(super) fn set_environment(&mut self, pair: &'a str) {
        if let Some(name) = self.set_pair(pair) {
            self.found.variables.export(name, true);
        }
    }

    fn uses(&mut self, arguments: &Arguments<'a>, usage: &Usage<'a>) -> &'a [Use<'a>] {
        let arena = self.arena;
        let mut uses = Vec::with_capacity_in(2, arena);
        let mut add = |slot: &'a Slot, args: &'a [Arg<'a>], origin| match slot.role {
            Role::Text | Role::Unprinted => {}
            _ => uses.extend(args.chunks(if slot.role.takes_the_rest() { usize::MAX } else { 1 }).map(|args| Use {
                slot,
                args,
                origin,
            })),
        };
        for option in arguments.options.iter().filter(|option| !option.value_is_a_guess) {
            usage.slot_of(option).into_iter().for_each(|slot| add(slot, option.values, Origin::Option));
        }
        let prefixes =
            arguments.commands.last().map(|leaf| &leaf.spec().prefixes).filter(|prefixes| !prefixes.is_empty());
        let mut operands = arguments.own_operands();
        let plain = Origin::Operand { may_be_value: false, after_dashes: false };
        if let Some(prefixes) = prefixes {
            let unprefixed = operands.iter().filter(|operand| {
                let prefixed = prefixes
                    .iter()
                    .find_map(|(prefix, slot)| Some((slot, operand.arg.text.strip_prefix(prefix.as_str())?)));
                prefixed.inspect(|(slot, rest)| add(slot, arena.alloc([Arg::new(rest)]), plain)).is_none()
            });
            operands = Vec::from_iter_in(unprefixed.copied(), arena).into_bump_slice();
        }
        let last_many = usage.operands.iter().rfind(|slot| slot.count == crate::program::Count::Many);
        for (slot, dealt) in usage.deal(operands) {
            let origin = |at: usize| Origin::Operand {
                may_be_value: dealt[at].may_be_value,
                after_dashes: dealt[at].after_dashes,
            };
            match usage.default_operand {
                Some(default) if dealt.is_empty() && last_many.is_some_and(|last| std::ptr::eq(last, slot)) => {
                    // A search with no path reads the pipe that feeds it, if there is one.
                    if matches!(self.scope.stdin, Stream::Inherited)
                        || usage.reach == Reach::Tree
                        || slot.role != Role::Read
                    {
                        add(slot, arena.alloc([Arg::new(default)]), plain);
                    }
                }
                _ if slot.role.takes_the_rest() && !dealt.is_empty() => {
                    add(slot, arena.alloc_slice_fill_iter(dealt.iter().map(|operand| operand.arg)), origin(0));
                }
                _ => dealt
                    .iter()
                    .enumerate()
                    .for_each(|(at, operand)| add(slot, std::slice::from_ref(&operand.arg), origin(at))),
            }
        }
        for (argument, slot) in usage.always.iter().filter(|_| !arguments.has("--help")) {
            let argument = match slot.role {
                Role::Host | Role::Set(_) => self.keep(argument.replace('*', text::Unknown::Any.marker())),
                _ => self.under_home(argument),
            };
            add(slot, arena.alloc([Arg::new(argument)]), Origin::Implicit);
        }
        for (name, slot) in arguments.commands.iter().flat_map(|command| &command.spec().environment) {
            add(slot, self.set_by_call(name), Origin::Implicit);
        }
        uses.into_bump_slice()
    }

    /// Returns whether what it runs has done the printing. `start` is the directory that it was started in.
    fn perform(&mut self, program: &str, args: &'a [Arg<'a>], run: &Run<'a>, start: &'a str) -> bool {
        let syntax = run.arguments.commands[0].syntax();
        for used in run.uses {
            // `tar -C` moves the operands, and not the archive.
            if syntax == Syntax::Tar && used.origin == Origin::Option {
                let args = self.arena.alloc([Arg::new(self.keep(path::join(start, used.args[0].text)))]);
                self.use_path(
                    run,
                    if used.args[0].text == "-" { used } else { self.arena.alloc(Use { args, ..*used }) },
                );
            } else {
                self.use_path(run, used);
            }
        }
        if !self.unpack(run, start) {
            self.transfer(run);
        }
        if let Some(command) = self.listed_program(args, run) {
            self.execute(command);
            return true;
        }
        match program {
            _ if syntax == Syntax::Find => self.find(&args[1..]),
            "fd" | "fdfind" => self.fd(run),
            "xargs" | "parallel" => self.xargs(program, run),
            "git" if self.git(args, run) => {}
            _ => return self.run_code(args, run),
        }
        true
    }
}
