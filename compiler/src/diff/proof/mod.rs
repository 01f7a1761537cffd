//! Decides whether a formula about one effect can hold.
//!
//! The search takes the formula's choices one at a time, and asks of each part of the call whether it can be as the
//! literals so far demand. "No" is a proof. "Yes" is only a lead, which a witness must confirm.

mod form;
mod formula;
mod invocation;
mod options;
mod reader;
pub(crate) mod shapes;
mod spelling;
mod text;
mod world;

use std::cell::RefCell;
use std::ops::ControlFlow;

use foldhash::HashMap;
use gatec_gate::program::Programs;

pub(crate) use self::form::{Form, Word};
pub(crate) use self::formula::{Atom, Formula, Level, Literal, Slot, Translator};
pub(crate) use self::invocation::{Argv, Question};
pub(crate) use self::reader::{Machine, Reading, Test};
pub(crate) use self::text::{Budget, OutOfBudget, Query};
pub(crate) use self::world::{Effect, Layout, World};

/// Literals that can hold together, and that make the formula hold.
pub(crate) type Lead<'f, 'a> = [&'f Literal<'a>];

pub(crate) struct Prover<'a> {
    pub programs: &'a Programs,
    pub budget: Budget,
    answers: RefCell<HashMap<(Vec<Literal<'a>>, bool), bool>>,
}

impl<'a> Prover<'a> {
    pub fn new(programs: &'a Programs, steps: usize) -> Self {
        Prover { programs, budget: Budget::new(steps), answers: RefCell::default() }
    }

    /// Shows `visit` each lead until it breaks off.
    pub fn leads<'f, T>(
        &self,
        formula: &'f Formula<'a>,
        partial: bool,
        visit: &mut dyn FnMut(&Lead<'f, 'a>) -> ControlFlow<T>,
    ) -> Result<ControlFlow<T>, OutOfBudget> {
        self.extend(Vec::new(), Vec::new(), formula, partial, visit)
    }

    pub fn can_hold(&self, formula: &Formula<'a>, partial: bool) -> Result<bool, OutOfBudget> {
        Ok(self.leads(formula, partial, &mut |_| ControlFlow::Break(()))?.is_break())
    }

    fn extend<'f, T>(
        &self,
        mut literals: Vec<&'f Literal<'a>>,
        mut choices: Vec<&'f [Formula<'a>]>,
        added: &'f Formula<'a>,
        partial: bool,
        visit: &mut dyn FnMut(&Lead<'f, 'a>) -> ControlFlow<T>,
    ) -> Result<ControlFlow<T>, OutOfBudget> {
        const MAX_LITERALS: usize = 400;
        self.budget.spend(1 + literals.len() / 4)?;
        let (before, mut pending) = (literals.len(), vec![added]);
        while let Some(formula) = pending.pop() {
            match formula {
                Formula::Is(literal) => literals.extend((!literals.contains(&literal)).then_some(literal)),
                Formula::All(parts) => pending.extend(parts.iter().rev()),
                Formula::Any(parts) if parts.is_empty() => return Ok(ControlFlow::Continue(())),
                Formula::Any(parts) => choices.push(parts),
            }
            // What has one way left costs nothing to take in, and often spares the automata.
            let ways = |parts: &'f [Formula<'a>]| parts.iter().filter(|part| !is_refuted(part, &literals));
            if pending.is_empty()
                && let Some(at) = choices.iter().position(|parts| ways(parts).nth(1).is_none())
            {
                let Some(only) = ways(choices.remove(at)).next() else { return Ok(ControlFlow::Continue(())) };
                pending.push(only);
            }
        }
        // Each choice adds a literal, so this also bounds the depth.
        if literals.len() + choices.len() > MAX_LITERALS {
            return Err(OutOfBudget);
        }
        for slot in slots(&literals[before..]) {
            if !self.is_consistent(&of_slot(&literals, slot), partial)? {
                return Ok(ControlFlow::Continue(()));
            }
        }
        choices.retain(|parts| !parts.iter().any(|part| is_settled(part, &literals)));
        if choices.is_empty() {
            return Ok(visit(&literals));
        }
        for part in choices.remove(0) {
            if let ControlFlow::Break(found) = self.extend(literals.clone(), choices.clone(), part, partial, visit)? {
                return Ok(ControlFlow::Break(found));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// `literals` are about one slot.
    fn is_consistent(&self, literals: &Lead<'_, 'a>, partial: bool) -> Result<bool, OutOfBudget> {
        let (slot, is_demanded) = (literals[0].slot, literals.iter().any(|literal| literal.holds));
        if literals.iter().any(|a| a.holds && literals.iter().any(|b| !b.holds && a.atom == b.atom)) {
            return Ok(false);
        }
        if literals[0].atom == Atom::Flag || !(is_demanded || slot.always_has_a_value()) {
            return Ok(true);
        }
        let key = (literals.iter().map(|literal| (*literal).clone()).collect(), partial);
        if let Some(answer) = self.answers.borrow().get(&key) {
            return Ok(*answer);
        }
        let answer = if slot == Slot::Invocation {
            !Question::new(literals, partial, self.programs, &self.budget).answers(1)?.is_empty()
        } else {
            let mut found = values(literals, partial).into_iter().map(|query| query.find(&self.budget));
            found.find(|found| !matches!(found, Ok(Some(_)))).transpose()?.is_none()
        };
        self.answers.borrow_mut().insert(key, answer);
        Ok(answer)
    }
}

fn is_refuted(formula: &Formula, literals: &Lead) -> bool {
    match formula {
        Formula::Is(own) => {
            literals.iter().any(|it| it.holds != own.holds && it.slot == own.slot && it.atom == own.atom)
        }
        Formula::All(parts) => parts.iter().any(|part| is_refuted(part, literals)),
        Formula::Any(parts) => parts.iter().all(|part| is_refuted(part, literals)),
    }
}

fn is_settled(formula: &Formula, literals: &Lead) -> bool {
    match formula {
        Formula::Is(literal) => literals.contains(&literal),
        Formula::All(parts) => parts.iter().all(|part| is_settled(part, literals)),
        Formula::Any(parts) => parts.iter().any(|part| is_settled(part, literals)),
    }
}

pub(crate) fn slots<'a>(literals: &Lead<'_, 'a>) -> Vec<Slot<'a>> {
    let mut slots = Vec::from_iter(literals.iter().map(|literal| literal.slot));
    slots.sort_unstable();
    slots.dedup();
    slots
}

pub(crate) fn of_slot<'f, 'a>(literals: &Lead<'f, 'a>, slot: Slot) -> Vec<&'f Literal<'a>> {
    literals.iter().copied().filter(|literal| literal.slot == slot).collect()
}

impl Slot<'_> {
    pub fn always_has_a_value(self) -> bool {
        match self {
            Slot::Tool | Slot::Path | Slot::Tree { .. } | Slot::Host => true,
            Slot::Fact(name) => name != "git.pushTarget",
            _ => false,
        }
    }

    fn has_one_value_at_most(self) -> bool {
        matches!(self, Slot::Tool | Slot::Line | Slot::Raw | Slot::Path | Slot::Tree { .. } | Slot::Host)
            || matches!(self, Slot::Fact("harness" | "code.origin" | "file.exists"))
    }

    fn shape<'a>(self) -> Vec<Test<'a>> {
        match self {
            Slot::Path | Slot::OtherPaths => vec![shapes::PATH.test()],
            Slot::Tree { read: false } => vec![shapes::TREE.test()],
            Slot::Tree { read: true } => vec![shapes::TREE.test(), shapes::STANDING_TREE.test().inverted()],
            Slot::Fact("code.origin") => vec![shapes::ORIGIN.test()],
            Slot::Fact("file.exists") => vec![shapes::BOOLEAN.test()],
            _ => Vec::new(),
        }
    }
}

