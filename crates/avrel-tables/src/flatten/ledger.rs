//! Works out which rows a later one with the same key replaces, in bounded memory.
//!
//! Keys are spread over temporary files by their hash, so that each file's can be compared by themselves.

use std::hash::BuildHasher;
use std::io::{Read, Seek, Write};

use arrow_array::RecordBatch;
use avrel_codec::Result;
use foldhash::HashMap;
use tempfile::SpooledTempFile;

use crate::Table;
use crate::text::Values;

const NO_TABLE: usize = u32::MAX as usize;
const BUCKETS: usize = 64;
const BUFFER_BYTES: usize = 64 << 10;
/// The row, its table, whether it claims the key, and the key's length.
const HEAD: usize = 8 + 4 + 1 + 4;

pub(crate) struct Ledger {
    buckets: Vec<(Vec<u8>, SpooledTempFile)>,
    hasher: foldhash::quality::RandomState,
    key: Vec<u8>,
}

/// For each table, a bit for each row that is replaced.
#[derive(Default)]
pub(crate) struct Replaced(HashMap<u32, Vec<u64>>);

impl Replaced {
    pub(crate) fn has(&self, table: usize, row: u64) -> bool {
        self.0
            .get(&(table as u32))
            .and_then(|bits| bits.get(row as usize / 64))
            .is_some_and(|word| word >> (row % 64) & 1 == 1)
    }

    fn add(&mut self, (table, row): (u32, u64)) {
        let (bits, word) = (self.0.entry(table).or_default(), row as usize / 64);
        bits.resize(bits.len().max(word + 1), 0);
        bits[word] |= 1 << (row % 64);
    }
}

/// One row's part in the ledger.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    /// The root or parent table whose key it has.
    pub top: usize,
    pub table: usize,
    pub row: u64,
    /// Whether it replaces earlier rows. One that does not is replaced by any that does, and must come after them all.
    pub claims: bool,
}

impl Ledger {
    pub(crate) fn new() -> Ledger {
        Ledger {
            buckets: (0..BUCKETS).map(|_| (Vec::new(), SpooledTempFile::new(0))).collect(),
            hasher: Default::default(),
            key: Vec::new(),
        }
    }

    /// `write` appends the text of each part of the key.
    pub(crate) fn add(
        &mut self,
        entry: Entry,
        parts: usize,
        mut write: impl FnMut(usize, &mut Vec<u8>),
    ) -> Result<()> {
        self.key.clear();
        self.key.extend((entry.top as u32).to_le_bytes());
        for part in 0..parts {
            write(part, &mut self.key);
            // No text holds this byte.
            self.key.push(0xff);
        }
        let (buffer, file) = &mut self.buckets[self.hasher.hash_one(&self.key) as usize % BUCKETS];
        buffer.extend(
            entry
                .row
                .to_le_bytes()
                .into_iter()
                .chain((entry.table as u32).to_le_bytes())
                .chain([entry.claims.into()]),
        );
        buffer.extend((self.key.len() as u32).to_le_bytes());
        buffer.extend_from_slice(&self.key);
        if buffer.len() >= BUFFER_BYTES {
            file.write_all(buffer)?;
            buffer.clear();
        }
        Ok(())
    }

    /// Adds each row of a batch, from `first` on. A child's key starts with that of its top table.
    pub(crate) fn add_batch(&mut self, first: Entry, tables: &[Table], batch: &RecordBatch) -> Result<()> {
        let key = tables[first.table].key().take(tables[first.top].key().count());
        let key: Vec<Values> = key.map(|(at, column)| Values::new(column.scalar, batch.column(at))).collect();
        (0..batch.num_rows()).try_for_each(|row| {
            self.add(Entry { row: first.row + row as u64, ..first }, key.len(), |part, out| {
                key[part].write(row, out)
            })
        })
    }

    /// Adds keys that replace earlier rows with nothing. The batch has only the key's columns.
    pub(crate) fn add_deletions(&mut self, top: usize, tables: &[Table], keys: &RecordBatch) -> Result<()> {
        let key = tables[top].key().zip(keys.columns());
        let key: Vec<Values> = key.map(|((_, column), cells)| Values::new(column.scalar, cells)).collect();
        let entry = Entry { top, table: NO_TABLE, row: 0, claims: true };
        (0..keys.num_rows())
            .try_for_each(|row| self.add(entry, key.len(), |part, out| key[part].write(row, out)))
    }

    pub(crate) fn settle(self) -> Result<Replaced> {
        let (mut replaced, mut bytes) = (Replaced::default(), Vec::new());
        for (buffer, mut file) in self.buckets {
            bytes.clear();
            file.rewind()?;
            file.read_to_end(&mut bytes)?;
            bytes.extend(buffer);
            let (mut claims, mut rest) = (HashMap::default(), &bytes[..]);
            while let Some((head, after)) = rest.split_first_chunk::<HEAD>() {
                let number = |range: std::ops::Range<usize>| {
                    head[range].iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
                };
                let (place, (key, after)) =
                    ((number(8..12) as u32, number(0..8)), after.split_at(number(13..17) as usize));
                let loser = if head[12] == 1 {
                    claims.insert(key, place)
                } else {
                    claims.contains_key(key).then_some(place)
                };
                loser.into_iter().for_each(|loser| replaced.add(loser));
                rest = after;
            }
        }
        Ok(replaced)
    }
}
