use avrel_schema::json::{self, Dialect};
use avrel_schema::limits::MAX_SCHEMA_NESTING;
use avrel_schema::source::SourceId;
use avrel_schema::{Code, Schema};

use crate::{codes, parse};

#[test]
fn json5_has_its_own_numbers_strings_and_commas() {
    let text = "{a: [0x1F, +3, .5, 5., -Infinity, NaN,], 'b': 'x\\x41\\\r\ny\\'',} // end";
    let mut diagnostics = Vec::new();
    let tree = json::parse(text, Dialect::Json5, SourceId::default(), &mut diagnostics).unwrap();
    assert_eq!(tree.to_string(), r#"{"a":[31,3,0.5,5.0,"-Infinity","NaN"],"b":"xAy'"}"#);
    assert_eq!(diagnostics, []);
}

#[test]
fn json_refuses_what_only_json5_has() {
    for value in ["0x1F", "+3", ".5", "5.", "01", "1e", "NaN", "'x'", "[1,]", r#""\x41""#, "\"\t\"", "-"] {
        assert_eq!(codes(format!(r#"{{"type":"int","x":{value}}}"#)), [Code::Syntax], "{value}");
    }
}

#[test]
fn surrogates_come_in_pairs() {
    assert!(parse(r#"{"type":"int","x":"\ud83d\ude00"}"#).to_string().contains('😀'));
    assert_eq!(codes(r#"{"type":"int","x":"\ud83d"}"#), [Code::LoneSurrogate]);
}

#[test]
fn a_header_may_hold_what_python_writes() {
    let text = r#"{"type":"record","name":"T","fields":[{"name":"x","type":"double","default":NaN}]}"#;
    assert!(Schema::parse_lenient(text).unwrap().to_string().contains(r#""default":"NaN""#));
}

#[test]
fn nesting_is_accepted_up_to_the_limit() {
    let nested =
        |depth| format!("{}\"int\"{}", r#"{"type":"array","items":"#.repeat(depth), "}".repeat(depth));
    assert_eq!(parse(nested(MAX_SCHEMA_NESTING)).to_string(), nested(MAX_SCHEMA_NESTING));
    assert_eq!(codes(nested(MAX_SCHEMA_NESTING + 1)), [Code::Limit]);
    assert_eq!(codes("[".repeat(100_000)), [Code::Limit]);
}
