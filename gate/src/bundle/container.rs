//! The file around the sections: hands out bytes only after checking them for damage.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, Unaligned};

use super::error::Damage;
use super::layout::{BLOCK_LEN, DirectoryEntry, Header, MAGIC, SECTION_SLOTS, Section, Span, VERSION};
use super::storage::{SharedBytes, Storage};
use super::{BundleError, Digest};

pub(super) trait Plain: FromBytes + Immutable + Unaligned {}

impl<T: FromBytes + Immutable + Unaligned> Plain for T {}

pub(super) struct Container {
    storage: Storage,
    header: Header,
    body: Range<usize>,
    sections: [Span; SECTION_SLOTS],
    /// Which blocks have passed their checksum.
    checked: Box<[AtomicBool]>,
}

impl Container {
    pub fn new(storage: Storage) -> Result<Container, BundleError> {
        let header = read_header(&storage)?;
        let body_len = header.body_len.get() as usize;
        let blocks = body_len.div_ceil(BLOCK_LEN);
        let body = body_start(body_len)..body_start(body_len) + body_len;
        let (expected, found) = (header.trailer_len.get().saturating_add(body.end as u64), storage.len() as u64);
        if expected != found {
            return Err(BundleError::Length { expected, found });
        }
        if header.expected_checksum(&storage[body.end..]) != header.checksum.get() {
            return Err(BundleError::Damaged("its header fails its checksum"));
        }
        let checked = (0..blocks).map(|_| AtomicBool::new(false)).collect();
        let mut container = Container { storage, header, body, sections: [Span::default(); _], checked };
        container.sections = container.read_directory()?;
        Ok(container)
    }

    fn read_directory(&self) -> Result<[Span; SECTION_SLOTS], BundleError> {
        let count = self.view_at::<U32>(0, 1).get(0)?.get() as usize;
        let mut sections = [Span::default(); _];
        for entry in self.view_at::<DirectoryEntry>(size_of::<U32>(), count).slice(0..count)? {
            let number = entry.section.get();
            let slot = Section::slot(number).ok_or_else(|| BundleError::Unsupported(format!("section {number:#x}")))?;
            if u64::from(entry.span.start.get()) + u64::from(entry.span.len.get()) > self.body.len() as u64 {
                return Err(Damage::Outside.into());
            }
            sections[slot] = entry.span;
        }
        Ok(sections)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.storage
    }

    pub fn body(&self) -> &[u8] {
        &self.storage[self.body.clone()]
    }

    pub fn trailer(&self) -> &[u8] {
        &self.storage[self.body.end..]
    }

    pub fn digest(&self) -> Digest {
        Digest(self.header.digest)
    }

    pub fn verify(&self) -> Result<(), BundleError> {
        let intact = Digest::of_body(self.view_at(0, self.body.len()).all()?) == self.digest();
        if intact { Ok(()) } else { Err(BundleError::Damaged("its contents do not match its digest")) }
    }

    #[inline]
    fn span(&self, section: Section) -> Span {
        Section::slot(section.number()).map_or_else(Span::default, |slot| self.sections[slot])
    }

    /// How many items a section holds.
    #[inline]
    pub fn count<T>(&self, section: Section) -> usize {
        self.span(section).len.get() as usize / size_of::<T>()
    }

    #[inline]
    pub fn view<T: Plain>(&self, section: Section) -> View<'_, T> {
        self.view_at(self.span(section).start.get() as usize, self.count::<T>(section))
    }

    /// What lies outside the body is an empty view.
    #[inline]
    fn view_at<T: Plain>(&self, start: usize, count: usize) -> View<'_, T> {
        let rest = self.body().get(start..).unwrap_or_default();
        let items = <[T]>::ref_from_prefix_with_elems(rest, count).map_or(&[][..], |(items, _)| items);
        View { file: self, start, items }
    }

    #[inline]
    pub fn all<T: Plain>(&self, section: Section) -> Result<&[T], Damage> {
        self.view(section).all()
    }

    #[inline]
    pub fn records<T: Plain>(&self, bounds: Section, section: Section) -> Records<'_, T> {
        Records { bounds: self.view(bounds), items: self.view(section) }
    }

    #[inline]
    fn is_checked(&self, block: usize) -> bool {
        // Relaxed will do: the flag publishes no data, and a race only checks a block twice.
        self.checked.get(block).is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    #[inline(never)]
    fn check_all(&self, bytes: Range<usize>) -> Result<(), Damage> {
        let blocks = bytes.start / BLOCK_LEN..bytes.end.div_ceil(BLOCK_LEN);
        blocks.filter(|&block| !self.is_checked(block)).try_for_each(|block| self.check(block))
    }

    #[cold]
    fn check(&self, number: usize) -> Result<(), Damage> {
        let block = self.body().chunks(BLOCK_LEN).nth(number).unwrap_or_default();
        let stored = &self.storage[size_of::<Header>() + number * size_of::<U64>()..];
        if !stored.starts_with(&self.header.block_checksum(number, block).to_le_bytes()) {
            return Err(Damage::Checksum);
        }
        self.checked[number].store(true, Ordering::Relaxed);
        Ok(())
    }
}

