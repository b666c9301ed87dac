use std::collections::BTreeSet;

use avrel::evolution::RULES;
use serde_json::{Value, json};

use crate::registry::with_registry;
use crate::sandbox::Sandbox;

const ALL: &str = "--grades wire,meaning,json,code,table";

fn report(sandbox: &Sandbox, line: &str) -> Value {
    let run = sandbox.run(&format!("{line} --format json"));
    let report: Value = serde_json::from_slice(&run.stdout).expect(&run.stderr);
    assert_eq!(run.status, i32::from(report["breaking"] == true && line.starts_with("breaking")));
    report
}

fn found(report: &Value) -> Vec<String> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings.map(|it| format!("{} {}", it["rule"].as_str().unwrap(), it["place"].as_str().unwrap())).collect()
}

fn versions(old: &str, new: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("old/a.avdl", old).write("new/a.avdl", new);
    sandbox
}

fn git(sandbox: &Sandbox, line: &str) -> String {
    let mut command = std::process::Command::new("git");
    command.args(["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]);
    let command = command.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").current_dir(sandbox.path(""));
    let output = command.args(line.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn commit(sandbox: &Sandbox) {
    for line in ["init -q", "add -A", "commit -q --allow-empty -m change"] {
        git(sandbox, line);
    }
}

/// The flags, the old and new schemas, and all that is found.
const CASES: &[(&str, &str, &str, &[&str])] = &[
    (ALL, "record T { int a; }", "/** Doc. */ record T { int a; string b = \"\"; } record New {}", &[]),
    ("", "record B { int a; } @extends(\"B\") record T {}", "record T { int a; }", &[]),
    ("", "record T {}", "record T { union { null, string } n; }", &["field-without-default T.n"]),
    ("", "record T { int a; }", "record T {}", &[]),
    ("--level forward", "record T { int a; }", "record T {}", &["field-without-default T.a"]),
    ("--level none", "record T { int a; }", "record T { string a; }", &[]),
    ("", "record T { array<long> a; }", "record T { array<int> a; }", &["type-changed T.a"]),
    ("", "record U {} record T { U? a; }", "record U {} record T { U a; }", &["type-changed T.a"]),
    ("", "record T { union { int, string } a; }", "record T { int? a; }", &["branch-missing T.a"]),
    ("", "enum E { A, B }", "enum E { A }", &["symbol-missing E"]),
    ("--level full", "enum E { A }", "enum E { A, B }", &["symbol-missing E"]),
    ("--level full", "enum E { A } = A;", "enum E { A, B } = A;", &[]),
    ("", "record One { int a; }", "record Two { int a; }", &["name-changed Two"]),
    ("", "record One { int a; }", "@aliases([\"One\"]) record Two { int a; }", &[]),
    ("", "fixed F(1);", "fixed F(2);", &["size-changed F"]),
    ("", "record A {} record B {}", "record A {}", &["message-removed B"]),
    ("", "protocol P { int f(); }", "protocol P { int f(int a); }", &["field-without-default f.a"]),
    ("", "protocol P { int f(); }", "protocol P { string f(); }", &["type-changed the response of P.f"]),
    ("", "record T { decimal(8,2) a; }", "record T { decimal(8,3) a; }", &["logical-type-changed T.a"]),
    ("", "record T { decimal(8,2) a; }", "record T { decimal(9,2) a; }", &[]),
    (
        "",
        "record T { timestamp_ms a; }",
        "record T { @logicalType(\"timestamp-micros\") long a; }",
        &["logical-type-changed T.a"],
    ),
    (
        "",
        "record T { @logicalType(\"euro\") long a; }",
        "record T { @logicalType(\"yen\") long a; }",
        &["logical-type-changed T.a"],
    ),
    ("", "record T { int @unit(\"m\") a; }", "record T { int @unit(\"km\") a; }", &["unit-changed T.a"]),
    ("", "record T { int @unit(\"m\") a; }", "record T { int a; }", &["unit-changed T.a"]),
    ("", "record T { timestamp_ms a; }", "record T { long a; }", &["logical-type-changed T.a"]),
    ("", "record T { long a; }", "record T { timestamp_ms @unit(\"ms\") a; }", &[]),
    ("", "record T { string a; }", "record T { decimal(9,2) a; }", &["logical-type-changed T.a"]),
    (
        "",
        "record T { decimal(9,2) a; }",
        "record T { string a; }",
        &["logical-type-changed T.a", "lossy-promotion T.a"],
    ),
    ("", "record T { int a = 0; }", "record T { int b = 0; }", &["alias-missing T.b"]),
    ("", "record T { string a; }", "record T { uuid a; }", &["logical-type-changed T.a"]),
    ("", "record T { int a; int b; }", "record T { int @aliases([\"a\"]) b; }", &["alias-ambiguous T.a"]),
    ("", "record T { int a = 0; }", "record T { string b = \"\"; }", &[]),
    (
        "",
        "record T { int @partition-field(true) a; }",
        "record T { long @partition-field(true) a; }",
        &["key-changed T"],
    ),
    (
        "",
        "record M { int @partition-field(true) a; } record T { M m; }",
        "record M { int @partition-field(true) a; } record T {}",
        &["key-changed T"],
    ),
    (
        "",
        "record T { int @partition-field(true) a; int @partition-field(true) b; }",
        "record T { int @partition-field(true) b; int @partition-field(true) a; }",
        &[],
    ),
    (
        "",
        "protocol P { error E {} int f() throws E; }",
        "protocol P { error E {} int f(); }",
        &["branch-missing the errors of P.f"],
    ),
    (
        "",
        "protocol P { void f() oneway; }",
        "protocol P { void f(); }",
        &["message-removed the one-way request of P.f"],
    ),
    (
        "",
        "record B {} @extends(\"B\") record C {} @extends(\"B\") record D {}",
        "record B { int a; } @extends(\"B\") record C {} @extends(\"B\") record D {}",
        &["field-without-default B.a"],
    ),
    (
        "",
        "record B { int a; } record C {}",
        "record B { int a; } @extends(\"B\") record C {}",
        &["field-without-default C.a"],
    ),
    (
        "--topic t=T",
        "record T {} record P { int a; }",
        "record T {} record P { string a; } record W { P p; }",
        &["type-changed P.a"],
    ),
    (
        "--topic t=T",
        "record T {} record A { B? b; int n; } record B { A a; }",
        "record T {} record A { B? b; string n; } record B { A a; }",
        &["type-changed A.n"],
    ),
    ("--grades table", "record A {} record B {}", "record A {}", &["table-changed B"]),
    ("", "record T { int a = 1; }", "record T { int a = 2; }", &["default-changed T.a"]),
    ("", "record T { int a = 1; }", "record T { double a = 1.0; }", &[]),
    ("", "enum E { A, B } = A;", "enum E { A, B } = B;", &["default-changed E"]),
    ("", "enum E { A, B } = A;", "enum E { A } = A;", &["symbol-defaulted E"]),
    ("", "record T { long a; }", "record T { float a; }", &["lossy-promotion T.a"]),
    ("", "record T { int a; }", "record T { long a; }", &[]),
    ("", "record T { int @partition-field(true) a; }", "record T { int a; }", &["key-changed T"]),
    (
        ALL,
        "record T { int a; }",
        "record T { int @aliases([\"a\"]) b; }",
        &["json-key T.b", "code-member T.b", "column-changed T.b"],
    ),
    (
        ALL,
        "record T { int a_b; }",
        "record T { int @aliases([\"a_b\"]) @json-name(\"a_b\") aB; }",
        &["code-member T.aB", "column-changed T.aB"],
    ),
    (ALL, "record T { int a; }", "record T { int? a; }", &["json-value T.a", "code-member T.a"]),
    (
        ALL,
        "record T { long a; }",
        "record T { timestamp_ms a; }",
        &["json-value T.a", "code-member T.a", "column-changed T.a"],
    ),
    (ALL, "record T { int a = 1; }", "record T { int a; }", &["code-member T.a"]),
    (
        ALL,
        "record v1.U { int a; } record T { v1.U? u; }",
        "record v2.U { int a; } record T { v2.U? u; }",
        &["json-value v2.U", "code-type v2.U"],
    ),
    ("--grades table", "record T { array<int> a; }", "record T {}", &["table-changed T"]),
    (
        "--grades table",
        "record B { int c; } record T { B a; }",
        "record B { int c; } record T { B a; int a_c = 0; }",
        &["column-changed B.c", "column-changed T.a_c"],
    ),
];

#[test]
fn each_rule_finds_its_change_and_no_other() {
    // It takes over a gigabyte to reach that limit.
    let mut seen = BTreeSet::from(["too-complex"]);
    for &(flags, old, new, expected) in CASES {
        let report = report(&versions(old, new), &format!("breaking new --against old {flags}"));
        assert_eq!(found(&report), expected, "{old} to {new}: {report:#}");
        seen.extend(expected.iter().filter_map(|it| it.split(' ').next()));
    }
    assert_eq!(seen, RULES.iter().map(|rule| rule.id).collect());
}

#[test]
fn a_shared_type_gives_one_finding_with_its_reach_lines_fix_and_proof() {
    let users = "record A { array<Money> all; string s; } record B { Money? one; } record C {}";
    let sandbox = versions(
        &format!("record Money {{\n  long cents;\n}}\n{users}"),
        &format!("\nrecord Money {{\n  long amount;\n}}\n{users}"),
    );
    sandbox.write("new/avrel.toml", "[topics.orders]\nvalue = \"A\"\n[topics.other]\nvalue = \"C\"\n");
    let report = report(&sandbox, "breaking new --against old");
    assert_eq!(found(&report), ["field-without-default Money.amount"]);
    let finding = &report["findings"][0];
    assert_eq!((&finding["messages"], &finding["topics"]), (&json!(["A", "B"]), &json!(["orders"])));
    assert_eq!(
        (&finding["old"]["line"], &finding["new"]),
        (&json!(1), &json!({"file": "new/a.avdl", "line": 3}))
    );
    assert!(finding["fix"].as_str().unwrap().contains(r#""aliases": ["cents"]"#));
    assert_eq!(finding["proof"]["json"], r#"{"all":[{"cents":0}],"s":""}"#);
    assert_eq!(report["upgrade"], json!({"no_safe_order": ["A", "B"]}));
}

#[test]
fn a_place_that_no_value_gets_to_has_a_reason_for_a_proof() {
    let sandbox = versions("record T { T next; long a; }", "record T { T next; int a; }");
    assert!(
        report(&sandbox, "breaking new --against old")["findings"][0]["no_proof"]
            .as_str()
            .unwrap()
            .contains("no value")
    );
}

#[test]
fn the_summary_says_who_goes_first() {
    let sandbox = versions(
        "record A { int a; } record B {} record C {}",
        "record A {} record B { int b; } record C { int c = 0; }",
    );
    let text = sandbox.run("breaking new --against old").text();
    assert!(
        text.ends_with("Upgrade in any order: C\nUpgrade consumers first: A\nUpgrade producers first: B\n"),
        "{text}"
    );
}

#[test]
fn git_is_read_without_touching_the_work_tree() {
    let sandbox = Sandbox::new();
    commit(&sandbox);
    sandbox
        .write("my schemas/avrel.toml", "sources = [\"s\"]\ninclude = [\"vendor\"]")
        .write(".gitignore", "vendor");
    sandbox
        .write("my schemas/vendor/v.avdl", "fixed V(1);")
        .write("my schemas/id.json", r#"{"type": "fixed", "name": "Id", "size": 1}"#);
    sandbox.write(
        "my schemas/s/a.avdl",
        "\u{feff}import schema \"../id.json\";\r\nrecord A { Id id; V v; long n; }",
    );
    let run = |reference: &str| {
        sandbox
            .command(&format!("breaking --against git:{reference}"))
            .current_dir(sandbox.path("my schemas/s"))
            .output()
            .unwrap()
    };
    assert!(String::from_utf8(run("HEAD").stdout).unwrap().contains("New: A"));
    commit(&sandbox);
    assert!(run("HEAD").status.success());
    sandbox.write("my schemas/id.json", r#"{"type": "fixed", "name": "Id", "size": 2}"#);
    let text = String::from_utf8(run("HEAD").stdout).unwrap();
    assert!(text.contains("size-changed") && text.contains("HEAD:../id.json:1"), "{text}");
    assert_eq!(git(&sandbox, "status --porcelain"), " M \"my schemas/id.json\"\n");
    assert!(String::from_utf8(run("--output=x").stderr).unwrap().contains("git has no commit"));
}

#[test]
fn a_transitive_level_checks_all_of_the_history() {
    let sandbox = Sandbox::new();
    for text in ["record T { string a; }", "record T { not valid", "record T {}"] {
        commit(sandbox.write("s/a.avdl", text));
    }
    sandbox.write("s/a.avdl", "record T { int a = 0; }").ok("breaking s --against git:HEAD");
    sandbox.write("avrel.toml", "[breaking.paths]\ns = \"BACKWARD_TRANSITIVE\"");
    let run = sandbox.run("breaking --against git:HEAD").fails_with(1, "does not compile");
    assert!(run.text().contains("type-changed") && !run.text().contains("in any order"));
    git(&sandbox, &format!("clone -q --depth 1 file://{} shallow", sandbox.path("").display()));
    sandbox.run("breaking shallow/s --against git:HEAD --level full-transitive").fails_with(1, "--unshallow");
}

#[test]
fn levels_go_by_subject_and_a_key_may_not_change() {
    let sandbox = Sandbox::new();
    let topics = "[topics.t]\nkey = \"K\"\nvalue = \"T\"\n[breaking.subjects]\nt-value = \"FORWARD\"\n";
    commit(sandbox.write("avrel.toml", topics).write("a.avdl", "record K {} record S {} record T { S s; }"));
    sandbox
        .write("a.avdl", "record K {} record S { int a; } record T { S s; }")
        .ok("breaking --against git:HEAD");
    sandbox.write("a.avdl", "/** Doc. */ record K {} record S {} record T { S s; }");
    assert_eq!(found(&report(&sandbox, "breaking --against git:HEAD")), ["key-changed K"]);
    sandbox
        .write("a.avdl", "record K {} record S {} record T { S s; }")
        .write("avrel.toml", topics.replace("\"T\"", "\"S\""));
    assert_eq!(
        found(&report(&sandbox, "breaking --against git:HEAD")),
        ["name-changed S", "field-without-default S.s"]
    );
}

#[test]
fn a_registry_is_compared_by_subject() {
    let (sandbox, server) = with_registry();
    let flags = format!("--against {} --strategy record", server.url());
    assert_eq!(
        report(&sandbox, &format!("breaking s {flags}"))["added"],
        json!(["a.Gone", "a.Id", "a.Made"])
    );
    for text in ["record a.Made { string n; }", "record a.Made {}"] {
        sandbox
            .write("s/a.avdl", text)
            .ok(&format!("registry apply s --url {} --strategy record", server.url()));
    }
    sandbox.write("s/a.avdl", "record a.Made { int n = 0; }").ok(&format!("breaking s {flags}"));
    let report = report(&sandbox, &format!("breaking s {flags} --level backward-transitive"));
    assert_eq!(
        (found(&report), &report["findings"][0]["against"]),
        (vec!["type-changed a.Made.n".into()], &json!("a.Made version 1"))
    );
}

#[test]
fn an_accepted_break_passes_but_another_in_its_place_does_not() {
    let sandbox = versions("record T { long a; }", "record T { int a; }");
    sandbox.run("breaking new --against old --accept why").fails_with(2, "avrel.toml");
    sandbox.write("new/avrel.toml", "# Mine").ok("breaking new --against old --accept unused\"yet");
    assert!(sandbox.ok("breaking new --against old").contains("accepted: unused\"yet"));
    assert_eq!(
        sandbox.write("new/a.avdl", "record T { string a; }").run("breaking new --against old").status,
        1
    );
}

#[test]
fn diff_lists_harmless_changes_and_gives_sql() {
    let sandbox =
        versions("record T { int a; }", "record T { /** Doc. */ int @aliases([\"a\"]) b; string c = \"\"; }");
    let text = sandbox.ok("diff new --against old");
    for part in
        ["T.b  (new/a.avdl:1)", "renamed from `a`", "the doc changes", "breaks table:", "added as `string`"]
    {
        assert!(text.contains(part), "{text}");
    }
    let sql = "ALTER TABLE \"T\" RENAME COLUMN \"a\" TO \"b\";\nALTER TABLE \"T\" ADD COLUMN \"c\" text;\n";
    assert_eq!(sandbox.ok("diff new --against old --sql"), sql);
    assert_eq!(sandbox.ok("diff new --against new"), "No changes\n");
}

#[test]
fn the_text_of_users_stays_text_in_comments_and_annotations() {
    let sandbox =
        versions("record T { string a = \"\"; }", "record T { string a = \"\\n::error::```<b>\"; }");
    let annotations = sandbox.run("breaking new --against old --format github").text();
    assert!(annotations.starts_with("::error file=new/a.avdl,line=1") && annotations.lines().count() == 1);
    let comment = sandbox.run("breaking new --against old --format markdown").text();
    assert!(
        comment.split_once("\n````text\n").unwrap().0.find("<b>").is_none() && comment.ends_with("\n````\n")
    );
}

#[test]
fn subjects_keep_their_levels_and_may_not_vanish() {
    let (sandbox, against) = (Sandbox::new(), "breaking --against git:HEAD");
    let config = "[topics.t]\nvalue = \"T\"\n[topics.u]\nkey = \"string\"\nvalue = \"U\"\n[breaking.subjects]\nt-value = \"FULL\"\n";
    commit(
        sandbox
            .write("avrel.toml", config)
            .write("t.avdl", "record T { int a; }")
            .write("u.avdl", "record U {}"),
    );
    sandbox.write("avrel.toml", config.replace("topics.u", "topics.v"));
    assert_eq!(found(&report(&sandbox, against)), ["message-removed u-key", "message-removed u-value"]);
    sandbox.write("avrel.toml", config.replace("string", "long"));
    assert!(sandbox.run(against).text().contains("the key of u changes"));
    sandbox
        .write("avrel.toml", config.replace("\"U\"", "\"Typo\""))
        .run(against)
        .fails_with(1, "no type `Typo`");
    sandbox.write("avrel.toml", config).write("t.avdl", "record T { long a; }");
    assert_eq!(found(&report(&sandbox, &format!("{against} t.avdl"))), ["type-changed T.a"]);
}

#[test]
fn a_moved_folder_is_compared_with_its_former_self() {
    let sandbox = Sandbox::new();
    commit(sandbox.write("p/avrel.toml", "sources = [\".\"]").write("p/a.avdl", "record T { int a; }"));
    git(&sandbox, "mv p q");
    sandbox.write("q/a.avdl", "record T { string a; }");
    assert_eq!(found(&report(&sandbox, "breaking q --against git:HEAD")), ["type-changed T.a"]);
    let inside =
        sandbox.command("breaking --against git:HEAD").current_dir(sandbox.path("q")).output().unwrap();
    assert!(String::from_utf8(inside.stdout).unwrap().contains("type-changed"));
}

#[test]
fn accepting_one_change_of_a_key_does_not_accept_the_next() {
    let sandbox = versions("record K {}", "/** Doc. */ record K {}");
    let config = "[topics.t]\nkey = \"K\"\nvalue = \"string\"\n";
    sandbox
        .write("old/avrel.toml", config)
        .write("new/avrel.toml", config)
        .ok("breaking new --against old --accept docs");
    sandbox.ok("breaking new --against old");
    assert_eq!(
        sandbox.write("new/a.avdl", "record K { int a = 0; }").run("breaking new --against old").status,
        1
    );
}

#[test]
fn statements_that_drop_data_are_comments() {
    let sandbox = versions("record T { int a; array<int> b; }", "record T {}");
    let sql = "-- ALTER TABLE \"T\" DROP COLUMN \"a\";\n-- DROP TABLE \"T_b\";\n";
    assert_eq!(sandbox.ok("diff new --against old --sql"), sql);
}

#[test]
fn an_array_that_is_renamed_by_alias_keeps_its_table() {
    let sandbox = versions("record T { array<int> a; }", "record T { array<int> @aliases([\"a\"]) b; }");
    assert_eq!(sandbox.ok("diff new --against old --sql"), "ALTER TABLE \"T_a\" RENAME TO \"T_b\";\n");
}

#[test]
fn a_transitive_level_finds_a_unit_that_came_back_as_another() {
    let sandbox = Sandbox::new();
    for fields in ["int @unit(\"kg\") weight = 0;", ""] {
        commit(sandbox.write("a.avdl", format!("record T {{ {fields} }}")));
    }
    sandbox.write("a.avdl", "record T { int @unit(\"g\") weight = 0; }").ok("breaking --against git:HEAD");
    let report = report(&sandbox, "breaking --against git:HEAD --level backward-transitive");
    assert_eq!(found(&report), ["unit-changed T.weight"]);
}

#[test]
fn a_type_that_leaves_a_union_is_not_called_renamed() {
    let types = "record A { int a; } record B { int a; }";
    let sandbox = versions(
        &format!("{types} record T {{ union {{ A, B }} u; }}"),
        &format!("{types} record T {{ B u; }}"),
    );
    let finding = &report(&sandbox, "breaking new --against old")["findings"][0];
    assert_eq!(finding["message"], "old data holds `A`, which new readers cannot read as `B`");
}

#[test]
fn annotations_name_files_from_the_top_of_the_workspace() {
    let sandbox = versions("record T {}", "record T { int a; }");
    let mut command = sandbox.command("breaking --against ../old --format github");
    let output = command.current_dir(sandbox.path("new")).env("GITHUB_WORKSPACE", sandbox.path("")).output();
    assert!(output.unwrap().stdout.starts_with(b"::error file=new/a.avdl,"));
}
