//! Cells as text, for CSV, for SQL and for comparing keys. Values are spelt as in plain JSON.

use std::fmt::NumBuffer;

use arrow_array::cast::AsArray;
use arrow_array::types::Decimal256Type;
use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, FixedSizeBinaryArray, RecordBatch, StringArray,
};
use arrow_buffer::{ArrowNativeType, NullBuffer, ScalarBuffer};
use avrel_codec::logical::{Decimal, LogicalValue, Uuid};
use base64::Engine;

use crate::{Scalar, Table};

pub(crate) struct Values<'a> {
    pub scalar: Scalar,
    pub typed: Typed<'a>,
    nulls: Option<NullBuffer>,
}

pub(crate) enum Typed<'a> {
    Boolean(&'a BooleanArray),
    Int(ScalarBuffer<i32>),
    Long(ScalarBuffer<i64>),
    Float(ScalarBuffer<f32>),
    Double(ScalarBuffer<f64>),
    Decimal(ScalarBuffer<i128>, u8),
    Text(&'a StringArray),
    Bytes(&'a BinaryArray),
    Uuid(&'a FixedSizeBinaryArray),
    /// Nulls, or decimals of over 38 digits.
    Other(&'a ArrayRef),
}

fn numbers<T: ArrowNativeType>(array: &ArrayRef) -> ScalarBuffer<T> {
    let data = array.to_data();
    ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len())
}

impl<'a> Values<'a> {
    pub(crate) fn of(table: &Table, batch: &'a RecordBatch) -> Vec<Values<'a>> {
        table
            .columns
            .iter()
            .zip(batch.columns())
            .map(|(column, array)| Values::new(column.scalar, array))
            .collect()
    }

    pub(crate) fn new(scalar: Scalar, array: &'a ArrayRef) -> Values<'a> {
        let typed = match scalar {
            Scalar::Boolean => Typed::Boolean(array.as_boolean()),
            Scalar::Int | Scalar::Date | Scalar::Time(3) => Typed::Int(numbers(array)),
            Scalar::Long | Scalar::Time(_) | Scalar::Timestamp(_) | Scalar::LocalTimestamp(_) => {
                Typed::Long(numbers(array))
            }
            Scalar::Float => Typed::Float(numbers(array)),
            Scalar::Double => Typed::Double(numbers(array)),
            Scalar::Decimal(..=38, scale) => Typed::Decimal(numbers(array), scale),
            Scalar::Text | Scalar::Number | Scalar::Duration | Scalar::Json => Typed::Text(array.as_string()),
            Scalar::Bytes => Typed::Bytes(array.as_binary()),
            Scalar::Uuid => Typed::Uuid(array.as_fixed_size_binary()),
            Scalar::Null | Scalar::Decimal(..) => Typed::Other(array),
        };
        Values { scalar, typed, nulls: array.logical_nulls() }
    }

    #[inline]
    pub(crate) fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// Appends a cell that is not null.
    #[inline]
    pub(crate) fn write(&self, row: usize, out: &mut Vec<u8>) {
        let mut integer = |number: i64| match self
            .scalar
            .temporal()
            .and_then(|logical| LogicalValue::from_number(logical, number))
        {
            Some(time) => time.write_text(out),
            None => out.extend_from_slice(number.format_into(&mut NumBuffer::new()).as_bytes()),
        };
        match &self.typed {
            Typed::Int(numbers) => integer(numbers[row].into()),
            Typed::Long(numbers) => integer(numbers[row]),
            Typed::Boolean(values) => {
                out.extend_from_slice(if values.value(row) { b"true" } else { b"false" })
            }
            Typed::Float(numbers) => real(zmij::Buffer::new().format(numbers[row]), out),
            Typed::Double(numbers) => real(zmij::Buffer::new().format(numbers[row]), out),
            Typed::Decimal(numbers, scale) => {
                LogicalValue::Decimal(Decimal::new(numbers[row], (*scale).into())).write_text(out)
            }
            Typed::Text(texts) => out.extend_from_slice(texts.value(row).as_bytes()),
            Typed::Bytes(values) => {
                out.extend_from_slice(base64::prelude::BASE64_STANDARD.encode(values.value(row)).as_bytes())
            }
            Typed::Uuid(values) => {
                LogicalValue::Uuid(Uuid(values.value(row).try_into().unwrap_or_default())).write_text(out)
            }
            Typed::Other(array) => out.extend(
                array
                    .as_primitive_opt::<Decimal256Type>()
                    .map(|it| it.value_as_string(row))
                    .unwrap_or_default()
                    .bytes(),
            ),
        }
    }
}

fn real(text: &str, out: &mut Vec<u8>) {
    out.extend_from_slice(text.as_bytes());
    if text.ends_with("inf") {
        out.splice(out.len() - 3.., *b"Infinity");
    }
}
