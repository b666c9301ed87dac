use std::io::{BufRead, BufReader, Write};

use avrel_testkit::bytes;

use crate::sandbox::Sandbox;

const USERS: &str = "{\"id\":1,\"name\":\"Ada\"}\n{\"id\":2,\"name\":null}\n";

fn with_users() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("user.avdl", "record User { long id; string? name = null; }").write("users.jsonl", USERS);
    sandbox.write("v2/user.avdl", "record User { long id; int age = 0; }");
    sandbox.ok("convert users.jsonl users.avro --schema user.avdl --codec snappy --meta owner=shop");
    sandbox
}

#[test]
fn cat_selects_and_resolves() {
    let sandbox = with_users();
    assert_eq!(sandbox.ok("cat users.avro"), USERS);
    assert_eq!(
        sandbox.ok("cat users.avro users.avro --skip 1 --limit 2 --fields id"),
        "{\"id\":2}\n{\"id\":1}\n"
    );
    assert_eq!(
        sandbox.ok("cat users.avro -n 1 --reader v2/user.avdl --pretty"),
        "{\n  \"id\": 1,\n  \"age\": 0\n}\n"
    );
    assert_eq!(
        sandbox
            .run_with("cat - -n 1 --json avro", std::fs::read(sandbox.path("users.avro")).unwrap())
            .success(),
        "{\"id\":1,\"name\":{\"string\":\"Ada\"}}\n"
    );
    sandbox
        .run("cat users.avro --fields nmae")
        .fails_with(1, "did you mean `name`?")
        .fails_with(1, "users.avro: ");
}

#[test]
fn convert_goes_through_every_format_and_pipes() {
    let sandbox = with_users();
    sandbox.ok("convert users.avro USERS.JSON");
    let piped = sandbox.run("convert USERS.JSON - --schema users.avro").stdout;
    assert_eq!(sandbox.run_with("convert - -", piped).success(), USERS);
    sandbox.run("convert users.avro out.jsonl --pretty").fails_with(2, "one record a line");
    sandbox.run("convert users.avro out.txt").fails_with(2, "--to");
    sandbox.run("convert users.avro out.jsonl --schema user.avdl").fails_with(2, "--reader");
}

#[test]
fn recoding_keeps_the_metadata() {
    let sandbox = with_users();
    sandbox.ok("convert users.avro users.avro --codec xz --level 1");
    let info: serde_json::Value = serde_json::from_str(&sandbox.ok("info users.avro --format json")).unwrap();
    assert_eq!(
        (&info["codec"], &info["metadata"]["owner"], &info["records"]),
        (&"xz".into(), &"shop".into(), &2.into())
    );
}

#[test]
fn bad_json_names_its_line_and_leaves_the_output() {
    let sandbox = with_users();
    sandbox.write("bad.jsonl", "{\"id\":3}\n{\"id\":\"x\"}\n");
    for flags in ["--schema user.avdl", "--append"] {
        sandbox
            .run(&format!("convert bad.jsonl users.avro {flags}"))
            .fails_with(1, "bad.jsonl: line 2, column 7, field id: expected `long`");
    }
    assert_eq!(sandbox.ok("cat users.avro"), USERS);
    sandbox.run("validate bad.jsonl users.jsonl --schema user.avdl").fails_with(1, "line 2");
}

#[test]
fn joining_never_drops_a_field_unless_a_reader_is_named() {
    let sandbox = with_users();
    sandbox.ok("convert users.avro v2.avro --reader v2/user.avdl");
    sandbox.run("convert users.avro v2.avro --append").fails_with(1, "--reader v2.avro");
    sandbox.run("concat v2.avro users.avro -o all.avro").fails_with(1, "--reader v2.avro");
    sandbox.ok("convert users.avro v2.avro --append --reader v2.avro");
    sandbox.ok("concat v2.avro users.avro --reader v2.avro -o all.avro");
    assert_eq!(sandbox.ok("count all.avro users.avro"), "8\n");
}

#[test]
fn appends_at_the_same_time_all_land() {
    let sandbox = with_users();
    let children: Vec<_> =
        (0..8).map(|_| sandbox.command("convert users.jsonl users.avro --append").spawn().unwrap()).collect();
    assert!(children.into_iter().all(|child| child.wait_with_output().unwrap().status.success()));
    assert_eq!(sandbox.ok("count users.avro"), "18\n");
}

