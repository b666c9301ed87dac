//! Where tables go. Every target takes the same Arrow batches.

pub(crate) mod csv;
mod ddl;
mod folder;
pub(crate) mod parquet;
#[cfg(feature = "sql")]
mod postgres;
#[cfg(feature = "sql")]
mod sql;
#[cfg(feature = "sql")]
mod sqlite;

use std::collections::BTreeMap;
use std::path::PathBuf;

use arrow_array::RecordBatch;
use avrel_codec::{Error, Result};
pub use ddl::{alter_sql, create_sql};
pub use folder::FileFormat;
use serde::{Deserialize, Serialize};

use crate::{Dialect, Mode, Table};

/// The version of what a target records of its tables.
const FORMAT: u32 = 1;

/// What a target records of its tables, so that a later load knows what each column means.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct State {
    pub format: u32,
    pub tables: Vec<Table>,
    /// The highest `_row` that has been given out.
    pub last_row: i64,
    pub notes: BTreeMap<String, String>,
}

impl State {
    /// A target with no record has no tables.
    fn parse(text: Option<&str>) -> Result<State> {
        let Some(text) = text else {
            return Ok(State { format: FORMAT, tables: Vec::new(), last_row: 0, notes: BTreeMap::new() });
        };
        let damaged = |why: String| {
            Error::malformed(format!("the target's record of its tables cannot be read: {why}"))
        };
        let state: State = serde_json::from_str(text).map_err(|error| damaged(error.to_string()))?;
        let has_holder = |(at, table): (usize, &Table)| {
            table.holder.as_ref().is_none_or(|name| state.tables[..at].iter().any(|it| it.name == *name))
        };
        match state.format {
            FORMAT
                if state.tables.iter().enumerate().all(has_holder)
                    && state.tables.iter().all(|it| crate::names::clean(&it.name) == it.name) =>
            {
                Ok(state)
            }
            FORMAT => Err(damaged("it was edited".into())),
            _ => Err(damaged("a later release of avrel wrote it".into())),
        }
    }

    fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

/// What one load is to do.
pub(crate) struct Plan {
    /// The tables as they are; `tables` starts with the same ones, as they will be.
    pub stored: Vec<Table>,
    pub tables: Vec<Table>,
    /// The positions of those that get rows.
    pub used: Vec<usize>,
    pub mode: Mode,
}

/// Batches for some tables, each by its position in the plan. Holders come before their children.
pub(crate) type Round = [(usize, Vec<RecordBatch>)];

pub(crate) trait Store: Send {
    /// Starts a load, which has the target to itself until it ends.
    fn begin(&mut self) -> Result<State>;
    /// Adds the new tables and columns, and returns the highest `_row` that it finds.
    fn prepare(&mut self, plan: Plan) -> Result<i64>;
    /// In merge mode a key comes once in a load, and all of a table's rows come before any of its children's.
    fn write(&mut self, round: &Round) -> Result<()>;
    /// In merge mode and before any write: removes the rows of a top table that have these keys, and their children.
    fn delete(&mut self, top: usize, keys: &RecordBatch) -> Result<()>;
    /// Returns how many cells were guarded against spreadsheets.
    fn commit(&mut self, state: &State) -> Result<u64>;
    /// Does nothing after a commit.
    fn roll_back(&mut self);
}

/// Something that holds tables. It can take one load after another.
pub struct Target<'t> {
    pub(crate) store: Box<dyn Store + 't>,
    dialect: Dialect,
}

impl<'t> Target<'t> {
    /// A file for each table. The folder need not exist yet.
    pub fn folder(path: impl Into<PathBuf>, format: FileFormat) -> Self {
        Target { store: Box::new(folder::Folder::new(path.into(), format)), dialect: Dialect::Files }
    }

    /// A SQLite file, which need not exist yet.
    #[cfg(feature = "sql")]
    pub fn sqlite(path: impl Into<PathBuf>) -> Self {
        Target { store: Box::new(sql::Sql::new(sqlite::Sqlite::new(path.into()))), dialect: Dialect::Sqlite }
    }

    /// The database at a `postgres://` URL.
    #[cfg(feature = "sql")]
    pub fn postgres(url: &str) -> Result<Self> {
        Ok(Target {
            store: Box::new(sql::Sql::new(postgres::Postgres::connect(url)?)),
            dialect: Dialect::Postgres,
        })
    }

    /// Hands each Arrow batch to a function, with its table.
    pub fn batches(take: impl FnMut(&Table, &RecordBatch) -> Result<()> + Send + 't) -> Self {
        Target { store: Box::new(Batches { take, tables: Vec::new() }), dialect: Dialect::Files }
    }

    /// What to make its layouts for.
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// What earlier loads [noted](crate::Load::note).
    pub fn notes(&mut self) -> Result<BTreeMap<String, String>> {
        let state = self.store.begin();
        self.store.roll_back();
        Ok(state?.notes)
    }
}

struct Batches<F> {
    take: F,
    tables: Vec<Table>,
}

impl<F: FnMut(&Table, &RecordBatch) -> Result<()> + Send> Store for Batches<F> {
    fn begin(&mut self) -> Result<State> {
        State::parse(None)
    }

    fn prepare(&mut self, plan: Plan) -> Result<i64> {
        self.tables = plan.tables;
        Ok(0)
    }

    fn write(&mut self, round: &Round) -> Result<()> {
        round.iter().try_for_each(|(table, batches)| {
            batches.iter().try_for_each(|batch| (self.take)(&self.tables[*table], batch))
        })
    }

    fn delete(&mut self, _: usize, _: &RecordBatch) -> Result<()> {
        Ok(())
    }

    fn commit(&mut self, _: &State) -> Result<u64> {
        Ok(0)
    }

    fn roll_back(&mut self) {}
}
