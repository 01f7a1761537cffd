//! The difference between a bundle and its successor, made once for all the agents that go from one to the other.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use gatec_fleet::packed;
use gatec_gate::bundle::Digest;
use tokio::sync::{OnceCell, Semaphore};

use crate::catalog::Packed;
use crate::lock;

/// A smaller bundle takes only a write or two as it is.
const MIN_PACKED_BYTES: usize = 16 << 10;
const KEEP: Duration = Duration::from_secs(60);
/// Each holds two unpacked bundles.
static TURNS: Semaphore = Semaphore::const_new(2);

type Delta = Arc<OnceCell<Option<Bytes>>>;

#[derive(Default)]
pub struct Deltas(Mutex<HashMap<[Digest; 2], (Instant, Delta)>>);

impl Deltas {
    /// `None` if the whole bundle is to be sent: when little would be saved, or the agent would have to wait for a turn.
    pub async fn between(&self, base: &Packed, target: &Packed) -> Option<Bytes> {
        if target.bytes.len() < MIN_PACKED_BYTES {
            return None;
        }
        let delta = {
            let mut made = lock(&self.0);
            made.retain(|_, (time, _)| time.elapsed() < KEEP);
            made.entry([base.parcel(), target.parcel()]).or_insert_with(|| (Instant::now(), Delta::default())).1.clone()
        };
        let make = async || {
            let (turn, base, target) = (TURNS.try_acquire().ok()?, base.bytes.clone(), target.bytes.clone());
            let work = move || {
                let _turn = turn;
                packed::delta(&base, &target).ok().filter(|delta| delta.len() < target.len() / 2)
            };
            tokio::task::spawn_blocking(work).await.ok()?.map(Bytes::from)
        };
        delta.get_or_init(make).await.clone()
    }
}
