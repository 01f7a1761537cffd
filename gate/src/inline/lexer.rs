//! Tokens. The languages differ here mostly in what is a string and what is a comment.

use crate::program::Language::{self, Awk, JavaScript, Perl, Php, Python, Ruby};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    Number(&'a str),
    Quoted(Quote, &'a str),
    Op(&'a str),
    /// The end of a statement, and the indentation of the next.
    Newline(usize),
    End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quote {
    Raw,
    /// With backslash escapes.
    Plain,
    /// With escapes and embedded expressions.
    Template,
    /// A template that a shell runs.
    Command,
    /// A list of words.
    Words,
    Regex,
}

#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    language: Language,
    /// The text after the last token.
    pub(super) rest: &'a str,
    /// Whether the last token ended a value, so that `/` divides and a line break ends the statement.
    after_value: bool,
    brackets: u32,
    /// Where to go on from the end of this line, once it has named a here-document.
    after_heredoc: Option<&'a str>,
    /// The latest pattern that is searched for.
    pub(super) search: Option<&'a str>,
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

/// The length of the run of `belongs` that begins `text`.
pub(super) fn span(text: &str, belongs: impl Fn(u8) -> bool) -> usize {
    text.bytes().position(|byte| !belongs(byte)).unwrap_or(text.len())
}

impl<'a> Lexer<'a> {
    pub(super) fn new(language: Language, code: &'a str) -> Self {
        Lexer { language, rest: code, after_value: false, brackets: 0, after_heredoc: None, search: None }
    }

    pub(super) fn next(&mut self) -> Token<'a> {
        let token = self.skip_space().unwrap_or_else(|| self.token());
        self.after_value = match token {
            Token::Op(op) => matches!(op, ")" | "]" | "}" | "++" | "--"),
            Token::Name(name) if self.language != Python => {
                !matches!(name, "return" | "if" | "unless" | "while" | "when" | "and" | "or" | "not" | "split" | "grep")
            }
            Token::Newline(_) => false,
            _ => true,
        };
        token
    }

    /// What follows the last token, past blanks.
    pub(super) fn upcoming(&self) -> &'a [u8] {
        &self.rest.as_bytes()[span(self.rest, |byte| byte == b' ')..]
    }

    fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.ceil_char_boundary(len));
        self.rest = rest;
        taken
    }

    fn skip_space(&mut self) -> Option<Token<'a>> {
        let mut indent = None;
        loop {
            let line_end = || crate::vectors::find([b'\n'], self.rest.as_bytes()).unwrap_or(self.rest.len());
            let len = match (self.language, self.rest.as_bytes()) {
                (_, [b' ' | b'\t' | b'\r', ..]) => {
                    let blanks = span(self.rest, |byte| matches!(byte, b' ' | b'\t' | b'\r'));
                    indent = indent.map(|_| blanks);
                    blanks
                }
                (_, [b'\n', ..]) => {
                    indent = Some(0);
                    self.rest = self.after_heredoc.take().unwrap_or(&self.rest[1..]);
                    0
                }
                (_, [b'\\', b'\n', ..]) => 2,
                (_, [b'\\', b'\r', b'\n', ..]) => 3,
                (JavaScript | Php, [b'/', b'*', ..]) => self.rest[2..].find("*/").map_or(self.rest.len(), |at| at + 4),
                (JavaScript | Php, [b'/', b'/', ..]) | (Python | Perl | Ruby | Php | Awk, [b'#', ..]) => line_end(),
                _ => break,
            };
            self.take(len);
        }
        let ends_statement = || match self.language {
            Python => self.brackets == 0,
            Perl | Php => false,
            Awk => self.after_value,
            _ => self.after_value && !self.rest.starts_with(['.', '+', '?', '|', '&']),
        };
        indent.filter(|_| ends_statement()).map(Token::Newline)
    }

    fn token(&mut self) -> Token<'a> {
        let name_from = |from: usize| from + span(&self.rest[from..], is_name_byte);
        let is_start = |byte: u8| is_name_byte(byte) && !byte.is_ascii_digit();
        let len = match (self.language, self.rest.as_bytes()) {
            (_, []) => return Token::End,
            (_, [b'0'..=b'9', ..]) => return Token::Number(self.take(name_from(0))),
            (_, &[first, ..]) if is_name_byte(first) => return self.word(name_from(0)),
            (Perl | Ruby | Php, [b'\'', ..]) => return self.quoted(Quote::Raw),
            (Perl | Ruby | Php, [b'"', ..]) | (JavaScript, [b'`', ..]) => return self.quoted(Quote::Template),
            (Perl | Ruby | Php, [b'`', ..]) => return self.quoted(Quote::Command),
            (_, [b'"' | b'\'', ..]) => return self.quoted(Quote::Plain),
            (JavaScript | Perl | Ruby | Awk, [b'/', ..]) if !self.after_value => return self.pattern(),
            // `$#list`, `$'`, `$/` and `$./2` begin no comment, string or pattern.
            (Perl | Ruby, [b'$', mark, ..]) if b"#'\"`/.?!&+<>%".contains(mark) => return Token::Name(self.take(2)),
            (Perl | Ruby, [b'$' | b'@', ..]) | (JavaScript | Php | Awk, [b'$', ..]) => {
                return Token::Name(self.take(name_from(1)));
            }
            (Ruby, [b'%', kind @ (b'w' | b'W' | b'q' | b'Q' | b'x' | b'r'), b'(' | b'[' | b'{', ..]) => {
                self.take(2);
                return self.quoted(match kind {
                    b'w' | b'W' => Quote::Words,
                    b'Q' => Quote::Template,
                    b'x' => Quote::Command,
                    _ => Quote::Raw,
                });
            }
            (Perl | Ruby, [b'<', b'<', b'~' | b'"' | b'\'' | b'-' | b'A'..=b'Z', ..])
                if self.after_heredoc.is_none() =>
            {
                return self.heredoc();
            }
            (Php, [b'<', b'<', b'<', ..]) if self.after_heredoc.is_none() => {
                self.take(1);
                return self.heredoc();
            }
            (Ruby, &[b':', next, ..]) if is_start(next) => {
                return Token::Quoted(Quote::Raw, &self.take(name_from(1))[1..]);
            }
            (_, [b'.', b'.', b'.', ..] | [b'=' | b'!', b'=', b'=', ..]) => 3,
            (_, [b'=' | b'!' | b'<' | b'>' | b'+' | b'-' | b'*' | b'/' | b'.' | b':', b'=', ..]) => 2,
            (_, [b'=' | b'-', b'>', ..] | [b'=' | b'!', b'~', ..] | [b'?', b'.', ..] | [b'|', b'&', ..]) => 2,
            (_, &[first, second, ..]) if first == second && b"+-*/<>&|?:.".contains(&first) => 2,
            (_, [b'(' | b'[' | b'{', ..]) => {
                self.brackets = self.brackets.saturating_add(1);
                1
            }
            (_, [b')' | b']' | b'}', ..]) => {
                self.brackets = self.brackets.saturating_sub(1);
                1
            }
            _ => 1,
        };
        Token::Op(self.take(len))
    }

    /// A name, or the prefix of a string.
    fn word(&mut self, len: usize) -> Token<'a> {
        let word = self.take(len);
        let is_delimiter = |byte: u8| byte.is_ascii_punctuation() && !b"=,;)}".contains(&byte);
        let quote = match (self.language, word, self.rest.as_bytes()) {
            (Python, _, [b'"' | b'\'', ..]) if len <= 2 && word.bytes().all(|byte| b"rbufRBUF".contains(&byte)) => {
                let unformatted = if word.contains(['r', 'R']) { Quote::Raw } else { Quote::Plain };
                if word.contains(['f', 'F']) { Quote::Template } else { unformatted }
            }
            (Perl, _, &[next, ..]) if is_delimiter(next) => match word {
                "q" => Quote::Raw,
                "qq" => Quote::Template,
                "qw" => Quote::Words,
                "qx" => Quote::Command,
                "m" => return self.pattern(),
                "qr" => Quote::Regex,
                "s" | "tr" | "y" => {
                    let before = self.rest;
                    self.pattern();
                    // Unless it is a bracket, the delimiter that ends the pattern begins the replacement.
                    let shared = before.get(before.len() - self.rest.len() - 1..).filter(|_| !b"([{<".contains(&next));
                    self.rest = shared.unwrap_or(self.rest.trim_start());
                    Quote::Regex
                }
                _ => return Token::Name(word),
            },
            _ => return Token::Name(word),
        };
        self.quoted(quote)
    }

    fn pattern(&mut self) -> Token<'a> {
        let token = self.quoted(Quote::Regex);
        if let Token::Quoted(_, pattern) = token {
            self.search = Some(pattern);
        }
        token
    }

    /// The string whose opening delimiter is next.
    fn quoted(&mut self, quote: Quote) -> Token<'a> {
        let is_triple = self.language == Python && (self.rest.starts_with("\"\"\"") || self.rest.starts_with("'''"));
        let opening = self.take(if is_triple { 3 } else { 1 }).as_bytes();
        let Some(&open) = opening.first() else { return Token::End };
        let close = b"([{<".iter().position(|&bracket| bracket == open).map_or(open, |index| b")]}>"[index]);
        let is_one_line = !is_triple && open != b'`' && !matches!(self.language, Perl | Ruby | Php);
        let embeds = match (self.language, quote) {
            (JavaScript, Quote::Template) => Some(b'$'),
            (Ruby, Quote::Template | Quote::Command) => Some(b'#'),
            _ => None,
        };
        let text = self.rest.as_bytes();
        let (mut at, mut nested, mut braces, mut in_class) = (0, 0, 0, false);
        while let Some(&byte) = text.get(at) {
            match byte {
                b'\\' => at += 1,
                b'\n' if is_one_line => break,
                b'{' if braces > 0 || (at > 0 && Some(text[at - 1]) == embeds) => braces += 1,
                _ if braces > 0 => braces -= usize::from(byte == b'}'),
                b'[' | b']' if quote == Quote::Regex && is_one_line => in_class = byte == b'[',
                _ if byte == close && nested > 0 => nested -= 1,
                _ if byte == close && !in_class && (!is_triple || text[at..].starts_with(opening)) => break,
                _ if byte == open && open != close => nested += 1,
                _ => {}
            }
            at += 1;
        }
        let body = self.take(at);
        if !self.rest.starts_with('\n') {
            self.take(opening.len());
        }
        Token::Quoted(quote, body)
    }

    fn heredoc(&mut self) -> Token<'a> {
        let operator = self.take(2);
        let head = self.rest.trim_start_matches(['~', '-']);
        let name = head.trim_start_matches(['"', '\'']);
        let (name, after) = name.split_at(span(name, is_name_byte));
        // `out <<"text"` appends.
        if name.is_empty() || (self.language == Ruby && head.len() == self.rest.len() && head.starts_with(['"', '\'']))
        {
            return Token::Op(operator);
        }
        self.rest = after.strip_prefix(['"', '\'']).unwrap_or(after);
        let below = after.split_once('\n').map_or("", |(_, below)| below);
        // In PHP the statement goes on after the closing name.
        let goes_on: &[char] = if self.language == Php { &[';', ')', ','] } else { &[] };
        let is_end = |line: &str| line.trim().split(goes_on).next() == Some(name);
        let len = below.split_inclusive('\n').take_while(|line| !is_end(line)).map(str::len).sum();
        self.after_heredoc = Some(below[len..].trim_start().get(name.len()..).unwrap_or_default());
        Token::Quoted(if head.starts_with('\'') { Quote::Raw } else { Quote::Template }, &below[..len])
    }
}
