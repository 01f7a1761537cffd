//! A graph as a plain nondeterministic automaton: no empty moves, no assertions and no look-ahead.
//!
//! A state is a *thread*: a node, what kind of character came before it, and the look-aheads that it has passed and
//! whose outcome is still open.

use foldhash::HashMap;
use gatec_gate::automaton::layout::{ACCEPTED, StateId};

use super::classes::Classes;
use super::expr::Assertion;
use super::graph::{DONE, Graph, Node, NodeId, Rank};
use super::{MAX_STATES, TooLarge};

/// The most transitions, and the most steps spent on finding them.
const MAX_WORK: usize = 1 << 22;

/// Moves to itself and to the pattern's entry on every character. A glob starts after it.
const SEARCHING: StateId = 2;
const ENTRY: StateId = 3;

pub struct Nfa {
    pub classes: usize,
    pub starts: std::ops::RangeInclusive<StateId>,
    /// By state and then by class, in `targets`.
    pub bounds: Vec<u32>,
    pub targets: Vec<StateId>,
    pub accepting: Vec<bool>,
    pub ranks: Vec<Option<Rank>>,
}

/// What is on one side of a place in the text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    Edge,
    Word,
    Other,
}

/// A look-ahead whose outcome is open, with all the nodes that it has reached.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Open {
    negated: bool,
    nodes: Vec<NodeId>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Thread {
    node: NodeId,
    before: Side,
    open: Vec<Open>,
}

/// A `Read` or `Done` node, and the look-aheads on the way to it.
type Stop = (NodeId, Vec<Open>);

impl Nfa {
    pub fn new(graph: &Graph, classes: &Classes, work: &mut usize) -> Result<Nfa, TooLarge> {
        let mut builder = Builder::new(graph, classes);
        let mut nfa = Nfa {
            classes: classes.len(),
            starts: if graph.searches { SEARCHING } else { ENTRY }..=ENTRY,
            bounds: vec![0],
            targets: Vec::new(),
            accepting: Vec::new(),
            ranks: Vec::new(),
        };
        let mut moves = Vec::new();
        while let Some(thread) = builder.threads.get(nfa.len()).cloned() {
            let accepting = builder.expand(nfa.len() as StateId, &thread, &mut moves);
            builder.work += moves.len() + nfa.classes;
            if builder.threads.len() > MAX_STATES || builder.work > MAX_WORK {
                return Err(TooLarge(MAX_STATES));
            }
            nfa.push_state(accepting, graph.ranks[thread.node as usize].filter(|_| thread.open.is_empty()), &mut moves);
        }
        *work += 4 * builder.work;
        Ok(nfa)
    }

    fn push_state(&mut self, accepting: bool, rank: Option<Rank>, moves: &mut Vec<(u16, StateId)>) {
        moves.sort_unstable();
        moves.dedup();
        let mut moves = moves.drain(..).peekable();
        for class in 0..self.classes {
            while let Some((_, target)) = moves.next_if(|&(on, _)| usize::from(on) == class) {
                self.targets.push(target);
            }
            self.bounds.push(self.targets.len() as u32);
        }
        self.accepting.push(accepting);
        self.ranks.push(rank);
    }

    pub fn len(&self) -> usize {
        self.accepting.len()
    }

    pub fn successors(&self, state: StateId, class: usize) -> &[StateId] {
        let cell = usize::from(state) * self.classes + class;
        &self.targets[self.bounds[cell] as usize..self.bounds[cell + 1] as usize]
    }
}

struct Builder<'a> {
    graph: &'a Graph,
    classes: &'a Classes,
    /// By class.
    sides: Vec<Side>,
    /// By node: whether it can reach a test for a word boundary without reading.
    looks_back: Vec<bool>,
    threads: Vec<Thread>,
    /// By node and side, for threads with no open look-ahead.
    plain_ids: Vec<[Option<StateId>; 3]>,
    ids: HashMap<Thread, StateId>,
    /// By node: the last walk that came to it with no open look-ahead.
    visited: Vec<usize>,
    work: usize,
}

