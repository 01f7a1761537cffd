//! What both ends of the wire share. All of it is a released format: add to it, and change nothing.

pub mod agents;
pub mod audit;
#[cfg(feature = "crd")]
pub mod crd;
pub mod decisions;
pub mod diff;
pub mod events;
pub mod exception;
pub mod feed;
mod filter;
pub mod gist;
pub mod inject;
pub mod manifest;
pub mod packed;
pub mod rollout;
pub mod selector;
pub mod sets;
pub mod signing;
pub mod stats;
pub mod time;

use gatec_gate::bundle::Bundle;
use gatec_gate::rule::{Rule, RuleId};

/// The audience of the service-account token with which a pod proves who it is.
pub const AUDIENCE: &str = "gatec";

/// The body of every answer whose status is not a success.
#[derive(Debug, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct Problem {
    pub error: String,
}

/// Stands for a timestamp in a schema.
#[derive(schemars::JsonSchema)]
#[schemars(inline, description = "RFC 3339", extend("format" = "date-time"))]
pub struct Time(pub String);

/// A token without what editors and shells put around it.
pub fn bare_token(text: &str) -> &str {
    text.trim_start_matches('\u{feff}').trim()
}

/// The commitment with this id. A bundle holds them in order of id.
pub fn commitment<'a>(bundle: &'a Bundle, id: &str) -> Option<&'a Rule> {
    let rule = |number: &u32| bundle.rule(RuleId(*number)).ok();
    let numbers = Vec::from_iter(0..bundle.rule_count());
    let at = numbers.binary_search_by_key(&Some(id), |number| rule(number).map(|rule| rule.id.as_str())).ok()?;
    rule(&numbers[at])
}
