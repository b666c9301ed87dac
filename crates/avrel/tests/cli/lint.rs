use avrel::compiler::lint::RULES;
use serde_json::Value;

use crate::sandbox::Sandbox;

fn codes(sandbox: &Sandbox, flags: &str) -> Vec<String> {
    let report: Value =
        serde_json::from_slice(&sandbox.run(&format!("check --format json {flags}")).stdout).unwrap();
    report["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["code"].as_str().unwrap().to_owned())
        .collect()
}

/// A rule, a source that breaks it once, and a near one that keeps it.
const CASES: [(&str, &str, &str); 19] = [
    ("null-as-text", r#"record A { string? a = "null"; }"#, r#"record A { string a = "null"; }"#),
    ("endless-record", "record A { A a; } record B { A a; }", "record A { A? a; array<A> b; }"),
    (
        "alias-clash",
        r#"record A { int @aliases(["b"]) a; int b; }"#,
        r#"record A { int @aliases(["c"]) a; int b; }"#,
    ),
    (
        "unknown-symbol",
        r#"@deprecated-symbols(["B"]) enum E { A }"#,
        r#"@deprecated-symbols({"A": "no"}) enum E { A }"#,
    ),
    ("optional-unused", "record A { int @nullable_optional(true) a; }", "record A { int a; }"),
    (
        "deprecated-use",
        r#"@deprecated("no") fixed F(1); record A { F f; }"#,
        r#"@deprecated("no") fixed F(1); record A { F @deprecated("no") f; }"#,
    ),
    (
        "nullable-no-default",
        "record A { int? a; }",
        r#"record A { int? a = null; } @extends("A") record B { int? a; }"#,
    ),
    ("enum-no-default", "enum E { A }", "enum E { A } = A;"),
    ("unused-type", "enum E { A } record B {}", "enum E { A } record B { E e; }"),
    ("default-not-first", "record A { array<int?> a = [1]; }", "record A { int? a = 1; }"),
    ("avsc-refuses", "record A { long a = 9007199254740993; }", "record A { long a = 9007199254740990; }"),
    (
        "new-logical-type",
        r#"record A { @logicalType("timestamp-nanos") long a; }"#,
        "record A { timestamp_ms a; }",
    ),
    ("unknown-logical-type", r#"record A { @logicalType("money") long a; }"#, "record A { decimal(3) a; }"),
    ("doc-missing", "/** A */ record A { int a; }", "/** A */ record A { /** a */ int a; }"),
    (
        "doc-repeated",
        "record A { /** x */ int a, b; /** x */ int c; }",
        "record A { /** x */ int a; } record B { /** x */ int a; }",
    ),
    ("default-not-null", "record A { int a = 1; }", "enum E { A } = A; record A { int? a = null; }"),
    ("type-case", "record A_b {}", "record Ab {} fixed md_5(1);"),
    ("field-case", "record A { int a_b, c_d, eF; }", "record A { int aB, id; }"),
    ("namespace-path", "record b.A {}", "record A {}"),
];

#[test]
fn each_rule_finds_its_fault_and_passes_a_near_miss() {
    let sandbox = Sandbox::new();
    for (rule, bad, good) in CASES {
        let count = |text| {
            codes(sandbox.write("a.avdl", text), &format!("--rule {rule}=warn"))
                .iter()
                .filter(|code| *code == rule)
                .count()
        };
        assert_eq!([count(bad), count(good)], [1, 0], "{rule}");
    }
    // The others need several files, or JSON, and have tests of their own.
    let tested = CASES.iter().map(|it| it.0).chain(["message-reused", "key-order", "file-cycle"]);
    assert_eq!(std::collections::BTreeSet::from_iter(tested), RULES.iter().map(|rule| rule.id).collect());
}

#[test]
fn levels_come_from_groups_rules_paths_and_flags() {
    let sandbox = Sandbox::new();
    sandbox.write("new/a.avdl", "enum A { X }").write("old/b.avdl", "enum B { X }");
    assert!(codes(&sandbox, "").is_empty());
    sandbox.write(
        "avrel.toml",
        "[lint.rules]\nevolution = \"error\"\nunused-type = \"off\"\n[lint.paths.old]\nevolution = \"off\"\n",
    );
    assert_eq!(codes(&sandbox, ""), ["enum-no-default"]);
    sandbox.run("build -o out").fails_with(1, "new/a.avdl");
    sandbox.run("check --rule enum-no-default=warn").succeeds_with("2 warnings");
    sandbox.run("check --rule enum-no-defualt=warn").fails_with(2, "did you mean `enum-no-default`?");
    assert!(sandbox.ok("check --explain enum-no-default").contains("old readers fail"));
    sandbox
        .write("avrel.toml", "[lint.rules]\nevolutoin = \"error\"")
        .run("check")
        .fails_with(1, "avrel.toml:2:1");
}

#[test]
fn a_baseline_accepts_old_findings_wherever_they_move() {
    let sandbox = Sandbox::new();
    sandbox
        .write("p/avrel.toml", "[lint.rules]\nenum-no-default = \"error\"")
        .write("p/a.avdl", "enum A { X }");
    sandbox.ok("check p --write-baseline");
    sandbox.write("p/a.avdl", "\n\nenum A { X }").ok("build p -o out");
    assert_eq!(codes(sandbox.write("p/a.avdl", "enum B { X } enum A { X }"), "p/a.avdl").len(), 1);
}

#[test]
fn fixes_are_made_in_every_syntax() {
    let sandbox = Sandbox::new();
    sandbox.write("a.avdl", "\u{feff}record A {\r\n  int? a\r\n}\r\n");
    sandbox.write(
        "b.avsc",
        r#"{"type": "record", /* why */ "name": "B", "fields": [{"name": "a", "type": ["null", "int"]},]}"#,
    );
    sandbox.write("c.avsc.yaml", "name: C\ntype: record\nfields:\n- name: a\n  type: [null, int]\n");
    sandbox
        .run("check --fix --rule nullable-no-default=error --rule key-order=error")
        .succeeds_with("no errors");
    assert_eq!(sandbox.read("a.avdl"), "\u{feff}record A {\r\n  int? a = null;\r\n}\r\n");
    assert!(
        sandbox.read("b.avsc").contains(r#"{"name": "a", "default": null, "type": ["null", "int"]}"#)
            && sandbox.read("b.avsc").contains("why")
    );
    assert!(sandbox.read("c.avsc.yaml").contains("- name: a\n  default: null\n"));
}

#[test]
fn a_new_default_is_in_order_and_spelt_like_its_neighbours() {
    let yaml = |fields: &str| format!("name: A\ntype: record\nfields:\n{fields}");
    let json = |field: &str| format!("{{name: 'A', type: 'record', fields: [{{{field}: ['null', 'int']}}]}}");
    for (name, before, after) in [
        ("a.exavsc", json("name: 'a', doc: 'd', type"), json("name: 'a', doc: 'd', default: null, type")),
        (
            "a.exavsc",
            json("name: 'a', // a\n\t'type'"),
            json("name: 'a', // a\n\t'default': null,\n\t'type'"),
        ),
        (
            "a.avsc.yaml",
            yaml("- &key name: a # a\n  type: [null, int]\n- type: [null, int]\n  name: b\n"),
            yaml(
                "- &key name: a # a\n  default: null\n  type: [null, int]\n- default: null\n  type: [null, int]\n  name: b\n",
            ),
        ),
        (
            "a.avsc.yaml",
            yaml("- {name: a, type: [null, int]}"),
            yaml("- {name: a, default: null, type: [null, int]}"),
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(name, before).ok("check --fix --rule nullable-no-default=error");
        assert_eq!(sandbox.read(name), after);
    }
}

#[test]
fn a_fix_that_could_do_damage_is_not_made() {
    for (name, text) in [
        ("a.avsc", r#"{"type": "fixed", "name": "A", "size": 1, "doc": "say "hi" now"}"#),
        ("a.avsc", r#"{"type": "fixed", "name": "A", "size": 1, "limits": [1 000]}"#),
        (
            "a.avsc.yaml",
            "name: A\ntype: record\nfields:\n- &a {name: a, type: [null, int]}\n- {<<: *a, name: b, type: int}\n",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(name, text).run("check --fix --rule nullable-no-default=error").fails_with(1, name);
        assert_eq!(sandbox.read(name), text);
    }
}

#[test]
fn a_misspelt_path_or_level_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("old/a.avdl", "record A {}").write("avrel.toml", "[lint.paths.odl]\nstyle = \"off\"");
    sandbox.run("check").succeeds_with("`odl` in [lint.paths] does not exist");
    sandbox.run("check --rule style=loud").fails_with(2, "there is no level `loud`");
}

#[test]
fn fmt_lists_then_rewrites_and_leaves_broken_files() {
    let sandbox = Sandbox::new();
    sandbox.write("a.avdl", "record A{Unknown a;}").write("b.avsc", "\"int\"\n");
    assert_eq!(sandbox.run("fmt --check").fails_with(1, "1 file to format").text(), "a.avdl\n");
    sandbox.write("c.avsc", "{").run("fmt").fails_with(1, "c.avsc:1:2");
    assert_eq!([sandbox.read("a.avdl"), sandbox.read("c.avsc")], ["record A {\n  Unknown a;\n}\n", "{"]);
    sandbox.ok("fmt --check a.avdl b.avsc");
}
