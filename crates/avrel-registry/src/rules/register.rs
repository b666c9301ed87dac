//! Registering a version.

use std::sync::Arc;

use avrel_client::registry::api::{Config, Metadata, Mode, RuleSet, SchemaBody};
use avrel_client::registry::split_context;
use avrel_schema::link::Rules;

use super::parse::Parsed;
use super::{Deleted, Session};
use crate::access::Right;
use crate::change::Change;
use crate::content::Content;
use crate::errors::{ApiError, Result, invalid_schema, not_permitted};
use crate::state::Version;

/// The metadata property in which a version's number is written when a request asks for a number.
pub(super) const VERSION_PROPERTY: &str = "confluent:version";

#[derive(Clone, Copy, Default)]
pub(crate) struct Flags {
    pub normalize: Option<bool>,
    /// Skips the compatibility check, and lets an import take an id that was deleted for good.
    pub force: bool,
}

impl Session<'_> {
    /// The version that a request would get with no change, if there is one. It needs no lock on the store.
    pub(crate) fn registered(
        self,
        subject: &str,
        body: &SchemaBody,
        flags: Flags,
    ) -> Result<Option<Version>> {
        self.actor.needs(Right::Write, subject)?;
        let config = self.config(subject);
        let adds_extras =
            [&config.default_metadata, &config.override_metadata].into_iter().any(Option::is_some)
                || [&config.default_rule_set, &config.override_rule_set].into_iter().any(Option::is_some);
        if adds_extras || body.schema.is_empty() || self.mode(subject) == Mode::Import {
            return Ok(None);
        }
        self.matching(subject, body, flags)
    }

    /// Returns the version, whether it is new or was there.
    pub(crate) fn register(
        self,
        subject: &str,
        body: &SchemaBody,
        flags: Flags,
        changes: &mut Vec<Change>,
    ) -> Result<Version> {
        super::settings::check_subject(subject)?;
        if let Some(version) = self.registered(subject, body, flags)? {
            return Ok(version);
        }
        if self.writable_mode(subject)? == Mode::Import {
            return self.import(subject, body, flags, changes);
        }
        if flags.force {
            self.actor.needs(Right::Admin, subject)?;
        }
        let config = self.config(subject);
        let (mut body, parsed) = self.complete(subject, body, &config, flags)?;
        if let Some(version) = self.matching(subject, &body, flags)? {
            return Ok(version);
        }
        if body.id.is_some_and(|id| id >= 0) {
            return Err(not_permitted(format!("Subject {subject} is not in import mode")));
        }
        let verdict = self.against_history(subject, &body, &parsed.schema, &config)?;
        if !verdict.is_compatible() && !flags.force {
            let details = verdict.messages().join(", ");
            let message = format!(
                "Schema being registered is incompatible with an earlier schema for subject \"{subject}\", details: [{details}]"
            );
            return Err(ApiError::new(409, message));
        }
        let number = self.next_version(subject)?;
        if body.version.is_some_and(|asked| asked > 0 && asked != number) {
            return Err(invalid_schema(format!("the next version of '{subject}' is {number}")));
        }
        let is_numbered =
            body.metadata.as_ref().is_some_and(|it| it.properties.contains_key(VERSION_PROPERTY));
        if body.version.is_some_and(|asked| asked != 0) || is_numbered {
            body.metadata
                .get_or_insert_default()
                .properties
                .insert(VERSION_PROPERTY.into(), number.to_string());
        }
        let content = Content::new(parsed.text, parsed.references, body.metadata, body.rule_set);
        let context = split_context(subject).0;
        let held = self.state.holders_in(context, content.guid()).map(|holder| holder.id).max();
        let highest = self.state.contexts.get(context).map_or(0, |context| context.highest_id);
        let id =
            held.or(highest.checked_add(1)).ok_or_else(|| not_permitted("The context has no ids left"))?;
        let version = self.add(subject, number, id, content, changes)?;
        self.purge_superseded(subject, id, changes);
        Ok(version)
    }

    /// Fills in what a request leaves to the latest version and the settings, and parses it.
    pub(super) fn complete(
        self,
        subject: &str,
        body: &SchemaBody,
        config: &Config,
        flags: Flags,
    ) -> Result<(SchemaBody, Parsed)> {
        let mut body = body.clone();
        if let Some(Version { content: latest, .. }) = self.state.live(subject).next_back() {
            if body.schema.is_empty() {
                (body.schema, body.references) = (latest.schema.clone(), latest.references.clone());
            }
            body.metadata = body.metadata.or_else(|| latest.metadata.as_deref().cloned());
            body.rule_set = body.rule_set.or_else(|| latest.rule_set.as_deref().cloned());
        }
        let metadata = [config.default_metadata.clone(), body.metadata, config.override_metadata.clone()];
        body.metadata = metadata.into_iter().flatten().reduce(merge_metadata);
        let rule_sets = [config.default_rule_set.clone(), body.rule_set, config.override_rule_set.clone()];
        rule_sets.iter().flatten().try_for_each(check_rules)?;
        body.rule_set = rule_sets.into_iter().flatten().reduce(merge_rules);
        let rules = if config.validate_new_schemas == Some(false) { Rules::Lenient } else { Rules::Strict };
        let parsed =
            self.parse(subject, &body, rules, flags.normalize.or(config.normalize).unwrap_or(false), true)?;
        Ok((body, parsed))
    }

    fn matching(self, subject: &str, body: &SchemaBody, flags: Flags) -> Result<Option<Version>> {
        let version = match self.look_up(subject, body, flags.normalize, Deleted::Hidden) {
            Ok(found) => found.version,
            Err(error) if error.status() == 404 => return Ok(None),
            Err(error) => return Err(error),
        };
        let is_wanted = match body.version {
            Some(-1) => {
                self.state.live(subject).next_back().is_some_and(|latest| latest.number == version.number)
            }
            Some(asked @ 1..) => asked == version.number,
            _ => true,
        };
        Ok((is_wanted && body.id.is_none_or(|id| id < 0 || id == version.id)).then(|| version.clone()))
    }

    /// Nothing that is there is ever replaced.
    fn import(
        self,
        subject: &str,
        body: &SchemaBody,
        flags: Flags,
        changes: &mut Vec<Change>,
    ) -> Result<Version> {
        let Some(id) = body.id.filter(|&id| id >= 0) else {
            return self.matching(subject, body, flags)?.ok_or_else(|| {
                not_permitted(format!("Subject {subject} is in import mode, which needs an id"))
            });
        };
        // Ids are shared by the whole context, and a high one uses up all those below it.
        self.actor.needs(Right::Admin, split_context(subject).0)?;
        let parsed = self.parse(subject, body, Rules::Lenient, false, false)?;
        let content =
            Content::new(parsed.text, parsed.references, body.metadata.clone(), body.rule_set.clone());
        let (context, guid) = (split_context(subject).0, content.guid());
        if self
            .state
            .contexts
            .get(context)
            .and_then(|context| context.ids.get(&id))
            .is_some_and(|&other| other != guid)
        {
            if self.state.holders_of(context, id).next().is_some() {
                return Err(not_permitted(format!("Overwrite new schema with id {id} is not permitted.")));
            } else if !flags.force {
                return Err(not_permitted(format!(
                    "Id {id} belonged to another schema, which consumers may have cached; force=true reuses it"
                )));
            }
        }
        let number = match body.version.filter(|&number| number > 0) {
            Some(number) => number,
            None => self
                .state
                .live(subject)
                .rfind(|it| it.id == id)
                .map_or_else(|| self.next_version(subject), |it| Ok(it.number))?,
        };
        match self.state.version(subject, number) {
            Some(version) if version.id != id => {
                Err(not_permitted(format!("Version {number} of '{subject}' has the id {}", version.id)))
            }
            Some(version) if !version.is_deleted => Ok(version.clone()),
            _ => self.add(subject, number, id, content, changes),
        }
    }

    fn next_version(self, subject: &str) -> Result<i32> {
        let highest = self.state.versions(subject).last().map_or(0, |version| version.number);
        highest.checked_add(1).ok_or_else(|| not_permitted("The subject has no version numbers left"))
    }

    fn add(
        self,
        subject: &str,
        number: i32,
        id: i32,
        content: Content,
        changes: &mut Vec<Change>,
    ) -> Result<Version> {
        let (guid, content) = (content.guid(), Arc::new(content));
        let held = self.state.contents.get(&guid);
        // MD5 can be made to collide, and the hash has no separators between its parts.
        if held.is_some_and(|held| held.content != content) {
            return Err(invalid_schema(format!(
                "another schema has its guid {guid}; change its doc or metadata"
            )));
        }
        changes.push(Change::Register {
            subject: subject.into(),
            version: number,
            id,
            guid,
            content: held.is_none().then(|| content.clone()),
        });
        Ok(Version { number, id, guid, ts: self.now, is_deleted: false, content })
    }

    /// A soft-deleted version goes when its schema comes back under a new number, unless it is referenced.
    fn purge_superseded(self, subject: &str, id: i32, changes: &mut Vec<Change>) {
        let is_free = |version: &&Version| {
            version.is_deleted
                && version.id == id
                && self.state.referrers(subject, |it| it == version.number).is_empty()
        };
        let versions: Vec<i32> =
            self.state.versions(subject).iter().filter(is_free).map(|version| version.number).collect();
        changes.extend(
            (!versions.is_empty()).then(|| Change::PermanentDelete { subject: subject.into(), versions }),
        );
    }
}

