//! Tables as CSV, by RFC 4180. Null is an empty cell, and empty text is `""`.

use std::io::{BufRead, Write};

use arrow_array::RecordBatch;
use avrel_codec::Result;
use rayon::prelude::*;

use crate::text::Values;
use crate::{Scalar, Table};

/// A text that starts with one of these gets a `'` first, so that no spreadsheet runs it. Removing one `'` undoes that.
const GUARDED: &[u8] = b"=+-@\t\r'";

pub(crate) struct CsvWriter<W> {
    out: W,
    table: Table,
    guards: bool,
    pub guarded: u64,
}

impl<W: Write> CsvWriter<W> {
    pub(crate) fn new(mut out: W, table: &Table, guards: bool) -> Result<Self> {
        let (mut heading, mut guarded) = (Vec::new(), 0);
        for (at, column) in table.columns.iter().enumerate() {
            heading.extend((at > 0).then_some(b','));
            let start = heading.len();
            heading.extend(column.name.bytes());
            guarded += u64::from(protect(&mut heading, start, guards));
        }
        heading.push(b'\n');
        out.write_all(&heading)?;
        Ok(CsvWriter { out, table: table.clone(), guards, guarded })
    }

    pub(crate) fn write(&mut self, batches: &[RecordBatch]) -> Result<()> {
        let (table, guards) = (&self.table, self.guards);
        for (text, guarded) in batches.par_iter().map(|batch| lines(table, batch, guards)).collect::<Vec<_>>()
        {
            self.guarded += guarded;
            self.out.write_all(&text)?;
        }
        Ok(())
    }

    /// Copies a row that an earlier load wrote, with nulls for the columns that it lacks.
    pub(super) fn copy(&mut self, row: &[u8], width: usize) -> Result<()> {
        Ok(self.out.write_all(&[row, &vec![b','; self.table.columns.len() - width], b"\n"].concat())?)
    }

    pub(crate) fn into_inner(self) -> W {
        self.out
    }
}

fn is_text(scalar: Scalar) -> bool {
    matches!(scalar, Scalar::Text | Scalar::Bytes | Scalar::Json)
}

fn lines(table: &Table, batch: &RecordBatch, guards: bool) -> (Vec<u8>, u64) {
    let (columns, mut out, mut guarded) = (Values::of(table, batch), Vec::new(), 0);
    for row in 0..batch.num_rows() {
        for (at, values) in columns.iter().enumerate() {
            out.extend((at > 0).then_some(b','));
            let start = out.len();
            if values.is_null(row) {
                continue;
            }
            values.write(row, &mut out);
            guarded += u64::from(is_text(values.scalar) && protect(&mut out, start, guards));
        }
        out.push(b'\n');
    }
    (out, guarded)
}

/// Quotes the text from `start` on if it needs that, and says whether it was guarded.
#[inline]
fn protect(out: &mut Vec<u8>, start: usize, guards: bool) -> bool {
    let is_guarded = guards && out.get(start).is_some_and(|first| GUARDED.contains(first));
    if is_guarded {
        out.insert(start, b'\'');
    }
    // A spreadsheet in some languages splits cells at semicolons and tabs.
    if out.len() == start || out[start..].iter().any(|byte| b"\",;\t\n\r".contains(byte)) {
        let text = out.split_off(start);
        out.push(b'"');
        text.into_iter()
            .for_each(|byte| out.extend(std::iter::repeat_n(byte, 1 + usize::from(byte == b'"'))));
        out.push(b'"');
    }
    is_guarded
}

/// Calls `each` with every row of a file, the header first, without its line end.
pub(super) fn rows(mut input: impl BufRead, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let (mut row, mut quotes) = (Vec::new(), 0);
    loop {
        let start = row.len();
        if input.read_until(b'\n', &mut row)? == 0 {
            return if row.is_empty() { Ok(()) } else { Err(crate::failed("it ends inside a quoted cell")) };
        }
        quotes += row[start..].iter().filter(|&&byte| byte == b'"').count();
        if quotes % 2 == 0 {
            let line = row.strip_suffix(b"\n").unwrap_or(&row);
            each(line.strip_suffix(b"\r").unwrap_or(line))?;
            row.clear();
        }
    }
}

/// Appends the text of one cell of a row, as it was before it was quoted and guarded.
pub(super) fn cell(row: &[u8], position: usize, is_guarded: bool, out: &mut Vec<u8>) {
    let mut is_quoted = false;
    let mut cells = row.split(|&byte| {
        is_quoted ^= byte == b'"';
        byte == b',' && !is_quoted
    });
    let cell = cells.nth(position).unwrap_or_default();
    let cell = cell.strip_circumfix(b"\"", b"\"").unwrap_or(cell);
    let mut bytes = cell.strip_prefix(b"'").filter(|_| is_guarded).unwrap_or(cell).iter();
    while let Some(&byte) = bytes.next() {
        out.push(byte);
        if byte == b'"' {
            bytes.next();
        }
    }
}
