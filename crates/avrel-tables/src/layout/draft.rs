//! Tables before they have names, and the steps that fill them from Avro's binary encoding.

use avrel_schema::source::Span;
use foldhash::HashMap;

use super::Column;
use crate::leaf::Leaf;

/// Reads one value. Columns are positions among the own columns of the table whose row is open.
pub(crate) enum Op {
    Nothing,
    Cell(usize, Leaf),
    /// A cell that the target may be unable to hold.
    CheckedCell(usize, Leaf),
    Decrypt {
        column: usize,
        is_text: bool,
        decryptor: usize,
    },
    Record(Vec<(String, Op)>),
    Union(Vec<Op>),
    /// Sets a cell that tells which branch was taken, and goes on.
    Mark(usize, Vec<u8>, Box<Op>),
    Array {
        draft: usize,
        items_are_empty: bool,
        item: Box<Op>,
    },
    Map {
        draft: usize,
        value: Box<Op>,
    },
    /// One row of a child table, with its `_key` if it has one.
    Row {
        draft: usize,
        key: Option<String>,
        body: Box<Op>,
    },
    /// One row of a parent table, whose key is then copied to these columns.
    Parent {
        draft: usize,
        copies: Vec<usize>,
        body: Box<Op>,
    },
    /// A record that is read as a map from JSON, and as its fields from Avro.
    RecordAsMap {
        json: Box<Op>,
        avro: Box<Op>,
    },
}

/// Why a table exists.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Origin {
    Root,
    Parent,
    /// The position of its holder.
    Child(usize),
}

pub(crate) struct Draft {
    pub origin: Origin,
    /// The whole name if it is explicit or a root's, and otherwise what follows the holder's.
    pub wanted_name: String,
    pub explicit_name: Option<Span>,
    /// How many fields lie between it and its holder.
    pub distance: usize,
    pub source: String,
    pub former_sources: Vec<String>,
    pub is_written: bool,
    /// Its own columns, under the names that they want. An `_idx` or `_key` comes first.
    pub columns: Vec<DraftColumn>,
    pub by_source: HashMap<String, usize>,
    /// Each parent's position, with the columns that hold its key.
    pub parents: Vec<(usize, Vec<usize>)>,
    /// The positions of the own columns that are a part of the key.
    pub own_key: Vec<usize>,
    /// Its whole key: each column's table, and position there; `None` is `_row`.
    pub key: Vec<(usize, Option<usize>)>,
    /// Its position among the tables that are written.
    pub table: Option<usize>,
}

pub(crate) struct DraftColumn {
    pub column: Column,
    pub decryptor: Option<usize>,
    /// Of the columns that want one name, the least gets it.
    pub rank: (usize, bool),
}

impl Draft {
    pub(super) fn new(origin: Origin, wanted_name: String, source: String, is_written: bool) -> Draft {
        let (columns, by_source, parents, own_key, key) = Default::default();
        Draft {
            origin,
            wanted_name,
            explicit_name: None,
            distance: 0,
            source,
            former_sources: Vec::new(),
            is_written,
            columns,
            by_source,
            parents,
            own_key,
            key,
            table: None,
        }
    }

    pub(crate) fn holder(&self) -> Option<usize> {
        if let Origin::Child(holder) = self.origin { Some(holder) } else { None }
    }

    /// Whether its first column is `_idx`.
    pub(super) fn is_indexed(&self) -> bool {
        self.columns.first().is_some_and(|first| first.column.source == super::naming::INDEX_SOURCE)
    }
}
