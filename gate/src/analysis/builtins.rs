//! The shell's builtins.

use super::variables::Key;
use super::{Analyser, Status};
use crate::effect::{Arg, Stream};
use crate::facts::invocation::UNKNOWN_ENVIRONMENT;
use crate::program::Arguments;
use crate::text::{self, Unknown};

const ON: &[Arg] = &[Arg::new("on")];

/// `kill` is left out: it acts on the world, so it counts as a program.
pub fn is_builtin(name: &str) -> bool {
    matches!(
        name,
        "echo"
            | "cd"
            | "["
            | "test"
            | "printf"
            | "true"
            | "false"
            | ":"
            | "pwd"
            | "read"
            | "mapfile"
            | "readarray"
            | "export"
            | "declare"
            | "typeset"
            | "local"
            | "readonly"
            | "unset"
            | "set"
            | "shift"
            | "shopt"
            | "let"
            | "getopts"
            | "exit"
            | "return"
            | "break"
            | "continue"
            | "eval"
            | "source"
            | "."
            | "exec"
            | "command"
            | "builtin"
            | "trap"
            | "alias"
            | "unalias"
            | "pushd"
            | "popd"
            | "dirs"
            | "type"
            | "hash"
            | "umask"
            | "ulimit"
            | "wait"
            | "jobs"
            | "fg"
            | "bg"
            | "disown"
            | "times"
    )
}

