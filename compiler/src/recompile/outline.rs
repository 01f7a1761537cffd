//! Stands in for the YAML parser: lists the items of each file, and parses only those that are not remembered.

use std::ops::Range;

use super::memory::{KnownItem, Memory};
use super::split::Split;
use crate::bundle::link::{Pick, UNUSED};
use crate::bundle::rows::Rows;
use crate::diagnostic::Report;
use crate::load::{Asker, Loaded};
use crate::source::{SourceId, Span};
use crate::yaml::{self, Node, Usage, Value};

/// Each change costs a search and some work that is not remembered, so past this many the memory is made anew.
const MAX_CHANGES: usize = 32;
/// Takes the place of remembered items.
const STAND_IN: &str = "- {}\n";

#[derive(Default)]
pub(super) struct Outline {
    /// In the order in which they were read.
    pub files: Vec<File>,
    /// Their positions, with what a file includes before it.
    order: Vec<usize>,
    /// As [`Memory::relations`].
    pub relations: Vec<u32>,
    /// Items that were searched for among the remembered ones, and remembered ones that are gone.
    searched: usize,
    gone: usize,
}

pub(super) struct File {
    pub source: SourceId,
    pub is_pack: bool,
    /// As [`Memory::lists`].
    pub list: Range<usize>,
    /// One for each commitment.
    pub items: Vec<Item>,
}

#[derive(Clone, Copy)]
pub(super) struct Item {
    pub start: u32,
    pub end: u32,
    /// `Old` if it was not parsed. A `New` has its number once it is lowered.
    pub rule: Pick,
    /// Its text alone does not say all about it, so it must be read each time.
    pub is_pinned: bool,
}

impl File {
    fn new(source: SourceId, text: &str, split: Option<&Split>) -> File {
        let item = |&[start, end]: &[u32; 2]| Item { start, end, rule: Pick::New(UNUSED), is_pinned: false };
        let items = split.map(|split| split.bounds.array_windows().map(item).collect()).unwrap_or_default();
        File { source, is_pack: false, list: split.map_or(text.len()..text.len(), Split::list), items }
    }
}

impl Outline {
    /// As [`yaml::parse`].
    pub fn parse_whole(
        &mut self,
        text: &str,
        source: SourceId,
        usage: &mut Usage,
        report: &mut Report,
    ) -> Option<Node> {
        usage.links.clear();
        let mut document = yaml::parse(text, source, usage, report);
        let split = Split::of(text).filter(|split| {
            let (count, end) = (split.bounds.len() - 1, split.list().end);
            let list = document.as_mut().and_then(|document| split.confirm(document, text, count, end));
            list.is_some() && !has_link_from(end, usage)
        });
        self.files.push(File::new(source, text, split.as_ref()));
        usage.links.iter().for_each(|link| self.pin(*link, text));
        document
    }

    /// The same tree without the remembered items, or `None` if that is not certain to mean the same.
    pub fn parse_changes(&mut self, memory: &Memory, text: &str, source: SourceId, usage: &mut Usage) -> Option<Node> {
        let number = self.files.len();
        let [start, end] = memory.lists.get(number)?.map(|offset| offset as usize);
        let known = memory.texts.get(number);
        let split = if start < end { Some(Split::of(text)?) } else { None };
        let mut file = File::new(source, text, split.as_ref());
        if text.as_bytes()[..file.list.start] != known[..start] || text.as_bytes()[file.list.end..] != known[end..] {
            return None;
        }
        let document = match split {
            None => parse_flawless(text, source, usage),
            Some(split) => {
                self.recognise(&mut file.items, text.as_bytes(), memory.items.get(number), known)?;
                parse_new_items(&file, &split, text, usage)
            }
        };
        self.files.push(file);
        document
    }

    fn recognise(&mut self, items: &mut [Item], text: &[u8], known: &[KnownItem], known_text: &[u8]) -> Option<()> {
        let (mut next, mut found) = (0, 0);
        for item in items {
            let own = &text[item.start as usize..item.end as usize];
            let is_same = |known: &KnownItem| known_text[known.start as usize..known.end as usize] == *own;
            let at = known.get(next).is_some_and(is_same).then_some(next).or_else(|| {
                self.searched += 1;
                (next..known.len().min(next + MAX_CHANGES)).chain(0..known.len()).find(|at| is_same(&known[*at]))
            });
            if let Some(at) = at {
                (next, found) = (at + 1, found + 1);
                item.rule = if known[at].rule == UNUSED { item.rule } else { Pick::Old(known[at].rule) };
            }
            // A changed item is searched for, and so is the one after it.
            if self.searched > 2 * MAX_CHANGES {
                return None;
            }
        }
        self.gone += known.len().saturating_sub(found);
        (self.gone <= MAX_CHANGES).then_some(())
    }

