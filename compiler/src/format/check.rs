//! Checks a loose tree against the schema, and leaves it in the one form that later stages trust: what does not fit
//! is reported and removed, a lone value becomes a list, and each scalar reads as its type.

use gatec_gate::program::{Role, Slot, UnknownRole};

use super::shape::{Map, SHAPES, Scalar, Shape, ShapeId};
use crate::diagnostic::words::{closest, quote, suggest};
use crate::diagnostic::{Problem, Report};
use crate::source::Span;
use crate::yaml::{Entry, Node, Value, for_stray_text};

const QUOTE_IT: &str = "YAML reads text that holds `: ` as a map; put it in single quotes";

/// Words that other tools use for one of our keys or values.
const SYNONYMS: [(&str, &str); 17] = [
    ("rules", "commitments"),
    ("name", "id"),
    ("description", "statement"),
    ("message", "statement"),
    ("reason", "statement"),
    ("action", "severity"),
    ("except", "unless"),
    ("exclude", "unless"),
    ("if", "when"),
    ("tests", "examples"),
    ("regex", "commands"),
    ("files", "paths"),
    ("domains", "hosts"),
    ("deny", "block"),
    ("error", "block"),
    ("bash", "shell"),
    ("network", "net"),
];

/// Whether anything of the file is left to compile.
pub(super) fn check(file: &mut Node, report: &mut Report) -> bool {
    if let Some(entry) = file.entry("apiVersion").filter(|_| file.get("kind").is_some()) {
        let problem =
            Problem::error("wrong-type", entry.key_span, "this is a Kubernetes manifest, not a commitment file");
        report.add(
            problem
                .hint("`gatec diff /dev/null FILE` checks its sets; a commitment file has the keys of a set's `spec`"),
        );
        return false;
    }
    let owner = Owner { key: "the file", span: file.span };
    Checker { report }.node(file, 0, owner)
}

/// The key whose value is being checked.
#[derive(Clone, Copy)]
struct Owner<'a> {
    key: &'a str,
    span: Span,
}

struct Checker<'a> {
    report: &'a mut Report,
}

impl Checker<'_> {
    /// Whether to keep `node`.
    fn node(&mut self, node: &mut Node, shape: ShapeId, owner: Owner) -> bool {
        let (shape, errors) = (&SHAPES[shape], self.report.errors());
        let keep = self.value(node, shape, owner).unwrap_or_else(|problem| {
            self.report.add(*problem);
            false
        });
        node.flawed |= self.report.errors() > errors;
        keep
    }

    fn value(&mut self, node: &mut Node, shape: &Shape, owner: Owner) -> Result<bool, Box<Problem>> {
        if shape.takes_anything {
            return Ok(true);
        }
        let is_nothing = matches!(node.value, Value::Nothing);
        if (is_nothing && node.flawed) || (node.is_null() && shape.takes_null) {
            return Ok(false);
        }
        if node.is_null() {
            let (span, hint) = match is_nothing {
                true => (owner.span, "give it one, or remove it"),
                false => (node.span, "put `~` or `null` in quotes to mean that text"),
            };
            let message = format!("a value is missing in {}", quote(owner.key));
            return Err(Problem::error("no-value", span, message).hint(hint).into());
        }
        if let Some(item_shape) = shape.items {
            let mut items = Vec::new();
            flatten(Node { value: std::mem::replace(&mut node.value, Value::Nothing), ..*node }, &mut items);
            items.retain_mut(|item| self.node(item, item_shape, owner));
            node.value = Value::List(items);
            return Ok(true);
        }
        match (&mut node.value, &shape.scalar, &shape.map) {
            (Value::Scalar { text, .. }, Some(scalar), _) => node.value = read_scalar(text, scalar, node.span, owner)?,
            (Value::Map(entries), _, Some(map)) => return self.map(entries, map, node.span).map(|()| true),
            _ => return Err(misfit(node, shape, owner).into()),
        }
        Ok(true)
    }

    fn map(&mut self, entries: &mut Vec<Entry>, map: &Map, span: Span) -> Result<(), Box<Problem>> {
        if let Some(entry) = entries.first().filter(|entry| is_command_split_at_colon(entry, map)) {
            return Err(Problem::error("wrong-type", entry.key_span, "expected text, found a map")
                .hint(QUOTE_IT)
                .into());
        }
        if let Map::Record { fields, required, .. } = map {
            let is_given = |key: &str| {
                entries.iter().any(|entry| &*entry.key == key)
                    || entries.iter().any(|entry| meant_key(&entry.key, fields) == Some(key))
            };
            for key in required.iter().filter(|key| !is_given(key)) {
                let span = entries.first().map_or(span, |entry| entry.key_span);
                let problem = Problem::error("missing-key", span, format!("`{key}` is missing"));
                self.report.add(problem.hint(format!("`{}` are required here", required.join("` and `"))));
            }
        }
        entries.retain_mut(|Entry { key, key_span, node }| {
            let shape = match map {
                Map::Of(shape) => *shape,
                Map::Record { is_extensible: true, .. } if key.starts_with("x-") || &**key == "$schema" => {
                    return false;
                }
                Map::Record { fields, .. } => match fields.iter().find(|(name, _)| **name == **key) {
                    Some((_, shape)) => *shape,
                    None => {
                        self.report.add(unknown_key(key, *key_span, fields));
                        return false;
                    }
                },
            };
            self.node(node, shape, Owner { key, span: *key_span })
        });
        Ok(())
    }
}

/// A list inside a list is spliced in, which is how an alias adds to one.
fn flatten(node: Node, items: &mut Vec<Node>) {
    match node.value {
        Value::List(inner) => inner.into_iter().for_each(|item| flatten(item, items)),
        _ => items.push(node),
    }
}

