//! Reports in the name of a gatec that sends none, from what its feed shows.

use std::sync::Arc;
use std::time::Duration;

use gatec_fleet::agents::{AgentState, REPORT_INTERVAL, Report, Running};
use gatec_fleet::events::Sender;
use gatec_fleet::feed::Subscription;
use jiff::Timestamp;
use tokio::time::Instant;

use crate::due::Due;
use crate::roster::Roster;
use crate::store::UNNAMED;

/// Such an agent hangs up when it cannot activate a stack, so one that is still there after this long has.
const ACTIVATION: Duration = Duration::from_secs(3);

pub struct ProxyReport {
    roster: Arc<Roster>,
    agent: AgentState,
    /// When it is to be updated again.
    pub due: Instant,
}

impl ProxyReport {
    pub fn new(roster: Arc<Roster>, sender: &Sender) -> ProxyReport {
        let id = sender.agent_id().map_or_else(|| format!("{UNNAMED}{}", super::random_id()), str::to_owned);
        let (sender, report, last_seen) = (sender.clone(), Report::default(), Timestamp::now());
        ProxyReport { roster, agent: AgentState { id, sender, report, too_old: false, last_seen }, due: Instant::now() }
    }

    /// Call it before `due` is sent.
    pub fn update(&mut self, Subscription { abilities, active }: &Subscription, due: &Due) {
        let now = Instant::now();
        if self.due <= now {
            let layers = active.iter().flatten().cloned().map(Running::from).collect();
            let report =
                Report { abilities: abilities.clone(), waiting: active.is_none(), layers, ..Report::default() };
            (self.agent.report, self.agent.too_old) = (report, due.too_old.is_some());
            self.record();
            self.due = now + REPORT_INTERVAL;
        }
        if due.offer.stack.is_some() || self.agent.too_old != due.too_old.is_some() {
            self.due = now + ACTIVATION;
        }
    }

    fn record(&self) {
        self.roster.record(AgentState { last_seen: Timestamp::now(), ..self.agent.clone() });
    }
}

impl Drop for ProxyReport {
    /// An agent with no identity comes back as another.
    fn drop(&mut self) {
        if self.agent.sender.agent_id().is_none() {
            self.agent.report.stopped = true;
            self.record();
        }
    }
}
