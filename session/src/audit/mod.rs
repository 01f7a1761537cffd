//! Audit mode: an independent reviewer reads what an agent has done, and a person decides what follows.
//!
//! [`machine`] holds every rule and touches nothing. [`Store`] keeps one session's state durably. Hooks feed it through
//! [`Store::observe`], and a [`Worker`] beside the agent puts what they saw to the [`Reviewer`].

mod cadence;
pub mod machine;
mod observe;
mod prompt;
mod record;
mod reply;
mod reviewer;
mod settings;
mod snapshot;
mod store;
mod trace;
mod worker;

pub use self::observe::{Boundary, Briefing, Delivery, Guidance, Observation};
pub use self::record::{Failure, Finding, Opinion, Reason, Record, Round, Verdict};
pub use self::reviewer::{Reviewer, is_reviewers_folder};
pub use self::settings::{Backend, Settings};
pub use self::snapshot::{Report, Snapshot};
pub use self::store::{Journal, Store, Subject};
pub use self::trace::{Entry, Kind};
pub use self::worker::Worker;
