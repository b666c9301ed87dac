use avrel_schema::{Code, Schema};
use avrel_testkit::*;

use crate::{codes, parse};

fn with_default(ty: Json, default: Json) -> Json {
    record("T", &[with(field("f", ty), "default", default)])
}

fn encoded(schema: &Schema) -> Option<Vec<u8>> {
    schema.root().as_record()?.fields[0].encoded_default.as_deref().map(Vec::from)
}

#[test]
fn defaults_encode_as_their_values() {
    let inner = record("In", &[field("x", "int"), with(field("y", "string"), "default", "y")]);
    for (ty, default, hex) in [
        (json!("bytes"), json!("\u{e9}\u{1}"), "04 e901"),
        (json!(["null", "string"]), json!("n/a"), "02 06 6e2f61"),
        (json!(["int", "null"]), json!(null), "02"),
        (json!("float"), json!("-Infinity"), "000080ff"),
        (json!("double"), json!(1), "000000000000f03f"),
        (map(array("long")), json!({"k": [1, -1]}), "02 026b 04 0201 00 00"),
        (inner, json!({"x": 1}), "02 0279"),
    ] {
        assert_eq!(encoded(&parse(with_default(ty, default))), Some(bytes(hex)), "{hex}");
    }
}

#[test]
fn a_default_that_does_not_fit_is_an_error_in_sources_and_no_default_in_headers() {
    for (ty, default) in [
        (fixed("F", 2), json!("\u{20ac}x")),
        (fixed("F", 2), json!("abc")),
        (enumeration("E", &["ON"]), json!("IDLE")),
        (json!("double"), json!("1.5")),
        (json!("float"), json!(1e39)),
    ] {
        let schema = with_default(ty, default);
        assert_eq!(codes(&schema), [Code::InvalidDefault]);
        assert_eq!(encoded(&Schema::parse_lenient(&schema.to_string()).unwrap()), None);
    }
    assert_eq!(codes(with(enumeration("E", &["ON", "OFF"]), "default", "IDLE")), [Code::InvalidDefault]);
}

#[test]
fn a_default_may_hold_the_record_being_defined() {
    let schema = with_default(json!(["T", "null"]), json!({"f": null}));
    assert_eq!(encoded(&parse(schema)), Some(bytes("00 02")));
}

#[test]
fn endless_and_exponential_defaults_hit_the_limit() {
    assert_eq!(codes(with_default(json!("T"), json!({}))), [Code::Limit]);
    let doubled = (1..60).fold(record("R0", &[]), |inner, level| {
        let again = field("b", format!("R{}", level - 1));
        record(
            &format!("R{level}"),
            &[with(field("a", inner), "default", json!({})), with(again, "default", json!({}))],
        )
    });
    assert_eq!(codes(doubled), [Code::Limit]);
}

#[test]
fn a_misplaced_or_invalid_logical_type_leaves_the_plain_type() {
    let schema = parse(record("T", &[with(field("at", "long"), "logicalType", "timestamp-millis")]));
    assert_eq!(schema.graph()[schema.root().children().next().unwrap()].logical, None);
    assert_eq!(parse(decimal(2, 5)).root().logical, None);
    let sized = |precision| with(with(fixed("F", 4), "logicalType", "decimal"), "precision", precision);
    assert!(parse(sized(9)).root().logical.is_some());
    assert!(parse(sized(10)).root().logical.is_none());
}
