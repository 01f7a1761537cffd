//! `gatec check`

mod batch;
mod report;

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gatec_agent::config::Options;
use gatec_agent::disk::{self, Disk};
use gatec_agent::{harness, home, policy, printable};
use gatec_gate::action::{Action, Kind};
use gatec_gate::bundle::{Bundle, BundleError};
use gatec_gate::path::normalize;
use gatec_gate::rule::{Mode, RuleId};
use gatec_gate::tool::Call;
use gatec_gate::verdict::Facts;
use gatec_gate::{Arena, Context, Layer, decide};
use gatec_session::judge::{self, Case};
use gatec_session::model::Client;
use gatec_session::task::Task;
use serde_json::{Map, Value};

use self::report::Report;
use crate::exit::{Exit, Failure, Outcome, until_unread, warn};
use crate::output;

#[derive(clap::Args)]
#[command(args_override_self = true, group = clap::ArgGroup::new("policy").required(true).multiple(true))]
#[command(after_help = "Exit status: 0 allow, 1 block or ask, 2 usage, 3 warn, 4 bad file, 5 internal.")]
pub struct Args {
    /// A commitment file; with several policies, the strictest verdict wins
    #[arg(long, value_name = "FILE", group = "policy")]
    commitments: Vec<PathBuf>,
    /// A compiled bundle
    #[arg(long = "bundle", value_name = "FILE", group = "policy")]
    bundles: Vec<PathBuf>,
    #[command(flatten)]
    call: CallArgs,
    /// Read one JSON call a line, and print one JSON verdict a line
    #[arg(long, conflicts_with = "CallArgs")]
    batch: bool,
    /// Where the call is made [default: the workspace if given, else here]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// What relative globs start from [default: the Git root of --cwd]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Take a fact as given, such as git.branch=main
    #[arg(long = "fact", value_name = "NAME=VALUE", value_parser = fact)]
    facts: Vec<(String, String)>,
    /// Ask the configured model about semantic commitments; without this, failMode decides them
    #[arg(long)]
    judge: bool,
    /// What the user asked for, which the judge is shown
    #[arg(long, value_name = "TEXT", requires = "judge")]
    task: Option<String>,
    /// Show what the call does, and why each commitment applies
    #[arg(long)]
    explain: bool,
    /// Print the verdict as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct CallArgs {
    /// The tool, as a harness names it: bash, Write, mcp__github__create_issue
    #[arg(long, value_name = "NAME", required_unless_present = "batch")]
    tool: Option<String>,
    /// A shell tool's command, or a patch
    #[arg(long, allow_hyphen_values = true)]
    command: Option<String>,
    /// A file tool's path
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<String>,
    /// The text that a file tool writes
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    content: Option<String>,
    /// A fetch tool's address
    #[arg(long)]
    url: Option<String>,
    /// The tool's arguments, as a JSON object
    #[arg(long, value_name = "JSON")]
    args: Option<String>,
}

pub(super) fn fact(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("a fact is written NAME=VALUE, such as git.branch=main")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// A mistyped fact would be ignored, and the verdict be about another situation than was meant.
pub(super) fn check_facts<'n>(names: impl IntoIterator<Item = &'n String>, layers: &[Layer]) -> Result<(), String> {
    let tested = || {
        let rules = layers
            .iter()
            .flat_map(|Layer { bundle, .. }| (0..bundle.rule_count()).flat_map(|id| bundle.rule(RuleId(id))));
        rules.flat_map(|rule| rule.when.iter().flatten()).map(|condition| condition.name.clone()).collect()
    };
    names.into_iter().try_for_each(|name| gatec_compiler::check_supplied_fact(name, tested))
}

pub(super) fn folder(path: &Path) -> Result<String, Failure> {
    let path =
        std::path::absolute(path).map_err(|error| Failure::new(Exit::Usage, format_args!("bad folder: {error}")))?;
    Ok(normalize(&path.to_string_lossy()).into_owned())
}

pub fn run(args: Args) -> Outcome {
    let cwd = folder(args.cwd.as_deref().or(args.workspace.as_deref()).unwrap_or(Path::new(".")))?;
    let single = (!args.batch).then(|| args.call.into_action(&cwd)).transpose()?;
    let (layers, orders) = load(&args.commitments, &args.bundles)?;
    check_facts(args.facts.iter().map(|(name, _)| name), &layers).map_err(|why| Failure::new(Exit::Usage, why))?;
    let checker = Checker {
        layers,
        orders,
        file: args.commitments.iter().chain(&args.bundles).next().map(|path| folder(path)).transpose()?,
        workspace: args.workspace.as_deref().map_or_else(|| Ok(disk::workspace(&cwd)), folder)?,
        home: folder(&home::user_home()?)?,
        facts: args.facts.into_iter().collect(),
        judge: args.judge.then(|| gatec_agent::judge::client(&Options::default())),
        task: args.task,
        cwd,
    };
    if let Some(Err(why)) = &checker.judge {
        warn(why);
    }
    let Some((action, warnings)) = single else { return until_unread(batch::run(&checker)) };
    let mut out = io::BufWriter::new(output::stdout());
    let printed = checker.check(&Arena::default(), &action, Facts::new(), None, |mut report| {
        report.warnings.extend(warnings);
        report.warnings.iter().for_each(warn);
        match (args.json, args.explain) {
            (true, _) => printable::json_line(&mut out, &report),
            (false, true) => report.explain(&mut out),
            (false, false) => report.summarise(&mut out),
        }
        .and_then(|()| out.flush())
        .map(|()| report.exit())
    });
    Ok(printed.map_err(|error| Failure::new(Exit::BadFile, error))??)
}

