//! Dates and times that keep the stored number, so that any value survives, and carry its unit in their type.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use avrel_schema::Logical::{self, LocalTimestamp, Time, Timestamp};
use avrel_schema::TimeUnit::{self, Micros, Millis, Nanos};

use crate::logical::{LogicalValue, parse_temporal};
use crate::{Error, Result};

macro_rules! times {
    ($($(#[$doc:meta])* $name:ident($number:ty) = $logical:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// It is shown and parsed as RFC 3339 text.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $number);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                LogicalValue::from_number($logical, self.0.into()).ok_or(fmt::Error)?.fmt(f)
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                parse_temporal($logical, text.as_bytes())?.try_into().map(Self).map_err(|_| out_of_range())
            }
        }
    )*};
}

times! {
    /// Days since 1970-01-01.
    Date(i32) = Logical::Date;
    /// Milliseconds since midnight.
    TimeMillis(i32) = Time(Millis);
    /// Microseconds since midnight.
    TimeMicros(i64) = Time(Micros);
    /// Milliseconds since 1970-01-01T00:00:00Z.
    TimestampMillis(i64) = Timestamp(Millis);
    /// Microseconds since 1970-01-01T00:00:00Z.
    TimestampMicros(i64) = Timestamp(Micros);
    /// Nanoseconds since 1970-01-01T00:00:00Z.
    TimestampNanos(i64) = Timestamp(Nanos);
    /// Milliseconds since 1970-01-01T00:00:00 on a local clock.
    LocalTimestampMillis(i64) = LocalTimestamp(Millis);
    /// Microseconds since 1970-01-01T00:00:00 on a local clock.
    LocalTimestampMicros(i64) = LocalTimestamp(Micros);
    /// Nanoseconds since 1970-01-01T00:00:00 on a local clock.
    LocalTimestampNanos(i64) = LocalTimestamp(Nanos);
}

macro_rules! instants {
    ($($name:ident: $unit:expr),*) => {$(
        /// Rounds down to the unit.
        impl TryFrom<SystemTime> for $name {
            type Error = Error;

            fn try_from(time: SystemTime) -> Result<Self> {
                to_number(time, $unit).map(Self).ok_or_else(out_of_range)
            }
        }

        impl TryFrom<$name> for SystemTime {
            type Error = Error;

            fn try_from(time: $name) -> Result<Self> {
                to_time(time.0, $unit).ok_or_else(out_of_range)
            }
        }
    )*};
}

instants!(TimestampMillis: Millis, TimestampMicros: Micros, TimestampNanos: Nanos);

fn nanos_in(unit: TimeUnit) -> i64 {
    Nanos.per_second() / unit.per_second()
}

fn to_number(time: SystemTime, unit: TimeUnit) -> Option<i64> {
    let nanos = match time.duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos().cast_signed(),
        Err(before) => -before.duration().as_nanos().cast_signed(),
    };
    nanos.div_euclid(nanos_in(unit).into()).try_into().ok()
}

fn to_time(number: i64, unit: TimeUnit) -> Option<SystemTime> {
    let span = Duration::from_nanos_u128(u128::from(number.unsigned_abs()) * nanos_in(unit) as u128);
    if number < 0 { UNIX_EPOCH.checked_sub(span) } else { UNIX_EPOCH.checked_add(span) }
}

fn out_of_range() -> Error {
    Error::invalid("the time is out of range")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_convert_to_text_and_system_time() {
        assert_eq!("1970-01-03".parse::<Date>().unwrap(), Date(2));
        assert_eq!(TimestampMillis(-1).to_string(), "1969-12-31T23:59:59.999Z");
        let before = UNIX_EPOCH - Duration::from_micros(1500);
        assert_eq!(TimestampMillis::try_from(before).unwrap(), TimestampMillis(-2));
        assert_eq!(SystemTime::try_from(TimestampMicros(-1500)).unwrap(), before);
    }
}
