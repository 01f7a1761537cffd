//! Globs, and the words of command patterns.

use std::cell::Cell;

use super::expr::Expr;
use super::units::UnitSet;
use super::{Dialect, MAX_NESTING, MAX_STATES, PatternError};

/// How many numbers `{1..9}` may stand for.
const MAX_RANGE: u64 = 1024;

const NAMED_CLASSES: [(&str, &str); 14] = [
    ("[:alnum:]", "azAZ09"),
    ("[:alpha:]", "azAZ"),
    ("[:ascii:]", "\0\x7F"),
    ("[:blank:]", "  \t\t"),
    ("[:cntrl:]", "\0\x1F\x7F\x7F"),
    ("[:digit:]", "09"),
    ("[:graph:]", "!~"),
    ("[:lower:]", "az"),
    ("[:print:]", " ~"),
    ("[:punct:]", "!/:@[`{~"),
    ("[:space:]", "  \t\r"),
    ("[:upper:]", "AZ"),
    ("[:word:]", "azAZ09__"),
    ("[:xdigit:]", "afAF09"),
];

pub fn parse(dialect: Dialect, source: &str) -> Result<Expr, PatternError> {
    read(dialect, source, true)
}

/// Finds the errors that [`parse`] does, without the time that writing out ranges takes.
pub fn check(dialect: Dialect, source: &str) -> Result<(), PatternError> {
    read(dialect, source, false).map(drop)
}

fn read(dialect: Dialect, source: &str, spells_ranges: bool) -> Result<Expr, PatternError> {
    let glob = Glob { dialect, source, closers: closers(dialect, source)?, spells_ranges, spelled: Cell::new(0) };
    glob.sequence(0, source.len(), Edges { starts_name: true, ends_name: true })
}

/// For each bracket that is closed, where. Any other is an ordinary character.
fn closers(dialect: Dialect, source: &str) -> Result<Vec<Option<usize>>, PatternError> {
    let bytes = source.as_bytes();
    let mut closers = vec![None; bytes.len()];
    let mut open = Vec::new();
    // After a `[` that is never closed, only a `[:name:]` can be.
    let mut is_past_unclosed = false;
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\' => at += 1,
            b'[' if dialect != Dialect::Word && (!is_past_unclosed || named_class(&source[at..]).is_some()) => {
                closers[at] = class_end(source, at);
                is_past_unclosed |= closers[at].is_none();
                at = closers[at].unwrap_or(at);
            }
            b'{' if dialect == Dialect::Word => {}
            b'(' | b'{' if open.len() == MAX_NESTING => return Err(PatternError::too_deep(at..at + 1)),
            b'(' | b'{' => open.push(at),
            b')' | b'}' => {
                let opener = if byte == b')' { b'(' } else { b'{' };
                if let Some(depth) = open.iter().rposition(|&start| bytes[start] == opener) {
                    closers[open[depth]] = Some(at);
                    open.truncate(depth);
                }
            }
            _ => {}
        }
        at += 1;
    }
    match open.first() {
        Some(&at) if dialect == Dialect::Word => Err(PatternError::new(
            at..at + 1,
            "this choice is never closed",
            r"add `)`, or write `\(` for the character",
        )),
        _ => Ok(closers),
    }
}

fn class_end(source: &str, start: usize) -> Option<usize> {
    let bytes = source.as_bytes();
    let first = start + 1 + usize::from(matches!(bytes.get(start + 1), Some(b'!' | b'^')));
    let mut at = first;
    loop {
        at += match *bytes.get(at)? {
            b']' if at > first => return Some(at),
            b'\\' => 2,
            b'[' => named_class(&source[at..]).map_or(1, |(name, _)| name.len()),
            _ => 1,
        };
    }
}

fn named_class(text: &str) -> Option<(&'static str, &'static str)> {
    NAMED_CLASSES.into_iter().find(|(name, _)| text.starts_with(name))
}

/// Whether a part of a path glob begins where a file name does, and ends where one does.
#[derive(Clone, Copy)]
struct Edges {
    starts_name: bool,
    ends_name: bool,
}

struct Glob<'a> {
    dialect: Dialect,
    source: &'a str,
    closers: Vec<Option<usize>>,
    spells_ranges: bool,
    /// At least this many states go to the numeric ranges so far.
    spelled: Cell<u64>,
}

