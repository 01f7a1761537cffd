//! Kubernetes label selectors, read strictly.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub type Labels = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "crd", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(feature = "crd", schemars(transform = crate::crd::keep_unknown_keys))]
pub struct Selector {
    /// Labels that must all be present, with these values.
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    match_labels: Labels,
    /// Requirements that must all hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    match_expressions: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "crd", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "crd", schemars(transform = crate::crd::keep_unknown_keys))]
struct Requirement {
    key: String,
    operator: Operator,
    /// Required for In and NotIn, and refused for the others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "crd", derive(schemars::JsonSchema))]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Selector {
    pub fn of(match_labels: Labels) -> Selector {
        Selector { match_labels, match_expressions: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(|requirement| requirement.holds(labels))
    }

    /// Whether `other` selects all that this does. Requirements on different labels have no bearing on each other.
    pub(crate) fn is_within(&self, other: &Selector) -> bool {
        let named = || self.labels().chain(other.labels());
        // No label has the value `*`, so that stands for every value that neither names.
        let candidates = |key: &str| {
            let values = named().filter(|(own, _)| *own == key).flat_map(|(_, values)| values.iter().cloned());
            let present = values.chain(["*".into()]).map(|value| Labels::from([(key.to_owned(), value)]));
            Vec::from_iter(present.chain([Labels::new()]))
        };
        let is_narrower = |key| candidates(key).iter().all(|it| !self.allows(key, it) || other.allows(key, it));
        let is_impossible = |key| !candidates(key).iter().any(|it| self.allows(key, it));
        named().all(|(key, _)| is_narrower(key)) || named().any(|(key, _)| is_impossible(key))
    }

    fn allows(&self, key: &str, labels: &Labels) -> bool {
        self.match_labels.get(key).is_none_or(|value| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(|requirement| requirement.key != key || requirement.holds(labels))
    }

    /// The labels that it looks at, with the values that it names.
    pub(crate) fn labels(&self) -> impl Iterator<Item = (&str, &[String])> {
        let exact = self.match_labels.iter().map(|(key, value)| (key.as_str(), std::slice::from_ref(value)));
        exact
            .chain(self.match_expressions.iter().map(|requirement| (requirement.key.as_str(), &requirement.values[..])))
    }

    /// Refuses what no label could satisfy, such as a wildcard: the set would look ready and reach nobody.
    pub(crate) fn check(&self) -> Result<(), String> {
        for Requirement { key, operator, values } in &self.match_expressions {
            match (matches!(operator, Operator::In | Operator::NotIn), values.is_empty()) {
                (true, true) => return Err(format!("`{operator:?}` on `{key}` needs `values`")),
                (false, false) => return Err(format!("`{operator:?}` on `{key}` takes no `values`")),
                _ => check_label(key, values)?,
            }
        }
        self.match_labels.iter().try_for_each(|(key, value)| check_label(key, std::slice::from_ref(value)))
    }
}

impl Requirement {
    fn holds(&self, labels: &Labels) -> bool {
        let value = labels.get(&self.key);
        let listed = value.is_some_and(|value| self.values.contains(value));
        match self.operator {
            Operator::In => listed,
            Operator::NotIn => !listed,
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
        }
    }
}

fn check_label(key: &str, values: &[String]) -> Result<(), String> {
    let plain = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if !key.splitn(2, '/').all(|part| !part.is_empty() && plain(part)) {
        return Err(format!("`{key}` is not a label's name"));
    }
    match values.iter().find(|value| !plain(value)) {
        Some(value) => Err(format!("`{value}` is not a label's value; list exact values under `In`")),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn one_selector_is_within_another_exactly_when_no_pod_shows_otherwise() {
        let on = |key: &str| {
            let lists = [("In", vec!["a"]), ("In", vec!["a", "b"]), ("NotIn", vec!["a"])];
            let bare = [("Exists", vec![]), ("DoesNotExist", vec![])];
            let requirement = |(operator, values)| json!({"key": key, "operator": operator, "values": values});
            Vec::from_iter(lists.into_iter().chain(bare).map(requirement))
        };
        let requirements = [on("x"), on("y")].concat();
        let pairs =
            requirements.iter().flat_map(|a| requirements.iter().map(move |b| json!({"matchExpressions": [a, b]})));
        let selectors = pairs.chain([json!({}), json!({"matchLabels": {"x": "a"}})]);
        let selectors = Vec::from_iter(selectors.map(|selector| Selector::deserialize(selector).unwrap()));
        let values = [None, Some("a"), Some("b"), Some("c")];
        let pod = |x: Option<&str>, y| {
            Labels::from_iter([("x", x), ("y", y)].into_iter().filter_map(|(key, it)| Some((key.into(), it?.into()))))
        };
        let pods = Vec::from_iter(values.into_iter().flat_map(|x| values.map(|y| pod(x, y))));
        for (a, b) in selectors.iter().flat_map(|a| selectors.iter().map(move |b| (a, b))) {
            assert_eq!(a.is_within(b), pods.iter().all(|pod| !a.matches(pod) || b.matches(pod)), "{a:?} {b:?}");
        }
    }

    #[test]
    fn each_operator_means_what_it_does_in_kubernetes() {
        let pods = [json!({"team": "a"}), json!({"team": "b"}), json!({})].map(|pod| Labels::deserialize(pod).unwrap());
        let on_team =
            |operator, values| json!({"matchExpressions": [{"key": "team", "operator": operator, "values": values}]});
        for (selector, expected) in [
            (json!({}), [true, true, true]),
            (json!({"matchLabels": {"team": "a"}}), [true, false, false]),
            (json!({"matchLabels": {"team": "a", "tier": "x"}}), [false, false, false]),
            (on_team("In", vec!["b", "c"]), [false, true, false]),
            (on_team("NotIn", vec!["b"]), [true, false, true]),
            (on_team("Exists", vec![]), [true, true, false]),
            (on_team("DoesNotExist", vec![]), [false, false, true]),
        ] {
            let parsed = Selector::deserialize(&selector).unwrap();
            assert_eq!(parsed.check(), Ok(()));
            assert_eq!(pods.each_ref().map(|labels| parsed.matches(labels)), expected, "{selector}");
        }
    }
}
