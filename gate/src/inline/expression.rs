//! Expressions. Only the operators that build strings, paths and lists are computed.

use super::Deed;
use super::calls;
use super::function::Body;
use super::lexer::{Quote, Token};
use super::reader::Reader;
use super::value::{Entry, MOST_ITEMS, NUMBER, Value};
use crate::program::Language::{Awk, JavaScript, Perl, Php, Python, Ruby};

/// What is between brackets: the arguments of a call, or the items of a list or a map.
#[derive(Clone, Copy)]
pub(super) struct Items<'a> {
    pub(super) given: &'a [Value<'a>],
    pub(super) named: &'a [Entry<'a>],
    /// Whether brackets around it make a list, rather than only group.
    is_list: bool,
}

impl<'a> Reader<'a> {
    fn is_keyword(&self, name: &str) -> bool {
        matches!(name, "if" | "else" | "for" | "in" | "as" | "or" | "and" | "while")
            || (matches!(self.language, Perl | Ruby) && matches!(name, "foreach" | "unless" | "do" | "end"))
    }

    pub(super) fn expression(&mut self) -> Value<'a> {
        self.nested(|reader| {
            let mut value = reader.sum();
            while let Some(combined) = reader.loose_operator(value) {
                value = combined;
            }
            value
        })
    }

    fn loose_operator(&mut self, left: Value<'a>) -> Option<Value<'a>> {
        let (Token::Op(operator) | Token::Name(operator)) = self.token else { return None };
        let either = |reader: &mut Self, left, right| {
            reader.spend(Value::choices(left).count());
            Value::one_of(reader.arena, [left, right])
        };
        let operand = |reader: &mut Self| {
            reader.advance();
            reader.sum()
        };
        Some(match (self.language, operator) {
            (_, "or" | "||" | "??") | (Python, "else") => {
                let right = operand(self);
                either(self, left, right)
            }
            (Python, "if") => {
                operand(self);
                while !matches!(self.token, Token::Name("else" | "if")) && self.loose_operator(Value::Unknown).is_some()
                {
                }
                left
            }
            (_, "?") => {
                self.advance();
                let chosen = self.expression();
                let other = if self.eat(Token::Op(":")) { self.expression() } else { Value::Unknown };
                either(self, chosen, other)
            }
            (Php, "as") => {
                self.advance();
                let element = self.element(left);
                self.name().into_iter().for_each(|name| self.bind(name, element));
                left
            }
            (_, "as") => {
                self.advance();
                self.name().filter(|_| self.language == Python).into_iter().for_each(|name| self.bind(name, left));
                left
            }
            (Awk, "|" | "|&") => {
                self.advance();
                if self.token == Token::Name("getline") {
                    self.record(left, Deed::Shell);
                }
                self.sum()
            }
            (_, "and" | "&&") => operand(self),
            (_, "==" | "!=" | "===" | "!==" | "<" | ">" | "<=" | ">=" | "in" | "is" | "not" | "=~" | "!~" | "~")
            | (Python | JavaScript, "|" | "&") => {
                operand(self);
                Value::Unknown
            }
            _ => return None,
        })
    }

    pub(super) fn sum(&mut self) -> Value<'a> {
        let mut value = self.product();
        loop {
            let joins = match (self.language, self.token) {
                (Python, Token::Quoted(..)) | (Awk, Token::Quoted(..) | Token::Number(_) | Token::Op("(")) => true,
                (Awk, Token::Name(name)) if !self.is_keyword(name) => true,
                (Perl | Php, Token::Op(".")) | (_, Token::Op("+" | "-")) => self.advance() == Token::Op("."),
                _ => return value,
            };
            let right = self.product();
            value = if joins { self.concat(&[value, right]) } else { self.add(value, right) };
        }
    }

    fn add(&mut self, left: Value<'a>, right: Value<'a>) -> Value<'a> {
        self.each(left, |reader, left| match (left, right) {
            (Value::List(_), _) | (_, Value::List(_)) => {
                reader.each(right, |reader, right| reader.extended(left, right.items()))
            }
            (Value::Path(_), _) => reader.path(&[left, right]),
            _ if left.is_textual() || right.is_textual() => reader.concat(&[left, right]),
            (Value::Number(_), _) | (_, Value::Number(_)) => NUMBER,
            _ => Value::Unknown,
        })
    }

    fn extended(&mut self, list: Value<'a>, more: &[Value<'a>]) -> Value<'a> {
        let is_full = list.items().len() + more.len() > MOST_ITEMS;
        let adds_nothing =
            list.items().last() == Some(&Value::Unknown) && !more.iter().any(|item| item.is_informative());
        if is_full || adds_nothing { list } else { self.list(list.items().iter().chain(more).copied()) }
    }

    fn product(&mut self) -> Value<'a> {
        let mut value = self.postfix();
        while let Token::Op(operator @ ("/" | "%" | "*" | "**" | "//")) = self.token {
            self.advance();
            let right = self.postfix();
            value = self.each(value, |reader, left| match (operator, left, right) {
                ("%", Value::Text(format), Value::List(values)) => reader.percent_format(format, values),
                ("%", Value::Text(format), _) => reader.percent_format(format, &[right]),
                ("/", ..) if left.is_textual() || right.is_textual() => reader.path(&[left, right]),
                ("//", ..) if reader.language == Perl => Value::one_of(reader.arena, [left, right]),
                _ => Value::Unknown,
            });
        }
        value
    }

    /// A value with its members, calls and indexes, and an assignment to it.
    fn postfix(&mut self) -> Value<'a> {
        while matches!(
            self.token,
            Token::Name("await" | "new" | "async" | "not" | "my") | Token::Op("!" | "-" | "\\" | "**")
        ) {
            self.advance();
        }
        let mut place = if let Token::Name(name) = self.token { Some(name) } else { None };
        let mut value = self.primary();
        loop {
            match (self.language, self.token) {
                (Python | JavaScript | Ruby, Token::Op("." | "?."))
                | (Perl | Php, Token::Op("->"))
                | (Perl | Ruby | Php, Token::Op("::")) => {
                    self.advance();
                    let Some(name) = self.name() else { continue };
                    (value, place) = self.after_dot(value, place, name);
                }
                (Awk, Token::Op("(")) if place.is_none() => return value,
                (_, Token::Op("(")) => (value, place) = (self.call(value), None),
                (Perl | Ruby | Php, _) if self.is_bare_call(value) => (value, place) = (self.call(value), None),
                (_, Token::Op(bracket @ ("[" | "{")))
                    if bracket == "[" || (self.language == Perl && place.is_some_and(|name| name.starts_with('$'))) =>
                {
                    // In Perl, `$list[0]` is an item of `@list`.
                    if let Some(name) = place.and_then(|name| name.strip_prefix('$')).filter(|_| self.language == Perl)
                    {
                        let whole = self.joined([if bracket == "[" { "@" } else { "%" }, name]);
                        value = self.variable(whole);
                    }
                    (value, place) = (self.index(value), None);
                }
                (JavaScript, Token::Quoted(Quote::Template, body)) if matches!(place, Some("$" | "Bun.$")) => {
                    self.advance();
                    value = self.literal(Quote::Command, body);
                }
                (_, Token::Op(operator @ ("=" | ":=" | "+=" | ".=" | "/="))) => {
                    self.advance();
                    let new = self.expression();
                    let new = match operator {
                        "=" | ":=" => new,
                        "/=" if new.is_textual() => self.path(&[value, new]),
                        _ => self.add(value, new),
                    };
                    place.into_iter().for_each(|name| self.bind(name, new));
                    return new;
                }
                _ => return value,
            }
        }
    }

    /// The member or the method `name` of `owner`, and the variable that it is, if any.
    fn after_dot(&mut self, owner: Value<'a>, place: Option<&'a str>, name: &'a str) -> (Value<'a>, Option<&'a str>) {
        if let Value::Library(library) = owner {
            let full = self.joined([library, ".", name]);
            return (self.variable(full), Some(full));
        }
        if self.token != Token::Op("(") && self.language != Ruby {
            return (self.each(owner, |reader, owner| reader.member(owner, name)), None);
        }
        let items = self.arguments();
        if let ("append" | "push" | "extend", Some(place)) = (name, place) {
            let more =
                if name == "extend" { items.given.first().map_or(&[][..], |list| list.items()) } else { items.given };
            let grown = self
                .each(owner, |reader, list| if let Value::List(_) = list { reader.extended(list, more) } else { list });
            self.bind(place, grown);
        }
        let result = self.each(owner, |reader, owner| reader.method(owner, name, items));
        if items.given.iter().any(|given| matches!(given, Value::Function(_)))
            || matches!(self.token, Token::Op("{") | Token::Name("do"))
        {
            let element = self.element(owner);
            self.call_back(items, element);
        }
        (result, None)
    }

    /// Runs the functions among `items` on `argument`, or gives it to the Ruby block that follows.
    fn call_back(&mut self, items: Items<'a>, argument: Value<'a>) {
        for &item in items.given {
            if let Value::Function(index) = item {
                self.call_function(index, &[argument], &[]);
            }
        }
        if self.language == Ruby
            && (self.eat(Token::Op("{")) || self.eat(Token::Name("do")))
            && self.eat(Token::Op("|"))
        {
            let names = self.pattern();
            self.bind_all(&names, argument);
        }
    }

    fn is_bare_call(&self, callee: Value) -> bool {
        let has_argument = match self.token {
            Token::Name(name) => !self.is_keyword(name),
            token => matches!(token, Token::Quoted(..)),
        };
        has_argument && matches!(callee, Value::Library(name) if calls::function(self.language, name).is_some())
    }

    fn call(&mut self, callee: Value<'a>) -> Value<'a> {
        let items = self.arguments();
        let result = self.each(callee, |reader, callee| match callee {
            Value::Function(index) => reader.call_function(index, items.given, items.named),
            Value::Library(name) => reader.library_call(name, items),
            _ => Value::Unknown,
        });
        self.call_back(items, Value::Unknown);
        result
    }

    fn arguments(&mut self) -> Items<'a> {
        let is_enclosed = self.eat(Token::Op("("));
        self.items(is_enclosed)
    }

    /// Up to and with the closing bracket if it `is_enclosed`, else as far as commas go.
    fn items(&mut self, is_enclosed: bool) -> Items<'a> {
        let mut given = bumpalo::collections::Vec::new_in(self.arena);
        let mut named = bumpalo::collections::Vec::new_in(self.arena);
        let mut is_list = false;
        loop {
            let before = self.lexer.rest.len();
            let is_named = match (self.language, self.lexer.upcoming()) {
                (Python, [b'=', next, ..]) => *next != b'=',
                (JavaScript | Ruby, [b':', next, ..]) => *next != b':',
                _ => false,
            };
            match self.token {
                Token::End => break,
                Token::Op(")" | "]" | "}") if is_enclosed => {
                    self.advance();
                    break;
                }
                Token::Op("{") if !is_enclosed => break,
                Token::Name(key) if is_named => {
                    self.advance();
                    self.advance();
                    named.push((key, self.expression()));
                }
                Token::Op("*" | "...") if is_enclosed => {
                    self.advance();
                    let spread = self.expression().items();
                    given.extend(spread.iter().copied().take(MOST_ITEMS));
                    self.spend(spread.len());
                }
                _ => {
                    let value = self.repeated_expression();
                    let is_key = self.eat(Token::Op(":")) || self.eat(Token::Op("=>"));
                    match value {
                        _ if self.lexer.rest.len() == before && is_enclosed && self.token != Token::End => {
                            _ = self.advance()
                        }
                        _ if self.lexer.rest.len() == before && value == Value::Unknown => {}
                        Value::Library(key) if is_key => named.push((key, self.repeated_expression())),
                        _ if is_key => named.push((value.text(), self.repeated_expression())),
                        Value::List(items) if self.language == Perl && self.spend(items.len()) => {
                            given.extend_from_slice(items)
                        }
                        _ => given.push(value),
                    }
                }
            }
            let has_comma = self.eat(Token::Op(","));
            is_list |= has_comma;
            if !is_enclosed && !has_comma {
                break;
            }
        }
        Items { is_list: is_list || given.len() != 1, given: given.into_bump_slice(), named: named.into_bump_slice() }
    }

    fn index(&mut self, whole: Value<'a>) -> Value<'a> {
        self.advance();
        let Items { given, named, .. } = self.items(true);
        self.each(whole, |reader, whole| match (whole, given, named) {
            (Value::List(items), [], [(from, Value::Unknown)]) => reader.slice(items, from),
            (Value::List(items), [Value::Number(at)], []) if let Ok(at) = at.parse::<usize>() => {
                items.get(at).copied().unwrap_or(Value::Unknown)
            }
            (Value::List(_), [_], []) => reader.element(whole),
            (Value::Library(name), &[Value::Text(key) | Value::Library(key)], []) if calls::is_environment(name) => {
                calls::environment(key)
            }
            (_, [Value::Text(key)], []) => reader.member(whole, key),
            _ => Value::Unknown,
        })
    }

    pub(super) fn slice(&self, items: &'a [Value<'a>], from: &str) -> Value<'a> {
        from.parse().ok().and_then(|from: usize| items.get(from..)).map_or(Value::Unknown, Value::List)
    }

    fn primary(&mut self) -> Value<'a> {
        match (self.language, self.token) {
            (_, Token::Number(digits)) => {
                self.advance();
                Value::Number(digits)
            }
            (_, Token::Quoted(quote, body)) => {
                self.advance();
                self.literal(quote, body)
            }
            (JavaScript, Token::Op("(") | Token::Name(_)) if self.is_arrow() => self.arrow(),
            (_, Token::Op(bracket @ ("(" | "[" | "{")))
                if bracket != "{" || !matches!(self.language, Awk | Perl | Php) =>
            {
                self.advance();
                match self.items(true) {
                    Items { named: named @ [_, ..], .. } => Value::Map(named),
                    Items { given: &[only], is_list: false, .. } if bracket == "(" => only,
                    items => Value::List(items.given),
                }
            }
            (JavaScript | Php, Token::Name("function")) => {
                self.advance();
                let (name, parameters) = (self.name(), self.parameters());
                while !matches!(self.token, Token::Op("{") | Token::End) {
                    self.advance();
                }
                let function = self.function(parameters, Body::Braces);
                name.into_iter().for_each(|name| self.bind(name, function));
                function
            }
            (Awk, Token::Name("print" | "printf" | "getline")) => self.awk_redirection(),
            (_, Token::Name(name)) if !self.is_keyword(name) => {
                self.advance();
                self.variable(name)
            }
            _ => Value::Unknown,
        }
    }

    fn is_arrow(&mut self) -> bool {
        if self.token != Token::Op("(") {
            return self.lexer.upcoming().starts_with(b"=>");
        }
        let list_end = self.lexer.rest.bytes().position(|byte| matches!(byte, b'(' | b')'));
        list_end
            .and_then(|end| self.lexer.rest[end..].strip_prefix(')'))
            .is_some_and(|rest| rest.trim_start().starts_with("=>"))
    }

    fn arrow(&mut self) -> Value<'a> {
        let parameters = match self.name() {
            Some(name) => self.arena.alloc([(name, Value::Unknown)]),
            None => self.parameters(),
        };
        self.advance();
        self.function(parameters, if self.token == Token::Op("{") { Body::Braces } else { Body::Expression })
    }

    /// `print … > file`, `print … | command` and `getline name < file`.
    fn awk_redirection(&mut self) -> Value<'a> {
        let is_input = self.advance() == Token::Name("getline");
        self.nested(|reader| {
            reader.sum();
            while !is_input
                && matches!(reader.token, Token::Op("," | "?" | ":" | "==" | "!=" | "<" | "&&" | "||" | "~"))
            {
                reader.advance();
                reader.sum();
            }
            let deed = match reader.token {
                Token::Op("<") => Deed::Read,
                Token::Op(">" | ">>") if !is_input => Deed::Write,
                Token::Op("|" | "|&") => Deed::Shell,
                _ => return Value::Unknown,
            };
            reader.advance();
            let target = reader.sum();
            reader.record(target, deed);
            Value::Unknown
        })
    }
}
