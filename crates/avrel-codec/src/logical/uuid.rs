//! UUIDs.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// A UUID, as its sixteen bytes in written order.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uuid(pub [u8; 16]);

/// Where each byte starts in the text.
const PLACES: [usize; 16] = [0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34];
const DIGITS: &[u8; 16] = b"0123456789abcdef";

const VALUES: [u8; 256] = {
    let (mut values, mut value) = ([0xff; 256], 0);
    while value < 16 {
        values[DIGITS[value] as usize] = value as u8;
        values[DIGITS[value].to_ascii_uppercase() as usize] = value as u8;
        value += 1;
    }
    values
};

impl Uuid {
    /// Reads the usual text, in either case.
    #[inline]
    pub fn parse(text: &[u8]) -> Result<Uuid> {
        let wrong = || super::not_a("UUID", text, "write it as 123e4567-e89b-12d3-a456-426614174000");
        let text: &[u8; 36] = text.try_into().map_err(|_| wrong())?;
        let mut seen = 0;
        let bytes = PLACES.map(|at| {
            let (high, low) = (VALUES[usize::from(text[at])], VALUES[usize::from(text[at + 1])]);
            seen |= high | low;
            high << 4 | low
        });
        if seen < 16 && [8, 13, 18, 23].iter().all(|&at| text[at] == b'-') {
            Ok(Uuid(bytes))
        } else {
            Err(wrong())
        }
    }

    #[inline]
    pub(crate) fn to_text(self) -> [u8; 36] {
        let mut text = [b'-'; 36];
        for (byte, at) in self.0.into_iter().zip(PLACES) {
            (text[at], text[at + 1]) = (DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]);
        }
        text
    }
}

impl FromStr for Uuid {
    type Err = Error;

    #[inline]
    fn from_str(text: &str) -> Result<Uuid> {
        Uuid::parse(text.as_bytes())
    }
}

impl fmt::Display for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.to_text()))
    }
}

impl fmt::Debug for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
