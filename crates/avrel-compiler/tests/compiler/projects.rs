use avrel_compiler::{Compiler, Contents};
use avrel_schema::Code;
use avrel_testkit::{field, fixed, record};

use crate::{codes, compile, folder, schema};

#[test]
fn the_order_of_files_does_not_matter() {
    let trip = record("a.Trip", &[field("f", "b.Fare")]).to_string();
    let fare = record("b.Fare", &[field("c", "int")]).to_string();
    let forward = schema(&[("1.avsc", &trip), ("2.avsc", &fare)], "a.Trip");
    assert_eq!(
        forward.to_json_pretty(),
        schema(&[("1.avsc", &fare), ("2.avsc", &trip)], "a.Trip").to_json_pretty()
    );
    assert!(forward.to_string().contains(r#""name":"Fare","namespace":"b""#));
}

#[test]
fn a_shared_type_is_defined_at_its_first_use_whether_named_or_copied() {
    let top = "namespace a; record Top { L l; R r; }";
    let expected = concat!(
        r#"{"name":"a.Top","type":"record","fields":[{"name":"l","type":{"name":"a.L","type":"record","fields":"#,
        r#"[{"name":"g","type":{"name":"a.Geo","type":"fixed","size":8}}]}},{"name":"r","type":{"name":"a.R","#,
        r#""type":"record","fields":[{"name":"g","type":"a.Geo"}]}}]}"#,
    );
    for left in [fixed("Geo", 8), "Geo".into()] {
        let left = record("a.L", &[field("g", left)]).to_string();
        let right = record("a.R", &[field("g", fixed("Geo", 8))]).to_string();
        assert_eq!(
            schema(&[("t.avdl", top), ("l.avsc", &left), ("r.avsc", &right)], "a.Top").canonical_form(),
            expected
        );
    }
}

#[test]
fn records_may_recurse_through_each_other_across_syntaxes() {
    let sources = [
        ("a.avdl", "record A { B? b; }"),
        ("b.exavsc", "{type: 'record', name: 'B', fields: [{name: 'a', type: 'A'}]}"),
    ];
    for name in ["A", "B"] {
        let bundle = schema(&sources, name);
        assert_eq!(avrel_schema::Schema::parse(&bundle.to_string()).unwrap(), bundle);
    }
}

#[test]
fn a_list_builds_as_several_types_in_any_order() {
    let list = format!("[{}, {}]", record("A", &[field("f", "F")]), fixed("F", 1));
    let project = compile(&[("all.avsc", &list)]).unwrap();
    assert_eq!(project.schemas().map(|it| it.root().label().to_owned()).collect::<Vec<_>>(), ["A", "F"]);
}

#[test]
fn include_folders_supply_only_what_is_needed() {
    let root = folder(&[
        ("src/a.avdl", "record A { Used u; }"),
        ("lib/used.avdl", "record Used { Deeper d; } record Unused { Missing m; }"),
        ("lib/deep/deeper.avdl", "fixed Deeper(1);"),
        ("lib/broken.avsc", "{"),
    ]);
    let project =
        Compiler::new().path(root.path().join("src")).include(root.path().join("lib")).compile().unwrap();
    assert_eq!(project.schemas().len(), 1);
    assert!(project.schema("A").unwrap().to_string().contains("Deeper"));
}

#[test]
fn a_library_cannot_bring_another_version_of_a_type() {
    let stale = record("Used", &[field("g", fixed("Geo", 9))]).to_string();
    let root = folder(&[("src/a.avdl", "fixed Geo(8); record A { Used u; }"), ("lib/used.avsc", &stale)]);
    let compiler = Compiler::new().path(root.path().join("src")).include(root.path().join("lib"));
    assert_eq!(codes(compiler.compile()), [Code::ConflictingTypes]);
}

#[test]
fn one_file_finds_its_types_beside_it_or_in_its_project() {
    let files = [
        ("x/a.avdl", "schema A; record A { B b; }"),
        ("x/b.avdl", "record B { C c; }"),
        ("y/c.avdl", "fixed C(1);"),
    ];
    let root = folder(&files);
    let compile_file = || Compiler::new().compile_file(root.path().join("x/a.avdl"));
    assert!(compile_file().unwrap_err().to_string().contains("cannot find type `C`"));
    std::fs::write(root.path().join("avrel.toml"), "").unwrap();
    assert!(
        matches!(compile_file().unwrap().contents, Contents::Schema(schema) if schema.find("C").is_some())
    );
}

#[test]
fn files_as_people_save_them_give_the_same_schema() {
    let clean = "namespace a;\n/**\n * One.\n * Two.\n */\nrecord R { int n; }\n";
    let windows = format!("\u{feff}\r\n{}\r\n", clean.replace('\n', "\r\n"));
    let root = folder(&[("My Schemas/R.AVDL", &windows), (".git/ignored.avsc", "{")]);
    let project = avrel_compiler::compile([root.path()]).unwrap();
    assert_eq!(project.schema("a.R").unwrap(), schema(&[("r.avdl", clean)], "a.R"));
    std::fs::write(root.path().join("utf16.avsc"), b"\xff\xfe{\0}\0").unwrap();
    assert!(
        avrel_compiler::compile([root.path()]).unwrap_err().to_string().contains("save the file as UTF-8")
    );
}

#[cfg(unix)]
#[test]
fn links_are_followed_but_a_loop_is_an_error() {
    let root = folder(&[("src/a.avdl", "record A { B b; }"), ("other/b.avdl", "fixed B(1);")]);
    std::os::unix::fs::symlink("../other", root.path().join("src/linked")).unwrap();
    assert_eq!(avrel_compiler::compile([root.path().join("src")]).unwrap().schemas().len(), 2);
    std::os::unix::fs::symlink("../src", root.path().join("other/back")).unwrap();
    assert_eq!(codes(avrel_compiler::compile([root.path().join("src")])), [Code::File]);
}

#[test]
fn a_chain_of_types_is_accepted_up_to_the_nesting_limit() {
    let chain = |len: usize, last: &str| {
        let links: String = (1..len).map(|at| format!("record T{at} {{ T{} next; }}\n", at + 1)).collect();
        format!("{links}record T{len} {{ {last} end; }}")
    };
    let longest = schema(&[("chain.avdl", &chain(333, "int"))], "T1");
    assert_eq!(avrel_schema::Schema::parse(&longest.to_json_pretty()).unwrap(), longest);
    for (len, last) in [(334, "int"), (50_000, "int"), (50_000, "T1")] {
        assert_eq!(codes(compile(&[("chain.avdl", &chain(len, last))])), [Code::Limit]);
    }
}

#[test]
fn a_file_outside_the_sources_prefers_the_files_beside_it() {
    for (config, old) in [
        ("sources = ['v2']", "v1"),
        ("exclude = ['v1']", "v1"),
        ("exclude = ['v1/o.avdl', 'v1/addr.avdl']", "v1"),
        ("", ".v1"),
    ] {
        let order = "schema O; record O { Addr a; Money m; }";
        let root = folder(&[
            ("avrel.toml", config),
            (&format!("{old}/o.avdl"), order),
            (&format!("{old}/addr.avdl"), "fixed Addr(1);"),
            ("v2/o.avdl", order),
            ("v2/addr.avdl", "fixed Addr(2); fixed Money(8);"),
        ]);
        for (version, size) in [(old, 1), ("v2", 2)] {
            let compiled = Compiler::new().compile_file(root.path().join(version).join("o.avdl")).unwrap();
            let expected = format!(r#""name":"Addr","type":"fixed","size":{size}"#);
            assert!(compiled.types[0].canonical_form().contains(&expected), "{config}");
        }
    }
}

#[test]
fn an_exclusion_is_a_path_and_not_a_pattern() {
    let root = folder(&[("old/a.avdl", "fixed A(1);")]);
    let compile = |entry| Compiler::new().path(root.path()).exclude(root.path().join(entry)).compile();
    assert_eq!(compile("missing/b.avdl").unwrap().schemas().len(), 1);
    for pattern in ["old/*.avdl", "**/a.avdl"] {
        assert_eq!(codes(compile(pattern)), [Code::Config]);
    }
}

#[test]
fn any_line_end_ends_a_line_of_a_doc() {
    let idl = "/**\n * One.\n *\n * Two.\n */\nrecord R { int n; }\n";
    assert_eq!(schema(&[("r.avdl", &idl.replace('\n', "\r"))], "R"), schema(&[("r.avdl", idl)], "R"));
}
