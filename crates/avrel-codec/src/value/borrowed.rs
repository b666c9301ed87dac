//! Views of a decoded datum.

use std::fmt;

use avrel_schema::{Field, Graph, Kind, Schema, Type, TypeId};

use super::tape::Cell;
use super::{Fixed, Record, Symbol, Value};
use crate::binary::walk::Shape;
use crate::logical::LogicalValue;

/// A value that borrows from the input. A logical type appears as its underlying type.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum ValueRef<'a> {
    Null,
    Boolean(bool),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Bytes(&'a [u8]),
    String(&'a str),
    Fixed { ty: TypeRef<'a>, bytes: &'a [u8] },
    Enum { ty: TypeRef<'a>, index: usize, symbol: &'a str },
    Array(Items<'a>),
    Map(Entries<'a>),
    Record(RecordRef<'a>),
}

/// The named type of a borrowed value.
#[derive(Clone, Copy)]
pub struct TypeRef<'a> {
    schema: &'a Schema,
    id: TypeId,
}

/// The items of an array. It is its own iterator.
#[derive(Clone, Copy)]
pub struct Items<'a> {
    schema: &'a Schema,
    cells: &'a [Cell<'a>],
    len: usize,
}

/// The entries of a map, in written order. It is its own iterator.
#[derive(Clone, Copy)]
pub struct Entries<'a>(Items<'a>);

/// A record that borrows from the input.
#[derive(Clone, Copy)]
pub struct RecordRef<'a> {
    ty: TypeRef<'a>,
    cells: &'a [Cell<'a>],
}

impl<'a> ValueRef<'a> {
    /// Takes the first value off the cells.
    #[inline(always)]
    pub(super) fn take(schema: &'a Schema, cells: &mut &'a [Cell<'a>]) -> ValueRef<'a> {
        match *cells.split_off_first().unwrap_or(&Cell::Null) {
            Cell::Null => ValueRef::Null,
            Cell::Boolean(value) => ValueRef::Boolean(value),
            Cell::Int(value) => ValueRef::Int(value),
            Cell::Long(value) => ValueRef::Long(value),
            Cell::Float(value) => ValueRef::Float(value),
            Cell::Double(value) => ValueRef::Double(value),
            Cell::Bytes(value) => ValueRef::Bytes(value),
            Cell::String(value) => ValueRef::String(value),
            Cell::Fixed(id, bytes) => ValueRef::Fixed { ty: TypeRef { schema, id }, bytes },
            Cell::Enum(id, index) => {
                let index = index as usize;
                ValueRef::Enum {
                    ty: TypeRef { schema, id },
                    index,
                    symbol: symbol_at(&schema.graph()[id], index),
                }
            }
            Cell::Nested { shape, ty, count, cells: len } => {
                let cells = cells.split_off(..len).unwrap_or_default();
                match shape {
                    Shape::Array => ValueRef::Array(Items { schema, cells, len: count }),
                    Shape::Map => ValueRef::Map(Entries(Items { schema, cells, len: 2 * count })),
                    Shape::Record => ValueRef::Record(RecordRef { ty: TypeRef { schema, id: ty }, cells }),
                }
            }
        }
    }

    /// The field or entry with this name, if this is a record or a map.
    #[inline]
    pub fn get(&self, name: &str) -> Option<ValueRef<'a>> {
        match self {
            ValueRef::Record(record) => record.get(name),
            ValueRef::Map(entries) => entries.filter(|(key, _)| *key == name).last().map(|(_, value)| value),
            _ => None,
        }
    }

    /// The text of a string, or the symbol of an enum.
    #[inline]
    pub fn as_str(&self) -> Option<&'a str> {
        if let ValueRef::String(text) | ValueRef::Enum { symbol: text, .. } = self {
            Some(text)
        } else {
            None
        }
    }

