//! Sharing out what is scarce, so that one holder cannot keep it from the others.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use crate::lock;

/// An amount of which nobody may hold more than is left free. One alone gets half, the next half of the rest.
#[derive(Clone)]
pub struct Shares(Arc<Mutex<Stock>>);

struct Stock {
    free: usize,
    held: HashMap<String, usize>,
}

/// It is given back when dropped.
pub struct Share {
    shares: Shares,
    holder: String,
    amount: usize,
}

impl Shares {
    pub fn new(total: usize) -> Shares {
        Shares(Arc::new(Mutex::new(Stock { free: total, held: HashMap::new() })))
    }

    /// A share of nothing yet.
    pub fn open(&self, holder: &str) -> Share {
        Share { shares: self.clone(), holder: holder.to_owned(), amount: 0 }
    }

    pub fn take(&self, holder: &str, amount: usize) -> Option<Share> {
        self.open(holder).grown_to(amount)
    }
}

impl Share {
    /// If there is no room, all of it is given back.
    pub fn grown_to(mut self, amount: usize) -> Option<Share> {
        let more = amount.saturating_sub(self.amount);
        if more > 0 {
            let mut stock = lock(&self.shares.0);
            let held = stock.held.get(&self.holder).copied().unwrap_or_default() + more;
            if held > stock.free {
                return None;
            }
            stock.held.insert(self.holder.clone(), held);
            stock.free -= more;
        }
        self.amount += more;
        Some(self)
    }

    /// The share lasts for as long as the bytes do.
    pub fn bound_to(self, bytes: Vec<u8>) -> bytes::Bytes {
        struct Owner {
            bytes: Vec<u8>,
            _share: Share,
        }
        impl AsRef<[u8]> for Owner {
            fn as_ref(&self) -> &[u8] {
                &self.bytes
            }
        }
        bytes::Bytes::from_owner(Owner { bytes, _share: self })
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let mut stock = lock(&self.shares.0);
        stock.free += self.amount;
        if let Some((holder, held)) = stock.held.remove_entry(&self.holder).filter(|(_, held)| *held > self.amount) {
            stock.held.insert(holder, held - self.amount);
        }
    }
}

/// A queue in which each holder has only so many places, so that holders take turns.
pub struct Turns {
    running: Semaphore,
    places_each: usize,
    places: Mutex<HashMap<String, Weak<Semaphore>>>,
}

impl Turns {
    pub fn new(at_once: usize, places_each: usize) -> Turns {
        Turns { running: Semaphore::new(at_once), places_each, places: Mutex::default() }
    }

    /// The turn ends when this is dropped.
    pub async fn take(&self, holder: &str) -> (OwnedSemaphorePermit, SemaphorePermit<'_>) {
        let place = self.places_of(holder).acquire_owned().await.expect("it is never closed");
        (place, self.running.acquire().await.expect("it is never closed"))
    }

    fn places_of(&self, holder: &str) -> Arc<Semaphore> {
        let mut places = lock(&self.places);
        places.retain(|_, own| own.strong_count() > 0);
        let known = places.entry(holder.to_owned()).or_default();
        let own = known.upgrade().unwrap_or_else(|| Arc::new(Semaphore::new(self.places_each)));
        *known = Arc::downgrade(&own);
        own
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn whoever_takes_all_that_it_can_leaves_as_much_to_others() {
        let shares = Shares::new(400);
        let all = |holder| Vec::from_iter(std::iter::from_fn(|| shares.take(holder, 1)));
        let held = ["a", "b", "c"].map(all);
        assert_eq!(held.each_ref().map(Vec::len), [200, 100, 50]);
        assert!(shares.take("d", 10).unwrap().grown_to(100).is_none());
        drop(held);
        let stock = lock(&shares.0);
        assert!(stock.free == 400 && stock.held.is_empty());
    }

    #[tokio::test]
    async fn a_holder_with_a_long_queue_is_passed_by_another() {
        let turns = Turns::new(1, 1);
        let first = turns.take("busy").await;
        let (mut again, mut other) = (turns.take("busy").boxed(), turns.take("other").boxed());
        assert!((&mut again).now_or_never().is_none() && (&mut other).now_or_never().is_none());
        drop(first);
        assert!((&mut again).now_or_never().is_none() && other.now_or_never().is_some());
    }
}