#[test]
fn a_killed_conversion_leaves_what_was_there() {
    let sandbox = with_users();
    for flags in ["--schema user.avdl", "--from jsonl --append"] {
        let mut child = sandbox.command(&format!("convert - users.avro {flags}")).spawn().unwrap();
        // More than a pipe holds, so that blocks have been written by the time this returns.
        child.stdin.as_mut().unwrap().write_all(USERS.repeat(100_000).as_bytes()).unwrap();
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(sandbox.ok("cat users.avro"), USERS);
    }
}

#[test]
fn damage_comes_after_the_good_records_and_repair_saves_them() {
    let sandbox = with_users();
    sandbox.ok("convert users.jsonl users.avro --append");
    let whole = std::fs::read(sandbox.path("users.avro")).unwrap();
    sandbox.write("cut.avro", &whole[..whole.len() - 5]);
    assert_eq!(sandbox.run("cat cut.avro").fails_with(1, "cut.avro: record 3, byte ").text(), USERS);
    for command in ["count", "count --quick", "info", "validate"] {
        sandbox.run(&format!("{command} cut.avro")).fails_with(1, "ends inside the block");
    }
    sandbox.run("repair cut.avro cut.avro").fails_with(2, "another file");
    sandbox.run("repair cut.avro saved.avro").succeeds_with("with 2 records");
    assert_eq!(sandbox.ok("cat saved.avro"), USERS);
}

#[test]
fn an_empty_file_among_many_is_an_error_unless_skipped() {
    let sandbox = with_users();
    sandbox
        .write("parts/b.avro", std::fs::read(sandbox.path("users.avro")).unwrap())
        .write("parts/a.avro", "")
        .write("parts/_SUCCESS", "");
    sandbox.run("cat parts").fails_with(1, "a.avro: the file is empty");
    assert_eq!(sandbox.ok("cat parts --skip-empty"), USERS);
}

#[test]
fn messages_go_both_ways_in_every_framing() {
    let sandbox = with_users();
    let hex = sandbox.run_with("encode --schema user.avdl --hex --framing confluent --id 9", USERS).success();
    assert_eq!(hex, "0000000009020206416461\n00000000090400\n");
    for (framing, id) in [("raw", ""), ("single", ""), ("confluent", "--id 9")] {
        for hex in ["", "--hex"] {
            let flags = format!("--schema user.avdl --framing {framing} {hex}");
            let messages = sandbox.run_with(&format!("encode {flags} {id}"), USERS.repeat(20_000)).stdout;
            assert!(
                sandbox.run_with(&format!("decode {flags}"), messages).success() == USERS.repeat(20_000),
                "{flags}"
            );
        }
    }
    let single = sandbox.run_with("encode --schema user.avdl --framing single", USERS).stdout;
    sandbox.run_with("decode --schema v2/user.avdl --framing single", single).fails_with(1, "another schema");
    sandbox
        .run_with("decode --schema user.avdl", bytes("0400 0202"))
        .fails_with(1, "record 2, byte 4, field name");
    sandbox
        .run_with("decode --schema user.avdl --hex", "0400\r\n040000\r\n")
        .fails_with(1, "record 2: 1 bytes are left");
}

#[test]
fn messages_of_no_bytes_and_of_bare_bytes() {
    let sandbox = Sandbox::new();
    sandbox.write("ping.avdl", "record Ping {}").write("bytes.avsc", "\"bytes\"");
    assert_eq!(sandbox.run_with("encode --schema ping.avdl --hex", "{} {}").success(), "\n\n");
    assert_eq!(sandbox.run_with("decode --schema ping.avdl --hex", "\n\n").success(), "{}\n{}\n");
    assert_eq!(sandbox.run_with("decode --schema ping.avdl", "").success(), "{}\n");
    sandbox.run_with("decode --schema ping.avdl", "x").fails_with(1, "has no bytes");
    assert_eq!(
        sandbox
            .run_with("decode --schema bytes.avsc --framing confluent", bytes("00 00000009 cafe"))
            .success(),
        "\"yv4=\"\n"
    );
}

