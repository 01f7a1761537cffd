//! Writes a bundle, as `gatec_gate::bundle::layout` describes it: `Policy → Object → bytes`.

mod anchors;
mod body;
mod keys;
pub(crate) mod link;
mod needs;
pub(crate) mod object;
pub(crate) mod rows;
mod text_index;

use std::collections::BTreeMap;

use gatec_gate::bundle::{Bundle, SharedBytes};
use gatec_gate::program::Program;
use gatec_gate::rule::{AutomatonId, Rule, Settings};

use self::link::{Pair, Plan};
use self::object::Object;
use crate::automata::{PatternError, Patterns};

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub settings: Settings,
    /// Sorted by id.
    pub rules: Vec<Rule>,
    pub programs: BTreeMap<String, Program>,
    pub patterns: Patterns,
}

pub type PatternErrors = Vec<(AutomatonId, PatternError)>;

/// Builds the automata, on all cores. The errors are patterns that are too large.
pub fn write(policy: &Policy) -> Result<Vec<u8>, PatternErrors> {
    Ok(link_whole(&Object::new(policy, std::iter::empty(), &[])?).to_vec())
}

/// As [`write`], to the same bytes, taking unchanged automata from a bundle that this process wrote earlier.
pub fn rewrite(policy: &Policy, previous: &Bundle) -> Result<Vec<u8>, PatternErrors> {
    // What is damaged is built again.
    let keys = (0..).zip(previous.automaton_keys().unwrap_or_default());
    let known = keys.filter_map(|(id, key)| Some((key, (previous.automaton_record(AutomatonId(id)).ok()?, 0))));
    Ok(link_whole(&Object::new(policy, known, &[])?).to_vec())
}

pub(crate) fn link_whole(object: &Object) -> SharedBytes {
    Plan::whole(object).link(Pair { new: object, old: &Object::default() })
}
