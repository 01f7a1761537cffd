//! Simple commands: assignments, and the choice between a function, a builtin and a program.

use super::redirect::Owner;
use super::variables::{Choice, Key, Value};
use super::{Analyser, Status};
use crate::effect::Arg;
use crate::shell::syntax::{Assigned, Assignment, Command, Part, Redirect, Word};
use crate::text::{self, Unknown};

/// An array is tracked element by element up to this length.
const MAX_ELEMENTS: usize = 1024;

/// The functions, aliases and scripts under way.
#[derive(Default)]
pub(super) struct Calls<'a> {
    functions: Vec<*const Command<'a>>,
    /// Those followed since the analysis became coarse, each of which is followed once.
    summarised: foldhash::HashSet<*const Command<'a>>,
    /// The values that `local` has hidden.
    pub locals: Vec<(&'a str, Value<'a>)>,
    /// The jumps that may leave more than one loop: `return` and `break 2`.
    pub far_jumps: Vec<super::Mark>,
    /// Variables that change in ways that are not followed: through a reference, or as `declare -l` says.
    pub untracked: foldhash::HashSet<&'a str>,
    pub aliases: Vec<&'a str>,
    pub scripts: Vec<&'a str>,
    pub traps: Vec<&'a str>,
}

impl Calls<'_> {
    pub fn in_function(&self) -> bool {
        !self.functions.is_empty()
    }
}

