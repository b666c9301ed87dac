use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use avrel_client::registry::Client;
use avrel_registry::{Credentials, Rights, Secret};
use avrel_testkit::*;

use crate::node::{Node, Store};
use crate::{body, referring, t};

struct Secured {
    node: Node,
    tokens: HashMap<&'static str, String>,
    log: Arc<Mutex<String>>,
}

/// `shop.base` has the id 1, and `hr.pay`, which refers to it, the id 2.
fn secured() -> Secured {
    let (store, log) = (Store::new(), Arc::new(Mutex::new(String::new())));
    let (path, shop, all) =
        (store.folder.path().join("users.toml"), || vec!["shop.".to_owned()], vec![String::new()]);
    let users = [
        ("root", Rights { admin: all, ..Rights::default() }),
        ("viewer", Rights { read: shop(), ..Rights::default() }),
        ("producer", Rights { write: shop(), ..Rights::default() }),
        ("owner", Rights { admin: shop(), ..Rights::default() }),
    ];
    let tokens = users
        .iter()
        .map(|(name, rights)| {
            (*name, Credentials::add_user(&path, name, Secret::Generated, rights).unwrap().unwrap())
        })
        .collect();
    let lines = log.clone();
    let node = Node::with(store, |registry, options| {
        options.credentials = Some(Credentials::load(&path).unwrap());
        (options.log_reads, options.log) =
            (true, Box::new(move |line: &str| lines.lock().unwrap().push_str(line)));
        registry
    });
    let mut secured = Secured { node, tokens, log };
    secured.user("root").add("shop.base", t(&[]));
    secured
        .user("root")
        .register("hr.pay", referring(record("Pay", &[field("t", "T")]), &[("T", "shop.base", 1)]))
        .unwrap();
    secured
}

impl Secured {
    fn user(&mut self, name: &str) -> &Node {
        self.node.headers = vec![("authorization", format!("Bearer {}", self.tokens[name]))];
        &self.node
    }
}

#[test]
fn only_health_is_open_and_no_secret_is_stored_or_logged() {
    let mut secured = secured();
    for headers in [
        vec![],
        vec![("authorization", "Bearer avrel_wrong".into())],
        vec![("authorization", "Basic !".into())],
    ] {
        secured.node.headers = headers;
        assert_eq!(
            ["GET /subjects", "GET /metrics", "GET /health"].map(|line| secured.node.raw(line, "").0),
            [401, 401, 200]
        );
    }
    let basic = |user, password| {
        Client::new(&secured.node.url().replace("://", &format!("://{user}:{password}@")))
            .unwrap()
            .subjects(false)
    };
    assert_eq!(basic("viewer", &secured.tokens["viewer"]).unwrap(), ["shop.base"]);
    let refusal = basic("root", &secured.tokens["viewer"]).unwrap_err();
    assert_eq!(refusal.code(), Some(40101));
    let kept = std::fs::read_to_string(secured.node.store.folder.path().join("users.toml")).unwrap()
        + &secured.log.lock().unwrap()
        + &format!("{refusal:?}");
    assert!(kept.contains("\"user\":\"root\"") && !kept.contains("avrel_"), "{kept}");
}

#[test]
fn each_right_includes_those_before_it() {
    let mut secured = secured();
    for (user, allowed) in [("viewer", 1), ("producer", 2), ("owner", 5)] {
        let node = secured.user(user);
        let results = [
            node.send("POST /subjects/shop.base", body(t(&[]))),
            node.send("POST /subjects/shop.new/versions", body(t(&[]))),
            node.send("POST /subjects/shop.new/versions?force=true", body(json!("int"))),
            node.send("PUT /config/shop.new", json!({"compatibility": "NONE"})),
            node.call("DELETE /subjects/shop.new"),
            node.send("PUT /config", json!({"compatibility": "NONE"})),
            node.send("PUT /mode/:.__GLOBAL:", json!({"mode": "READONLY"})),
            node.send("POST /subjects/:.eu:shop.new/versions", body(t(&[]))),
        ];
        assert_eq!(
            results.map(Result::err),
            std::array::from_fn(|at| (at >= allowed).then_some(40301)),
            "{user}"
        );
    }
}

