//! The values of logical types, and their text.
//!
//! Data always keeps the underlying value, so nothing is lost or refused on the way through.
//! A [`LogicalValue`] is a reading of it.

mod decimal;
mod temporal;
mod uuid;

use std::fmt::{self, NumBuffer};

use avrel_schema::diagnostic::abridge;
use avrel_schema::{Kind, Logical, TimeUnit, Type};
pub use decimal::Decimal;
pub use temporal::Duration;
pub use temporal::parse as parse_temporal;
pub use temporal::write_temporal;
pub use uuid::Uuid;

use crate::binary::Encoder;
use crate::{Error, Result};

/// What a value means under its logical type. `Display` gives the text of plain JSON.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum LogicalValue {
    /// A `decimal` or `big-decimal`.
    Decimal(Decimal),
    /// A `uuid`.
    Uuid(Uuid),
    /// Days since 1970-01-01.
    Date(i32),
    /// The time since midnight.
    Time(i64, TimeUnit),
    /// The time since 1970-01-01T00:00:00Z.
    Timestamp(i64, TimeUnit),
    /// The time since 1970-01-01T00:00:00 on a local clock.
    LocalTimestamp(i64, TimeUnit),
    /// A `duration`.
    Duration(Duration),
}

impl LogicalValue {
    /// Reads a stored `int` or `long`.
    pub fn from_number(logical: Logical, number: i64) -> Option<LogicalValue> {
        Some(match logical {
            Logical::Date => LogicalValue::Date(number.try_into().ok()?),
            Logical::Time(unit) => LogicalValue::Time(number, unit),
            Logical::Timestamp(unit) => LogicalValue::Timestamp(number, unit),
            Logical::LocalTimestamp(unit) => LogicalValue::LocalTimestamp(number, unit),
            _ => return None,
        })
    }

    /// Reads stored `bytes` or a `fixed`.
    pub fn from_bytes(logical: Logical, bytes: &[u8]) -> Result<LogicalValue> {
        let wrong = || Error::malformed(format!("{} bytes are not a {logical}", bytes.len()));
        Ok(match logical {
            Logical::Decimal { scale, .. } => {
                LogicalValue::Decimal(Decimal::from_bytes(bytes, scale.cast_signed())?)
            }
            Logical::BigDecimal => LogicalValue::Decimal(Decimal::from_big_decimal(bytes)?),
            Logical::Uuid => LogicalValue::Uuid(Uuid(bytes.try_into().map_err(|_| wrong())?)),
            Logical::Duration => {
                LogicalValue::Duration(Duration::from_bytes(bytes.try_into().map_err(|_| wrong())?))
            }
            _ => return Err(wrong()),
        })
    }

    pub(crate) fn to_text(&self) -> String {
        let mut text = Vec::with_capacity(48);
        self.write_text(&mut text);
        String::from_utf8(text).unwrap_or_default()
    }

    /// Appends the text, which is ASCII. A date or time that RFC 3339 cannot show is written as its number.
    pub fn write_text(&self, out: &mut Vec<u8>) {
        let (logical, number) = match *self {
            LogicalValue::Decimal(ref decimal) => return decimal.write_text(out),
            LogicalValue::Uuid(uuid) => return out.extend_from_slice(&uuid.to_text()),
            LogicalValue::Duration(duration) => {
                return out.extend_from_slice(duration.to_string().as_bytes());
            }
            LogicalValue::Date(days) => (Logical::Date, days.into()),
            LogicalValue::Time(number, unit) => (Logical::Time(unit), number),
            LogicalValue::Timestamp(number, unit) => (Logical::Timestamp(unit), number),
            LogicalValue::LocalTimestamp(number, unit) => (Logical::LocalTimestamp(unit), number),
        };
        if write_temporal(logical, number, out).is_none() {
            out.extend_from_slice(number.format_into(&mut NumBuffer::new()).as_bytes());
        }
    }
}

impl fmt::Display for LogicalValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_text())
    }
}

/// Encodes the text of a value of `ty`, whose logical type is `logical`. Text that would not come back the same is refused.
#[inline]
#[doc(hidden)]
pub fn encode_text(ty: &Type, logical: Logical, text: &[u8], out: &mut Encoder) -> Result<()> {
    match logical {
        Logical::Decimal { precision, scale } => {
            let size = if let Kind::Fixed(fixed) = &ty.kind { Some(fixed.size) } else { None };
            Decimal::parse(text)?.encode(precision, scale, size, out)?;
        }
        Logical::BigDecimal => Decimal::parse(text)?.encode_big(out)?,
        Logical::Uuid if matches!(ty.kind, Kind::String) => Uuid::parse(text).map(|_| out.bytes(text))?,
        Logical::Uuid => out.fixed(&Uuid::parse(text)?.0),
        Logical::Duration => out.fixed(&Duration::parse(text)?.to_bytes()),
        _ => out.long(temporal::parse(logical, text)?),
    }
    Ok(())
}

#[cold]
fn not_a(what: &str, text: &[u8], advice: &str) -> Error {
    Error::invalid(format!("{:?} is not a {what}; {advice}", abridge(&String::from_utf8_lossy(text))))
}
