//! Makes records that are known to fit their schema.

use avrel_schema::{Kind, Limits, Schema, TypeId};

use super::borrowed::fields_of;
use super::encode::{encode, exact_branch};
use super::{Fixed, Record, Symbol, Value};
use crate::binary::{Decoder, Encoder, OpenRecord, write_absent};
use crate::{Error, Result};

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
    read_back(schema, ty, &mut Decoder::new(bytes, &Limits::DEFAULT))
}

/// Reads what was just encoded. A plan would cost as much as the type is large, however small the value.
fn read_back(schema: &Schema, ty: TypeId, input: &mut Decoder) -> Result<Value> {
    Ok(match &schema.graph()[ty].kind {
        Kind::Null => Value::Null,
        Kind::Boolean => input.boolean()?.into(),
        Kind::Int => input.int()?.into(),
        Kind::Long => input.long()?.into(),
        Kind::Float => input.float()?.into(),
        Kind::Double => input.double()?.into(),
        Kind::Bytes => Value::Bytes(input.bytes()?.into()),
        Kind::String => input.string()?.into(),
        Kind::Fixed(it) => Value::Fixed(Fixed { schema: schema.at(ty), bytes: input.take(it.size)?.into() }),
        Kind::Enum(it) => {
            Value::Enum(Symbol { schema: schema.at(ty), index: input.index(it.symbols.len())? })
        }
        Kind::Array(item) => Value::Array(input.array_of_empty(|input| read_back(schema, *item, input))?),
        Kind::Map(value) => {
            let entries: Vec<(&str, Value)> = input.entries(|input| read_back(schema, *value, input))?;
            Value::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
        }
        Kind::Union(branches) => read_back(schema, branches[input.index(branches.len())?], input)?,
        Kind::Record(it) => {
            let values = it.fields.iter().map(|field| read_back(schema, field.ty, input));
            Value::Record(Record { values: values.collect::<Result<_>>()?, schema: schema.at(ty) })
        }
    })
}

fn not_a_record(schema: &Schema) -> Error {
    Error::invalid(format!("`{}` is not a record", schema.root().label()))
}