#[test]
fn a_line_is_answered_before_the_input_ends() {
    let sandbox = with_users();
    for (command, line, answer) in
        [("encode", "{\"id\":2}\n", "0400\n"), ("decode", "0400\n", "{\"id\":2,\"name\":null}\n")]
    {
        let mut child = sandbox.command(&format!("{command} --schema user.avdl --hex")).spawn().unwrap();
        child.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
        let mut first = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut first).unwrap();
        assert_eq!(first, answer);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_closed_pipe_is_quiet() {
    let sandbox = with_users();
    let mut child = sandbox.command("random --schema user.avdl --count 100000000").spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn random_data_depends_only_on_the_seed() {
    let sandbox = with_users();
    sandbox.ok("random --schema user.avdl --count 50 --seed 7 a.avro");
    assert_eq!(
        sandbox.ok("cat a.avro"),
        sandbox.ok("random --schema user.avdl --count 50 --seed 7 --threads 3")
    );
    assert_ne!(sandbox.ok("cat a.avro"), sandbox.ok("random --schema user.avdl --count 50 --seed 8"));
}

#[test]
fn the_depth_limit_can_be_raised_to_its_highest_value() {
    let sandbox = Sandbox::new();
    let text = format!("{}null{}\n", "{\"next\":".repeat(20_000), "}".repeat(20_000));
    sandbox.write("link.avdl", "record Link { Link? next; }").write("deep.jsonl", &text);
    sandbox.run("convert deep.jsonl deep.avro --schema link.avdl").fails_with(1, "max-depth");
    sandbox.ok("convert deep.jsonl deep.avro --schema link.avdl --max-depth 20000");
    assert!(sandbox.ok("cat deep.avro --max-depth 20000") == text);
}

#[test]
fn compat_lists_each_problem_with_its_fix() {
    let sandbox = with_users();
    sandbox.write("v3/user.avdl", "record User { int id; int age; }");
    assert_eq!(sandbox.ok("compat --reader v2/user.avdl --writer users.avro"), "Compatible\n");
    let report = sandbox
        .run("compat --level backward-transitive user.avdl v2/user.avdl v3/user.avdl")
        .fails_with(1, "")
        .text();
    assert!(report.contains("v3/user.avdl cannot read all data of user.avdl: 2 problems"), "{report}");
    assert!(
        report.contains("READER_FIELD_MISSING_DEFAULT_VALUE at /fields/1 (age)")
            && report.contains("fix: give it a default")
    );
}

#[test]
fn appends_to_a_new_or_empty_file_take_turns_too() {
    let sandbox = with_users();
    sandbox.write("empty.avro", "");
    for output in ["new.avro", "empty.avro"] {
        let line = format!("convert - {output} --append --schema user.avdl");
        let mut children: Vec<_> = (0..8).map(|_| sandbox.command(&line).spawn().unwrap()).collect();
        children.iter_mut().for_each(|it| it.stdin.take().unwrap().write_all(USERS.as_bytes()).unwrap());
        assert!(children.into_iter().all(|child| child.wait_with_output().unwrap().status.success()));
        assert_eq!(sandbox.ok(&format!("cat {output}")), USERS.repeat(8));
    }
    sandbox.run_with("convert - new.avro --append", USERS).fails_with(1, "--from jsonl");
    sandbox.run_with("convert - never.avro --append --schema user.avdl", "{").fails_with(1, "line 1");
    assert!(!sandbox.path("never.avro").exists());
}

#[test]
fn joining_needs_equal_logical_types_but_not_equal_docs() {
    let sandbox = Sandbox::new();
    for (name, field) in [("plain", "long t"), ("noted", "/** When. */ long t"), ("ms", "timestamp_ms t")] {
        sandbox.write("r.avdl", format!("record R {{ {field}; }}"));
        sandbox.run_with(&format!("convert - {name}.avro --schema r.avdl"), r#"{"t":1}"#).success();
    }
    for line in ["concat plain.avro ms.avro -o all.avro", "convert plain.avro ms.avro --append"] {
        sandbox.run(line).fails_with(1, "other logical types");
    }
    sandbox.ok("concat plain.avro noted.avro -o all.avro");
    sandbox.ok("convert ms.avro all.avro --append --reader all.avro");
    assert_eq!(sandbox.ok("cat all.avro"), "{\"t\":1}\n".repeat(3));
}

#[test]
fn concat_refuses_to_find_its_output_in_a_folder() {
    let sandbox = with_users();
    sandbox.write("parts/a.avro", std::fs::read(sandbox.path("users.avro")).unwrap());
    sandbox.ok("concat parts -o parts/all.avro");
    sandbox.run("concat parts -o ./parts/all.avro").fails_with(2, "is also an input");
    sandbox.ok("concat parts/all.avro users.avro -o parts/all.avro");
    assert_eq!(sandbox.ok("cat parts/all.avro"), USERS.repeat(2));
}

#[cfg(unix)]
#[test]
fn linked_folders_are_read_once() {
    let sandbox = with_users();
    sandbox
        .write("real/a.avro", std::fs::read(sandbox.path("users.avro")).unwrap())
        .write("parts/_SUCCESS", "");
    for (target, link) in [("../real", "parts/x"), ("../real", "parts/y"), ("../parts", "real/back")] {
        std::os::unix::fs::symlink(target, sandbox.path(link)).unwrap();
    }
    assert_eq!(sandbox.ok("cat parts"), USERS);
}

#[test]
fn validate_fails_where_cat_does_and_gives_the_place() {
    let sandbox = with_users();
    sandbox
        .write("bytes.avsc", r#""bytes""#)
        .write("big.avsc", r#"{"type":"bytes","logicalType":"big-decimal"}"#);
    sandbox.run_with("convert - big.avro --schema big.avsc --json avro", r#""x""#).success();
    sandbox.run_with("convert - bytes.avro --schema bytes.avsc --json avro", r#""x""#).success();
    for line in ["cat big.avro", "validate big.avro", "validate bytes.avro --reader big.avsc"] {
        sandbox.run(line).fails_with(1, "not a big-decimal");
    }
    sandbox.write("bad.jsonl", "{\"id\":3}\n{\"id\":\"x\"}\n");
    for (format, place) in [("github", "file=bad.jsonl,line=2,col=7::"), ("json", r#""line":2,"column":7"#)] {
        let run = sandbox.run(&format!("validate bad.jsonl --schema user.avdl --format {format}"));
        assert!(run.fails_with(1, "").text().contains(place), "{format}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_failed_write_blames_the_output() {
    let sandbox = with_users();
    for line in ["cat users.avro", "convert users.jsonl - --schema user.avdl", "repair users.avro -"] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let stderr = String::from_utf8(sandbox.command(line).stdout(full).output().unwrap().stderr).unwrap();
        assert!(stderr.starts_with("error: cannot write standard output: "), "{stderr}");
    }
}

#[test]
fn a_decimal_default_of_digits_is_never_written() {
    let (sandbox, encode) = (Sandbox::new(), "encode --schema p.avdl --hex");
    sandbox.write("p.avdl", "record P { decimal(9, 2) price = \"0.00\"; decimal(9, 2) fee = \"\"; }");
    sandbox
        .run_with(encode, "{}")
        .fails_with(1, "field price: the field is missing, and its default is not used");
    assert_eq!(sandbox.run_with(encode, r#"{"price": 0.01}"#).success(), "020100\n");
}

#[test]
fn flags_that_would_do_nothing_are_refused() {
    let sandbox = with_users();
    for flags in ["a.jsonl --raw-csv", "a.avro --pretty", "a.avro --detect all", "a.csv --codec xz"] {
        sandbox.run(&format!("convert users.avro {flags}")).fails_with(2, " for ");
    }
    sandbox.run("convert v2 a.avro").fails_with(2, "is a folder");
    sandbox.run("cat users.avro --max-block-bytes 1MB").fails_with(2, "such as 512MiB");
    assert_eq!(sandbox.ok("cat users.avro --max-block-bytes 1KiB"), USERS);
}

#[test]
fn validate_takes_a_folder_of_json_and_names_stray_bytes() {
    let sandbox = with_users();
    let validate =
        |content: &[u8]| sandbox.write("in/a.jsonl", content).run("validate in --schema user.avdl");
    assert!(validate(USERS.as_bytes()).success().contains("2 records"));
    validate(format!("\u{feff}{USERS}").repeat(2).as_bytes()).fails_with(1, "a byte order mark");
    validate(&USERS.bytes().flat_map(|byte| [byte, 0]).collect::<Vec<_>>()).fails_with(1, "UTF-16");
}
