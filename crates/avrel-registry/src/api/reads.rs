//! The requests that change nothing. `None` means that there is no such route.

use std::collections::BTreeMap;

use avrel_client::registry::api::{ModeBody, SchemaBody};
use avrel_client::registry::split_context;
use serde_json::json;

use super::Request;
use super::bodies::{VersionBody, stored_config, to_json};
use super::request::which;
use crate::Registry;
use crate::access::Actor;
use crate::errors::{Result, no_id};
use crate::rules::{Deleted, Found, Session};

const ANY: usize = usize::MAX;
const MOST_SCHEMAS: usize = 1_000;

pub(super) fn get(session: Session, request: &Request, path: &[&str]) -> Result<Option<Vec<u8>>> {
    let with_defaults = || request.is_on("defaultToGlobal");
    let scope = |rest: &[&str]| request.subject(rest.first().unwrap_or(&""));
    Ok(Some(match path {
        [] => b"{}".to_vec(),
        ["subjects"] => subjects(session, request)?,
        ["subjects", subject, rest @ ..] => {
            return of_subject(session, request, &session.unaliased(request.subject(subject)?), rest);
        }
        ["schemas"] => schemas(session, request)?,
        ["schemas", "types"] => to_json(&["AVRO"])?,
        ["schemas", "ids", id, rest @ ..] => {
            return of_id(session, request, id.parse().map_err(|_| no_id(id))?, rest);
        }
        ["schemas", "guids", guid, rest @ ..] => return of_guid(session, request, guid, rest),
        ["config", rest @ ..] if rest.len() <= 1 => {
            stored_config(&session.get_config(&scope(rest)?, with_defaults())?)?
        }
        ["mode", rest @ ..] if rest.len() <= 1 => {
            to_json(&ModeBody { mode: session.get_mode(&scope(rest)?, with_defaults())? })?
        }
        // Ours, not Confluent's: a backup could not find the settings of a scope with no versions otherwise.
        ["scopes"] => {
            let scopes = session.state.configs.keys().chain(session.state.modes.keys());
            to_json(
                &scopes.filter(|scope| session.actor.reads(scope)).collect::<std::collections::BTreeSet<_>>(),
            )?
        }
        ["contexts"] => contexts(session, request)?,
        // Serializers ask which subject a topic is bound to, and use the topic's name when none is.
        ["associations", "resources", _, _] => b"[]".to_vec(),
        ["v1", "metadata", "version"] => {
            to_json(&json!({"version": env!("CARGO_PKG_VERSION"), "commitId": "avrel"}))?
        }
        _ => return Ok(None),
    }))
}

pub(super) fn post(session: Session, request: &Request, path: &[&str]) -> Result<Option<Vec<u8>>> {
    Ok(Some(match path {
        [] => b"{}".to_vec(),
        ["subjects", subject] => {
            let (subject, body): (_, SchemaBody) =
                (session.unaliased(request.subject(subject)?), request.json()?);
            let found = session.in_any_context(&subject, |it| {
                session.look_up(it, &body, request.flags().normalize, request.deleted())
            })?;
            VersionBody::new(session, request, found)?.to_json()?
        }
        ["compatibility", "subjects", subject, "versions", rest @ ..] if rest.len() <= 1 => {
            let (subject, version) =
                (session.unaliased(request.subject(subject)?), rest.first().copied().map(which).transpose()?);
            to_json(&match (
                session.test(&subject, &request.json()?, version, request.flags()),
                request.is_on("verbose"),
            ) {
                (Ok(verdict), true) => {
                    json!({"is_compatible": verdict.is_compatible(), "messages": verdict.messages()})
                }
                (Ok(verdict), false) => json!({"is_compatible": verdict.is_compatible()}),
                (Err(error), true) if error.error_code == 42201 => {
                    json!({"is_compatible": false, "messages": [error.message]})
                }
                (Err(error), _) => return Err(error),
            })?
        }
        _ => return Ok(None),
    }))
}

/// Ours, not Confluent's: who changed what and when, newest first.
pub(super) fn history(registry: &Registry, actor: &Actor, request: &Request) -> Result<Vec<u8>> {
    let subject = request.text("subject").map(|subject| request.qualify(&subject));
    let limit = request.number("limit").map_or(100, |limit| limit.clamp(1, 10_000) as usize);
    to_json(&registry.history(actor, subject.as_deref(), request.number("before"), limit)?)
}

fn subjects(session: Session, request: &Request) -> Result<Vec<u8>> {
    let (prefix, listed) = (request.subject_prefix(":*:"), request.listed());
    let subjects = session.subjects(&prefix).filter(|(_, versions)| match listed {
        Deleted::Only => versions.iter().all(|version| version.is_deleted),
        _ => versions.iter().any(|version| listed.admits(version)),
    });
    to_json(&request.page(ANY, subjects.map(|(name, _)| name)))
}

