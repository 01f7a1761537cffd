//! From words to arguments: tildes, substitutions, field splitting and globs.

use std::ops::Range;

use bumpalo::Bump;
use bumpalo::collections::{String, Vec};

use super::variables::Key;
use super::{Analyser, braces};
use crate::effect::{Arg, Stream};
use crate::shell::is_name;
use crate::shell::syntax::{List, Part, Parts, Word};
use crate::text::{self, MARKER_LEN, Unknown};
use crate::{path, wildcard};

pub(super) const DEFAULT_SEPARATORS: &str = " \t\n";

/// The arguments that one word gives, and the one under way.
pub(super) struct Fields<'a> {
    done: Vec<'a, Arg<'a>>,
    text: String<'a>,
    /// Quotes make an argument even of nothing.
    begun: bool,
    /// The stretches of `text` in which wildcards count.
    unquoted: Vec<'a, Range<usize>>,
    /// The one value that `text` consists of, if so.
    whole: Option<Arg<'a>>,
    /// False where a word stays one string, as in an assignment.
    pub splits: bool,
}

impl<'a> Fields<'a> {
    fn new(arena: &'a Bump, splits: bool) -> Self {
        let (done, unquoted) = (Vec::new_in(arena), Vec::new_in(arena));
        Fields { done, text: String::new_in(arena), begun: false, unquoted, whole: None, splits }
    }

    pub fn push_quoted(&mut self, value: Arg<'a>) {
        if !value.text.is_empty() {
            self.whole = self.text.is_empty().then_some(value);
        }
        self.begun = true;
        self.text.push_str(value.text);
    }

    fn push_unquoted(&mut self, mut value: Arg<'a>) {
        value.many |= value.text.len() == MARKER_LEN && text::starts_arbitrary(value.text);
        if !value.text.is_empty() {
            self.unquoted.push(self.text.len()..self.text.len() + value.text.len());
            self.push_quoted(value);
        }
    }

    /// The text as a pattern in which only unquoted wildcards count.
    fn pattern(&self) -> std::string::String {
        let (mut pattern, mut done) = (std::string::String::new(), 0);
        for stretch in &self.unquoted {
            wildcard::push_escaped(&mut pattern, &self.text[done..stretch.start]);
            pattern.push_str(&self.text[stretch.clone()]);
            done = stretch.end;
        }
        wildcard::push_escaped(&mut pattern, &self.text[done..]);
        pattern
    }

    fn take(&mut self) -> Arg<'a> {
        let arena = self.text.bump();
        let text = std::mem::replace(&mut self.text, String::new_in(arena)).into_bump_str();
        self.unquoted.clear();
        self.begun = false;
        self.whole.take().unwrap_or(Arg::new(text))
    }
}

