//! Saves the intact blocks of a damaged file.

use std::io::{Read, Seek, Write};
use std::ops::Range;

use avrel_schema::Limits;

use super::{BlockBuilder, Blocks, Decompressor, RawBlock, Records};
use crate::{DatumReader, Error, ErrorKind, Result};

/// What [`repair`] saved and lost.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Repaired {
    /// How many blocks were saved.
    pub blocks: u64,
    /// How many records they hold.
    pub records: u64,
    /// What was left out, in order.
    pub losses: Vec<Loss>,
}

/// A stretch of a file that could not be read.
#[derive(Debug)]
#[non_exhaustive]
pub struct Loss {
    /// Where it is in the damaged file.
    pub bytes: Range<u64>,
    /// How many records its first block declared, if that can be believed.
    pub records: Option<u64>,
    /// What is wrong at its start.
    pub reason: String,
}

/// Copies the header and every block that ends with the sync marker and decodes whole.
///
/// A block that ends with the marker but is past a limit is an error, since a higher limit may save it.
pub fn repair(damaged: impl Read + Seek, mut out: impl Write, limits: Limits) -> Result<Repaired> {
    let mut blocks = Blocks::new(damaged, limits)?;
    let header = blocks.header.clone();
    let (reader, mut builder) =
        (DatumReader::new(&header.schema).with_limits(limits), BlockBuilder::new(&header, None, limits));
    let (mut raw, mut decompressor, mut framed) =
        (RawBlock::default(), Decompressor::default(), header.to_bytes());
    let mut read = |blocks: &mut Blocks<_>, raw: &mut RawBlock| -> Result<bool> {
        if !blocks.next(raw)? {
            return Ok(false);
        }
        let plain = decompressor
            .run(header.codec, &raw.data, limits.max_block_bytes)
            .map_err(|error| raw.place(error))?;
        Records::new(raw, header.codec, plain, &reader)?.for_each(|input| reader.check(input))?;
        Ok(true)
    };
    let mut repaired = Repaired::default();
    loop {
        out.write_all(&framed).map_err(Error::of_output)?;
        framed.clear();
        let start = blocks.input.offset;
        let error: Error = match read(&mut blocks, &mut raw) {
            Ok(false) => return out.flush().map(|()| repaired).map_err(Error::of_output),
            Ok(true) => {
                builder.copy(raw.count, &raw.data, &mut framed)?;
                (repaired.blocks, repaired.records) = (repaired.blocks + 1, repaired.records + raw.count);
                continue;
            }
            Err(error) if matches!(error.kind(), ErrorKind::Io(_)) => return Err(error),
            Err(error) => error,
        };
        let (declared_end, declared_records) = (blocks.input.offset, raw.count);
        if error.kind() == ErrorKind::Limit && blocks.is_framed(start) {
            return Err(error);
        }
        blocks.seek_past_sync(start)?;
        let mut resume = blocks.input.offset;
        // If the damage hit the marker itself, an intact block may start where this one claimed to end.
        if declared_end < resume {
            blocks.seek(declared_end)?;
            let is_intact = read(&mut blocks, &mut raw)
                .unwrap_or_else(|error| error.kind() == ErrorKind::Limit && blocks.is_framed(declared_end));
            if is_intact && blocks.input.offset == resume {
                resume = declared_end;
            }
            blocks.seek(resume)?;
        }
        let records = (resume.abs_diff(declared_end) < 16
            && declared_records > 0
            && declared_records <= limits.max_block_bytes as u64)
            .then_some(declared_records);
        repaired.losses.push(Loss { bytes: start..resume, records, reason: error.message().to_owned() });
    }
}
