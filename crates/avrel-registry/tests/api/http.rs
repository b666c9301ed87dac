use std::io::Write;
use std::net::TcpStream;
use std::time::Duration;

use avrel_registry::{Registry, server};
use avrel_testkit::*;

use crate::node::{Node, Store};
use crate::{body, t};

#[test]
fn routes_and_media_types() {
    let mut node = Node::new();
    assert_eq!(
        ["GET /nothing", "PATCH /subjects", "PUT /subjects/s"].map(|line| node.call(line).unwrap_err()),
        [404, 405, 405]
    );
    assert_eq!(
        [
            node.get("/"),
            node.get("/associations/resources/-/orders?resourceType=topic"),
            node.get("/schemas/types")
        ],
        [json!({}), json!([]), json!(["AVRO"])]
    );
    assert_eq!(
        node.raw("HEAD /subjects", ""),
        (200, "application/vnd.schemaregistry.v1+json".into(), String::new())
    );
    assert_eq!(node.raw("POST /subjects/s/versions", "{").0, 400);
    node.headers =
        vec![("accept", "text/html, application/json;q=0.9".into()), ("content-type", "text/plain".into())];
    assert_eq!(
        (node.raw("GET /subjects", "").1, node.register("s", body(t(&[])))),
        ("application/json".into(), Err(415))
    );
    node.headers = vec![("accept", "text/html".into())];
    assert_eq!(node.call("GET /subjects"), Err(406));
}

#[test]
fn a_web_page_can_neither_write_nor_read_by_a_name_of_its_own() {
    let mut node = Node::new();
    node.headers = vec![("origin", "https://page.example".into())];
    assert_eq!(
        [node.send("POST /subjects/s/versions", body(t(&[]))), node.call("DELETE /config")],
        [Err(40301), Err(40301)]
    );
    node.headers = vec![("host", "page.example:8081".into())];
    assert_eq!(node.call("GET /subjects"), Err(40301));
    node.headers = vec![("host", "[::1]:8081".into())];
    assert_eq!(node.get("/subjects"), json!([]));
}

#[test]
fn another_address_needs_credentials_or_consent() {
    let mut options = server::Options::new("0.0.0.0:0".parse().unwrap());
    assert!(options.check().unwrap_err().to_string().contains("--allow-anonymous"));
    options.allow_anonymous = true;
    assert!(options.check().is_ok());
    assert!(
        server::start(Registry::in_memory(), server::Options::new("0.0.0.0:0".parse().unwrap())).is_err()
    );
}

#[test]
fn large_requests_are_refused() {
    let node = Node::with(Store::new(), |registry, options| {
        options.max_request_bytes = 100;
        registry
    });
    let padded = |len| format!("{:len$}", r#"{"schema":"\"int\""}"#);
    assert_eq!([100, 101].map(|len| node.raw("POST /subjects/s/versions", &padded(len)).0), [200, 413]);
    let chunked =
        format!("POST /subjects/s HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n65\r\n{}\r\n", padded(101));
    assert!(answer_until_closed(&node, &chunked).starts_with("HTTP/1.1 413"));
}

#[test]
fn slow_requests_are_cut_off() {
    let node = Node::with(Store::new(), |registry, options| {
        options.client_timeout = Duration::from_secs(1);
        registry
    });
    assert_eq!(answer_until_closed(&node, "GET /subj"), "");
    let answer = answer_until_closed(&node, "POST /subjects/s HTTP/1.1\r\ncontent-length: 9\r\n\r\n{");
    assert!(answer.starts_with("HTTP/1.1 408"), "{answer}");
}

fn answer_until_closed(node: &Node, start: &str) -> String {
    let mut stream = TcpStream::connect(node.url().trim_start_matches("http://")).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    stream.write_all(start.as_bytes()).and_then(|()| std::io::read_to_string(stream)).unwrap()
}

#[test]
fn health_and_metrics_report_the_state() {
    let node = Node::new();
    node.add("s", t(&[]));
    assert_eq!(node.get("/health"), json!({"status": "ok"}));
    let metrics = node.raw("GET /metrics", "").2;
    assert!(
        metrics.contains("avrel_registry_requests_total{kind=\"write\",status=\"2xx\"} 1\n")
            && metrics.contains("avrel_registry_subjects 1\n")
    );
}
