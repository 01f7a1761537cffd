//! What each pattern requires of a text, with its sets of bytes numbered, so that an index is quick to build again.

use foldhash::HashMap;
use gatec_gate::automaton::sieve::WIDTH;
use gatec_gate::bundle::grams::FOLD;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::automata::literals::Required;
use crate::automata::shape::ByteSet;

/// A position among the letters.
pub type LetterId = u32;

const END_OF_RUN: u32 = u32::MAX;
const END_OF_CLAUSE: u32 = u32::MAX - 1;

/// A set of bytes, with all that an index asks about it.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Letter {
    pub set: ByteSet,
    pub chance: f32,
    pub sieved_chance: f32,
    /// How many bytes it has as a gram holds them, and the first of those.
    pub spellings: u32,
    pub first_spelling: u8,
    /// The mask, least and spread of a [`Literal`](gatec_gate::bundle::layout::Literal).
    pub test: [u8; 3],
}

impl Letter {
    fn new(set: ByteSet) -> Letter {
        const WITHOUT_FOLD_BIT: u128 = 0x0000_0000_FFFF_FFFF_0000_0000_FFFF_FFFF;
        let fold = |bits: u128| (bits | (bits & WITHOUT_FOLD_BIT) << FOLD) & !WITHOUT_FOLD_BIT;
        let folded = ByteSet { ascii: fold(set.ascii), high: fold(set.high) };
        Letter {
            set,
            chance: set.chance(),
            sieved_chance: set.as_sieved().chance(),
            spellings: folded.bytes().count() as u32,
            first_spelling: folded.bytes().next().unwrap_or(0),
            test: tightest_test(set),
        }
    }
}

/// The bits that all the set's bytes share, or else their range in either case: whichever admits less.
fn tightest_test(set: ByteSet) -> [u8; 3] {
    let under = |mask: u8| {
        let (least, most) =
            set.bytes().fold((u8::MAX, 0), |(least, most), byte| (least.min(byte & mask), most.max(byte & mask)));
        [mask, least, most.saturating_sub(least)]
    };
    let (in_all, in_any) = set.bytes().fold((!0, 0), |(all, any), byte| (all & byte, any | byte));
    let shared: u8 = in_all | !in_any;
    if shared.count_zeros() <= 1 {
        return under(shared);
    }
    let chance = |&[mask, least, spread]: &[u8; 3]| {
        let mut admitted = ByteSet::default();
        (0..=u8::MAX).filter(|byte| (byte & mask).wrapping_sub(least) <= spread).for_each(|byte| admitted.insert(byte));
        admitted.chance()
    };
    std::cmp::min_by(under(shared), under(!FOLD), |a, b| chance(a).total_cmp(&chance(b)))
}

/// Numbers sets as it meets them.
pub struct Alphabet {
    pub letters: Vec<Letter>,
    ids: HashMap<ByteSet, LetterId>,
}

impl Alphabet {
    pub fn extending(letters: &[Letter]) -> Alphabet {
        Alphabet { letters: letters.to_vec(), ids: letters.iter().map(|letter| letter.set).zip(0..).collect() }
    }

    fn id(&mut self, set: ByteSet) -> LetterId {
        *self.ids.entry(set).or_insert_with(|| {
            self.letters.push(Letter::new(set));
            self.letters.len() as u32 - 1
        })
    }

    /// What [`Needs`] reads.
    pub fn spell(&mut self, required: &Required) -> Vec<u32> {
        let mut row = vec![required.line_starts.into()];
        row.extend(required.opening.0.map(|set| self.id(set)));
        for clause in &required.clauses {
            for run in clause {
                row.extend(run.iter().map(|set| self.id(*set)).chain([END_OF_RUN]));
            }
            row.push(END_OF_CLAUSE);
        }
        row
    }
}

/// As [`Required`].
#[derive(Clone, Copy)]
pub struct Needs<'a>(pub &'a [u32]);

impl<'a> Needs<'a> {
    pub fn line_starts(self) -> u8 {
        self.0[0] as u8
    }

    pub fn opening(self) -> [LetterId; WIDTH] {
        std::array::from_fn(|place| self.0[1 + place])
    }

    pub fn clauses(self) -> impl Iterator<Item = impl Iterator<Item = &'a [LetterId]>> {
        ended_by(END_OF_CLAUSE, &self.0[1 + WIDTH..]).map(|clause| ended_by(END_OF_RUN, clause))
    }
}

fn ended_by(mark: u32, row: &[u32]) -> impl Iterator<Item = &[u32]> {
    row.split_inclusive(move |id| *id == mark).map(|part| &part[..part.len() - 1])
}
