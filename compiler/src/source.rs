//! The texts that a policy is made of, and places in them.

use std::ops::Range;
use std::sync::OnceLock;

/// Characters are counted ahead for each so many bytes, since a generated policy may be one long line.
const COUNTED_BYTES: usize = 256;

/// One file or pack.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
    characters_before: OnceLock<Vec<usize>>,
}

/// A stretch of one source, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub(crate) source: SourceId,
    start: u32,
    end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct SourceId(u32);

/// Where a span starts, as people count: from 1, in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position<'a> {
    pub file: &'a str,
    pub line: usize,
    pub column: usize,
}

/// Every source of one policy, in the order that they were read.
#[derive(Debug, Default)]
pub struct Sources(Vec<Source>);

impl Span {
    /// The limit on a policy's size keeps offsets within 32 bits.
    pub(crate) fn new(source: SourceId, range: Range<usize>) -> Span {
        Span { source, start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl Source {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The number and the bytes of the line that holds `offset`, without its line break.
    pub(crate) fn line_at(&self, offset: usize) -> (usize, Range<usize>) {
        let after_breaks = || self.text.match_indices('\n').map(|(at, _)| at + 1);
        let starts = self.line_starts.get_or_init(|| std::iter::once(0).chain(after_breaks()).collect());
        let number = starts.partition_point(|start| *start <= offset);
        let (start, next) = (starts[number - 1], starts.get(number).copied().unwrap_or(self.text.len()));
        (number, start..start + self.text[start..next].trim_end_matches(['\r', '\n']).len())
    }

    fn characters_before(&self, offset: usize) -> usize {
        let (bytes, offset) = (self.text.as_bytes(), offset.min(self.text.len()));
        let count = |bytes: &[u8]| bytes.iter().filter(|byte| !matches!(byte, 0x80..0xC0)).count();
        let totals = self.characters_before.get_or_init(|| {
            let mut totals = vec![0];
            bytes.chunks(COUNTED_BYTES).for_each(|block| totals.push(totals[totals.len() - 1] + count(block)));
            totals
        });
        totals[offset / COUNTED_BYTES] + count(&bytes[offset - offset % COUNTED_BYTES..offset])
    }
}

impl Sources {
    pub(crate) fn add(&mut self, name: &str, text: impl Into<String>) -> SourceId {
        let text: String = text.into();
        let text = text.strip_prefix('\u{FEFF}').map(str::to_owned).unwrap_or(text);
        self.0.push(Source {
            name: name.to_owned(),
            text,
            line_starts: OnceLock::new(),
            characters_before: OnceLock::new(),
        });
        SourceId(self.0.len() as u32 - 1)
    }

    pub(crate) fn get(&self, id: SourceId) -> &Source {
        &self.0[id.0 as usize]
    }

    pub fn source_of(&self, span: Span) -> &Source {
        self.get(span.source)
    }

    pub fn position(&self, span: Span) -> Position<'_> {
        let source = self.source_of(span);
        let (line, bytes) = source.line_at(span.range().start);
        let column = source.characters_before(span.range().start) - source.characters_before(bytes.start) + 1;
        Position { file: &source.name, line, column }
    }

    /// The span of `part` of `value`, a scalar written at `span`. It is all of `span` where escapes or folded lines
    /// make the two differ.
    pub(crate) fn narrow(&self, span: Span, value: &str, part: Range<usize>) -> Span {
        let written = self.source_of(span).text.get(span.range()).unwrap_or_default();
        match written.find(value) {
            Some(at) if !part.is_empty() && value.get(part.clone()).is_some() => {
                let start = span.range().start + at;
                Span::new(span.source, start + part.start..start + part.end)
            }
            _ => span,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_however_long_the_line() {
        let (mut sources, line) = (Sources::default(), "aé€😀".repeat(200));
        let source = sources.add("long", format!("é\n{line}"));
        for (before, (at, _)) in line.char_indices().enumerate() {
            let Position { line, column, .. } = sources.position(Span::new(source, at + 3..at + 3));
            assert_eq!((line, column), (2, before + 1));
        }
    }
}
