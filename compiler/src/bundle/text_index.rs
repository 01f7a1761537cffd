//! Indexes patterns by the rarest literals that they require.
//!
//! A few literals go into sieves, which read a text fastest. Many go into a hash table by one gram each, which reads
//! it at the same speed however many there are. A literal with no gram stays in a sieve.

use std::collections::BTreeMap;

use foldhash::HashMap;
use gatec_gate::automaton::sieve::{BUCKETS, Sieve, WIDTH};
use gatec_gate::bundle::Field;
use gatec_gate::bundle::grams::{self, FOLD, GRAM_LEN, cascade};
use gatec_gate::bundle::layout::{LITERAL_LEN, Literal, Part, Section, Target, Use, spread};
use zerocopy::little_endian::U32;

use super::anchors::{Anchor, Anchors};
use super::body::Body;
use super::needs::{Letter, LetterId, Needs};
use crate::automata::shape::{ByteSet, Shape};

/// Up to this many literals, sieves are quicker than the hash table.
const MAX_SIEVED: usize = 48;
/// A pattern's clauses are multiplied out up to this many uses.
const MAX_USES: usize = 16;
/// Two shapes share a bucket only if that makes a sieve stop less than this much more often.
const MAX_MERGE_COST: f32 = 0.000_1;

/// A pattern, and the rules that it finds.
pub struct Indexed<'a> {
    pub automaton: u32,
    pub needs: Needs<'a>,
    pub rules: &'a [u32],
}

pub fn add(body: &mut Body, field: Field, letters: &[Letter], targets: &[Indexed]) {
    let anchors = Anchors::new(letters, targets.iter().map(|target| target.needs));
    let needed = anchors.needed();
    let hashed = needed.iter().filter(|needed| **needed).count() > MAX_SIEVED;
    let is_free = |anchor: usize| needed[anchor] || (hashed && anchors.all[anchor].gram.is_some());

    let mut literals = Vec::new();
    let mut numbers = vec![None; anchors.all.len()];
    let mut number = |anchor: usize| {
        *numbers[anchor].get_or_insert_with(|| {
            literals.push(&anchors.all[anchor]);
            literals.len() as u32 - 1
        })
    };
    let mut uses = Vec::new();
    for target in 0..targets.len() {
        for terms in conjunctions(anchors.clauses(target), is_free) {
            let [first, second, third] = terms.map(&mut number);
            uses.push((first, Use { with: [second.into(), third.into()], target: (target as u32).into() }));
        }
    }

    let section = |part| Section::Index(field, part);
    let unfiltered = (0..targets.len()).filter(|target| anchors.clauses(*target).next().is_none());
    body.add_numbers(section(Part::Unfiltered), unfiltered.map(|target| target as u32));
    add_literals(body, field, letters, &literals, hashed);
    body.add_buckets(section(Part::UseBounds), section(Part::Uses), literals.len(), uses);
    add_targets(body, field, targets);
    add_openings(body, field, letters, targets);
}

fn add_openings(body: &mut Body, field: Field, letters: &[Letter], targets: &[Indexed]) {
    let shape = |opening: &[LetterId; WIDTH]| Shape(opening.map(|id| letters[id as usize].set));
    let mut buckets = HashMap::from_iter(targets.iter().map(|target| (target.needs.opening(), 0)));
    let mut openings = Vec::from_iter(buckets.keys().copied());
    openings.sort_by_cached_key(shape);
    buckets.extend(openings.iter().copied().zip(0..));
    let rules = targets.iter().flat_map(|target| {
        let bucket = buckets[&target.needs.opening()];
        target.rules.iter().map(move |&rule| (bucket, U32::new(rule)))
    });
    let section = |part| Section::Index(field, part);
    body.add(section(Part::Openings), sieves(&Vec::from_iter(openings.iter().map(shape))));
    body.add_buckets(section(Part::OpeningBounds), section(Part::OpeningRules), openings.len(), rules.collect());
}

/// Triples of anchors, of which a matching text holds one: from the cheapest clause, and from up to two more whose
/// anchors cost nothing to look for.
fn conjunctions<'a>(
    mut clauses: impl Iterator<Item = &'a [usize]>,
    is_free: impl Fn(usize) -> bool,
) -> Vec<[usize; 3]> {
    let mut triples: Vec<_> = clauses.next().unwrap_or_default().iter().map(|&anchor| [anchor; 3]).collect();
    let mut others = clauses.filter(|clause| clause.iter().all(|&anchor| is_free(anchor)));
    for _ in 0..2 {
        let Some(clause) = others.find(|clause| triples.len() * clause.len() <= MAX_USES) else { break };
        triples =
            triples.iter().flat_map(|&[first, _, last]| clause.iter().map(move |&next| [first, last, next])).collect();
    }
    triples
}

