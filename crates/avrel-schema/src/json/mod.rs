//! The syntax tree that every source is read into: JSON values with spans and key order.
//!
//! Equality ignores spans and the order of an object's members.

mod parse;
mod string;
mod write;

use std::fmt;

pub use parse::{Dialect, parse};
pub use string::{Escapes, parse_string};
pub use write::Writer;

use crate::source::Span;
use crate::{Code, Diagnostic};

/// A value and where it was written.
#[derive(Clone, Debug)]
pub struct Json {
    /// The value.
    pub value: Value,
    /// Its text.
    pub span: Span,
}

/// A JSON value.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `null`.
    Null,
    /// `true` or `false`.
    Boolean(bool),
    /// A number with no fraction or exponent.
    Integer(i64),
    /// The decimal digits, with any minus sign, of an integer that needs more than 64 bits.
    BigInteger(String),
    /// Any other number. Always finite: see [`Value::float`].
    Float(f64),
    /// A string.
    String(String),
    /// An array.
    Array(Vec<Json>),
    /// An object.
    Object(Object),
}

/// The members of an object, in written order.
#[derive(Clone, Debug, Default)]
pub struct Object(pub Vec<Member>);

/// A key and its value.
#[derive(Clone, Debug)]
pub struct Member {
    /// The key.
    pub key: String,
    /// Where the key was written.
    pub key_span: Span,
    /// The value.
    pub value: Json,
}

impl Value {
    /// NaN and the infinities become the strings that Avro uses for them.
    #[doc(hidden)]
    pub fn float(number: f64) -> Value {
        match number {
            f64::INFINITY => Value::String("Infinity".into()),
            f64::NEG_INFINITY => Value::String("-Infinity".into()),
            _ if number.is_nan() => Value::String("NaN".into()),
            _ => Value::Float(number),
        }
    }

    /// The integer with these digits, which carry no sign. Only decimal ones may be of any length.
    #[doc(hidden)]
    pub fn integer(negative: bool, digits: &str, radix: u32) -> Option<Value> {
        if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
            return None;
        }
        let Ok(magnitude) = i128::from_str_radix(digits, radix) else {
            let sign = if negative { "-" } else { "" };
            return (radix == 10)
                .then(|| Value::BigInteger(format!("{sign}{}", digits.trim_start_matches('0'))));
        };
        let number = if negative { -magnitude } else { magnitude };
        Some(i64::try_from(number).map_or_else(|_| Value::BigInteger(number.to_string()), Value::Integer))
    }

    /// Places the value.
    #[doc(hidden)]
    pub fn at(self, span: Span) -> Json {
        Json { value: self, span }
    }
}

impl From<Value> for Json {
    /// A value that was not written anywhere.
    fn from(value: Value) -> Json {
        value.at(Span::default())
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Json {
        Value::String(text.into()).into()
    }
}

impl FromIterator<Json> for Json {
    fn from_iter<I: IntoIterator<Item = Json>>(items: I) -> Json {
        Value::Array(items.into_iter().collect()).into()
    }
}

impl Json {
    /// An object that was not written anywhere.
    pub fn object<'k>(members: impl IntoIterator<Item = (&'k str, Json)>) -> Json {
        let mut object = Object::default();
        members.into_iter().for_each(|(key, value)| object.push(key, value));
        Value::Object(object).into()
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = &self.value { Some(text) } else { None }
    }

    /// The number, if this is an integer of 64 bits.
    pub fn as_i64(&self) -> Option<i64> {
        if let Value::Integer(number) = self.value { Some(number) } else { None }
    }

    /// The items, if this is an array.
    pub fn as_array(&self) -> Option<&[Json]> {
        if let Value::Array(items) = &self.value { Some(items) } else { None }
    }

    /// The members, if this is an object.
    pub fn as_object(&self) -> Option<&Object> {
        if let Value::Object(object) = &self.value { Some(object) } else { None }
    }

    /// Like [`as_object`](Self::as_object), to change them.
    pub fn as_object_mut(&mut self) -> Option<&mut Object> {
        if let Value::Object(object) = &mut self.value { Some(object) } else { None }
    }

    /// Like [`get`](Self::get), to change it.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Json> {
        self.as_object_mut()?.0.iter_mut().find(|member| member.key == key).map(|member| &mut member.value)
    }

    /// The value under a key, if this is an object.
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.as_object()?.get(key)
    }

    /// The kind of value, for a message: "a string", "an object".
    #[doc(hidden)]
    pub fn describe(&self) -> &'static str {
        match self.value {
            Value::Null => "null",
            Value::Boolean(_) => "a boolean",
            Value::Integer(_) | Value::BigInteger(_) => "an integer",
            Value::Float(_) => "a fractional number",
            Value::String(_) => "a string",
            Value::Array(_) => "a list",
            Value::Object(_) => "an object",
        }
    }

    /// How many arrays and objects enclose the deepest value.
    #[doc(hidden)]
    pub fn nesting(&self) -> usize {
        match &self.value {
            Value::Array(items) => 1 + items.iter().map(Json::nesting).max().unwrap_or(0),
            Value::Object(object) => 1 + object.nesting(),
            _ => 0,
        }
    }
}

