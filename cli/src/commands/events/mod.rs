//! `gatec events`

mod print;

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gatec_agent::audit::has_hung_up;
use gatec_agent::log::{Log, Tail};
use gatec_agent::sync::{self, Progress, Server};
use gatec_fleet::events::{self, MAX_PAGE_EVENTS, Order, Query};
use gatec_fleet::time;
use gatec_gate::event::Event;
use jiff::Timestamp;

use self::print::{Format, Printer};
use super::sync::Connection;
use crate::exit::{Exit, Failure, Outcome, warn};

const POLL: Duration = Duration::from_millis(200);
/// So many are held before they are printed.
const BATCH: usize = 256;

#[derive(clap::Args)]
pub struct Args {
    /// Show only the newest N
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Then keep printing events as they come
    #[arg(long, short, conflicts_with = "until")]
    follow: bool,
    /// How to print them
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Print one JSON event a line, as --format json does
    #[arg(long, conflicts_with_all = ["format", "csv"])]
    json: bool,
    /// Print CSV with a header, as --format csv does
    #[arg(long, conflicts_with = "format")]
    csv: bool,
    /// List the fleet's events from this controller, with GATEC_ADMIN_TOKEN or --token-file
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    #[command(flatten)]
    connection: Connection,
    #[command(flatten, next_help_heading = "Filters")]
    filters: Filters,
}

#[derive(clap::Args)]
struct Filters {
    /// From this date or time on, or from this long ago, such as 15m or 7d
    #[arg(long, value_name = "WHEN", value_parser = time::moment)]
    since: Option<Timestamp>,
    /// Before this date or time, or this long ago
    #[arg(long, value_name = "WHEN", value_parser = time::moment)]
    until: Option<Timestamp>,
    /// Of this type, such as contradiction
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<String>,
    /// About this commitment
    #[arg(long, value_name = "ID")]
    commitment: Option<String>,
    /// Contradictions of which this came
    #[arg(long, value_parser = outcomes())]
    outcome: Option<events::Outcome>,
    /// Of this agent session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// With this text anywhere in them
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    search: Option<String>,
    /// From this Kubernetes namespace
    #[arg(long, short, value_name = "NAME", requires = "server")]
    namespace: Option<String>,
    /// From this pod
    #[arg(long, value_name = "NAME", requires = "server")]
    pod: Option<String>,
}

fn outcomes() -> impl TypedValueParser<Value = events::Outcome> {
    let names = PossibleValuesParser::new(events::Outcome::ALL.map(events::Outcome::name));
    names.try_map(|name| serde_json::from_value(name.into()))
}

pub fn run(args: Args) -> Outcome {
    let Filters { since, until, kind, commitment, outcome, session, search: q, namespace, pod } = args.filters;
    let query = Query { since, until, kind, commitment, outcome, session, q, namespace, pod, ..Query::default() };
    let format = [(args.json, Format::Json), (args.csv, Format::Csv)].into_iter().find(|(is_asked, _)| *is_asked);
    let printer = Printer::new(format.map_or(args.format, |(_, format)| format));
    let listing = Listing { query, limit: args.limit, follow: args.follow, printer };
    match &args.server {
        Some(url) => listing.fleet(&args.connection.to(url, "GATEC_ADMIN_TOKEN")?),
        None => listing.local(Log::new(&super::home()?)),
    }
}

struct Listing {
    query: Query,
    limit: Option<usize>,
    follow: bool,
    printer: Printer,
}

impl Listing {
    fn local(mut self, log: Log) -> Outcome {
        let (mut batch, mut tail) = (Vec::new(), Tail::from_start(log));
        loop {
            match self.limit.take() {
                Some(limit) => batch = tail.newest(limit, |event| self.query.matches(event))?,
                None => tail.try_read(|event| {
                    batch.extend(self.query.matches(&event).then_some(event));
                    if batch.len() < BATCH { Ok(()) } else { self.printer.print(batch.drain(..)) }
                })?,
            }
            self.printer.print(batch.drain(..))?;
            if !self.follow || has_hung_up(std::io::stdout()) {
                return Ok(Exit::Success);
            }
            std::thread::sleep(POLL);
        }
    }

    fn fleet(mut self, server: &Server) -> Outcome {
        let order = if self.limit.is_some() { Order::Newest } else { Order::Oldest };
        let page_size = self.limit.unwrap_or(MAX_PAGE_EVENTS).clamp(1, MAX_PAGE_EVENTS);
        let (mut newest, mut live) = (Vec::<Event>::new(), None);
        for page in sync::pages(server, Query { order, limit: Some(page_size), ..self.query.clone() })? {
            let page = page?;
            live = page.live;
            match self.limit {
                Some(limit) => newest.extend(page.events.into_iter().take(limit - newest.len())),
                // Printed as they come, since a fleet's events need not fit in memory.
                None => self.printer.print(page.events)?,
            }
            if self.limit == Some(newest.len()) {
                break;
            }
        }
        self.printer.print(newest.into_iter().rev())?;
        if !self.follow {
            return Ok(Exit::Success);
        }
        let live = live.ok_or_else(|| Failure::new(Exit::Internal, "this controller is too old for --follow"))?;
        let report = |progress: Progress| {
            if let Progress::Failed(error) = progress {
                warn(format_args!("will retry: {error}"));
            }
        };
        let Err(failure) = sync::tail(server, &self.query, live, &report, |events| Ok(self.printer.print(events)?));
        Err(failure)
    }
}
