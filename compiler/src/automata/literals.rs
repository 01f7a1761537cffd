//! What a text must hold for a pattern to match it.

use super::expr::Expr;
use super::opening::opening;
use super::shape::{ByteSet, Shape};
use super::units::UnitSet;

/// Bytes in a row, each from a set.
pub type Run = Vec<ByteSet>;
/// A matching text holds at least one of these runs.
pub type Clause = Vec<Run>;

/// Choices are multiplied out up to this many runs.
const MAX_PRODUCT: usize = 8;
const MAX_RUN_LEN: usize = 48;
const MAX_CLAUSES: usize = 8;
/// A set with more characters past ASCII than this counts as holding any of them.
const MAX_WIDE_MEMBERS: usize = 32;

pub struct Required {
    /// All hold for a matching text, in any case of its ASCII letters.
    pub clauses: Vec<Clause>,
    /// As [`Target::line_starts`](gatec_gate::bundle::layout::Target::line_starts).
    pub line_starts: u8,
    pub opening: Shape,
}

impl Required {
    pub fn by(expr: &Expr) -> Required {
        Required { clauses: required(expr), line_starts: line_starts(expr), opening: opening(expr) }
    }
}

fn line_starts(expr: &Expr) -> u8 {
    match expr {
        Expr::Set(set) => set.contains(b'\n'.into()).into(),
        Expr::Assert(_) => 0,
        // Cutting the text short could make it fail: `(?!$)`.
        Expr::LookAhead { negated: true, .. } => u8::MAX,
        Expr::LookAhead { body, negated: false } => line_starts(body),
        Expr::Sequence(items) => items.iter().map(line_starts).fold(0, u8::saturating_add),
        Expr::Choice(branches) => branches.iter().map(line_starts).max().unwrap_or(0),
        Expr::Repeat { item, .. } if matches!(&**item, Expr::Set(set) if set.ascii >> b'!' == 0) => line_starts(item),
        Expr::Repeat { item, max, .. } => {
            line_starts(item).saturating_mul(max.and_then(|max| max.try_into().ok()).unwrap_or(u8::MAX))
        }
    }
}

pub fn required(expr: &Expr) -> Vec<Clause> {
    let mut walk = Walk { clauses: Vec::new(), open: vec![Run::new()] };
    walk.add(expr);
    walk.close();
    if walk.clauses.len() > MAX_CLAUSES {
        walk.clauses.sort_by(|a, b| chance(a).total_cmp(&chance(b)));
        walk.clauses.truncate(MAX_CLAUSES);
    }
    walk.clauses
}

/// A guess at how often a text holds a run, from the chance of each set. Letters come in words, so each tells less
/// than its frequency suggests.
pub fn run_chance(chances: impl Iterator<Item = f32>) -> f32 {
    chances.take(12).map(f32::sqrt).product()
}

fn chance(clause: &Clause) -> f32 {
    clause.iter().map(|run| run_chance(run.iter().map(|set| set.chance()))).sum()
}

struct Walk {
    clauses: Vec<Clause>,
    /// One of these ends where the walk has come to.
    open: Clause,
}

impl Walk {
    fn close(&mut self) {
        let runs = std::mem::replace(&mut self.open, vec![Run::new()]);
        if runs.iter().all(|run| !run.is_empty()) {
            self.clauses.push(runs);
        }
    }

    fn append(&mut self, bytes: &[ByteSet]) {
        if self.open.iter().any(|run| run.len() >= MAX_RUN_LEN) {
            self.close();
        }
        self.open.iter_mut().for_each(|run| run.extend(bytes));
    }

    fn add(&mut self, expr: &Expr) {
        match expr {
            Expr::Set(set) => self.add_set(set),
            Expr::Assert(_) | Expr::LookAhead { negated: true, .. } => {}
            Expr::LookAhead { body, negated: false } => self.clauses.extend(required(body)),
            Expr::Sequence(items) => items.iter().for_each(|item| self.add(item)),
            Expr::Repeat { item, min, max } if *min > 0 => self.add_repeat(item, *min, *max),
            Expr::Repeat { .. } | Expr::Choice(_) => match spellings(expr) {
                Some(spellings) => self.add_spellings(spellings),
                None => self.add_unspelled(expr),
            },
        }
    }

