//! Dates, times and durations as RFC 3339 and ISO 8601 text.
//!
//! The calendar is jiff's. The text is handled here, because general parsers round, drop an offset
//! or fold a leap second without a word, and stop short of 9999-12-31, which data uses for "never".

use std::fmt;

use avrel_schema::{Logical, TimeUnit};
use jiff::SignedDuration;
use jiff::civil::{Date, date};

use super::not_a;
use crate::{Error, Result};

const EPOCH: Date = date(1970, 1, 1);
const DAY: i64 = 86_400;

/// Appends the text of a date or time, or nothing if it is out of RFC 3339's range.
#[inline]
#[doc(hidden)]
pub fn write_temporal(logical: Logical, number: i64, out: &mut Vec<u8>) -> Option<()> {
    let mut text = *b"0000-00-00T00:00:00.000000000Z\0\0";
    let (Logical::Time(unit) | Logical::Timestamp(unit) | Logical::LocalTimestamp(unit)) = logical else {
        set_date(number, &mut text)?;
        out.extend_from_slice(&text[..10]);
        return Some(());
    };
    // Each arm divides by a constant, which is far cheaper.
    let (seconds, nanos) = match unit {
        TimeUnit::Millis => (number.div_euclid(1_000), number.rem_euclid(1_000) * 1_000_000),
        TimeUnit::Micros => (number.div_euclid(1_000_000), number.rem_euclid(1_000_000) * 1_000),
        TimeUnit::Nanos => (number.div_euclid(1_000_000_000), number.rem_euclid(1_000_000_000)),
    };
    let (days, second, nanos) = (seconds.div_euclid(DAY), seconds.rem_euclid(DAY) as u32, nanos as u32);
    let start = match logical {
        Logical::Time(_) => (days == 0).then_some(11)?,
        _ => set_date(days, &mut text).map(|()| 0)?,
    };
    set_digits::<2>(&mut text, 11, second / 3_600);
    set_digits::<2>(&mut text, 14, second / 60 % 60);
    set_digits::<2>(&mut text, 17, second % 60);
    let groups = [nanos / 1_000_000, nanos / 1_000 % 1_000, nanos % 1_000];
    let mut end = 19;
    for (at, group) in [20, 23, 26].into_iter().zip(groups).filter(|&(_, group)| group != 0) {
        set_digits::<3>(&mut text, at, group);
        end = at + 3;
    }
    text[end] = b'Z';
    end += usize::from(matches!(logical, Logical::Timestamp(_)));
    crate::binary::text::append_leading(out, &text[start..], end - start);
    Some(())
}

#[inline]
fn set_date(days: i64, text: &mut [u8; 32]) -> Option<()> {
    let date = EPOCH.checked_add(SignedDuration::from_secs(days.checked_mul(DAY)?)).ok()?;
    set_digits::<4>(text, 0, u32::try_from(date.year()).ok()?);
    set_digits::<2>(text, 5, date.month() as u32);
    set_digits::<2>(text, 8, date.day() as u32);
    Some(())
}

#[inline(always)]
fn set_digits<const N: usize>(text: &mut [u8; 32], at: usize, mut number: u32) {
    for digit in text[at..at + N].iter_mut().rev() {
        (*digit, number) = (b'0' + (number % 10) as u8, number / 10);
    }
}

