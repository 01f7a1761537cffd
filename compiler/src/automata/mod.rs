//! Regexes and globs to automata.
//!
//! `source → Expr → Graph → Nfa → Dfa → record`. Each dialect has its own parser, and shares the rest.

mod classes;
mod dfa;
mod expr;
mod glob;
mod graph;
pub(crate) mod literals;
mod minimize;
mod nfa;
mod opening;
mod record;
mod regex;
pub(crate) mod shape;
mod skips;
mod units;

use std::ops::Range;

pub(crate) use expr::Expr;
use foldhash::HashMap;
use gatec_gate::rule::AutomatonId;

pub const MAX_PATTERN_LEN: usize = 64 * 1024;
/// How deep groups and braces may nest.
pub const MAX_NESTING: usize = 64;
/// The most states that a pattern may have, with its repeats written out.
pub const MAX_STATES: usize = 60_000;
/// The most states for a pattern that has no deterministic table: each can cost a step on every character.
pub const MAX_FALLBACK_STATES: usize = 4_096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// As JavaScript's, with the `i` flag.
    Regex,
    /// As picomatch's with `dot`, given anchored: `/.github/workflows/**`.
    PathGlob,
    /// `*` crosses everything. For tools, facts, arguments and `via`.
    Glob,
    /// As `Glob`, in any letter case.
    HostGlob,
    /// A word of a command pattern: `*`, `(a|b)` and backslash escapes.
    Word,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct PatternError {
    /// In bytes of the pattern's source.
    pub range: Range<usize>,
    pub message: String,
    pub hint: Option<String>,
}

impl PatternError {
    pub(crate) fn new(range: Range<usize>, message: impl Into<String>, hint: impl Into<String>) -> Self {
        PatternError { range, message: message.into(), hint: Some(hint.into()) }
    }

    fn too_deep(range: Range<usize>) -> Self {
        Self::new(range, format!("groups nest more than {MAX_NESTING} deep"), "split it into several patterns")
    }
}

/// The pattern passes [`MAX_STATES`] or [`MAX_FALLBACK_STATES`].
struct TooLarge(usize);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Source {
    pub dialect: Dialect,
    pub text: String,
}

impl Source {
    fn check_len(&self) -> Result<(), PatternError> {
        if self.text.len() > MAX_PATTERN_LEN {
            let message = format!("the pattern is longer than {} KiB", MAX_PATTERN_LEN / 1024);
            return Err(PatternError::new(0..self.text.len(), message, "split it into several patterns"));
        }
        Ok(())
    }

    /// The errors of [`parse`](Self::parse), in time linear in the text.
    fn check(&self) -> Result<(), PatternError> {
        match self.dialect {
            Dialect::Regex => self.parse().map(drop),
            dialect => self.check_len().and_then(|()| glob::check(dialect, &self.text)),
        }
    }

    pub fn parse(&self) -> Result<Expr, PatternError> {
        self.check_len()?;
        match self.dialect {
            Dialect::Regex => regex::parse(&self.text),
            dialect => glob::parse(dialect, &self.text),
        }
    }

    /// The automaton for `expr`, which [`parse`](Self::parse) gave, as a bundle stores it.
    pub fn build(&self, expr: &Expr) -> Result<Vec<u8>, PatternError> {
        self.build_counting(expr, &mut 0)
    }

    /// Adds to `work` the steps that it took. They are the same on every machine, and take a few nanoseconds each.
    pub fn build_counting(&self, expr: &Expr, work: &mut usize) -> Result<Vec<u8>, PatternError> {
        build(expr, self.dialect == Dialect::Regex, work).map_err(|TooLarge(limit)| {
            PatternError::new(
                0..self.text.len(),
                format!("the pattern is too large: its automaton would pass {limit} states"),
                "write `*` or `+` in place of large counts such as `{5000}`, or split it into several patterns",
            )
        })
    }

    /// Equal keys mean equal automata.
    pub fn key(&self) -> [u8; 16] {
        let mut hasher = blake3::Hasher::new();
        hasher.update(env!("CARGO_PKG_VERSION").as_bytes()).update(&[0, self.dialect as u8]);
        let mut key = [0; 16];
        hasher.update(self.text.as_bytes()).finalize_xof().fill(&mut key);
        key
    }
}

fn build(expr: &Expr, searches: bool, work: &mut usize) -> Result<Vec<u8>, TooLarge> {
    let graph = graph::Graph::new(expr, searches)?;
    *work += 32 * graph.nodes.len();
    let classes = classes::Classes::new(&graph.sets, work)?;
    let nfa = nfa::Nfa::new(&graph, &classes, work)?;
    match dfa::Dfa::new(&nfa, work) {
        Some(dfa) => Ok(record::deterministic(&minimize::minimize(&dfa), &classes)),
        None if nfa.len() <= MAX_FALLBACK_STATES => Ok(record::fallback(&nfa, &classes)),
        None => Err(TooLarge(MAX_FALLBACK_STATES)),
    }
}

/// The patterns of one policy.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    pub(crate) sources: Vec<Source>,
    ids: HashMap<Source, AutomatonId>,
    /// What [`add`](Self::add) has returned since this was last drained.
    pub(crate) added: Vec<AutomatonId>,
}

impl Patterns {
    /// Checks the syntax; the automaton is built when the bundle is written. Equal patterns share an id.
    pub fn add(&mut self, dialect: Dialect, source: &str) -> Result<AutomatonId, PatternError> {
        let source = Source { dialect, text: source.to_owned() };
        if let Some(&id) = self.ids.get(&source) {
            self.added.push(id);
            return Ok(id);
        }
        source.check()?;
        let id = AutomatonId(self.sources.len() as u32);
        self.sources.push(source.clone());
        self.ids.insert(source, id);
        self.added.push(id);
        Ok(id)
    }
}
