use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;

use avrel::registry::{Credentials, Registry, server};

use crate::failure::Outcome;
use crate::serving::{RequestArgs, address};

/// Serve a Confluent-compatible schema registry
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  avrel registry serve\n  avrel registry serve --listen 0.0.0.0:8081 --store postgres://avrel@db/schemas \\\n    --credentials users.toml --tls-cert chain.pem --tls-key key.pem"
)]
pub struct Args {
    /// The address and port
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8081", value_parser = address)]
    listen: SocketAddr,
    /// A SQLite file, or a postgres:// URL that several nodes may share
    #[arg(
        long,
        value_name = "FILE|URL",
        default_value = "avrel-registry.sqlite",
        env = "AVREL_STORE",
        hide_env_values = true
    )]
    store: String,
    /// The users and their rights; see `avrel registry add-user`
    #[arg(long, value_name = "FILE")]
    credentials: Option<PathBuf>,
    /// A PEM file of the certificate chain, for HTTPS
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// A PEM file of its private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Let other machines do everything, without credentials
    #[arg(long, conflicts_with = "credentials")]
    allow_anonymous: bool,
    /// Take credentials from other machines without TLS, as behind a proxy that ends it
    #[arg(long, requires = "credentials")]
    allow_http: bool,
    /// Accept a changed decimal scale or logical type, as Confluent's registry does
    #[arg(long)]
    allow_changed_meaning: bool,
    #[command(flatten)]
    requests: RequestArgs,
    /// Log successful reads too
    #[arg(long)]
    log_reads: bool,
}

pub fn run(args: Args) -> Outcome {
    let mut options = server::Options::new(args.listen);
    options.credentials = args.credentials.as_deref().map(Credentials::load).transpose()?;
    options.tls = args.tls_cert.zip(args.tls_key);
    (options.allow_anonymous, options.allow_http, options.log_reads) =
        (args.allow_anonymous, args.allow_http, args.log_reads);
    (options.max_request_bytes, options.client_timeout) = args.requests.size_and_time();
    options.log = Box::new(|line| _ = std::io::stderr().write_all(format!("{line}\n").as_bytes()));
    options.check()?;
    let registry = Registry::open(&args.store)?.allow_changed_meaning(args.allow_changed_meaning);
    Ok(server::start(registry, options)?.wait_for_signal()?)
}
