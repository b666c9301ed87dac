//! Copies a registry out and in, keeping its ids and version numbers.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, Write};

use avrel_client::registry::api::{Config, Mode, SchemaBody};
use avrel_client::registry::{Client, Error, Result, split_context};
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

/// All that the API shows of a registry.
#[derive(Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Snapshot {
    /// Every version, soft-deleted ones included, by subject and then by number.
    pub versions: Vec<SchemaBody>,
    /// The settings, by subject or context. The default context has the empty name.
    pub configs: BTreeMap<String, Config>,
    /// The modes, likewise.
    pub modes: BTreeMap<String, Mode>,
}

/// One line of an export.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Line<V> {
    AvrelExport {
        format: u32,
    },
    Version(V),
    Config {
        scope: String,
        config: Box<Config>,
    },
    Mode {
        scope: String,
        mode: Mode,
    },
    /// Tells a whole file from one that was cut short.
    End {
        versions: usize,
    },
}

/// What an import did.
#[derive(Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Imported {
    /// Versions that were added.
    pub added: usize,
    /// Versions that were there already.
    pub present: usize,
}

type Key<'a> = (&'a str, i32);

fn key(version: &SchemaBody) -> Key<'_> {
    (version.subject.as_deref().unwrap_or_default(), version.version.unwrap_or_default())
}

impl Snapshot {
    /// Reads a registry. It needs only the right to read.
    pub fn fetch(client: &Client) -> Result<Snapshot> {
        let (mut snapshot, mut subjects) = (Snapshot::default(), client.subjects(true)?);
        subjects.sort();
        let set_up = client.scopes()?.unwrap_or_default();
        let contexts = subjects.iter().map(|subject| split_context(subject).0).chain(["", ":.__GLOBAL:"]);
        let scopes: BTreeSet<&str> =
            contexts.chain(subjects.iter().chain(&set_up).map(String::as_str)).collect();
        let settings = |&scope: &&str| Ok((scope.to_owned(), client.config(scope)?, client.mode(scope)?));
        for (scope, config, mode) in client.for_each(&Vec::from_iter(scopes), settings)? {
            snapshot.configs.extend(config.map(|config| (scope.clone(), config)));
            snapshot.modes.extend(mode.map(|mode| (scope, mode)));
        }
        let history = |subject: &String| match snapshot.configs.get(subject).and_then(|it| it.alias.as_ref())
        {
            Some(_) => client.history_behind_alias(subject),
            None => client.history(subject),
        };
        snapshot.versions = client.for_each(&subjects, history)?.into_iter().flatten().collect();
        Ok(snapshot)
    }

    /// Writes it as JSON lines.
    pub fn write(&self, mut out: impl Write) -> std::io::Result<()> {
        let configs = self
            .configs
            .iter()
            .map(|(scope, it)| Line::Config { scope: scope.clone(), config: Box::new(it.clone()) });
        let modes = self.modes.iter().map(|(scope, &mode)| Line::Mode { scope: scope.clone(), mode });
        let body = self.versions.iter().map(Line::Version).chain(configs).chain(modes);
        for line in [Line::AvrelExport { format: FORMAT }]
            .into_iter()
            .chain(body)
            .chain([Line::End { versions: self.versions.len() }])
        {
            serde_json::to_writer(&mut out, &line)?;
            out.write_all(b"\n")?;
        }
        out.flush()
    }

    /// Reads what [`write`](Self::write) wrote, and refuses a file that is cut short.
    pub fn read(input: impl BufRead) -> Result<Snapshot> {
        let (mut snapshot, mut is_whole) = (Snapshot::default(), false);
        for (line, number) in input.lines().zip(1..) {
            let invalid = |reason: &dyn std::fmt::Display| {
                Error::Invalid(format!("line {number} is not that of an export: {reason}"))
            };
            let line = line.map_err(|error| invalid(&error))?;
            let text = line.trim_start_matches('\u{feff}').trim();
            if text.is_empty() {
                continue;
            }
            is_whole = false;
            match serde_json::from_str::<Line<SchemaBody>>(text).map_err(|error| invalid(&error))? {
                Line::AvrelExport { format: FORMAT } => {}
                Line::AvrelExport { format } => {
                    return Err(Error::Invalid(format!("the export has format {format}; upgrade avrel")));
                }
                Line::Version(it) if it.subject.is_some() && it.version.is_some() && it.id.is_some() => {
                    snapshot.versions.push(it)
                }
                Line::Version(_) => return Err(invalid(&"a version needs its subject, number and id")),
                Line::Config { scope, config } => _ = snapshot.configs.insert(scope, *config),
                Line::Mode { scope, mode } => _ = snapshot.modes.insert(scope, mode),
                Line::End { versions } => is_whole = versions == snapshot.versions.len(),
            }
        }
        if is_whole {
            Ok(snapshot)
        } else {
            Err(Error::Invalid("the export is cut short: its last line does not count its versions".into()))
        }
    }