/// The values that a slot needs for these literals about its text to hold.
pub(crate) fn values<'a>(literals: &Lead<'_, 'a>, partial: bool) -> Vec<Query<'a>> {
    let slot = literals[0].slot;
    let texts = || {
        literals.iter().filter_map(|literal| match &literal.atom {
            Atom::Text { tests, every } => Some((tests, *every, literal.holds)),
            _ => None,
        })
    };
    let add = |query: &mut Query<'a>, tests: &Vec<Test<'a>>, holds: bool| match holds {
        true => query.passes.insert(0, tests.clone()),
        false => query.fails.extend(tests),
    };
    let is_of_all = |every: bool, holds: bool| every == holds || slot.has_one_value_at_most();
    let spreads =
        texts().flat_map(|(tests, ..)| tests).any(|test| !matches!(test.reading, Reading::Plain | Reading::Begun));
    let has_begun = texts().any(|(tests, _, holds)| holds && tests[0].reading == Reading::Begun);
    let passes =
        slot.shape().into_iter().chain(has_begun.then(|| shapes::BEGUN_LINE.test())).map(|test| vec![test]).collect();
    let mut common = Query { passes, fails: Vec::new(), partial: partial && spreads };
    texts()
        .filter(|(_, every, holds)| is_of_all(*every, *holds))
        .for_each(|(tests, _, holds)| add(&mut common, tests, holds));
    let own = texts().filter(|(_, every, holds)| !is_of_all(*every, *holds)).map(|(tests, _, holds)| {
        let mut query = common.clone();
        add(&mut query, tests, holds);
        query.narrowed()
    });
    let own = Vec::from_iter(own);
    if own.is_empty() { vec![common.narrowed()] } else { own }
}
