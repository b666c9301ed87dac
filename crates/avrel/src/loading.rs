//! Joins a Kafka topic to tables. Offsets are stored with the rows, so a crash neither loses nor repeats a message.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use avrel_client::kafka::{
    self, Consumer, Decoding, Error, Event, Offsets, Printer, Result, Stored, Unusable,
};
use avrel_client::registry::{Client, Deserializer, Part};
use avrel_schema::json::Json;
use avrel_schema::{Limits, Schema};
use avrel_tables::{Input, Layout, Load, Message};

const MOST_BATCH_BYTES: usize = 32 << 20;
/// How long the first message of a batch may wait for others.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const QUIET: Duration = Duration::from_millis(100);

/// Reads a topic in batches.
pub struct Loader {
    consumer: Consumer,
    /// With none, messages are JSON.
    decoding: Option<Decoding>,
    /// Shows the keys of tombstones.
    keys: Printer,
    /// The field whose text a key is, if it does not name its fields itself.
    pub key_field: Option<String>,
    /// The most messages in one batch.
    pub batch_size: usize,
    limits: Limits,
}

/// Some messages, in the order in which they came.
#[derive(Default)]
pub struct Batch {
    messages: Vec<(Stored, Content)>,
    /// By the numbers in `Content::Avro`.
    writers: Vec<Schema>,
    bytes: usize,
}

enum Content {
    Json,
    Avro(usize, Vec<u8>),
    /// With its key as JSON.
    Tombstone(Vec<u8>),
    Unusable(avrel_codec::Error),
}

/// What became of the messages of a batch that are not in a load's summary.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Added {
    /// Those that gave no rows, and why.
    pub rejected: Vec<Unusable>,
    /// How many of those could not even be opened, and so never reached the load.
    pub unopened: u64,
    /// How many had no value, and came while there were no tables.
    pub tombstones: u64,
}

impl Loader {
    /// To keep offsets in a target, the consumer must start at [`Start::Kept`](avrel_client::kafka::Start::Kept).
    /// With no registry, messages are JSON.
    pub fn new(consumer: Consumer, registry: Option<&Client>, limits: Limits) -> Loader {
        let deserializer = |client| Deserializer::new(client).with_limits(limits);
        let decoding = registry.map(|it| Decoding::new(deserializer(it), Part::Value));
        let keys = Printer::new(registry.map(|it| [deserializer(it), deserializer(it)]));
        Loader { consumer, decoding, keys, key_field: None, batch_size: 100_000, limits }
    }

    fn note_prefix(&self) -> String {
        format!("next offset {} ", self.consumer.topic())
    }

    fn offsets(&self, notes: &BTreeMap<String, String>) -> Offsets {
        let prefix = self.note_prefix();
        notes
            .iter()
            .filter_map(|(key, offset)| {
                Some((key.strip_prefix(&prefix)?.parse().ok()?, offset.parse().ok()?))
            })
            .collect()
    }

    /// Waits for messages. Returns none at the end, or once `stop` is set. `notes` gives those of the target as they are now.
    pub fn next_batch(
        &mut self,
        stop: &AtomicBool,
        mut notes: impl FnMut() -> avrel_codec::Result<BTreeMap<String, String>>,
    ) -> Result<Option<Batch>> {
        let (mut batch, mut first) = (Batch::default(), None::<Instant>);
        while !stop.load(Ordering::Relaxed)
            && batch.messages.len() < self.batch_size
            && batch.bytes < MOST_BATCH_BYTES
        {
            match self.consumer.poll(QUIET)? {
                Event::Message(message) => {
                    let content = match &mut self.decoding {
                        Some(decoding) => decoding
                            .open(&message)
                            .map(|it| it.map(|(number, datum)| Content::Avro(number, datum.into()))),
                        None => message.json(self.limits.max_depth).map(|it| it.map(|_| Content::Json)),
                    };
                    let content = match content {
                        Err(Error::Unusable(unusable)) => Content::Unusable(unusable.reason),
                        Ok(None) => {
                            Content::Tombstone(key_of(&message, &mut self.keys, self.key_field.as_deref())?)
                        }
                        Ok(Some(content)) => content,
                        Err(other) => return Err(other),
                    };
                    batch.bytes += 200
                        + 2 * message.value().map_or(0, <[u8]>::len)
                        + message.key().map_or(0, <[u8]>::len);
                    batch.messages.push((message.to_stored(), content));
                    first = first.or_else(|| Some(Instant::now()));
                }
                Event::Assigned => self.consumer.resume(&self.offsets(&notes()?))?,
                Event::Idle => {}
                Event::End => break,
            }
            if first.is_some_and(|first| first.elapsed() > LONGEST_WAIT) {
                break;
            }
        }
        batch.writers = self
            .decoding
            .iter()
            .flat_map(Decoding::readers)
            .map(|(_, it)| it.plan().writer().clone())
            .collect();
        Ok(first.map(|_| batch))
    }

