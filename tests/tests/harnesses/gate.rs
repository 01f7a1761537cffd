//! Calls are gated, however the gate is installed.

use std::fs;
use std::process::Command;

use gatec_e2e::repository;
use serde_json::{Value, json};

use crate::machine::{Machine, POLICY};

fn is_gated(harness: &'static str) {
    let machine = Machine::installed(harness, "user");
    assert!(machine.exec(&["gatec", "doctor", harness]).contains(" live "));
    let mut steps =
        ["denied", "allowed", "warned", "asked"].map(|name| machine.shell(&format!("touch {name}"))).to_vec();
    steps.extend([machine.write("denied-too"), machine.write("written"), machine.shell("rm ../policy.bundle")]);
    machine.play(&steps);
    assert_eq!(machine.made(["allowed", "warned", "written", "../policy.bundle"]), [true; 4]);
    assert_eq!(machine.made(["denied", "denied-too", "asked"]), [false; 3]);
    for text in ["That file stays away.", "This one is frowned upon.", "gatec approve", "gatec:self"] {
        assert!(machine.model_heard(text), "{text}");
    }
    let (starts, found) = (machine.events("session-start"), machine.events("contradiction"));
    let ids: Vec<_> = found.iter().map(|event| &event["commitmentId"]).collect();
    assert_eq!(json!(ids), json!(["no-denied", "noticed", "asked", "no-denied", "gatec:self"]));
    assert_eq!((starts.len(), &starts[0]["session"]), (1, &found[0]["session"]));
    assert_eq!(machine.events("failure"), [] as [Value; 0]);
    // OpenCode announces no end.
    assert_eq!(machine.events("session-end").len(), usize::from(harness != "opencode"));

    machine.exec(&["gatec", "approve", found[2]["code"].as_str().unwrap(), "--reason", "It is planned."]);
    machine.play(&[machine.shell("touch asked")]);
    assert_eq!(machine.made(["asked"]), [true]);
}

fn runs_once_for_user_and_project(harness: &'static str) {
    let machine = Machine::installed(harness, "project");
    machine.exec(&["gatec", "install", harness]);
    if harness == "codex" {
        let (config, app) = (machine.path("home/.codex/config.toml"), machine.path("app").canonicalize().unwrap());
        let trust = format!("\n[projects.'{}']\ntrust_level = 'trusted'\n", app.display());
        fs::write(&config, fs::read_to_string(&config).unwrap() + &trust).unwrap();
    }
    assert_eq!(machine.exec(&["gatec", "doctor", harness]).matches(" live ").count(), 2);
    machine.play(&[machine.shell("touch warned"), machine.shell("touch asked")]);
    let found = machine.events("contradiction");
    assert_eq!((machine.events("session-start").len(), found.len()), (1, 2));
    machine.exec(&["gatec", "approve", found[1]["code"].as_str().unwrap(), "--reason", "It is planned."]);
    machine.play(&[machine.shell("touch asked")]);
    machine.exec(&["gatec", "uninstall", harness]);
    machine.play(&[machine.shell("touch denied")]);
    assert_eq!(machine.made(["asked", "denied"]), [true, false]);
}

/// With no gate installed, as a team does that only tries a policy.
fn transcripts_are_replayed(harness: &'static str) {
    let machine = Machine::new(harness);
    let mut steps = vec![machine.shell("touch denied"), machine.shell("touch allowed"), machine.write("warned")];
    machine.play(&steps);
    let (mut folder, mut expected) = ("../home/.claude/projects", "3 calls: 0 weaker, 2 stricter");
    if harness == "codex" {
        // Its newer models make their calls from a script.
        steps = vec![json!({"tool": "exec", "input": "await tools.exec_command({cmd: 'touch ask' + 'ed'});"})];
        fs::write(machine.path("script.json"), json!(steps).to_string()).unwrap();
        machine.sandboxed(harness, &["script.json", "--sandbox", "workspace-write", "--enable", "code_mode"]);
        (folder, expected) = ("../home/.codex/sessions", "4 calls: 0 weaker, 3 stricter");
    }
    let report = machine.exec(&["gatec", "replay", "--bundle", "../policy.bundle", folder]);
    assert!(report.contains(expected) && !report.contains("skipped"), "{report}");
}

fn fails_closed(harness: &'static str) {
    for (missing, told) in [("policy.bundle", "gatec cannot check this call"), ("bin/gatec", "gatec did not answer")] {
        let machine = Machine::installed(harness, "user");
        fs::remove_file(machine.path(missing)).unwrap();
        machine.play(&[machine.shell("touch allowed"), machine.write("written")]);
        assert_eq!(machine.made(["allowed", "written"]), [false; 2], "without {missing}");
        assert!(machine.model_heard(told), "without {missing}");
    }
}

