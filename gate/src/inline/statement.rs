//! Statements: declarations, imports, branches and loops.

use foldhash::HashSet;

use super::function::Body;
use super::lexer::Token;
use super::reader::Reader;
use super::value::{MOST_ITEMS, Value};
use crate::program::Language::{Awk, JavaScript, Perl, Php, Python, Ruby};

/// Each branch can double the values of a variable that gathers output. Past this many, it keeps the newest.
const MOST_MERGED: usize = 12;

impl<'a> Reader<'a> {
    pub(super) fn program(&mut self) -> Value<'a> {
        while self.token != Token::End {
            self.statement();
        }
        Value::Unknown
    }

    /// Takes one token at least.
    fn statement(&mut self) {
        let start = self.position();
        match (self.language, self.token) {
            (_, Token::Newline(indent)) => {
                self.indent = indent;
                self.advance();
            }
            (Python, Token::Name("import" | "from")) | (JavaScript, Token::Name("import")) if self.import() => {}
            (Python | Ruby, Token::Name("def")) => self.definition(),
            (Python, Token::Name("if" | "elif" | "else" | "while" | "for" | "except" | "case")) => self.branch(),
            // Its variable is bound where `as` is read.
            (Php, Token::Name("foreach")) => _ = self.advance(),
            (_, Token::Name("for" | "foreach")) => _ = self.loop_header(),
            (_, Token::Name("return")) => {
                self.advance();
                let value = self.expression();
                self.returned.push(value);
            }
            (JavaScript | Perl | Php | Awk, Token::Op("{")) => self.block(Body::Braces),
            (JavaScript | Perl, Token::Name("const" | "let" | "var" | "my" | "our")) => {
                self.advance();
                self.declaration();
            }
            (Python | Ruby, Token::Name(_)) if self.lexer.upcoming().starts_with(b",") => self.declaration(),
            (Python, Token::Name(name)) if name != "try" && self.lexer.upcoming().starts_with(b": ") => {
                self.declaration()
            }
            _ => _ = self.repeated_expression(),
        }
        if self.lexer.rest.len() == start.0.rest.len() && self.token == start.1 {
            self.advance();
        }
    }

    /// `a, b = …`, `{a, b: c} = …` or `a: Type = …`. Anything else is left to be read as an expression.
    fn declaration(&mut self) {
        let start = self.position();
        let is_group = matches!(self.token, Token::Op(_));
        let mut names = self.pattern();
        if self.token == Token::Op(":") {
            while matches!(self.token, Token::Name(_) | Token::Op(":" | "[" | "]" | "<" | ">" | "." | "|" | ",")) {
                self.advance();
            }
        }
        if !self.eat(Token::Op("=")) {
            (self.lexer, self.token) = start;
            self.expression();
            return;
        }
        let mut values = vec![self.expression()];
        while self.language != JavaScript && self.eat(Token::Op(",")) {
            values.push(self.expression());
        }
        let value = if let [only] = values[..] { only } else { self.list(values) };
        match names.pop_if(|_| !is_group) {
            Some((_, name)) if names.is_empty() => self.bind(name, value),
            last => self.destructure(&[names, Vec::from_iter(last)].concat(), value),
        }
    }

    /// The names to be bound, each after its key.
    pub(super) fn pattern(&mut self) -> Vec<(&'a str, &'a str)> {
        let (mut names, mut depth) = (Vec::new(), 0);
        while names.len() < MOST_ITEMS && depth < 4 {
            match self.token {
                Token::Name("in" | "of" | "from") => break,
                Token::Name("const" | "let" | "var" | "my" | "await") | Token::Op("," | "*" | "...") => {}
                Token::Name("as") | Token::Op(":") if depth > 0 || self.token != Token::Op(":") => {
                    self.advance();
                    match (names.last_mut(), self.token) {
                        (Some((_, name)), Token::Name(alias)) => *name = alias,
                        _ => continue,
                    }
                }
                Token::Name(name) => names.push((name, name)),
                Token::Op("(") if self.language == Perl && !names.is_empty() => break,
                Token::Op("(" | "[" | "{") => depth += 1,
                Token::Op(")" | "]" | "}") if depth > 0 => depth -= 1,
                Token::Newline(_) if depth > 0 => {}
                _ => break,
            }
            self.advance();
        }
        names
    }

    /// Reads `for NAMES in VALUES`. The result is whether that changed what is known of the names.
    pub(super) fn loop_header(&mut self) -> bool {
        self.advance();
        let is_named =
            self.language != Perl || matches!(self.token, Token::Name(name) if name == "my" || name.starts_with('$'));
        let mut names = if is_named { self.pattern() } else { vec![("$_", "$_")] };
        if !(self.eat(Token::Name("in")) || self.eat(Token::Name("of")) || self.language == Perl) {
            // `for (i = 0; …`
            names.pop().into_iter().for_each(|(_, name)| self.bind(name, super::value::NUMBER));
            return false;
        }
        let values = self.nested(|reader| {
            let mut values = vec![reader.sum()];
            while reader.eat(Token::Op(",")) {
                values.push(reader.sum());
            }
            if let [only] = values[..] { only } else { reader.list(values) }
        });
        let is_known = |reader: &Self| {
            names.iter().any(|(_, name)| reader.variables.get(name).is_some_and(|value| value.is_informative()))
        };
        let (was_known, element) = (is_known(self), self.element(values));
        self.bind_all(&names, element);
        was_known || is_known(self)
    }

    pub(super) fn bind_all(&mut self, names: &[(&'a str, &'a str)], value: Value<'a>) {
        if let [(_, name)] = names { self.bind(name, value) } else { self.destructure(names, value) }
    }

    /// An expression that a loop may follow, as in a comprehension. It is read again once the loop's values are known.
    pub(super) fn repeated_expression(&mut self) -> Value<'a> {
        let (start, deeds) = (self.position(), self.deeds.len());
        let value = self.expression();
        let (first_deeds, journal, mut is_stale) = (deeds..self.deeds.len(), self.journal.len(), false);
        while matches!((self.language, self.token), (Python | Perl, Token::Name("for" | "foreach"))) {
            is_stale |= self.loop_header();
            while self.eat(Token::Name("if")) {
                self.expression();
            }
        }
        if is_stale {
            self.deeds.drain(first_deeds);
        }
        let value = if is_stale { self.elsewhere(start, Self::expression) } else { value };
        self.undo(journal);
        value
    }

    /// Python's `if …:`, `for …:` and the like.
    fn branch(&mut self) {
        let indent = self.indent;
        if self.token == Token::Name("for") {
            self.loop_header();
        } else {
            self.advance();
        }
        self.block(Body::Indented(indent));
    }

    pub(super) fn is_inside(&self, body: Body) -> bool {
        match (body, self.token) {
            (_, Token::End) | (Body::Braces, Token::Op("}")) => false,
            (Body::Indented(outer), Token::Newline(indent)) => indent > outer,
            _ => true,
        }
    }

    /// Code that may or may not run. After it, what it assigned may also have its old value.
    pub(super) fn block(&mut self, body: Body) {
        let journal = self.journal.len();
        if let Body::Braces = body {
            self.advance();
        }
        self.nested(|reader| {
            while reader.is_inside(body) {
                reader.statement();
            }
            Value::Unknown
        });
        self.eat(Token::Op("}"));
        let mut merged = HashSet::default();
        for index in journal..self.journal.len() {
            if let (name, Some(old)) = self.journal[index]
                && let Some(new) = self.variables.get_mut(name)
                && (old.is_informative() || new.is_informative())
                && merged.insert(name)
                && old.choices().count() + new.choices().count() <= MOST_MERGED
            {
                *new = Value::one_of(self.arena, [old, *new]);
                self.spend(4 * old.choices().count());
            }
        }
    }

    /// Whether it was an import statement, and not JavaScript's `import(…)`.
    fn import(&mut self) -> bool {
        if matches!(self.lexer.upcoming(), [b'(' | b'.', ..]) && self.language == JavaScript {
            return false;
        }
        let is_from = self.advance() == Token::Name("from");
        if self.language == JavaScript {
            let is_whole = self.token != Token::Op("{");
            let names = self.pattern();
            if let (true, Token::Quoted(_, module)) = (self.eat(Token::Name("from")), self.token) {
                let module = Value::Library(super::calls::module(module));
                self.destructure(&names, module);
                names.first().filter(|_| is_whole).into_iter().for_each(|(_, name)| self.bind(name, module));
            }
            return true;
        }
        loop {
            let mut module = self.name().unwrap_or("");
            while self.eat(Token::Op(".")) {
                let name = self.name().unwrap_or("");
                module = self.joined([module, ".", name]);
            }
            if is_from && self.eat(Token::Name("import")) {
                let names = self.pattern();
                self.destructure(&names, Value::Library(module));
                self.open_modules.extend((names.is_empty() && self.open_modules.len() < 8).then_some(module));
            } else if self.eat(Token::Name("as")) {
                self.name().into_iter().for_each(|alias| self.bind(alias, Value::Library(module)));
            }
            if !self.eat(Token::Op(",")) {
                return true;
            }
        }
    }
}
