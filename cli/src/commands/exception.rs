//! `gatec exception`

use std::io::Write;

use gatec_fleet::exception::Terms;
use gatec_fleet::manifest;
use gatec_fleet::selector::Selector;
use jiff::{Span, SpanRelativeTo, Timestamp, Unit};

use super::emit::{CONTROLLER_NAMESPACE, label, name};
use crate::exit::{Exit, Failure, Outcome};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    /// The ids of the commitments to excuse
    #[arg(value_name = "RULE", required = true)]
    commitments: Vec<String>,
    /// How long from now, such as 30m, 2h or 3d
    #[arg(long = "for", value_name = "DURATION", value_parser = expiry)]
    expires: Timestamp,
    /// Why. It is in the event of each use
    #[arg(long)]
    reason: String,
    /// Where it goes. In the controller's namespace it reaches the whole fleet; in another, only that one's sets and pods
    #[arg(long, short, value_name = "NAME", value_parser = name, default_value = CONTROLLER_NAMESPACE)]
    namespace: String,
    /// Only in this set: cluster/NAME or namespace/NAMESPACE/NAME. Repeat it for several
    #[arg(long = "set", value_name = "SET")]
    sets: Vec<String>,
    /// Only for pods with this label. Repeat it to require several
    #[arg(long = "pod-label", value_name = "NAME=VALUE", value_parser = label)]
    pod_labels: Vec<(String, String)>,
    /// Only for namespaces with this label
    #[arg(long = "namespace-label", value_name = "NAME=VALUE", value_parser = label)]
    namespace_labels: Vec<(String, String)>,
}

fn expiry(text: &str) -> Result<Timestamp, &'static str> {
    let duration = text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours())).ok();
    let expires =
        duration.filter(|duration| duration.as_secs() > 0).and_then(|it| Timestamp::now().checked_add(it).ok());
    expires.and_then(|time| time.round(Unit::Second).ok()).ok_or("a duration is written such as 30m, 2h or 3d")
}

pub fn run(args: Args) -> Outcome {
    let Args { commitments, expires, reason, namespace, sets, pod_labels, namespace_labels } = args;
    let [pod_selector, namespace_selector] =
        [pod_labels, namespace_labels].map(|it| Selector::of(it.into_iter().collect()));
    let terms = Terms { commitments, sets, pod_selector, namespace_selector, expires, reason };
    terms.check().map_err(|error| Failure::new(Exit::Usage, error))?;
    output::stdout().write_all(manifest::exception(&terms, &namespace).as_bytes())?;
    Ok(Exit::Success)
}
