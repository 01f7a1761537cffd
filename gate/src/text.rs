//! Text that is only partly known.
//!
//! A value such as `/tmp/run-$$` is a string in which each part known only at run time is one [`Unknown`] marker.
//! Markers are Unicode noncharacters, so joining, splitting and re-parsing need no second string type.

use std::borrow::Cow;
use std::ops::Not;
use std::sync::OnceLock;

/// The answer to a question about partly known text. `min` is "and", `max` is "or".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    No,
    Maybe,
    Yes,
}

impl Truth {
    /// "Or" over `items`, stopping at the first `Yes`.
    pub fn any<T, E>(
        items: impl IntoIterator<Item = T>,
        mut test: impl FnMut(T) -> Result<Truth, E>,
    ) -> Result<Truth, E> {
        let mut best = Truth::No;
        for item in items {
            best = best.max(test(item)?);
            if best == Truth::Yes {
                break;
            }
        }
        Ok(best)
    }

    /// "And" over `items`, stopping at the first `No`.
    pub fn all<T, E>(
        items: impl IntoIterator<Item = T>,
        mut test: impl FnMut(T) -> Result<Truth, E>,
    ) -> Result<Truth, E> {
        Truth::any(items, |item| test(item).map(Not::not)).map(Not::not)
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Truth::Yes } else { Truth::No }
    }
}

impl Not for Truth {
    type Output = Truth;

    fn not(self) -> Truth {
        match self {
            Truth::No => Truth::Yes,
            Truth::Maybe => Truth::Maybe,
            Truth::Yes => Truth::No,
        }
    }
}

/// A stretch of text known only at run time, by its shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// Anything, or nothing.
    Any,
    /// As `Any`, and it came from the network.
    Downloaded,
    /// One file name: no `/`.
    Name,
    /// A generated name, such as a user's or a temporary suffix: `[A-Za-z0-9][A-Za-z0-9_-]*`.
    Token,
    /// Decimal digits.
    Number,
    /// The name of the current Git branch.
    Branch,
    /// A relative path with no hidden component.
    Visible,
}

/// Where a reader is within an [`Unknown`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Start,
    Inside,
}

impl Phase {
    pub const BOTH: [Phase; 2] = [Phase::Start, Phase::Inside];
}

const MARKERS: [(Unknown, &str); 7] = [
    (Unknown::Any, "\u{FDD0}"),
    (Unknown::Downloaded, "\u{FDD1}"),
    (Unknown::Name, "\u{FDD2}"),
    (Unknown::Token, "\u{FDD3}"),
    (Unknown::Number, "\u{FDD4}"),
    (Unknown::Branch, "\u{FDD5}"),
    (Unknown::Visible, "\u{FDD6}"),
];

/// Stands for anything, or nothing.
pub const ANY: &str = Unknown::Any.marker();

/// Every marker takes this many bytes.
pub const MARKER_LEN: usize = 3;

impl Unknown {
    pub const fn marker(self) -> &'static str {
        MARKERS[self as usize].1
    }

    /// Whether it can be anything at all: an option, several words, or shell syntax.
    pub fn is_arbitrary(self) -> bool {
        matches!(self, Unknown::Any | Unknown::Downloaded)
    }

    /// Whether it can hold a `/`.
    pub fn spans_folders(self) -> bool {
        !matches!(self, Unknown::Name | Unknown::Token | Unknown::Number)
    }

    /// The shape as a two-state automaton, starting in [`Phase::Start`].
    pub fn step(self, phase: Phase, byte: u8) -> Option<Phase> {
        let first = phase == Phase::Start;
        let allowed = match self {
            Unknown::Any | Unknown::Downloaded => true,
            Unknown::Name => byte != b'/' && !(first && matches!(byte, b'-' | b'+')),
            Unknown::Token => byte.is_ascii_alphanumeric() || (!first && matches!(byte, b'_' | b'-')),
            Unknown::Number => byte.is_ascii_digit(),
            Unknown::Branch => byte > b' ' && byte != b':' && !(first && matches!(byte, b'-' | b'+' | b'.' | b'/')),
            Unknown::Visible if byte == b'/' && !first => return Some(Phase::Start),
            Unknown::Visible => !(first && matches!(byte, b'.' | b'/')),
        };
        allowed.then_some(Phase::Inside)
    }

    /// [`step`](Self::step) as sets of ASCII characters, by the phase before and the phase after. Any other byte
    /// leads where `~` does.
    pub(crate) fn moves(self) -> [[u128; 2]; 2] {
        static MOVES: [OnceLock<[[u128; 2]; 2]>; MARKERS.len()] = [const { OnceLock::new() }; _];
        let leading = |from, to| (0..128).filter(|byte| self.step(from, *byte) == Some(to)).map(|byte| 1 << byte).sum();
        *MOVES[self as usize].get_or_init(|| Phase::BOTH.map(|from| Phase::BOTH.map(|to| leading(from, to))))
    }

    /// Whether `known` has this shape.
    pub fn holds(self, known: &str) -> bool {
        known.bytes().try_fold(Phase::Start, |phase, byte| self.step(phase, byte)).is_some_and(|end| self.may_end(end))
    }

    /// Whether the stretch may end in `phase`.
    pub fn may_end(self, phase: Phase) -> bool {
        phase == Phase::Inside || self.is_arbitrary()
    }
}

