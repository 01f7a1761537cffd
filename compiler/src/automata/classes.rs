//! Divides the code units into classes that no set of a pattern tells apart.

use gatec_gate::automaton::layout::UnitRange;

use super::units::UnitSet;
use super::{MAX_STATES, TooLarge};

/// The sets, times the stretches of code units that their edges make.
const MAX_WORK: usize = 1 << 24;

pub struct Classes {
    pub ascii: [u8; 128],
    pub ranges: Vec<UnitRange>,
    /// A member of each class. Classes with ASCII members come first.
    pub samples: Vec<u16>,
    /// The classes in each set.
    pub of_set: Vec<Vec<u16>>,
}

impl Classes {
    pub fn new(sets: &[UnitSet], work: &mut usize) -> Result<Classes, TooLarge> {
        let mut firsts: Vec<u16> = (0..=128).collect();
        let edges = sets.iter().flat_map(|set| &set.wide).flat_map(|&(first, last)| [Some(first), last.checked_add(1)]);
        firsts.extend(edges.flatten());
        firsts[128..].sort_unstable();
        firsts.dedup();
        if sets.len() * firsts.len() > MAX_WORK {
            return Err(TooLarge(MAX_STATES));
        }
        *work += sets.len() * firsts.len();

        // Each set moves its members out of their old groups, into one new group for each old one.
        let mut groups = vec![0; firsts.len()];
        let mut moved_to = vec![(u32::MAX, 0)];
        for (number, set) in (0..).zip(sets) {
            let index = |unit: u16| firsts.partition_point(|&first| first < unit);
            let wide = set
                .wide
                .iter()
                .flat_map(|&(first, last)| index(first)..last.checked_add(1).map_or(firsts.len(), index));
            for member in super::shape::bits(set.ascii).map(usize::from).chain(wide) {
                let old = groups[member];
                if moved_to[old].0 != number {
                    moved_to[old] = (number, moved_to.len() as u32);
                    moved_to.push((u32::MAX, 0));
                }
                groups[member] = moved_to[old].1 as usize;
            }
        }

        let mut classes = Classes { ascii: [0; 128], ranges: Vec::new(), samples: Vec::new(), of_set: Vec::new() };
        let mut numbers = vec![None; moved_to.len()];
        for (&first, &group) in firsts.iter().zip(&groups) {
            let class = *numbers[group].get_or_insert_with(|| {
                classes.samples.push(first);
                (classes.samples.len() - 1) as u16
            });
            match classes.ascii.get_mut(usize::from(first)) {
                Some(slot) => *slot = class as u8,
                None => classes.ranges.push(UnitRange { first: first.into(), class: class.into() }),
            }
        }
        let members = |set: &UnitSet| {
            (0..=u16::MAX)
                .zip(&classes.samples)
                .filter(|(_, unit)| set.contains(**unit))
                .map(|(class, _)| class)
                .collect()
        };
        classes.of_set = sets.iter().map(members).collect();
        Ok(classes)
    }

    pub fn len(&self) -> usize {
        self.samples.len()
    }
}
