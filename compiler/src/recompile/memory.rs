//! What one compile leaves for the next: flat tables, which are used where they lie.
//!
//! Each table follows its length and a checksum, which also covers the tables before it. Only the program that wrote
//! them reads them, so they have the machine's own byte order and no version.

use std::borrow::Cow;
use std::io::{self, Write};

use xxhash_rust::xxh3::xxh3_64_with_seed;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::bundle::object::Object;
use crate::bundle::rows::Rows;

const ALIGNMENT: usize = 16;

#[derive(Default)]
pub(super) struct Memory<'a> {
    /// By file, as are the next two.
    pub texts: Rows<'a, u8>,
    /// The start and end of its list of commitments. A file that is not split into items has an empty one at its end.
    pub lists: Cow<'a, [[u32; 2]]>,
    pub items: Rows<'a, KnownItem>,
    /// Which files are packs, and which include which.
    pub relations: Cow<'a, [u32]>,
    /// The values, the bytes of text and the weight of command patterns that count against the limits.
    pub totals: Cow<'a, [usize]>,
    pub unit: Unit<'a>,
    /// These three are the lints' [`Notes`](crate::lint::Notes).
    pub quiet: Cow<'a, [u8]>,
    pub samples: Rows<'a, u8>,
    pub proofs: Cow<'a, [u8]>,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(super) struct KnownItem {
    pub start: u32,
    pub end: u32,
    /// `UNUSED` if it must be read each time.
    pub rule: u32,
}

/// Compiled rules, and where their parts are written.
#[derive(Default)]
pub(super) struct Unit<'a> {
    pub object: Object<'a>,
    /// By rule: its id, and then its patterns as they were lowered.
    pub mentions: Rows<'a, Mention>,
}

/// Offsets count from the start of the rule's item, and wrap around for what an alias brings from before it.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub(super) struct Mention {
    pub automaton: u32,
    pub start: u32,
    pub end: u32,
}

trait Table<'a> {
    fn parts(&self) -> Vec<&[u8]>;
    fn fill(&mut self, next: &mut dyn FnMut() -> Option<&'a [u8]>) -> Option<()>;
}

impl<'a, T: Clone + FromBytes + IntoBytes + Immutable> Table<'a> for Cow<'a, [T]> {
    fn parts(&self) -> Vec<&[u8]> {
        vec![self.as_bytes()]
    }

    fn fill(&mut self, next: &mut dyn FnMut() -> Option<&'a [u8]>) -> Option<()> {
        <[T]>::ref_from_bytes(next()?).ok().map(|items| *self = Cow::Borrowed(items))
    }
}

impl<'a, T: Clone + FromBytes + IntoBytes + Immutable> Table<'a> for Rows<'a, T> {
    fn parts(&self) -> Vec<&[u8]> {
        vec![self.ends.as_bytes(), self.items.as_bytes()]
    }

    fn fill(&mut self, next: &mut dyn FnMut() -> Option<&'a [u8]>) -> Option<()> {
        self.ends.fill(next).and_then(|()| self.items.fill(next))
    }
}

impl<'a> Memory<'a> {
    fn tables(&mut self) -> Vec<&mut dyn Table<'a>> {
        let Memory { texts, lists, items, relations, totals, unit, quiet, samples, proofs } = self;
        let Unit { object, mentions } = unit;
        let Object {
            settings,
            programs,
            ids,
            rules,
            references,
            index_keys,
            automata,
            automaton_keys,
            extra_work,
            needs,
            letters,
        } = object;
        let of_files: [&mut dyn Table; _] = [texts, lists, items, relations, totals, settings, programs];
        let of_rules: [&mut dyn Table; _] = [ids, rules, references, index_keys, mentions, quiet, samples, proofs];
        let of_automata: [&mut dyn Table; _] = [automata, automaton_keys, extra_work, needs, letters];
        of_files.into_iter().chain(of_rules).chain(of_automata).collect()
    }

    pub fn write(mut self, program: &[u8], out: &mut dyn Write) -> io::Result<()> {
        let (tables, mut checksum) = (self.tables(), 0);
        for part in [program].into_iter().chain(tables.iter().flat_map(|table| table.parts())) {
            checksum = xxh3_64_with_seed(part, checksum);
            let padding = &[0; ALIGNMENT][..part.len().next_multiple_of(ALIGNMENT) - part.len()];
            [[part.len() as u64, checksum].as_bytes(), part, padding]
                .into_iter()
                .try_for_each(|it| out.write_all(it))?;
        }
        Ok(())
    }

    /// `None` unless the bytes are whole, aligned, and from this `program`.
    pub fn read(mut bytes: &'a [u8], program: &[u8]) -> Option<Memory<'a>> {
        let mut checksum = 0;
        let mut next = || {
            let ([len, expected], rest) = <[u64; 2]>::read_from_prefix(bytes).ok()?;
            let part = rest.get(..usize::try_from(len).ok()?)?;
            bytes = rest.get(part.len().next_multiple_of(ALIGNMENT)..)?;
            checksum = xxh3_64_with_seed(part, checksum);
            (checksum == expected).then_some(part)
        };
        next().filter(|writer| *writer == program)?;
        let mut memory = Memory::default();
        memory.tables().into_iter().try_for_each(|table| table.fill(&mut next))?;
        Some(memory)
    }
}
