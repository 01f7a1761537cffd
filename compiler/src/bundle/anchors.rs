//! Chooses the literals by which each pattern is found.

use std::ops::Range;

use foldhash::HashMap;
use gatec_gate::bundle::grams::{GRAM_LEN, Gram};

use super::needs::{Letter, LetterId, Needs};
use super::rows::Rows;
use crate::automata::literals::run_chance;
use crate::automata::shape::ByteSet;

/// How many grams one literal may be entered under.
const MAX_GRAMS: usize = 32;
/// A run that is this long without the white space at its ends loses that, so that more patterns share it.
const MIN_TRIMMED_LEN: usize = GRAM_LEN;

/// A run that some pattern requires.
pub struct Anchor<'a> {
    pub run: &'a [LetterId],
    /// Where its rarest gram is, if it has one.
    pub gram: Option<usize>,
    chance: f32,
    /// What it costs to try the patterns that share it, whenever it is found.
    cost: f32,
}

pub struct Anchors<'a> {
    pub all: Vec<Anchor<'a>>,
    /// Each as places in `all`.
    clauses: Rows<'a, usize>,
    /// For each pattern, its stretch of `ranked`.
    patterns: Vec<Range<usize>>,
    /// Places in `clauses`, a pattern's cheapest first.
    ranked: Vec<usize>,
}

impl<'a> Anchors<'a> {
    pub fn new(letters: &[Letter], needs: impl Iterator<Item = Needs<'a>>) -> Anchors<'a> {
        let mut numbers = HashMap::default();
        let mut runs: Vec<(&[LetterId], u32)> = Vec::new();
        let mut number = |run: &'a [LetterId]| {
            let number = *numbers.entry(trim(letters, run)).or_insert_with_key(|run| {
                runs.push((run, 0));
                runs.len() - 1
            });
            runs[number].1 += 1;
            number
        };
        let (mut clauses, mut patterns) = (Rows::default(), Vec::new());
        for needs in needs {
            let first = clauses.len();
            needs.clauses().for_each(|clause| clauses.push(clause.map(&mut number)));
            patterns.push(first..clauses.len());
        }

        // A gram that many patterns have is likely to be part of a common word.
        let mut sharing = HashMap::<u32, u32>::default();
        for (run, uses) in &runs {
            run.windows(GRAM_LEN).for_each(|window| *sharing.entry(sample(letters, window)).or_default() += uses);
        }
        let all = Vec::from_iter(runs.iter().map(|&(run, uses)| Anchor::new(letters, run, uses, &sharing)));
        let cost = |clause: &usize| clauses.get(*clause).iter().map(|&anchor| all[anchor].cost).sum::<f32>();
        let mut ranked = Vec::from_iter(0..clauses.len());
        patterns.iter().for_each(|own| ranked[own.clone()].sort_by(|a, b| cost(a).total_cmp(&cost(b))));
        Anchors { all, clauses, patterns, ranked }
    }

    /// The cheapest first.
    pub fn clauses(&self, pattern: usize) -> impl Iterator<Item = &[usize]> {
        self.ranked[self.patterns[pattern].clone()].iter().map(|&clause| self.clauses.get(clause))
    }

    /// Whether each anchor is in a pattern's cheapest clause or in its rarest, and so is looked for whatever it costs.
    pub fn needed(&self) -> Vec<bool> {
        let chance = |clause: &[usize]| clause.iter().map(|&anchor| self.all[anchor].chance).sum::<f32>();
        let mut needed = vec![false; self.all.len()];
        for pattern in 0..self.patterns.len() {
            let rarest = self.clauses(pattern).min_by(|a, b| chance(a).total_cmp(&chance(b)));
            self.clauses(pattern).take(1).chain(rarest).flatten().for_each(|&anchor| needed[anchor] = true);
        }
        needed
    }
}

impl<'a> Anchor<'a> {
    fn new(letters: &[Letter], run: &'a [LetterId], uses: u32, sharing: &HashMap<u32, u32>) -> Anchor<'a> {
        let letter = |id: &LetterId| &letters[*id as usize];
        let usable = run.windows(GRAM_LEN).enumerate().filter_map(|(at, window)| {
            let chance: f32 = window.iter().map(|id| letter(id).chance).product();
            let grams: usize = window.iter().map(|id| letter(id).spellings as usize).product();
            (grams <= MAX_GRAMS).then(|| (at, chance * sharing[&sample(letters, window)] as f32 * grams as f32))
        });
        let gram = usable.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at);
        let chance = run_chance(run.iter().map(|id| letter(id).chance));
        Anchor { run, gram, chance, cost: chance * uses as f32 * if gram.is_some() { 1.0 } else { 16.0 } }
    }

    /// Gives every spelling of the gram at `at`, with bytes that `fold` makes equal taken once.
    pub fn spell(&self, letters: &[Letter], at: usize, fold: fn(u8) -> u8, mut found: impl FnMut(Gram)) {
        let [first, second, third, fourth]: [ByteSet; GRAM_LEN] = std::array::from_fn(|place| {
            let mut folded = ByteSet::default();
            letters[self.run[at + place] as usize].set.bytes().for_each(|byte| folded.insert(fold(byte)));
            folded
        });
        for a in first.bytes() {
            for b in second.bytes() {
                third.bytes().for_each(|c| fourth.bytes().for_each(|d| found([a, b, c, d])));
            }
        }
    }
}

fn trim<'a>(letters: &[Letter], run: &'a [LetterId]) -> &'a [LetterId] {
    let solid = |id: &LetterId| letters[*id as usize].set.ascii >> b' ' != 1;
    let inner = run.iter().position(solid).zip(run.iter().rposition(solid)).map(|(first, last)| &run[first..=last]);
    inner.filter(|inner| inner.len() >= MIN_TRIMMED_LEN).unwrap_or(run)
}

/// One of the grams that `run` begins with.
fn sample(letters: &[Letter], run: &[LetterId]) -> u32 {
    u32::from_le_bytes(std::array::from_fn(|place| letters[run[place] as usize].first_spelling))
}
