//! The subset construction, within a budget.

use foldhash::HashMap;
use gatec_gate::automaton::layout::{ACCEPTED, DEAD, StateId};

use super::MAX_STATES;
use super::nfa::{Nfa, drop_outranked};

/// A table may have this many states, and four more for each state of the pattern.
const BASE_STATES: usize = 2048;
const MAX_CELLS: usize = 1 << 21;
/// The most members of subsets that are looked at.
const MAX_WORK: usize = 1 << 25;

/// Its first two states are `DEAD` and `ACCEPTED`.
pub struct Dfa {
    pub classes: usize,
    pub start: StateId,
    /// By state and then by class.
    pub next: Vec<StateId>,
    pub accepting: Vec<bool>,
}

impl Dfa {
    /// `None` if the table would pass its budget.
    pub fn new(nfa: &Nfa, all_work: &mut usize) -> Option<Dfa> {
        let budget = (BASE_STATES + 4 * nfa.len()).min(MAX_STATES).min(MAX_CELLS / nfa.classes);
        let mut subsets = Subsets { members: Vec::new(), single: vec![None; nfa.len()], ids: HashMap::default() };
        subsets.id(&[DEAD]);
        subsets.id(&[ACCEPTED]);
        let start = subsets.id(&nfa.starts.clone().collect::<Vec<_>>());
        let mut dfa = Dfa { classes: nfa.classes, start, next: Vec::new(), accepting: Vec::new() };
        let (mut reached, mut previous, mut previous_id) = (Vec::new(), Vec::new(), DEAD);
        let mut work = 0;
        while let Some(subset) = subsets.members.get_mut(dfa.len()).map(std::mem::take) {
            for class in 0..nfa.classes {
                reached.clear();
                for &state in &subset {
                    nfa.successors(state, class).iter().for_each(|&next| reached.push(next));
                }
                work += subset.len() + reached.len();
                // Most classes lead where their neighbour does.
                if reached != previous {
                    previous.clone_from(&reached);
                    normalize(nfa, &mut reached);
                    previous_id = subsets.id(&reached);
                }
                dfa.next.push(previous_id);
            }
            dfa.accepting.push(subset.iter().any(|&state| nfa.accepting[usize::from(state)]));
            if subsets.members.len() > budget || work > MAX_WORK {
                break;
            }
        }
        *all_work += work + 8 * dfa.next.len();
        (subsets.members.len() <= budget && work <= MAX_WORK).then_some(dfa)
    }

    pub fn len(&self) -> usize {
        self.accepting.len()
    }

    pub fn row(&self, state: StateId) -> &[StateId] {
        &self.next[usize::from(state) * self.classes..][..self.classes]
    }
}

fn normalize(nfa: &Nfa, states: &mut Vec<StateId>) {
    states.sort_unstable();
    states.dedup();
    match states.first() {
        None => states.push(DEAD),
        Some(&ACCEPTED) => states.truncate(1),
        Some(_) => drop_outranked(states, |state| nfa.ranks[usize::from(state)]),
    }
}

struct Subsets {
    members: Vec<Vec<StateId>>,
    /// Subsets of one state, by that state.
    single: Vec<Option<StateId>>,
    ids: HashMap<Vec<StateId>, StateId>,
}

impl Subsets {
    fn id(&mut self, states: &[StateId]) -> StateId {
        let add = || {
            self.members.push(states.to_vec());
            (self.members.len() - 1) as StateId
        };
        if let &[only] = states {
            return *self.single[usize::from(only)].get_or_insert_with(add);
        }
        self.ids.get(states).copied().unwrap_or_else(|| *self.ids.entry(states.to_vec()).or_insert_with(add))
    }
}
