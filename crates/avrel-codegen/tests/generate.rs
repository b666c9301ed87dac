//! The choices that generators make. `interop/test_codegen.py` compiles and runs their output.

use avrel_codegen::{JavaOptions, Language, StringType, generate};
use avrel_schema::Schema;

fn java() -> Language {
    Language::Java(JavaOptions::default())
}

fn record(fields: &str) -> String {
    format!(r#"{{"type": "record", "name": "a.T", "fields": [{fields}]}}"#)
}

fn ints(names: &str) -> String {
    let fields: Vec<_> =
        names.split(' ').map(|name| format!(r#"{{"name": "{name}", "type": "int"}}"#)).collect();
    record(&fields.join(","))
}

fn try_code(language: &Language, schema: &str) -> Result<String, String> {
    let files =
        generate(language, &[Schema::parse_lenient(schema).unwrap()], &[]).map_err(|it| it.to_string())?;
    Ok(files.into_iter().map(|file| file.text).collect())
}

#[track_caller]
fn assert_has(language: &Language, schema: &str, parts: &[&str]) {
    let code = try_code(language, schema).unwrap();
    for part in parts {
        assert!(code.contains(part), "{part} is not in\n{code}");
    }
}

#[test]
fn keywords_are_escaped_as_each_language_does() {
    let schema = ints("type self class from");
    assert_has(&Language::Rust, &schema, &["pub r#type: i32", "pub self_: i32", "pub class: i32"]);
    assert_has(&java(), &schema, &["int getType()", "int getClass$()"]);
    assert_has(&Language::Python, &schema, &["    type: int", "    class_: int", "    from_: int"]);
    assert_has(&Language::TypeScript, &schema, &["  class: number;"]);
}

#[test]
fn java_accessors_follow_avro_tools() {
    let expected = ["getSchema$()", "getFirstName()", "getId()", "getId$0()", "getId$1()", "getEncoder$()"];
    assert_has(&java(), &ints("schema first_name id Id _id encoder"), &expected);
}

#[test]
fn rust_boxes_only_where_recursion_needs_it() {
    let schema = record(
        r#"{"name": "next", "type": ["null", "T"]}, {"name": "kids", "type": {"type": "array", "items": ["null", "T"]}},
           {"name": "inner", "type": {"type": "record", "name": "Inner", "fields": [{"name": "back", "type": ["int", "T"]}]}}"#,
    );
    assert_has(
        &Language::Rust,
        &schema,
        &["pub next: Option<Box<T>>", "pub kids: Vec<Option<T>>", "pub inner: Inner,", "T(Box<T>)"],
    );
}

#[test]
fn java_adds_its_string_attribute_only_when_asked() {
    let schema = record(
        r#"{"name": "s", "type": {"type": "map", "values": "string"}, "default": {"type": "string"}}"#,
    );
    assert!(!try_code(&java(), &schema).unwrap().contains("avro.java.string"));
    let mut options = JavaOptions::default();
    options.string_type = StringType::String;
    let marked = r#""values":{"type":"string","avro.java.string":"String"},"avro.java.string":"String"},"default":{"type":"string"}"#;
    assert_has(
        &Language::Java(options),
        &schema,
        &["Map<String, String> getS()", &marked.replace('"', "\\\"")],
    );
}

#[test]
fn deprecations_reach_every_language() {
    let schema = record(r#"{"name": "old", "type": "int", "deprecated": "Use new."}"#);
    assert_has(&Language::Rust, &schema, &["#[deprecated(note = \"Use new.\")]\n    pub old"]);
    assert_has(&java(), &schema, &["/** @deprecated Use new. */\n  @Deprecated\n  public int getOld"]);
    assert_has(&Language::Python, &schema, &["old: int\n    \"\"\"Deprecated: Use new.\"\"\""]);
    assert_has(&Language::TypeScript, &schema, &["/** @deprecated Use new. */\n  old"]);
}

#[test]
fn a_rust_doc_holds_no_doctest() {
    let schema = record(r#"{"name": "n", "type": "int", "doc": "Hi\n\n    indented()\n```\nfenced()\n```"}"#);
    assert_has(&Language::Rust, &schema, &["/// indented()\n    /// \\`\\`\\`\n"]);
}

#[test]
fn attributes_and_names_cannot_add_code() {
    let annotated =
        |text: &str| record(&format!(r#"{{"name": "n", "type": "int", "javaAnnotation": {text:?}}}"#));
    assert_has(&java(), &annotated(r#"a.B(c = {1, 2}, d = ");")"#), &[r#"@a.B(c = {1, 2}, d = ");")"#]);
    for text in ["A int x;", "A() int x; @B()", "A(1) B(2)", r#"A("\u0022")"#, "A(/*)", "A(\"x)"] {
        assert!(try_code(&java(), &annotated(text)).unwrap_err().contains("not one annotation"), "{text}");
    }
    let class = record(r#"{"name": "s", "type": {"type": "string", "java-class": "int x; String"}}"#);
    assert!(try_code(&java(), &class).unwrap_err().contains("not the name of a class"));
    assert!(try_code(&Language::Python, &ints("a;b")).unwrap_err().contains("not a valid name"));
}

#[test]
fn java_refuses_a_type_that_it_cannot_name() {
    let schema =
        record(r#"{"name": "f", "type": {"type": "fixed", "name": "F", "namespace": "", "size": 1}}"#);
    assert!(try_code(&java(), &schema).unwrap_err().contains("give `F` a namespace"));
}

#[test]
fn what_could_not_compile_or_run_is_refused() {
    let holding = |name: &str| {
        record(&format!(r#"{{"name": "f", "type": {{"type": "fixed", "name": "{name}", "size": 1}}}}"#))
    };
    assert!(try_code(&java(), &holding("a.T.U")).unwrap_err().contains("both a type and a namespace"));
    assert!(try_code(&java(), &holding("T.U")).unwrap_err().contains("hides the package"));
    let times =
        r#"[{"type": "int", "logicalType": "time-millis"}, {"type": "long", "logicalType": "time-micros"}]"#;
    assert!(
        try_code(&java(), &record(&format!(r#"{{"name": "t", "type": {times}}}"#)))
            .unwrap_err()
            .contains("both a LocalTime")
    );
    assert!(try_code(&Language::TypeScript, &ints("__proto__")).unwrap_err().contains("keeps for itself"));
}

#[test]
fn a_default_that_python_cannot_hold_is_left_out() {
    let schema =
        record(r#"{"name": "day", "type": {"type": "int", "logicalType": "date"}, "default": 2932897}"#);
    assert_has(&Language::Python, &schema, &["day: _avro.date\n"]);
}
