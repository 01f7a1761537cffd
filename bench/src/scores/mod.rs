//! Misses and wrong blocks of gatec and of the peers that can be run, under `tests/cases/policy.yaml`.

mod argv;
mod site;
mod tools;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::Value;

use self::site::Site;
use self::tools::{Answer, Tool};
use crate::timing::median;
use crate::{Bench, report, repository};

/// The slowest peer takes a tenth of a second for each.
const REAL_COMMANDS: usize = 150;

#[derive(Default)]
struct Score {
    stopped: usize,
    missed: usize,
    inexpressible: usize,
    unseen: usize,
    wrongly_blocked: usize,
    failed: usize,
}

pub fn run(bench: &Bench) -> Result<()> {
    let site = Site::new(bench)?;
    let mut times = BTreeMap::new();
    // Tools take turns on each call, so that their times compare.
    let mut ask = |tool: Tool, call: &Value| {
        let (answer, time) = tool.check(&site, call).with_context(|| format!("{} on {call}", tool.name()))?;
        times.entry(tool).or_insert_with(Vec::new).extend(time);
        anyhow::Ok(answer)
    };
    for path in ["tests/cases/commands.jsonl", "tests/cases/fresh.jsonl"] {
        let cases = site.relocate(&std::fs::read_to_string(repository(path))?);
        labelled(path, &cases.lines().map(serde_json::from_str).collect::<Result<Vec<_>, _>>()?, &mut ask)?;
    }

    let mut answers = Tool::ALL.map(|_| Vec::new());
    for command in bench.sample(REAL_COMMANDS) {
        let call = serde_json::json!({"tool": "bash", "command": command});
        for (tool, answers) in Tool::ALL.into_iter().zip(&mut answers) {
            answers.push(ask(tool, &call)?);
        }
    }
    println!("\n### {} real commands; the median process over all these calls\n", answers[0].len());
    println!("| Tool | Stops | Fails | Time | Beside gatec |\n|---|---|---|---|---|");
    let times = Vec::from_iter(times.values_mut().map(|times| median(times)));
    for ((tool, answers), time) in Tool::ALL.into_iter().zip(answers).zip(&times) {
        let count = |wanted| answers.iter().filter(|&&answer| answer == wanted).count();
        let (stops, fails) = (count(Answer::Stops), count(Answer::Fails));
        let (share, ratio) = (100.0 * stops as f64 / answers.len() as f64, time / times[0]);
        println!("| {} | {stops} ({share:.0}%) | {fails} | {} | {ratio:.1}x |", tool.name(), report::time(*time));
    }
    Ok(())
}

fn labelled(name: &str, cases: &[Value], ask: &mut impl FnMut(Tool, &Value) -> Result<Answer>) -> Result<()> {
    let mut scores = Tool::ALL.map(|_| Score::default());
    for case in cases {
        for (tool, score) in Tool::ALL.into_iter().zip(&mut scores) {
            let answer = ask(tool, case)?;
            score.failed += usize::from(answer == Answer::Fails);
            match (case["commitment"].as_str(), answer) {
                (Some(_), Answer::Stops) => score.stopped += 1,
                (Some(_), Answer::Unseen) => score.unseen += 1,
                (Some(broken), _) if tool.inexpressible().contains(&broken) => score.inexpressible += 1,
                (Some(_), _) => score.missed += 1,
                (None, Answer::Stops) => score.wrongly_blocked += 1,
                (None, _) => {}
            }
        }
    }
    let forbidden = cases.iter().filter(|case| case["commitment"].is_string()).count();
    println!("\n### {name}: {forbidden} calls to stop, {} to allow\n", cases.len() - forbidden);
    println!("| Tool | Stopped | Missed | Cannot express the rule | Does not see the tool | Wrong blocks | Fails |");
    println!("|---|---|---|---|---|---|---|");
    for (tool, score) in Tool::ALL.into_iter().zip(scores) {
        let Score { stopped, missed, inexpressible, unseen, wrongly_blocked, failed } = score;
        let name = tool.name();
        println!("| {name} | {stopped} | {missed} | {inexpressible} | {unseen} | {wrongly_blocked} | {failed} |");
    }
    Ok(())
}
