//! `gatec events`

use std::collections::VecDeque;
use std::io::{self, BufWriter, Write};

use gatec_agent::log::Log;
use gatec_agent::printable;
use gatec_agent::sync::{self, Server};
use gatec_fleet::events::{MAX_PAGE_EVENTS, Order, Query, Sender};
use gatec_fleet::gist;
use gatec_gate::event::Event;

use super::sync::Connection;
use crate::exit::{Exit, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Show only the newest N
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Print one JSON event a line
    #[arg(long)]
    json: bool,
    /// List the fleet's events from this controller, with GATEC_ADMIN_TOKEN or --token-file
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// Only the fleet's events from this Kubernetes namespace
    #[arg(long, short, value_name = "NAME", requires = "server")]
    namespace: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

pub fn run(args: Args) -> Outcome {
    if let Some(url) = &args.server {
        return fleet(&args.connection.to(url, "GATEC_ADMIN_TOKEN")?, &args);
    }
    let mut events = VecDeque::new();
    for event in Log::new(&super::home()?).events()? {
        events.push_back(event?);
        if args.limit.is_some_and(|limit| events.len() > limit) {
            events.pop_front();
        }
    }
    print(events, args.json)?;
    Ok(Exit::Success)
}

fn fleet(server: &Server, args: &Args) -> Outcome {
    let query = Query { namespace: args.namespace.clone(), ..Query::default() };
    let Some(limit) = args.limit else {
        // Printed as they come, since a fleet's events need not fit in memory.
        let mut outcome = Ok(Exit::Success);
        let events = sync::events(server, Query { order: Order::Oldest, limit: Some(MAX_PAGE_EVENTS), ..query })?;
        print(events.map_while(|event| event.map_err(|error| outcome = Err(error.into())).ok()), args.json)?;
        return outcome;
    };
    let newest = sync::events(server, Query { limit: Some(limit.clamp(1, MAX_PAGE_EVENTS)), ..query })?;
    print(newest.take(limit).collect::<Result<Vec<_>, _>>()?.into_iter().rev(), args.json)?;
    Ok(Exit::Success)
}

fn print(events: impl IntoIterator<Item = Event>, json: bool) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for event in events {
        if json {
            printable::json_line(&mut out, &event)?;
        } else {
            writeln!(out, "{:.0}  {}", event.time, printable::line(&describe(&event)))?;
        }
    }
    out.flush()
}

/// The type, who it happened to, and the gist. An event of an unknown type shows its fields.
fn describe(event: &Event) -> String {
    let (gist, Sender { namespace, pod, .. }) = (gist::of(event), Sender::of(event));
    let pod = pod.map(|pod| format!("{}/{pod}  ", namespace.unwrap_or_default()));
    format!("{:<13}  {}{:<8}  {gist}", event.kind, pod.unwrap_or_default(), event.harness.as_deref().unwrap_or("-"))
}
