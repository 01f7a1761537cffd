//! Sharing the store fairly among senders.
//!
//! Each commit takes all that waits, so bounding what one sender may have waiting bounds how long it delays the
//! others. A sender alone on an idle store is not slowed at all.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use gatec_fleet::events::Sender;

use crate::lock;

const SENDER_BYTES: usize = 8 << 20;
const NAMESPACE_BYTES: usize = 12 << 20;
const TOTAL_BYTES: usize = 24 << 20;
/// As much again as each limit is kept for batches this small, and for senders with nothing waiting.
const SMALL_BYTES: usize = 32 << 10;

const BUSY: Duration = Duration::from_secs(1);
/// How far a sender may run ahead of its rate.
const BURST: Duration = Duration::from_secs(5);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Account {
    Sender(String),
    Namespace(String),
    Total,
}

#[derive(Default)]
struct State {
    waiting: HashMap<Account, usize>,
    /// When each sender's rate will have paid for what it has sent.
    paid: HashMap<Account, Instant>,
}

#[derive(Clone)]
pub struct Admission {
    rate: Option<NonZeroU32>,
    state: Arc<Mutex<State>>,
}

/// Room for one batch, until this is dropped.
pub struct Ticket {
    admission: Admission,
    /// The sender's is first.
    accounts: Vec<Account>,
    bytes: usize,
}

impl Admission {
    /// `rate` is in events a second, for each sender.
    pub fn new(rate: Option<NonZeroU32>) -> Admission {
        Admission { rate, state: Arc::default() }
    }

    /// A refusal says how long to wait.
    pub fn admit(&self, sender: &Sender, bytes: usize) -> Result<Ticket, Duration> {
        let own = Account::Sender(sender.agent_id().unwrap_or(&sender.user).to_owned());
        let mut state = lock(&self.state);
        let debt = state.paid.get(&own).map(|paid| paid.saturating_duration_since(Instant::now()));
        if let Some(debt) = debt.filter(|debt| *debt > BURST) {
            return Err(debt - BURST);
        }
        let waiting = |account: &Account| state.waiting.get(account).copied().unwrap_or_default();
        let is_modest = bytes <= SMALL_BYTES || waiting(&own) == 0;
        let mut limits = vec![(own, SENDER_BYTES), (Account::Total, TOTAL_BYTES)];
        limits.extend(sender.namespace.clone().map(|name| (Account::Namespace(name), NAMESPACE_BYTES)));
        if limits.iter().any(|(account, limit)| waiting(account) + bytes > limit << u8::from(is_modest)) {
            return Err(BUSY);
        }
        let accounts = Vec::from_iter(limits.into_iter().map(|(account, _)| account));
        accounts.iter().for_each(|account| *state.waiting.entry(account.clone()).or_default() += bytes);
        Ok(Ticket { admission: self.clone(), accounts, bytes })
    }
}

impl Ticket {
    /// Counts events against the sender's rate.
    pub fn charge(&self, events: usize) {
        let Some(rate) = self.admission.rate else { return };
        let (now, mut state) = (Instant::now(), lock(&self.admission.state));
        if state.paid.len() == state.paid.capacity() {
            state.paid.retain(|_, paid| *paid > now);
        }
        let paid = state.paid.entry(self.accounts[0].clone()).or_insert(now);
        *paid = now.max(*paid) + Duration::from_secs(events as u64) / rate.get();
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut state = lock(&self.admission.state);
        for account in &self.accounts {
            if let Some(left) = state.waiting.remove(account).map(|all| all - self.bytes).filter(|left| *left > 0) {
                state.waiting.insert(account.clone(), left);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use gatec_fleet::events::MAX_BATCH_BYTES;

    use super::*;

    fn pod(namespace: &str, uid: impl ToString) -> Sender {
        Sender { namespace: Some(namespace.into()), pod_uid: Some(uid.to_string()), ..Sender::default() }
    }

    #[test]
    fn a_flood_fills_only_its_own_share() {
        let admission = Admission::new(None);
        let flood =
            |sender: Sender| Vec::from_iter(std::iter::from_fn(|| admission.admit(&sender, MAX_BATCH_BYTES).ok()));
        let mut held = flood(pod("noisy", 0));
        assert_eq!(held.len(), SENDER_BYTES / MAX_BATCH_BYTES);
        assert!(admission.admit(&pod("noisy", 0), SMALL_BYTES).is_ok(), "agents may share a name");
        assert!(admission.admit(&pod("noisy", 1), MAX_BATCH_BYTES).is_ok());

        held.extend((1..100).flat_map(|uid| flood(pod("noisy", uid))));
        assert_eq!(held.len(), 2 * NAMESPACE_BYTES / MAX_BATCH_BYTES);
        assert!(admission.admit(&pod("quiet", "other"), MAX_BATCH_BYTES).is_ok());
        drop(held);
        assert!(lock(&admission.state).waiting.is_empty());
    }

    #[test]
    fn a_sender_over_its_rate_waits_until_it_has_paid() {
        let admission = Admission::new(NonZeroU32::new(10));
        admission.admit(&pod("a", 0), 1).unwrap().charge(5000);
        let wait = admission.admit(&pod("a", 0), 1).err().unwrap();
        assert!((400..=495).contains(&wait.as_secs()), "{wait:?}");
        assert!(admission.admit(&pod("a", 1), 1).is_ok());
    }
}
