//! Logical types: which attributes make one, and on which types they count.

use std::fmt;

use crate::Kind;
use crate::json::{Json, Object};

/// What a time or timestamp counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TimeUnit {
    /// Milliseconds.
    Millis,
    /// Microseconds.
    Micros,
    /// Nanoseconds.
    Nanos,
}

impl TimeUnit {
    /// How many of the unit make a second.
    pub fn per_second(self) -> i64 {
        match self {
            TimeUnit::Millis => 1_000,
            TimeUnit::Micros => 1_000_000,
            TimeUnit::Nanos => 1_000_000_000,
        }
    }
}

/// A logical type of the specification that fits the type it is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Logical {
    /// An exact number, on `bytes` or `fixed`.
    Decimal {
        /// The most digits that a value has.
        precision: u32,
        /// How many of them follow the point.
        scale: u32,
    },
    /// An exact number that carries its own scale, on `bytes`.
    BigDecimal,
    /// On `string`, or a `fixed` of 16 bytes.
    Uuid,
    /// Days since 1970-01-01, on `int`.
    Date,
    /// The time since midnight: milliseconds on `int`, microseconds on `long`.
    Time(TimeUnit),
    /// The time since 1970-01-01T00:00:00Z, on `long`.
    Timestamp(TimeUnit),
    /// A date and time in no particular zone, on `long`.
    LocalTimestamp(TimeUnit),
    /// Months, days and milliseconds, on a `fixed` of 12 bytes.
    Duration,
}

/// Every logical type but `decimal`, which has parameters.
const SIMPLE: [(&str, Logical); 12] = [
    ("big-decimal", Logical::BigDecimal),
    ("uuid", Logical::Uuid),
    ("date", Logical::Date),
    ("time-millis", Logical::Time(TimeUnit::Millis)),
    ("time-micros", Logical::Time(TimeUnit::Micros)),
    ("timestamp-millis", Logical::Timestamp(TimeUnit::Millis)),
    ("timestamp-micros", Logical::Timestamp(TimeUnit::Micros)),
    ("timestamp-nanos", Logical::Timestamp(TimeUnit::Nanos)),
    ("local-timestamp-millis", Logical::LocalTimestamp(TimeUnit::Millis)),
    ("local-timestamp-micros", Logical::LocalTimestamp(TimeUnit::Micros)),
    ("local-timestamp-nanos", Logical::LocalTimestamp(TimeUnit::Nanos)),
    ("duration", Logical::Duration),
];

impl Logical {
    /// The value of `logicalType`.
    pub fn name(self) -> &'static str {
        SIMPLE.iter().find(|&&(_, logical)| logical == self).map_or("decimal", |&(name, _)| name)
    }

    /// The value of `logicalType` for each of them.
    pub fn names() -> impl Iterator<Item = &'static str> {
        SIMPLE.iter().map(|&(name, _)| name).chain(["decimal"])
    }

    /// The logical type that `name` stands for here: `None` if it is unknown, and why not if it does not fit.
    pub(crate) fn of(name: &str, kind: &Kind, attributes: &Object) -> Option<Result<Logical, String>> {
        if name == "decimal" {
            return Some(decimal(kind, attributes));
        }
        let &(_, logical) = SIMPLE.iter().find(|&&(known, _)| known == name)?;
        let is_fixed = |size| matches!(kind, Kind::Fixed(fixed) if fixed.size == size);
        let (fits, base) = match logical {
            Logical::BigDecimal => (matches!(kind, Kind::Bytes), "`bytes`"),
            Logical::Uuid => {
                (matches!(kind, Kind::String) || is_fixed(16), "`string` or a `fixed` of size 16")
            }
            Logical::Duration => (is_fixed(12), "a `fixed` of size 12"),
            Logical::Date | Logical::Time(TimeUnit::Millis) => (matches!(kind, Kind::Int), "`int`"),
            _ => (matches!(kind, Kind::Long), "`long`"),
        };
        Some(if fits { Ok(logical) } else { Err(format!("it needs {base}")) })
    }
}

fn decimal(kind: &Kind, attributes: &Object) -> Result<Logical, String> {
    let count = |json: &Json| u32::try_from(i32::try_from(json.as_i64()?).ok()?).ok();
    let most_digits = match kind {
        Kind::Bytes => u32::MAX,
        Kind::Fixed(fixed) => ((8.0 * fixed.size as f64 - 1.0) * std::f64::consts::LOG10_2) as u32,
        _ => return Err("it needs `bytes` or `fixed`".into()),
    };
    let precision = attributes.get("precision").and_then(count).filter(|&precision| precision > 0);
    let precision = precision.ok_or("it needs a `precision`, a whole number from 1")?;
    let scale = attributes.get("scale").map_or(Some(0), count).filter(|&scale| scale <= precision);
    let scale = scale.ok_or("`scale` must be a whole number from 0 to `precision`")?;
    if precision > most_digits {
        return Err(format!("a `fixed` of this size holds {most_digits} digits, not {precision}"));
    }
    Ok(Logical::Decimal { precision, scale })
}

impl fmt::Display for Logical {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Logical::Decimal { precision, scale } => write!(f, "decimal({precision},{scale})"),
            _ => f.write_str(self.name()),
        }
    }
}
