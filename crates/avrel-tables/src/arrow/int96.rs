//! The timestamps of Spark and Hive. As nanoseconds, which the reader would choose, those past 2262 wrap around.

use std::fs::File;
use std::sync::Arc;

use arrow_schema::{DataType, FieldRef, Schema, TimeUnit};
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Type;
use parquet::column::reader::ColumnReader;
use parquet::errors::Result;
use parquet::file::reader::{FileReader, SerializedFileReader};

/// Reads each INT96 column as microseconds, unless it has finer digits.
pub(super) fn open(file: File) -> Result<ParquetRecordBatchReaderBuilder<File>> {
    let builder = ParquetRecordBatchReaderBuilder::try_new(file.try_clone()?)?;
    let mut is_coarse: Vec<bool> =
        builder.parquet_schema().columns().iter().map(|it| it.physical_type() == Type::INT96).collect();
    if !is_coarse.contains(&true) {
        return Ok(builder);
    }
    let stored = SerializedFileReader::new(file.try_clone()?)?;
    for group in 0..stored.num_row_groups() {
        for (at, is_coarse) in is_coarse.iter_mut().enumerate().filter(|(_, it)| **it) {
            let ColumnReader::Int96ColumnReader(mut column) =
                stored.get_row_group(group)?.get_column_reader(at)?
            else {
                continue;
            };
            let mut values = Vec::new();
            while column.read_records(8_192, Some(&mut Vec::new()), Some(&mut Vec::new()), &mut values)?.0 > 0
            {
                *is_coarse &= values
                    .drain(..)
                    .all(|it| (u64::from(it.data()[1]) << 32 | u64::from(it.data()[0])) % 1_000 == 0);
            }
        }
    }
    let mut leaves = is_coarse.into_iter();
    let fields: Vec<FieldRef> =
        builder.schema().fields().iter().map(|field| coarsened(field, &mut leaves)).collect();
    ParquetRecordBatchReaderBuilder::try_new_with_options(
        file,
        ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields))),
    )
}

fn coarsened(field: &FieldRef, leaves: &mut impl Iterator<Item = bool>) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(|it| coarsened(it, leaves)).collect()),
        DataType::List(item) => DataType::List(coarsened(item, leaves)),
        DataType::LargeList(item) => DataType::LargeList(coarsened(item, leaves)),
        DataType::FixedSizeList(item, len) => DataType::FixedSizeList(coarsened(item, leaves), *len),
        DataType::Map(entries, is_sorted) => DataType::Map(coarsened(entries, leaves), *is_sorted),
        leaf => match (leaves.next(), leaf) {
            (Some(true), DataType::Timestamp(_, zone)) => {
                DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
            }
            _ => leaf.clone(),
        },
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}
