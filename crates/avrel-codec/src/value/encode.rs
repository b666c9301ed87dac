//! Writes an owned value with a schema.

use std::fmt::NumBuffer;

use avrel_schema::{Graph, Kind, Logical, Record as RecordType, Schema, TypeId};

use super::{Fixed, Record, Symbol, Value};
use crate::binary::{Encoder, OpenRecord, write_absent};
use crate::json::unknown_symbol;
use crate::logical::encode_text;
use crate::{Error, Result};

/// After an error, `out` may hold a part of the value.
#[inline(never)]
pub(crate) fn encode(graph: &Graph, id: TypeId, value: &Value, out: &mut Encoder) -> Result<()> {
    write(graph, id, value, out)
}

#[inline(always)]
fn write(graph: &Graph, mut id: TypeId, value: &Value, out: &mut Encoder) -> Result<()> {
    if let Kind::Union(branches) = &graph[id].kind {
        let Some(at) = exact_branch(graph, branches, value) else {
            return converted_branch(graph, id, branches, value, out);
        };
        out.index(at);
        id = branches[at];
    }
    let ty = &graph[id];
    match (value, &ty.kind) {
        (Value::Null, Kind::Null) => {}
        (Value::Boolean(value), Kind::Boolean) => out.boolean(*value),
        (Value::Int(value), Kind::Int) => out.int(*value),
        (Value::Long(value), Kind::Long) => out.long(*value),
        (Value::Float(value), Kind::Float) => out.float(*value),
        (Value::Double(value), Kind::Double) => out.double(*value),
        (Value::Bytes(value), Kind::Bytes) => out.bytes(value),
        (Value::String(value), Kind::String) => out.string(value),
        (Value::Enum(symbol), Kind::Enum(_)) if is_type(&symbol.schema, graph, id) => out.index(symbol.index),
        (Value::Array(items), Kind::Array(item)) => array(graph, *item, items, out)?,
        (Value::Map(entries), Kind::Map(entry)) => map(graph, *entry, entries, out)?,
        (Value::Record(value), Kind::Record(record)) => self::record(graph, id, record, value, out)?,
        _ => converted(graph, id, value, out)?,
    }
    Ok(())
}

#[inline(always)]
fn is_type(schema: &Schema, graph: &Graph, id: TypeId) -> bool {
    std::ptr::eq(schema.graph(), graph) && schema.id() == id
}

#[inline(always)]
pub(super) fn exact_branch(graph: &Graph, branches: &[TypeId], value: &Value) -> Option<usize> {
    if let Value::Record(Record { schema, .. })
    | Value::Enum(Symbol { schema, .. })
    | Value::Fixed(Fixed { schema, .. }) = value
    {
        let id = if std::ptr::eq(schema.graph(), graph) {
            schema.id()
        } else {
            graph.find(schema.root().label())?
        };
        return branches.iter().position(|&branch| branch == id);
    }
    branches.iter().position(|&id| {
        matches!(
            (value, &graph[id].kind),
            (Value::Null, Kind::Null)
                | (Value::Boolean(_), Kind::Boolean)
                | (Value::Int(_), Kind::Int)
                | (Value::Long(_), Kind::Long)
                | (Value::Float(_), Kind::Float)
                | (Value::Double(_), Kind::Double)
                | (Value::Bytes(_), Kind::Bytes)
                | (Value::String(_), Kind::String)
                | (Value::Array(_), Kind::Array(_))
                | (Value::Map(_), Kind::Map(_))
        )
    })
}

#[inline(never)]
fn array(graph: &Graph, item: TypeId, items: &[Value], out: &mut Encoder) -> Result<()> {
    out.items(
        items.iter(),
        #[inline(always)]
        |out, value| write(graph, item, value, out),
    )
}

#[inline(never)]
fn map(graph: &Graph, entry: TypeId, entries: &[(String, Value)], out: &mut Encoder) -> Result<()> {
    out.items(
        entries.iter(),
        #[inline(always)]
        |out, (key, value)| {
            out.string(key);
            write(graph, entry, value, out)
        },
    )
}

