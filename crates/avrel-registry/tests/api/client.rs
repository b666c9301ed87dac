use std::assert_matches;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::time::Duration;

use avrel_client::registry::{Client, Deserializer, Error, Options, Serializer};
use avrel_schema::Schema;
use avrel_testkit::*;

use crate::node::Node;
use crate::{referring, t};

fn parse(schema: Json) -> Schema {
    schema.to_string().parse().unwrap()
}

fn impatient(urls: &str) -> Client {
    let mut options = Options::default();
    (options.retries, options.retry_wait, options.timeout) = (2, Duration::ZERO, Duration::from_secs(2));
    Client::with_options(urls, &options).unwrap()
}

/// Gives these answers in turn, and then stops listening.
fn mock(answers: &'static [(u16, &str)]) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for ((status, body), stream) in answers.iter().zip(listener.incoming()) {
            let mut stream = stream.unwrap();
            assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
            write!(
                stream,
                "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
                body.len()
            )
            .unwrap();
        }
    });
    url
}

#[test]
fn bytes_have_no_length_and_a_header_comes_before_the_prefix() {
    let node = Node::new();
    let (client, schema) = (node.client(), parse(json!("bytes")));
    assert!(Serializer::look_up(&client, "s", &schema).unwrap_err().to_string().contains("not registered"));
    let serializer = Serializer::register(&client, "s", &schema).unwrap();
    assert_eq!(serializer.write(&bytes("cafe").into()).unwrap(), bytes("00 00000001 cafe"));
    let serializer = serializer.in_header().unwrap();
    let message = serializer.write(&bytes("00 00000009").into()).unwrap();
    assert_eq!(
        Deserializer::new(&client).deserialize::<Vec<u8>>(serializer.header(), &message).unwrap(),
        bytes("00 00000009")
    );
    assert_eq!(Deserializer::new(&client).value(None, &message).unwrap_err().code(), Some(40403));
}

#[test]
fn references_and_a_reader_schema_apply_and_schemas_are_cached() {
    let node = Node::new();
    node.add(":.eu:t", t(&["a"]));
    node.register(":.eu:list", referring(array("T"), &[("T", "t", 1)])).unwrap();
    let message =
        Serializer::latest(&node.client(), ":.eu:list").unwrap().serialize(&json!([{"a": 1}])).unwrap();
    let deserializer =
        Deserializer::new(&node.client()).for_subject(":.eu:list").read_as(&parse(array(t(&["a", "b?"]))));
    assert_eq!(deserializer.deserialize::<Json>(None, &message).unwrap(), json!([{"a": 1, "b": 0}]));
    node.stop();
    assert!(deserializer.value(None, &message).is_ok());
}

#[test]
fn passing_failures_are_retried_on_every_url() {
    assert_eq!(impatient(&mock(&[(503, ""), (429, ""), (200, "[\"s\"]")])).subjects(false).unwrap(), ["s"]);
    let refused = mock(&[(409, r#"{"error_code":409,"message":"no"}"#), (200, "[]")]);
    assert_eq!(impatient(&refused).subjects(false).unwrap_err().code(), Some(409));
    let (node, silent) = (Node::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let client = impatient(&format!("http://{}, {}", silent.local_addr().unwrap(), node.url()));
    assert!(client.subjects(false).unwrap().is_empty());
    assert_eq!(client.url(), node.url());
}

#[test]
fn only_two_codes_mean_a_new_subject() {
    let node = Node::new();
    assert_eq!(node.client().versions("new", false).unwrap(), [0; 0]);
    assert_eq!(
        impatient(&format!("{}/wrong", node.url())).versions("new", false).unwrap_err().code(),
        Some(404)
    );
    let emptied = mock(&[(404, r#"{"error_code":40402,"message":""}"#)]);
    assert_eq!(impatient(&emptied).versions("new", false).unwrap(), [0; 0]);
    assert_matches!(impatient(&mock(&[(404, "<html>")])).versions("new", false), Err(Error::Invalid(_)));
}

#[test]
fn errors_never_quote_a_password() {
    let closed = Node::new().url().replace("://", "://user:hunter2@");
    let errors = [
        impatient(&closed).subjects(false).unwrap_err(),
        Client::new("http://user:hunter2/x@host").unwrap_err(),
        Client::new("user:hunter2@host").unwrap_err(),
    ];
    assert!(errors.iter().all(|error| !format!("{error} {error:?}").contains("hunter2")));
}
