//! Turns syntax trees into one checked graph.
//!
//! Every definition is found first, so the order of documents never matters. Definitions are then
//! lowered from a queue, which keeps long chains of types off the stack. All mistakes are collected.

mod check;
mod declare;
mod inherit;
mod keys;
mod named;
mod naming;
mod nesting;
mod protocol;
mod types;

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashSet;

use crate::json::Json;
use crate::source::{SourceId, Sources, Span};
use crate::{Diagnostic, Graph, Kind, Protocol, Record, Type, TypeId};
use declare::Definitions;

/// In a project, a record with this key has the doc of the field that first uses it, followed by the key's value.
///
/// One generated record can so serve many fields, and no output depends on a field of another.
pub const DOC_SUFFIX_KEY: &str = "\0doc-suffix";

/// How much is demanded of the documents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rules {
    /// For a schema that data was already written with: only what decoding needs.
    Lenient,
    /// The specification.
    Strict,
    /// The specification, plus `extends` and docs written as lists.
    Project,
}

/// What a document holds.
#[derive(Clone, Debug)]
pub enum Body {
    /// One schema. The items of a top-level list may name each other in any order.
    Schema(Json),
    /// The types of an IDL file that is not a protocol.
    Types {
        /// The namespace in which `main` is read.
        namespace: String,
        /// The type after `schema`.
        main: Option<Json>,
        /// The declarations.
        types: Vec<Json>,
    },
    /// A protocol.
    Protocol(Json),
}

/// One parsed source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Document {
    /// What it holds.
    pub body: Body,
    /// Whether its types are linked only if something needs them.
    pub is_library: bool,
    /// Of the libraries that define a name, only those of the lowest rank supply it. Ranks must not fall.
    pub rank: usize,
    /// Whether null may stand for `"null"` as a type, as it does in YAML.
    pub null_is_type: bool,
    /// The positions of the documents that it imports, and where it does so.
    pub imports: Vec<(usize, Span)>,
    /// Its text, if that had errors which may hide definitions. Names in it are not reported as unknown.
    pub broken: Option<SourceId>,
}

impl Document {
    /// A document that is linked whole and imports nothing.
    pub fn new(body: Body) -> Document {
        Document { body, is_library: false, rank: 0, null_is_type: false, imports: Vec::new(), broken: None }
    }

    /// Stands for a source that could not be parsed.
    pub fn broken(source: SourceId) -> Document {
        let body = Body::Types { namespace: String::new(), main: None, types: Vec::new() };
        Document { broken: Some(source), ..Document::new(body) }
    }
}

/// The outcome of linking. It is only meaningful if no error was reported.
#[derive(Debug)]
pub struct Linked {
    /// All the types.
    pub graph: Arc<Graph>,
    /// One entry for each document, in order. That of a library holds only its types that are in use.
    pub documents: Vec<LinkedDocument>,
}

/// What one document became.
#[derive(Debug, Default)]
pub struct LinkedDocument {
    /// Its schema, if it is one or names a main one.
    pub root: Option<TypeId>,
    /// The top-level types that it declares itself. Every type of a protocol counts.
    pub types: Vec<TypeId>,
    /// Its top-level types together with those that it imports, in written order.
    pub all_types: Vec<TypeId>,
    /// Its protocol, if it is one.
    pub protocol: Option<Protocol>,
}

/// Links the documents into one graph. Their imports must form no cycle.
///
/// The `unprinted` attributes stay in the graph, but not in the JSON that is printed from it.
pub fn link(
    documents: &[Document],
    rules: Rules,
    unprinted: &[String],
    sources: &Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Linked {
    let mut graph = Graph { unprinted: unprinted.to_vec(), ..Graph::new() };
    let invalid = graph.add(Type::new(Kind::Null, Span::default()));
    let mut linker = Linker {
        documents,
        sources,
        rules,
        diagnostics,
        graph,
        definitions: Definitions::find(documents),
        queue: VecDeque::new(),
        copies: Vec::new(),
        extensions: Vec::new(),
        invalid,
        damaged: HashSet::from_iter([invalid]),
        suggestions_left: 200,
    };
    for definition in 0..linker.definitions.all.len() {
        if !documents[linker.definitions.all[definition].document].is_library {
            linker.activate(definition);
        }
    }
    let drafts: Vec<_> = (0..documents.len()).map(|document| linker.document(document)).collect();
    while let Some((definition, node)) = linker.queue.pop_front() {
        linker.define(definition, node);
    }
    linker.inherit();
    linker.check_copies();
    linker.check_defaults();
    linker.check_messages(&drafts);
    let roots: Vec<TypeId> = drafts.iter().filter_map(|draft| draft.root).collect();
    linker.diagnostics.extend(nesting::check(&linker.graph, &roots));
    linker.finish(&drafts)
}

struct Linker<'a> {
    documents: &'a [Document],
    sources: &'a Sources,
    rules: Rules,
    diagnostics: &'a mut Vec<Diagnostic>,
    graph: Graph,
    definitions: Definitions<'a>,
    /// Definitions that have a node but no content yet.
    queue: VecDeque<(usize, TypeId)>,
    /// Later definitions of a name, each with the first one. Nothing refers to a copy.
    copies: Vec<(TypeId, TypeId)>,
    extensions: Vec<inherit::Extension>,
    /// Stands in for a type that had a mistake.
    invalid: TypeId,
    /// Types with a reported mistake, on which further checks would only mislead.
    damaged: HashSet<TypeId>,
    /// A suggestion searches every name, so only the first unknown types get one.
    suggestions_left: usize,
}

/// Where in the sources a piece of a tree is.
#[derive(Clone, Copy)]
struct Scope<'s> {
    namespace: &'s str,
    document: usize,
    /// Which top-level schema of the document, if order of definition matters here.
    item: Option<usize>,
}

impl Linker<'_> {
    /// Gives a definition a node, and returns the type that its name stands for.
    fn activate(&mut self, index: usize) -> TypeId {
        let definition = &mut self.definitions.all[index];
        if let Some(id) = definition.id {
            return id;
        }
        let mut placeholder = Record::default();
        placeholder.named.name = definition.name.clone();
        let node = self.graph.add(Type::new(Kind::Record(Box::new(placeholder)), definition.span));
        let id = *self.graph.names.entry(definition.name.full().to_owned()).or_insert(node);
        definition.id = Some(id);
        if id != node {
            self.copies.push((node, id));
        }
        self.queue.push_back((index, node));
        id
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// Reports a mistake that does not keep data from being read.
    fn report_if_strict(&mut self, diagnostic: Diagnostic) {
        if self.rules != Rules::Lenient {
            self.report(diagnostic);
        }
    }
}