impl Glob<'_> {
    fn sequence(&self, start: usize, end: usize, outer: Edges) -> Result<Expr, PatternError> {
        let edges = |from: usize, to: usize| Edges {
            starts_name: if from == start { outer.starts_name } else { self.source[..from].ends_with('/') },
            ends_name: if to == end { outer.ends_name } else { self.source[to..].starts_with('/') },
        };
        let is_word = self.dialect == Dialect::Word;
        let mut items = Vec::new();
        let mut at = start;
        while let Some(next) = self.source[at..end].chars().next() {
            let rest = &self.source[at..end];
            if !is_word
                && "?*+@!".contains(next)
                && rest[1..].starts_with('(')
                && let Some(close) = self.closers[at + 1]
            {
                return Err(extglob(self.source, at, close));
            }
            let (item, len) = match (next, self.closers[at]) {
                ('/', _)
                    if let Some(len) = self.tree(rest)
                        && edges(at, at + len).ends_name =>
                {
                    (Expr::Sequence(vec![self.literal("/"), anything()]).optional(), len)
                }
                ('*', _) => {
                    let stars = rest.len() - rest.trim_start_matches('*').len();
                    // The last star may open an extglob.
                    let stars = if stars > 1 && rest[stars..].starts_with('(') { stars - 1 } else { stars };
                    self.stars(stars, edges(at, at + stars), &rest[stars..])
                }
                ('?', _) if !is_word => (one_character(&self.name_units()), 1),
                ('[', Some(close)) => (self.class(at, close)?, close + 1 - at),
                ('{' | '(', Some(close)) => (self.choice(at, close, edges(at, close + 1))?, close + 1 - at),
                ('\\', _) if let Some(escaped) = rest[1..].chars().next() => {
                    (self.literal(&rest[1..1 + escaped.len_utf8()]), 1 + escaped.len_utf8())
                }
                _ => (self.literal(&rest[..next.len_utf8()]), next.len_utf8()),
            };
            items.push(item);
            at += len;
        }
        Ok(Expr::sequence(items))
    }

    /// The length of a leading `/**` in a path glob.
    fn tree(&self, rest: &str) -> Option<usize> {
        (self.dialect == Dialect::PathGlob && rest.starts_with("/**")).then_some(3)
    }

    fn stars(&self, count: usize, edges: Edges, after: &str) -> (Expr, usize) {
        let whole_name = self.dialect == Dialect::PathGlob && edges.starts_name && edges.ends_name;
        match count {
            2 if whole_name && after.starts_with('/') => {
                (Expr::Sequence(vec![anything(), self.literal("/")]).optional(), 3)
            }
            2 if whole_name => (anything(), 2),
            // picomatch lets `**.env` and `**{.env,.pem}` cross folders.
            2 if edges.starts_name && (after.starts_with('{') || self.is_bare_extension()) => (anything(), 2),
            _ => (Expr::Set(self.name_units()).repeat(whole_name.into(), None), count),
        }
    }

    fn is_bare_extension(&self) -> bool {
        self.source
            .strip_prefix("/**.")
            .is_some_and(|rest| rest.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'))
    }

    /// What a wildcard may match.
    fn name_units(&self) -> UnitSet {
        if self.dialect == Dialect::PathGlob { UnitSet::unit(b'/'.into()).complement() } else { UnitSet::any() }
    }

    fn cased(&self, set: UnitSet) -> UnitSet {
        if self.dialect == Dialect::HostGlob { set.in_any_case() } else { set }
    }

    fn literal(&self, text: &str) -> Expr {
        let unit = |unit| Expr::Set(self.cased(UnitSet::unit(unit)));
        match text.as_bytes() {
            &[byte] => unit(byte.into()),
            _ => Expr::sequence(text.encode_utf16().map(unit).collect()),
        }
    }

    fn choice(&self, open: usize, close: usize, edges: Edges) -> Result<Expr, PatternError> {
        let bytes = self.source.as_bytes();
        let separator = if bytes[open] == b'{' { b',' } else { b'|' };
        let mut branches = Vec::new();
        let (mut start, mut at) = (open + 1, open + 1);
        while at <= close {
            if at == close || bytes[at] == separator {
                branches.push((start, at));
                start = at + 1;
            }
            at = self.closers[at].unwrap_or(at + usize::from(bytes[at] == b'\\')) + 1;
        }
        if branches.len() == 1 && self.dialect != Dialect::Word {
            if separator == b','
                && let Some(values) = self.range(open, close)?
            {
                return Ok(Expr::choice(values.iter().map(|value| self.literal(value)).collect()));
            }
            let inside = self.sequence(open + 1, close, Edges { starts_name: false, ends_name: false })?;
            let [open, close] = [open, close].map(|at| self.literal(&self.source[at..=at]));
            // Folders are named `(auth)`; picomatch reads that as a group, so both spellings match.
            let optional = separator == b'|' && self.dialect == Dialect::PathGlob;
            let [open, close] = [open, close].map(|bracket| if optional { bracket.optional() } else { bracket });
            return Ok(Expr::Sequence(vec![open, inside, close]));
        }
        let branches = branches.into_iter().map(|(start, end)| self.sequence(start, end, edges));
        Ok(Expr::choice(branches.collect::<Result<_, _>>()?))
    }

    /// The values of `{1..9}`, `{01..12}` or `{a..f}`.
    fn range(&self, open: usize, close: usize) -> Result<Option<Vec<String>>, PatternError> {
        let Some((from, to)) = self.source[open + 1..close].split_once("..") else { return Ok(None) };
        if let (Ok(first), Ok(last)) = (from.parse::<u64>(), to.parse::<u64>()) {
            if first.abs_diff(last) >= MAX_RANGE {
                let message = format!("the range has more than {MAX_RANGE} values");
                return Err(PatternError::new(open..close + 1, message, "write `[0-9]*`"));
            }
            let width = if from.starts_with('0') { from.len() } else { 0 };
            let (values, least) = (first.min(last)..=first.max(last), first.min(last));
            let digits = (least.max(1).ilog10() as usize + 1).max(width) as u64;
            let longer = if digits > 1 { first.abs_diff(last) + 1 } else { values.end().saturating_sub(9) };
            self.spelled.set(self.spelled.get() + longer * digits.max(2));
            if self.spelled.get() > 2 * MAX_STATES as u64 {
                let message = format!("with its ranges written out, the pattern would pass {MAX_STATES} states");
                return Err(PatternError::new(open..close + 1, message, "write `[0-9]*`"));
            }
            let values = values.take_while(|_| self.spells_ranges);
            return Ok(Some(values.map(|value| format!("{value:0width$}")).collect()));
        }
        let (&[first], &[last]) = (from.as_bytes(), to.as_bytes()) else { return Ok(None) };
        Ok(Some((first.min(last)..=first.max(last)).map(|value| char::from(value).to_string()).collect()))
    }

    fn class(&self, open: usize, close: usize) -> Result<Expr, PatternError> {
        let inside = &self.source[open + 1..close];
        let negated = inside.starts_with(['!', '^']);
        let mut rest = &inside[usize::from(negated)..];
        let (mut sets, mut branches) = (Vec::new(), Vec::new());
        while let Some((first, after)) = class_member(rest) {
            let (members, after) = match (named_class(rest), after.strip_prefix('-').and_then(class_member)) {
                (Some((name, ends)), _) => (UnitSet::ascii_ranges(ends), &rest[name.len()..]),
                // Next.js names folders `[user-id]`, which as a class would be out of order.
                (None, Some((last, _))) if first > last => return Ok(self.literal(&self.source[open..=close])),
                (None, Some((last, after))) => (UnitSet::ranges([(basic_unit(first), basic_unit(last))]), after),
                (None, None) if first.len_utf16() > 1 => {
                    branches.push(self.literal(first.encode_utf8(&mut [0; 4])));
                    (UnitSet::default(), after)
                }
                (None, None) => (UnitSet::unit(basic_unit(first)), after),
            };
            sets.push(members);
            rest = after;
        }
        let set = UnitSet::union_of(sets.iter());
        let excluded = if negated { self.cased(set) } else { self.cased(set).complement() };
        let set = excluded.union(&self.name_units().complement()).complement();
        if negated {
            return Ok(one_character(&set));
        }
        branches.push(Expr::Set(set));
        // As in picomatch, `[id]` also matches itself.
        if !inside.contains(|c| "-*+?^${}(|)[]\\".contains(c)) {
            branches.push(self.literal(&self.source[open..=close]));
        }
        Ok(Expr::choice(branches))
    }
}

