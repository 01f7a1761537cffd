//! Divides all pods into sorts that no selector tells apart.

use std::collections::{BTreeMap, BTreeSet};

use gatec_gate::rule::Mode;

use super::sets::Set;
use crate::selector::Labels;

/// Kubernetes gives every namespace this label, with its name.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";
const MAX_SORTS: usize = 200_000;

pub(super) struct Audience<'a> {
    /// Those that are enforced on it, before and after.
    pub sets: [Vec<&'a Set>; 2],
    /// One of its pods. `None` if it is every pod.
    pub description: Option<String>,
}

impl Audience<'_> {
    pub fn policies(&self) -> [BTreeSet<usize>; 2] {
        self.sets.each_ref().map(|sets| sets.iter().map(|set| set.policy).collect())
    }
}

/// A label of a namespace or of a pod, and each value that selectors tell from the others.
type Axis<'a> = ((bool, &'a str), Vec<Option<String>>);

/// The sorts whose policies change, less those that show nothing that another does not. `None` if there are too many.
pub(super) fn affected(fleets: [&[Set]; 2]) -> Option<Vec<Audience<'_>>> {
    let all = || fleets.into_iter().flatten();
    let named = BTreeSet::from_iter(all().filter_map(|set| set.namespace.as_deref()));
    // By the policies that go and come: each audience, with the policies that stay.
    let mut found = BTreeMap::<[Vec<usize>; 2], Vec<(BTreeSet<usize>, Audience)>>::new();
    let mut sorts = 0_usize;
    for namespace in [None].into_iter().chain(named.iter().copied().map(Some)) {
        let is_here = |set: &&Set| set.namespace.is_none() || set.namespace.as_deref() == namespace;
        let here = fleets.map(|sets| Vec::from_iter(sets.iter().filter(is_here)));
        let axes = axes(here.iter().flatten().copied(), namespace, &named);
        let count = axes.iter().try_fold(1_usize, |count, (_, values)| count.checked_mul(values.len()))?;
        sorts = sorts.checked_add(count).filter(|sorts| *sorts <= MAX_SORTS)?;
        for mut number in 0..count {
            let (mut of_namespace, mut of_pod) = (Labels::new(), Labels::new());
            for ((is_of_pod, key), values) in &axes {
                let labels = if *is_of_pod { &mut of_pod } else { &mut of_namespace };
                labels.extend(values[number % values.len()].clone().map(|value| ((*key).to_owned(), value)));
                number /= values.len();
            }
            let applies = |set: &&Set| {
                set.mode == Mode::Enforce && set.pods.matches(&of_pod) && set.namespaces.matches(&of_namespace)
            };
            let mut audience = Audience {
                sets: here.each_ref().map(|sets| sets.iter().copied().filter(applies).collect()),
                description: None,
            };
            let [old, new] = audience.policies();
            let (staying, moving) = (&old & &new, [&old - &new, &new - &old].map(Vec::from_iter));
            // More policies that stay can only hide a change.
            let alike = found.entry(moving).or_default();
            if old != new && !alike.iter().any(|(other, _)| other.is_subset(&staying)) {
                alike.retain(|(other, _)| !staying.is_subset(other));
                audience.description = (!(axes.is_empty() && named.is_empty()))
                    .then(|| describe(namespace, &axes, &of_namespace, &of_pod));
                alike.push((staying, audience));
            }
        }
    }
    Some(found.into_values().flatten().map(|(_, audience)| audience).collect())
}

fn axes<'a>(sets: impl Iterator<Item = &'a Set>, namespace: Option<&str>, named: &BTreeSet<&str>) -> Vec<Axis<'a>> {
    let mut mentioned = BTreeMap::<(bool, &str), BTreeSet<&str>>::new();
    for (is_of_pod, selector) in sets.flat_map(|set| [(true, &set.pods), (false, &set.namespaces)]) {
        for (key, values) in selector.labels() {
            mentioned.entry((is_of_pod, key)).or_default().extend(values.iter().map(String::as_str));
        }
    }
    let axis = |(label, values): ((bool, &'a str), BTreeSet<&str>)| {
        let is_name = label == (false, NAME_LABEL);
        let is_taken = |value: &str| values.contains(value) || (is_name && named.contains(value));
        let other = (1..).map(|count| "other".repeat(count)).find(|value| !is_taken(value));
        let listed =
            values.iter().filter(|value| !(is_name && named.contains(*value))).map(|value| Some((*value).to_owned()));
        match namespace.filter(|name| is_name && !name.is_empty()) {
            Some(name) => (label, vec![Some(name.to_owned())]),
            None => (label, (!is_name).then_some(None).into_iter().chain(listed).chain([other]).collect()),
        }
    };
    mentioned.into_iter().map(axis).collect()
}

fn describe(namespace: Option<&str>, axes: &[Axis], of_namespace: &Labels, of_pod: &Labels) -> String {
    let with = |is_of_pod: bool, labels: &Labels| {
        let keys = axes.iter().filter(|((own, _), _)| *own == is_of_pod).map(|((_, key), _)| *key);
        let parts =
            keys.map(|key| labels.get(key).map_or_else(|| format!("no `{key}`"), |value| format!("`{key}={value}`")));
        Some(Vec::from_iter(parts).join(", "))
            .filter(|parts| !parts.is_empty())
            .map(|parts| format!(" with {parts}"))
            .unwrap_or_default()
    };
    let place = match namespace {
        Some("") => "the set's own namespace".to_owned(),
        Some(name) => format!("the namespace `{name}`"),
        None => "a namespace".to_owned(),
    };
    format!("a pod{} in {place}{}", with(true, of_pod), with(false, of_namespace))
}
