use std::cmp::Ordering::{self, Equal, Greater, Less};

use avrel_codec::binary::{Decoder, Encoder};
use avrel_codec::framing::*;
use avrel_codec::json::Encoding::{Avro, Plain};
use avrel_codec::{DatumReader, ErrorKind};
use avrel_schema::{Limits, Schema};
use avrel_testkit::*;

use crate::{both_ways, decode, encode, fails_with, parse};

#[test]
fn longs_of_every_length_match_the_plain_algorithm() {
    let edges = (0..63).flat_map(|bit| [(1 << bit) - 1, 1 << bit, -(1 << bit), -(1 << bit) - 1]);
    for number in edges.chain([i64::MIN, i64::MAX]) {
        let (mut expected, mut rest) = (Vec::new(), ((number << 1) ^ (number >> 63)) as u64);
        while rest > 0x7f {
            expected.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        expected.push(rest as u8);
        let mut out = Encoder::default();
        out.long(number);
        assert_eq!(out.into_bytes(), expected);
        for padding in [0, 16] {
            let padded = [expected.clone(), vec![0xff; padding]].concat();
            let mut input = Decoder::new(&padded, &Limits::DEFAULT);
            assert_eq!((input.long().unwrap(), input.position()), (number, expected.len()));
        }
    }
    both_ways(&parse("long"), "9007199254740993", "8280808080808020");
}

#[test]
fn text_is_checked_at_every_length_and_position() {
    let schema = parse(record("R", &[field("text", "string"), field("after", "bytes")]));
    for (len, bad) in (1..140).flat_map(|len| (0..len).map(move |bad| (len, bad))) {
        let datum = |byte| {
            let mut text = vec![b'a'; len];
            text[bad] = byte;
            let mut out = Encoder::default();
            out.bytes(&text);
            out.bytes(&[0xff; 70]);
            out.into_bytes()
        };
        assert!(DatumReader::new(&schema).validate(&datum(0x80)).is_err());
        assert!(decode(&schema, Plain, &datum(0x80)).is_err());
        let text = decode(&schema, Plain, &datum(b'"')).unwrap();
        assert_eq!(encode(&schema, Plain, &text).unwrap(), datum(b'"'));
    }
}

#[test]
fn blocks_may_have_negative_counts() {
    assert_eq!(decode(&parse(array("int")), Plain, &bytes("03 04 02 04 01 02 06 00")).unwrap(), "[1,2,3]");
    assert_eq!(decode(&parse(map("int")), Plain, &bytes("01 06 02 6b 0a 00")).unwrap(), r#"{"k":5}"#);
}

#[test]
fn malformed_primitives_are_errors_with_their_place() {
    let schema = parse(record("R", &[field("a", "int"), field("b", array(map("boolean")))]));
    fails_with(
        decode(&schema, Plain, &bytes("00 02 02 026b 07")),
        r#"byte 5, field b[0]["k"]: a boolean is 7"#,
    );
    fails_with(decode(&schema, Plain, &bytes("8080808010 00")), "too large for an int");
    fails_with(decode(&schema, Plain, &bytes("00 00 00")), "1 bytes are left");
    fails_with(decode(&parse("long"), Plain, &bytes("ffffffffffffffffff02")), "more than 64 bits");
}

#[test]
fn limits_hold_just_over_and_not_just_under() {
    let limits = Limits { max_depth: 3, max_empty_items: 5, max_block_bytes: 100 };
    let kind = |schema: Json, hex: &str| {
        DatumReader::new(&parse(schema)).with_limits(limits).validate(&bytes(hex)).err().map(|it| it.kind())
    };
    let chain = || record("Link", &[field("next", json!(["null", "Link"]))]);
    assert_eq!([kind(chain(), "020200"), kind(chain(), "02020200")], [None, Some(ErrorKind::Limit)]);
    assert_eq!(
        [kind(array("null"), "06 04 00"), kind(array("null"), "06 06 00")],
        [None, Some(ErrorKind::Limit)]
    );
}

#[test]
fn records_that_double_without_bytes_hit_the_limit() {
    let doubled = (1..60).fold(record("R0", &[]), |inner, level| {
        record(&format!("R{level}"), &[field("a", inner), field("b", format!("R{}", level - 1))])
    });
    assert_eq!(DatumReader::new(&parse(doubled)).validate(&[]).unwrap_err().kind(), ErrorKind::Limit);
}

fn compare(schema: &Schema, left: &str, right: &str) -> Ordering {
    let [left, right] = [left, right].map(|text| encode(schema, Avro, text).unwrap());
    DatumReader::new(schema).compare(&left, &right).unwrap()
}

#[test]
fn encoded_data_sorts_as_the_specification_says() {
    for (schema, smaller, larger) in [
        (json!("long"), "-2", "1"),
        (json!("double"), "\"Infinity\"", "\"NaN\""),
        (json!("string"), r#""ab""#, r#""b""#),
        (json!("bytes"), r#""\u007f""#, r#""\u0080""#),
        (array("int"), "[1]", "[1,0]"),
        (enumeration("E", &["z", "a"]), r#""z""#, r#""a""#),
        (json!(["string", "int"]), r#"{"string":"z"}"#, r#"{"int":0}"#),
    ] {
        let schema = parse(schema);
        let orders =
            [(smaller, larger), (larger, smaller), (larger, larger)].map(|(a, b)| compare(&schema, a, b));
        assert_eq!(orders, [Less, Greater, Equal], "{schema}");
    }
    let fields =
        [with(field("m", map("int")), "order", "ignore"), with(field("n", "int"), "order", "descending")];
    assert_eq!(compare(&parse(record("R", &fields)), r#"{"m":{"a":1},"n":2}"#, r#"{"m":{},"n":1}"#), Less);
    assert_eq!(
        DatumReader::new(&parse(array("int")))
            .compare(&bytes("04 02 04 00"), &bytes("02 02 01 02 04 00"))
            .unwrap(),
        Equal
    );
    fails_with(DatumReader::new(&parse(map("int"))).compare(&[0], &[0]), "maps have no sort order");
}

#[test]
fn confluent_bytes_have_no_length() {
    let (schema, mut message) = (parse("bytes"), Vec::new());
    SchemaId::Id(9).write(&mut message);
    message.extend(confluent_payload(&schema, &bytes("04 cafe")).unwrap());
    assert_eq!(message, bytes("00 00000009 cafe"));
    let (id, payload) = SchemaId::split(None, &message).unwrap();
    assert_eq!((id, confluent_datum(&schema, payload).to_vec()), (SchemaId::Id(9), bytes("04 cafe")));
}

#[test]
fn a_header_is_tried_before_the_prefix() {
    let (header, message) = ([[1].as_slice(), &[7; 16]].concat(), bytes("00 00000009 02"));
    assert_eq!(SchemaId::split(Some(&header), &message).unwrap(), (SchemaId::Guid([7; 16]), &message[..]));
    fails_with(SchemaId::split(None, b"{\"json\":1}"), "found [7b 22");
}

#[test]
fn a_single_object_starts_with_the_fingerprint() {
    let fingerprint = parse("int").fingerprint();
    assert_eq!(single_object_prefix(fingerprint).to_vec(), bytes("c301 8f5c393f1ad57572"));
    assert_eq!(split_single_object(&bytes("c301 8f5c393f1ad57572 06")).unwrap(), (fingerprint, &[6][..]));
}
