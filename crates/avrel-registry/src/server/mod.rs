//! Serves a [`Registry`] over HTTP.

mod answers;
mod connection;
mod freshness;
mod guards;
mod metrics;
mod service;
mod writer;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use avrel_schema::limits::MAX_REQUEST_BYTES;
use service::Service;
use tokio::runtime::Runtime;
use tokio::sync::oneshot;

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
    url: String,
    running: Option<(oneshot::Sender<()>, tokio::task::JoinHandle<()>)>,
    runtime: Runtime,
    /// Dropped after the runtime, since closing a database connection blocks.
    service: Arc<Service>,
}

/// Enough for a schema at the limit of nesting.
const STACK_BYTES: usize = 8 << 20;

/// Starts serving on threads of its own. It is ready when this returns.
pub fn start(registry: Registry, mut options: Options) -> Result<Server, Error> {
    options.check()?;
    let tls = options.tls.take().map(|(chain, key)| connection::tls(&chain, &key)).transpose()?;
    let listen = options.listen;
    let failed = |error: std::io::Error| Error(format!("cannot listen on {listen}: {error}"));
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .max_blocking_threads(32)
        .thread_stack_size(STACK_BYTES)
        .build()
        .map_err(failed)?;
    let listener = runtime.block_on(async { connection::listen(listen) }).map_err(failed)?;
    let url = format!(
        "{}://{}",
        if tls.is_some() { "https" } else { "http" },
        listener.local_addr().map_err(failed)?
    );
    let service =
        Arc::new(Service::new(registry, options, writer::Writer::start(STACK_BYTES).map_err(failed)?));
    service.log("info", "listening", serde_json::json!({"url": url}));
    let (stop, stopped) = oneshot::channel();
    runtime.spawn(service.clone().watch_credentials());
    let accepting = runtime.spawn(connection::accept(listener, tls, service.clone(), stopped));
    Ok(Server { url, running: Some((stop, accepting)), runtime, service })
}

impl Server {
    /// Its address, as a client needs it.
    pub fn url(&self) -> String {
        self.url.clone()
    }

    /// Blocks until the process is interrupted or told to terminate.
    pub fn wait_for_signal(&self) -> std::io::Result<()> {
        self.runtime.block_on(async {
            #[cfg(unix)]
            {
                let mut terminate =
                    tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
                tokio::select! { result = tokio::signal::ctrl_c() => result, _ = terminate.recv() => Ok(()) }
            }
            #[cfg(not(unix))]
            tokio::signal::ctrl_c().await
        })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, accepting)) = self.running.take() {
            drop(stop);
            _ = self.runtime.block_on(accepting);
            self.service.log("info", "stopped", serde_json::json!({}));
        }
    }
}
