//! Where the keys of new messages come from.

use avrel_codec::binary::Encoder;
use avrel_codec::json::tokens::Scanner;
use avrel_codec::json::{Encoding, FromJson, ToJson};
use avrel_codec::{DatumReader, Error, Result};
use avrel_schema::json::Json;
use avrel_schema::{Field, Limits, Name, Schema};

use super::headers::read_bytes;
use crate::registry::Serializer;

/// How keys are made. By default, a line's own key is sent as text.
#[derive(Default)]
#[doc(hidden)]
pub struct Keys {
    avro: Option<(Serializer, FromJson)>,
    /// For a line with no key of its own.
    derived: Option<Derived>,
}

enum Derived {
    Text(ToJson, usize),
    /// A record's encoding is that of its fields, one after another.
    Fields(Vec<DatumReader>),
}

/// A field that `partition-field` marks.
#[doc(hidden)]
pub struct PartitionField {
    name: String,
    ty: Schema,
    /// None inside a union, an array or a map, where a value may have no such field or several.
    path: Option<String>,
}

/// Sorted by name, as a key holds them.
#[doc(hidden)]
pub fn partition_fields(schema: &Schema) -> Vec<PartitionField> {
    let graph = schema.graph();
    let (mut paths, mut seen, mut open) = (Vec::new(), vec![schema.id()], vec![(schema.id(), String::new())]);
    while let Some((record, prefix)) = open.pop() {
        for field in graph[record].fields() {
            let path = format!("{prefix}{}", field.name);
            if field.is_partition_field() {
                paths.push((field, path));
            } else if !graph[field.ty].fields().is_empty() && !seen.contains(&field.ty) {
                seen.push(field.ty);
                open.push((field.ty, path + "."));
            }
        }
    }
    let found = |field: &Field| PartitionField {
        name: field.name.clone(),
        ty: schema.at(field.ty),
        path: paths.iter().find(|(it, _)| std::ptr::eq(*it, field)).map(|(_, path)| path.clone()),
    };
    let mut fields: Vec<_> = graph.partition_fields(&[schema.id()]).map(found).collect();
    fields.sort_by(|a, b| (&a.name, a.path.is_none()).cmp(&(&b.name, b.path.is_none())));
    // Records that inherit a field each have a copy of it.
    fields.dedup_by(|later, first| later.path.is_none() && later.name == first.name);
    fields
}

fn only(value: &Schema, path: &str) -> Result<DatumReader> {
    Ok(DatumReader::resolving(
        value,
        &value.project(&[path]).map_err(|report| Error::invalid(report.to_line()))?,
    ))
}

/// Such a key was most likely Avro, and as text it would go to another partition.
fn is_structured(mut key: Scanner, limits: &Limits) -> bool {
    matches!(key.peek(), b'{' | b'[') && !matches!(key.members(["base64"], limits.max_depth), Ok([Some(_)]))
}

impl Keys {
    /// The text of one field of each value.
    pub fn of_field(value: &Schema, path: &str) -> Result<Keys> {
        let field = ToJson::new(&only(value, path)?, Encoding::Plain);
        Ok(Keys { avro: None, derived: Some(Derived::Text(field, path.split('.').count())) })
    }

    /// A record of some [`partition_fields`].
    pub fn schema(name: &Name, fields: &[PartitionField]) -> Result<Schema> {
        let field =
            |it: &PartitionField| format!(r#"{{"name":{},"type":{}}}"#, Json::from(it.name.as_str()), it.ty);
        let fields = fields.iter().map(field).collect::<Vec<_>>().join(",");
        Ok(Schema::parse(&format!(
            r#"{{"type":"record","name":{},"fields":[{fields}]}}"#,
            Json::from(name.full())
        ))?)
    }

    /// Avro keys. If the value has partition fields, each of the key's fields is the one with its name.
    pub fn avro(key: Serializer, value: &Schema, encoding: Encoding) -> Keys {
        let (marked, schema) = (partition_fields(value), key.schema());
        let reader = |field: &Field| {
            let is_same = |it: &&PartitionField| {
                it.name == field.name && it.ty.canonical_form() == schema.at(field.ty).canonical_form()
            };
            only(value, marked.iter().find(is_same)?.path.as_ref()?).ok()
        };
        let fields =
            schema.root().fields().iter().map(reader).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty());
        let json = FromJson::new(schema, encoding);
        Keys { avro: Some((key, json)), derived: fields.map(Derived::Fields) }
    }

    pub(super) fn header(&self) -> Option<&[u8]> {
        self.avro.as_ref()?.0.header()
    }

    /// `own` is the line's key, and `datum` its value.
    pub(super) fn make(
        &self,
        own: Option<Scanner>,
        datum: Option<&[u8]>,
        limits: &Limits,
    ) -> Result<Option<Vec<u8>>> {
        let framed =
            |serializer: &Serializer, datum: &[u8]| serializer.frame(datum).map(|parts| Some(parts.concat()));
        let is_given = own.is_some();
        match (own.filter(|it| it.clone().peek() != b'n'), &self.avro, self.derived.as_ref().zip(datum)) {
            (Some(mut own), Some((serializer, json)), _) => {
                let mut out = Encoder::new(Vec::new(), limits);
                json.read(&mut own, &mut out).and_then(|_| framed(serializer, out.as_bytes()))
            }
            (Some(own), None, _) if is_structured(own.clone(), limits) => Err(Error::invalid(
                "this is not text, and there is no key schema; give one, or write the key's JSON in a string",
            )),
            (Some(mut own), None, _) => read_bytes(&mut own, limits.max_depth),
            (None, Some((serializer, _)), Some((Derived::Fields(fields), datum))) => {
                let mut key = Vec::new();
                fields
                    .iter()
                    .try_for_each(|field| field.resolve(datum, &mut key))
                    .and_then(|()| framed(serializer, &key))
            }
            (None, _, Some((Derived::Text(field, depth), datum))) => {
                let json = field.decode(datum)?;
                let mut input = Scanner::new(&json);
                for _ in 0..*depth {
                    if input.eat(b'{') {
                        input.key()?;
                    }
                }
                read_bytes(&mut input, limits.max_depth)
            }
            (None, Some(_), None) if !is_given || datum.is_none() => {
                Err(Error::invalid("the line has no key, and none can be made from partition fields"))
            }
            _ => Ok(None),
        }
    }
}
