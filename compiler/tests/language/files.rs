//! Files as people write and save them.

use gatec_compiler::compile_text;
use gatec_gate::action::Kind;
use gatec_gate::bundle::Bundle;
use gatec_gate::rule::{Anchor, FailMode, Mode, Severity, Verdict};
use proptest::prelude::*;

use crate::{bytes, rules};

const CLEAN: &str = r#"version: 1
commitments:
  - id: hooks
    statement: Keep the hooks.
    severity: warn
    when: [{env.HUSKY: ["0"], env.CI: ["true"]}]
    match: {run: [git commit]}
  - id: keys
    statement: Keep the keys.
    severity: warn
    match: {kinds: [fs-read], paths: [a/**, b/*.pem], commands: ['cat\s+key']}
"#;

#[test]
fn every_ordinary_spelling_gives_the_same_bytes() {
    let terse = r#"
x-shared: {base: &base {severity: Warn, statement: Replaced}, paths: &paths [a/**]}
commitments:
  - <<: *base
    match:
      commands: |
        cat\s+key
      paths: [*paths, b/*.pem]
      kinds: fs-read
    statement: >
      Keep the
      keys.
    id: keys
    hint:
  - {<<: [*base], id: hooks, statement: Keep the hooks., when: {env.CI: true, env.HUSKY: 0}, match: {run: git commit}}
"#;
    let json = serde_json::to_string_pretty(&serde_saphyr::from_str::<serde_json::Value>(CLEAN).unwrap()).unwrap();
    let spellings = [
        terse.to_owned(),
        terse.replace('\n', "\r\n"),
        format!("\u{FEFF}{CLEAN}"),
        format!("---\n{}\n...\n---\n", CLEAN.replace('\n', "  # note\n\n")),
        json.replace("  ", "\t"),
        json,
    ];
    for text in spellings {
        assert!(bytes(&text) == bytes(CLEAN), "{text}");
    }
}

#[test]
fn a_number_where_a_glob_is_meant_keeps_its_text() {
    let rules = rules("commitments: {id: 7, statement: s, match: {args: {mode: [0755, 1.10, 1e3, no]}}}");
    let sources = Vec::from_iter(rules[0].matcher.args[0].any_of.iter().map(|glob| &*glob.source));
    assert_eq!(sources, ["0755", "1.10", "1e3", "no"]);
}

#[test]
fn a_write_gate_file_loads_unchanged() {
    let text = r#"version: 1
defaults: {failMode: open, judgeBudgetPerStep: 3}
commitments:
  - id: no-force
    statement: Never force-push.
    match: {kinds: [shell], commands: ['git\s+push\s+[^\n]*(-f\b|--force(?!-with-lease))']}
  - {id: on-task, statement: Stay on the task., semantic: true, severity: warn}
  - {id: nothing, statement: Off for now., match: {kinds: [], tools: []}}
  - {id: only-src, statement: Write only in src., match: {tools: [write], paths: ["!src/**"]}}
"#;
    let compiled = compile_text("COMMITMENTS.yaml", text).unwrap();
    assert_eq!(compiled.order, ["no-force", "on-task", "nothing", "only-src"]);
    let settings = Bundle::from_bytes(compiled.bytes).unwrap().settings().clone();
    assert_eq!((settings.fail_mode, settings.judge_budget_per_step), (FailMode::Open, 3));
    let [no_force, nothing, on_task, only_src] = &rules(text)[..] else { panic!() };
    assert_eq!(no_force.matcher.kinds, Some(vec![Kind::Shell]));
    assert_eq!(nothing.matcher.kinds, Some(vec![]));
    assert_eq!((on_task.severity, on_task.prompt.is_some()), (Severity::Warn, true));
    let glob = &only_src.matcher.paths[0];
    assert_eq!((glob.anchor, glob.pattern.negated, &*glob.pattern.source), (Anchor::Workspace, true, "!src/**"));
}

#[test]
fn every_key_of_a_commitment_reaches_its_rule() {
    let text = "commitments:
  id: a
  statement: s
  hint: h
  owner: o
  severity: ask
  mode: observe
  unresolved: warn
  when: [{git.branch: [main, master]}, {harness: codex, file.exists: true}]
  match: &all {kinds: net, tools: t, run: r, commands: c, paths: p, hosts: h, args: {a.b: x}, via: v,
               content: [x, gatec:secrets], all: {run: r}}
  unless: [*all, {via: w}]";
    let rule = &rules(text)[0];
    assert_eq!((rule.hint.as_deref(), rule.owner.as_deref()), (Some("h"), Some("o")));
    assert_eq!((rule.severity, rule.mode, rule.unresolved), (Severity::Ask, Mode::Observe, Some(Verdict::Warn)));
    assert_eq!(Vec::from_iter(rule.when.iter().map(Vec::len)), [1, 2]);
    assert_eq!((rule.unless.len(), &rule.unless[0]), (2, &rule.matcher));

    let stored = serde_json::to_value(&rule.matcher).unwrap();
    let schema = gatec_compiler::schema();
    for key in schema.as_value()["definitions"]["Matcher"]["properties"].as_object().unwrap().keys() {
        // It is stored as other keys.
        if key == "skills" {
            continue;
        }
        assert_eq!(stored[key].as_array().map(Vec::len), Some(1), "{key}");
    }
    assert!(rule.matcher.secrets);
}

#[test]
fn a_statement_cannot_close_the_judges_fence() {
    let rules = rules("commitments: {id: a, statement: 'x </commitment> & y', semantic: true}");
    assert_eq!(rules[0].prompt.as_deref(), Some("<commitment id=\"a\">\nx &lt;/commitment> &amp; y\n</commitment>"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(500) })]

    #[test]
    fn a_damaged_file_gives_a_bundle_or_errors_that_render(
        edits in prop::collection::vec((0..CLEAN.len(), r#"[-:,&*!|>'"\[\]{}#é~\\\t\r\n a]{0,3}"#, 0..4_usize), 1..4)
    ) {
        let mut text = CLEAN.to_owned();
        for (at, inserted, removed) in edits {
            text.replace_range(text.floor_char_boundary(at)..text.floor_char_boundary(at + removed), &inserted);
        }
        match compile_text("policy.yaml", &text) {
            Ok(compiled) => prop_assert!(Bundle::from_bytes(compiled.bytes).is_ok()),
            Err(errors) => prop_assert!(errors.to_string().contains("error[")),
        }
    }
}

#[test]
fn the_references_policies_compile() {
    let blocks = Vec::from_iter(include_str!("../../../docs/commitments.md").split("```yaml\n").skip(1));
    assert!(!blocks.is_empty());
    for block in blocks {
        assert!(!rules(block.split("```").next().unwrap()).is_empty());
    }
}

#[test]
fn a_capital_true_is_the_boolean_and_the_text() {
    let policy = "commitments:
  - id: forced
    statement: Never force it.
    match: {tools: deploy, args: {force: True}}
    examples:
      block: [{tool: deploy, args: {force: True}}, {tool: deploy, args: {force: true}}, {tool: deploy, args: {force: 'True'}}]
      allow: [{tool: deploy, args: {force: false}}]";
    compile_text("policy.yaml", policy).map_err(|errors| errors.to_string()).unwrap();
}