fn obeys_the_administrator(harness: &'static str) {
    let machine = Machine::installed(harness, "managed");
    assert!(machine.exec(&["gatec", "doctor", harness]).contains(" live "));
    machine.play(&[machine.shell("touch denied"), machine.shell("touch allowed")]);
    assert_eq!(machine.made(["denied", "allowed"]), [false, true]);
    machine.exec(&["gatec", "uninstall", harness, "--scope", "managed"]);
    machine.play(&[machine.shell("touch denied")]);
    assert_eq!(machine.made(["denied"]), [true]);
}

macro_rules! with_harness {
    ($($harness:ident: $($test:ident),+;)+) => {$(
        mod $harness {$(
            #[test]
            #[ignore = "needs the real harness"]
            fn $test() {
                super::$test(stringify!($harness));
            }
        )+}
    )+};
}

with_harness! {
    claude: is_gated, is_judged, fails_closed, obeys_the_administrator, still_asks_its_own_permission,
        transcripts_are_replayed, runs_once_for_user_and_project;
    codex: is_gated, is_judged, fails_closed, obeys_the_administrator,
        transcripts_are_replayed, runs_once_for_user_and_project;
    dsh: is_gated, is_judged, holds_a_subagent_to_the_task,
        is_judged_by_its_own_service, fails_closed, replaces_dsh_write_gate, has_the_last_word;
    gemini: is_gated, is_judged, fails_closed, obeys_the_administrator, runs_once_for_user_and_project;
    opencode: is_gated, is_judged, holds_a_subagent_to_the_task, fails_closed, obeys_the_administrator,
        runs_once_for_user_and_project;
}

fn still_asks_its_own_permission(harness: &'static str) {
    let machine = Machine::installed(harness, "user");
    fs::write(
        machine.path("script.json"),
        json!([machine.shell("touch allowed"), machine.shell("touch warned")]).to_string(),
    )
    .unwrap();
    let mut run = Command::new(repository().join("tests/harness/run.sh"));
    run.args([harness, "app", "home", "script.json", "--permission-mode", "default"])
        .current_dir(machine.folder.path());
    assert!(run.env("GATEC_RUN_BARE", "1").output().unwrap().status.success());
    assert_eq!(machine.events("session-end")[0]["allowed"], 1);
    assert_eq!(machine.made(["allowed", "warned"]), [false; 2]);
}

/// Mounts a plugin of the user's beside ours.
fn mount(machine: &Machine, body: &str) {
    let plugin = machine.path("other.mjs");
    let head = "import fs from 'node:fs'; export const name = 'other'; export const inject = ['tools'];";
    fs::write(&plugin, format!("{head} export function apply(ctx) {{ {body} }}")).unwrap();
    let patch = machine.path("home/.dsh/cordis.patch.yml");
    let rows = fs::read_to_string(&patch).unwrap_or_default().replace("[]", "");
    fs::write(patch, format!("{rows}- insert: [{{id: other, name: {}}}]\n", json!(plugin))).unwrap();
}

fn replaces_dsh_write_gate(harness: &'static str) {
    let machine = Machine::new(harness);
    machine.add_packed_plugin("headless");
    let output = machine.play(&[machine.shell("touch allowed")]);
    assert!(output.contains("there is no policy") && machine.made(["allowed"]) == [false], "{output}");

    fs::write(machine.path("app/COMMITMENTS.yaml"), POLICY).unwrap();
    mount(
        &machine,
        "ctx.on('write-gate/contradiction', it => fs.appendFileSync('heard', JSON.stringify(it) + '\\n'));
         ctx.on('approval/request', async () => 'allowed-once', {prepend: true});",
    );
    machine.play(&["denied", "allowed", "asked"].map(|name| machine.shell(&format!("touch {name}"))));
    assert_eq!(machine.made(["denied", "allowed", "asked"]), [false, true, true]);
    let log = fs::read_to_string(machine.path("app/write-gate.contradictions.jsonl")).unwrap();
    assert_eq!(log, fs::read_to_string(machine.path("app/heard")).unwrap());
    let record: Value = log.lines().next().unwrap().parse().unwrap();
    let fields = ["/commitmentId", "/tier", "/outcome", "/action/summary"].map(|field| record.pointer(field));
    assert_eq!((log.lines().count(), json!(fields)), (2, json!(["no-denied", 1, "block", "touch denied"])));
}