impl<'a> Builder<'a> {
    fn new(graph: &'a Graph, classes: &'a Classes) -> Self {
        let mut sides = vec![Side::Other; classes.len()];
        for &class in graph.word_set.iter().flat_map(|&set| &classes.of_set[set as usize]) {
            sides[usize::from(class)] = Side::Word;
        }
        let reserved = Thread { node: DONE, before: Side::Other, open: Vec::new() };
        let entry = Thread { node: graph.entry, before: Side::Edge, open: Vec::new() };
        let mut plain_ids = vec![[None; 3]; graph.nodes.len()];
        if !graph.nodes.iter().any(|node| matches!(node, Node::Assert(Assertion::Start, _))) {
            plain_ids[graph.entry as usize][Side::Other as usize] = Some(ENTRY);
        }
        plain_ids[DONE as usize] = [Some(ACCEPTED); 3];
        Builder {
            graph,
            classes,
            sides,
            looks_back: looks_back(graph),
            threads: vec![reserved.clone(), reserved.clone(), reserved, entry],
            plain_ids,
            ids: HashMap::default(),
            visited: vec![0; graph.nodes.len()],
            work: 0,
        }
    }

    /// Adds the moves of a state, by class, and says whether a text may end in it.
    fn expand(&mut self, state: StateId, thread: &Thread, moves: &mut Vec<(u16, StateId)>) -> bool {
        let every_class = 0..self.classes.len() as u16;
        if state < ENTRY {
            for class in every_class.filter(|_| state >= ACCEPTED) {
                moves.push((class, state));
                if state == SEARCHING && self.graph.searches {
                    moves.push((class, self.state_of(self.graph.entry, class, Vec::new())));
                }
            }
            return state == ACCEPTED;
        }
        let classes = self.classes;
        let afters: &[Side] = if self.graph.word_set.is_some() { &[Side::Word, Side::Other] } else { &[Side::Other] };
        for &after in afters {
            for (node, open) in self.stops(&[thread.node], &thread.open, thread.before, after) {
                let Some(open) = self.settle(open, thread.before, after) else { continue };
                let (next, read) = match self.graph.nodes[node as usize] {
                    Node::Read { set, next } => (next, &classes.of_set[set as usize][..]),
                    _ => (DONE, &every_class.clone().collect::<Vec<_>>()[..]),
                };
                for &class in read {
                    if self.sides[usize::from(class)] == after
                        && let Some(open) = self.advance(&open, class)
                    {
                        moves.push((class, self.state_of(next, class, open)));
                    }
                }
            }
        }
        self.stops(&[thread.node], &thread.open, thread.before, Side::Edge).into_iter().any(|(node, open)| {
            node == DONE
                && self.settle(open, thread.before, Side::Edge).is_some_and(|open| open.iter().all(|look| look.negated))
        })
    }

    /// The state at `node`, just after a character of `class`.
    fn state_of(&mut self, node: NodeId, class: u16, open: Vec<Open>) -> StateId {
        let remembers = self.looks_back[node as usize] || !open.is_empty();
        let before = if remembers { self.sides[usize::from(class)] } else { Side::Other };
        let thread = Thread { node, before, open };
        // Past the limit the number is wrong, and the caller gives up before using it.
        let mut add = |thread: &Thread| {
            self.threads.push(thread.clone());
            (self.threads.len() - 1) as StateId
        };
        if thread.open.is_empty() {
            *self.plain_ids[node as usize][before as usize].get_or_insert_with(|| add(&thread))
        } else {
            *self.ids.entry(thread).or_insert_with_key(add)
        }
    }

