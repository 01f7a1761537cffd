//! Makes a bundle of rules from a new object and an old one: numbers their automata, and builds the indexes.

use std::ops::{Index, IndexMut};

use gatec_gate::bundle::layout::{Part, RunEntry, Section, spread};
use gatec_gate::bundle::{Field, SharedBytes};

use super::body::Body;
use super::keys::{FIELDS, Key};
use super::needs::Needs;
use super::object::{Object, look_up};
use super::rows::Rows;
use super::text_index::{self, Indexed};

/// A rule or an automaton, by its position in one of the two objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pick {
    New(u32),
    Old(u32),
}

impl Pick {
    pub fn at(self) -> usize {
        let (Pick::New(at) | Pick::Old(at)) = self;
        at as usize
    }
}

/// One of something for each object.
#[derive(Clone, Copy)]
pub(crate) struct Pair<T> {
    pub new: T,
    pub old: T,
}

impl<T> Pair<T> {
    pub fn of(&self, pick: Pick) -> &T {
        if matches!(pick, Pick::New(_)) { &self.new } else { &self.old }
    }

    pub fn map<U>(self, mut each: impl FnMut(T) -> U) -> Pair<U> {
        Pair { new: each(self.new), old: each(self.old) }
    }
}

impl<T> Index<Pick> for Pair<Vec<T>> {
    type Output = T;

    fn index(&self, pick: Pick) -> &T {
        &self.of(pick)[pick.at()]
    }
}

impl<T> IndexMut<Pick> for Pair<Vec<T>> {
    fn index_mut(&mut self, pick: Pick) -> &mut T {
        &mut (if matches!(pick, Pick::New(_)) { &mut self.new } else { &mut self.old })[pick.at()]
    }
}

/// The new object's letters extend the old one's, and its settings and programs hold.
pub(crate) type Objects<'a> = Pair<&'a Object<'a>>;

/// The number of what is left out of a bundle.
pub(crate) const UNUSED: u32 = u32::MAX;

/// What goes into a bundle, in order.
pub(crate) struct Plan {
    pub rules: Vec<Pick>,
    pub automata: Vec<Pick>,
    /// Each automaton's number in the bundle.
    pub numbers: Pair<Vec<u32>>,
}

impl Plan {
    /// All of a new object, as it is.
    pub fn whole(object: &Object) -> Plan {
        let [rules, automata] = [object.rules.len(), object.automata.len()].map(|count| 0..count as u32);
        let numbers = Pair { new: automata.clone().collect(), old: Vec::new() };
        Plan { rules: rules.map(Pick::New).collect(), automata: automata.map(Pick::New).collect(), numbers }
    }

    /// Numbers the automata as lowering does: in the order in which the rules name them, equal ones once.
    pub fn new<I: Iterator<Item = u32>>(objects: Objects, rules: Vec<Pick>, named_by: impl Fn(Pick) -> I) -> Plan {
        let twins = look_up(&objects.new.automaton_keys, objects.old.automaton_keys.iter().zip(0..));
        let (mut automata, mut numbers) = (Vec::new(), objects.map(|object| vec![UNUSED; object.automata.len()]));
        for &rule in &rules {
            for own in named_by(rule) {
                let pick = match rule {
                    Pick::New(_) => twins[own as usize].map_or(Pick::New(own), Pick::Old),
                    Pick::Old(_) => Pick::Old(own),
                };
                if numbers[pick] == UNUSED {
                    numbers[pick] = automata.len() as u32;
                    automata.push(pick);
                }
            }
        }
        for (number, twin) in numbers.new.iter_mut().zip(twins) {
            *number = twin.map_or(*number, |twin| numbers.old[twin as usize]);
        }
        Plan { rules, automata, numbers }
    }

    pub fn link(&self, objects: Objects) -> SharedBytes {
        let Plan { rules, automata, numbers } = self;
        // What most calls read comes first, so that it shares few pages.
        let mut body = Body::default();
        body.add(Section::Settings, objects.new.settings.to_vec());
        self.add_indexes(&mut body, objects);
        body.add(Section::Programs, objects.new.programs.to_vec());
        body.add_records(Section::RuleBounds, Section::Rules, rules.len(), move |at, sink| {
            objects.of(rules[at]).write_rule(rules[at].at(), numbers.of(rules[at]), sink)
        });
        body.add_records(Section::AutomatonBounds, Section::Automata, automata.len(), move |at, sink| {
            sink(objects.of(automata[at]).automata.get(automata[at].at()))
        });
        let keys = automata.iter().map(|&automaton| objects.of(automaton).automaton_keys[automaton.at()]);
        body.add(Section::AutomatonKeys, keys.collect());
        body.seal()
    }

    fn add_indexes(&self, body: &mut Body, objects: Objects) {
        // By field: its rules, and each value of a key with its rule.
        let mut rules: [Vec<u32>; FIELDS.len()] = Default::default();
        let mut entries: [Vec<(u32, u32)>; FIELDS.len()] = Default::default();
        for (rule, &pick) in (0..).zip(&self.rules) {
            for &Key { field, value } in objects.of(pick).index_keys.get(pick.at()) {
                let field = field as usize;
                if rules[field].last() != Some(&rule) {
                    rules[field].push(rule);
                }
                match FIELDS[field] {
                    Field::Always => {}
                    Field::Run => entries[field].push((value, rule)),
                    _ => entries[field].push((self.numbers.of(pick)[value as usize], rule)),
                }
            }
        }
        for (field, rules) in FIELDS.into_iter().zip(rules) {
            body.add_numbers(Section::Index(field, Part::Rules), rules);
        }
        for (field, entries) in FIELDS.into_iter().zip(entries).filter(|(_, entries)| !entries.is_empty()) {
            if field == Field::Run {
                add_run_index(body, entries);
                continue;
            }
            let rules = Rows::gather(self.automata.len(), &entries);
            let used = (0..).zip(&self.automata).zip(rules.iter()).filter(|(_, rules)| !rules.is_empty());
            let targets = used.map(|((automaton, &pick), rules)| Indexed {
                automaton,
                needs: Needs(objects.of(pick).needs.get(pick.at())),
                rules,
            });
            text_index::add(body, field, &objects.new.letters, &Vec::from_iter(targets));
        }
    }
}

fn add_run_index(body: &mut Body, entries: Vec<(u32, u32)>) {
    let buckets = entries.len();
    let entry =
        |(hash, rule): (u32, u32)| (spread(hash, buckets) as u32, RunEntry { hash: hash.into(), rule: rule.into() });
    let [bounds, section] = [Part::Buckets, Part::Entries].map(|part| Section::Index(Field::Run, part));
    body.add_buckets(bounds, section, buckets, entries.into_iter().map(entry).collect());
}
