//! What a program is given to run or act on: commands, code and input.

use bumpalo::collections::Vec;

use super::indirect::position;
use super::invoke::{Origin, Run, Use};
use super::transfer::is_network_url;
use super::{Analyser, Status};
use crate::effect::{Arg, Stream};
use crate::path;
use crate::program::{Command, Language, Programs, Role};
use crate::text::{self, Unknown};

impl<'a> Analyser<'a> {
    /// Follows the commands, code and input of a run. Returns whether a command or shell code was among them.
    pub(super) fn run_code(&mut self, args: &'a [Arg<'a>], run: &Run<'a>) -> bool {
        self.entry_point(args, run);
        let argv = Vec::from_iter_in(run.having(Role::Argument), self.arena).into_bump_slice();
        let (mut inputs, mut fed, mut ran) = (Vec::new_in(self.arena), false, false);
        for used in run.uses {
            let arg = used.args[0];
            match used.slot.role {
                Role::Command | Role::ShellWords | Role::Shell | Role::Script => {
                    self.inner(run, |this| this.run_shell_role(run, used, argv));
                    ran = true;
                }
                Role::Code(language) => self.inline_code(language, arg.text, argv),
                Role::CodeFile(_) | Role::InputFile | Role::PatchFile if arg.text == "-" => continue,
                Role::CodeFile(_) if is_network_url(arg.text) => _ = self.run_url(arg.text),
                Role::CodeFile(language) => {
                    let content = self.content_of(arg);
                    if let Some(code) = self.spelled_out(content).filter(|code| *code != Unknown::Any.marker()) {
                        self.written_code(language, code, argv);
                    }
                }
                // mongosh takes its first operand for a script if it is named like one.
                Role::Connection if arg.text.ends_with(".js") => inputs.push(self.content_of(arg)),
                Role::Input => inputs.push(Stream::Text(arg.text)),
                Role::InputFile => inputs.push(self.content_of(arg)),
                Role::Patch => self.patch(Stream::Text(arg.text)),
                Role::PatchFile => {
                    let content = self.content_of(arg);
                    self.patch(content);
                }
                _ => continue,
            }
            fed = true;
        }
        let stdin = self.scope.stdin;
        // `python -i x.py` goes on to read code from its input.
        fed &= !(run.arguments.has("-i")
            && matches!(run.usage.stdin, Some(slot) if matches!(slot.role, Role::Code(Language::Python | Language::JavaScript))));
        let asks = || ["--version", "--help"].iter().any(|option| run.arguments.has(option));
        match run.usage.stdin.filter(|_| !fed && !asks()).map(|slot| &slot.role) {
            Some(Role::Shell) => {
                self.inner(run, |this| {
                    this.child_shell(this.with_name("sh", argv), |this| this.evaluate_stream(stdin))
                });
                ran = true;
            }
            Some(Role::Code(_)) if matches!(stdin, Stream::Inherited) => _ = self.evaluate_stream(stdin),
            Some(Role::Code(language)) => {
                self.spelled_out(stdin).into_iter().for_each(|code| self.inline_code(*language, code, argv))
            }
            Some(Role::Input) if matches!(stdin, Stream::Inherited) && self.context.typed_input_escapes => {
                inputs.push(Stream::UNKNOWN)
            }
            Some(Role::Input) => inputs.push(stdin),
            Some(Role::Patch) => self.patch(stdin),
            _ => {}
        }
        self.follow_statements(run, &mut inputs);
        if let Some(invocation) = self.invocation() {
            invocation.inputs = inputs.into_bump_slice();
        }
        ran
    }

    /// `bash deploy.sh prod` meets the rules that `./deploy.sh prod` does.
    pub(super) fn invoke_script(&mut self, file: Arg<'a>, args: &[Arg<'a>]) {
        let name = path::base_name(file.text);
        if text::is_known(name)
            && !path::is_stream(file.text)
            && name != "-"
            && Programs::builtin().find(name).is_none()
        {
            self.scoped(|scope| scope.listener = None, |this| this.execute(this.with_name(name, args)));
        }
    }

    pub(super) fn run_url(&mut self, url: &'a str) -> Status {
        self.reach(url);
        self.unknown_code("downloaded text", Unknown::Downloaded.marker())
    }

    /// A container's command may be only the arguments of its entry point: the one that is given, or the program
    /// that the image is named for, as in `docker run hashicorp/terraform destroy`.
    fn entry_point(&mut self, args: &'a [Arg<'a>], run: &Run<'a>) {
        let Some(image) = run.uses.iter().find(|used| matches!(used.slot.role, Role::Image | Role::Service)) else {
            return;
        };
        let takes_command = run.usage.operands.iter().any(|slot| slot.role == Role::Command);
        let words: &[Arg<'a>] = match position(args, image.args[0]) {
            // Options after the image are the container's.
            Some(at) if takes_command && image.is_operand() => &args[at + 1..],
            _ => run.uses.iter().find(|used| used.slot.role == Role::Command).map_or(&[][..], |used| used.args),
        };
        let Some(first) = words.first().map(|word| word.text) else { return };
        let name = path::base_name(image.args[0].text).split([':', '@']).next().unwrap_or_default();
        let name = name.strip_suffix("-cli").unwrap_or(name);
        let takes = |program: &&Command| {
            program.subcommand(first).is_some() || (program.has_subcommands() && self.programs.find(first).is_none())
        };
        let named_for = self.programs.find(name).filter(takes).map(|_| name);
        if let Some(program) = run.arguments.value("--entrypoint").or(named_for).filter(|name| !name.is_empty()) {
            let command = self.with_name(program, words);
            self.inner(run, |this| this.execute(command));
        }
    }

    fn with_name(&self, name: &'a str, args: &[Arg<'a>]) -> &'a [Arg<'a>] {
        self.arena.alloc_slice_copy(&[&[Arg::new(name)], args].concat())
    }

    /// A URL in place of a container's command is an argument of its entry point, which most likely fetches it.
    fn run_command(&mut self, run: &Run<'a>, args: &'a [Arg<'a>]) -> Status {
        let Some(url) = args.first().filter(|first| run.remote && is_network_url(first.text)) else {
            return self.execute(args);
        };
        self.reach(url.text);
        self.print(Stream::Text(Unknown::Downloaded.marker()));
        Status::Unknown
    }

    fn run_shell_role(&mut self, run: &Run<'a>, used: &Use<'a>, argv: &'a [Arg<'a>]) -> Status {
        let arg = used.args[0];
        match used.slot.role {
            Role::Command => {
                if matches!(used.origin, Origin::Operand { may_be_value: true, .. }) {
                    self.run_command(run, &used.args[1..]);
                }
                self.run_command(run, used.args)
            }
            Role::Script => {
                self.invoke_script(arg, argv);
                self.child_shell(self.with_name(arg.text, argv), |this| this.script(arg))
            }
            _ => {
                let code = self.join_words(used.args);
                self.child_shell(argv, |this| this.evaluate(code))
            }
        }
    }

    /// Runs what a program runs: on another machine, if that is where it does.
    fn inner(&mut self, run: &Run<'a>, body: impl FnOnce(&mut Self) -> Status) {
        let mark = self.found.variables.mark();
        if !run.remote {
            body(self);
            return;
        }
        run.having(Role::Env).for_each(|pair| self.set_environment(pair.text));
        self.scoped(|scope| (scope.remote, scope.child_since) = (true, mark), body);
        // Its branch and its cluster are not ours.
        self.found.variables.undo(mark, self.found.variables.mark(), |_| true);
    }
}
