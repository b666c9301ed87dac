use avrel_codec::json::Encoding::{Avro, Plain};
use avrel_codec::json::FromJson;
use avrel_testkit::*;

use crate::{both_ways, decode, encode, fails_with, parse};

#[test]
fn a_number_takes_the_branch_that_loses_nothing() {
    let reals = parse(json!(["float", "double"]));
    both_ways(&reals, "0.1", "02 9a9999999999b93f");
    both_ways(&reals, r#"{"float":0.5}"#, "00 0000003f");
    assert_eq!(encode(&parse(json!(["null", "double"])), Plain, "7").unwrap(), bytes("02 0000000000001c40"));
    let mixed = parse(json!(["double", "long", "string"]));
    both_ways(&mixed, "1", "02 02");
    both_ways(&mixed, "1.0", "00 000000000000f03f");
    both_ways(&mixed, r#""NaN""#, "04 06 4e614e");
    both_ways(&mixed, r#"{"double":"NaN"}"#, "00 000000000000f87f");
}

#[test]
fn records_are_wrapped_only_when_their_keys_are_the_same() {
    let [open, shut] = ["Open", "Shut"].map(|name| record(name, &[field("id", "int")]));
    let noted = record("Noted", &[field("id", "int"), field("note", json!(["null", "string"]))]);
    let schema = parse(json!([open, shut, noted]));
    both_ways(&schema, r#"{"Shut":{"id":1}}"#, "02 02");
    both_ways(&schema, r#"{"id":1,"note":null}"#, "04 02 00");
    fails_with(encode(&schema, Plain, r#"{"id":1}"#), "ambiguous: it fits `Open` and `Shut`");
}

#[test]
fn records_with_the_same_keys_are_told_apart_by_their_values() {
    let [made, gone] = ["Made", "Gone"]
        .map(|name| record(name, &[field("kind", enumeration(&format!("{name}Kind"), &[name]))]));
    assert_eq!(encode(&parse(json!([made, gone])), Plain, r#"{"kind":"Gone"}"#).unwrap(), bytes("02 00"));
}

#[test]
fn a_map_is_wrapped_only_when_it_looks_like_a_wrapper() {
    let schema = parse(json!(["int", "long", map("int")]));
    both_ways(&schema, r#"{"int":1}"#, "00 02");
    both_ways(&schema, r#"{"map":{"int":1}}"#, "04 02 06696e74 02 00");
    both_ways(&schema, r#"{"long":1}"#, "04 02 086c6f6e67 02 00");
}

#[test]
fn a_wrapper_that_is_not_needed_is_accepted() {
    assert_eq!(
        encode(&parse(json!(["null", "string"])), Plain, r#"{"string":"x"}"#).unwrap(),
        bytes("02 0278")
    );
    let schema = parse(json!(["null", record("a.R", &[with(field("n", "int"), "default", 0)])]));
    for text in [r#"{"a.R":{"n":1}}"#, r#"{"R":{"n":1}}"#] {
        assert_eq!(FromJson::new(&schema, Plain).drop_unknown(true).encode(text).unwrap(), bytes("02 02"));
    }
}

#[test]
fn avro_json_labels_branches_by_full_name_or_underlying_type() {
    for (branch, text, hex) in [
        (enumeration("m.Mode", &["ECO"]), r#"{"m.Mode":"ECO"}"#, "02 00"),
        (logical("int", "date"), r#"{"int":3}"#, "02 06"),
    ] {
        let schema = parse(json!(["null", branch]));
        assert_eq!(encode(&schema, Avro, text).unwrap(), bytes(hex));
        assert_eq!(decode(&schema, Avro, &bytes(hex)).unwrap(), text);
    }
}

#[test]
fn numbers_that_are_not_finite_are_strings() {
    let (schema, text) = (parse(array("double")), r#"["NaN","Infinity","-Infinity"]"#);
    for encoding in [Plain, Avro] {
        assert_eq!(decode(&schema, encoding, &encode(&schema, encoding, text).unwrap()).unwrap(), text);
    }
    fails_with(encode(&parse("float"), Plain, "1e39"), "too large for a `float`");
}

/// A number with text after it is read another way.
fn padded(text: &str) -> String {
    format!("{text:60}")
}

#[test]
fn integers_of_every_length_come_back() {
    let (schema, mut rng) = (parse("long"), fastrand::Rng::with_seed(1));
    let powers = (0..19).flat_map(|power| [10_i64.pow(power) - 1, 10_i64.pow(power)]);
    for number in powers.chain((0..20_000).map(|_| rng.i64(..) >> rng.u32(..64))) {
        let text = number.to_string();
        assert_eq!(decode(&schema, Plain, &encode(&schema, Plain, &padded(&text)).unwrap()).unwrap(), text);
    }
}

#[test]
fn a_run_of_numbers_is_read_as_each_would_be_by_itself() {
    const ODD: [&str; 14] =
        ["01", "-", "1.", ".5", "1e3", "1E-2", "1.2.3", "--1", "- 1", "", "-0", "NaN", "1 2", "1-2"];
    let (mut rng, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for ty in ["long", "int", "double", "float"].repeat(1_000) {
        let mut number = |_| {
            let (whole, fraction) = (
                rng.i64(..) >> rng.u32(if ty == "int" { 32 } else { 0 }..64),
                rng.u64(..) >> rng.u32(20..64),
            );
            match rng.usize(..80) {
                0 => ODD[rng.usize(..ODD.len())].to_owned(),
                ..40 if matches!(ty, "double" | "float") => format!("{whole}.{fraction:00$}", rng.usize(..6)),
                _ => whole.to_string(),
            }
        };
        let numbers: Vec<String> = (0..40).map(&mut number).collect();
        // A line break before each comma keeps them from being read as a run.
        let [run, apart] = [[",", ", "][rng.usize(..2)], "\n,"].map(|gap| format!("[{}]", numbers.join(gap)));
        let [found, expected] =
            [&run, &apart].map(|text| encode(&parse(array(ty)), Plain, &padded(text)).ok());
        assert_eq!(found, expected, "{run}");
        accepted += usize::from(found.is_some());
    }
    assert!((2_000..3_900).contains(&accepted));
}

#[test]
fn numbers_parse_as_the_standard_library_does() {
    let (double, float, mut rng) = (parse("double"), parse("float"), fastrand::Rng::with_seed(1));
    let [double, float] = [double, float].map(|schema| FromJson::new(&schema, Plain));
    for _ in 0..20_000 {
        let (whole, fraction) = (rng.i64(..) >> rng.u32(..64), rng.u64(..) >> rng.u32(..64));
        let text =
            format!("{whole}.{fraction:00$}{1}", rng.usize(..6), ["", "", "e-7", "E+2"][rng.usize(..4)]);
        assert_eq!(
            double.encode(&padded(&text)).unwrap(),
            text.parse::<f64>().unwrap().to_le_bytes(),
            "{text}"
        );
        assert_eq!(float.encode(&text).unwrap(), text.parse::<f32>().unwrap().to_le_bytes(), "{text}");
    }
}

#[test]
fn integers_must_be_whole_and_in_range() {
    let (int, long) = (parse("int"), parse("long"));
    both_ways(&long, "-9223372036854775808", "ffffffffffffffffff01");
    assert_eq!(encode(&int, Plain, "5.0").unwrap(), [10]);
    for (schema, text) in [
        (&int, "2147483648"),
        (&int, "1.5"),
        (&long, "9223372036854775808"),
        (&long, "18446744073709551617"),
        (&long, "1e999999999"),
    ] {
        fails_with(encode(schema, Plain, text), "not a whole number in the range");
    }
    for text in ["01", "1.", "-", "+1", "1e", "\"1\""] {
        assert!(
            encode(&long, Plain, text).is_err() && encode(&long, Plain, &padded(text)).is_err(),
            "{text}"
        );
    }
}

#[test]
fn bytes_are_code_points_in_avro_json_and_base64_in_plain() {
    let schema = parse("bytes");
    assert_eq!(encode(&schema, Avro, r#""\u0000\u00c8""#).unwrap(), bytes("04 00c8"));
    fails_with(encode(&schema, Avro, r#""\u20ac""#), "not a byte");
    both_ways(&schema, r#""AMg=""#, "04 00c8");
    fails_with(encode(&parse(fixed("F", 3)), Plain, r#""AMg=""#), "expected 3 bytes, found 2");
}

#[test]
fn a_record_with_no_fields_has_no_bytes() {
    both_ways(&parse(record("Ping", &[])), "{}", "");
}

#[test]
fn only_plain_json_may_leave_out_fields_and_wrappers() {
    let schema = parse(record(
        "T",
        &[field("id", "int"), with(field("n", json!(["null", "string"])), "default", json!(null))],
    ));
    for (text, hex) in [(r#"{"id":1}"#, "02 00"), (r#"{"id":1,"n":"x"}"#, "02 02 0278")] {
        assert_eq!(encode(&schema, Avro, text).unwrap_err().path(), "n");
        assert_eq!(encode(&schema, Plain, text).unwrap(), bytes(hex));
    }
}

#[test]
fn members_may_come_in_any_order_but_once_and_known() {
    let inner = record("In", &[field("x", "int"), field("y", "int")]);
    let schema = parse(record(
        "R",
        &[field("a", "int"), field("b", inner), with(field("c", "string"), "default", "d")],
    ));
    assert_eq!(
        encode(&schema, Plain, " { \"b\" : {\"y\":3, \"x\":2},\n\"\\u0061\": 1 } ").unwrap(),
        bytes("02 04 06 0264")
    );
    fails_with(encode(&schema, Plain, r#"{"a":1,"a":2}"#), "field a: the field is given twice");
    let extra = "{\"a\":1,\n\"b\":{\"x\":2,\"y\":3,\"z\":[{}]}}";
    fails_with(encode(&schema, Plain, extra), "line 2, column 18, field b: `In` has no field `z`");
    assert_eq!(
        FromJson::new(&schema, Plain).drop_unknown(true).encode(extra).unwrap(),
        bytes("02 04 06 0264")
    );
}

#[test]
fn long_arrays_and_escaped_strings_get_their_lengths() {
    let schema = parse(array("string"));
    let text = json!(vec!["é\n😀\"".repeat(40); 200]).to_string();
    assert_eq!(decode(&schema, Plain, &encode(&schema, Plain, &text).unwrap()).unwrap(), text);
    assert_eq!(encode(&parse("string"), Plain, r#""\ud83d\ude00""#).unwrap(), bytes("08 f09f9880"));
    fails_with(encode(&parse("string"), Plain, r#""\ud83d""#), "half of a character");
}

#[test]
fn deep_json_hits_the_limit_even_where_it_is_dropped() {
    let schema = parse(record("Link", &[field("next", json!(["null", "Link"]))]));
    fails_with(encode(&schema, Plain, &r#"{"next":"#.repeat(100_000)), "max-depth");
    fails_with(
        FromJson::new(&schema, Plain).drop_unknown(true).encode(&format!(r#"{{"x":{}"#, "[".repeat(100_000))),
        "max-depth",
    );
}

#[test]
fn an_integer_is_not_rounded_to_choose_a_branch() {
    for (schema, text) in [
        (json!(["int", "float"]), "3000000001"),
        (json!(["long", "double"]), "9223372036854775809"),
        (json!(["long", "double"]), "-100000000000000000001"),
        (json!(["null", "float", "double"]), "9007199254740993"),
    ] {
        fails_with(encode(&parse(schema), Plain, text), &format!("holds {text} exactly"));
    }
    for (schema, text, read) in [
        (json!(["int", "float"]), "3000000000", "3000000000.0"),
        (json!(["long", "double"]), "-100000000000000000000", "-1e20"),
        (json!(["int", "float"]), r#"{"float":3000000001}"#, "3000000000.0"),
        (json!(["null", "string", "double"]), "9007199254740993", "9007199254740992.0"),
    ] {
        let schema = parse(schema);
        assert_eq!(encode(&schema, Plain, text).unwrap(), encode(&schema, Plain, read).unwrap(), "{text}");
    }
}

#[test]
fn an_integer_that_fits_two_times_is_ambiguous() {
    let schema = parse(json!([logical("int", "date"), logical("long", "timestamp-millis")]));
    fails_with(encode(&schema, Plain, "5"), "ambiguous");
    assert_eq!(encode(&schema, Plain, "4294967296").unwrap(), bytes("02 8080808020"));
}

#[test]
fn a_bare_symbol_finds_its_enum_and_a_misspelt_one_gets_advice() {
    let schema = parse(json!([enumeration("A", &["RED"]), enumeration("B", &["GREEN", "BLUE"])]));
    both_ways(&schema, r#""BLUE""#, "02 02");
    fails_with(encode(&schema, Plain, r#""BLUF""#), "expected `[A, B]`");
    fails_with(encode(&schema, Plain, r#"{"B":"BLUF"}"#), "did you mean BLUE?");
}

#[test]
fn tagged_unions_nest_deeply_wherever_the_tag_stands() {
    let [a, b, c] = ["A", "B", "C"].map(|name| {
        record(name, &[field("op", enumeration(&format!("K{name}"), &[name])), field("args", array("Expr"))])
    });
    let schema = parse(record("Expr", &[field("e", json!(["int", a, b, c]))]));
    let expected = bytes(&format!("{} 0002 {}", "060002".repeat(40), "00".repeat(40)));
    for (open, close) in [(r#"{"e":{"op":"C","args":["#, "]}}"), (r#"{"e":{"args":["#, r#"],"op":"C"}}"#)] {
        let nest = |leaf: &str| format!("{}{leaf}{}", open.repeat(40), close.repeat(40));
        assert_eq!(encode(&schema, Plain, &nest(r#"{"e":1}"#)).unwrap(), expected);
        assert!(encode(&schema, Plain, &nest(r#"{"e":true}"#)).is_err());
    }
}

#[test]
fn keys_alone_choose_between_a_record_a_map_and_a_wrapper() {
    let schema = parse(json!(["null", record("A", &[field("x", "int")]), map("string")]));
    fails_with(encode(&schema, Plain, r#"{"x":"s"}"#), "field x: expected `int`");
    both_ways(&schema, r#"{"map":{"x":"s"}}"#, "04 02 0278 0273 00");
    both_ways(&parse(json!(["null", map("int")])), r#"{"map":1}"#, "02 02 066d6170 02 00");
}
