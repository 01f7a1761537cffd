//! When the next audit is due.

use gatec_gate::features::Audit;
use jiff::Timestamp;

use super::machine::{Phase, Progress, State};
use super::record::Reason;

/// For a session that has done something since its last audit began.
pub(super) fn due(state: &State, cadence: &Audit, now: Progress) -> Option<Reason> {
    if state.running.is_some() || state.paused().is_some() || state.remediation_in(Phase::Queued).is_some() {
        return None;
    }
    let mark = state.mark.unwrap_or(Progress { time: state.began_at, ..Progress::default() });
    if now.anomalies.abs_diff(mark.anomalies) >= cadence.anomaly_after.into() {
        return Some(Reason::Anomaly);
    }
    let took_steps = |steps: u32| now.steps.abs_diff(mark.steps) >= steps.into();
    let took = |seconds: u32| seconds_between(mark.time, now.time) >= seconds.into();
    let is_due = match state.mark {
        None => took_steps(cadence.first_after_steps) && took(cadence.first_after_seconds),
        Some(_) => (took_steps(cadence.every_steps) || took(cadence.every_seconds)) && took(cadence.min_seconds_apart),
    };
    is_due.then_some(Reason::Auto)
}

/// In either direction, so that a clock that is set back holds up no audit.
pub(super) fn seconds_between(one: Timestamp, other: Timestamp) -> u64 {
    one.duration_since(other).unsigned_abs().as_secs()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: i64, steps: u64, anomalies: u64) -> Progress {
        Progress { time: Timestamp::from_second(seconds).unwrap(), steps, anomalies }
    }

    #[test]
    fn the_first_audit_waits_for_two_steps_and_a_minute() {
        let due = |now| due(&State::new(Timestamp::UNIX_EPOCH), &Audit::default(), now);
        assert_eq!([at(59, 9, 2), at(999, 1, 0)].map(due), [None; 2]);
        assert_eq!([at(60, 2, 0), at(1, 1, 3)].map(due), [Some(Reason::Auto), Some(Reason::Anomaly)]);
    }

    #[test]
    fn later_ones_come_after_three_steps_or_three_minutes_and_a_minute_apart() {
        let mut state = State::new(Timestamp::UNIX_EPOCH);
        state.mark = Some(at(1000, 10, 5));
        let due = |now| due(&state, &Audit::default(), now);
        assert_eq!([at(1059, 99, 7), at(1179, 12, 5)].map(due), [None; 2]);
        assert_eq!([at(1060, 13, 5), at(1180, 11, 5), at(100, 13, 5)].map(due), [Some(Reason::Auto); 3]);
        assert_eq!(due(at(1001, 10, 8)), Some(Reason::Anomaly));
    }
}
