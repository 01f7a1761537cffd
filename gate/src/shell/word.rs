//! Words and quoting.

use bumpalo::collections::Vec;

use super::parser::{Parsed, Parser, TOO_DEEP, at_boundary, consumed, expected, split_before, symbol};
use super::syntax::{Part, Parts, Word};
use crate::limit::MAX_DEPTH;

/// What ends a run of unquoted parts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Until {
    WordEnd,
    /// After `=~`, where `|` and brackets belong to the word, and so do blanks within brackets.
    RegexEnd,
    /// The bracket that closes one already open, counting pairs of it on the way.
    Closing(u8, u8),
    /// The `}` of a parameter, or also a `/`.
    ParameterEnd {
        slash: bool,
    },
}

/// Where quoted text stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Within {
    DoubleQuotes,
    Heredoc,
    /// The default of a parameter within double quotes, where a single quote is plain text.
    Parameter,
}

const ORDINARY: u8 = 0;
/// Stays in unquoted text, where it may expand.
const EXPANDS: u8 = 1;
const SYNTAX: u8 = 2;

static CLASSES: [u8; 256] = {
    let mut classes = [ORDINARY; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>' => SYNTAX,
            b'\'' | b'"' | b'\\' | b'$' | b'`' => SYNTAX,
            // The last is the first byte of the marker of an unknown.
            b'*' | b'?' | b'[' | b'{' | b'~' | 0xEF => EXPANDS,
            _ => ORDINARY,
        };
        byte += 1;
    }
    classes
};

impl<'a> Parser<'a> {
    pub fn word(&mut self, input: &'a str) -> Parsed<'a, Word<'a>> {
        let (plain, rest) = split_before(input, |byte| CLASSES[usize::from(byte)] != ORDINARY);
        if at_boundary(rest) && !(rest.starts_with('(') && plain.ends_with(['@', '+', '!'])) {
            return if plain.is_empty() {
                expected(input, "a word")
            } else {
                Ok((rest, Word { source: plain, parts: &[] }))
            };
        }
        let (rest, parts) = self.parts(input, Until::WordEnd)?;
        Ok((rest, Word { source: consumed(input, rest), parts }))
    }

    pub fn parts(&mut self, mut input: &'a str, until: Until) -> Parsed<'a, Parts<'a>> {
        let mut parts = Vec::with_capacity_in(1, self.arena);
        // Unquoted text gathers from `bare` on, until something quoted or expanding comes.
        let (mut bare, mut brackets) = (input, 0);
        loop {
            input = match until {
                Until::WordEnd => split_before(input, |byte| CLASSES[usize::from(byte)] == SYNTAX).1,
                _ => split_before(input, |byte| CLASSES[usize::from(byte)] == SYNTAX || b"/[]}".contains(&byte)).1,
            };
            let mut text = consumed(bare, input);
            let (rest, part) = match (input.as_bytes(), until) {
                ([b'\\', b'\n', ..], _) => (&input[2..], None),
                ([b'\\', _, ..], _) => {
                    let (escaped, rest) = input[1..].split_at(input[1..].ceil_char_boundary(1));
                    (rest, Some(Part::Quoted(escaped)))
                }
                ([b'\'', ..], _) => single_quoted(&input[1..]).map(|(rest, part)| (rest, Some(part)))?,
                ([b'"', ..], _) => self.double_quoted(&input[1..]).map(|(rest, part)| (rest, Some(part)))?,
                ([b'$' | b'`', ..], _) => self.expansion(input, false).map(|(rest, part)| (rest, Some(part)))?,
                ([arrow @ (b'<' | b'>'), b'(', ..], Until::WordEnd | Until::ParameterEnd { .. }) => {
                    let (rest, list) = self.substitution(&input[2..])?;
                    (rest, Some(Part::Process { list, output: *arrow == b'>' }))
                }
                ([b'(', ..], Until::WordEnd) if text.ends_with(['?', '*', '+', '@', '!']) => {
                    text = &text[..text.len() - 1];
                    let (rest, inner) = self.nested(|parser| parser.parts(&input[1..], Until::Closing(b'(', b')')))?;
                    (symbol(rest, ")")?.0, Some(Part::Extglob(inner)))
                }
                _ if brackets > MAX_DEPTH => return Err(TOO_DEEP),
                (bytes, _) if !bytes.is_empty() && !ends(input, until, &mut brackets) => {
                    input = &input[1..];
                    continue;
                }
                _ => {
                    parts.extend((!text.is_empty()).then_some(Part::Bare(text)));
                    return Ok((input, parts.into_bump_slice()));
                }
            };
            parts.extend((!text.is_empty()).then_some(Part::Bare(text)));
            parts.extend(part);
            (input, bare) = (rest, rest);
        }
    }

