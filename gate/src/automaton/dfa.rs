//! Running a deterministic automaton.

use std::ops::ControlFlow;

use zerocopy::{FromBytes, Immutable};

use super::Alphabet;
use super::layout::{ACCEPTED, FIRST_SKIPPING, Header, StateId};
use super::sieve::{self, Sieve};

/// With less text left than this, stepping is quicker than setting up a skip.
const MIN_SKIP: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Dfa<'a, Cell> {
    states: usize,
    skips: &'a [Sieve],
    cells: &'a [Cell],
}

impl<'a, Cell: Copy + Into<StateId> + FromBytes + Immutable> Dfa<'a, Cell> {
    #[inline]
    pub fn new(header: &Header, bytes: &'a [u8]) -> Option<Self> {
        let states = usize::from(header.states.get());
        let (skips, rest) = <[Sieve]>::ref_from_prefix_with_elems(bytes, header.skips.into()).ok()?;
        let cells = <[Cell]>::ref_from_bytes_with_elems(rest, states * usize::from(header.classes.get())).ok()?;
        Some(Dfa { states, skips, cells })
    }

    /// The table is not validated on loading; only a forged one can point outside itself.
    #[inline]
    pub fn next(&self, state: StateId, class: u16) -> StateId {
        // The class picks the row, so only the last load waits for the state.
        let row = self.cells.get(usize::from(class) * self.states..).unwrap_or_default();
        row.get(usize::from(state)).map_or(ACCEPTED, |&cell| cell.into())
    }

    /// The state that `text` leads to.
    pub fn run(&self, alphabet: &Alphabet, mut state: StateId, text: &str) -> StateId {
        let first_plain = FIRST_SKIPPING + self.skips.len() as StateId;
        let mut at = 0;
        // A hit is read to its end before the next skip, which bounds what a text full of hits can cost.
        let mut next_skip = 0;
        while let Some(&byte) = text.as_bytes().get(at) {
            if state < first_plain {
                let Some(skip) = state.checked_sub(FIRST_SKIPPING) else { break };
                if at >= next_skip && text.len() - at >= MIN_SKIP {
                    at = next_hit(&self.skips[usize::from(skip)], text, at);
                    next_skip = at + sieve::WIDTH;
                    continue;
                }
            }
            if byte.is_ascii() {
                state = self.next(state, alphabet.class_of(byte.into()));
                at += 1;
            } else {
                (state, at) = self.run_non_ascii(alphabet, state, text, at);
            }
        }
        state
    }

    #[cold]
    fn run_non_ascii(&self, alphabet: &Alphabet, mut state: StateId, text: &str, at: usize) -> (StateId, usize) {
        let end = text.ceil_char_boundary(at + 1);
        for unit in text[at..end].encode_utf16() {
            state = self.next(state, alphabet.class_of(unit));
        }
        (state, end)
    }
}

impl Dfa<'_, u8> {
    /// The state that follows each state on this class.
    pub fn after(&self, class: u16) -> &[u8] {
        self.cells.chunks(self.states.max(1)).nth(class.into()).unwrap_or_default()
    }

    /// Whether another state leads to [`ACCEPTED`], which leads to itself once for each class.
    pub fn accepts_early(&self) -> bool {
        let leading = self.cells.iter().map(|&next| u32::from(StateId::from(next) == ACCEPTED)).sum::<u32>();
        leading as usize * self.states != self.cells.len()
    }
}

/// The first character from `from` on that `skip` cannot rule out. It needs a whole window to rule one out.
fn next_hit(skip: &Sieve, text: &str, from: usize) -> usize {
    let last = text.len() + 1 - sieve::WIDTH;
    let hit = skip.scan(text.as_bytes(), from, |at, _| ControlFlow::Break(at)).break_value();
    text.floor_char_boundary(hit.map_or(last, |at| at.min(last)))
}
