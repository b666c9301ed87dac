//! Checks a default against its type by encoding it, so that a valid default is one that decoders can use.

use crate::diagnostic::{abridge, closest};
use crate::json::{Json, Value};
use crate::limits::{MAX_DEFAULT_VALUES, MAX_SCHEMA_NESTING};
use crate::source::Span;
use crate::{Code, Diagnostic, Graph, Kind, Record, TypeId, logical_default};

/// Why a default does not fit. It is cheap to make, since trying the branches of a union discards most.
pub(crate) struct Misfit<'a> {
    json: &'a Json,
    ty: TypeId,
    reason: Reason<'a>,
}

enum Reason<'a> {
    Value,
    MissingField(&'a str),
    UnknownField(&'a str, Span),
    Endless,
}

impl Graph {
    /// Whether `value` would do as the default of a field of this type.
    #[doc(hidden)]
    pub fn is_default_of(&self, id: TypeId, value: &Json) -> bool {
        DefaultEncoder::encode(self, id, value, false).is_ok()
    }
}

pub(crate) struct DefaultEncoder<'a> {
    graph: &'a Graph,
    /// Whether a record's default may hold members that are not fields, which Java ignores.
    allows_unknown: bool,
    out: Vec<u8>,
    values_left: usize,
    doubts: Doubts,
}

/// What logical types make of a default that fits the underlying types.
#[derive(Clone, Default)]
pub(crate) struct Doubts {
    /// For the first value that does not suit one.
    pub warning: Option<Diagnostic>,
    pub has_mistaken_decimal: bool,
}

impl<'a> DefaultEncoder<'a> {
    pub(crate) fn encode(
        graph: &'a Graph,
        ty: TypeId,
        json: &'a Json,
        allows_unknown: bool,
    ) -> Result<(Box<[u8]>, Doubts), Misfit<'a>> {
        let (values_left, doubts) = (MAX_DEFAULT_VALUES, Doubts::default());
        let mut encoder = Self { graph, allows_unknown, out: Vec::new(), values_left, doubts };
        match encoder.value(ty, json, 0) {
            Ok(()) => Ok((encoder.out.into(), encoder.doubts)),
            Err(misfit) if misfit.is_endless() => Err(Misfit { json, ..misfit }),
            Err(misfit) => Err(misfit),
        }
    }

    fn value(&mut self, ty: TypeId, json: &'a Json, depth: usize) -> Result<(), Misfit<'a>> {
        let misfit = |reason| Misfit { json, ty, reason };
        let cost = 1 + json.as_str().map_or(0, |text| text.len() / 64);
        if depth > MAX_SCHEMA_NESTING || self.values_left < cost {
            return Err(misfit(Reason::Endless));
        }
        self.values_left -= cost;
        let graph = self.graph;
        match (&graph[ty].kind, &json.value) {
            (Kind::Union(branches), _) => return self.branch(ty, branches, json, depth),
            (Kind::Record(record), Value::Object(_)) => return self.record(ty, record, json, depth),
            (Kind::Array(item), Value::Array(items)) => {
                self.begin_block(items.len());
                items.iter().try_for_each(|json| self.value(*item, json, depth + 1))?;
                self.long(0);
            }
            (Kind::Map(value), Value::Object(entries)) => {
                self.begin_block(entries.0.len());
                for entry in entries.iter() {
                    self.sized(entry.key.as_bytes());
                    self.value(*value, &entry.value, depth + 1)?;
                }
                self.long(0);
            }
            (kind, value) => {
                self.scalar(kind, value).ok_or(misfit(Reason::Value))?;
                if let Some(warning) =
                    graph[ty].logical.and_then(|it| logical_default::warning(it, kind, json))
                {
                    // No bytes at all are read as zero, which is what they are meant as.
                    self.doubts.has_mistaken_decimal |=
                        matches!(kind, Kind::Bytes | Kind::Fixed(_)) && json.as_str() != Some("");
                    self.doubts.warning.get_or_insert(warning);
                }
            }
        }
        Ok(())
    }

    fn scalar(&mut self, kind: &Kind, value: &Value) -> Option<()> {
        match (kind, value) {
            (Kind::Null, Value::Null) => {}
            (Kind::Boolean, Value::Boolean(value)) => self.out.push((*value).into()),
            (Kind::Int, Value::Integer(number)) => self.long(i32::try_from(*number).ok()?.into()),
            (Kind::Long, Value::Integer(number)) => self.long(*number),
            (Kind::Float, _) => {
                let number = real(value).filter(|&wide| (wide as f32).is_finite() == wide.is_finite())?;
                self.out.extend((number as f32).to_le_bytes());
            }
            (Kind::Double, _) => self.out.extend(real(value)?.to_le_bytes()),
            (Kind::String, Value::String(text)) => self.sized(text.as_bytes()),
            (Kind::Bytes, Value::String(text)) => self.sized(&code_points(text)?),
            (Kind::Fixed(fixed), Value::String(text)) => {
                self.out.extend(code_points(text).filter(|bytes| bytes.len() == fixed.size)?);
            }
            (Kind::Enum(symbols), Value::String(symbol)) => self.long(symbols.position(symbol)? as i64),
            _ => return None,
        }
        Some(())
    }

    /// Since Avro 1.12 a default belongs to the first branch that it fits.
    fn branch(
        &mut self,
        ty: TypeId,
        branches: &[TypeId],
        json: &'a Json,
        depth: usize,
    ) -> Result<(), Misfit<'a>> {
        let (start, doubts) = (self.out.len(), self.doubts.clone());
        let mut nearest = Misfit { json, ty, reason: Reason::Value };
        for (index, &branch) in branches.iter().enumerate() {
            self.long(index as i64);
            match self.value(branch, json, depth + 1) {
                Ok(()) => return Ok(()),
                Err(misfit) if misfit.is_endless() => return Err(misfit),
                Err(misfit) if misfit.is_about_content(json, self.graph) => nearest = misfit,
                Err(_) => {}
            }
            self.out.truncate(start);
            self.doubts = doubts.clone();
        }
        Err(nearest)
    }

    fn record(
        &mut self,
        ty: TypeId,
        record: &'a Record,
        json: &'a Json,
        depth: usize,
    ) -> Result<(), Misfit<'a>> {
        let misfit = |reason| Misfit { json, ty, reason };
        let mut values: Vec<_> = record.fields.iter().map(|field| field.default.as_ref()).collect();
        for member in json.as_object().into_iter().flat_map(|object| object.iter()) {
            match record.position(&member.key) {
                Some(at) => values[at] = Some(&member.value),
                None if self.allows_unknown => {}
                None => return Err(misfit(Reason::UnknownField(&member.key, member.key_span))),
            }
        }
        for (field, value) in record.fields.iter().zip(values) {
            self.value(field.ty, value.ok_or(misfit(Reason::MissingField(&field.name)))?, depth + 1)?;
        }
        Ok(())
    }

    fn begin_block(&mut self, count: usize) {
        if count > 0 {
            self.long(count as i64);
        }
    }

    fn sized(&mut self, bytes: &[u8]) {
        self.long(bytes.len() as i64);
        self.out.extend(bytes);
    }

    fn long(&mut self, number: i64) {
        let mut rest = ((number << 1) ^ (number >> 63)) as u64;
        while rest > 0x7f {
            self.out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.out.push(rest as u8);
    }
}

