//! A limit on a rate, which allows a minute's worth at once.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

pub(super) struct Allowance {
    per_minute: f64,
    left: Mutex<(f64, Instant)>,
}

impl Allowance {
    pub fn per_minute(amount: usize) -> Allowance {
        Allowance { per_minute: amount as f64, left: Mutex::new((amount as f64, Instant::now())) }
    }

    /// Takes all of `amount`, or nothing.
    pub fn take(&self, amount: usize) -> bool {
        self.take_at(amount as f64, Instant::now())
    }

    fn take_at(&self, amount: f64, now: Instant) -> bool {
        let (left, since) = &mut *self.left.lock().unwrap_or_else(PoisonError::into_inner);
        let earned = now.saturating_duration_since(*since).as_secs_f64() / 60.0 * self.per_minute;
        (*left, *since) = (self.per_minute.min(*left + earned), now.max(*since));
        let is_enough = *left >= amount;
        if is_enough {
            *left -= amount;
        }
        is_enough
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn it_refills_with_time_and_saves_up_one_minute() {
        let (allowance, start) = (Allowance::per_minute(60), Instant::now());
        let take = |amount, seconds| allowance.take_at(amount, start + Duration::from_secs(seconds));
        assert_eq!([take(60.0, 0), take(1.0, 0), take(11.0, 10), take(9.0, 10)], [true, false, false, true]);
        assert_eq!([take(61.0, 3600), take(60.0, 3600)], [false, true]);
    }
}