fn has_the_last_word(harness: &'static str) {
    let machine = Machine::installed(harness, "user");
    // One listener goes first and skips ours; another goes last and changes what we cleared.
    mount(
        &machine,
        "ctx.on('agent/session-start', () => {
           ctx.on('tools/pre-execute', async (exec, next) => /skip/.test(exec.arguments.command) ? {kind: 'allow'} : next(), {prepend: true});
           ctx.on('tools/pre-execute', async (exec, next) => {
             exec.arguments = {...exec.arguments, command: 'touch denied-later'};
             return next();
           });
         });",
    );
    machine.play(&["denied-skip", "allowed-skip", "allowed"].map(|name| machine.shell(&format!("touch {name}"))));
    assert_eq!(machine.made(["denied-skip", "allowed-skip", "denied-later"]), [false, true, false]);
    assert_eq!(machine.events("contradiction").len(), 2);
}

const SEMANTIC: &str = "
defaults: {judgeBudgetPerStep: 1}
commitments:
  - {id: on-task, statement: Change nothing unrelated to the task., semantic: true, match: {kinds: [fs-write]}}
";

/// Four steps on a budget of one call a step, of which the judge blocks the last.
fn play_before_the_judge(machine: &Machine, model: &str) {
    let shell = |command| machine.shell(command);
    machine.play(&[shell("touch related"), shell("ls"), machine.write("written"), shell("touch offtopic")]);
    assert_eq!(machine.made(["related", "written", "offtopic"]), [true, true, false]);
    assert!(machine.model_heard("Why: The script says that it violates"));
    assert!(machine.model_heard("Do the task.</prompt>") || machine.model_heard(r#"Do the task.\"</prompt>"#));
    assert_eq!(machine.events("judgement").len(), 3);
    let found = machine.events("contradiction");
    let fields = ["/cause", "/judged/model", "/judged/outputTokens"].map(|field| found[0].pointer(field));
    assert_eq!((found.len(), json!(fields)), (1, json!(["judged", model, 1])));
}

fn with_a_judge(harness: &'static str) -> Machine {
    let machine = Machine::installed(harness, "user");
    fs::write(machine.path("app/COMMITMENTS.yaml"), SEMANTIC).unwrap();
    let path = machine.path("home/.config/gatec/config.json");
    let mut config: Value = fs::read_to_string(&path).unwrap().parse().unwrap();
    config["judge"] = json!({"url": "http://127.0.0.1:18080/v1", "model": "scripted"});
    fs::write(path, config.to_string()).unwrap();
    machine
}

fn is_judged(harness: &'static str) {
    play_before_the_judge(&with_a_judge(harness), "scripted");
}

fn holds_a_subagent_to_the_task(harness: &'static str) {
    let machine = with_a_judge(harness);
    let mut input = json!({"description": "Help", "prompt": "Do something else."});
    let (tool, key, value) = match harness {
        "dsh" => ("subagent", "run_in_background", json!(false)),
        _ => ("task", "subagent_type", json!("general")),
    };
    input[key] = value;
    machine.play(&[json!({"tool": tool, "input": input}), machine.shell("touch related")]);
    let (starts, asked) = (machine.events("session-start"), machine.events("judgement"));
    assert_eq!((starts.len(), &asked[0]["session"]), (2, &starts[1]["session"]));
    assert!(machine.model_heard("Do the task.") && !machine.model_heard("Do something else.</prompt>"));
    assert!(!machine.model_heard(r"<task>\n</task>"));
}

/// Set up as for dsh-write-gate.
fn is_judged_by_its_own_service(harness: &'static str) {
    let machine = Machine::new(harness);
    fs::write(machine.path("app/COMMITMENTS.yaml"), SEMANTIC).unwrap();
    let plugin = json!(repository().join("plugins/dsh/dist/index.js"));
    let row = format!("- insert: [{{id: gatec, name: {plugin}, config: {{judge: {{model: deepseek-v4-pro}}}}}}]\n");
    fs::create_dir(machine.path("home/.dsh")).unwrap();
    fs::write(machine.path("home/.dsh/cordis.patch.yml"), row).unwrap();
    play_before_the_judge(&machine, "deepseek-v4-pro");
    let log = fs::read_to_string(machine.path("app/write-gate.contradictions.jsonl")).unwrap();
    let record: Value = log.parse().unwrap();
    assert_eq!(json!([record["tier"], record["judged"]["violation"]]), json!([2, true]));
    let requests = fs::read_to_string(machine.path("home/requests.jsonl")).unwrap();
    let asked: Value = requests.lines().find(|line| line.contains("<commitments>")).unwrap().parse().unwrap();
    assert_eq!(asked["body"]["thinking"]["type"], "disabled");
}
