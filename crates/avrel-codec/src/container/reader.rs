//! Reads a file from any stream, one block at a time.

use std::fs::File;
use std::io::{Read, Seek};
use std::ops::Range;
use std::path::Path;

use avrel_schema::{Limits, Schema};
use serde::de::DeserializeOwned;

use super::records::Progress;
use super::{Block, Blocks, Decompressor, Header, RawBlock, Records, StoredBlock};
use crate::binary::Decoder;
use crate::value::{Tape, Value, View};
use crate::{DatumReader, Decode, Error, Result};

/// Reads a container file. Memory is bounded by the largest block.
///
/// ```
/// # use avrel_codec::container::{Reader, Writer};
/// # let mut writer = Writer::new(Vec::new(), &r#""string""#.parse()?)?;
/// # writer.serialize("borrowed")?;
/// # let file = writer.finish()?;
/// let mut reader = Reader::new(file.as_slice())?;
/// while let Some(mut block) = reader.next_block()? {
///     while let Some(value) = block.next_value()? {
///         assert_eq!(value.as_str(), Some("borrowed"));
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Reader<R> {
    pub(crate) blocks: Blocks<R>,
    pub(crate) datums: DatumReader,
    raw: RawBlock,
    decompressor: Decompressor,
    scratch: Vec<u8>,
}

/// The size of a file, as its blocks declare it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Layout {
    pub blocks: u64,
    pub records: u64,
    pub bytes: u64,
}

impl Reader<File> {
    /// Opens a file and reads its header.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        File::open(&path)
            .map_err(Error::from)
            .and_then(Reader::new)
            .map_err(|error| error.in_file(path.as_ref().display()))
    }
}

impl<R: Read> Reader<R> {
    /// Reads the header. The stream needs no buffering of its own.
    pub fn new(stream: R) -> Result<Self> {
        Self::with_limits(stream, Limits::DEFAULT)
    }

    /// Like [`new`](Self::new), with other limits.
    pub fn with_limits(stream: R, limits: Limits) -> Result<Self> {
        let blocks = Blocks::new(stream, limits)?;
        let datums = DatumReader::new(&blocks.header.schema).with_limits(limits);
        Ok(Reader {
            blocks,
            datums,
            raw: RawBlock::default(),
            decompressor: Decompressor::default(),
            scratch: Vec::new(),
        })
    }

    /// Gives records of this schema, rather than of the file's.
    pub fn read_as(mut self, reader: &Schema) -> Self {
        self.datums =
            DatumReader::resolving(&self.blocks.header.schema, reader).with_limits(self.blocks.limits);
        self
    }

    /// What the file says of itself.
    pub fn header(&self) -> &Header {
        &self.blocks.header
    }

    /// The schema of the records that are given.
    pub fn schema(&self) -> &Schema {
        self.datums.plan().reader()
    }

    /// The next block, for records that borrow from it.
    pub fn next_block(&mut self) -> Result<Option<Block<'_>>> {
        if !self.load()? {
            return Ok(None);
        }
        let codec = self.blocks.header.codec;
        let records =
            Records::new(&self.raw, codec, self.decompressor.plain(codec, &self.raw.data), &self.datums)?;
        Ok(Some(Block { records, reader: &self.datums, tape: Tape::default(), scratch: &mut self.scratch }))
    }

    /// The next block as it is stored, for another thread to work on.
    pub fn next_stored(&mut self) -> Result<Option<StoredBlock>> {
        let mut raw = RawBlock::default();
        Ok(self.blocks.next(&mut raw)?.then_some(StoredBlock { raw, codec: self.blocks.header.codec }))
    }

    /// The records as owned values. The first error is the last item.
    pub fn values(self) -> impl Iterator<Item = Result<Value>> {
        self.each(|datums, input, _| Ok(View::read(datums.plan(), input)?.value().to_value()))
    }

    /// The records as a serde type. The first error is the last item.
    pub fn deserialize<T: DeserializeOwned>(self) -> impl Iterator<Item = Result<T>> {
        self.each(|datums, input, _| datums.plan.deserialize(input))
    }

    /// The records as a generated type, whatever version of its schema wrote them. The first error is the last item.
    pub fn decode<T: for<'a> Decode<'a>>(self) -> impl Iterator<Item = Result<T>> {
        self.read_as(T::schema()).each(|datums, input, scratch| {
            if datums.plan().is_identity() {
                return T::decode(input);
            }
            scratch.clear();
            crate::datum::appending(scratch, datums.limits(), |out| datums.rewrite(input, out))?;
            T::decode(&mut Decoder::new(scratch, datums.limits()))
        })
    }

    /// Reads the frames of the remaining blocks, without decompressing or checking their records.
    pub fn layout(mut self) -> Result<Layout> {
        let mut layout = Layout::default();
        while self.blocks.next(&mut self.raw)? {
            (layout.blocks, layout.records) =
                (layout.blocks + 1, layout.records.saturating_add(self.raw.count));
        }
        Ok(Layout { bytes: self.blocks.input.offset, ..layout })
    }

    fn load(&mut self) -> Result<bool> {
        let Reader { blocks, raw, decompressor, .. } = self;
        Ok(blocks.next(raw)?
            && decompressor
                .run(blocks.header.codec, &raw.data, blocks.limits.max_block_bytes)
                .map_err(|it| raw.place(it))
                .map(|_| true)?)
    }

    fn each<T>(
        mut self,
        mut read: impl for<'a> FnMut(&'a DatumReader, &mut Decoder<'a>, &mut Vec<u8>) -> Result<T>,
    ) -> impl Iterator<Item = Result<T>> {
        let (mut progress, mut has_failed) = (None::<Progress>, false);
        let mut next = move || loop {
            let codec = self.blocks.header.codec;
            if progress.is_some() {
                let plain = self.decompressor.plain(codec, &self.raw.data);
                let mut records = Records::resume(&self.raw, codec, plain, self.datums.limits(), progress);
                if let Some(value) = records.next(|input| read(&self.datums, input, &mut self.scratch))? {
                    progress = Some(records.progress());
                    return Ok(Some(value));
                }
            }
            let Some(block) = self.next_block()? else { return Ok(None) };
            progress = Some(block.records.progress());
        };
        std::iter::from_fn(move || {
            if has_failed { None } else { next().inspect_err(|_| has_failed = true).transpose() }
        })
    }
}

impl<R: Read + Seek> Reader<R> {
    /// Limits it to the blocks whose leading sync marker starts in this range of bytes.
    ///
    /// Ranges that tile a file give each block to exactly one reader, as Hadoop's splits do.
    /// Records in errors are then counted from the start of the range.
    pub fn range(mut self, bytes: Range<u64>) -> Result<Self> {
        // Starting no earlier than the header's own marker keeps a copy of it in the metadata from counting.
        self.blocks.seek_past_sync(bytes.start.max(self.blocks.header_len - 16))?;
        self.blocks.end = bytes.end;
        Ok(self)
    }
}
