//! Confluent's HTTP API: from a request to a rule, and from its result to JSON.

mod bodies;
mod reads;
mod request;
mod writes;

use http::Method;
pub(crate) use request::Request;

use crate::Registry;
use crate::access::Actor;
use crate::errors::{ApiError, Result};

/// What a request asks of the server before it is answered.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effort {
    /// It is answered from memory at once.
    Quick,
    /// The same, and what it reads never changes, so it is worth answering even if the store is down.
    ById,
    /// It may compute for a while or read the store.
    Slow,
    /// It may change something.
    Write,
}

/// A look-up that is larger than this is parsed away from the threads that serve connections.
const LARGEST_QUICK_BODY: usize = 32 << 10;

pub(crate) fn effort(request: &Request) -> Effort {
    match (&request.method, request.segments().as_slice()) {
        (&Method::GET, ["schemas", "ids" | "guids", _] | ["schemas", "ids", _, "schema"]) => Effort::ById,
        (&Method::GET, ["subjects" | "schemas" | "history"] | [.., "referencedby"])
        | (_, ["compatibility", ..]) => Effort::Slow,
        (&Method::POST, ["subjects", _]) if request.body.len() > LARGEST_QUICK_BODY => Effort::Slow,
        (&Method::GET, _) | (&Method::POST, [] | ["subjects", _]) => Effort::Quick,
        _ => Effort::Write,
    }
}

/// The JSON of a successful answer.
pub(crate) fn answer(registry: &Registry, actor: &Actor, request: &Request) -> Result<Vec<u8>> {
    let segments = request.segments();
    let answered = match (&request.method, segments.as_slice()) {
        (&Method::GET, ["history"]) => Some(reads::history(registry, actor, request)),
        (&Method::GET, path) => {
            registry.read(actor, |session| reads::get(session, request, path)).transpose()
        }
        (&Method::POST, path @ ([] | ["subjects", _] | ["compatibility", ..])) => {
            registry.read(actor, |session| reads::post(session, request, path)).transpose()
        }
        (method, path) => writes::write(registry, actor, request, method, path).transpose(),
    };
    answered.unwrap_or_else(|| Err(no_route(&segments)))
}

fn no_route(path: &[&str]) -> ApiError {
    let is_known = matches!(
        path,
        [] | ["subjects" | "schemas" | "contexts" | "history"]
            | ["config" | "mode"]
            | ["config" | "mode", _]
            | ["subjects", _]
            | ["subjects", _, "versions"]
            | ["subjects", _, "versions", _]
            | ["schemas", "ids" | "guids", _]
            | ["compatibility", "subjects", _, "versions"]
            | ["compatibility", "subjects", _, "versions", _]
    );
    if is_known {
        ApiError::new(405, "HTTP 405 Method Not Allowed")
    } else {
        ApiError::new(404, "HTTP 404 Not Found")
    }
}