    /// Adds the messages that the target does not have yet, and notes their offsets in the same load.
    ///
    /// A load has its target to itself, so this also holds while two loaders both believe that a partition is theirs.
    pub fn add(&self, batch: Batch, load: &mut Load) -> Result<Added> {
        let (mut next, mut added, mut usable) = (self.offsets(load.notes()), Added::default(), Vec::new());
        for (message, content) in batch.messages {
            let next = next.entry(message.partition).or_default();
            if message.offset < *next {
                continue;
            }
            *next = message.offset + 1;
            match content {
                Content::Unusable(reason) => added.rejected.push(Unusable { message, reason }),
                content => usable.push((message, content)),
            }
        }
        let messages = usable.iter().map(|(message, content)| match content {
            Content::Avro(number, datum) => Message::Avro(*number, datum),
            Content::Tombstone(key) => Message::Deletion(key),
            _ => Message::Json(message.value.as_deref().unwrap_or_default()),
        });
        added.unopened = added.rejected.len() as u64;
        let failures = load.add_messages(&batch.writers, &messages.collect::<Vec<_>>())?;
        added.rejected.extend(
            failures.into_iter().map(|(at, reason)| Unusable { message: usable[at].0.clone(), reason }),
        );
        added.rejected.sort_by_key(|it| (it.message.partition, it.message.offset));
        next.iter().for_each(|(partition, offset)| {
            load.note(format!("{}{partition}", self.note_prefix()), offset.to_string())
        });
        Ok(added)
    }

    /// Notes which root tables the topic fills. Fails if earlier loads filled only others, since they share the offsets.
    pub fn claim_tables(&self, layout: &Layout, load: &mut Load, may_be_new: bool) -> Result<()> {
        let (topic, roots) = (self.consumer.topic(), layout.tables().iter().filter(|it| it.holder.is_none()));
        let (key, names) = (format!("tables of {topic}"), Vec::from_iter(roots.map(|it| it.name.as_str())));
        match load.notes().get(&key) {
            Some(known) if !may_be_new && !known.split(", ").any(|it| names.contains(&it)) => {
                Err(Error::Kafka(format!(
                    "the target has offsets for loading {topic} into {known}, so other tables would miss its earlier messages; use another target"
                )))
            }
            _ => {
                load.note(key, names.join(", "));
                Ok(())
            }
        }
    }

    /// Tells the group of the offsets in a committed load's notes. Only tools that watch its lag use them.
    pub fn publish_progress(&self, notes: &BTreeMap<String, String>) {
        _ = self.consumer.commit(&self.offsets(notes), false);
    }
}

/// A key that is text is a field's value, or else may be JSON itself.
fn key_of(message: &kafka::Message, keys: &mut Printer, field: Option<&str>) -> Result<Vec<u8>> {
    let mut key = Vec::new();
    keys.key(message, &mut key)?;
    Ok(match (field, key.first()) {
        (_, Some(b'{' | b'n')) => key,
        (Some(field), _) => [format!("{{{}:", Json::from(field)).as_bytes(), &key, b"}"].concat(),
        (None, _) => message.key().unwrap_or_default().into(),
    })
}

impl Batch {
    /// The schemas of its Avro messages, and of all before them.
    pub fn writers(&self) -> &[Schema] {
        &self.writers
    }

    /// Fails on the first message that could not be opened.
    pub fn checked(mut self) -> Result<Batch> {
        let first = self.messages.iter().position(|it| matches!(it.1, Content::Unusable(_)));
        match first.map(|at| self.messages.swap_remove(at)) {
            Some((message, Content::Unusable(reason))) => Err(message.unusable(reason)),
            _ => Ok(self),
        }
    }

    /// What becomes of it while no message has given a type, so that there are no tables.
    pub fn without_rows(self) -> Added {
        let mut added = Added::default();
        for (message, content) in self.messages {
            let untyped = || avrel_codec::Error::invalid("it does not name its type");
            match content {
                Content::Tombstone(_) => added.tombstones += 1,
                Content::Unusable(reason) => added.rejected.push(Unusable { message, reason }),
                _ => added.rejected.push(Unusable { message, reason: untyped() }),
            }
        }
        Added { unopened: added.rejected.len() as u64, ..added }
    }

    /// Its JSON messages, to infer a schema from.
    pub fn json(&self) -> Input<'static> {
        let values = self
            .messages
            .iter()
            .filter(|it| matches!(it.1, Content::Json))
            .filter_map(|it| it.0.value.as_deref());
        let text: Vec<u8> = values.flat_map(|value| [value, b"\n"]).collect::<Vec<_>>().concat();
        Input::JsonLines(Box::new(io::Cursor::new(text)) as Box<dyn Read + Send>)
    }
}
