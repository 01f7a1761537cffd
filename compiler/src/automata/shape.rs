//! Sets of bytes, and guesses at how often a text holds them. The guesses steer speed, never a verdict.

use gatec_gate::automaton::sieve::{Sieve, WIDTH};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// Thousandths of commands and source code, roughly.
const FREQUENCIES: [u8; 128] = {
    let mut table = [1; 128];
    let common: [(&[u8], u8); 7] = [
        (b" ", 140),
        (b"et", 60),
        (b"aoinsr", 42),
        (b"lcdp\n", 25),
        (b"umfh\"/_.", 15),
        (b"gbvy-0,=()1", 9),
        (b"wkx2':$3456789", 4),
    ];
    let mut group = 0;
    while group < common.len() {
        let (bytes, frequency) = common[group];
        let mut at = 0;
        while at < bytes.len() {
            table[bytes[at] as usize] = frequency;
            at += 1;
        }
        group += 1;
    }
    let mut control = 0;
    while control < 32 {
        table[control] -= 1;
        control += 1;
    }
    table
};

/// The numbers of the bits that are set.
pub fn bits(mut set: u128) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let bit = (set != 0).then(|| set.trailing_zeros() as u8)?;
        set &= set - 1;
        Some(bit)
    })
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, FromBytes, IntoBytes, Immutable, KnownLayout,
)]
#[repr(C)]
pub struct ByteSet {
    pub ascii: u128,
    pub high: u128,
}

impl ByteSet {
    pub const ANY: ByteSet = ByteSet { ascii: !0, high: !0 };
    pub const NON_ASCII: ByteSet = ByteSet { ascii: 0, high: !0 };

    pub fn insert(&mut self, byte: u8) {
        *if byte.is_ascii() { &mut self.ascii } else { &mut self.high } |= 1 << (byte & 0x7F);
    }

    pub fn contains(self, byte: u8) -> bool {
        (if byte.is_ascii() { self.ascii } else { self.high }) >> (byte & 0x7F) & 1 == 1
    }

    pub fn union(self, other: ByteSet) -> ByteSet {
        ByteSet { ascii: self.ascii | other.ascii, high: self.high | other.high }
    }

    pub fn bytes(self) -> impl Iterator<Item = u8> {
        bits(self.ascii).chain(bits(self.high).map(|byte| byte | 0x80))
    }

    /// The chance that a byte of a text is in the set.
    pub fn chance(self) -> f32 {
        let thousandths: u32 = bits(self.ascii).map(|byte| u32::from(FREQUENCIES[usize::from(byte)])).sum();
        ((thousandths + u32::from(self.high != 0)) as f32 / 1000.0).min(1.0)
    }

    /// The low halves of its ASCII bytes and the high halves of all, as a sieve tests them.
    fn halves(self) -> (u16, u16) {
        (0..8).fold((0, 0), |(low, high), half| {
            let [ascii, beyond] = [self.ascii, self.high].map(|set| (set >> (16 * half)) as u16);
            (low | ascii, high | u16::from(ascii != 0) << half | u16::from(beyond != 0) << (half + 8))
        })
    }

    /// With the bytes that a sieve cannot tell from its own.
    pub fn as_sieved(self) -> ByteSet {
        let (low, high) = self.halves();
        let rows =
            |halves: u16, row: u16| bits(halves.into()).fold(0, |set, half| set | u128::from(row) << (16 * half));
        ByteSet { ascii: rows(high & 0xFF, low), high: rows(high >> 8, !0) }
    }
}

/// What a sieve looks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shape(pub [ByteSet; WIDTH]);

impl Shape {
    pub fn union(self, other: Shape) -> Shape {
        Shape(std::array::from_fn(|place| self.0[place].union(other.0[place])))
    }

    /// The chance that a sieve stops for it at a given place.
    pub fn chance(&self) -> f32 {
        self.0.iter().map(|set| set.as_sieved().chance()).product()
    }

    pub fn add_to(&self, sieve: &mut Sieve, bucket: usize) {
        for (place, set) in self.0.iter().enumerate() {
            let (low, high) = set.halves();
            sieve.admit(bucket, place, low, high);
        }
    }
}
