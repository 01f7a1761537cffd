//! The controller on a real API server: the one that `KUBECONFIG` names, which must run no other gatec controller.
//!
//! `tests/cluster/cluster.sh up` starts one, and `tests/cluster/cluster.sh exec` runs these tests against it.

mod agents;
mod dashboard;
mod decisions;
mod exceptions;
mod fixture;
mod readers;
mod replicas;
mod rollouts;
mod sets;
mod signed;
mod tenancy;
mod tokens;
mod watching;
