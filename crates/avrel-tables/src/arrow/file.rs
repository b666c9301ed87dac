//! Reads a Parquet or Arrow file as Avro datums.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use arrow_array::{RecordBatchReader, StringArray};
use avrel_codec::binary::Encoder;
use avrel_codec::container::StoredBlock;
use avrel_codec::{Error, Result};
use avrel_schema::{Limits, Schema};

use super::derive::{avro_schema, with_text_fields};
use super::encode::{self, Write};

/// A column's name, and its value in every row of a file.
type Partition = (String, Option<String>);

fn partitions(folders: &Path) -> Result<Vec<Partition>> {
    let decoded = |text| {
        percent_encoding::percent_decode_str(text).decode_utf8().map(String::from).map_err(Error::invalid)
    };
    let partition = |(key, value)| {
        Ok((decoded(key)?, Some(decoded(value)?).filter(|it| it != "__HIVE_DEFAULT_PARTITION__")))
    };
    folders.iter().filter_map(|it| it.to_str()?.split_once('=')).map(partition).collect()
}

/// A Parquet file, or an Arrow IPC file or stream.
pub struct ArrowFile {
    schema: Schema,
    batches: Box<dyn RecordBatchReader + Send>,
    partitions: Vec<Partition>,
    /// The rows of the current batch that are left, and how to write one.
    current: Option<(std::ops::Range<usize>, Write)>,
    done: u64,
}

impl ArrowFile {
    /// `name` is that of the record, if a schema has to be derived.
    pub fn open(file: File, name: &str) -> Result<ArrowFile> {
        ArrowFile::open_part(file, name, Path::new(""))
    }

    /// Opens one file of a data set. Each of its `folders` that is named `KEY=VALUE` adds a column of text, as in Hive.
    pub fn open_part(mut file: File, name: &str, folders: &Path) -> Result<ArrowFile> {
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
        let mut partitions = partitions(folders)?;
        partitions.retain(|(key, _)| arrow.column_with_name(key).is_none());
        let mut schema = avro_schema(&arrow, name)?;
        if !partitions.is_empty() {
            schema = with_text_fields(&schema, partitions.iter().map(|(key, _)| key.as_str()))?;
        }
        Ok(ArrowFile { schema, batches, partitions, current: None, done: 0 })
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
            let repeated = |(_, value): &Partition| {
                Arc::new(StringArray::from_iter(std::iter::repeat_n(value.as_deref(), batch.num_rows()))) as _
            };
            let columns =
                Vec::from_iter(batch.columns().iter().cloned().chain(self.partitions.iter().map(repeated)));
            let is_record = self.schema.root().as_record().is_some_and(|it| it.fields.len() == columns.len());
            let write = if is_record {
                encode::members(&self.schema, &columns)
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
