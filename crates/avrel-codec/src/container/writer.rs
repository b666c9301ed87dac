//! Writes a file, one block at a time.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use avrel_schema::{Kind, Limits, Schema, TypeId};
use foldhash::HashSet;
use serde::Serialize;

use super::compression::Compressor;
use super::{Blocks, Header};
use crate::binary::{Decoder, Encoder, write_long};
use crate::value::{self, Value};
use crate::{AtomicFile, DatumReader, Encode, Error, ErrorKind, Result};

/// As in Java.
const BLOCK_BYTES: usize = 64_000;
/// Records of no bytes never fill a block, but readers limit their number.
const EMPTY_RECORDS_PER_BLOCK: u64 = 1_000;

/// Gathers records, and frames them as blocks.
pub(crate) struct BlockBuilder {
    pub records: Encoder,
    pub count: u64,
    compressor: Compressor,
    sync: [u8; 16],
    limits: Limits,
    /// From this many bytes on, each record gets a closer look.
    watched_from: usize,
    /// Counts values of no bytes as a reader will, if the schema has any.
    counter: Option<DatumReader>,
    empty_items: u64,
}

impl BlockBuilder {
    pub(crate) fn new(header: &Header, level: Option<u32>, limits: Limits) -> Self {
        let mut builder = BlockBuilder {
            records: Encoder::default(),
            count: 0,
            compressor: Compressor::new(header.codec, level),
            sync: header.sync,
            limits,
            watched_from: 0,
            counter: repeats_empty_values(&header.schema).then(|| DatumReader::new(&header.schema)),
            empty_items: 0,
        };
        builder.set_limits(limits);
        builder
    }

    pub(crate) fn set_limits(&mut self, limits: Limits) {
        self.records = Encoder::new(std::mem::take(&mut self.records.out), &limits);
        self.watched_from = if self.counter.is_some() { 0 } else { BLOCK_BYTES.min(limits.max_block_bytes) };
        self.limits = limits;
    }

    /// Adds the record that `write` encodes, and appends to `out` any block that this completes.
    #[inline(always)]
    pub(crate) fn add(
        &mut self,
        out: &mut Vec<u8>,
        write: impl FnOnce(&mut Encoder) -> Result<()>,
    ) -> Result<()> {
        let start = self.records.checkpoint();
        write(&mut self.records).inspect_err(|_| self.records.roll_back(start))?;
        self.count += 1;
        let len = self.records.out.len();
        if len >= self.watched_from || (len == 0 && self.count == EMPTY_RECORDS_PER_BLOCK) {
            return self.complete(start.len, out);
        }
        Ok(())
    }

    /// What is written must stay within the limits, or it could not be read back.
    #[inline(never)]
    fn complete(&mut self, last_start: usize, out: &mut Vec<u8>) -> Result<()> {
        let Limits { max_block_bytes, max_empty_items, .. } = self.limits;
        let empty_items = self.check_alone(&self.records.out[last_start..]).inspect_err(|_| {
            self.records.out.truncate(last_start);
            self.count -= 1;
        })?;
        if self.records.out.len() > max_block_bytes || self.empty_items > max_empty_items - empty_items {
            let last = self.records.out.split_off(last_start);
            self.count -= 1;
            self.flush(out)?;
            (self.records.out, self.count) = (last, 1);
        }
        self.empty_items += empty_items;
        let len = self.records.out.len();
        if len >= BLOCK_BYTES.min(max_block_bytes) || (len == 0 && self.count == EMPTY_RECORDS_PER_BLOCK) {
            self.flush(out)?;
        }
        Ok(())
    }

    /// Checks that a block of just this record is within the limits, and counts its values of no bytes.
    fn check_alone(&self, record: &[u8]) -> Result<u64> {
        if record.len() > self.limits.max_block_bytes {
            return Err(Error::too_large("the record", self.limits.max_block_bytes));
        }
        let Some(counter) = &self.counter else { return Ok(0) };
        let mut input = Decoder::new(record, &self.limits);
        input.charge(record.is_empty().into())?;
        counter.check(&mut input)?;
        Ok(self.limits.max_empty_items - input.empty_items_left)
    }