fn class_member(text: &str) -> Option<(char, &str)> {
    let mut characters = text.strip_prefix('\\').unwrap_or(text).chars();
    Some((characters.next()?, characters.as_str()))
}

fn basic_unit(character: char) -> u16 {
    u16::try_from(character).unwrap_or(u16::MAX)
}

fn anything() -> Expr {
    Expr::Set(UnitSet::any()).repeat(0, None)
}

/// A unit of `set`, or both halves of a character that takes two.
fn one_character(set: &UnitSet) -> Expr {
    let [high, low] = [(0xD800, 0xDBFF), (0xDC00, 0xDFFF)].map(|half| Expr::Set(UnitSet::ranges([half])));
    Expr::Choice(vec![Expr::Set(set.clone()), Expr::Sequence(vec![high, low])])
}

fn extglob(source: &str, start: usize, close: usize) -> PatternError {
    let choices = source[start + 2..close].replace('|', ",");
    let with = |text: &str| format!("{}{text}{}", &source[..start], &source[close + 1..]);
    let braced = if choices.contains(',') { format!("{{{choices}}}") } else { choices.clone() };
    let hint = match source.as_bytes()[start] {
        b'@' => format!("write `{}`", with(&braced)),
        b'?' => format!("write `{}`", with(&format!("{{{choices},}}"))),
        b'!' => format!("match `{}`, and put `{}` under `unless`", with("*"), with(&braced)),
        b'+' => format!("write `{}`, which also matches more", with(&format!("{braced}*"))),
        _ => format!(r"write `{}`, which also matches more; or `\(` for the character", with("*")),
    };
    PatternError::new(start..close + 1, format!("the extglob `{}` is not supported", &source[start..=close]), hint)
}
