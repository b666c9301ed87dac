//! Generates Rust, Java, Python and TypeScript from Avro schemas.
//!
//! ```
//! use avrel_codegen::{Language, generate};
//!
//! let schema = r#"{"type": "enum", "name": "shop.Size", "symbols": ["S", "M"]}"#.parse()?;
//! let files = generate(&Language::Rust, &[schema], &[])?;
//! assert!(files.iter().any(|file| file.text.contains("pub enum Size")));
//! # Ok::<(), avrel_schema::Report>(())
//! ```
//!
//! Names, types and escaping are decided in Rust. The templates only lay text out.

mod datum;
mod declarations;
mod java;
mod modules;
mod python;
mod rust;
mod templates;
mod text;
mod typescript;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use avrel_schema::{Code, Diagnostic, Graph, Protocol, Report, Schema, TypeId};
pub use declarations::{Declaration, Member, declarations};
pub use java::{JavaOptions, OptionalGetters, StringType};

/// What to generate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Language {
    /// A tree of modules under `mod.rs`, for the `avrel` crate.
    Rust,
    /// Classes for Avro's runtime, in folders by package.
    Java(JavaOptions),
    /// A package of dataclasses, for fastavro and confluent-kafka.
    Python,
    /// Modules of types, for avsc.
    TypeScript,
}

impl Language {
    /// Each language, with its default options.
    pub fn all() -> [Language; 4] {
        [Language::Rust, Language::Java(JavaOptions::default()), Language::Python, Language::TypeScript]
    }

    /// Its name as it is written in prose.
    #[doc(hidden)]
    pub fn title(&self) -> &'static str {
        match self {
            Language::Rust => "Rust",
            Language::Java(_) => "Java",
            Language::Python => "Python",
            Language::TypeScript => "TypeScript",
        }
    }

    /// Its name in lower case.
    pub fn name(&self) -> &'static str {
        match self {
            Language::Rust => "rust",
            Language::Java(_) => "java",
            Language::Python => "python",
            Language::TypeScript => "typescript",
        }
    }
}

/// One generated file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct File {
    /// Where it goes, below the output folder.
    pub path: PathBuf,
    /// What it holds.
    pub text: String,
}

/// Generates code for every named type that the schemas and protocols hold. They must be of one project.
///
/// The same types give the same files, in whatever order they come.
pub fn generate(
    language: &Language,
    schemas: &[Schema],
    protocols: &[Protocol],
) -> Result<Vec<File>, Report> {
    let mut roots = schemas.to_vec();
    for protocol in protocols {
        roots.extend(protocol.types.iter().map(|&id| protocol.schema(id)));
    }
    let types = named_types(&roots)?;
    Ok(match language {
        Language::Rust => rust::generate(&types, protocols),
        Language::Java(options) => java::generate(&types, protocols, options),
        Language::Python => python::generate(&types),
        Language::TypeScript => typescript::generate(&types),
    }?)
}

type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Sorted by full name.
fn named_types(roots: &[Schema]) -> Result<Vec<Schema>> {
    let Some(first) = roots.first() else { return Ok(Vec::new()) };
    let graph = first.graph();
    if roots.iter().any(|root| !std::ptr::eq(root.graph(), graph)) {
        return Err(refuse("the schemas must come from one compilation"));
    }
    let ids = graph.named_types(&roots.iter().map(Schema::id).collect::<Vec<_>>());
    let by_name: BTreeMap<_, _> = ids.into_iter().map(|id| (graph[id].label(), first.at(id))).collect();
    // Only a leniently read schema can have such a name.
    if let Some(name) =
        by_name.values().flat_map(text::names_in).find(|name| !avrel_schema::is_identifier(name))
    {
        return Err(refuse(format!("{name:?} is not a valid name")));
    }
    Ok(by_name.into_values().collect())
}

/// Many trees wrap the types of each file in one protocol, always of the same name and with no messages.
fn distinct(protocols: &[Protocol]) -> Vec<&Protocol> {
    let mut sorted: Vec<&Protocol> = protocols.iter().collect();
    sorted
        .sort_by_cached_key(|it| (&it.name, it.messages.is_empty(), Reverse(it.types.len()), it.to_string()));
    sorted.dedup_by(|later, kept| {
        later.name == kept.name && (later.messages.is_empty() || later.to_string() == kept.to_string())
    });
    sorted
}

/// The other type of a nullable one, and otherwise the type itself.
fn without_null(graph: &Graph, id: TypeId) -> TypeId {
    graph.nullable(id).map_or(id, |(_, other)| other)
}

fn refuse(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::Generate, message.into())
}
