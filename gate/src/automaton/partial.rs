//! Matching text that is only partly known.

use super::layout::{ACCEPTED, DEAD, FIRST_SKIPPING, StateId};
use super::{Automaton, Position, Table};
use crate::text::{self, Phase, Piece, Truth, Unknown};

/// Many states soon fall together, so known text is read in stretches this long until they have.
const STRETCH: usize = 16;

pub(super) fn test(automaton: &Automaton, text: &str) -> Truth {
    let possible = possible_states(automaton, text, |states, known| read(automaton, states, known));
    let accepting = |&state: &StateId| automaton.is_accepting(state);
    if !possible.iter().any(accepting) {
        return Truth::No;
    }
    let certain =
        if automaton.is_deterministic() { possible.iter().all(accepting) } else { surely_accepts(automaton, text) };
    if certain { Truth::Yes } else { Truth::Maybe }
}

/// Whether it plainly accepts no text that ends so, which spares following the unknowns before that ending.
pub(super) fn rejects_ending(automaton: &Automaton, ending: &str) -> bool {
    let Table::Narrow(dfa) = &automaton.table else { return false };
    let Some(&first) = ending.as_bytes().first().filter(|byte| byte.is_ascii()) else { return false };
    let mut last = DEAD;
    let after_first = dfa.after(automaton.alphabet.class_of(first.into()));
    !dfa.accepts_early()
        && after_first.iter().skip(FIRST_SKIPPING.into()).all(|&state| {
            std::mem::replace(&mut last, state.into()) == last
                || !automaton.is_accepting(dfa.run(&automaton.alphabet, last, &ending[1..]))
        })
}

/// Whether some value of the unknowns, with some casing of the known ASCII letters, is accepted.
pub(super) fn accepts_some_casing(automaton: &Automaton, text: &str) -> bool {
    let read_either_case = |states: &mut Vec<StateId>, known: &str| {
        let mut reached = Vec::new();
        for unit in known.encode_utf16() {
            let letter = u8::try_from(unit).is_ok_and(|byte| byte.is_ascii_alphabetic());
            for unit in [unit, if letter { unit ^ 0x20 } else { unit }] {
                let class = automaton.alphabet.class_of(unit);
                states.iter().for_each(|&state| automaton.successors(state, class, |next| reached.push(next)));
            }
            tidy(&mut reached);
            std::mem::swap(states, &mut reached);
            reached.clear();
            if states[..] == [DEAD] {
                break;
            }
        }
    };
    possible_states(automaton, text, read_either_case).iter().any(|&state| automaton.is_accepting(state))
}

/// Every state that some value of the unknowns leads to. For a deterministic automaton that includes the dead one.
fn possible_states(automaton: &Automaton, text: &str, read_known: impl Fn(&mut Vec<StateId>, &str)) -> Vec<StateId> {
    let mut states = automaton.start().0;
    let mut shapes = Shapes::default();
    for piece in text::pieces(text) {
        match piece {
            _ if matches!(states[..], [] | [DEAD | ACCEPTED]) => break,
            Piece::Known(known) => read_known(&mut states, known),
            Piece::Unknown(unknown) => states = shapes.get(automaton, unknown).reachable(automaton, &states),
        }
    }
    states
}

fn read(automaton: &Automaton, states: &mut Vec<StateId>, mut known: &str) {
    if !automaton.is_deterministic() {
        *states = automaton.read(&Position::new(std::mem::take(states)), known).0;
        return;
    }
    while !known.is_empty() {
        let end = if states.len() > 1 { known.ceil_char_boundary(STRETCH) } else { known.len() };
        states.iter_mut().for_each(|state| *state = automaton.run(*state, &known[..end]).unwrap_or(DEAD));
        tidy(states);
        known = &known[end..];
    }
}

/// Follows only states that every value of the unknowns leads to, so it can miss a certain match but not invent one.
fn surely_accepts(automaton: &Automaton, text: &str) -> bool {
    let mut shapes = Shapes::default();
    let end = text::pieces(text).fold(automaton.start(), |position, piece| match piece {
        Piece::Known(known) => automaton.read(&position, known),
        Piece::Unknown(unknown) => shapes.get(automaton, unknown).undisturbed(automaton, position),
    });
    automaton.accepts_at(&end)
}

fn tidy(states: &mut Vec<StateId>) {
    states.sort_unstable();
    states.dedup();
}

#[derive(Default)]
struct Shapes(Vec<Shape>);

impl Shapes {
    fn get(&mut self, automaton: &Automaton, unknown: Unknown) -> &Shape {
        let at = self.0.iter().position(|shape| shape.unknown == unknown).unwrap_or_else(|| {
            self.0.push(Shape::new(automaton, unknown));
            self.0.len() - 1
        });
        &self.0[at]
    }
}

/// An unknown in one automaton's alphabet.
struct Shape {
    unknown: Unknown,
    /// For each phase, the classes that may come next and the phases that they lead to.
    moves: [Vec<(u16, usize)>; 2],
}

impl Shape {
    fn new(automaton: &Automaton, unknown: Unknown) -> Shape {
        let members = automaton.alphabet.members(automaton.header.classes.get());
        let moves = unknown.moves().map(|leading| {
            let mut moves = Vec::with_capacity(members.len() + 1);
            for (next, bytes) in leading.into_iter().enumerate().filter(|(_, bytes)| *bytes != 0) {
                moves.extend((0..).zip(&members).filter(|(_, own)| *own & bytes != 0).map(|(class, _)| (class, next)));
            }
            moves
        });
        Shape { unknown, moves }
    }

    /// The states that some value leads to.
    fn reachable(&self, automaton: &Automaton, from: &[StateId]) -> Vec<StateId> {
        let mut seen = vec![[false; 2]; automaton.header.states.get().into()];
        let mut pending = Vec::with_capacity(seen.len());
        let mut visit = |pending: &mut Vec<_>, state: StateId, phase: usize| {
            if seen.get_mut(usize::from(state)).is_some_and(|seen| !std::mem::replace(&mut seen[phase], true)) {
                pending.push((state, phase));
            }
        };
        from.iter().for_each(|&state| visit(&mut pending, state, 0));
        while let Some((state, phase)) = pending.pop() {
            for &(class, next_phase) in &self.moves[phase] {
                automaton.successors(state, class, |next| visit(&mut pending, next, next_phase));
            }
        }
        let may_end = Phase::BOTH.map(|phase| self.unknown.may_end(phase));
        let ends = |seen: &[bool; 2]| (seen[0] && may_end[0]) || (seen[1] && may_end[1]);
        (0..=StateId::MAX).zip(&seen).filter(|(_, seen)| ends(seen)).map(|(state, _)| state).collect()
    }

    /// The largest part of `position` that every character of the unknown leads back to.
    fn undisturbed(&self, automaton: &Automaton, mut position: Position) -> Position {
        loop {
            let before = position.0.len();
            for &(class, _) in self.moves.iter().flatten() {
                let next = automaton.step(&position, class);
                if next.0 != [ACCEPTED] {
                    position.0.retain(|state| next.0.binary_search(state).is_ok());
                }
            }
            if position.0.len() == before {
                return position;
            }
        }
    }
}
