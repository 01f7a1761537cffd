//! The format of a commitment file, defined once as a JSON Schema. Editors, the CRDs and the compiler's own check of
//! keys and types all follow it.

mod check;
mod keys;
mod shape;
mod slips;

use crate::diagnostic::Report;
use crate::yaml::Node;

/// Leaves `file`, which was parsed from `source`, as later stages trust it. Returns whether any is left to compile.
pub(crate) fn check(file: &mut Node, source: &str, report: &mut Report) -> bool {
    let is_left = check::check(file, report);
    slips::check(file, source, report);
    is_left
}

/// The JSON Schema of a commitment file.
pub fn schema() -> schemars::Schema {
    schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<keys::CommitmentFile>()
}
