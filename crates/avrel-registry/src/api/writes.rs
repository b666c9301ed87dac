//! The requests that may change something. `None` means that there is no such route.

use avrel_client::registry::api::{Mode, ModeBody, SchemaBody};
use http::Method;
use serde_json::Value;

use super::Request;
use super::bodies::{VersionBody, stored_config, to_json};
use super::request::which;
use crate::Registry;
use crate::access::Actor;
use crate::errors::{ApiError, Result};
use crate::rules::{Found, Session};
use crate::state::Version;

pub(super) fn write(
    registry: &Registry,
    actor: &Actor,
    request: &Request,
    method: &Method,
    path: &[&str],
) -> Result<Option<Vec<u8>>> {
    let named = || request.subject(path.get(1).unwrap_or(&""));
    let subject = |session: Session| Ok(session.unaliased(named()?));
    let is_permanent = request.is_on("permanent");
    Ok(Some(match (method, path) {
        (&Method::POST, ["subjects", _, "versions"]) => register(registry, actor, request, subject)?,
        (&Method::DELETE, ["subjects", _]) => to_json(&registry.write(actor, |session, changes| {
            session.delete_subject(&subject(session)?, is_permanent, changes)
        })?)?,
        (&Method::DELETE, ["subjects", _, "versions", version]) => {
            let which = which(version)?;
            to_json(&registry.write(actor, |session, changes| {
                session.delete_version(&subject(session)?, which, is_permanent, changes)
            })?)?
        }
        (&Method::PUT, ["config"] | ["config", _]) => {
            let patch = request.json()?;
            to_json(
                &registry.write(actor, |session, changes| session.patch_config(&named()?, patch, changes))?,
            )?
        }
        (&Method::DELETE, ["config"] | ["config", _]) => stored_config(
            &registry.write(actor, |session, changes| session.delete_config(&named()?, changes))?,
        )?,
        (&Method::PUT, ["mode"] | ["mode", _]) => {
            let mode = mode(request)?;
            registry.write(actor, |session, changes| {
                session.set_mode(&named()?, mode, request.is_on("force"), changes)
            })?;
            to_json(&ModeBody { mode })?
        }
        (&Method::DELETE, ["mode"] | ["mode", _]) => to_json(&ModeBody {
            mode: registry.write(actor, |session, changes| {
                session.delete_mode(&named()?, request.is_on("recursive"), changes)
            })?,
        })?,
        _ => return Ok(None),
    }))
}

fn register(
    registry: &Registry,
    actor: &Actor,
    request: &Request,
    subject: impl Fn(Session) -> Result<String>,
) -> Result<Vec<u8>> {
    let (body, flags): (SchemaBody, _) = (request.json()?, request.flags());
    let answer = |session: Session, subject: &str, version: &Version| {
        let mut body = VersionBody::new(session, request, Found { subject, version })?;
        body.subject = None;
        body.to_json()
    };
    // Every producer registers as it starts, and nearly always finds its schema there.
    let known = registry.read(actor, |session| {
        let subject = subject(session)?;
        session
            .registered(&subject, &body, flags)?
            .map(|version| answer(session, &subject, &version))
            .transpose()
    });
    known.transpose().unwrap_or_else(|| {
        registry.write(actor, |session, changes| {
            let subject = subject(session)?;
            answer(session, &subject, &session.register(&subject, &body, flags, changes)?)
        })
    })
}

fn mode(request: &Request) -> Result<Mode> {
    let name = request.json::<Value>()?.get("mode").and_then(Value::as_str).map(str::to_ascii_uppercase);
    let invalid = |_| {
        ApiError::new(
            42204,
            "Invalid mode. Valid values are READWRITE, READONLY, READONLY_OVERRIDE and IMPORT.",
        )
    };
    serde_json::from_value(name.into()).map_err(invalid)
}