/// The items of a section, which it checks as they are asked for.
pub(super) struct View<'a, T> {
    file: &'a Container,
    start: usize,
    items: &'a [T],
}

impl<'a, T> View<'a, T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    #[inline]
    pub fn all(&self) -> Result<&'a [T], Damage> {
        if self.items.is_empty() { Ok(&[]) } else { self.slice(0..self.len()) }
    }

    #[inline]
    pub fn get(&self, at: usize) -> Result<&'a T, Damage> {
        self.slice(at..at + 1)?.first().ok_or(Damage::Outside)
    }

    #[inline(always)]
    pub fn slice(&self, range: Range<usize>) -> Result<&'a [T], Damage> {
        let items = self.items.get(range.clone()).ok_or(Damage::Outside)?;
        let [start, end] = [range.start, range.end].map(|at| self.start + at * size_of::<T>());
        let ends_checked =
            self.file.is_checked(start / BLOCK_LEN) && self.file.is_checked(end.wrapping_sub(1) / BLOCK_LEN);
        if !ends_checked || size_of_val(items) > BLOCK_LEN {
            self.file.check_all(start..end)?;
        }
        Ok(items)
    }
}

/// Stretches of one section, between the neighbouring numbers of another.
pub(super) struct Records<'a, T> {
    bounds: View<'a, U32>,
    items: View<'a, T>,
}

impl<'a, T> Records<'a, T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.bounds.len().saturating_sub(1)
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> Result<&'a [T], Damage> {
        let [start, end] = self.bounds.slice(at..at + 2)? else { return Err(Damage::Outside) };
        self.items.slice(start.get() as usize..end.get() as usize)
    }
}

fn read_header(bytes: &[u8]) -> Result<Header, BundleError> {
    if bytes.is_empty() {
        return Err(BundleError::Empty);
    }
    if !bytes.starts_with(&MAGIC) && !MAGIC.starts_with(bytes) {
        return Err(BundleError::NotABundle);
    }
    let Ok((header, _)) = Header::read_from_prefix(bytes) else {
        return Err(BundleError::Damaged("it ends inside its header"));
    };
    match header.version.get() {
        VERSION => Ok(header),
        other => Err(BundleError::Version(other)),
    }
}

/// The whole file for a body of less than 4 GiB.
pub fn seal(body: &[u8], trailer: &[u8]) -> Vec<u8> {
    seal_with(body.len(), trailer, |room| room.copy_from_slice(body)).to_vec()
}

/// As [`seal`], for a body that `fill` writes in place.
pub fn seal_with(body_len: usize, trailer: &[u8], fill: impl FnOnce(&mut [u8])) -> SharedBytes {
    let body_start = body_start(body_len);
    SharedBytes::new(body_start + body_len + trailer.len(), |file| {
        let (front, rest) = file.split_at_mut(body_start);
        let (body, end) = rest.split_at_mut(body_len);
        fill(body);
        end.copy_from_slice(trailer);
        let mut header = Header {
            magic: MAGIC,
            version: VERSION.into(),
            body_len: (body_len as u32).into(),
            digest: Digest::of_body(body).0,
            trailer_len: (trailer.len() as u64).into(),
            checksum: 0.into(),
        };
        header.checksum = header.expected_checksum(trailer).into();
        let (start, checksums) = front.split_at_mut(size_of::<Header>());
        start.copy_from_slice(header.as_bytes());
        for (number, (checksum, block)) in
            checksums.as_chunks_mut().0.iter_mut().zip(body.chunks(BLOCK_LEN)).enumerate()
        {
            *checksum = header.block_checksum(number, block).to_le_bytes();
        }
    })
}

fn body_start(body_len: usize) -> usize {
    size_of::<Header>() + body_len.div_ceil(BLOCK_LEN) * size_of::<U64>()
}
