use avrel_registry::Registry;
use avrel_testkit::*;

use crate::node::Node;
use crate::{body, t};

#[test]
fn the_history_says_who_changed_what_and_survives_a_restart() {
    let node = Node::new();
    node.add("s", t(&[]));
    node.add("s", t(&[]));
    node.set("/config/s", "compatibility", "NONE");
    node.call("DELETE /subjects/s").unwrap();
    let history = node.restart().get("/history?subject=s&limit=2");
    let changes: Vec<_> = history
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| json!([entry["sequence"], entry["actor"], entry["change"]]))
        .collect();
    let deletion = json!([3, "anonymous", {"soft-delete": {"subject": "s", "versions": [1]}}]);
    assert_eq!(
        changes,
        [deletion, json!([2, "anonymous", {"config": {"scope": "s", "config": {"compatibility": "NONE"}}}])]
    );
}

#[test]
fn a_newer_or_damaged_store_is_refused() {
    let node = Node::new();
    ["a", "b", "c"].iter().for_each(|subject| _ = node.add(subject, t(&[])));
    let store = node.stop();
    let refusal = || Registry::open(&store.location).err().unwrap().to_string();
    store.run("DELETE FROM changes WHERE sequence = 2", "DELETE FROM avrel_changes WHERE sequence = 2");
    assert!(refusal().contains("entry 2 is missing"));
    store.run("PRAGMA user_version = 2", "UPDATE avrel_format SET version = 2");
    assert!(refusal().contains("has format 2"));
}

#[test]
fn a_file_has_one_server_and_must_be_ours() {
    let folder = tempfile::tempdir().unwrap();
    let [ours, other] = ["ours", "other"].map(|name| folder.path().join(name).display().to_string());
    let _first = Registry::open(&ours).unwrap();
    assert!(Registry::open(&ours).err().unwrap().to_string().contains("another registry"));
    rusqlite::Connection::open(&other).unwrap().execute_batch("CREATE TABLE orders (id)").unwrap();
    assert!(Registry::open(&other).err().unwrap().to_string().contains("something else"));
}

#[test]
fn writers_at_the_same_time_get_distinct_ids_and_versions() {
    let node = Node::new();
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let node = &node;
        let threads: Vec<_> = (0..16)
            .map(|at| scope.spawn(move || node.register("s", body(t(&[&format!("f{at}?")]))).unwrap()))
            .collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    results.sort();
    assert_eq!(results, Vec::from_iter((1..=16).map(|number| (number, number))));
}
