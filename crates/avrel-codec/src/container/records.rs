//! Goes through the records of one block.

use avrel_schema::Limits;
use serde::Deserialize;

use super::{Codec, RawBlock};
use crate::binary::Decoder;
use crate::value::{Tape, ValueRef};
use crate::{DatumReader, Error, Result};

/// How far a block has been read.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    pub position: usize,
    pub done: u64,
    pub empty_items_left: u64,
}

/// The plain bytes of a block, and what is needed to say where a fault is.
pub(crate) struct Records<'a> {
    pub input: Decoder<'a>,
    pub count: u64,
    pub done: u64,
    preceding: u64,
    /// That of the data if it is stored plain, and otherwise of the block.
    offset: Option<u64>,
    is_plain: bool,
}

impl<'a> Records<'a> {
    /// Refuses a count that the bytes cannot hold, before any time is spent on it.
    pub(crate) fn new(raw: &RawBlock, codec: Codec, plain: &'a [u8], reader: &DatumReader) -> Result<Self> {
        let mut records = Self::resume(raw, codec, plain, reader.limits(), None);
        let checked = if reader.plan().root().is_empty {
            records.input.charge(raw.count)
        } else if raw.count > plain.len() as u64 {
            Err(Error::malformed(format!(
                "the block claims {} records, but has only {} bytes",
                raw.count,
                plain.len()
            )))
        } else {
            Ok(())
        };
        checked.map_err(|error| raw.place(error))?;
        Ok(records)
    }

    /// Datums that were just encoded, and so have no place in a file.
    pub(crate) fn in_memory(bytes: &'a [u8], count: u64, limits: &Limits) -> Self {
        Records {
            input: Decoder::new(bytes, limits),
            count,
            done: 0,
            preceding: 0,
            offset: None,
            is_plain: false,
        }
    }

    #[inline]
    pub(super) fn resume(
        raw: &RawBlock,
        codec: Codec,
        plain: &'a [u8],
        limits: &Limits,
        from: Option<Progress>,
    ) -> Self {
        let (is_plain, mut input) = (codec == Codec::Null, Decoder::new(plain, limits));
        if let Some(from) = from {
            (input.rest, input.empty_items_left) = (&plain[from.position..], from.empty_items_left);
        }
        let (done, offset) =
            (from.map_or(0, |from| from.done), Some(if is_plain { raw.data_offset } else { raw.offset }));
        Records { input, count: raw.count, done, preceding: raw.preceding, offset, is_plain }
    }

    #[inline]
    pub(super) fn progress(&self) -> Progress {
        Progress {
            position: self.input.position(),
            done: self.done,
            empty_items_left: self.input.empty_items_left,
        }
    }

    /// Runs `read` on the next record. After the last, any bytes that are left are an error.
    #[inline(always)]
    pub(crate) fn next<T>(&mut self, read: impl FnOnce(&mut Decoder<'a>) -> Result<T>) -> Result<Option<T>> {
        if self.done == self.count {
            return if self.input.rest().is_empty() { Ok(None) } else { Err(self.left_over()) };
        }
        self.done += 1;
        read(&mut self.input).map(Some).map_err(|error| self.place(error))
    }

    #[inline(always)]
    pub(crate) fn for_each(&mut self, mut read: impl FnMut(&mut Decoder<'a>) -> Result<()>) -> Result<()> {
        while self.next(&mut read)?.is_some() {}
        Ok(())
    }

    #[cold]
    fn left_over(&mut self) -> Error {
        let left = self.input.rest().len();
        self.place(Error::malformed(format!(
            "{left} bytes are left after the block's {} records",
            self.count
        )))
    }

    /// Also ends the block, since nothing after a fault can be trusted.
    #[cold]
    fn place(&mut self, error: Error) -> Error {
        let (position, record) =
            (if self.is_plain { self.input.position() } else { 0 }, self.preceding + self.done.max(1));
        (self.done, self.input.rest) = (self.count, &[]);
        match self.offset {
            Some(offset) => error.at_offset(offset + position as u64).in_record(record),
            None => error,
        }
    }
}

impl RawBlock {
    #[cold]
    pub(crate) fn place(&self, error: Error) -> Error {
        error.at_offset(self.offset).in_record(self.preceding.saturating_add(1))
    }
}

/// The records of one block. What is read from it may borrow its strings and bytes.
pub struct Block<'a> {
    pub(super) records: Records<'a>,
    pub(super) reader: &'a DatumReader,
    pub(super) tape: Tape<'a>,
    pub(super) scratch: &'a mut Vec<u8>,
}

impl<'a> Block<'a> {
    /// How many records are left.
    pub fn remaining(&self) -> u64 {
        self.records.count - self.records.done
    }

    /// The next record as a borrowed value. This is the fastest way to read without generated code.
    #[inline]
    pub fn next_value(&mut self) -> Result<Option<ValueRef<'_>>> {
        let plan = self.reader.plan();
        match self.records.next(|input| self.tape.read(plan, input))? {
            Some(()) => Ok(Some(self.tape.value(plan.reader()))),
            None => Ok(None),
        }
    }

    /// The next record as a serde type.
    #[inline]
    pub fn deserialize<T: Deserialize<'a>>(&mut self) -> Result<Option<T>> {
        self.records.next(|input| self.reader.plan.deserialize(input))
    }

    /// The remaining records as a generated type, whose schema must be the reader's.
    pub fn decode<T: crate::Decode<'a>>(mut self) -> impl Iterator<Item = Result<T>> {
        let mut failure = crate::datum::same_schema::<T>(self.reader.plan().reader()).err();
        let mut records = Records::in_memory(&[], 0, self.reader.limits());
        if failure.is_none() && self.reader.plan().is_identity() {
            records = self.records;
        } else if failure.is_none() {
            let mut out = crate::binary::Encoder::new(std::mem::take(self.scratch), self.reader.limits());
            out.out.clear();
            let mut count = 0;
            failure = self
                .records
                .for_each(|input| self.reader.rewrite(input, &mut out).map(|()| count += 1))
                .err();
            *self.scratch = out.into_bytes();
            records = Records::in_memory(self.scratch, count, self.reader.limits());
        }
        std::iter::from_fn(move || records.next(T::decode).transpose().or_else(|| failure.take().map(Err)))
    }
}