    /// Where `from` leads without reading, between these two sides.
    fn stops(&mut self, from: &[NodeId], open: &[Open], before: Side, after: Side) -> Vec<Stop> {
        self.work += 1;
        let walk = self.work;
        let mut seen = foldhash::HashSet::default();
        let mut stops = Vec::new();
        let mut pending: Vec<Stop> = from.iter().map(|&node| (node, open.to_vec())).collect();
        while let Some((node, mut open)) = pending.pop() {
            self.work += 1 + open.iter().map(|look| look.nodes.len()).sum::<usize>();
            let fresh = if open.is_empty() {
                std::mem::replace(&mut self.visited[node as usize], walk) != walk
            } else {
                seen.insert((node, open.clone()))
            };
            if !fresh || self.work > MAX_WORK {
                continue;
            }
            match self.graph.nodes[node as usize] {
                Node::Done | Node::Read { .. } => stops.push((node, open)),
                Node::Fork(left, right) => pending.extend([(left, open.clone()), (right, open)]),
                Node::Assert(assertion, next) => {
                    pending.extend(holds(assertion, before, after).then_some((next, open)))
                }
                Node::LookAhead { body, negated, next } => {
                    open.push(Open { negated, nodes: vec![body] });
                    pending.push((next, open));
                }
            }
        }
        stops
    }

    /// Brings each look-ahead to its `Read` nodes and drops those that have matched. `None` if a negated one has.
    fn settle(&mut self, open: Vec<Open>, before: Side, after: Side) -> Option<Vec<Open>> {
        let mut remaining = Vec::new();
        for Open { negated, nodes } in open {
            let nodes: Vec<NodeId> = self.stops(&nodes, &[], before, after).into_iter().map(|(node, _)| node).collect();
            match (nodes.contains(&DONE), negated) {
                (true, true) => return None,
                (true, false) => {}
                (false, _) => remaining.push(Open { negated, nodes }),
            }
        }
        Some(remaining)
    }

    /// Settled look-aheads after one more character. `None` if one that must match no longer can.
    fn advance(&mut self, open: &[Open], class: u16) -> Option<Vec<Open>> {
        let read = |&node: &NodeId| match self.graph.nodes[node as usize] {
            Node::Read { set, next } if self.classes.of_set[set as usize].binary_search(&class).is_ok() => Some(next),
            _ => None,
        };
        let mut remaining = Vec::new();
        for look in open {
            self.work += look.nodes.len();
            let mut nodes: Vec<NodeId> = look.nodes.iter().filter_map(read).collect();
            nodes.sort_unstable();
            nodes.dedup();
            drop_outranked(&mut nodes, |node| self.graph.ranks[node as usize]);
            if !nodes.is_empty() {
                remaining.push(Open { negated: look.negated, nodes });
            } else if !look.negated {
                return None;
            }
        }
        Some(remaining)
    }
}

/// Keeps the best of each family, in the order given.
pub fn drop_outranked<T: Copy>(items: &mut Vec<T>, rank_of: impl Fn(T) -> Option<Rank>) {
    if items.iter().filter(|&&item| rank_of(item).is_some()).nth(1).is_none() {
        return;
    }
    let mut best: Vec<_> = items.iter().filter_map(|&item| rank_of(item)).map(|of| (of.family, of.rank)).collect();
    best.sort_unstable();
    best.dedup_by_key(|(family, _)| *family);
    items.retain(|&item| rank_of(item).is_none_or(|of| best.binary_search(&(of.family, of.rank)).is_ok()));
}

fn holds(assertion: Assertion, before: Side, after: Side) -> bool {
    match assertion {
        Assertion::Start => before == Side::Edge,
        Assertion::End => after == Side::Edge,
        Assertion::WordBoundary => (before == Side::Word) != (after == Side::Word),
        Assertion::NotWordBoundary => (before == Side::Word) == (after == Side::Word),
    }
}

fn looks_back(graph: &Graph) -> Vec<bool> {
    let mut marks = vec![false; graph.nodes.len()];
    // Only loops point forwards, so each pass settles one more level of them.
    let mut changed = graph.word_set.is_some();
    while std::mem::take(&mut changed) {
        for (at, node) in graph.nodes.iter().enumerate() {
            let mark = match *node {
                Node::Done | Node::Read { .. } => false,
                Node::Assert(Assertion::WordBoundary | Assertion::NotWordBoundary, _) => true,
                Node::Assert(_, next) => marks[next as usize],
                Node::Fork(a, b) | Node::LookAhead { body: a, next: b, .. } => marks[a as usize] || marks[b as usize],
            };
            changed |= std::mem::replace(&mut marks[at], mark) != mark;
        }
    }
    marks
}
