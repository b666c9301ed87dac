//! The requests of the registry's API.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use avrel_codec::framing::SchemaId;
use avrel_schema::Schema;
use avrel_schema::limits::MAX_REFERENCES;
use avrel_schema::link::Rules;
use foldhash::{HashMap, HashSet};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use ureq::http::Method;

use super::api::{Config, Mode, ModeBody, SchemaBody};
use super::error::absent_on;
use super::transport::Transport;
use super::{Error, Options, Result, split_context};
use crate::http::CONNECTIONS;
use crate::threads::on_threads;

/// The most that Confluent's registry lists at once, by default.
const PAGE: usize = 1_000;

/// Talks to one registry. Cloning is cheap, and clones share their connections and cache.
///
/// Schemas are cached by id for good, since an id never changes its meaning. Nothing else is.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    transport: Transport,
    /// By context and id.
    schemas: RwLock<HashMap<(String, SchemaId), Schema>>,
}

fn encoded(subject: &str) -> impl fmt::Display {
    const RESERVED: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    // A segment of only dots would be taken for a step up the path.
    utf8_percent_encode(
        subject,
        if subject.bytes().all(|byte| byte == b'.') { NON_ALPHANUMERIC } else { RESERVED },
    )
}

/// The path of the settings of a subject or context, or with the empty name, of the registry.
fn scoped(kind: &str, scope: &str) -> String {
    if scope.is_empty() { format!("/{kind}") } else { format!("/{kind}/{}", encoded(scope)) }
}

impl Client {
    /// Takes one URL, or several for one registry with commas between them. Nothing is sent yet.
    pub fn new(urls: &str) -> Result<Client> {
        Self::with_options(urls, &Options::default())
    }

    /// Like [`new`](Self::new), with credentials, certificates or other time-outs.
    pub fn with_options(urls: &str, options: &Options) -> Result<Client> {
        Ok(Client(Arc::new(Shared { transport: Transport::new(urls, options)?, schemas: RwLock::default() })))
    }

    /// The URL in use, without credentials.
    pub fn url(&self) -> &str {
        self.0.transport.url()
    }

    /// Asks about each item on several connections at once, and gives the answers in order. Stops at a failure.
    #[doc(hidden)]
    pub fn for_each<I: Sync, T: Send>(
        &self,
        items: &[I],
        ask: impl Fn(&I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let next = AtomicUsize::new(0);
        let work = || {
            let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let stop = |_: &Error| next.store(items.len(), Ordering::Relaxed);
            Vec::from_iter(turns.map_while(|at| Some((at, ask(items.get(at)?).inspect_err(stop)))))
        };
        // An answer may be parsed, which takes stack for each level of a schema.
        let mut answers =
            Vec::from_iter(on_threads(items.len().min(CONNECTIONS), 16 << 20, work).into_iter().flatten());
        answers.sort_by_key(|(at, _)| *at);
        answers.into_iter().map(|(_, answer)| answer).collect()
    }

    /// The self-contained schema with this id. `subject` says which context the id is of, and may be empty.
    pub fn schema(&self, id: SchemaId, subject: &str) -> Result<Schema> {
        let key = (split_context(subject).0.to_owned(), id);
        if let Some(schema) = self.0.schemas.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return Ok(schema.clone());
        }
        let body = match id {
            SchemaId::Id(id) if subject.is_empty() => self.get(&format!("/schemas/ids/{id}"))?,
            SchemaId::Id(id) => self.get(&format!("/schemas/ids/{id}?subject={}", encoded(subject)))?,
            SchemaId::Guid(_) => self.get(&format!("/schemas/guids/{id}"))?,
        };
        let schema = self.resolve(&body, subject)?;
        self.0.schemas.write().unwrap_or_else(PoisonError::into_inner).insert(key, schema.clone());
        Ok(schema)
    }

