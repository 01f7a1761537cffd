//! Commitment files to diagnostics and bundles.
//!
//! `text → loose tree → checked tree → rules → bundle`, and then the examples are tried on the bundle.

pub mod automata;
pub mod bundle;
mod compile;
mod diagnostic;
pub mod diff;
mod examples;
mod format;
pub mod import;
pub mod limits;
mod lint;
mod load;
mod lower;
mod packs;
mod recompile;
mod run;
mod source;
pub mod trial;
mod yaml;

pub use compile::{Compiled, compile_files, compile_text};
pub use diagnostic::{Diagnostic, Diagnostics, Level};
pub use examples::{EXAMPLE_WORKSPACE, Example, example_context};
pub use format::schema;
pub use lint::lint;
pub use lower::skills::SKILL_TOOLS;
pub use lower::{Commitment, check_supplied_fact};
pub use packs::{PACKS, Pack};
pub use recompile::{Build, recompile};
pub use source::{Position, Source, Sources, Span};