    /// Adds it to a registry. Before anything is written, it refuses if an id or version there holds another schema.
    ///
    /// Settings that the registry has already are kept, unless it is empty. After a failure, run it again.
    pub fn restore(&self, client: &Client) -> Result<Imported> {
        let target = Snapshot::fetch(client)?;
        let present: HashMap<Key, &SchemaBody> =
            target.versions.iter().map(|version| (key(version), version)).collect();
        self.check_fits(&target, &present, &client.schema_types()?)?;
        let ordered = self.in_dependency_order();
        let is_missing = |version: &&&SchemaBody| !present.contains_key(&key(version));
        let is_undeleted = |it: &&&SchemaBody| {
            it.deleted == Some(true) && present.get(&key(it)).is_none_or(|there| there.deleted != Some(true))
        };
        let subjects: BTreeSet<&str> =
            ordered.iter().filter(|it| is_missing(it) || is_undeleted(it)).map(|it| key(it).0).collect();
        let subjects = Vec::from_iter(subjects);

        let imported = (|| {
            client.for_each(&subjects, |subject| client.set_mode(subject, Some(Mode::Import)))?;
            for &version in ordered.iter().filter(is_missing) {
                client.register(
                    key(version).0,
                    &SchemaBody { subject: None, guid: None, ts: None, deleted: None, ..version.clone() },
                )?;
            }
            ordered
                .iter()
                .rev()
                .filter(is_undeleted)
                .try_for_each(|version| client.soft_delete(key(version).0, key(version).1))
        })();
        // A subject that stays in IMPORT refuses its producers, so this happens after a failure too.
        let own_mode =
            |subject: &str| target.modes.get(subject).copied().filter(|&mode| mode != Mode::Import);
        let released = client.for_each(&subjects, |subject| client.set_mode(subject, own_mode(subject)));
        imported.and(released)?;

        let is_new = target
            .versions
            .iter()
            .all(|version| self.versions.binary_search_by_key(&key(version), key).is_ok());
        for (scope, config) in self
            .configs
            .iter()
            .filter(|&(scope, config)| target.configs.get(scope).is_none_or(|it| is_new && it != config))
        {
            client.set_config(scope, config)?;
        }
        for (scope, &mode) in self
            .modes
            .iter()
            .filter(|&(scope, mode)| target.modes.get(scope).is_none_or(|it| is_new && it != mode))
        {
            client.set_mode(scope, Some(mode))?;
        }
        let added = ordered.iter().filter(is_missing).count();
        Ok(Imported { added, present: ordered.len() - added })
    }

    fn check_fits(
        &self,
        target: &Snapshot,
        present: &HashMap<Key, &SchemaBody>,
        types: &[String],
    ) -> Result<()> {
        let id = |version| (split_context(key(version).0).0, version.id);
        let by_id: HashMap<_, &SchemaBody> =
            target.versions.iter().map(|version| (id(version), version)).collect();
        // A registry prints a text afresh, so the two are compared as JSON.
        let text = |it: &SchemaBody| {
            serde_json::from_str(&it.schema).unwrap_or_else(|_| serde_json::Value::from(&*it.schema))
        };
        for version in &self.versions {
            let ((subject, number), kind) = (key(version), version.schema_type.as_deref().unwrap_or("AVRO"));
            let differs = |it: &&SchemaBody| {
                (&it.references, &it.metadata) != (&version.references, &version.metadata)
                    || (it.schema != version.schema && text(it) != text(version))
            };
            let conflict = if !types.iter().any(|known| known == kind) {
                format!("the registry does not take {kind} schemas")
            } else if present.get(&(subject, number)).is_some_and(|there| there.id != version.id) {
                "the registry has another schema as that version".into()
            } else if by_id.get(&id(version)).is_some_and(differs) {
                format!("the registry has another schema with the id {}", version.id.unwrap_or_default())
            } else {
                continue;
            };
            return Err(Error::Invalid(format!(
                "cannot import version {number} of {subject}: {conflict}; nothing was changed"
            )));
        }
        Ok(())
    }

    fn in_dependency_order(&self) -> Vec<&SchemaBody> {
        let by_key: HashMap<(String, i32), usize> =
            (self.versions.iter().map(key).zip(0..)).map(|((s, v), at)| ((s.to_owned(), v), at)).collect();
        let (mut ordered, mut seen) = (Vec::new(), HashSet::default());
        let mut pending: Vec<(usize, bool)> = (0..self.versions.len()).rev().map(|at| (at, false)).collect();
        while let Some((at, is_ready)) = pending.pop() {
            let version = &self.versions[at];
            if is_ready {
                ordered.push(version);
            } else if seen.insert(at) {
                pending.push((at, true));
                let targets = version
                    .references
                    .iter()
                    .filter_map(|it| by_key.get(&(it.subject_from(key(version).0), it.version)));
                pending.extend(targets.map(|&target| (target, false)));
            }
        }
        ordered
    }
}
