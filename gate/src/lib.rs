//! The decision: `Action → [Effect] → [Finding] → Verdict`.
//!
//! Everything here is synchronous, opens no socket, and sees the machine only through [`host::Host`].

pub mod action;
mod analysis;
pub mod automaton;
pub mod bundle;
mod decide;
pub mod effect;
pub mod event;
pub mod facts;
pub mod features;
pub mod host;
pub mod inline;
pub mod input;
pub mod limit;
pub mod patch;
pub mod path;
pub mod program;
pub mod recording;
pub mod rule;
pub mod secrets;
pub mod selection;
pub mod shell;
pub mod text;
pub mod tool;
mod vectors;
pub mod verdict;
mod wildcard;

pub use analysis::is_builtin;
pub use decide::{Arena, Context, Decision, EffectReport, Layer, decide, decide_excusing, decide_rule};
pub use limit::Limit;
