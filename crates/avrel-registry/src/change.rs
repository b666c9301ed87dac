//! The entries of the log. Their JSON is the storage format.

use std::sync::Arc;

use avrel_client::registry::api::{Config, Mode};
use avrel_codec::logical::Uuid;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::content::Content;
use crate::store::Row;

/// One thing that was done. A `subject` has its context spelt out. A `scope` is a subject, a context
/// such as `:.ctx:`, or empty for the default context.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(crate) enum Change {
    Register {
        subject: String,
        version: i32,
        id: i32,
        #[serde(with = "guid")]
        guid: Uuid,
        /// Only with the first version that holds it. It is stored apart, so that it can be erased.
        #[serde(skip)]
        content: Option<Arc<Content>>,
    },
    SoftDelete {
        subject: String,
        versions: Vec<i32>,
    },
    PermanentDelete {
        subject: String,
        versions: Vec<i32>,
    },
    Config {
        scope: String,
        config: Option<Box<Config>>,
    },
    Mode {
        scope: String,
        mode: Option<Mode>,
    },
}

/// A change, with its place in the log.
#[derive(Debug, Serialize)]
pub(crate) struct Entry {
    pub sequence: i64,
    /// Milliseconds since 1970.
    pub ts: i64,
    pub actor: String,
    pub change: Change,
}

impl Change {
    /// The subject or scope that rights are judged by.
    pub(crate) fn scope(&self) -> &str {
        match self {
            Change::Register { subject, .. }
            | Change::SoftDelete { subject, .. }
            | Change::PermanentDelete { subject, .. } => subject,
            Change::Config { scope, .. } | Change::Mode { scope, .. } => scope,
        }
    }
}

impl Entry {
    pub(crate) fn to_row(&self) -> Result<Row, Error> {
        let content =
            if let Change::Register { content, .. } = &self.change { content.as_ref() } else { None };
        let unwritable = |error: serde_json::Error| Error(error.to_string());
        Ok(Row {
            sequence: self.sequence,
            ts: self.ts,
            actor: self.actor.clone(),
            change: serde_json::to_string(&self.change).map_err(unwritable)?,
            content: content.map(serde_json::to_string).transpose().map_err(unwritable)?,
        })
    }

    pub(crate) fn from_row(row: Row) -> Result<Entry, Error> {
        let damaged = |error| Error(format!("entry {} of the store cannot be read: {error}", row.sequence));
        let mut change: Change = serde_json::from_str(&row.change).map_err(damaged)?;
        if let (Change::Register { content, .. }, Some(text)) = (&mut change, &row.content) {
            let mut stored: Content = serde_json::from_str(text).map_err(damaged)?;
            stored.schema.shrink_to_fit();
            *content = Some(Arc::new(stored));
        }
        Ok(Entry { sequence: row.sequence, ts: row.ts, actor: row.actor, change })
    }
}

pub(crate) mod guid {
    use avrel_codec::logical::Uuid;
    use serde::{Deserialize, Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(guid: &Uuid, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(guid)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Uuid, D::Error> {
        <&str>::deserialize(input)?.parse().map_err(serde::de::Error::custom)
    }
}
