use avrel_codec::json::Encoding::Avro;
use avrel_codec::json::ToJson;
use avrel_codec::{DatumReader, Result};
use avrel_schema::Plan;
use avrel_schema::plan::{Direction, Level};
use avrel_testkit::*;

use crate::{decode, encode, fails_with, parse};

/// Reads a datum through the plan, and checks that rewriting it gives the same.
fn resolve(writer: &Json, reader: &Json, text: &str) -> Result<String> {
    let (writer, reader) = (parse(writer.clone()), parse(reader.clone()));
    let (datum, datums, mut rewritten) =
        (encode(&writer, Avro, text).unwrap(), DatumReader::resolving(&writer, &reader), Vec::new());
    let direct = ToJson::new(&datums, Avro).decode(&datum);
    assert_eq!(
        datums.resolve(&datum, &mut rewritten).and_then(|()| decode(&reader, Avro, &rewritten)).ok().as_ref(),
        direct.as_ref().ok()
    );
    direct
}

fn problems(writer: &Json, reader: &Json) -> Vec<String> {
    let plan = Plan::new(&parse(writer.clone()), &parse(reader.clone()));
    plan.problems().iter().map(|problem| format!("{} {}", problem.kind.as_str(), problem.path)).collect()
}

#[test]
fn added_fields_take_their_defaults() {
    let fields = [
        with(field("b", "bytes"), "default", "\u{e9}\u{1}"),
        with(field("u", json!(["null", "string"])), "default", "n/a"),
        with(field("v", json!(["int", "null"])), "default", json!(null)),
    ];
    assert_eq!(
        resolve(&record("T", &[]), &record("T", &fields), "{}").unwrap(),
        r#"{"b":"é\u0001","u":{"string":"n/a"},"v":null}"#
    );
}

