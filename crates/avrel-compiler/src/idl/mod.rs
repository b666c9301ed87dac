//! Avro IDL, read into the tree that the same schema would have in JSON.

mod declarations;
mod layout;
mod lex;
mod number;
mod tokens;
mod types;

pub(crate) use layout::lay_out;

use avrel_schema::Diagnostic;
use avrel_schema::link::Document;
use avrel_schema::source::{SourceId, Span};

#[derive(Debug)]
pub(crate) struct Import {
    pub path: String,
    pub span: Span,
}

pub(crate) fn parse(
    text: &str,
    source: SourceId,
    diagnostics: &mut Vec<Diagnostic>,
) -> (Document, Vec<Import>) {
    let tokens = lex::tokens(text, source, diagnostics);
    let mut parser = tokens::Parser::new(text, tokens, diagnostics);
    let mut document = Document::new(parser.file());
    document.broken = parser.lost_declarations.then_some(source);
    parser.report_stray_docs();
    (document, parser.imports)
}
