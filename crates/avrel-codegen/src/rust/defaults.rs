//! Defaults as Rust expressions.

use avrel_codec::logical::{Decimal, Uuid};
use avrel_schema::Kind;

use super::names::{self, Names, Site};
use super::types::{Declared, RustType};
use crate::datum::Datum;
use crate::text::joined;

impl Names<'_> {
    /// `None` if the default is no value of its logical type, such as an empty UUID.
    pub(super) fn literal(&self, site: Site, ty: &RustType, datum: &Datum) -> Option<String> {
        let decimal = |it: Decimal| Some(format!("rt::Decimal::new({}, {})", it.unscaled()?, it.scale()));
        Some(match (ty, datum) {
            (RustType::Boxed(inner), _) => format!("Box::new({})", self.literal(site, inner, datum)?),
            (RustType::Declared(declared), _) => self.declared_literal(site, declared, datum)?,
            (RustType::Optional(null, _), Datum::Branch(at, _)) if at == null => "None".into(),
            (RustType::Optional(_, inner), Datum::Branch(_, value)) => {
                format!("Some({})", self.literal(site, inner, value)?)
            }
            (RustType::Array { item, .. }, Datum::List(items)) => {
                let items =
                    items.iter().map(|it| self.literal(site, item, it)).collect::<Option<Vec<_>>>()?;
                format!("vec![{}]", joined(items, ", "))
            }
            (RustType::Map(inner), Datum::Map(entries)) => {
                let entry = |(key, value): &(&str, Datum)| {
                    Some(format!("({key:?}.into(), {})", self.literal(site, inner, value)?))
                };
                format!("[{}].into()", joined(entries.iter().map(entry).collect::<Option<Vec<_>>>()?, ", "))
            }
            (RustType::Time(name, _), Datum::Integer(number)) => format!("{name}({number})"),
            (RustType::Plain(name, _), Datum::Real(text)) => match text.as_str() {
                "NaN" => format!("{name}::NAN"),
                "inf" => format!("{name}::INFINITY"),
                "-inf" => format!("{name}::NEG_INFINITY"),
                _ => text.clone(),
            },
            (RustType::Decimal { scale, .. }, Datum::Bytes(bytes)) => {
                decimal(Decimal::from_bytes(bytes, scale.cast_signed()).ok()?)?
            }
            (RustType::BigDecimal, Datum::Bytes(bytes)) => decimal(Decimal::from_big_decimal(bytes).ok()?)?,
            (RustType::UuidText, Datum::Text(text)) => {
                format!("rt::Uuid({:?})", text.parse::<Uuid>().ok()?.0)
            }
            (RustType::UuidBytes, Datum::Bytes(bytes)) => format!("rt::Uuid({bytes:?})"),
            (RustType::Duration, Datum::Bytes(bytes)) => format!("rt::Duration::from_bytes({bytes:?})"),
            (RustType::ByteArray(_), Datum::Bytes(bytes)) => format!("{bytes:?}"),
            (_, Datum::Bytes(bytes)) => format!("vec!{bytes:?}"),
            (_, Datum::Text(text)) => format!("{text:?}.into()"),
            (_, Datum::Integer(number)) => number.to_string(),
            (_, Datum::Boolean(value)) => value.to_string(),
            _ => "()".into(),
        })
    }

    fn declared_literal(
        &self,
        site: Site,
        Declared { id, path, .. }: &Declared,
        datum: &Datum,
    ) -> Option<String> {
        Some(match (&self.graph[*id].kind, datum) {
            (_, Datum::Symbol(at)) => format!("{path}::{}", self.variants(*id)[*at]),
            (Kind::Union(branches), Datum::Branch(at, value)) => {
                let variant = format!("{path}::{}", self.variants(*id)[*at]);
                match self.branch(site, *id, branches[*at]) {
                    RustType::Null => variant,
                    branch => format!("{variant}({})", self.literal(site, &branch, value)?),
                }
            }
            (Kind::Record(record), Datum::List(values)) => {
                let site = Site { record: *id, ..site };
                let fields = names::fields(record).into_iter().zip(&record.fields).zip(values).map(
                    |((name, field), value)| {
                        Some(format!("{name}: {}", self.literal(site, &self.field(site, field.ty), value)?))
                    },
                );
                format!("{path} {{ {} }}", joined(fields.collect::<Option<Vec<_>>>()?, ", "))
            }
            _ => format!("{path}({})", self.literal(site, &RustType::scalar(&self.graph[*id]), datum)?),
        })
    }
}
