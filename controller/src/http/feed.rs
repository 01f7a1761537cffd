//! One agent's feed.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use gatec_fleet::audit::Decision;
use gatec_fleet::exception::Exception;
use gatec_fleet::feed::{Extension, HEARTBEAT, Hold, Layer, MAX_LINE_BYTES, Message, PATH, Subscription, set_of};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::decisions::Undelivered;
use super::proxy_report::ProxyReport;
use super::{Access, App, Operation, Refusal, Routes, Upload};
use crate::auth::Agent;
use crate::catalog::{Catalog, Offer, Packed};
use crate::cluster::Standpoint;
use crate::deltas::Deltas;
use crate::due::{Due, Grants};

const MEDIA_TYPE: &str = "application/vnd.gatec.feed";

pub fn routes(routes: Routes) -> Routes {
    let feed = Operation::post(PATH, Access::Agent, "Follow the policy, as an endless stream of frames");
    routes.add(feed.takes::<serde_json::Value>("application/json").answers_as::<String>(MEDIA_TYPE), subscribe)
}

async fn subscribe(State(app): State<Arc<App>>, agent: Agent, body: Upload) -> Result<impl IntoResponse, Refusal> {
    let subscription: Subscription = body.json(MAX_LINE_BYTES).await?;
    tracing::debug!(user = agent.sender.user, pod = agent.sender.pod, "subscribed");
    let mut first = None;
    if let Some(folder) = &app.folder_check
        && !folder.is_served().await
    {
        let reason = "its folder is still changing, or cannot be read".into();
        first = Some(Bytes::from(Message::Stale { reason }.line(0)));
    }
    let reports = subscription.abilities.has(Extension::Reports);
    // Boxed, since the stream would otherwise hold it twice.
    let feed = Box::new(Feed {
        proxy_report: (!reports).then(|| Box::new(ProxyReport::new(app.roster.clone(), &agent.sender))),
        standpoint: app.standpoint(&agent.sender),
        catalog: app.catalog.clone(),
        grants: app.grants.clone(),
        undelivered: app.outbox.subscribe(),
        deltas: app.deltas.clone(),
        stopping: app.stopping.clone(),
        agent,
        subscription,
        told: Told::default(),
        heartbeat: Instant::now(),
    });
    let news = stream::unfold(feed, async |mut feed| Some((stream::iter(feed.next().await?), feed)));
    let headers = [
        ("content-type", MEDIA_TYPE),
        ("cache-control", "no-store"),
        // Stops nginx from holding frames back.
        ("x-accel-buffering", "no"),
    ];
    Ok((headers, Body::from_stream(stream::iter(first).chain(news.flatten()).map(Ok::<_, Infallible>))))
}

struct Feed {
    agent: Agent,
    /// Its `active` follows the stacks that are sent. What the agent made of them is in its reports.
    subscription: Subscription,
    proxy_report: Option<Box<ProxyReport>>,
    standpoint: Standpoint,
    catalog: watch::Receiver<Arc<Catalog>>,
    grants: watch::Receiver<Option<Arc<Grants>>>,
    undelivered: watch::Receiver<Undelivered>,
    deltas: Arc<Deltas>,
    stopping: watch::Receiver<bool>,
    told: Told,
    heartbeat: Instant,
}

/// What this connection has said so far.
#[derive(Default)]
struct Told {
    /// What it was last said from, which has the bundles that the agent has.
    catalog: Option<Arc<Catalog>>,
    /// Current, or held.
    standing: Option<Option<Hold>>,
    /// The reasons for an old policy.
    stale: Vec<String>,
    exceptions: Option<Vec<Arc<Exception>>>,
    decisions: Vec<String>,
}

impl Feed {
    /// The next frames, or `None` at the end. A slow agent is not queued for: it gets the latest when it reads again.
    async fn next(&mut self) -> Option<Vec<Bytes>> {
        loop {
            if *self.stopping.borrow() || self.agent.expires.is_some_and(|expires| expires <= Instant::now()) {
                return None;
            }
            let frames = self.news().await;
            if !frames.is_empty() {
                return Some(frames);
            }
            let wake = [Some(self.heartbeat), self.agent.expires, self.proxy_report.as_ref().map(|report| report.due)];
            tokio::select! {
                changed = self.catalog.changed() => changed.ok()?,
                changed = self.grants.changed() => changed.ok()?,
                changed = self.undelivered.changed() => changed.ok()?,
                changed = self.stopping.changed() => changed.ok()?,
                () = self.standpoint.changed() => {}
                () = sleep_until(wake.into_iter().flatten().min()?) => {}
            }
        }
    }

