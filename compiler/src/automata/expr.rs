//! What a pattern of any dialect means.

use super::units::UnitSet;

#[derive(Clone, Debug)]
pub enum Expr {
    /// One code unit of the set.
    Set(UnitSet),
    Sequence(Vec<Expr>),
    Choice(Vec<Expr>),
    Repeat {
        item: Box<Expr>,
        min: u32,
        max: Option<u32>,
    },
    Assert(Assertion),
    /// Holds no other look-ahead.
    LookAhead {
        body: Box<Expr>,
        negated: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assertion {
    Start,
    End,
    WordBoundary,
    NotWordBoundary,
}

impl Expr {
    pub fn repeat(self, min: u32, max: Option<u32>) -> Expr {
        Expr::Repeat { item: Box::new(self), min, max }
    }

    pub fn optional(self) -> Expr {
        self.repeat(0, Some(1))
    }

    pub fn sequence(items: Vec<Expr>) -> Expr {
        <[Expr; 1]>::try_from(items).map_or_else(Expr::Sequence, |[only]| only)
    }

    /// A choice between single characters becomes one set, whose repeats are much cheaper to compile.
    pub fn choice(branches: Vec<Expr>) -> Expr {
        let sets = branches.iter().map_while(|branch| if let Expr::Set(set) = branch { Some(set) } else { None });
        if sets.clone().count() == branches.len() {
            return Expr::Set(UnitSet::union_of(sets));
        }
        <[Expr; 1]>::try_from(branches).map_or_else(Expr::Choice, |[only]| only)
    }
}
