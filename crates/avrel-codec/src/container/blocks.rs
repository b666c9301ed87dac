//! Reads the frames of blocks, without looking inside them.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use avrel_schema::Limits;

use super::Header;
use crate::binary::Decoder;
use crate::{Error, ErrorKind, Result};

/// A stream that knows its offset.
pub(super) struct Input<R> {
    stream: BufReader<R>,
    pub offset: u64,
}

impl<R: Read> Input<R> {
    fn buffered(&mut self) -> Result<&[u8]> {
        while let Err(error) = self.stream.fill_buf() {
            if error.kind() != io::ErrorKind::Interrupted {
                return Err(error.into());
            }
        }
        Ok(self.stream.buffer())
    }

    pub(super) fn long(&mut self) -> Result<i64> {
        let mut bytes = [0x80; 10];
        for byte in &mut bytes {
            *byte = *self.buffered()?.first().ok_or_else(cut_short)?;
            self.stream.consume(1);
            self.offset += 1;
            if *byte < 0x80 {
                break;
            }
        }
        Decoder::new(&bytes, &Limits::DEFAULT).long()
    }

    pub(super) fn size(&mut self, what: &str, limit: usize) -> Result<usize> {
        match self.long()? {
            size @ ..0 => Err(Error::malformed(format!("{what} has the negative size {size}"))),
            size => usize::try_from(size)
                .ok()
                .filter(|&size| size <= limit)
                .ok_or_else(|| Error::too_large(what, limit)),
        }
    }

    /// Replaces `out`. It grows only as bytes arrive, never on the word of a length.
    pub(super) fn bytes(&mut self, len: usize, out: &mut Vec<u8>) -> Result<()> {
        let mut filled = 0;
        out.truncate(len);
        while filled < len {
            if filled == out.len() {
                out.resize(len.min(2 * filled + (128 << 10)), 0);
            }
            match self.stream.read(&mut out[filled..]) {
                Ok(0) => return Err(cut_short()),
                Ok(read) => (filled, self.offset) = (filled + read, self.offset + read as u64),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    pub(super) fn sync(&mut self) -> Result<[u8; 16]> {
        let mut sync = [0; 16];
        match self.stream.read_exact(&mut sync) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Err(cut_short()),
            other => other?,
        }
        self.offset += 16;
        Ok(sync)
    }
}

#[cold]
fn cut_short() -> Error {
    Error::new(ErrorKind::Truncated, "the file ends inside the block that starts here")
}

/// A block as it is stored.
#[derive(Default)]
pub(crate) struct RawBlock {
    /// Where its frame starts.
    pub offset: u64,
    /// Where its data starts.
    pub data_offset: u64,
    /// How many records came before it.
    pub preceding: u64,
    pub count: u64,
    pub data: Vec<u8>,
}

pub(crate) struct Blocks<R> {
    pub(super) input: Input<R>,
    pub header: Header,
    pub limits: Limits,
    pub(super) header_len: u64,
    /// Blocks whose leading sync marker starts here or later are someone else's.
    pub(super) end: u64,
    records: u64,
}

impl<R: Read> Blocks<R> {
    pub(crate) fn new(stream: R, limits: Limits) -> Result<Self> {
        // Small, so that most of a block is read straight into place.
        let mut input = Input { stream: BufReader::with_capacity(4 << 10, stream), offset: 0 };
        let header = Header::read(&mut input, limits.max_block_bytes)?;
        Ok(Blocks { header_len: input.offset, input, header, limits, end: u64::MAX, records: 0 })
    }

    /// Fills `block`, unless the file has ended.
    pub(crate) fn next(&mut self, block: &mut RawBlock) -> Result<bool> {
        if self.input.offset - 16 >= self.end || self.input.buffered()?.is_empty() {
            return Ok(false);
        }
        (block.offset, block.preceding, block.count) = (self.input.offset, self.records, 0);
        self.frame(block)
            .map_err(|error| error.at_offset(block.offset).in_record(block.preceding.saturating_add(1)))?;
        self.records = self.records.saturating_add(block.count);
        Ok(true)
    }

    /// Makes it end here, as it must after a failure.
    pub(crate) fn stop(&mut self) {
        self.end = 0;
    }

    /// Whether the start of another block has already arrived.
    pub(crate) fn has_buffered(&self) -> bool {
        !self.input.stream.buffer().is_empty()
    }

    fn frame(&mut self, block: &mut RawBlock) -> Result<()> {
        block.count = self
            .input
            .long()?
            .try_into()
            .map_err(|_| Error::malformed("the block has a negative number of records"))?;
        let size = self.input.size("the block", self.limits.max_block_bytes)?;
        block.data_offset = self.input.offset;
        self.input.bytes(size, &mut block.data)?;
        if self.input.sync()? != self.header.sync {
            return Err(Error::malformed(
                "the block that starts here does not end with the file's sync marker",
            ));
        }
        Ok(())
    }
}

impl<R: Read + Seek> Blocks<R> {
    pub(super) fn seek(&mut self, offset: u64) -> Result<()> {
        self.input.offset = self.input.stream.seek(SeekFrom::Start(offset))?;
        Ok(())
    }

    /// Whether a block at `offset` ends with the sync marker where it says, however large it is. Moves there.
    pub(super) fn is_framed(&mut self, offset: u64) -> bool {
        let mut marker = || {
            self.seek(offset)?;
            self.input.long()?;
            let size = self.input.size("the block", usize::MAX)?;
            self.seek(self.input.offset.saturating_add(size as u64))?;
            self.input.sync()
        };
        marker().is_ok_and(|sync| sync == self.header.sync)
    }

    /// Moves past the first sync marker that starts at or after `offset`, or to the end.
    pub(super) fn seek_past_sync(&mut self, offset: u64) -> Result<()> {
        self.seek(offset)?;
        let mut window = Vec::new();
        loop {
            let start = self.input.offset - window.len() as u64;
            let read = (&mut self.input.stream).take(64 << 10).read_to_end(&mut window)?;
            self.input.offset += read as u64;
            match memchr::memmem::find(&window, &self.header.sync) {
                Some(at) => return self.seek(start + at as u64 + 16),
                None if read == 0 => return Ok(()),
                None => drop(window.drain(..window.len().saturating_sub(15))),
            }
        }
    }
}
