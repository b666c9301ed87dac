//! Parses schemas together with their references.

use std::sync::{Arc, PoisonError, RwLock};

use avrel_client::registry::api::{Reference, SchemaBody};
use avrel_schema::Schema;
use avrel_schema::limits::MAX_REFERENCES;
use avrel_schema::link::Rules;
use foldhash::{HashMap, HashSet};
use md5::{Digest, Md5};

use super::Session;
use crate::access::Right;
use crate::content::Content;
use crate::errors::{Result, invalid_schema};

/// Clients look the same few texts up again and again.
const CACHE_BYTES: usize = 4 << 20;

/// A schema that was sent, in the forms that it is compared in.
pub(crate) struct Parsed {
    pub schema: Schema,
    pub text: String,
    pub references: Vec<Reference>,
}

/// For texts with no references, what they mean.
#[derive(Default)]
pub(crate) struct ParseCache(RwLock<(HashMap<String, [u8; 16]>, usize)>);

impl ParseCache {
    pub(super) fn meaning(&self, text: &str) -> Option<[u8; 16]> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).0.get(text).copied()
    }

    pub(super) fn remember(&self, text: &str, meaning: [u8; 16]) {
        let (meanings, bytes) = &mut *self.0.write().unwrap_or_else(PoisonError::into_inner);
        if *bytes > CACHE_BYTES {
            (*meanings, *bytes) = Default::default();
        }
        *bytes += text.len() + 64;
        meanings.insert(text.to_owned(), meaning);
    }
}

pub(super) fn meaning(schema: &Schema) -> [u8; 16] {
    Md5::digest(schema.to_normalized(&[])).into()
}

impl Session<'_> {
    /// `is_new` forbids references to soft-deleted versions.
    pub(crate) fn parse(
        &self,
        subject: &str,
        body: &SchemaBody,
        rules: Rules,
        normalize: bool,
        is_new: bool,
    ) -> Result<Parsed> {
        if !body.is_avro() {
            let name = body.schema_type.as_deref().unwrap_or_default();
            return Err(invalid_schema(format!("this registry holds only Avro schemas, not {name}")));
        }
        if body.schema.trim().is_empty() {
            return Err(invalid_schema("it is empty"));
        }
        let mut references =
            body.references.iter().map(|it| self.pin(subject, it, is_new)).collect::<Result<Vec<_>>>()?;
        if normalize {
            references.sort();
            references.dedup();
        }
        let others = self.referenced(subject, &references, true)?;
        let others: Vec<&str> = others.iter().map(|content| content.schema.as_str()).collect();
        let (schema, known) = Schema::parse_referring(&body.schema, &others, rules)
            .map_err(|report| invalid_schema(report.to_line()))?;
        let text = if normalize { schema.to_normalized(&known) } else { schema.to_string_referring(&known) };
        Ok(Parsed { schema, text, references })
    }

    /// A stored schema, self-contained. With `is_shown`, the actor must be able to read all that goes into it.
    pub(crate) fn stored_schema(&self, subject: &str, content: &Content, is_shown: bool) -> Result<Schema> {
        let others = self.referenced(subject, &content.references, is_shown)?;
        let others: Vec<&str> = others.iter().map(|content| content.schema.as_str()).collect();
        Ok(Schema::parse_referring(&content.schema, &others, Rules::Lenient)
            .map_err(|report| invalid_schema(report.to_line()))?
            .0)
    }

    pub(super) fn stored_meaning(&self, subject: &str, content: &Content) -> Option<[u8; 16]> {
        let compute = || self.stored_schema(subject, content, false).ok().map(|schema| meaning(&schema));
        // The same references mean other types in another context, so only the default context's answer is kept.
        if !content.references.is_empty() && subject.starts_with(":.") {
            return compute();
        }
        content
            .meaning
            .get()
            .copied()
            .or_else(|| compute().inspect(|&meaning| _ = content.meaning.set(meaning)))
    }

    /// Replaces "latest" with its number, and checks that the version is there.
    fn pin(&self, referrer: &str, reference: &Reference, is_new: bool) -> Result<Reference> {
        let subject = reference.subject_from(referrer);
        self.actor.needs(Right::Read, &subject)?;
        let target = match reference.version {
            -1 => self.state.live(&subject).next_back(),
            number => self.state.version(&subject, number).filter(|version| !(is_new && version.is_deleted)),
        };
        Ok(Reference {
            version: target.ok_or_else(|| missing(&subject, reference))?.number,
            ..reference.clone()
        })
    }

    /// Depth first, once for each name.
    pub(super) fn referenced(
        &self,
        subject: &str,
        references: &[Reference],
        needs_rights: bool,
    ) -> Result<Vec<Arc<Content>>> {
        let (mut found, mut seen) = (Vec::new(), HashSet::default());
        let mut pending: Vec<(String, &Reference)> =
            references.iter().rev().map(|it| (it.subject_from(subject), it)).collect();
        while let Some((subject, reference)) = pending.pop() {
            if seen.insert(&reference.name) {
                if seen.len() > MAX_REFERENCES {
                    return Err(invalid_schema(format!("it has over {MAX_REFERENCES} references")));
                }
                if needs_rights {
                    self.actor.needs(Right::Read, &subject)?;
                }
                let target = self
                    .state
                    .version(&subject, reference.version)
                    .ok_or_else(|| missing(&subject, reference))?;
                pending
                    .extend(target.content.references.iter().rev().map(|it| (it.subject_from(&subject), it)));
                found.push(target.content.clone());
            }
        }
        Ok(found)
    }
}

fn missing(subject: &str, reference: &Reference) -> crate::errors::ApiError {
    invalid_schema(format!(
        "the reference {} names version {} of '{subject}', which is not there",
        reference.name, reference.version
    ))
}
