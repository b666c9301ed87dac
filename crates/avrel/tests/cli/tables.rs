use serde_json::{Value, json};

use crate::sandbox::Sandbox;

#[test]
fn extract_writes_a_mapping_and_later_widens_it_with_its_annotations() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "m.json",
        r#"{"n":7,"kind":"Sale-EU","data":{"id":1,"at":"2020-01-02 03:04:05","price":2.5}}"#,
    );
    assert!(
        sandbox
            .ok("extract -input m.json -messageType kind -trimAfterDash true")
            .contains("Output: m.json.avro")
    );
    let mut mapping: Value = serde_json::from_str(&sandbox.read("m.json.avro")).unwrap();
    let fields = json!([{"name": "id", "type": "long"}, {"name": "at", "type": "string"}, {"name": "price", "type": "double"}]);
    assert_eq!(
        mapping,
        json!({"avroSchema": [{"type": "record", "name": "Sale", "fields": fields}], "annotations": []})
    );
    mapping["annotations"] = json!([{"path": "Sale.id", "isKey": "true"}]);
    sandbox.write("m.json.avro", mapping.to_string());
    sandbox.write(
        "more.json",
        r#"{"data":{"id":1,"price":3,"tags":["a"]},"kind":"Sale"} {"kind":"Shop","data":{"id":2}}"#,
    );
    sandbox.ok("extract -input more.json -output m.json.avro -messageType kind");
    let load =
        "flatten m.json more.json --mapping m.json.avro --message-type kind --trim-after-dash --to csv";
    sandbox.run(&format!("{load} -o a")).succeeds_with("gave no column (see --keep-envelope): n (1)");
    sandbox.ok(&format!("{load} -o b --keep-envelope n"));
    assert_eq!(
        sandbox.read("b/Sale.csv"),
        "n,id,at,price,tags__present\n7,1,2020-01-02 03:04:05,2.5,false\n,1,,3.0,true\n"
    );
    sandbox.run(&format!("{load} -o c --mode merge")).fails_with(1, "`Shop` has none");
}

