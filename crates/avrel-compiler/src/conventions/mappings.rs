//! The two files that tell producers and auditors what the schemas hold.

use std::collections::BTreeMap;
use std::path::PathBuf;

use avrel_schema::json::{Json, Value};
use avrel_schema::source::Span;

use super::{Catalog, Entry, EntryKind, is_under_any};
use crate::tree::{object, text};

impl Catalog {
    pub(crate) fn is_mapped(&self, entry: &Entry) -> bool {
        self.conventions.schema_mapping.is_some()
            && entry.kind != EntryKind::Key
            && !is_under_any(&entry.path_name, &self.conventions.schema_mapping_exclude)
    }

    /// Those that the conventions ask for, each with its path.
    pub(crate) fn mapping_files(&self) -> Vec<(PathBuf, Json)> {
        let sorted = |members: BTreeMap<&str, Json>| object(members, Span::default());
        let schemas = self.conventions.schema_mapping.clone().map(|path| {
            let mapped = self.entries.iter().filter(|entry| self.is_mapped(entry));
            (path, sorted(mapped.map(|entry| (entry.name.full(), self.mapping(entry))).collect()))
        });
        let deprecations = self.conventions.deprecation_mapping.clone().map(|path| {
            let all = self.entries.iter().flat_map(|entry| &entry.facts.deprecations);
            (path, sorted(all.map(|(name, notes)| (name.as_str(), notes.clone())).collect()))
        });
        schemas.into_iter().chain(deprecations).collect()
    }

    fn mapping(&self, entry: &Entry) -> Json {
        let (span, key) = (entry.span, entry.key_name());
        let on_topic = |name: Option<&str>| match name {
            _ if entry.topic.is_none() => text("", span),
            Some(name) => text(name, span),
            None => Value::Null.at(span),
        };
        let list = |names: Vec<&String>| {
            Value::Array(names.into_iter().map(|name| text(name, span)).collect()).at(span)
        };
        let shared_key = self.conventions.shared_key.as_deref();
        let members = [
            ("topic", on_topic(entry.topic.as_deref())),
            ("value-fqcn", text(entry.name.full(), span)),
            ("value-subject", text(entry.subject(entry.name.full()), span)),
            ("default-key-fqcn", on_topic(shared_key)),
            ("default-key-subject", on_topic(shared_key)),
            ("partition-key-fqcn", on_topic(Some(key.full()))),
            ("partition-key-subject", on_topic(Some(&entry.subject(key.full())))),
            (
                "partition-fields",
                list(entry.facts.partition_fields.iter().map(|field| &field.name).collect()),
            ),
            ("user-id-fields", list(entry.facts.user_ids.iter().collect())),
        ];
        object(members, span)
    }
}
