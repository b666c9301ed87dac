//! Values that own their data.

use std::fmt;
use std::ops::Index;

use avrel_schema::{Kind, Schema};

use super::RecordBuilder;
use super::borrowed::{fields_of, symbol_at};
use crate::logical::{Decimal, LogicalValue, Uuid};
use crate::{Error, Result};

/// A value of any schema. A logical type appears as its underlying type; see [`Value::logical`].
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub enum Value {
    #[default]
    Null,
    Boolean(bool),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Bytes(Vec<u8>),
    String(String),
    Fixed(Fixed),
    Enum(Symbol),
    Array(Vec<Value>),
    /// The entries, in written order.
    Map(Vec<(String, Value)>),
    Record(Record),
}

/// The value of a record. Every field has one that fits it.
#[derive(Clone)]
pub struct Record {
    pub(super) schema: Schema,
    pub(super) values: Box<[Value]>,
}

/// The value of an enum.
#[derive(Clone)]
pub struct Symbol {
    pub(super) schema: Schema,
    pub(super) index: usize,
}

/// The value of a `fixed`.
#[derive(Clone)]
pub struct Fixed {
    pub(super) schema: Schema,
    pub(super) bytes: Box<[u8]>,
}

impl Value {
    /// The field or entry with this name, if this is a record or a map.
    pub fn get(&self, name: &str) -> Option<&Value> {
        match self {
            Value::Record(record) => record.get(name),
            Value::Map(entries) => entries.iter().rfind(|(key, _)| key == name).map(|(_, value)| value),
            _ => None,
        }
    }

    /// The text of a string, or the symbol of an enum.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Value::String(text) => Some(text),
            Value::Enum(symbol) => Some(symbol.as_str()),
            _ => None,
        }
    }

    /// The number, if this is an `int` or a `long`.
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Value::Int(number) => Some(number.into()),
            Value::Long(number) => Some(number),
            _ => None,
        }
    }

    /// The bytes, if this is `bytes` or a `fixed`.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Value::Bytes(bytes) => Some(bytes),
            Value::Fixed(fixed) => Some(&fixed.bytes),
            _ => None,
        }
    }

    /// The record, if this is one.
    pub fn as_record(&self) -> Option<&Record> {
        if let Value::Record(record) = self { Some(record) } else { None }
    }

    /// What the value means under the logical type of `schema`, or of its branch if that is a union.
    ///
    /// `None` if there is no logical type, or the value is not valid for it.
    pub fn logical(&self, schema: &Schema) -> Option<LogicalValue> {
        let graph = schema.graph();
        let logical = match schema.kind() {
            Kind::Union(branches) => {
                graph[branches[super::encode::exact_branch(graph, branches, self)?]].logical?
            }
            _ => schema.root().logical?,
        };
        match self {
            Value::String(text) => text.parse().ok().map(LogicalValue::Uuid),
            Value::Int(_) | Value::Long(_) => LogicalValue::from_number(logical, self.as_i64()?),
            _ => LogicalValue::from_bytes(logical, self.as_bytes()?).ok(),
        }
    }

    /// The full name of a named value's type, or else the keyword.
    pub(super) fn label(&self) -> &str {
        match self {
            Value::Null => "null",
            Value::Boolean(_) => "boolean",
            Value::Int(_) => "int",
            Value::Long(_) => "long",
            Value::Float(_) => "float",
            Value::Double(_) => "double",
            Value::Bytes(_) => "bytes",
            Value::String(_) => "string",
            Value::Array(_) => "array",
            Value::Map(_) => "map",
            Value::Fixed(Fixed { schema, .. })
            | Value::Enum(Symbol { schema, .. })
            | Value::Record(Record { schema, .. }) => schema.root().label(),
        }
    }
}

impl Record {
    /// Starts a record of this schema.
    pub fn builder(schema: &Schema) -> RecordBuilder {
        RecordBuilder::new(schema)
    }

    /// The record's type.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The field with this name.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values.get(self.schema.root().as_record()?.position(name)?)
    }

    /// What the field with this name means under its logical type.
    pub fn logical(&self, name: &str) -> Option<LogicalValue> {
        self.get(name)?.logical(&self.schema.at(self.schema.root().as_record()?.field(name)?.ty))
    }

    /// Replaces a field, with the conversions of [`RecordBuilder::set`].
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<()> {
        let (position, value) = super::builder::fit_field(&self.schema, name, value.into())?;
        self.values[position] = value;
        Ok(())
    }

    /// The names and values of the fields, in order.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        fields_of(self.schema.graph(), self.schema.id())
            .iter()
            .map(|field| field.name.as_str())
            .zip(&self.values)
    }
}

impl Symbol {
    /// A symbol of an enum's schema. Needed only to choose between two enums of a union; elsewhere a string will do.
    pub fn new(schema: &Schema, symbol: &str) -> Result<Symbol> {
        match schema.kind() {
            Kind::Enum(it) if let Some(index) = it.position(symbol) => {
                Ok(Symbol { schema: schema.clone(), index })
            }
            kind => Err(crate::json::unknown_symbol(kind, symbol)),
        }
    }

    /// The symbol.
    pub fn as_str(&self) -> &str {
        symbol_at(self.schema.root(), self.index)
    }

    /// The enum.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }
}

impl Fixed {
    /// A value of a `fixed` schema. Needed only to choose a branch of a union; elsewhere bytes will do.
    pub fn new(schema: &Schema, bytes: &[u8]) -> Result<Fixed> {
        match schema.kind() {
            Kind::Fixed(it) if it.size == bytes.len() => {
                Ok(Fixed { schema: schema.clone(), bytes: bytes.into() })
            }
            _ => Err(Error::invalid(format!("{} bytes are not a `{}`", bytes.len(), schema.root().label()))),
        }
    }

    /// The bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The type.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }
}

impl Index<&str> for Value {
    type Output = Value;

    /// Like [`Value::get`], but panics if there is no such field.
    fn index(&self, name: &str) -> &Value {
        self.get(name).unwrap_or_else(|| panic!("a value of `{}` has no field `{name}`", self.label()))
    }
}

/// Named values are equal if their types have one full name and their contents are equal.
macro_rules! compare_and_show {
    ($($name:ident: |$it:ident| $content:expr;)*) => {$(
        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                let (left, right) = ({ let $it = self; $content }, { let $it = other; $content });
                self.schema.root().label() == other.schema.root().label() && left == right
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $it = self;
                f.debug_tuple(self.schema.root().label()).field(&$content).finish()
            }
        }
    )*};
}

compare_and_show! {
    Record: |it| it.fields().collect::<Vec<_>>();
    Symbol: |it| it.as_str();
    Fixed: |it| it.as_bytes();
}

macro_rules! from {
    ($($source:ty => $make:expr;)*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Value {
                $make(value)
            }
        }
    )*};
}

from! {
    bool => Value::Boolean;
    i32 => Value::Int;
    i64 => Value::Long;
    f32 => Value::Float;
    f64 => Value::Double;
    String => Value::String;
    &str => |text: &str| Value::String(text.into());
    Vec<u8> => Value::Bytes;
    &[u8] => |bytes: &[u8]| Value::Bytes(bytes.into());
    Vec<Value> => Value::Array;
    Record => Value::Record;
    Symbol => Value::Enum;
    Fixed => Value::Fixed;
    Decimal => |decimal: Decimal| Value::String(decimal.to_string());
    Uuid => |uuid: Uuid| Value::String(uuid.to_string());
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::Null, Into::into)
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    /// An array.
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Value {
        Value::Array(items.into_iter().map(Into::into).collect())
    }
}
