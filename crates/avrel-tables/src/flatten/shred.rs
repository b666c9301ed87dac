//! Follows a layout's steps over Avro's binary encoding, and gathers the rows of every table.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow_schema::SchemaRef;
use avrel_codec::binary::Decoder;
use avrel_codec::{Error, Result};
use avrel_schema::Logical;
use avrel_schema::limits::MAX_POSTGRES_KEY_BYTES;
use foldhash::HashSet;

use super::decrypt::{Ciphertext, Decryptor};
use crate::cells::Cells;
use crate::layout::{Draft, Layout, Op, Origin, Root};
use crate::{Scalar, failed};

/// The rows of one table.
struct Rows {
    columns: Vec<Cells>,
    /// For each row, that of its holder; in a root or parent table, the number of its message.
    holders: Vec<u32>,
}

pub(super) struct Shredder<'l> {
    layout: &'l Layout,
    /// With none, ciphertext is kept.
    decryptors: &'l [Option<Arc<dyn Decryptor>>],
    tables: Vec<Rows>,
    /// How many rows each table had before this message.
    before: Vec<usize>,
    is_from_json: bool,
    /// Rejected ones count.
    pub messages: u32,
}

/// The finished rows of one table.
pub(super) struct Shredded {
    pub batch: RecordBatch,
    /// For each row, that of the root or parent table that it belongs to.
    pub owners: UInt32Array,
}

/// The row being filled.
#[derive(Clone, Copy)]
struct Open {
    table: usize,
    row: usize,
}

impl<'l> Shredder<'l> {
    pub(super) fn new(layout: &'l Layout, decryptors: &'l [Option<Arc<dyn Decryptor>>]) -> Self {
        let rows = |draft: &Draft| Rows {
            columns: draft.columns.iter().map(|it| Cells::new(&it.column.scalar.data_type())).collect(),
            holders: Vec::new(),
        };
        Shredder {
            layout,
            decryptors,
            tables: layout.drafts.iter().map(rows).collect(),
            before: Vec::new(),
            is_from_json: false,
            messages: 0,
        }
    }

