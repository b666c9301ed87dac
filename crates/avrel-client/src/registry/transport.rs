//! HTTP to a registry: several URLs, and retries.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use avrel_schema::diagnostic::abridge;
use ureq::http::Method;

use super::{ApiError, Error, Result};
use crate::http::{Endpoint, Options};

const CONTENT_TYPE: &str = "application/vnd.schemaregistry.v1+json";
/// Those that Confluent's own clients retry.
const PASSING_STATUSES: [u16; 6] = [408, 429, 500, 502, 503, 504];
const MAX_ANSWER_BYTES: u64 = 256 << 20;

pub(super) struct Transport {
    endpoints: Vec<Endpoint>,
    /// The endpoint that answered last.
    current: AtomicUsize,
    retries: u32,
    retry_wait: Duration,
}

impl Transport {
    pub(super) fn new(urls: &str, options: &Options) -> Result<Transport> {
        let endpoints = urls
            .split(',')
            .map(|url| Endpoint::new(url.trim(), CONTENT_TYPE, options))
            .collect::<Result<_, _>>()
            .map_err(Error::Invalid)?;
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
            let (error, may_pass) =
                match self.endpoints[at].send(method.clone(), path, body, MAX_ANSWER_BYTES) {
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
