//! Sets of UTF-16 code units.

use std::sync::LazyLock;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct UnitSet {
    pub ascii: u128,
    /// Inclusive ranges past ASCII: sorted, and neither overlapping nor touching.
    pub wide: Vec<(u16, u16)>,
}

const UPPER_CASE: u128 = ((1 << 26) - 1) << b'A';

/// Sorted pairs of code units past ASCII that differ only in case, as JavaScript has it: they have the same one-unit
/// upper case.
static CASE_PAIRS: LazyLock<Vec<(u16, u16)>> = LazyLock::new(|| {
    let mut groups = std::collections::BTreeMap::<u16, Vec<u16>>::new();
    for letter in '\u{80}'..='\u{FFFF}' {
        let mut upper = letter.to_uppercase();
        if let (Some(upper @ '\u{80}'..='\u{FFFF}'), None) = (upper.next(), upper.next())
            && upper != letter
        {
            groups.entry(upper as u16).or_insert_with(|| vec![upper as u16]).push(letter as u16);
        }
    }
    let pairs =
        groups.values().flat_map(|group| group.iter().flat_map(|&one| group.iter().map(move |&other| (one, other))));
    let mut pairs = Vec::from_iter(pairs.filter(|(one, other)| one != other));
    pairs.sort_unstable();
    pairs
});

impl UnitSet {
    pub fn unit(unit: u16) -> UnitSet {
        UnitSet::ranges([(unit, unit)])
    }

    pub fn ranges(ranges: impl IntoIterator<Item = (u16, u16)>) -> UnitSet {
        let mut set = UnitSet::default();
        for (first, last) in ranges {
            if first < 128 {
                set.ascii |= (u128::MAX << first) & (u128::MAX >> (127 - last.min(127)));
            }
            if last >= 128 {
                set.wide.push((first.max(128), last));
            }
        }
        set.wide.sort_unstable();
        set.wide.dedup_by(|next, kept| {
            let joins = next.0 <= kept.1.saturating_add(1);
            if joins {
                kept.1 = kept.1.max(next.1);
            }
            joins
        });
        set
    }

    /// From the two ends of each range: `azAZ`.
    pub fn ascii_ranges(ends: &str) -> UnitSet {
        UnitSet::ranges(ends.as_bytes().as_chunks().0.iter().map(|&[first, last]| (first.into(), last.into())))
    }

    pub fn any() -> UnitSet {
        UnitSet::ranges([(0, u16::MAX)])
    }

    pub fn word() -> UnitSet {
        UnitSet::ascii_ranges("azAZ09__")
    }

    pub fn contains(&self, unit: u16) -> bool {
        if unit < 128 {
            return self.ascii >> unit & 1 == 1;
        }
        self.wide.get(self.wide.partition_point(|range| range.1 < unit)).is_some_and(|range| range.0 <= unit)
    }

    pub fn union(self, other: &UnitSet) -> UnitSet {
        let ascii = self.ascii | other.ascii;
        if other.wide.is_empty() {
            return UnitSet { ascii, ..self };
        }
        UnitSet { ascii, ..UnitSet::ranges(self.wide.into_iter().chain(other.wide.iter().copied())) }
    }

    pub fn union_of<'a>(sets: impl Iterator<Item = &'a UnitSet> + Clone) -> UnitSet {
        let ascii = sets.clone().fold(0, |all, set| all | set.ascii);
        UnitSet { ascii, ..UnitSet::ranges(sets.flat_map(|set| &set.wide).copied()) }
    }

    pub fn complement(&self) -> UnitSet {
        let mut wide = Vec::new();
        let mut next = Some(128);
        for &(first, last) in &self.wide {
            wide.extend(next.filter(|&next| next < first).map(|next| (next, first - 1)));
            next = last.checked_add(1);
        }
        wide.extend(next.map(|next| (next, u16::MAX)));
        UnitSet { ascii: !self.ascii, wide }
    }

    pub fn in_any_case(mut self) -> UnitSet {
        let letters = (self.ascii | self.ascii >> 32) & UPPER_CASE;
        self.ascii |= letters | letters << 32;
        if self.wide.is_empty() {
            return self;
        }
        let unmatched = |&(first, last): &(u16, u16)| {
            let from_first = CASE_PAIRS[CASE_PAIRS.partition_point(|pair| pair.0 < first)..].iter();
            from_first.take_while(move |pair| pair.0 <= last).filter(move |pair| !(first..=last).contains(&pair.1))
        };
        let others = UnitSet::ranges(self.wide.iter().flat_map(unmatched).map(|&(_, other)| (other, other)));
        self.union(&others)
    }
}