#[inline(never)]
fn record(graph: &Graph, id: TypeId, record: &RecordType, value: &Record, out: &mut Encoder) -> Result<()> {
    if !is_type(&value.schema, graph, id) {
        return record_by_name(graph, record, value, out);
    }
    out.enter()?;
    for (field, value) in record.fields.iter().zip(&value.values) {
        write(graph, field.ty, value, out).map_err(|error| error.in_field(&field.name))?;
    }
    out.leave();
    Ok(())
}

/// For a record that was made with another copy or version of the schema.
#[inline(never)]
fn record_by_name(graph: &Graph, record: &RecordType, value: &Record, out: &mut Encoder) -> Result<()> {
    out.nested(|out| {
        let mut open = OpenRecord::new(0);
        for (name, value) in value.fields() {
            let position = open.find(record, name).ok_or_else(|| OpenRecord::unknown_field(record, name))?;
            open.field(record, position, out, |out| write(graph, record.fields[position].ty, value, out))?;
        }
        open.finish(record, out, |field, out| write_absent(graph, field, out))
    })
}

/// Writes a scalar as a type of another kind, where nothing is lost.
#[inline(never)]
fn converted(graph: &Graph, id: TypeId, value: &Value, out: &mut Encoder) -> Result<()> {
    let (ty, integer) = (&graph[id], value.as_i64());
    match (&ty.kind, value, ty.logical) {
        (_, Value::String(text), Some(logical)) => encode_text(ty, logical, text.as_bytes(), out)?,
        (_, _, Some(logical @ (Logical::Decimal { .. } | Logical::BigDecimal)))
            if let Some(number) = integer =>
        {
            encode_text(ty, logical, number.format_into(&mut NumBuffer::new()).as_bytes(), out)?;
        }
        (Kind::Int, ..) if let Some(Ok(number)) = integer.map(i32::try_from) => out.int(number),
        (Kind::Long, ..) if let Some(number) = integer => out.long(number),
        (Kind::Float, ..) if let Some(number) = integer.filter(|it| it.unsigned_abs() <= 1 << 24) => {
            out.float(number as f32)
        }
        (Kind::Double, ..) if let Some(number) = integer.filter(|it| it.unsigned_abs() <= 1 << 53) => {
            out.double(number as f64)
        }
        (Kind::Double, Value::Float(number), _) => out.double((*number).into()),
        (Kind::Float, Value::Double(number), _)
            if f64::from(*number as f32) == *number || number.is_nan() =>
        {
            out.float(*number as f32)
        }
        (Kind::Fixed(fixed), ..)
            if let Some(bytes) = value.as_bytes().filter(|it| it.len() == fixed.size) =>
        {
            out.fixed(bytes)
        }
        (Kind::Enum(it), ..) if let Some(symbol) = value.as_str() => {
            out.index(it.position(symbol).ok_or_else(|| unknown_symbol(&ty.kind, symbol))?);
        }
        _ => return Err(mismatch(graph, id, value)),
    }
    Ok(())
}

#[inline(never)]
fn converted_branch(
    graph: &Graph,
    id: TypeId,
    branches: &[TypeId],
    value: &Value,
    out: &mut Encoder,
) -> Result<()> {
    let (start, mut failures) = (out.checkpoint(), Vec::new());
    // A named value never becomes a value of another name.
    let is_named = matches!(value, Value::Enum(_) | Value::Fixed(_));
    for (at, &branch) in
        branches.iter().enumerate().filter(|&(_, &it)| !is_named && !matches!(graph[it].kind, Kind::Null))
    {
        out.index(at);
        match converted(graph, branch, value, out) {
            Ok(()) => return Ok(()),
            Err(error) => failures.push(error),
        }
        out.roll_back(start);
    }
    Err(failures.pop().filter(|_| failures.is_empty()).unwrap_or_else(|| mismatch(graph, id, value)))
}

#[cold]
fn mismatch(graph: &Graph, id: TypeId, value: &Value) -> Error {
    let found = match value {
        Value::Int(_) | Value::Long(_) | Value::Float(_) | Value::Double(_) => format!("{value:?}"),
        Value::Bytes(bytes) => format!("{} bytes", bytes.len()),
        _ => format!("a value of `{}`", value.label()),
    };
    Error::invalid(format!("expected `{}`, found {found}", graph.describe(id)))
}
