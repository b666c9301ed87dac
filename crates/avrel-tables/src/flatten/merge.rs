//! Holds the rows of a load in temporary files until it is known which of them are the last of their keys.

use std::io::{BufReader, BufWriter, Seek};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{BooleanArray, RecordBatch, UInt64Array};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{DataType, Field, Schema};
use avrel_codec::Result;
use tempfile::SpooledTempFile;

use super::ledger::{Entry, Ledger};
use super::shred::Shredded;
use crate::{Table, failed};

/// How much of one table is handed on at a time.
const ROUND_BYTES: usize = 8 << 20;

pub(super) struct Merge {
    ledger: Ledger,
    held: Vec<Held>,
    /// Those among the rows of the next chunk: the table, how many of its rows come first, and the key.
    deletions: Vec<(usize, usize, RecordBatch)>,
}

struct Held {
    top: usize,
    rows: u64,
    /// Each batch has one more column: the row of the top table that it belongs to.
    file: StreamWriter<BufWriter<SpooledTempFile>>,
    schema: Arc<Schema>,
}

impl Merge {
    pub(super) fn new(tables: &[Table]) -> Result<Merge> {
        let held = |table: &Table| {
            let fields = table
                .arrow_schema()
                .fields()
                .iter()
                .cloned()
                .chain([Field::new("", DataType::UInt64, false).into()])
                .collect::<Vec<_>>();
            let (schema, file) = (
                Arc::new(Schema::new(fields)),
                BufWriter::new(SpooledTempFile::new((16 << 20) / tables.len())),
            );
            Ok(Held {
                top: table.top(tables),
                rows: 0,
                file: StreamWriter::try_new(file, &schema).map_err(failed)?,
                schema,
            })
        };
        let held = tables.iter().map(held).collect::<Result<_>>()?;
        Ok(Merge { ledger: Ledger::new(), held, deletions: Vec::new() })
    }

    /// Keys that remove the rows before them, each at its position among a table's rows in the next chunk.
    pub(super) fn expect_deletions(&mut self, table: usize, positions: &[usize], keys: &RecordBatch) {
        self.deletions
            .extend(positions.iter().enumerate().map(|(at, &position)| (table, position, keys.slice(at, 1))));
    }

    /// Enters the keys of a top table's rows, and the deletions among them, in order.
    fn claim(&mut self, tables: &[Table], top: usize, batch: &RecordBatch) -> Result<()> {
        let mut deletions: Vec<_> =
            self.deletions.extract_if(.., |it| it.0 == top).map(|it| (it.1, Some(it.2))).collect();
        deletions.sort_by_key(|it| it.0);
        let mut start = 0;
        for (end, key) in deletions.into_iter().chain([(batch.num_rows(), None)]) {
            let first = Entry { top, table: top, row: self.held[top].rows + start as u64, claims: true };
            self.ledger.add_batch(first, tables, &batch.slice(start, end - start))?;
            key.iter().try_for_each(|key| self.ledger.add_deletions(top, tables, key))?;
            start = end;
        }
        Ok(())
    }

    pub(super) fn add(&mut self, tables: &[Table], chunk: Vec<Shredded>) -> Result<()> {
        let firsts: Vec<u64> = self.held.iter().map(|held| held.rows).collect();
        for (table, Shredded { batch, owners }) in chunk.into_iter().enumerate() {
            if self.held[table].top == table {
                self.claim(tables, table, &batch)?;
            }
            if batch.num_rows() == 0 {
                continue;
            }
            let held = &mut self.held[table];
            held.rows += batch.num_rows() as u64;
            let owners: UInt64Array = owners.unary(|owner| firsts[held.top] + u64::from(owner));
            let columns = batch.columns().iter().cloned().chain([Arc::new(owners) as _]).collect();
            held.file
                .write(&RecordBatch::try_new(held.schema.clone(), columns).map_err(failed)?)
                .map_err(failed)?;
        }
        Ok(())
    }

    /// Hands on the rows that stand, one table after another.
    pub(super) fn replay(self, mut take: impl FnMut(usize, Vec<RecordBatch>) -> Result<()>) -> Result<()> {
        let replaced = self.ledger.settle()?;
        for (table, held) in self.held.into_iter().enumerate() {
            let mut file =
                held.file.into_inner().map_err(failed)?.into_inner().map_err(|error| error.into_error())?;
            file.rewind()?;
            let (mut round, mut size) = (Vec::new(), 0);
            for batch in StreamReader::try_new(BufReader::new(file), None).map_err(failed)? {
                let mut batch = batch.map_err(failed)?;
                let owners = batch.remove_column(batch.num_columns() - 1);
                // Its columns all share the buffer that was read.
                size += owners.get_buffer_memory_size();
                let stands: BooleanArray = owners
                    .as_primitive::<UInt64Type>()
                    .values()
                    .iter()
                    .map(|&owner| !replaced.has(held.top, owner))
                    .collect();
                round.push(arrow_select::filter::filter_record_batch(&batch, &stands).map_err(failed)?);
                if size >= ROUND_BYTES {
                    size = 0;
                    take(table, std::mem::take(&mut round))?;
                }
            }
            take(table, round)?;
        }
        Ok(())
    }
}
