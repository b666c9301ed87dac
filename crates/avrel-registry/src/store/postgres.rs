//! The log in PostgreSQL, for any number of nodes.

use std::time::Duration;

use postgres::config::{Host, SslMode};
use postgres::fallible_iterator::FallibleIterator;
use postgres::{Client, Config, Statement};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio_postgres_rustls::MakeRustlsConnect;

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
    config: Config,
    tls: MakeRustlsConnect,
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
        Error(match (error.as_db_error(), std::error::Error::source(&error)) {
            (Some(refusal), _) => refusal.message().to_owned(),
            (None, Some(cause)) => format!("{error}: {cause}"),
            (None, None) => error.to_string(),
        })
    }
}

pub(super) fn open(url: &str) -> Result<Opened, Error> {
    let opened = || -> Result<Opened, Error> {
        let (config, tls) = settings(url)?;
        create_tables(&mut config.connect(tls.clone())?)?;
        let store = || {
            Box::new(Postgres { config: config.clone(), tls: tls.clone(), session: None, is_writing: false })
        };
        Ok(Opened { writer: store(), reader: store(), is_shared: true })
    };
    opened().map_err(|error| Error(format!("cannot open the PostgreSQL store: {error}")))
}

/// Another host is reached only over TLS with its certificate verified, unless `sslmode=disable` says otherwise.
fn settings(url: &str) -> Result<(Config, MakeRustlsConnect), Error> {
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let (ours, theirs): (Vec<&str>, Vec<&str>) =
        query.split('&').partition(|it| it.starts_with("sslmode=") || it.starts_with("sslrootcert="));
    let option = |key: &str| {
        ours.iter()
            .find_map(|it| form_urlencoded::parse(it.as_bytes()).find(|(name, _)| name == key))
            .map(|it| it.1)
    };
    let mut config: Config =
        format!("{base}?{}", theirs.join("&")).parse().map_err(|_| Error("the URL is not valid".into()))?;
    let is_local = |host: &Host| !matches!(host, Host::Tcp(name) if !["localhost", "127.0.0.1", "::1"].contains(&name.as_str()));
    config.ssl_mode(match option("sslmode").as_deref() {
        Some("disable") => SslMode::Disable,
        None if config.get_hosts().iter().all(is_local) && config.get_hostaddrs().is_empty() => {
            SslMode::Disable
        }
        _ => SslMode::Require,
    });
    if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
        config.password(password);
    }
    config
        .application_name("avrel")
        .connect_timeout(Duration::from_secs(5))
        .tcp_user_timeout(Duration::from_secs(10));
    config
        .keepalives_idle(Duration::from_secs(5))
        .target_session_attrs(postgres::config::TargetSessionAttrs::ReadWrite);

    let mut roots = rustls::RootCertStore::empty();
    match option("sslrootcert").filter(|path| path != "system") {
        Some(path) => {
            let certificates = CertificateDer::pem_file_iter(&*path)
                .map_err(|error| Error(format!("cannot read {path}: {error}")))?;
            roots.add_parsable_certificates(certificates.flatten());
        }
        None => roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned()),
    }
    let builder = rustls::ClientConfig::builder_with_provider(avrel_client::tls_provider());
    let builder = builder.with_safe_default_protocol_versions().map_err(|error| Error(error.to_string()))?;
    Ok((config, MakeRustlsConnect::new(builder.with_root_certificates(roots).with_no_client_auth())))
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
        let mut client = self.config.connect(self.tls.clone())?;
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
