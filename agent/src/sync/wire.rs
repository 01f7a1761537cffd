//! A feed's frames, within limits that no server can stretch: on its slowness, and on what it makes us hold.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use gatec_fleet::feed::{Decoder, Frame, FrameError, Message};
use gatec_gate::bundle::Digest;
use reqwest::Response;
use tokio::time::{Instant, timeout};

use super::Error;
use super::client::SILENCE;

/// A server that sends less than this in a second uses up our patience, as a silent one does.
const LEAST_BYTES_PER_SECOND: u32 = 1 << 10;
/// Of all but payloads, before the server says where we stand.
const MAX_MESSAGE_BYTES: usize = 16 << 20;
/// Of the packed bundles that wait for their stack.
const MAX_PARCEL_BYTES: usize = 128 << 20;

pub(super) struct Wire {
    response: Response,
    decoder: Decoder,
    frames: VecDeque<Frame>,
    patience: Duration,
    /// Since the last standing, less the payloads that are whole.
    bytes: usize,
}

impl Wire {
    pub fn new(response: Response) -> Wire {
        Wire { response, decoder: Decoder::default(), frames: VecDeque::new(), patience: SILENCE, bytes: 0 }
    }

    pub async fn frame(&mut self) -> Result<Frame, Error> {
        loop {
            if let Some(frame) = self.frames.pop_front() {
                return Ok(frame);
            }
            let slow = |_| Error::Network("the server has stalled, or sends too slowly".into());
            let began = Instant::now();
            let chunk = timeout(self.patience, self.response.chunk()).await.map_err(slow)??.ok_or(Error::Closed)?;
            self.patience = patience_after(self.patience, began.elapsed(), chunk.len());
            self.bytes += chunk.len();
            let mut rest = &chunk[..];
            while let Some(frame) = self.decoder.next(&mut rest)? {
                self.bytes -= frame.payload.len();
                if matches!(frame.message, Message::Current | Message::Hold(_)) {
                    (self.patience, self.bytes) = (SILENCE, rest.len());
                } else if self.bytes - rest.len() > MAX_MESSAGE_BYTES {
                    return Err(FrameError::Endless(MAX_MESSAGE_BYTES).into());
                }
                self.frames.push_back(frame);
            }
        }
    }
}

fn patience_after(before: Duration, waited: Duration, bytes: usize) -> Duration {
    SILENCE.min(before.saturating_sub(waited) + Duration::from_secs(bytes as u64) / LEAST_BYTES_PER_SECOND)
}

/// The packed bundles of the next stack.
#[derive(Default)]
pub(super) struct Parcels {
    pub by_digest: HashMap<Digest, Vec<u8>>,
    bytes: usize,
}

impl Parcels {
    /// Past the limit the largest go, so that they hold back no other layer. A new connection brings them again.
    pub fn add(&mut self, digest: Digest, packed: Vec<u8>) {
        self.bytes += packed.len();
        self.bytes -= self.by_digest.insert(digest, packed).map_or(0, |replaced| replaced.len());
        while self.bytes > MAX_PARCEL_BYTES
            && let Some((&largest, _)) = self.by_digest.iter().max_by_key(|(_, packed)| packed.len())
        {
            self.bytes -= self.by_digest.remove(&largest).map_or(0, |packed| packed.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trickle_uses_up_our_patience_and_a_slow_link_does_not() {
        let after = |bytes| (0..100).fold(SILENCE, |left, _| patience_after(left, Duration::from_secs(1), bytes));
        assert!(after(10) < Duration::from_secs(1));
        assert_eq!(after(2000), SILENCE);
    }

    #[test]
    fn bundles_that_no_stack_follows_do_not_fill_memory() {
        let mut parcels = Parcels::default();
        parcels.add(Digest([0; 32]), vec![0; 100]);
        (1..20).for_each(|number| parcels.add(Digest([number; 32]), vec![0; 30 << 20]));
        assert_eq!((parcels.by_digest.len(), parcels.bytes), (5, 100 + (120 << 20)));
    }
}
