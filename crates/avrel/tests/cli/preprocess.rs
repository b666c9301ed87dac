//! One test for each fault of avro-preprocessor 0.9.1, W1 to W28, and the same conventions in a project.

use serde_json::{Value, json};

use crate::registry::with_registry;
use crate::sandbox::{Run, Sandbox};

const EXPAND: &str = "ReferencesExpander NullableOptionalExpander";

impl Sandbox {
    /// A record at its path name below `in/b`, with its fields in JSON5.
    fn record(&self, name: &str, fields: &str) -> &Self {
        self.definition(name, &format!("type: 'record', fields: [{fields}]"))
    }

    fn definition(&self, name: &str, body: &str) -> &Self {
        let (namespace, short) =
            format!("b.{name}").rsplit_once('.').map(|(a, b)| (a.to_owned(), b.to_owned())).unwrap();
        self.write(
            &format!("in/b/{}.exavsc", name.replace('.', "/")),
            format!("{{namespace: '{namespace}', name: '{short}', {body}}}"),
        )
    }

    fn preprocess(&self, modules: &str) -> Run {
        self.run(&format!("preprocess -i in -o out -b b -t b.type -m {modules}"))
    }

    fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// An output, which must be a valid schema by itself.
    fn output(&self, name: &str) -> Value {
        let path = format!("out/b/{}.avsc", name.replace('.', "/"));
        avrel::Schema::parse(&self.read(&path)).unwrap();
        self.json(&path)
    }
}

fn with_event(fields: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.record("t.E", fields);
    sandbox
}

const ID: &str = "{name: 'id', 'partition-field': true, type: 'long'}";

#[test]
fn only_generated_java_is_removed() {
    let sandbox = with_event("");
    sandbox
        .record("t.Old", "")
        .write("java_classes/Mine.java", "mine")
        .preprocess("JavaClassesCreator")
        .success();
    std::fs::remove_file(sandbox.path("in/b/t/Old.exavsc")).unwrap();
    sandbox.preprocess("JavaClassesCreator").success();
    let exists = |name| sandbox.path(&format!("java_classes/{name}.java")).exists();
    assert_eq!(["Mine", "b/t/E", "b/t/Old"].map(exists), [true, true, false]);
    sandbox.preprocess("JavaClassesCreator --java-output src").success();
    assert!(sandbox.read("src/b/t/E.java").contains("class E"));
}

#[cfg(unix)]
#[test]
fn a_link_is_named_by_its_own_path() {
    let sandbox = with_event("");
    sandbox.write("far/X.exavsc", "{name: 'b.t.L', type: 'fixed', size: 1}");
    std::os::unix::fs::symlink(sandbox.path("far/X.exavsc"), sandbox.path("in/b/t/L.exavsc")).unwrap();
    sandbox.preprocess("NamespaceChecker").success();
    assert_eq!(sandbox.output("t.L")["size"], 1);
    assert_eq!(std::fs::read_dir(sandbox.path("far")).unwrap().count(), 1);
}

#[test]
fn sorting_in_place_keeps_comments() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in/b/F.exavsc",
        "// top\n{\n size: 1, // bytes\n /* kind */\n type: 'fixed', name: 'b.F'\n}\n// end\n",
    );
    sandbox.ok("preprocess -i in -o in -b b -oe exavsc -j 1 -m AvroSorter");
    assert_eq!(
        sandbox.read("in/b/F.exavsc"),
        "// top\n{\n \"name\": \"b.F\",\n /* kind */\n \"type\": \"fixed\",\n \"size\": 1 // bytes\n}\n// end"
    );
    sandbox.write("in/b/G.yexavsc", "# top\nsymbols:\n- A # first\n# kind\ntype: enum\nname: b.G\n");
    sandbox.ok("preprocess -i in -o in -b b -ie yexavsc -oe yexavsc -of yaml -m AvroSorter");
    assert_eq!(
        sandbox.read("in/b/G.yexavsc"),
        "# top\nname: b.G\n# kind\ntype: enum\nsymbols:\n  - A # first\n"
    );
}

