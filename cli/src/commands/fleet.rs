//! `gatec fleet`

use std::io::{self, BufWriter, Write};

use gatec_agent::{printable, sync};
use gatec_fleet::agents::{Listed, MAX_PAGE_AGENTS, Page, Query, Running, State, Totals, age, rounded};
use gatec_gate::rule::Mode;

use super::sync::Connection;
use crate::exit::{Exit, Outcome};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// The controller. The token comes from GATEC_ADMIN_TOKEN or --token-file
    #[arg(long, value_name = "URL", env = "GATEC_SERVER")]
    server: String,
    /// Only the agents in this Kubernetes namespace
    #[arg(long, short, value_name = "NAME")]
    namespace: Option<String>,
    /// Only those that are current, stale or silent
    #[arg(long, value_parser = state)]
    state: Option<State>,
    /// Print one JSON agent a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    connection: Connection,
}

fn state(text: &str) -> Result<State, serde_json::Error> {
    serde_json::from_value(text.into())
}

pub fn run(args: Args) -> Outcome {
    let server = args.connection.to(&args.server, "GATEC_ADMIN_TOKEN")?;
    let query = Query { namespace: args.namespace, state: args.state, limit: Some(MAX_PAGE_AGENTS), cursor: None };
    let page = sync::agents(&server, query)?;
    let mut out = BufWriter::new(output::stdout());
    match args.json {
        true => page.agents.iter().try_for_each(|agent| printable::json_line(&mut out, agent))?,
        false => table(&mut out, &page)?,
    }
    out.flush()?;
    Ok(Exit::Success)
}

fn table(out: &mut impl Write, page: &Page) -> io::Result<()> {
    let heading = ["AGENT", "STATE", "GATEC", "SEEN", "POLICY", "WHY"].map(String::from);
    let rows =
        Vec::from_iter((!page.agents.is_empty()).then_some(heading).into_iter().chain(page.agents.iter().map(row)));
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; 6] = std::array::from_fn(|column| width(column).min(80));
    for row in &rows {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:<width$}  "));
        writeln!(out, "{}", String::from_iter(cells).trim_end())?;
    }
    let Totals { current, stale, silent } = page.totals;
    writeln!(
        out,
        "{}: {current} current, {stale} stale, {silent} silent",
        super::count(current + stale + silent, "agent")
    )
}

fn row(Listed { agent, state, why }: &Listed) -> [String; 6] {
    let layer = |Running { layer, .. }: &Running| {
        let mode = if layer.mode == Mode::Observe { " observing" } else { "" };
        format!("{} {:.12}{mode}", layer.name, layer.digest.to_string())
    };
    let exceptions = agent.report.exceptions.iter().map(|name| format!("exception {name}"));
    let policy = Vec::from_iter(agent.report.layers.iter().map(layer).chain(exceptions)).join(", ");
    [
        agent.name(),
        format!("{state:?}").to_lowercase(),
        agent.report.version.clone().unwrap_or("older".into()),
        format!("{} ago", rounded(age(agent.last_seen))),
        if policy.is_empty() { "none".into() } else { policy },
        why.clone().unwrap_or_default(),
    ]
    .map(|cell| printable::line(&cell).to_string())
}
