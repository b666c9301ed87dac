use avrel_schema::Code;

use crate::{codes, compile, schema};

#[test]
fn scalars_are_those_of_yaml_1_2() {
    let yaml =
        "{type: fixed, name: F, size: 010, x: [ON, no, '1', 0o10, 1_000, 1e3, ~, .inf, 2020-01-01, !!str 5]}";
    let expected = r#""size":10,"x":["ON","no","1",8,1000,1000.0,null,"Infinity","2020-01-01","5"]"#;
    assert!(schema(&[("f.yexavsc", yaml)], "F").to_string().contains(expected));
}

#[test]
fn anchors_merges_and_several_documents_work() {
    let yaml = "
type: record
name: R
fields:
  - &optional {name: a, type: [null, F], default: null}
  - {<<: *optional, name: b}
---
{type: fixed, name: F, size: 1}
";
    assert!(
        schema(&[("r.avsc.yml", yaml)], "R")
            .to_string()
            .ends_with(r#"{"name":"b","type":["null","F"],"default":null}]}"#)
    );
}

#[test]
fn an_alias_bomb_hits_the_limit() {
    let levels: String = (1..30)
        .map(|at| format!("l{at}: &l{at} [{}]\n", vec![format!("*l{}", at - 1); 9].join(", ")))
        .collect();
    assert_eq!(codes(compile(&[("bomb.yexavsc", &format!("l0: &l0 lol\n{levels}"))])), [Code::Limit]);
}

#[test]
fn deep_nesting_is_an_error() {
    for yaml in ["[".repeat(100_000), "- ".repeat(100_000)] {
        assert_eq!(codes(compile(&[("deep.yexavsc", &yaml)])), [Code::Limit]);
    }
}
