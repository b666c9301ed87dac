use std::io::Read;

use avrel_codec::Result;
use avrel_codec::container::{Codec, Header, Reader};
use avrel_codec::convert::{Conversion, Format};
use avrel_codec::json::Encoding::Plain;
use avrel_codec::json::FromJson;
use avrel_testkit::*;

use crate::{fails_with, file_of_longs, parse};

/// Gives a few bytes at a time, as a slow pipe does.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let len = buffer.len().min(self.1);
        self.0.read(&mut buffer[..len])
    }
}

fn to_lines(schema: &Json, input: impl Read + Send, threads: usize) -> Result<String> {
    let mut conversion = Conversion::new(Vec::new(), Format::json_lines(Plain)).threads(threads);
    conversion.add_json(input, &FromJson::new(&parse(schema.clone()), Plain))?;
    Ok(String::from_utf8(conversion.finish()?.0).unwrap())
}

#[test]
fn every_layout_of_json_gives_the_same_records_however_it_arrives() {
    let schema = json!(["long", record("R", &[field("s", "string"), field("a", array(map("int")))])]);
    let values = [json!({"s": "}\n{\\\",[", "a": [{}, {"k": 1}]}), json!(1234), json!({"s": "é", "a": []})];
    let pretty = values.each_ref().map(|value| serde_json::to_string_pretty(value).unwrap());
    let lines = values.each_ref().map(Json::to_string);
    let expected = to_lines(&schema, lines.join("\n").as_bytes(), 1).unwrap();
    assert_eq!(
        expected.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Json>>(),
        values
    );
    for text in [
        format!("\u{feff}\r\n{}\r\n\r\n", lines.join("\r\n\r\n")),
        lines.join(" "),
        pretty.join("\n"),
        pretty.join("\n").replace("  ", ""),
        format!("[{}]", lines.join(",")),
        format!(" [\n{}\n]\n", pretty.join("\n,\n")),
    ] {
        for step in (1..12).chain([1000]) {
            assert_eq!(
                to_lines(&schema, Trickle(text.as_bytes(), step), 1).unwrap(),
                expected,
                "{step}: {text}"
            );
        }
    }
}

#[test]
fn broken_layouts_are_errors_however_they_arrive() {
    for text in ["[1,2", "[1,,2]", "[1,2,]", "[1 2]", "[1],[2]", "[1]2", "1,2", "1-2", "[,1]", "1\n\0"] {
        for step in [1, 2, 1000] {
            assert!(to_lines(&json!("long"), Trickle(text.as_bytes(), step), 1).is_err(), "{step}: {text}");
        }
    }
    for text in ["", " \n", "[]"] {
        assert_eq!(to_lines(&json!("long"), text.as_bytes(), 1).unwrap(), "");
    }
    fails_with(
        to_lines(&json!("string"), &b"\"a\"\n\"\xe9\""[..], 1),
        "line 2, column 2: the text is not UTF-8",
    );
}

#[test]
fn an_error_far_into_the_input_names_its_line_for_any_number_of_threads() {
    let schema = record("R", &[field("items", array(record("Item", &[field("n", "int")])))]);
    let good = "{\"items\":[{\"n\":1}]}\n".repeat(100_000);
    let text = format!("{good}{{\"items\":[{{\"n\":1}},{{\"n\":\"x\"}}]}}\n{good}{{");
    for threads in [1, 4] {
        fails_with(
            to_lines(&schema, text.as_bytes(), threads),
            "line 100001, column 24, field items[1].n: expected `int`, found `\"x\"`",
        );
    }
}

#[test]
fn threads_keep_the_order_and_the_records_before_a_fault() {
    let header = Header::new(&parse("long")).with_codec(Codec::Deflate);
    let file = file_of_longs(&header, &[1_000_000, 5]);
    let expected: String = (0..1_000_000).map(|number| format!("{number}\n")).collect();
    for threads in [1, 2, 7] {
        let mut out = Vec::new();
        let added = Conversion::new(&mut out, Format::json_lines(Plain))
            .threads(threads)
            .add_container(Reader::new(&file[..file.len() - 1]).unwrap());
        assert_eq!(added.unwrap_err().record(), Some(1_000_001));
        assert!(out == expected.as_bytes(), "{threads} threads");
    }
}

#[test]
fn skip_and_limit_count_across_blocks_and_files() {
    let file = file_of_longs(&Header::new(&parse("long")), &[2, 3, 1]);
    for (skip, limit) in (0..14).flat_map(|skip| (0..14).map(move |limit| (skip, limit))) {
        let mut conversion = Conversion::new(Vec::new(), Format::json_array(Plain)).skip(skip).limit(limit);
        (0..2).for_each(|_| _ = conversion.add_container(Reader::new(&file[..]).unwrap()).unwrap());
        let (text, count) = conversion.finish().unwrap();
        let expected: Vec<u64> = (0..6).chain(0..6).skip(skip as usize).take(limit as usize).collect();
        assert_eq!(
            (serde_json::from_slice::<Vec<u64>>(&text).unwrap(), count),
            (expected.clone(), expected.len() as u64)
        );
    }
}

#[test]
fn a_copy_keeps_the_bytes_of_each_value() {
    let (schema, mut data) = (parse(decimal(5, 2)), [&[0][..], &[4, 0, 1]].into_iter());
    let mut conversion = Conversion::new(Vec::new(), Format::container(Header::new(&schema)));
    conversion.add_datums(&schema, |out| Ok(data.next().map(|datum| out.extend(datum)).is_some())).unwrap();
    let mut copy =
        Conversion::new(Vec::new(), Format::container(Header::new(&schema).with_codec(Codec::Snappy)));
    copy.add_container(Reader::new(&conversion.finish().unwrap().0[..]).unwrap()).unwrap();
    let values: Vec<Vec<u8>> =
        Reader::new(&copy.finish().unwrap().0[..]).unwrap().deserialize().flatten().collect();
    assert_eq!(values, [vec![], vec![0, 1]]);
}

#[test]
fn pretty_output_is_indented() {
    let (schema, text) = (parse(map(array("string"))), r#"{"a":["x,\"{"],"b":[]}"#);
    let mut conversion = Conversion::new(Vec::new(), Format::json_lines(Plain).pretty(true));
    conversion.add_json(text.as_bytes(), &FromJson::new(&schema, Plain)).unwrap();
    let expected = serde_json::to_string_pretty(&serde_json::from_str::<Json>(text).unwrap()).unwrap() + "\n";
    assert_eq!(String::from_utf8(conversion.finish().unwrap().0).unwrap(), expected);
}

#[test]
fn small_inputs_share_blocks_and_keep_their_order() {
    let header = Header::new(&parse("long"));
    let lens = [[1; 300].as_slice(), &[100_000], &[2; 300]].concat();
    let mut conversion = Conversion::new(Vec::new(), Format::container(header.clone())).threads(2);
    for &len in &lens {
        conversion.add_container(Reader::new(&file_of_longs(&header, &[len])[..]).unwrap()).unwrap();
    }
    let (file, _) = conversion.finish().unwrap();
    let numbers = Reader::new(&file[..]).unwrap().deserialize::<i64>().flatten();
    assert!(numbers.eq(lens.iter().flat_map(|&len| 0..len)));
    assert_eq!(Reader::new(&file[..]).unwrap().layout().unwrap().blocks, 7);
}
