//! Whether a schema may follow a subject's versions.

use std::collections::BTreeSet;

use avrel_client::registry::api::{Config, SchemaBody};
use avrel_schema::Schema;
use avrel_schema::plan::{Direction, Level, Problem, ProblemKind};

use super::{Deleted, Flags, Session, Which};
use crate::access::Right;
use crate::errors::{Result, no_version};
use crate::state::Version;

const RESERVED_PROPERTY: &str = "confluent:reserved";
const LONGEST_QUOTED_SCHEMA: usize = 10 << 10;

/// The outcome of a check.
pub(crate) struct Verdict {
    pub level: Level,
    validates_fields: bool,
    /// The newest version that fails, with who cannot read and why.
    pub failure: Option<(Version, Vec<(Direction, Problem)>)>,
    /// How it breaks the rules for reserved field names.
    pub reserved: Vec<String>,
}

impl Verdict {
    pub(crate) fn is_compatible(&self) -> bool {
        self.failure.is_none() && self.reserved.is_empty()
    }

    /// In Confluent's notation, which looks like JSON and which some consoles parse.
    pub(crate) fn messages(&self) -> Vec<String> {
        let mut messages: Vec<String> =
            self.reserved.iter().map(|it| message("RESERVED_FIELD_REMOVED_OR_USED", it, "")).collect();
        if let Some((old, problems)) = &self.failure {
            messages.extend(problems.iter().take(100).map(|(direction, problem)| {
                let (reader, writer) =
                    if *direction == Direction::Backward { ("new", "old") } else { ("old", "new") };
                let description = format!(
                    "The {reader} schema cannot read the {writer} one at path '{}': {}",
                    problem.path, problem.message
                );
                message(problem.kind.as_str(), &description, &problem.fix)
            }));
            let text = &old.content.schema;
            messages.push(format!("{{oldSchemaVersion: {}}}", old.number));
            messages.push(format!(
                "{{oldSchema: '{}'}}",
                &text[..text.floor_char_boundary(LONGEST_QUOTED_SCHEMA)]
            ));
        }
        if !messages.is_empty() {
            messages.push(format!(
                "{{validateFields: '{}', compatibility: '{}'}}",
                self.validates_fields, self.level
            ));
        }
        messages
    }
}

fn message(kind: &str, description: &str, more: &str) -> String {
    format!("{{errorType:'{kind}', description:'{description}', additionalInfo:'{more}'}}")
}

impl Session<'_> {
    pub(crate) fn level(self, subject: &str) -> Level {
        level(&self.config(subject))
    }

    /// Tests against one version, or with `None` as registering would.
    pub(crate) fn test(
        self,
        subject: &str,
        body: &SchemaBody,
        which: Option<Which>,
        flags: Flags,
    ) -> Result<Verdict> {
        self.actor.needs(Right::Read, subject)?;
        let against = which.and_then(|which| self.version(subject, which, Deleted::Hidden).ok());
        if let (Some(Which::Number(number)), None) = (which, against) {
            return Err(no_version(number));
        }
        let config = self.config(subject);
        let (filled, parsed) = self.complete(subject, body, &config, flags)?;
        match which {
            Some(_) => self.against(
                subject,
                &filled,
                &parsed.schema,
                &config,
                against.map(|found| found.version).into_iter(),
            ),
            // Registering a version that is there already succeeds whatever has followed it.
            None if self.look_up(subject, &filled, flags.normalize, Deleted::Hidden).is_ok() => {
                self.against(subject, &filled, &parsed.schema, &config, std::iter::empty())
            }
            None => self.against_history(subject, &filled, &parsed.schema, &config),
        }
    }

    /// Tests as registering would, if the subject had this level.
    pub(crate) fn test_at(self, subject: &str, body: &SchemaBody, level: Level) -> Result<Verdict> {
        let config = Config { compatibility: Some(level.to_string()), ..self.config(subject) };
        let (filled, parsed) = self.complete(subject, body, &config, Flags::default())?;
        self.against_history(subject, &filled, &parsed.schema, &config)
    }

    pub(super) fn against_history(
        self,
        subject: &str,
        body: &SchemaBody,
        schema: &Schema,
        config: &Config,
    ) -> Result<Verdict> {
        let group = config.compatibility_group.as_deref().and_then(|key| Some((key, property(body, key)?)));
        let peers = self
            .state
            .live(subject)
            .rev()
            .filter(|old| group.is_none_or(|(key, value)| old.content.property(key) == Some(value)));
        self.against(
            subject,
            body,
            schema,
            config,
            peers.take(if level(config).is_transitive() { usize::MAX } else { 1 }),
        )
    }

    fn against<'v>(
        self,
        subject: &str,
        body: &SchemaBody,
        new: &Schema,
        config: &Config,
        versions: impl Iterator<Item = &'v Version>,
    ) -> Result<Verdict> {
        let (level, validates_fields) = (level(config), config.validate_fields == Some(true));
        let reserved = if validates_fields { self.reserved_fields(subject, body, new) } else { Vec::new() };
        let mut verdict = Verdict { level, validates_fields, failure: None, reserved };
        for version in versions.filter(|_| level != Level::None) {
            let old = self.stored_schema(subject, &version.content, false)?;
            let problems = level
                .directions()
                .iter()
                .flat_map(|&it| it.plan(new, &old).problems().into_iter().map(move |problem| (it, problem)));
            let counts = |(_, problem): &(Direction, Problem)| {
                !(self.allows_changed_meaning && problem.cause == ProblemKind::LogicalTypeMismatch)
            };
            let problems: Vec<_> = problems.filter(counts).collect();
            if !problems.is_empty() {
                // The problems name the fields of referenced schemas, which the actor may not be allowed to read.
                let is_shown = self.referenced(subject, &version.content.references, true).is_ok();
                verdict.failure = Some((version.clone(), if is_shown { problems } else { Vec::new() }));
                break;
            }
        }
        Ok(verdict)
    }

    fn reserved_fields(self, subject: &str, body: &SchemaBody, schema: &Schema) -> Vec<String> {
        let names = |list: Option<&str>| -> BTreeSet<String> {
            list.unwrap_or_default()
                .split(',')
                .map(|name| name.trim().to_owned())
                .filter(|name| !name.is_empty())
                .collect()
        };
        let now = names(property(body, RESERVED_PROPERTY));
        let before = names(
            self.state
                .live(subject)
                .next_back()
                .and_then(|latest| latest.content.property(RESERVED_PROPERTY)),
        );
        let used = now
            .iter()
            .filter(|name| schema.root().as_record().is_some_and(|record| record.field(name).is_some()));
        let freed =
            before.difference(&now).map(|name| format!("The new schema no longer reserves the field {name}"));
        freed.chain(used.map(|name| format!("The new schema has the reserved field {name}"))).collect()
    }
}

fn level(config: &Config) -> Level {
    config.compatibility.as_deref().and_then(|name| name.parse().ok()).unwrap_or_default()
}

fn property<'b>(body: &'b SchemaBody, key: &str) -> Option<&'b str> {
    body.metadata.as_ref()?.properties.get(key).map(String::as_str)
}