#[test]
fn two_files_for_one_output_are_refused() {
    with_event(ID)
        .record("t.Key", ID)
        .preprocess("KeysGenerator")
        .fails_with(1, "`b.t.Key` has the name of the key");
    let sandbox = with_event("");
    sandbox.write("in/b/t/E.avsc", sandbox.read("in/b/t/E.exavsc"));
    sandbox
        .preprocess("AvroSorter -ie avsc,exavsc")
        .fails_with(1, "in/b/t/E.avsc and in/b/t/E.exavsc are both");
}

#[test]
fn a_wrapper_is_named_where_it_was_defined() {
    let sandbox =
        with_event("{name: 'at', type: 'b.type.P'}, {name: 'z', nullable_optional: true, type: 'float'}");
    sandbox
        .record("type.P", "{name: 'x', nullable_optional: true, type: 'float'}")
        .preprocess(EXPAND)
        .success();
    assert_eq!(sandbox.output("t.E")["fields"][1]["type"], json!(["null", "b.type.OptionalFloat"]));
}

#[test]
fn recursion_is_legal_and_cycles_of_files_are_shown() {
    let sandbox = with_event("{name: 'next', type: ['null', 'b.t.E']}");
    sandbox.preprocess("SchemaDependenciesChecker ReferencesExpander").success();
    assert_eq!(sandbox.output("t.E")["fields"][0]["type"][1], "b.t.E");
    sandbox
        .record("type.A", "{name: 'b', type: ['null', 'b.type.B']}")
        .record("type.B", "{name: 'a', type: 'b.type.A'}");
    sandbox.preprocess("SchemaDependenciesChecker").fails_with(1, "b.type.A -> b.type.B -> b.type.A");
    sandbox.preprocess(EXPAND).success();
    assert_eq!(sandbox.output("type.B")["fields"][0]["type"]["fields"][0]["type"][1], "b.type.B");
}

#[test]
fn outputs_are_validated_and_names_resolve_as_in_avro() {
    with_event("{name: 'a', type: 'strng'}").preprocess("AvroSorter").fails_with(1, "did you mean `string`?");
    with_event("")
        .definition("type.S", "type: 'enum', symbols: ['a-b']")
        .preprocess("AvroSorter")
        .fails_with(1, "not a valid symbol");
    let decimal = with_event("{name: 'a', type: {type: 'bytes', logicalType: 'decimal'}}");
    decimal.preprocess("LogicalTypeChecker").fails_with(1, "needs a `precision`");
    let sandbox = with_event("{name: 'a', type: 'Near'}, {name: 'b', type: 'b.type.Inner'}");
    sandbox
        .record("t.Near", "")
        .record("type.Outer", "{name: 'i', type: {name: 'Inner', type: 'fixed', size: 2}}");
    sandbox.preprocess(EXPAND).success();
    assert_eq!(
        sandbox.output("t.E")["fields"][1]["type"],
        json!({"namespace": "b.type", "name": "Inner", "type": "fixed", "size": 2})
    );
    sandbox
        .record("t.F", "{name: 'a', type: 'b.type.Outr'}")
        .preprocess(EXPAND)
        .fails_with(1, "did you mean `b.type.Outer`?");
}

