//! HTTP to a registry: several URLs, credentials, TLS, time-outs and retries.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use avrel_schema::diagnostic::abridge;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use ureq::http::{Method, Request, Uri};
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem};

use super::{ApiError, Error, Result};

const CONTENT_TYPE: &str = "application/vnd.schemaregistry.v1+json";
/// Those that Confluent's own clients retry.
const PASSING_STATUSES: [u16; 6] = [408, 429, 500, 502, 503, 504];
const MAX_ANSWER_BYTES: u64 = 256 << 20;

/// How to reach a registry. It has no `Debug`, since it holds secrets.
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
    /// How many more times to try every URL after a failure that may pass.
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

struct Endpoint {
    /// Without credentials or a final slash.
    url: String,
    authorization: Option<String>,
    agent: ureq::Agent,
}

pub(super) struct Transport {
    endpoints: Vec<Endpoint>,
    /// The endpoint that answered last.
    current: AtomicUsize,
    retries: u32,
    retry_wait: Duration,
}

impl Transport {
    pub(super) fn new(urls: &str, options: &Options) -> Result<Transport> {
        let tls = tls(options)?;
        let endpoints =
            urls.split(',').map(|url| Endpoint::new(url.trim(), options, &tls)).collect::<Result<_>>()?;
        Ok(Transport {
            endpoints,
            current: AtomicUsize::new(0),
            retries: options.retries,
            retry_wait: options.retry_wait,
        })
    }

    pub(super) fn url(&self) -> &str {
        &self.endpoints[self.current.load(Ordering::Relaxed)].url
    }

    /// Every request of the API may be sent twice, since the second finds the work done.
    pub(super) fn send(&self, method: Method, path: &str, body: &[u8]) -> Result<Vec<u8>> {
        let (first, count) = (self.current.load(Ordering::Relaxed), self.endpoints.len());
        let mut attempt = 0;
        loop {
            let at = (first + attempt) % count;
            let (error, may_pass) = match self.endpoints[at].send(method.clone(), path, body) {
                Ok((200..300, answer)) => {
                    self.current.store(at, Ordering::Relaxed);
                    return Ok(answer);
                }
                Ok((status, answer)) => {
                    (self.endpoints[at].refusal(status, &answer), PASSING_STATUSES.contains(&status))
                }
                Err(error) => (
                    Error::Unreachable { url: self.endpoints[at].url.clone(), reason: error.to_string() },
                    true,
                ),
            };
            attempt += 1;
            let round = (attempt / count) as u32;
            if !may_pass || round > self.retries {
                return Err(error);
            }
            if attempt % count == 0 {
                let wait =
                    self.retry_wait.saturating_mul(1 << (round - 1).min(20)).min(Duration::from_secs(20));
                std::thread::sleep(wait.mul_f32(0.5 + fastrand::f32() / 2.0));
            }
        }
    }
}

impl Endpoint {
    fn new(url: &str, options: &Options, tls: &TlsConfig) -> Result<Endpoint> {
        // The text is never quoted: with a password in it, a URL that does not parse is still a secret.
        let invalid = || {
            Error::Invalid(
                "a registry's URL looks like https://host:8081; percent-encode any , / ? # @ in a password"
                    .into(),
            )
        };
        let (scheme, rest) = url
            .split_once("://")
            .filter(|(scheme, _)| matches!(*scheme, "http" | "https"))
            .ok_or_else(invalid)?;
        let (user, rest) = rest.rsplit_once('@').map_or((None, rest), |(user, rest)| (Some(user), rest));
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
            .timeout_global(Some(options.timeout))
            .timeout_connect(Some(options.timeout.min(Duration::from_secs(5))))
            .user_agent(concat!("avrel/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls.clone());
        if matches!(host, "localhost" | "127.0.0.1" | "[::1]") {
            config = config.proxy(None);
        }
        Ok(Endpoint { url, authorization, agent: config.build().into() })
    }

    fn send(&self, method: Method, path: &str, body: &[u8]) -> Result<(u16, Vec<u8>), ureq::Error> {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("accept", CONTENT_TYPE);
        if let Some(authorization) = &self.authorization {
            request = request.header("authorization", authorization);
        }
        let mut answer = match body {
            [] => self.agent.run(request.body(())?)?,
            _ => self.agent.run(request.header("content-type", CONTENT_TYPE).body(body)?)?,
        };
        Ok((answer.status().as_u16(), answer.body_mut().with_config().limit(MAX_ANSWER_BYTES).read_to_vec()?))
    }

    fn refusal(&self, status: u16, answer: &[u8]) -> Error {
        serde_json::from_slice::<ApiError>(answer).map(Error::Api).unwrap_or_else(|_| {
            let text = abridge(String::from_utf8_lossy(answer).trim());
            Error::Invalid(format!(
                "{} answered with HTTP status {status}, and not as a registry does: {text}",
                self.url
            ))
        })
    }
}

fn tls(options: &Options) -> Result<TlsConfig> {
    let mut config = TlsConfig::builder().unversioned_rustls_crypto_provider(crate::tls_provider());
    if let Some(path) = &options.ca_file {
        config = config.root_certs(RootCerts::new_with_certs(&read_pem(path)?.0));
    }
    if let Some(path) = &options.identity_file {
        let (chain, key) = read_pem(path)?;
        let key = key.ok_or_else(|| Error::Invalid(format!("{} holds no private key", path.display())))?;
        config = config.client_cert(Some(ClientCert::new_with_certs(&chain, key)));
    }
    Ok(config.build())
}

fn read_pem(path: &PathBuf) -> Result<(Vec<Certificate<'static>>, Option<PrivateKey<'static>>)> {
    let text = std::fs::read(path)
        .map_err(|error| Error::Invalid(format!("cannot read {}: {error}", path.display())))?;
    let (mut certificates, mut key) = (Vec::new(), None);
    for item in parse_pem(&text).map_while(Result::ok) {
        match item {
            PemItem::Certificate(certificate) => certificates.push(certificate),
            PemItem::PrivateKey(found) => key = Some(found),
            _ => {}
        }
    }
    if certificates.is_empty() {
        return Err(Error::Invalid(format!("{} holds no certificate in PEM form", path.display())));
    }
    Ok((certificates, key))
}
