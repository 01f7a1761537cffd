//! The custom resources of `gatec.dev/v1alpha1`. Their doc comments become the descriptions in `crds/`.

mod bundle;
mod exception;
mod set;
mod status;

pub use self::bundle::{RuleBundle, RuleBundleSpec};
pub use self::exception::{CommitmentException, ExceptionStatus};
pub(crate) use self::set::mode_schema;
pub use self::set::{Authored, BundleRef, ClusterCommitmentSet, CommitmentSet, Keys, Reach, Set};
pub use self::status::{Condition, Revision, RolledBack, Rollout, SetStatus};
pub use crate::selector::{Labels, Selector};

pub const GROUP: &str = "gatec.dev";

/// Makes the API server keep keys that it does not know. It would otherwise drop a misspelt one without a word, where
/// the controller refuses it by name.
pub(crate) fn keep_unknown_keys(schema: &mut schemars::Schema) {
    schema.remove("additionalProperties");
    schema.insert("x-kubernetes-preserve-unknown-fields".into(), true.into());
}
