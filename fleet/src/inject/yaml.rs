//! YAML as kubectl reads it, which is version 1.1: `0644` is octal, and `no` is false.

use serde_json::Value;
use serde_saphyr::Error;
use serde_saphyr::budget::BudgetBreach;

use super::{MAX_MANIFEST_BYTES, Refusal};

const MAX_DEPTH: usize = 100;
/// In anchors, with the aliases inside them written out. It stops an alias bomb while that is small.
const MAX_ANCHORED_EVENTS: usize = 100_000;

/// Every document that is not empty. JSON values may also follow one another.
pub(super) fn read(text: &str) -> Result<Vec<Value>, Refusal> {
    let text = text.trim_start_matches('\u{FEFF}');
    if text.trim_start().starts_with('{')
        && let Ok(values) = serde_json::Deserializer::from_str(text).into_iter().collect()
    {
        return Ok(values);
    }
    let budget = serde_saphyr::budget! {
        max_documents: 100_000, max_nodes: MAX_MANIFEST_BYTES / 4, max_events: MAX_MANIFEST_BYTES / 2,
        max_depth: MAX_DEPTH, max_recorded_anchor_events: MAX_ANCHORED_EVENTS, enforce_alias_anchor_ratio: false,
    };
    // A snippet could quote a Secret.
    let options = serde_saphyr::options! { legacy_octal_numbers: true, with_snippet: false, budget: budget };
    let documents: Result<Vec<Value>, _> = serde_saphyr::from_str_multiple_with_options(text, options);
    let documents = documents.map_err(|error| Refusal(describe(&error)))?;
    Ok(documents.into_iter().filter(|document| !document.is_null()).collect())
}

fn describe(error: &Error) -> String {
    match error {
        Error::AliasError { error, .. } if matches!(**error, Error::Budget { .. } | Error::AliasError { .. }) => {
            describe(error)
        }
        Error::Budget { breach: BudgetBreach::Depth { .. }, location } => {
            format!("line {}: values nest more than {MAX_DEPTH} deep", location.line())
        }
        Error::Budget { location, .. } | Error::AliasReplayLimitExceeded { location, .. } => {
            format!("line {}: with its aliases written out, the manifest has too many values", location.line())
        }
        _ => format!("not valid YAML: {error}"),
    }
}

pub(super) fn write(document: &Value) -> Result<String, Refusal> {
    let options = serde_saphyr::ser_options! { quote_all: true };
    serde_saphyr::to_string_with_options(document, options).map_err(|error| Refusal(error.to_string()))
}