fn is_command_split_at_colon(entry: &Entry, map: &Map) -> bool {
    let is_example = matches!(map, Map::Record { fields, .. } if fields.iter().any(|(name, _)| name == "command"));
    is_example && entry.key.contains(' ')
}

fn read_scalar(text: &str, scalar: &Scalar, span: Span, owner: Owner) -> Result<Value, Box<Problem>> {
    let typed = |text: &str, plain| Ok(Value::Scalar { text: text.into(), plain });
    let invalid =
        || Problem::error("invalid-value", span, format!("{} is not a value of {}", quote(text), quote(owner.key)));
    let problem = match scalar {
        Scalar::Text { may_be_empty: false } if text.is_empty() => {
            Problem::error("empty", span, format!("an empty text in {}", quote(owner.key)))
                .hint("fill it in, or remove it")
        }
        Scalar::Text { .. } => return typed(text, false),
        Scalar::OneOf(names) => match names.iter().find(|name| name.eq_ignore_ascii_case(text.trim())) {
            Some(name) => return typed(name, false),
            None => {
                let names = Vec::from_iter(names.iter().map(String::as_str));
                invalid().maybe_hint(suggest(synonym(text, &names).unwrap_or(text), names))
            }
        },
        Scalar::Boolean => match text.trim().to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => return typed("true", true),
            "false" | "no" | "off" => return typed("false", true),
            _ => invalid().hint("write `true` or `false`"),
        },
        Scalar::Integer(range) => match text.trim().trim_end_matches(".0").parse() {
            Ok(number) if range.contains(&number) => return typed(&number.to_string(), true),
            _ if range.start() == range.end() => invalid().hint(format!("this gatec knows only {}", range.start())),
            _ => invalid().hint(format!("write a whole number from {} to {}", range.start(), range.end())),
        },
        Scalar::Role => match text.parse::<Slot>() {
            Ok(_) => return typed(text, false),
            Err(UnknownRole(name)) => Problem::error("unknown-role", span, format!("{} is not a role", quote(&name)))
                .hint(
                    suggest(&name, Role::names())
                        .unwrap_or("common roles are `text`, `read`, `write`, `host` and `command`".into()),
                ),
        },
    };
    Err(problem.into())
}

fn misfit(node: &Node, shape: &Shape, owner: Owner) -> Problem {
    let found = match node.value {
        Value::List(_) => "a list",
        Value::Map(_) => "a map",
        _ => "text",
    };
    let (expected, hint) = match (&shape.scalar, &shape.map, node.entries().first()) {
        _ if let Some(hint) = for_stray_text(node.text()) => ("a map", hint.into()),
        (None, Some(Map::Record { is_extensible: true, .. }), _) if found == "a list" => {
            ("a map", "put `commitments:` on a line above the list".into())
        }
        (None, Some(Map::Record { fields, .. }), _) => {
            let keys = Vec::from_iter(fields.iter().map(|(name, _)| name.as_str()));
            let all = if owner.key == "match" && found == "a list" { "; for several matchers, use `all`" } else { "" };
            ("a map", format!("its keys are `{}`{all}", keys.join("`, `")))
        }
        (None, ..) => ("a map", "write `name: value` on each line below it".into()),
        (_, _, Some(entry)) if !entry.key.contains(' ') => {
            let dotted = quote(&format!("{}.{}", owner.key, entry.key));
            ("one value", format!("put the text in quotes, or name a nested value with a dot, as in {dotted}"))
        }
        (_, _, Some(_)) => ("text", QUOTE_IT.into()),
        _ => ("one value", "keep one, or put text that starts with a bracket in quotes".into()),
    };
    let message = format!("expected {expected} in {}, found {found}", quote(owner.key));
    Problem::error("wrong-type", node.entries().first().map_or(node.span, |entry| entry.key_span), message).hint(hint)
}

fn synonym<'a>(word: &str, names: &[&str]) -> Option<&'a str> {
    SYNONYMS.iter().find(|(theirs, ours)| *theirs == word && names.contains(ours)).map(|(_, ours)| *ours)
}

fn meant_key<'a>(key: &str, fields: &'a [(String, ShapeId)]) -> Option<&'a str> {
    let names = Vec::from_iter(fields.iter().map(|(name, _)| name.as_str()));
    synonym(key, &names).or_else(|| closest(key, names))
}

fn fields_of(shape: ShapeId) -> &'static [(String, ShapeId)] {
    if let Some(Map::Record { fields, .. }) = &SHAPES[shape].map { fields } else { &[] }
}

fn unknown_key(key: &str, span: Span, fields: &[(String, ShapeId)]) -> Problem {
    let has = |fields: &[(String, ShapeId)], key: &str| fields.iter().any(|(name, _)| name == key);
    let below = fields.iter().find(|(_, shape)| has(fields_of(*shape), key));
    let commitment = fields_of(0).iter().find(|(name, _)| name == "commitments").map(|(_, shape)| fields_of(*shape));
    let hint = match below {
        _ if let Some(hint) = for_stray_text(key) => Some(hint.into()),
        Some((parent, _)) => Some(format!("`{key}` belongs under `{parent}`")),
        None if commitment.is_some_and(|commitment| has(commitment, key)) => {
            Some(format!("`{key}` belongs to a commitment; indent it as far as that commitment's `id`"))
        }
        None => suggest(meant_key(key, fields).unwrap_or(key), fields.iter().map(|(name, _)| name.as_str())),
    };
    Problem::error("unknown-key", span, format!("unknown key {}", quote(key))).maybe_hint(hint)
}
