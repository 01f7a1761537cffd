//! What the readers of a model's reply share.

use serde_json::{Map, Value, json};

/// The schema of an object with just these fields, as strict servers require it.
pub(crate) fn object_schema<'a>(fields: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    let fields: Map<_, _> = fields.into_iter().map(|(name, schema)| (name.to_owned(), schema)).collect();
    let required: Vec<_> = fields.keys().collect();
    json!({"type": "object", "required": required, "properties": fields, "additionalProperties": false})
}

/// Without a leading thought, and without a Markdown fence around the whole.
pub(crate) fn unwrapped(reply: &str) -> &str {
    let reply = reply.trim_start_matches('\u{FEFF}').trim();
    let thought = reply.strip_prefix("<think>").and_then(|rest| rest.split_once("</think>"));
    let reply = thought.map_or(reply, |(_, rest)| rest.trim());
    let fenced = reply.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    fenced.map_or(reply, |inner| inner.strip_prefix("json").unwrap_or(inner).trim())
}

/// What is left of a text however it is quoted or spaced.
pub(crate) fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}
