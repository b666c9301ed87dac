//! The read-only pages under `/ui`. They ask the same rules as the API, so the same rights apply.

use std::borrow::Cow;

use avrel_client::registry::api::{Mode, SchemaBody};
use avrel_pages::registry as pages;
use avrel_schema::Schema;
use avrel_schema::link::Rules;
use http::Method;

use crate::Registry;
use crate::access::{Actor, Right};
use crate::api::Request;
use crate::change::{Change, Entry};
use crate::errors::{ApiError, Result, no_id};
use crate::rules::{Deleted, Flags, Found, Session, Which};

pub(crate) const HTML: &str = "text/html; charset=utf-8";
const PER_PAGE: usize = 100;

fn not_found(what: &str) -> ApiError {
    ApiError::new(404, format!("There is no such {what}."))
}

/// The media type and the text of the page with this name.
pub(crate) fn answer(
    registry: &Registry,
    actor: &Actor,
    name: &str,
    request: &Request,
) -> Result<(&'static str, String)> {
    let page = match (&request.method, name) {
        (&Method::POST, "check") => {
            let field = |key: &str| {
                form_urlencoded::parse(&request.body).find(|it| it.0 == key).unwrap_or_default().1
            };
            let (subject, text) = (request.qualify(field("name").trim()), field("schema"));
            let verdict =
                registry.read(actor, |session| check(session, &session.unaliased(subject.clone()), &text))?;
            pages::check(&subject, &text, Some(&verdict))
        }
        (&Method::GET, "history") => history(registry, actor, request)?,
        (&Method::GET, pages::SEARCH_INDEX) => {
            return Ok(("text/javascript; charset=utf-8", search_index(registry, actor)));
        }
        (&Method::GET, name) => match avrel_pages::ASSETS.iter().find(|asset| asset.name == name) {
            Some(asset) => return Ok((asset.media_type, asset.text.into())),
            None => registry.read(actor, |session| page(session, name, request))?,
        },
        _ => return Err(ApiError::new(405, "These pages change nothing.")),
    };
    Ok((HTML, page))
}

fn page(session: Session, name: &str, request: &Request) -> Result<String> {
    let subject = request.qualify(&request.text("name").unwrap_or_default());
    let version = |key| {
        let which =
            request.number(key).map_or(Which::Latest, |number| Which::Number(number.try_into().unwrap_or(0)));
        let newest = || {
            session.versions(&subject, Deleted::Shown).ok()?.next_back().filter(|_| which == Which::Latest)
        };
        let found =
            session.version(&subject, which, Deleted::Shown).or_else(|error| newest().ok_or(error))?;
        Ok::<_, ApiError>((found, session.stored_schema(&subject, &found.version.content, true)?))
    };
    let versions =
        || Ok::<Vec<_>, ApiError>(session.versions(&subject, Deleted::Shown)?.map(shown).collect());
    Ok(match name {
        "" => subjects(session, request),
        "subject" => {
            let (found, schema) = version("version")?;
            let ty = request
                .text("type")
                .map_or(Some(schema.id()), |name| schema.graph().find(&name))
                .ok_or_else(|| not_found("type"))?;
            let references = found
                .version
                .content
                .references
                .iter()
                .map(|it| (it.subject_from(&subject), it.version))
                .collect();
            pages::subject(
                &pages::Subject {
                    versions: versions()?,
                    shown: shown(found),
                    level: session.level(&subject),
                    schema,
                    references,
                },
                ty,
            )
        }
        "diff" => {
            let ((from, old), (to, new)) = (version("from")?, version("to")?);
            pages::diff(&versions()?, (from.version.number, &old), (to.version.number, &new))
        }
        "id" => by_id(session, request.text("id").unwrap_or_default().trim())?,
        "check" => pages::check(
            &subject,
            &version("version").map(|(_, latest)| latest.to_json_pretty()).unwrap_or_default(),
            None,
        ),
        _ => return Err(not_found("page")),
    })
}

fn shown(Found { subject, version }: Found) -> pages::Version {
    pages::Version {
        subject: subject.into(),
        number: version.number,
        id: version.id,
        time: version.ts,
        is_deleted: version.is_deleted,
    }
}

