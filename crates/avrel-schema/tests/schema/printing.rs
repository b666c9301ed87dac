use avrel_testkit::*;

use crate::{crc, parse};

#[test]
fn the_canonical_form_drops_logical_types() {
    let date = parse(logical("int", "date"));
    assert_eq!((date.canonical_form().as_str(), crc(&date).as_str()), ("\"int\"", "8f5c393f1ad57572"));
    assert_eq!(parse(decimal(9, 2)).canonical_form(), "\"bytes\"");
}

#[test]
fn the_canonical_form_has_full_names_and_no_docs() {
    let pair = record("Pair", &[field("a", fixed("H", 4)), field("b", "H")]);
    let schema = parse(with(with(pair, "namespace", "k"), "doc", "Two hashes."));
    let expected = r#"{"name":"k.Pair","type":"record","fields":[{"name":"a","type":{"name":"k.H","type":"fixed","size":4}},{"name":"b","type":"k.H"}]}"#;
    assert_eq!(schema.canonical_form(), expected);
    assert_eq!(crc(&schema), "f4f31e1cfcf71819");
}

#[test]
fn a_default_changes_the_schema_but_not_its_fingerprint() {
    let (plain, defaulted) = (
        parse(record("T", &[field("a", "int")])),
        parse(record("T", &[with(field("a", "int"), "default", 0)])),
    );
    assert_eq!([crc(&plain), crc(&defaulted)], ["2f0a38c9f0c10da3"; 2]);
    assert_ne!(plain, defaulted);
}

#[test]
fn digests_are_of_the_canonical_form() {
    let schema = parse(r#"{"type": "int"}"#);
    assert_eq!(schema.fingerprint_md5().to_vec(), bytes("ef524ea1b91e73173d938ade36c1db32"));
    assert_eq!(
        schema.fingerprint_sha256().to_vec(),
        bytes("3f2b87a9fe7cc9b13835598c3981cd45e3e355309e5090aa0933d7becb6fba45")
    );
}

#[test]
fn attributes_survive_in_order() {
    for text in [
        r#"{"type":"string","logicalType":"user-id"}"#,
        r#"{"type":"string","avro.java.string":"String","z":1,"a":[null,{"b":1.5}]}"#,
        r#"{"type":"long","connect.name":"Timestamp","logicalType":"timestamp-millis"}"#,
    ] {
        assert_eq!(parse(text).to_string(), text);
    }
}

#[test]
fn members_print_in_javas_order() {
    let source = r#"{"aliases":["a.Old","b.Old"],"x":1,"doc":"d","fields":[
        {"y":2,"aliases":["g"],"order":"ignore","default":"A","doc":"e","name":"f",
         "type":{"default":"A","symbols":["A"],"name":"a.E","type":"enum"}}],"name":"a.R","type":"record"}"#;
    let expected = concat!(
        r#"{"type":"record","name":"R","namespace":"a","doc":"d","fields":[{"name":"f","type":"#,
        r#"{"type":"enum","name":"E","symbols":["A"],"default":"A"},"doc":"e","default":"A","order":"ignore","#,
        r#""aliases":["g"],"y":2}],"x":1,"aliases":["Old","b.Old"]}"#,
    );
    assert_eq!(parse(source).to_string(), expected);
}

#[test]
fn numbers_and_strings_print_as_in_java() {
    let schema =
        parse(r#"{"type":"int","x":[1.0,1e7,1e-4,0.001,123456789012345678901234567890,"\u001f/\u00e9"]}"#);
    let expected = r#"{"type":"int","x":[1.0,1.0E7,1.0E-4,0.001,123456789012345678901234567890,"\u001F/é"]}"#;
    assert_eq!(schema.to_string(), expected);
}

#[test]
fn only_the_java_form_drops_the_doc_of_an_array() {
    let schema = parse(with(array("int"), "doc", "Counts."));
    assert!(!schema.to_string().contains("Counts."));
    assert!(schema.to_json_pretty().contains("Counts."));
}

#[test]
fn printing_then_parsing_gives_the_same_schema() {
    for seed in 0..500 {
        let schema = parse(random_schema(seed, Flavour::Awkward));
        assert_eq!(parse(&schema), schema, "seed {seed}");
        assert_eq!(parse(schema.to_json_pretty()).to_string(), schema.to_string(), "seed {seed}");
    }
}
