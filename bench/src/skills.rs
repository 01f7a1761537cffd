//! What skill choice adds to a call that loads a skill.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::timing::race;
use crate::{Bench, child, compile, report};

const BUDGET: Duration = Duration::from_secs(3);
const RULE: &str = "commitments: [{id: no-wipe, statement: Never wipe., match: {skills: [wipe-*]}}]";

/// Returns the hook's seconds and its answer.
fn send(bench: &Bench, bundle: &str, event: &str, mut payload: Value) -> Result<(f64, String)> {
    let mut hook = bench.command(&bench.args.gatec);
    hook.args(["hook", "claude", "--bundle"]).arg(bench.path(bundle)).env("CLAUDE_CODE_SESSION_ATTENDED", "1");
    (payload["hook_event_name"], payload["session_id"]) = (event.into(), bundle.into());
    payload["cwd"] = json!(bench.workspace());
    child::run(&mut hook, &payload.to_string())
}

fn compare(bench: &Bench, measure: &str, call: &Value) -> Result<()> {
    let time = |bundle: &str| {
        let (time, answer) = send(bench, bundle, "PreToolUse", call.clone())?;
        let asks = bundle == "skills-on";
        ensure!(answer.contains("best fit first") == asks, "{call} is answered with {answer}");
        Ok(time)
    };
    let [on, off] = race(BUDGET, [&mut || time("skills-on"), &mut || time("skills-off")])?;
    report::alone(measure, format!("{}; {} with it off", report::time(on), report::time(off)));
    Ok(())
}

pub fn run(bench: &Bench) -> Result<()> {
    report::heading("Skill choice, in Claude Code's hook");
    for (bundle, enabled) in [("skills-on", true), ("skills-off", false)] {
        let policy = bench.file("skills.yaml", format!("skills: {{enabled: {enabled}}}\n{RULE}"))?;
        child::run(&mut compile::command(bench, &policy, &bench.path(bundle)), "")?;
    }
    send(bench, "skills-on", "UserPromptSubmit", json!({"prompt": "Find the large files and sort them by size."}))?;

    for count in [20, 200, 2_000].into_iter().filter(|&count| bench.includes(count)) {
        for (at, command) in bench.commands.iter().cycle().take(count).enumerate() {
            let folder = bench.path(&format!("home/.claude/skills/skill-{at}"));
            std::fs::create_dir_all(&folder)?;
            let description = json!(String::from_iter(command.chars().take(300)));
            std::fs::write(folder.join("SKILL.md"), format!("---\ndescription: {description}\n---\nRun it.\n"))?;
        }
        let measure = format!("A pick among {} skills", report::count(count));
        compare(bench, &measure, &json!({"tool_name": "Skill", "tool_input": {"skill": "skill-0"}}))?;
    }
    Ok(std::fs::remove_dir_all(bench.path("home/.claude/skills"))?)
}