fn latest_versions(session: Session<'_>) -> impl Iterator<Item = Found<'_>> {
    session.subjects(":*:").filter_map(|(subject, versions)| {
        Some(Found { subject, version: versions.iter().rfind(|it| !it.is_deleted)? })
    })
}

fn subjects(session: Session, request: &Request) -> String {
    let filter = request.text("filter").unwrap_or_default();
    let wanted = filter.trim().to_lowercase();
    let all: Vec<Found> = latest_versions(session)
        .filter(|it| wanted.is_empty() || it.subject.to_lowercase().contains(&wanted))
        .collect();
    let skipped = request.number("skip").and_then(|it| usize::try_from(it).ok()).unwrap_or(0).min(all.len());
    let listed = all[skipped..]
        .iter()
        .take(PER_PAGE)
        .map(|&found| pages::Listed { latest: shown(found), level: session.level(found.subject) });
    pages::subjects(&listed.collect::<Vec<_>>(), &filter, skipped, all.len(), PER_PAGE)
}

/// Each context may have the id.
fn by_id(session: Session, id: &str) -> Result<String> {
    let found: Vec<pages::Version> = match id.parse() {
        Ok(number) => session
            .state
            .contexts
            .keys()
            .flat_map(|it| session.by_id(number, it))
            .flat_map(|it| it.1)
            .map(shown)
            .collect(),
        Err(_) => session.by_guid(id.parse().map_err(|_| no_id(id))?)?.map(shown).collect(),
    };
    if found.is_empty() { Err(no_id(id)) } else { Ok(pages::holders(id, &found)) }
}

fn check(session: Session, subject: &str, text: &str) -> Result<pages::Verdict> {
    session.actor.needs(Right::Read, subject)?;
    let latest = session.state.live(subject).next_back();
    // A schema that does not stand alone is taken to have the references of the latest version.
    let references =
        latest.filter(|_| Schema::parse_lenient(text).is_err()).map(|it| it.content.references.clone());
    let (body, mut answer) =
        (SchemaBody::avro(text, references.unwrap_or_default()), pages::Verdict::default());
    answer.refusals.extend(crate::rules::check_subject(subject).err().map(|error| error.message));
    if matches!(session.mode(subject), Mode::ReadOnly | Mode::ReadOnlyOverride) {
        answer.refusals.push("The subject is read-only.".into());
    }
    match session.test(subject, &body, None, Flags::default()) {
        Err(error) if error.status() == 422 => answer.refusals.push(error.message),
        Err(error) => return Err(error),
        Ok(verdict) => {
            let (failed, problems) = verdict.failure.unzip();
            answer.problems = problems.unwrap_or_default();
            answer.refusals.extend(verdict.reserved);
            answer.refusals.extend(
                failed
                    .as_ref()
                    .filter(|_| answer.problems.is_empty())
                    .map(|it| format!("It is not compatible with v{}.", it.number)),
            );
            answer.compared = failed.as_ref().or(latest).and_then(|old| {
                let new = session.parse(subject, &body, Rules::Lenient, false, false).ok()?.schema;
                Some((old.number, session.stored_schema(subject, &old.content, true).ok()?, new))
            });
        }
    }
    Ok(answer)
}

fn history(registry: &Registry, actor: &Actor, request: &Request) -> Result<String> {
    let subject = request.text("name").map(|name| request.qualify(&name));
    let entries = registry.history(actor, subject.as_deref(), request.number("before"), PER_PAGE)?;
    let older = entries.last().filter(|_| entries.len() == PER_PAGE).map(|it| it.sequence);
    let describe = |entry: Entry| {
        let has_page = !registry.state().versions(entry.change.scope()).is_empty();
        pages::Entry {
            time: entry.ts,
            scope: entry.change.scope().into(),
            has_page,
            action: action(&entry.change).into(),
            actor: entry.actor,
        }
    };
    Ok(pages::history(&entries.into_iter().map(describe).collect::<Vec<_>>(), subject.as_deref(), older))
}

fn action(change: &Change) -> Cow<'static, str> {
    let listed =
        |versions: &[i32]| versions.iter().map(|number| format!("v{number}")).collect::<Vec<_>>().join(", ");
    match change {
        Change::Register { version, id, .. } => format!("Registered v{version} with id {id}").into(),
        Change::SoftDelete { versions, .. } => format!("Deleted {}", listed(versions)).into(),
        Change::PermanentDelete { versions, .. } => format!("Deleted {} for good", listed(versions)).into(),
        Change::Config { config: Some(config), .. } => {
            format!("Settings became {}", serde_json::json!(config)).into()
        }
        Change::Mode { mode: Some(mode), .. } => format!("Mode became {}", serde_json::json!(mode)).into(),
        Change::Config { .. } => "Settings removed".into(),
        Change::Mode { .. } => "Mode removed".into(),
    }
}

/// Each schema is parsed under a lock of its own, so that a write does not wait for them all.
fn search_index(registry: &Registry, actor: &Actor) -> String {
    let latest: Vec<_> = registry.read(actor, |session| {
        latest_versions(session).map(|it| (it.subject.to_owned(), it.version.content.clone())).collect()
    });
    pages::search_index(latest.into_iter().map(|(subject, content)| {
        let schema = registry.read(actor, |session| session.stored_schema(&subject, &content, true).ok());
        (subject, schema)
    }))
}
