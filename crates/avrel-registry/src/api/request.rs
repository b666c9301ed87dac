//! The parts of a request: path, query and body.

use std::borrow::Cow;

use avrel_client::registry::split_context;
use http::{Method, Uri};
use hyper::body::Bytes;
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;

use crate::errors::{ApiError, Result};
use crate::rules::{Deleted, Flags, Which};

pub(crate) struct Request {
    /// HEAD counts as GET.
    pub method: Method,
    pub body: Bytes,
    pub uri: Uri,
    /// From a leading `/contexts/{name}`: `:.name:`, or empty.
    context: String,
}

impl Request {
    pub(crate) fn new(method: Method, uri: Uri, body: Bytes) -> Request {
        let name = split_prefix(uri.path()).0.map(|name| percent_decode_str(name).decode_utf8_lossy());
        let name = name
            .as_deref()
            .map(|name| name.trim_matches(':').trim_start_matches('.'))
            .filter(|name| !name.is_empty());
        let context = name.map(|name| format!(":.{name}:")).unwrap_or_default();
        Request { method: if method == Method::HEAD { Method::GET } else { method }, body, uri, context }
    }

    /// Still percent-encoded, so that `%2F` belongs to its segment.
    pub(super) fn segments(&self) -> Vec<&str> {
        split_prefix(self.uri.path()).1.split('/').filter(|segment| !segment.is_empty()).collect()
    }

    /// The subject or scope in a segment, with its context spelt out.
    pub(super) fn subject(&self, segment: &str) -> Result<String> {
        let decoded = percent_decode_str(segment)
            .decode_utf8()
            .map_err(|_| ApiError::new(42208, "The subject is not UTF-8."))?;
        Ok(self.qualify(&decoded))
    }

    pub(crate) fn qualify(&self, name: &str) -> String {
        match split_context(name) {
            ("", bare) if name.starts_with(":.") && bare.len() == name.len() => format!("{name}:"),
            ("", bare) if bare.len() == name.len() && !name.starts_with(":*:") => {
                [&self.context, name].concat()
            }
            (context, bare) => [context, bare].concat(),
        }
    }

    /// The `subjectPrefix`, or else the context of the path, or else `default`.
    pub(super) fn subject_prefix(&self, default: &str) -> String {
        match self.text("subjectPrefix") {
            None if split_prefix(self.uri.path()).0.is_none() => default.into(),
            prefix => self.qualify(&prefix.unwrap_or_default()),
        }
    }

    pub(super) fn all(&self, key: &'static str) -> impl Iterator<Item = Cow<'_, str>> {
        form_urlencoded::parse(self.uri.query().unwrap_or_default().as_bytes())
            .filter(move |(name, _)| name == key)
            .map(|(_, value)| value)
    }

    pub(crate) fn text(&self, key: &'static str) -> Option<Cow<'_, str>> {
        self.all(key).next()
    }

    pub(super) fn is_on(&self, key: &'static str) -> bool {
        self.text(key).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    pub(crate) fn number(&self, key: &'static str) -> Option<i64> {
        self.text(key)?.parse().ok()
    }

    /// Clients send `normalize=false` when they have no wish, so only `true` beats the config.
    pub(super) fn flags(&self) -> Flags {
        Flags { normalize: self.is_on("normalize").then_some(true), force: self.is_on("force") }
    }

    pub(super) fn deleted(&self) -> Deleted {
        if self.is_on("deleted") { Deleted::Shown } else { Deleted::Hidden }
    }

    /// For the lists that also take `deletedOnly`.
    pub(super) fn listed(&self) -> Deleted {
        if self.is_on("deletedOnly") { Deleted::Only } else { self.deleted() }
    }

    /// A limit under 1 or over `most` means `most`.
    pub(super) fn page<T>(&self, most: usize, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let count = |key| self.number(key).and_then(|number| usize::try_from(number).ok());
        let limit = count("limit").filter(|limit| (1..=most).contains(limit)).unwrap_or(most);
        items.into_iter().skip(count("offset").unwrap_or(0)).take(limit).collect()
    }

    pub(super) fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|error| {
            let code = if error.is_data() || self.body.is_empty() { 422 } else { 400 };
            ApiError::new(code, format!("The body of the request is not valid: {error}"))
        })
    }
}

fn split_prefix(path: &str) -> (Option<&str>, &str) {
    match path.strip_prefix("/contexts/").and_then(|rest| rest.split_once('/')) {
        Some((name, rest)) if !rest.is_empty() => (Some(name), rest),
        _ => (None, path),
    }
}

pub(super) fn which(segment: &str) -> Result<Which> {
    match segment.parse() {
        Ok(number @ 1..) => Ok(Which::Number(number)),
        Ok(-1) => Ok(Which::Latest),
        _ if segment.eq_ignore_ascii_case("latest") => Ok(Which::Latest),
        _ => Err(ApiError::new(
            42202,
            format!(
                "The specified version '{segment}' is not a valid version id. Allowed values are between [1, 2^31-1] and the string \"latest\""
            ),
        )),
    }
}