#[test]
fn values_are_left_alone() {
    let sandbox = Sandbox::new();
    let field = "{name: 'm', doc: 'b.type.T', default: {type: 'x', name: 'y'}, type: {type: 'map', values: 'string'}}";
    sandbox
        .definition("t.E", &format!("doc: '', type: 'record', fields: [{field}]"))
        .definition("type.T", "doc: '', type: 'fixed', size: 1");
    sandbox.preprocess("DocumentationChecker ReferencesExpander AvroSorter -c").success();
    assert!(
        sandbox
            .read("out/b/t/E.avsc")
            .contains(r#""doc": "b.type.T", "default": {"type": "x", "name": "y"}"#)
    );
}

#[test]
fn a_type_is_defined_once_and_real_clashes_fail() {
    let (inline, modules) = (
        "{name: 'k', type: {name: 'K', type: 'fixed', size: 1}}",
        "MetadataAdder ReferencesExpander KeysGenerator -d b.type.M",
    );
    let sandbox =
        with_event(&format!("{ID}, {{name: 'm', type: 'b.type.M'}}, {{name: 'n', type: 'b.type.N'}}"));
    sandbox
        .record("type.M", inline)
        .record("type.N", &format!("{inline}, {ID}"))
        .preprocess(modules)
        .success();
    let event = sandbox.output("t.E");
    assert_eq!(
        [&event["fields"][2]["type"], &event["fields"][3]["type"]["fields"][0]["type"]],
        ["b.type.M", "b.type.K"]
    );
    assert_eq!(sandbox.output("t.Key")["fields"].as_array().unwrap().len(), 1);
    sandbox
        .record("type.N", &inline.replace('1', "2"))
        .preprocess(modules)
        .fails_with(1, "`b.type.K` is defined twice");
    sandbox
        .record("type.N", &ID.replace("long", "int"))
        .preprocess(modules)
        .fails_with(1, "two different partition fields named `id`");
    sandbox
        .record("t.E", "{name: 'metadata', type: 'int'}")
        .preprocess(modules)
        .fails_with(1, "has a field `metadata` that is not");
}

#[test]
fn null_in_yaml_is_the_null_type() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in/b/E.yexavsc",
        "{name: b.E, type: record, fields: [{name: a, type: [null, string], default: null}]}",
    );
    sandbox.preprocess("AvroSorter -ie yexavsc -if yaml").success();
    assert_eq!(
        sandbox.output("E")["fields"][0],
        json!({"name": "a", "default": null, "type": ["null", "string"]})
    );
}

#[test]
fn a_file_without_a_namespace_takes_that_of_its_path() {
    let sandbox = with_event("{name: 'a', type: 'b.type.T'}, {name: 'b', type: 'b.type.T'}");
    sandbox.write("in/b/type/T.exavsc", "{name: 'T', type: 'fixed', size: 1}").preprocess(EXPAND).success();
    assert_eq!(sandbox.output("t.E")["fields"][0]["type"]["namespace"], "b.type");
}

#[test]
fn only_equal_types_share_a_wrapper() {
    let tags = |items| {
        format!("{{name: 'tags', nullable_optional: true, type: {{type: 'array', items: '{items}'}}}}")
    };
    let sandbox = with_event(&format!(
        "{}, {{name: 'in', type: {{name: 'In', type: 'record', fields: [{}]}}}}",
        tags("int"),
        tags("string")
    ));
    sandbox.preprocess(EXPAND).succeeds_with("gets the wrapper `b.t.OptionalTags2`");
    let second = &sandbox.output("t.E")["fields"][1]["type"]["fields"][0]["type"][1];
    assert_eq!([&second["name"], &second["fields"][0]["type"][1]["items"]], ["OptionalTags2", "string"]);
}

#[test]
fn keys_stay_on_an_optional_field() {
    let sandbox =
        with_event("{name: 'a', aliases: ['z'], deprecated: 'no', nullable_optional: true, type: 'string'}");
    sandbox
        .preprocess(&format!("{EXPAND} DeprecationMappingGenerator"))
        .succeeds_with("`aliases` stays on the optional field `a`");
    assert_eq!(sandbox.output("t.E")["fields"][0]["aliases"], json!(["z"]));
    assert_eq!(
        sandbox.json("deprecation-mapping.json"),
        json!({"b.t.E": {"deprecated-fields": [{"name": "a", "doc": "no"}]}})
    );
    sandbox.record("t.E", &ID.replace("type", "nullable_optional: true, type"));
    sandbox
        .preprocess(&format!("{EXPAND} KeysGenerator"))
        .fails_with(1, "the partition field `id` of `b.t.E`");
}

