//! The types of columns.

use std::fmt;

use arrow_schema::{DataType, Field, TimeUnit as ArrowUnit};
use avrel_schema::{Kind, Logical, TimeUnit, Type};
use serde::{Deserialize, Serialize};

/// What one column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Scalar {
    /// Only nulls so far. A later load may give it a type.
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    /// A string or an enum's symbol.
    Text,
    Bytes,
    Uuid,
    /// Its precision, up to 76, and its scale.
    Decimal(u8, u8),
    /// A wider decimal or a `big-decimal`, as text.
    Number,
    Date,
    /// Each of these has the number of digits after the second's point.
    Time(u8),
    Timestamp(u8),
    LocalTimestamp(u8),
    /// As ISO 8601 text.
    Duration,
    /// A value that has no columns of its own, as plain JSON.
    Json,
}

impl Scalar {
    /// `None` for an array, map, union or record.
    pub(crate) fn of(ty: &Type) -> Option<Scalar> {
        let digits = |unit: TimeUnit| unit.per_second().ilog10() as u8;
        Some(match (ty.logical, &ty.kind) {
            (Some(Logical::Decimal { precision: precision @ ..=76, scale }), _) => {
                Scalar::Decimal(precision as u8, scale as u8)
            }
            (Some(Logical::Decimal { .. } | Logical::BigDecimal), _) => Scalar::Number,
            (Some(Logical::Uuid), _) => Scalar::Uuid,
            (Some(Logical::Date), _) => Scalar::Date,
            (Some(Logical::Time(unit)), _) => Scalar::Time(digits(unit)),
            (Some(Logical::Timestamp(unit)), _) => Scalar::Timestamp(digits(unit)),
            (Some(Logical::LocalTimestamp(unit)), _) => Scalar::LocalTimestamp(digits(unit)),
            (Some(Logical::Duration), _) => Scalar::Duration,
            (_, Kind::Null) => Scalar::Null,
            (_, Kind::Boolean) => Scalar::Boolean,
            (_, Kind::Int) => Scalar::Int,
            (_, Kind::Long) => Scalar::Long,
            (_, Kind::Float) => Scalar::Float,
            (_, Kind::Double) => Scalar::Double,
            (_, Kind::String | Kind::Enum(_)) => Scalar::Text,
            (_, Kind::Bytes | Kind::Fixed(_)) => Scalar::Bytes,
            _ => return None,
        })
    }

    /// The logical type of a date or time.
    pub(crate) fn temporal(self) -> Option<Logical> {
        let unit = |digits| {
            [TimeUnit::Millis, TimeUnit::Micros, TimeUnit::Nanos][usize::from(digits / 3_u8).clamp(1, 3) - 1]
        };
        match self {
            Scalar::Date => Some(Logical::Date),
            Scalar::Time(digits) => Some(Logical::Time(unit(digits))),
            Scalar::Timestamp(digits) => Some(Logical::Timestamp(unit(digits))),
            Scalar::LocalTimestamp(digits) => Some(Logical::LocalTimestamp(unit(digits))),
            _ => None,
        }
    }

    /// Its type in Arrow.
    pub fn data_type(self) -> DataType {
        let unit = |digits| match digits {
            3 => ArrowUnit::Millisecond,
            6 => ArrowUnit::Microsecond,
            _ => ArrowUnit::Nanosecond,
        };
        match self {
            Scalar::Null => DataType::Null,
            Scalar::Boolean => DataType::Boolean,
            Scalar::Int => DataType::Int32,
            Scalar::Long => DataType::Int64,
            Scalar::Float => DataType::Float32,
            Scalar::Double => DataType::Float64,
            Scalar::Text | Scalar::Number | Scalar::Duration | Scalar::Json => DataType::Utf8,
            Scalar::Bytes => DataType::Binary,
            Scalar::Uuid => DataType::FixedSizeBinary(16),
            Scalar::Decimal(precision @ ..=38, scale) => DataType::Decimal128(precision, scale.cast_signed()),
            Scalar::Decimal(precision, scale) => DataType::Decimal256(precision, scale.cast_signed()),
            Scalar::Date => DataType::Date32,
            Scalar::Time(3) => DataType::Time32(ArrowUnit::Millisecond),
            Scalar::Time(digits) => DataType::Time64(unit(digits)),
            Scalar::Timestamp(digits) => DataType::Timestamp(unit(digits), Some("UTC".into())),
            Scalar::LocalTimestamp(digits) => DataType::Timestamp(unit(digits), None),
        }
    }

    pub(crate) fn field(self, name: &str, is_nullable: bool) -> Field {
        let field = Field::new(name, self.data_type(), is_nullable || self == Scalar::Null);
        match self {
            Scalar::Uuid => field.with_extension_type(arrow_schema::extension::Uuid),
            Scalar::Json => field.with_extension_type(arrow_schema::extension::Json::default()),
            _ => field,
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.temporal()) {
            (_, Some(logical)) => logical.fmt(f),
            (Scalar::Decimal(precision, scale), _) => write!(f, "decimal({precision},{scale})"),
            _ => f.write_str(&format!("{self:?}").to_lowercase()),
        }
    }
}