    pub fn double_quoted(&mut self, input: &'a str) -> Parsed<'a, Part<'a>> {
        let (rest, parts) = self.quoted_parts(input, Within::DoubleQuotes)?;
        let part = match parts {
            [] => Part::Quoted(""),
            [text @ Part::Quoted(_)] => *text,
            _ => Part::DoubleQuoted(parts),
        };
        Ok((symbol(rest, "\"")?.0, part))
    }

    pub fn quoted_parts(&mut self, mut input: &'a str, within: Within) -> Parsed<'a, Parts<'a>> {
        let mut parts = Vec::with_capacity_in(1, self.arena);
        let (mut start, mut in_single_quotes) = (input, false);
        loop {
            input = match within {
                Within::Heredoc => {
                    &input[crate::vectors::find([b'$', b'`', b'\\'], input.as_bytes()).unwrap_or(input.len())..]
                }
                Within::DoubleQuotes => split_before(input, |byte| matches!(byte, b'$' | b'`' | b'\\' | b'"')).1,
                Within::Parameter => split_before(input, |byte| b"$`\\\"'}".contains(&byte)).1,
            };
            let text = consumed(start, input);
            let escapes = |byte| match byte {
                b'$' | b'`' | b'\\' => true,
                b'"' => within != Within::Heredoc,
                _ => byte == b'}' && within == Within::Parameter,
            };
            let (rest, part) = match input.as_bytes() {
                [b'\\', b'\n', ..] => (&input[2..], None),
                [b'\\', byte, ..] if escapes(*byte) => (&input[2..], Some(Part::Quoted(&input[1..2]))),
                [b'$' | b'`', ..] => self.expansion(input, true).map(|(rest, part)| (rest, Some(part)))?,
                [b'"', ..] if within == Within::Parameter && !in_single_quotes => {
                    self.double_quoted(&input[1..]).map(|(rest, part)| (rest, Some(part)))?
                }
                [byte, ..] if in_single_quotes || matches!(byte, b'\\' | b'\'') => {
                    in_single_quotes ^= *byte == b'\'';
                    input = input.strip_prefix("\\'").filter(|_| !in_single_quotes).unwrap_or(&input[1..]);
                    continue;
                }
                _ => {
                    parts.extend((!text.is_empty()).then_some(Part::Quoted(text)));
                    return Ok((input, parts.into_bump_slice()));
                }
            };
            parts.extend((!text.is_empty()).then_some(Part::Quoted(text)));
            parts.extend(part);
            (input, start) = (rest, rest);
        }
    }
}

fn single_quoted(input: &str) -> Parsed<'_, Part<'_>> {
    match crate::vectors::find([b'\''], input.as_bytes()) {
        Some(end) => Ok((&input[end + 1..], Part::Quoted(&input[..end]))),
        None => expected("", "'"),
    }
}

/// Whether the unquoted character that starts `input` ends the run. Keeps count of open `brackets`.
fn ends(input: &str, until: Until, brackets: &mut u32) -> bool {
    let byte = input.as_bytes()[0];
    let (open, close) = match until {
        Until::WordEnd => return at_boundary(input),
        Until::ParameterEnd { slash } => return byte == b'}' || (slash && byte == b'/'),
        Until::RegexEnd if *brackets == 0 && !matches!(byte, b'(' | b'|') => return at_boundary(input),
        Until::RegexEnd => (b'(', b')'),
        Until::Closing(open, close) => (open, close),
    };
    if byte == close && *brackets == 0 {
        return true;
    }
    *brackets = *brackets + u32::from(byte == open) - u32::from(byte == close);
    false
}
