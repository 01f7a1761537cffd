//! `find` and `fd`: which files they select, and what they do with them.

use bumpalo::Bump;

use super::Analyser;
use super::files::{Filter, Touch};
use super::invoke::Run;
use crate::effect::{Arg, Stream};
use crate::host::{FileKind, Skip};
use crate::limit::{Limit, MAX_DEPTH};
use crate::program::{Command, Role};
use crate::selection::{Selection, Test};
use crate::text::{self, Unknown};

enum Act<'a> {
    Print,
    /// Prints something other than the path.
    Report,
    Delete,
    Execute(&'a [Arg<'a>]),
    /// In the folder of each file.
    ExecuteBeside(&'a [Arg<'a>]),
}

struct Expression<'a> {
    arena: &'a Bump,
    table: Option<&'a Command>,
    rest: &'a [Arg<'a>],
    acts: Vec<Act<'a>>,
    depths: (usize, usize),
    too_deep: bool,
}

impl<'a> Expression<'a> {
    fn take(&mut self, words: &[&str]) -> bool {
        self.rest.first().is_some_and(|next| words.contains(&next.text)) && self.rest.split_off_first().is_some()
    }

    fn either(&mut self, depth: u32) -> Test<'a> {
        let mut alternatives = Vec::new();
        loop {
            let mut tests = Vec::new();
            while self.rest.first().is_some_and(|next| !matches!(next.text, "-o" | "-or" | ")")) {
                let mut negated = false;
                while self.take(&["!", "-not"]) {
                    negated = !negated;
                }
                let test = self.primary(depth);
                tests.push(if negated { Test::Not(self.arena.alloc(test)) } else { test });
            }
            alternatives.push(Test::All(self.arena.alloc_slice_copy(&tests)));
            if !self.take(&["-o", "-or"]) {
                return Test::Any(self.arena.alloc_slice_copy(&alternatives));
            }
        }
    }

    fn act(&mut self, act: Act<'a>) -> Test<'a> {
        self.acts.push(act);
        Test::Take(self.acts.len() - 1)
    }

    fn primary(&mut self, depth: u32) -> Test<'a> {
        let Some(word) = self.rest.split_off_first().map(|word| word.text) else { return Test::True };
        if matches!(word, "-exec" | "-execdir" | "-ok" | "-okdir") {
            let (command, rest) = self.rest.split_at(crate::program::command_length(self.rest));
            self.rest = rest.get(1..).unwrap_or_default();
            let act = if word.ends_with("dir") { Act::ExecuteBeside(command) } else { Act::Execute(command) };
            return Test::All(self.arena.alloc([self.act(act), Test::Unknown]));
        }
        let valued = self.table.and_then(|table| table.option(word)).is_some_and(|option| option.value.is_some());
        let value = valued.then(|| self.rest.split_off_first()).flatten().map_or("", |value| value.text);
        match word {
            "(" if depth >= MAX_DEPTH => {
                (self.too_deep, self.rest) = (true, &[]);
                Test::True
            }
            "(" => {
                let inner = self.either(depth + 1);
                self.take(&[")"]);
                inner
            }
            _ if !text::is_known(value) => Test::Unknown,
            "-name" | "-iname" => Test::Name { pattern: value, any_case: word == "-iname" },
            "-path" | "-wholename" | "-ipath" | "-iwholename" => {
                Test::Path { pattern: value, any_case: word.starts_with("-i") }
            }
            "-type" if value == "f" => Test::Kind(FileKind::File),
            "-type" if value == "d" => Test::Kind(FileKind::Directory),
            "-prune" => Test::Prune,
            "-print" | "-print0" => self.act(Act::Print),
            "-printf" | "-ls" => self.act(Act::Report),
            "-delete" => self.act(Act::Delete),
            "-mindepth" | "-maxdepth" => {
                let bound = if word == "-mindepth" { &mut self.depths.0 } else { &mut self.depths.1 };
                *bound = value.parse().unwrap_or(*bound);
                Test::True
            }
            "-a" | "-and" | "," | "-true" | "-depth" | "-xdev" | "-mount" | "-follow" | "-daystart" | "-regextype"
            | "-quit" => Test::True,
            _ => Test::Unknown,
        }
    }
}