/// The first unknown in `text`, and its byte offset.
#[inline]
pub fn find_unknown(text: &str) -> Option<(usize, Unknown)> {
    if text.is_ascii() { None } else { find_marker(text) }
}

fn find_marker(text: &str) -> Option<(usize, Unknown)> {
    crate::vectors::find_all([0xEF], text.as_bytes()).find_map(|at| {
        MARKERS.iter().find(|(_, marker)| text[at..].starts_with(marker)).map(|(unknown, _)| (at, *unknown))
    })
}

pub fn is_known(text: &str) -> bool {
    find_unknown(text).is_none()
}

pub fn starts_arbitrary(text: &str) -> bool {
    text.starts_with(Unknown::Any.marker()) || text.starts_with(Unknown::Downloaded.marker())
}

pub fn is_downloaded(text: &str) -> bool {
    unknowns(text).any(|unknown| unknown == Unknown::Downloaded)
}

/// Whether `text` is `word`, which is known.
pub fn equals(text: &str, word: &str) -> Truth {
    if text == word || is_known(text) {
        return (text == word).into();
    }
    // Where in `word` the pieces so far can end.
    let mut ends = vec![0];
    for piece in pieces(text) {
        let mut next = Vec::new();
        for start in ends {
            let rest = &word.as_bytes()[start..];
            match piece {
                Piece::Known(known) => next.extend(rest.starts_with(known.as_bytes()).then_some(start + known.len())),
                Piece::Unknown(unknown) => {
                    let mut bytes = rest.iter();
                    let phases =
                        std::iter::successors(Some(Phase::Start), |phase| unknown.step(*phase, *bytes.next()?));
                    next.extend(phases.zip(start..).filter(|(phase, _)| unknown.may_end(*phase)).map(|(_, end)| end));
                }
            }
        }
        next.sort_unstable();
        next.dedup();
        ends = next;
    }
    if ends.contains(&word.len()) { Truth::Maybe } else { Truth::No }
}

/// One stretch of partly known text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Known(&'a str),
    Unknown(Unknown),
}

pub fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let (piece, len) = match find_unknown(text) {
            _ if text.is_empty() => return None,
            Some((0, unknown)) => (Piece::Unknown(unknown), MARKER_LEN),
            Some((at, _)) => (Piece::Known(&text[..at]), at),
            None => (Piece::Known(text), text.len()),
        };
        text = &text[len..];
        Some(piece)
    })
}

pub fn unknowns(text: &str) -> impl Iterator<Item = Unknown> {
    pieces(text).filter_map(|piece| match piece {
        Piece::Unknown(unknown) => Some(unknown),
        Piece::Known(_) => None,
    })
}

/// The part of `text` before its first unknown.
pub fn known_prefix(text: &str) -> &str {
    find_unknown(text).map_or(text, |(at, _)| &text[..at])
}

/// The part of `text` after its last unknown.
pub fn known_suffix(mut text: &str) -> &str {
    while let Some((at, _)) = find_unknown(text) {
        text = &text[at + MARKER_LEN..];
    }
    text
}

/// `text` for people: each unknown is shown as `‹?›`.
pub fn display(text: &str) -> Cow<'_, str> {
    replace_markers(text, "‹?›")
}

/// Outside text, made safe to treat as fully known: a marker in it becomes U+FFFD, which is as long.
pub fn literal(text: &str) -> Cow<'_, str> {
    replace_markers(text, "\u{FFFD}")
}

/// The first `limit` characters of `text`, then `…` if there were more. Mask first: half a secret is not recognised.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

fn replace_markers<'a>(text: &'a str, with: &'a str) -> Cow<'a, str> {
    if is_known(text) {
        return Cow::Borrowed(text);
    }
    pieces(text).map(|piece| if let Piece::Known(known) = piece { known } else { with }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_marker_names_its_own_unknown() {
        for (unknown, _) in MARKERS {
            assert_eq!(find_unknown(&format!("é\u{FFFD}{}", unknown.marker())), Some((5, unknown)));
        }
    }

    #[test]
    fn every_shape_treats_other_bytes_as_it_does_a_tilde() {
        for ((unknown, _), phase) in MARKERS.into_iter().flat_map(|marker| Phase::BOTH.map(|phase| (marker, phase))) {
            assert!((0x80..=0xFF).all(|byte| unknown.step(phase, byte) == unknown.step(phase, b'~')), "{unknown:?}");
        }
    }

    #[test]
    fn outside_text_cannot_pose_as_unknown() {
        let forged = format!("a{}b", Unknown::Any.marker());
        assert_eq!(literal(&forged), "a\u{FFFD}b");
        assert_eq!(display(&forged), "a‹?›b");
    }
}
