//! The Rust type of each place in a record, with the code that reads, writes and converts it.

use avrel_schema::{Kind, Logical, Type, TypeId};
use heck::ToUpperCamelCase;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Owned,
    Borrowed,
}

pub(super) enum RustType {
    Null,
    /// A number or boolean: its type, and the name of the codec's method.
    Plain(&'static str, &'static str),
    /// A date or time: its type, and the method for its number.
    Time(String, &'static str),
    Text,
    Bytes,
    Decimal {
        precision: u32,
        scale: u32,
        size: Option<usize>,
    },
    BigDecimal,
    UuidText,
    UuidBytes,
    Duration,
    ByteArray(usize),
    Array {
        item: Box<RustType>,
        is_empty: bool,
    },
    Map(Box<RustType>),
    /// With the position of the null.
    Optional(usize, Box<RustType>),
    Boxed(Box<RustType>),
    Declared(Declared),
}

/// A type that is generated: a named one, or the enum of a union.
pub(super) struct Declared {
    pub id: TypeId,
    pub path: String,
    /// The path of its borrowed form, if it has one.
    pub borrowed: Option<String>,
}

impl RustType {
    /// For a primitive, or what a fixed type wraps.
    pub(super) fn scalar(ty: &Type) -> RustType {
        let size = if let Kind::Fixed(fixed) = &ty.kind { Some(fixed.size) } else { None };
        match (ty.logical, &ty.kind) {
            (Some(Logical::Decimal { precision, scale }), _) => RustType::Decimal { precision, scale, size },
            (Some(Logical::BigDecimal), _) => RustType::BigDecimal,
            (Some(Logical::Uuid), Kind::String) => RustType::UuidText,
            (Some(Logical::Uuid), _) => RustType::UuidBytes,
            (Some(Logical::Duration), _) => RustType::Duration,
            (Some(time), kind) => {
                RustType::Time(format!("rt::{}", time.name().to_upper_camel_case()), kind.keyword())
            }
            (None, Kind::Boolean) => RustType::Plain("bool", "boolean"),
            (None, Kind::Int) => RustType::Plain("i32", "int"),
            (None, Kind::Long) => RustType::Plain("i64", "long"),
            (None, Kind::Float) => RustType::Plain("f32", "float"),
            (None, Kind::Double) => RustType::Plain("f64", "double"),
            (None, Kind::String) => RustType::Text,
            (None, Kind::Bytes) => RustType::Bytes,
            (None, _) => size.map_or(RustType::Null, RustType::ByteArray),
        }
    }

    pub(super) fn name(&self, form: Form) -> String {
        match (self, form) {
            (RustType::Null, _) => "()".into(),
            (RustType::Plain(name, _), _) => (*name).into(),
            (RustType::Time(name, _), _) => name.clone(),
            (RustType::Text, Form::Owned) => "String".into(),
            (RustType::Text, Form::Borrowed) => "&'a str".into(),
            (RustType::Bytes, Form::Owned) => "Vec<u8>".into(),
            (RustType::Bytes, Form::Borrowed) => "&'a [u8]".into(),
            (RustType::Decimal { .. } | RustType::BigDecimal, _) => "rt::Decimal".into(),
            (RustType::UuidText | RustType::UuidBytes, _) => "rt::Uuid".into(),
            (RustType::Duration, _) => "rt::Duration".into(),
            (RustType::ByteArray(size), _) => format!("[u8; {size}]"),
            (RustType::Array { item, .. }, _) => format!("Vec<{}>", item.name(form)),
            (RustType::Map(value), Form::Owned) => format!("rt::BTreeMap<String, {}>", value.name(form)),
            (RustType::Map(value), Form::Borrowed) => format!("Vec<(&'a str, {})>", value.name(form)),
            (RustType::Optional(_, inner), _) => format!("Option<{}>", inner.name(form)),
            (RustType::Boxed(inner), _) => format!("Box<{}>", inner.name(form)),
            (RustType::Declared(Declared { borrowed: Some(path), .. }), Form::Borrowed) => {
                format!("{path}<'a>")
            }
            (RustType::Declared(declared), _) => declared.path.clone(),
        }
    }