#[test]
fn nothing_of_another_subject_shows() {
    let mut secured = secured();
    let guid = secured.user("root").get("/schemas/ids/2")["guid"].as_str().unwrap().to_owned();
    secured.user("root").add("hr.copy", t(&[]));
    let node = secured.user("owner");
    node.set("/config/shop.door", "alias", "hr.pay");
    for path in [
        "/schemas/ids/2",
        "/schemas/ids/2/schema?subject=shop.base",
        &format!("/schemas/guids/{guid}"),
        "/subjects/hr.pay/versions",
        "/subjects/hr.none/versions",
        "/config/hr.pay",
        "/subjects/shop.door/versions/1",
    ] {
        assert_eq!(node.call(&format!("GET {path}")), Err(40301), "{path}");
    }
    assert_eq!(node.register("shop.thief", referring(json!("Pay"), &[("Pay", "hr.pay", 1)])), Err(40301));
    assert_eq!(
        node.send("POST /compatibility/subjects/hr.pay/versions?verbose=true", body(t(&[]))),
        Err(40301)
    );
    assert_eq!(node.get("/subjects/shop.base/versions/1/referencedby"), json!([]));
    for path in [
        "/subjects",
        "/schemas",
        "/schemas/ids/1/subjects",
        "/schemas/ids/1/versions",
        "/history?subject=shop.base",
        "/history?before=4",
    ] {
        let text = node.get(path).to_string();
        assert!(text.contains("shop.base") && !text.contains("hr."), "{path}: {text}");
    }
}

#[test]
fn a_password_is_hashed_and_a_change_to_the_file_is_picked_up() {
    let secured = secured();
    let (path, rights) = (
        secured.node.store.folder.path().join("users.toml"),
        Rights { read: vec![String::new()], ..Rights::default() },
    );
    assert_eq!(
        Credentials::add_user(&path, "ci", Secret::Password("p@ss:word".into()), &rights).unwrap(),
        None
    );
    assert!(Credentials::add_user(&path, "ci", Secret::Generated, &rights).is_err());
    assert!(!std::fs::read_to_string(&path).unwrap().contains("p@ss"));
    let subjects = |password| {
        Client::new(&secured.node.url().replace("://", &format!("://ci:{password}@")))
            .unwrap()
            .subjects(false)
    };
    let mut attempts = (0..600).map(|_| {
        subjects("p%40ss:word").inspect_err(|_| std::thread::sleep(std::time::Duration::from_millis(100)))
    });
    assert_eq!(attempts.find_map(Result::ok).unwrap().len(), 2);
    assert!(subjects("other").is_err());
}

#[test]
fn a_verdict_does_not_describe_a_reference_that_the_user_may_not_read() {
    let mut secured = secured();
    let root = secured.user("root");
    root.add("secret", record("Secret", &[field("salary", "int")]));
    root.register("shop.pay", referring(array("Secret"), &[("Secret", "secret", 1)])).unwrap();
    root.set("/config/shop.pay", "compatibility", "FULL");
    let guess = body(json!({"type": "array", "items": record("Secret", &[])}));
    let mut verdict = |user| {
        secured
            .user(user)
            .send("POST /compatibility/subjects/shop.pay/versions?verbose=true", guess.clone())
            .unwrap()
    };
    assert!(verdict("root").to_string().contains("salary"));
    assert_eq!(verdict("viewer")["is_compatible"], false);
    assert!(!verdict("viewer").to_string().contains("salary"));
}

#[test]
fn the_admin_of_a_prefix_cannot_use_up_the_ids() {
    let mut secured = secured();
    secured.user("owner").set("/mode/shop.new", "mode", "IMPORT");
    let highest = json!({"schema": "\"int\"", "id": i32::MAX});
    assert_eq!(secured.user("owner").register("shop.new", highest), Err(40301));
}
