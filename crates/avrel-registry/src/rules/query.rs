//! Reading subjects, versions and ids.

use std::ops::Bound;

use avrel_client::registry::api::{Metadata, SchemaBody};
use avrel_client::registry::split_context;
use avrel_codec::logical::Uuid;
use avrel_schema::link::Rules;

use super::Session;
use super::register::VERSION_PROPERTY;
use crate::access::Right;
use crate::content::Content;
use crate::errors::{ApiError, Result, no_id, no_schema, no_subject, no_version};
use crate::state::{Holder, Version};

/// A version in a path.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Which {
    Latest,
    Number(i32),
}

/// Which versions a list shows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Deleted {
    Hidden,
    Shown,
    Only,
}

/// A version with its subject.
#[derive(Clone, Copy)]
pub(crate) struct Found<'a> {
    pub subject: &'a str,
    pub version: &'a Version,
}

impl Deleted {
    pub(crate) fn admits(self, version: &Version) -> bool {
        self == Deleted::Shown || version.is_deleted == (self == Deleted::Only)
    }
}

impl<'a> Session<'a> {
    /// The subjects that the actor may read under a prefix, which may start with a context or with `:*:` for all.
    pub(crate) fn subjects(self, prefix: &str) -> impl Iterator<Item = (&'a str, &'a [Version])> {
        let everywhere = prefix.strip_prefix(":*:");
        let (context, start) = split_context(everywhere.unwrap_or(prefix));
        let from = if everywhere.is_some() { String::new() } else { [context, start].concat() };
        let subjects =
            self.state.subjects.range::<str, _>((Bound::Included(from.as_str()), Bound::Unbounded));
        let listed =
            subjects.take_while(move |(name, _)| name.starts_with(&from)).filter(move |(name, _)| {
                let (own_context, own) = split_context(name);
                (everywhere.is_some() || own_context == context)
                    && own.starts_with(start)
                    && self.actor.reads(name)
            });
        listed.map(|(name, versions)| (&**name, versions.as_slice()))
    }

    /// The versions of a subject, which must have one that is shown.
    pub(crate) fn versions(
        self,
        subject: &str,
        deleted: Deleted,
    ) -> Result<impl DoubleEndedIterator<Item = Found<'a>> + Clone + use<'a>> {
        self.actor.needs(Right::Read, subject)?;
        let exists = |versions: &[Version]| {
            deleted != Deleted::Hidden || versions.iter().rev().any(|it| !it.is_deleted)
        };
        let (name, versions) = self
            .state
            .subjects
            .get_key_value(subject)
            .filter(|(_, it)| exists(it))
            .ok_or_else(|| no_subject(subject))?;
        Ok(versions
            .iter()
            .filter(move |version| deleted.admits(version))
            .map(|version| Found { subject: name, version }))
    }

