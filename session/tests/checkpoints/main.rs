//! Checkpoints on real repositories, with Git itself as the witness.

mod history;
mod property;
mod repositories;
mod restores;
mod scratch;