    /// Fetches the references of a stored schema, and parses it with them. They are in the context of `subject`.
    pub fn resolve(&self, body: &SchemaBody, subject: &str) -> Result<Schema> {
        if !body.is_avro() {
            return Err(Error::Invalid(format!(
                "the schema is {}, not Avro",
                body.schema_type.as_deref().unwrap_or_default()
            )));
        }
        let (mut texts, mut seen) = (Vec::new(), HashSet::default());
        let mut pending: Vec<_> =
            body.references.iter().rev().map(|it| (subject.to_owned(), it.clone())).collect();
        while let Some((referrer, reference)) = pending.pop() {
            if seen.len() > MAX_REFERENCES {
                return Err(Error::Invalid(format!("the schema has over {MAX_REFERENCES} references")));
            }
            if seen.insert(reference.name.clone()) {
                let subject = reference.subject_from(&referrer);
                let target = self.version(&subject, reference.version)?;
                pending.extend(target.references.into_iter().rev().map(|it| (subject.clone(), it)));
                texts.push(target.schema);
            }
        }
        let parsed = Schema::parse_referring(
            &body.schema,
            &texts.iter().map(String::as_str).collect::<Vec<_>>(),
            Rules::Lenient,
        );
        Ok(parsed
            .map_err(|report| {
                Error::Invalid(format!("the registry's schema is not valid: {}", report.to_line()))
            })?
            .0)
    }

    /// Registers a schema, or finds it registered. An older registry answers with only the id.
    pub fn register(&self, subject: &str, schema: &SchemaBody) -> Result<SchemaBody> {
        self.send(Method::POST, &format!("/subjects/{}/versions", encoded(subject)), Some(schema))
    }

    /// The live version of the subject that is this schema, if there is one.
    pub fn look_up(&self, subject: &str, schema: &SchemaBody) -> Result<Option<SchemaBody>> {
        absent_on(
            &[40401, 40403],
            self.send(Method::POST, &format!("/subjects/{}", encoded(subject)), Some(schema)),
        )
    }

    /// Why the schema could not be registered as a new version; empty if it could.
    pub fn check(&self, subject: &str, schema: &SchemaBody) -> Result<Vec<String>> {
        self.check_versions(subject, "", schema)
    }

    /// Like [`check`](Self::check), against the latest version alone.
    pub fn check_latest(&self, subject: &str, schema: &SchemaBody) -> Result<Vec<String>> {
        self.check_versions(subject, "/latest", schema)
    }

    fn check_versions(&self, subject: &str, which: &str, schema: &SchemaBody) -> Result<Vec<String>> {
        #[derive(serde::Deserialize)]
        struct Verdict {
            is_compatible: bool,
            messages: Option<Vec<String>>,
        }
        let path = format!("/compatibility/subjects/{}/versions{which}?verbose=true", encoded(subject));
        let verdict: Option<Verdict> =
            absent_on(&[40401, 40402], self.send(Method::POST, &path, Some(schema)))?;
        let reasons = |verdict: Verdict| {
            verdict.messages.filter(|it| !it.is_empty()).unwrap_or_else(|| vec!["incompatible".into()])
        };
        Ok(verdict.filter(|verdict| !verdict.is_compatible).map(reasons).unwrap_or_default())
    }

    /// The subjects of every context.
    pub fn subjects(&self, with_deleted: bool) -> Result<Vec<String>> {
        self.get(&format!("/subjects?deleted={with_deleted}"))
    }

    /// The numbers of a subject's versions; none if it is new.
    pub fn versions(&self, subject: &str, with_deleted: bool) -> Result<Vec<i32>> {
        let numbers = self.get(&format!("/subjects/{}/versions?deleted={with_deleted}", encoded(subject)));
        Ok(absent_on(&[40401, 40402], numbers)?.unwrap_or_default())
    }

    /// One version, even if it is soft-deleted.
    pub fn version(&self, subject: &str, version: i32) -> Result<SchemaBody> {
        self.get(&format!("/subjects/{}/versions/{version}?deleted=true", encoded(subject)))
    }

    /// The newest live version.
    pub fn latest(&self, subject: &str) -> Result<SchemaBody> {
        self.get(&format!("/subjects/{}/versions/latest", encoded(subject)))
    }

    /// Every version of a subject, oldest first, with `subject` and `deleted` set whatever the registry's release.
    pub fn history(&self, subject: &str) -> Result<Vec<SchemaBody>> {
        let all = self.versions(subject, true)?;
        let live: HashSet<i32> = if all.is_empty() {
            HashSet::default()
        } else {
            self.versions(subject, false)?.into_iter().collect()
        };
        let fetch = |&number: &i32| {
            Ok(SchemaBody {
                subject: Some(subject.into()),
                deleted: Some(!live.contains(&number)),
                ..self.version(subject, number)?
            })
        };
        all.iter().map(fetch).collect()
    }

