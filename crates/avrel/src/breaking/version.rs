//! What a project offers, and which of its types is which of an earlier version's.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use avrel_client::registry::Client;
use avrel_compiler::Project;
use avrel_evolution::{Comparison, Origin, Pair};
use avrel_schema::plan::Level;
use avrel_schema::{Report, Schema};

use super::Levels;
use crate::publishing::Naming;

/// One version of a project.
#[derive(Debug)]
pub struct Version {
    /// Its sources.
    pub origin: Origin,
    /// Top-level types by full name, and the parts of protocols' calls.
    roots: BTreeMap<String, Root>,
    subjects: BTreeMap<String, Schema>,
    /// For each call, the union of what it may fail with.
    failures: BTreeMap<String, Root>,
}

#[derive(Clone, Debug)]
struct Root {
    schema: Schema,
    file: Option<PathBuf>,
    usage: Usage,
    topics: Vec<String>,
    subjects: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Usage {
    /// Other types hold it, but nothing says that it is not written by itself too.
    Held,
    /// The project names its messages, and this is a part of some.
    OnlyHeld,
    Message,
    Key,
    Call,
}

impl Version {
    /// That of a project that did not exist yet.
    pub fn empty(label: &str) -> Result<Version, Report> {
        Ok(Version {
            origin: Origin::parse(label, "\"null\"")?,
            roots: BTreeMap::new(),
            subjects: BTreeMap::new(),
            failures: BTreeMap::new(),
        })
    }

    /// `label` is what findings call it. The project may be a part of one, and lack the types of some subjects.
    pub fn of(label: &str, project: &Project, naming: &Naming) -> Result<Version, Report> {
        let naming = naming.within(project);
        Version::with_subjects(label, project, &naming, naming.subjects(project).unwrap_or_default())
    }

    /// Fails if the project does not say what its subjects are.
    pub fn published(label: &str, project: &Project, naming: &Naming) -> Result<Version, Report> {
        Version::with_subjects(label, project, naming, naming.subjects(project)?)
    }

    fn with_subjects(
        label: &str,
        project: &Project,
        naming: &Naming,
        subjects: Vec<(String, Schema)>,
    ) -> Result<Version, Report> {
        let root = |schema: Schema, span, usage| Root {
            file: project.file_of(span).map(Into::into),
            schema,
            usage,
            topics: Vec::new(),
            subjects: Vec::new(),
        };
        let (topics, graph) = (naming.topics(project), project.schemas().next());
        let mut roots: BTreeMap<String, Root> = BTreeMap::new();
        for schema in project.schemas() {
            roots.insert(schema.root().label().into(), root(schema.clone(), schema.root().span, Usage::Held));
        }
        let mut mark = |name: &str, usage: Usage, topic: Option<&String>, subject: Option<&String>| {
            if let Some(root) = roots.get_mut(name) {
                root.usage = if root.usage == Usage::Key { Usage::Key } else { usage };
                root.topics.extend(topic.cloned());
                root.subjects.extend(subject.cloned());
            }
        };
        project.messages().iter().for_each(|it| mark(it.root().label(), Usage::Message, None, None));
        for (name, topic) in &topics {
            topic.value.iter().for_each(|value| mark(value, Usage::Message, Some(name), None));
            topic.key.iter().for_each(|key| mark(key, Usage::Key, Some(name), None));
        }
        for (subject, schema) in &subjects {
            members(schema)
                .iter()
                .for_each(|it| mark(it.root().label(), Usage::Message, None, Some(subject)));
        }
        if let Some(any) = graph.filter(|_| !subjects.is_empty() || !topics.is_empty()) {
            mark_parts(&any, &mut roots);
        }
        let mut failures = BTreeMap::new();
        for protocol in project.protocols() {
            for call in &protocol.messages {
                let name = |part: &str| format!("the {part} of {}.{}", protocol.name, call.name);
                let mut add =
                    |part, id| roots.insert(name(part), root(protocol.schema(id), call.span, Usage::Call));
                if call.one_way {
                    add("one-way request", call.request);
                    continue;
                }
                add("request", call.request);
                add("response", call.response);
                let branches: Vec<Schema> = call.errors.iter().map(|&id| protocol.schema(id)).collect();
                let union = Schema::parse_lenient(&avrel_schema::types_to_json(&branches))?;
                failures.insert(name("errors"), root(union, call.span, Usage::Call));
            }
        }
        let Some(any) = roots.values().next() else { return Version::empty(label) };
        let origin = Origin::new(label, &any.schema, project.warnings().sources().clone());
        Ok(Version { origin, roots, subjects: subjects.into_iter().collect(), failures })
    }

