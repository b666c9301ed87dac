//! The registry as it is now: the log, folded.

use std::collections::BTreeMap;
use std::sync::Arc;

use avrel_client::registry::api::{Config, Mode};
use avrel_client::registry::split_context;
use avrel_codec::logical::Uuid;
use foldhash::HashMap;

use crate::change::{Change, Entry};
use crate::content::Content;

#[derive(Default)]
pub(crate) struct State {
    /// The sequence and time of the last entry, which tell whether a store still holds this history.
    pub head: (i64, i64),
    /// The versions of each subject, in order. A subject with none is absent.
    pub subjects: BTreeMap<Arc<str>, Vec<Version>>,
    /// By prefix: empty for the default context, or `:.ctx:`.
    pub contexts: BTreeMap<String, Context>,
    pub contents: HashMap<Uuid, Held>,
    pub configs: BTreeMap<String, Config>,
    pub modes: BTreeMap<String, Mode>,
}

#[derive(Clone)]
pub(crate) struct Version {
    pub number: i32,
    pub id: i32,
    pub guid: Uuid,
    pub ts: i64,
    pub is_deleted: bool,
    pub content: Arc<Content>,
}

#[derive(Default)]
pub(crate) struct Context {
    /// Every id that was ever given, so that none is given to another schema.
    pub ids: HashMap<i32, Uuid>,
    pub highest_id: i32,
}

/// A content, and the versions that hold it.
pub(crate) struct Held {
    pub content: Arc<Content>,
    /// Where in the log it is stored.
    pub sequence: i64,
    pub holders: Vec<Holder>,
}

pub(crate) struct Holder {
    pub subject: Arc<str>,
    pub version: i32,
    pub id: i32,
}

impl State {
    pub(crate) fn versions(&self, subject: &str) -> &[Version] {
        self.subjects.get(subject).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn live(&self, subject: &str) -> impl DoubleEndedIterator<Item = &Version> {
        self.versions(subject).iter().filter(|version| !version.is_deleted)
    }

    pub(crate) fn version(&self, subject: &str, number: i32) -> Option<&Version> {
        let versions = self.versions(subject);
        versions.binary_search_by_key(&number, |version| version.number).ok().map(|at| &versions[at])
    }

    /// The versions that hold a content in one context.
    pub(crate) fn holders_in(&self, context: &str, guid: Uuid) -> impl Iterator<Item = &Holder> + Clone {
        let holders = self.contents.get(&guid).into_iter().flat_map(|held| &held.holders);
        holders.filter(move |holder| split_context(&holder.subject).0 == context)
    }

    /// The versions that hold an id.
    pub(crate) fn holders_of(&self, context: &str, id: i32) -> impl Iterator<Item = &Holder> + Clone {
        let guid = self.contexts.get(context).and_then(|context| context.ids.get(&id));
        guid.into_iter()
            .flat_map(move |&guid| self.holders_in(context, guid))
            .filter(move |holder| holder.id == id)
    }

    /// The versions that refer to a version of `subject` that `is_target` accepts.
    pub(crate) fn referrers(&self, subject: &str, is_target: impl Fn(i32) -> bool) -> Vec<(&str, &Version)> {
        let all = self
            .subjects
            .iter()
            .flat_map(|(name, versions)| versions.iter().map(move |version| (&**name, version)));
        let refers = |(name, version): &(&str, &Version)| {
            version
                .content
                .references
                .iter()
                .any(|it| is_target(it.version) && it.subject_from(name) == subject)
        };
        all.filter(refers).collect()
    }

    /// Entries that were seen already are passed over, since a reader and a writer may both bring them.
    pub(crate) fn apply(&mut self, entry: Entry) {
        if entry.sequence <= self.head.0 {
            return;
        }
        self.head = (entry.sequence, entry.ts);
        match entry.change {
            Change::Register { subject, version, id, guid, content } => {
                // A content that is missing was erased, and a later entry removes its versions.
                let content =
                    content.unwrap_or_else(|| Arc::new(Content::new(String::new(), Vec::new(), None, None)));
                let held = self.contents.entry(guid).or_insert_with(|| Held {
                    content,
                    sequence: entry.sequence,
                    holders: Vec::with_capacity(1),
                });
                let content = held.content.clone();
                self.register(
                    &subject,
                    Version { number: version, id, guid, ts: entry.ts, is_deleted: false, content },
                );
            }
            Change::SoftDelete { subject, versions } => {
                let all = self.subjects.get_mut(subject.as_str()).into_iter().flatten();
                all.filter(|it| versions.binary_search(&it.number).is_ok())
                    .for_each(|it| it.is_deleted = true);
            }
            Change::PermanentDelete { subject, versions } => self.purge(&subject, &versions),
            Change::Config { scope, config: Some(config) } => _ = self.configs.insert(scope, *config),
            Change::Config { scope, config: None } => _ = self.configs.remove(&scope),
            Change::Mode { scope, mode: Some(mode) } => _ = self.modes.insert(scope, mode),
            Change::Mode { scope, mode: None } => _ = self.modes.remove(&scope),
        }
    }

    fn register(&mut self, subject: &str, version: Version) {
        let context = self.contexts.entry(split_context(subject).0.to_owned()).or_default();
        context.ids.insert(version.id, version.guid);
        context.highest_id = context.highest_id.max(version.id);
        let subject =
            self.subjects.get_key_value(subject).map_or_else(|| subject.into(), |(name, _)| name.clone());
        let versions = self.subjects.entry(subject.clone()).or_insert_with(|| Vec::with_capacity(1));
        match versions.binary_search_by_key(&version.number, |it| it.number) {
            // An import brings a soft-deleted version back.
            Ok(at) => versions[at].is_deleted = false,
            Err(at) => {
                let holder = Holder { subject, version: version.number, id: version.id };
                self.contents.entry(version.guid).and_modify(|held| held.holders.push(holder));
                versions.insert(at, version);
            }
        }
    }

    fn purge(&mut self, subject: &str, numbers: &[i32]) {
        let Some(versions) = self.subjects.get_mut(subject) else { return };
        for version in versions.extract_if(.., |it| numbers.binary_search(&it.number).is_ok()) {
            let Some(held) = self.contents.get_mut(&version.guid) else { continue };
            held.holders.retain(|holder| (&*holder.subject, holder.version) != (subject, version.number));
            if held.holders.is_empty() {
                self.contents.remove(&version.guid);
            }
        }
        if versions.is_empty() {
            self.subjects.remove(subject);
        }
    }

    /// The sequences of the contents that these changes leave with no holder.
    pub(crate) fn orphaned_by(&self, changes: &[Entry]) -> Vec<i64> {
        let mut released: HashMap<Uuid, isize> = HashMap::default();
        for entry in changes {
            match &entry.change {
                Change::Register { guid, .. } => *released.entry(*guid).or_default() -= 1,
                Change::PermanentDelete { subject, versions } => {
                    let purged = versions.iter().filter_map(|&number| self.version(subject, number));
                    purged.for_each(|version| *released.entry(version.guid).or_default() += 1);
                }
                _ => {}
            }
        }
        let orphan =
            |(guid, count)| self.contents.get(&guid).filter(|held| held.holders.len() as isize == count);
        released.into_iter().filter_map(orphan).map(|held| held.sequence).collect()
    }
}
