use avrel_testkit::*;

use crate::node::Node;
use crate::{body, referring, t};

#[test]
fn a_soft_deleted_version_is_hidden_but_its_id_is_readable() {
    let node = Node::new();
    node.add("s", t(&[]));
    node.add("s", t(&["a?"]));
    assert_eq!(node.call("DELETE /subjects/s/versions/2?permanent=true"), Err(40407));
    assert_eq!(
        [node.call("DELETE /subjects/s/versions/latest"), node.call("DELETE /subjects/s/versions/2")],
        [Ok(json!(2)), Err(40406)]
    );
    let lists = ["", "?deleted=true", "?deletedOnly=true", "?deletedAsNegative=true"]
        .map(|query| node.get(&format!("/subjects/s/versions{query}")));
    assert_eq!(lists, [json!([1]), json!([1, 2]), json!([2]), json!([1, -2])]);
    assert_eq!(node.get("/subjects/s/versions/latest?deleted=true")["version"], 1);
    assert_eq!(
        [node.call("GET /subjects/s/versions/2"), node.send("POST /subjects/s", body(t(&["a?"])))],
        [Err(40402), Err(40403)]
    );
    assert_eq!(node.send("POST /subjects/s?deleted=true", body(t(&["a?"]))).unwrap()["deleted"], true);
    assert!(node.get("/schemas/ids/2")["schema"].is_string());
    assert_eq!(node.add("s", t(&["a?"])), (2, 3));
    assert_eq!(node.get("/subjects/s/versions?deleted=true"), json!([1, 3]));
}

#[test]
fn a_permanent_delete_erases_the_text_and_never_frees_the_id() {
    let node = Node::new();
    node.add("s", with(t(&[]), "doc", "regrettable"));
    node.set("/config/s", "compatibility", "FULL");
    assert_eq!(node.call("DELETE /subjects/s?permanent=true"), Err(40405));
    assert_eq!(
        [node.call("DELETE /subjects/s"), node.call("DELETE /subjects/s")],
        [Ok(json!([1])), Err(40404)]
    );
    assert_eq!([node.get("/subjects"), node.get("/subjects?deletedOnly=true")], [json!([]), json!(["s"])]);
    assert_eq!(node.get("/config/s")["compatibilityLevel"], "FULL");
    node.call("DELETE /subjects/s?permanent=true").unwrap();
    let node = node.restart();
    assert_eq!(
        ["GET /schemas/ids/1", "GET /config/s", "DELETE /subjects/s"]
            .map(|line| node.call(line).unwrap_err()),
        [40403, 40408, 40401]
    );
    assert_eq!(
        node.store.run("SELECT max(content) FROM changes", "SELECT max(content) FROM avrel_changes"),
        None
    );
    assert_eq!(node.add("s", with(t(&[]), "doc", "regrettable")), (2, 1));
    assert!(node.restart().get("/schemas/ids/2")["schema"].as_str().unwrap().contains("regrettable"));
}

#[test]
fn a_text_that_another_subject_holds_survives() {
    let node = Node::new();
    node.add("a", t(&["x"]));
    node.add("b", t(&["x"]));
    node.call("DELETE /subjects/a").and_then(|_| node.call("DELETE /subjects/a?permanent=true")).unwrap();
    assert_eq!(node.restart().get("/schemas/ids/1/schema"), t(&["x"]));
}

#[test]
fn references_block_deletion() {
    let node = Node::new();
    node.add("base", t(&[]));
    let user = || referring(array("T"), &[("T", "base", 1)]);
    node.register("user", user()).unwrap();
    assert_eq!(
        ["DELETE /subjects/base", "DELETE /subjects/base/versions/1"]
            .map(|line| node.call(line).unwrap_err()),
        [42206; 2]
    );
    node.call("DELETE /subjects/user").and_then(|_| node.call("DELETE /subjects/base")).unwrap();
    assert_eq!(node.call("DELETE /subjects/base?permanent=true"), Err(42206));
    assert_eq!(node.register("other", user()), Err(42201));
    assert_eq!(node.get("/schemas/ids/2/schema?format=resolved"), array(t(&[])));
}
