//! Which tables and columns a mapping gives, and the steps that fill them.

mod annotations;
mod build;
mod changes;
mod containers;
mod draft;
mod explain;
mod naming;

use std::sync::Arc;

use avrel_schema::source::Span;
use avrel_schema::{Diagnostic, Report, Reshape, Schema};
pub use changes::{Change, changes, evolve};
pub(crate) use draft::{Draft, Op, Origin};
use serde::{Deserialize, Serialize};

use crate::{Mapping, Scalar};

/// How a load treats rows that share a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Every row is added.
    Append,
    /// The last row of each key replaces earlier ones, with all their children.
    Merge,
}

/// The kind of target, which limits names and values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Dialect {
    #[default]
    Files,
    Sqlite,
    Postgres,
}

/// What a layout depends on besides its mapping.
#[derive(Clone, Debug, Default)]
pub struct LayoutOptions {
    /// Without one, it is `Merge` if every root has a key.
    pub mode: Option<Mode>,
    /// Where the tables will be.
    pub dialect: Dialect,
    /// Keys of the messages' envelope that become text columns of each root.
    pub envelope_columns: Vec<String>,
    /// Whether there is just one table with no key, in which arrays and maps are JSON and names are those of plain JSON.
    pub is_one_table: bool,
}

/// One table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Table {
    /// Its name.
    pub name: String,
    /// The path of the values that give its rows.
    pub source: String,
    /// The sources that it had under its fields' aliases.
    #[serde(skip)]
    pub(crate) former_sources: Vec<String>,
    /// The name of the table whose key it inherits, as its first columns.
    pub holder: Option<String>,
    /// Its columns.
    pub columns: Vec<Column>,
    /// Whether no two rows have the same key.
    pub is_unique: bool,
    /// The columns that name a row of another table, its holder aside.
    pub parents: Vec<Reference>,
}

/// One column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Column {
    /// Its name.
    pub name: String,
    /// What it holds: a path from its table's source, or a description in brackets.
    pub source: String,
    /// Its type.
    pub scalar: Scalar,
    /// Whether it is a part of the table's key.
    pub is_key: bool,
    /// Whether it can be null.
    pub is_nullable: bool,
    /// Where its field was written.
    #[serde(skip)]
    pub span: Span,
    /// The sources that it had under its fields' aliases.
    #[serde(skip)]
    pub(crate) former_sources: Vec<String>,
    /// The keys that were cleaned into its source, which other keys may clean to as well.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) keys: Vec<String>,
}

/// Columns that hold the key of another table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reference {
    /// Their names.
    pub columns: Vec<String>,
    /// The other table.
    pub table: String,
    /// Whether the row that they name is written from the same message, and so is always there.
    pub is_certain: bool,
}

/// The name of the key that a root without one gets.
pub(crate) const ROW: &str = "_row";

/// Ends the source of a column that says whether a value is null.
const PRESENCE: &str = " (present)";
/// Ends the source of a column that names a union's branch.
const BRANCH: &str = " (type)";

impl Table {
    /// The columns of its key, with their positions.
    pub fn key(&self) -> impl Iterator<Item = (usize, &Column)> {
        self.columns.iter().enumerate().filter(|(_, column)| column.is_key)
    }

    /// Its schema in Arrow.
    pub fn arrow_schema(&self) -> Arc<arrow_schema::Schema> {
        Arc::new(arrow_schema::Schema::new(
            self.columns.iter().map(|it| it.scalar.field(&it.name, it.is_nullable)).collect::<Vec<_>>(),
        ))
    }

    pub(crate) fn is_numbered(&self) -> bool {
        self.holder.is_none()
            && self.columns.first().is_some_and(|first| first.is_key && first.source == naming::ROW_SOURCE)
    }

    /// The position of the root or parent table that its rows belong to, which may be itself.
    pub(crate) fn top(&self, all: &[Table]) -> usize {
        let position = all
            .iter()
            .position(|other| &other.name == self.holder.as_ref().unwrap_or(&self.name))
            .unwrap_or_default();
        if self.holder.is_some() { all[position].top(all) } else { position }
    }
}

/// The tables of a mapping. Holders come before their children.
pub struct Layout {
    tables: Vec<Table>,
    mode: Mode,
    warnings: Vec<String>,
    /// One for each table that is filled, even if it is not written.
    pub(crate) drafts: Vec<Draft>,
    pub(crate) roots: Vec<Root>,
    /// The names of the decryptors that the steps refer to.
    pub(crate) decryptors: Vec<String>,
    pub(crate) is_for_postgres: bool,
}

/// One type of message.
pub(crate) struct Root {
    pub name: String,
    pub schema: Schema,
    pub draft: usize,
    pub op: Op,
    /// How the schema that data is read with differs from the mapping's.
    pub reshapes: Vec<(Vec<String>, Reshape)>,
    /// The column of each of the envelope's keys that are kept.
    pub envelope: Vec<(String, usize)>,
}

impl Layout {
    /// Reports every annotation that matches nothing or contradicts another.
    pub fn new(mapping: &Mapping, options: &LayoutOptions) -> Result<Layout, Report> {
        let fail = |found: Vec<Diagnostic>| Report::new(mapping.sources.clone(), found);
        let mut layout = build::build(mapping, options).map_err(fail)?;
        naming::name_all(&mut layout, options).map_err(fail)?;
        Ok(layout)
    }

    /// The tables that are written.
    pub fn tables(&self) -> &[Table] {
        &self.tables
    }

    /// The mode in force.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// The decryptors that its encrypted fields name.
    #[doc(hidden)]
    pub fn decryptor_names(&self) -> &[String] {
        &self.decryptors
    }

    /// Names that had to be numbered, and annotations that do less than they say.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The mapping's schemas with each record that is annotated as a map turned into one.
    #[doc(hidden)]
    pub fn schemas_with_maps(&self) -> Vec<Schema> {
        self.roots.iter().map(|root| root.reshaped(|reshape| *reshape != Reshape::Drop)).collect()
    }
}

impl Root {
    pub(crate) fn reshaped(&self, is_wanted: impl Fn(&Reshape) -> bool) -> Schema {
        self.schema.reshape(
            &self.reshapes.iter().filter(|(_, reshape)| is_wanted(reshape)).cloned().collect::<Vec<_>>(),
        )
    }
}
