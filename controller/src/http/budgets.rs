//! What callers may hold of a replica at once. Each is shared among tenants, and one alone gets half.

use crate::fair::{Shares, Turns};

/// A request or an answer of this size counts against nothing. The limit on connections bounds those.
pub const SMALL_BYTES: usize = 64 << 10;

pub struct Budgets {
    /// The bytes of requests' bodies.
    pub uploads: Shares,
    /// The bytes of answers that wait to be read.
    pub answers: Shares,
    pub streams: Shares,
    /// Readers never have all of the store's connections, so events are still written.
    pub queries: Turns,
}

impl Default for Budgets {
    fn default() -> Budgets {
        Budgets {
            uploads: Shares::new(128 << 20),
            answers: Shares::new(128 << 20),
            streams: Shares::new(400),
            queries: Turns::new(5, 3),
        }
    }
}