impl<'a> Analyser<'a> {
    pub(super) fn simple(
        &mut self,
        assignments: &'a [Assignment<'a>],
        words: &'a [Word<'a>],
        redirects: &'a [Redirect<'a>],
    ) -> Status {
        let mut args = self.fields(words);
        if args.is_empty() {
            assignments.iter().for_each(|assignment| _ = self.assign(assignment, false));
            return self.redirected(redirects, Owner::Compound, |this| {
                // `$(<file)`
                if assignments.is_empty() && !redirects.is_empty() {
                    this.print(this.scope.stdin);
                }
                let runs = |assignment: &Assignment| matches!(assignment.value, Assigned::Word(word) if has_substitution(word.parts));
                if assignments.iter().any(runs) { Status::Unknown } else { Status::Success }
            });
        }
        let (prefixes, declared) = assignments.split_at(assignments.partition_point(|assignment| !assignment.declared));
        let has = |letter| args[1..].iter().any(|arg| arg.text.starts_with('-') && arg.text.contains(letter));
        let (builtin, reference) = (args[0].text, has('n') && args[0].text != "export");
        let local = matches!(builtin, "local" | "declare" | "typeset") && !has('g');
        for assignment in declared {
            let value = self.assign(assignment, local);
            if reference {
                self.calls.untracked.insert(value);
                self.found.variables.set(Key::Variable(assignment.name), Arg::ANYTHING);
            }
            args.push(Arg::new(self.concat(&[assignment.name, "=", value])));
        }
        let args = args.into_bump_slice();
        let owner = if matches!(args, [only] if only.text == "exec") { Owner::Shell } else { Owner::Invocation };
        self.redirected(redirects, owner, |this| {
            let before = this.found.variables.mark();
            for assignment in prefixes {
                this.assign(assignment, false);
                this.found.variables.export(assignment.name, true);
            }
            let after = this.found.variables.mark();
            let status = this.dispatch(args, declared.len());
            if after > before {
                this.found.variables.undo(before, after, |key| !matches!(key, Key::Stored(_)));
            }
            status
        })
    }

    /// Returns the value, if it is a string.
    fn assign(&mut self, assignment: &'a Assignment<'a>, local: bool) -> &'a str {
        let (name, key) = (assignment.name, Key::Variable(assignment.name));
        let index = assignment.index.map(|index| self.index(index));
        let is_array = |choice: &Choice| matches!(choice, Choice::Items([_, _, ..]));
        // A string given to an array replaces only its first element.
        let keeps_rest = matches!(assignment.value, Assigned::Word(_))
            && !(local && self.calls.in_function())
            && self.found.variables.peek(key).choices.iter().any(is_array);
        let old = if assignment.append || index.is_some() || keeps_rest {
            self.stored(name).unwrap_or_default()
        } else {
            &[]
        };
        let (items, text) = match (&assignment.value, index) {
            (Assigned::Word(word), None) if !assignment.append => {
                // An argument of `export` has its braces expanded, and the last word wins.
                let braced =
                    assignment.declared.then(|| super::braces::expand(self.arena, word.parts).ok()??.last().copied());
                let word = braced.flatten().map_or(*word, |parts| Word { source: "", parts });
                let value = Arg { many: false, ..self.assigned(&word) };
                let items = if keeps_rest {
                    self.extended(&[value], old.get(1..).unwrap_or_default())
                } else {
                    self.arena.alloc([value])
                };
                (items, value.text)
            }
            (Assigned::Word(word), None) => {
                let (start, value) = (self.variable(name).first().map_or("", |item| item.text), self.assigned(word));
                let value = Arg::new(self.concat(&[start, value.text]));
                (self.extended(&[value], old.get(1..).unwrap_or_default()), value.text)
            }
            (Assigned::Word(word), Some(index)) => {
                let value = Arg { many: false, ..self.assigned(word) };
                let items = match index.and_then(|index| usize::try_from(index).ok()) {
                    _ if assignment.append => &[Arg::ANYTHING],
                    Some(at) if at <= old.len() && !old.iter().any(|item| item.many) => {
                        self.extended(&[&old[..at], &[value]].concat(), old.get(at + 1..).unwrap_or_default())
                    }
                    _ => self.extended(old, &[Arg { many: true, ..value }]),
                };
                (items, value.text)
            }
            (Assigned::Array(words), _) => {
                let mut items = self.fields(words);
                // `([key]=value …)`: the values are known, and their places are not.
                for item in items.iter_mut().filter(|item| item.text.starts_with('[')) {
                    *item =
                        item.text.split_once("]=").map_or(*item, |(_, value)| Arg { many: true, ..Arg::new(value) });
                }
                (self.extended(old, &items), "")
            }
        };
        if local {
            self.localise(name);
        }
        self.found.variables.set_items(key, items);
        if self.is_on("allexport") {
            self.found.variables.export(name, true);
        }
        text
    }

    fn extended(&mut self, start: &[Arg<'a>], end: &[Arg<'a>]) -> &'a [Arg<'a>] {
        let items = bumpalo::collections::Vec::from_iter_in(start.iter().chain(end).copied(), self.arena);
        self.bytes += size_of_val(&items[..]);
        if items.len() > MAX_ELEMENTS || (!start.is_empty() && self.is_coarse()) {
            return self.arena.alloc([Arg { many: true, ..self.covering(&items) }]);
        }
        items.into_bump_slice()
    }

    /// `unset 'name[index]'`. The elements after it keep their numbers, which the list no longer shows.
    pub(super) fn unset_element(&mut self, name: &'a str, index: &str) {
        let old = self.stored(name).unwrap_or(&[Arg::ANYTHING]);
        let at = index.parse().ok().filter(|at: &usize| old.iter().take(at.saturating_add(1)).all(|item| !item.many));
        let (kept, moved) = old.split_at(at.unwrap_or(0).min(old.len()));
        let moved: Vec<_> =
            moved.iter().skip(usize::from(at.is_some())).map(|item| Arg { many: true, ..*item }).collect();
        let items = self.extended(kept, &moved);
        self.found.variables.set_items(Key::Variable(name), items);
    }

    pub(super) fn localise(&mut self, name: &'a str) {
        if self.calls.in_function() {
            self.calls.locals.push((name, self.found.variables.peek(Key::Variable(name))));
        }
    }

    /// The last `declared` arguments are assignments that have been made.
    fn dispatch(&mut self, args: &'a [Arg<'a>], declared: usize) -> Status {
        let name = args[0].text;
        if let Some([alias]) = self.state(Key::Alias(name)).filter(|_| !self.calls.aliases.contains(&name)) {
            self.calls.aliases.push(name);
            let code = self.concat(&[alias.text, " \"$@\""]);
            // Only some shells expand aliases, so the command is also followed as it stands.
            self.perhaps(|this| this.with_positional(&args[1..], |this| this.evaluate(code)));
            self.calls.aliases.pop();
        }
        let definitions = self.found.variables.get(Key::Function(name));
        match self.choose(definitions.choices) {
            // A child shell has the function only if it was exported.
            Choice::Function(body) if definitions.since < self.scope.child_since => {
                self.perhaps(|this| this.call(body, &args[1..]));
                self.builtin(args, declared).unwrap_or_else(|| self.execute(args))
            }
            Choice::Function(body) => self.call(body, &args[1..]),
            Choice::Items([_]) => self.unknown_code("one of too many definitions of a function", Unknown::Any.marker()),
            _ => self.builtin(args, declared).unwrap_or_else(|| self.execute(args)),
        }
    }

    fn call(&mut self, body: &'a Command<'a>, mut args: &'a [Arg<'a>]) -> Status {
        let recursions = self.calls.functions.iter().filter(|active| std::ptr::eq(**active, body)).count();
        if recursions > 0 || self.is_coarse() {
            if recursions > 1 || (self.is_coarse() && !self.calls.summarised.insert(body)) {
                self.print_unknown();
                return Status::Unknown;
            }
            args = &[Arg::ANYTHING];
        }
        self.calls.functions.push(body);
        let locals = self.calls.locals.len();
        self.with_positional(args, |this| this.breakable(|this| _ = this.deeper(|this| this.command(body))));
        for (name, value) in self.calls.locals.split_off(locals).into_iter().rev() {
            self.found.variables.put(Key::Variable(name), value);
        }
        self.calls.functions.pop();
        Status::Unknown
    }

    pub(super) fn with_positional(&mut self, args: &'a [Arg<'a>], run: impl FnOnce(&mut Self) -> Status) -> Status {
        let outer = self.found.variables.peek(Key::Positional);
        self.found.variables.set_items(Key::Positional, args);
        let status = run(self);
        self.found.variables.put(Key::Positional, outer);
        status
    }

    /// Sets `NAME=VALUE`, given as one word, and returns the name.
    pub(super) fn set_pair(&mut self, pair: &'a str) -> Option<&'a str> {
        let (name, value) = pair.split_once('=').filter(|(name, _)| text::is_known(name))?;
        self.found.variables.set(Key::Variable(name), Arg::new(value));
        Some(name)
    }
}

fn has_substitution(parts: &[Part]) -> bool {
    parts.iter().any(|part| match part {
        Part::Substitution(_) => true,
        Part::DoubleQuoted(inner) => has_substitution(inner),
        _ => false,
    })
}
