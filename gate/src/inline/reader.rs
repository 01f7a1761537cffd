//! The state of a reading: its place in the code, its variables and its limits.
//!
//! Code is read once, from the top. Every branch is taken, and a loop's variable holds all its values at once. What is
//! not understood is stepped over, so the calls inside it are still seen.

use bumpalo::Bump;
use foldhash::{HashMap, HashSet};

use super::Deed;
use super::function::Function;
use super::lexer::{Lexer, Token};
use super::value::Value;
use crate::program::Language;
use crate::text::ANY;

const DEEPEST: usize = 48;

/// A place in the code: its current token, and what follows.
pub(super) type Position<'a> = (Lexer<'a>, Token<'a>);

pub(super) struct Reader<'a> {
    pub(super) arena: &'a Bump,
    pub(super) language: Language,
    pub(super) lexer: Lexer<'a>,
    pub(super) token: Token<'a>,
    pub(super) arguments: &'a [&'a str],
    pub(super) variables: HashMap<&'a str, Value<'a>>,
    /// Each assignment, with the value that it replaced.
    pub(super) journal: Vec<(&'a str, Option<Value<'a>>)>,
    /// Modules whose names were all imported.
    pub(super) open_modules: Vec<&'a str>,
    pub(super) deeds: Vec<Deed>,
    /// How many calls have been met that act, whether or not their arguments were known.
    pub(super) acts: usize,
    pub(super) spare_text: usize,
    pub(super) functions: Vec<Function<'a>>,
    pub(super) returned: Vec<Value<'a>>,
    pub(super) indent: usize,
    depth: usize,
    /// What may still be read or built, about in bytes. Without any, every token is the end.
    fuel: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(arena: &'a Bump, language: Language, code: &'a str, arguments: &'a [&'a str]) -> Self {
        Reader {
            arena,
            language,
            lexer: Lexer::new(language, code),
            token: Token::Newline(0),
            arguments,
            variables: HashMap::default(),
            journal: Vec::new(),
            open_modules: Vec::new(),
            deeds: Vec::new(),
            acts: 0,
            spare_text: 4 * code.len() + (1 << 18),
            functions: Vec::new(),
            returned: Vec::new(),
            indent: 0,
            depth: 0,
            fuel: 16 * code.len() + (1 << 18),
        }
    }

    pub(super) fn deeds(mut self) -> Vec<Deed> {
        self.program();
        self.call_remaining_functions();
        let mut seen = HashSet::default();
        self.deeds.retain(|deed| {
            // After a change of directory the same words mean something else.
            if let Deed::Chdir(_) = deed {
                seen = HashSet::default();
            }
            seen.insert(deed.clone())
        });
        self.deeds.extend((self.fuel == 0).then(|| Deed::Shell(ANY.into())));
        self.deeds
    }

    pub(super) fn spend(&mut self, amount: usize) -> bool {
        self.fuel = self.fuel.saturating_sub(amount);
        self.fuel > 0
    }

    pub(super) fn advance(&mut self) -> Token<'a> {
        let (before, next) = (self.lexer.rest.len(), self.lexer.next());
        let may_go_on = self.spend(before.saturating_sub(self.lexer.rest.len()));
        std::mem::replace(&mut self.token, if may_go_on { next } else { Token::End })
    }

    pub(super) fn eat(&mut self, token: Token) -> bool {
        self.token == token && self.advance() == token
    }

    pub(super) fn name(&mut self) -> Option<&'a str> {
        let Token::Name(name) = self.token else { return None };
        self.advance();
        Some(name)
    }

    pub(super) fn position(&self) -> Position<'a> {
        (self.lexer, self.token)
    }

    pub(super) fn elsewhere<T>(&mut self, position: Position<'a>, read: impl FnOnce(&mut Self) -> T) -> T {
        let (here, indent) = (self.position(), self.indent);
        (self.lexer, self.token) = position;
        let result = read(self);
        ((self.lexer, self.token), self.indent) = (here, indent);
        result
    }

    pub(super) fn nested(&mut self, read: impl FnOnce(&mut Self) -> Value<'a>) -> Value<'a> {
        if self.depth == DEEPEST || self.fuel == 0 {
            (self.fuel, self.token) = (0, Token::End);
            return Value::Unknown;
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    pub(super) fn list(&mut self, items: impl IntoIterator<Item = Value<'a>>) -> Value<'a> {
        let items = bumpalo::collections::Vec::from_iter_in(items, self.arena).into_bump_slice();
        self.spend(items.len() / 4);
        Value::List(items)
    }

    pub(super) fn bind(&mut self, name: &'a str, value: Value<'a>) {
        // Fields are kept under `self.name`, whichever object it is.
        if name != "self" {
            self.journal.push((name, self.variables.insert(name, value)));
        }
    }

    /// Gives each name its part of `value`: by its key in a module or a map, else by its place in a list.
    pub(super) fn destructure(&mut self, names: &[(&'a str, &'a str)], value: Value<'a>) {
        for (index, &(key, name)) in names.iter().enumerate() {
            let part = self.each(value, |reader, whole| match whole {
                Value::List(items) => items.get(index).copied().unwrap_or(Value::Unknown),
                _ => reader.member(whole, key),
            });
            self.bind(name, part);
        }
    }

    pub(super) fn each(
        &mut self,
        value: Value<'a>,
        mut apply: impl FnMut(&mut Self, Value<'a>) -> Value<'a>,
    ) -> Value<'a> {
        let Value::OneOf(choices) = value else { return apply(self, value) };
        let (arena, has_fuel) = (self.arena, self.spend(4 * choices.len()));
        let results: Vec<_> = choices.iter().filter(|_| has_fuel).map(|&choice| apply(self, choice)).collect();
        Value::one_of(arena, results)
    }

    /// What a loop over `value` gives its variable.
    pub(super) fn element(&mut self, value: Value<'a>) -> Value<'a> {
        self.each(value, |reader, whole| match whole {
            Value::Map(entries) => Value::one_of(reader.arena, entries.iter().map(|(key, _)| Value::Text(key))),
            _ => {
                reader.spend(whole.items().len());
                Value::one_of(reader.arena, whole.items().iter().copied())
            }
        })
    }

    /// Ends a scope that began when the journal was this long.
    pub(super) fn undo(&mut self, journal: usize) {
        for (name, old) in self.journal.drain(journal..).rev().filter(|(name, _)| !name.contains('.')) {
            match old {
                Some(old) => self.variables.insert(name, old),
                None => self.variables.remove(name),
            };
        }
    }
}
