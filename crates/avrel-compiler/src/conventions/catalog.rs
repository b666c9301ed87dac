//! What each top-level schema is to Kafka: its kind, topic and subjects.

use avrel_schema::Name;
use avrel_schema::source::Span;
use foldhash::HashSet;

use super::{Conventions, Facts, is_under, is_under_any};
use crate::tree::{File, Part, is_record};

/// The top-level schemas of a project with conventions, sorted by path name.
#[derive(Debug, Default)]
pub struct Catalog {
    pub(crate) conventions: Conventions,
    pub(crate) entries: Vec<Entry>,
}

/// One top-level schema.
#[derive(Debug)]
#[non_exhaustive]
pub struct Entry {
    /// Its full name.
    pub name: Name,
    /// What it is used as.
    pub kind: EntryKind,
    /// The topic of its folder, if that is inside the base.
    pub topic: Option<String>,
    pub(crate) path_name: Name,
    pub(crate) file: usize,
    pub(crate) span: Span,
    pub(crate) facts: Facts,
}

/// What a top-level schema is used as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    /// The value of a topic's messages.
    Event,
    /// The key that was generated for a topic.
    Key,
    /// A part of other schemas.
    Type,
    /// A protocol, or something in the protocols' folder.
    Protocol,
}

impl Entry {
    /// `may_be_event` says that it is a record or union that is not there only to serve another.
    pub(crate) fn new(
        conventions: &Conventions,
        name: Name,
        path_name: Name,
        may_be_event: bool,
        file: usize,
        span: Span,
    ) -> Entry {
        let kind = match may_be_event {
            _ if is_under_any(&path_name, &conventions.protocols) => EntryKind::Protocol,
            true if !is_under_any(&path_name, &conventions.types) => EntryKind::Event,
            _ => EntryKind::Type,
        };
        let (folder, base) = (path_name.namespace(), conventions.base.trim_end_matches('.'));
        let topic = is_under(folder, base).then(|| {
            let topic = folder[base.len()..].trim_start_matches('.');
            match &conventions.topic_prefix {
                Some(prefix) => format!("{}.{topic}", prefix.trim_end_matches('.')),
                None => topic.to_owned(),
            }
        });
        Entry { name, kind, topic, path_name, file, span, facts: Facts::default() }
    }

    /// The subject of a type on this entry's topic, by Confluent's `TopicRecordNameStrategy`.
    pub(crate) fn subject(&self, full_name: &str) -> String {
        self.topic.as_ref().map_or(full_name.to_owned(), |topic| format!("{topic}-{full_name}"))
    }

    pub(crate) fn key_name(&self) -> Name {
        Name::new("Key", self.name.namespace())
    }
}

impl Catalog {
    pub(crate) fn new(conventions: &Conventions, mut entries: Vec<Entry>) -> Catalog {
        entries.sort_by(|a, b| a.path_name.cmp(&b.path_name));
        Catalog { conventions: conventions.clone(), entries }
    }

    /// IDL cannot nest definitions, so a record that its own file uses is a type and not an event.
    pub(super) fn of_project(conventions: &Conventions, files: &[File]) -> Catalog {
        let mut entries = Vec::new();
        for (at, file) in files.iter().enumerate() {
            let is_recursion = |name: &Name, owner: &str| Name::new(owner, name.namespace()) == *name;
            let used: HashSet<Name> = file
                .uses()
                .filter(|(name, _, node)| !is_recursion(name, node.owner))
                .map(|it| it.0)
                .collect();
            for (name, node) in file.top_level() {
                let (path_name, span) =
                    (Name::new(name.short(), &file.folder), node.name().unwrap_or_default().1);
                let may_be_event = is_record(node.json) && !used.contains(&name);
                let mut entry = Entry::new(conventions, name, path_name, may_be_event, at, span);
                if node.part == Part::Protocol {
                    entry.kind = EntryKind::Protocol;
                }
                entries.push(entry);
            }
        }
        Catalog::new(conventions, entries)
    }

    /// The settings that it was made with.
    pub fn conventions(&self) -> &Conventions {
        &self.conventions
    }

    /// Every entry.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The full name of the key of an event's topic: the shared one, or else its own if it has one.
    pub fn key_of(&self, event: &Entry) -> Option<String> {
        let path_name = Name::new("Key", event.path_name.namespace());
        let own = self.entries.binary_search_by(|entry| entry.path_name.cmp(&path_name)).ok();
        let own = own.map(|at| &self.entries[at]).filter(|entry| entry.kind == EntryKind::Key);
        self.conventions.shared_key.clone().or(own.map(|key| key.name.to_string()))
    }

    /// Each subject with the full name of its type, named by topic and record, in the order of registering.
    pub fn subjects(&self) -> Vec<(String, String)> {
        let conventions = &self.conventions;
        let by_name = conventions.shared_key.as_ref().filter(|_| conventions.shared_key_by_name);
        let mut subjects = Vec::from_iter(by_name.map(|name| (name.clone(), name.clone())));
        let mut keyed = HashSet::default();
        for entry in &self.entries {
            let is_event = entry.kind == EntryKind::Event;
            if is_event || (entry.kind == EntryKind::Type && conventions.publish_types) {
                subjects.push((entry.subject(entry.name.full()), entry.name.to_string()));
            }
            if is_event && by_name.is_none() && entry.topic.as_ref().is_some_and(|topic| keyed.insert(topic))
            {
                subjects.extend(self.key_of(entry).map(|key| (entry.subject(entry.key_name().full()), key)));
            }
        }
        subjects
    }
}
