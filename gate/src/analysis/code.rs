//! Text that gets run: shell strings, scripts, and code in other languages.

use super::files::Touch;
use super::variables::Key;
use super::{Analyser, Status};
use crate::effect::{Arg, Stream, What};
use crate::host::Unreadable;
use crate::inline::{self, Deed};
use crate::limit::MAX_COMMAND_BYTES;
use crate::program::{Language, Role};
use crate::text::{self, Unknown};
use crate::{path, shell};

impl<'a> Analyser<'a> {
    /// Notes code that cannot be followed. `text` is what is known of it.
    pub(super) fn unknown_code(&mut self, why: &'a str, text: &str) -> Status {
        let downloaded = text::is_downloaded(text);
        if let Some(invocation) = self.invocation() {
            invocation.runs_download |= downloaded;
        }
        self.emit(What::UnknownCode { why, downloaded, remote: self.scope.remote });
        self.print_unknown();
        Status::Unknown
    }

    pub(super) fn join_words(&mut self, words: &[Arg<'a>]) -> &'a str {
        self.concat_all(words.iter().flat_map(|word| [" ", word.text]).skip(1))
    }

    /// Follows shell code in the current shell.
    pub(super) fn evaluate(&mut self, code: &'a str) -> Status {
        if text::is_downloaded(code) {
            self.unknown_code("downloaded text", code);
        }
        if !self.spend(code.len() / 64) {
            return Status::Unknown;
        }
        match shell::parse_nested(self.arena, code, self.scope.depth) {
            Ok(script) => {
                let status = self.list(script.list);
                let Some(error) = script.error else { return status };
                self.unknown_code(self.keep(format!("text that is not valid shell syntax ({error})")), "")
            }
            Err(limit) => {
                self.refuse(limit);
                Status::Unknown
            }
        }
    }

    /// A trap runs later, with whatever the variables hold by then; what is certain already is followed now.
    pub(super) fn trap(&mut self, code: &'a str) {
        self.subshell(|this| {
            this.conditionally(|this| this.scoped(|scope| scope.in_script = true, |this| this.evaluate(code)))
        });
        self.calls.traps.push(code);
    }

    /// Follows the traps set since there were `earlier` ones, as the shell ends.
    pub(super) fn run_traps(&mut self, earlier: usize) {
        for code in self.calls.traps.split_off(earlier.min(self.calls.traps.len())) {
            self.subshell(|this| this.evaluate(code));
        }
    }

    /// Runs something in a new shell, whose `$0` and arguments are `argv`.
    pub(super) fn child_shell(&mut self, argv: &'a [Arg<'a>], run: impl FnOnce(&mut Self) -> Status) -> Status {
        self.subshell(|this| {
            let variables = &mut this.found.variables;
            let mark = variables.mark();
            variables.set_items(Key::ScriptName, argv.get(..1).unwrap_or(const { &[Arg::new("sh")] }));
            variables.set_items(
                Key::Positional,
                argv.get(usize::from(argv.first().is_some_and(|first| !first.many))..).unwrap_or_default(),
            );
            for key in [Key::Option("errexit"), Key::Option("noglob"), Key::Option("dotglob"), Key::Variable("IFS")] {
                if variables.peek(key).choices != [super::Choice::Inherited] {
                    variables.set_choices(key, [super::Choice::Inherited]);
                }
            }
            let traps = this.calls.traps.len();
            this.scoped(
                |scope| scope.child_since = mark,
                |this| {
                    let status = run(this);
                    this.run_traps(traps);
                    status
                },
            )
        })
    }

    /// Follows shell code that comes as a stream.
    pub(super) fn evaluate_stream(&mut self, stream: Stream<'a>) -> Status {
        match stream {
            Stream::Inherited if self.context.typed_input_escapes => {
                self.unknown_code("an interactive shell, whose input is not checked", "")
            }
            Stream::Inherited => Status::Unknown,
            Stream::File(path) => self.follow(path, stream),
            _ => {
                let code = self.spelled_out(stream).unwrap_or_default();
                // The commands in it read on from the same stream, which holds only more code.
                self.scoped(|scope| scope.stdin = Stream::Text(""), |this| this.evaluate(code))
            }
        }
    }

    pub(super) fn source(&mut self, args: &'a [Arg<'a>]) -> Status {
        let [file, rest @ ..] = args else { return Status::Unknown };
        // Anything else that is sourced, such as `activate` or `.bashrc`, is settings and not a program.
        if file.text.ends_with(".sh") {
            self.invoke_script(*file, rest);
        }
        let run = |this: &mut Self| {
            let name = this.found.variables.peek(Key::ScriptName);
            this.found.variables.set(Key::ScriptName, *file);
            let status = this.breakable(|this| _ = this.script(*file));
            this.found.variables.put(Key::ScriptName, name);
            status
        };
        if rest.is_empty() { run(self) } else { self.with_positional(rest, run) }
    }

    /// Reads and follows a file that is given to a shell.
    pub(super) fn script(&mut self, file: Arg<'a>) -> Status {
        self.read_path(file, Touch::PATH);
        let (path, content) = (self.absolute(file.text), self.content_of(file));
        if file.text == "-" || path::is_stream(path) {
            return self.evaluate_stream(content);
        }
        // `$VENV/bin/activate` is as much a program of its own as `make` is.
        let named = text::is_known(&path::file_name(file.text)) && self.overlay.content(path).is_empty();
        if named && matches!(content, Stream::Text(text) if text == Unknown::Any.marker()) || self.scope.remote {
            self.print_unknown();
            return Status::Unknown;
        }
        self.follow(path, content)
    }