fn real(value: &Value) -> Option<f64> {
    match value {
        Value::Integer(number) => Some(*number as f64),
        Value::Float(number) => Some(*number),
        Value::BigInteger(digits) => digits.parse().ok(),
        Value::String(text) if matches!(text.as_str(), "NaN" | "Infinity" | "-Infinity") => text.parse().ok(),
        _ => None,
    }
}

pub(crate) fn code_points(text: &str) -> Option<Vec<u8>> {
    text.chars().map(|character| u8::try_from(character).ok()).collect()
}

impl Misfit<'_> {
    pub(crate) fn is_endless(&self) -> bool {
        matches!(self.reason, Reason::Endless)
    }

    /// Whether `json` was the right kind of value for the branch, which makes this the misfit to show.
    fn is_about_content(&self, json: &Json, graph: &Graph) -> bool {
        !std::ptr::eq(self.json, json)
            || !matches!(self.reason, Reason::Value)
            || (json.as_str().is_some()
                && matches!(graph[self.ty].kind, Kind::Enum(_) | Kind::Fixed(_) | Kind::Bytes))
    }

    pub(crate) fn to_diagnostic(&self, graph: &Graph, field: &str) -> Diagnostic {
        let expected = graph.describe(self.ty);
        let mistake = Diagnostic::error(
            Code::InvalidDefault,
            format!("the default of `{field}` does not fit its type"),
        );
        match self.reason {
            Reason::Value => {
                let label = format!("{} is not a valid `{expected}`", abridge(&self.json.to_string()));
                mistake.label(self.json.span, label).help(self.advice(graph))
            }
            Reason::MissingField(name) => mistake
                .label(self.json.span, format!("field `{name}` of `{expected}` is missing"))
                .help("give a value for every field that has no default of its own"),
            Reason::UnknownField(name, span) => mistake
                .label(span, format!("`{expected}` has no field `{name}`"))
                .help("remove it, or correct its name"),
            Reason::Endless => Diagnostic::error(
                Code::Limit,
                format!("the default of `{field}` has no end, or is too large"),
            )
            .label(self.json.span, format!("it holds itself, or over {MAX_DEFAULT_VALUES} values"))
            .help(
                "a field that a record's default leaves out takes its own default; end the chain with null",
            ),
        }
    }

    fn advice(&self, graph: &Graph) -> String {
        let ty = &graph[self.ty];
        match (&ty.kind, &self.json.value) {
            (Kind::Null | Kind::Union(_), Value::String(text)) if text == "null" => {
                "write null without quotes".into()
            }
            (_, Value::Null) => "to allow null, make the type a union with \"null\"".into(),
            (Kind::Enum(symbols), value) => {
                let known = || symbols.symbols.iter().map(String::as_str);
                match value {
                    Value::String(text) if let Some(near) = closest(text, known()) => {
                        format!("did you mean \"{near}\"?")
                    }
                    _ => format!("use one of the symbols: {}", abridge(&symbols.symbols.join(", "))),
                }
            }
            (Kind::Fixed(fixed), _) => {
                format!("write a string of {} characters, each up to \\u00ff", fixed.size)
            }
            (Kind::Bytes, _) => "write a string with one character, up to \\u00ff, for each byte".into(),
            (Kind::Int | Kind::Long, _) if ty.logical.is_some() => {
                "write the number that is stored for it".into()
            }
            (Kind::Int, Value::Integer(_)) => "an `int` has 32 bits; use `long`".into(),
            (Kind::Int | Kind::Long, _) => "write a whole number in range, without quotes".into(),
            (Kind::Float | Kind::Double, _) => {
                "write a number in range, \"NaN\", \"Infinity\" or \"-Infinity\"".into()
            }
            (Kind::Boolean, _) => "write true or false, without quotes".into(),
            (Kind::String, _) => "put it in quotes".into(),
            (Kind::Array(_), _) => "write a list, such as []".into(),
            (Kind::Map(_) | Kind::Record(_), _) => "write an object, such as {}".into(),
            (Kind::Union(_), _) => "write the bare value of one of the branches".into(),
            (Kind::Null, _) => "write null".into(),
        }
    }
}
