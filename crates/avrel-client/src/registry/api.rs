//! The JSON bodies of the registry's API. Members that are absent or empty are left out.
#![allow(missing_docs)]

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer, Serialize};

/// A type that a schema names, and the version of a subject that defines it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reference {
    pub name: String,
    pub subject: String,
    pub version: i32,
}

/// Free-form facts about a schema. They are a part of its identity.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Metadata {
    #[serde(skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "or_default")]
    pub tags: BTreeMap<String, BTreeSet<String>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "or_default")]
    pub properties: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty", deserialize_with = "or_default")]
    pub sensitive: BTreeSet<String>,
}

/// Rules that clients run. A registry only keeps them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RuleSet {
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "or_default")]
    pub migration_rules: Vec<Rule>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "or_default")]
    pub domain_rules: Vec<Rule>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "or_default")]
    pub encoding_rules: Vec<Rule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enable_at: Option<String>,
}

/// Declares a body whose optional members are left out when they are absent.
macro_rules! body {
    ($(#[$doc:meta])* $name:ident { $($(#[$rule:meta])* $field:ident: $type:ty,)* } optional { $($(#[$more:meta])* $optional:ident: $inner:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub struct $name {
            $($(#[$rule])* pub $field: $type,)*
            $($(#[$more])* #[serde(default, skip_serializing_if = "Option::is_none")] pub $optional: Option<$inner>,)*
        }
    };
}

body! {
    /// One rule of a [`RuleSet`].
    Rule {
        #[serde(default, deserialize_with = "or_default")]
        name: String,
        #[serde(default, skip_serializing_if = "BTreeSet::is_empty", deserialize_with = "or_default")]
        tags: BTreeSet<String>,
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "or_default")]
        params: BTreeMap<String, String>,
        #[serde(default, deserialize_with = "or_default")]
        disabled: bool,
    } optional {
        doc: String,
        kind: String,
        mode: String,
        r#type: String,
        expr: String,
        on_success: String,
        on_failure: String,
    }
}

body! {
    /// A schema as it is sent and received. Which of the members about its place are set depends on the request.
    SchemaBody {
        #[serde(default, deserialize_with = "or_default")]
        schema: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty", deserialize_with = "or_default")]
        references: Vec<Reference>,
    } optional {
        subject: String,
        version: i32,
        id: i32,
        guid: String,
        /// Absent means `AVRO`.
        schema_type: String,
        metadata: Metadata,
        rule_set: RuleSet,
        /// When it was registered, in milliseconds since 1970.
        ts: i64,
        deleted: bool,
    }
}

body! {
    /// The settings of a subject, a context or the registry.
    Config {} optional {
        /// Answers to GET call it `compatibilityLevel`.
        #[serde(alias = "compatibilityLevel")]
        compatibility: String,
        normalize: bool,
        alias: String,
        validate_fields: bool,
        validate_new_schemas: bool,
        validate_rules: bool,
        compatibility_group: String,
        compatibility_policy: String,
        default_metadata: Metadata,
        override_metadata: Metadata,
        default_rule_set: RuleSet,
        override_rule_set: RuleSet,
        alias_for_deks: String,
    }
}

/// What may be written to a subject, a context or the registry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Mode {
    #[default]
    ReadWrite,
    ReadOnly,
    #[serde(rename = "READONLY_OVERRIDE")]
    ReadOnlyOverride,
    /// Versions are registered with the ids and numbers that they had elsewhere.
    Import,
}

/// The body of the requests about a mode.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[doc(hidden)]
pub struct ModeBody {
    pub mode: Mode,
}

impl Reference {
    /// Its subject with the context spelt out. One that names none is in that of the subject that refers to it.
    #[doc(hidden)]
    pub fn subject_from(&self, referrer: &str) -> String {
        let (context, name) = super::split_context(&self.subject);
        [if self.subject.starts_with(":.") { context } else { super::split_context(referrer).0 }, name]
            .concat()
    }
}

impl SchemaBody {
    /// An Avro schema with these references.
    pub fn avro(schema: impl ToString, references: Vec<Reference>) -> SchemaBody {
        SchemaBody { schema: schema.to_string(), references, ..SchemaBody::default() }
    }

    /// Whether it is an Avro schema.
    pub fn is_avro(&self) -> bool {
        self.schema_type.as_deref().is_none_or(|name| name == "AVRO" || name.is_empty())
    }
}

/// Clients write null for a member that they do not use.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(input: D) -> Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}
