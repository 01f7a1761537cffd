//! What is kept about an agent's session, and the models that are asked about it.

pub mod audit;
pub mod checkpoint;
pub mod evidence;
mod fence;
pub mod files;
pub mod git;
pub mod judge;
pub mod model;
pub mod net;
pub mod skills;
pub mod store;
pub mod task;
