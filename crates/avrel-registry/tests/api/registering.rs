use avrel_testkit::*;

use crate::node::Node;
use crate::{body, referring, t};

#[test]
fn the_stored_text_is_javas_and_the_guid_is_its_md5() {
    let node = Node::new();
    node.register("s", json!({"schema": "{ \"type\": \"string\" }", "references": null, "unknown": 1}))
        .unwrap();
    let mut version = node.get("/subjects/s/versions/1");
    assert!(version.as_object_mut().unwrap().remove("ts").unwrap().as_i64() > Some(1_700_000_000_000));
    let guid = "095d71cf-1255-6b9d-5e33-0ad575b3df5d";
    let expected = json!({"subject": "s", "version": 1, "id": 1, "guid": guid, "schemaType": "AVRO", "schema": "\"string\"", "deleted": false});
    assert_eq!(version, expected);
    assert_eq!(node.get(&format!("/schemas/guids/{guid}"))["schema"], "\"string\"");
    assert_eq!(node.get(&format!("/schemas/guids/{guid}/ids")), json!([{"context": ".", "id": 1}]));
    assert_eq!(
        [node.get("/schemas/ids/1/schema"), node.get("/subjects/s/versions/LATEST/schema")],
        ["string"; 2]
    );
}

#[test]
fn a_default_or_a_doc_makes_a_new_schema() {
    let node = Node::new();
    let schemas = [t(&["a"]), t(&["a?"]), with(t(&["a?"]), "doc", "New.")];
    assert_eq!(schemas.clone().map(|schema| node.add("s", schema)), [(1, 1), (2, 2), (3, 3)]);
    assert_eq!(
        schemas.map(|schema| node.send("POST /subjects/s", body(schema)).unwrap()["version"].clone()),
        [1, 2, 3]
    );
}

#[test]
fn equal_schemas_share_an_id_and_any_old_version_matches() {
    let node = Node::new();
    node.add("a", t(&["x"]));
    node.add("a", t(&[]));
    assert_eq!([node.add("b", t(&["x"])), node.add("a", t(&["x"]))], [(1, 1), (1, 1)]);
    assert_eq!(node.get("/schemas/ids/1/subjects"), json!(["a", "b"]));
    assert_eq!(node.get("/schemas/ids/1/versions?offset=1"), json!([{"subject": "b", "version": 1}]));
    let by_id = node.get("/schemas/ids/1?subject=b&fetchMaxId=True");
    assert_eq!((&by_id["subject"], &by_id["maxId"], by_id.get("id")), (&json!("b"), &json!(2), None));
    assert_eq!(node.get("/schemas/ids/1?subject=other").get("subject"), None);
}

#[test]
fn inside_a_subject_the_order_of_attributes_does_not_count() {
    let node = Node::new();
    let [first, second] = [
        r#"{"type":"bytes","z":1,"scale":2,"precision":4,"logicalType":"decimal"}"#,
        r#"{"type":"bytes","precision":4,"z":1,"scale":2,"logicalType":"decimal"}"#,
    ];
    let register =
        |path: &str, text| node.send(&format!("POST /subjects/{path}"), json!({"schema": text})).unwrap();
    assert_eq!(
        [register("a/versions", first), register("a/versions", second), register("b/versions", second)]
            .map(|it| it["id"].clone()),
        [1, 1, 2]
    );
    assert_eq!(
        register("c/versions?normalize=true", first)["schema"],
        r#"{"type":"bytes","logicalType":"decimal","precision":4,"scale":2,"z":1}"#
    );
    node.set("/config", "normalize", true);
    assert_eq!(register("d/versions?normalize=False", second)["id"], 3);
}

