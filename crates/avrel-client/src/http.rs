//! HTTP to one URL: credentials, TLS and time-outs.

use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use ureq::http::{Method, Request, Uri};
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem};
use ureq::unversioned::transport::DefaultConnector;

use crate::resolver::Remembering;

/// How many requests go to one server at once, and how many connections are kept for them.
pub(crate) const CONNECTIONS: usize = 8;

type Result<T, E = String> = std::result::Result<T, E>;

/// How to reach a server. It has no `Debug`, since it holds secrets.
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// `user:password` for Basic authentication. Credentials in a URL come first.
    pub basic: Option<String>,
    /// A bearer token.
    pub token: Option<String>,
    /// A PEM file of the certificates to trust, in place of the public ones.
    pub ca_file: Option<PathBuf>,
    /// A PEM file with a client certificate and its key.
    pub identity_file: Option<PathBuf>,
    /// For one attempt at one request.
    pub timeout: Duration,
    /// For a registry: how many more times to try every URL after a failure that may pass.
    pub retries: u32,
    /// The wait before the first retry. It doubles each time, up to 20 seconds.
    pub retry_wait: Duration,
}

impl Default for Options {
    fn default() -> Self {
        let (timeout, retry_wait) = (Duration::from_secs(30), Duration::from_millis(250));
        Options {
            basic: None,
            token: None,
            ca_file: None,
            identity_file: None,
            timeout,
            retries: 3,
            retry_wait,
        }
    }
}

pub(crate) struct Endpoint {
    /// Without credentials or a final slash.
    pub url: String,
    #[cfg_attr(not(feature = "rpc"), allow(dead_code))]
    pub trailing_slash: &'static str,
    media_type: &'static str,
    authorization: Option<String>,
    agent: ureq::Agent,
}

impl Endpoint {
    pub(crate) fn new(url: &str, media_type: &'static str, options: &Options) -> Result<Endpoint> {
        // The text is never quoted: with a password in it, a URL that does not parse is still a secret.
        let invalid =
            || "a URL looks like https://host:8081; percent-encode any , / ? # @ in a password".to_owned();
        let (scheme, rest) = url
            .split_once("://")
            .filter(|(scheme, _)| matches!(*scheme, "http" | "https"))
            .ok_or_else(invalid)?;
        let (user, rest) = rest.rsplit_once('@').map_or((None, rest), |(user, rest)| (Some(user), rest));
        let trailing_slash = if rest.ends_with('/') { "/" } else { "" };
        let url = format!("{scheme}://{}", rest.trim_end_matches('/'));
        let uri: Uri = url.parse().map_err(|_| invalid())?;
        let host = uri
            .host()
            .filter(|_| uri.query().is_none() && user.is_none_or(|user| !user.contains('/')))
            .ok_or_else(invalid)?;

        let user: Option<Vec<u8>> =
            user.map(|user| percent_decode_str(user).collect()).or(options.basic.clone().map(Vec::from));
        let basic = user.map(|user| format!("Basic {}", BASE64_STANDARD.encode(user)));
        let authorization = basic.or(options.token.as_ref().map(|token| format!("Bearer {}", token.trim())));
        let mut config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections_per_host(CONNECTIONS)
            .timeout_global(Some(options.timeout))
            .timeout_connect(Some(options.timeout.min(Duration::from_secs(5))))
            .user_agent(concat!("avrel/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls(options)?);
        if matches!(host, "localhost" | "127.0.0.1" | "[::1]") {
            config = config.proxy(None);
        }
        let agent =
            ureq::Agent::with_parts(config.build(), DefaultConnector::default(), <Remembering>::default());
        Ok(Endpoint { url, trailing_slash, media_type, authorization, agent })
    }

    pub(crate) fn send(
        &self,
        method: Method,
        path: &str,
        body: &[u8],
        most: u64,
    ) -> Result<(u16, Vec<u8>), ureq::Error> {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("accept", self.media_type);
        if let Some(authorization) = &self.authorization {
            request = request.header("authorization", authorization);
        }
        let mut answer = match body {
            [] => self.agent.run(request.body(())?)?,
            _ => self.agent.run(request.header("content-type", self.media_type).body(body)?)?,
        };
        Ok((answer.status().as_u16(), answer.body_mut().with_config().limit(most).read_to_vec()?))
    }
}

fn tls(options: &Options) -> Result<TlsConfig> {
    let mut config = TlsConfig::builder().unversioned_rustls_crypto_provider(crate::tls_provider());
    if let Some(path) = &options.ca_file {
        config = config.root_certs(RootCerts::new_with_certs(&read_pem(path)?.0));
    }
    if let Some(path) = &options.identity_file {
        let (chain, key) = read_pem(path)?;
        let key = key.ok_or_else(|| format!("{} holds no private key", path.display()))?;
        config = config.client_cert(Some(ClientCert::new_with_certs(&chain, key)));
    }
    Ok(config.build())
}

fn read_pem(path: &PathBuf) -> Result<(Vec<Certificate<'static>>, Option<PrivateKey<'static>>)> {
    let text = std::fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let (mut certificates, mut key) = (Vec::new(), None);
    for item in parse_pem(&text).map_while(Result::ok) {
        match item {
            PemItem::Certificate(certificate) => certificates.push(certificate),
            PemItem::PrivateKey(found) => key = Some(found),
            _ => {}
        }
    }
    if certificates.is_empty() {
        return Err(format!("{} holds no certificate in PEM form", path.display()));
    }
    Ok((certificates, key))
}