impl CallArgs {
    /// With warnings about the options.
    fn into_action(self, cwd: &str) -> Result<(Action, Vec<String>), Failure> {
        let usage = |message: String| Failure::new(Exit::Usage, message);
        let args = self.args.map(|json| serde_json::from_str::<Map<String, Value>>(&json)).transpose();
        let args = args.map_err(|error| usage(format!("--args is not a JSON object: {error}")))?;
        let paths = Some(self.paths).filter(|paths| !paths.is_empty());
        let (has_paths, has_command) = (paths.is_some(), self.command.is_some());
        let is_bare = !has_paths && !has_command && args.is_none();
        let CallArgs { tool, command, content, url, .. } = self;
        let call = Call { tool, command, paths, content, url, args, ..Call::default() };
        let (action, _) = call.into_action(cwd).map_err(|error| usage(error.to_string()))?;
        if is_bare && !matches!(action.kind, Kind::Net | Kind::Other) {
            return Err(usage(format!("a call to {} needs --command or --path", action.tool)));
        }
        let is_ignored = has_paths && action.kind == Kind::Shell && action.files.is_empty();
        let warnings = [
            is_ignored.then(|| "--path is ignored for a shell tool: its paths come from --command".to_owned()),
            (has_command && action.kind == Kind::Other).then(|| {
                format!("{} is no shell tool, so --command is not read as a command; try --tool bash", action.tool)
            }),
        ];
        Ok((action, warnings.into_iter().flatten().collect()))
    }
}

/// Where each commitment stands in its file.
type Order = HashMap<String, usize>;

pub(super) fn load(commitments: &[PathBuf], bundles: &[PathBuf]) -> Result<(Vec<Layer>, Vec<Order>), Failure> {
    let layer = |path: &Path, bundle: Result<Bundle, BundleError>| {
        let bundle = bundle.and_then(|bundle| bundle.verify().map(|()| bundle));
        let bundle = bundle.map_err(|error| Failure::new(Exit::BadFile, policy::Error::bundle(path, error)))?;
        Ok::<_, Failure>(Layer { bundle, mode: Mode::Enforce })
    };
    let (mut layers, mut orders) = (Vec::new(), Vec::new());
    for path in commitments {
        let compiled = gatec_compiler::compile_files(std::slice::from_ref(path)).map_err(|diagnostics| {
            super::compile::show(&diagnostics);
            Failure::new(Exit::BadFile, format_args!("{} cannot be used", path.display()))
        })?;
        super::compile::show(&compiled.warnings);
        layers.push(layer(path, Bundle::from_bytes(compiled.bytes))?);
        orders.push(compiled.order.into_iter().zip(0..).collect());
    }
    for path in bundles {
        layers.push(layer(path, Bundle::open(path))?);
        orders.push(Order::new());
    }
    Ok((layers, orders))
}

struct Checker {
    layers: Vec<Layer>,
    /// One for each layer. A bundle does not know its file's order.
    orders: Vec<Order>,
    /// The first policy.
    file: Option<String>,
    cwd: String,
    workspace: String,
    home: String,
    facts: Facts,
    judge: Option<Result<Client, gatec_agent::judge::Error>>,
    task: Option<String>,
}

impl Checker {
    /// `facts` and `task` are this call's own, and win over the options'.
    fn check<T>(
        &self,
        arena: &Arena,
        action: &Action,
        mut facts: Facts,
        task: Option<&str>,
        show: impl FnOnce(Report) -> T,
    ) -> Result<T, BundleError> {
        for (name, value) in &self.facts {
            facts.entry(name.clone()).or_insert_with(|| value.clone());
        }
        let harness = facts.get("harness").map(String::as_str);
        let context = Context {
            workspace: &self.workspace,
            home: &self.home,
            harness,
            facts: &facts,
            host: &Disk,
            typed_input_escapes: harness.and_then(harness::find).is_some_and(|it| it.abilities().typed_input_escapes),
        };
        let mut decision = decide(arena, &self.layers, action, &context)?;
        match self.judge.as_ref().filter(|_| judge::is_needed(&decision)) {
            Some(Ok(client)) => {
                let (task, timeout) = (&Task::new(task.or(self.task.as_deref())), client.settings().timeout());
                let case =
                    Case { stack: &self.layers, action, workspace: &self.workspace, task, session: None, timeout };
                judge::hear(client, &case, &mut decision);
            }
            Some(Err(why)) => judge::explain_absence(&mut decision, why),
            None => {}
        }
        decision
            .findings
            .sort_by_key(|found| (found.layer, self.orders[found.layer].get(&found.rule.id), found.rule_id));
        Ok(show(Report::of(self, action, &decision)))
    }
}
