use avrel::registry::{Registry, server};

use crate::sandbox::Sandbox;

pub fn with_registry() -> (Sandbox, server::Server) {
    let server =
        server::start(Registry::in_memory(), server::Options::new("127.0.0.1:0".parse().unwrap())).unwrap();
    let sandbox = Sandbox::new();
    sandbox.write("s/a.avdl", "namespace a; fixed Id(1); record Made { Id id; } record Gone { Id id; }");
    (sandbox, server)
}

fn subjects(plan: &str) -> Vec<&str> {
    plan.lines().filter_map(|line| line.strip_prefix("new")?.trim().split(':').next()).collect()
}

#[test]
fn subjects_follow_the_stated_strategy() {
    let (sandbox, server) = with_registry();
    let plan = format!("registry plan s --url {}", server.url());
    sandbox.run(&plan).fails_with(2, "--strategy");
    sandbox.run(&format!("{plan} --strategy topic")).fails_with(1, "--topic NAME=TYPE");
    sandbox.run(&format!("{plan} --strategy topic --topic t=Made")).fails_with(1, "did you mean `a.Made`?");
    assert_eq!(subjects(&sandbox.ok(&format!("{plan} --strategy record"))), ["a.Gone", "a.Id", "a.Made"]);
    sandbox.write(
        "avrel.toml",
        "[registry]\nstrategy = \"topic\"\n[topics.t]\nkey = \"string\"\nvalue = [\"a.Made\", \"a.Gone\"]\n",
    );
    assert_eq!(subjects(&sandbox.ok(&plan)), ["t-key", "t-value"]);
    assert_eq!(
        subjects(&sandbox.ok(&format!("{plan} --strategy topic-record"))),
        ["t-a.Gone", "t-a.Made", "t-string"]
    );
    assert_eq!(
        subjects(&sandbox.ok(&format!("{plan} --references"))),
        ["t-key", "a.Id", "a.Made", "a.Gone", "t-value"]
    );
}

#[test]
fn a_pulled_project_builds_plans_no_change_and_keeps_edits() {
    let (sandbox, server) = with_registry();
    let url = server.url();
    sandbox.ok(&format!("registry apply s --url {url} --strategy record --references"));
    sandbox
        .write("other/a.avdl", "fixed a.Id(2);")
        .ok(&format!("registry apply other --url {url} --strategy topic --topic ../x=a.Id"));
    sandbox.ok(&format!("registry pull --url {url} -o pulled"));
    sandbox.ok("build pulled");
    assert_eq!(sandbox.ok("registry plan pulled"), "0 new, 0 update, 4 unchanged, 0 superseded, 0 refused\n");
    sandbox
        .write("pulled/avrel.toml", "# mine")
        .run(&format!("registry pull --url {url} -o pulled"))
        .fails_with(1, "--force");
}

#[test]
fn messages_find_their_schemas_in_the_registry() {
    let (sandbox, server) = with_registry();
    let flags = format!("--framing confluent --hex --registry {}", server.url());
    let encode = |more: &str| sandbox.run_with(&format!("encode {flags} {more}"), r#"{"id":"AQ=="}"#);
    encode("--schema s/a.avdl#Made --subject m").fails_with(1, "not registered");
    let made = encode("--schema s/a.avdl#Made --subject m --register").success();
    assert_eq!([&made, &encode("--subject m").success(), &encode("--id 1").success()], ["000000000101\n"; 3]);
    let text = sandbox
        .run_with(&format!("encode {flags} --schema s/a.avdl#Id --subject i --register"), "\"Ag==\"")
        .success();
    assert_eq!(
        sandbox.run_with(&format!("decode {flags}"), made + &text).success(),
        "{\"id\":\"AQ==\"}\n\"Ag==\"\n"
    );
    sandbox.run_with(&format!("decode {flags}"), "0000000009\n").fails_with(1, "Schema 9 not found");
}

#[test]
fn export_and_import_move_a_registry() {
    let ((sandbox, source), (_, target)) = (with_registry(), with_registry());
    sandbox.ok(&format!("registry apply s --url {} --strategy record --references", source.url()));
    sandbox.ok(&format!("registry export --url {} -o backup.jsonl", source.url()));
    sandbox
        .run(&format!("registry import backup.jsonl --url {}", target.url()))
        .succeeds_with("Imported 3 versions");
    assert!(
        sandbox
            .ok(&format!("registry plan s --url {} --strategy record --references", target.url()))
            .contains("3 unchanged")
    );
}

#[test]
fn an_id_of_another_context_is_not_written_unasked() {
    let (sandbox, server) = with_registry();
    let encode = format!("encode --framing confluent --hex --registry {}", server.url());
    sandbox.run_with(&format!("{encode} --schema s/a.avdl#Id --subject :.eu:ids --register"), "").success();
    sandbox.run_with(&format!("{encode} --subject ids"), "").fails_with(1, "name it as :.eu:ids");
}
