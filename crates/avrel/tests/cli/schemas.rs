use crate::sandbox::Sandbox;

#[test]
fn a_new_project_builds_from_anywhere_and_is_not_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.ok("init events");
    sandbox.ok("build events");
    assert!(sandbox.read("events/build/example/UserSignedUp.avsc").contains("timestamp-millis"));
    let inside = sandbox.command("build").current_dir(sandbox.path("events/schemas")).output().unwrap();
    assert!(String::from_utf8_lossy(&inside.stderr).contains("1 unchanged"));
    sandbox.run("init events").fails_with(1, "already exists");
    sandbox.run("build events/schemas/user_signed_up.avdl").fails_with(2, "-o DIR");
}

#[test]
fn the_example_builds() {
    let sandbox = Sandbox::new();
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/shop");
    assert!(sandbox.command("build -o out").arg(example).output().unwrap().status.success());
    assert!(sandbox.read("out/shop/orders/OrderPlaced.avsc").contains("event_id"));
    assert!(sandbox.read("out/orders/order_service.avpr").contains("OrderNotFound"));
}

#[test]
fn a_failed_build_leaves_the_earlier_outputs() {
    let sandbox = Sandbox::new();
    sandbox.write("a.avdl", "fixed A(1);").ok("build -o out");
    let before = sandbox.read("out/A.avsc");
    sandbox
        .write("a.avdl", "fixed A(2); record B { C c; }")
        .run("build -o out")
        .fails_with(1, "--> a.avdl:1:24");
    assert_eq!(sandbox.read("out/A.avsc"), before);
}

#[test]
fn findings_come_as_json_or_github_annotations() {
    let sandbox = Sandbox::new();
    sandbox.write("a.avdl", "record A {\n  strng s;\n}");
    let report: serde_json::Value =
        serde_json::from_str(&sandbox.run("check --format json").fails_with(1, "").text()).unwrap();
    let first = &report["diagnostics"][0];
    assert_eq!(
        (&first["code"], &first["line"], &first["edit"]["text"]),
        (&"unknown-type".into(), &2.into(), &"string".into())
    );
    let annotation = "::error file=a.avdl,line=2,col=3,title=unknown-type::cannot find type `strng`%0Ahelp: did you mean `string`?\n";
    assert_eq!(sandbox.run("check --format github").fails_with(1, "").text(), annotation);
}

#[test]
fn a_mistake_in_the_settings_names_its_line() {
    let sandbox = Sandbox::new();
    sandbox
        .write("avrel.toml", "\u{feff}output = \"build\"\r\nsource = []\r\n")
        .run("check")
        .fails_with(1, "avrel.toml:2:1");
}

#[test]
fn one_type_of_a_file_can_be_chosen() {
    let sandbox = Sandbox::new();
    sandbox.write("p.avdl", "@namespace(\"k\") protocol P { fixed H(4); record Pair { H a; H b; } }");
    sandbox.run("schema canonical p.avdl").fails_with(1, "p.avdl#k.Pair");
    assert_eq!(sandbox.ok("schema canonical p.avdl#H"), "{\"name\":\"k.H\",\"type\":\"fixed\",\"size\":4}\n");
    assert_eq!(sandbox.ok("schema fingerprint p.avdl#k.Pair"), format!("{}\n", 0x1918_f7fc_1c1e_f3f4_i64));
}

#[test]
fn show_converts_between_syntaxes() {
    let sandbox = Sandbox::new();
    let idl =
        "namespace a;\n\nschema R;\n\n/** Doc. */\nrecord R {\n  date? day = null;\n  array<R> more;\n}\n";
    let yaml = sandbox.write("r.avdl", idl).ok("schema show r.avdl --as yaml");
    let json = sandbox.write("r.avsc.yaml", yaml).ok("schema show r.avsc.yaml");
    assert_eq!(sandbox.run_with("schema show - --as idl", &json).success(), idl);
    assert_eq!(sandbox.run_with("idl -", idl).success(), json);
}

#[test]
fn completions_name_the_commands() {
    assert!(Sandbox::new().ok("completions bash").contains("fingerprint"));
}

#[test]
fn the_deepest_schema_comes_back_from_yaml() {
    let sandbox = Sandbox::new();
    let links: String = (1..333).map(|at| format!("record T{at} {{ T{} next; }}\n", at + 1)).collect();
    sandbox.write("chain.avdl", format!("schema T1; {links} record T333 {{ int end; }}"));
    sandbox.write("chain.yaml", sandbox.ok("schema show chain.avdl --as yaml"));
    assert!(sandbox.ok("schema canonical chain.yaml") == sandbox.ok("schema canonical chain.avdl"));
}

#[test]
fn sources_beside_outputs_are_still_read() {
    let sandbox = Sandbox::new();
    sandbox.write("src/avro/a.avdl", "record A { int x; }").ok("gen python . -o src");
    sandbox.ok("build . -o out");
    sandbox.run("check .").succeeds_with("Checked 1 file");
    sandbox.write("out/b.avdl", "record B { C c; }").run("check .").fails_with(1, "out/b.avdl:1:12");
}

#[test]
fn a_single_type_is_shown_as_itself_and_not_as_a_union() {
    let sandbox = Sandbox::new();
    sandbox.write("r.avdl", "record R { string a; }");
    for (syntax, name) in [("json", "r.avsc"), ("yaml", "r.avsc.yaml")] {
        sandbox.write(name, sandbox.ok(&format!("schema show r.avdl --as {syntax}")));
        assert_eq!(sandbox.ok(&format!("schema canonical {name}")), sandbox.ok("schema canonical r.avdl"));
    }
}

#[test]
fn an_optional_value_has_one_wrapper_in_every_syntax() {
    let sandbox = Sandbox::new();
    sandbox.write("avrel.toml", "[conventions]\nnullable-optional = true\n");
    sandbox.write("a.avdl", "record A { string @nullable_optional(true) email; }");
    let field = r#"{"name": "phone", "type": "string", "nullable_optional": true}"#;
    sandbox.write("b.avsc", format!(r#"{{"type": "record", "name": "B", "fields": [{field}]}}"#));
    sandbox.ok("build -o out");
    for name in ["out/A.avsc", "out/B.avsc"] {
        let built: serde_json::Value = serde_json::from_str(&sandbox.read(name)).unwrap();
        assert_eq!(built["fields"][0]["type"][1]["name"], "OptionalString");
    }
}
