//! Prints schemas and protocols. The same graph always gives the same bytes.

mod canonical;
mod idl;
mod idl_doc;
mod json;

pub(crate) use canonical::canonical_form;
pub use idl::types_to_idl;
pub(crate) use idl::{declaration_to_idl, protocol_to_idl, schema_to_idl};
pub use idl_doc::idl_doc_text;
pub use json::types_to_json;
pub(crate) use json::{Style, protocol_to_json, schema_to_json};

use std::borrow::Cow;

use crate::{Graph, Name};

/// How to name a type from inside `namespace`.
fn reference<'a>(graph: &Graph, name: &'a Name, namespace: &str) -> Cow<'a, str> {
    if name.namespace() == namespace {
        // Java spells these out, so that they are not taken for the keyword.
        let is_keyword = matches!(name.short(), "record" | "enum" | "array" | "map" | "union" | "fixed")
            || crate::graph::primitive(name.short()).is_some();
        return if is_keyword { name.full() } else { name.short() }.into();
    }
    let is_shadowed =
        name.namespace().is_empty() && graph.find(Name::new(name.short(), namespace).full()).is_some();
    if is_shadowed { format!(".{name}").into() } else { name.full().into() }
}

/// How to write an alias of a type in `namespace`. A leading dot keeps one in the null namespace there.
fn alias<'a>(alias: &'a Name, namespace: &str) -> Cow<'a, str> {
    match alias.namespace() {
        own if own == namespace => alias.short().into(),
        "" => format!(".{alias}").into(),
        _ => alias.full().into(),
    }
}
