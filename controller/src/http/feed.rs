//! One agent's feed.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use gatec_fleet::feed::{HEARTBEAT, Hold, MAX_LINE_BYTES, Message, Subscription};
use gatec_gate::bundle::layout::VERSION as FORMAT_VERSION;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::{App, Refusal, read_body};
use crate::auth::{Agent, Agents};
use crate::catalog::{Catalog, Offer};
use crate::cluster::Standpoint;

pub async fn subscribe(State(app): State<Arc<App>>, agent: Agent, body: Body) -> Result<impl IntoResponse, Refusal> {
    let subscription = serde_json::from_slice(&read_body(body, MAX_LINE_BYTES).await?).map_err(Refusal::bad_request)?;
    let standpoint = match &app.authority.agents {
        Agents::Cluster(cluster) => cluster.follow(&agent.sender),
        Agents::Shared(_) => Default::default(),
    };
    tracing::debug!(user = agent.sender.user, pod = agent.sender.pod, "subscribed");
    let mut first = None;
    if let Some(folder) = &app.folder_check
        && !folder.is_served().await
    {
        let reason = "its folder is still changing, or cannot be read".into();
        first = Some(Bytes::from(Message::Stale { reason }.line(0)));
    }
    let (catalog, stopping) = (app.catalog.clone(), app.stopping.clone());
    let (standing, stale, heartbeat) = (None, Vec::new(), Instant::now());
    let feed = Feed { agent, subscription, catalog, standpoint, stopping, standing, stale, heartbeat };
    let news = stream::unfold(feed, async |mut feed| Some((stream::iter(feed.next().await?), feed)));
    let headers = [
        ("content-type", "application/vnd.gatec.feed"),
        ("cache-control", "no-store"),
        // Stops nginx from holding frames back.
        ("x-accel-buffering", "no"),
    ];
    Ok((headers, Body::from_stream(stream::iter(first).chain(news.flatten()).map(Ok::<_, Infallible>))))
}

struct Feed {
    agent: Agent,
    /// Its `active` follows the stacks that are sent. An agent that cannot activate one connects anew.
    subscription: Subscription,
    catalog: watch::Receiver<Arc<Catalog>>,
    standpoint: Standpoint,
    stopping: watch::Receiver<bool>,
    /// What the agent was last told: current, or held.
    standing: Option<Option<Hold>>,
    /// The reasons for an old policy that the agent has been told.
    stale: Vec<String>,
    heartbeat: Instant,
}

impl Feed {
    /// The next frames, or `None` at the end. A slow agent is not queued for: it gets the latest when it reads again.
    async fn next(&mut self) -> Option<Vec<Bytes>> {
        loop {
            if *self.stopping.borrow() || self.agent.expires.is_some_and(|expires| expires <= Instant::now()) {
                return None;
            }
            let catalog = self.catalog.borrow_and_update().clone();
            let told = std::mem::replace(&mut self.stale, catalog.stale());
            if self.stale.iter().any(|reason| !told.contains(reason)) {
                return Some(vec![Message::Stale { reason: self.stale.join("; ") }.line(0).into()]);
            }
            let offer = self.offer(&catalog);
            if offer.stack.is_some() || self.standing.as_ref() != Some(&offer.hold) || self.heartbeat <= Instant::now()
            {
                return Some(self.frames(offer));
            }
            tokio::select! {
                changed = self.catalog.changed() => changed.ok()?,
                changed = self.stopping.changed() => changed.ok()?,
                () = self.standpoint.changed() => {}
                () = sleep_until(self.agent.expires.map_or(self.heartbeat, |expires| expires.min(self.heartbeat))) => {}
            }
        }
    }

    fn offer(&mut self, catalog: &Catalog) -> Offer {
        let caller = self.standpoint.caller(&self.agent.sender);
        if self.subscription.abilities.bundle_format < FORMAT_VERSION {
            return Offer::hold(format!("this gatec is too old to read bundles of format {FORMAT_VERSION}"), true);
        }
        let Some(caller) = caller else {
            return Offer::hold("the controller does not see this pod or its namespace", false);
        };
        catalog.offer(&caller, self.subscription.active.as_deref())
    }

    fn frames(&mut self, Offer { stack, bundles, hold }: Offer) -> Vec<Bytes> {
        let mut frames = Vec::new();
        for bundle in bundles {
            frames.extend([Message::Bundle { digest: bundle.parcel() }.line(bundle.bytes.len()).into(), bundle.bytes]);
        }
        if let Some(layers) = stack {
            frames.push(Message::Stack { layers: layers.clone() }.line(0).into());
            self.subscription.active = Some(layers);
        }
        frames.push(hold.clone().map_or(Message::Current, Message::Hold).line(0).into());
        (self.standing, self.heartbeat) = (Some(hold), Instant::now() + HEARTBEAT);
        frames
    }
}
