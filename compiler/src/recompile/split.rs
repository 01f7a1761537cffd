//! Finds the items of a file's `commitments` by their indentation alone. It is a guess until the parser agrees.

use std::ops::Range;

use memchr::{memchr, memchr2_iter};

use crate::yaml::{Node, Value};

const KEY: &str = "commitments";

pub(super) struct Split {
    /// Where the key is.
    key: usize,
    /// The spaces before each item's dash.
    pub indent: usize,
    /// Where each item's first line starts, and where the last item ends.
    pub bounds: Vec<u32>,
}

/// Each line's start, its indentation, and the rest of it, unless that is blank or a comment.
fn lines(text: &[u8]) -> impl Iterator<Item = (usize, usize, &[u8])> {
    let mut next = 0;
    let all = std::iter::from_fn(move || {
        let (start, rest) = (next, text.get(next..).filter(|rest| !rest.is_empty())?);
        let line = &rest[..memchr(b'\n', rest).unwrap_or(rest.len())];
        next += line.len() + 1;
        let indent = line.iter().take_while(|byte| **byte == b' ').count();
        Some((start, indent, &line[indent..]))
    });
    all.filter(|(_, _, rest)| !is_blank(rest))
}

fn is_blank(text: &[u8]) -> bool {
    text.trim_ascii_start().first().is_none_or(|byte| *byte == b'#')
}

fn is_item(rest: &[u8]) -> bool {
    matches!(rest, [b'-'] | [b'-', b' ' | b'\t' | b'\r', ..])
}

impl Split {
    pub fn of(text: &str) -> Option<Split> {
        let (bytes, mut lines) = (text.as_bytes(), lines(text.as_bytes()));
        let is_key =
            |rest: &[u8]| rest.strip_prefix(KEY.as_bytes()).and_then(|it| it.strip_prefix(b":")).is_some_and(is_blank);
        let (key, ..) = lines.find(|(_, indent, rest)| *indent == 0 && is_key(rest))?;
        let (first, indent, _) = lines.next().filter(|(_, _, rest)| is_item(rest))?;
        let (mut bounds, mut end) = (vec![first as u32], text.len());
        for (start, own, rest) in lines.filter(|(_, own, _)| *own <= indent) {
            if own < indent || !is_item(rest) {
                end = start;
                break;
            }
            bounds.push(start as u32);
        }
        bounds.push(end as u32);
        // To YAML a lone carriage return ends a line too, and a NUL may end the text.
        let has_plain_lines = memchr2_iter(b'\r', 0, &bytes[..end]).all(|at| bytes[at..].starts_with(b"\r\n"));
        has_plain_lines.then_some(Split { key, indent, bounds })
    }

    pub fn list(&self) -> Range<usize> {
        self.bounds[0] as usize..self.bounds[self.bounds.len() - 1] as usize
    }

    /// The list in `document`, if the parser found `count` items in it, and ended it at `end` of `text`.
    ///
    /// Each of its items then begins at one of our dashes. Had one of ours been inside a quoted text, they would be fewer.
    pub fn confirm<'a>(
        &self,
        document: &'a mut Node,
        text: &str,
        count: usize,
        end: usize,
    ) -> Option<&'a mut Vec<Node>> {
        let Value::Map(entries) = &mut document.value else { return None };
        let keys = entries.iter().map(|entry| entry.key_span.range().start);
        if keys.filter(|start| *start > self.key).min().unwrap_or(text.len()) != end {
            return None;
        }
        let list = entries.iter_mut().find(|entry| &*entry.key == KEY && entry.key_span.range().start == self.key)?;
        let Value::List(items) = &mut list.node.value else { return None };
        (items.len() == count && items.iter().all(|item| matches!(item.value, Value::Map(_)))).then_some(items)
    }
}
