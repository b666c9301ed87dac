//! Serves a [`Registry`] over HTTP.

mod answers;
mod freshness;
mod guards;
mod metrics;
mod service;
mod writer;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use avrel_client::serving::Listener;
use avrel_schema::limits::MAX_REQUEST_BYTES;
use service::Service;

use crate::{Credentials, Error, Registry};

/// Receives each line of the log: one JSON object, which holds no secret.
pub type Log = Box<dyn Fn(&str) + Send + Sync>;

/// How to serve.
#[non_exhaustive]
pub struct Options {
    /// Port 0 takes any free one.
    pub listen: SocketAddr,
    /// The users. Without them, everyone may do everything.
    pub credentials: Option<Credentials>,
    /// PEM files of the certificate chain and its key.
    pub tls: Option<(PathBuf, PathBuf)>,
    /// Lets a registry with no credentials be reached from other machines.
    pub allow_anonymous: bool,
    /// Lets credentials arrive from other machines without TLS, as from a proxy that ends it.
    pub allow_http: bool,
    /// The largest body of a request.
    pub max_request_bytes: usize,
    /// How long a client may take to send a request's headers or its body, or stall on the answer.
    pub client_timeout: Duration,
    /// Whether successful reads are logged, as well as writes and failures.
    pub log_reads: bool,
    /// Where the log goes.
    pub log: Log,
}

impl Options {
    /// No credentials, no TLS and no log.
    pub fn new(listen: SocketAddr) -> Options {
        Options {
            listen,
            credentials: None,
            tls: None,
            allow_anonymous: false,
            allow_http: false,
            max_request_bytes: MAX_REQUEST_BYTES,
            client_timeout: Duration::from_secs(30),
            log_reads: false,
            log: Box::new(|_| {}),
        }
    }

    /// Refuses to expose the registry or its passwords unless that was asked for.
    pub fn check(&self) -> Result<(), Error> {
        let advice = match (&self.credentials, &self.tls) {
            _ if self.listen.ip().is_loopback() => return Ok(()),
            (None, _) if !self.allow_anonymous => {
                "anyone who can reach it could change or delete schemas; give --credentials, or --allow-anonymous"
            }
            (Some(_), None) if !self.allow_http => {
                "passwords would cross the network in the clear; give --tls-cert and --tls-key, or --allow-http behind a proxy"
            }
            _ => return Ok(()),
        };
        Err(Error(format!("refusing to listen on {}: {advice}", self.listen)))
    }
}

/// A running server. Dropping it lets the requests in progress finish, and stops it.
pub struct Server {
    listener: Listener,
    /// Dropped after the runtime, since closing a database connection blocks.
    service: Arc<Service>,
}

/// Enough for a schema at the limit of nesting.
const STACK_BYTES: usize = 8 << 20;

/// Starts serving on threads of its own. It is ready when this returns.
pub fn start(registry: Registry, options: Options) -> Result<Server, Error> {
    options.check()?;
    let failed = |error: std::io::Error| Error(error.to_string());
    let tls = options.tls.as_ref().map(|(chain, key)| (chain.as_path(), key.as_path()));
    let mut listener =
        Listener::bind(options.listen, tls, options.client_timeout, STACK_BYTES).map_err(failed)?;
    let service =
        Arc::new(Service::new(registry, options, writer::Writer::start(STACK_BYTES).map_err(failed)?));
    service.log("info", "listening", serde_json::json!({"url": listener.url()}));
    listener.spawn(service.clone().watch_credentials());
    listener.serve(service.clone());
    Ok(Server { listener, service })
}

impl Server {
    /// Its address, as a client needs it.
    pub fn url(&self) -> String {
        self.listener.url().into()
    }

    /// Blocks until the process is interrupted or told to terminate.
    pub fn wait_for_signal(&self) -> std::io::Result<()> {
        self.listener.wait_for_signal()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.listener.stop();
        self.service.log("info", "stopped", serde_json::json!({}));
    }
}
