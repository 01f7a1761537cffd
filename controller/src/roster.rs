//! Agents' reports on their way to the store. Those that arrive together share a transaction.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gatec_fleet::agents::AgentState;
use tokio::sync::Notify;
use tokio::time::sleep;

use crate::fair::{Share, Shares};
use crate::store::sql::json;
use crate::store::{self, Store};
use crate::{Tasks, lock};

const GATHER: Duration = Duration::from_millis(250);
const RETRY: Duration = Duration::from_secs(5);
/// While the store is down. An agent whose report is refused sends it again.
const WAITING_BYTES: usize = 64 << 20;
/// What a report takes up beside its text.
const ENTRY_BYTES: usize = 1 << 10;

/// Each agent's latest, by its id.
type Batch = BTreeMap<String, (AgentState, Share)>;

pub struct Roster {
    store: Store,
    room: Shares,
    waiting: Mutex<Batch>,
    arrived: Notify,
    /// The batch that is being written, or that could not be.
    writing: tokio::sync::Mutex<Batch>,
}

impl Roster {
    pub fn start(store: Store, tasks: &mut Tasks) -> Arc<Roster> {
        let (waiting, arrived, writing) = Default::default();
        let roster = Arc::new(Roster { store, room: Shares::new(WAITING_BYTES), waiting, arrived, writing });
        let writer = roster.clone();
        tasks.spawn(async move {
            loop {
                writer.arrived.notified().await;
                sleep(GATHER).await;
                while writer.flush().await.is_err() {
                    sleep(RETRY).await;
                }
            }
        });
        roster
    }

    /// `false` if too many of its namespace wait already.
    pub fn record(&self, agent: AgentState) -> bool {
        let namespace = agent.sender.namespace.as_deref().unwrap_or_default();
        let Some(share) = self.room.take(namespace, ENTRY_BYTES + json(&agent.report).len()) else { return false };
        lock(&self.waiting).insert(agent.id.clone(), (agent, share));
        self.arrived.notify_one();
        true
    }

    /// Returns once all that was recorded before is in the store.
    pub async fn flush(&self) -> Result<(), store::Error> {
        let mut batch = self.writing.lock().await;
        self.write(&mut batch).await?;
        *batch = std::mem::take(&mut lock(&self.waiting));
        self.write(&mut batch).await
    }

    async fn write(&self, batch: &mut Batch) -> Result<(), store::Error> {
        if !batch.is_empty() {
            self.store.record_agents(&Vec::from_iter(batch.values().map(|(agent, _)| agent))).await?;
            batch.clear();
        }
        Ok(())
    }
}
