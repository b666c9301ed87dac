//! Remembers answers until the registry changes, since all the instances of an application ask the same things.

use std::hash::BuildHasher;
use std::sync::{Arc, PoisonError, RwLock};

use foldhash::fast::RandomState;
use hyper::body::Bytes;

use crate::Registry;
use crate::access::Actor;
use crate::api::{self, Request};
use crate::errors::Result;

/// Each request has one slot, which the last one to be answered holds. With the next limit this bounds memory.
const SLOTS: usize = 512;
const MOST_BYTES_IN_SLOT: usize = 16 << 10;

pub(super) struct Answers {
    slots: Vec<RwLock<Option<Answer>>>,
    hasher: RandomState,
}

struct Answer {
    head: (i64, i64),
    /// A user whose rights are reloaded becomes another actor.
    actor: Arc<Actor>,
    method: http::Method,
    target: Box<str>,
    request_body: Box<[u8]>,
    body: Bytes,
}

impl Answers {
    pub(super) fn new() -> Answers {
        Answers { slots: (0..SLOTS).map(|_| RwLock::default()).collect(), hasher: RandomState::default() }
    }

    /// For a request that changes nothing.
    pub(super) fn get(&self, registry: &Registry, actor: &Arc<Actor>, request: &Request) -> Result<Bytes> {
        let (head, target) =
            (registry.state().head, request.uri.path_and_query().map_or("", |it| it.as_str()));
        let slot =
            &self.slots[self.hasher.hash_one((&actor.name, target, &request.body[..])) as usize % SLOTS];
        if let Some(known) = &*slot.read().unwrap_or_else(PoisonError::into_inner)
            && (known.head, &known.method, &*known.target) == (head, &request.method, target)
            && Arc::ptr_eq(&known.actor, actor)
            && *known.request_body == request.body[..]
        {
            return Ok(known.body.clone());
        }
        let body = Bytes::from(api::answer(registry, actor, request)?);
        if target.len() + request.body.len() + body.len() <= MOST_BYTES_IN_SLOT {
            let (actor, method, request_body) =
                (actor.clone(), request.method.clone(), request.body[..].into());
            let answer =
                Answer { head, actor, method, target: target.into(), request_body, body: body.clone() };
            *slot.write().unwrap_or_else(PoisonError::into_inner) = Some(answer);
        }
        Ok(body)
    }
}
