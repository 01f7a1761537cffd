//! Compares the exceptions of two sides. It reads no clock, so the same files always give the same answer.

use gatec_compiler::diff::{Change, Direction, Location};

use crate::exception::Terms;

pub(super) struct Written {
    /// Its kind and its name.
    pub label: String,
    pub namespace: Option<String>,
    pub terms: Terms,
    pub location: Location,
}

pub(super) fn changes<'a>(old: &'a [Written], new: &'a [Written]) -> impl Iterator<Item = Change> + 'a {
    beyond(new, old, Direction::Weaker).chain(beyond(old, new, Direction::Stricter))
}

/// What `lax` excuses, and no one exception of `strict` does.
fn beyond<'a>(lax: &'a [Written], strict: &'a [Written], direction: Direction) -> impl Iterator<Item = Change> + 'a {
    let excused = lax.iter().flat_map(|exception| exception.terms.commitments.iter().map(move |id| (exception, id)));
    excused.filter(|(exception, id)| !strict.iter().any(|other| covers(other, exception, id))).map(move |(it, id)| {
        let counterpart = strict.iter().find(|other| other.label == it.label);
        let (label, until) = (&it.label, it.terms.expires);
        let [weaker, stricter] = match counterpart.filter(|other| other.terms.commitments.contains(id)) {
            None => [format!("now excuses it until {until}"), "no longer excuses it".into()],
            Some(Written { terms: Terms { expires, .. }, .. }) if *expires < until => {
                [format!("now lasts until {until}, not {expires}"), format!("now ends at {expires}, not {until}")]
            }
            Some(_) => ["now reaches more pods or sets".into(), "now reaches fewer pods or sets".into()],
        };
        let (what, now) = if direction == Direction::Weaker { (weaker, Some(it)) } else { (stricter, counterpart) };
        let location = now.map(|exception| exception.location.clone());
        Change { location, ..Change::stated(direction, id, format!("`{label}` {what}")) }
    })
}

fn covers(outer: &Written, inner: &Written, commitment: &String) -> bool {
    let (wide, narrow) = (&outer.terms, &inner.terms);
    outer.namespace == inner.namespace
        && wide.commitments.contains(commitment)
        && wide.expires >= narrow.expires
        && (wide.sets.is_empty() || (!narrow.sets.is_empty() && narrow.sets.iter().all(|set| wide.sets.contains(set))))
        && narrow.pod_selector.is_within(&wide.pod_selector)
        && narrow.namespace_selector.is_within(&wide.namespace_selector)
}
