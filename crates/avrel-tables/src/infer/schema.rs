//! Writes the schema for a shape.

use avrel_schema::json::{Json, Value};
use avrel_schema::{Field as SchemaField, Logical, Name, Schema};

use super::Detect;
use super::numbers::Numbers;
use super::shape::{Field, Objects, Shape};
use crate::names::{Names, clean};

/// The precision that every warehouse has, and the highest that Arrow has.
const USUAL_PRECISION: u32 = 38;
const WIDEST_PRECISION: u32 = 76;

pub(super) struct Writer {
    detect: Detect,
    type_names: Names,
}

/// What a new type is named after.
#[derive(Clone, Copy)]
pub(super) struct Hint<'a> {
    pub key: &'a str,
    pub owner: &'a str,
}

impl Writer {
    /// The names of the roots, and of all types in earlier schemas, are kept from other types.
    pub(super) fn new<'a>(
        detect: Detect,
        roots: impl Iterator<Item = (&'a str, Option<&'a Schema>)>,
    ) -> Writer {
        // Generated classes whose names differ only in case share a file on some systems.
        let mut type_names = Names::for_sql(usize::MAX);
        for (name, earlier) in roots {
            type_names.take(Name::new(name, "").short());
            for (graph, id) in earlier
                .iter()
                .flat_map(|it| it.graph().named_types(&[it.id()]).into_iter().map(|id| (it.graph(), id)))
            {
                type_names.take(Name::new(graph[id].label(), "").short());
            }
        }
        Writer { detect, type_names }
    }

    pub(super) fn root(&mut self, name: &str, shape: &Shape) -> Json {
        let name = if avrel_schema::primitive(name).is_some() { &format!("{name}_") } else { name };
        let own = Name::new(name, "");
        let mut rest = shape.clone();
        let record = rest
            .objects
            .take_if(|objects| objects.entries.is_none())
            .map(|objects| self.record(name, &objects));
        let mut branches = self.branches(&rest, false, Hint { key: "item", owner: own.short() });
        branches.extend(record);
        union(branches)
    }

    /// One for each kind of value, with null first.
    pub(super) fn branches(&mut self, shape: &Shape, may_be_absent: bool, hint: Hint) -> Vec<Json> {
        let mut branches = Vec::new();
        branches.extend((shape.has_null || may_be_absent).then(|| "null".into()));
        branches.extend(shape.has_boolean.then(|| "boolean".into()));
        branches.extend(number_types(&shape.numbers));
        branches.extend((shape.strings.count > 0).then(|| self.string_type(shape, hint)));
        branches.extend(shape.items.as_ref().map(|items| self.container("array", "items", items, hint)));
        branches.extend(shape.objects.as_ref().map(|objects| match &objects.entries {
            Some(entries) => self.container("map", "values", entries, hint),
            None => {
                let name = self.type_name(hint);
                self.record(&name, objects)
            }
        }));
        branches
    }

    fn container(&mut self, keyword: &str, key: &str, inner: &Shape, hint: Hint) -> Json {
        Json::object([("type", keyword.into()), (key, union(self.branches(inner, false, hint)))])
    }

    fn string_type(&mut self, shape: &Shape, hint: Hint) -> Json {
        // A time is stored as a number, so it cannot stand beside one.
        match (
            shape.strings.detected(self.detect).filter(|_| !shape.numbers.has_any()),
            shape.strings.as_enum(self.detect),
        ) {
            (Some(logical), _) => {
                let base = match logical {
                    Logical::Uuid => "string",
                    Logical::Date => "int",
                    _ => "long",
                };
                Json::object([("type", base.into()), ("logicalType", logical.name().into())])
            }
            (None, Some(symbols)) => {
                let symbols = symbols.iter().map(|symbol| symbol.as_str().into()).collect();
                Json::object([
                    ("type", "enum".into()),
                    ("name", self.type_name(hint).as_str().into()),
                    ("symbols", symbols),
                ])
            }
            (None, None) => "string".into(),
        }
    }

    fn record(&mut self, name: &str, objects: &Objects) -> Json {
        let fields = self.fields(&objects.ordered(), &[], Name::new(name, "").short(), |field| {
            field.count < objects.count
        });
        Json::object([("type", "record".into()), ("name", name.into()), ("fields", Json::from_iter(fields))])
    }

    /// Fields to add to those that a record has.
    pub(super) fn fields(
        &mut self,
        new: &[&Field],
        old: &[SchemaField],
        owner: &str,
        may_be_absent: impl Fn(&Field) -> bool,
    ) -> Vec<Json> {
        let mut names = Names::exact();
        old.iter()
            .flat_map(|field| field.aliases.iter().chain([&field.name]))
            .for_each(|name| _ = names.take(name));
        let wanted: Vec<_> =
            new.iter().map(|field| (clean(&field.key), clean(&field.key) != field.key)).collect();
        let field = |(field, name): (&&Field, String)| {
            let is_optional = may_be_absent(field) || field.shape.has_null;
            let ty = union(self.branches(&field.shape, is_optional, Hint { key: &name, owner }));
            let default = is_optional.then(|| ("default", Value::Null.into()));
            let key = (name != field.key).then(|| (SchemaField::JSON_NAME, field.key.as_str().into()));
            Json::object([("name", name.as_str().into()), ("type", ty)].into_iter().chain(default).chain(key))
        };
        new.iter().zip(names.assign(&wanted)).map(field).collect()
    }

    fn type_name(&mut self, hint: Hint) -> String {
        let capitalised = |word: &str| word[..1].to_uppercase() + &word[1..];
        let own: String = hint.key.split('_').filter(|word| !word.is_empty()).map(capitalised).collect();
        let short = own.starts_with(char::is_alphabetic).then(|| self.type_names.take(&own)).flatten();
        short.unwrap_or_else(|| {
            self.type_names.take_numbered(&format!(
                "{}{own}",
                hint.owner[hint.owner.len().saturating_sub(60)..].trim_start_matches(char::is_numeric)
            ))
        })
    }
}

pub(super) fn union(mut branches: Vec<Json>) -> Json {
    if branches.len() > 1 {
        Json::from_iter(branches)
    } else {
        branches.pop().unwrap_or_else(|| "null".into())
    }
}

/// A decimal cannot be NaN, so numbers may need two types.
fn number_types(numbers: &Numbers) -> Vec<Json> {
    let digits = numbers.whole_digits + numbers.scale;
    let exact = match digits {
        _ if !numbers.has_any() => return Vec::new(),
        _ if numbers.fits_long() => return vec!["long".into()],
        _ if !numbers.exceeds_double && !numbers.exceeds_long => return vec!["double".into()],
        ..=WIDEST_PRECISION => {
            let [precision, scale] =
                [digits.max(USUAL_PRECISION), numbers.scale].map(|it| Value::Integer(it.into()).into());
            Json::object([
                ("type", "bytes".into()),
                ("logicalType", "decimal".into()),
                ("precision", precision),
                ("scale", scale),
            ])
        }
        _ => Json::object([("type", "bytes".into()), ("logicalType", "big-decimal".into())]),
    };
    [exact].into_iter().chain(numbers.has_word.then(|| "double".into())).collect()
}
