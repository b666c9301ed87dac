//! Streams records from container files or JSON into a container file or JSON, on several threads.
//!
//! ```
//! use avrel_codec::convert::{Conversion, Format};
//! use avrel_codec::container::{Codec, Header, Reader};
//! use avrel_codec::json::{Encoding, FromJson};
//!
//! let schema = r#""long""#.parse()?;
//! let header = Header::new(&schema).with_codec(Codec::Deflate);
//! let mut to_avro = Conversion::new(Vec::new(), Format::container(header)).threads(2);
//! to_avro.add_json("[1, 2, 3]".as_bytes(), &FromJson::new(&schema, Encoding::Plain))?;
//! let (file, _) = to_avro.finish()?;
//!
//! let mut to_json = Conversion::new(Vec::new(), Format::json_lines(Encoding::Plain)).skip(1);
//! to_json.add_container(Reader::new(file.as_slice())?)?;
//! assert_eq!(to_json.finish()?, (b"2\n3\n".to_vec(), 2));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod output;
mod pipeline;

use std::io::{Read, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use avrel_schema::Schema;
pub use output::Format;
use output::Producer;
use pipeline::Turn;

use crate::binary::Encoder;
use crate::container::{BlockBuilder, Blocks, Decompressor, RawBlock, Reader, Records};
use crate::json::FromJson;
use crate::json::split::{Piece, Splitter};
use crate::{DatumReader, Error, Result};

/// How much stored data one thread takes at a time.
const GROUP_BYTES: usize = 256 << 10;
/// A container file with less stored data than this shares blocks with its neighbours.
const SMALL_INPUT_BYTES: usize = 32 << 10;

/// One output, fed from any number of inputs. The order of records is kept, and memory is bounded.
///
/// After an error, the output holds the records that came before the fault.
pub struct Conversion<W> {
    out: W,
    format: Format,
    threads: usize,
    /// Which records to keep, counted across the container inputs.
    wanted: Range<u64>,
    seen: u64,
    written: u64,
    has_started: bool,
    /// The last records of small inputs, which wait for more to fill their block.
    open: Option<Box<BlockBuilder>>,
}

/// Some blocks, each with the records of it that are wanted, and any failure that came after them.
#[derive(Default)]
struct Group {
    blocks: Vec<(RawBlock, Range<u64>)>,
    len: usize,
    /// Roughly how many bytes they take.
    size: usize,
    failure: Option<Error>,
}

impl<W: Write + Send> Conversion<W> {
    /// Uses one thread. The stream needs no buffering of its own.
    pub fn new(out: W, format: Format) -> Self {
        Conversion {
            out,
            format,
            threads: 1,
            wanted: 0..u64::MAX,
            seen: 0,
            written: 0,
            has_started: false,
            open: None,
        }
    }

    /// Sets how many threads work at once. The output is the same for any number.
    pub fn threads(self, threads: usize) -> Self {
        Conversion { threads: threads.max(1), ..self }
    }

    /// Leaves out the first records of the container inputs. Whole blocks of them are not decompressed.
    pub fn skip(self, records: u64) -> Self {
        Conversion { wanted: records..records.saturating_add(self.wanted.end - self.wanted.start), ..self }
    }

    /// Stops reading container inputs after this many records.
    pub fn limit(self, records: u64) -> Self {
        Conversion { wanted: self.wanted.start..self.wanted.start.saturating_add(records), ..self }
    }

    /// Whether the limit has been reached.
    pub fn is_full(&self) -> bool {
        self.seen >= self.wanted.end
    }

    /// Adds the records of a container file, and returns how many. Each one is checked.
    pub fn add_container<R: Read + Send>(&mut self, mut reader: Reader<R>) -> Result<u64> {
        if let Some(schema) = self.format.schema().filter(|&schema| schema != reader.schema()) {
            reader = reader.read_as(schema);
        }
        let Reader { mut blocks, datums, .. } = reader;
        let (codec, limits) = (blocks.header.codec, blocks.limits);
        let (wanted, mut seen, mut added) = (self.wanted.clone(), self.seen, 0);
        let mut read =
            |group: &mut Group, bytes| fill(group, bytes, &mut blocks, &wanted, &mut seen, &mut added);
        let work =
            |producer: &mut Producer, decompressor: &mut Decompressor, group: &mut Group, turn: &mut Turn| {
                for (raw, wanted) in &group.blocks[..group.len] {
                    let plain = decompressor
                        .run(codec, &raw.data, limits.max_block_bytes)
                        .map_err(|error| raw.place(error))?;
                    let stored = (*wanted == (0..raw.count)).then_some((codec, raw.data.as_slice()));
                    producer.add(Records::new(raw, codec, plain, &datums)?, wanted.clone(), stored, turn)?;
                }
                group.failure.take().map_or(Ok(()), Err)
            };
        let result = self.merge_start(&datums, &mut read, work).and_then(|has_more| match has_more {
            true => self.run(&datums, |group| Ok(read(group, GROUP_BYTES)), work),
            false => Ok(()),
        });
        (self.seen, self.written) = (seen, self.written + added);
        result.map(|()| added)
    }

    /// Adds JSON values, and returns how many. They may be lines, pretty-printed values in a row, or one array.
    ///
    /// If the schema is itself an array, a leading `[` starts the first value; see [`add_json_array`](Self::add_json_array).
    pub fn add_json(&mut self, input: impl Read + Send, json: &FromJson) -> Result<u64> {
        self.add_values(input, json, !json.accepts_arrays())
    }

    /// Like [`add_json`](Self::add_json), but a leading `[` always opens the list of values.
    pub fn add_json_array(&mut self, input: impl Read + Send, json: &FromJson) -> Result<u64> {
        self.add_values(input, json, true)
    }

    /// Adds the datums that `next` appends to a buffer, until it returns false.
    pub fn add_datums(
        &mut self,
        schema: &Schema,
        mut next: impl FnMut(&mut Vec<u8>) -> Result<bool> + Send,
    ) -> Result<u64> {
        let (datums, mut added) = (DatumReader::resolving(schema, self.format.schema().unwrap_or(schema)), 0);
        let read = |(bytes, count): &mut (Vec<u8>, u64)| {
            bytes.clear();
            *count = 0;
            while bytes.len() + (*count as usize) < GROUP_BYTES && next(bytes)? {
                *count += 1;
            }
            added += *count;
            Ok(*count > 0)
        };
        self.run(&datums, read, |producer, (): &mut (), (bytes, count), turn| {
            producer.add(Records::in_memory(bytes, *count, datums.limits()), 0..*count, None, turn)
        })?;
        self.written += added;
        Ok(added)
    }

    /// Ends the output, and returns it with the number of records.
    pub fn finish(mut self) -> Result<(W, u64)> {
        self.end_open_block()?;
        self.format.close(self.has_started, &mut self.out)?;
        self.out.flush()?;
        Ok((self.out, self.written))
    }

    fn add_values(&mut self, input: impl Read + Send, json: &FromJson, unwraps_array: bool) -> Result<u64> {
        let limits = *json.limits();
        let datums = DatumReader::resolving(json.schema(), self.format.schema().unwrap_or(json.schema()))
            .with_limits(limits);
        let mut splitter = Splitter::new(input, unwraps_array, limits.max_block_bytes);
        let added = AtomicU64::new(0);
        self.run(
            &datums,
            |piece: &mut Piece| splitter.next(piece),
            |producer, buffer: &mut Vec<u8>, piece, turn| {
                let (mut count, mut datum) = (0, Encoder::new(std::mem::take(buffer), &limits));
                let result = piece.for_each(|input| {
                    count += 1;
                    producer.add_new(&mut datum, turn, |out| json.write(input, out))
                });
                *buffer = datum.into_bytes();
                added.fetch_add(count, Ordering::Relaxed);
                result
            },
        )?;
        let added = added.into_inner();
        self.written += added;
        Ok(added)
    }

    /// Adds the start of an input to the open block of a container, and says whether more may follow.
    fn merge_start(
        &mut self,
        datums: &DatumReader,
        mut read: impl FnMut(&mut Group, usize) -> bool,
        work: impl Fn(&mut Producer, &mut Decompressor, &mut Group, &mut Turn) -> Result<()>,
    ) -> Result<bool> {
        if !self.format.is_container() {
            return Ok(true);
        }
        let mut producer = Producer::new(&self.format, datums, None, self.open.take());
        let (mut group, mut decompressor, mut left) =
            (Group::default(), Decompressor::default(), SMALL_INPUT_BYTES);
        let result = pipeline::run_one(
            |turn| {
                while left > 0 && read(&mut group, left) {
                    left = left.saturating_sub(group.size);
                    work(&mut producer, &mut decompressor, &mut group, turn)?;
                }
                Ok(())
            },
            |bytes| self.format.write(bytes, &mut self.has_started, &mut self.out),
        );
        self.open = producer.into_open_block();
        result.map(|()| left == 0).or_else(|error| self.end_open_block().and(Err(error)))
    }

    fn end_open_block(&mut self) -> Result<()> {
        let Some(mut open) = self.open.take() else { return Ok(()) };
        let mut block = Vec::new();
        open.flush(&mut block)?;
        self.format.write(&block, &mut self.has_started, &mut self.out)
    }

    fn run<P: Default, S: Default>(
        &mut self,
        datums: &DatumReader,
        read: impl FnMut(&mut P) -> Result<bool> + Send,
        work: impl Fn(&mut Producer, &mut S, &mut P, &mut Turn) -> Result<()> + Sync,
    ) -> Result<()> {
        self.end_open_block()?;
        let Conversion { out, format, has_started, .. } = self;
        let (format, to_json) = (&*format, format.to_json(datums));
        pipeline::run(
            self.threads,
            datums.limits(),
            read,
            || (Producer::new(format, datums, to_json.as_ref(), None), S::default()),
            |(producer, state), piece, turn| {
                let result = work(producer, state, piece, turn);
                producer.flush(turn).and(result)
            },
            |bytes| format.write(bytes, has_started, out),
        )
    }
}

/// Reads blocks until the group has `bytes`, or a pipe would make it wait. False if there is nothing in it.
fn fill(
    group: &mut Group,
    bytes: usize,
    blocks: &mut Blocks<impl Read>,
    wanted: &Range<u64>,
    seen: &mut u64,
    added: &mut u64,
) -> bool {
    (group.size, group.len) = (0, 0);
    while *seen < wanted.end && group.size < bytes && (group.len == 0 || blocks.has_buffered()) {
        if group.len == group.blocks.len() {
            group.blocks.push(Default::default());
        }
        let (raw, kept) = &mut group.blocks[group.len];
        match blocks.next(raw) {
            Ok(true) => {}
            Ok(false) => break,
            Err(error) => {
                group.failure = Some(error);
                blocks.stop();
                return true;
            }
        }
        *kept = wanted.start.saturating_sub(*seen).min(raw.count)..(wanted.end - *seen).min(raw.count);
        *seen = seen.saturating_add(raw.count).min(u64::MAX - 1);
        if !kept.is_empty() || raw.count == 0 {
            *added = added.saturating_add(kept.end - kept.start);
            (group.size, group.len) = (group.size + raw.data.len() + 256, group.len + 1);
        }
    }
    group.len > 0
}
