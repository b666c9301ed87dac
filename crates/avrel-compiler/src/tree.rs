//! Walks syntax trees by Avro's grammar, so that a default or a doc is never taken for a schema.

use std::path::{Component, PathBuf};

use avrel_schema::json::{Json, Object, Value};
use avrel_schema::link::{Body, Document};
use avrel_schema::source::{Source, SourceId, Sources, Span};
use avrel_schema::{Name, primitive};
use foldhash::HashMap;

use crate::load::{Role, Unit};
use crate::syntax::{Syntax, source_stem};

/// What a value is in the grammar. A list of parts is visited item by item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Protocol,
    Message,
    Type,
    Field,
    Parameter,
}

impl Part {
    /// The key that holds more of the grammar, in the order in which readers define types.
    fn slots(self, json: &Json) -> &'static [(&'static str, Part)] {
        match self {
            Part::Protocol => &[("types", Part::Type), ("messages", Part::Message)],
            Part::Message => {
                &[("request", Part::Parameter), ("response", Part::Type), ("errors", Part::Type)]
            }
            Part::Field | Part::Parameter => &[("type", Part::Type)],
            Part::Type => match keyword(json) {
                Some("record" | "error") => &[("fields", Part::Field)],
                Some("array") => &[("items", Part::Type)],
                Some("map") => &[("values", Part::Type)],
                Some("enum" | "fixed") => &[],
                _ => &[("type", Part::Type)],
            },
        }
    }
}

pub(crate) fn keyword(json: &Json) -> Option<&str> {
    json.get("type")?.as_str()
}

pub(crate) fn is_record(json: &Json) -> bool {
    matches!(keyword(json), Some("record" | "error"))
}

/// The written name of a record, enum, fixed or protocol.
fn declared(part: Part, json: &Json) -> Option<&Json> {
    match part {
        Part::Protocol => json.get("protocol"),
        Part::Type if is_record(json) || matches!(keyword(json), Some("enum" | "fixed")) => json.get("name"),
        _ => None,
    }
}

/// The namespace that applies inside a value.
fn inner_namespace<'a>(part: Part, json: &'a Json, enclosing: &'a str) -> &'a str {
    match declared(part, json).and_then(Json::as_str).map(|name| name.rsplit_once('.')) {
        Some(Some((namespace, _))) => namespace,
        Some(None) => json.get("namespace").and_then(Json::as_str).unwrap_or(enclosing),
        None => enclosing,
    }
}

/// The full name that a type or protocol defines, from inside `enclosing`.
pub(crate) fn defined_name(part: Part, json: &Json, enclosing: &str) -> Option<Name> {
    Some(Name::new(declared(part, json)?.as_str()?, inner_namespace(part, json, enclosing)))
}

/// A value of the grammar, and where it stands.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    pub part: Part,
    pub json: &'a Json,
    /// The namespace around it.
    pub namespace: &'a str,
    /// The written name of the nearest definition or message around it; empty at the top level.
    pub owner: &'a str,
    /// The key of a message.
    key: Option<(&'a str, Span)>,
}

impl<'a> Node<'a> {
    pub(crate) fn defines(&self) -> Option<Name> {
        defined_name(self.part, self.json, self.namespace)
    }

    /// The full name of the type that this names, unless that is a primitive.
    pub(crate) fn refers_to(&self) -> Option<Name> {
        let written =
            self.json.as_str().filter(|name| self.part == Part::Type && primitive(name).is_none())?;
        Some(Name::new(written, self.namespace))
    }

