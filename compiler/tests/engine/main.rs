//! Automata and bundles, from the source of a pattern to an answer read from bundle bytes.

mod blowup;
mod crowds;
mod damage;
mod generate;
mod globs;
mod index;
mod regexes;
mod unknowns;

use gatec_compiler::automata::{Dialect, PatternError, Patterns};
use gatec_compiler::bundle::{self, Policy};
use gatec_gate::automaton::Automaton;
use gatec_gate::bundle::Bundle;
use gatec_gate::rule::{Anchor, AutomatonId, Matcher, PathGlob, Pattern, Rule};

/// A bundle of one pattern.
struct Compiled(Bundle);

impl Compiled {
    fn new(dialect: Dialect, source: &str) -> Compiled {
        Compiled::try_new(dialect, source).unwrap_or_else(|error| panic!("{source}: {error}"))
    }

    fn try_new(dialect: Dialect, source: &str) -> Result<Compiled, PatternError> {
        let mut policy = Policy::default();
        policy.patterns.add(dialect, source)?;
        let bytes = bundle::write(&policy).map_err(|mut errors| errors.remove(0).1)?;
        Ok(Compiled(Bundle::from_bytes(bytes).unwrap()))
    }

    fn automaton(&self) -> Automaton<'_> {
        self.0.automaton(AutomatonId(0)).unwrap()
    }
}

#[track_caller]
fn assert_matches(dialect: Dialect, source: &str, accepted: &[&str], rejected: &[&str]) {
    let compiled = Compiled::new(dialect, source);
    accepted.iter().for_each(|text| assert!(compiled.automaton().accepts(text), "{source} should match {text:?}"));
    rejected.iter().for_each(|text| assert!(!compiled.automaton().accepts(text), "{source} should not match {text:?}"));
}

fn refusal(dialect: Dialect, source: &str) -> PatternError {
    Compiled::try_new(dialect, source).err().unwrap_or_else(|| panic!("{source} should be refused"))
}

fn pattern(patterns: &mut Patterns, dialect: Dialect, source: &str) -> Pattern {
    Pattern { source: source.to_owned(), automaton: patterns.add(dialect, source).unwrap(), negated: false }
}

/// One rule for each source: on commands for regexes, else on paths.
fn policy_of(dialect: Dialect, sources: &[String]) -> Policy {
    let mut policy = Policy::default();
    for (number, source) in sources.iter().enumerate() {
        let pattern = pattern(&mut policy.patterns, dialect, source);
        let matcher = match dialect {
            Dialect::Regex => Matcher { commands: vec![pattern], ..Matcher::default() },
            _ => Matcher {
                paths: vec![PathGlob { pattern, anchor: Anchor::Root, floating: false }],
                ..Matcher::default()
            },
        };
        policy.rules.push(Rule { id: format!("rule-{number:05}"), matcher, ..Rule::default() });
    }
    policy
}

fn open(policy: &Policy) -> Bundle {
    Bundle::from_bytes(bundle::write(policy).unwrap()).unwrap()
}
