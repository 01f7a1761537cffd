//! Many agents in one process, each with a TLS connection of its own: on the feed, or watching the API server.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures_util::{StreamExt, TryStreamExt, stream};
use gatec_fleet::agents::{self, Report, Running};
use gatec_fleet::feed::{self, Abilities, Decoder, Layer, Message, Subscription};
use gatec_fleet::packed;
use gatec_gate::bundle::{Bundle, Digest};
use reqwest::{Certificate, Client, Method, Response};
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::JoinSet;

use super::cluster::{Api, Controller, answer};

const AT_ONCE: usize = 32;
const PATIENCE: Duration = Duration::from_secs(120);

/// What `gatec sync` does with a bundle, short of the disk.
pub fn unpack(packed: &[u8], base: Option<&[u8]>) -> Result<Bundle> {
    let mut bytes = Vec::new();
    match base {
        Some(base) => packed::apply_delta(base, packed, &mut bytes)?,
        None => packed::unpack(packed, &mut bytes)?,
    }
    let bundle = Bundle::from_bytes(bytes)?;
    bundle.verify()?;
    Ok(bundle)
}

/// Does `work` on each, a few at a time.
pub async fn each<T, R>(items: impl IntoIterator<Item = T>, work: impl AsyncFn(T) -> Result<R>) -> Result<Vec<R>> {
    stream::iter(items).map(|item| work(item)).buffered(AT_ONCE).try_collect().await
}

/// Clients that each say when a whole bundle has reached them. They hang up when this is dropped.
pub struct Crowd {
    clients: JoinSet<Result<()>>,
    ear: Ear,
    arrivals: UnboundedReceiver<Digest>,
}

#[derive(Clone)]
struct Ear {
    arrived: UnboundedSender<Digest>,
    /// The bundle that they have, while each is to unpack the next.
    base: Arc<Mutex<Option<Arc<[u8]>>>>,
}

impl Ear {
    fn base(&self) -> Option<Arc<[u8]>> {
        self.base.lock().ok()?.clone()
    }
}

impl Crowd {
    pub fn new() -> Crowd {
        let (arrived, arrivals) = unbounded_channel();
        Crowd { clients: JoinSet::new(), ear: Ear { arrived, base: Arc::default() }, arrivals }
    }

    pub fn size(&self) -> usize {
        self.clients.len()
    }

    /// With the bundle that they have, each client also unpacks and verifies, which real ones do on processors of their own.
    pub fn set_unpacking(&self, base: Option<Arc<[u8]>>) {
        *self.ear.base.lock().expect("no client panics") = base;
    }

    /// Returns when every client has this bundle.
    pub async fn receive(&mut self, digest: Digest) -> Result<()> {
        for count in 0..self.size() {
            let Ok(arrived) = tokio::time::timeout(PATIENCE, self.arrivals.recv()).await else {
                bail!("only {count} clients got the bundle: {:?}", self.clients.try_join_next())
            };
            ensure!(arrived == Some(digest), "a client got another bundle");
        }
        Ok(())
    }

    /// Adds an agent for each token, which already runs `layer`.
    pub async fn follow(&mut self, door: &Door, tokens: impl Iterator<Item = &String>, layer: &Layer) -> Result<()> {
        let subscription = Subscription { abilities: Abilities::of_this_version(), active: Some(vec![layer.clone()]) };
        let open = async |token| {
            let request = door.http.post(format!("{}{}", door.url, feed::PATH)).bearer_auth(token);
            Ok(request.json(&subscription).send().await?.error_for_status()?)
        };
        for response in each(tokens, open).await? {
            self.clients.spawn(read_feed(response, self.ear.clone()));
        }
        Ok(())
    }

    /// Adds watches of the RuleBundles at `path`, from now on.
    pub async fn watch(&mut self, api: &Api, path: &str, count: usize) -> Result<()> {
        let list = answer(api.request(Method::GET, &format!("{path}?limit=1"))).await?;
        let version = list["metadata"]["resourceVersion"].as_str().context("the list has no version")?;
        let path = format!("{path}?watch=1&resourceVersion={version}");
        let open = async |_| Ok(api.request(Method::GET, &path).send().await?.error_for_status()?);
        for response in each(0..count, open).await? {
            self.clients.spawn(read_watch(response, self.ear.clone()));
        }
        Ok(())
    }
}

async fn read_feed(mut response: Response, ear: Ear) -> Result<()> {
    let (mut decoder, mut received) = (Decoder::default(), None);
    while let Some(chunk) = response.chunk().await? {
        let mut rest = &chunk[..];
        while let Some(frame) = decoder.next(&mut rest)? {
            match (frame.message, ear.base()) {
                (Message::Bundle { .. }, Some(_)) => received = Some(unpack(&frame.payload, None)?.digest()),
                (Message::Delta { .. }, Some(base)) => received = Some(unpack(&frame.payload, Some(&base))?.digest()),
                (Message::Bundle { digest } | Message::Delta { layer: Layer { digest, .. }, .. }, None) => {
                    received = Some(digest)
                }
                (Message::Stack { .. }, _) => {
                    ear.arrived.send(received.take().context("a stack without its bundle")?)?
                }
                _ => {}
            }
        }
    }
    bail!("the feed ended")
}

/// An event is a line. Unless it is to be unpacked, it is not even parsed: its digest is near its end.
async fn read_watch(mut response: Response, ear: Ear) -> Result<()> {
    const KEY: &str = r#""digest":""#;
    let mut line = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        line.extend_from_slice(&chunk);
        if !line.ends_with(b"\n") {
            continue;
        }
        let line = std::mem::take(&mut line);
        ear.arrived.send(if ear.base().is_some() {
            let event: Value = serde_json::from_slice(&line)?;
            unpack(&STANDARD.decode(event["object"]["spec"]["data"].as_str().unwrap_or_default())?, None)?.digest()
        } else {
            let end = String::from_utf8_lossy(&line[line.len().saturating_sub(200)..]);
            let digest = end.split_once(KEY).and_then(|(_, rest)| rest.get(..64)?.parse().ok());
            digest.with_context(|| format!("an event that ends {end}"))?
        })?;
    }
    bail!("the watch ended")
}

/// The way to the controller.
pub struct Door {
    http: Client,
    url: String,
}

impl Door {
    pub fn new(controller: &Controller) -> Result<Door> {
        let certificate = Certificate::from_pem(&std::fs::read(&controller.certificate)?)?;
        let http = Client::builder().no_proxy().tls_certs_only([certificate]).pool_max_idle_per_host(0).build()?;
        Ok(Door { http, url: controller.url.clone() })
    }

    /// Each agent says that it runs `layer`, over a new connection, as `gatec sync` does.
    pub async fn report(&self, tokens: impl Iterator<Item = &String>, layer: &Layer) -> Result<()> {
        let layers = vec![Running::from(layer.clone())];
        let report = Report { abilities: Abilities::of_this_version(), layers, ..Report::default() };
        let url = format!("{}{}", self.url, agents::PATH);
        each(tokens, async |token| answer(self.http.post(&url).bearer_auth(token).json(&report)).await).await.map(drop)
    }

    /// How many agents the controller counts as current.
    pub async fn current(&self) -> Result<u64> {
        let request = self.http.get(format!("{}{}", self.url, agents::PATH)).bearer_auth(Controller::ADMIN_TOKEN);
        answer(request).await?["totals"]["current"].as_u64().context("the list has no totals")
    }
}
