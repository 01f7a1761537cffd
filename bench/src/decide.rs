//! A whole decision in a warm process, on the real file system, against another parser's parse alone.

use std::hint::black_box;
use std::time::Duration;

use anyhow::Result;
use gatec_agent::disk::Disk;
use gatec_gate::action::Action;
use gatec_gate::host::Empty;
use gatec_gate::rule::Mode;
use gatec_gate::verdict::Facts;
use gatec_gate::{Arena, Context, Layer};
use serde_json::json;

use crate::report::{self, Target};
use crate::rules::Kind;
use crate::timing::{median, race, seconds};
use crate::{Bench, compile, repository};

fn median_of<T>(items: &[T], mut work: impl FnMut(&T) -> Result<()>) -> Result<f64> {
    let mut times = items.iter().map(|item| seconds(|| work(item))).collect::<Result<Vec<_>>>()?;
    Ok(median(&mut times))
}

pub fn context<'a>(workspace: &'a str, home: &'a str, facts: &'a Facts) -> Context<'a> {
    Context { workspace, home, harness: None, facts, host: &Disk, typed_input_escapes: false }
}

pub fn run(bench: &Bench) -> Result<()> {
    report::heading("Parse, effects and match: median over real commands");
    let [workspace, home] = [bench.workspace(), bench.path("home")].map(|path| path.to_string_lossy().into_owned());
    let action = |command| gatec_gate::tool::action("Bash", json!({"command": command}), &workspace);
    let actions: Vec<Action> = bench.commands.iter().map(action).collect();
    let facts = Facts::new();
    let context = context(&workspace, &home, &facts);

    let mut policies = Vec::new();
    for path in ["tests/cases/policy.yaml", "examples/company/commitments.yaml"] {
        let policy = std::fs::read_to_string(repository(path))?;
        policies.push((path.to_owned(), policy.clone(), context));
        // brush-parser asks the kernel nothing, so this is the like-for-like figure.
        policies.push((format!("{path}, with no disk to consult"), policy, Context { host: &Empty, ..context }));
    }
    for kind in [Kind::Run, Kind::Regex, Kind::Path] {
        policies.push((kind.measure(1_000), kind.policy(&kind.patterns(1_000, bench.args.seed)), context));
    }
    let options = brush_parser::ParserOptions::default();
    for (number, (name, policy, context)) in policies.iter().enumerate() {
        let stack = [Layer { bundle: compile::bundle(policy)?, mode: Mode::Enforce }];
        let mut arena = Arena::default();
        let mut ours = || {
            median_of(&actions, |action| {
                arena.reset();
                black_box(gatec_gate::decide(&arena, &stack, action, context)?.verdict());
                Ok(())
            })
        };
        let mut theirs = || {
            median_of(&bench.commands, |command| {
                drop(black_box(brush_parser::Parser::new(command.as_bytes(), &options).parse_program()));
                Ok(())
            })
        };
        let [ours, theirs] = race(Duration::from_secs(2), [&mut ours, &mut theirs])?;
        report::compare(name, ours, "brush-parser's parse", theirs, Target::Faster(1.0).when(number < 2));
        if number == 0 {
            report::under(name, ours, 10e-6, report::time);
        }
    }
    Ok(())
}
