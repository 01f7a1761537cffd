//! A whole decision, from the shell's text, against Cedar and Regorus on the same rules and on calls already split up.

mod translate;

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use anyhow::{Context as _, Result, ensure};
use gatec_gate::action::Action;
use gatec_gate::rule::Mode;
use gatec_gate::verdict::{Cause, Facts};
use gatec_gate::{Arena, Context, Decision, Layer};
use serde_json::{Value, json};

use self::translate::{Language, Parts, Rule};
use crate::report::{self, Target};
use crate::rules::Kind;
use crate::timing::{median, seconds};
use crate::{Bench, compile};

const CALLS: usize = 400;
const ROUNDS: usize = 7;
/// One call in so many is made to break a rule.
const BREAK_EVERY: usize = 10;

struct Call {
    command: String,
    action: Action,
    denied: bool,
}

pub fn run(bench: &Bench) -> Result<()> {
    report::heading("A whole decision beside general policy engines, over real commands");
    let [workspace, home] = [bench.workspace(), bench.path("home")].map(|path| path.to_string_lossy().into_owned());
    let facts = Facts::new();
    let context = crate::decide::context(&workspace, &home, &facts);
    for kind in [Kind::Run, Kind::Path] {
        for count in [10, 1_000] {
            compare(bench, kind, count, &context)?;
        }
    }
    Ok(())
}

fn compare(bench: &Bench, kind: Kind, count: usize, context: &Context) -> Result<()> {
    let translated = kind.patterns(10 * count, bench.args.seed).into_iter().filter_map(|pattern| {
        let rule = if kind == Kind::Run { Rule::run(&pattern) } else { Rule::path(&pattern, context.workspace)? };
        Some((pattern, rule))
    });
    let (patterns, rules): (Vec<_>, Vec<_>) = translated.take(count).unzip();
    ensure!(rules.len() == count, "too few rules have a translation");
    let stack = [Layer { bundle: compile::bundle(&kind.policy(&patterns))?, mode: Mode::Enforce }];
    let (calls, parts) = calls(bench, kind, &rules, &stack, context)?;

    let mut arena = Arena::default();
    let mut ours = || {
        let time = |call: &Call| {
            seconds(|| {
                arena.reset();
                Ok(gatec_gate::decide(&arena, &stack, &call.action, context)?.verdict())
            })
        };
        calls.iter().map(time).collect::<Result<Vec<_>>>()
    };
    for sliced in [false, true].into_iter().filter(|&sliced| !sliced || (kind == Kind::Run && count == 1_000)) {
        let start =
            |name, language| Engine::start(bench, name, &translate::job(language, &rules, &parts, sliced), &calls);
        let mut cedar = start("cedar", Language::Cedar)?;
        let mut machine = start("regorus-vm", Language::Rego)?;
        let mut interpreter = start("regorus-interpreter", Language::Rego)?;
        let rounds = (0..ROUNDS).map(|_| Ok([ours()?, cedar.round()?, machine.round()?, interpreter.round()?]));
        let rounds = rounds.collect::<Result<Vec<_>>>()?;
        let of_call =
            |rival: usize, call: usize| median(&mut Vec::from_iter(rounds.iter().map(|round| round[rival][call])));
        let times = [0, 1, 2, 3].map(|rival| Vec::from_iter((0..calls.len()).map(|call| of_call(rival, call))));
        let measure = kind.measure(count) + if sliced { ", sliced by program" } else { "" };
        show(&measure, times, Target::Faster(20.0).when(count == 1_000 && !sliced));
    }
    Ok(())
}

/// `times` has each call's, for gatec, Cedar, Regorus's VM and its interpreter.
fn show(measure: &str, times: [Vec<f64>; 4], target: Target) {
    let means = times.each_ref().map(|times| times.iter().sum::<f64>() / times.len() as f64);
    let medians = times.map(|mut times| median(&mut times));
    for (statistic, [ours, cedar, machine, interpreter]) in [("median", medians), ("mean", means)] {
        let regorus = if machine < interpreter { "Regorus's VM" } else { "Regorus's interpreter" };
        let peers = [("Cedar", cedar, target), (regorus, machine.min(interpreter), target)];
        report::compare_all(&format!("{measure}: {statistic}"), ours, &peers);
    }
}

fn calls(
    bench: &Bench,
    kind: Kind,
    rules: &[Rule],
    stack: &[Layer],
    context: &Context,
) -> Result<(Vec<Call>, Vec<Parts>)> {
    let mut rng = fastrand::Rng::with_seed(bench.args.seed);
    let (mut calls, mut parts) = (Vec::new(), Vec::new());
    for (number, real) in bench.sample(CALLS).enumerate() {
        let breaks = number % BREAK_EVERY == 0;
        let command = match breaks {
            true => format!("{}\n{real}", rules[rng.usize(..rules.len())].breaking_command()),
            false => real.to_owned(),
        };
        let action = gatec_gate::tool::action("Bash", json!({"command": command}), context.workspace);
        let arena = Arena::default();
        let decision = gatec_gate::decide(&arena, stack, &action, context)?;
        let Some(split) = split(kind, &decision) else { continue };
        // The engines know no "may fire".
        let denied = decision.findings.iter().any(|finding| finding.cause == Cause::Structural);
        drop(decision);
        parts.push(split);
        calls.push(Call { command, action, denied });
    }
    ensure!(calls.iter().any(|call| call.denied) && !calls.iter().all(|call| call.denied), "all verdicts are alike");
    Ok((calls, parts))
}

/// Each run or path once. Under path rules, a call is left out if an engine would have nothing to do, or could not be
/// told what it does: it has no path, or acts on a whole tree.
fn split(kind: Kind, decision: &Decision) -> Option<Parts> {
    if kind == Kind::Run {
        let runs = decision.invocations().map(|argv| Vec::from_iter(argv.iter().map(|&word| word.to_owned())));
        return Some(Parts::Runs(Vec::from_iter(BTreeSet::from_iter(runs))));
    }
    let on_paths = decision.effects().filter(|effect| matches!(effect.kind, "read" | "write"));
    let paths = on_paths.map(|effect| effect.below.is_none().then(|| effect.target.into_owned()));
    let paths = paths.collect::<Option<BTreeSet<_>>>()?;
    (!paths.is_empty()).then(|| Parts::Paths(Vec::from_iter(paths)))
}

/// A `gatec-bench-engines` process, which has compiled its policies and agrees with gatec on every call.
struct Engine {
    process: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Engine {
    fn start(bench: &Bench, name: &str, job: &Value, calls: &[Call]) -> Result<Engine> {
        let mut command = bench.command(&bench.args.engines);
        command.arg(name).arg(bench.file("job.json", job.to_string())?).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().with_context(|| format!("starting {command:?}"))?;
        let answers = BufReader::new(process.stdout.take().context("no output")?).lines();
        let mut engine = Engine { process, answers };
        let verdicts: Vec<bool> = serde_json::from_str(&engine.answer()?)?;
        ensure!(verdicts.len() == calls.len(), "{name} has left out calls");
        for (call, denied) in calls.iter().zip(verdicts) {
            ensure!(denied == call.denied, "{name} and gatec disagree on `{}`", call.command);
        }
        Ok(engine)
    }

    fn answer(&mut self) -> Result<String> {
        Ok(self.answers.next().context("the engine has ended")??)
    }

    fn round(&mut self) -> Result<Vec<f64>> {
        writeln!(self.process.stdin.as_ref().context("no input")?)?;
        Ok(serde_json::from_str(&self.answer()?)?)
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // This closes its input, which ends it.
        let _ = self.process.wait();
    }
}