    /// Like [`history`](Self::history), for the versions that a subject's `alias` setting hides.
    #[doc(hidden)]
    pub fn history_behind_alias(&self, subject: &str) -> Result<Vec<SchemaBody>> {
        let listed = |with_deleted: bool| {
            let (path, mut all) =
                (format!("/schemas?subjectPrefix={}&deleted={with_deleted}", encoded(subject)), Vec::new());
            loop {
                let page: Vec<SchemaBody> = self.get(&format!("{path}&limit={PAGE}&offset={}", all.len()))?;
                let is_last = page.len() != PAGE;
                all.extend(page);
                if is_last {
                    all.retain(|version| version.subject.as_deref() == Some(subject));
                    return Ok::<_, Error>(all);
                }
            }
        };
        let live: HashSet<_> = listed(false)?.into_iter().map(|it| it.version).collect();
        Ok(listed(true)?
            .into_iter()
            .map(|it| SchemaBody { deleted: Some(!live.contains(&it.version)), ..it })
            .collect())
    }

    /// Every subject and context with a config or mode of its own. Only avrel's registry can list them.
    #[doc(hidden)]
    pub fn scopes(&self) -> Result<Option<Vec<String>>> {
        absent_on(&[404], self.get("/scopes"))
    }

    /// Hides a version. Its id stays readable.
    pub fn soft_delete(&self, subject: &str, version: i32) -> Result<()> {
        let path = format!("/subjects/{}/versions/{version}", encoded(subject));
        absent_on(&[40406], self.send::<IgnoredAny>(Method::DELETE, &path, None::<&()>)).map(drop)
    }

    /// The settings stored for a subject, for a context such as `:.ctx:`, or with the empty name for the registry.
    pub fn config(&self, scope: &str) -> Result<Option<Config>> {
        absent_on(&[40401, 40408], self.get(&scoped("config", scope)))
    }

    /// The settings that apply to a subject.
    pub fn effective_config(&self, subject: &str) -> Result<Config> {
        let own = absent_on(
            &[40401, 40408],
            self.get(&format!("{}?defaultToGlobal=true", scoped("config", subject))),
        )?;
        own.map_or_else(|| self.get("/config"), Ok)
    }

    /// Changes the settings that are given, and keeps the others.
    pub fn set_config(&self, scope: &str, config: &Config) -> Result<()> {
        self.send::<IgnoredAny>(Method::PUT, &scoped("config", scope), Some(config)).map(drop)
    }

    /// The mode stored for a scope, as in [`config`](Self::config).
    pub fn mode(&self, scope: &str) -> Result<Option<Mode>> {
        Ok(absent_on(&[40401, 40409], self.get::<ModeBody>(&scoped("mode", scope)))?.map(|body| body.mode))
    }

    /// The mode that applies to a subject.
    pub fn effective_mode(&self, subject: &str) -> Result<Mode> {
        let own = absent_on(
            &[40401, 40409],
            self.get::<ModeBody>(&format!("{}?defaultToGlobal=true", scoped("mode", subject))),
        )?;
        own.map_or_else(|| self.get("/mode"), Ok).map(|body| body.mode)
    }

    /// Sets or removes the mode of a scope. It is forced, so entering IMPORT removes nothing on any registry.
    pub fn set_mode(&self, scope: &str, mode: Option<Mode>) -> Result<()> {
        let path = scoped("mode", scope);
        match mode {
            Some(mode) => self
                .send::<IgnoredAny>(Method::PUT, &format!("{path}?force=true"), Some(&ModeBody { mode }))
                .map(drop),
            None => {
                absent_on(&[40401], self.send::<IgnoredAny>(Method::DELETE, &path, None::<&()>)).map(drop)
            }
        }
    }

    /// The kinds of schema that it accepts, such as `AVRO`.
    pub fn schema_types(&self) -> Result<Vec<String>> {
        self.get("/schemas/types")
    }

    fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(Method::GET, path, None::<&()>)
    }

    fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&impl Serialize>,
    ) -> Result<T> {
        let body =
            body.map(serde_json::to_vec).transpose().map_err(|error| Error::Invalid(error.to_string()))?;
        let answer = self.0.transport.send(method, path, &body.unwrap_or_default())?;
        serde_json::from_slice(&answer).map_err(|error| {
            Error::Invalid(format!("{} did not answer as a registry does: {error}", self.url()))
        })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Client").field(&self.url()).finish()
    }
}