#[test]
fn user_ids_are_found_through_every_use() {
    let sandbox = with_event(
        "{name: 'a', type: 'b.type.U'}, {name: 'b', type: 'b.type.U'}, {name: 'c', logicalType: 'user_id', type: 'long'}",
    );
    sandbox.record(
        "type.U",
        "{name: 'id', type: {type: 'long', logicalType: 'user_id'}}, {name: 'boss', type: ['null', 'U']}",
    );
    sandbox.preprocess("ReferencesExpander SchemaMappingGenerator").success();
    assert_eq!(sandbox.json("schema-mapping.json")["b.t.E"]["user-id-fields"], json!(["a.id", "b.id", "c"]));
}

#[test]
fn misspelt_settings_fail() {
    let sandbox = with_event("");
    sandbox
        .record("type.Meta", "")
        .preprocess("MetadataAdder -d b.type.Mata")
        .fails_with(1, "did you mean `b.type.Meta`?");
    sandbox.run("preprocess -i none -o out -b b").fails_with(1, "cannot read none/b");
    sandbox.preprocess("AvroSorter -of yml").fails_with(2, "yml");
    sandbox.preprocess("AvroSorter -ksns=Topic").fails_with(2, "Topic");
    sandbox.preprocess("AvroSortr").fails_with(1, "did you mean `AvroSorter`?");
    with_event("{name: 'a', nullable_optional: 'true', type: 'int'}")
        .preprocess(EXPAND)
        .fails_with(1, "must be true or false");
}

#[test]
fn all_events_of_a_topic_agree_on_names_and_types() {
    let sandbox = with_event(ID);
    sandbox.record("t.F.Sub", "").record("type.A", ID).record("type.B", "").record("InBase", "");
    sandbox.preprocess("SchemaMappingGenerator").success();
    sandbox
        .record("t.G", &ID.replace("long", "string"))
        .preprocess("SchemaMappingGenerator")
        .fails_with(1, "id: string");
}

#[test]
fn the_key_comes_from_the_first_event_by_name() {
    let sandbox = Sandbox::new();
    for name in ["M", "Z", "A", "K"] {
        sandbox.record(&format!("t.{name}"), &ID.replace("type", &format!("doc: '{name}', type")));
    }
    sandbox.preprocess("KeysGenerator").success();
    assert_eq!(sandbox.output("t.Key")["fields"][0]["doc"], "A");
}

#[test]
fn a_generated_key_is_made_again() {
    let sandbox = with_event(ID);
    sandbox.definition("t.Key", "doc: 'The autogenerated Kafka key for topic t', type: 'record', fields: []");
    sandbox.preprocess("AvroSorter").success();
    assert_eq!(sandbox.output("t.Key")["fields"], json!([]));
    sandbox.preprocess("KeysGenerator").success();
    assert_eq!(sandbox.output("t.Key")["fields"][0]["name"], "id");
}

#[test]
fn deprecations_use_full_names_and_real_symbols() {
    let sandbox = with_event("{name: 'a', type: {name: 'x.F', deprecated: 'old', type: 'fixed', size: 1}}");
    sandbox.preprocess("DeprecationMappingGenerator").success();
    assert_eq!(
        sandbox.json("deprecation-mapping.json"),
        json!({"x.F": {"deprecated-fields": [], "deprecated": "old"}})
    );
    sandbox.definition("type.S", "type: 'enum', symbols: ['A'], 'deprecated-symbols': ['B']");
    sandbox.preprocess("DeprecationMappingGenerator").fails_with(1, "\"B\" is not a symbol");
}

