//! The classes of code units that an automaton tells apart.

use super::layout::UnitRange;

#[derive(Clone, Copy)]
pub struct Alphabet<'a> {
    ascii: &'a [u8; 128],
    ranges: &'a [UnitRange],
}

impl<'a> Alphabet<'a> {
    pub fn new(ascii: &'a [u8; 128], ranges: &'a [UnitRange]) -> Self {
        Alphabet { ascii, ranges }
    }

    #[inline]
    pub fn class_of(&self, unit: u16) -> u16 {
        if let Some(&class) = self.ascii.get(usize::from(unit)) {
            return class.into();
        }
        let after = self.ranges.partition_point(|range| range.first.get() <= unit);
        self.ranges.get(after.wrapping_sub(1)).map_or(0, |range| range.class.get())
    }

    /// For each class, a bit for each of its ASCII characters. All other characters count as `~`.
    pub(super) fn members(&self, classes: u16) -> Vec<u128> {
        let mut members = vec![0; classes.into()];
        let mut add = |class: usize, byte: u8| members.get_mut(class).into_iter().for_each(|own| *own |= 1 << byte);
        (0..).zip(self.ascii).for_each(|(byte, &class)| add(class.into(), byte));
        self.ranges.iter().for_each(|range| add(range.class.get().into(), b'~'));
        members
    }

    /// Ascending code units, each of which stands for all those up to the next.
    pub fn representatives(&self) -> impl Iterator<Item = u16> + 'a {
        (0..128).chain(self.ranges.iter().map(|range| range.first.get()))
    }
}
