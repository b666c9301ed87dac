use avrel_testkit::*;

use crate::node::{Node, Store};
use crate::{body, t};

fn verdict(node: &Node, path: &str, schema: Json) -> Json {
    node.send(&format!("POST /compatibility/subjects/{path}"), body(schema)).unwrap()
}

#[test]
fn testing_and_registering_agree_at_every_level() {
    let node = Node::new();
    let candidates =
        [t(&["b"]), t(&["a", "b?", "c"]), t(&["a", "b?", "c?"]), record("T", &[field("a", "long")])];
    for (level, expected) in [
        ("backward", [true, false, true, true]),
        ("BACKWARD_TRANSITIVE", [false, false, true, true]),
        ("FORWARD", [true, true, true, false]),
        ("FORWARD_TRANSITIVE", [false, true, true, false]),
        ("FULL", [true, false, true, false]),
        ("FULL_TRANSITIVE", [false, false, true, false]),
        ("NONE", [true; 4]),
    ] {
        for (at, (candidate, expected)) in candidates.iter().zip(expected).enumerate() {
            let subject = format!("{level}{at}");
            node.add(&subject, t(&["a"]));
            node.add(&subject, t(&["a?", "b?"]));
            node.set(&format!("/config/{subject}"), "compatibility", level);
            assert_eq!(
                verdict(&node, &format!("{subject}/versions"), candidate.clone()),
                json!({"is_compatible": expected}),
                "{subject}"
            );
            assert_eq!(
                node.register(&subject, body(candidate.clone())).err(),
                (!expected).then_some(409),
                "{subject}"
            );
        }
    }
}

#[test]
fn verbose_messages_have_confluents_shape() {
    let node = Node::new();
    node.add("s", t(&[]));
    let nullable = record("T", &[field("n", json!(["null", "string"]))]);
    let messages = verdict(&node, "s/versions/latest?verbose=true", nullable.clone())["messages"].clone();
    let first = messages[0].as_str().unwrap();
    assert!(
        first.starts_with("{errorType:'READER_FIELD_MISSING_DEFAULT_VALUE', description:'")
            && first.contains("/fields/0")
    );
    let rest = [
        "{oldSchemaVersion: 1}",
        r#"{oldSchema: '{"type":"record","name":"T","fields":[]}'}"#,
        "{validateFields: 'false', compatibility: 'BACKWARD'}",
    ];
    assert_eq!(messages.as_array().unwrap()[1..], rest);
    assert!(
        node.raw("POST /subjects/s/versions", &body(nullable).to_string())
            .2
            .contains(r#"incompatible with an earlier schema for subject \"s\", details: [{errorType"#)
    );
    assert_eq!(verdict(&node, "s/versions?verbose=true", json!("nonsense"))["is_compatible"], false);
    assert_eq!(node.send("POST /compatibility/subjects/s/versions", body(json!("nonsense"))), Err(42201));
}

#[test]
fn a_new_subject_passes_unless_a_number_is_named() {
    let node = Node::new();
    for path in ["s/versions", "s/versions/latest"] {
        assert_eq!(verdict(&node, path, t(&[]))["is_compatible"], true);
    }
    assert_eq!(node.send("POST /compatibility/subjects/s/versions/1", body(t(&[]))), Err(40402));
}

#[test]
fn a_changed_meaning_is_refused_unless_the_server_allows_it() {
    let (safe, lax) =
        (Node::new(), Node::with(Store::new(), |registry, _| registry.allow_changed_meaning(true)));
    let times = ["timestamp-millis", "timestamp-micros"].map(|name| json!(["null", logical("long", name)]));
    for (subject, [old, new]) in [("scale", [decimal(8, 2), decimal(8, 3)]), ("unit", times)] {
        [&safe, &lax].iter().for_each(|node| _ = node.add(subject, old.clone()));
        assert_eq!(
            [&safe, &lax].map(|node| node.register(subject, body(new.clone())).err()),
            [Some(409), None]
        );
    }
}

#[test]
fn a_namespace_may_change_but_not_a_name_or_a_nullable_type() {
    let node = Node::new();
    node.add("s", json!(["null", record("v1.T", &[])]));
    node.add("one", record("One", &[]));
    let cases = [
        ("s", json!(["null", record("v2.T", &[])])),
        ("s", record("v1.T", &[])),
        ("one", record("Two", &[])),
    ];
    assert_eq!(
        cases.map(|(subject, schema)| {
            verdict(&node, &format!("{subject}/versions/1"), schema)["is_compatible"].clone()
        }),
        [true, false, false]
    );
}

#[test]
fn groups_and_reserved_fields_apply_when_configured() {
    let node = Node::new();
    let tagged = |schema, major: &str, reserved: &str| {
        with(
            body(schema),
            "metadata",
            json!({"properties": {"major": major, "confluent:reserved": reserved}}),
        )
    };
    node.send("PUT /config/s", json!({"compatibilityGroup": "major", "validateFields": true})).unwrap();
    node.register("s", tagged(t(&[]), "1", "old")).unwrap();
    let attempts = [
        tagged(t(&["a"]), "1", "old"),
        tagged(t(&["old?"]), "1", "old"),
        tagged(t(&["a?"]), "1", ""),
        tagged(t(&["a"]), "2", "old"),
    ];
    assert_eq!(
        attempts.map(|attempt| node.register("s", attempt).err()),
        [Some(409), Some(409), Some(409), None]
    );
}
