//! Writes Parquet with its columns encoded in parallel, in row groups of bounded size.

use std::hash::Hash;
use std::io::Write;

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::{Array, RecordBatch};
use arrow_schema::{DataType, SchemaRef};
use avrel_codec::Result;
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::arrow::{ArrowSchemaConverter, ArrowWriter};
use parquet::basic::Compression;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use rayon::prelude::*;

use crate::failed;

/// How much encoded data all the open row groups of one job may hold.
pub(crate) const BUFFER_BYTES: usize = 48 << 20;
const ROWS_PER_GROUP: usize = 1 << 20;

pub(crate) struct ParquetWriter<W: Write + Send> {
    schema: SchemaRef,
    compression: Compression,
    /// Until the first rows show which columns repeat.
    unopened: Option<W>,
    file: Option<(SerializedFileWriter<W>, ArrowRowGroupWriterFactory)>,
    columns: Vec<ArrowColumnWriter>,
    rows: usize,
}

impl<W: Write + Send> ParquetWriter<W> {
    pub(crate) fn new(out: W, schema: SchemaRef, compression: Compression) -> Self {
        ParquetWriter { schema, compression, unopened: Some(out), file: None, columns: Vec::new(), rows: 0 }
    }

    fn open(&mut self, sample: Option<&RecordBatch>) -> Result<()> {
        let Some(out) = self.unopened.take() else { return Ok(()) };
        let mut properties = WriterProperties::builder()
            .set_compression(self.compression)
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::Chunk);
        let mut repeats = Vec::new();
        sample.iter().flat_map(|batch| batch.columns()).for_each(|column| find_repeats(column, &mut repeats));
        let leaves = ArrowSchemaConverter::new().convert(&self.schema).map_err(failed)?;
        for (leaf, _) in leaves.columns().iter().zip(repeats).filter(|(_, repeats)| *repeats) {
            properties = properties.set_column_dictionary_enabled(leaf.path().clone(), true);
        }
        let writer =
            ArrowWriter::try_new(out, self.schema.clone(), Some(properties.build())).map_err(failed)?;
        self.file = Some(writer.into_serialized_writer().map_err(failed)?);
        Ok(())
    }

    pub(crate) fn write(&mut self, batches: &[RecordBatch]) -> Result<()> {
        self.open(batches.iter().max_by_key(|batch| batch.num_rows()))?;
        if let (Some((file, factory)), true) = (&self.file, self.columns.is_empty()) {
            self.columns = factory.create_column_writers(file.flushed_row_groups().len()).map_err(failed)?;
        }
        let leaves = |batch: &RecordBatch| {
            let fields = self.schema.fields().iter().zip(batch.columns());
            Ok(fields
                .map(|(field, array)| compute_leaves(field, array).map_err(failed))
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .flatten()
                .collect())
        };
        let leaves: Vec<Vec<_>> = batches.par_iter().map(leaves).collect::<Result<_>>()?;
        let columns = self.columns.par_iter_mut().with_max_len(1).enumerate();
        columns
            .try_for_each(|(at, column)| leaves.iter().try_for_each(|batch| column.write(&batch[at])))
            .map_err(failed)?;
        self.rows += batches.iter().map(RecordBatch::num_rows).sum::<usize>();
        if self.rows >= ROWS_PER_GROUP { self.end_group() } else { Ok(()) }
    }

    pub(crate) fn buffered_bytes(&self) -> usize {
        self.columns.iter().map(ArrowColumnWriter::memory_size).sum()
    }

    pub(crate) fn end_group(&mut self) -> Result<()> {
        let Some((file, _)) = self.file.as_mut().filter(|_| std::mem::take(&mut self.rows) > 0) else {
            return Ok(());
        };
        let chunks: Result<Vec<_>, _> = std::mem::take(&mut self.columns)
            .into_par_iter()
            .with_max_len(1)
            .map(ArrowColumnWriter::close)
            .collect();
        let mut group = file.next_row_group().map_err(failed)?;
        chunks
            .and_then(|chunks| chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group)))
            .map_err(failed)?;
        group.close().map(drop).map_err(failed)
    }

    pub(crate) fn finish(mut self) -> Result<W> {
        self.open(None)?;
        self.end_group()?;
        self.file.ok_or_else(|| failed("the file was not opened"))?.0.into_inner().map_err(failed)
    }
}

/// For each leaf, whether it has few enough different values to gain from a dictionary, which is slow to build.
fn find_repeats(array: &dyn Array, found: &mut Vec<bool>) {
    match array.data_type() {
        DataType::Struct(_) => {
            array.as_struct().columns().iter().for_each(|child| find_repeats(child, found))
        }
        DataType::List(_) => find_repeats(array.as_list::<i32>().values(), found),
        DataType::Map(..) => find_repeats(array.as_map().entries(), found),
        DataType::Utf8 => found.push(repeats(array.as_string::<i32>(), 4)),
        DataType::Int32 => found.push(repeats(array.as_primitive::<Int32Type>(), 16)),
        DataType::Int64 => found.push(repeats(array.as_primitive::<Int64Type>(), 16)),
        _ => found.push(false),
    }
}

/// Whether each of the first values comes so many times on average.
fn repeats<T: Eq + Hash>(values: impl IntoIterator<Item = Option<T>>, times: usize) -> bool {
    let sample: Vec<T> = values.into_iter().flatten().take(1_024).collect();
    sample.iter().collect::<foldhash::HashSet<_>>().len() * times <= sample.len()
}
