//! `gatec replay`

use std::cmp::Reverse;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use gatec_agent::disk::{self, Disk};
use gatec_agent::home;
use gatec_agent::log::Log;
use gatec_agent::printable::{self, escape};
use gatec_agent::replay::{self, Direction, Place, Replay, Tally};
use gatec_agent::sync;
use gatec_fleet::events::{MAX_PAGE_EVENTS, Order, Query};
use gatec_gate::host::Empty;
use gatec_gate::input::decoded;
use gatec_gate::{Arena, Layer};
use jiff::Timestamp;

use super::check::{check_facts, fact, folder, load};
use super::count;
use super::sync::Connection;
use crate::exit::{Exit, Failure, Outcome, warn};
use crate::output;

const BUFFER_BYTES: usize = 64 << 10;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("candidate").required(true).multiple(true))]
#[command(after_help = "Exit status: 0, or 1 under --fail-on; 2 usage, 4 bad file, 5 internal.")]
pub struct Args {
    /// Files of JSON lines, folders of them, or `-`: calls, events, or Claude Code and Codex transcripts [default: the
    /// local log]
    #[arg(value_name = "CALLS")]
    inputs: Vec<PathBuf>,
    /// A commitment file of the candidate; with several policies, the strictest verdict wins
    #[arg(long, value_name = "FILE", group = "candidate")]
    commitments: Vec<PathBuf>,
    /// A bundle of the candidate
    #[arg(long = "bundle", value_name = "FILE", group = "candidate")]
    bundles: Vec<PathBuf>,
    /// Compare with this commitment file or bundle, and not with the recorded verdicts
    #[arg(long, value_name = "FILE")]
    baseline: Vec<PathBuf>,
    /// Replay the fleet's calls from this controller, with GATEC_ADMIN_TOKEN or --token-file
    #[arg(long, value_name = "URL", conflicts_with = "inputs")]
    server: Option<String>,
    /// Only the fleet's calls from this Kubernetes namespace
    #[arg(long, short, value_name = "NAME", requires = "server")]
    namespace: Option<String>,
    #[command(flatten)]
    connection: Connection,
    /// Leave out calls from before this date or time, or from longer ago, such as 7d
    #[arg(long, value_name = "WHEN", value_parser = gatec_fleet::time::moment)]
    since: Option<Timestamp>,
    /// The workspace of calls that name none [default: the Git root of this folder]
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Stands in for a fact that was not recorded, such as kube.context=prod
    #[arg(long = "fact", value_name = "NAME=VALUE", value_parser = fact)]
    facts: Vec<(String, String)>,
    /// Do not look at this machine's files and environment, as for calls from elsewhere. Implied by --server
    #[arg(long)]
    no_disk: bool,
    /// How many calls to show for each commitment
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u16).range(..=1000))]
    examples: u16,
    /// Exit 1 if any call flips this way
    #[arg(long, value_name = "DIRECTION")]
    fail_on: Option<FailOn>,
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FailOn {
    Weaker,
    Stricter,
    Any,
}

impl From<replay::Error> for Failure {
    fn from(error: replay::Error) -> Failure {
        Failure::new(Exit::BadFile, error)
    }
}

fn baseline(paths: &[PathBuf]) -> Result<Vec<Layer>, Failure> {
    let (files, bundles): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| !is_bundle(path));
    Ok(load(&files, &bundles)?.0)
}

/// A pipe, as from `<(git show …)`, can be read only once, and cannot be mapped as a bundle is.
fn is_bundle(path: &Path) -> bool {
    path.is_file() && !gatec_agent::policy::is_source(path)
}

