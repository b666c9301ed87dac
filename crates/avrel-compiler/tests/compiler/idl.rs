use std::assert_matches;

use avrel_compiler::{Compiler, Contents};
use avrel_schema::Code;

use crate::{codes, compile, folder, schema};

fn fields(body: &str) -> String {
    let printed = schema(&[("t.avdl", &format!("record T {{ {body} }}"))], "T").to_string();
    printed.split_once(r#""fields":["#).unwrap().1.trim_end_matches("]}").to_owned()
}

#[test]
fn keywords_may_name_fields() {
    let expected =
        r#"{"name":"uuid","type":"string"},{"name":"date","type":"int"},{"name":"import","type":"long"}"#;
    assert_eq!(fields("string uuid; int date; long import;"), expected);
}

#[test]
fn a_main_schema_needs_no_protocol() {
    let compiled =
        Compiler::new().compile_source("job.avdl", "namespace q; schema Job; record Job { int n; }").unwrap();
    assert_matches!(compiled.contents, Contents::Schema(schema) if schema.root().label() == "q.Job");
}

#[test]
fn the_default_decides_where_null_goes() {
    let expected = r#"{"name":"a","type":["null","int"]},{"name":"b","type":["int","null"],"default":5}"#;
    assert_eq!(fields("int? a; int? b = 5;"), expected);
    assert_eq!(fields("int? a, b = 5;"), expected);
}

#[test]
fn literals_are_javas() {
    for (written, meant) in
        [("0x1F", "31"), ("-010", "-8"), ("5L", "5"), ("1.5f", "1.5"), ("0x1.8p1", "3.0"), ("2e3", "2000.0")]
    {
        assert_eq!(
            fields(&format!("double d = {written};")),
            format!(r#"{{"name":"d","type":"double","default":{meant}}}"#)
        );
    }
    assert!(fields(r#"string s = "\101\'\u00e9";"#).contains(r#""A'é""#));
}

#[test]
fn two_files_may_import_the_same_one_relative_to_themselves() {
    let root = folder(&[
        ("src/a.avdl", r#"import schema "../geo.avsc"; import idl "deep/b.avdl"; record A { Geo g; B b; }"#),
        ("src/deep/b.avdl", r#"import schema "../../geo.avsc"; record B { Geo g; }"#),
        ("geo.avsc", r#"{"type": "fixed", "name": "Geo", "size": 8}"#),
    ]);
    let project = avrel_compiler::compile([root.path().join("src")]).unwrap();
    assert_eq!(project.schemas().len(), 3);
    assert_eq!(project.schema("A").unwrap().to_string().matches("fixed").count(), 1);
}

#[test]
fn a_source_in_memory_cannot_import_from_the_disk() {
    let root = folder(&[("geo.avdl", "fixed Geo(8);")]);
    let import = format!("import idl {:?};", root.path().join("geo.avdl"));
    assert_eq!(codes(compile(&[("a.avdl", &import)])), [Code::Import]);
    assert!(compile(&[("x/a.avdl", r#"import idl "../b.avdl";"#), ("b.avdl", "fixed B(1);")]).is_ok());
}

#[test]
fn a_protocol_survives_printing_in_every_syntax() {
    let idl = r#"
        /** Doc. */ @namespace("a") @version("1") protocol P {
          error Oops { string why; }
          /** Asks. */ @x(1) (@logicalType("timestamp-micros") long) now(/** Zone. */ string zone = "UTC") throws Oops;
          void `record`(array<int> ns) oneway;
        }"#;
    let load = |name: &str, text: &str| Compiler::new().compile_source(name, text).unwrap().contents;
    let protocol = load("p.avdl", idl);
    let json = protocol.to_json_pretty();
    for (name, text) in
        [("p.avdl", protocol.to_idl()), ("p.yaml", protocol.to_yaml()), ("p.avpr", json.clone())]
    {
        assert_eq!(load(name, &text).to_json_pretty(), json, "{text}");
    }
}

#[test]
fn deep_nesting_hits_the_limit() {
    for body in ["array<".repeat(100_000), format!("int n = {}", "[".repeat(100_000))] {
        assert_eq!(codes(compile(&[("a.avdl", &format!("record T {{ {body}"))]))[0], Code::Limit);
    }
}
