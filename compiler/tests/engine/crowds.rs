//! What a call costs when many rules are about it.

use std::cell::Cell;

use gatec_compiler::{compile_text, example_context};
use gatec_gate::action::Action;
use gatec_gate::bundle::Bundle;
use gatec_gate::host::Host;
use gatec_gate::rule::Mode;
use gatec_gate::verdict::Facts;
use gatec_gate::{Arena, Context, Layer, decide, decide_rule};

/// Rule `r-N` stops `make` when `STAGE` is N.
fn crowd(rules: usize) -> Layer {
    let rule = |n| format!("- {{id: r-{n}, statement: Never., match: {{run: make}}, when: {{env.STAGE: {n}}}}}\n");
    let policy = format!("commitments:\n{}", String::from_iter((0..rules).map(rule)));
    Layer {
        bundle: Bundle::from_bytes(compile_text("policy.yaml", &policy).unwrap().bytes).unwrap(),
        mode: Mode::Enforce,
    }
}

#[derive(Default)]
struct Counting(Cell<usize>);

impl Host for Counting {
    fn env(&self, name: &str) -> Option<String> {
        self.0.set(self.0.get() + usize::from(name == "STAGE"));
        Some("1".into())
    }
}

#[test]
fn a_fact_is_looked_up_once_for_each_invocation() {
    let (action, facts) = (Action::shell("Bash", "make; STAGE=2 make", "/workspace"), Facts::new());
    let look_ups = [3, 50].map(|rules| {
        let (arena, stack, host) = (Arena::default(), [crowd(rules)], Counting::default());
        let context = Context { host: &host, ..example_context(&facts) };
        let findings = decide(&arena, &stack, &action, &context).unwrap().findings;
        assert_eq!(Vec::from_iter(findings.iter().map(|finding| &*finding.rule.id)), ["r-1", "r-2"]);
        host.0.get()
    });
    assert_eq!(look_ups[0], look_ups[1]);
}

#[test]
fn one_rule_can_be_tried_without_the_others() {
    let (action, facts) = (Action::shell("Bash", "STAGE=7 make; STAGE=8 make", "/workspace"), Facts::new());
    let (arena, layer, context) = (Arena::default(), crowd(50), example_context(&facts));
    for (id, findings) in [("r-7", 1), ("r-8", 1), ("r-0", 0), ("r-9", 0), ("r-66", 0), ("z", 0)] {
        let decision = decide_rule(&arena, &layer, id, &action, &context).unwrap();
        assert_eq!(decision.findings.len(), findings, "{id}");
    }
}
