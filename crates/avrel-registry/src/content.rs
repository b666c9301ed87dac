//! What an id stands for, and its identity.

use std::sync::OnceLock;

use avrel_client::registry::api::{Metadata, Reference, RuleSet};
use avrel_codec::logical::Uuid;
use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};

/// A schema with all that makes it a different one.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Content {
    pub schema_type: SchemaType,
    /// As Avro for Java prints it.
    pub schema: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<Reference>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Box<Metadata>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule_set: Option<Box<RuleSet>>,
    /// A digest of the schema with its references resolved and its attributes sorted, once it was needed.
    #[serde(skip)]
    pub meaning: OnceLock<[u8; 16]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum SchemaType {
    Avro,
}

impl Content {
    pub(crate) fn new(
        schema: String,
        references: Vec<Reference>,
        metadata: Option<Metadata>,
        rule_set: Option<RuleSet>,
    ) -> Content {
        let (metadata, rule_set) = (metadata.map(Box::new), rule_set.map(Box::new));
        Content {
            schema_type: SchemaType::Avro,
            schema,
            references,
            metadata,
            rule_set,
            meaning: OnceLock::new(),
        }
    }

    /// Hashed as Confluent hashes it, so that a schema has the same guid in both.
    pub(crate) fn guid(&self) -> Uuid {
        let mut hash = Md5::new_with_prefix(&self.schema);
        for Reference { name, subject, version } in &self.references {
            [name.as_bytes(), subject.as_bytes(), &version.to_be_bytes()]
                .iter()
                .for_each(|part| hash.update(part));
        }
        if let Some(metadata) = &self.metadata {
            hash.update([1]);
            let tags = metadata.tags.iter().flat_map(|(path, tags)| std::iter::once(path).chain(tags));
            let properties = metadata.properties.iter().flat_map(|(key, value)| [key, value]);
            tags.chain(properties).chain(&metadata.sensitive).for_each(|part| hash.update(part));
        }
        if let Some(rules) = &self.rule_set {
            hash.update([1]);
            for rule in rules.migration_rules.iter().chain(&rules.domain_rules).chain(&rules.encoding_rules) {
                let head = std::iter::once(&rule.name)
                    .chain([&rule.doc, &rule.kind, &rule.mode, &rule.r#type].into_iter().flatten());
                let params = rule.params.iter().flat_map(|(key, value)| [key, value]);
                let tail = [&rule.expr, &rule.on_success, &rule.on_failure].into_iter().flatten();
                head.chain(&rule.tags).chain(params).chain(tail).for_each(|part| hash.update(part));
                hash.update([u8::from(rule.disabled)]);
            }
            rules.enable_at.iter().for_each(|part| hash.update(part));
        }
        Uuid(hash.finalize().into())
    }

    pub(crate) fn property(&self, key: &str) -> Option<&str> {
        self.metadata.as_ref()?.properties.get(key).map(String::as_str)
    }
}

impl PartialEq for Content {
    fn eq(&self, other: &Content) -> bool {
        (&self.schema, &self.references, &self.metadata, &self.rule_set)
            == (&other.schema, &other.references, &other.metadata, &other.rule_set)
    }
}
