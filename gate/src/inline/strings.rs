//! Building strings: literals, templates, formats and paths.

use super::lexer::{Lexer, Quote, Token, is_name_byte, span};
use super::reader::Reader;
use super::value::{Entry, MOST_ITEMS, Value};
use crate::program::Language::{JavaScript, Perl, Php, Python, Ruby};
use crate::text::ANY;

/// Longer text is a document rather than a path or a command, and building it has a budget of its own.
const LONG_TEXT: usize = 1024;

impl<'a> Reader<'a> {
    pub(super) fn literal(&mut self, quote: Quote, body: &'a str) -> Value<'a> {
        match quote {
            Quote::Regex => Value::Unknown,
            Quote::Raw => Value::Text(body),
            Quote::Plain => Value::Text(self.unescape(body)),
            Quote::Words => self.list(body.split_whitespace().map(Value::Text)),
            Quote::Template => self.template(body),
            Quote::Command => {
                let command = self.template(body);
                self.record(command, super::Deed::Shell);
                Value::Unknown
            }
        }
    }

    fn unescape(&self, body: &'a str) -> &'a str {
        if !body.contains('\\') {
            return body;
        }
        let (mut text, mut rest) = (bumpalo::collections::String::with_capacity_in(body.len(), self.arena), body);
        while let Some((before, after)) = rest.split_once('\\') {
            let code = |digits: std::ops::Range<usize>, radix| {
                Some((char::from_u32(u32::from_str_radix(after.get(digits.clone())?, radix).ok()?)?, digits.end))
            };
            let escape = match after.chars().next() {
                Some('n') => Some(('\n', 1)),
                Some('t') => Some(('\t', 1)),
                Some('r') => Some(('\r', 1)),
                Some('\n') => Some((' ', 1)),
                Some('x') => code(1..3, 16),
                Some('u') => code(1..5, 16),
                Some('0'..='3') => code(0..3, 8),
                Some(c @ ('\\' | '"' | '\'')) => Some((c, 1)),
                c => c.filter(|_| self.language != Python).map(|c| (c, c.len_utf8())),
            };
            let (c, len) = escape.unwrap_or(('\\', 0));
            text.push_str(before);
            text.push_str(&crate::text::literal(c.encode_utf8(&mut [0; 4])));
            rest = &after[len..];
        }
        text.push_str(rest);
        text.into_bump_str()
    }

    fn template(&mut self, body: &'a str) -> Value<'a> {
        let mut parts = Vec::new();
        let (mut start, mut at) = (0, 0);
        while at < body.len() {
            let (code, len) = match (self.language, &body.as_bytes()[at..]) {
                (Python, [b'{', b'{', ..] | [b'}', b'}', ..]) => {
                    parts.push(Value::Text(self.unescape(&body[start..=at])));
                    (start, at) = (at + 2, at + 2);
                    continue;
                }
                (Python, [b'{', ..]) | (Php, [b'{', b'$', ..]) => braced(&body[at..], 1),
                (JavaScript | Perl, [b'$', b'{', ..]) | (Ruby, [b'#', b'{', ..]) => braced(&body[at..], 2),
                (Perl, &[b'$' | b'@', next, ..]) | (Php, &[b'$', next, ..]) if is_name_byte(next) => {
                    perl_variable(&body[at..])
                }
                (_, rest) => {
                    at += if rest[0] == b'\\' && self.language != Python { 2 } else { 1 };
                    continue;
                }
            };
            parts.push(Value::Text(self.unescape(&body[start..at])));
            parts.push(self.embedded(code));
            (start, at) = (at + len, at + len);
        }
        parts.push(Value::Text(self.unescape(&body[start..])));
        self.concat(&parts)
    }

    fn embedded(&mut self, code: &'a str) -> Value<'a> {
        let code = if self.language == Perl && !code.starts_with(['$', '@']) { self.joined(["$", code]) } else { code };
        let value = self.elsewhere((Lexer::new(self.language, code), Token::Op("")), |reader| {
            reader.advance();
            reader.expression()
        });
        if let (Perl, Value::List(items)) = (self.language, value) { self.join(items, " ") } else { value }
    }

    /// The parts in a row, for every choice of each.
    pub(super) fn concat(&mut self, parts: &[Value<'a>]) -> Value<'a> {
        let ways = parts.iter().fold(1usize, |ways, part| ways.saturating_mul(part.choices().count()));
        if ways == 1 {
            return Value::Text(self.joined(parts.iter().map(|part| part.text())));
        }
        // Past the limit, the choices of the first parts are kept and the others are unknown.
        let mut texts = vec![""];
        for run in parts.split_inclusive(|part| matches!(part, Value::OneOf(_))) {
            let Some((last, fixed)) = run.split_last() else { continue };
            let fixed = self.joined(fixed.iter().map(|part| part.text()));
            let last = if texts.len() * last.choices().count() > MOST_ITEMS { Value::Unknown } else { *last };
            let pairs = texts.iter().flat_map(|text| last.choices().map(move |choice| [*text, fixed, choice.text()]));
            texts = pairs.map(|pair| self.joined(pair)).collect();
        }
        Value::one_of(self.arena, texts.into_iter().map(Value::Text))
    }

    pub(super) fn joined<I: IntoIterator<Item = &'a str, IntoIter: Clone>>(&mut self, parts: I) -> &'a str {
        let parts = parts.into_iter();
        let len: usize = parts.clone().map(str::len).sum();
        if len > LONG_TEXT {
            let Some(spare) = self.spare_text.checked_sub(len) else { return ANY };
            self.spare_text = spare;
        } else if !self.spend(1 + len / 16) {
            return ANY;
        }
        let mut text = bumpalo::collections::String::with_capacity_in(len, self.arena);
        parts.for_each(|part| text.push_str(part));
        text.into_bump_str()
    }

    pub(super) fn join(&mut self, items: &[Value<'a>], separator: &'a str) -> Value<'a> {
        self.spend(items.len());
        self.concat(&items.iter().flat_map(|&item| [Value::Text(separator), item]).skip(1).collect::<Vec<_>>())
    }

    /// As `os.path.join`, where an absolute part starts again.
    pub(super) fn join_paths(&mut self, parts: &[Value<'a>]) -> Value<'a> {
        let start = parts.iter().rposition(|part| part.text().starts_with('/')).unwrap_or(0);
        self.join(&parts[start..], "/")
    }

    /// `%s` and the like.
    pub(super) fn percent_format(&mut self, format: &'a str, values: &[Value<'a>]) -> Value<'a> {
        let (mut parts, mut values, mut rest) = (Vec::new(), values.iter(), format);
        while let Some((before, after)) = rest.split_once('%') {
            let len = span(after, |byte| !byte.is_ascii_alphabetic() && byte != b'%');
            let value = match after.as_bytes().get(len) {
                Some(b'%') => Value::Text("%"),
                Some(b'd' | b'i') => values.next().map_or(Value::Unknown, |_| super::value::NUMBER),
                _ => values.next().copied().unwrap_or(Value::Unknown),
            };
            parts.extend([Value::Text(before), value]);
            rest = after.get(len + 1..).unwrap_or("");
        }
        parts.push(Value::Text(rest));
        self.spend(format.len() / 16);
        self.concat(&parts)
    }

    /// `{}`, `{0}` and `{name}`.
    pub(super) fn brace_format(&mut self, format: &'a str, values: &[Value<'a>], named: &'a [Entry<'a>]) -> Value<'a> {
        let (mut parts, mut next, mut rest) = (Vec::new(), values.iter(), format);
        while let Some((before, after)) = rest.split_once('{') {
            let (field, after) = after.split_once('}').unwrap_or_default();
            let field = &field[..span(field, is_name_byte)];
            let given =
                if field.is_empty() { next.next() } else { field.parse().ok().and_then(|at: usize| values.get(at)) };
            parts.extend([
                Value::Text(before),
                given.copied().or(Value::Map(named).field(field)).unwrap_or(Value::Unknown),
            ]);
            rest = after;
        }
        parts.push(Value::Text(rest));
        self.spend(format.len() / 16);
        self.concat(&parts)
    }
}

/// The code from `start` to the brace that closes it, and the length of it all.
fn braced(text: &str, start: usize) -> (&str, usize) {
    let mut depth = 0;
    let closes = |byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth < 0
    };
    text[start..]
        .bytes()
        .position(closes)
        .map_or((&text[start..], text.len()), |len| (&text[start..start + len], start + len + 1))
}

/// `$name`, `$name{key}` or `$name[0]`.
fn perl_variable(text: &str) -> (&str, usize) {
    let mut len = 1 + span(&text[1..], is_name_byte);
    if text[len..].starts_with(['{', '[']) {
        let key_end = len + 1 + span(&text[len + 1..], |byte| is_name_byte(byte) || b"'$".contains(&byte));
        len = if text[key_end..].starts_with(['}', ']']) { key_end + 1 } else { len };
    }
    (&text[..len], len)
}
