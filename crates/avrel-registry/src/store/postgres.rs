//! The log in PostgreSQL, for any number of nodes.

use avrel_client::postgres::{Server, describe};
use postgres::fallible_iterator::FallibleIterator;
use postgres::{Client, Statement};

use super::{FORMAT, Opened, Row, Store, check_format};
use crate::Error;

/// A node that stalls while it holds the lock is cut off, and a commit waits for the disk even if the server's default is not to.
const SESSION: &str = "
    SET statement_timeout = '60s'; SET lock_timeout = '20s'; SET idle_in_transaction_session_timeout = '15s';
    SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

const CREATE: &str = "
    CREATE TABLE IF NOT EXISTS avrel_changes (
        sequence bigint PRIMARY KEY, ts bigint NOT NULL, actor text NOT NULL, change text NOT NULL, content text
    );
    CREATE TABLE IF NOT EXISTS avrel_format (version integer NOT NULL)";

struct Postgres {
    server: Server,
    session: Option<Session>,
    is_writing: bool,
}

struct Session {
    client: Client,
    read: Statement,
    insert: Statement,
}

impl From<postgres::Error> for Error {
    fn from(error: postgres::Error) -> Error {
        Error(describe(&error))
    }
}

pub(super) fn open(url: &str) -> Result<Opened, Error> {
    let opened = || -> Result<Opened, Error> {
        let server = Server::new(url).map_err(Error)?;
        create_tables(&mut server.connect()?)?;
        let store = || Box::new(Postgres { server: server.clone(), session: None, is_writing: false });
        Ok(Opened { writer: store(), reader: store(), is_shared: true })
    };
    opened().map_err(|error| Error(format!("cannot open the PostgreSQL store: {error}")))
}

fn create_tables(client: &mut Client) -> Result<(), Error> {
    let mut transaction = client.transaction()?;
    // Nodes that start together would otherwise race to create them.
    transaction.batch_execute("SELECT pg_advisory_xact_lock(1635152492)")?;
    if transaction.query_one("SELECT to_regclass('avrel_format') IS NULL", &[])?.get(0) {
        transaction.batch_execute(CREATE)?;
        transaction.execute("INSERT INTO avrel_format VALUES ($1)", &[&FORMAT])?;
    }
    check_format(transaction.query_one("SELECT version FROM avrel_format", &[])?.get(0))?;
    Ok(transaction.commit()?)
}

impl Postgres {
    /// A session that failed is dropped. One that was only idle may have outlived a restart, so the work gets a second try.
    fn with<T>(&mut self, mut work: impl FnMut(&mut Session) -> Result<T, Error>) -> Result<T, Error> {
        if let Some(session) = &mut self.session {
            match work(session) {
                Err(error) if self.is_writing => return Err(error),
                Err(_) => self.session = None,
                done => return done,
            }
        }
        let mut client = self.server.connect()?;
        client.batch_execute(SESSION)?;
        check_format(client.query_one("SELECT version FROM avrel_format", &[])?.get(0))?;
        let read = "SELECT sequence, ts, actor, change, CASE WHEN sequence > $1 THEN content END FROM avrel_changes WHERE sequence >= $1 ORDER BY 1";
        let (read, insert) =
            (client.prepare(read)?, client.prepare("INSERT INTO avrel_changes VALUES ($1, $2, $3, $4, $5)")?);
        let mut session = Session { client, read, insert };
        work(&mut session).inspect(|_| self.session = Some(session))
    }
}

fn row(row: postgres::Row) -> Result<Row, Error> {
    Ok(Row {
        sequence: row.try_get(0)?,
        ts: row.try_get(1)?,
        actor: row.try_get(2)?,
        change: row.try_get(3)?,
        content: row.try_get(4)?,
    })
}

impl Store for Postgres {
    fn read(&mut self, first: i64, take: &mut dyn FnMut(Row) -> Result<(), Error>) -> Result<(), Error> {
        self.with(|session| {
            let mut rows = session.client.query_raw(&session.read, [first])?;
            while let Some(found) = rows.next()? {
                take(row(found)?)?;
            }
            Ok(())
        })
    }

    fn history(&mut self, end: i64, limit: i64) -> Result<Vec<Row>, Error> {
        let query = "SELECT sequence, ts, actor, change, NULL::text FROM avrel_changes WHERE sequence < $1 ORDER BY 1 DESC LIMIT $2";
        self.with(|session| session.client.query(query, &[&end, &limit])?.into_iter().map(row).collect())
    }

    fn begin(&mut self) -> Result<(), Error> {
        // The one row is the lock, and reading it also notices an upgrade by another node.
        let format = self.with(|session| {
            let answer = session.client.simple_query("BEGIN; SELECT version FROM avrel_format FOR UPDATE")?;
            Ok(answer.iter().find_map(|it| {
                if let postgres::SimpleQueryMessage::Row(row) = it { row.get(0)?.parse().ok() } else { None }
            }))
        })?;
        self.is_writing = true;
        check_format(format.unwrap_or(0))
    }

    fn commit(&mut self, rows: &[Row], erased: &[i64]) -> Result<(), Error> {
        self.with(|Session { client, insert, .. }| {
            for Row { sequence, ts, actor, change, content } in rows {
                client.execute(insert, &[sequence, ts, actor, change, content])?;
            }
            if !erased.is_empty() {
                client.execute(
                    "UPDATE avrel_changes SET content = NULL WHERE sequence = ANY($1)",
                    &[&erased],
                )?;
            }
            Ok(client.batch_execute("COMMIT")?)
        })?;
        self.is_writing = false;
        Ok(())
    }

    fn roll_back(&mut self) {
        self.session.take_if(|session| session.client.batch_execute("ROLLBACK").is_err());
        self.is_writing = false;
    }
}