    /// Appends a block of the records so far, if there are any.
    pub(crate) fn flush(&mut self, out: &mut Vec<u8>) -> Result<()> {
        if self.count > 0 {
            frame(self.count, self.compressor.run(&self.records.out)?, &self.sync, out);
            self.records.out.clear();
            (self.count, self.empty_items) = (0, 0);
        }
        Ok(())
    }

    /// Appends a block that is compressed already.
    pub(crate) fn copy(&mut self, count: u64, data: &[u8], out: &mut Vec<u8>) -> Result<()> {
        self.flush(out)?;
        frame(count, data, &self.sync, out);
        Ok(())
    }
}

/// Whether values of no bytes can repeat: as the items of an array, or as all the fields of a record.
fn repeats_empty_values(schema: &Schema) -> bool {
    let graph = schema.graph();
    let is_empty = |id: TypeId| match &graph[id].kind {
        Kind::Null => true,
        Kind::Fixed(fixed) => fixed.size == 0,
        Kind::Record(record) => record.fields.is_empty(),
        _ => false,
    };
    let (mut pending, mut seen) = (vec![schema.id()], HashSet::default());
    while let Some(id) = pending.pop() {
        let ty = &graph[id];
        if matches!(ty.kind, Kind::Array(_) | Kind::Record(_)) && !is_empty(id) && ty.children().all(is_empty)
        {
            return true;
        }
        pending.extend(ty.children().filter(|&child| seen.insert(child)));
    }
    false
}

fn frame(count: u64, data: &[u8], sync: &[u8; 16], out: &mut Vec<u8>) {
    write_long(out, count.cast_signed());
    write_long(out, data.len() as i64);
    out.extend_from_slice(data);
    out.extend_from_slice(sync);
}

/// Writes a container file. A record that does not fit is refused whole, and the writer goes on.
///
/// Call [`finish`](Self::finish) to learn whether the last block was written. Dropping the writer
/// also writes it, but cannot report a failure.
pub struct Writer<W: Write> {
    /// Absent after it has failed, since a part of a block may have gone out.
    stream: Option<W>,
    schema: Schema,
    builder: BlockBuilder,
    framed: Vec<u8>,
    checker: Option<DatumReader>,
}

impl Writer<AtomicFile> {
    /// Starts a file that appears only on [`commit`](Self::commit).
    pub fn create(path: impl AsRef<Path>, header: &Header) -> Result<Self> {
        let file = AtomicFile::create(path.as_ref())
            .map_err(|error| Error::from(error).in_file(path.as_ref().display()))?;
        Self::with_header(file, header)
    }

    /// Adds to a file, in its own schema and codec. Until [`commit`](Self::commit) it stays as it was.
    ///
    /// This works on a copy. To add to a large file in place, use [`append`](Writer::append).
    pub fn extend(path: impl AsRef<Path>) -> Result<Self> {
        let opened = (path.as_ref().metadata().and_then(|_| AtomicFile::append(path.as_ref())))
            .map_err(Error::from)
            .and_then(|mut file| Ok((Header::for_append(file.file())?, file)));
        let (header, file) = opened.map_err(|error| error.in_file(path.as_ref().display()))?;
        Ok(Self::continuing(file, &header))
    }

    /// Finishes the file and puts it in place.
    pub fn commit(self) -> Result<()> {
        Ok(self.finish()?.commit()?)
    }
}

impl<W: Read + Write + Seek> Writer<W> {
    /// Adds to a file in place, in its own schema and codec.
    ///
    /// The blocks that are there are never touched. If the process is killed, a part of a block may
    /// follow them, which readers report and [`repair`](super::repair) removes.
    pub fn append(mut file: W) -> Result<Self> {
        let header = Header::for_append(&mut file)?;
        Ok(Self::continuing(file, &header))
    }
}

