//! Lengths of time, and moments, as people write them in flags.

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

/// Such as `90s`, `15m`, `1h30m`, `7d` or `2w`.
pub fn duration(text: &str) -> Result<SignedDuration, &'static str> {
    let length = text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    length.ok().filter(SignedDuration::is_positive).ok_or("write a length of time, such as 15m, 12h or 30d")
}

/// A time, a date in UTC, or a [`duration`] before now.
pub fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let absolute = text.parse().or_else(|_| format!("{text}T00:00:00Z").parse()).ok();
    absolute.or_else(|| Timestamp::now().checked_sub(duration(text).ok()?).ok()).ok_or(
        "write a date, such as 2027-01-02, a time, such as 2027-01-02T03:04:05Z, or how long ago, such as 15m or 7d",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_dates_and_times_are_read_and_nothing_else() {
        for (text, seconds) in [("90s", 90), ("15m", 900), ("1h30m", 5400), ("7d", 604_800), ("2w", 1_209_600)] {
            assert_eq!(duration(text).unwrap().as_secs(), seconds);
            let before = Timestamp::now().as_second() - seconds;
            assert!((before..=Timestamp::now().as_second()).contains(&moment(text).unwrap().as_second()));
        }
        assert_eq!(moment("1970-01-02"), moment("1970-01-02T01:00:00+01:00"));
        for bad in ["", "5", "0s", "-1h", "1mo", "yesterday", "2027-13-01"] {
            assert!(moment(bad).is_err(), "{bad}");
        }
    }
}
