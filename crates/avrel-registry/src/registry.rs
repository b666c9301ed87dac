//! Keeps the state in step with the store.

use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::Error;
use crate::access::Actor;
use crate::change::{Change, Entry};
use crate::errors::{Result, store_failed};
use crate::rules::{ParseCache, Session};
use crate::state::State;
use crate::store::{self, Store};

/// One node of a registry.
pub struct Registry {
    state: RwLock<State>,
    /// Absent for a registry that is only in memory. Its lock also makes writes take turns.
    writer: Mutex<Option<Box<dyn Store>>>,
    reader: Mutex<Option<Box<dyn Store>>>,
    is_shared: bool,
    allows_changed_meaning: bool,
    cache: ParseCache,
}

impl Registry {
    /// Opens a SQLite file or a `postgres://` URL, and loads it. A new store is set up.
    pub fn open(store: &str) -> std::result::Result<Registry, Error> {
        let opened = store::open(store)?;
        let (writer, reader) = (Mutex::new(Some(opened.writer)), Mutex::new(Some(opened.reader)));
        let registry = Registry { writer, reader, is_shared: opened.is_shared, ..Registry::in_memory() };
        registry.refresh()?;
        Ok(registry)
    }

    /// A registry that keeps nothing, for tests and rehearsals.
    pub fn in_memory() -> Registry {
        let (state, writer, reader, cache) = Default::default();
        Registry { state, writer, reader, is_shared: false, allows_changed_meaning: false, cache }
    }

    /// Whether to accept a changed decimal scale or logical type as Confluent does, though readers then get wrong values.
    pub fn allow_changed_meaning(self, allows_changed_meaning: bool) -> Registry {
        Registry { allows_changed_meaning, ..self }
    }

    /// Whether other nodes may have written since the last [`refresh`](Self::refresh).
    pub(crate) fn is_shared(&self) -> bool {
        self.is_shared
    }

    pub(crate) fn refresh(&self) -> std::result::Result<(), Error> {
        lock(&self.reader).as_deref_mut().map_or(Ok(()), |store| self.catch_up(store))
    }

    pub(crate) fn read<T>(&self, actor: &Actor, read: impl FnOnce(Session) -> T) -> T {
        read(Session {
            state: &self.state(),
            actor,
            now: 0,
            cache: &self.cache,
            allows_changed_meaning: self.allows_changed_meaning,
        })
    }

    /// Runs `decide` on the newest state while no one else can write, and makes its changes durable.
    pub(crate) fn write<T>(
        &self,
        actor: &Actor,
        decide: impl FnOnce(Session, &mut Vec<Change>) -> Result<T>,
    ) -> Result<T> {
        let mut writer = lock(&self.writer);
        let mut is_committed = false;
        let result = (|| {
            if let Some(store) = writer.as_deref_mut() {
                store.begin().and_then(|()| self.catch_up(store)).map_err(store_failed)?;
            }
            let (mut changes, ts) = (Vec::new(), jiff::Timestamp::now().as_millisecond());
            let answer = self.read(actor, |session| decide(Session { now: ts, ..session }, &mut changes))?;
            let first = self.state().head.0 + 1;
            let entry = |(change, sequence)| Entry { sequence, ts, actor: actor.name.clone(), change };
            let entries: Vec<Entry> = changes.into_iter().zip(first..).map(entry).collect();
            if let Some(store) = writer.as_deref_mut().filter(|_| !entries.is_empty()) {
                let erased = self.state().orphaned_by(&entries);
                let rows = entries.iter().map(Entry::to_row).collect::<std::result::Result<Vec<_>, _>>();
                rows.and_then(|rows| store.commit(&rows, &erased)).map_err(store_failed)?;
                is_committed = true;
            }
            self.apply(entries);
            Ok(answer)
        })();
        if let Some(store) = writer.as_deref_mut().filter(|_| !is_committed) {
            store.roll_back();
        }
        result
    }

    /// Up to `limit` of the entries before `end` that the actor may read, newest first.
    pub(crate) fn history(
        &self,
        actor: &Actor,
        subject: Option<&str>,
        end: Option<i64>,
        limit: usize,
    ) -> Result<Vec<Entry>> {
        let keep = |it: &Entry| {
            subject.is_none_or(|name| name == it.change.scope()) && actor.reads(it.change.scope())
        };
        let (mut found, mut end) = (Vec::new(), end.unwrap_or(i64::MAX));
        while found.len() < limit {
            let rows =
                lock(&self.reader).as_deref_mut().map_or(Ok(Vec::new()), |store| store.history(end, 2_000));
            let rows = rows.map_err(store_failed)?;
            let Some(oldest) = rows.last() else { break };
            end = oldest.sequence;
            for row in rows {
                found.extend(Some(Entry::from_row(row).map_err(store_failed)?).filter(keep));
            }
        }
        found.truncate(limit);
        Ok(found)
    }

    /// New entries become visible together, so no request sees a half of a write.
    fn catch_up(&self, store: &mut dyn Store) -> std::result::Result<(), Error> {
        let head = self.state().head;
        let (mut entries, mut has_head) = (Vec::new(), false);
        if head.0 > 0 {
            store.read(head.0, &mut |row| {
                has_head |= (row.sequence, row.ts) == head;
                entries.extend((row.sequence > head.0).then(|| Entry::from_row(row)).transpose()?);
                Ok(())
            })?;
        }
        if has_head {
            self.apply(entries);
            return Ok(());
        }
        // Either nothing is loaded yet, or the database was restored and this history is no longer its own.
        let mut fresh = State::default();
        store.read(0, &mut |row| match row.sequence - fresh.head.0 {
            2.. => Err(Error(format!(
                "entry {} is missing from the store; restore it from a backup",
                fresh.head.0 + 1
            ))),
            _ => Entry::from_row(row).map(|entry| fresh.apply(entry)),
        })?;
        let mut state = self.state_mut();
        if state.head == head || state.head.0 < fresh.head.0 {
            *state = fresh;
        }
        Ok(())
    }

    fn apply(&self, entries: Vec<Entry>) {
        if !entries.is_empty() {
            let mut state = self.state_mut();
            entries.into_iter().for_each(|entry| state.apply(entry));
        }
    }

    pub(crate) fn state(&self) -> RwLockReadGuard<'_, State> {
        self.state.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn state_mut(&self) -> RwLockWriteGuard<'_, State> {
        self.state.write().unwrap_or_else(PoisonError::into_inner)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