#[test]
fn fields_are_reordered_dropped_and_promoted() {
    let writer = record(
        "T",
        &[field("a", "int"), field("gone", map("string")), field("b", array("float")), field("c", "string")],
    );
    let reader = record("T", &[field("c", "bytes"), field("a", "double"), field("b", array("double"))]);
    assert_eq!(
        resolve(&array(writer), &array(reader), r#"[{"a":1,"gone":{"k":"v"},"b":[0.5],"c":"x"}]"#).unwrap(),
        r#"[{"c":"x","a":1.0,"b":[0.5]}]"#
    );
}

#[test]
fn symbols_match_by_name_then_the_enums_default() {
    let (writer, reader) = (
        enumeration("E", &["LOW", "MID", "TOP"]),
        with(enumeration("E", &["TOP", "OTHER", "LOW"]), "default", "OTHER"),
    );
    assert!(problems(&writer, &reader).is_empty());
    assert_eq!(
        resolve(&array(writer), &array(reader), r#"["LOW","MID","TOP"]"#).unwrap(),
        r#"["LOW","OTHER","TOP"]"#
    );
}

#[test]
fn a_fields_default_is_not_the_enums() {
    let writer = record("T", &[field("e", enumeration("E", &["A", "B"]))]);
    let reader = record("T", &[with(field("e", enumeration("E", &["A"])), "default", "A")]);
    assert_eq!(problems(&writer, &reader), ["MISSING_ENUM_SYMBOLS /fields/0/type/symbols"]);
    fails_with(resolve(&writer, &reader, r#"{"e":"B"}"#), "field e: the reader's `E` has no symbol B");
    assert!(resolve(&writer, &reader, r#"{"e":"A"}"#).is_ok());
}

#[test]
fn aliases_rename_in_one_direction() {
    let old = record("s.Old", &[field("qty", "int")]);
    let new = with(
        record("s.New", &[with(field("n", "long"), "aliases", json!(["qty"]))]),
        "aliases",
        json!(["Old"]),
    );
    assert_eq!(resolve(&old, &new, r#"{"qty":4}"#).unwrap(), r#"{"n":4}"#);
    assert_eq!(problems(&new, &old), ["NAME_MISMATCH /name", "READER_FIELD_MISSING_DEFAULT_VALUE /fields/0"]);
}

#[test]
fn a_renamed_fields_old_name_can_be_used_again() {
    let reader = record(
        "T",
        &[with(field("a", "string"), "default", "new"), with(field("b", "int"), "aliases", json!(["a"]))],
    );
    assert_eq!(
        resolve(&record("T", &[field("a", "int")]), &reader, r#"{"a":1}"#).unwrap(),
        r#"{"a":"new","b":1}"#
    );
}

#[test]
fn two_branches_may_be_read_as_one() {
    let (writer, reader) = (
        json!([record("A", &[]), record("B", &[])]),
        json!([with(record("B", &[]), "aliases", json!(["A"]))]),
    );
    assert_eq!(
        resolve(&array(writer), &array(reader), r#"[{"A":{}},{"B":{}}]"#).unwrap(),
        r#"[{"B":{}},{"B":{}}]"#
    );
}

#[test]
fn the_exact_branch_comes_before_the_first_that_matches() {
    assert_eq!(resolve(&json!("int"), &json!(["double", "int"]), "3").unwrap(), r#"{"int":3}"#);
    assert_eq!(
        resolve(&json!("int"), &json!(["string", "double", "long"]), "3").unwrap(),
        r#"{"double":3.0}"#
    );
    let events = Json::from_iter(["Created", "Deleted"].map(|name| record(name, &[field("id", "int")])));
    assert_eq!(resolve(&events, &events, r#"{"Deleted":{"id":1}}"#).unwrap(), r#"{"Deleted":{"id":1}}"#);
}

#[test]
fn a_changed_meaning_is_incompatible_and_does_not_decode() {
    let (millis, micros) = (logical("long", "timestamp-millis"), logical("long", "timestamp-micros"));
    for (writer, reader, text) in [
        (decimal(8, 2), decimal(8, 3), "\"a\""),
        (decimal(8, 2), decimal(7, 2), "\"a\""),
        (millis.clone(), micros.clone(), "1"),
    ] {
        assert_eq!(problems(&writer, &reader), ["LOGICAL_TYPE_MISMATCH /"]);
        fails_with(resolve(&writer, &reader, text), "does not keep its value");
    }
    assert_eq!(problems(&json!(["null", millis]), &json!(["null", micros])), ["LOGICAL_TYPE_MISMATCH /1"]);
    assert!(
        problems(&decimal(8, 2), &decimal(9, 2)).is_empty() && problems(&json!("long"), &millis).is_empty()
    );
}

#[test]
fn namespaces_do_not_count_but_names_do() {
    let named = |name| record(name, &[field("a", "int")]);
    assert_eq!(
        resolve(&named("v1.T"), &json!(["null", named("v2.T")]), r#"{"a":1}"#).unwrap(),
        r#"{"v2.T":{"a":1}}"#
    );
    assert!(problems(&named("v1.T"), &named("v2.T")).is_empty());
    assert_eq!(problems(&named("One"), &named("Two")), ["NAME_MISMATCH /name"]);
    fails_with(resolve(&named("One"), &named("Two"), r#"{"a":1}"#), "add \"One\" to the aliases of `Two`");
}

#[test]
fn a_nullable_field_still_needs_a_default() {
    let reader = record("T", &[field("n", json!(["null", "string"]))]);
    assert_eq!(problems(&record("T", &[]), &reader), ["READER_FIELD_MISSING_DEFAULT_VALUE /fields/0"]);
}

#[test]
fn an_incompatible_pair_reads_what_avoids_the_problem() {
    let (writer, reader) = (json!(["null", record("T", &[])]), record("T", &[]));
    assert_eq!(problems(&writer, &reader), ["TYPE_MISMATCH /"]);
    assert_eq!(resolve(&writer, &reader, r#"{"T":{}}"#).unwrap(), "{}");
    fails_with(resolve(&writer, &reader, "null"), "`null` cannot be read as `T`");
}

#[test]
fn numbers_are_never_narrowed() {
    for (writer, reader) in [(json!("long"), json!("int")), (json!("double"), json!("float"))] {
        assert_eq!(problems(&writer, &reader), ["TYPE_MISMATCH /"]);
        assert!(resolve(&writer, &reader, "1").is_err());
    }
}

#[test]
fn levels_choose_the_pairs_to_check() {
    // The last version reads the second one's data, but not the first one's, and neither of them reads its data.
    let version = |fields: &[Json]| parse(record("T", fields));
    let history =
        [version(&[field("a", "int")]), version(&[field("a", "int"), with(field("b", "int"), "default", 0)])];
    let new = version(&[field("b", "int")]);
    let violations = |level: Level| {
        level.check(&new, &history).iter().map(|it| (it.earlier, it.direction)).collect::<Vec<_>>()
    };
    let (backward, forward) = (Direction::Backward, Direction::Forward);
    let expected: [&[_]; 7] = [
        &[],
        &[(0, backward)],
        &[(1, forward)],
        &[(1, forward), (0, forward)],
        &[(1, forward)],
        &[(1, forward), (0, backward), (0, forward)],
        &[],
    ];
    assert_eq!(Level::ALL.map(violations), expected);
    assert!(Level::FullTransitive.check(&new, &[]).is_empty());
}

#[test]
fn a_projection_keeps_only_the_named_fields() {
    let line = record("Line", &[field("sku", "string"), field("n", "int")]);
    let schema = parse(record(
        "Order",
        &[field("id", "int"), field("lines", array(line)), field("first", json!(["null", "Line"]))],
    ));
    let datum =
        encode(&schema, Avro, r#"{"id":1,"lines":[{"sku":"a","n":2}],"first":{"Line":{"sku":"b","n":3}}}"#)
            .unwrap();
    let reader = DatumReader::resolving(&schema, &schema.project(&["first", "lines.n"]).unwrap());
    assert_eq!(
        ToJson::new(&reader, Avro).decode(&datum).unwrap(),
        r#"{"first":{"Line":{"sku":"b","n":3}},"lines":[{"n":2}]}"#
    );
    assert!(
        schema.project(&["lines.skew"]).unwrap_err().to_string().contains("there is no field `lines.skew`")
    );
}
