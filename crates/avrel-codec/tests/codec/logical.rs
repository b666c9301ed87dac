use avrel_codec::json::Encoding::Plain;
use avrel_testkit::*;

use crate::{both_ways, decode, encode, fails_with, parse};

#[test]
fn decimals_are_twos_complement() {
    let schema = parse(decimal(5, 2));
    for (text, hex) in [("-1.28", "02 80"), ("1.28", "04 0080"), ("0.00", "02 00"), ("-0.01", "02 ff")] {
        both_ways(&schema, text, hex);
    }
    assert_eq!(decode(&schema, Plain, &[0]).unwrap(), "0.00");
    let fixed = with(with(with(fixed("D", 4), "logicalType", "decimal"), "precision", 9), "scale", 2);
    both_ways(&parse(fixed), "-1.50", "ffffff6a");
    both_ways(&parse(decimal(19, 0)), "9223372036854775808", "12 008000000000000000");
}

#[test]
fn a_decimal_is_rescaled_but_never_rounded() {
    let schema = parse(decimal(5, 2));
    for text in ["12.5", "\"12.50\"", "12.5000", "1.25e1", "1250E-2"] {
        assert_eq!(encode(&schema, Plain, text).unwrap(), bytes("04 04e2"), "{text}");
    }
    fails_with(encode(&schema, Plain, "1.234"), "too many digits after the point");
    for text in ["1000.00", "1e2000000000"] {
        fails_with(encode(&schema, Plain, text), "too many digits");
    }
    for text in ["\"1,5\"", "\"\"", "\"1_0\"", "\"-\"", "\".\""] {
        fails_with(encode(&schema, Plain, text), "not a decimal");
    }
}

#[test]
fn a_big_decimal_keeps_its_scale() {
    let schema = parse(logical("bytes", "big-decimal"));
    both_ways(&schema, "1.50", "08 040096 04");
    both_ways(&schema, "15e3", "06 020f 05");
    both_ways(&schema, "1e-2000000000", "0e 0201 80d0acf30e");
}

#[test]
fn times_before_the_epoch_count_down() {
    let micros = parse(logical("long", "timestamp-micros"));
    assert_eq!(
        decode(&micros, Plain, &encode(&micros, Plain, "-250000").unwrap()).unwrap(),
        r#""1969-12-31T23:59:59.750Z""#
    );
    let nanos =
        encode(&parse(logical("long", "timestamp-nanos")), Plain, r#""1969-12-31T23:59:59.75Z""#).unwrap();
    assert_eq!(decode(&parse("long"), Plain, &nanos).unwrap(), "-250000000");
}

#[test]
fn dates_and_times_are_rfc_3339() {
    for (base, name, number, text) in [
        ("int", "date", 19_782_i64, "\"2024-02-29\""),
        ("int", "date", -719_528, "\"0000-01-01\""),
        ("int", "date", 3_000_000, "3000000"),
        ("int", "time-millis", 86_399_999, "\"23:59:59.999\""),
        ("int", "time-millis", -1, "-1"),
        ("long", "time-micros", 1, "\"00:00:00.000001\""),
        ("long", "timestamp-millis", 253_402_300_799_000, "\"9999-12-31T23:59:59Z\""),
        ("long", "timestamp-millis", i64::MAX, "9223372036854775807"),
        ("long", "timestamp-nanos", i64::MIN, "\"1677-09-21T00:12:43.145224192Z\""),
        ("long", "local-timestamp-micros", 1_000_001, "\"1970-01-01T00:00:01.000001\""),
    ] {
        let (schema, stored) =
            (parse(logical(base, name)), encode(&parse("long"), Plain, &number.to_string()).unwrap());
        assert_eq!(decode(&schema, Plain, &stored).unwrap(), text);
        assert_eq!(encode(&schema, Plain, text).unwrap(), stored);
    }
}

#[test]
fn other_spellings_of_an_instant_are_read_and_lossy_ones_refused() {
    let schema = parse(logical("long", "timestamp-millis"));
    for text in [
        "1970-01-01T01:00:00+01:00",
        "1969-12-31 19:00:00-05",
        "1970-01-01t00:00:00.000000z",
        "1970-01-01T05:30+0530",
    ] {
        assert_eq!(encode(&schema, Plain, &format!("{text:?}")).unwrap(), [0], "{text}");
    }
    for text in [
        "1970-01-01T00:00:00",
        "1970-01-01T00:00:00.0001Z",
        "1970-02-30T00:00:00Z",
        "2016-12-31T23:59:60Z",
        "01/02/1970",
    ] {
        fails_with(encode(&schema, Plain, &format!("{text:?}")), "is not a timestamp-millis");
    }
    fails_with(
        encode(&parse(logical("long", "local-timestamp-millis")), Plain, r#""1970-01-01T00:00:00Z""#),
        "no offset",
    );
    fails_with(encode(&parse(logical("int", "date")), Plain, r#""1970-01-01T12:00:00Z""#), "not a date");
}

#[test]
fn a_fixed_uuid_is_its_bytes_in_order() {
    let schema = parse(with(fixed("U", 16), "logicalType", "uuid"));
    both_ways(&schema, r#""00112233-4455-4677-8899-aabbccddeeff""#, "00112233445546778899aabbccddeeff");
    fails_with(
        encode(&parse(logical("string", "uuid")), Plain, r#""00112233-4455-4677-8899-aabbccddeefg""#),
        "not a UUID",
    );
}

#[test]
fn a_duration_is_iso_8601() {
    let schema = parse(with(fixed("D", 12), "logicalType", "duration"));
    both_ways(&schema, r#""P14M7DT61.500S""#, "0e000000 07000000 3cf00000");
    assert_eq!(encode(&schema, Plain, r#""P1Y2M1WT1M1.5S""#).unwrap(), bytes("0e000000 07000000 3cf00000"));
    fails_with(encode(&schema, Plain, r#""PT0.0001S""#), "not a duration");
}

#[test]
fn an_invalid_logical_type_is_its_plain_type() {
    both_ways(&parse(decimal(2, 5)), r#""AQ==""#, "02 01");
}

#[test]
fn the_longest_big_decimal_that_is_written_is_printed() {
    let schema = parse(json!({"type": "bytes", "logicalType": "big-decimal"}));
    let longest = "9".repeat(10_000);
    assert!(decode(&schema, Plain, &encode(&schema, Plain, &longest).unwrap()).unwrap() == longest);
    fails_with(encode(&schema, Plain, &format!("{longest}9")), "the limit of 10000 digits");
}
