//! What a compilation gives.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use avrel_schema::link::Linked;
use avrel_schema::{Code, Diagnostic, Graph, Protocol, Report, Schema, TypeId};
use foldhash::HashSet;

use crate::load::{Role, Unit};
use crate::output::{OutputFolder, Written};
use crate::syntax::source_stem;

/// A checked set of types and protocols.
#[derive(Debug)]
pub struct Project {
    graph: Arc<Graph>,
    types: Vec<TypeId>,
    protocols: Vec<(PathBuf, Protocol)>,
    inputs: Vec<PathBuf>,
    warnings: Report,
}

impl Project {
    pub(crate) fn new(units: Vec<Unit>, linked: Linked, warnings: Report) -> Project {
        let graph = linked.graph;
        let (mut types, mut protocols, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
        for (unit, document) in units.into_iter().zip(linked.documents) {
            if unit.role >= Role::Imported {
                types.extend(document.types);
            }
            if unit.role == Role::Input {
                protocols
                    .extend(document.protocol.map(|protocol| (protocol_path(&unit.file.relative), protocol)));
                inputs.push(unit.file.real);
            }
        }
        types.sort_by_key(|&id| graph[id].label());
        types.dedup();
        Project { graph, types, protocols, inputs, warnings }
    }

    /// The self-contained schema of any type that the project defines or uses, nested ones included.
    pub fn schema(&self, full_name: &str) -> Option<Schema> {
        self.graph.find(full_name).map(|id| Schema::new(self.graph.clone(), id))
    }

    /// The top-level types, sorted by full name. Every type of an IDL file or a protocol counts.
    pub fn schemas(&self) -> impl ExactSizeIterator<Item = Schema> {
        self.types.iter().map(|&id| Schema::new(self.graph.clone(), id))
    }

    /// The protocols, in the order of their files.
    pub fn protocols(&self) -> impl ExactSizeIterator<Item = &Protocol> {
        self.protocols.iter().map(|(_, protocol)| protocol)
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
    /// each protocol at its source's relative path.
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
        let paths: Vec<PathBuf> =
            schemas.chain(self.protocols.iter().map(|(path, _)| path.clone())).collect();
        folder.write("build", &paths, |at| match self.types.get(at) {
            Some(&id) => Schema::new(self.graph.clone(), id).to_json_pretty(),
            None => self.protocols[at - self.types.len()].1.to_json_pretty(),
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
    pub(crate) fn new(mut linked: Linked, warnings: Report) -> Compiled {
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
