//! House rules that add to schemas or derive from them: metadata, optional values, topics, keys and mappings.
//!
//! The passes change syntax trees before they are linked, so they work in every syntax.

mod catalog;
mod facts;
mod keys;
mod mappings;
mod metadata;
mod optional;

use std::path::PathBuf;

use avrel_schema::link::{self, Body, Document, Linked, Rules};
use avrel_schema::{Diagnostic, Name};
pub use catalog::{Catalog, Entry, EntryKind};
pub(crate) use facts::Facts;
pub(crate) use keys::KEY_DOC;
pub(crate) use metadata::add_metadata;
pub(crate) use optional::{OPTIONAL_KEY, Wrappers};
use serde::{Deserialize, Serialize};

use crate::load::Loader;
use crate::tree::{self, File, Part};

/// The `[conventions]` table. Its prefixes match whole parts of a path name: a source's folder with dots, then a type's name.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Conventions {
    /// Whether `nullable_optional` wraps a field's type.
    pub nullable_optional: bool,
    /// Attributes that are left out of what is built, generated and published.
    pub strip: Vec<String>,
    /// The prefix of shared types, which are not events.
    pub types: Option<String>,
    /// The prefix of protocols, which are not events either.
    pub protocols: Option<String>,
    /// The full name of the type of a first field, `metadata`, in every event.
    pub metadata: Option<String>,
    /// The prefixes of events that get none.
    pub metadata_exclude: Vec<String>,
    /// Whether each folder of events is a topic.
    pub topics: bool,
    /// The prefix that is left out of topics' names. What is outside it has no topic.
    pub base: String,
    /// Goes before every topic's name.
    pub topic_prefix: Option<String>,
    /// Whether shared types are published too, as if their folders were topics.
    pub publish_types: bool,
    /// Whether each topic gets a `Key` of its `partition-field` fields.
    pub keys: bool,
    /// The prefixes of events that get none.
    pub keys_exclude: Vec<String>,
    /// The full name of one key for all topics, to publish in place of their own.
    pub shared_key: Option<String>,
    /// Whether that key has one subject, its full name, rather than one for each topic.
    pub shared_key_by_name: bool,
    /// Where to list each schema's topic, subjects, partition fields and user ids.
    pub schema_mapping: Option<PathBuf>,
    /// The prefixes of what is left out of it.
    pub schema_mapping_exclude: Vec<String>,
    /// The containers, `array` or `map`, that are not searched for user ids.
    pub user_id_skip: Vec<String>,
    /// Where to list what is deprecated.
    pub deprecation_mapping: Option<PathBuf>,
}

pub(crate) fn is_under(name: &str, prefix: &str) -> bool {
    let prefix = prefix.trim_end_matches('.');
    prefix.is_empty()
        || name.strip_prefix(prefix).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub(crate) fn is_under_any<'p>(name: &Name, prefixes: impl IntoIterator<Item = &'p String>) -> bool {
    prefixes.into_iter().any(|prefix| is_under(name.full(), prefix))
}

impl Conventions {
    /// Keeps what changes a schema by itself, and drops what needs the whole project.
    pub(crate) fn for_one_file(self, is_in_project: bool) -> Conventions {
        let metadata = self.metadata.filter(|_| is_in_project);
        Conventions { metadata, keys: false, schema_mapping: None, deprecation_mapping: None, ..self }
    }

    /// Runs the passes on copies of the documents, and links them with the keys that they give.
    pub(crate) fn link(&self, loader: &Loader, roots: &[PathBuf]) -> (Linked, Catalog, Vec<Diagnostic>) {
        let mut found = Vec::new();
        let link = |documents: &[Document], found: &mut Vec<Diagnostic>| {
            link::link(documents, Rules::Project, &self.strip, &loader.sources, found)
        };
        if *self == Conventions::default() {
            return (link(&loader.documents, &mut found), Catalog::default(), found);
        }
        let files = File::all(&loader.units, &loader.documents, &loader.sources, roots);
        let mut catalog = Catalog::of_project(self, &files);
        let mut documents = loader.documents.clone();
        self.run_passes(&mut documents, &files, &catalog, &mut found);
        let linked = link(&documents, &mut found);
        if found.iter().any(Diagnostic::is_error) {
            return (linked, catalog, found);
        }
        for entry in catalog.entries.iter_mut().filter(|entry| files[entry.file].is_built()) {
            entry.facts = match &linked.documents[entry.file].protocol {
                Some(protocol) if protocol.name == entry.name => {
                    Facts::of_protocol(protocol, self, &mut found)
                }
                _ => Facts::of(
                    &linked.graph,
                    linked.graph.find(entry.name.full()).as_slice(),
                    self,
                    &mut found,
                ),
            };
        }
        catalog.entries.retain(|entry| files[entry.file].is_built());
        let keys = catalog.add_keys(&files, &mut found);
        if keys.is_empty() || found.iter().any(Diagnostic::is_error) {
            return (linked, catalog, found);
        }
        documents.extend(keys.into_iter().map(|(_, key)| Document::new(Body::Schema(key))));
        (link(&documents, &mut found), catalog, found)
    }

    fn run_passes(
        &self,
        documents: &mut [Document],
        files: &[File],
        catalog: &Catalog,
        found: &mut Vec<Diagnostic>,
    ) {
        for entry in catalog.entries.iter().filter(|entry| self.gets_metadata(entry)) {
            let Some(metadata) = &self.metadata else { break };
            for (part, root) in tree::roots_mut(&mut documents[entry.file]) {
                tree::change(part, root, "", &mut |place, json| {
                    if place.part == Part::Type
                        && json.get("name").is_some_and(|name| name.span == entry.span)
                    {
                        found.extend(add_metadata(json, place.namespace, metadata, None));
                    }
                });
            }
        }
        if self.nullable_optional {
            let mut wrappers = Wrappers::for_project(files);
            for (part, root) in documents.iter_mut().flat_map(tree::roots_mut) {
                wrappers.wrap(part, root, found);
            }
        }
    }

    pub(crate) fn gets_metadata(&self, entry: &Entry) -> bool {
        self.metadata.as_ref().is_some_and(|metadata| metadata != entry.name.full())
            && entry.kind == EntryKind::Event
            && !is_under_any(&entry.path_name, &self.metadata_exclude)
    }
}
