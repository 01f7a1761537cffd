//! The parser's state, and the grammar from a script down to a pipeline.

use bumpalo::Bump;
use bumpalo::collections::Vec;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::combinator::value;
use nom::error::{ErrorKind, ParseError};
use nom::{IResult, Offset, Parser as _};

use super::redirect::PendingHeredoc;
use super::syntax::{After, Chain, List, Pipeline};
use crate::limit::{Limit, MAX_COMMAND_BYTES, MAX_DEPTH};

/// What parsed, and why the rest did not. Bash runs the lines before a syntax error.
#[derive(Debug)]
pub struct Script<'a> {
    pub list: List<'a>,
    pub error: Option<SyntaxError>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected} at byte {offset}")]
pub struct SyntaxError {
    pub offset: usize,
    pub expected: &'static str,
}

pub fn parse<'a>(arena: &'a Bump, source: &'a str) -> Result<Script<'a>, Limit> {
    parse_nested(arena, source, 0)
}

/// Parses code that is met `depth` levels into other code.
pub fn parse_nested<'a>(arena: &'a Bump, source: &'a str, depth: u32) -> Result<Script<'a>, Limit> {
    if source.len() > MAX_COMMAND_BYTES {
        return Err(Limit::Size);
    }
    let look_ahead = source.len() * MAX_DEPTH as usize;
    let mut parser = Parser { arena, depth, look_ahead, heredocs: std::vec::Vec::new(), in_substitution: false };
    let mut chains = Vec::with_capacity_in(1, arena);
    let end = parser.chains(source, &mut chains).and_then(|(rest, ())| end_of_input(rest));
    let error = match end {
        Ok(_) => None,
        Err(error) => {
            let (rest, expected) = syntax_fault(error)?;
            Some(SyntaxError { offset: source.len().saturating_sub(rest.len()), expected })
        }
    };
    Ok(Script { list: chains.into_bump_slice(), error })
}

pub(super) struct Parser<'a> {
    pub arena: &'a Bump,
    depth: u32,
    /// Bytes that telling `((` from `( (` may still read ahead.
    pub look_ahead: usize,
    /// Announced on the current line.
    pub heredocs: std::vec::Vec<PendingHeredoc<'a>>,
    pub in_substitution: bool,
}

#[derive(Debug)]
pub(super) enum Fault<'a> {
    Expected(&'a str, &'static str),
    Limit(Limit),
}

pub(super) const TOO_DEEP: nom::Err<Fault<'static>> = nom::Err::Failure(Fault::Limit(Limit::Depth));

pub(super) type Parsed<'a, T> = IResult<&'a str, T, Fault<'a>>;

impl<'a> ParseError<&'a str> for Fault<'a> {
    fn from_error_kind(input: &'a str, _: ErrorKind) -> Self {
        Fault::Expected(input, "something else")
    }

    fn append(_: &'a str, _: ErrorKind, other: Self) -> Self {
        other
    }
}

/// Where the syntax is wrong and what was expected there, unless a limit was passed.
pub(super) fn syntax_fault<'a>(error: nom::Err<Fault<'a>>) -> Result<(&'a str, &'static str), Limit> {
    match error {
        nom::Err::Error(fault) | nom::Err::Failure(fault) => match fault {
            Fault::Expected(rest, expected) => Ok((rest, expected)),
            Fault::Limit(limit) => Err(limit),
        },
        nom::Err::Incomplete(_) => Ok(("", "more")),
    }
}

pub(super) fn expected<'a, T>(input: &'a str, what: &'static str) -> Parsed<'a, T> {
    Err(nom::Err::Failure(Fault::Expected(input, what)))
}

pub(super) fn end_of_input(input: &str) -> Parsed<'_, ()> {
    if input.is_empty() { Ok((input, ())) } else { expected(input, "a command") }
}

