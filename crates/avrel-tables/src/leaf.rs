//! Reads one Avro value into one cell.

use arrow_buffer::i256;
use avrel_codec::binary::Decoder;
use avrel_codec::json::{Encoding, ToJson};
use avrel_codec::logical::{LogicalValue, Uuid};
use avrel_codec::{DatumReader, Error, Result};
use avrel_schema::{Kind, Logical, Schema};

use crate::Scalar;
use crate::cells::Cells;

/// A size is that of a `fixed`; without one the value is `bytes`.
pub(crate) enum Leaf {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Text,
    Bytes(Option<usize>),
    Symbol(Vec<String>),
    UuidText,
    /// With the least value that has too many digits.
    Decimal(Option<usize>, u128),
    WideDecimal(Option<usize>, i256),
    AsText(Option<usize>, Logical),
    Json(Box<ToJson>),
}

impl Leaf {
    /// A type that is not a scalar is read as JSON.
    pub(crate) fn new(schema: &Schema) -> (Leaf, Scalar) {
        let (ty, scalar) = (schema.root(), Scalar::of(schema.root()).unwrap_or(Scalar::Json));
        let size = if let Kind::Fixed(fixed) = &ty.kind { Some(fixed.size) } else { None };
        let leaf = match (scalar, &ty.kind, ty.logical) {
            (Scalar::Decimal(precision @ ..=38, _), ..) => Leaf::Decimal(size, 10_u128.pow(precision.into())),
            (Scalar::Decimal(precision, _), ..) => {
                Leaf::WideDecimal(size, i256::from(10).wrapping_pow(precision.into()))
            }
            (Scalar::Number | Scalar::Duration, _, Some(logical)) => Leaf::AsText(size, logical),
            (Scalar::Uuid, Kind::String, _) => Leaf::UuidText,
            (_, Kind::Null, _) => Leaf::Null,
            (_, Kind::Boolean, _) => Leaf::Boolean,
            (_, Kind::Int, _) => Leaf::Int,
            (_, Kind::Long, _) => Leaf::Long,
            (_, Kind::Float, _) => Leaf::Float,
            (_, Kind::Double, _) => Leaf::Double,
            (_, Kind::String, _) => Leaf::Text,
            (_, Kind::Bytes | Kind::Fixed(_), _) => Leaf::Bytes(size),
            (_, Kind::Enum(it), _) => Leaf::Symbol(it.symbols.clone()),
            _ => Leaf::Json(Box::new(ToJson::new(&DatumReader::new(schema), Encoding::Plain))),
        };
        (leaf, scalar)
    }

    #[inline(always)]
    pub(crate) fn read<'a>(&'a self, input: &mut Decoder<'a>, cells: &mut Cells, row: usize) -> Result<()> {
        match self {
            Leaf::Null => {}
            Leaf::Boolean => cells.put(row, u8::from(input.boolean()?)),
            Leaf::Int => cells.put(row, input.int()?),
            Leaf::Long => cells.put(row, input.long()?),
            Leaf::Float => cells.put(row, input.float()?),
            Leaf::Double => cells.put(row, input.double()?),
            Leaf::Text => cells.put_bytes(row, input.string()?.as_bytes()),
            Leaf::Symbol(symbols) => cells.put_bytes(row, symbols[input.index(symbols.len())?].as_bytes()),
            _ => self.read_rarer(input, cells, row)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn read_rarer<'a>(&'a self, input: &mut Decoder<'a>, cells: &mut Cells, row: usize) -> Result<()> {
        let mut bytes = |size: &Option<usize>| match size {
            Some(size) => input.take(*size),
            None => input.bytes(),
        };
        let too_long = || Error::invalid("the decimal has more digits than its precision");
        match self {
            Leaf::Bytes(size) => cells.put_bytes(row, bytes(size)?),
            Leaf::UuidText => cells.put_bytes(row, &Uuid::parse(bytes(&None)?)?.0),
            Leaf::Decimal(size, bound) => {
                let number = widened(bytes(size)?).map(i128::from_be_bytes);
                cells.put(row, number.filter(|number| number.unsigned_abs() < *bound).ok_or_else(too_long)?)
            }
            Leaf::WideDecimal(size, bound) => {
                let number = widened(bytes(size)?).map(i256::from_be_bytes);
                cells.put(
                    row,
                    number
                        .filter(|number| number.checked_abs().is_some_and(|it| it < *bound))
                        .ok_or_else(too_long)?,
                )
            }
            Leaf::AsText(size, logical) => {
                cells.put_bytes(row, LogicalValue::from_bytes(*logical, bytes(size)?)?.to_string().as_bytes())
            }
            Leaf::Json(json) => {
                let mut text = Vec::new();
                json.write(input, &mut text)?;
                cells.put_bytes(row, &text);
            }
            _ => {}
        }
        Ok(())
    }
}

/// A big-endian two's complement number in exactly `N` bytes, if it fits.
#[inline]
fn widened<const N: usize>(bytes: &[u8]) -> Option<[u8; N]> {
    let sign = bytes.first().map_or(0, |first| (first.cast_signed() >> 7).cast_unsigned());
    let ((spare, kept), mut whole) = (bytes.split_at(bytes.len().saturating_sub(N)), [sign; N]);
    whole[N - kept.len()..].copy_from_slice(kept);
    (spare.iter().all(|&byte| byte == sign) && (whole[0] ^ sign) & 0x80 == 0).then_some(whole)
}
