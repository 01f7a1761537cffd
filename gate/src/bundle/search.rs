//! From the literals in a text to the patterns that can match it, and so to rules.
//!
//! A long text holds most common words somewhere, so it is searched a window of lines at a time: a regex is run only
//! on a window that has all its literals.

use std::ops::Range;

use zerocopy::little_endian::U32;

use super::bits::{contains, insert, members};
use super::container::{Records, View};
use super::error::Damage;
use super::layout::{Part, Section, Target, Use};
use super::literals::Scanner;
use super::{Bundle, BundleError, Field};
use crate::rule::{AutomatonId, RuleId};

/// About how much text a window adds.
const WINDOW_LEN: usize = 4096;
/// Windows overlap by this many lines. A pattern that can span more is run on the whole text.
const OVERLAP_LINES: u8 = 6;
/// Sets of literals and targets that fit in this many words stay on the stack.
const STACK_WORDS: usize = 64;

pub(super) fn run(bundle: &Bundle, field: Field, text: &str, found: &mut dyn FnMut(RuleId)) -> Result<(), BundleError> {
    let (file, section) = (&bundle.file, |part| Section::Index(field, part));
    let scanner = Scanner::new(file, field)?;
    let literal_words = file.count::<U32>(section(Part::UseBounds)).div_ceil(64);
    let words = literal_words + file.count::<Target>(section(Part::Targets)).div_ceil(64);
    let (mut stack, mut heap);
    let scratch = if words <= STACK_WORDS {
        stack = [0; STACK_WORDS];
        &mut stack[..words]
    } else {
        heap = vec![0; words];
        &mut heap[..]
    };
    let (seen, pending) = scratch.split_at_mut(literal_words);
    let confirms = matches!(field, Field::Commands | Field::Content);
    let windowed = confirms && text.len() > 2 * WINDOW_LEN;
    if !windowed {
        scanner.scan(text.as_bytes(), seen)?;
    }
    let unfiltered = file.all::<U32>(section(Part::Unfiltered))?;
    if !windowed && unfiltered.is_empty() && seen.iter().all(|&word| word == 0) {
        return Ok(());
    }

    let index = Index {
        bundle,
        uses: file.records(section(Part::UseBounds), section(Part::Uses)),
        targets: file.view(section(Part::Targets)),
    };
    if windowed {
        index.mark_by_windows(&scanner, text, seen, pending)?;
    } else {
        index.mark(seen, pending)?;
    }
    unfiltered.iter().try_for_each(|target| insert(pending, target.get() as usize))?;
    for number in members(pending) {
        let target = index.targets.get(number)?;
        if !confirms || index.accepts(target, text)? {
            let rules = target.first_rule.get() as usize..target.end_rule.get() as usize;
            file.view::<U32>(section(Part::TargetRules))
                .slice(rules)?
                .iter()
                .for_each(|rule| found(RuleId(rule.get())));
        }
    }
    Ok(())
}

struct Index<'a> {
    bundle: &'a Bundle,
    uses: Records<'a, Use>,
    targets: View<'a, Target>,
}

impl Index<'_> {
    fn accepts(&self, target: &Target, text: &str) -> Result<bool, BundleError> {
        Ok(self.bundle.automaton(AutomatonId(target.automaton.get()))?.accepts(text))
    }

    /// Marks the targets whose literals have all been seen.
    fn mark(&self, seen: &[u64], targets: &mut [u64]) -> Result<(), Damage> {
        for literal in members(seen) {
            for Use { with: [a, b], target } in self.uses.get(literal)? {
                if contains(seen, a.get() as usize) & contains(seen, b.get() as usize) {
                    insert(targets, target.get() as usize)?;
                }
            }
        }
        Ok(())
    }

    /// Marks the targets that match some window, and those that no window can rule out.
    fn mark_by_windows(
        &self,
        scanner: &Scanner,
        text: &str,
        seen_anywhere: &mut [u64],
        marked: &mut [u64],
    ) -> Result<(), BundleError> {
        let (mut seen, mut targets) = (vec![0; seen_anywhere.len()], vec![0; marked.len()]);
        for window in windows(text.as_bytes()).map(|range| &text[range]) {
            scanner.scan(window.as_bytes(), &mut seen)?;
            self.mark(&seen, &mut targets)?;
            for number in members(&targets) {
                let target = self.targets.get(number)?;
                if !contains(marked, number) && target.line_starts <= OVERLAP_LINES && self.accepts(target, window)? {
                    insert(marked, number)?;
                }
            }
            seen_anywhere.iter_mut().zip(&mut seen).for_each(|(all, here)| *all |= std::mem::take(here));
            targets.fill(0);
        }
        self.mark(seen_anywhere, &mut targets)?;
        for number in members(&targets) {
            if self.targets.get(number)?.line_starts > OVERLAP_LINES {
                insert(marked, number)?;
            }
        }
        Ok(())
    }
}

/// Stretches of whole lines. Any part of `text` in which at most [`OVERLAP_LINES`] lines start is inside one of them.
fn windows(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let line_start_after = |at: usize| {
        let starts =
            crate::vectors::find_all([b'\n'], text.get(at..).unwrap_or_default()).map(|offset| at + offset + 1);
        starts.into_iter().find(|&start| text.get(start).is_some_and(u8::is_ascii_graphic)).unwrap_or(text.len())
    };
    let mut next = Some(0);
    std::iter::from_fn(move || {
        let start = next?;
        let mut overlap = line_start_after(start + WINDOW_LEN);
        loop {
            let end = (0..OVERLAP_LINES).fold(overlap, |at, _| line_start_after(at));
            // With long lines the window grows until little of it is read twice.
            if end == text.len() || end - overlap <= (overlap - start) / 2 {
                next = (end < text.len()).then_some(overlap);
                return Some(start..end);
            }
            overlap = end;
        }
    })
}
