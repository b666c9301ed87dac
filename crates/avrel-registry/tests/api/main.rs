//! The registry over real sockets. The store is SQLite, or a new database on the PostgreSQL
//! server whose URL is in `AVREL_TEST_POSTGRES`.

mod client;
mod compatibility;
mod deleting;
mod http;
mod node;
mod publishing;
mod registering;
mod rights;
mod settings;
mod storage;

use avrel_testkit::*;

/// A record `T` with these `int` fields. Those that end in `?` have a default.
fn t(fields: &[&str]) -> Json {
    let int = |name: &&str| {
        name.strip_suffix('?')
            .map_or_else(|| field(name, "int"), |name| with(field(name, "int"), "default", 0))
    };
    record("T", &fields.iter().map(int).collect::<Vec<_>>())
}

fn body(schema: Json) -> Json {
    json!({"schema": schema.to_string()})
}

fn referring(schema: Json, references: &[(&str, &str, i32)]) -> Json {
    let references = references
        .iter()
        .map(|(name, subject, version)| json!({"name": name, "subject": subject, "version": version}));
    with(body(schema), "references", references.collect::<Json>())
}
