//! A checked schema: a shared graph and the type to start from.

use std::fmt;
use std::sync::Arc;

use sha2::Digest;

use crate::equal::Comparison;
use crate::json::{self, Dialect};
use crate::link::{self, Body, Document, Rules};
use crate::source::{Source, Sources};
use crate::{Code, Graph, Kind, Report, Type, TypeId, fingerprint, print};

/// A valid schema. Cloning is cheap.
///
/// `Display` prints what Java's `Schema.toString()` does. Two schemas are equal when they say the
/// same, docs and attributes included; to compare only what affects the bytes, use
/// [`canonical_form`](Self::canonical_form).
#[derive(Clone)]
pub struct Schema {
    graph: Arc<Graph>,
    root: TypeId,
}

impl Schema {
    /// Parses one self-contained JSON schema, and reports every mistake in it.
    ///
    /// ```
    /// let report = avrel_schema::Schema::parse(r#"["null", "strng"]"#).unwrap_err();
    /// assert!(report.to_string().contains("did you mean `string`?"));
    /// ```
    pub fn parse(text: &str) -> Result<Schema, Report> {
        Self::parse_referring(text, &[], Rules::Strict).map(|(schema, _)| schema)
    }

    /// Parses a schema that data was already written with, as found in a file header or a registry.
    ///
    /// Bad names, repeated definitions and defaults that do not fit are let through.
    pub fn parse_lenient(text: &str) -> Result<Schema, Report> {
        Self::parse_referring(text, &[], Rules::Lenient).map(|(schema, _)| schema)
    }

    /// Parses a schema that may name the types of other texts, as one with references in a registry does.
    ///
    /// Also returns the types that those texts define. They are always read leniently.
    pub fn parse_referring(
        text: &str,
        others: &[&str],
        rules: Rules,
    ) -> Result<(Schema, Vec<TypeId>), Report> {
        let (mut sources, mut diagnostics, mut documents) = (Sources::default(), Vec::new(), Vec::new());
        for (at, text) in others.iter().chain([&text]).enumerate() {
            let is_stored = at < others.len();
            let id = sources.add(Source::new(if is_stored { "reference" } else { "schema" }, *text));
            // Python writes NaN without quotes, which JSON5 allows.
            let dialect = if is_stored || rules == Rules::Lenient { Dialect::Json5 } else { Dialect::Json };
            let Some(json) = json::parse(sources.get(id).text(), dialect, id, &mut diagnostics) else {
                return Err(Report::new(sources, diagnostics));
            };
            if dialect == Dialect::Json5 {
                diagnostics
                    .retain(|mistake| !matches!(mistake.code, Code::DuplicateKey | Code::LoneSurrogate));
            }
            documents.push(Document::new(Body::Schema(json)));
        }
        let mut linked = link::link(&documents, rules, &[], &sources, &mut diagnostics);
        if rules != Rules::Lenient && !others.is_empty() {
            diagnostics
                .retain(|it| it.labels.first().is_none_or(|label| label.span.source.index() == others.len()));
            linked = link::link(&documents, Rules::Lenient, &[], &sources, &mut diagnostics);
        }
        let report = Report::new(sources, diagnostics);
        let roots: Vec<TypeId> = linked.documents.iter().filter_map(|document| document.root).collect();
        match roots.split_last() {
            Some((&root, others)) if !report.has_errors() => {
                let known = linked.graph.named_types(others);
                Ok((Schema::new(linked.graph, root), known))
            }
            _ => Err(report),
        }
    }

    /// The schema of one type in a graph.
    pub fn new(graph: Arc<Graph>, root: TypeId) -> Schema {
        Schema { graph, root }
    }

    /// The schema of another type in the same graph, such as a field's.
    pub fn at(&self, root: TypeId) -> Schema {
        Schema::new(self.graph.clone(), root)
    }

    /// The schema of the type with this full name in the same graph.
    pub fn find(&self, full_name: &str) -> Option<Schema> {
        self.graph.find(full_name).map(|id| self.at(id))
    }

    /// The graph, which may hold other types too.
    #[inline]
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The id of the top-level type.
    #[inline]
    pub fn id(&self) -> TypeId {
        self.root
    }

    /// The top-level type.
    #[inline]
    pub fn root(&self) -> &Type {
        &self.graph[self.root]
    }

    /// The kind of the top-level type.
    #[inline]
    pub fn kind(&self) -> &Kind {
        &self.root().kind
    }

    /// Self-contained, indented JSON. Each type is defined at its first use and named afterwards.
    pub fn to_json_pretty(&self) -> String {
        print::schema_to_json(&self.graph, self.root, &[], print::Style::Pretty)
    }

    /// Like `to_string`, but the `known` types appear only by name.
    pub fn to_string_referring(&self, known: &[TypeId]) -> String {
        print::schema_to_json(&self.graph, self.root, known, print::Style::Java)
    }

    /// Like [`to_string_referring`](Self::to_string_referring), with attributes and aliases sorted as a registry's
    /// `normalize` sorts them.
    pub fn to_normalized(&self, known: &[TypeId]) -> String {
        print::schema_to_json(&self.graph, self.root, known, print::Style::Normalized)
    }

    /// Its own definition as indented JSON, in which every other type is only named.
    #[doc(hidden)]
    pub fn to_json_alone(&self) -> String {
        print::schema_to_json(&self.graph, self.root, &self.graph.held_by(self.root), print::Style::Pretty)
    }

    /// The same as IDL.
    #[doc(hidden)]
    pub fn to_idl_alone(&self) -> String {
        print::declaration_to_idl(&self.graph, self.root)
    }

    /// A self-contained IDL file.
    pub fn to_idl(&self) -> String {
        print::schema_to_idl(&self.graph, self.root)
    }

    /// The Parsing Canonical Form. It drops docs, defaults and logical types, so do not store it as the schema.
    pub fn canonical_form(&self) -> String {
        print::canonical_form(&self.graph, self.root)
    }

    /// The CRC-64-AVRO of the canonical form. Java shows it as a signed number.
    pub fn fingerprint(&self) -> u64 {
        fingerprint::crc64(self.canonical_form().as_bytes())
    }

    /// The MD5 of the canonical form.
    pub fn fingerprint_md5(&self) -> [u8; 16] {
        md5::Md5::digest(self.canonical_form()).into()
    }

    /// The SHA-256 of the canonical form.
    pub fn fingerprint_sha256(&self) -> [u8; 32] {
        sha2::Sha256::digest(self.canonical_form()).into()
    }
}

impl std::str::FromStr for Schema {
    type Err = Report;

    fn from_str(text: &str) -> Result<Schema, Report> {
        Schema::parse(text)
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Schema) -> bool {
        (Arc::ptr_eq(&self.graph, &other.graph) && self.root == other.root)
            || Comparison(&self.graph, &other.graph).same_schema(self.root, other.root)
    }
}

impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_string_referring(&[]))
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
