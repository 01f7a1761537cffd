//! An exception as a person writes it, as an agent holds it, and the event of its use.

use gatec_gate::event::{Body, CallSummary};
use gatec_gate::rule::{Mode, Verdict};
use gatec_gate::verdict::Cause;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::selector::Selector;

pub const KIND: &str = "CommitmentException";

/// A hook reads every exception that selects it on every call, so they stay small.
const MAX_NAMES: usize = 32;
const MAX_NAME_BYTES: usize = 330;
const MAX_REASON_BYTES: usize = 1000;

/// The commitments that are excused, for which pods, until when and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "crd", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Terms {
    /// The ids of the commitments to excuse.
    pub commitments: Vec<String>,
    /// Excuse them only in these sets, each as `cluster/NAME` or `namespace/NAMESPACE/NAME`. In every set within reach, if absent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sets: Vec<String>,
    /// The pods that are excused. Every pod, if absent.
    #[serde(default, skip_serializing_if = "Selector::is_empty")]
    pub pod_selector: Selector,
    /// In the controller's namespace only: the namespaces whose pods are excused. Every namespace, if absent.
    #[serde(default, skip_serializing_if = "Selector::is_empty")]
    pub namespace_selector: Selector,
    /// When it ends, in RFC 3339. Each pod checks this for itself.
    #[cfg_attr(feature = "crd", schemars(with = "String", extend("format" = "date-time")))]
    pub expires: Timestamp,
    /// Why. It is in the event of each use.
    pub reason: String,
}

impl Terms {
    pub fn read(spec: &Map<String, Value>) -> Result<Terms, String> {
        let terms = Terms::deserialize(spec).map_err(|error| format!("spec: {error}"))?;
        terms.check().map(|()| terms)
    }

    pub fn check(&self) -> Result<(), String> {
        if self.commitments.is_empty() {
            return Err("spec.commitments: name at least one commitment".into());
        }
        for (key, names) in [("commitments", &self.commitments), ("sets", &self.sets)] {
            if names.len() > MAX_NAMES || names.iter().any(|name| !(1..=MAX_NAME_BYTES).contains(&name.len())) {
                return Err(format!("spec.{key}: it takes up to {MAX_NAMES} names of 1 to {MAX_NAME_BYTES} bytes"));
            }
        }
        let is_set = |name: &&String| match Vec::from_iter(name.split('/'))[..] {
            ["cluster", set] | ["namespace", _, set] => !set.is_empty(),
            _ => false,
        };
        if let Some(name) = self.sets.iter().find(|name| !is_set(name)) {
            return Err(format!("spec.sets: `{name}` is neither cluster/NAME nor namespace/NAMESPACE/NAME"));
        }
        if self.reason.trim().is_empty() || self.reason.len() > MAX_REASON_BYTES {
            return Err(format!("spec.reason: say why, in up to {MAX_REASON_BYTES} bytes"));
        }
        self.pod_selector.check().map_err(|error| format!("spec.podSelector: {error}"))?;
        self.namespace_selector.check().map_err(|error| format!("spec.namespaceSelector: {error}"))
    }

    /// What agents get. `tenant` is the exception's namespace, unless that is the controller's.
    pub fn grant(&self, name: String, tenant: Option<&str>) -> Result<Exception, String> {
        let reach = match tenant {
            Some(namespace) => vec![format!("namespace/{namespace}/")],
            None => vec!["cluster/".into(), "namespace/".into()],
        };
        let only_own = "outside the controller's namespace, an exception reaches only its own namespace";
        if tenant.is_some() && !self.namespace_selector.is_empty() {
            return Err(format!("spec.namespaceSelector: {only_own}"));
        }
        if let Some(set) = self.sets.iter().find(|set| !reach.iter().any(|start| set.starts_with(start))) {
            return Err(format!("spec.sets: `{set}` is out of reach: {only_own}"));
        }
        let layers = if self.sets.is_empty() { reach } else { self.sets.clone() };
        let (commitments, reason) = (self.commitments.clone(), self.reason.clone());
        Ok(Exception { name, commitments, layers, expires: self.expires, reason })
    }
}

/// A key that narrows an exception needs an [`Extension`](crate::feed::Extension), or older agents would skip it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

/// Agents and controllers of any version must agree on this, so it takes no field that is added later.
pub(crate) fn digest<'a>(exceptions: impl Iterator<Item = &'a Exception>) -> String {
    let terms = Vec::from_iter(exceptions.map(|it| (&it.name, &it.commitments, &it.layers, it.expires, &it.reason)));
    blake3::hash(&serde_json::to_vec(&terms).expect("it is plain data")).to_hex()[..32].to_owned()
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
    use serde_json::json;

    use super::*;

    fn grant(keys: Value, tenant: Option<&str>) -> Result<Exception, String> {
        let mut spec = json!({"commitments": ["a"], "expires": "2030-01-01T00:00:00Z", "reason": "r"});
        spec.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        Terms::read(spec.as_object().unwrap())?.grant("e".into(), tenant)
    }

    #[test]
    fn only_the_controllers_namespace_reaches_beyond_itself() {
        let layers = ["cluster/base", "namespace/shop/own", "namespace/bank/own"];
        let covered = |keys, tenant| layers.map(|layer| grant(Value::clone(keys), tenant).unwrap().covers(layer));
        let (all, one) = (json!({}), json!({"sets": ["cluster/base"]}));
        assert_eq!(covered(&all, Some("shop")), [false, true, false]);
        assert_eq!(covered(&all, None), [true, true, true]);
        assert_eq!(covered(&one, None), [true, false, false]);
    }

    #[test]
    fn what_cannot_mean_what_it_says_is_refused_by_name() {
        for (keys, cause) in [
            (json!({"podSelecter": {}}), "unknown field `podSelecter`"),
            (json!({"podSelector": {"matchLabels": {"a": "*"}}}), "`*` is not a label's value"),
            (json!({"namespaceSelector": {"matchLabels": {"a": "b"}}}), "only its own namespace"),
            (json!({"sets": ["cluster/base"]}), "out of reach"),
            (json!({"sets": ["namespace/shop/"]}), "is neither"),
            (json!({"commitments": []}), "at least one"),
            (json!({"reason": " "}), "say why"),
        ] {
            let error = grant(keys, Some("shop")).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn a_report_shows_an_edit_that_keeps_the_name() {
        let (held, mut report) = ([grant(json!({}), None).unwrap()], crate::agents::Report::default());
        report.set_exceptions(&held);
        assert!(report.holds(held.iter()) && !report.holds([].iter()));
        for edit in
            [json!({"expires": "2029-01-01T00:00:00Z"}), json!({"commitments": ["b"]}), json!({"sets": ["cluster/a"]})]
        {
            assert!(!report.holds([grant(edit, None).unwrap()].iter()));
        }
    }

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
