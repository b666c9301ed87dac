//! Loads tables into a SQLite file.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use arrow_array::RecordBatch;
use avrel_codec::{Error, Lock, Result};
use rusqlite::backup::Backup;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use tempfile::TempPath;

use super::ddl::{list, quoted};
use super::sql::Database;
use crate::text::{Typed, Values};
use crate::{Dialect, Scalar, Table, failed};

pub(super) struct Sqlite {
    path: PathBuf,
    connection: Option<Connection>,
    /// A new file gets its name with its first commit.
    unnamed: Option<TempPath>,
    /// Other loads wait for the one that makes the file.
    creation: Option<Lock>,
}

impl Sqlite {
    pub(super) fn new(path: PathBuf) -> Sqlite {
        Sqlite { path, connection: None, unnamed: None, creation: None }
    }

    fn with<T>(&mut self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let connection = self.connection.as_ref().ok_or_else(|| failed("no load has begun"))?;
        work(connection).map_err(|error| self.named(error))
    }

    fn make_if_absent(&mut self) -> io::Result<()> {
        // Whoever opens the path during a first load leaves an empty file there.
        if fs::metadata(&self.path).is_ok_and(|metadata| metadata.len() > 0) {
            return Ok(());
        }
        let creation = Lock::take(&self.path)?;
        if !self.path.exists() {
            let folder = Path::new(".").join(self.path.parent().unwrap_or(Path::new("")));
            let file = tempfile::Builder::new()
                .prefix(".avrel-")
                .suffix(".tmp")
                .make_in(folder, |path| File::create_new(path))?;
            (self.unnamed, self.creation) = (Some(file.into_temp_path()), Some(creation));
        }
        Ok(())
    }

    fn named(&self, error: impl std::fmt::Display) -> Error {
        failed(format!("{}: {error}", self.path.display())).of_target()
    }
}

impl Database for Sqlite {
    const DIALECT: Dialect = Dialect::Sqlite;

    fn begin(&mut self) -> Result<()> {
        if self.connection.is_none() {
            self.make_if_absent().map_err(|error| self.named(error))?;
            let path = self.unnamed.as_deref().unwrap_or(&self.path);
            self.connection = Some(open(path).map_err(|error| self.named(error))?);
        }
        self.with(|connection| {
            // The order of a load keeps its foreign keys true, so checking each row would only cost time.
            connection.execute_batch("PRAGMA foreign_keys = OFF; PRAGMA cache_size = -32768; BEGIN IMMEDIATE")
        })
    }

    fn execute(&mut self, statements: &str) -> Result<()> {
        self.with(|connection| connection.execute_batch(statements))
    }

    fn query(&mut self, statement: &str, parameters: &[&str]) -> Result<Vec<String>> {
        self.with(|connection| {
            let mut statement = connection.prepare(statement)?;
            statement
                .query_map(rusqlite::params_from_iter(parameters), |row| Ok(row.get(0).unwrap_or_default()))?
                .collect()
        })
    }

    fn columns(&mut self, table: &str) -> Result<Vec<String>> {
        self.query("SELECT name FROM pragma_table_info($1)", &[table])
    }

    fn insert(&mut self, into: &str, table: &Table, batches: &[RecordBatch]) -> Result<()> {
        let sql = format!(
            "INSERT INTO {} ({}) VALUES ({})",
            quoted(into),
            list(&table.columns),
            vec!["?"; table.columns.len()].join(", ")
        );
        self.with(|connection| {
            let (mut statement, mut text) = (connection.prepare(&sql)?, Vec::new());
            for batch in batches {
                let columns = Values::of(table, batch);
                for row in 0..batch.num_rows() {
                    for (at, values) in columns.iter().enumerate() {
                        statement.raw_bind_parameter(at + 1, cell(values, row, &mut text))?;
                    }
                    statement.raw_execute()?;
                }
            }
            Ok(())
        })
    }

    fn commit(&mut self) -> Result<()> {
        self.execute("COMMIT")?;
        let Some(unnamed) = self.unnamed.take() else { return Ok(()) };
        self.connection = None;
        let _creation = self.creation.take();
        match unnamed.persist_noclobber(&self.path) {
            Ok(()) => Ok(()),
            Err(refused) if !self.path.exists() => Err(self.named(refused.error)),
            Err(refused) => match fill_if_empty(&self.path, &refused.path) {
                Ok(true) => Ok(()),
                Ok(false) => {
                    Err(self.named("another program made it during the load, so nothing was written"))
                }
                Err(error) => Err(self.named(error)),
            },
        }
    }

    fn roll_back(&mut self) {
        _ = self.execute("ROLLBACK");
        if self.unnamed.is_some() {
            (self.connection, self.unnamed, self.creation) = (None, None, None);
        }
    }
}

fn open(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?;
    connection.busy_timeout(Duration::from_secs(3_600))?;
    Ok(connection)
}

/// Copies through SQLite, since a rename would hide the rows from a program that has the file open.
fn fill_if_empty(path: &Path, from: &Path) -> rusqlite::Result<bool> {
    let mut target = open(path)?;
    // A backup cannot run in a transaction; this mode keeps the lock from the check until the copy ends.
    target.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")?;
    let is_empty = target.query_row("SELECT count(*) = 0 FROM sqlite_schema", [], |row| row.get(0))?;
    if is_empty {
        Backup::new(&open(from)?, &mut target)?.run_to_completion(i32::MAX, Duration::ZERO, None)?;
    }
    Ok(is_empty)
}

fn cell<'v>(values: &'v Values, row: usize, text: &'v mut Vec<u8>) -> ValueRef<'v> {
    match (&values.typed, values.scalar) {
        _ if values.is_null(row) => ValueRef::Null,
        (Typed::Boolean(flags), _) => ValueRef::Integer(flags.value(row).into()),
        (Typed::Int(numbers), Scalar::Int) => ValueRef::Integer(numbers[row].into()),
        (Typed::Long(numbers), Scalar::Long) => ValueRef::Integer(numbers[row]),
        // SQLite would store NaN as null.
        (Typed::Float(numbers), _) if !numbers[row].is_nan() => ValueRef::Real(numbers[row].into()),
        (Typed::Double(numbers), _) if !numbers[row].is_nan() => ValueRef::Real(numbers[row]),
        (Typed::Text(texts), _) => ValueRef::Text(texts.value(row).as_bytes()),
        (Typed::Bytes(bytes), _) => ValueRef::Blob(bytes.value(row)),
        (_, scalar) => {
            text.clear();
            values.write(row, text);
            if let Scalar::Time(digits) | Scalar::Timestamp(digits) | Scalar::LocalTimestamp(digits) = scalar
            {
                pad_fraction(text, digits.into());
            }
            ValueRef::Text(text)
        }
    }
}

/// Times sort as text only if they all have the same number of digits.
fn pad_fraction(text: &mut Vec<u8>, digits: usize) {
    let Some(colon) = text.iter().rposition(|&byte| byte == b':') else { return };
    let zone = text.pop_if(|last| *last == b'Z');
    text.extend((text.len() == colon + 3).then_some(b'.'));
    text.resize(colon + 4 + digits, b'0');
    text.extend(zone);
}
