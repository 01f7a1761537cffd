//! `gatec compile`

use std::fs;
use std::os::unix::fs::PermissionsExt;

use gatec_gate::bundle::Bundle;

use crate::machine::Machine;

const POLICY: &str = "commitments: {id: a, statement: s, match: {run: git push}}";

fn compile(machine: &Machine, output: &str) -> (Option<i32>, String) {
    let output = machine.gatec().args(["compile", "policy.yaml", "-o", output]).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn an_error_exits_4_and_leaves_the_output_as_it_was() {
    let machine = Machine::new();
    machine.write("policy.yaml", POLICY);
    assert_eq!(compile(&machine, "old.bundle").0, Some(0));

    machine.write("policy.yaml", &POLICY.replace("run", "rnu").replace("id: a", "id: A"));
    for output in ["old.bundle", "new.bundle"] {
        let (status, shown) = compile(&machine, output);
        assert_eq!(status, Some(4));
        assert!(shown.contains("policy.yaml:1:19") && shown.contains("did you mean `run`?"), "{shown}");
    }
    assert!(!machine.app.join("new.bundle").exists());
    assert_eq!(Bundle::open(&machine.app.join("old.bundle")).unwrap().rule_count(), 1);
}

#[test]
fn a_reader_of_the_old_bundle_is_not_disturbed() {
    let machine = Machine::new();
    machine.write("policy.yaml", POLICY);
    compile(&machine, "out");
    let mapped = Bundle::open(&machine.app.join("out")).unwrap();
    machine.write("policy.yaml", "commitments: []");
    compile(&machine, "out");
    mapped.verify().unwrap();
    assert_eq!((mapped.rule_count(), Bundle::open(&machine.app.join("out")).unwrap().rule_count()), (1, 0));
}

#[test]
fn the_output_never_replaces_a_commitment_file() {
    let machine = Machine::new();
    let policy = machine.write("policy.yaml", POLICY);
    assert_eq!(compile(&machine, "./policy.yaml").0, Some(2));
    assert_eq!(fs::read_to_string(policy).unwrap(), POLICY);
}

#[test]
fn a_policy_can_come_from_a_pipe_and_its_bundle_go_to_one() {
    let machine = Machine::new();
    let output = machine.gatec().args(["compile", "/dev/stdin", "-o", "/dev/stdout"]).write_stdin(POLICY).unwrap();
    let bundle = Bundle::from_bytes(output.stdout).unwrap();
    assert_eq!(bundle.rule_count(), 1);
    assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("digest {}", bundle.digest())));
}

#[test]
fn the_schema_is_printed_for_editors() {
    let output = Machine::new().gatec().args(["compile", "--schema"]).unwrap();
    let schema: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(schema["definitions"]["Commitment"]["required"], serde_json::json!(["id", "statement"]));
}

/// Large enough to be remembered.
fn large_policy(machine: &Machine, word: &str) {
    let rule = |number| format!("- {{id: r{number}, statement: s, mode: observe, match: {{run: tool w{number}}}}}\n");
    let last = format!("- {{id: last, statement: s, match: {{commands: {word}}}}}\n");
    machine.write("policy.yaml", &format!("commitments:\n{}{last}", String::from_iter((0..100).map(rule))));
}

#[test]
fn what_is_remembered_changes_no_byte_and_is_private_and_bounded() {
    let machine = Machine::new();
    let folder = machine.app.join("../state/cache/compiles");
    let compile_to = |word: &str| {
        large_policy(&machine, word);
        assert_eq!(compile(&machine, "warm").0, Some(0));
        machine.gatec().args(["compile", "--no-cache", "policy.yaml", "-o", "cold"]).assert().success();
        assert!(fs::read(machine.app.join("warm")).unwrap() == fs::read(machine.app.join("cold")).unwrap());
    };
    machine.write("../state", "a file, so nothing can be written below it");
    compile_to("unwritable");
    fs::remove_file(machine.app.join("../state")).unwrap();

    compile_to("first");
    let memory = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    let remembered = fs::read(&memory).unwrap();
    compile_to("second");
    assert!(fs::read(&memory).unwrap() == remembered, "a partial compile writes nothing");

    fs::set_permissions(&memory, fs::Permissions::from_mode(0o644)).unwrap();
    (0..40).for_each(|number| fs::write(folder.join(format!("other-{number}")), "").unwrap());
    compile_to("third");
    assert!(fs::read(&memory).unwrap() != remembered, "a file that is not private is not used");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 32);
}