    /// An expression that reads it from `input`, and gives a `Result`.
    pub(super) fn read(&self, form: Form) -> String {
        match (self, form) {
            (RustType::Null, _) => "Ok(())".into(),
            (RustType::Plain(_, method), _) => format!("input.{method}()"),
            (RustType::Time(name, method), _) => format!("input.{method}().map({name})"),
            (RustType::Text, Form::Owned) => "input.string().map(String::from)".into(),
            (RustType::Text, Form::Borrowed) => "input.string()".into(),
            (RustType::Bytes, Form::Owned) => "input.bytes().map(Vec::from)".into(),
            (RustType::Bytes, Form::Borrowed) => "input.bytes()".into(),
            (RustType::Decimal { scale, size, .. }, _) => format!("input.decimal({scale}, {size:?})"),
            (RustType::BigDecimal, _) => "input.big_decimal()".into(),
            (RustType::UuidText, _) => "input.uuid()".into(),
            (RustType::UuidBytes, _) => "input.fixed().map(rt::Uuid)".into(),
            (RustType::Duration, _) => "input.fixed().map(rt::Duration::from_bytes)".into(),
            (RustType::ByteArray(_), _) => "input.fixed()".into(),
            (RustType::Array { item, is_empty }, _) => match (item.packed(), is_empty) {
                (Some(real), _) => format!("input.packed({real}::from_le_bytes)"),
                (None, true) => format!("input.array_of_empty({})", item.reader(form)),
                (None, false) => format!("input.array({})", item.reader(form)),
            },
            (RustType::Map(value), Form::Owned) => format!("input.map({})", value.reader(form)),
            (RustType::Map(value), Form::Borrowed) => format!("input.entries({})", value.reader(form)),
            (RustType::Optional(null, inner), _) => format!("input.optional({null}, {})", inner.reader(form)),
            (RustType::Boxed(inner), _) => format!("{}.map(Box::new)", inner.read(form)),
            (RustType::Declared(_), _) => format!("{}(input)", self.reader(form)),
        }
    }

    /// [`read`](Self::read) as a function.
    pub(super) fn reader(&self, form: Form) -> String {
        match (self, form) {
            (RustType::Null, _) => "|_| Ok(())".into(),
            (RustType::Declared(Declared { borrowed: Some(path), .. }), Form::Borrowed) => {
                format!("{path}::decode")
            }
            (RustType::Declared(declared), _) => format!("{}::decode", declared.path),
            _ => format!("|input| {}", self.read(form)),
        }
    }

    /// An expression that writes it to `out`. `place` is a field of `self`, or the name of a reference.
    pub(super) fn write(&self, form: Form, place: &str) -> String {
        let is_field = place.starts_with("self.");
        let copy = if is_field { place.to_owned() } else { format!("*{place}") };
        let reference = if is_field { format!("&{place}") } else { place.to_owned() };
        let slice = if form == Form::Borrowed { place } else { &reference };
        match self {
            RustType::Null => "()".into(),
            RustType::Plain(_, method) => format!("out.{method}({copy})"),
            RustType::Time(_, method) => format!("out.{method}({place}.0)"),
            RustType::Text => format!("out.string({slice})"),
            RustType::Bytes => format!("out.bytes({slice})"),
            RustType::Decimal { precision, scale, size } => {
                format!("{place}.encode({precision}, {scale}, {size:?}, out)")
            }
            RustType::BigDecimal => format!("{place}.encode_big(out)"),
            RustType::UuidText => format!("out.uuid({copy})"),
            RustType::UuidBytes => format!("out.fixed(&{place}.0)"),
            RustType::Duration => format!("out.fixed(&{place}.to_bytes())"),
            RustType::ByteArray(_) => format!("out.fixed({reference})"),
            RustType::Array { item, .. } => match item.packed() {
                Some(real) => format!("out.packed({reference}, {real}::to_le_bytes)"),
                None => format!("out.array({reference}, {})", item.writer(form, "item")),
            },
            RustType::Map(value) if form == Form::Owned => {
                format!("out.map({place}.iter(), {})", value.writer(form, "value"))
            }
            RustType::Map(value) => format!("out.entries({reference}, {})", value.writer(form, "value")),
            RustType::Optional(null, inner) => {
                format!("out.optional({null}, {reference}, {})", inner.writer(form, "value"))
            }
            RustType::Boxed(_) | RustType::Declared(_) => format!("{place}.encode(out)"),
        }
    }

    /// Whether [`write`](Self::write) gives a `Result`.
    pub(super) fn can_fail(&self) -> bool {
        use RustType::*;
        matches!(
            self,
            Decimal { .. } | BigDecimal | Array { .. } | Map(_) | Optional(..) | Boxed(_) | Declared(_)
        )
    }

    /// An expression that turns `value`, of the borrowed form, into the owned one. `None` if they are the same.
    pub(super) fn owning(&self, value: &str) -> Option<String> {
        Some(match self {
            RustType::Text | RustType::Bytes => format!("{value}.to_owned()"),
            RustType::Array { item, .. } => {
                format!("{value}.into_iter().map(|item| {}).collect()", item.owning("item")?)
            }
            RustType::Map(inner) => {
                let owned = inner.owning("value").unwrap_or("value".into());
                format!("{value}.into_iter().map(|(key, value)| (key.to_owned(), {owned})).collect()")
            }
            RustType::Optional(_, inner) => format!("{value}.map(|value| {})", inner.owning("value")?),
            RustType::Boxed(inner) => format!("Box::new({})", inner.owning(value)?),
            RustType::Declared(Declared { borrowed: Some(_), .. }) => format!("{value}.into_owned()"),
            _ => return None,
        })
    }

    fn writer(&self, form: Form, name: &str) -> String {
        if let RustType::Null = self {
            "|_, ()| ()".into()
        } else {
            format!("|out, {name}| {}", self.write(form, name))
        }
    }

    fn packed(&self) -> Option<&str> {
        if let RustType::Plain(real @ ("f32" | "f64"), _) = self { Some(real) } else { None }
    }
}
