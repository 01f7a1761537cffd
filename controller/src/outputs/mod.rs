//! Sending stored events on, each at least once. An output that is down falls behind, and delays nothing else.

mod alerts;
mod endpoint;
mod otlp;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use gatec_fleet::events::Query;
use gatec_gate::event::{Event, Loss};
use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use reqwest::RequestBuilder;
use tokio::time::{sleep, timeout};

use self::endpoint::{Endpoint, Failure};
use crate::metrics::register;
use crate::store::{self, Store};
use crate::{Fatal, Tasks};

const BATCH_EVENTS: usize = 500;
/// A batch ends with the event that passes this size.
const BATCH_BYTES: usize = 512 << 10;
/// How long to look for one batch's events. With the request, it fits in a term.
const SEARCH: Duration = Duration::from_secs(2);
/// Longer than a request may take. After a replica dies in mid-request, another goes on this much later.
const TERM: Duration = endpoint::TIMEOUT.saturating_add(Duration::from_secs(5));
const IDLE: Duration = Duration::from_secs(5);
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub struct Settings {
    /// Send every event as a log record to this OTLP/HTTP receiver, such as https://otel.example.com:4318
    #[arg(long, value_name = "URL", env = "GATEC_OTLP_ENDPOINT", hide_env_values = true)]
    otlp_endpoint: Option<String>,
    /// Post alerts to this webhook, such as Slack's. If the URL is a secret, use the variable
    #[arg(long, value_name = "URL", env = "GATEC_ALERT_URL", hide_env_values = true)]
    alert_url: Option<String>,
    /// Which events to alert on, as in the query API: 'outcome=block&namespace=prod'. Repeat it for any of several
    #[arg(long, value_name = "FILTER", value_parser = alerts::filter, default_values = alerts::DEFAULT_FILTERS)]
    alert_on: Vec<Query>,
    /// Send to an http:// URL on another machine, where a mesh encrypts or the network is trusted
    #[arg(long)]
    allow_http_outputs: bool,
}

/// A kind of receiver.
trait Format: Send + Sync + 'static {
    const NAME: &'static str;
    /// The least time between two requests.
    const PACE: Duration;

    fn wants(&self, event: &Event) -> bool;

    fn request(&self, post: RequestBuilder, events: &[Event]) -> RequestBuilder;

    /// How many events a successful answer says were not taken after all.
    fn refused(_answer: &[u8]) -> u64 {
        0
    }
}

pub async fn start(settings: &Settings, store: &Store, tasks: &mut Tasks) -> Result<(), Fatal> {
    let endpoint = |flag, url: &Option<String>| {
        let url = url.as_deref().map(gatec_fleet::bare_token).filter(|url| !url.is_empty());
        url.map(|url| Endpoint::new(flag, url, settings.allow_http_outputs)).transpose()
    };
    if let Some(endpoint) = endpoint("--otlp-endpoint", &settings.otlp_endpoint)? {
        Output::start(otlp::Otlp::from_env()?, endpoint.ending_in(otlp::PATH), store, tasks).await?;
    }
    if let Some(endpoint) = endpoint("--alert-url", &settings.alert_url)? {
        Output::start(alerts::Alerts::from_env(settings.alert_on.clone())?, endpoint, store, tasks).await?;
    }
    LazyLock::force(&METRICS);
    Ok(())
}

type ByOutput<M> = Family<[(&'static str, &'static str); 1], M>;

struct Metrics {
    sent: ByOutput<Counter>,
    dropped: ByOutput<Counter>,
    failures: ByOutput<Counter>,
    backlog: ByOutput<Gauge>,
}

static METRICS: LazyLock<Metrics> = LazyLock::new(|| Metrics {
    sent: register("output_sent", "Events that an output's receiver took", Family::default()),
    dropped: register("output_dropped", "Events that an output's receiver refused for good", Family::default()),
    failures: register("output_failures", "Requests to an output's receiver that will be repeated", Family::default()),
    backlog: register("output_backlog", "About how many events an output is behind", Family::default()),
});

struct Output<F> {
    format: F,
    endpoint: Endpoint,
    store: Store,
    batch_events: usize,
    pause: Duration,
    /// The id of an event that the receiver has just refused alone.
    refused: Option<String>,
}

impl<F: Format> Output<F> {
    const LABELS: [(&'static str, &'static str); 1] = [("output", F::NAME)];

    async fn start(format: F, endpoint: Endpoint, store: &Store, tasks: &mut Tasks) -> Result<(), Fatal> {
        // Before any event can arrive, so that a new output misses none.
        store.output_position(F::NAME).await?;
        for counter in [&METRICS.sent, &METRICS.dropped, &METRICS.failures] {
            counter.get_or_create(&Self::LABELS).inc_by(0);
        }
        let output = Output {
            format,
            endpoint,
            store: store.clone(),
            batch_events: BATCH_EVENTS,
            pause: SHORTEST_PAUSE,
            refused: None,
        };
        tasks.spawn(output.run());
        Ok(())
    }

