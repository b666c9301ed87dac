//! Connections to PostgreSQL, for the registry's store and for loading tables.

use std::time::Duration;

use postgres::config::{Host, SslMode};
use postgres::{Client, Config};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio_postgres_rustls::MakeRustlsConnect;

/// Where a database is, and how to reach it.
#[derive(Clone)]
pub struct Server {
    config: Config,
    tls: MakeRustlsConnect,
}

/// Whether a text is the URL of a PostgreSQL database.
pub fn is_url(text: &str) -> bool {
    text.starts_with("postgres://") || text.starts_with("postgresql://")
}

/// What went wrong, without the details, which may quote values.
pub fn describe(error: &postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

impl Server {
    /// Another host is reached only over TLS with its certificate verified, unless `sslmode=disable` says otherwise.
    pub fn new(url: &str) -> Result<Server, String> {
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (ours, theirs): (Vec<&str>, Vec<&str>) =
            query.split('&').partition(|it| it.starts_with("sslmode=") || it.starts_with("sslrootcert="));
        let option = |key: &str| {
            ours.iter()
                .find_map(|it| form_urlencoded::parse(it.as_bytes()).find(|(name, _)| name == key))
                .map(|it| it.1)
        };
        let mut config: Config =
            format!("{base}?{}", theirs.join("&")).parse().map_err(|_| "the URL is not valid")?;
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
                    .map_err(|error| format!("cannot read {path}: {error}"))?;
                roots.add_parsable_certificates(certificates.flatten());
            }
            None => roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned()),
        }
        let builder = rustls::ClientConfig::builder_with_provider(crate::tls_provider());
        let builder = builder.with_safe_default_protocol_versions().map_err(|error| error.to_string())?;
        Ok(Server {
            config,
            tls: MakeRustlsConnect::new(builder.with_root_certificates(roots).with_no_client_auth()),
        })
    }

    /// Opens a session.
    pub fn connect(&self) -> Result<Client, postgres::Error> {
        self.config.connect(self.tls.clone())
    }
}
