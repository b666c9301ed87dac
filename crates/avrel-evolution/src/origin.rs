//! Where the types of one version were written.

use std::sync::Arc;

use avrel_schema::source::{Source, Sources, Span};
use avrel_schema::{Report, Schema, TypeId};

/// The sources of one version.
#[derive(Clone, Debug)]
pub struct Origin {
    pub(crate) label: String,
    /// Any schema of the graph whose spans are in the sources.
    schema: Schema,
    sources: Arc<Sources>,
    prefix: String,
}

/// A place in one version's sources.
#[derive(Clone, Debug)]
pub struct Location {
    pub(crate) sources: Arc<Sources>,
    pub(crate) span: Span,
    /// The file, as it is shown.
    pub file: String,
}

impl Origin {
    /// `label` names the version, and `schema` is any that was compiled from the sources.
    pub fn new(label: &str, schema: &Schema, sources: Arc<Sources>) -> Origin {
        Origin { label: label.into(), schema: schema.clone(), sources, prefix: String::new() }
    }

    /// For a schema that has no other source than this text, as one in a registry.
    pub fn parse(label: &str, text: &str) -> Result<Origin, Report> {
        let mut sources = Sources::default();
        sources.add(Source::new(label, text));
        Ok(Origin::new(label, &Schema::parse_lenient(text)?, sources.into()))
    }

    /// Shows its files as `LABEL:FILE`, for sources that are not those on the disk.
    #[doc(hidden)]
    pub fn with_label_on_files(self) -> Origin {
        Origin { prefix: format!("{}:", self.label), ..self }
    }

    /// The schema that it was made with.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// A schema that was put together apart from the sources, such as a topic's union, is found by name.
    pub(crate) fn locate(&self, schema: &Schema, ty: TypeId, field: Option<usize>) -> Option<Location> {
        let (graph, given) = (self.schema.graph(), &schema.graph()[ty]);
        let own =
            if std::ptr::eq(graph, schema.graph()) { given } else { &graph[graph.find(given.label())?] };
        let field = field.and_then(|at| own.as_record()?.field(&given.fields()[at].name));
        let span =
            field.map_or(if own.named().is_some() { own.span } else { own.span.opening() }, |it| it.span);
        let source = self.sources.iter().nth(span.source.index()).filter(|_| span != Span::default())?;
        Some(Location { sources: self.sources.clone(), span, file: [&self.prefix, source.name()].concat() })
    }
}

impl Location {
    pub(crate) fn source(&self) -> &Source {
        self.sources.get(self.span.source)
    }

    /// Its line, from 1.
    pub fn line(&self) -> usize {
        self.source().position(self.span.range().start).line
    }
}