    /// Whether it has a subject of this name.
    pub fn has_subject(&self, subject: &str) -> bool {
        self.subjects.contains_key(subject)
    }

    /// Pairs types by full name, and the rest by alias, by short name or by the name of their file.
    pub fn pairs(&self, old: &Version, levels: &Levels) -> Vec<Pair> {
        let (mut pairs, mut added) = (Vec::new(), Vec::new());
        let is_gone =
            |name: &str| !self.roots.contains_key(name) && self.origin.schema().find(name).is_none();
        let mut gone: BTreeMap<&str, &Root> =
            old.roots.iter().filter(|it| is_gone(it.0)).map(|(name, it)| (&**name, it)).collect();
        let was_message = |name: &str| old.roots.get(name).is_some_and(|it| it.usage == Usage::Message);
        for (name, root) in &self.roots {
            match old.roots.get(name).map(|it| it.schema.clone()).or_else(|| old.origin.schema().find(name)) {
                // Its stored data does not go away when another type starts to hold it.
                Some(before) if root.usage == Usage::OnlyHeld && was_message(name) => {
                    let root = Root { usage: Usage::Message, ..root.clone() };
                    pairs.push(root.pair(name, Some(&before), Some(&root.schema), levels));
                }
                Some(before) => pairs.push(root.pair(name, Some(&before), Some(&root.schema), levels)),
                None => added.push((name, root)),
            }
        }
        for clues in [Root::names, Root::short_name, Root::file_name] {
            let mut candidates = HashMap::<String, [Vec<&str>; 2]>::new();
            let sides = gone
                .iter()
                .map(|(name, root)| (0, *name, *root))
                .chain(added.iter().map(|it| (1, it.0.as_str(), it.1)));
            for (side, name, root) in sides.filter(|it| it.2.usage != Usage::Call) {
                clues(root).into_iter().for_each(|clue| candidates.entry(clue).or_default()[side].push(name));
            }
            added.retain(|&(name, root)| {
                let only =
                    |clue: &String| candidates.get(clue).filter(|it| it.iter().all(|side| side.len() == 1));
                let before = clues(root).iter().find_map(|clue| gone.remove(only(clue)?[0][0]));
                pairs.extend(before.map(|it| root.pair(name, Some(&it.schema), Some(&root.schema), levels)));
                before.is_none()
            });
        }
        pairs.extend(added.into_iter().map(|(name, root)| root.pair(name, None, Some(&root.schema), levels)));
        pairs.extend(gone.into_iter().map(|(name, root)| root.pair(name, Some(&root.schema), None, levels)));
        for (subject, schema) in &self.subjects {
            let is_covered =
                |before: &&Schema| before.root().label() == schema.root().label() && self.is_own(schema);
            if let Some(before) = old.subjects.get(subject).filter(|before| !is_covered(before)) {
                let mut pair = self.subject_pair(subject, Some(before), levels);
                pair.has_tables = false;
                pairs.push(pair);
            }
        }
        for (subject, schema) in old.subjects.iter().filter(|it| !self.has_subject(it.0)) {
            // A type that is gone has been reported by its own name.
            let is_kept = |it: &Schema| it.root().named().is_none() || !is_gone(it.root().label());
            if schema.root().label() != subject && members(schema).iter().any(is_kept) {
                let mut pair = old.subject_pair(subject, Some(schema), levels);
                (pair.new, pair.has_tables) = (None, false);
                pairs.push(pair);
            }
        }
        for (name, root) in &self.failures {
            if let Some(before) = old.failures.get(name) {
                pairs.push(root.pair(name, Some(&before.schema), Some(&root.schema), levels));
            }
        }
        pairs
    }