    /// Follows a script. In it, only what is certain counts.
    fn follow(&mut self, path: &'a str, content: Stream<'a>) -> Status {
        let code = match self.script_text(path, content) {
            Ok(code) if text::starts_arbitrary(code) || text::is_downloaded(code) => {
                self.unknown_code("a script that is known only at run time", code);
                code
            }
            Ok(code) => code,
            Err(Unreadable::TooLarge) => return self.unknown_code("a script of more than 1 MiB", ""),
            Err(Unreadable::Missing | Unreadable::Refused) => "",
        };
        if code.is_empty() || self.calls.scripts.contains(&path) {
            self.print_unknown();
            return Status::Unknown;
        }
        self.calls.scripts.push(path);
        self.scoped(|scope| scope.in_script = true, |this| this.evaluate(code));
        self.calls.scripts.pop();
        Status::Unknown
    }

    fn script_text(&mut self, path: &'a str, content: Stream<'a>) -> Result<&'a str, Unreadable> {
        // A script that the call has added to is followed whole.
        let chunks = self.overlay.content(path);
        let chunks = if chunks.len() > 1 { chunks.to_vec() } else { vec![content] };
        let mut texts = Vec::new();
        for chunk in &chunks {
            texts.push(match *chunk {
                Stream::File(file) => match self.context.host.read(file, MAX_COMMAND_BYTES) {
                    Ok(code) => self.concat(&[&text::literal(code.trim_start_matches('\u{FEFF}'))]),
                    Err(Unreadable::Missing) if chunks.len() > 1 => "",
                    Err(error) => return Err(error),
                },
                chunk => self.spelled_out(chunk).unwrap_or_default(),
            });
        }
        Ok(if let [only] = texts[..] { only } else { self.concat(&texts) })
    }

    /// Follows a program that is run by its path, if it is a script. Returns whether it was.
    pub(super) fn run_file(&mut self, argv: &'a [Arg<'a>]) -> bool {
        let (path, content) = (self.absolute(argv[0].text), self.content_of(argv[0]));
        let written = !self.overlay.content(path).is_empty()
            || matches!(content, Stream::Text(text) if text::is_downloaded(text));
        if self.scope.remote || !(written || matches!(content, Stream::File(_))) {
            return false;
        }
        let Ok(code) = self.script_text(path, content) else { return false };
        let interpreter = code.strip_prefix("#!").map_or(Some("sh"), |line| {
            let words = line.lines().next().unwrap_or_default().split_whitespace().map(path::base_name);
            words.into_iter().find(|word| *word != "env" && !word.starts_with('-') && !word.contains('='))
        });
        match interpreter.and_then(|name| self.programs.find(name)?.spec().operands.first()).map(|slot| &slot.role) {
            Some(Role::Script) if !code.contains('\0') => {
                let content = if written { content } else { Stream::Text(code) };
                self.child_shell(argv, |this| this.follow(path, content));
                return true;
            }
            Some(Role::CodeFile(language)) if written => self.written_code(*language, code, &argv[1..]),
            _ => {}
        }
        false
    }

    /// Follows a file in another language that the call has written. As in a shell script, only what is certain counts.
    pub(super) fn written_code(&mut self, language: Language, code: &'a str, args: &[Arg<'a>]) {
        let in_script = self.scope.in_script || !text::is_downloaded(code);
        self.scoped(|scope| scope.in_script = in_script, |this| this.inline_code(language, code, args));
    }

    pub(super) fn inline_code(&mut self, language: Language, code: &'a str, args: &[Arg<'a>]) {
        if text::starts_arbitrary(code) && !matches!(language, Language::Awk | Language::Sed) {
            self.unknown_code("code that is known only at run time", code);
        }
        let args: Vec<_> = args.iter().map(|arg| arg.text).collect();
        self.spend(code.len() / 64);
        self.subshell(|this| {
            inline::deeds(language, code, &args).into_iter().for_each(|deed| this.deed(deed));
            Status::Unknown
        });
    }

    fn deed(&mut self, deed: Deed) {
        let home = self.home();
        let arena = self.arena;
        let path = |text: String| {
            Arg::new(super::keep(arena, path::below(&text, "~").map(|rest| [home, rest].concat()).unwrap_or(text)))
        };
        match deed {
            Deed::Read(file) => self.read_path(path(file), Touch::PATH),
            Deed::ReadTree(file) => self.read_path(path(file), Touch::TREE),
            Deed::Write(file) => self.write_path(path(file), Touch::PATH),
            Deed::DeleteTree(file) => self.write_path(path(file), Touch::REMOVAL),
            Deed::Unpack(folder) => self.write_somewhere(path(folder)),
            Deed::Chdir(folder) => _ = self.enter(path(folder)),
            Deed::Copy { from, to } => self.copy(&Role::Read, path(from), path(to)),
            Deed::Move { from, to } => self.copy(&Role::Move, path(from), path(to)),
            Deed::Url(url) => self.reach(self.keep(url)),
            Deed::Argv(words) => {
                let args = self.arena.alloc_slice_fill_iter(words.into_iter().map(path));
                self.scoped(|scope| scope.listener = None, |this| this.execute(args));
            }
            Deed::Shell(code) => {
                let code = self.keep(code);
                self.scoped(|scope| scope.listener = None, |this| this.child_shell(&[], |this| this.evaluate(code)));
            }
        }
    }
}