fn schemas(session: Session, request: &Request) -> Result<Vec<u8>> {
    let (prefix, deleted, is_latest_only) =
        (request.subject_prefix(""), request.deleted(), request.is_on("latestOnly"));
    let found = session.subjects(&prefix).flat_map(|(subject, versions)| {
        let first =
            if is_latest_only { versions.iter().rposition(|it| deleted.admits(it)).unwrap_or(0) } else { 0 };
        versions[first..]
            .iter()
            .filter(move |it| deleted.admits(it))
            .map(move |version| Found { subject, version })
    });
    to_json(
        &request
            .page(MOST_SCHEMAS, found)
            .into_iter()
            .map(|it| VersionBody::new(session, request, it))
            .collect::<Result<Vec<_>>>()?,
    )
}

fn contexts(session: Session, request: &Request) -> Result<Vec<u8>> {
    let start = request.text("contextPrefix").unwrap_or_default();
    let named = session
        .state
        .contexts
        .keys()
        .filter(|context| !context.is_empty() && session.subjects(context).next().is_some());
    let names = std::iter::once(".").chain(named.map(|context| context.trim_matches(':')));
    to_json(&request.page(ANY, names.filter(|name| name.starts_with(&*start))))
}

fn of_subject(session: Session, request: &Request, subject: &str, path: &[&str]) -> Result<Option<Vec<u8>>> {
    let deleted = request.deleted();
    let version = |segment, deleted| {
        let which = which(segment)?;
        session.in_any_context(subject, |subject| session.version(subject, which, deleted))
    };
    Ok(Some(match path {
        ["versions"] => {
            let is_signed = request.is_on("deletedAsNegative");
            let listed = if is_signed && request.listed() == Deleted::Hidden {
                Deleted::Shown
            } else {
                request.listed()
            };
            let number = |Found { version, .. }| {
                if is_signed && version.is_deleted { -version.number } else { version.number }
            };
            to_json(&request.page(ANY, session.versions(subject, listed)?.map(number)))?
        }
        ["versions", segment] => VersionBody::new(session, request, version(segment, deleted)?)?.to_json()?,
        ["versions", segment, "schema"] => {
            VersionBody::new(session, request, version(segment, deleted)?)?.schema.as_bytes().to_vec()
        }
        ["versions", segment, "referencedby"] => {
            to_json(&request.page(ANY, session.referenced_by(version(segment, Deleted::Shown)?, deleted)))?
        }
        ["metadata"] => {
            let (keys, values): (Vec<_>, Vec<_>) =
                (request.all("key").collect(), request.all("value").collect());
            let pairs: Vec<(&str, &str)> =
                keys.iter().zip(&values).map(|(key, value)| (&**key, &**value)).collect();
            VersionBody::new(session, request, session.by_metadata(subject, &pairs, deleted)?)?.to_json()?
        }
        _ => return Ok(None),
    }))
}

fn of_id(session: Session, request: &Request, id: i32, path: &[&str]) -> Result<Option<Vec<u8>>> {
    let hint = session.unaliased(request.qualify(&request.text("subject").unwrap_or_default()));
    let (context, holders) = session.by_id(id, &hint)?;
    let newest_by_subject = || {
        let mut listed: Vec<Found> =
            holders.clone().filter(|found| request.deleted().admits(found.version)).collect();
        listed.sort_by_key(|found| found.version.number);
        listed.into_iter().map(|found| (found.subject, found.version.number)).collect::<BTreeMap<_, _>>()
    };
    let name = split_context(&hint).1;
    let named = (!name.is_empty()).then(|| session.holder(&[context, name].concat(), id)).flatten();
    let mut body =
        VersionBody::new(session, request, named.or(holders.clone().next()).ok_or_else(|| no_id(id))?)?;
    Ok(Some(match path {
        [] => {
            (body.subject, body.version, body.id) =
                (body.subject.filter(|_| named.is_some()), body.version.filter(|_| named.is_some()), None);
            body.max_id = session
                .state
                .contexts
                .get(context)
                .filter(|_| request.is_on("fetchMaxId"))
                .map(|context| context.highest_id);
            body.to_json()?
        }
        ["schema"] => body.schema.as_bytes().to_vec(),
        ["subjects"] => to_json(&request.page(ANY, newest_by_subject().into_keys()))?,
        ["versions"] => {
            let pairs = newest_by_subject()
                .into_iter()
                .map(|(subject, version)| json!({"subject": subject, "version": version}));
            to_json(&request.page(ANY, pairs))?
        }
        _ => return Ok(None),
    }))
}

fn of_guid(session: Session, request: &Request, guid: &str, path: &[&str]) -> Result<Option<Vec<u8>>> {
    let mut holders = session.by_guid(guid.parse().map_err(|_| no_id(guid))?)?;
    Ok(Some(match path {
        [] => {
            let found = holders.next().ok_or_else(|| no_id(guid))?;
            let mut body = VersionBody::new(session, request, found)?;
            (body.subject, body.version, body.id) = (None, None, None);
            // A guid names no context, so a client could not tell where an unqualified reference is.
            body.qualify_references(found.subject);
            body.to_json()?
        }
        ["ids"] => {
            let ids: BTreeMap<&str, i32> = holders
                .map(|found| (split_context(found.subject).0.trim_matches(':'), found.version.id))
                .collect();
            to_json(&ids.into_iter().map(|(context, id)| json!({"context": if context.is_empty() { "." } else { context }, "id": id})).collect::<Vec<_>>())?
        }
        _ => return Ok(None),
    }))
}