impl Object {
    /// The value under a key.
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.member(key).map(|member| &member.value)
    }

    /// The member with this key.
    pub fn member(&self, key: &str) -> Option<&Member> {
        self.0.iter().find(|member| member.key == key)
    }

    /// The members in written order.
    pub fn iter(&self) -> std::slice::Iter<'_, Member> {
        self.0.iter()
    }

    /// Whether there are no members.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds a member whose key is implied by the source, and so has the value's span.
    pub fn push(&mut self, key: &str, value: Json) {
        self.0.push(Member { key: key.into(), key_span: value.span, value });
    }

    /// Replaces the value under a key, or adds it last.
    pub fn set(&mut self, key: &str, value: Json) {
        match self.0.iter_mut().find(|member| member.key == key) {
            Some(member) => member.value = value,
            None => self.push(key, value),
        }
    }

    /// Takes a member out, and returns its value.
    pub fn remove(&mut self, key: &str) -> Option<Json> {
        self.0.iter().position(|member| member.key == key).map(|at| self.0.remove(at).value)
    }

    /// Reports each repeated key, and keeps its first position with its last value, as Java does.
    #[doc(hidden)]
    pub fn from_members(members: Vec<Member>, diagnostics: &mut Vec<Diagnostic>) -> Object {
        let repeats =
            |(at, member): (usize, &Member)| members[..at].iter().any(|other| other.key == member.key);
        if members.len() <= 16 && !members.iter().enumerate().any(repeats) {
            return Object(members);
        }
        let mut positions = foldhash::HashMap::default();
        let mut kept: Vec<Member> = Vec::new();
        for member in members {
            let at = *positions.entry(member.key.clone()).or_insert(kept.len());
            let Some(first) = kept.get_mut(at) else {
                kept.push(member);
                continue;
            };
            diagnostics.push(
                Diagnostic::error(Code::DuplicateKey, format!("`{}` is given twice", member.key))
                    .at(member.key_span)
                    .label(first.key_span, "first given here")
                    .help("remove one of them"),
            );
            first.value = member.value;
        }
        Object(kept)
    }

    pub(crate) fn nesting(&self) -> usize {
        self.iter().map(|member| member.value.nesting()).max().unwrap_or(0)
    }

    fn sorted(&self) -> Vec<(&str, &Json)> {
        let mut members: Vec<_> = self.iter().map(|member| (member.key.as_str(), &member.value)).collect();
        members.sort_by_key(|&(key, _)| key);
        members
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Json) -> bool {
        self.value == other.value
    }
}

impl PartialEq for Object {
    fn eq(&self, other: &Object) -> bool {
        self.0.len() == other.0.len() && self.sorted() == other.sorted()
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = Writer::compact();
        out.json(self);
        f.write_str(&out.finish())
    }
}
