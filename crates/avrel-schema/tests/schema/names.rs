use avrel_schema::{Code, Schema};
use avrel_testkit::*;

use crate::{codes, crc, parse};

fn lenient(schema: &Json) -> Schema {
    Schema::parse_lenient(&schema.to_string()).unwrap()
}

#[test]
fn a_repeated_definition_is_tolerated_only_in_stored_schemas_and_never_printed() {
    let twice = |second| record("a.P", &[field("x", fixed("G", 1)), field("y", second)]);
    assert_eq!(codes(twice(fixed("G", 1))), [Code::DuplicateType]);
    let once = parse(twice(json!("G")));
    assert_eq!(lenient(&twice(fixed("G", 1))), once);
    assert_eq!(lenient(&twice(with(fixed("G", 1), "doc", "Again."))), once);
    assert!(Schema::parse_lenient(&twice(fixed("G", 2)).to_string()).is_err());
}

#[test]
fn the_null_namespace_survives_inside_another() {
    let middle = with(record("Mid", &[field("e", enumeration("In", &["X"]))]), "namespace", "");
    let schema = parse(record("a.Out", &[field("m", middle)]));
    assert!(["a.Out", "Mid", "In"].iter().all(|name| schema.find(name).is_some()));
    assert!(schema.to_string().contains(r#""name":"Mid","namespace":"""#));
    assert_eq!(crc(&schema), "5ba704a1793b4e16");
    assert!(parse(schema.canonical_form()).find("a.Mid").is_some());
}

#[test]
fn a_short_name_falls_back_to_the_null_namespace() {
    let schema =
        parse(record("a.Out", &[field("p", with(fixed("Id", 2), "namespace", "")), field("q", "Id")]));
    assert_eq!(crc(&schema), "607e65920bdb9070");
}

#[test]
fn a_shadowed_name_in_the_null_namespace_keeps_its_meaning_when_printed() {
    let fields =
        [field("p", with(fixed("Id", 2), "namespace", "")), field("q", fixed("Id", 3)), field("r", ".Id")];
    let schema = parse(record("a.Out", &fields));
    assert_eq!(parse(&schema), schema);
}

#[test]
fn bad_names_are_refused_in_sources_but_readable_in_headers() {
    let in_record = |name| record("T", &[field(name, "int")]);
    for schema in [with(fixed("Id", 2), "namespace", ".x"), in_record("x-trace"), in_record("2fa")] {
        assert_eq!(codes(&schema), [Code::InvalidName]);
        lenient(&schema);
    }
    assert!(parse(in_record("größe")).root().as_record().unwrap().field("größe").is_some());
}

#[test]
fn a_record_needs_a_name() {
    assert_eq!(codes(r#"{"type":"record","fields":[]}"#), [Code::MissingKey]);
}

#[test]
fn a_type_cannot_be_used_before_its_definition() {
    let schema = record("T", &[field("a", "F"), field("b", fixed("F", 1))]);
    assert_eq!(codes(&schema), [Code::UsedBeforeDefined]);
    assert_eq!(
        lenient(&schema).to_string(),
        parse(record("T", &[field("a", fixed("F", 1)), field("b", "F")])).to_string()
    );
}

#[test]
fn union_branches_differ_by_full_name_or_underlying_type() {
    assert_eq!(codes(json!([fixed("a.K", 1), "a.K"])), [Code::InvalidUnion]);
    assert_eq!(
        parse(json!([fixed("a.K", 1), fixed("b.K", 1), record("a.String", &[])])).root().children().count(),
        3
    );
    assert_eq!(codes(json!(["int", logical("int", "date")])), [Code::InvalidUnion]);
    let timestamps = json!([logical("long", "timestamp-millis"), logical("long", "timestamp-micros")]);
    assert_eq!(codes(timestamps), [Code::InvalidUnion]);
}

#[test]
fn every_unknown_type_is_reported() {
    assert_eq!(codes(record("T", &[field("a", "strng"), field("b", "lng")])), [Code::UnknownType; 2]);
}
