//! The chart and injection, with real pods. docs/pods.md says how to run these.

mod chart;
mod console;
mod faults;
mod harnesses;
mod injection;
mod judge;
mod lifecycle;
mod witness;