/// Text that the grammar requires here.
pub(super) fn symbol<'a>(input: &'a str, text: &'static str) -> Parsed<'a, ()> {
    input.strip_prefix(text).map_or_else(|| expected(input, text), |rest| Ok((rest, ())))
}

/// The bytes before the first for which `stop` holds. `stop` must answer alike for all bytes past ASCII.
#[inline]
pub(super) fn split_before(input: &str, stop: impl Fn(u8) -> bool) -> (&str, &str) {
    input.split_at(input.bytes().position(stop).unwrap_or(input.len()))
}

/// What lies between `start` and its tail `rest`.
pub(super) fn consumed<'a>(start: &'a str, rest: &str) -> &'a str {
    &start[..start.offset(rest)]
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn is_name(text: &str) -> bool {
    text.bytes().next().is_some_and(|first| !first.is_ascii_digit()) && text.bytes().all(is_name_byte)
}

/// Whether a word would end here.
#[inline]
pub(super) fn at_boundary(mut input: &str) -> bool {
    while let Some(rest) = input.strip_prefix("\\\n") {
        input = rest;
    }
    match input.as_bytes() {
        [b'<' | b'>', b'(', ..] => false,
        [] | [b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>', ..] | [b'\r', b'\n', ..] => true,

        _ => false,
    }
}

/// What follows the reserved word `word`, if it is next.
#[inline]
pub(super) fn keyword<'a>(input: &'a str, word: &str) -> Option<&'a str> {
    input.strip_prefix(word).filter(|rest| at_boundary(rest))
}

/// The next word, if it is short and plain enough to be a reserved one.
pub(super) fn short_word(input: &str) -> (&str, &str) {
    let (word, rest) = split_before(input, |byte| !(byte.is_ascii_lowercase() || matches!(byte, b'{' | b'}' | b'[')));
    if at_boundary(rest) { (word, rest) } else { ("", input) }
}

/// Skips blanks, continued lines and a comment, but not the end of the line.
#[inline]
pub(super) fn blanks(mut input: &str) -> &str {
    loop {
        input = match input.as_bytes() {
            [b' ' | b'\t', ..] | [b'\r', b'\n', ..] => &input[1..],
            [b'\\', b'\n', ..] => &input[2..],
            [b'#', ..] => return &input[crate::vectors::find([b'\n'], input.as_bytes()).unwrap_or(input.len())..],
            _ => return input,
        }
    }
}

fn ends_list(input: &str) -> bool {
    matches!(input.as_bytes(), [] | [b')', ..] | [b';', b';' | b'&', ..])
        || matches!(short_word(input).0, "then" | "else" | "elif" | "fi" | "do" | "done" | "esac" | "}")
}

fn connector(input: &str) -> Parsed<'_, After> {
    alt((value(After::Success, tag("&&")), value(After::Failure, tag("||")))).parse(input)
}

fn pipe(input: &str) -> Option<&str> {
    input.strip_prefix("|&").or_else(|| input.strip_prefix('|').filter(|rest| !rest.starts_with('|')))
}

/// `time` as a reserved word. With options of its own it is the program of that name.
fn time(input: &str) -> Option<&str> {
    let rest = blanks(keyword(input, "time")?);
    let rest = keyword(rest, "-p").map_or(rest, blanks);
    let rest = keyword(rest, "--").map_or(rest, blanks);
    (!rest.starts_with('-')).then_some(rest)
}

