//! How many connections stay open, and which give way.
//!
//! A connection is *unproven* until a request on it has a good token. When there are too many, the oldest unproven one
//! is closed for each that arrives. So those who only connect cannot keep an agent out, nor push one out.

use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::Notify;
use tokio::time::sleep;

use crate::lock;

const MAX_UNPROVEN: usize = 2048;
/// Each that has been told to go has its file until its task has run.
const MAX_CLOSING: usize = 16;
const POLL: Duration = Duration::from_millis(10);

pub struct Connections {
    capacity: usize,
    /// How long a connection has to prove itself, however many wait behind it.
    grace: Duration,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    arrivals: u64,
    open: usize,
    /// By the number of their arrival, each with its time and the signal that closes it.
    unproven: BTreeMap<u64, (Instant, Arc<Notify>)>,
    /// The account of each of the others.
    proven: HashMap<u64, String>,
    accounts: HashMap<String, usize>,
}

/// One connection's place, until this is dropped.
pub struct Seat {
    pub peer: IpAddr,
    connections: Arc<Connections>,
    number: u64,
    eviction: Arc<Notify>,
}

impl Connections {
    pub fn new(capacity: usize, grace: Duration) -> Arc<Connections> {
        Arc::new(Connections { capacity, grace, state: Mutex::default() })
    }

    pub async fn seat(self: &Arc<Self>, peer: IpAddr) -> Seat {
        loop {
            match self.try_seat(peer) {
                Some(seat) => return seat,
                None => sleep(POLL).await,
            }
        }
    }

    fn try_seat(self: &Arc<Self>, peer: IpAddr) -> Option<Seat> {
        let State { arrivals, open, unproven, proven, .. } = &mut *lock(&self.state);
        let staying = unproven.len() + proven.len();
        if *open - staying >= MAX_CLOSING {
            return None;
        }
        if unproven.len() >= MAX_UNPROVEN || staying >= self.capacity {
            let oldest = unproven.first_entry().filter(|oldest| oldest.get().0.elapsed() >= self.grace)?;
            oldest.remove().1.notify_one();
        }
        (*arrivals, *open) = (*arrivals + 1, *open + 1);
        let eviction = Arc::new(Notify::new());
        unproven.insert(*arrivals, (Instant::now(), eviction.clone()));
        Some(Seat { peer, connections: self.clone(), number: *arrivals, eviction })
    }
}

impl Seat {
    /// Past the `most` that an account may keep, a connection works as before, and stays among those that give way.
    pub fn prove(&self, account: &str, most: usize) {
        let State { unproven, proven, accounts, .. } = &mut *lock(&self.connections.state);
        if accounts.get(account).is_none_or(|count| *count < most) && unproven.remove(&self.number).is_some() {
            *accounts.entry(account.to_owned()).or_default() += 1;
            proven.insert(self.number, account.to_owned());
        }
    }

    pub async fn evicted(&self) {
        self.eviction.notified().await;
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let State { open, unproven, proven, accounts, .. } = &mut *lock(&self.connections.state);
        *open -= 1;
        unproven.remove(&self.number);
        if let Some((account, count @ 2..)) = proven.remove(&self.number).and_then(|it| accounts.remove_entry(&it)) {
            accounts.insert(account, count - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    const PEER: IpAddr = IpAddr::V4(std::net::Ipv4Addr::LOCALHOST);

    #[test]
    fn the_oldest_that_has_proven_nothing_gives_way() {
        let connections = Connections::new(4, Duration::ZERO);
        let seats = [(); 4].map(|()| connections.try_seat(PEER).unwrap());
        seats[..3].iter().for_each(|seat| seat.prove("pod", 2));
        let late = connections.try_seat(PEER).unwrap();
        assert_eq!(seats.each_ref().map(|seat| seat.evicted().now_or_never().is_some()), [false, false, true, false]);

        [&seats[3], &late].iter().for_each(|seat| seat.prove("another", 2));
        assert!(connections.try_seat(PEER).is_none());
        drop((seats, late));
        let state = lock(&connections.state);
        assert!(state.unproven.is_empty() && state.proven.is_empty() && state.accounts.is_empty());
    }

    #[test]
    fn arrivals_wait_for_those_that_are_closing() {
        let connections = Connections::new(4, Duration::ZERO);
        assert_eq!(Vec::from_iter((0..100).map_while(|_| connections.try_seat(PEER))).len(), 4 + MAX_CLOSING);
    }

    #[test]
    fn a_new_connection_has_its_time() {
        let connections = Connections::new(1, Duration::MAX);
        let _first = connections.try_seat(PEER).unwrap();
        assert!(connections.try_seat(PEER).is_none());
    }
}
