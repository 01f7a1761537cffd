//! Finds the shortest text that passes some tests and fails others, or proves that there is none.

use std::cell::Cell;

use foldhash::HashSet;

use super::reader::{Reader, Reading, Test, letters};

/// The most states that one walk through several automata may visit.
const MAX_WALK: usize = 60_000;

/// The work that is left for one question. It counts steps, so that an answer never depends on the machine.
pub(crate) struct Budget(Cell<usize>);

#[derive(Clone, Copy, Debug)]
pub(crate) struct OutOfBudget;

pub(crate) type Search<T> = Result<Option<T>, OutOfBudget>;

impl Budget {
    pub fn new(steps: usize) -> Budget {
        Budget(Cell::new(steps))
    }

    pub fn spend(&self, steps: usize) -> Result<(), OutOfBudget> {
        let left = self.0.get().checked_sub(steps);
        self.0.set(left.unwrap_or(0));
        left.map(drop).ok_or(OutOfBudget)
    }
}

/// What one text must be like.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Query<'a> {
    /// It passes one test of each list.
    pub passes: Vec<Vec<Test<'a>>>,
    pub fails: Vec<Test<'a>>,
    /// It may hold unknowns.
    pub partial: bool,
}

impl<'a> Query<'a> {
    pub fn and(&self, test: Test<'a>) -> Query<'a> {
        let mut query = self.clone();
        query.passes.push(vec![test]);
        query
    }

    /// The same query, without the tests that it may pass but must fail. Of an edited list, that leaves the edit.
    pub fn narrowed(mut self) -> Query<'a> {
        let fails = HashSet::from_iter(&self.fails);
        self.passes.iter_mut().for_each(|list| list.retain(|test| !fails.contains(test)));
        self
    }

    /// For a text with no unknown.
    pub fn admits(&self, text: &str) -> bool {
        self.passes.iter().all(|list| list.iter().any(|test| test.holds(text)))
            && !self.fails.iter().any(|test| test.holds(text))
    }

    pub fn find(&self, budget: &Budget) -> Search<String> {
        self.choose(&mut Vec::new(), budget)
    }

    fn choose(&self, chosen: &mut Vec<Test<'a>>, budget: &Budget) -> Search<String> {
        let Some(list) = self.passes.get(chosen.len()) else { return self.find_passing(chosen, budget) };
        let mut outcome = Ok(None);
        for test in list.iter().filter(|test| !self.fails.contains(test)) {
            budget.spend(1)?;
            chosen.push(*test);
            let found = self.choose(chosen, budget);
            chosen.pop();
            match found {
                Ok(None) => {}
                Ok(Some(_)) => return found,
                Err(_) => outcome = found,
            }
        }
        outcome
    }

    fn find_passing(&self, chosen: &[Test<'a>], budget: &Budget) -> Search<String> {
        let avoided = Vec::from_iter(self.fails.iter().map(|test| test.inverted()));
        if let Some(known) = known_text(chosen, &avoided, budget)? {
            return Ok(Some(known));
        }
        let tests = [chosen, &avoided].concat();
        if self.partial && has_values(&tests, budget)? { walk_to_first(&tests, true, budget) } else { Ok(None) }
    }
}

/// Takes in each of `further` only when a text has failed it, which keeps the walk small among many patterns.
fn known_text<'a>(tests: &[Test<'a>], further: &[Test<'a>], budget: &Budget) -> Search<String> {
    let mut tests = tests.to_vec();
    while let Some(text) = walk_to_first(&tests, false, budget)? {
        match further.iter().find(|test| !tests.contains(test) && !test.holds(&text)) {
            Some(failed) => tests.push(*failed),
            None => return Ok(Some(text)),
        }
    }
    Ok(None)
}

/// Whether any set of texts could pass as the values of a partly known one. This is quick, and usually says no.
fn has_values(tests: &[Test], budget: &Budget) -> Result<bool, OutOfBudget> {
    let (mut of_every, mut of_some) = (Vec::new(), Vec::new());
    for test in tests {
        let plain = Test { reading: Reading::Plain, ..*test };
        match (test.reading, test.negated) {
            (Reading::Always | Reading::Within, false) | (Reading::Sometimes, true) => of_every.push(plain),
            (Reading::Always, true) | (Reading::Sometimes, false) => of_some.push(plain),
            _ => {}
        }
    }
    for test in of_some.iter().chain(of_every.first()) {
        if known_text(&[*test], &of_every, budget)?.is_none() {
            return Ok(false);
        }
    }
    Ok(true)
}

fn walk_to_first(tests: &[Test], partial: bool, budget: &Budget) -> Search<String> {
    Ok(walk(tests, tests.len(), partial, true, budget)?.pop())
}

/// A text for each combination of `tests` that some text of this `shape` passes.
pub(super) fn representatives(shape: &[Test], tests: &[Test], budget: &Budget) -> Result<Vec<String>, OutOfBudget> {
    walk(&[shape, tests].concat(), shape.len(), false, false, budget)
}

/// Reads all texts, shortest first. Of those that pass the first `required` tests, it keeps one for each outcome of
/// the others.
fn walk(
    tests: &[Test],
    required: usize,
    partial: bool,
    first_only: bool,
    budget: &Budget,
) -> Result<Vec<String>, OutOfBudget> {
    budget.spend(20)?;
    let letters = letters(tests, partial);
    let mut readers = Vec::from_iter(tests.iter().map(|test| Reader::new(*test, &letters)));
    // Each with the node before it and the code unit that led from there.
    let mut nodes = vec![(vec![0_u32; tests.len()], 0, 0)];
    let mut seen = HashSet::from_iter([nodes[0].0.clone()]);
    let (mut outcomes, mut texts, mut next) = (HashSet::default(), Vec::new(), Vec::new());
    for at in 0..MAX_WALK {
        let Some((states, ..)) = nodes.get(at).cloned() else { return Ok(texts) };
        budget.spend(1 + tests.len() / 4)?;
        let holds = Vec::from_iter(readers.iter_mut().zip(&states).map(|(reader, state)| reader.holds(*state)));
        if holds[..required].iter().all(|holds| *holds) && outcomes.insert(holds.clone()) {
            let trail = std::iter::successors(Some(at), |at| Some(nodes[*at].1)).take_while(|at| *at > 0);
            let mut units = Vec::from_iter(trail.map(|at| nodes[at].2));
            units.reverse();
            texts.push(String::from_utf16_lossy(&units));
            if first_only {
                return Ok(texts);
            }
        }
        let rows = Vec::from_iter(readers.iter_mut().zip(&states).map(|(reader, state)| reader.row(*state)));
        if (0..required).any(|test| !holds[test] && rows[test].iter().all(|state| *state == states[test])) {
            continue;
        }
        for (column, letter) in letters.iter().enumerate() {
            next.clear();
            next.extend(rows.iter().map(|row| row[column]));
            if !seen.contains(&next) {
                seen.insert(next.clone());
                nodes.push((next.clone(), at, letter.unit));
            }
        }
    }
    Err(OutOfBudget)
}
