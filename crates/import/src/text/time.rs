//! Times of expiry, as files write them.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::notation::number;
use crate::show::quoted;

/// The time in Unix milliseconds.
pub fn now() -> u64 {
    let since_epoch = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    since_epoch.as_millis() as u64
}

#[derive(Debug, PartialEq)]
pub struct Expiry {
    /// In Unix milliseconds.
    pub at: u64,
    /// The text names no time zone, and was read as UTC.
    pub lacks_zone: bool,
}

impl Expiry {
    /// Reads Unix seconds or milliseconds, or a date and time in RFC 3339.
    pub fn parse(text: &[u8]) -> Result<Self, String> {
        let millis = |time: Timestamp| time.as_millisecond().max(0);
        let zoned = match number::<i64>(text) {
            // As seconds these run from 2001 to 5138, and as milliseconds they end in 1973.
            Some(seconds @ 1_000_000_000..100_000_000_000) => Some(1000 * seconds),
            Some(millis @ 100_000_000_000..) => Some(millis),
            // A smaller number may be a length of time, or stand for never.
            Some(_) => None,
            None => number(text).map(millis),
        };
        let in_utc = || {
            let civil = number::<DateTime>(text).filter(|_| text.contains(&b'-'))?;
            Offset::UTC.to_timestamp(civil).ok().map(millis)
        };
        let at = zoned.or_else(in_utc).ok_or_else(|| {
            format!(
                "{} is no time of expiry; write Unix seconds or milliseconds, a time such as \
                 2030-01-31T12:00:00Z, or nothing for never",
                quoted(text)
            )
        })?;
        Ok(Self {
            at: at.cast_unsigned(),
            lacks_zone: zoned.is_none(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Expiry;

    #[test]
    fn every_spelling_of_a_time_gives_the_same_moment() {
        for (text, lacks_zone) in [
            ("4102444800000", false),
            ("4102444800", false),
            ("2100-01-01T00:00:00Z", false),
            ("2100-01-01 01:00:00.000+01:00", false),
            ("2100-01-01 00:00", true),
            ("2100-01-01", true),
        ] {
            let at = 4_102_444_800_000;
            let expiry = Expiry::parse(text.as_bytes());
            assert_eq!(expiry, Ok(Expiry { at, lacks_zone }), "{text}");
        }
    }

    #[test]
    fn what_may_mean_another_moment_is_refused() {
        for text in ["0", "-1", "3600", "21000101", "01/02/2100", "4.10244E+12"] {
            assert!(Expiry::parse(text.as_bytes()).is_err(), "{text}");
        }
    }
}