    /// The records that this one extends.
    pub(crate) fn bases(&self) -> impl Iterator<Item = (Name, Span)> + use<'a> {
        let namespace = inner_namespace(self.part, self.json, self.namespace);
        let extends = self.json.get("extends").filter(|_| self.part == Part::Type);
        let bases = extends.map_or(&[][..], |it| it.as_array().unwrap_or(std::slice::from_ref(it)));
        bases.iter().filter_map(move |base| Some((Name::new(base.as_str()?, namespace), base.span)))
    }

    /// The name as it is written, of anything that has one.
    pub(crate) fn name(&self) -> Option<(&'a str, Span)> {
        let name = match self.part {
            Part::Message => return self.key,
            Part::Field | Part::Parameter => self.json.get("name")?,
            Part::Type | Part::Protocol => declared(self.part, self.json)?,
        };
        Some((name.as_str()?, name.span))
    }

    /// For a message, as in "field `id` of `Order`".
    pub(crate) fn describe(&self) -> String {
        let Some((name, _)) = self.name() else { return format!("a type in `{}`", self.owner) };
        match self.part {
            Part::Field => format!("field `{name}` of `{}`", self.owner),
            Part::Parameter => format!("parameter `{name}` of `{}`", self.owner),
            Part::Message => format!("message `{name}`"),
            Part::Protocol | Part::Type => format!("`{name}`"),
        }
    }

    fn visit(self, each: &mut impl FnMut(Node<'a>)) {
        if let Some(items) = self.json.as_array() {
            return items.iter().for_each(|json| Node { json, ..self }.visit(each));
        }
        each(self);
        let namespace = inner_namespace(self.part, self.json, self.namespace);
        let is_owner = !matches!(self.part, Part::Field | Part::Parameter);
        let owner = self.name().filter(|_| is_owner).map_or(self.owner, |(name, _)| name);
        for &(key, part) in self.part.slots(self.json) {
            let Some(json) = self.json.get(key) else { continue };
            let child = Node { part, json, namespace, owner, key: None };
            match json.as_object().filter(|_| part == Part::Message) {
                Some(messages) => messages.iter().for_each(|it| {
                    Node { json: &it.value, key: Some((&it.key, it.key_span)), ..child }.visit(each)
                }),
                None => child.visit(each),
            }
        }
    }
}

/// Every value of the grammar in a tree, parents first.
pub(crate) fn nodes<'a>(part: Part, json: &'a Json, namespace: &'a str) -> Vec<Node<'a>> {
    let mut found = Vec::new();
    Node { part, json, namespace, owner: "", key: None }.visit(&mut |node| found.push(node));
    found
}

/// Where a value stands while its tree is being changed.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub part: Part,
    pub namespace: &'a str,
    pub depth: usize,
}

/// Like [`nodes`]. What `change` puts in a value's place is walked too.
pub(crate) fn change(
    part: Part,
    json: &mut Json,
    namespace: &str,
    change: &mut impl FnMut(Place, &mut Json),
) {
    change_at(Place { part, namespace, depth: 0 }, json, change);
}

fn change_at(place: Place, json: &mut Json, change: &mut impl FnMut(Place, &mut Json)) {
    let depth = place.depth + 1;
    if let Value::Array(items) = &mut json.value {
        return items.iter_mut().for_each(|item| change_at(Place { depth, ..place }, item, change));
    }
    change(place, json);
    let inner =
        declared(place.part, json).map(|_| inner_namespace(place.part, json, place.namespace).to_owned());
    for &(key, part) in place.part.slots(json) {
        let child = Place { part, namespace: inner.as_deref().unwrap_or(place.namespace), depth };
        match json.get_mut(key) {
            Some(Json { value: Value::Object(messages), .. }) if part == Part::Message => {
                messages.0.iter_mut().for_each(|message| change_at(child, &mut message.value, change))
            }
            Some(json) => change_at(child, json, change),
            None => {}
        }
    }
}

/// The top-level trees of a document.
pub(crate) fn roots(document: &Document) -> Vec<(Part, &Json)> {
    match &document.body {
        Body::Schema(json) => vec![(Part::Type, json)],
        Body::Protocol(json) => vec![(Part::Protocol, json)],
        Body::Types { types, .. } => types.iter().map(|json| (Part::Type, json)).collect(),
    }
}

pub(crate) fn roots_mut(document: &mut Document) -> Vec<(Part, &mut Json)> {
    match &mut document.body {
        Body::Schema(json) => vec![(Part::Type, json)],
        Body::Protocol(json) => vec![(Part::Protocol, json)],
        Body::Types { types, .. } => types.iter_mut().map(|json| (Part::Type, json)).collect(),
    }
}

pub(crate) fn text(text: impl Into<String>, span: Span) -> Json {
    Value::String(text.into()).at(span)
}

pub(crate) fn object<K: AsRef<str>>(members: impl IntoIterator<Item = (K, Json)>, span: Span) -> Json {
    let mut object = Object::default();
    members.into_iter().for_each(|(key, value)| object.push(key.as_ref(), value));
    Value::Object(object).at(span)
}

