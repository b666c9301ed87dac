//! Makes records that are known to fit their schema.

use avrel_schema::{Kind, Schema, TypeId};

use super::borrowed::fields_of;
use super::encode::{encode, exact_branch};
use super::{Record, Value};
use crate::binary::{Encoder, OpenRecord, write_absent};
use crate::{DatumReader, Error, Result};

/// Builds a [`Record`], and names the first field that is unknown, mistyped or missing.
///
/// ```
/// use avrel_codec::value::Record;
///
/// let schema = r#"{"type": "record", "name": "Payment", "fields": [
///     {"name": "amount", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
///     {"name": "note", "type": ["null", "string"], "default": null}]}"#.parse()?;
///
/// let payment = Record::builder(&schema).set("amount", "12.5").build()?;
/// assert_eq!(payment.logical("amount").unwrap().to_string(), "12.50");
///
/// let mistake = Record::builder(&schema).set("amuont", "1").build().unwrap_err();
/// assert_eq!(mistake.to_string(), "`Payment` has no field `amuont`; did you mean `amount`?");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct RecordBuilder {
    schema: Schema,
    values: Result<Vec<Option<Value>>>,
}

impl RecordBuilder {
    pub(super) fn new(schema: &Schema) -> RecordBuilder {
        let values = schema.root().as_record().map(|record| vec![None; record.fields.len()]);
        RecordBuilder { schema: schema.clone(), values: values.ok_or_else(|| not_a_record(schema)) }
    }

    /// Gives a field its value.
    ///
    /// A number becomes another kind of number if it stays the same. A string becomes a symbol, or a
    /// value of a logical type, as in plain JSON. Bytes become a `fixed`.
    pub fn set(mut self, name: &str, value: impl Into<Value>) -> RecordBuilder {
        self.values = self.values.and_then(|mut values| {
            let (position, value) = fit_field(&self.schema, name, value.into())?;
            values[position] = Some(value);
            Ok(values)
        });
        self
    }

    /// A field that was not set takes its default, or else null if its type allows.
    pub fn build(self) -> Result<Record> {
        let schema = self.schema;
        let values =
            self.values?.into_iter().zip(fields_of(schema.graph(), schema.id())).map(|(value, field)| {
                let mut absent = Encoder::default();
                match value {
                    Some(value) => Ok(value),
                    None if write_absent(schema.graph(), field, &mut absent) => {
                        decode(&schema, field.ty, &absent.out)
                    }
                    None => Err(Error::invalid("the field is missing").in_field(&field.name)),
                }
            });
        Ok(Record { values: values.collect::<Result<_>>()?, schema })
    }
}

/// The position of a field, and the value in the form that decoding would give it.
pub(super) fn fit_field(schema: &Schema, name: &str, mut value: Value) -> Result<(usize, Value)> {
    let record = schema.root().as_record().ok_or_else(|| not_a_record(schema))?;
    let position = record.position(name).ok_or_else(|| OpenRecord::unknown_field(record, name))?;
    let ty = record.fields[position].ty;
    if !is_exact(schema, ty, &value) {
        let mut out = Encoder::default();
        encode(schema.graph(), ty, &value, &mut out).map_err(|error| error.in_field(name))?;
        value = decode(schema, ty, &out.out)?;
    }
    Ok((position, value))
}

/// A quick test that spares most values the trip through their encoding.
fn is_exact(schema: &Schema, id: TypeId, value: &Value) -> bool {
    let graph = schema.graph();
    let branches =
        if let Kind::Union(branches) = &graph[id].kind { branches } else { std::slice::from_ref(&id) };
    exact_branch(graph, branches, value).is_some_and(|at| match (value, &graph[branches[at]].kind) {
        (Value::Array(items), Kind::Array(item)) => items.iter().all(|value| is_exact(schema, *item, value)),
        (Value::Map(entries), Kind::Map(entry)) => {
            entries.iter().all(|(_, value)| is_exact(schema, *entry, value))
        }
        (Value::Record(it), _) => std::ptr::eq(it.schema.graph(), graph),
        (Value::Enum(_) | Value::Fixed(_), _) => false,
        _ => true,
    })
}

fn decode(schema: &Schema, ty: TypeId, bytes: &[u8]) -> Result<Value> {
    DatumReader::new(&schema.at(ty)).value(bytes)
}

fn not_a_record(schema: &Schema) -> Error {
    Error::invalid(format!("`{}` is not a record", schema.root().label()))
}
