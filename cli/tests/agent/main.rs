//! The ways a call reaches the gate, through the real program.

mod audit;
mod check;
mod checkpoints;
mod events;
mod failures;
mod hook;
mod install;
mod judge;
mod lasting;
mod mcp;
mod neighbours;
mod skills;
mod state;
mod user;
