//! Finding the few rules that a call can meet.

use zerocopy::little_endian::U32;

use super::layout::{Part, RunEntry, RunKey, Section, Target, spread};
use super::{Bundle, BundleError, Field, bits, search};
use crate::automaton::sieve::{BUCKETS, Sieve};
use crate::rule::RuleId;

impl Bundle {
    #[inline]
    pub fn has_rules_under(&self, field: Field) -> bool {
        self.count_under(field) > 0
    }

    #[inline]
    pub fn count_under(&self, field: Field) -> usize {
        self.file.count::<U32>(Section::Index(field, Part::Rules))
    }

    /// About how many rules one call may have to be tested on: those under the most crowded key.
    pub fn crowding(&self) -> Result<usize, BundleError> {
        let bounds = self.file.all::<U32>(Section::Index(Field::Run, Part::Buckets))?;
        let mut most = bounds.array_windows().map(|[start, end]| end.get().saturating_sub(start.get())).max();
        for field in [Field::Commands, Field::Content, Field::Paths, Field::Hosts, Field::Tools] {
            let targets = self.file.all::<Target>(Section::Index(field, Part::Targets))?;
            most = most.max(targets.iter().map(|it| it.end_rule.get().saturating_sub(it.first_rule.get())).max());
        }
        Ok(self.file.count::<U32>(Section::Index(Field::Always, Part::Rules)) + most.unwrap_or(0) as usize)
    }

    pub fn rules_under(&self, field: Field, found: &mut impl FnMut(RuleId)) -> Result<(), BundleError> {
        self.file.all::<U32>(Section::Index(field, Part::Rules))?.iter().for_each(|rule| found(RuleId(rule.get())));
        Ok(())
    }

    /// Rules indexed under `field` that can match this known text: a superset, with repeats. ASCII letters match in
    /// either case. For `Paths` the text is the absolute path. For `Commands` and `Content` an automaton has confirmed
    /// the match.
    pub fn candidates(&self, field: Field, text: &str, found: &mut impl FnMut(RuleId)) -> Result<(), BundleError> {
        match field {
            Field::Always | Field::Run => self.rules_under(field, found),
            _ if !self.has_rules_under(field) => Ok(()),
            _ => search::run(self, field, text, found),
        }
    }

    /// Rules under `field` with a pattern whose match can begin inside `known`, the start of a longer text: a superset,
    /// with repeats. An empty start gives them all.
    pub fn begun_candidates(
        &self,
        field: Field,
        known: &str,
        found: &mut impl FnMut(RuleId),
    ) -> Result<(), BundleError> {
        if known.is_empty() || matches!(field, Field::Always | Field::Run) {
            return self.rules_under(field, found);
        }
        let section = |part| Section::Index(field, part);
        let rules = self.file.records::<U32>(section(Part::OpeningBounds), section(Part::OpeningRules));
        for (number, sieve) in self.file.all::<Sieve>(section(Part::Openings))?.iter().enumerate() {
            for bucket in bits::members(&[sieve.buckets_in(known.as_bytes()).into()]) {
                rules.get(number * BUCKETS + bucket)?.iter().for_each(|rule| found(RuleId(rule.get())));
            }
        }
        Ok(())
    }

    /// Rules with a run form for this literal program whose first operand step is absent, a skip, an automaton, or
    /// `operand`. `None` gives all of the program's rules.
    pub fn run_candidates(
        &self,
        program: &str,
        operand: Option<&str>,
        found: &mut impl FnMut(RuleId),
    ) -> Result<(), BundleError> {
        let [bounds, entries] = [Part::Buckets, Part::Entries].map(|part| Section::Index(Field::Run, part));
        let buckets = self.file.records::<RunEntry>(bounds, entries);
        if buckets.len() == 0 {
            return Ok(());
        }
        let mut look_up = |key: RunKey| {
            let hash = key.hash(program);
            let bucket = buckets.get(spread(hash, buckets.len()))?;
            bucket.iter().filter(|entry| entry.hash == hash).for_each(|entry| found(RuleId(entry.rule.get())));
            Ok(())
        };
        match operand {
            Some(operand) => look_up(RunKey::AnyOperand).and_then(|()| look_up(RunKey::Operand(operand))),
            None => look_up(RunKey::Every),
        }
    }
}
