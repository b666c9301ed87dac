//! The Avro schema for an Arrow one.

use arrow_schema::{DataType, Field, Fields, TimeUnit};
use avrel_codec::{Error, Result};
use avrel_schema::json::{self, Dialect, Json, Value};
use avrel_schema::{Field as AvroField, Schema, Type};

use super::nested::Nested;
use crate::names::{Names, clean};

/// The schema that the data was exported from, if the columns are still those that it gave. Otherwise one is derived.
pub(super) fn avro_schema(arrow: &arrow_schema::Schema, name: &str) -> Result<Schema> {
    let noted = arrow.metadata.get(super::SCHEMA_KEY).and_then(|text| Schema::parse_lenient(text).ok());
    if let Some(schema) = noted
        .filter(|schema| Nested::new(schema).is_ok_and(|nested| nested.schema.fields() == arrow.fields()))
    {
        return Ok(schema);
    }
    let tree = record(arrow.fields(), name, &mut Names::for_sql(usize::MAX))?;
    Ok(Schema::parse(&tree.to_string())?)
}

/// A record with more fields of optional text.
pub(super) fn with_text_fields<'k>(schema: &Schema, keys: impl Iterator<Item = &'k str>) -> Result<Schema> {
    let mut tree = json::parse(&schema.to_string(), Dialect::Json, Default::default(), &mut Vec::new())
        .unwrap_or("null".into());
    let Some(Json { value: Value::Array(fields), .. }) = tree.get_mut("fields") else {
        return Err(Error::invalid("its rows are not records, so its folders cannot add columns"));
    };
    let mut names = Names::exact();
    schema.root().fields().iter().for_each(|field| _ = names.take(&field.name));
    for key in keys {
        let name = names.take_numbered(&clean(key));
        let members = [
            ("name", name.as_str().into()),
            ("type", Json::from_iter(["null", "string"].map(Json::from))),
            ("default", Value::Null.into()),
        ];
        fields.push(Json::object(
            members.into_iter().chain((name != key).then(|| (AvroField::JSON_NAME, key.into()))),
        ));
    }
    Ok(Schema::parse_lenient(&tree.to_string())?)
}

fn record(fields: &Fields, name: &str, types: &mut Names) -> Result<Json> {
    let own = types.take_numbered(&if avrel_schema::primitive(name).is_some() {
        format!("{name}_")
    } else {
        name.to_owned()
    });
    let wanted: Vec<_> =
        fields.iter().map(|field| (clean(field.name()), clean(field.name()) != *field.name())).collect();
    let field = |(field, name): (&arrow_schema::FieldRef, String)| {
        let ty = nullable(field, &name, types).map_err(|error| error.in_field(field.name()))?;
        let default = ty.as_array().map(|_| ("default", Value::Null.into()));
        let is_unique = fields.iter().filter(|other| other.name() == field.name()).count() == 1;
        let key = (name != *field.name() && is_unique)
            .then(|| (AvroField::JSON_NAME, field.name().as_str().into()));
        Ok(Json::object([("name", name.as_str().into()), ("type", ty)].into_iter().chain(default).chain(key)))
    };
    let fields = fields.iter().zip(Names::exact().assign(&wanted)).map(field).collect::<Result<Json>>()?;
    Ok(Json::object([("type", "record".into()), ("name", own.as_str().into()), ("fields", fields)]))
}

fn nullable(field: &Field, name: &str, types: &mut Names) -> Result<Json> {
    let ty = match (field.extension_type_name(), field.data_type()) {
        (Some("arrow.uuid"), DataType::FixedSizeBinary(16)) => logical("string", "uuid"),
        (_, data_type) => plain(data_type, name, types)?,
    };
    Ok(if field.is_nullable() && ty.as_str() != Some("null") {
        Json::from_iter(["null".into(), ty])
    } else {
        ty
    })
}

fn logical(base: &str, name: &str) -> Json {
    Json::object([("type", base.into()), ("logicalType", name.into())])
}

fn decimal(precision: u8, scale: i8) -> Json {
    let [precision, scale] = [i64::from(precision), scale.into()].map(|number| Value::Integer(number).into());
    Json::object([
        ("type", "bytes".into()),
        ("logicalType", "decimal".into()),
        ("precision", precision),
        ("scale", scale),
    ])
}

/// Seconds become milliseconds, which is the coarsest unit that Avro has.
fn unit_name(unit: &TimeUnit) -> &'static str {
    match unit {
        TimeUnit::Second | TimeUnit::Millisecond => "millis",
        TimeUnit::Microsecond => "micros",
        TimeUnit::Nanosecond => "nanos",
    }
}

/// That of a number that was an Arrow duration. Avro has no such type, so its rules let units mix.
pub(crate) fn duration_unit(ty: &Type) -> Option<&str> {
    ty.attributes.get("logicalType")?.as_str()?.strip_prefix("duration-")
}

fn plain(data_type: &DataType, name: &str, types: &mut Names) -> Result<Json> {
    use DataType::*;
    let container = |keyword: &str, key, inner| Json::object([("type", keyword.into()), (key, inner)]);
    Ok(match data_type {
        Null => "null".into(),
        Boolean => "boolean".into(),
        Int8 | Int16 | Int32 | UInt8 | UInt16 => "int".into(),
        Int64 | UInt32 => "long".into(),
        UInt64 => decimal(20, 0),
        Float16 | Float32 => "float".into(),
        Float64 => "double".into(),
        Utf8 | LargeUtf8 | Utf8View => "string".into(),
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => "bytes".into(),
        Decimal32(precision, scale)
        | Decimal64(precision, scale)
        | Decimal128(precision, scale)
        | Decimal256(precision, scale)
            if *scale >= 0 =>
        {
            decimal(*precision, *scale)
        }
        Date32 | Date64 => logical("int", "date"),
        Time32(_) => logical("int", "time-millis"),
        Time64(unit) => logical("long", &format!("time-{}", unit_name(unit))),
        Duration(unit) => logical("long", &format!("duration-{}", unit_name(unit))),
        Timestamp(unit, zone) => logical(
            "long",
            &format!("{}timestamp-{}", if zone.is_some() { "" } else { "local-" }, unit_name(unit)),
        ),
        Dictionary(_, values) => plain(values, name, types)?,
        List(item) | LargeList(item) | FixedSizeList(item, _) => {
            container("array", "items", nullable(item, name, types)?)
        }
        Struct(fields) => record(fields, name, types)?,
        Map(entries, _) => match entries.data_type() {
            Struct(pair) if matches!(pair[0].data_type(), Utf8 | LargeUtf8 | Utf8View) => {
                container("map", "values", nullable(&pair[1], name, types)?)
            }
            other => container("array", "items", plain(other, name, types)?),
        },
        other => return Err(Error::invalid(format!("Avro has no type for {other}"))),
    })
}