    /// The number, if this is an `int` or a `long`.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            ValueRef::Int(number) => Some(number.into()),
            ValueRef::Long(number) => Some(number),
            _ => None,
        }
    }

    /// What the value means under the logical type of `schema`, or of its branch if that is a union.
    pub fn logical(&self, schema: &Schema) -> Option<LogicalValue> {
        let is_nested = matches!(self, ValueRef::Array(_) | ValueRef::Map(_) | ValueRef::Record(_));
        if is_nested { None } else { self.to_value().logical(schema) }
    }

    /// A copy that owns its data.
    #[inline]
    pub fn to_value(&self) -> Value {
        let mut value = Value::Null;
        self.copy_into(&mut value);
        value
    }

    /// Building each value where it will stay is much faster than moving it there.
    #[inline(always)]
    fn copy_into(self, slot: &mut Value) {
        // The slot holds null, which needs no dropping.
        let mut set = |value| std::mem::forget(std::mem::replace(slot, value));
        match self {
            ValueRef::Null => {}
            ValueRef::Boolean(value) => set(Value::Boolean(value)),
            ValueRef::Int(value) => set(Value::Int(value)),
            ValueRef::Long(value) => set(Value::Long(value)),
            ValueRef::Float(value) => set(Value::Float(value)),
            ValueRef::Double(value) => set(Value::Double(value)),
            ValueRef::Bytes(value) => set(Value::Bytes(value.to_vec())),
            ValueRef::String(value) => set(Value::String(value.to_owned())),
            ValueRef::Fixed { ty, bytes } => {
                set(Value::Fixed(Fixed { schema: ty.to_schema(), bytes: bytes.into() }))
            }
            ValueRef::Enum { ty, index, .. } => set(Value::Enum(Symbol { schema: ty.to_schema(), index })),
            ValueRef::Array(items) => set(Value::Array(items.to_values())),
            ValueRef::Map(entries) => set(Value::Map(entries.to_values())),
            ValueRef::Record(it) => set(Value::Record(Record {
                schema: it.ty.to_schema(),
                values: it.values().to_values().into(),
            })),
        }
    }
}

impl Items<'_> {
    #[inline(never)]
    fn to_values(mut self) -> Vec<Value> {
        let mut values: Vec<Value> = (0..self.len).map(|_| Value::Null).collect();
        for slot in &mut values {
            ValueRef::take(self.schema, &mut self.cells).copy_into(slot);
        }
        values
    }
}

impl Entries<'_> {
    #[inline(never)]
    fn to_values(self) -> Vec<(String, Value)> {
        self.map(|(key, value)| (key.to_owned(), value.to_value())).collect()
    }
}

impl<'a> TypeRef<'a> {
    /// The full name.
    pub fn name(&self) -> &'a str {
        self.schema.graph()[self.id].label()
    }

    /// The type as a schema of its own.
    pub fn to_schema(&self) -> Schema {
        self.schema.at(self.id)
    }
}

impl<'a> RecordRef<'a> {
    /// The record's type.
    pub fn ty(&self) -> TypeRef<'a> {
        self.ty
    }

    /// The field with this name.
    #[inline]
    pub fn get(&self, name: &str) -> Option<ValueRef<'a>> {
        self.values().nth(self.ty.schema.graph()[self.ty.id].as_record()?.position(name)?)
    }

    /// What the field with this name means under its logical type.
    pub fn logical(&self, name: &str) -> Option<LogicalValue> {
        let field = self.ty.schema.graph()[self.ty.id].as_record()?.field(name)?;
        self.get(name)?.logical(&self.ty.schema.at(field.ty))
    }

    /// The values of the fields, in order.
    #[inline]
    pub fn values(&self) -> Items<'a> {
        Items {
            schema: self.ty.schema,
            cells: self.cells,
            len: fields_of(self.ty.schema.graph(), self.ty.id).len(),
        }
    }

    /// The names and values of the fields, in order.
    pub fn fields(&self) -> impl Iterator<Item = (&'a str, ValueRef<'a>)> + use<'a> {
        fields_of(self.ty.schema.graph(), self.ty.id)
            .iter()
            .map(|field| field.name.as_str())
            .zip(self.values())
    }
}

#[inline]
pub(super) fn fields_of(graph: &Graph, id: TypeId) -> &[Field] {
    graph[id].as_record().map_or(&[], |record| &record.fields)
}

#[inline]
pub(super) fn symbol_at(ty: &Type, index: usize) -> &str {
    if let Kind::Enum(it) = &ty.kind { &it.symbols[index] } else { "" }
}

impl<'a> Iterator for Items<'a> {
    type Item = ValueRef<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<ValueRef<'a>> {
        self.len = self.len.checked_sub(1)?;
        Some(ValueRef::take(self.schema, &mut self.cells))
    }

    #[inline]
    fn nth(&mut self, mut skipped: usize) -> Option<ValueRef<'a>> {
        skipped = skipped.min(self.len);
        // Where nothing is nested, a value's position is that of its cell.
        let is_flat = self.cells.len() == self.len;
        let size = |at: usize| if let Cell::Nested { cells, .. } = self.cells[at] { 1 + cells } else { 1 };
        let start = if is_flat { skipped } else { (0..skipped).fold(0, |at, _| at + size(at)) };
        (self.cells, self.len) = (&self.cells[start..], self.len - skipped);
        self.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }
}

impl ExactSizeIterator for Items<'_> {}

impl<'a> Iterator for Entries<'a> {
    type Item = (&'a str, ValueRef<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        Some((self.0.next()?.as_str()?, self.0.next()?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len / 2, Some(self.0.len / 2))
    }
}

impl ExactSizeIterator for Entries<'_> {}

impl fmt::Debug for ValueRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_value().fmt(f)
    }
}