#[test]
fn inferred_loads_go_on_from_the_schema_of_the_last() {
    let sandbox = Sandbox::new();
    sandbox.run_with("flatten - --name T -o out --to csv", r#"[{"a": 1.5, "b": true}]"#).success();
    assert_eq!(
        sandbox.run_with("flatten - --name T -o out --to csv", r#"{"c": "x", "a": 2}"#).success(),
        "T  1 row\n"
    );
    assert_eq!(sandbox.read("out/T.csv"), "_row,a,b,c\n1,1.5,true,\n2,2.0,,x\n");
    sandbox
        .run_with("flatten - --name T -o out --to csv", r#"{"a": "x"}"#)
        .fails_with(1, "nothing was written");
    sandbox.run_with("flatten - --name T -o out", "{}").fails_with(1, "another format");
}

#[test]
fn a_bad_message_fails_the_load_unless_there_is_a_rejects_file() {
    let sandbox = Sandbox::new();
    sandbox
        .write("r.avdl", "record R { int a; }")
        .write("r.jsonl", "{\"a\":1}\n{\"a\":\"x\"}\n{\"a\":3,\"b\":0}\n");
    for target in ["out", "out.sqlite"] {
        sandbox
            .run(&format!("flatten r.jsonl --schema r.avdl -o {target}"))
            .fails_with(1, "r.jsonl: line 2, column 6, field a");
        assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 2);
    }
    sandbox
        .run("flatten r.jsonl --schema r.avdl -o out --rejects bad.jsonl --drop-unknown")
        .succeeds_with("Dropped these fields: R.b (1)");
    let reject: Value = serde_json::from_str(&sandbox.read("bad.jsonl")).unwrap();
    assert_eq!(
        [&reject["line"], &reject["path"], &reject["message"]],
        [&json!(2), &json!("a"), &json!("{\"a\":\"x\"}")]
    );
    sandbox.run_with("flatten - --schema r.avdl -o out --rejects bad.jsonl", "{}").success();
    assert_eq!(sandbox.read("bad.jsonl").lines().count(), 2);
}

#[test]
fn avro_input_is_resolved_and_loses_no_field_unasked() {
    let sandbox = Sandbox::new();
    sandbox
        .write("R.jsonl", r#"{"a":1,"b":"x"}"#)
        .write("r.avdl", "record R { double a; int c = 5; }")
        .ok("convert R.jsonl r.avro");
    sandbox
        .run("flatten r.avro --schema r.avdl -o out --to csv")
        .fails_with(1, "neither has nor ignores the field `R.b`");
    sandbox.ok("flatten r.avro --schema r.avdl -o out --to csv --drop-unknown");
    assert_eq!(sandbox.read("out/R.csv"), "_row,a,c\n1,1.0,5\n");
}

#[test]
fn convert_goes_through_parquet_and_arrow_and_out_to_csv() {
    let (sandbox, line) = (Sandbox::new(), "{\"a b\":{\"n\":1},\"u\":[1,\"=x\"],\"s\":\"@\"}\n");
    sandbox.write("in.jsonl", line).ok("convert in.jsonl a.parquet --codec zstandard");
    sandbox.ok("convert a.parquet a.arrow");
    assert_eq!(sandbox.ok("convert a.arrow -"), line);
    assert_eq!(sandbox.ok("convert a.arrow - --to csv"), "a b_n,u,s\n1,\"[1,\"\"=x\"\"]\",'@\n");
}

#[test]
fn sql_and_explain_show_the_tables_of_messages_only() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s/o.avdl",
        "record Line { decimal(9, 2) price; } record Order { uuid id; array<Line> lines; }",
    );
    let sql = sandbox.ok("gen sql s");
    assert!(
        sql.contains("\"price\" numeric(9, 2)")
            && sql.contains("FOREIGN KEY (\"Order_row\") REFERENCES \"Order\" (\"_row\")")
            && !sql.contains("\"Line\""),
        "{sql}"
    );
    assert!(
        sandbox
            .ok("flatten --explain --schema s/o.avdl#Order")
            .contains("Order_lines (from Order.lines[], a child of Order)")
    );
}

#[test]
fn a_load_refuses_what_would_lose_or_mix_data() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jsonl", r#"{"t": "2020-01-01"}"#).ok("flatten a.jsonl -o t --detect all");
    sandbox.run("flatten a.jsonl -o t --rejects ./a.jsonl").fails_with(2, "would replace");
    sandbox.run("flatten a.jsonl -o a.db --rejects a.db").fails_with(2, "would replace");
    sandbox
        .write("b.jsonl", r#"{"t": 20200102}"#)
        .run("flatten b.jsonl -o t --name a")
        .fails_with(1, "`a.t` is");
    std::fs::remove_file(sandbox.path("t/a.parquet")).unwrap();
    sandbox.run("flatten a.jsonl -o t").fails_with(1, "has lost a.parquet");
    let messages =
        |[a, b]: [&str; 2]| format!(r#"{{"e": "{a}", "data": {{}}}} {{"e": "{b}", "data": {{}}}}"#);
    let load = "flatten m.json --message-type e -o m.db";
    assert_eq!(sandbox.write("m.json", messages(["注文", "顧客"])).ok(load).lines().count(), 2);
    sandbox.write("m.json", messages(["a.b", "a_b"])).run(load).fails_with(1, "would both be named");
}

#[test]
fn a_folder_of_parquet_is_one_table_and_a_mapping_in_it_is_passed_over() {
    let sandbox = Sandbox::new();
    sandbox.write("parts/a.jsonl", r#"{"n": 1}"#).ok("extract --input parts/a.jsonl");
    sandbox.ok("convert parts/a.jsonl parts/b.parquet");
    assert_eq!(sandbox.ok("flatten parts -o t"), "a  2 rows\n");
}

#[test]
fn extract_says_when_messages_are_not_records() {
    let sandbox = Sandbox::new();
    let many: serde_json::Map<_, _> = (0..1001).map(|at| (format!("k{at}"), json!(at))).collect();
    sandbox.write("m.json", Value::from(many).to_string());
    sandbox.run("extract --input m.json").fails_with(1, "these messages have the type `map`");
    assert!(sandbox.ok("flatten m.json -o t").contains("1001 rows"));
}

#[test]
fn compressed_files_in_a_folder_are_read_too() {
    let (sandbox, mut gzip) = (Sandbox::new(), flate2::write::GzEncoder::new(Vec::new(), Default::default()));
    std::io::Write::write_all(&mut gzip, b"{\"a\": 1}\n").unwrap();
    let gzip = gzip.finish().unwrap();
    sandbox
        .write("in/a.jsonl", "{\"a\": 2}")
        .write("in/b.JSONL.GZ", &gzip)
        .write("cut.jsonl.gz", &gzip[..gzip.len() - 4]);
    assert_eq!(sandbox.ok("flatten in -o a.db"), "in  2 rows\n");
    sandbox.ok("convert in/b.JSONL.GZ b.avro");
    sandbox.run("infer cut.jsonl.gz").fails_with(1, "cut.jsonl.gz");
    sandbox.run("convert b.avro c.jsonl.gz").fails_with(2, "--to");
    for line in ["concat b.avro -o c.parquet", "repair b.avro c.jsonl"] {
        sandbox.run(line).fails_with(2, "writes Avro");
    }
    for line in ["concat b.avro -o c.avro.gz", "convert b.avro c.jsonl.gz --to jsonl"] {
        sandbox.run(line).fails_with(2, "would not be gzipped");
    }
    sandbox.write("in/a.jsonl.gz", &gzip).run("infer in").fails_with(1, "would be read twice");
}

#[test]
fn csv_headings_are_the_keys_as_text() {
    let sandbox = Sandbox::new();
    sandbox.write("in.jsonl", r#"{"größe": 1, "名前": 2, "=a,b": 3, "X": 4, "x": 5}"#);
    assert_eq!(sandbox.ok("convert in.jsonl - --to csv"), "größe,名前,\"'=a,b\",X,x\n1,2,3,4,5\n");
}

#[test]
fn deep_data_comes_back_from_arrow_and_parquet() {
    let sandbox = Sandbox::new();
    for (open, close, flags) in
        [("{\"a\":", "}", ""), ("[", "]", ""), ("{\"a\":[{\"m\":", "}]}", "--map v.a")]
    {
        let line = format!("{{\"v\":{}1{}}}\n", open.repeat(70), close.repeat(70));
        for file in ["a.arrow", "a.parquet"] {
            sandbox.write("in.jsonl", &line).ok(&format!("convert in.jsonl {file} {flags}"));
            assert_eq!(sandbox.ok(&format!("convert {file} -")), line);
        }
    }
    let line = format!("{}1{}", "{\"a\":".repeat(400), "}".repeat(400));
    sandbox.run_with("infer -", line).fails_with(1, "nests too deeply for a schema");
}

#[test]
fn first_loads_into_one_target_take_turns() {
    let sandbox = Sandbox::new();
    for (at, key) in ["a", "b", "c", "d"].iter().enumerate() {
        sandbox.write(&format!("{at}.jsonl"), format!("{{\"{key}\":1}}\n").repeat(5_000));
    }
    for target in ["new/out --to csv", "out.sqlite"] {
        std::thread::scope(|scope| {
            for at in 0..4 {
                let sandbox = &sandbox;
                scope.spawn(move || sandbox.ok(&format!("flatten {at}.jsonl --name T -o {target}")));
            }
        });
    }
    let table = sandbox.read("new/out/T.csv");
    assert_eq!((table.lines().count(), table.lines().next().unwrap().len()), (20_001, "_row,a,b,c,d".len()));
    assert_eq!(std::fs::read_dir(sandbox.path("new")).unwrap().count(), 1);
}

#[test]
fn a_broken_line_is_rejected_whole_even_if_it_starts_with_a_value() {
    let broken = [r#"{"id":7},"name":"x"}"#, "500 Internal Server Error", r#""id":7}"#, "2024-01-01 ERROR"];
    let sandbox = Sandbox::new();
    // Enough for some of the lines to lie across the end of a read.
    let lines = broken.map(|line| format!("{{\"id\":1}} {{\"id\":1}}\r\n{line}\r\n")).concat();
    sandbox.write("t.jsonl", lines.repeat(5_000));
    sandbox.ok("flatten t.jsonl -o out --to csv --rejects rejects.jsonl");
    let table = sandbox.read("out/t.csv");
    assert_eq!((table.lines().next(), table.lines().count()), (Some("_row,id"), 40_001));
    let rejects = sandbox.read("rejects.jsonl");
    assert_eq!(rejects.lines().count(), 20_000);
    for (reject, line) in rejects.lines().zip(broken.iter().cycle()) {
        assert_eq!(serde_json::from_str::<serde_json::Value>(reject).unwrap()["message"], *line);
    }
}

#[test]
fn no_part_of_a_broken_value_is_loaded_though_it_has_a_line_of_its_own() {
    let sandbox = Sandbox::new();
    sandbox.write("t.json", "{\n\"id\": 1,,\n\"o\":\n{\"id\": 77}\n}\n{\n\"id\": 2\n}\n");
    sandbox.ok("flatten t.json -o out --to csv --rejects rejects.jsonl");
    let table = sandbox.read("out/t.csv");
    assert_eq!(Vec::from_iter(table.lines().filter_map(|row| row.split(',').nth(1))), ["id", "2"]);
}

#[test]
fn versions_get_a_column_each_where_one_type_would_change_the_others_values() {
    for (old, new, wanted) in [
        (("long", "16777217"), ("float", "0.5"), ["16777217", "0.5"]),
        (("array<long>", "[9007199254740993]"), ("array<double>", "[0.5]"), ["9007199254740993", "0.5"]),
        (("string", r#""12.5""#), ("decimal(9,2)", "0.65"), ["12.5", "0.65"]),
        (("string", r#""12.5""#), ("decimal(9,2)?", "0.65"), ["12.5", "0.65"]),
    ] {
        let sandbox = Sandbox::new();
        for (name, (ty, value)) in [("a", old), ("b", new)] {
            sandbox.write(&format!("{name}.avdl"), format!("record R {{ {ty} x; }}"));
            sandbox.write(&format!("{name}.jsonl"), format!("{{\"x\":{value}}}"));
            sandbox.ok(&format!("convert {name}.jsonl {name}.avro --schema {name}.avdl"));
        }
        sandbox.ok("flatten a.avro b.avro -o out --to csv");
        let table = sandbox.read(if old.0.starts_with("array") { "out/R_x.csv" } else { "out/R.csv" });
        for (row, value) in table.lines().skip(1).zip(wanted) {
            assert!(row.split(',').any(|cell| cell == value), "{table}");
        }
    }
}

#[test]
fn a_column_that_gains_a_type_is_named_with_its_old_one() {
    let sandbox = Sandbox::new();
    sandbox.run_with("flatten - --name T -o t.sqlite", r#"{"price":10} {"price":null}"#).success();
    sandbox
        .run_with("flatten - --name T -o t.sqlite", r#"{"price":10.5}"#)
        .fails_with(1, "`T.price` was long, and would become a column for each of several types");
}

#[test]
fn rejects_hold_no_good_message() {
    let sandbox = Sandbox::new();
    sandbox.write("l.avdl", "record L { L? next; }");
    let deep = format!("{}{{\"next\":null}}{}", r#"{"next":{"L":"#.repeat(300), "}}".repeat(300));
    sandbox.write("l.jsonl", format!("{deep}\n}}\n{deep}\n"));
    sandbox.ok("flatten l.jsonl --json avro --schema l.avdl -o out --to csv --rejects rejects.jsonl");
    assert_eq!(["out/L.csv", "rejects.jsonl"].map(|it| sandbox.read(it).lines().count()), [3, 1]);
}

#[test]
fn a_partition_folder_adds_to_the_schema_that_a_file_was_written_from() {
    let sandbox = Sandbox::new();
    sandbox.write("o.avdl", "record Order { union { int, string } u; }").write("o.jsonl", r#"{"u":"x"}"#);
    std::fs::create_dir_all(sandbox.path("all/year=2027")).unwrap();
    sandbox.ok("convert o.jsonl all/year=2027/0.parquet --schema o.avdl");
    sandbox.ok("flatten all -o out --to csv");
    assert_eq!(
        Vec::from_iter(sandbox.read("out/Order.csv").lines()),
        ["_row,u__type,u_int,u_string,year", "1,string,,x,2027"]
    );
}