    /// Adds all the rows of one message, or none. `extras` are cells of its root row.
    pub(super) fn message<'a>(
        &mut self,
        root: &'a Root,
        input: &mut Decoder<'a>,
        is_from_json: bool,
        extras: &[(usize, Vec<u8>)],
    ) -> Result<()> {
        self.is_from_json = is_from_json;
        self.before.clear();
        self.before.extend(self.tables.iter().map(|rows| rows.holders.len()));
        let open = self.add_row(root.draft, self.messages as usize - 1);
        extras.iter().for_each(|(column, text)| self.cells(open, *column).put_bytes(open.row, text));
        self.row(&root.op, open, input).inspect_err(|_| {
            for (rows, &len) in self.tables.iter_mut().zip(&self.before) {
                rows.holders.truncate(len);
                rows.columns.iter_mut().for_each(|cells| cells.truncate(len));
            }
        })
    }

    pub(super) fn len(&self, draft: usize) -> usize {
        self.tables[draft].holders.len()
    }

    #[inline(always)]
    fn cells(&mut self, open: Open, column: usize) -> &mut Cells {
        &mut self.tables[open.table].columns[column]
    }

    #[inline]
    fn add_row(&mut self, table: usize, holder: usize) -> Open {
        let holders = &mut self.tables[table].holders;
        holders.push(holder as u32);
        Open { table, row: holders.len() - 1 }
    }

    #[inline]
    fn row<'a>(&mut self, body: &'a Op, open: Open, input: &mut Decoder<'a>) -> Result<()> {
        self.step(body, open, input)?;
        let draft = &self.layout.drafts[open.table];
        match draft.own_key.iter().find(|&&column| !self.tables[open.table].columns[column].has(open.row)) {
            Some(&column) => {
                Err(Error::invalid("a key cannot be null").in_field(&draft.columns[column].column.source))
            }
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn step<'a>(&mut self, mut op: &'a Op, open: Open, input: &mut Decoder<'a>) -> Result<()> {
        if let Op::Union(branches) = op {
            op = &branches[input.index(branches.len())?];
        }
        match op {
            Op::Cell(column, leaf) => leaf.read(input, self.cells(open, *column), open.row),
            Op::Nothing => Ok(()),
            _ => self.compound_step(op, open, input),
        }
    }

    #[inline(never)]
    fn compound_step<'a>(&mut self, op: &'a Op, open: Open, input: &mut Decoder<'a>) -> Result<()> {
        match op {
            Op::Record(fields) => {
                for (name, op) in fields {
                    self.step(op, open, input).map_err(|error| error.in_field(name))?;
                }
                Ok(())
            }
            Op::Array { draft, items_are_empty, item } => {
                self.children(*draft, open, Some(*items_are_empty), item, input)
            }
            Op::Map { draft, value } => self.children(*draft, open, None, value, input),
            Op::Mark(column, mark, then) => {
                self.cells(open, *column).put_bytes(open.row, mark);
                self.compound_step(then, open, input)
            }
            Op::Row { draft, key, body } => {
                let child = self.add_row(*draft, open.row);
                key.iter().for_each(|key| self.cells(child, 0).put_bytes(child.row, key.as_bytes()));
                self.row(body, child, input)
            }
            Op::Parent { draft, copies, body } => {
                let parent = self.add_row(*draft, self.messages as usize - 1);
                self.row(body, parent, input)?;
                for (&from, &to) in self.layout.drafts[*draft].own_key.iter().zip(copies) {
                    let key = self.cells(parent, from).get(parent.row).to_vec();
                    self.cells(open, to).put_bytes(open.row, &key);
                }
                Ok(())
            }
            Op::RecordAsMap { json, avro } => {
                self.compound_step(if self.is_from_json { json } else { avro }, open, input)
            }
            Op::CheckedCell(column, leaf) => {
                leaf.read(input, self.cells(open, *column), open.row)?;
                self.check(open, *column)
            }
            Op::Decrypt { column, is_text, decryptor } => {
                self.decrypt(open, *column, *is_text, *decryptor, input)
            }
            Op::Nothing | Op::Cell(..) | Op::Union(_) => self.step(op, open, input),
        }
    }

    /// The items of an array, which may take no bytes; or with `None`, the entries of a map.
    #[inline(never)]
    fn children<'a>(
        &mut self,
        table: usize,
        holder: Open,
        are_empty: Option<bool>,
        body: &'a Op,
        input: &mut Decoder<'a>,
    ) -> Result<()> {
        let first = self.tables[table].holders.len();
        loop {
            let count = input.block_len(are_empty == Some(true))?;
            if count == 0 {
                return self.check_distinct(table, first, are_empty.is_some());
            }
            for _ in 0..count {
                let open = self.add_row(table, holder.row);
                if are_empty.is_some() {
                    self.cells(open, 0).put(open.row, (open.row - first) as i64);
                    self.row(body, open, input).map_err(|error| error.in_item(open.row - first))?;
                } else {
                    let key = input.string()?;
                    self.cells(open, 0).put_bytes(open.row, key.as_bytes());
                    if self.layout.is_for_postgres {
                        self.check(open, 0)?;
                    }
                    self.row(body, open, input).map_err(|error| error.in_entry(key))?;
                }
            }
        }
    }

    fn check_distinct(&self, table: usize, first: usize, is_array: bool) -> Result<()> {
        let (draft, rows) = (&self.layout.drafts[table], &self.tables[table]);
        let (key, all) = (&draft.own_key[..], first..rows.holders.len());
        if all.len() < 2 || (is_array && key == [0]) {
            return Ok(());
        }
        let repeated = if all.len() <= 16 {
            let is_same =
                |row, other| key.iter().all(|&it| rows.columns[it].get(row) == rows.columns[it].get(other));
            all.clone().find(|&row| (first..row).any(|earlier| is_same(row, earlier)))
        } else {
            let cells = |row: usize| key.iter().map(move |&column| rows.columns[column].get(row));
            let mut seen = HashSet::default();
            all.clone().find(|&row| !seen.insert(cells(row).collect::<Vec<_>>()))
        };
        repeated.map_or(Ok(()), |row| {
            Err(Error::invalid("this has the same key as an earlier one").in_item(row - first))
        })
    }

    /// Refuses what PostgreSQL cannot hold, so that one message fails rather than the load.
    fn check(&mut self, open: Open, column: usize) -> Result<()> {
        const DAYS: std::ops::RangeInclusive<i64> = -719_162..=2_932_896;
        let (layout, draft) = (self.layout, &self.layout.drafts[open.table]);
        let (scalar, cell) = (draft.columns[column].column.scalar, self.cells(open, column).get(open.row));
        if cell.len() > MAX_POSTGRES_KEY_BYTES
            && draft.own_key.contains(&column)
            && draft.table.is_some_and(|at| layout.tables()[at].is_unique)
        {
            return Err(Error::invalid(format!(
                "PostgreSQL cannot index a key of over {MAX_POSTGRES_KEY_BYTES} bytes"
            )));
        }
        let number = || {
            cell.try_into().map_or_else(
                |_| i32::from_ne_bytes(cell.try_into().unwrap_or_default()).into(),
                i64::from_ne_bytes,
            )
        };
        let fits = match scalar.temporal() {
            None => {
                return if cell.contains(&0) {
                    Err(Error::invalid("PostgreSQL cannot hold the character U+0000 in text"))
                } else {
                    Ok(())
                };
            }
            Some(Logical::Time(unit)) => (0..86_400 * unit.per_second()).contains(&number()),
            Some(Logical::Timestamp(unit) | Logical::LocalTimestamp(unit)) => {
                DAYS.contains(&number().div_euclid(86_400 * unit.per_second()))
            }
            Some(_) => DAYS.contains(&number()),
        };
        if fits {
            Ok(())
        } else {
            Err(Error::invalid(format!(
                "the stored {scalar} {} is outside {}",
                number(),
                if matches!(scalar, Scalar::Time(_)) { "the day" } else { "the years 1 to 9999" }
            )))
        }
    }

    fn decrypt(
        &mut self,
        open: Open,
        column: usize,
        is_text: bool,
        decryptor: usize,
        input: &mut Decoder,
    ) -> Result<()> {
        let ciphertext =
            if is_text { Ciphertext::Text(input.string()?) } else { Ciphertext::Bytes(input.bytes()?) };
        let plain = match (&self.decryptors[decryptor], ciphertext) {
            (None, Ciphertext::Text(text)) => Some(text.into()),
            (None, Ciphertext::Bytes(bytes)) => Some(bytes.into()),
            (Some(decryptor), _) => {
                decryptor.decrypt(ciphertext).filter(|plain| !is_text || std::str::from_utf8(plain).is_ok())
            }
        };
        let plain = plain.ok_or_else(|| {
            Error::invalid(format!(
                "the value cannot be decrypted with `{}`",
                self.layout.decryptors[decryptor]
            ))
        })?;
        self.cells(open, column).put_bytes(open.row, &plain);
        if is_text && self.layout.is_for_postgres { self.check(open, column) } else { Ok(()) }
    }

    /// A batch for each table that is written. `_row` counts from 1.
    pub(super) fn finish(self, schemas: &[SchemaRef]) -> Result<Vec<Shredded>> {
        let mut done: Vec<Shredded> = Vec::new();
        for (draft, rows) in self.layout.drafts.iter().zip(self.tables) {
            let Some(table) = draft.table else { continue };
            let (len, holders) = (rows.holders.len(), UInt32Array::from(rows.holders));
            let take = |values: &dyn arrow_array::Array| {
                arrow_select::take::take(values, &holders, None).map_err(failed)
            };
            let (mut columns, owners): (Vec<ArrayRef>, _) = match draft.origin {
                Origin::Child(holder) => {
                    let holder = self.layout.drafts[holder].table.unwrap_or_default();
                    let key =
                        self.layout.tables()[holder].key().map(|(at, _)| take(done[holder].batch.column(at)));
                    (
                        key.collect::<Result<_>>()?,
                        holders.unary(|row| done[holder].owners.value(row as usize)),
                    )
                }
                _ => {
                    let numbers = || {
                        Arc::new(holders.unary(|message| i64::from(message) + 1) as Int64Array) as ArrayRef
                    };
                    (
                        Vec::from_iter(self.layout.tables()[table].is_numbered().then(numbers)),
                        (0..len as u32).collect(),
                    )
                }
            };
            for (cells, own) in rows.columns.into_iter().zip(&draft.columns) {
                columns.push(cells.finish(&Scalar::data_type(own.column.scalar), len)?);
            }
            let options = RecordBatchOptions::new().with_row_count(Some(len));
            done.push(Shredded {
                batch: RecordBatch::try_new_with_options(schemas[table].clone(), columns, &options)
                    .map_err(failed)?,
                owners,
            });
        }
        Ok(done)
    }
}
