//! Checkpoints on real repositories, with Git itself as the witness.

mod history;
mod private;
mod property;
mod repositories;
mod restores;
mod scratch;
