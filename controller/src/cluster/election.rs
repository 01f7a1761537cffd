//! Which replica writes. It follows client-go: every change to the Lease names the version that it was based on, and
//! a holder counts as gone when that version has stood still on our own clock, so clocks need not agree.
//!
//! Two leaders at once would only waste work, since a status is written against the version that was read.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::PostParams;
use kube::{Api, Client};
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, sleep, timeout};

use super::meters::METERS;
use crate::Tasks;

const NAME: &str = "gatec-controller";
const TERM: Duration = Duration::from_secs(10);
/// A leader that cannot renew stops well before another may start.
const RENEW_DEADLINE: Duration = Duration::from_secs(7);
const RENEW_INTERVAL: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_secs(1);
const POLL_INTERVAL_WITHOUT_LEASE: Duration = Duration::from_secs(10);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Election {
    pub leading: watch::Receiver<bool>,
    candidate: Arc<Mutex<Candidate>>,
}

struct Candidate {
    leases: Api<Lease>,
    identity: String,
    leading: watch::Sender<bool>,
    /// The Lease's version, and when we first saw it.
    seen: Option<(Option<String>, Instant)>,
    /// When the last renewal that succeeded began.
    renewed: Option<Instant>,
    has_resigned: bool,
}

impl Election {
    /// The same host and address make the same candidate, so a restart after a crash need not wait out its own term.
    pub fn start(client: Client, namespace: &str, address: &str, tasks: &mut Tasks) -> Election {
        let host = std::fs::read_to_string("/proc/sys/kernel/hostname").ok().or_else(|| std::env::var("HOSTNAME").ok());
        let identity = format!("{}_{address}", host.unwrap_or_else(|| std::process::id().to_string()).trim());
        let (sender, leading) = watch::channel(false);
        let leases = Api::namespaced(client, namespace);
        let candidate = Candidate { leases, identity, leading: sender, seen: None, renewed: None, has_resigned: false };
        let election = Election { leading, candidate: Arc::new(Mutex::new(candidate)) };
        let candidate = election.candidate.clone();
        tasks.spawn(async move {
            loop {
                let pause = candidate.lock().await.round().await;
                sleep(pause).await;
            }
        });
        election
    }

    /// Stops leading for good, and frees the Lease so that another replica takes over at once.
    pub async fn resign(&self) {
        let mut candidate = self.candidate.lock().await;
        candidate.has_resigned = true;
        candidate.lead(false);
        if candidate.renewed.is_some() && !matches!(timeout(REQUEST_TIMEOUT, candidate.release()).await, Ok(Ok(()))) {
            tracing::warn!("cannot release the Lease; it will run out");
        }
    }
}

impl Candidate {
    /// Returns the pause before the next.
    async fn round(&mut self) -> Duration {
        if self.has_resigned {
            return TERM;
        }
        let began = Instant::now();
        match timeout(REQUEST_TIMEOUT, self.contend()).await {
            Ok(Ok(holds)) => self.renewed = holds.then_some(began),
            // A starting API server also refuses, so this counts only if we have never had the Lease before us.
            Ok(Err(kube::Error::Api(refusal))) if self.seen.is_none() && matches!(refusal.code, 403 | 404) => {
                if !*self.leading.borrow() {
                    let error = &refusal.message;
                    tracing::warn!(error, "cannot use a Lease, so this must be the only replica; update its role");
                }
                self.lead(true);
                return POLL_INTERVAL_WITHOUT_LEASE;
            }
            Ok(Err(error)) => tracing::debug!(%error, "cannot take or renew the Lease"),
            Err(_) => tracing::debug!("the API server did not answer about the Lease in time"),
        }
        self.lead(self.renewed.is_some_and(|renewed| renewed.elapsed() < RENEW_DEADLINE));
        if self.renewed == Some(began) { RENEW_INTERVAL } else { POLL_INTERVAL }
    }

    /// Whether we hold the Lease now.
    async fn contend(&mut self) -> kube::Result<bool> {
        let found = self.leases.get_opt(NAME).await?;
        let mut lease = found.clone().unwrap_or_default();
        let version = lease.metadata.resource_version.clone();
        self.seen.take_if(|(seen, _)| found.is_some() && *seen != version);
        let standing = found.is_some().then(|| self.seen.get_or_insert((version, Instant::now())).1.elapsed());
        let (spec, now) = (lease.spec.get_or_insert_default(), MicroTime(Timestamp::now()));
        match spec.holder_identity.as_deref().unwrap_or_default() {
            holder if holder == self.identity => {}
            holder if !holder.is_empty() && standing.is_some_and(|standing| standing < TERM) => return Ok(false),
            _ => {
                (spec.holder_identity, spec.acquire_time) = (Some(self.identity.clone()), Some(now.clone()));
                spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
            }
        }
        (spec.renew_time, spec.lease_duration_seconds) = (Some(now), Some(TERM.as_secs() as i32));
        lease.metadata.name = Some(NAME.into());
        let written = match found {
            Some(_) => self.leases.replace(NAME, &PostParams::default(), &lease).await?,
            None => self.leases.create(&PostParams::default(), &lease).await?,
        };
        self.seen = Some((written.metadata.resource_version, Instant::now()));
        Ok(true)
    }

    async fn release(&self) -> kube::Result<()> {
        let mut lease = self.leases.get(NAME).await?;
        if lease.spec.get_or_insert_default().holder_identity.take_if(|holder| *holder == self.identity).is_some() {
            self.leases.replace(NAME, &PostParams::default(), &lease).await?;
        }
        Ok(())
    }

    fn lead(&self, leads: bool) {
        METERS.leader.set(leads.into());
        if self.leading.send_if_modified(|leading| std::mem::replace(leading, leads) != leads) {
            tracing::info!(identity = self.identity, "{}", if leads { "took the lead" } else { "gave up the lead" });
        }
    }
}