impl<'a> Analyser<'a> {
    pub(super) fn fields(&mut self, words: &'a [Word<'a>]) -> Vec<'a, Arg<'a>> {
        let mut fields = Fields::new(self.arena, true);
        fields.done.reserve(words.len());
        for word in words {
            match word.parts {
                [] => fields.done.push(Arg::new(word.source)),
                [Part::Quoted(text)] => fields.done.push(Arg::new(text)),
                parts => match braces::expand(self.arena, parts) {
                    Ok(None) => self.word(parts, &mut fields),
                    Ok(Some(words)) => words.into_iter().for_each(|parts| self.word(parts, &mut fields)),
                    Err(limit) => self.refuse(limit),
                },
            }
        }
        self.spend(fields.done.len());
        fields.done
    }

    fn word(&mut self, parts: Parts<'a>, fields: &mut Fields<'a>) {
        if self.spend(parts.len()) {
            self.parts_with_tilde(parts, fields);
            self.end_field(fields);
        }
    }

    /// A word that is neither split nor matched against files.
    pub(super) fn string(&mut self, word: &Word<'a>) -> Arg<'a> {
        if word.parts.is_empty() { Arg::new(word.source) } else { self.joined(word.parts, false) }
    }

    /// The value of an assignment, where a tilde also counts after a colon.
    pub(super) fn assigned(&mut self, word: &Word<'a>) -> Arg<'a> {
        let value = self.string(word);
        if !word.parts.iter().any(|part| matches!(part, Part::Bare(text) if text.contains(":~/"))) {
            return value;
        }
        let home = self.home();
        Arg::new(self.keep(value.text.replace(":~/", &[":", home, "/"].concat())))
    }

    pub(super) fn joined(&mut self, parts: Parts<'a>, quoted: bool) -> Arg<'a> {
        if let [Part::Quoted(text)] = parts {
            return Arg::new(text);
        }
        let mut fields = Fields::new(self.arena, false);
        if quoted {
            self.parts(parts, true, &mut fields)
        } else {
            self.parts_with_tilde(parts, &mut fields)
        }
        self.bytes += fields.text.len();
        fields.take()
    }

    pub(super) fn pattern(&mut self, parts: Parts<'a>) -> std::string::String {
        let mut fields = Fields::new(self.arena, false);
        self.parts(parts, false, &mut fields);
        fields.pattern()
    }

    /// Follows what `parts` run, where their value does not matter.
    pub(super) fn visit(&mut self, parts: Parts<'a>) {
        for part in parts {
            match *part {
                Part::Bare(_) | Part::Quoted(_) => {}
                Part::DoubleQuoted(inner) | Part::Extglob(inner) => self.visit(inner),
                Part::Parameter(parameter) if !parameter.operator.ends_with('=') => {
                    [parameter.index.unwrap_or_default(), parameter.argument, parameter.replacement]
                        .into_iter()
                        .for_each(|parts| self.visit(parts));
                }
                Part::Substitution(list) => _ = self.substitution(list),
                _ => _ = self.joined(std::slice::from_ref(part), true),
            }
        }
    }

    pub(super) fn parts_with_tilde(&mut self, parts: Parts<'a>, fields: &mut Fields<'a>) {
        let [Part::Bare(first), rest @ ..] = parts else { return self.parts(parts, false, fields) };
        // An argument that looks like an assignment, such as `of=~/x`, has its tilde expanded too.
        let start = first.find("=~").filter(|at| fields.splits && is_name(&first[..*at])).map_or(0, |at| at + 1);
        let end = first[start..].find('/').map(|slash| start + slash).or(rest.is_empty().then_some(first.len()));
        let Some((end, folder)) = end.and_then(|end| Some((end, self.tilde(first[start..end].strip_prefix('~')?)?)))
        else {
            return self.parts(parts, false, fields);
        };
        fields.push_quoted(Arg::new(&first[..start]));
        fields.push_quoted(Arg::new(folder));
        fields.push_unquoted(Arg::new(&first[end..]));
        self.parts(rest, false, fields);
    }

    fn tilde(&mut self, user: &str) -> Option<&'a str> {
        let home = self.context.home;
        Some(match user {
            "" => self.home(),
            "+" => self.cwd(),
            "-" => self.variable("OLDPWD").first()?.text,
            _ if user == path::base_name(home) => home,
            "root" => "/root",
            _ if !Unknown::Token.holds(user) => return None,
            _ if home == "/root" => self.concat(&["/home/", user]),
            _ => self.concat(&[&path::parent(home), "/", user]),
        })
    }

    pub(super) fn parts(&mut self, parts: Parts<'a>, quoted: bool, fields: &mut Fields<'a>) {
        for part in parts {
            match *part {
                Part::Bare(text) => fields.push_unquoted(Arg::new(text)),
                Part::Quoted(text) => fields.push_quoted(Arg::new(text)),
                Part::DoubleQuoted(inner) => self.parts(inner, true, fields),
                Part::Parameter(parameter) => self.parameter(parameter, quoted, fields),
                Part::Substitution(list) => {
                    let value = match self.substitution(list) {
                        Stream::Text(text) if quoted || !fields.splits => Arg::new(self.whole_output(list, text)),
                        Stream::Text(text) => Arg::new(text.trim_end_matches('\n')),
                        Stream::Lines(lines) => Arg { many: !quoted, ..self.choose_item(list, lines) },
                        Stream::File(_) | Stream::Inherited => Arg::new(Unknown::Any.marker()),
                    };
                    self.push_value(value, quoted, fields);
                }
                Part::Process { list, output } => {
                    fields.push_quoted(Arg::new(self.process_substitution(list, output)));
                }
                Part::Arithmetic(inner) => {
                    self.arithmetic(inner);
                    fields.push_quoted(Arg::new(Unknown::Number.marker()));
                }
                Part::Extglob(inner) => {
                    self.visit(inner);
                    fields.push_unquoted(Arg::new("*"));
                }
                Part::Unparsed(code) => {
                    self.unknown_code("text that is not valid shell syntax", code);
                    fields.push_quoted(Arg::new(Unknown::Any.marker()));
                }
            }
        }
    }

    /// The value of a substitution that is not split. An unknown last line or word may be none at all, and then the
    /// line break or the blank before it goes too.
    fn whole_output(&mut self, list: List<'a>, text: &'a str) -> &'a str {
        let text = text.trim_end_matches('\n');
        match text.strip_suffix(text::ANY).and_then(|rest| rest.strip_suffix([' ', '\n'])) {
            Some(rest) if self.pick(list, 2) == Some(1) => rest.trim_end_matches('\n'),
            _ => text,
        }
    }

    /// Adds the result of an expansion, split into fields unless it is quoted.
    pub(super) fn push_value(&mut self, value: Arg<'a>, quoted: bool, fields: &mut Fields<'a>) {
        if quoted || value.found.is_some() {
            return fields.push_quoted(value);
        }
        let separators = if fields.splits { self.separators() } else { "" };
        let mut rest = value.text;
        while let Some((at, separator)) = rest.char_indices().find(|(_, letter)| separators.contains(*letter)) {
            fields.push_unquoted(Arg::new(&rest[..at]));
            fields.begun |= !separator.is_whitespace();
            self.end_field(fields);
            rest = &rest[at + separator.len_utf8()..];
        }
        fields.push_unquoted(Arg { text: rest, many: value.many && rest.len() == value.text.len(), found: None });
    }

    pub(super) fn separators(&mut self) -> &'a str {
        match self.state(Key::Variable("IFS")) {
            Some([separators, ..]) if text::is_known(separators.text) => separators.text,
            _ => DEFAULT_SEPARATORS,
        }
    }

    pub(super) fn end_field(&mut self, fields: &mut Fields<'a>) {
        if !fields.begun {
            return;
        }
        let has_wildcard = |stretch: &Range<usize>| fields.text[stretch.clone()].contains(['*', '?', '[']);
        let pattern = fields.unquoted.iter().any(has_wildcard).then(|| fields.pattern());
        self.bytes += fields.text.len();
        let field = fields.take();
        match pattern.filter(|pattern| wildcard::is_pattern(pattern)) {
            Some(pattern) => self.glob(field, &pattern, &mut fields.done),
            None => fields.done.push(field),
        }
    }

    /// Follows an arithmetic expression. Whatever it assigns becomes a number.
    pub(super) fn arithmetic(&mut self, parts: Parts<'a>) {
        let expression = self.joined(parts, true).text;
        self.assign_numbers(expression);
    }

    pub(super) fn assign_numbers(&mut self, expression: &'a str) {
        for name in expression
            .split(|letter: char| !(letter.is_ascii_alphanumeric() || letter == '_'))
            .filter(|word| is_name(word))
        {
            let at = name.as_ptr().addr() - expression.as_ptr().addr();
            let (before, after) = (expression[..at].trim_end(), expression[at + name.len()..].trim_start());
            let operator = after.strip_prefix(['+', '-', '*', '/', '%', '&', '|', '^']).unwrap_or(after);
            let assigns = operator.starts_with('=') && !operator.starts_with("==");
            if assigns || ["++", "--"].iter().any(|step| before.ends_with(step) || after.starts_with(step)) {
                self.found.variables.set(Key::Variable(name), Arg::new(Unknown::Number.marker()));
            }
        }
    }
}
