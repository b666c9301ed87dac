//! What a compilation gives.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use avrel_schema::link::{Document, Linked};
use avrel_schema::{Code, Diagnostic, Graph, Protocol, Report, Schema, TypeId};
use foldhash::HashSet;

use crate::conventions::{Catalog, EntryKind};
use crate::format::JsonLayout;
use crate::lint::{self, LintConfig};
use crate::load::{Role, Unit};
use crate::output::{OutputFolder, Written};
use crate::syntax::source_stem;
use crate::tree::File;

/// What a run of the compiler leaves.
pub(crate) struct Compilation {
    pub units: Vec<Unit>,
    /// As they were written, before any convention changed them.
    pub documents: Vec<Document>,
    pub roots: Vec<PathBuf>,
    /// The generated keys come after the documents.
    pub linked: Linked,
    pub catalog: Catalog,
    pub warnings: Report,
}

/// A checked set of types and protocols.
#[derive(Debug)]
pub struct Project {
    graph: Arc<Graph>,
    types: Vec<TypeId>,
    protocols: Vec<(PathBuf, Protocol)>,
    inputs: Vec<PathBuf>,
    units: Vec<Unit>,
    documents: Vec<Document>,
    roots: Vec<PathBuf>,
    catalog: Catalog,
    warnings: Report,
}

impl Project {
    pub(crate) fn new(compilation: Compilation) -> Project {
        let Compilation { units, documents, roots, linked, catalog, warnings } = compilation;
        let graph = linked.graph;
        let (mut types, mut protocols, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
        for (at, document) in linked.documents.into_iter().enumerate() {
            if units.get(at).is_none_or(|unit| unit.role >= Role::Imported) {
                types.extend(document.types);
            }
            if let Some(unit) = units.get(at).filter(|unit| unit.role == Role::Input) {
                protocols
                    .extend(document.protocol.map(|protocol| (protocol_path(&unit.file.relative), protocol)));
                inputs.push(unit.file.real.clone());
            }
        }
        types.sort_by_key(|&id| graph[id].label());
        types.dedup();
        Project { graph, types, protocols, inputs, units, documents, roots, catalog, warnings }
    }

    /// The topics, keys and subjects that the project's conventions give.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The compiler's warnings and the findings of the lint rules, at the levels that `config` gives them.
    pub fn lint(&self, config: &LintConfig) -> Report {
        if self.warnings.diagnostics().is_empty()
            && !lint::RULES.iter().any(|rule| config.may_apply(rule, &self.catalog))
        {
            return self.warnings.clone();
        }
        let files = File::all(&self.units, &self.documents, self.warnings.sources(), &self.roots);
        let mut found =
            lint::run(&files, Some(&self.graph), &self.catalog, |rule| config.may_apply(rule, &self.catalog));
        found.extend_from_slice(self.warnings.diagnostics());
        Report::new(self.warnings.sources().clone(), config.graded(found, &files))
    }

    /// The self-contained schema of any type that the project defines or uses, nested ones included.
    pub fn schema(&self, full_name: &str) -> Option<Schema> {
        self.graph.find(full_name).map(|id| Schema::new(self.graph.clone(), id))
    }

    /// The top-level types, sorted by full name. Every type of an IDL file or a protocol counts.
    pub fn schemas(&self) -> impl ExactSizeIterator<Item = Schema> {
        self.types.iter().map(|&id| Schema::new(self.graph.clone(), id))
    }

    /// The top-level records that stand by themselves: the events of its topics, or else those that no other type holds or extends.
    pub fn messages(&self) -> Vec<Schema> {
        let graph = &*self.graph;
        let bases_of = |id: TypeId| graph[id].fields().iter().filter_map(|it| it.inherited_from);
        let parts_of = |id| graph.held_by(id).into_iter().chain(bases_of(id));
        let held: HashSet<TypeId> = graph.named_types(&self.types).into_iter().flat_map(parts_of).collect();
        let events = self.catalog.entries().iter().filter(|entry| entry.kind == EntryKind::Event);
        let events: HashSet<TypeId> = events.filter_map(|event| graph.find(event.name.full())).collect();
        let is_message = |id: TypeId| {
            if self.catalog.conventions().topics { events.contains(&id) } else { !held.contains(&id) }
        };
        self.schemas()
            .filter(|schema| schema.kind().keyword() == "record" && is_message(schema.id()))
            .collect()
    }

    /// The protocols, in the order of their files.
    pub fn protocols(&self) -> impl ExactSizeIterator<Item = &Protocol> {
        self.protocols.iter().map(|(_, protocol)| protocol)
    }

    /// The real path of the file that a span is in.
    pub fn file_of(&self, span: avrel_schema::source::Span) -> Option<&Path> {
        self.units.get(span.source.index()).map(|unit| unit.file.real.as_path())
    }

    /// The real paths of the sources that were asked for.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    /// The warnings, and the source texts.
    pub fn warnings(&self) -> &Report {
        &self.warnings
    }

    /// Writes `<namespace as folders>/<Name>.avsc` for each top-level type, and an `.avpr` for
    /// each protocol at its source's relative path, and the mapping files that the conventions ask for.
    pub fn build(&self, folder: &OutputFolder) -> Result<Written, Report> {
        if let Ok(real) = std::fs::canonicalize(folder.path())
            && let Some(input) = self.inputs.iter().find(|input| input.starts_with(&real))
        {
            let message = format!("the output folder holds the source {}", input.display());
            return Err(Diagnostic::error(Code::OutputClash, message)
                .help("choose a folder apart from the sources")
                .into());
        }
        let schemas =
            self.types.iter().map(|&id| format!("{}.avsc", self.graph[id].label().replace('.', "/")).into());
        let protocols = self.protocols.iter().map(|(path, _)| path.clone());
        let mappings = self.catalog.mapping_files();
        let paths: Vec<PathBuf> =
            schemas.chain(protocols).chain(mappings.iter().map(|it| it.0.clone())).collect();
        folder.write("build", &paths, |at| match at.checked_sub(self.types.len()) {
            None => Schema::new(self.graph.clone(), self.types[at]).to_json_pretty(),
            Some(at) if at < self.protocols.len() => self.protocols[at].1.to_json_pretty(),
            Some(at) => {
                JsonLayout::python(Some(2), false).write(&mappings[at - self.protocols.len()].1) + "\n"
            }
        })
    }
}

fn protocol_path(source: &Path) -> PathBuf {
    let inside: PathBuf = source.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    let name = inside.file_name().unwrap_or_default().to_string_lossy();
    let stem = source_stem(&name).or(name.rsplit_once('.').map(|(stem, _)| stem)).unwrap_or(&name);
    inside.with_file_name(format!("{stem}.avpr"))
}

/// One compiled file.
#[derive(Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// What it holds.
    pub contents: Contents,
    /// Every named type that it declares, imports or uses.
    pub types: Vec<Schema>,
    /// The warnings, and the source texts.
    pub warnings: Report,
}

