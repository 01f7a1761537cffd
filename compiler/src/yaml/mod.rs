//! YAML or JSON text to a loose tree in which every value has its span and its text as written.
//!
//! The tree is built from serde-saphyr's parser events: going through serde would turn `0755` into a number, and
//! would stop at the first mistake.

mod hints;
mod size;

use std::collections::{HashMap, HashSet};

use serde_saphyr::granit_parser::{self, ErrorKind, Event, Parser, ScalarStyle, ScanError, Tag};

pub(crate) use self::hints::for_stray_text;
use self::size::Size;
pub(crate) use self::size::Usage;
use crate::diagnostic::words::quote;
use crate::diagnostic::{Problem, Report};
use crate::source::{SourceId, Span};

/// Once aliases have copied this many values, the whole text is measured before any more, by a second parse.
const FREE_COPIES: usize = 100_000;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub value: Value,
    pub span: Span,
    /// An error was reported at or below it, so what is missing from it may only follow from that error.
    pub flawed: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    /// Nothing was written, or what was could not be read.
    Nothing,
    /// A plain scalar has no quotes, so it may stand for a number, a boolean or null.
    Scalar {
        text: Box<str>,
        plain: bool,
    },
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub key: Box<str>,
    pub key_span: Span,
    pub node: Node,
}

impl Node {
    /// Empty for all but a scalar.
    pub fn text(&self) -> &str {
        if let Value::Scalar { text, .. } = &self.value { text } else { "" }
    }

    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub fn entries(&self) -> &[Entry] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| &*entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.node)
    }

    /// The items under `key`; none when it is absent.
    pub fn list(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }

    pub fn is_null(&self) -> bool {
        match &self.value {
            Value::Scalar { text, plain: true } => matches!(&**text, "~" | "null" | "Null" | "NULL"),
            value => matches!(value, Value::Nothing),
        }
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Nothing => serde_json::Value::Null,
            Value::Scalar { text, plain: true } if matches!(&**text, "True" | "TRUE") => true.into(),
            Value::Scalar { text, plain: true } if matches!(&**text, "False" | "FALSE") => false.into(),
            Value::Scalar { text, plain } => {
                plain.then(|| serde_json::from_str(text).ok()).flatten().unwrap_or_else(|| (**text).into())
            }
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(entries) => entries.iter().map(|entry| (entry.key.to_string(), entry.node.to_json())).collect(),
        }
    }

    /// The value, as a type that the format check has shown it to have.
    pub fn read<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_value(self.to_json()).ok()
    }
}

/// `None` when the text cannot be read to its end; `report` then says why.
pub(crate) fn parse(text: &str, source: SourceId, usage: &mut Usage, report: &mut Report) -> Option<Node> {
    let mut documents = parse_all(text, source, usage, report)?.into_iter();
    let first = documents.next();
    for node in documents {
        let problem = Problem::error("yaml", node.span, "a second YAML document starts here");
        report.add(problem.hint("join the two, or move this one to a file of its own and `include` it"));
    }
    Some(first.unwrap_or(Node { value: Value::Nothing, span: Span::new(source, 0..0), flawed: false }))
}

/// As [`parse`], for every document that is not empty.
pub(crate) fn parse_all(text: &str, source: SourceId, usage: &mut Usage, report: &mut Report) -> Option<Vec<Node>> {
    let (events, unforeseen) = (events(text), Some(usage.size()));
    let mut builder = Builder { events, text, source, anchors: HashMap::new(), usage, unforeseen, copies: 0, report };
    builder.documents().map_err(|problem| report.add(*problem)).ok()
}

fn events(text: &str) -> Parser<'_, granit_parser::StrInput<'_>> {
    let options = granit_parser::options! { emit_comments: false, emit_unresolved_aliases: true };
    Parser::new_from_str_with_options(text, options)
}

struct Builder<'a> {
    events: Parser<'a, granit_parser::StrInput<'a>>,
    text: &'a str,
    source: SourceId,
    anchors: HashMap<usize, Node>,
    usage: &'a mut Usage,
    /// The size before this text, until the text has been measured.
    unforeseen: Option<Size>,
    copies: usize,
    report: &'a mut Report,
}

type Fatal<T> = Result<T, Box<Problem>>;

impl<'a> Builder<'a> {
    fn documents(&mut self) -> Fatal<Vec<Node>> {
        let mut documents = Vec::new();
        loop {
            let (event, at) = self.next()?;
            if matches!(event, Event::StreamEnd { .. }) {
                return Ok(documents);
            }
            if event.is_node() {
                documents.extend(Some(self.node(event, at, 0)?).filter(|node| !node.is_null()));
            }
        }
    }

    fn next(&mut self) -> Fatal<(Event<'a>, granit_parser::Span)> {
        match self.events.next_event() {
            Some(next) => next.map_err(|error| self.syntax_error(&error).into()),
            None => Err(Problem::error("yaml", self.at(self.text.len()), "the text ends too soon").into()),
        }
    }

    fn at(&self, offset: usize) -> Span {
        let start = self.text.floor_char_boundary(offset);
        Span::new(self.source, start..self.text.ceil_char_boundary(start + 1))
    }

    fn span(&self, at: granit_parser::Span) -> Span {
        Span::new(self.source, at.byte_range().unwrap_or_default())
    }

