//! The log in a SQLite file, for one node.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, params};

use super::{FORMAT, Opened, Row, Store, check_format};
use crate::Error;

/// "avrl", which marks the file as ours.
const APPLICATION_ID: i32 = 0x6176_726c;

struct Sqlite {
    connection: Connection,
    /// Keeps a second server, whose memory would fall behind, from opening the file. Backups can still read it.
    _lock: Option<File>,
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Error {
        Error(error.to_string())
    }
}

pub(super) fn open(path: &Path) -> Result<Opened, Error> {
    let opened = || -> Result<Opened, Error> {
        // An absolute path is never one of SQLite's special names, such as that of a database in memory.
        let path = std::fs::canonicalize(path)
            .or_else(|_| std::path::absolute(path))
            .map_err(|error| Error(error.to_string()))?;
        let lock =
            File::create(path.with_added_extension("lock")).map_err(|error| Error(error.to_string()))?;
        lock.try_lock()
            .map_err(|_| Error("another registry is using it; for several nodes, use PostgreSQL".into()))?;
        let writer = connect(&path)?;
        prepare(&writer)?;
        let reader = Sqlite { connection: connect(&path)?, _lock: None };
        Ok(Opened {
            writer: Box::new(Sqlite { connection: writer, _lock: Some(lock) }),
            reader: Box::new(reader),
            is_shared: false,
        })
    };
    opened().map_err(|error| Error(format!("cannot open the store {}: {error}", path.display())))
}

fn connect(path: &Path) -> Result<Connection, Error> {
    let connection =
        Connection::open_with_flags(path, OpenFlags::default().difference(OpenFlags::SQLITE_OPEN_URI))?;
    connection.busy_timeout(Duration::from_secs(10))?;
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA cache_size = -512")?;
    Ok(connection)
}

fn prepare(connection: &Connection) -> Result<(), Error> {
    let number = |query: &str| connection.query_row(query, [], |row| row.get::<_, i32>(0));
    if number("SELECT count(*) FROM sqlite_schema")? == 0 {
        connection.execute_batch(&format!(
            "BEGIN;
             CREATE TABLE changes (
                 sequence INTEGER PRIMARY KEY, ts INTEGER NOT NULL, actor TEXT NOT NULL, change TEXT NOT NULL, content TEXT
             ) STRICT;
             PRAGMA application_id = {APPLICATION_ID};
             PRAGMA user_version = {FORMAT};
             COMMIT"
        ))?;
    }
    if number("PRAGMA application_id")? != APPLICATION_ID {
        return Err(Error("it is a database of something else".into()));
    }
    check_format(number("PRAGMA user_version")?)?;
    Ok(connection.execute_batch("PRAGMA journal_mode = WAL")?)
}

fn row(row: &rusqlite::Row) -> rusqlite::Result<Row> {
    Ok(Row {
        sequence: row.get(0)?,
        ts: row.get(1)?,
        actor: row.get(2)?,
        change: row.get(3)?,
        content: row.get(4)?,
    })
}

impl Store for Sqlite {
    fn read(&mut self, first: i64, take: &mut dyn FnMut(Row) -> Result<(), Error>) -> Result<(), Error> {
        let query = "SELECT sequence, ts, actor, change, iif(sequence > ?1, content, NULL) FROM changes WHERE sequence >= ?1 ORDER BY 1";
        self.connection.prepare_cached(query)?.query_map([first], row)?.try_for_each(|row| take(row?))
    }

    fn history(&mut self, end: i64, limit: i64) -> Result<Vec<Row>, Error> {
        let query = "SELECT sequence, ts, actor, change, NULL FROM changes WHERE sequence < ?1 ORDER BY 1 DESC LIMIT ?2";
        Ok(self.connection.prepare_cached(query)?.query_map([end, limit], row)?.collect::<Result<_, _>>()?)
    }

    fn begin(&mut self) -> Result<(), Error> {
        self.connection.prepare_cached("BEGIN IMMEDIATE")?.execute([])?;
        Ok(())
    }

    fn commit(&mut self, rows: &[Row], erased: &[i64]) -> Result<(), Error> {
        for Row { sequence, ts, actor, change, content } in rows {
            self.connection
                .prepare_cached("INSERT INTO changes VALUES (?, ?, ?, ?, ?)")?
                .execute(params![sequence, ts, actor, change, content])?;
        }
        for sequence in erased {
            self.connection
                .prepare_cached("UPDATE changes SET content = NULL WHERE sequence = ?")?
                .execute([sequence])?;
        }
        self.connection.prepare_cached("COMMIT")?.execute([])?;
        Ok(())
    }

    fn roll_back(&mut self) {
        // After a full disk, SQLite may have rolled back by itself.
        _ = self.connection.execute_batch("ROLLBACK");
    }
}
