//! Mapping files: the records of messages, and annotations on how they become tables.

use std::collections::BTreeMap;
use std::sync::Arc;

use avrel_schema::diagnostic::closest;
use avrel_schema::json::{self, Dialect, Json, Value, Writer};
use avrel_schema::link::{self, Body, Document, Rules};
use avrel_schema::source::{Source, Sources, Span};
use avrel_schema::{Code, Diagnostic, Kind, Report, Schema};

/// The messages of a load, and how they become tables. Tables depend on it alone, never on the data.
#[derive(Clone, Debug)]
pub struct Mapping {
    /// Each with the name of its root table.
    pub(crate) roots: Vec<(String, Schema)>,
    pub(crate) annotations: BTreeMap<String, Annotations>,
    pub(crate) sources: Arc<Sources>,
    /// The annotations as they were written.
    written: Json,
}

/// Those of one path, by name, with `path` itself among them.
pub(crate) type Annotations = BTreeMap<&'static str, (String, Span)>;

const FLAGS: [&str; 8] =
    ["isKey", "isIgnored", "isTable", "isParent", "isPersistent", "isMap", "isOneToOne", "isEncrypted"];
const NAMES: [&str; 2] = ["tableName", "encryptionName"];

pub(crate) fn mistake(message: impl Into<String>, span: Span) -> Diagnostic {
    Diagnostic::error(Code::Mapping, message).at(span)
}

impl Mapping {
    /// No annotations. Each record of a union of records is a root; any other type that is no record is named `unnamed`.
    pub fn of(schemas: &[Schema], unnamed: &str) -> Mapping {
        let roots = schemas.iter().flat_map(|schema| match schema.kind() {
            Kind::Union(branches) if branches.iter().all(|&id| schema.graph()[id].as_record().is_some()) => {
                branches.iter().map(|&id| schema.at(id)).collect()
            }
            _ => vec![schema.clone()],
        });
        let named = |schema: Schema| {
            (schema.root().as_record().map_or(unnamed, |it| it.named.name.short()).to_owned(), schema)
        };
        Mapping {
            roots: roots.map(named).collect(),
            annotations: BTreeMap::new(),
            sources: Arc::default(),
            written: Json::from_iter([]),
        }
    }

    /// Each schema is one root with this name, even if it is a union.
    #[doc(hidden)]
    pub fn of_named(roots: Vec<(String, Schema)>) -> Mapping {
        Mapping { roots, ..Mapping::of(&[], "") }
    }

    /// Reads the text of a mapping file. `name` is what messages call it.
    pub fn parse(name: &str, text: &str) -> Result<Mapping, Report> {
        let (mut sources, mut found) = (Sources::default(), Vec::new());
        let id = sources.add(Source::new(name, text));
        let Some(tree) = json::parse(sources.get(id).text(), Dialect::Json5, id, &mut found) else {
            return Err(Report::new(sources, found));
        };
        let list = |key: &str, found: &mut Vec<Diagnostic>| {
            let list = tree.get(key).filter(|list| list.as_array().is_some()).cloned();
            found.extend(
                list.is_none()
                    .then(|| mistake(format!("a mapping needs a list `{key}`"), tree.span.opening())),
            );
            list.unwrap_or(Json::from_iter([]))
        };
        let (records, written) = (list("avroSchema", &mut found), list("annotations", &mut found));
        // The extractor that defined the format writes names as they are in its sample.
        let linked = link::link(
            &[Document::new(Body::Schema(records.clone()))],
            Rules::Lenient,
            &[],
            &sources,
            &mut found,
        );
        let roots = linked.documents[0].root.iter().flat_map(|&list| linked.graph[list].children());
        let roots: Vec<Schema> = roots.map(|id| Schema::new(linked.graph.clone(), id)).collect();
        if roots.is_empty() || roots.iter().any(|root| root.root().as_record().is_none()) {
            found.extend(
                found
                    .is_empty()
                    .then(|| mistake("`avroSchema` must list one or more records", records.span.opening())),
            );
        }
        let mut annotations = BTreeMap::new();
        written
            .as_array()
            .unwrap_or_default()
            .iter()
            .for_each(|item| annotate(item, &mut annotations, &mut found));
        let report = Report::new(sources, found);
        if report.has_errors() {
            Err(report)
        } else {
            Ok(Mapping { annotations, written, sources: report.sources().clone(), ..Mapping::of(&roots, "") })
        }
    }

    /// The schema of each type of message.
    pub fn schemas(&self) -> Vec<Schema> {
        self.roots.iter().map(|(_, schema)| schema.clone()).collect()
    }

    /// The same annotations on other schemas.
    pub fn with_schemas(&self, schemas: &[Schema]) -> Mapping {
        Mapping { roots: Mapping::of(schemas, "data").roots, ..self.clone() }
    }

    /// The text of its file.
    pub fn to_json(&self) -> String {
        let tree = |schema: &Schema| {
            json::parse(&schema.to_json_pretty(), Dialect::Json, Default::default(), &mut Vec::new())
        };
        let records = self.roots.iter().filter_map(|(_, schema)| tree(schema)).collect();
        let mut out = Writer::pretty();
        out.json(&Json::object([("avroSchema", records), ("annotations", self.written.clone())]));
        out.finish()
    }
}

fn annotate(item: &Json, annotations: &mut BTreeMap<String, Annotations>, found: &mut Vec<Diagnostic>) {
    let (Some(path), Some(members)) = (item.get("path").and_then(Json::as_str), item.as_object()) else {
        return found.push(mistake("an annotation is an object with a `path`", item.span.opening()));
    };
    let merged = annotations.entry(path.split(',').map(str::trim).collect::<Vec<_>>().join(",")).or_default();
    for member in members.iter() {
        let (known, span) = (|| FLAGS.into_iter().chain(NAMES), member.key_span);
        let Some(key) = known().chain(["path"]).find(|&key| key == member.key) else {
            let unknown = mistake(format!("`{}` is not an annotation", member.key), span);
            found.push(
                closest(&member.key, known())
                    .into_iter()
                    .fold(unknown, |it, meant| it.help(format!("did you mean `{meant}`?"))),
            );
            continue;
        };
        let value = match &member.value.value {
            Value::String(name) if !FLAGS.contains(&key) && !name.is_empty() => name.clone(),
            Value::Boolean(flag) if FLAGS.contains(&key) => flag.to_string(),
            Value::String(flag) if ["true", "false"].contains(&flag.to_lowercase().as_str()) => {
                flag.to_lowercase()
            }
            _ => {
                found.push(mistake(
                    format!(
                        "`{key}` must be {}",
                        if FLAGS.contains(&key) { "true or false" } else { "a name" }
                    ),
                    member.value.span,
                ));
                continue;
            }
        };
        match merged.insert(key, (value.clone(), if key == "path" { member.value.span } else { span })) {
            Some((other, first)) if other != value && key != "path" => found.push(
                mistake(format!("`{path}` has two values for `{key}`"), span).label(first, "the other one"),
            ),
            _ => {}
        }
    }
}
