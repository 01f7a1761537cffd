//! What is known of a value.

use bumpalo::Bump;

use crate::text::{self, ANY, Piece, Unknown};

pub(super) const NUMBER: Value = Value::Number(Unknown::Number.marker());

/// The most alternatives that a value has, and the most items that a list grows to.
pub(super) const MOST_ITEMS: usize = 128;

pub(super) type Entry<'a> = (&'a str, Value<'a>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Value<'a> {
    Unknown,
    Text(&'a str),
    Number(&'a str),
    /// A `pathlib.Path` or the like, which has methods that touch its file.
    Path(&'a str),
    List(&'a [Value<'a>]),
    Map(&'a [Entry<'a>]),
    /// Any of these, none of which is itself a choice.
    OneOf(&'a [Value<'a>]),
    /// Something that the code does not define, by its full name: `os.path.join`.
    Library(&'a str),
    /// An index into the functions that the code defines.
    Function(usize),
}

impl<'a> Value<'a> {
    pub(super) fn one_of(arena: &'a Bump, values: impl IntoIterator<Item = Value<'a>>) -> Value<'a> {
        let mut distinct = bumpalo::collections::Vec::new_in(arena);
        for value in values.into_iter().flat_map(Value::choices).take(8 * MOST_ITEMS) {
            if distinct.len() < MOST_ITEMS && !distinct.iter().any(|seen| value.is_same(seen)) {
                distinct.push(value);
            }
        }
        match distinct[..] {
            [] => Value::Unknown,
            [only] => only,
            _ => Value::OneOf(distinct.into_bump_slice()),
        }
    }

    /// Equality that never descends: lists share their items, so one may be far larger than the code that built it.
    fn is_same(&self, other: &Value<'a>) -> bool {
        match (*self, *other) {
            (Value::List(left), Value::List(right)) => std::ptr::eq(left, right),
            (Value::Map(left), Value::Map(right)) => std::ptr::eq(left, right),
            (Value::Text(left), Value::Text(right)) if left.len() > 256 => std::ptr::eq(left, right),
            _ => self == other,
        }
    }

    pub(super) fn choices(self) -> impl Iterator<Item = Value<'a>> + Clone {
        let (several, single) = if let Value::OneOf(all) = self { (all, None) } else { (&[][..], Some(self)) };
        several.iter().copied().chain(single)
    }

    /// As part of a string.
    pub(super) fn text(self) -> &'a str {
        match self {
            Value::Text(text) | Value::Number(text) | Value::Path(text) => text,
            _ => ANY,
        }
    }

    /// As a path, a command or a URL, if anything of it is known.
    pub(super) fn telling(self) -> Option<&'a str> {
        let (Value::Text(text) | Value::Path(text)) = self else { return None };
        let tells = |piece| matches!(piece, Piece::Known(known) if known.contains(|c| !" /._-".contains(c)));
        (!text.is_empty() && (text::is_known(text) || text::pieces(text).any(tells))).then_some(text)
    }

    pub(super) fn is_textual(self) -> bool {
        self.choices().any(|choice| matches!(choice, Value::Text(_) | Value::Path(_)))
    }

    /// Whether it could be part of a path or a command.
    pub(super) fn is_informative(self) -> bool {
        self.choices()
            .any(|choice| !matches!(choice, Value::Unknown | Value::Number(_) | Value::List([]) | Value::Map([])))
    }

    pub(super) fn items(self) -> &'a [Value<'a>] {
        if let Value::List(items) = self { items } else { &[Value::Unknown] }
    }

    pub(super) fn field(self, key: &str) -> Option<Value<'a>> {
        let Value::Map(entries) = self else { return None };
        entries.iter().take(MOST_ITEMS).find(|(name, _)| *name == key).map(|(_, value)| *value)
    }
}