#[test]
fn bad_schemas_subjects_and_versions_have_their_codes() {
    let node = Node::new();
    let bad_default = body(record("T", &[with(field("a", "int"), "default", "x")]));
    for bad in [
        json!({}),
        json!({"schema": "{"}),
        body(json!("Missing")),
        bad_default.clone(),
        referring(json!("A"), &[("A", "a", 1)]),
    ] {
        assert_eq!(node.register("s", bad), Err(42201));
    }
    assert!(
        node.raw("POST /subjects/s/versions", r#"{"schema":"x","schemaType":"PROTOBUF"}"#)
            .2
            .contains("only Avro")
    );
    node.set("/config/s", "validateNewSchemas", false);
    node.register("s", bad_default).unwrap();
    for subject in ["__GLOBAL", "__EMPTY", "a%0Ab", ":.ctx:"] {
        assert_eq!(node.register(subject, body(t(&[]))), Err(42208));
    }
    let paths = [
        "subjects/x/versions",
        "subjects/s/versions/2",
        "schemas/ids/9",
        "subjects/s/versions/0",
        "subjects/s/versions/x",
    ];
    assert_eq!(
        paths.map(|path| node.call(&format!("GET /{path}")).unwrap_err()),
        [40401, 40402, 40403, 42202, 42202]
    );
    assert_eq!(
        [node.send("POST /subjects/x", body(t(&[]))), node.send("POST /subjects/s", body(t(&[])))],
        [Err(40401), Err(40403)]
    );
}

#[test]
fn references_are_pinned_resolved_and_matched_inline() {
    let node = Node::new();
    node.add("geo", fixed("a.Geo", 8));
    for name in ["L", "R"] {
        node.register(
            name,
            referring(record(&format!("a.{name}"), &[field("g", "Geo")]), &[("a.Geo", "geo", -1)]),
        )
        .unwrap();
    }
    let top = record("a.Top", &[field("l", "L"), field("r", "a.R")]);
    assert_eq!(node.register("top", referring(top, &[("a.L", "L", 1), ("a.R", "R", 1)])), Ok((4, 1)));
    assert_eq!(
        node.get("/schemas/ids/2")["references"],
        json!([{"name": "a.Geo", "subject": "geo", "version": 1}])
    );
    assert_eq!(node.get("/schemas/ids/4/schema")["fields"][1]["type"], "R");
    let resolved = node.get("/schemas/ids/4/schema?format=resolved");
    assert_eq!(
        (
            &resolved["fields"][0]["type"]["fields"][0]["type"]["size"],
            &resolved["fields"][1]["type"]["fields"][0]["type"]
        ),
        (&json!(8), &json!("Geo"))
    );
    assert_eq!(node.add("top", resolved), (4, 1));
    assert_eq!(node.get("/subjects/geo/versions/1/referencedby"), json!([2, 3]));
}

#[test]
fn metadata_and_rules_are_kept_inherited_and_merged() {
    let node = Node::new();
    let rules = json!({"domainRules": [{"name": "positive", "kind": "CONDITION", "mode": "WRITE", "type": "CEL", "expr": "a > 0", "disabled": false}]});
    node.register(
        "s",
        with(with(body(t(&[])), "ruleSet", rules.clone()), "metadata", json!({"properties": {"owner": "a"}})),
    )
    .unwrap();
    node.set("/config/s", "overrideMetadata", json!({"properties": {"tier": "gold"}}));
    assert_eq!([node.add("s", t(&["a?"])), node.add("s", t(&["a?"]))], [(2, 2); 2]);
    let latest = node.get("/subjects/s/metadata?key=tier&value=gold");
    assert_eq!(
        (&latest["ruleSet"], &latest["metadata"]),
        (&rules, &json!({"properties": {"owner": "a", "tier": "gold"}}))
    );
    assert_eq!(node.register("s", json!({"metadata": {"properties": {"owner": "b"}}})), Ok((3, 3)));
    assert_eq!(node.get("/schemas/ids/3")["schema"], latest["schema"]);
    assert_eq!(
        node.register("s", json!({"ruleSet": {"domainRules": [{"name": "a"}, {"name": "a"}]}})),
        Err(42210)
    );
}

#[test]
fn different_contents_never_share_a_guid() {
    let node = Node::new();
    let with_property =
        |key: &str, value| with(body(t(&[])), "metadata", json!({"properties": {key: value}}));
    node.register("a", with_property("ab", "c")).unwrap();
    assert_eq!(node.register("b", with_property("a", "bc")), Err(42201));
}

#[test]
fn a_version_in_the_request_is_compare_and_set() {
    let node = Node::new();
    node.add("s", t(&[]));
    assert_eq!(node.register("s", with(body(t(&["a?"])), "version", 3)), Err(42201));
    assert_eq!(node.register("s", with(body(t(&["a?"])), "version", 2)), Ok((2, 2)));
    assert_eq!(node.get("/schemas/ids/2")["metadata"]["properties"]["confluent:version"], "2");
    assert_eq!(node.add("s", t(&["a?"])), (2, 2));
    assert_eq!(node.register("s", with(body(t(&[])), "version", -1)), Ok((3, 3)));
}

#[test]
fn contexts_have_their_own_ids() {
    let node = Node::new();
    node.add("plain", json!("int"));
    assert_eq!(node.add(":.eu:orders", fixed("F", 1)), (1, 1));
    node.send("POST /contexts/.eu/subjects/lines/versions", referring(array("F"), &[("F", "orders", 1)]))
        .unwrap();
    assert_eq!(node.get("/contexts"), json!([".", ".eu"]));
    assert_eq!(node.get("/subjects"), json!([":.eu:lines", ":.eu:orders", "plain"]));
    assert_eq!(
        [node.get("/subjects?subjectPrefix=:.:"), node.get("/contexts/.eu/subjects?subjectPrefix=o")],
        [json!(["plain"]), json!([":.eu:orders"])]
    );
    assert_eq!(node.get("/schemas/ids/1/schema"), "int");
    for path in [
        "/schemas/ids/1?subject=orders",
        "/schemas/ids/1?subject=%3A.eu%3A",
        "/contexts/.eu/schemas/ids/1",
        "/subjects/orders/versions/1",
    ] {
        assert!(node.get(path)["schema"].as_str().unwrap().contains("fixed"), "{path}");
    }
    assert_eq!(node.call("GET /schemas/ids/1?subject=:.eu:lines"), Err(40403));
    assert_eq!(
        node.get("/subjects/:.eu:lines/versions/1?referenceFormat=qualified")["references"][0]["subject"],
        ":.eu:orders"
    );
}

#[test]
fn lists_are_sorted_and_paged() {
    let node = Node::new();
    for subject in ["b%2Fc", "a", "c"] {
        node.add(subject, t(&[]));
        node.add(subject, t(&["x?"]));
    }
    assert_eq!(node.get("/subjects/?offset=1&limit=1"), json!(["b/c"]));
    assert_eq!(node.get("/subjects/a/versions?limit=0"), json!([1, 2]));
    let latest = node.get("/schemas?latestOnly=true&offset=1");
    assert_eq!(
        latest
            .as_array()
            .unwrap()
            .iter()
            .map(|it| format!("{} {}", it["subject"], it["version"]))
            .collect::<Vec<_>>(),
        ["\"b/c\" 2", "\"c\" 2"]
    );
}
