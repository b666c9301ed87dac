use avrel_codec::DatumReader;
use avrel_codec::json::{Encoding, FromJson, ToJson};
use avrel_schema::Schema;
use avrel_tables::Detect;

use crate::{infer, infer_with};

fn fields(schema: &Schema) -> String {
    let described = schema
        .root()
        .fields()
        .iter()
        .map(|field| format!("{}: {}", field.name, schema.graph().describe(field.ty)));
    described.collect::<Vec<_>>().join("; ")
}

fn round_trip(schema: &Schema, line: &str) -> String {
    let datum = FromJson::new(schema, Encoding::Plain).encode(line).unwrap();
    ToJson::new(&DatumReader::new(schema), Encoding::Plain).decode(&datum).unwrap()
}

#[track_caller]
fn check(line: &str, expected: &str) -> Schema {
    let schema = infer(line);
    assert_eq!((fields(&schema).as_str(), round_trip(&schema, line).as_str()), (expected, line));
    schema
}

#[test]
fn mixed_items_make_a_union() {
    check(r#"{"v":[1,"a",{"k":2}]}"#, "v: array<[long, string, V]>");
}

#[test]
fn numbers_that_no_primitive_holds_are_decimals() {
    let line = r#"{"n":9223372036854775808}"#;
    let datum = FromJson::new(&check(line, "n: decimal(38,0)"), Encoding::Plain).encode(line).unwrap();
    assert_eq!(datum, avrel_testkit::bytes("12008000000000000000"));
    for (numbers, expected) in [
        ("0.30000000000000004, 1e300, 7, NaN", "double"),
        ("0.10000000000000001", "decimal(38,17)"),
        ("9007199254740993, 0.5", "decimal(38,1)"),
        ("1e400", "big-decimal"),
        ("9223372036854775807", "long"),
    ] {
        assert_eq!(fields(&infer(&format!(r#"{{"n":[{numbers}]}}"#))), format!("n: array<{expected}>"));
    }
}

#[test]
fn keys_that_are_not_names_are_restored() {
    check(r#"{"a-b":1,"a_b":2,"9z":3,"":4}"#, "a_b_2: long; a_b: long; _9z: long; _: long");
}

#[test]
fn unknown_types_are_kept_until_a_value_comes() {
    let line = r#"{"t":[],"z":null}"#;
    assert!(check(line, "t: array<null>; z: null").root().fields()[1].default.is_some());
    assert_eq!(infer_with(line, |_| {}).unknown_types(), ["t[]", "z"]);
    let late = format!("{}{}", format!("{line}\n").repeat(150_000), r#"{"t":[1],"z":true}"#);
    assert_eq!(fields(&infer(&late)), "t: array<long>; z: [null, boolean]");
    assert_eq!(
        fields(&infer_with(&late, |it| it.sample = Some(5)).schema(None).unwrap()),
        "t: array<null>; z: null"
    );
}

#[test]
fn records_of_one_key_get_different_names() {
    let line = r#"{"a":{"m":{"x":1}},"b":{"m":{"y":"s"}}}"#;
    check(line, "a: A; b: B");
    assert_eq!(["A", "B"].map(|name| fields(&infer(line).find(name).unwrap())), ["m: M", "m: BM"]);
}

#[test]
fn objects_become_maps_on_request_or_past_a_thousand_keys() {
    let lines =
        |keys: usize| (0..keys).map(|key| format!("{{\"o\":{{\"{key}\":{key}}}}}\n")).collect::<String>();
    assert_eq!([fields(&infer(&lines(1_000))), fields(&infer(&lines(1_001)))], ["o: O", "o: map<long>"]);
    assert_eq!(
        fields(&infer_with(&lines(30), |it| it.maps = vec!["o".into()]).schema(None).unwrap()),
        "o: map<long>"
    );
}

#[test]
fn chunks_and_threads_do_not_change_the_answer() {
    let line = |at: usize| {
        format!(
            "{{\"ids\":{{\"{}\":{{\"k{}\":1}}}},\"f{}\":\"{}\"}}\n",
            at / 40,
            99 - at / 900,
            at * 7 % 13,
            "x".repeat(30)
        )
    };
    let text: String = (0..80_000).map(line).collect();
    let mut by_line = infer_with("", |it| it.sample = Some(u64::MAX));
    text.split_inclusive('\n')
        .collect::<Vec<_>>()
        .chunks(777)
        .for_each(|lines| by_line.add(crate::json(&lines.concat())).unwrap());
    for threads in [1, 3] {
        assert_eq!(
            infer_with(&text, |it| it.threads = threads).schema(None).unwrap(),
            by_line.schema(None).unwrap()
        );
    }
}

#[test]
fn strings_are_detected_only_if_all_fit() {
    let line = r#"{"a":"2024-05-01T10:00:00+02:00","b":"2024-05-01 10:00:00.123456789","c":"2024-02-29","d":"2024-02-30","e":"ON","f":"00112233-4455-4677-8899-aabbccddeeff"}"#;
    let detect = Detect { timestamps: true, dates: true, uuids: true, enums: true };
    let schema = infer_with(&line.repeat(10), |it| it.detect = detect).schema(None).unwrap();
    assert_eq!(
        fields(&schema),
        "a: timestamp-micros; b: local-timestamp-nanos; c: date; d: string; e: E; f: uuid"
    );
    let mixed = line.repeat(10) + &line.replace("2024-02-29", "not yet");
    assert!(fields(&infer_with(&mixed, |it| it.detect = detect).schema(None).unwrap()).contains("c: string"));
}

#[test]
fn widening_keeps_what_fits_and_stays_compatible() {
    let earlier: Schema = r#"{"type": "record", "name": "a.R", "doc": "kept", "fields": [
        {"name": "i", "type": "int"}, {"name": "l", "type": "long"}, {"name": "gone", "type": "string"},
        {"name": "e", "type": {"type": "enum", "name": "E", "symbols": ["A"]}}, {"name": "s", "type": "string", "default": ""},
        {"name": "d", "type": {"type": "bytes", "logicalType": "decimal", "precision": 3, "scale": 2}},
        {"name": "t", "type": {"type": "int", "logicalType": "date"}}, {"name": "next", "type": ["null", "R"]}]}"#.parse().unwrap();
    let line = r#"{"i":5000000000,"l":1.5,"e":"B","s":null,"d":"123.40","t":"2024-01-01","next":{"i":1,"l":1,"e":"C","d":1,"t":"2024-01-01","new-one":true}}"#;
    let wider = infer_with(line, |it| it.widens = true).schema(Some(&earlier)).unwrap();
    assert_eq!(
        fields(&wider),
        "i: long; l: [long, double]; gone: [null, string]; e: a.E; s: [string, null]; d: decimal(5,2); t: date; next: [null, a.R]; new_one: [null, boolean]"
    );
    assert!(round_trip(&wider, line).contains(r#""new-one":true"#) && wider.to_string().contains("kept"));
    assert_eq!(infer_with(line, |it| it.widens = true).schema(Some(&wider)).unwrap(), wider);
}

#[test]
fn every_number_of_a_long_array_counts() {
    for (odd, ty) in
        [("7", "long"), ("-0.5", "double"), ("1e2", "double"), ("0.12345678901234567891", "decimal(38,20)")]
    {
        for before in 0..40 {
            let line = format!("{{\"a\":[{}{odd}{}]}}", "12,".repeat(before), ", 3".repeat(40));
            assert_eq!(fields(&infer(&line)), format!("a: array<{ty}>"));
        }
    }
}
