//! The five real harnesses, each with the gate installed as a user installs it, against a scripted model.
//!
//! `tests/harness/run.sh install` fetches them. Each run has its own network, `/etc` and home.

mod audit;
mod checkpoints;
mod dsh;
mod evidence;
mod gate;
mod machine;
mod opencode;
mod skills;
