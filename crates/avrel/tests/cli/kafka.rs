use std::time::Duration;

use avrel::kafka::{Consumer, Event, Outgoing, Producer, Reading, Settings};
use avrel::registry::server::Server;
use rdkafka::mocking::MockCluster;
use rdkafka::producer::DefaultProducerContext;
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};

use crate::registry::with_registry;
use crate::sandbox::{Run, Sandbox};

struct Cluster {
    sandbox: Sandbox,
    brokers: MockCluster<'static, DefaultProducerContext>,
    registry: Server,
}

impl Cluster {
    fn new() -> Cluster {
        let ((sandbox, registry), brokers) = (with_registry(), MockCluster::new(1).unwrap());
        brokers.create_topic("t", 1, 1).unwrap();
        sandbox
            .write("v1.avdl", "record shop.R { long id; }")
            .write("v2.avdl", "record shop.R { long id; string? note = null; }");
        Cluster { sandbox, brokers, registry }
    }

    fn run(&self, line: &str, input: &str) -> Run {
        let flags = format!("-b {} --registry {}", self.brokers.bootstrap_servers(), self.registry.url());
        self.sandbox.run_with(&format!("{line} {flags}"), input)
    }

    fn consume(&self, flags: &str) -> String {
        self.run(&format!("kafka consume t --until-end {flags}"), "").success()
    }

    fn send_raw(&self, value: &[u8]) {
        let producer = Producer::new(&Settings::new(&self.brokers.bootstrap_servers()), "t").unwrap();
        producer
            .send(Outgoing { value: Some(value), ..Outgoing::default() })
            .and_then(|()| producer.finish())
            .unwrap();
    }
}

#[test]
fn what_consume_prints_can_be_produced_again() {
    let cluster = Cluster::new();
    let lines = concat!(
        r#"{"key":"a","headers":{"bin":{"base64":"/w=="},"twice":["1",null]},"time":"2024-05-01T00:00:00Z","value":{"id":1}}"#,
        "\n",
        r#"{"key":{"base64":"/wA="},"headers":{},"time":"2024-05-02T00:00:00Z","value":null}"#,
        "\n"
    );
    let produce = "kafka produce t --schema v1.avdl --envelope";
    cluster.run(produce, lines).fails_with(1, "--register");
    cluster.run(&format!("{produce} --register --id-in-header"), lines).success();
    assert_eq!(cluster.consume("--with time,key,headers"), lines);
    assert_eq!(cluster.consume("--from-offset -1 --with offset"), "{\"offset\":1,\"value\":null}\n");
    assert_eq!(cluster.consume("--from-offset 9"), "");
}

#[test]
fn keys_come_from_a_field_or_from_partition_fields() {
    let cluster = Cluster::new();
    cluster.sandbox.write("k.avdl", "schema T; record In { string @partition-field(true) s; } record T { In i; long @partition-field(true) n; }");
    let line = r#"{"i":{"s":"x"},"n":7}"#;
    cluster.run("kafka produce t --schema k.avdl --register", line).success();
    cluster.run("kafka produce t --key-field i.s", line).success();
    assert_eq!(
        cluster.consume("--with key"),
        format!("{{\"key\":{{\"n\":7,\"s\":\"x\"}},\"value\":{line}}}\n{{\"key\":\"x\",\"value\":{line}}}\n")
    );
}

#[test]
fn no_key_is_made_from_only_some_partition_fields() {
    let cluster = Cluster::new();
    cluster.sandbox.write("k.avdl", "schema T; record In { string @partition-field(true) s; } record T { In? i; long @partition-field(true) n; }");
    let value = r#"{"i":{"s":"x"},"n":7}"#;
    cluster.run("kafka produce t --schema k.avdl --register", value).fails_with(1, "the line has no key");
    let line = format!("{{\"key\":{{\"n\":7,\"s\":\"x\"}},\"value\":{value}}}\n");
    cluster.run("kafka produce t --schema k.avdl --envelope", &line).success();
    assert_eq!(cluster.consume("--with key"), line);
}

