use avrel_schema::{Code, Schema};

use crate::{codes, compile, schema};

fn field_names(schema: &Schema) -> Vec<&str> {
    schema.root().as_record().unwrap().fields.iter().map(|field| field.name.as_str()).collect()
}

#[test]
fn bases_come_first_and_each_field_once() {
    let idl = r#"
        @extends(["Left", "Right"]) record Both { int own; }
        @extends("Root") record Left { int left; }
        @extends("Root") record Right { int right; }
        record Root { int id; }"#;
    let both = schema(&[("a.avdl", idl)], "Both");
    assert_eq!(field_names(&both), ["id", "left", "right", "own"]);
    assert!(!both.to_string().contains("extends"));
}

#[test]
fn an_inherited_field_keeps_its_type_in_another_namespace() {
    let base = "namespace a; enum Kind { X } record Base { Kind kind; }";
    let child = r#"namespace b; enum Kind { Y } @extends("a.Base") record Child { Kind own; }"#;
    let printed = schema(&[("a.avdl", base), ("b.avdl", child)], "b.Child").canonical_form();
    assert!(printed.contains(r#"{"name":"kind","type":{"name":"a.Kind""#), "{printed}");
}

#[test]
fn a_restated_field_changes_only_what_it_says() {
    let idl = r#"
        record Base { /** Old. */ int a = 1; /** Kept. */ int b = 2; }
        @extends("Base") record Child { int b = 3; /** New. */ int a; }"#;
    let expected = r#"[{"name":"a","type":"int","doc":"New.","default":1},{"name":"b","type":"int","doc":"Kept.","default":3}]"#;
    assert!(schema(&[("a.avdl", idl)], "Child").to_string().contains(expected));
}

#[test]
fn in_a_diamond_the_restated_field_wins_and_two_need_a_third() {
    let diamond = |right: &str, both: &str| {
        format!(
            r#"record Root {{ int n = 0; }}
            @extends("Root") record Left {{ int n = 1; }}
            @extends("Root") record Right {{ {right} }}
            @extends(["Right", "Left"]) record Both {{ {both} }}"#
        )
    };
    assert!(schema(&[("a.avdl", &diamond("", ""))], "Both").to_string().contains(r#""default":1"#));
    assert_eq!(codes(compile(&[("a.avdl", &diamond("int n = 2;", ""))])), [Code::FieldClash]);
    assert!(
        schema(&[("a.avdl", &diamond("int n = 2;", "int n = 3;"))], "Both")
            .to_string()
            .contains(r#""default":3"#)
    );
}

#[test]
fn a_built_copy_equals_its_source() {
    let idl = r#"record Base { int id; } @extends("Base") record Child { int own; }"#;
    let built = schema(&[("a.avdl", idl)], "Child");
    assert_eq!(schema(&[("a.avdl", idl), ("child.avsc", &built.to_json_pretty())], "Child"), built);
}

#[test]
fn a_long_line_of_descent_does_not_use_the_stack() {
    let line: String =
        (0..20_000).map(|at| format!("@extends(\"T{}\") record T{at} {{}}\n", at + 1)).collect();
    assert_eq!(field_names(&schema(&[("a.avdl", &(line + "record T20000 { int id; }"))], "T0")), ["id"]);
}
