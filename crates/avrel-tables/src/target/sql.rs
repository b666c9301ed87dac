//! What loading into SQLite and PostgreSQL have in common.

use arrow_array::RecordBatch;
use avrel_codec::{Error, ErrorKind, Result};

use super::ddl::{self, key_list, list, quoted};
use super::{Plan, Round, State, Store};
use crate::layout::{Change, ROW, changes};
use crate::{Dialect, Mode, Scalar, Table};

const STATE_TABLE: &str = "_avrel_state";
const STAGE: &str = "_avrel_stage";

pub(super) trait Database: Send {
    const DIALECT: Dialect;
    /// Starts a transaction, once any other load's has ended.
    fn begin(&mut self) -> Result<()>;
    fn execute(&mut self, statements: &str) -> Result<()>;
    /// The first column of each row, if it is text.
    fn query(&mut self, statement: &str, parameters: &[&str]) -> Result<Vec<String>>;
    /// The names of a table's columns; none if there is no such table.
    fn columns(&mut self, table: &str) -> Result<Vec<String>>;
    /// A column's type as [`ddl`] spells it, if the database would make values fit that type.
    fn enforced_type(&mut self, _table: &str, _column: &str) -> Result<Option<String>> {
        Ok(None)
    }
    /// Adds rows in the form of `table` to the table that is named `into`.
    fn insert(&mut self, into: &str, table: &Table, batches: &[RecordBatch]) -> Result<()>;
    fn commit(&mut self) -> Result<()>;
    fn roll_back(&mut self);
}

pub(super) struct Sql<D> {
    database: D,
    /// The tables as the last load left them, which a migration may have changed since.
    recorded: Vec<Table>,
    plan: Option<Plan>,
    /// For each table, whether it was there before this load.
    existed: Vec<bool>,
    /// The keys of new tables, which are added last.
    pending: String,
}

impl<D: Database> Sql<D> {
    pub(super) fn new(database: D) -> Self {
        Sql { database, recorded: Vec::new(), plan: None, existed: Vec::new(), pending: String::new() }
    }

    /// Whether the table is there. One that no load made is taken over only if it is empty and has the right columns.
    fn exists(&mut self, table: &Table, stored: Option<&Table>) -> Result<bool> {
        let present = self.database.columns(&table.name)?;
        let lacking = stored.unwrap_or(table).columns.iter().find(|column| !present.contains(&column.name));
        let why = match lacking {
            _ if present.is_empty() => return Ok(false),
            Some(column) => format!("has no column `{}`", column.name),
            None if stored.is_none()
                && !self
                    .database
                    .query(&format!("SELECT '' FROM {} LIMIT 1", quoted(&table.name)), &[])?
                    .is_empty() =>
            {
                "has rows that avrel did not load".into()
            }
            None if let Some(stored) = stored
                && let Some(why) = self.missed_migration(stored)? =>
            {
                why
            }
            None => return Ok(true),
        };
        Err(Error::new(
            ErrorKind::Incompatible,
            format!("the table `{}` {why}, so nothing was written", table.name),
        ))
    }

    /// A column that is said to have been given a new type, but has another.
    fn missed_migration(&mut self, table: &Table) -> Result<Option<String>> {
        let recorded = self.recorded.iter().filter(|it| it.name == table.name).flat_map(|it| &it.columns);
        let known: foldhash::HashSet<_> = recorded.map(|it| (&it.name, it.scalar)).collect();
        for column in table
            .columns
            .iter()
            .filter(|it| it.scalar != Scalar::Null && !known.contains(&(&it.name, it.scalar)))
        {
            let wanted = ddl::sql_type(column.scalar, D::DIALECT);
            if let Some(real) =
                self.database.enforced_type(&table.name, &column.name)?.filter(|it| *it != wanted)
            {
                return Ok(Some(format!("has `{}` as {real} and not {wanted}", column.name)));
            }
        }
        Ok(None)
    }

    /// Puts rows with some of a top table's columns in a temporary table, and removes the children of their keys.
    fn stage(&mut self, plan: &Plan, top: usize, form: &Table, batches: &[RecordBatch]) -> Result<()> {
        let (name, columns) = (quoted(&form.name), list(&form.columns));
        self.database
            .execute(&format!("CREATE TEMPORARY TABLE {STAGE} AS SELECT {columns} FROM {name} LIMIT 0"))?;
        self.database.insert(STAGE, form, batches)?;
        let is_child =
            |&(at, it): &(usize, &Table)| at != top && it.top(&plan.tables) == top && self.existed[at];
        let children = plan.tables.iter().enumerate().rev().filter(is_child);
        let deletions: String = children.map(|(_, child)| delete_staged(child, form)).collect();
        self.database.execute(&format!("ANALYZE {STAGE}; {deletions}"))
    }