    fn syntax_error(&self, error: &ScanError) -> Problem {
        let span = self.at(error.marker().byte_offset().unwrap_or_default());
        if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
            return size::too_deep(span);
        }
        let at = span.range().start;
        let read = self.text[at..].find('\n').map_or(self.text, |rest| &self.text[..at + rest]);
        Problem::error("yaml", span, format!("not valid YAML: {}", error.info()))
            .hint(hints::for_error(error.kind(), read))
    }

    fn node(&mut self, event: Event<'a>, at: granit_parser::Span, depth: usize) -> Fatal<Node> {
        let (span, anchor, errors) = (self.span(at), event.anchor_id(), self.report.errors());
        self.usage.add(event.scalar().map_or("", |(text, _)| text), depth, span)?;
        self.usage.links.extend((anchor.is_some() || matches!(event, Event::Alias { .. })).then_some(span));
        let is_tagged = event.tag().is_some_and(|tag| !Tag::is_yaml_core_schema(tag));
        let mut value = match event {
            Event::Scalar { value, style, .. } => match style {
                ScalarStyle::Plain { .. } if span.range().is_empty() || value.is_empty() => Value::Nothing,
                ScalarStyle::Plain { implicit: true, .. } => Value::Nothing,
                ScalarStyle::Plain { .. } => Value::Scalar { text: value.into(), plain: true },
                ScalarStyle::SingleQuoted { .. } | ScalarStyle::DoubleQuoted { .. } => {
                    Value::Scalar { text: value.into(), plain: false }
                }
                // The line break that ends a block is never meant as part of a pattern.
                _ => Value::Scalar { text: value.trim_end_matches('\n').into(), plain: false },
            },
            Event::SequenceStart { .. } => Value::List(self.children(depth)?),
            Event::MappingStart { .. } => {
                let children = self.children(depth)?;
                Value::Map(self.entries(children))
            }
            Event::Alias { anchor_id, .. } if self.anchors.contains_key(&anchor_id) => {
                return self.alias(anchor_id, depth, span);
            }
            Event::Alias { .. } => self.refuse(span, "this alias is inside its own anchor", "write the value out"),
            _ => {
                self.refuse(span, "YAML reads a leading `*` as an alias", "put a glob in quotes, or define the anchor")
            }
        };
        if is_tagged {
            let tag = self.span(at.tag_span().unwrap_or(at));
            value = self.refuse(tag, "YAML reads a leading `!` as a tag", "put a negated glob in quotes");
        }
        let node = Node { value, span, flawed: self.report.errors() > errors };
        if let Some(anchor) = anchor {
            self.usage.count(&node, depth, span)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    fn alias(&mut self, anchor: usize, depth: usize, span: Span) -> Fatal<Node> {
        let values = self.usage.values;
        self.usage.count(&self.anchors[&anchor], depth, span)?;
        self.copies += self.usage.values - values;
        if let Some(before) = self.unforeseen.take_if(|_| self.copies > FREE_COPIES) {
            before.foresee(events(self.text).map_while(Result::ok), self.source)?;
        }
        Ok(self.anchors[&anchor].clone())
    }

    fn refuse(&mut self, span: Span, message: &str, hint: &str) -> Value {
        self.report.add(Problem::error("yaml", span, message).hint(hint));
        Value::Nothing
    }

    fn children(&mut self, depth: usize) -> Fatal<Vec<Node>> {
        let mut children = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. } | Event::MappingEnd { .. }, _) => return Ok(children),
                (event, at) => children.push(self.node(event, at, depth + 1)?),
            }
        }
    }

    /// Pairs keys with values. A map's own keys win over merged ones, and an earlier merge over a later one.
    fn entries(&mut self, children: Vec<Node>) -> Vec<Entry> {
        let (mut entries, mut merged) = (Vec::with_capacity(children.len() / 2), Vec::new());
        let mut children = children.into_iter();
        while let (Some(key), Some(node)) = (children.next(), children.next()) {
            match key.value {
                Value::Scalar { text, plain: true } if &*text == "<<" => self.merge(node, &mut merged),
                Value::Scalar { text, .. } => entries.push(Entry { key: text, key_span: key.span, node }),
                _ if key.flawed => {}
                _ => drop(self.refuse(key.span, "a key must be text", "put text that holds `{` or `: ` in quotes")),
            }
        }
        let own = entries.len();
        entries.append(&mut merged);
        let mut seen = HashMap::with_capacity(entries.len());
        let mut repeats = HashSet::new();
        for (at, entry) in entries.iter().enumerate() {
            let first = *seen.entry(&entry.key).or_insert(at);
            if first != at {
                repeats.insert(at);
            }
            if first != at && at < own {
                let problem =
                    Problem::error("duplicate-key", entry.key_span, format!("{} is given twice", quote(&entry.key)));
                self.report.add(
                    problem
                        .related(entries[first].key_span, "first here")
                        .hint("keep one, with a list if it needs several values"),
                );
            }
        }
        let mut positions = 0..;
        entries.retain(|_| positions.next().is_some_and(|at| !repeats.contains(&at)));
        entries
    }

    fn merge(&mut self, node: Node, merged: &mut Vec<Entry>) {
        match node.value {
            Value::Map(entries) => merged.extend(entries),
            Value::List(maps) => maps.into_iter().for_each(|map| self.merge(map, merged)),
            _ if node.flawed => {}
            _ => drop(self.refuse(node.span, "`<<` merges maps only", "give it the alias of a map")),
        }
    }
}