#[test]
fn logical_types_and_names_are_checked() {
    let check = |field: &str| with_event(field).preprocess("LogicalTypeChecker");
    check("{name: 'a', type: {type: 'long', logicalType: 'timestamp-milis'}}")
        .succeeds_with("did you mean `timestamp-millis`?");
    check("{name: 'a', type: {type: 'long', logicalType: 'epoch'}}").succeeds_with("is not one of Avro's");
    check("{name: 'a', type: 'int', logicalType: 'date'}").succeeds_with("has no effect on a field");
    check("{name: 'a', type: {type: 'string', logicalType: 'local-timestamp-millis'}}")
        .fails_with(1, "it needs `long`");
    check("{name: 'a-b', type: 'int'}, {name: '1x', type: 'int'}").fails_with(1, "2 errors");
}

#[test]
fn prefixes_match_whole_parts() {
    let sandbox = Sandbox::new();
    sandbox.record("typeahead.E", ID).record("tt.E", ID).preprocess("KeysGenerator -ke b.t").success();
    assert_eq!([&sandbox.output("typeahead.Key")["name"], &sandbox.output("tt.Key")["name"]], ["Key"; 2]);
}

#[test]
fn a_fixed_decimal_and_an_enum_default_pass() {
    let sandbox = with_event(
        "{name: 'a', type: {name: 'D', type: 'fixed', size: 8, logicalType: 'decimal', precision: 9}}",
    );
    sandbox
        .definition("type.S", "default: 'A', type: 'enum', symbols: ['A']")
        .preprocess("DefaultValueNullChecker LogicalTypeChecker")
        .success();
    assert_eq!(sandbox.output("type.S")["default"], "A");
}

#[test]
fn unusual_schemas_pass() {
    let sandbox = with_event("{name: 'a', doc: ['x', 'y'], nullable_optional: true, type: 'int'}");
    sandbox
        .write("in/b/t/U.exavsc", "['int', 'b.t.S']")
        .write("in/b/type/M.exavsc", "{name: 'b.type.M', type: 'record', fields: []}");
    sandbox
        .definition("t.S", "type: 'enum', symbols: ['A']")
        .definition("type.F", "deprecated: 'no', type: 'fixed', size: 1");
    sandbox.write(
        "in/b/rpc/P.exavsc",
        "{protocol: 'b.rpc.P', messages: {m: {deprecated: 'no', request: [], response: 'null'}}}",
    );
    sandbox.write("in/b/type/Y.yexavsc", "{name: b.type.Y, since: 2020-01-01, type: fixed, size: 1}");
    sandbox.preprocess(&format!("NamespaceChecker MetadataAdder {EXPAND} DeprecationMappingGenerator -d b.type.M -ie exavsc,yexavsc")).success();
    assert_eq!(sandbox.json("out/b/t/E.avsc")["fields"][1]["type"][1]["doc"], "x y (Optional Value)");
    assert_eq!([&sandbox.output("t.U")[1]["name"], &sandbox.output("type.Y")["since"]], ["S", "2020-01-01"]);
    assert_eq!(
        sandbox.json("deprecation-mapping.json")["b.rpc.P"]["deprecated-fields"],
        json!([{"name": "m", "doc": "no"}])
    );
}

#[test]
fn the_extension_chooses_the_format() {
    let sandbox = with_event("/* a comment */ {name: 'y', type: 'b.type.Y'}");
    sandbox.write("in/b/type/Y.yexavsc", "name: b.type.Y # too\ntype: fixed\nsize: 1\n");
    sandbox.preprocess("ReferencesExpander -ie exavsc,yexavsc").success();
    assert_eq!(sandbox.output("t.E")["fields"][0]["type"]["size"], 1);
}

#[test]
fn a_missing_registry_is_said_first() {
    let sandbox = Sandbox::new();
    sandbox
        .definition("type.F", "doc: '', type: 'fixed', size: 1")
        .preprocess("SchemaRegistrar")
        .fails_with(2, "need -s URL");
    assert!(!sandbox.path("out").exists());
    sandbox.preprocess("").succeeds_with("are skipped");
}

