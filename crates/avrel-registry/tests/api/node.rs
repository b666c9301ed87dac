use avrel_client::registry::Client;
use avrel_registry::{Registry, server};
use avrel_testkit::*;

/// A store of one test's own.
pub struct Store {
    pub location: String,
    pub folder: tempfile::TempDir,
}

pub struct Node {
    server: server::Server,
    pub store: Store,
    pub headers: Vec<(&'static str, String)>,
}

impl Store {
    pub fn new() -> Store {
        let folder = tempfile::tempdir().unwrap();
        let Ok(server) = std::env::var("AVREL_TEST_POSTGRES") else {
            return Store { location: folder.path().join("registry.sqlite").display().to_string(), folder };
        };
        let name = format!("test_{}", fastrand::u64(..));
        Store::run_on(&format!("{server}/postgres"), &format!("CREATE DATABASE {name}"));
        Store { location: format!("{server}/{name}"), folder }
    }

    /// Runs the statement for this kind of store, and returns the first value of its answer.
    pub fn run(&self, sqlite: &str, postgres: &str) -> Option<String> {
        if self.location.contains("://") {
            return Store::run_on(&self.location, postgres);
        }
        let found =
            rusqlite::Connection::open(&self.location).unwrap().query_row(sqlite, [], |row| row.get(0));
        rusqlite::OptionalExtension::optional(found).unwrap().flatten()
    }

    fn run_on(url: &str, statement: &str) -> Option<String> {
        let answer =
            postgres::Client::connect(url, postgres::NoTls).unwrap().simple_query(statement).unwrap();
        answer.iter().find_map(|it| {
            if let postgres::SimpleQueryMessage::Row(row) = it { row.get(0).map(Into::into) } else { None }
        })
    }
}

impl Node {
    pub fn new() -> Node {
        Node::with(Store::new(), |registry, _| registry)
    }

    pub fn with(store: Store, set_up: impl FnOnce(Registry, &mut server::Options) -> Registry) -> Node {
        let mut options = server::Options::new("127.0.0.1:0".parse().unwrap());
        let registry = set_up(Registry::open(&store.location).unwrap(), &mut options);
        Node { server: server::start(registry, options).unwrap(), store, headers: Vec::new() }
    }

    pub fn stop(self) -> Store {
        self.store
    }

    pub fn restart(self) -> Node {
        Node::with(self.stop(), |registry, _| registry)
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn client(&self) -> Client {
        Client::new(&self.url()).unwrap()
    }

    /// The status, the media type and the text of the answer to a line such as `GET /subjects`.
    pub fn raw(&self, line: &str, body: &str) -> (u16, String, String) {
        let (method, path) = line.split_once(' ').unwrap();
        let agent: ureq::Agent =
            ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let request = ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url()));
        let request =
            self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let answer = if body.is_empty() {
            agent.run(request.body(()).unwrap())
        } else {
            agent.run(request.body(body.as_bytes()).unwrap())
        };
        let mut answer = answer.unwrap();
        let media_type = answer.headers()["content-type"].to_str().unwrap().to_owned();
        (answer.status().as_u16(), media_type, answer.body_mut().read_to_string().unwrap())
    }

    /// The answer, or the error code of a refusal.
    pub fn send(&self, line: &str, body: Json) -> Result<Json, u64> {
        let (status, _, text) =
            self.raw(line, &if body.is_null() { String::new() } else { body.to_string() });
        let answer: Json = serde_json::from_str(&text).unwrap();
        let Some(code) = answer["error_code"].as_u64() else { return Ok(answer) };
        assert!(
            code.to_string().starts_with(&status.to_string()) && answer["message"].is_string(),
            "{status} {answer}"
        );
        Err(code)
    }

    pub fn call(&self, line: &str) -> Result<Json, u64> {
        self.send(line, Json::Null)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Json {
        self.call(&format!("GET {path}")).unwrap()
    }

    /// The id and the version.
    pub fn register(&self, subject: &str, body: Json) -> Result<(i64, i64), u64> {
        let answer = self.send(&format!("POST /subjects/{subject}/versions"), body)?;
        Ok((answer["id"].as_i64().unwrap(), answer["version"].as_i64().unwrap()))
    }

    #[track_caller]
    pub fn add(&self, subject: &str, schema: Json) -> (i64, i64) {
        self.register(subject, crate::body(schema)).unwrap()
    }

    #[track_caller]
    pub fn set(&self, path: &str, key: &str, value: impl Into<Json>) {
        self.send(&format!("PUT {path}"), with(json!({}), key, value)).unwrap();
    }
}