    /// Whatever is new, and then where that leaves the agent.
    async fn news(&mut self) -> Vec<Bytes> {
        let (catalog, grants) = (self.catalog.borrow_and_update().clone(), self.grants.borrow_and_update().clone());
        let Subscription { abilities, active } = &self.subscription;
        let caller = self.standpoint.caller(&self.agent.sender);
        let due = Due::to(caller.as_ref(), abilities, active.as_deref(), &catalog, grants.as_deref());
        if let Some(report) = &mut self.proxy_report {
            report.update(&self.subscription, &due);
        }
        let Due { offer: Offer { stack, bundles, hold }, exceptions, too_old } = due;

        let mut frames: Vec<Bytes> = Vec::new();
        let unsaid = too_old.filter(|reason| hold.as_ref().is_none_or(|hold| hold.reason != *reason));
        let before = std::mem::replace(&mut self.told.stale, catalog.stale().into_iter().chain(unsaid).collect());
        if self.told.stale.iter().any(|reason| !before.contains(reason)) {
            frames.push(Message::Stale { reason: self.told.stale.join("; ") }.line(0).into());
        }
        // Before the bundles, so that no download delays them.
        if let Some(exceptions) = exceptions.filter(|list| Some(list) != self.told.exceptions.as_ref()) {
            let list = Vec::from_iter(exceptions.iter().map(Arc::as_ref));
            let json = serde_json::to_vec(&list).expect("exceptions are plain data");
            frames.extend([Message::Exceptions.line(json.len()).into(), json.into()]);
            self.told.exceptions = Some(exceptions);
        }
        for bundle in bundles {
            let delta = self.delta(&bundle, stack.as_deref().unwrap_or_default()).await;
            let (message, bytes) = delta.unwrap_or((Message::Bundle { digest: bundle.parcel() }, bundle.bytes));
            frames.extend([message.line(bytes.len()).into(), bytes]);
        }
        self.told.catalog = Some(catalog);
        if let Some(layers) = stack {
            frames.push(Message::Stack { layers: layers.clone() }.line(0).into());
            self.subscription.active = Some(layers);
        }
        frames.extend(self.new_decisions().into_iter().map(|decision| Message::Decision { decision }.line(0).into()));
        if !frames.is_empty() || self.told.standing.as_ref() != Some(&hold) || self.heartbeat <= Instant::now() {
            frames.push(hold.clone().map_or(Message::Current, Message::Hold).line(0).into());
            (self.told.standing, self.heartbeat) = (Some(hold), Instant::now() + HEARTBEAT);
        }
        frames
    }

    /// From a layer of the same set that the agent has.
    async fn delta(&self, bundle: &Packed, stack: &[Layer]) -> Option<(Message, Bytes)> {
        let catalog = self.told.catalog.as_ref().filter(|_| self.subscription.abilities.has(Extension::Deltas))?;
        let layer = stack.iter().find(|layer| layer.parcel() == bundle.parcel())?;
        let base = self.subscription.active.as_ref()?.iter().find(|old| set_of(&old.name) == set_of(&layer.name))?;
        let bytes =
            self.deltas.between(catalog.bundle_of(self.agent.sender.namespace.as_deref(), base)?, bundle).await?;
        Some((Message::Delta { base: base.clone(), layer: layer.clone() }, bytes))
    }

    fn new_decisions(&mut self) -> Vec<Decision> {
        let undelivered = self.undelivered.borrow_and_update();
        let id = self.agent.sender.agent_id().filter(|_| self.subscription.abilities.has(Extension::Decisions));
        let own = id.and_then(|id| undelivered.get(id)).map_or(&[][..], Vec::as_slice);
        let before = std::mem::replace(&mut self.told.decisions, own.iter().map(|it| it.id.clone()).collect());
        own.iter().filter(|decision| !before.contains(&decision.id)).cloned().collect()
    }
}
