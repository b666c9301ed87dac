use avrel_testkit::*;

use crate::node::Node;
use crate::{body, t};

#[test]
fn config_is_patched_and_inherited() {
    let node = Node::new();
    assert_eq!(
        [node.call("GET /config"), node.call("GET /config/s")],
        [Ok(json!({"compatibilityLevel": "BACKWARD"})), Err(40408)]
    );
    assert_eq!(
        node.send("PUT /config", json!({"compatibility": "full"})),
        Ok(json!({"compatibility": "FULL"}))
    );
    assert_eq!(node.send("PUT /config", json!({"compatibility": "SIDEWAYS"})), Err(42203));
    node.set("/config/s", "normalize", true);
    assert_eq!(
        node.get("/config/s?defaultToGlobal=true"),
        json!({"compatibilityLevel": "FULL", "normalize": true})
    );
    node.set("/config/s", "compatibility", "NONE");
    node.set("/config/s", "normalize", Json::Null);
    assert_eq!(
        [node.call("DELETE /config/s"), node.call("DELETE /config/s")],
        [Ok(json!({"compatibilityLevel": "NONE"})), Err(40401)]
    );
    node.set("/config/:.__GLOBAL:", "compatibility", "FORWARD");
    assert_eq!(node.get("/config/:.eu:s?defaultToGlobal=true")["compatibilityLevel"], "FORWARD");
    node.set("/contexts/.eu/config", "compatibility", "NONE");
    assert_eq!(node.get("/config/:.eu:s?defaultToGlobal=true")["compatibilityLevel"], "NONE");
}

#[test]
fn an_alias_stands_for_its_subject() {
    let node = Node::new();
    node.set("/config/old", "alias", "new");
    node.add("old", t(&[]));
    assert_eq!(
        (node.get("/subjects"), &node.get("/subjects/old/versions/1")["subject"]),
        (json!(["new"]), &json!("new"))
    );
}

#[test]
fn read_only_still_finds_what_is_there() {
    let node = Node::new();
    node.add("s", t(&[]));
    assert_eq!(
        [node.call("GET /mode/s"), node.send("PUT /mode", json!({"mode": "FORWARDS"}))],
        [Err(40409), Err(42204)]
    );
    node.set("/mode", "mode", "readonly");
    assert_eq!(
        [node.register("s", body(t(&[]))), node.register("s", body(t(&["a?"])))],
        [Ok((1, 1)), Err(42205)]
    );
    assert_eq!(
        [node.call("DELETE /subjects/s"), node.send("PUT /config/s", json!({}))],
        [Err(42205), Err(42205)]
    );
    node.set("/mode/s", "mode", "READWRITE");
    node.add("s", t(&["a?"]));
    node.set("/mode", "mode", "READONLY_OVERRIDE");
    assert_eq!(node.register("s", body(t(&["b?"]))), Err(42205));
    assert_eq!(
        [node.call("DELETE /mode/s"), node.call("DELETE /mode/s")],
        [Ok(json!({"mode": "READWRITE"})), Err(40401)]
    );
}

#[test]
fn import_keeps_ids_and_versions_and_replaces_nothing() {
    let node = Node::new();
    let import = |subject, schema, id: i32, version: i32| {
        node.register(subject, with(with(body(schema), "id", id), "version", version))
    };
    node.add("old", json!("int"));
    assert_eq!(
        [import("s", t(&[]), 50, 5), node.send("PUT /mode", json!({"mode": "IMPORT"})).map(|_| (0, 0))],
        [Err(42205); 2]
    );
    node.call("DELETE /subjects/old").unwrap();
    node.set("/mode", "mode", "IMPORT");
    assert_eq!(node.get("/schemas/ids/1/schema"), "int");
    assert_eq!(
        [import("s", t(&["a"]), 50, 5), import("s", json!("long"), 20, 2), import("s", t(&["a"]), 50, 5)],
        [Ok((50, 5)), Ok((20, 2)), Ok((50, 5))]
    );
    assert_eq!(import("twin", t(&["a"]), 51, 1), Ok((51, 1)));
    assert_eq!(
        [import("s", t(&["b"]), 50, 6), import("s", t(&["b"]), 60, 5), node.register("s", body(t(&["b"])))],
        [Err(42205); 3]
    );
    node.set("/mode", "mode", "READWRITE");
    assert_eq!(node.add("s", t(&["a", "b?"])), (52, 6));
    assert_eq!(node.restart().get("/subjects/s/versions"), json!([2, 5, 6]));
}