    /// Pins the item in which `span` starts. An empty value is placed at what follows it, which may be the next item.
    pub fn pin(&mut self, span: Span, text: &str) {
        let Ok(file) = self.files.binary_search_by_key(&span.source, |file| file.source) else { return };
        let (items, at) = (&mut self.files[file].items, span.range().start);
        let before = text.as_bytes()[..at].iter().rposition(|byte| !b" -".contains(byte)).unwrap_or(0);
        let first = items.partition_point(|item| item.end as usize <= before);
        items[first..].iter_mut().take_while(|item| item.start as usize <= at).for_each(|item| item.is_pinned = true);
    }

    /// Lists what is in the files that were not split. `None` unless each item that was parsed gave one commitment.
    pub fn finish(&mut self, loaded: &Loaded) -> Option<()> {
        for (document, askers) in loaded.documents.iter().zip(&loaded.askers) {
            let number = self.files.binary_search_by_key(&document.span.source, |file| file.source).ok()?;
            let (file, count) = (&mut self.files[number], document.list("commitments").len());
            file.is_pack = crate::packs::find(loaded.sources.get(file.source).name()).is_some();
            if file.list.is_empty() {
                file.items = vec![Item { start: 0, end: 0, rule: Pick::New(UNUSED), is_pinned: true }; count];
            }
            if file.items.iter().filter(|item| matches!(item.rule, Pick::New(_))).count() != count {
                return None;
            }
            self.order.push(number);
            self.relations.extend([number as u32, file.is_pack.into(), askers.len() as u32]);
            self.relations.extend(askers.iter().map(|asker| match asker {
                Asker::User => UNUSED,
                Asker::Document(document) => *document as u32,
            }));
        }
        (self.order.len() == self.files.len()).then_some(())
    }

    /// In file order.
    pub fn items(&self) -> impl Iterator<Item = (&File, &Item)> {
        self.order
            .iter()
            .map(|&file| &self.files[file])
            .flat_map(|file| file.items.iter().map(move |item| (file, item)))
    }

    /// Visits the items that were parsed, in file order.
    pub fn for_each_new(&mut self, mut visit: impl FnMut(&mut Item)) {
        for &file in &self.order {
            self.files[file].items.iter_mut().filter(|item| matches!(item.rule, Pick::New(_))).for_each(&mut visit);
        }
    }

    pub fn known_items(&self) -> Rows<'static, KnownItem> {
        let known = |&Item { start, end, rule, is_pinned }: &Item| KnownItem {
            start,
            end,
            rule: if is_pinned { UNUSED } else { rule.at() as u32 },
        };
        let mut items = Rows::default();
        self.files.iter().for_each(|file| items.push(file.items.iter().map(known)));
        items
    }
}

/// After the list, an alias could bring an item's text into the settings.
fn has_link_from(offset: usize, usage: &Usage) -> bool {
    usage.links.iter().any(|link| link.range().start >= offset)
}

fn parse_flawless(text: &str, source: SourceId, usage: &mut Usage) -> Option<Node> {
    let mut report = Report::default();
    usage.links.clear();
    yaml::parse(text, source, usage, &mut report).filter(|_| report.spans().is_some_and(|spans| spans.is_empty()))
}

/// Parses the file with a stand-in for each stretch of remembered items, and moves the spans back to where they belong.
fn parse_new_items(file: &File, split: &Split, text: &str, usage: &mut Usage) -> Option<Node> {
    let is_old = |item: &Item| matches!(item.rule, Pick::Old(_));
    let pieces = Vec::from_iter(file.items.chunk_by(|a, b| is_old(a) && is_old(b)).map(|items| &items[0]));
    let (mut short, mut origins) = (text[..file.list.start].to_owned(), vec![(0, 0)]);
    for item in &pieces {
        origins.push((short.len(), item.start as usize));
        match is_old(item) {
            true => short.extend([&" ".repeat(split.indent), STAND_IN]),
            false => short.push_str(&text[item.start as usize..item.end as usize]),
        }
    }
    let end = short.len();
    origins.push((end, file.list.end));
    short.push_str(&text[file.list.end..]);

    let mut document = parse_flawless(&short, file.source, usage).filter(|_| !has_link_from(end, usage))?;
    let list = split.confirm(&mut document, &short, pieces.len(), end)?;
    let mut pieces = pieces.into_iter();
    list.retain(|_| !pieces.next().is_some_and(is_old));
    move_spans(&mut document, &|span| {
        let Range { start, end } = span.range();
        let (here, there) = origins[origins.partition_point(|(here, _)| *here <= start) - 1];
        Span::new(span.source, start - here + there..end - here + there)
    });
    Some(document)
}

fn move_spans(node: &mut Node, moved: &dyn Fn(Span) -> Span) {
    node.span = moved(node.span);
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(|item| move_spans(item, moved)),
        Value::Map(entries) => {
            for entry in entries {
                entry.key_span = moved(entry.key_span);
                move_spans(&mut entry.node, moved);
            }
        }
        _ => {}
    }
}
