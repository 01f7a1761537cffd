//! Compiled regexes and globs, read in place from a bundle.
//!
//! An automaton reads a whole text as UTF-16 code units, as JavaScript does, and then accepts it or not. A regex's
//! search and its assertions are compiled in, so two automata can be compared by walking them side by side: see
//! [`Automaton::start`].

mod alphabet;
mod dfa;
pub mod layout;
mod nfa;
mod partial;
pub mod sieve;

pub use alphabet::Alphabet;
use dfa::Dfa;
use layout::{ACCEPTED, DEAD, Form, Header, StateId};
use nfa::Nfa;
use zerocopy::FromBytes;
use zerocopy::little_endian::U16;

use crate::text::{self, Truth};

/// Regexes search anywhere; globs and words match the whole text.
#[derive(Clone, Copy)]
pub struct Automaton<'a> {
    header: &'a Header,
    alphabet: Alphabet<'a>,
    accepting: &'a [u8],
    table: Table<'a>,
}

#[derive(Clone, Copy)]
enum Table<'a> {
    Narrow(Dfa<'a, u8>),
    Wide(Dfa<'a, U16>),
    Fallback(Nfa<'a>),
}

/// Where an automaton is after some text: a sorted set of its states, at most one if it is deterministic.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position(Vec<StateId>);

impl Position {
    fn new(mut states: Vec<StateId>) -> Position {
        states.retain(|&state| state != DEAD);
        states.sort_unstable();
        states.dedup();
        Position(states)
    }

    /// Whether the automaton has given up on the text.
    pub fn is_dead(&self) -> bool {
        self.0.is_empty()
    }
}

impl<'a> Automaton<'a> {
    /// Views a record laid out as [`layout`] describes. `None` if its parts do not add up.
    #[inline]
    pub fn from_record(record: &'a [u8]) -> Option<Automaton<'a>> {
        let (header, rest) = Header::ref_from_prefix(record).ok()?;
        let (ranges, rest) = FromBytes::ref_from_prefix_with_elems(rest, header.ranges.get().into()).ok()?;
        let (accepting, rest) = rest.split_at_checked(usize::from(header.states.get()).div_ceil(8))?;
        let table = match Form::from_byte(header.form)? {
            Form::Narrow => Table::Narrow(Dfa::new(header, rest)?),
            Form::Wide => Table::Wide(Dfa::new(header, rest)?),
            Form::Fallback => Table::Fallback(Nfa::new(header, rest)?),
        };
        Some(Automaton { header, alphabet: Alphabet::new(&header.ascii, ranges), accepting, table })
    }

    /// Markers of unknowns are ordinary characters here.
    pub fn accepts(&self, text: &str) -> bool {
        match self.run(self.header.start.get(), text) {
            Some(state) => self.is_accepting(state),
            None => self.accepts_at(&nfa::run(self, &self.start(), text)),
        }
    }

    /// `Yes` if it accepts `text` for every value of the unknowns, `Maybe` if for some.
    pub fn test(&self, text: &str) -> Truth {
        let Some((known, _)) = text::find_unknown(text) else { return self.accepts(text).into() };
        match self.run(self.header.start.get(), &text[..known]) {
            Some(DEAD) => Truth::No,
            Some(ACCEPTED) => Truth::Yes,
            _ if partial::rejects_ending(self, text::known_suffix(text)) => Truth::No,
            _ => partial::test(self, text),
        }
    }

    /// As [`test`](Self::test), and a known ASCII letter matches if either case would.
    pub fn test_any_case(&self, text: &str) -> Truth {
        match self.test(text) {
            Truth::Yes => Truth::Yes,
            _ if !partial::accepts_some_casing(self, text) => Truth::No,
            _ if text::is_known(text) => Truth::Yes,
            _ => self.test(&text.to_ascii_lowercase()).max(Truth::Maybe),
        }
    }

    /// For a regex on an invocation: `Yes` if it accepts the text as it is; `Maybe` only if the known text before the
    /// first unknown has begun a match, and the unknowns can complete it.
    pub fn test_begun(&self, text: &str) -> Truth {
        if self.accepts(text) {
            return Truth::Yes;
        }
        let Some((known, _)) = text::find_unknown(text) else { return Truth::No };
        // A pattern with `\b` waits in two states: between words and inside one.
        let texts = [&text[..known], " ", " _"];
        let waiting = if self.is_deterministic() {
            let [reached, idle @ ..] = texts.map(|text| self.run(self.header.start.get(), text));
            idle.contains(&reached)
        } else {
            let [reached, idle @ ..] = texts.map(|text| self.read(&self.start(), text));
            idle.contains(&reached)
        };
        if waiting { Truth::No } else { partial::test(self, text).min(Truth::Maybe) }
    }

    /// False for a pattern whose table would have been too large, and which is followed in several states at once.
    pub fn is_deterministic(&self) -> bool {
        !matches!(self.table, Table::Fallback(_))
    }

    pub fn alphabet(&self) -> &Alphabet<'a> {
        &self.alphabet
    }

    /// The position before any text. With [`step`](Self::step) and [`accepts_at`](Self::accepts_at), this shows
    /// every kind of automaton as a deterministic one.
    pub fn start(&self) -> Position {
        Position::new((self.header.start.get()..StateId::MAX).take(self.header.starts.into()).collect())
    }

    /// The position after one more code unit, of this class of the [`alphabet`](Self::alphabet).
    pub fn step(&self, from: &Position, class: u16) -> Position {
        let mut reached = Vec::with_capacity(from.0.len() + 1);
        for &state in &from.0 {
            self.successors(state, class, |next| reached.push(next));
        }
        if reached.contains(&ACCEPTED) { Position(vec![ACCEPTED]) } else { Position::new(reached) }
    }

    /// The position after `text`.
    pub fn read(&self, from: &Position, text: &str) -> Position {
        if self.is_deterministic() {
            Position::new(from.0.iter().filter_map(|&state| self.run(state, text)).collect())
        } else {
            nfa::run(self, from, text)
        }
    }

    /// Whether a text that ends at `position` is accepted.
    pub fn accepts_at(&self, position: &Position) -> bool {
        position.0.iter().any(|&state| self.is_accepting(state))
    }

    /// The one state that `text` leads to, if the automaton is deterministic.
    fn run(&self, from: StateId, text: &str) -> Option<StateId> {
        match &self.table {
            Table::Narrow(dfa) => Some(dfa.run(&self.alphabet, from, text)),
            Table::Wide(dfa) => Some(dfa.run(&self.alphabet, from, text)),
            Table::Fallback(_) => None,
        }
    }

    fn is_accepting(&self, state: StateId) -> bool {
        self.accepting.get(usize::from(state / 8)).is_some_and(|bits| bits >> (state % 8) & 1 == 1)
    }

    #[inline(always)]
    fn successors(&self, state: StateId, class: u16, mut found: impl FnMut(StateId)) {
        match &self.table {
            Table::Narrow(dfa) => found(dfa.next(state, class)),
            Table::Wide(dfa) => found(dfa.next(state, class)),
            Table::Fallback(nfa) => nfa.successors(state, class).for_each(found),
        }
    }
}