/// The leading options and the rest, for builtins whose options take no value.
fn split_options<'a>(args: &'a [Arg<'a>]) -> (&'a [Arg<'a>], &'a [Arg<'a>]) {
    let count = args.iter().take_while(|arg| arg.text.len() > 1 && arg.text.starts_with('-')).count();
    args.split_at(args[..count].iter().position(|arg| arg.text == "--").map_or(count, |dashes| dashes + 1))
}

impl<'a> Analyser<'a> {
    /// `None` if `args` name no builtin. The last `declared` of them are assignments that have been made.
    pub(super) fn builtin(&mut self, args: &'a [Arg<'a>], declared: usize) -> Option<Status> {
        let (name, rest) = (args.first().filter(|first| is_builtin(first.text))?.text, &args[1..]);
        let arguments = Arguments::parse(self.arena, None, rest);
        Some(self.invoked((name, name), rest, arguments, true, |this| {
            if matches!(name, "echo" | "pwd" | "type") && this.is_heard() {
                let output = this.known_output(name, rest, &arguments);
                this.print(output.unwrap_or(Stream::UNKNOWN));
            }
            this.act(name, rest, declared)
        }))
    }

    fn act(&mut self, name: &'a str, args: &'a [Arg<'a>], declared: usize) -> Status {
        let (options, operands) = split_options(args);
        let has = |letter| options.iter().any(|option| option.text.contains(letter));
        match name {
            "echo" | "true" | ":" | "pwd" => {}
            "printf" => self.printf_builtin(args),
            "test" | "[" if self.scope.in_script => {
                return super::conditions::test(&args[..args.len().saturating_sub(usize::from(name == "["))]);
            }
            "cd" => return self.change_directory(operands.first().copied()),
            "pushd" | "popd" => return self.directory_stack(name, operands.first().copied()),
            "read" => self.read(args),
            "mapfile" | "readarray" => self.mapfile(args),
            "export" | "declare" | "typeset" | "local" | "readonly" if !has('f') => {
                let (made, local) =
                    (operands.len().saturating_sub(declared), !(has('g') || matches!(name, "export" | "readonly")));
                for (at, operand) in operands.iter().enumerate() {
                    let variable = operand.text.split('=').next().unwrap_or_default();
                    if at < made {
                        if local && self.calls.in_function() {
                            // If it is local to this function already, it keeps its value.
                            let is_repeat = self.calls.locals.iter().rev().take(64).any(|(name, _)| *name == variable);
                            let kept = if is_repeat {
                                self.found.variables.peek(Key::Variable(variable)).choices
                            } else {
                                &[]
                            };
                            self.localise(variable);
                            self.found.variables.set_choices(
                                Key::Variable(variable),
                                kept.iter().copied().chain([super::Choice::Items(&[])]),
                            );
                        }
                        self.set_pair(operand.text);
                    }
                    if name != "export" && (has('l') || has('u') || has('n')) {
                        self.calls.untracked.insert(variable);
                    }
                    if (name == "export" || has('x')) && !text::is_known(variable) {
                        self.switch(UNKNOWN_ENVIRONMENT, true);
                    } else if name == "export" || has('x') {
                        // A parent's variable that was not exported is not this shell's to export.
                        if self.stored(variable).is_none() {
                            self.found.variables.set_choices(Key::Variable(variable), [super::Choice::Inherited]);
                        }
                        self.found.variables.export(variable, !(name == "export" && has('n')));
                    }
                }
            }
            "unset" => {
                for operand in operands {
                    if let Some((name, index)) = operand.text.strip_suffix(']').and_then(|text| text.split_once('[')) {
                        self.unset_element(name, index);
                        continue;
                    }
                    self.found.variables.set_items(
                        if has('f') { Key::Function(operand.text) } else { Key::Variable(operand.text) },
                        &[],
                    );
                }
            }
            "set" => self.set(args),
            "shopt" if has('s') || has('u') => operands.iter().for_each(|option| self.switch(option.text, has('s'))),
            "shift" => {
                let all = self.state(Key::Positional).unwrap_or_default();
                let count = operands.first().map_or(Some(1), |count| count.text.parse().ok());
                let fixed = all.iter().position(|arg| arg.many).unwrap_or(usize::MAX);
                let rest =
                    count.map_or(&[Arg::ANYTHING][..], |count: usize| all.get(count.min(fixed)..).unwrap_or(all));
                self.found.variables.set_items(Key::Positional, rest);
            }
            "let" => args.iter().for_each(|expression| self.assign_numbers(expression.text)),
            "getopts" => {
                let names = operands.get(1).map(|name| name.text).into_iter().chain(["OPTARG"]);
                names.for_each(|name| self.found.variables.set(Key::Variable(name), Arg::ANYTHING));
            }
            "alias" => {
                for (alias, code) in operands.iter().filter_map(|operand| operand.text.split_once('=')) {
                    self.found.variables.set(Key::Alias(alias), Arg::new(code));
                }
            }
            "exit" => return Status::Leaves,
            "return" | "break" | "continue" => {
                self.jumps.push(self.found.variables.mark());
                if name == "return" || !operands.is_empty() {
                    self.calls.far_jumps.push(self.found.variables.mark());
                }
                return Status::Leaves;
            }
            "eval" => {
                let code =
                    self.join_words(if options.last().is_some_and(|last| last.text == "--") { operands } else { args });
                return self.evaluate(code);
            }
            "trap" if operands.len() > 1 && operands[0].text != "-" => self.trap(operands[0].text),
            "source" | "." => return self.source(operands),
            "command" if has('v') || has('V') => {
                let output = self.known_output(name, args, &Arguments::parse(self.arena, None, operands));
                self.print(output.unwrap_or(Stream::UNKNOWN));
                return Status::Unknown;
            }
            "command" | "builtin" => {
                return self.deeper(|this| this.builtin(operands, 0).unwrap_or_else(|| this.execute(operands)));
            }
            "exec" => return self.execute(operands.get(usize::from(has('a'))..).unwrap_or_default()),
            "dirs" | "jobs" | "umask" | "ulimit" | "times" => self.print_unknown(),
            _ => return Status::Unknown,
        }
        if matches!(name, "read" | "getopts" | "let") { Status::Unknown } else { Status::Success }
    }

    fn printf_builtin(&mut self, args: &'a [Arg<'a>]) {
        match args {
            [option, name, rest @ ..] if option.text == "-v" => {
                self.lose_track_of_element(name.text);
                let printed = self.printf(rest);
                let value = self.spelled_out(printed).unwrap_or(Unknown::Any.marker());
                self.found.variables.set(Key::Variable(name.text), Arg::new(value));
            }
            _ if self.is_heard() => {
                let printed = self.printf(args);
                self.print(printed);
            }
            _ => {}
        }
    }

    fn switch(&mut self, option: &'a str, on: bool) {
        self.found.variables.set_items(Key::Option(option), if on { ON } else { &[] });
    }

    fn set(&mut self, mut args: &'a [Arg<'a>]) {
        while let Some(arg) = args.first() {
            let (on, Some(letters)) = (arg.text.starts_with('-'), arg.text.strip_prefix(['-', '+'])) else { break };
            args = &args[1..];
            if letters == "-" {
                return self.found.variables.set_items(Key::Positional, args);
            }
            for letter in letters.chars() {
                match letter {
                    'e' => self.switch("errexit", on),
                    'f' => self.switch("noglob", on),
                    'a' => self.switch("allexport", on),
                    'o' => args.split_off_first().into_iter().for_each(|option| self.switch(option.text, on)),
                    _ => {}
                }
            }
        }
        if !args.is_empty() {
            self.found.variables.set_items(Key::Positional, args);
        }
    }

    pub(super) fn enter(&mut self, folder: Arg<'a>) -> &'a str {
        // Each relative path repeats the working directory, so an endless one would cost without end.
        let longest = if self.is_coarse() { 128 } else { 4096 };
        let path =
            Some(self.absolute(folder.text)).filter(|path| path.len() <= longest).unwrap_or(Unknown::Any.marker());
        self.found.variables.set(Key::Directory, Arg::new(path));
        path
    }

    fn change_directory(&mut self, folder: Option<Arg<'a>>) -> Status {
        let old = self.cwd();
        let folder = match folder {
            None => Arg::new(self.home()),
            Some(folder) if folder.text == "-" => self.variable("OLDPWD").first().copied().unwrap_or(Arg::ANYTHING),
            Some(folder) => folder,
        };
        let new = self.enter(folder);
        self.found.variables.set(Key::Variable("OLDPWD"), Arg::new(old));
        // With no disk to go by, as in an example, a folder is taken to be there.
        let missing = text::is_known(new) && !self.scope.remote && !self.is_directory(new) && !self.overlay.has(new);
        if missing && self.context.host.kind(self.found.start).is_some() { Status::Doubtful } else { Status::Success }
    }

    fn directory_stack(&mut self, name: &str, folder: Option<Arg<'a>>) -> Status {
        let (stack, here) = (self.state(Key::DirectoryStack).unwrap_or_default(), [Arg::new(self.cwd())]);
        let (folder, kept): (_, [&[Arg]; 2]) = match (name, folder, stack) {
            (_, Some(folder), _) if folder.text.starts_with('+') => (Arg::ANYTHING, [&[], &[Arg::ANYTHING]]),
            ("pushd", Some(folder), _) => (folder, [&here, stack]),
            (_, _, [top, ..]) if top.many => (*top, [&[], stack]),
            ("pushd", None, [top, rest @ ..]) => (*top, [&here, rest]),
            (_, _, [top, rest @ ..]) => (*top, [&[], rest]),
            _ => return Status::Unknown,
        };
        self.spend(stack.len());
        self.found.variables.set_items(Key::DirectoryStack, self.arena.alloc_slice_copy(&kept.concat()));
        self.change_directory(Some(folder))
    }
}