fn add_literals(body: &mut Body, field: Field, letters: &[Letter], anchors: &[&Anchor], hashed: bool) {
    let mut shapes = BTreeMap::<Shape, Vec<Literal>>::new();
    let (mut grams, mut canonical) = (Vec::new(), Vec::new());
    for (number, anchor) in (0..).zip(anchors) {
        if let Some(at) = anchor.gram.filter(|_| hashed) {
            let literal = literal(letters, anchor.run, at, number);
            anchor.spell(letters, at, |byte| byte | FOLD, |gram| grams.push((grams::hash(gram), literal.clone())));
            anchor.spell(letters, at, cascade::canonical, |gram| canonical.push(gram));
        } else {
            let (at, shape) = rarest_shape(letters, anchor.run);
            shapes.entry(shape).or_default().push(literal(letters, anchor.run, at, number));
        }
    }
    let (sieves, sieved) = fill_sieves(shapes);
    let (first_hashed, buckets) = (sieves.len() * BUCKETS, 2 * grams.len());
    let filter = grams::filter(&grams.iter().map(|(hash, _)| *hash).collect::<Vec<_>>());
    let bucket = |hash| (first_hashed + spread(hash, buckets)) as u32;
    let mut entries = Vec::from_iter(grams.into_iter().map(|(hash, literal)| (bucket(hash), literal)));
    entries.extend(sieved);
    let section = |part| Section::Index(field, part);
    body.add(section(Part::Sieves), sieves);
    body.add(section(Part::Cascade), cascade::build(&canonical));
    body.add_numbers(section(Part::Filter), filter);
    body.add_buckets(section(Part::Buckets), section(Part::Entries), first_hashed + buckets, entries);
}

fn add_targets(body: &mut Body, field: Field, targets: &[Indexed]) {
    let mut end = 0;
    let record = |Indexed { automaton, needs, rules }: &Indexed| {
        let first_rule = U32::new(end);
        end += rules.len() as u32;
        Target { automaton: (*automaton).into(), first_rule, end_rule: end.into(), line_starts: needs.line_starts() }
    };
    body.add(Section::Index(field, Part::Targets), targets.iter().map(record).collect());
    body.add_numbers(Section::Index(field, Part::TargetRules), targets.iter().flat_map(|target| target.rules).copied());
}

fn rarest_shape(letters: &[Letter], run: &[LetterId]) -> (usize, Shape) {
    let letter = |at: usize| run.get(at).map(|&id| &letters[id as usize]);
    let chance = |at: usize| (at..at + WIDTH).filter_map(letter).map(|letter| letter.sieved_chance).product::<f32>();
    let at = (0..=run.len().saturating_sub(WIDTH)).min_by(|a, b| chance(*a).total_cmp(&chance(*b))).unwrap_or(0);
    (at, Shape(std::array::from_fn(|place| letter(at + place).map_or(ByteSet::ANY, |letter| letter.set))))
}

/// The part of `run` around a hit at `at`.
fn literal(letters: &[Letter], run: &[LetterId], at: usize, number: u32) -> Literal {
    let start = at.saturating_sub((LITERAL_LEN - GRAM_LEN) / 2).min(run.len().saturating_sub(LITERAL_LEN));
    let back = (at - start) as u8;
    let mut literal = Literal { mask: [0; _], least: [0; _], spread: [0; _], number: number.into(), back };
    for (place, &id) in run[start..].iter().take(LITERAL_LEN).enumerate() {
        [literal.mask[place], literal.least[place], literal.spread[place]] = letters[id as usize].test;
    }
    literal
}

/// Each shape joins the bucket of the last sieve that it harms least, or begins a new sieve if that is too much.
fn fill_sieves(shapes: BTreeMap<Shape, Vec<Literal>>) -> (Vec<Sieve>, Vec<(u32, Literal)>) {
    let mut buckets: Vec<Shape> = Vec::new();
    let (mut entries, mut chances) = (Vec::new(), Vec::<f32>::new());
    for (shape, literals) in shapes {
        let own_chance = shape.chance();
        let harm = |bucket: usize| buckets[bucket].union(shape).chance() - chances[bucket] - own_chance;
        let full = buckets.len().is_multiple_of(BUCKETS);
        let shared = (buckets.len().saturating_sub(BUCKETS)..buckets.len())
            .filter(|_| full)
            .map(|bucket| (bucket, harm(bucket)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .filter(|(_, harm)| *harm < MAX_MERGE_COST);
        let bucket = shared.map_or(buckets.len(), |(bucket, _)| bucket);
        buckets.resize(buckets.len().max(bucket + 1), Shape::default());
        buckets[bucket] = buckets[bucket].union(shape);
        chances.resize(buckets.len(), 0.0);
        chances[bucket] = buckets[bucket].chance();
        entries.extend(literals.into_iter().map(|literal| (bucket as u32, literal)));
    }
    (sieves(&buckets), entries)
}

/// With a bucket for each shape.
fn sieves(shapes: &[Shape]) -> Vec<Sieve> {
    let mut sieves = vec![Sieve::default(); shapes.len().div_ceil(BUCKETS)];
    shapes.iter().enumerate().for_each(|(at, shape)| shape.add_to(&mut sieves[at / BUCKETS], at % BUCKETS));
    sieves
}
