//! Remembers a server's addresses for a moment.
//!
//! ureq looks the name up for every request, on a new thread, even when it has a connection open.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use ureq::config::Config;
use ureq::http::Uri;
use ureq::http::uri::Authority;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::NextTimeout;

/// Short, so that a server that moves is found again within a request's retries.
const KEPT_FOR: Duration = Duration::from_secs(1);

#[derive(Debug)]
struct Answer {
    authority: Option<Authority>,
    addresses: ResolvedSocketAddrs,
    at: Instant,
}

#[derive(Debug, Default)]
pub(crate) struct Remembering<R = DefaultResolver> {
    system: R,
    last: Mutex<Option<Answer>>,
}

impl<R: Resolver> Resolver for Remembering<R> {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let last = || self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let holds = |it: &&Answer| it.authority.as_ref() == uri.authority() && it.at.elapsed() < KEPT_FOR;
        if let Some(answer) = last().as_ref().filter(holds) {
            return Ok(answer.addresses.clone());
        }
        let addresses = self.system.resolve(uri, config, timeout)?;
        *last() = Some(Answer {
            authority: uri.authority().cloned(),
            addresses: addresses.clone(),
            at: Instant::now(),
        });
        Ok(addresses)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU16, Ordering};

    use ureq::unversioned::transport::time;

    use super::*;

    /// Answers with port 1, then 2, and so on.
    #[derive(Debug, Default)]
    struct Moving(AtomicU16);

    impl Resolver for Moving {
        fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
            let mut addresses = self.empty();
            addresses.push(([127, 0, 0, 1], self.0.fetch_add(1, Ordering::Relaxed) + 1).into());
            Ok(addresses)
        }
    }

    #[test]
    fn an_answer_serves_only_its_own_host_and_only_for_a_while() {
        let resolver = Remembering::<Moving>::default();
        let port = |uri: &'static str| {
            let timeout = NextTimeout {
                after: time::Duration::NotHappening,
                reason: ureq::Timeout::Global,
                per_read: None,
                per_write: None,
            };
            resolver.resolve(&Uri::from_static(uri), &Config::default(), timeout).unwrap()[0].port()
        };
        let date = |at: Instant| resolver.last.lock().unwrap().as_mut().unwrap().at = at;
        assert_eq!(port("http://a/x"), 1);
        date(Instant::now() + Duration::from_secs(600));
        assert_eq!([port("http://a/y"), port("http://b/y")], [1, 2]);
        date(Instant::now() - KEPT_FOR);
        assert_eq!(port("http://b/y"), 3);
    }
}
