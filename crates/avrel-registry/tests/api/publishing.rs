use avrel_registry::publish::{Action, Plan, Snapshot, publications};
use avrel_schema::Schema;
use avrel_schema::plan::Level;
use avrel_testkit::*;

use crate::node::Node;
use crate::{body, referring, t};

fn plan(node: &Node, subjects: &[(&str, Json)], shared: Option<&[&str]>, level: Option<Level>) -> Plan {
    let subjects: Vec<(String, Schema)> =
        subjects.iter().map(|(name, it)| (name.to_string(), it.to_string().parse().unwrap())).collect();
    let shared =
        shared.map(|names| names.iter().map(|name| subjects[0].1.find(name).unwrap()).collect::<Vec<_>>());
    Plan::new(&node.client(), publications(&subjects, shared.as_deref()).unwrap(), level).unwrap()
}

fn actions(plan: &Plan) -> Vec<Action> {
    plan.steps.iter().map(|step| step.action.clone()).collect()
}

fn apply(node: &Node, plan: &Plan) -> usize {
    let mut count = 0;
    plan.apply(&node.client(), |_, _| count += 1).map_or(usize::MAX, |()| count)
}

#[test]
fn a_second_apply_changes_nothing_and_a_doc_is_a_change() {
    let node = Node::new();
    for (schema, action, applied) in [
        (t(&[]), Action::Create(1), 1),
        (t(&[]), Action::Unchanged(1), 0),
        (with(t(&[]), "doc", "New."), Action::Update(2), 1),
        (t(&[]), Action::Superseded(1), 0),
    ] {
        let plan = plan(&node, &[("s", schema.clone())], None, None);
        assert_eq!((actions(&plan), apply(&node, &plan)), (vec![action], applied));
        assert!(node.send("POST /subjects/s", body(schema)).is_ok());
    }
}

#[test]
fn one_refusal_keeps_everything_from_being_registered() {
    let node = Node::new();
    node.add("b", t(&[]));
    node.add("c", t(&[]));
    node.set("/mode/c", "mode", "READONLY");
    let plan = plan(&node, &[("a", t(&[])), ("b", t(&["x"])), ("c", t(&["x?"]))], None, None);
    let text = format!("{:?}", actions(&plan));
    assert!(text.contains("it cannot read version 1: x: field `x`") && text.contains("read-only"), "{text}");
    assert_eq!((apply(&node, &plan), node.get("/subjects")), (usize::MAX, json!(["b", "c"])));
}

#[test]
fn none_counts_as_backward_unless_the_project_says_none() {
    let node = Node::new();
    node.add("s", t(&["a"]));
    let is_clean = |schema, level| plan(&node, &[("s", schema)], None, level).is_clean();
    assert!(
        is_clean(t(&[]), None)
            && !is_clean(t(&[]), Some(Level::Full))
            && !is_clean(t(&["b"]), Some(Level::None))
    );
    node.set("/config/s", "compatibility", "NONE");
    assert!(!is_clean(t(&["b"]), None) && is_clean(t(&["b"]), Some(Level::None)));
}

#[test]
fn references_come_in_dependency_order_and_follow_a_change() {
    let node = Node::new();
    let top = |geo: &[Json]| {
        let left = record("L", &[field("g", record("Geo", geo)), field("own", fixed("Own", 1))]);
        let right = record("R", &[field("g", "Geo"), field("back", json!(["null", "Top"]))]);
        [("top", record("Top", &[field("l", left), field("r", right)]))]
    };
    let first = plan(&node, &top(&[]), Some(&["L", "R"]), None);
    let listed: Vec<_> = first
        .steps
        .iter()
        .map(|it| format!("{} {:?}", it.publication.subject, it.publication.references))
        .collect();
    assert_eq!(listed, ["Geo []", "L [\"Geo\"]", "top [\"L\"]"]);
    assert_eq!(apply(&node, &first), 3);
    assert_eq!(actions(&plan(&node, &top(&[]), None, None)), [Action::Unchanged(1)]);
    let wider = top(&[with(field("z", "int"), "default", 0)]);
    assert_eq!([0, 1].map(|_| apply(&node, &plan(&node, &wider, Some(&["L", "R"]), None))), [3, 0]);
    assert_eq!(node.get("/schemas/ids/6/schema?format=resolved"), wider[0].1);
}

fn without_times(mut snapshot: Snapshot) -> Snapshot {
    snapshot.versions.iter_mut().for_each(|version| version.ts = None);
    snapshot
}

#[test]
fn an_import_of_an_export_is_the_same_registry() {
    let (source, target) = (Node::new(), Node::new());
    source.add("z", t(&[]));
    source.add("z", t(&["a?"]));
    source
        .register(
            "a%2Fb",
            with(referring(array("T"), &[("T", "z", 1)]), "metadata", json!({"properties": {"k": "v"}})),
        )
        .unwrap();
    source.add(":.eu:s", json!("int"));
    source.call("DELETE /subjects/a%2Fb").and_then(|_| source.call("DELETE /subjects/z/versions/1")).unwrap();
    source.set("/config", "compatibility", "FULL");
    source.set("/config/z", "normalize", true);
    source.set("/config/z", "alias", "other");
    source.set("/config/nickname", "alias", "z");
    source.set("/mode/z", "mode", "READONLY");
    let mut file = Vec::new();
    Snapshot::fetch(&source.client()).unwrap().write(&mut file).unwrap();
    assert!(Snapshot::read(&file[..file.len() - 23]).is_err());
    let snapshot = Snapshot::read(&file[..]).unwrap();
    assert_eq!([0, 1].map(|_| snapshot.restore(&target.client()).unwrap().added), [4, 0]);
    assert_eq!(without_times(Snapshot::fetch(&target.client()).unwrap()), without_times(snapshot));
    assert_eq!(target.add("new", json!("long")), (4, 1));
    assert_eq!(target.get("/config/nickname")["alias"], "z");
    assert_eq!(target.get("/contexts/./subjects"), json!(["new", "z"]));
}

#[test]
fn an_import_that_would_clash_changes_nothing() {
    let (source, target) = (Node::new(), Node::new());
    source.add("a", json!("int"));
    target.add("b", json!("long"));
    let refusal = Snapshot::fetch(&source.client()).unwrap().restore(&target.client()).unwrap_err();
    assert!(refusal.to_string().contains("another schema with the id 1"));
    assert_eq!(target.get("/history").as_array().unwrap().len(), 1);
}
