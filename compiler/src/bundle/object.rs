//! Rules and automata that are compiled and not yet in a bundle. As in an object file, each part rests on one rule or
//! one pattern alone, and the places that name an automaton are listed, so that parts can be [linked](super::link).

use std::borrow::Cow;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;
use gatec_gate::bundle::encode;
use gatec_gate::rule::AutomatonId;
use memchr::memmem::Finder;
use rayon::prelude::*;

use super::body::Sink;
use super::keys::{self, Key};
use super::needs::{Alphabet, Letter};
use super::rows::Rows;
use super::{PatternErrors, Policy};
use crate::automata::literals::Required;
use crate::automata::{PatternError, Source};

/// The automata may take this much of a bundle; the rest is for rules and indexes, which grow with the source alone.
const MAX_AUTOMATA_LEN: usize = 128 << 20;
/// Each automaton may take this many steps to build, which few ordinary patterns pass.
const FREE_WORK: usize = 200_000;
/// What they take beyond that, together: some seconds.
const MAX_EXTRA_WORK: usize = 1 << 30;
/// Finding that a pattern is too large takes a while, so the rest are not built after this many.
const MAX_ERRORS: usize = 32;

/// As [`Source::key`].
pub(crate) type AutomatonKey = [u8; 16];

/// An automaton's record, and its steps beyond [`FREE_WORK`].
pub(crate) type Known<'a> = (&'a [u8], usize);

#[derive(Default)]
pub(crate) struct Object<'a> {
    pub settings: Cow<'a, [u8]>,
    pub programs: Cow<'a, [u8]>,
    /// By rule, as are the next three.
    pub ids: Rows<'a, u8>,
    pub rules: Rows<'a, u8>,
    /// Where a rule's record names an automaton, and which.
    pub references: Rows<'a, [u32; 2]>,
    pub index_keys: Rows<'a, Key>,
    /// By automaton, as are the next three.
    pub automata: Rows<'a, u8>,
    pub automaton_keys: Cow<'a, [AutomatonKey]>,
    pub extra_work: Cow<'a, [usize]>,
    pub needs: Rows<'a, u32>,
    pub letters: Cow<'a, [Letter]>,
}

impl Object<'_> {
    /// Builds the automata that are not `known`, on all cores. Its letters begin with `letters`.
    pub fn new<'k>(
        policy: &Policy,
        known: impl Iterator<Item = (&'k AutomatonKey, Known<'k>)>,
        letters: &[Letter],
    ) -> Result<Self, PatternErrors> {
        let sources = &policy.patterns.sources;
        let automaton_keys = Vec::from_iter(sources.iter().map(Source::key));
        let built = build_all(sources, &look_up(&automaton_keys, known))?;
        let (records, extra_work, required): (Vec<_>, Vec<_>, Vec<_>) = built.into_iter().collect();
        let (mut alphabet, mut needs) = (Alphabet::extending(letters), Rows::default());
        required.into_iter().for_each(|required| needs.push(alphabet.spell(&required)));
        let mut object = Object {
            settings: encode(&policy.settings).into(),
            programs: encode(&policy.programs).into(),
            rules: Rows::of(&policy.rules.par_iter().with_min_len(64).map(encode).collect::<Vec<_>>()),
            automata: Rows::of(&records),
            automaton_keys: automaton_keys.into(),
            extra_work: extra_work.into(),
            needs,
            letters: alphabet.letters.into(),
            ..Object::default()
        };
        for (rule, record) in policy.rules.iter().zip(object.rules.iter()) {
            object.ids.push(rule.id.bytes());
            object.references.push(references(record));
            object.index_keys.push(keys::of(rule));
        }
        Ok(object)
    }

    pub fn known_automata(&self) -> impl Iterator<Item = (&AutomatonKey, Known<'_>)> {
        self.automaton_keys.iter().zip(self.automata.iter().zip(self.extra_work.iter().copied()))
    }

    /// Whether all the automata of both are within a bundle's limits.
    pub fn fits_with(&self, other: &Object) -> bool {
        self.automata.items.len() + other.automata.items.len() <= MAX_AUTOMATA_LEN
            && self.extra_work.iter().chain(&*other.extra_work).sum::<usize>() <= MAX_EXTRA_WORK
    }

    /// Gives a rule's record as it reads when the automata have these `numbers`.
    pub fn write_rule(&self, rule: usize, numbers: &[u32], sink: Sink) {
        let (record, mut done) = (self.rules.get(rule), 0);
        for &[at, own] in self.references.get(rule).iter().filter(|[_, own]| numbers[*own as usize] != *own) {
            sink(&record[done..at as usize]);
            let (mut digits, number) = ([0; 10], numbers[own as usize]);
            let digits = &mut digits[..digit_count(number)];
            digits.iter_mut().rfold(number, |rest, digit| {
                *digit = b'0' + (rest % 10) as u8;
                rest / 10
            });
            sink(digits);
            done = at as usize + digit_count(own);
        }
        sink(&record[done..]);
    }
}

