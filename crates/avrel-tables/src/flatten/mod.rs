//! Loads messages into related tables, all or nothing.
//!
//! ```
//! use avrel_tables::{Input, Layout, Load, Mapping, Options, Target};
//!
//! let schema = r#"{"type": "record", "name": "Post", "fields": [{"name": "tags", "type": {"type": "array", "items": "string"}}]}"#;
//! let layout = Layout::new(&Mapping::of(&[schema.parse()?], "data"), &Default::default())?;
//! let mut rows = Vec::new();
//! let mut target = Target::batches(|table, batch| Ok(rows.push((table.name.clone(), batch.num_rows()))));
//! let options = Options::default();
//! let mut load = Load::begin(&mut target, &layout, &options)?;
//! load.add(Input::Json(Box::new(&br#"{"tags": ["a", "b"]}"#[..])), |_| Ok(()))?;
//! load.commit()?;
//! drop(target);
//! assert_eq!(rows, [("Post".into(), 1), ("Post_tags".into(), 2)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod decrypt;
mod deletions;
mod fit;
pub(crate) mod ledger;
mod merge;
mod messages;
mod shred;
mod writing;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use arrow_schema::SchemaRef;
use avrel_codec::binary::{Decoder, Encoder};
use avrel_codec::json::Encoding;
use avrel_codec::json::tokens::Scanner;
use avrel_codec::{Error, Result};
use avrel_schema::{Limits, Schema};
pub use decrypt::{AesGcm, Ciphertext, Decryptor};
use deletions::Deletions;
pub use messages::Reject;
use messages::{AvroRoute, Notes, Router};
use shred::{Shredded, Shredder};
pub use writing::Turn;
use writing::Writing;

use crate::input::{Chunk, Input, Width, Workers};
use crate::{Envelope, Layout, Table, Target};

/// How messages are read.
#[derive(Clone, Default)]
pub struct Options {
    /// How JSON messages name their types, if they do.
    pub envelope: Option<Envelope>,
    /// Which JSON they are in.
    pub encoding: Encoding,
    /// Whether a field that the mapping neither has nor ignores is left out and counted, rather than refused.
    pub drops_unknown: bool,
    /// Whether a bad message is handed over as a [`Reject`], rather than ending the load.
    pub keeps_rejects: bool,
    /// By the names that `encryptionName` gives, or `default`.
    pub decryptors: HashMap<String, Arc<dyn Decryptor>>,
    /// Whether a field with no decryptor is loaded as it is.
    pub keeps_ciphertext: bool,
    /// Whether a database's tables were altered to fit this layout, so that what is recorded of them no longer counts.
    pub is_migrated: bool,
    /// How many threads work at once; 0 means one.
    pub threads: usize,
    /// The limits on the input.
    pub limits: Limits,
}

/// What a load did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// How many messages were read, rejected ones included.
    pub messages: u64,
    /// How many were rejected.
    pub rejected: u64,
    /// How many were deletions that named a key of the tables.
    pub deletions: u64,
    /// How many were other deletions, which did nothing.
    pub unmatched_deletions: u64,
    /// Each table, with the number of rows written to it.
    pub rows: Vec<(String, u64)>,
    /// The fields that were left out, with how often.
    pub dropped: BTreeMap<String, u64>,
    /// The keys of the envelope that gave no column, with how often.
    pub envelope_keys: BTreeMap<String, u64>,
    /// How many CSV cells got a `'` so that a spreadsheet does not run them.
    pub guarded_cells: u64,
}

impl Summary {
    /// Adds what a later load did.
    pub fn add(&mut self, later: Summary) {
        (self.messages, self.rejected) = (self.messages + later.messages, self.rejected + later.rejected);
        self.guarded_cells += later.guarded_cells;
        self.deletions += later.deletions;
        self.unmatched_deletions += later.unmatched_deletions;
        messages::add_counts(&mut self.dropped, later.dropped);
        messages::add_counts(&mut self.envelope_keys, later.envelope_keys);
        for (table, rows) in later.rows {
            match self.rows.iter_mut().find(|known| known.0 == table) {
                Some(known) => known.1 += rows,
                None => self.rows.push((table, rows)),
            }
        }
    }
}

