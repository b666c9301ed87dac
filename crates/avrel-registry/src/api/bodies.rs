//! The JSON of answers.

use std::borrow::Cow;

use avrel_client::registry::api::{Config, Metadata, Reference, RuleSet};
use avrel_codec::logical::Uuid;
use serde::Serialize;

use super::Request;
use crate::content::SchemaType;
use crate::errors::{ApiError, Result};
use crate::rules::{Found, Session};

/// A version, borrowed from the state.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct VersionBody<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<i32>,
    #[serde(serialize_with = "crate::change::guid::serialize")]
    guid: Uuid,
    schema_type: SchemaType,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    references: Cow<'a, [Reference]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<&'a Metadata>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule_set: Option<&'a RuleSet>,
    pub schema: Cow<'a, str>,
    ts: i64,
    deleted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_id: Option<i32>,
}

impl<'a> VersionBody<'a> {
    /// Applies `format` and `referenceFormat`.
    pub(super) fn new(
        session: Session,
        request: &Request,
        Found { subject, version }: Found<'a>,
    ) -> Result<Self> {
        let content = &*version.content;
        let asks = |key, format: &str| {
            !content.references.is_empty()
                && request.text(key).is_some_and(|it| it.eq_ignore_ascii_case(format))
        };
        let resolved =
            asks("format", "resolved").then(|| session.stored_schema(subject, content, true)).transpose()?;
        let mut body = VersionBody {
            subject: Some(subject),
            version: Some(version.number),
            id: Some(version.id),
            guid: version.guid,
            schema_type: content.schema_type,
            references: Cow::from(&content.references),
            metadata: content.metadata.as_deref(),
            rule_set: content.rule_set.as_deref(),
            schema: resolved.map_or(Cow::from(&content.schema), |schema| schema.to_string().into()),
            ts: version.ts,
            deleted: version.is_deleted,
            max_id: None,
        };
        if asks("referenceFormat", "qualified") {
            body.qualify_references(subject);
        }
        Ok(body)
    }

    pub(super) fn qualify_references(&mut self, referrer: &str) {
        self.references
            .to_mut()
            .iter_mut()
            .for_each(|reference| reference.subject = reference.subject_from(referrer));
    }

    pub(super) fn to_json(&self) -> Result<Vec<u8>> {
        to_json_sized(self, self.schema.len() * 3 / 2 + 256)
    }
}

/// Answers to GET and DELETE name the level differently from requests.
pub(super) fn stored_config(config: &Config) -> Result<Vec<u8>> {
    #[derive(Serialize)]
    struct Renamed<'a> {
        #[serde(rename = "compatibilityLevel", skip_serializing_if = "Option::is_none")]
        level: &'a Option<String>,
        #[serde(flatten)]
        rest: Config,
    }
    to_json(&Renamed { level: &config.compatibility, rest: Config { compatibility: None, ..config.clone() } })
}

pub(super) fn to_json(body: &impl Serialize) -> Result<Vec<u8>> {
    to_json_sized(body, 128)
}

fn to_json_sized(body: &impl Serialize, capacity: usize) -> Result<Vec<u8>> {
    let mut out = Vec::with_capacity(capacity);
    serde_json::to_writer(&mut out, body).map_err(|error| ApiError::new(500, error.to_string()))?;
    Ok(out)
}
