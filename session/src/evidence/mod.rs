//! The evidence gate: an agent states a claim and its basis, and is held to the calls that it has really made.

mod citation;
mod commands;
mod failure;
mod index;
mod ladder;
mod ledger;
mod record;
#[cfg(test)]
mod tests;
mod words;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::index::Index;
pub use self::ladder::{Surroundings, weigh};
pub use self::ledger::{Entry, Ledger, State};
pub use self::record::{Cited, Deed, Outcome};

pub const PROMPT: &str = "\
Before you state a key conclusion (tests pass, a bug is fixed, a file says something, a figure), call evidence_gate \
with the claim, its basis and the evidence: the command that you ran, the path that you read, or words from the output. \
It is checked against the calls that you have made. If the verdict is `unverified`, do not state the claim as fact: \
verify it and call again, or tell the user that it is unverified.";

const BASES: [&str; 7] =
    ["tested", "measured", "read_directly", "prior_verified", "documented", "community_practice", "assumption"];

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Claim {
    /// The conclusion, in a sentence.
    pub claim: String,
    /// First-hand: tested, measured, read_directly, prior_verified. Cited: documented, community_practice.
    #[schemars(extend("enum" = BASES))]
    pub basis: String,
    /// The command that was run, the path that was read, or words from the output.
    #[serde(default)]
    pub evidence: Option<String>,
    /// The URL or document that a cited claim comes from.
    #[serde(default)]
    pub source: Option<String>,
    /// How you would verify it.
    #[serde(default)]
    pub next_verification: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Verified,
    Referenced,
    Unverified,
    Invalid,
    Off,
}

/// How the evidence fared against the record of calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    Skip,
    Miss,
    Weak,
    Hit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub verdict: Verdict,
    pub check: Check,
    pub reason: String,
    /// The call that supports the claim, or that speaks against it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<Cited>,
    /// A file that the claim rests on has changed since.
    #[serde(default)]
    pub stale: bool,
}

impl Finding {
    pub fn new(verdict: Verdict, check: Check, reason: impl Into<String>) -> Finding {
        Finding { verdict, check, reason: reason.into(), call: None, stale: false }
    }
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Verified => "verified",
            Verdict::Referenced => "referenced",
            Verdict::Unverified => "unverified",
            Verdict::Invalid => "invalid",
            Verdict::Off => "off",
        }
    }
}