impl<'a> Parser<'a> {
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<'a, T>) -> Parsed<'a, T> {
        if self.depth >= MAX_DEPTH {
            return Err(TOO_DEEP);
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Skips blanks and line ends, and reads the heredocs that they bring.
    pub fn line_breaks(&mut self, mut input: &'a str) -> Parsed<'a, ()> {
        loop {
            input = blanks(input);
            let Some(rest) = input.strip_prefix('\n') else { return Ok((input, ())) };
            input = if self.heredocs.is_empty() { rest } else { self.heredoc_bodies(rest)?.0 };
        }
    }

    /// Commands up to, and not including, whatever closes them.
    pub fn list(&mut self, input: &'a str) -> Parsed<'a, List<'a>> {
        let mut chains = Vec::with_capacity_in(1, self.arena);
        let (rest, ()) = self.nested(|parser| parser.chains(input, &mut chains))?;
        Ok((rest, chains.into_bump_slice()))
    }

    fn chains(&mut self, mut input: &'a str, chains: &mut Vec<'a, Chain<'a>>) -> Parsed<'a, ()> {
        loop {
            (input, ()) = self.line_breaks(input)?;
            if ends_list(input) {
                return Ok((input, ()));
            }
            let (rest, pipelines) = self.pipelines(input)?;
            chains.push(Chain { pipelines, background: rest.starts_with('&') });
            input = match rest.as_bytes() {
                [b'\n', ..] => rest,
                _ if ends_list(rest) => return Ok((rest, ())),
                [b';' | b'&', ..] => &rest[1..],
                _ => return expected(rest, "`;` or a new line"),
            };
        }
    }

    fn pipelines(&mut self, mut input: &'a str) -> Parsed<'a, &'a [Pipeline<'a>]> {
        let (mut pipelines, mut after) = (Vec::with_capacity_in(1, self.arena), After::Anything);
        loop {
            let (rest, pipeline) = self.pipeline(input, after)?;
            pipelines.push(pipeline);
            let Ok((rest, next)) = connector(rest) else { return Ok((rest, pipelines.into_bump_slice())) };
            (input, after) = (self.line_breaks(rest)?.0, next);
        }
    }

    fn pipeline(&mut self, start: &'a str, after: After) -> Parsed<'a, Pipeline<'a>> {
        let (mut input, mut negated) = (start, false);
        while let Some(rest) = keyword(input, "!").inspect(|_| negated = !negated).or_else(|| time(input)) {
            input = blanks(rest);
        }
        if input.len() < start.len() && matches!(input.as_bytes(), [] | [b'\n' | b';' | b')', ..]) {
            return Ok((input, Pipeline { after, negated, commands: &[] }));
        }
        let mut commands = Vec::with_capacity_in(1, self.arena);
        loop {
            if ends_list(input) {
                return expected(input, "a command");
            }
            let (rest, command) = self.command(input)?;
            commands.push(command);
            let rest = blanks(rest);
            let Some(rest) = pipe(rest) else {
                return Ok((rest, Pipeline { after, negated, commands: commands.into_bump_slice() }));
            };
            (input, ()) = self.line_breaks(rest)?;
        }
    }

    /// The inside of `$(…)` or `<(…)`, and its closing bracket. Its lines do not end the line outside.
    pub fn substitution(&mut self, input: &'a str) -> Parsed<'a, List<'a>> {
        let outer = (std::mem::take(&mut self.heredocs), std::mem::replace(&mut self.in_substitution, true));
        let parsed = self.list(input);
        let unread = std::mem::replace(&mut self.heredocs, outer.0);
        self.heredocs.extend(unread);
        self.in_substitution = outer.1;
        let (rest, list) = parsed?;
        Ok((symbol(rest, ")")?.0, list))
    }

    /// Parses text that bash reads apart from the script and only when it gets there. `None` if its syntax is wrong.
    pub fn apart<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Parsed<'a, T>,
    ) -> Result<Option<T>, nom::Err<Fault<'a>>> {
        let outer = (std::mem::take(&mut self.heredocs), std::mem::replace(&mut self.in_substitution, false));
        let parsed = self.nested(parse).and_then(|(rest, parsed)| end_of_input(rest).map(|_| parsed));
        (self.heredocs, self.in_substitution) = outer;
        match parsed.map_err(syntax_fault) {
            Ok(parsed) => Ok(Some(parsed)),
            Err(Ok(_)) => Ok(None),
            Err(Err(limit)) => Err(nom::Err::Failure(Fault::Limit(limit))),
        }
    }
}
