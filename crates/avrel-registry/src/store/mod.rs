//! Where the log is kept. A store knows nothing of the rules.

mod postgres;
mod sqlite;

use crate::Error;

/// The layout of the tables and of the entries' JSON. A store with a higher one is refused.
const FORMAT: i32 = 1;

/// An entry as it is stored.
pub(crate) struct Row {
    pub sequence: i64,
    pub ts: i64,
    pub actor: String,
    pub change: String,
    pub content: Option<String>,
}

/// One connection to a log.
pub(crate) trait Store: Send {
    /// Hands over the rows from `first` on, in order and as of one moment. The one at `first` may lack its content.
    fn read(&mut self, first: i64, take: &mut dyn FnMut(Row) -> Result<(), Error>) -> Result<(), Error>;

    /// Up to `limit` rows before `end`, newest first, without their contents.
    fn history(&mut self, end: i64, limit: i64) -> Result<Vec<Row>, Error>;

    /// Waits until no one else is writing. `commit` or `roll_back` must follow.
    fn begin(&mut self) -> Result<(), Error>;

    /// Appends rows and erases the contents of others, all or nothing. It returns once they are durable.
    fn commit(&mut self, rows: &[Row], erased: &[i64]) -> Result<(), Error>;

    fn roll_back(&mut self);
}

pub(crate) struct Opened {
    pub writer: Box<dyn Store>,
    /// A second connection, so that reads never wait for a write to reach the disk.
    pub reader: Box<dyn Store>,
    /// Whether other nodes may write to it.
    pub is_shared: bool,
}

/// Opens a SQLite file or a `postgres://` URL, creating the tables if they are not there.
pub(crate) fn open(location: &str) -> Result<Opened, Error> {
    match location.split_once("://") {
        Some(("postgres" | "postgresql", _)) => postgres::open(location),
        Some(_) => Err(Error("a store is the path of a SQLite file, or a postgres:// URL".into())),
        None => sqlite::open(location.as_ref()),
    }
}

fn check_format(found: i32) -> Result<(), Error> {
    if found == FORMAT {
        return Ok(());
    }
    Err(Error(format!(
        "the store has format {found}, but this release of avrel knows only format {FORMAT}; upgrade avrel"
    )))
}
