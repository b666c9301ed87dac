use avrel::Protocol;
use avrel::rpc::{Examples, ServerOptions, serve};

use crate::sandbox::Sandbox;

const SERVER: &str = r#"{"protocol": "P", "types": [
    {"type": "error", "name": "Late", "fields": []},
    {"type": "error", "name": "Gone", "fields": [{"name": "id", "type": "int"}]}],
  "messages": {
    "get": {"request": [{"name": "id", "type": "long"}, {"name": "all", "type": "boolean", "default": false}], "response": "int", "errors": ["Late", "Gone"]},
    "poke": {"request": [], "response": "null", "one-way": true}}}"#;
const EXAMPLES: &str = r#"{"message": "get", "request": {"id": 1}, "response": 5}
    {"message": "get", "request": {"id": 2}, "error": {"id": 2}}
    {"message": "get", "request": {"id": 3}, "error": {}}
    {"message": "get", "request": {"id": 4}, "error": "busy"}"#;

#[test]
fn calls_are_resolved_between_two_versions_of_a_protocol() {
    let (mut examples, sandbox) = (Examples::new(&Protocol::parse(SERVER).unwrap(), 0), Sandbox::new());
    examples.add(EXAMPLES.as_bytes()).unwrap();
    let server = serve(examples, ServerOptions::new("127.0.0.1:0".parse().unwrap())).unwrap();
    sandbox.write("p.avdl", "protocol P { error Gone { long id; } double get(int id) throws Gone; void poke() oneway; int other(); }");
    let call = |rest: &str| sandbox.run(&format!("rpc call {} p.avdl {rest}", server.url()));
    assert_eq!([call(r#"get {"id":1}"#).success(), call("poke").success()], ["5.0\n", ""]);
    assert_eq!(call(r#"get {"id":2}"#).fails_with(1, "failed with Gone").text(), "{\"id\":2}\n");
    call(r#"get {"id":3}"#).fails_with(1, "Late {}");
    call(r#"get {"id":4}"#).fails_with(1, "busy");
    call(r#"get {"id":9}"#).success().trim().parse::<f64>().unwrap();
    call("other").fails_with(1, "P has no message `other`");
    call("get").fails_with(1, "the parameters");
    sandbox
        .write("bad.jsonl", "\n{\"message\": \"get\", \"response\": true}")
        .run("rpc serve p.avdl --examples bad.jsonl")
        .fails_with(1, "line 2");
}
