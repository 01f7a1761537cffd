//! The commitment language, as authors meet it.

mod diagnostics;
mod files;
mod includes;
mod packs;
mod patterns;
mod recompile;
mod skills;
mod slips;

use gatec_compiler::compile_text;
use gatec_gate::bundle::Bundle;
use gatec_gate::rule::{Rule, RuleId};

#[track_caller]
fn bytes(text: &str) -> Vec<u8> {
    compile_text("policy.yaml", text).unwrap_or_else(|errors| panic!("{errors}")).bytes
}

#[track_caller]
fn rules(text: &str) -> Vec<Rule> {
    let bundle = Bundle::from_bytes(bytes(text)).unwrap();
    (0..bundle.rule_count()).map(|id| bundle.rule(RuleId(id)).unwrap().clone()).collect()
}

#[track_caller]
fn errors(text: &str) -> String {
    compile_text("policy.yaml", text).expect_err("the policy compiled").to_string()
}
