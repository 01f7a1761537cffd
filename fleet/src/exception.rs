//! An exception as an agent holds it, and the event of its use.

use gatec_gate::event::{Body, CallSummary};
use gatec_gate::rule::{Mode, Verdict};
use gatec_gate::verdict::Cause;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A key that is not known might narrow the exception, so one with such a key is not read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    /// `NAMESPACE/NAME`.
    pub name: String,
    pub commitments: Vec<String>,
    /// The layers whose commitments it excuses, each by its name, or by a start of names that ends in `/`.
    pub layers: Vec<String>,
    pub expires: Timestamp,
    pub reason: String,
}

impl Exception {
    pub fn excuses(&self, layer: &str, commitment: &str, now: Timestamp) -> bool {
        now < self.expires && self.covers(layer) && self.commitments.iter().any(|id| id == commitment)
    }

    pub fn covers(&self, layer: &str) -> bool {
        let set = crate::feed::set_of(layer);
        self.layers.iter().any(|name| if name.ends_with('/') { set.starts_with(name) } else { set == name })
    }
}

/// An exception excused a call from a commitment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Excused {
    pub exception: String,
    pub reason: String,
    pub expires: Timestamp,
    pub commitment_id: String,
    pub statement: String,
    /// What the commitment asked for.
    pub excused: Verdict,
    pub mode: Mode,
    /// `judge-unavailable` for a semantic commitment, about which no judge was asked.
    pub cause: Cause,
    pub action: CallSummary,
}

impl Body for Excused {
    const TYPE: &'static str = "exception";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_excuses_only_its_commitments_in_its_layers_before_its_expiry() {
        let (before, expires) = (Timestamp::UNIX_EPOCH, Timestamp::from_second(1).unwrap());
        let layers = vec!["namespace/shop/".into(), "cluster/base".into()];
        let exception =
            Exception { name: "e".into(), commitments: vec!["a".into()], layers, expires, reason: "r".into() };
        for layer in ["namespace/shop/any", "cluster/base", "cluster/base@candidate"] {
            assert!(exception.excuses(layer, "a", before), "{layer}");
            assert!(!exception.excuses(layer, "ab", before) && !exception.excuses(layer, "a", expires), "{layer}");
        }
        for layer in ["namespace/shop2/any", "cluster/baseline", "file/base"] {
            assert!(!exception.excuses(layer, "a", before), "{layer}");
        }
    }
}