/// What one file holds.
#[derive(Debug)]
pub enum Contents {
    /// A schema. A top-level list is a union.
    Schema(Schema),
    /// The types of an IDL file with neither a protocol nor a main schema, imported ones included.
    Types(Vec<Schema>),
    /// A protocol.
    Protocol(Protocol),
}

impl Compiled {
    pub(crate) fn new(Compilation { mut linked, warnings, .. }: Compilation) -> Compiled {
        let document = linked.documents.swap_remove(0);
        let schema = |id| Schema::new(linked.graph.clone(), id);
        let mut roots = document.all_types.clone();
        roots.extend(document.root);
        roots.extend(document.protocol.iter().flat_map(|protocol| &protocol.types));
        let types = linked.graph.named_types(&roots).into_iter().map(schema).collect();
        let contents = match (document.protocol, document.root) {
            (Some(protocol), _) => Contents::Protocol(protocol),
            (None, Some(root)) => Contents::Schema(schema(root)),
            (None, None) => {
                let mut seen = HashSet::default();
                Contents::Types(
                    document.all_types.into_iter().filter(|&id| seen.insert(id)).map(schema).collect(),
                )
            }
        };
        Compiled { contents, types, warnings }
    }
}

impl Contents {
    /// Self-contained, indented JSON. Several types make a list.
    pub fn to_json_pretty(&self) -> String {
        match self {
            Contents::Schema(schema) => schema.to_json_pretty(),
            Contents::Types(types) => avrel_schema::types_to_json(types),
            Contents::Protocol(protocol) => protocol.to_json_pretty(),
        }
    }

    /// A self-contained IDL file.
    pub fn to_idl(&self) -> String {
        match self {
            Contents::Schema(schema) => schema.to_idl(),
            Contents::Types(types) => avrel_schema::types_to_idl(types),
            Contents::Protocol(protocol) => protocol.to_idl(),
        }
    }

    /// Self-contained YAML.
    pub fn to_yaml(&self) -> String {
        crate::yaml::from_json(&self.to_json_pretty())
    }
}