    /// Compares each subject with its live versions in a registry, whose other subjects may be anyone's and are left alone.
    pub fn compare_to_registry(
        &self,
        client: &Client,
        levels: &Levels,
        comparison: &mut Comparison,
    ) -> crate::client::Result<()> {
        let versions_of = |subject: &&String| {
            let count =
                if self.subject_pair(subject, None, levels).level.is_transitive() { usize::MAX } else { 1 };
            let fetch = |number| {
                let text = client.resolve(&client.version(subject, number)?, subject)?.to_json_pretty();
                Origin::parse(&format!("{subject} version {number}"), &text)
                    .map_err(|report| crate::client::Error::Invalid(report.to_line()))
            };
            client
                .versions(subject, false)?
                .into_iter()
                .rev()
                .take(count)
                .map(fetch)
                .collect::<Result<Vec<_>, _>>()
        };
        // Parsed versions are large, so only some are held at a time.
        for subjects in Vec::from_iter(self.subjects.keys()).chunks(128) {
            for (subject, versions) in subjects.iter().zip(client.for_each(subjects, versions_of)?) {
                for (age, old) in versions.iter().enumerate() {
                    let compare = if age == 0 { Comparison::add } else { Comparison::add_earlier };
                    compare(
                        comparison,
                        old,
                        &self.origin,
                        &[self.subject_pair(subject, Some(old.schema()), levels)],
                    );
                }
                if versions.is_empty() {
                    comparison.add(&self.origin, &self.origin, &[self.subject_pair(subject, None, levels)]);
                }
            }
        }
        Ok(())
    }

    fn is_own(&self, schema: &Schema) -> bool {
        std::ptr::eq(schema.graph(), self.origin.schema().graph())
            && self.roots.contains_key(schema.root().label())
    }

    fn subject_pair(&self, subject: &String, old: Option<&Schema>, levels: &Levels) -> Pair {
        let (schema, members) = (&self.subjects[subject], members(&self.subjects[subject]));
        let (mut pair, root) = (
            Pair::new(subject, old, schema),
            members.iter().find_map(|it| self.roots.get(it.root().label())),
        );
        pair.level = levels.level(std::slice::from_ref(subject), root.and_then(|it| it.file.as_deref()));
        pair.is_key = root.is_some_and(|it| it.usage == Usage::Key) || subject.ends_with("-key");
        let named = subject.strip_suffix("-key").or(subject.strip_suffix("-value"));
        let of_type = || root.map(|it| it.topics.clone()).unwrap_or_default();
        pair.topics = named.map_or_else(of_type, |topic| vec![topic.into()]);
        pair
    }
}

/// Finds the types that are checked within others. Those that only hold each other are not.
fn mark_parts(any: &Schema, roots: &mut BTreeMap<String, Root>) {
    let (graph, all) = (any.graph(), roots.values().map(|it| it.schema.id()).collect::<Vec<_>>());
    let held: HashSet<_> = graph.named_types(&all).into_iter().flat_map(|id| graph.held_by(id)).collect();
    let is_part = |root: &Root| root.usage == Usage::Held && held.contains(&root.schema.id());
    let tops: Vec<_> = roots.values().filter(|it| !is_part(it)).map(|it| it.schema.id()).collect();
    for id in graph.named_types(&tops) {
        if let Some(root) = roots.get_mut(graph[id].label()).filter(|it| is_part(it)) {
            root.usage = Usage::OnlyHeld;
        }
    }
}

/// The types of a subject: the branches of its union, or else the one.
fn members(schema: &Schema) -> Vec<Schema> {
    match schema.kind() {
        avrel_schema::Kind::Union(branches) => branches.iter().map(|&id| schema.at(id)).collect(),
        _ => vec![schema.clone()],
    }
}

impl Root {
    fn pair(&self, name: &str, old: Option<&Schema>, new: Option<&Schema>, levels: &Levels) -> Pair {
        let (mut pair, is_checked_within) =
            (Pair::new(name, old, new), self.usage == Usage::OnlyHeld && new.is_some());
        pair.level =
            if is_checked_within { Level::None } else { levels.level(&self.subjects, self.file.as_deref()) };
        pair.is_message = !matches!(self.usage, Usage::Held | Usage::OnlyHeld);
        (pair.is_key, pair.has_tables) = (self.usage == Usage::Key, self.usage == Usage::Message);
        pair.topics = self.topics.clone();
        pair
    }

    fn names(&self) -> Vec<String> {
        let named = self.schema.root().named().into_iter();
        named.flat_map(|it| [&it.name].into_iter().chain(&it.aliases)).map(ToString::to_string).collect()
    }

    fn short_name(&self) -> Vec<String> {
        Vec::from_iter(self.schema.root().named().map(|it| it.name.short().into()))
    }

    fn file_name(&self) -> Vec<String> {
        Vec::from_iter(
            self.file.as_ref().and_then(|file| file.file_name()).map(|it| it.to_string_lossy().into()),
        )
    }
}