    fn add_set(&mut self, set: &UnitSet) {
        if set.wide.is_empty() {
            return self.append(&[ascii_bytes(set)]);
        }
        // Its characters differ in length, so what precedes meets its first byte, and what follows its last.
        let (mut first, mut last) = (ascii_bytes(set), ascii_bytes(set));
        let Some(characters) = wide_characters(set) else {
            return self.close();
        };
        let len = characters[0].len();
        if set.ascii == 0 && characters.iter().all(|character| character.len() == len) {
            let mut run = vec![ByteSet::default(); len];
            characters
                .iter()
                .for_each(|text| run.iter_mut().zip(text.iter()).for_each(|(set, &byte)| set.insert(byte)));
            return self.append(&run);
        }
        for character in &characters {
            first.insert(character[0]);
            last.insert(character[character.len() - 1]);
        }
        self.append(&[first]);
        self.close();
        self.append(&[last]);
    }

    fn add_repeat(&mut self, item: &Expr, min: u32, max: Option<u32>) {
        let Expr::Set(set) = item else {
            self.close();
            self.clauses.extend(required(item));
            return;
        };
        let copies = if set.wide.is_empty() { min.min(16) } else { 1 };
        (0..copies).for_each(|_| self.add_set(set));
        if max != Some(copies) && (set.wide.is_empty() || set.ascii == 0) {
            self.close();
            (0..copies).for_each(|_| self.add_set(set));
        }
    }

    fn add_spellings(&mut self, spellings: Clause) {
        if self.open.len() * spellings.len() > MAX_PRODUCT {
            self.close();
        }
        self.open = product(&self.open, &spellings);
    }

    fn add_unspelled(&mut self, expr: &Expr) {
        self.close();
        let Expr::Choice(branches) = expr else { return };
        let best = |branch| required(branch).into_iter().min_by(|a, b| chance(a).total_cmp(&chance(b)));
        self.clauses.extend(branches.iter().map(best).collect::<Option<Vec<_>>>().map(|clauses| clauses.concat()));
    }
}

/// Every way to spell `expr`, if they are few, short and ASCII.
fn spellings(expr: &Expr) -> Option<Clause> {
    let runs = match expr {
        Expr::Set(set) if set.wide.is_empty() => vec![vec![ascii_bytes(set)]],
        Expr::Assert(_) => vec![Run::new()],
        Expr::Repeat { item, min: 0, max: Some(1) } => [spellings(item)?, vec![Run::new()]].concat(),
        Expr::Choice(branches) => branches.iter().map(spellings).collect::<Option<Vec<_>>>()?.concat(),
        Expr::Sequence(items) if items.len() <= MAX_RUN_LEN => {
            let mut runs = vec![Run::new()];
            for item in items {
                match item {
                    Expr::Set(set) if set.wide.is_empty() => runs.iter_mut().for_each(|run| run.push(ascii_bytes(set))),
                    _ => runs = Some(product(&runs, &spellings(item)?)).filter(|runs| runs.len() <= MAX_PRODUCT)?,
                }
            }
            runs
        }
        _ => return None,
    };
    (runs.len() <= MAX_PRODUCT).then_some(runs)
}

fn product(heads: &[Run], tails: &[Run]) -> Clause {
    heads.iter().flat_map(|head| tails.iter().map(move |tail| [&head[..], tail].concat())).collect()
}

pub(super) fn ascii_bytes(set: &UnitSet) -> ByteSet {
    ByteSet { ascii: UnitSet { ascii: set.ascii, wide: Vec::new() }.in_any_case().ascii, high: 0 }
}

/// The members past ASCII in UTF-8, if they are few and each is a whole character.
fn wide_characters(set: &UnitSet) -> Option<Vec<Utf8>> {
    let units = set.wide.iter().flat_map(|&(first, last)| first..=last);
    if units.clone().nth(MAX_WIDE_MEMBERS).is_some() {
        return None;
    }
    units.map(|unit| char::from_u32(unit.into()).map(Utf8::new)).collect()
}

struct Utf8([u8; 4], usize);

impl Utf8 {
    fn new(character: char) -> Utf8 {
        let mut bytes = [0; 4];
        let len = character.encode_utf8(&mut bytes).len();
        Utf8(bytes, len)
    }
}

impl std::ops::Deref for Utf8 {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0[..self.1]
    }
}
