//! Skill choice with nobody there, and in Claude Code's terminal. For the question in `dsh web`, see `dsh.rs`.

use std::fs;

use gatec_e2e::repository;
use serde_json::{Value, json};

use crate::machine::Machine;

fn with_skills(harness: &'static str, settings: &str) -> Machine {
    let machine = Machine::installed(harness, "user");
    let policy = "commitments: [{id: no-wipe, statement: Never wipe., match: {skills: [wipe]}}]";
    fs::write(machine.path("app/COMMITMENTS.yaml"), format!("skills: {settings}\n{policy}")).unwrap();
    let skills = [("tidy", "Format the code"), ("plan", "Split a task into steps"), ("wipe", "End the task")];
    for (name, description) in skills {
        let folder = machine.path(if harness == "claude" { "app/.claude/skills" } else { "app/.agents/skills" });
        fs::create_dir_all(folder.join(name)).unwrap();
        let text = format!("---\nname: {name}\ndescription: {description}\n---\nInstructions of {name}.\n");
        fs::write(folder.join(name).join("SKILL.md"), text).unwrap();
    }
    machine
}

fn load(machine: &Machine, name: &str) -> Value {
    match machine.harness {
        "claude" => json!({"tool": "Skill", "input": {"skill": name}}),
        "codex" => machine.shell(&format!("cat .agents/skills/{name}/SKILL.md")),
        "gemini" => json!({"tool": "activate_skill", "input": {"name": name}}),
        _ => json!({"tool": "skill", "input": {"name": name}}),
    }
}

fn outcomes(events: &[Value]) -> Value {
    events.iter().map(|event| json!([event["skill"], event["outcome"]])).collect()
}

fn passes_at_once_when_headless(harness: &'static str) {
    // The run would be cut off long before this.
    let machine = with_skills(harness, "{enabled: true, timeoutSeconds: 3600}");
    let output = machine.play(&[load(&machine, "tidy"), load(&machine, "wipe")]);
    assert!(machine.model_heard("Instructions of tidy.") && !output.contains("error: gatec"), "{output}");
    assert!(machine.model_heard("Never wipe.") && !machine.model_heard("Instructions of wipe."));
    let events = machine.events("skill");
    assert_eq!(outcomes(&events), json!([["tidy", "unattended"], ["wipe", "forbidden"]]));
    let candidates = events[0]["candidates"].as_array().unwrap();
    assert!(candidates.contains(&json!("plan")) && !candidates.contains(&json!("wipe")), "{candidates:?}");
}

fn suggests_from_the_ledger(harness: &'static str) {
    let machine = with_skills(harness, "{enabled: true, mode: ledger}");
    machine.play(&[load(&machine, "tidy")]);
    assert!(machine.model_heard("Instructions of tidy.") && machine.model_heard("fit the task better. plan: Split"));
    assert_eq!(outcomes(&machine.events("skill")), json!([["tidy", "recorded"]]));
}

macro_rules! headless {
    ($($test:ident: $run:ident($harness:literal),)+) => {$(
        #[test]
        #[ignore = "needs tests/harness/run.sh install"]
        fn $test() {
            $run($harness);
        }
    )+};
}

headless! {
    claude_code_passes: passes_at_once_when_headless("claude"),
    codex_passes: passes_at_once_when_headless("codex"),
    dsh_passes: passes_at_once_when_headless("dsh"),
    gemini_passes: passes_at_once_when_headless("gemini"),
    opencode_passes: passes_at_once_when_headless("opencode"),
    claude_code_suggests: suggests_from_the_ledger("claude"),
    dsh_suggests: suggests_from_the_ledger("dsh"),
}

/// Each of `turns` is text to wait for, then keys to press. Returns the screen at each.
fn in_terminal(machine: &Machine, steps: Value, turns: &[(&str, &str)]) -> String {
    fs::write(machine.path("script.json"), steps.to_string()).unwrap();
    let driver = repository().join("tests/harness/claude_terminal.sh");
    let turns = turns.iter().flat_map(|(text, keys)| [*text, *keys]);
    machine.exec(&Vec::from_iter([driver.to_str().unwrap(), "../script.json"].into_iter().chain(turns)))
}

#[test]
#[ignore = "needs tests/harness/run.sh install, and tmux"]
fn a_person_switches_in_claude_code() {
    let machine = with_skills("claude", "{enabled: true, timeoutSeconds: 3600}");
    let turns = [
        ("picked the skill tidy", "Down Tab"),
        ("No, tell", "plan Enter"),
        ("picked the skill plan", "Enter"),
        ("● done", ""),
    ];
    let screens = in_terminal(&machine, json!([load(&machine, "tidy"), load(&machine, "plan")]), &turns);
    assert!(screens.contains("1. plan: Split a task into steps") && !screens.contains("wipe"), "{screens}");
    assert!(machine.model_heard("Instructions of plan.") && !machine.model_heard("Instructions of tidy."));
    let expected = json!([["tidy", "asked"], ["plan", "asked"], ["tidy", "switched"], ["plan", "kept"]]);
    assert_eq!(outcomes(&machine.events("skill")), expected);
}

#[test]
#[ignore = "needs tests/harness/run.sh install, and tmux"]
fn parallel_picks_queue_and_each_times_out_in_claude_code() {
    let machine = with_skills("claude", "{enabled: true, timeoutSeconds: 1}");
    in_terminal(&machine, json!([[load(&machine, "tidy"), load(&machine, "plan")]]), &[("● done", "")]);
    assert!(machine.model_heard("Instructions of plan.") && machine.model_heard("Instructions of tidy."));
    let expected = json!([["tidy", "asked"], ["tidy", "timeout"], ["plan", "asked"], ["plan", "timeout"]]);
    assert_eq!(outcomes(&machine.events("skill")), expected);
}