impl<'a> Analyser<'a> {
    pub(super) fn find(&mut self, args: &'a [Arg<'a>]) {
        let args = &args[args.iter().take_while(|arg| matches!(arg.text, "-H" | "-L" | "-P" | "-E" | "--")).count()..];
        let (roots, rest) = args.split_at(args.iter().take_while(|arg| !arg.text.starts_with(['-', '(', '!'])).count());
        let table = self.programs.find("find");
        let mut expression =
            Expression { arena: self.arena, table, rest, acts: Vec::new(), depths: (0, usize::MAX), too_deep: false };
        let mut test = expression.either(0);
        if expression.too_deep {
            return self.refuse(Limit::Depth);
        }
        if expression.acts.is_empty() {
            test = Test::All(self.arena.alloc([test, expression.act(Act::Print)]));
        }
        let (min_depth, max_depth) = expression.depths;
        for root in if roots.is_empty() { const { &[Arg::new(".")] } } else { roots } {
            for (action, act) in expression.acts.iter().enumerate() {
                if !self.spend(rest.len()) || (matches!(act, Act::Print) && !self.is_heard()) {
                    continue;
                }
                let selection = Selection { test, action, min_depth, max_depth, ..self.everything(root.text) };
                let found = self.found_among(selection);
                match act {
                    Act::Print => self.print(Stream::Lines(self.arena.alloc([found]))),
                    Act::Report => self.print_unknown(),
                    Act::Delete => self.write_path(found, Touch { tree: None, keeps_link: true }),
                    Act::Execute(command) => self.execute_with(command, "{}", found),
                    Act::ExecuteBeside(command) => {
                        let file = Arg { text: self.concat(&["./", &crate::path::file_name(found.text)]), ..found };
                        for folder in [root.text, self.concat(&[root.text, "/", Unknown::Any.marker()])] {
                            self.subshell(|this| {
                                this.enter(Arg::new(folder));
                                this.execute_with(command, "{}", file);
                                super::Status::Unknown
                            });
                        }
                    }
                }
            }
        }
    }

    pub(super) fn fd(&mut self, run: &Run<'a>) {
        let arguments = run.arguments;
        let operands = arguments.own_operands();
        let all = arguments.has("-u");
        let skip = Skip { hidden: !(all || arguments.has("-H")), ignored: !(all || arguments.has("-I")) };
        let values =
            |name| arguments.options.iter().filter(move |option| option.is(name)).flat_map(|option| option.values);
        let includes: Vec<_> = values("-e").map(|extension| self.concat(&["*.", extension.text])).collect();
        let excludes: Vec<_> = values("-E").map(|glob| glob.text).collect();
        let (includes, excludes) = (&*self.arena.alloc_slice_copy(&includes), &*self.arena.alloc_slice_copy(&excludes));
        let named = match operands.first().map_or("", |pattern| pattern.arg.text) {
            "" | "." => Test::True,
            pattern if arguments.has("-g") => Test::Name { pattern, any_case: false },
            pattern if Unknown::Token.holds(pattern) => {
                Test::Name { pattern: self.concat(&["*", pattern, "*"]), any_case: true }
            }
            _ => Test::Unknown,
        };
        for root in operands.iter().skip(1).map(|root| root.arg.text).chain((operands.len() < 2).then_some(".")) {
            let all = self.filtered(root, Filter { skip, includes, excludes, ..Filter::default() });
            let found = self.found_among(Selection {
                test: Test::All(self.arena.alloc([named, all.test])),
                min_depth: 1,
                ..all
            });
            let command: Vec<_> = run.having(Role::Command).collect();
            match command.is_empty() {
                true => self.print(Stream::Lines(self.arena.alloc([found]))),
                false => self.execute_with(&self.with_placeholder(&command), "{}", found),
            }
        }
    }
}