pub fn run(args: Args) -> Outcome {
    let (candidate, baseline) = (load(&args.commitments, &args.bundles)?.0, baseline(&args.baseline)?);
    let names = || args.facts.iter().map(|(name, _)| name);
    check_facts(names(), &candidate)
        .or_else(|_| check_facts(names(), &baseline))
        .map_err(|why| Failure::new(Exit::Usage, why))?;
    let cwd = folder(args.workspace.as_deref().unwrap_or(Path::new(".")))?;
    let workspace = if args.workspace.is_some() { cwd.clone() } else { disk::workspace(&cwd) };
    let mut replay = Replay {
        candidate: &candidate,
        baseline: (!baseline.is_empty()).then_some(&baseline),
        host: if args.no_disk || args.server.is_some() { &Empty } else { &Disk },
        place: Place { cwd, workspace, home: folder(&home::user_home()?)? },
        facts: args.facts.iter().cloned().collect(),
        since: args.since,
        tally: Tally::new(args.examples.into()),
        arena: Arena::default(),
    };
    output::with_progress("replaying", || feed(&mut replay, &args))?;
    let tally = replay.tally;
    tally.problems.iter().for_each(|problem| warn(format_args!("skipped {problem}")));
    if tally.calls == 0 {
        let none = "found no call to replay; the hook logs allowed calls only if its config.json sets `recordCalls`";
        let none = if args.inputs.is_empty() { none } else { "found no call to replay" };
        // A gate in CI must not pass for want of evidence.
        if args.fail_on.is_some() || tally.unreadable > 0 {
            return Err(Failure::new(Exit::BadFile, none));
        }
        warn(none);
    }
    let mut out = BufWriter::new(output::stdout());
    if args.json { printable::json_line(&mut out, &tally) } else { describe(&mut out, &tally) }?;
    out.flush()?;
    let failures = match args.fail_on {
        None => 0,
        Some(FailOn::Weaker) => tally.weaker,
        Some(FailOn::Stricter) => tally.stricter,
        Some(FailOn::Any) => tally.weaker + tally.stricter,
    };
    Ok(if failures > 0 { Exit::Blocked } else { Exit::Success })
}

fn feed(replay: &mut Replay, args: &Args) -> Result<(), Failure> {
    if let Some(url) = &args.server {
        let (namespace, since) = (args.namespace.clone(), args.since);
        let query = Query { namespace, since, order: Order::Oldest, limit: Some(MAX_PAGE_EVENTS), ..Query::default() };
        let server = args.connection.to(url, "GATEC_ADMIN_TOKEN")?;
        return sync::events(&server, query)?.try_for_each(|event| Ok(replay.event(event?)?));
    }
    if args.inputs.is_empty() {
        return Log::new(&super::home()?).events()?.try_for_each(|event| Ok(replay.event(event?)?));
    }
    for input in &args.inputs {
        if input == Path::new("-") {
            replay.lines("stdin", BufReader::with_capacity(BUFFER_BYTES, decoded(io::stdin().lock())))?;
            continue;
        }
        for path in replay::files(input) {
            let path = path?;
            let name = path.display().to_string();
            let file = File::open(path).map_err(|source| replay::Error::Read { name: name.clone(), source })?;
            replay.lines(&name, BufReader::with_capacity(BUFFER_BYTES, decoded(file)))?;
        }
    }
    Ok(())
}

fn describe(out: &mut impl Write, tally: &Tally) -> io::Result<()> {
    let mut flips = Vec::from_iter(&tally.flips);
    flips.sort_by_key(|(flip, group)| (flip.direction, Reverse(group.calls)));
    for (flip, group) in flips {
        let direction = if flip.direction == Direction::Weaker { "weaker" } else { "stricter" };
        let commitment = escape(flip.commitment.as_deref().unwrap_or("(no commitment named)"));
        let change = format!("{:?} → {:?}", flip.before, flip.after).to_lowercase();
        let unresolved = if flip.unresolved { " (unresolved)" } else { "" };
        writeln!(out, "{direction}  {commitment}: {change}{unresolved}, {}", count(group.calls, "call"))?;
        for example in &group.examples {
            writeln!(out, "    {}\n      at {}", escape(&example.summary), escape(&example.origin))?;
        }
        if group.partial > 0 {
            writeln!(
                out,
                "    {} masked or cut in the log, which can itself cause a flip",
                count(group.partial, "call")
            )?;
        }
        writeln!(out)?;
    }
    let Tally { calls, weaker, stricter, .. } = *tally;
    let same = calls - weaker - stricter;
    writeln!(out, "{}: {weaker} weaker, {stricter} stricter, {same} unchanged", count(calls, "call"))?;
    if tally.for_judge > 0 {
        writeln!(out, "{} would also go to the judge, which a replay does not ask", count(tally.for_judge, "call"))?;
    }
    if tally.unreadable > 0 {
        writeln!(out, "{} could not be read", count(tally.unreadable, "record"))?;
    }
    Ok(())
}