fn merge_metadata(mut earlier: Metadata, later: Metadata) -> Metadata {
    earlier.tags.extend(later.tags);
    earlier.properties.extend(later.properties);
    earlier.sensitive.extend(later.sensitive);
    earlier
}

/// A later rule replaces an earlier one of its name.
fn merge_rules(mut earlier: RuleSet, later: RuleSet) -> RuleSet {
    let lists = [&mut earlier.migration_rules, &mut earlier.domain_rules, &mut earlier.encoding_rules];
    for (rules, added) in
        lists.into_iter().zip([later.migration_rules, later.domain_rules, later.encoding_rules])
    {
        rules.retain(|rule| added.iter().all(|other| other.name != rule.name));
        rules.extend(added);
    }
    RuleSet { enable_at: later.enable_at.or(earlier.enable_at), ..earlier }
}

pub(super) fn check_rules(set: &RuleSet) -> Result<()> {
    for rules in [&set.migration_rules, &set.domain_rules, &set.encoding_rules] {
        let mut names = foldhash::HashSet::default();
        if let Some(rule) = rules.iter().find(|rule| rule.name.is_empty() || !names.insert(&rule.name)) {
            return Err(ApiError::new(
                42210,
                format!("Invalid rule set: the rule name '{}' is empty or repeated", rule.name),
            ));
        }
    }
    Ok(())
}