/// A doc, or the lines of one joined by spaces.
pub(crate) fn doc_text(doc: &Json) -> Option<String> {
    match doc.as_array() {
        Some(lines) => Some(lines.iter().map(Json::as_str).collect::<Option<Vec<_>>>()?.join(" ")),
        None => doc.as_str().map(str::to_owned),
    }
}

/// One source as it was written.
pub(crate) struct File<'a> {
    pub unit: &'a Unit,
    pub document: &'a Document,
    pub source: &'a Source,
    /// Its folder below its root, with dots.
    pub folder: String,
    /// Its name without the ending.
    pub stem: String,
    pub nodes: Vec<Node<'a>>,
}

impl<'a> File<'a> {
    /// They share their positions with the units. A file under none of the `roots` counts from where it was found.
    pub(crate) fn all(
        units: &'a [Unit],
        documents: &'a [Document],
        sources: &'a Sources,
        roots: &[PathBuf],
    ) -> Vec<File<'a>> {
        let file = |(at, (unit, document)): (usize, (&'a Unit, &'a Document))| {
            let below = roots.iter().filter_map(|root| unit.file.real.strip_prefix(root).ok()).next();
            let path = below.filter(|path| path.file_name().is_some()).unwrap_or(&unit.file.relative);
            let parts = path.components().filter(|part| matches!(part, Component::Normal(_)));
            let mut parts: Vec<_> = parts.map(|part| part.as_os_str().to_string_lossy()).collect();
            let name = parts.pop().unwrap_or_default();
            let stem =
                source_stem(&name).or(name.rsplit_once('.').map(|it| it.0)).unwrap_or(&name).to_owned();
            let mut nodes: Vec<Node> =
                self::roots(document).into_iter().flat_map(|(part, json)| nodes(part, json, "")).collect();
            if let Body::Types { namespace, main: Some(main), .. } = &document.body {
                nodes.extend(
                    self::nodes(Part::Type, main, namespace)
                        .into_iter()
                        .filter(|it| it.json.as_str().is_none()),
                );
            }
            File {
                unit,
                document,
                source: sources.get(SourceId::new(at)),
                folder: parts.join("."),
                stem,
                nodes,
            }
        };
        crate::load::map_all(units.iter().zip(documents).enumerate().collect(), file)
    }

    /// Whether it was asked for, rather than only supplying types.
    pub(crate) fn is_built(&self) -> bool {
        self.unit.role >= Role::Imported
    }

    pub(crate) fn is_idl(&self) -> bool {
        self.unit.syntax == Syntax::Idl
    }

    /// Its path with dots and no ending, which is the name that its top-level type is expected to have.
    pub(crate) fn path_name(&self) -> Name {
        // A stem with a dot would be taken for a full name, and lose its folder.
        Name::new(format!("{}.{}", self.folder, self.stem).trim_start_matches('.'), "")
    }

    pub(crate) fn top_level(&self) -> impl Iterator<Item = (Name, &Node<'a>)> {
        self.nodes
            .iter()
            .filter(|node| node.owner.is_empty())
            .filter_map(|node| Some((node.defines()?, node)))
    }

    /// Each use of a named type, with the place and the node that makes it.
    pub(crate) fn uses(&self) -> impl Iterator<Item = (Name, Span, &Node<'a>)> {
        self.nodes.iter().flat_map(|node| {
            let names = node.refers_to().map(|name| (name, node.json.span)).into_iter().chain(node.bases());
            names.map(move |(name, span)| (name, span, node))
        })
    }
}

/// The definitions of each full name, in the order of their files, each with its file's position.
pub(crate) struct Definitions<'a>(HashMap<Name, Vec<(usize, Node<'a>)>>);

impl<'a> Definitions<'a> {
    pub(crate) fn of(files: &[File<'a>]) -> Self {
        let mut all: HashMap<Name, Vec<_>> = HashMap::default();
        for (at, file) in files.iter().enumerate() {
            for node in file.nodes.iter().filter(|node| node.part == Part::Type) {
                node.defines().into_iter().for_each(|name| all.entry(name).or_default().push((at, *node)));
            }
        }
        Definitions(all)
    }

    pub(crate) fn get(&self, name: &Name) -> &[(usize, Node<'a>)] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }
}
