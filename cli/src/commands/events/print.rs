//! Events for a terminal, a program or a spreadsheet. In each, what a sender wrote stays text.

use std::io::{self, BufWriter, Write};

use gatec_agent::printable;
use gatec_fleet::events::{Outcome, Sender};
use gatec_fleet::gist;
use gatec_gate::event::Event;

const COLUMNS: [&str; 13] = [
    "time",
    "id",
    "type",
    "namespace",
    "pod",
    "harness",
    "session",
    "commitment",
    "outcome",
    "statement",
    "tool",
    "call",
    "summary",
];

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    #[value(alias = "jsonl")]
    Json,
    Csv,
}

pub struct Printer {
    format: Format,
    owes_header: bool,
}

impl Printer {
    pub fn new(format: Format) -> Printer {
        Printer { format, owes_header: format == Format::Csv }
    }

    pub fn print(&mut self, events: impl IntoIterator<Item = Event>) -> io::Result<()> {
        let mut out = BufWriter::new(io::stdout().lock());
        if std::mem::take(&mut self.owes_header) {
            writeln!(out, "{}", COLUMNS.join(","))?;
        }
        let mut events = events.into_iter();
        match self.format {
            Format::Text => events.try_for_each(|event| writeln!(out, "{}", printable::line(&describe(&event))))?,
            Format::Json => events.try_for_each(|event| printable::json_line(&mut out, &event))?,
            Format::Csv => {
                // Quoted, a cell stays whole where the separator is taken to be a semicolon.
                let mut table = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(Vec::new());
                events.try_for_each(|event| table.write_record(row(&event)))?;
                out.write_all(&table.into_inner().map_err(|error| error.into_error())?)?;
            }
        }
        out.flush()
    }
}

/// When, the type, who it happened to, and the gist.
fn describe(event: &Event) -> String {
    let Sender { namespace, pod, .. } = Sender::of(event);
    let pod = pod.map(|pod| format!("{}/{pod}  ", namespace.unwrap_or_default())).unwrap_or_default();
    let harness = event.harness.as_deref().unwrap_or("-");
    format!("{:.0}  {:<13}  {pod}{harness:<8}  {}", event.time, event.kind, gist::of(event))
}

fn row(event: &Event) -> [String; COLUMNS.len()] {
    let Sender { namespace, pod, .. } = Sender::of(event);
    let action = |key| event.fields.get("action").and_then(|action| action.get(key)?.as_str());
    [
        Some(&*event.time.to_string()),
        Some(&event.id),
        Some(&event.kind),
        namespace.as_deref(),
        pod.as_deref(),
        event.harness.as_deref(),
        event.session.as_deref(),
        event.text("commitmentId"),
        Outcome::of(event).map(Outcome::name),
        event.text("statement"),
        action("tool"),
        action("summary"),
        Some(&gist::of(event)),
    ]
    .map(|text| cell(text.unwrap_or_default()))
}

/// An apostrophe keeps a spreadsheet from reading a formula.
fn cell(text: &str) -> String {
    let text = printable::line(text);
    let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    if start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) { format!("'{text}") } else { text }
}
