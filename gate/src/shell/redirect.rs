//! Redirections and heredocs.

use std::cell::Cell;

use bumpalo::collections::String;
use nom::Parser as _;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::digit1;
use nom::combinator::{opt, recognize};
use nom::sequence::delimited;

use super::parser::{Parsed, Parser, blanks};
use super::syntax::{Part, Parts, Redirect, RedirectKind, Word};
use super::word::Within;

pub(super) struct PendingHeredoc<'a> {
    delimiter: &'a str,
    strips_tabs: bool,
    expands: bool,
    body: &'a Cell<Parts<'a>>,
}

/// The descriptor, if one is written, and the operator.
fn opening(input: &str) -> Parsed<'_, (Option<&str>, &str)> {
    let named =
        recognize(delimited(tag("{"), take_while1(|letter: char| letter.is_alphanumeric() || letter == '_'), tag("}")));
    let reads = alt((tag("<<<"), tag("<<-"), tag("<<"), tag("<>"), tag("<&"), tag("<")));
    let writes = alt((tag(">>"), tag(">|"), tag(">&"), tag(">")));
    let both = alt((tag("&>>"), tag("&>"))).map(|operator| (None, operator));
    alt(((opt(alt((digit1, named))), alt((writes, reads))), both)).parse(input)
}

impl<'a> Parser<'a> {
    /// A redirection, if one is next.
    #[inline]
    pub fn redirect(&mut self, input: &'a str) -> Parsed<'a, Option<Redirect<'a>>> {
        match input.as_bytes() {
            [b'<' | b'>' | b'{' | b'0'..=b'9', ..] | [b'&', b'>', ..] => self.possible_redirect(input),
            _ => Ok((input, None)),
        }
    }

    fn possible_redirect(&mut self, input: &'a str) -> Parsed<'a, Option<Redirect<'a>>> {
        let (rest, (written, operator)) = match opening(input) {
            Ok((rest, (_, "<" | ">"))) if rest.starts_with('(') => return Ok((input, None)),
            Ok(opened) => opened,
            Err(_) => return Ok((input, None)),
        };
        let (rest, target) = self.word(blanks(rest))?;
        let kind = match operator {
            "<" => RedirectKind::Read(target),
            "<>" => RedirectKind::ReadWrite(target),
            "<<<" => RedirectKind::HereString(target),
            "<&" | ">&" => RedirectKind::Duplicate { target, output: operator == ">&" },
            "<<" | "<<-" => RedirectKind::Heredoc(self.announce_heredoc(target, operator == "<<-", rest)),
            _ => RedirectKind::Write { target, append: operator.ends_with(">>") },
        };
        let descriptor = written.map_or(Some(u32::from(!operator.starts_with('<'))), |digits| digits.parse().ok());
        Ok((rest, Some(Redirect { descriptor, kind })))
    }

    fn announce_heredoc(&mut self, word: Word<'a>, strips_tabs: bool, rest: &str) -> &'a Cell<Parts<'a>> {
        let source = word.source.replace("\\\n", "");
        let mut delimiter = String::new_in(self.arena);
        match word.parts {
            [Part::Quoted(text)] => delimiter.push_str(text),
            _ => remove_quotes(&source, &mut delimiter),
        }
        // To bash a carriage return is part of the word.
        delimiter.extend(rest.starts_with('\r').then_some('\r'));
        let (body, expands) = (&*self.arena.alloc(Cell::default()), !source.contains(['\'', '"', '\\']));
        self.heredocs.push(PendingHeredoc { delimiter: delimiter.into_bump_str(), strips_tabs, expands, body });
        body
    }

    /// Reads the bodies that the line just ended has announced.
    pub fn heredoc_bodies(&mut self, mut input: &'a str) -> Parsed<'a, ()> {
        for heredoc in std::mem::take(&mut self.heredocs) {
            let (mut text, rest) = heredoc.split(input, self.in_substitution);
            if heredoc.strips_tabs {
                let mut stripped = String::with_capacity_in(text.len(), self.arena);
                stripped.extend(text.split_inclusive('\n').map(|line| line.trim_start_matches('\t')));
                text = stripped.into_bump_str();
            }
            heredoc.body.set(if heredoc.expands {
                self.apart(|parser| parser.quoted_parts(text, Within::Heredoc))?.unwrap_or_else(|| self.unparsed(text))
            } else {
                self.arena.alloc([Part::Quoted(text)])
            });
            input = rest;
        }
        Ok((input, ()))
    }
}

impl PendingHeredoc<'_> {
    /// The body, and what follows its delimiter. The end of the input also ends it.
    fn split<'a>(&self, input: &'a str, in_substitution: bool) -> (&'a str, &'a str) {
        let mut start = 0;
        while start < input.len() {
            let length = self.line_length(&input[start..]);
            let line = &input[start..start + length];
            let line = if self.strips_tabs { line.trim_start_matches('\t') } else { line };
            let continued = self.expands && line.len() > self.delimiter.len() && line.contains('\n');
            if line == self.delimiter || (continued && line.replace("\\\n", "") == self.delimiter) {
                return (&input[..start], input.get(start + length + 1..).unwrap_or(&input[input.len()..]));
            }
            // In `$(…)`, bash also takes a delimiter that the closing bracket follows on its line.
            if in_substitution && let Some(rest) = line.strip_prefix(self.delimiter).filter(|rest| rest.contains(')')) {
                return (&input[..start], &input[start + length - rest.len()..]);
            }
            start += length + 1;
        }
        input.split_at(input.len())
    }

    /// Where the body expands, a backslash continues a line.
    fn line_length(&self, input: &str) -> usize {
        let backslashes = |end| input.as_bytes()[..end].iter().rev().take_while(|byte| **byte == b'\\').count();
        let mut ends = crate::vectors::find_all([b'\n'], input.as_bytes());
        ends.find(|end| !self.expands || backslashes(*end) % 2 == 0).unwrap_or(input.len())
    }
}

/// A delimiter loses its quotes, and nothing in it expands.
fn remove_quotes(source: &str, output: &mut String) {
    let (mut letters, mut quote) = (source.chars().peekable(), None);
    while let Some(letter) = letters.next() {
        match (letter, quote) {
            ('\'' | '"', None) => quote = Some(letter),
            (_, Some(open)) if letter == open => quote = None,
            ('$', None) if matches!(letters.peek(), Some('\'' | '"')) => {}
            ('\\', None) => output.extend(letters.next()),
            ('\\', Some('"')) => output.push(letters.next_if(|next| "$`\"\\".contains(*next)).unwrap_or(letter)),
            _ => output.push(letter),
        }
    }
}