fn digit_count(number: u32) -> usize {
    number.max(1).ilog10() as usize + 1
}

/// For each of `wanted`, which may be few, its value among `all`.
pub(super) fn look_up<'k, T: Clone>(
    wanted: &[AutomatonKey],
    all: impl Iterator<Item = (&'k AutomatonKey, T)>,
) -> Vec<Option<T>> {
    let (places, mut found) = (HashMap::from_iter(wanted.iter().zip(0..)), vec![None; wanted.len()]);
    for (key, value) in all {
        if let Some(&place) = places.get(key) {
            found[place] = Some(value);
        }
    }
    found
}

/// Quotes inside a JSON string are escaped, and no key of a record is the author's, so each of these is a reference.
fn references(record: &[u8]) -> impl Iterator<Item = [u32; 2]> {
    static KEY: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""automaton":"#));
    KEY.find_iter(record).map(|start| start + KEY.needle().len()).map(|at| {
        let digits = record[at..].iter().take_while(|byte| byte.is_ascii_digit());
        [at as u32, digits.fold(0, |number, digit| 10 * number + u32::from(digit - b'0'))]
    })
}

/// As [`Known`], with what the pattern requires.
type Built<'k> = (Cow<'k, [u8]>, usize, Required);

fn build<'k>(source: &Source, known: Option<Known<'k>>) -> Result<Built<'k>, PatternError> {
    let (expr, mut work) = (source.parse()?, 0);
    let (record, extra_work) = match known {
        Some((record, extra_work)) => (record.into(), extra_work),
        None => (source.build_counting(&expr, &mut work)?.into(), work.saturating_sub(FREE_WORK)),
    };
    Ok((record, extra_work, Required::by(&expr)))
}

fn build_all<'k>(sources: &[Source], known: &[Option<Known<'k>>]) -> Result<Vec<Built<'k>>, PatternErrors> {
    let [len, work, failed] = [0; 3].map(AtomicUsize::new);
    let is_over = |total: &AtomicUsize, most| total.load(Ordering::Relaxed) > most;
    let attempt = |(source, known): (&Source, &Option<Known<'k>>)| {
        if is_over(&len, MAX_AUTOMATA_LEN) || is_over(&work, MAX_EXTRA_WORK) || is_over(&failed, MAX_ERRORS - 1) {
            return Ok(None);
        }
        let built = build(source, *known).inspect_err(|_| _ = failed.fetch_add(1, Ordering::Relaxed))?;
        len.fetch_add(built.0.len(), Ordering::Relaxed);
        work.fetch_add(built.1, Ordering::Relaxed);
        Ok(Some(built))
    };
    let outcomes: Vec<Result<Option<Built>, PatternError>> = sources.par_iter().zip(known).map(attempt).collect();
    let blame = |cost: fn(&Built) -> usize, message: String, hint| {
        let worst = (0..sources.len()).max_by_key(|at| outcomes[*at].iter().flatten().map(cost).next()).unwrap_or(0);
        Err(vec![(AutomatonId(worst as u32), PatternError::new(0..sources[worst].text.len(), message, hint))])
    };
    if is_over(&len, MAX_AUTOMATA_LEN) {
        let message = format!("the policy's automata pass {} MiB; this is one of the largest", MAX_AUTOMATA_LEN >> 20);
        return blame(|built| built.0.len(), message, "split the policy into several bundles");
    }
    if is_over(&work, MAX_EXTRA_WORK) {
        let message = "the policy's automata take too long to build; this is one of the slowest".into();
        let hint = "write `*` or `+` in place of large counts and ranges, or split the policy into several bundles";
        return blame(|built| built.1, message, hint);
    }
    let mut errors = Vec::new();
    let note =
        |(id, outcome): (u32, Result<_, _>)| outcome.map_err(|error| errors.push((AutomatonId(id), error))).ok()?;
    let automata = (0..).zip(outcomes).filter_map(note).collect();
    if errors.is_empty() { Ok(automata) } else { Err(errors) }
}
