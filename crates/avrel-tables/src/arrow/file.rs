//! Reads a Parquet or Arrow file as Avro datums.

use std::fs::File;
use std::io::{BufReader, Read, Seek};

use arrow_array::RecordBatchReader;
use avrel_codec::binary::Encoder;
use avrel_codec::container::StoredBlock;
use avrel_codec::{Error, Result};
use avrel_schema::{Limits, Schema};

use super::encode::{self, Write};

/// A Parquet file, or an Arrow IPC file or stream.
pub struct ArrowFile {
    schema: Schema,
    batches: Box<dyn RecordBatchReader + Send>,
    /// The rows of the current batch that are left, and how to write one.
    current: Option<(std::ops::Range<usize>, Write)>,
    done: u64,
}

impl ArrowFile {
    /// `name` is that of the record, if a schema has to be derived.
    pub fn open(mut file: File, name: &str) -> Result<ArrowFile> {
        let mut magic = Vec::new();
        (&file).take(4).read_to_end(&mut magic)?;
        file.rewind()?;
        let (arrow, batches): (_, Box<dyn RecordBatchReader + Send>) = match &magic[..] {
            b"PAR1" => {
                let builder = super::int96::open(file).map_err(Error::malformed)?;
                (builder.schema().clone(), Box::new(builder.build().map_err(Error::malformed)?))
            }
            b"ARRO" => arrow_ipc::reader::FileReader::try_new(BufReader::new(file), None)
                .map(|it| (it.schema(), Box::new(it) as _))
                .map_err(Error::malformed)?,
            [0xff, 0xff, 0xff, 0xff] => arrow_ipc::reader::StreamReader::try_new(BufReader::new(file), None)
                .map(|it| (it.schema(), Box::new(it) as _))
                .map_err(Error::malformed)?,
            _ => return Err(Error::malformed("this is neither a Parquet nor an Arrow file")),
        };
        Ok(ArrowFile { schema: super::derive::avro_schema(&arrow, name)?, batches, current: None, done: 0 })
    }

    /// The Avro schema of its rows.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Appends the next row as a datum, unless there is none.
    pub fn next_datum(&mut self, out: &mut Vec<u8>) -> Result<bool> {
        loop {
            if let Some((rows, write)) = &mut self.current
                && let Some(row) = rows.next()
            {
                self.done += 1;
                let mut datum = Encoder::new(std::mem::take(out), &Limits::DEFAULT);
                let written = write(row, &mut datum);
                *out = datum.into_bytes();
                return written.map(|()| true).map_err(|error| error.in_record(self.done));
            }
            let Some(batch) = self.batches.next().transpose().map_err(Error::malformed)? else {
                return Ok(false);
            };
            let is_record = self
                .schema
                .root()
                .as_record()
                .is_some_and(|record| record.fields.len() == batch.num_columns());
            let write = if is_record {
                encode::members(&self.schema, batch.columns())
            } else {
                encode::writer(&self.schema, batch.column(0))
            };
            self.current = Some((0..batch.num_rows(), write?));
        }
    }

    pub(crate) fn next_block(&mut self, bytes: usize, rows: u64) -> Result<Option<StoredBlock>> {
        let (mut data, first) = (Vec::new(), self.done);
        while data.len() < bytes && self.done - first < rows && self.next_datum(&mut data)? {}
        Ok((self.done > first).then(|| StoredBlock::of_datums(data, first..self.done)))
    }
}
