//! Collects sections and puts their directory before them.

use gatec_gate::bundle::layout::{DirectoryEntry, Section, Span};
use gatec_gate::bundle::{self, SharedBytes};
use zerocopy::little_endian::U32;
use zerocopy::{Immutable, IntoBytes};

use super::rows::Rows;

/// Takes bytes a piece at a time.
pub type Sink<'a> = &'a mut dyn FnMut(&[u8]);

struct Content<'a> {
    section: Section,
    len: usize,
    write: Box<dyn Fn(Sink) + 'a>,
}

/// Nothing is copied until it is sealed.
#[derive(Default)]
pub struct Body<'a> {
    contents: Vec<Content<'a>>,
}

impl<'a> Body<'a> {
    fn add_written(&mut self, section: Section, len: usize, write: impl Fn(Sink) + 'a) {
        if len > 0 {
            self.contents.push(Content { section, len, write: Box::new(write) });
        }
    }

    pub fn add<T: IntoBytes + Immutable + 'a>(&mut self, section: Section, items: Vec<T>) {
        self.add_written(section, items.as_bytes().len(), move |sink| sink(items.as_bytes()));
    }

    pub fn add_numbers(&mut self, section: Section, numbers: impl IntoIterator<Item = u32>) {
        self.add(section, numbers.into_iter().map(U32::new).collect());
    }

    /// `count` records, each of which `write` gives by its number.
    pub fn add_records(&mut self, bounds: Section, section: Section, count: usize, write: impl Fn(usize, Sink) + 'a) {
        let mut len = 0;
        let ends = (0..count).map(|record| {
            write(record, &mut |piece| len += piece.len());
            len as u32
        });
        self.add_numbers(bounds, std::iter::once(0).chain(ends));
        self.add_written(section, len, move |sink| (0..count).for_each(|record| write(record, sink)));
    }

    /// `count` records, from each entry and the number of its record.
    pub fn add_buckets<T: Clone + Ord + IntoBytes + Immutable + 'a>(
        &mut self,
        bounds: Section,
        section: Section,
        count: usize,
        entries: Vec<(u32, T)>,
    ) {
        if !entries.is_empty() {
            let Rows { ends, items } = Rows::gather(count, &entries);
            drop(entries);
            self.add_numbers(bounds, std::iter::once(0).chain(ends.iter().copied()));
            self.add(section, items.into_owned());
        }
    }

    pub fn seal(self) -> SharedBytes {
        let mut directory = (self.contents.len() as u32).to_le_bytes().to_vec();
        let mut end = directory.len() + self.contents.len() * size_of::<DirectoryEntry>();
        for Content { section, len, .. } in &self.contents {
            let span = Span { start: (end as u32).into(), len: (*len as u32).into() };
            directory.extend(DirectoryEntry { section: section.number().into(), span }.as_bytes());
            end += len;
        }
        bundle::seal_with(end, &[], |body| {
            let mut at = 0;
            let mut sink = |piece: &[u8]| {
                body[at..][..piece.len()].copy_from_slice(piece);
                at += piece.len();
            };
            sink(&directory);
            self.contents.iter().for_each(|content| (content.write)(&mut sink));
        })
    }
}
