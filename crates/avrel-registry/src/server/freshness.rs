//! Makes a node of a shared store see every write that was acknowledged before a request arrived.
//!
//! A request needs a look at the store that started after it came. All the requests that arrive
//! during one look share the next, so a busy node asks far less often than it answers.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use tokio::sync::Mutex;

use crate::errors::{Result, store_failed};
use crate::{Error, Registry};

pub(super) struct Freshness {
    started: AtomicU64,
    /// The number of the last look that ended, and how.
    last: Mutex<(u64, Result<()>)>,
}

impl Freshness {
    pub(super) fn new() -> Freshness {
        Freshness { started: AtomicU64::new(0), last: Mutex::new((0, Ok(()))) }
    }

    pub(super) async fn ensure(&self, registry: &Arc<Registry>) -> Result<()> {
        let arrived = self.started.load(Ordering::SeqCst);
        let mut last = self.last.lock().await;
        if last.0 <= arrived {
            let (number, registry) = (self.started.fetch_add(1, Ordering::SeqCst) + 1, registry.clone());
            let looked = tokio::task::spawn_blocking(move || registry.refresh()).await;
            *last =
                (number, looked.unwrap_or_else(|error| Err(Error(error.to_string()))).map_err(store_failed));
        }
        last.1.clone()
    }
}
