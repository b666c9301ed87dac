//! What generated code offers to the code that uses it, without generating it.

use avrel_schema::{Schema, TypeId};
use foldhash::HashMap;

use crate::{Language, java, named_types, python, rust, typescript};

/// One generated type.
#[derive(Debug)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Declaration {
    /// Its name, with its modules or package.
    pub path: String,
    /// One for each field or symbol, in their order.
    pub members: Vec<Member>,
}

/// A field, accessor or constant.
#[derive(Debug)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Member {
    /// Its name.
    pub name: String,
    /// Its type, as the language spells it; empty for a symbol.
    pub ty: String,
    /// The variants of the enums that stand for its unions.
    pub variants: Vec<String>,
}

impl Member {
    pub(crate) fn new(name: String, ty: String) -> Member {
        Member { name, ty, variants: Vec::new() }
    }

    pub(crate) fn symbols(names: impl IntoIterator<Item = String>) -> Vec<Member> {
        names.into_iter().map(|name| Member::new(name, String::new())).collect()
    }
}

/// Those of every named type that the schemas hold; none if code cannot be generated for them.
#[doc(hidden)]
pub fn declarations(language: &Language, schemas: &[Schema]) -> HashMap<TypeId, Declaration> {
    let types = named_types(schemas).unwrap_or_default();
    let declared = match language {
        Language::Rust => rust::declarations(&types),
        Language::Java(options) => java::declarations(&types, options).unwrap_or_default(),
        Language::Python => python::declarations(&types),
        Language::TypeScript => typescript::declarations(&types),
    };
    declared.into_iter().collect()
}