    /// Replaces the rows that have these keys, and removes all their children.
    fn replace(&mut self, plan: &Plan, top: usize, batches: &[RecordBatch]) -> Result<()> {
        let table = &plan.tables[top];
        let (name, columns, key) = (quoted(&table.name), list(&table.columns), key_list(table, usize::MAX));
        self.stage(plan, top, table, batches)?;
        let updates: Vec<String> = table
            .columns
            .iter()
            .filter(|it| !it.is_key)
            .map(|it| format!("{0} = excluded.{0}", quoted(&it.name)))
            .collect();
        let action =
            if updates.is_empty() { "NOTHING".into() } else { format!("UPDATE SET {}", updates.join(", ")) };
        // Without a WHERE, SQLite takes the ON for that of a join.
        self.database.execute(&format!(
            "INSERT INTO {name} ({columns}) SELECT {columns} FROM {STAGE} WHERE true ON CONFLICT ({key}) DO {action}; DROP TABLE {STAGE}"
        ))
    }
}

/// A child's key starts with that of its top table.
fn delete_staged(table: &Table, top: &Table) -> String {
    let (name, own, key) =
        (quoted(&table.name), key_list(table, top.key().count()), key_list(top, usize::MAX));
    format!("DELETE FROM {name} WHERE ({own}) IN (SELECT {key} FROM {STAGE});")
}

impl<D: Database> Store for Sql<D> {
    fn begin(&mut self) -> Result<State> {
        self.database.begin()?;
        if self.database.columns(STATE_TABLE)?.is_empty() {
            return State::parse(None);
        }
        let stored = self.database.query(&format!("SELECT state FROM {STATE_TABLE}"), &[])?;
        State::parse(stored.first().map(String::as_str))
            .inspect(|state| self.recorded.clone_from(&state.tables))
    }

    fn prepare(&mut self, plan: Plan) -> Result<i64> {
        let tops: Vec<usize> = plan.used.iter().map(|&at| plan.tables[at].top(&plan.tables)).collect();
        self.existed.clear();
        for (at, table) in plan.tables.iter().enumerate() {
            let exists =
                tops.contains(&table.top(&plan.tables)) && self.exists(table, plan.stored.get(at))?;
            self.existed.push(exists);
        }
        let is_there = |table: &Table| {
            plan.tables.iter().position(|it| it.name == table.name).is_some_and(|at| self.existed[at])
        };
        let mut additions = changes(&plan.stored, &plan.tables);
        additions.retain(|it| matches!(it, Change::AddColumn(table, _) | Change::RetypeColumn { table, .. } if is_there(table)));
        let new: Vec<&Table> =
            plan.used.iter().filter(|&&at| !self.existed[at]).map(|&at| &plan.tables[at]).collect();
        let (creations, keys) = ddl::create(&new, &plan.tables, D::DIALECT);
        self.database.execute(&(ddl::alter_sql(&additions, &plan.tables, D::DIALECT) + &creations))?;
        let mut last_row = 0;
        for table in plan.used.iter().map(|&at| &plan.tables[at]).filter(|table| table.is_numbered()) {
            let highest = self
                .database
                .query(&format!("SELECT CAST(max({ROW}) AS text) FROM {}", quoted(&table.name)), &[])?;
            last_row = highest.iter().filter_map(|it| it.parse().ok()).fold(last_row, i64::max);
        }
        (self.pending, self.plan) = (keys, Some(plan));
        Ok(last_row)
    }

    fn write(&mut self, round: &Round) -> Result<()> {
        let Some(plan) = self.plan.take() else { return Ok(()) };
        let written = round.iter().try_for_each(|(at, batches)| match &plan.tables[*at] {
            table if plan.mode == Mode::Merge && table.holder.is_none() && self.existed[*at] => {
                self.replace(&plan, *at, batches)
            }
            table => self.database.insert(&table.name, table, batches),
        });
        self.plan = Some(plan);
        written
    }

    fn delete(&mut self, top: usize, keys: &RecordBatch) -> Result<()> {
        let Some(plan) = self.plan.take_if(|_| self.existed[top]) else { return Ok(()) };
        let mut form = plan.tables[top].clone();
        form.columns.retain(|column| column.is_key);
        let deleted = self.stage(&plan, top, &form, std::slice::from_ref(keys)).and_then(|()| {
            self.database.execute(&format!("{} DROP TABLE {STAGE}", delete_staged(&form, &form)))
        });
        self.plan = Some(plan);
        deleted
    }

    fn commit(&mut self, state: &State) -> Result<u64> {
        if self.database.columns(STATE_TABLE)?.is_empty() {
            self.pending += &format!("CREATE TABLE {STATE_TABLE} (state text NOT NULL);");
        }
        self.database.execute(&format!("{} DELETE FROM {STATE_TABLE}", self.pending))?;
        self.database
            .query(&format!("INSERT INTO {STATE_TABLE} VALUES ($1) RETURNING 1"), &[&state.to_json()])?;
        self.database.commit().map(|()| 0)
    }

    fn roll_back(&mut self) {
        self.database.roll_back();
    }
}
