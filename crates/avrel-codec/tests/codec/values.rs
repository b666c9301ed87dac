use std::sync::LazyLock;

use avrel_codec::binary::{Decoder, Encoder};
use avrel_codec::container::{Reader, Writer};
use avrel_codec::json::Encoding::Plain;
use avrel_codec::value::{Record, Value, ValueRef};
use avrel_codec::{DatumReader, DatumWriter, Decode, Encode, Result, Typed};
use avrel_schema::Schema;
use avrel_testkit::*;

use crate::{decode, encode, fails_with, parse};

fn order() -> Schema {
    parse(record(
        "Order",
        &[
            field("id", "long"),
            field("tags", array(enumeration("Tag", &["GIFT", "RUSH"]))),
            field("total", json!(["null", decimal(9, 2)])),
            with(field("extra", map("int")), "default", json!({"k": 1})),
            field("at", json!(["null", logical("long", "timestamp-millis")])),
        ],
    ))
}

fn write(schema: &Schema, value: impl Into<Value>) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    DatumWriter::new(schema).write(&value.into(), &mut out).map(|()| out)
}

#[test]
fn a_built_record_equals_the_decoded_one() {
    let schema = order();
    let built = Record::builder(&schema)
        .set("total", "12.5")
        .set("tags", Value::from_iter(["RUSH"]))
        .set("id", 7)
        .build()
        .unwrap();
    let datum = write(&schema, built.clone()).unwrap();
    assert_eq!(
        decode(&schema, Plain, &datum).unwrap(),
        r#"{"id":7,"tags":["RUSH"],"total":12.50,"extra":{"k":1},"at":null}"#
    );
    assert_eq!(DatumReader::new(&order()).value(&datum).unwrap(), built.into());
}

#[test]
fn the_builder_names_the_field_at_fault() {
    let builder = || Record::builder(&order()).set("id", 7);
    fails_with(builder().build(), "field tags: the field is missing");
    fails_with(builder().set("tag", 1).build(), "no field `tag`; did you mean `tags`?");
    fails_with(builder().set("id", 1.5).build(), "field id: expected `long`, found Double(1.5)");
    fails_with(
        builder().set("tags", Value::from_iter(["GIFT", "RUSHED"])).build(),
        "field tags[1]: \"RUSHED\" is not a symbol",
    );
    fails_with(builder().set("total", "0.001").build(), "field total: 0.001 does not fit");
}

#[test]
fn a_number_changes_kind_only_if_it_stays_the_same() {
    assert_eq!(write(&parse(json!(["null", "int"])), 5_i64).unwrap(), [2, 10]);
    assert!(write(&parse("int"), 1_i64 << 31).is_err());
    assert!(write(&parse("double"), (1_i64 << 53) + 1).is_err());
    assert!(write(&parse("float"), 0.1).is_err());
}

#[test]
fn a_record_is_written_by_name_with_another_version_but_never_loses_a_field() {
    let value = Record::builder(&parse(record("R", &[field("a", "int"), field("b", "int")])))
        .set("a", 1)
        .set("b", 2)
        .build()
        .unwrap();
    let wider = record("R", &[field("b", "long"), with(field("c", "int"), "default", 3), field("a", "int")]);
    assert_eq!(write(&parse(wider), value.clone()).unwrap(), [4, 6, 2]);
    fails_with(write(&parse(record("R", &[field("a", "int")])), value), "has no field `b`");
}

#[test]
fn borrowed_values_are_read_by_name() {
    let text = r#"{"id":7,"tags":["GIFT","RUSH"],"total":1.5,"extra":{"x":2},"at":"2024-01-01T00:00:00Z"}"#;
    let (datum, reader) = (encode(&order(), Plain, text).unwrap(), DatumReader::new(&order()));
    let view = reader.view(&datum).unwrap();
    let ValueRef::Record(record) = view.value() else { panic!("not a record") };
    let Some(ValueRef::Array(tags)) = record.get("tags") else { panic!("not an array") };
    assert_eq!(tags.flat_map(|tag| tag.as_str()).collect::<Vec<_>>(), ["GIFT", "RUSH"]);
    assert_eq!(record.get("extra").and_then(|extra| extra.get("x")?.as_i64()), Some(2));
    assert_eq!(
        ["total", "at"].map(|name| record.logical(name).unwrap().to_string()),
        ["1.50", "2024-01-01T00:00:00Z"]
    );
    assert!(record.get("nothing").is_none());
}

#[derive(Debug, PartialEq)]
struct Point {
    x: i64,
    y: i64,
}

impl Typed for Point {
    fn schema() -> &'static Schema {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(|| {
            parse(record("Point", &[field("x", "long"), with(field("y", "long"), "default", 9)]))
        });
        &SCHEMA
    }
}

impl Encode for Point {
    fn encode(&self, out: &mut Encoder) -> Result<()> {
        out.long(self.x);
        out.long(self.y);
        Ok(())
    }
}

impl Decode<'_> for Point {
    fn decode(input: &mut Decoder) -> Result<Point> {
        Ok(Point { x: input.long()?, y: input.long()? })
    }
}

#[test]
fn typed_records_read_any_version_and_write_only_their_own() {
    let old = parse(record("Point", &[field("z", "string"), field("x", "int")]));
    let mut writer = Writer::new(Vec::new(), &old).unwrap();
    fails_with(writer.encode(&Point { x: 1, y: 2 }), "is not that of");
    writer.serialize(&("dropped", 1)).unwrap();
    let file = writer.finish().unwrap();
    assert_eq!(
        Reader::new(&file[..]).unwrap().decode().collect::<Result<Vec<Point>>>().unwrap(),
        [Point { x: 1, y: 9 }]
    );
    let mut reader = Reader::new(&file[..]).unwrap().read_as(Point::schema());
    assert_eq!(
        reader.next_block().unwrap().unwrap().decode().collect::<Result<Vec<Point>>>().unwrap(),
        [Point { x: 1, y: 9 }]
    );
    assert_eq!(
        DatumReader::resolving(&old, Point::schema()).decode::<Point>(&[0, 2], &mut Vec::new()).unwrap(),
        Point { x: 1, y: 9 }
    );
}
