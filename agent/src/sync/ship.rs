//! Shipping the event log. The cursor moves only after the collector's receipt, so each event arrives at least once.

use std::time::Duration;

use gatec_fleet::events::{self, MAX_BATCH_BYTES, MAX_EVENT_BYTES, Receipt};
use gatec_gate::event::Event;
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Method, StatusCode};
use tokio::time::{Instant, sleep};

use super::client::{self, Client};
use super::{Error, Progress, Report};
use crate::home::{self, Home};
use crate::log::{self, Log};

const BATCH_EVENTS: usize = 500;

/// A batch ends with the event that passes this size, and proxies often stop at 1 MiB.
const BATCH_BYTES: usize = 512 << 10;
const _: () = assert!(BATCH_BYTES + MAX_EVENT_BYTES < MAX_BATCH_BYTES);

/// How long one batch waits for a collector that asks it to, before that counts as a failure.
const PATIENCE: Duration = Duration::from_secs(120);

/// Ships all that waits, and returns how many events the collector took.
pub(super) async fn drain(home: &Home, client: &Client<'_>, report: Report<'_>) -> Result<u64, Error> {
    let log = Log::new(home);
    let (mut shipped, mut most) = (0, BATCH_EVENTS);
    while let Some(batch) = log.unshipped(most, BATCH_BYTES).map_err(Error::at(home.events()))? {
        let (taken, refused) = match deliver(client, &batch.events).await {
            // A proxy's limit can be lower than the collector's.
            Err(Error::Refused { status: StatusCode::PAYLOAD_TOO_LARGE, .. }) => match &batch.events[..] {
                [only] => (0, vec![(only, "it is over the server's size limit".into())]),
                several => {
                    most = several.len() / 2;
                    continue;
                }
            },
            outcome => outcome?,
        };
        let mut losses = Vec::new();
        for (event, reason) in refused {
            report(Progress::Rejected { id: &event.id, reason: &reason });
            let reason = format!("the {:.40} event {:.40} was refused: {reason}", event.kind, event.id);
            losses.push(log::loss_of_one(&line(event), event.time, &reason));
        }
        if !losses.is_empty() {
            deliver(client, &losses).await?;
        }
        log.mark_shipped(&batch.end).map_err(Error::at(home.events()))?;
        shipped += taken;
    }
    Ok(shipped)
}

/// Returns how many events the collector has, and those that it will never take, with why.
async fn deliver<'e>(client: &Client<'_>, events: &'e [Event]) -> Result<(u64, Vec<(&'e Event, String)>), Error> {
    let (mut body, mut sent, mut refused) = (Vec::new(), Vec::new(), Vec::new());
    for event in events {
        match line(event) {
            // Sending it could get the whole batch refused.
            line if line.len() > MAX_EVENT_BYTES => refused.push((event, "it is over the size limit".into())),
            line => {
                body.extend(line.into_iter().chain([b'\n']));
                sent.push(event);
            }
        }
    }
    let Receipt { stored, repeated, rejected } = post(client, &body).await?;
    refused.extend(rejected.into_iter().filter_map(|it| Some((*sent.get(it.line.checked_sub(1)?)?, it.reason))));
    Ok((stored + repeated, refused))
}

async fn post(client: &Client<'_>, body: &[u8]) -> Result<Receipt, Error> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        let request = client.request(Method::POST, events::PATH)?.header(CONTENT_TYPE, "application/x-ndjson");
        let response = request.body(body.to_vec()).send().await?;
        if response.status() != StatusCode::TOO_MANY_REQUESTS || Instant::now() > deadline {
            return client::json(client::successful(response).await?).await;
        }
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        // A little longer, so that those who were turned away together do not come back together.
        let spread = Duration::from_millis(home::random() as u8 as u64);
        sleep(PATIENCE.min(Duration::from_secs(seconds.unwrap_or(1))) + spread).await;
    }
}

fn line(event: &Event) -> Vec<u8> {
    serde_json::to_vec(event).expect("an event is plain JSON")
}