impl Header {
    /// Reads the header of a file and moves to its end, which must be the end of a block.
    #[doc(hidden)]
    pub fn for_append(file: &mut (impl Read + Seek)) -> Result<Header> {
        file.rewind()?;
        let header = Blocks::new(&mut *file, Limits::DEFAULT)?.header;
        let (offset, mut last) = (file.seek(SeekFrom::End(-16))?, [0; 16]);
        file.read_exact(&mut last)?;
        if last != header.sync {
            return Err(Error::new(
                ErrorKind::Truncated,
                "the file ends inside a block; repair it before adding to it",
            )
            .at_offset(offset + 16));
        }
        Ok(header)
    }
}

impl<W: Write> Writer<W> {
    /// Starts a file with no compression. The stream needs no buffering of its own.
    pub fn new(stream: W, schema: &Schema) -> Result<Self> {
        Self::with_header(stream, &Header::new(schema))
    }

    /// Starts a file with this codec and metadata.
    pub fn with_header(mut stream: W, header: &Header) -> Result<Self> {
        stream.write_all(&header.to_bytes())?;
        Ok(Self::continuing(stream, header))
    }

    fn continuing(stream: W, header: &Header) -> Self {
        let builder = BlockBuilder::new(header, None, Limits::DEFAULT);
        Writer {
            stream: Some(stream),
            schema: header.schema.clone(),
            builder,
            framed: Vec::new(),
            checker: None,
        }
    }

    /// Sets the compression level, within [`Codec::levels`](super::Codec::levels).
    pub fn with_level(mut self, level: u32) -> Self {
        self.builder.compressor = Compressor::new(self.builder.compressor.codec, Some(level));
        self
    }

    /// Replaces the default limits.
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.builder.set_limits(limits);
        self.checker = None;
        self
    }

    /// The schema of the records.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Writes a generic value.
    #[inline]
    pub fn write(&mut self, value: &Value) -> Result<()> {
        self.add(|schema, out| value::encode(schema.graph(), schema.id(), value, out))
    }

    /// Writes a serde type.
    #[inline]
    pub fn serialize<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.add(|schema, out| crate::serde::serialize(schema, value, out))
    }

    /// Writes a generated type, whose schema must be the file's.
    #[inline]
    pub fn encode<T: Encode>(&mut self, value: &T) -> Result<()> {
        crate::datum::same_schema::<T>(&self.schema)?;
        if !std::ptr::eq(self.schema.graph(), T::schema().graph()) {
            // From now on the comparison is one of addresses.
            self.schema = T::schema().clone();
        }
        self.add(|_, out| value.encode(out))
    }

    /// Writes a datum that is encoded already, after checking it.
    pub fn write_datum(&mut self, datum: &[u8]) -> Result<()> {
        self.checker
            .get_or_insert_with(|| DatumReader::new(&self.schema).with_limits(self.builder.limits))
            .validate(datum)?;
        self.add(|_, out| {
            out.fixed(datum);
            Ok(())
        })
    }

    /// Ends the current block, and flushes the stream.
    pub fn flush(&mut self) -> Result<()> {
        self.builder.flush(&mut self.framed)?;
        self.send()?;
        Ok(self.stream.as_mut().map_or(Ok(()), W::flush)?)
    }

    /// Writes the last block, and returns the stream.
    pub fn finish(mut self) -> Result<W> {
        self.flush()?;
        self.stream.take().ok_or_else(failed_before)
    }

    #[inline(always)]
    fn add(&mut self, write: impl FnOnce(&Schema, &mut Encoder) -> Result<()>) -> Result<()> {
        self.builder.add(&mut self.framed, |out| write(&self.schema, out))?;
        if self.framed.is_empty() { Ok(()) } else { self.send() }
    }

    fn send(&mut self) -> Result<()> {
        let mut stream = self.stream.take().ok_or_else(failed_before)?;
        stream.write_all(&self.framed)?;
        self.framed.clear();
        self.stream = Some(stream);
        Ok(())
    }
}

#[cold]
fn failed_before() -> Error {
    Error::new(ErrorKind::Io(std::io::ErrorKind::Other), "an earlier write to this file failed")
}

impl<W: Write> Drop for Writer<W> {
    fn drop(&mut self) {
        if self.stream.is_some() && !std::thread::panicking() {
            _ = self.flush();
        }
    }
}