/// One message that is in memory, as those of a Kafka topic are.
#[derive(Clone, Copy)]
pub enum Message<'a> {
    /// One JSON value.
    Json(&'a [u8]),
    /// A datum, with the position of its writer's schema in a list.
    Avro(usize, &'a [u8]),
    /// The key of a message that is deleted, in plain JSON. In merge mode, an object with just the fields of a root's key
    /// removes that row with its children.
    Deletion(&'a [u8]),
}

/// A load in progress. Dropping it leaves the target as it was.
pub struct Load<'l, 't> {
    reading: Reading<'l>,
    writing: Writing<'l, 't>,
    workers: Workers,
}

struct Reading<'l> {
    layout: &'l Layout,
    options: &'l Options,
    router: Router<'l>,
    decryptors: Vec<Option<Arc<dyn Decryptor>>>,
    schemas: Vec<SchemaRef>,
}

/// The rows of one chunk, with how many messages it had.
type Outcome = (Vec<Shredded>, u32, Notes);

impl<'l, 't> Load<'l, 't> {
    /// Waits for other loads into the target, and refuses a layout that its tables cannot take.
    pub fn begin(target: &'l mut Target<'t>, layout: &'l Layout, options: &'l Options) -> Result<Self> {
        Load::in_turn(Turn::take(target)?, layout, options)
    }

    /// The same, for a target that is already held.
    #[doc(hidden)]
    pub fn in_turn(turn: Turn<'l, 't>, layout: &'l Layout, options: &'l Options) -> Result<Self> {
        let decryptor = |name: &String| match options.decryptors.get(name) {
            None if !options.keeps_ciphertext => {
                Err(Error::invalid(format!("there is no key or decryptor named `{name}`")))
            }
            found => Ok(found.cloned()),
        };
        let decryptors = layout.decryptors.iter().map(decryptor).collect::<Result<_>>()?;
        let schemas = layout.tables().iter().map(Table::arrow_schema).collect();
        let (reading, workers) = (
            Reading { layout, options, router: Router::new(layout, options), decryptors, schemas },
            Workers::new(options.threads, &options.limits)?,
        );
        Ok(Load {
            writing: workers.run(|| Writing::begin(turn, layout, options.is_migrated))?,
            reading,
            workers,
        })
    }

    /// Keeps a note in the target, which [`Target::notes`] gives back if the load is committed.
    pub fn note(&mut self, key: String, value: String) {
        self.writing.state.notes.insert(key, value);
    }

    /// The notes as they are now that no other load can change them.
    pub fn notes(&self) -> &BTreeMap<String, String> {
        &self.writing.state.notes
    }

    /// Adds the messages of one input.
    pub fn add(&mut self, input: Input, mut reject: impl FnMut(Reject) -> Result<()> + Send) -> Result<()> {
        let Load { reading, writing, workers } = self;
        if input.schema().is_none() {
            reading.check_json_has_one_root()?;
        }
        let route = input.schema().map(|writer| reading.router.avro_route(writer));
        let chunks = input.chunks(reading.width(), &reading.options.limits);
        let work = |chunk| {
            reading.shred(|rows, notes| match (&chunk, &route) {
                (Chunk::Json(piece), _) => reading.router.json_piece(piece, rows, notes),
                (Chunk::Avro(blocks), route) => route
                    .iter()
                    .flat_map(|route| blocks.iter().map(move |it| (route, it)))
                    .try_for_each(|(route, block)| reading.router.avro_block(route, block, rows, notes)),
            })
        };
        workers.in_rounds(chunks, 4, work, |round| writing.add(round, &mut reject))
    }

    /// Adds messages, and returns why each one that gave no rows did not, by its position. No such failure ends the load.
    pub fn add_messages(&mut self, writers: &[Schema], messages: &[Message]) -> Result<Vec<(usize, Error)>> {
        let Load { reading, writing, workers } = self;
        let (limits, summary) = (&reading.options.limits, &mut writing.summary);
        let routes: Vec<AvroRoute> = writers.iter().map(|writer| reading.router.avro_route(writer)).collect();
        let deleted = messages.iter().filter(|it| matches!(it, Message::Deletion(_))).count();
        let mut deletions =
            if deleted > 0 { Deletions::of(reading.layout, &reading.decryptors) } else { Vec::new() };
        let mut failures = Vec::new();
        let outcome = workers.run(|| {
            reading.shred(|rows, notes| {
                let mut scratch = Encoder::new(Vec::new(), limits);
                let mut add = |message: &Message| match *message {
                    Message::Json(text) => {
                        reading.check_json_has_one_root()?;
                        let mut input = Scanner::whole(text, limits.max_depth)?;
                        reading.router.json(&mut input, &mut scratch, rows, notes)
                    }
                    Message::Avro(writer, datum) => {
                        routes[writer].writer.validate(datum)?;
                        let input = &mut Decoder::new(datum, limits);
                        reading.router.avro(&routes[writer], input, &mut scratch, rows, notes)
                    }
                    Message::Deletion(key) => {
                        let (members, mut is_matched) =
                            (deletions::members(key, limits).unwrap_or_default(), false);
                        for table in &mut deletions {
                            is_matched |= table.add(&members, rows.len(table.draft), limits)?;
                        }
                        *if is_matched {
                            &mut summary.deletions
                        } else {
                            &mut summary.unmatched_deletions
                        } += 1;
                        Ok(())
                    }
                };
                failures.extend(
                    messages.iter().enumerate().filter_map(|(at, message)| Some((at, add(message).err()?))),
                );
                Ok(())
            })
        })?;
        summary.rejected += failures.len() as u64;
        let outcome = (outcome.0, (messages.len() - deleted) as u32, outcome.2);
        summary.messages += deleted as u64;
        workers.run(|| writing.add_with(outcome, deletions))?;
        Ok(failures)
    }

    /// Makes all its rows appear at once.
    pub fn commit(self) -> Result<Summary> {
        self.workers.run(|| self.writing.commit())
    }
}

impl Reading<'_> {
    fn shred(&self, read: impl FnOnce(&mut Shredder, &mut Notes) -> Result<()>) -> Result<Outcome> {
        let (mut rows, mut notes) = (Shredder::new(self.layout, &self.decryptors), Notes::default());
        read(&mut rows, &mut notes)?;
        let messages = rows.messages;
        Ok((rows.finish(&self.schemas)?, messages, notes))
    }

    fn width(&self) -> Width {
        let Layout { drafts, roots, .. } = self.layout;
        let all = drafts.iter().map(|draft| draft.columns.len()).sum();
        let records = roots.iter().filter(|root| root.schema.root().as_record().is_some());
        Width { all, loose: all - records.map(|root| drafts[root.draft].columns.len()).sum::<usize>() }
    }

    fn check_json_has_one_root(&self) -> Result<()> {
        if self.options.envelope.is_some() || self.layout.roots.len() == 1 {
            return Ok(());
        }
        Err(Error::invalid(
            "there are several types of message, so JSON needs a key that names each one's type",
        ))
    }
}