    async fn run(mut self) {
        let mut arrivals = self.store.arrivals();
        loop {
            match self.step().await {
                Ok(Some(wait)) => sleep(wait).await,
                Ok(None) => drop(timeout(IDLE, arrivals.changed()).await),
                Err(_) => sleep(IDLE).await,
            }
        }
    }

    /// Sends one batch. Returns how long to wait before the next, or `None` if there is none.
    async fn step(&mut self) -> Result<Option<Duration>, store::Error> {
        let (sent, head) = (self.store.output_position(F::NAME).await?, self.store.head().await?);
        METRICS.backlog.get_or_create(&Self::LABELS).set((head - sent).max(0));
        if sent >= head {
            return Ok(None);
        }
        if !self.store.hold_output(F::NAME, sent, TERM).await? {
            return Ok(Some(SHORTEST_PAUSE));
        }
        let (events, reached) = self.gather(sent).await?;
        let (end, wait) = match events.is_empty() {
            true => (reached, if reached < head { Duration::ZERO } else { SHORTEST_PAUSE }),
            false => self.send(&events).await.map_or_else(|wait| (sent, wait), |()| (reached, F::PACE)),
        };
        self.store.release_output(F::NAME, end).await?;
        Ok(Some(wait))
    }

    /// The next batch, and the `seq` to go on from. Unwanted events take no room, or the pace would limit them too.
    async fn gather(&self, mut after: i64) -> Result<(Vec<Event>, i64), store::Error> {
        let (mut events, mut bytes, start) = (Vec::new(), 0, Instant::now());
        loop {
            let tail = self.store.tail(&Query::default(), after, BATCH_EVENTS).await?;
            for (seq, body) in tail.events {
                let wanted = serde_json::from_str::<Event>(&body).ok().filter(|event| self.format.wants(event));
                let Some(event) = wanted else { continue };
                events.push(event);
                bytes += body.len();
                if events.len() >= self.batch_events || bytes >= BATCH_BYTES {
                    return Ok((events, seq));
                }
            }
            after = tail.end;
            if !tail.has_more || start.elapsed() > SEARCH {
                return Ok((events, after));
            }
        }
    }

    /// An error is how long to wait before going on from the same event.
    ///
    /// A batch that is refused is halved down to one event. That is skipped only if the receiver takes a [`stand_in`],
    /// since one that refuses everything is wrongly set up, and can be mended.
    async fn send(&mut self, events: &[Event]) -> Result<(), Duration> {
        let count = events.len() as u64;
        let loss = self.refused.take().filter(|id| count == 1 && *id == events[0].id).map(|id| [stand_in(&id)]);
        let request = self.format.request(self.endpoint.post(), loss.as_ref().map_or(events, |loss| loss));
        let refused = match endpoint::send(request).await {
            Ok(_) if loss.is_some() => count,
            Ok(answer) => F::refused(&answer).min(count),
            Err(Failure::Refused(status)) if loss.is_some() => {
                return Err(self.back_off(&format!("it answers {status} to every event")));
            }
            Err(Failure::Refused(_)) => {
                self.batch_events = (events.len() / 2).max(1);
                self.refused = (count == 1).then(|| events[0].id.clone());
                return Err(F::PACE);
            }
            Err(Failure::Passing { reason, asked }) => return Err(self.back_off(&reason).max(asked)),
        };
        if refused > 0 {
            tracing::error!(
                output = F::NAME,
                refused,
                first = events[0].id,
                "the receiver refused events, which are skipped"
            );
        }
        METRICS.sent.get_or_create(&Self::LABELS).inc_by(count - refused);
        METRICS.dropped.get_or_create(&Self::LABELS).inc_by(refused);
        (self.pause, self.batch_events) =
            (SHORTEST_PAUSE, BATCH_EVENTS.min(self.batch_events + self.batch_events / 8 + 1));
        Ok(())
    }

    fn back_off(&mut self, reason: &str) -> Duration {
        tracing::warn!(output = F::NAME, reason, "cannot send events; will retry");
        METRICS.failures.get_or_create(&Self::LABELS).inc();
        let wait = self.pause.mul_f64(0.5 + fastrand::f64() / 2.0);
        self.pause = LONGEST_PAUSE.min(self.pause * 2);
        wait
    }
}

/// A `loss` that names a refused event. It holds nothing else that a sender chose, so no sender can get it refused.
fn stand_in(id: &str) -> Event {
    let own_id = format!("refused-{:.32}", blake3::hash(id.as_bytes()).to_hex());
    let mut loss = Event::new(own_id, Timestamp::now(), &Loss { dropped: 1 });
    let id = id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    loss.fields
        .insert("reason".into(), format!("this receiver refused the event {id:.40}, which the collector has").into());
    loss
}

/// A variable that is set, and not empty.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| gatec_fleet::bare_token(&value).to_owned()).filter(|value| !value.is_empty())
}
