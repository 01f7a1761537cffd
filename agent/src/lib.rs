//! How harnesses reach the gate.

pub mod approval;
pub mod audit;
pub mod checkpoint;
pub mod config;
pub mod disk;
pub mod doctor;
pub mod evidence;
pub mod harness;
pub mod home;
pub mod hook;
pub mod install;
pub mod judge;
pub mod log;
pub mod mcp;
pub mod policy;
pub mod printable;
pub mod replay;
pub mod scene;
mod session;
pub mod sidecar;
pub mod sync;
pub mod tools;
