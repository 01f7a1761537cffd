//! Agents' reports on their way to the store. Those that arrive together share a transaction.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use gatec_fleet::agents::AgentState;
use tokio::sync::Notify;
use tokio::time::sleep;

use crate::Tasks;
use crate::store::{self, Store};

const GATHER: Duration = Duration::from_millis(250);
const RETRY: Duration = Duration::from_secs(5);
/// While the store is down. An agent whose report is refused sends it again.
const MAX_WAITING: usize = 20_000;

pub struct Roster {
    store: Store,
    /// Each agent's latest, by its id.
    waiting: Mutex<BTreeMap<String, AgentState>>,
    arrived: Notify,
    /// The batch that is being written, or that could not be.
    writing: tokio::sync::Mutex<BTreeMap<String, AgentState>>,
}

impl Roster {
    pub fn start(store: Store, tasks: &mut Tasks) -> Arc<Roster> {
        let (waiting, arrived, writing) = Default::default();
        let roster = Arc::new(Roster { store, waiting, arrived, writing });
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

    /// `false` if too many wait already.
    pub fn record(&self, agent: AgentState) -> bool {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let has_room = waiting.len() < MAX_WAITING || waiting.contains_key(&agent.id);
        if has_room {
            waiting.insert(agent.id.clone(), agent);
            self.arrived.notify_one();
        }
        has_room
    }

    /// Returns once all that was recorded before is in the store.
    pub async fn flush(&self) -> Result<(), store::Error> {
        let mut batch = self.writing.lock().await;
        self.write(&mut batch).await?;
        *batch = std::mem::take(&mut self.waiting.lock().unwrap_or_else(PoisonError::into_inner));
        self.write(&mut batch).await
    }

    async fn write(&self, batch: &mut BTreeMap<String, AgentState>) -> Result<(), store::Error> {
        if !batch.is_empty() {
            self.store.record_agents(&Vec::from_iter(batch.values())).await?;
            batch.clear();
        }
        Ok(())
    }
}