    pub(crate) fn version(self, subject: &str, which: Which, deleted: Deleted) -> Result<Found<'a>> {
        let mut versions = self.versions(subject, deleted)?;
        match which {
            Which::Latest => versions.rfind(|found| !found.version.is_deleted).ok_or_else(|| no_version(-1)),
            Which::Number(number) => {
                versions.rfind(|found| found.version.number == number).ok_or_else(|| no_version(number))
            }
        }
    }

    /// A subject with no context that gives no answer is tried in the other contexts.
    pub(crate) fn in_any_context<T>(self, subject: &str, find: impl Fn(&str) -> Result<T>) -> Result<T> {
        find(subject).or_else(|error| {
            let may_be_elsewhere = error.status() == 404 && !subject.starts_with(":.");
            let mut contexts =
                self.state.contexts.keys().filter(|context| may_be_elsewhere && !context.is_empty());
            contexts.find_map(|context| find(&[context, subject].concat()).ok()).ok_or(error)
        })
    }

    /// The newest version that is this schema.
    pub(crate) fn look_up(
        self,
        subject: &str,
        body: &SchemaBody,
        normalize: Option<bool>,
        deleted: Deleted,
    ) -> Result<Found<'a>> {
        let versions = self.versions(subject, deleted)?.rev();
        let is_plain = body.is_avro() && body.references.is_empty();
        // Java's clients send the text as it is stored, which needs no parsing.
        let mut verbatim =
            versions.clone().filter(|found| is_plain && found.version.content.schema == body.schema);
        if let Some(found) = verbatim
            .find(|it| it.version.content.references.is_empty() && same_extras(&it.version.content, body))
        {
            return Ok(found);
        }
        let (meaning, references) = match self.cache.meaning(&body.schema).filter(|_| is_plain) {
            Some(meaning) => (meaning, Vec::new()),
            None => {
                let normalize = normalize.or(self.config(subject).normalize).unwrap_or(false);
                let parsed = self.parse(subject, body, Rules::Lenient, normalize, false)?;
                let meaning = super::parse::meaning(&parsed.schema);
                if is_plain {
                    self.cache.remember(&body.schema, meaning);
                }
                (meaning, parsed.references)
            }
        };
        let matches = versions.filter(|found| {
            same_extras(&found.version.content, body)
                && self.stored_meaning(subject, &found.version.content) == Some(meaning)
        });
        // A request with no references may spell the same types inline.
        let exact = matches.clone().find(|found| same_set(&found.version.content.references, &references));
        exact.or_else(|| matches.clone().next().filter(|_| references.is_empty())).ok_or_else(no_schema)
    }

    /// The newest version whose properties hold all the pairs.
    pub(crate) fn by_metadata(
        self,
        subject: &str,
        pairs: &[(&str, &str)],
        deleted: Deleted,
    ) -> Result<Found<'a>> {
        let has_all = |found: &Found| {
            pairs.iter().all(|&(key, value)| found.version.content.property(key) == Some(value))
        };
        self.versions(subject, deleted)?.rfind(has_all).ok_or_else(no_schema)
    }

    /// The context of an id, and the versions that hold it and that the actor may read. `hint` picks the context, and is not a filter.
    pub(crate) fn by_id(
        self,
        id: i32,
        hint: &'a str,
    ) -> Result<(&'a str, impl Iterator<Item = Found<'a>> + Clone)> {
        let (named, name) = split_context(hint);
        let holds = |context: &&str| {
            self.state.versions(&[context, name].concat()).iter().any(|version| version.id == id)
        };
        let context = match (named, name) {
            (_, "") => named,
            ("", _) => self.state.contexts.keys().map(String::as_str).find(holds).unwrap_or(""),
            _ => Some(named).filter(holds).ok_or_else(|| no_id(id))?,
        };
        Ok((context, self.readable(self.state.holders_of(context, id), id)?))
    }

    pub(crate) fn by_guid(self, guid: Uuid) -> Result<impl Iterator<Item = Found<'a>> + Clone> {
        self.readable(self.state.contents.get(&guid).into_iter().flat_map(|held| &held.holders), guid)
    }

    /// The newest version of one subject that holds an id.
    pub(crate) fn holder(self, subject: &str, id: i32) -> Option<Found<'a>> {
        self.versions(subject, Deleted::Shown).ok()?.rfind(|found| found.version.id == id)
    }

    /// The ids that refer to a version.
    pub(crate) fn referenced_by(self, found: Found, deleted: Deleted) -> Vec<i32> {
        let referrers =
            self.state.referrers(found.subject, |number| number == found.version.number).into_iter();
        let shown =
            referrers.filter(|(subject, version)| deleted.admits(version) && self.actor.reads(subject));
        shown.map(|(_, version)| version.id).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    fn readable(
        self,
        holders: impl Iterator<Item = &'a Holder> + Clone,
        id: impl std::fmt::Display,
    ) -> Result<impl Iterator<Item = Found<'a>> + Clone> {
        let readable = holders.clone().filter(move |holder| self.actor.reads(&holder.subject));
        if readable.clone().next().is_none() {
            let message = format!("User '{}' may read no subject that holds schema {id}.", self.actor.name);
            return Err(if holders.clone().next().is_some() {
                ApiError::new(40301, message)
            } else {
                no_id(id)
            });
        }
        Ok(readable.filter_map(move |holder| {
            Some(Found {
                subject: &holder.subject,
                version: self.state.version(&holder.subject, holder.version)?,
            })
        }))
    }
}

fn same_set<T: PartialEq>(left: &[T], right: &[T]) -> bool {
    left.iter().all(|it| right.contains(it)) && right.iter().all(|it| left.contains(it))
}

/// Whether the metadata and rules agree. A request need not repeat the version that the registry wrote into them.
fn same_extras(stored: &Content, body: &SchemaBody) -> bool {
    let (empty, asked) = (Metadata::default(), body.metadata.as_ref());
    let (kept, asked) = (stored.metadata.as_deref().unwrap_or(&empty), asked.unwrap_or(&empty));
    let is_compared = |(key, _): &(&String, &String)| {
        *key != VERSION_PROPERTY || asked.properties.contains_key(VERSION_PROPERTY)
    };
    stored.rule_set.as_deref() == body.rule_set.as_ref()
        && (&kept.tags, &kept.sensitive) == (&asked.tags, &asked.sensitive)
        && kept.properties.iter().filter(is_compared).eq(&asked.properties)
}