#[test]
fn a_project_gives_the_schema_also_with_references_and_in_a_union() {
    let cluster = Cluster::new();
    let settings = "sources = [\"s\"]\n[registry]\nstrategy = \"topic\"\nreferences = true\n[topics.t]\nvalue = [\"a.Made\", \"a.Gone\"]";
    cluster
        .sandbox
        .write("avrel.toml", settings)
        .ok(&format!("registry apply --url {}", cluster.registry.url()));
    cluster.run("kafka produce t --schema s/a.avdl#Gone", r#"{"id":"AQ=="}"#).success();
    assert_eq!(cluster.consume(""), "{\"a.Gone\":{\"id\":\"AQ==\"}}\n");
}

#[test]
fn a_bad_line_or_a_refused_message_fails_the_run() {
    let cluster = Cluster::new();
    let produce = "kafka produce t --schema v1.avdl --register";
    cluster
        .run(produce, "{\"id\": 1}\n{\"id\": \"x\"}")
        .fails_with(1, "Sent 1 message")
        .fails_with(1, "line 2");
    cluster.brokers.request_errors(
        RDKafkaApiKey::Produce,
        &[RDKafkaRespErr::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED],
    );
    cluster.run(produce, "{\"id\": 2}").fails_with(1, "cannot deliver message 1");
    let refused = cluster.run(&format!("{produce} -X sasl.pasword=secret"), "").fails_with(1, "sasl.pasword");
    assert!(!refused.stderr.contains("secret"));
    cluster.sandbox.write("kafka.conf", "sasl.password: secret==");
    assert!(
        !cluster
            .run(&format!("{produce} -F kafka.conf"), "")
            .fails_with(1, "line 1")
            .stderr
            .contains("secret")
    );
    let long = format!("{{\"id\": 1, \"note\": \"{}\"}}", "x".repeat(1_100_000));
    cluster.run("kafka produce t --schema v2.avdl --register", &long).fails_with(1, "too large");
    cluster.run(&format!("{produce} -X acks=0"), "").fails_with(1, "acknowledged");
}

#[test]
fn an_undecodable_message_is_named_or_set_aside() {
    let cluster = Cluster::new();
    cluster.run("kafka produce t --schema v1.avdl --register", "{\"id\": 1}").success();
    cluster.send_raw(b"\0\0\0\0\x63\x02");
    cluster.send_raw(b"\0\0\0\0\x01\x02\xff");
    for command in ["kafka consume t --until-end", "flatten --topic t --until-end -o a.db"] {
        cluster.run(command, "").fails_with(1, "partition 0, offset 1: the registry has no schema 99");
        cluster
            .run(&format!("{command} --rejects bad.jsonl"), "")
            .succeeds_with("Read 3 messages, and rejected 2");
    }
    assert_eq!(cluster.sandbox.read("bad.jsonl").matches(r#""offset":2"#).count(), 2);
}

#[test]
fn interleaved_versions_go_to_one_file_with_a_reader() {
    let cluster = Cluster::new();
    for version in ["v1", "v2", "v1"] {
        cluster.run(&format!("kafka produce t --schema {version}.avdl --register"), "{\"id\": 1}").success();
    }
    cluster.consume("--reader v2.avdl -o all.avro");
    cluster.consume("-o each.avro");
    assert_eq!(
        ["all", "each", "each.2"].map(|it| cluster.sandbox.ok(&format!("cat {it}.avro")).lines().count()),
        [3, 2, 1]
    );
    assert!(cluster.run("infer --topic t", "").success().contains("note"));
    for target in ["tables", "a.db"] {
        let load = format!("flatten --topic t --until-end --batch 1 -o {target}");
        assert_eq!([cluster.run(&load, "").success(), cluster.run(&load, "").success()], ["R  3 rows\n", ""]);
    }
}

#[test]
fn a_topic_of_json_gives_a_schema_a_mapping_and_tables_that_grow() {
    let cluster = Cluster::new();
    let run = |line: &str| cluster.sandbox.ok(&format!("{line} -b {}", cluster.brokers.bootstrap_servers()));
    cluster.send_raw(b"{\"a\":\n 1}");
    assert_eq!(run("kafka consume t --until-end"), "{\"a\": 1}\n");
    assert_eq!(run("flatten --topic t --until-end -o a.db"), "t  1 row\n");
    cluster.send_raw(br#"{"a": 2, "b": [true]}"#);
    assert_eq!(run("flatten --topic t --until-end -o a.db"), "t    1 row\nt_b  1 row\n");
    assert!(
        run("infer --topic t").contains("boolean") && run("extract --topic t -o -").contains("avroSchema")
    );
}

#[test]
fn a_loader_takes_every_version_and_infer_every_type() {
    let cluster = Cluster::new();
    cluster.sandbox.write("a.avdl", "schema R; enum E { A } record R { int n; E e; string old; }");
    cluster.sandbox.write(
        "b.avdl",
        "schema R; enum E { B } record R { long n; E e; array<int> @json-name(\"New\") new; }",
    );
    let produce = "kafka produce t --register --strategy record --schema";
    cluster.run(&format!("{produce} a.avdl"), r#"{"n":1,"e":"A","old":"x"}"#).success();
    cluster
        .run(
            &format!("{} b.avdl", produce.replace("record", "topic")),
            r#"{"n":5000000000,"e":"B","New":[3]}"#,
        )
        .success();
    cluster.run("flatten --topic t --until-end -o out --to csv", "").success();
    let rows = cluster.sandbox.read("out/R.csv");
    assert_eq!(
        rows.lines().collect::<Vec<_>>(),
        ["_row,n,e,new__present,old", "1,1,A,false,x", "2,5000000000,B,true,"]
    );
    cluster.run(&format!("{produce} v1.avdl"), r#"{"id":1}"#).success();
    let inferred = avrel::Schema::parse(&cluster.run("infer --topic t", "").success()).unwrap();
    assert!(inferred.find("R").is_some() && inferred.find("shop.R").is_some());
}

#[test]
fn a_batch_with_no_good_message_does_not_stop_a_loader() {
    let cluster = Cluster::new();
    for message in [
        "oops",
        r#"{"t":"A","data":{"a":1}}"#,
        "oops",
        r#"{"t":"B","data":{"b":1}}"#,
        r#"{"t":"A","data":{"a":2}}"#,
    ] {
        cluster.send_raw(message.as_bytes());
    }
    for target in ["a.db", "out"] {
        let load = format!(
            "flatten --topic t --from json --message-type t --until-end --batch 1 --rejects bad -o {target}"
        );
        assert_eq!(cluster.run(&load, "").succeeds_with("rejected 2").text(), "A  2 rows\nB  1 row\n");
    }
}

#[test]
fn keys_stay_in_the_form_that_the_topic_has() {
    let cluster = Cluster::new();
    let (produce, long) = ("kafka produce t --envelope", r#"{"key":{"base64":"AAABi8/laAA="},"value":null}"#);
    cluster.run(&format!("{produce} --schema v1.avdl --register"), long).success();
    cluster.sandbox.write("k.avsc", "\"string\"");
    cluster
        .run(&format!("{produce} --key-schema k.avsc --register"), r#"{"key":"k","value":{"id":1}}"#)
        .success();
    cluster.run(produce, r#"{"key":"k","value":null}"#).success();
    assert!(cluster.consume("--with key").starts_with(long));
    assert_eq!(cluster.consume("--with key --key-format text").matches(r#"\u0002k""#).count(), 2);
}

#[test]
fn a_new_group_misses_nothing_after_its_first_run() {
    let cluster = Cluster::new();
    cluster.send_raw(b"0");
    let mut settings = Settings::new(&cluster.brokers.bootstrap_servers());
    settings.set("session.timeout.ms", "4000");
    settings.set("heartbeat.interval.ms", "100");
    let read = || {
        let reading = Reading { group: Some("g".into()), stops_at_end: true, ..Reading::default() };
        let (consumer, mut offsets) = (Consumer::new(&settings, "t", reading).unwrap(), Vec::new());
        for _ in 0..1000 {
            match consumer.poll(Duration::from_millis(50)).unwrap() {
                Event::Message(message) => offsets.push(message.offset()),
                Event::End => return offsets,
                _ => {}
            }
        }
        panic!("the end never came")
    };
    assert!(read().is_empty());
    cluster.send_raw(b"1");
    assert_eq!(read(), [1]);
}

#[test]
fn threads_keep_the_order_and_the_count_of_messages() {
    let cluster = Cluster::new();
    let lines: Vec<String> = (0..30_000).map(|id| format!("{{\"id\":{id}}}\n")).collect();
    for half in lines.chunks(15_000) {
        cluster.run("kafka produce t --schema v1.avdl --register", &half.concat()).success();
        cluster.send_raw(b"bad");
    }
    assert!(cluster.consume("--threads 4 --rejects bad.jsonl") == lines.concat());
    assert!(cluster.consume("--threads 4 --rejects bad.jsonl --count 15001") == lines[..15_001].concat());
    let failed = cluster.run("kafka consume t --until-end --threads 4", "").fails_with(1, "offset 15000");
    assert!(failed.text() == lines[..15_000].concat());
}

#[test]
fn consume_refuses_to_lose_what_a_group_saved_and_produce_to_turn_keys_into_text() {
    let cluster = Cluster::new();
    cluster.send_raw(b"1");
    assert_eq!(cluster.consume("--from json"), "1\n");
    cluster.sandbox.write("saved.jsonl", "1\n");
    cluster.run("kafka consume t --group g -o saved.jsonl", "").fails_with(2, "name a new file");
    let produce = "kafka produce t --envelope --schema v1.avdl --register";
    cluster.run(produce, r#"{"key":{"id":1},"value":null}"#).fails_with(1, "no key schema");
    cluster.run(produce, r#"{"time":0,"value":null}"#).fails_with(1, "after the start of 1970");
}

#[test]
fn a_tombstone_deletes_a_row_only_if_its_key_is_the_tables() {
    let cluster = Cluster::new();
    let schema = cluster.sandbox.ok("schema show v1.avdl#R");
    let mapping =
        format!(r#"{{"avroSchema": [{schema}], "annotations": [{{"path": "R.id", "isKey": true}}]}}"#);
    cluster.sandbox.write("m.json", mapping);
    let produce =
        |lines: &str| cluster.run("kafka produce t --envelope --schema v1.avdl --register", lines).success();
    let load =
        |flags| cluster.run(&format!("flatten --topic t --until-end --mapping m.json --to csv {flags}"), "");
    produce(r#"{"value":{"id":1}} {"value":{"id":2}} {"value":{"id":3}}"#);
    load("-o a").success();
    produce(r#"{"key":"1","value":null} {"key":"{\"id\":2}","value":null} {"key":"{\"n\":3}","value":null}"#);
    load("-o a").succeeds_with("Passed over 2 tombstones");
    load("-o b --key-field id --rejects bad").succeeds_with("rejected 2\nDeleted the rows of 1 tombstone");
    assert_eq!(["a/R.csv", "b/R.csv"].map(|it| cluster.sandbox.read(it)), ["id\n1\n3\n", "id\n2\n3\n"]);
}

#[test]
fn a_tombstone_with_an_encrypted_key_deletes_the_decrypted_row() {
    // Test case 14 of the GCM specification: a zero key and nonce, and sixteen zero bytes.
    let (cluster, sealed) = (Cluster::new(), "AAAAAAAAAAAAAAAAzqdAPU1ga24HTsXTuvOdGNDRyKeZmWvwJluYtdSKuRk=");
    let schema = r#"{"type": "record", "name": "S", "fields": [{"name": "id", "type": "string"}]}"#;
    let notes = r#"[{"path": "S.id", "isKey": true, "isEncrypted": true}]"#;
    cluster.sandbox.write("m.json", format!(r#"{{"avroSchema": [{schema}], "annotations": {notes}}}"#));
    cluster.sandbox.write("s.avsc", schema).write("keys", format!("default={}=", "A".repeat(43)));
    for (value, rows) in [(format!(r#"{{"id":"{sealed}"}}"#), 1), ("null".into(), 0)] {
        let line = format!(r#"{{"key":"{sealed}","value":{value}}}"#);
        cluster.run("kafka produce t --envelope --schema s.avsc --register", &line).success();
        cluster
            .run(
                "flatten --topic t --until-end --mapping m.json --keys keys --key-field id --to csv -o a",
                "",
            )
            .success();
        assert_eq!(cluster.sandbox.read("a/S.csv").lines().count(), 1 + rows);
    }
}

#[test]
fn other_tables_do_not_take_over_a_topics_offsets() {
    let cluster = Cluster::new();
    cluster.send_raw(b"{\"a\": 1}");
    let load =
        |name| cluster.run(&format!("flatten --topic t --from json --until-end -o a.db --name {name}"), "");
    load("One").success();
    cluster.send_raw(b"{\"a\": 2}");
    load("Two").fails_with(1, "would miss its earlier messages");
}
