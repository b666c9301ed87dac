//! A block that has been read, but not yet decompressed.

use std::cell::RefCell;
use std::ops::Range;

use super::{Codec, Decompressor, RawBlock, Records};
use crate::binary::Decoder;
use crate::{DatumReader, Result};

/// One block, apart from its file.
pub struct StoredBlock {
    pub(super) raw: RawBlock,
    pub(super) codec: Codec,
}

thread_local! {
    /// Setting a codec up costs about as much as a small block does.
    static DECOMPRESSOR: RefCell<Decompressor> = RefCell::default();
}

impl StoredBlock {
    /// Datums one after another, with their positions among all those of their source.
    pub fn of_datums(data: Vec<u8>, records: Range<u64>) -> StoredBlock {
        StoredBlock {
            raw: RawBlock {
                preceding: records.start,
                count: records.end - records.start,
                data,
                ..RawBlock::default()
            },
            codec: Codec::Null,
        }
    }

    /// How many records it claims to hold.
    pub fn count(&self) -> u64 {
        self.raw.count
    }

    /// Its size as it is stored.
    pub fn size(&self) -> usize {
        self.raw.data.len()
    }

    /// Calls `read` at the start of each record, with its number in the file. Errors get their place.
    pub fn for_each(
        &self,
        datums: &DatumReader,
        mut read: impl FnMut(&mut Decoder, u64) -> Result<()>,
    ) -> Result<()> {
        let (mut decompressor, mut number) = (DECOMPRESSOR.take(), self.raw.preceding);
        let plain = decompressor
            .run(self.codec, &self.raw.data, datums.limits().max_block_bytes)
            .map_err(|error| self.raw.place(error))?;
        Records::new(&self.raw, self.codec, plain, datums)?.for_each(|input| {
            number += 1;
            read(input, number)
        })?;
        DECOMPRESSOR.set(decompressor);
        Ok(())
    }
}
