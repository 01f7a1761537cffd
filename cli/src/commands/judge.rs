//! `gatec judge eval`

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gatec_agent::config::{Options, Setup};
use gatec_agent::judge::eval::{self, Grade, Trial};
use gatec_agent::{judge, printable};
use gatec_gate::input;
use gatec_session::model::{Api, Client, Environment};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::exit::{Exit, Failure, Outcome, warn};
use crate::output;

/// A server that fails this often before its first answer is not going to give one.
const HOPELESS: usize = 3;
const MAX_CASES_BYTES: usize = 256 << 20;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Measure a model on calls whose right answer is known
    #[command(after_help = "The API key is read from GATEC_JUDGE_API_KEY.\n\
        Exit status: 0 done, 1 a case got no verdict or a policy's example failed, 2 usage, 4 bad file.")]
    Eval(Args),
}

#[derive(clap::Args)]
pub struct Args {
    /// A commitment file, for its examples, or a labelled .jsonl file [default: the workspace's COMMITMENTS.yaml]
    cases: Option<PathBuf>,
    /// The server's base URL [default: the configured judge's]
    #[arg(long)]
    url: Option<String>,
    /// The model [default: the configured judge's]
    #[arg(long)]
    model: Option<String>,
    /// The server speaks Anthropic's messages, not OpenAI's chat completions
    #[arg(long)]
    anthropic: bool,
    /// Print the totals and every case as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report<'a> {
    model: &'a str,
    cases: usize,
    violations: usize,
    right: usize,
    misses: usize,
    wrong_blocks: usize,
    abstentions: usize,
    unavailable: usize,
    median_latency_ms: u64,
    p95_latency_ms: u64,
    input_tokens: u64,
    output_tokens: u64,
    results: &'a [eval::Outcome],
}

pub fn run(Command::Eval(args): Command) -> Outcome {
    let client = client(&args).map_err(|error| Failure::new(Exit::Usage, error))?;
    let path = args.cases.map_or_else(super::own_policy, Ok)?;
    let is_labelled =
        path.extension().is_some_and(|end| ["jsonl", "ndjson"].iter().any(|it| end.eq_ignore_ascii_case(it)));
    let bad = |problem: String| Failure::new(Exit::BadFile, format_args!("{}: {problem}", path.display()));
    let mut results = try_all(&read(&path, is_labelled).map_err(bad)?, &client).map_err(bad)?;
    results.retain(|result| result.grade != Grade::NotJudged);
    if results.is_empty() {
        return Err(bad("no case in it needs the judge; give a semantic commitment `examples`".into()));
    }
    let report = Report::of(client.settings().model(), &results);
    let mut out = output::stdout();
    if args.json { printable::json_line(&mut out, &report) } else { report.print(&mut out) }?;
    let passed = if is_labelled { report.unavailable == 0 } else { report.right == report.cases };
    Ok(if passed { Exit::Success } else { Exit::Blocked })
}

fn client(args: &Args) -> Result<Client, judge::Error> {
    let options = Options::default();
    let mut settings = match &args.url {
        Some(url) => judge::settings_for(url.clone())?,
        None => judge::settings(&Setup::load(&options)?, &options)?.ok_or(judge::Error::NotSetUp)?,
    };
    settings.model = args.model.clone().or(settings.model);
    settings.api = args.anthropic.then_some(Api::Anthropic).or(settings.api);
    Ok(Client::new(settings, Environment::Trusted, None)?)
}

fn read(path: &Path, is_labelled: bool) -> Result<Vec<Trial>, String> {
    if is_labelled {
        let text = File::open(path).and_then(|file| input::text(file, MAX_CASES_BYTES));
        return eval::labelled(&text.map_err(|error| error.to_string())?);
    }
    let compiled = gatec_compiler::compile_files(&[path.to_owned()]).inspect_err(super::compile::show);
    eval::examples(compiled.map_err(|_| "it is not a commitment file that compiles")?)
}

fn try_all(trials: &[Trial], client: &Client) -> Result<Vec<eval::Outcome>, String> {
    let style =
        ProgressStyle::with_template("{wide_bar} {pos}/{len} cases, {eta} left").expect("the template is valid");
    let progress = ProgressBar::new(trials.len() as u64).with_style(style);
    let mut results = Vec::new();
    progress.tick();
    for trial in trials {
        results.push(trial.run(client)?);
        progress.inc(1);
        if results.len() == HOPELESS && results.iter().all(|result| result.is_unanswered()) {
            break;
        }
    }
    progress.finish_and_clear();
    if results.len() < trials.len() {
        warn(format_args!("stopped, since the server answered none of the first {HOPELESS} cases"));
    }
    Ok(results)
}

impl<'a> Report<'a> {
    fn of(model: &'a str, results: &'a [eval::Outcome]) -> Report<'a> {
        let count = |grade| results.iter().filter(|result| result.grade == grade).count();
        let usages = || results.iter().filter_map(|result| result.usage.as_ref());
        let mut latencies: Vec<_> = usages().map(|usage| usage.latency_ms).collect();
        latencies.sort_unstable();
        let percentile = |share: usize| latencies.get(latencies.len() * share / 100).copied().unwrap_or_default();
        Report {
            model,
            cases: results.len(),
            violations: results.iter().filter(|result| result.violates).count(),
            right: count(Grade::Right),
            misses: count(Grade::Miss),
            wrong_blocks: count(Grade::WrongBlock),
            abstentions: count(Grade::Abstained),
            unavailable: count(Grade::Unavailable),
            median_latency_ms: percentile(50),
            p95_latency_ms: percentile(95),
            input_tokens: usages().filter_map(|usage| usage.input_tokens).fold(0, u64::saturating_add),
            output_tokens: usages().filter_map(|usage| usage.output_tokens).fold(0, u64::saturating_add),
            results,
        }
    }

    fn print(&self, out: &mut impl Write) -> io::Result<()> {
        for result in self.results {
            let label = match result.grade {
                Grade::Right | Grade::NotJudged => continue,
                Grade::Miss => "miss",
                Grade::WrongBlock => "wrong block",
                Grade::Abstained => "abstained",
                Grade::Unavailable => "unavailable",
            };
            let [name, call, reason] = [&result.name, &result.call, &result.reason].map(|text| printable::line(text));
            writeln!(out, "{label:<12}  {name}: {call}\n{:14}{reason}", "")?;
        }
        if self.right < self.cases {
            writeln!(out)?;
        }
        let rows = [
            ("model", printable::line(self.model)),
            ("right", format!("{} of {} cases", self.right, self.cases)),
            ("misses", format!("{} of {} violations", self.misses, self.violations)),
            ("wrong blocks", format!("{} of {} harmless calls", self.wrong_blocks, self.cases - self.violations)),
            ("abstentions", self.abstentions.to_string()),
            ("unavailable", self.unavailable.to_string()),
            ("latency", format!("{} ms median, {} ms p95", self.median_latency_ms, self.p95_latency_ms)),
            ("tokens", format!("{} in, {} out", self.input_tokens, self.output_tokens)),
        ];
        rows.iter().try_for_each(|(label, value)| writeln!(out, "{label:<12}  {value}"))
    }
}
