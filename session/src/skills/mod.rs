//! Skill choice: the model's pick is shown beside the skills that fit the task, and a person may switch.

pub mod catalog;
mod offer;
mod rank;
mod record;

pub use self::catalog::Skill;
pub use self::offer::{Offer, Reply};
pub use self::record::{Choice, Ledger, Outcome};