#[test]
fn everything_is_reported_with_places_and_reasons() {
    let sandbox = with_event("{name: 'a', default: 1, type: 'int'}");
    sandbox.write("in/b/t/F.exavsc", "\n{name: 'G', type: 'fixed', size: 1}");
    let run =
        sandbox.preprocess("NamespaceChecker DefaultValueNullChecker").fails_with(1, "in/b/t/F.exavsc:2:8");
    assert!(run.stderr.contains("default-not-null"));
    let (sandbox, server) = with_registry();
    let publish = format!("SchemaRegistryChecker SchemaRegistrar -s {} -u ids.json", server.url());
    sandbox.record("t.E", "").record("t.F", "").preprocess(&publish).success();
    assert_eq!(sandbox.json("ids.json")["t-b.t.F"], json!({"previousSchemaId": null, "newSchemaId": 2}));
    let run = sandbox
        .record("t.E", ID)
        .record("t.F", ID)
        .preprocess(&publish)
        .fails_with(1, "t-b.t.E is not compatible");
    assert!(
        run.stderr.contains("t-b.t.F is not compatible") && run.stderr.contains("default"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_failed_run_writes_nothing_and_stale_files_are_named() {
    let sandbox = with_event("{name: 'a', deprecated: true, type: 'int'}");
    sandbox
        .preprocess("SchemaMappingGenerator DeprecationMappingGenerator")
        .fails_with(1, "must be a string");
    assert!(!sandbox.path("schema-mapping.json").exists() && !sandbox.path("out").exists());
    sandbox
        .write("out/b/t/Gone.avsc", "\"int\"")
        .preprocess("AvroSorter")
        .succeeds_with("out/b/t/Gone.avsc has no source");
}

#[test]
fn a_wrong_url_does_not_pass_the_check() {
    let (sandbox, server) = with_registry();
    sandbox
        .record("t.E", "")
        .preprocess(&format!("SchemaRegistryChecker -s {}/wrong", server.url()))
        .fails_with(1, "404");
}

#[test]
fn a_dot_in_a_file_name_does_not_lose_its_folder() {
    let sandbox = with_event("");
    sandbox
        .write("in/b/t/F.v1.exavsc", "{name: 'F', type: 'fixed', size: 1}")
        .preprocess("AvroSorter")
        .success();
    assert_eq!(sandbox.output("t.F.v1")["size"], 1);
}

#[test]
fn comments_stay_beside_aliases_and_inlined_types() {
    let sandbox = Sandbox::new();
    sandbox.write("in/b/F.yexavsc", format!("doc: {}\nname: b.F\ntype: fixed\nsize: 1\n", "x".repeat(300)));
    sandbox.write(
        "in/b/A.yexavsc",
        "name: b.A\ntype: record\nfields:\n- name: a\n  type: b.F\n# b\n- name: b\n  type: &t int # one\n- name: c\n  type: *t # two\n",
    );
    sandbox.ok("preprocess -i in -o out -ie yexavsc -of yaml -m ReferencesExpander");
    let text = sandbox.read("out/b/A.avsc");
    assert!(
        text.ends_with(
            "size: 1\n  # b\n  - name: b\n    type: int # one\n  - name: c\n    type: int # two\n"
        ),
        "{text}"
    );
}

#[test]
fn a_comment_after_quoted_yaml_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in/b/F.yexavsc",
        "size: 1\ndoc: 'it''s' # 'a'\nx: \"\\\" #\" # \"b\"\ntype: fixed\nname: b.F\n",
    );
    sandbox.ok("preprocess -i in -o in -ie yexavsc -oe yexavsc -of yaml -m AvroSorter");
    assert_eq!(
        sandbox.read("in/b/F.yexavsc"),
        "name: b.F\ndoc: it's # 'a'\ntype: fixed\nsize: 1\nx: '\" #' # \"b\"\n"
    );
}

#[test]
fn long_quoted_yaml_is_folded_and_reads_back() {
    let (sandbox, doc) = (Sandbox::new(), "it's: a\\ \"b\"\n c\t d  e ".repeat(30));
    sandbox.definition("F", &format!("type: 'fixed', size: 1, doc: {}", json!(doc)));
    sandbox.ok("preprocess -i in -o yaml -of yaml -oe yexavsc -m AvroSorter");
    assert!(sandbox.read("yaml/b/F.yexavsc").lines().all(|line| line.len() < 100));
    sandbox.ok("preprocess -i yaml -o out -ie yexavsc -m AvroSorter");
    assert_eq!(sandbox.output("F")["doc"], doc);
}

#[test]
fn no_config_is_printed_for_a_missing_input() {
    Sandbox::new().run("preprocess -i missing -o out --print-config").fails_with(1, "missing");
}

#[test]
fn the_printed_config_publishes_what_preprocess_did() {
    let (sandbox, server) = with_registry();
    let optional = |doc| {
        format!(
            "{ID}, {{name: 'a', doc: ['{doc}'], nullable_optional: true, type: 'int'}}, {{name: 'b', deprecated: 'no', type: 'int'}}"
        )
    };
    sandbox
        .record("t.E", &optional("one"))
        .record("t.F", &optional("two"))
        .record("type.M", "")
        .write("in/other/X.avsc", "broken");
    let modules = format!(
        "DocumentationCondenser MetadataAdder {EXPAND} KeysGenerator SchemaMappingGenerator DeprecationMappingGenerator SchemaRegistrar -tp eu -d b.type.M -s {}",
        server.url()
    );
    sandbox.preprocess(&modules).success();
    sandbox.write("avrel.toml", sandbox.preprocess(&format!("{modules} --print-config")).success());
    assert_eq!(sandbox.ok("registry plan"), "0 new, 0 update, 4 unchanged, 0 superseded, 0 refused\n");
    sandbox.ok("build -o built");
    for mapping in ["schema-mapping.json", "deprecation-mapping.json"] {
        assert_eq!(sandbox.json(&format!("built/{mapping}")), sandbox.json(mapping));
    }
}

#[test]
fn conventions_apply_to_idl() {
    let (sandbox, server) = with_registry();
    let conventions =
        "topics = true\nkeys = true\nnullable-optional = true\ntypes = \"common\"\nmetadata = \"c.Meta\"";
    sandbox.write(
        "avrel.toml",
        format!("sources = [\"in\"]\n[conventions]\n{conventions}\n[registry]\nstrategy = \"topic\"\n"),
    );
    sandbox.write("in/common/meta.avdl", "namespace c; record Meta { long at; }");
    let order = "namespace o; record Line { int n; } record Placed { long @partition-field(true) id; Line @nullable_optional(true) line; }";
    sandbox.write("in/orders/placed.avdl", order).ok("build -o out");
    let names = |path| {
        sandbox.json(path)["fields"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["name"].to_string())
            .collect::<String>()
    };
    assert_eq!(
        ["out/o/Placed.avsc", "out/o/Line.avsc", "out/o/Key.avsc"].map(names),
        [r#""metadata""id""line""#, r#""n""#, r#""id""#]
    );
    assert!(sandbox.ok("schema show in/orders/placed.avdl#Placed").contains("OptionalLine"));
    let plan = sandbox.ok(&format!("registry plan --url {}", server.url()));
    assert!(plan.contains("orders-key") && plan.contains("orders-value") && plan.contains("2 new"), "{plan}");
    sandbox.write("in/audit/seen.avdl", "record a.Seen { long @partition-field(true) id; o.Placed order; }");
    sandbox.run("build -o out").fails_with(1, "`o.Placed` is the message of a topic");
}