/// The stored number for the text of a date or time.
#[doc(hidden)]
pub fn parse(logical: Logical, text: &[u8]) -> Result<i64> {
    let example = match logical {
        Logical::Date => "write it as 2024-12-31",
        Logical::Time(_) => "write it as 23:59:00.5",
        Logical::Timestamp(_) => "write it as 2024-12-31T23:59:00Z, with Z or an offset such as +01:00",
        _ => "write it as 2024-12-31T23:59:00, with no offset",
    };
    let mut reader = Reader(text);
    let parts = reader.parts(logical).filter(|_| reader.0.is_empty());
    let (seconds, nanos) = parts.ok_or_else(|| not_a(logical.name(), text, example))?;
    let (Logical::Time(unit) | Logical::Timestamp(unit) | Logical::LocalTimestamp(unit)) = logical else {
        return Ok(seconds / DAY);
    };
    let nanos_each = 1_000_000_000 / unit.per_second();
    if nanos % nanos_each != 0 {
        return Err(not_a(logical.name(), text, "it has more digits after the point than the type keeps"));
    }
    let number = i128::from(seconds) * i128::from(unit.per_second()) + i128::from(nanos / nanos_each);
    number.try_into().map_err(|_| not_a(logical.name(), text, "it is out of the type's range"))
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    /// Seconds and nanoseconds.
    fn parts(&mut self, logical: Logical) -> Option<(i64, i64)> {
        if let Logical::Time(_) = logical {
            return self.time();
        }
        let midnight = self.date()?;
        if logical == Logical::Date {
            return Some((midnight, 0));
        }
        self.eat(b"Tt ")?;
        let (seconds, nanos) = self.time()?;
        let offset = if let Logical::Timestamp(_) = logical { self.offset()? } else { 0 };
        Some((midnight + seconds - offset, nanos))
    }

    fn date(&mut self) -> Option<i64> {
        let (year, _, month, _, day) = (
            self.number(4, 9_999)?,
            self.eat(b"-")?,
            self.number(2, 12)?,
            self.eat(b"-")?,
            self.number(2, 31)?,
        );
        Some(Date::new(year as i16, month as i8, day as i8).ok()?.duration_since(EPOCH).as_secs())
    }

    fn time(&mut self) -> Option<(i64, i64)> {
        let (hour, _, minute) = (self.number(2, 23)?, self.eat(b":")?, self.number(2, 59)?);
        // Java leaves out seconds that are zero.
        let (second, nanos) =
            if self.eat(b":").is_some() { (self.number(2, 59)?, self.fraction()?) } else { (0, 0) };
        Some((hour * 3_600 + minute * 60 + second, nanos))
    }

    /// In nanoseconds. Any further digits must be zeros.
    fn fraction(&mut self) -> Option<i64> {
        if self.eat(b".,").is_none() {
            return Some(0);
        }
        let len = self.digit_count().min(9);
        let nanos = self.number(len, i64::MAX)? * 10_i64.pow(9 - len as u32);
        while self.eat(b"0").is_some() {}
        Some(nanos)
    }

    fn offset(&mut self) -> Option<i64> {
        let sign = match self.eat(b"Zz+-")? {
            b'+' => 1,
            b'-' => -1,
            _ => return Some(0),
        };
        let hours = self.number(2, 23)?;
        let minutes = if self.eat(b":").is_some() || !self.0.is_empty() { self.number(2, 59)? } else { 0 };
        Some(sign * (hours * 3_600 + minutes * 60))
    }

    /// The total of counts with these units, in order, as in `1Y2M`.
    fn quantities(&mut self, units: &[(u8, i64)]) -> Option<i64> {
        units.iter().try_fold(0, |total, &(unit, worth)| {
            let len = self.digit_count();
            if self.0.get(len) != Some(&unit) {
                return Some(total);
            }
            let count = self.number(len, u32::MAX.into())?;
            self.eat(&[unit]).map(|_| total + count * worth)
        })
    }

    fn digit_count(&self) -> usize {
        self.0.iter().take_while(|digit| digit.is_ascii_digit()).count()
    }

    fn number(&mut self, len: usize, most: i64) -> Option<i64> {
        let digits = self.0.split_off(..len).filter(|_| (1..=18).contains(&len))?;
        let number = digits
            .iter()
            .try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0')));
        number.filter(|&number| number <= most)
    }

    fn eat(&mut self, choices: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first().filter(|(first, _)| choices.contains(first))?;
        self.0 = rest;
        Some(first)
    }
}

/// An amount of time in three independent parts. Its text is ISO 8601, as in `P1M2DT0.003S`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Duration {
    pub months: u32,
    pub days: u32,
    pub milliseconds: u32,
}

impl Duration {
    /// From the twelve stored bytes.
    pub fn from_bytes(bytes: [u8; 12]) -> Duration {
        let [months, days, milliseconds] = [0, 1, 2].map(|at| u32::from_le_bytes(bytes.as_chunks().0[at]));
        Duration { months, days, milliseconds }
    }

    /// The twelve stored bytes.
    pub fn to_bytes(self) -> [u8; 12] {
        let parts = [self.months, self.days, self.milliseconds].map(u32::to_le_bytes);
        std::array::from_fn(|at| parts[at / 4][at % 4])
    }

    pub(super) fn parse(text: &[u8]) -> Result<Duration> {
        let parsed = Self::read(&mut Reader(text)).filter(|_| text.len() > 2);
        parsed.ok_or_else(|| not_a("duration", text, "write it as P1M2DT3.5S, in whole milliseconds"))
    }

    fn read(reader: &mut Reader) -> Option<Duration> {
        reader.eat(b"P")?;
        let months = reader.quantities(&[(b'Y', 12), (b'M', 1)])?.try_into().ok()?;
        let days = reader.quantities(&[(b'W', 7), (b'D', 1)])?.try_into().ok()?;
        let mut milliseconds = 0;
        if reader.eat(b"T").is_some() {
            milliseconds = reader.quantities(&[(b'H', 3_600_000), (b'M', 60_000)])?;
            if !reader.0.is_empty() {
                let (seconds, nanos) =
                    (reader.number(reader.digit_count(), u32::MAX.into())?, reader.fraction()?);
                reader.eat(b"S").filter(|_| nanos % 1_000_000 == 0)?;
                milliseconds += seconds * 1_000 + nanos / 1_000_000;
            }
        }
        reader.0.is_empty().then_some(Duration { months, days, milliseconds: milliseconds.try_into().ok()? })
    }
}

impl std::str::FromStr for Duration {
    type Err = Error;

    fn from_str(text: &str) -> Result<Duration> {
        Duration::parse(text.as_bytes())
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "P{}M{}DT{}.{:03}S",
            self.months,
            self.days,
            self.milliseconds / 1_000,
            self.milliseconds % 1_000
        )
    }
}
