//! Keeps a policy's trees within their limits.

use std::collections::HashMap;

use serde_saphyr::granit_parser::{self, Event};

use super::{Fatal, Node};
use crate::diagnostic::Problem;
use crate::limits::{MAX_DEPTH, MAX_POLICY_BYTES, MAX_VALUES};
use crate::source::{SourceId, Span};

/// What the trees of one policy hold so far, with each alias counted in full.
#[derive(Default)]
pub(crate) struct Usage {
    pub values: usize,
    pub bytes: usize,
    /// Where anchors and aliases are, which make one part of a text depend on another.
    pub links: Vec<Span>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    values: usize,
    bytes: usize,
}

pub(super) fn too_deep(span: Span) -> Problem {
    Problem::error("limit", span, format!("values nest more than {MAX_DEPTH} deep"))
}

impl Usage {
    pub(super) fn size(&self) -> Size {
        Size { values: self.values, bytes: self.bytes }
    }

    pub(super) fn add(&mut self, text: &str, depth: usize, span: Span) -> Fatal<()> {
        let mut size = self.size();
        size.add(text, depth, span)?;
        (self.values, self.bytes) = (size.values, size.bytes);
        Ok(())
    }

    /// Counts `node` before any memory goes to its copy.
    pub(super) fn count(&mut self, node: &Node, depth: usize, span: Span) -> Fatal<()> {
        self.add(node.text(), depth, span)?;
        node.items().iter().try_for_each(|item| self.count(item, depth + 1, span))?;
        node.entries().iter().try_for_each(|entry| {
            self.add(&entry.key, depth + 1, span)?;
            self.count(&entry.node, depth + 1, span)
        })
    }
}

impl Size {
    fn add(&mut self, text: &str, depth: usize, span: Span) -> Fatal<()> {
        if depth > MAX_DEPTH {
            return Err(too_deep(span).into());
        }
        self.grow(Size { values: 1, bytes: text.len() }, span)
    }

    fn grow(&mut self, by: Size, span: Span) -> Fatal<()> {
        self.values += by.values;
        self.bytes += by.bytes;
        let excess = if self.values > MAX_VALUES {
            format!("has more than {MAX_VALUES} values")
        } else if self.bytes > MAX_POLICY_BYTES {
            format!("is larger than {} MiB", MAX_POLICY_BYTES >> 20)
        } else {
            return Ok(());
        };
        Err(Problem::error("limit", span, format!("with its aliases written out, the policy {excess}")).into())
    }

    /// Refuses a text that would pass a limit, by adding up the sizes of its aliases without writing them out.
    pub(super) fn foresee<'a>(
        mut self,
        events: impl Iterator<Item = (Event<'a>, granit_parser::Span)>,
        source: SourceId,
    ) -> Fatal<()> {
        let (mut open, mut anchors) = (Vec::new(), HashMap::new());
        for (event, at) in events {
            let (span, here) = (Span::new(source, at.byte_range().unwrap_or_default()), (event.anchor_id(), self));
            let ended = match &event {
                Event::Alias { anchor_id, .. } => {
                    self.grow(anchors.get(anchor_id).copied().unwrap_or_default(), span).map(|()| None)?
                }
                Event::Scalar { value, .. } => self.add(value, open.len(), span).map(|()| Some(here))?,
                Event::SequenceStart { .. } | Event::MappingStart { .. } => {
                    self.add("", open.len(), span)?;
                    open.push(here);
                    None
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => open.pop(),
                _ => None,
            };
            if let Some((Some(anchor), before)) = ended {
                anchors.insert(anchor, Size { values: self.values - before.values, bytes: self.bytes - before.bytes });
            }
        }
        Ok(())
    }
}
