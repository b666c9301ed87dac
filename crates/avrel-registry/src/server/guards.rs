//! Checks on a request's headers, and the headers that protect a page.

use std::net::IpAddr;

use http::HeaderMap;
use http::header::{ACCEPT, CONTENT_TYPE, HOST, HeaderName, ORIGIN};

use crate::errors::{ApiError, Result};

/// Best first.
pub(super) const MEDIA_TYPES: [&str; 3] =
    ["application/vnd.schemaregistry.v1+json", "application/vnd.schemaregistry+json", "application/json"];

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

fn without_parameters(media_type: &str) -> &str {
    media_type.split(';').next().unwrap_or_default().trim()
}

/// The media type to answer with.
pub(super) fn negotiate(headers: &HeaderMap) -> Result<&'static str> {
    let accepted = text(headers, ACCEPT).filter(|list| !list.is_empty()).unwrap_or("*/*");
    let is_accepted = |ours: &&str| {
        accepted
            .split(',')
            .map(without_parameters)
            .any(|it| it.eq_ignore_ascii_case(ours) || matches!(it, "*/*" | "application/*" | "*"))
    };
    MEDIA_TYPES.into_iter().find(is_accepted).ok_or_else(|| ApiError::new(406, "HTTP 406 Not Acceptable"))
}

pub(super) fn check_content_type(headers: &HeaderMap) -> Result<()> {
    let sent = text(headers, CONTENT_TYPE).map_or(MEDIA_TYPES[0], without_parameters);
    if MEDIA_TYPES
        .into_iter()
        .chain(["application/octet-stream"])
        .any(|known| known.eq_ignore_ascii_case(sent))
    {
        return Ok(());
    }
    Err(ApiError::new(415, "HTTP 415 Unsupported Media Type; send Content-Type: application/json"))
}

/// A browser names the page's origin on every request that can change something, and other clients do not.
pub(super) fn refuse_browser_write(headers: &HeaderMap) -> Result<()> {
    if headers.contains_key(ORIGIN) {
        Err(ApiError::new(40301, "A web page cannot change the registry."))
    } else {
        Ok(())
    }
}

/// A page whose name was pointed at this machine could otherwise read a registry that trusts its own machine.
pub(super) fn refuse_foreign_host(headers: &HeaderMap) -> Result<()> {
    let host = text(headers, HOST).unwrap_or("localhost");
    let name = host.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(host, |(name, _)| name);
    if name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || name.eq_ignore_ascii_case("localhost")
        || name.ends_with(".localhost")
    {
        return Ok(());
    }
    Err(ApiError::new(
        40301,
        "Without credentials, this registry answers only to localhost; to use another name, start it with --allow-anonymous.",
    ))
}

/// Keeps a page from running anything but its own script, and other sites from including the index, which is a script too.
pub(super) fn protect_page(headers: &mut HeaderMap) {
    for (name, value) in [
        ("content-security-policy", avrel_pages::CONTENT_SECURITY_POLICY),
        ("cross-origin-resource-policy", "same-origin"),
        ("referrer-policy", "no-referrer"),
        ("cache-control", "no-store"),
    ] {
        headers.insert(name, http::HeaderValue::from_static(value));
    }
}
