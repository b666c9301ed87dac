use std::collections::BTreeMap;
use std::fmt::Debug;

use avrel_codec::json::Encoding::Plain;
use avrel_codec::{DatumReader, DatumWriter, Result};
use avrel_schema::Schema;
use avrel_testkit::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{decode, encode, fails_with, parse};

fn serialize(schema: &Schema, value: &impl Serialize) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    DatumWriter::new(schema).serialize(value, &mut out).map(|()| out)
}

/// Checks that the value and this plain JSON stand for the same datum.
#[track_caller]
fn stands_for<T: Serialize + DeserializeOwned + Debug + PartialEq>(schema: Json, value: T, text: &str) {
    let schema = parse(schema);
    let datum = serialize(&schema, &value).unwrap();
    assert_eq!(decode(&schema, Plain, &datum).unwrap(), text);
    assert_eq!(DatumReader::new(&schema).deserialize::<T>(&datum).unwrap(), value);
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Line {
    n: u32,
    sku: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

fn line() -> Json {
    record("Line", &[field("sku", "string"), field("note", json!(["string", "null"])), field("n", "int")])
}

#[derive(Serialize, Deserialize, Debug, PartialEq, PartialOrd, Eq, Ord)]
enum Size {
    Small,
    Large,
}

#[test]
fn structs_match_by_name_in_any_order() {
    stands_for(line(), Line { n: 2, sku: "a".into(), note: None }, r#"{"sku":"a","note":null,"n":2}"#);
    stands_for(
        json!(["null", line()]),
        Some(Line { n: 2, sku: "a".into(), note: Some("b".into()) }),
        r#"{"sku":"a","note":"b","n":2}"#,
    );
    stands_for(line(), ("a".to_owned(), None::<String>, 2), r#"{"sku":"a","note":null,"n":2}"#);
}

#[test]
fn collections_and_bytes() {
    stands_for(
        map(array(enumeration("S", &["Large", "Small"]))),
        BTreeMap::from([(Size::Small, vec![Size::Small])]),
        r#"{"Small":["Small"]}"#,
    );
    stands_for(json!("bytes"), vec![0_u8, 200], r#""AMg=""#);
    stands_for(json!(["null", fixed("F", 2)]), Some([0_u8, 200]), r#""AMg=""#);
    stands_for(array("int"), [1, 2], "[1,2]");
    fails_with(DatumReader::new(&parse(array("int"))).deserialize::<[i32; 1]>(&[4, 2, 4, 0]), "more items");
}

#[test]
fn a_rust_enum_is_a_union_by_the_names_of_its_variants() {
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    enum Event {
        Null,
        Long(i64),
        Created { id: i32 },
        Deleted { id: i32 },
        Ping,
        Size(Size),
    }
    let [created, deleted] = ["a.Created", "a.Deleted"].map(|name| record(name, &[field("id", "int")]));
    let schema = array(json!([
        "null",
        "long",
        created,
        deleted,
        record("Ping", &[]),
        enumeration("Size", &["Small", "Large"])
    ]));
    let events = vec![
        Event::Null,
        Event::Long(1),
        Event::Deleted { id: 2 },
        Event::Created { id: 3 },
        Event::Ping,
        Event::Size(Size::Large),
    ];
    stands_for(
        schema.clone(),
        events,
        r#"[null,1,{"a.Deleted":{"id":2}},{"a.Created":{"id":3}},{},"Large"]"#,
    );
    fails_with(serialize(&parse(schema), &[json!({"id": 1})]), "found a map");
}

#[test]
fn logical_types_are_numbers_or_their_text() {
    let timestamp = || logical("long", "timestamp-millis");
    stands_for(timestamp(), 1_000_i64, r#""1970-01-01T00:00:01Z""#);
    stands_for(
        json!(["null", timestamp()]),
        Some("1970-01-01T00:00:01Z".to_owned()),
        r#""1970-01-01T00:00:01Z""#,
    );
    stands_for(decimal(9, 2), "12.50".to_owned(), "12.50");
    stands_for(decimal(9, 2), 12.5, "12.50");
    stands_for(decimal(30, 0), u128::from(u64::MAX), "18446744073709551615");
    fails_with(serialize(&parse("long"), &u64::MAX), "too large for a `long`");
}

#[test]
fn a_reader_schema_applies_and_strings_are_borrowed() {
    #[derive(Deserialize, Debug, PartialEq)]
    struct New<'a> {
        count: i64,
        sku: &'a str,
        source: &'a str,
    }
    let fields = [
        with(field("count", "long"), "aliases", json!(["n"])),
        with(field("source", "string"), "default", "web"),
        field("sku", "string"),
    ];
    let reader = DatumReader::resolving(&parse(line()), &parse(record("Line", &fields)));
    let datum = encode(&parse(line()), Plain, r#"{"sku":"a","note":"x","n":2}"#).unwrap();
    assert_eq!(reader.deserialize::<New>(&datum).unwrap(), New { count: 2, sku: "a", source: "web" });
}

#[test]
fn mistakes_name_the_field() {
    let datum = encode(&parse(array(line())), Plain, r#"[{"sku":"a","n":-1}]"#).unwrap();
    assert_eq!(
        DatumReader::new(&parse(array(line()))).deserialize::<Vec<Line>>(&datum).unwrap_err().path(),
        "[0].n"
    );
    fails_with(serialize(&parse(line()), &json!({"sku": "a", "n": 1, "extra": 1})), "has no field `extra`");
    fails_with(serialize(&parse(line()), &json!({"sku": "a"})), "field n: the field is missing");
}

#[test]
fn a_hand_written_visitor_that_takes_only_maps_works() {
    struct Total(i64);
    impl<'de> serde::de::Visitor<'de> for Total {
        type Value = Total;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("a map")
        }

        fn visit_map<A: serde::de::MapAccess<'de>>(self, mut map: A) -> std::result::Result<Total, A::Error> {
            Ok(Total(map.next_entry::<&str, i64>()?.map_or(0, |(_, n)| n)))
        }
    }
    impl<'de> Deserialize<'de> for Total {
        fn deserialize<D: serde::Deserializer<'de>>(input: D) -> std::result::Result<Total, D::Error> {
            input.deserialize_struct("Total", &["n"], Total(0))
        }
    }
    let reader = DatumReader::new(&parse(record("Total", &[field("n", "long")])));
    assert_eq!(reader.deserialize::<Total>(&[6]).unwrap().0, 3);
}
